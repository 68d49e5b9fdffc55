/* Streams and events. A step runs only when the host waits for it, or for a step that must come after it. */
#include <stdlib.h>
#include <time.h>

#include "state.h"

struct CUstream_st {
    CUcontext context;
    uint64_t number; /* 0 for the legacy default stream */
    bool is_blocking;
};

struct CUevent_st {
    CUcontext context;
    bool is_timed;
    uint64_t step; /* the last that recorded it, or 0 */
    double milliseconds;
};

typedef struct Step {
    struct Step *next;
    uint64_t number, awaited;
    struct CUstream_st stream;
    CUevent recorded;
    Work work;
} Step;

static Step *steps, **end_of_steps = &steps;
static uint64_t last_number;

static Step *find_step(uint64_t number)
{
    Step *step = steps;
    while (step && step->number != number) step = step->next;
    return step;
}

static bool must_follow(const Step *step, const Step *earlier)
{
    const struct CUstream_st *a = &step->stream, *b = &earlier->stream;
    if (earlier->number == step->awaited) return true;
    if (a->context != b->context) return false;
    return a->number == b->number || (a->is_blocking && b->is_blocking && (!a->number || !b->number));
}

static void perform(const Work *work)
{
    if (work->grid.kernel && !state.spoil_kernels) run_grid(&work->grid, state.reverse_lanes);
    for (size_t row = 0; row < work->rows; row++) {
        uint8_t *to = work->to + row * work->to_pitch;
        if (work->from)
            memcpy(to, work->from + row * work->from_pitch, work->row_size);
        else
            memset(to, work->value, work->row_size);
    }
}

static void finish(Step *step)
{
    Step **link = &steps;
    while (*link && *link != step)
        if (must_follow(step, *link)) {
            finish(*link);
            link = &steps;
        } else {
            link = &(*link)->next;
        }
    *link = step->next;
    if (!step->next) end_of_steps = link;
    if (!state.lost) perform(&step->work);
    if (step->recorded) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        step->recorded->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    }
    free(step);
    state.queued--;
}

void finish_all_work(void)
{
    while (steps) finish(steps);
}

static CUresult add_step(CUstream stream, Step **added)
{
    struct CUstream_st own = {current_context(), 0, true};
    if (stream == CU_STREAM_PER_THREAD)
        own.number = UINT64_MAX; /* the threads share it here */
    else if (stream && stream != CU_STREAM_LEGACY)
        own = *stream;
    CHECK(own.context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    Step *step = malloc(sizeof *step);
    CHECK(step, CUDA_ERROR_OUT_OF_MEMORY);
    *step = (Step){.number = ++last_number, .stream = own};
    *added = *end_of_steps = step;
    end_of_steps = &step->next;
    state.queued++;
    return CUDA_SUCCESS;
}

CUresult queue_work(CUstream stream, const Work *work)
{
    Step *step;
    PASS_ON(add_step(stream, &step));
    step->work = *work;
    return CUDA_SUCCESS;
}

static CUresult finish_stream(CUstream stream)
{
    Step *step;
    PASS_ON(add_step(stream, &step));
    finish(step);
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    BEGIN_CALL();
    finish_all_work();
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    BEGIN_CALL();
    CHECK(*stream = malloc(sizeof **stream), CUDA_ERROR_OUT_OF_MEMORY);
    **stream = (struct CUstream_st){current_context(), ++last_number, !(flags & CU_STREAM_NON_BLOCKING)};
    state.live_streams++;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
    BEGIN_FREEING(result);
    CHECK(stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD, CUDA_ERROR_INVALID_HANDLE);
    PASS_ON(finish_stream(stream));
    free(stream);
    state.live_streams--;
    return result;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    BEGIN_CALL();
    return finish_stream(stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    BEGIN_CALL();
    CHECK(!flags, CUDA_ERROR_INVALID_VALUE);
    Step *step;
    PASS_ON(add_step(stream, &step));
    step->awaited = event->step;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    BEGIN_CALL();
    CHECK(*event = malloc(sizeof **event), CUDA_ERROR_OUT_OF_MEMORY);
    **event = (struct CUevent_st){current_context(), !(flags & CU_EVENT_DISABLE_TIMING)};
    state.live_events++;
    return CUDA_SUCCESS;
}

static void forget_record(CUevent event)
{
    Step *step = find_step(event->step);
    if (step) step->recorded = NULL;
}

CUresult cuEventDestroy(CUevent event)
{
    BEGIN_FREEING(result);
    forget_record(event);
    free(event);
    state.live_events--;
    return result;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    BEGIN_CALL();
    CHECK(event->context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    Step *step;
    PASS_ON(add_step(stream, &step));
    forget_record(event);
    step->recorded = event;
    event->step = step->number;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    BEGIN_CALL();
    Step *step = find_step(event->step);
    if (step) finish(step);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    BEGIN_CALL();
    CHECK(start->is_timed && end->is_timed && start->step && end->step, CUDA_ERROR_INVALID_HANDLE);
    CHECK(!find_step(start->step) && !find_step(end->step), CUDA_ERROR_NOT_READY);
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return CUDA_SUCCESS;
}
