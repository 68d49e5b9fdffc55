/* Runs requests on a device. */
#ifndef JK_GPU_H
#define JK_GPU_H

#include "cpu/engine.h"
#include "gpu/device.h"

/* An opened device with what calls reuse. Several threads may use it at once. */
typedef struct Gpu {
    Device *device;
    void *tables;
    Monitor monitor;
    struct Workspace *spare;
    struct NvjpegPool *nvjpeg;                      /* NULL until it is used */
    atomic_bool encoder_is_right, encoder_is_wrong; /* neither until it has been tested */
} Gpu;

/* On failure there is nothing to close. */
jet2k_status jk_open_gpu(Gpu *gpu, const Driver *driver, uint32_t index, void *owner, jet2k_report *report);
void jk_close_gpu(Gpu *gpu);

struct DeviceTables;
void jk_fill_device_tables(struct DeviceTables *tables);

/* These three are done when they return. They come after what is queued on `stream`, a jet2k_surface's. */
jet2k_status jk_gpu_upload(Gpu *gpu, void *stream, const Copy *copies, size_t count, jet2k_report *report);
jet2k_status jk_gpu_download(Gpu *gpu, void *stream, const Copy *copies, size_t count, jet2k_report *report);
jet2k_status jk_gpu_zero(Gpu *gpu, void *stream, void *memory, uint64_t offset, uint64_t size,
                         jet2k_report *report);

/* Where classic blocks are decoded. BLOCKS_WHERE_FASTER takes the CPU if they are too few to fill the device.
 */
typedef enum { BLOCKS_ON_DEVICE, BLOCKS_ON_CPU, BLOCKS_WHERE_FASTER } BlockRoute;

/* As jk_run_requests. The requests' rasters are all on the host, or all on this device. Returns whether any
 * blocks were decoded on the CPU. */
bool jk_run_requests_on_gpu(Engine *engine, Gpu *gpu, BlockRoute route, Request *requests, size_t count,
                            unsigned most_threads, Figures *figures);

/* Each item gets its own report. Its surface and its output are each on the host or on this device. The list
 * may be reordered. */
void jk_encode_on_gpu(Engine *engine, Gpu *gpu, jet2k_encode_item **items, size_t count, unsigned threads,
                      Figures *figures);

#endif
