/* What the stand-in's files share. One lock covers it all, and kernels run under it. */
#ifndef JK_STANDIN_STATE_H
#define JK_STANDIN_STATE_H

#include "base/common.h"
#include "standin.h"
#include "warps.h"

enum { MOST_DEVICES = 2 };

/* clang-format off */
#define SETTINGS_AND_TOTALS(X)                                                                            \
    X(devices, MOST_DEVICES) X(memory, 4LL << 30) X(capability, 90) X(driver_version, CUDA_VERSION)       \
    X(largest_pitch, INT32_MAX) X(reverse_lanes, 0) X(spoil_kernels, 0) X(foreign_context, 0)             \
    X(fail_allocation, 0) X(lose_device, 0) X(lost, 0)                                                    \
    X(nvjpeg_hardware, 1) X(nvjpeg_flaws, 0) X(nvjpeg_largest_batch, INT32_MAX) X(nvjpeg_fail_call, 0)    \
    X(nvjpeg_failure, 0) X(nvjpeg_batches, 0) X(nvjpeg_pictures, 0)                                       \
    X(calls, 0) X(allocations, 0) X(launches, 0) X(uploads, 0) X(uploaded_bytes, 0) X(downloads, 0) \
    X(downloaded_bytes, 0)
#define LIVE_COUNTS(X) \
    X(live_allocations, 0) X(live_streams, 0) X(live_events, 0) X(live_modules, 0) X(live_contexts, 0) X(queued, 0) \
    X(live_nvjpeg_objects, 0)
/* clang-format on */

#define DECLARE_VALUE(name, initial) int64_t name;
typedef struct State {
    SETTINGS_AND_TOTALS(DECLARE_VALUE)
    LIVE_COUNTS(DECLARE_VALUE)
} State;
extern State state;

int lock_state(void);
void unlock_state(const int *unused);
#define LOCK_UNTIL_RETURN() __attribute__((cleanup(unlock_state), unused)) const int held = lock_state()

#define CHECK(condition, error)         \
    do {                                \
        if (!(condition)) return error; \
    } while (0)
#define PASS_ON(call)             \
    do {                          \
        CUresult passed = (call); \
        CHECK(!passed, passed);   \
    } while (0)

struct CUctx_st {
    int device, retained;
    uint64_t bytes_in_use;
};

/* NULL if the calling thread has none, or it has been released. */
CUcontext current_context(void);
/* Starts every call that needs a context. Those that free something go on if it is only lost. */
CUresult count_call(void);
#define BEGIN_CALL()     \
    LOCK_UNTIL_RETURN(); \
    PASS_ON(count_call())
#define BEGIN_FREEING(result)       \
    LOCK_UNTIL_RETURN();            \
    CUresult result = count_call(); \
    CHECK((result) != CUDA_ERROR_INVALID_CONTEXT, result)

/* So that what earlier tests still hold leaves a small device its memory. */
void discount_allocations(void);

/* Where the host finds `size` bytes of the current context's memory; NULL unless one allocation has them. */
uint8_t *host_address(CUdeviceptr address, uint64_t size);

/* Something for a stream to do: a launch if it has a kernel, else a copy of rows, or a fill without `from`.
 */
typedef struct Work {
    Grid grid;
    uint8_t *to, value;
    const uint8_t *from;
    size_t to_pitch, from_pitch, row_size, rows;
} Work;

CUresult queue_work(CUstream stream, const Work *work);
void finish_all_work(void);

#endif
