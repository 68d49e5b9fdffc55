/* What a back end must do: allocate, copy, launch, wait and time. Drivers are loaded when first asked for. */
#ifndef JK_DEVICE_H
#define JK_DEVICE_H

#include "base/profile.h"
#include "base/report.h"
#include "gpu/kernels/launch.h"

#define NAME_KERNEL(name, Shared) KERNEL_##name,
typedef enum { KERNELS(NAME_KERNEL) KERNEL_COUNT } Kernel;

typedef struct Driver Driver;

typedef struct DeviceFacts {
    char name[64];
    uint64_t memory, largest_buffer; /* bytes */
    uint32_t multiprocessors;
} DeviceFacts;

/* Device, Queue and Pinned each start a larger struct of the back end's own. Memory on a device is a
 * CUdeviceptr, a cl_mem or an id<MTLBuffer>, as a `void *`. */
typedef struct Device {
    const Driver *driver;
    uint32_t index;
    void *owner; /* the OpenCL context, whose buffers alone it can use; else NULL */
    DeviceFacts facts;
} Device;

/* Where a stage starts in a queue. The event is the back end's own. */
typedef struct Mark {
    void *event;
    Figure stage;
} Mark;

/* Runs what it is given in order, while other queues run theirs. One thread uses it at a time. */
typedef struct Queue {
    Device *device;
    jet2k_report failure; /* the first since the last wait */
    Mark *marks;
    size_t mark_count, mark_capacity;
} Queue;

/* Host memory that a device can copy from and to while the host goes on. */
typedef struct Pinned {
    uint8_t *data;
} Pinned;

/* What a driver can tell of memory that a caller brings. */
typedef struct Whereabouts {
    uint32_t index;
    void *owner;
    uint64_t size; /* from the given address to the end of the allocation */
} Whereabouts;

/* Rows between the device and the host, whose memory need not be pinned but must last until the wait. */
typedef struct Copy {
    void *memory;
    uint64_t offset, device_pitch;
    void *host;
    uint64_t host_pitch;
    uint64_t row_size, rows; /* neither is 0; the pitches do not count if there is one row */
} Copy;

/* As in a Warp. Those that a kernel does not use may be NULL. */
typedef struct Bindings {
    void *tables, *upload, *work, *surface, *scratch, *replies;
} Bindings;

/* A failed allocation is JET2K_ERROR_MEMORY, and all else that a driver refuses is JET2K_ERROR_DEVICE. No
 * call changes the calling thread's current CUDA context. */
struct Driver {
    bool has_flat_addresses; /* memory is an address, so an offset from one allocation can reach another */

    /* These four fail with the reason if the driver cannot be loaded. */
    jet2k_status (*count)(uint32_t *count, jet2k_report *report);
    jet2k_status (*describe)(uint32_t index, DeviceFacts *facts, jet2k_report *report);
    jet2k_status (*locate)(void *memory, Whereabouts *found, jet2k_report *report);
    /* Loads the kernels. With no owner, OpenCL makes a context of its own. */
    jet2k_status (*open)(uint32_t index, void *owner, Device **device, jet2k_report *report);
    void (*close)(Device *device);

    jet2k_status (*allocate)(Device *device, uint64_t size, void **memory, jet2k_report *report);
    void (*release)(Device *device, void *memory);
    jet2k_status (*pin)(Device *device, uint64_t size, Pinned **pinned, jet2k_report *report);
    void (*unpin)(Device *device, Pinned *pinned);
    jet2k_status (*open_queue)(Device *device, Queue **queue, jet2k_report *report);
    void (*close_queue)(Queue *queue);

    /* These only queue work. After a failure they do nothing, and the next wait reports it. */
    void (*follow)(Queue *queue, void *stream); /* what comes next waits for a jet2k_surface's stream */
    void (*upload)(Queue *queue, const Copy *copy);
    void (*download)(Queue *queue, const Copy *copy);
    void (*zero)(Queue *queue, void *memory, uint64_t offset, uint64_t size);
    void (*launch)(Queue *queue, Kernel kernel, const Bindings *bindings, const Launch *launch);
    /* Charges the device's time for what comes next to `stage`, until the next mark or wait. */
    void (*mark)(Queue *queue, Figure stage);
    void (*flush)(Queue *queue); /* starts the work without waiting for it */

    /* Adds the marked times to `figures`. Even after a failure, nothing is running when it returns. */
    jet2k_status (*wait)(Queue *queue, Figures *figures, jet2k_report *report);

    /* A nested, named range of the calling thread, for the vendor's profiler. `name` is static. */
    void (*begin_range)(Queue *queue, const char *name);
    void (*end_range)(Queue *queue);
};

/* Each exists if its JK_HAVE_CUDA, JK_HAVE_OPENCL or JK_HAVE_METAL is defined. */
extern const Driver jk_cuda_driver, jk_opencl_driver, jk_metal_driver;

#endif
