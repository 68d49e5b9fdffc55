/* A stand-in for libcuda.so.1, which runs the real prelude and kernels as C on x86-64. Load it by its path
 * before the library asks for it, or name its folder in LD_LIBRARY_PATH. As in the real one, many calls have
 * versioned names, such as cuMemAlloc_v2. It never runs what nvcc made.
 *
 * It is stricter than a card. Work waits until something depends on it. Device pointers fault on the host,
 * new memory holds junk, and each allocation is its own malloc. A warp that diverges aborts the process.
 *
 * Settings, which start from the environment's STANDIN_REVERSE_LANES and so on:
 *     devices            how many there are: 0, 1 or 2 (the default)
 *     memory             the bytes that each has, for allocations since the last reset
 *     capability         such as 90
 *     driver_version     such as 13000
 *     largest_pitch      of a 2D copy
 *     reverse_lanes      if 1, a warp's lanes, and a launch's blocks, run from the last to the first
 *     spoil_kernels      if 1, launches succeed and do nothing
 *     foreign_context    if 1, new allocations say that they are not of the primary context
 *     fail_allocation    counts down with each allocation, device or pinned; the one that reaches 0 fails
 *     lose_device        counts down with each call that needs a context; at 0 it sets `lost`
 *     lost               while 1, all such calls fail and queued work is dropped, but what is freed is freed
 *
 * Counters: calls, allocations, launches, uploads, uploaded_bytes, downloads, downloaded_bytes; and of what
 * exists now: live_allocations (device or pinned), live_streams, live_events, live_modules, live_contexts,
 * queued. Those with nvjpeg in their names belong to nvjpeg.c. */
#ifndef JK_STANDIN_H
#define JK_STANDIN_H

#include <stdint.h>

#pragma GCC visibility push(default)
#include <cuda.h>

/* An unknown name aborts. */
void standin_set(const char *name, int64_t value);
int64_t standin_get(const char *name);
/* Restores the settings, and zeroes the counters but for those of what exists. */
void standin_reset(void);
#pragma GCC visibility pop

#endif
