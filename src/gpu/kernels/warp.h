/* The dialect of the kernels. Each back end has a prelude, which defines JK_DEVICE, the fixed-width integers,
 * `bool`, everything in base/dialect.h that the CPU defines for itself, and the following.
 *
 *     typedef struct Warp {
 *         uint32_t lane, index;            the index is under launch.warp_count
 *         Launch launch;
 *         GLOBAL const uint8_t *tables;    a DeviceTables
 *         GLOBAL const uint8_t *upload;    jobs and coded bytes
 *         GLOBAL uint8_t *work, *surface;
 *         GLOBAL uint8_t *scratch, *replies;    the encoder's
 *     } Warp;
 *
 *     uint32_t warp_shuffle(Warp w, uint32_t value, uint32_t from);    `from` is a lane, under 32
 *     uint32_t warp_ballot(Warp w, bool vote);
 *     uint32_t warp_scan(Warp w, uint32_t value);                      the inclusive sum
 *     uint32_t warp_max(Warp w, uint32_t value);
 *     void warp_sync(void);
 *     void warp_sync_global(void);
 *     void local_or(LOCAL uint32_t *word, uint32_t bits);              these are atomic
 *     uint32_t local_add(LOCAL uint32_t *word, uint32_t value);        and these return the old value
 *     uint32_t global_add(GLOBAL uint32_t *word, uint32_t value);
 *     void global_or(GLOBAL uint32_t *word, uint32_t bits);
 *     void global_max(GLOBAL uint32_t *word, uint32_t value);
 *
 *     ENTRY(name, Shared)    the entry point k_name, which calls `INLINE void name(Warp, LOCAL Shared *)`
 *
 * Rules:
 * - Warps never talk to each other. All 32 lanes reach each warp_* call together, and may diverge between.
 * - Only warp_sync orders shared memory, and only warp_sync_global a warp's own writes to buffers.
 * - Lanes that have diverged meet in a warp_* call before a branch decides which such call is next. Otherwise
 *   PoCL sends them all the first lane's way.
 * - Every pointer is GLOBAL, LOCAL or PRIVATE. Buffers hold offsets, never pointers. Loads are aligned.
 * - It must be C, C++ and OpenCL C at once: no double, goto, recursion, bit-fields, unions, variables at
 *   file scope, compound literals, implicit conversions to an enum, or shifts by the whole width; no enum or
 *   bool in a buffer; and no names such as `half`, `local`, `constant`, `thread`, `device` or `kernel`.
 * - Floats are only added, multiplied and converted, and are fused only by multiply_add. */
#ifndef JK_WARP_H
#define JK_WARP_H

#include "gpu/kernels/launch.h"

typedef struct NoShared {
    uint32_t unused;
} NoShared;

#define JOBS_OF(w, Type) ((GLOBAL const Type *)((w).upload + (w).launch.jobs))

/* For kernels that give each lane a job; past the last, it is not under launch.job_count. */
INLINE uint32_t lane_job(Warp w) { return w.index * WARP_LANES + w.lane; }

/* For jobs that take several warps, and start with the index of their first. */
INLINE uint32_t find_job(Warp w, uint32_t job_size)
{
    GLOBAL const uint8_t *jobs = w.upload + w.launch.jobs;
    uint32_t found = 0;
    for (uint32_t left = w.launch.job_count; left > 1; left -= left / 2)
        if (*(GLOBAL const uint32_t *)(jobs + (found + left / 2) * job_size) <= w.index) found += left / 2;
    return found;
}

#endif
