/* A queue with the memory that its work needs. Workspaces only grow, and are kept for later calls, since
 * allocating and pinning take longer than decoding does. */
#ifndef JK_WORKSPACE_H
#define JK_WORKSPACE_H

#include "gpu/gpu.h"

typedef struct DeviceArray {
    void *memory;
    uint64_t size;
} DeviceArray;

typedef struct PinnedArray {
    Pinned *memory;
    uint64_t size;
} PinnedArray;

typedef struct Workspace {
    struct Workspace *next;
    Queue *queue;
    DeviceArray upload, work, scratch;
    DeviceArray replies; /* what is downloaded */
    PinnedArray sent, received;
} Workspace;

static inline const Driver *driver_of(const Workspace *workspace) { return workspace->queue->device->driver; }

/* NULL on failure. Nothing may be queued when it is returned. */
Workspace *jk_borrow_workspace(Gpu *gpu, jet2k_report *report);
void jk_return_workspace(Gpu *gpu, Workspace *workspace);
void jk_free_spare_workspaces(Gpu *gpu);

/* The contents do not survive. */
jet2k_status jk_reserve_on_device(Gpu *gpu, DeviceArray *array, uint64_t size, jet2k_report *report);
jet2k_status jk_reserve_pinned(Gpu *gpu, PinnedArray *array, uint64_t size, jet2k_report *report);

#endif
