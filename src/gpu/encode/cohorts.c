/* Deals a batch out into cohorts, each with a thread and a queue, and takes each picture from start to end.
 */
#include "base/fiber.h"
#include "gpu/encode/steps.h"

enum {
    MOST_COHORT_PICTURES = 1024,
    LEAST_COHORT_SAMPLES = 32 << 20,
    MOST_COHORT_SAMPLES = 256 << 20,
    DEVICE_BYTES_A_SAMPLE = 256, /* the cohorts then take about a third of the device's memory */
    COHORTS_AT_ONCE = 4,
};

/* ---- One picture */

static jet2k_status encode_picture(DeviceEncoder *e, jet2k_report *report)
{
    Encoder *encoder = &e->encoder;
    Cohort *cohort = e->device.cohort;
    TRY(jk_open_encoder(encoder, cohort->engine, 1, cohort->figures, false, &e->item->picture,
                        &e->item->options, report));
    e->device.watch = &encoder->workers->watch;
    encoder->draft.on_device = &e->device;
    encoder->draft.rate_ops = &jk_device_rate_ops;
    encoder->sample_ops = &jk_device_sample_ops;
    enter_stage(e->device.watch, TIME_PLAN);
    TRY(jk_bind_input(encoder, &e->item->surface, report));
    TRY(jk_analyse_on_device(e, report));
    return jk_finish_encoding(encoder, &e->item->output, report);
}

static void run_fiber(void *argument)
{
    DeviceEncoder *e = argument;
    Figures unwanted = {0}, *figures = e->device.cohort->figures;
    /* After a failure, jobs may be queued that read the encoder's memory. */
    if (encode_picture(e, &e->item->report) && e->device.watch) jk_await(&e->device, &(jet2k_report){0});
    for (unsigned i = 0; i < e->encoder.threads; i++)
        e->encoder.workers[i].watch.figures.of[COUNT_DISPATCHES] = 0;
    jk_close_encoder(&e->encoder, figures ? figures : &unwanted);
}

/* Returns whether it waits for a round. */
static bool resume_picture(DevicePicture *picture)
{
    while (jk_resume_fiber(picture->fiber)) {
        if (!picture->errand) return true;
        picture->errand(picture->errand_argument);
        picture->errand = NULL;
    }
    jk_free_fiber(picture->fiber, picture->cohort->arena.memory);
    picture->fiber = NULL;
    return false;
}

/* ---- The batch */

typedef struct Batch {
    Engine *engine;
    Gpu *gpu;
    jet2k_encode_item *const *items;
    size_t count, next;
    uint64_t cohort_samples;
    unsigned threads_each;
    Monitor monitor; /* guards `next` and the figures */
    Figures *figures;
} Batch;

static uint64_t samples_of(const jet2k_picture *picture)
{
    return saturating_product((uint64_t)picture->width * picture->height, picture->channel_count);
}

static size_t take_items(Batch *batch, size_t *first)
{
    jk_lock(&batch->monitor);
    size_t end = *first = batch->next;
    for (uint64_t samples = 0; end < MIN(batch->count, *first + MOST_COHORT_PICTURES); end++) {
        samples = saturating_sum(samples, samples_of(&batch->items[end]->picture));
        if (end > *first && samples > batch->cohort_samples) break;
    }
    batch->next = end;
    jk_unlock(&batch->monitor);
    return end - *first;
}

static void run_cohort(const Batch *batch, jet2k_encode_item *const *items, size_t count, Figures *figures)
{
    Memory *memory = &batch->engine->memory;
    Cohort cohort = {batch->engine, batch->gpu, .threads = batch->threads_each, .figures = figures,
                     .arena.memory = memory};
    DeviceEncoder *encoders = jk_allocate(memory, count * sizeof *encoders, &cohort.report);
    for (size_t i = 0; i < count; i++) {
        items[i]->output.size = 0;
        items[i]->report = cohort.report;
        if (!encoders) continue;
        encoders[i] = (DeviceEncoder){{&cohort}, .item = items[i]};
        encoders[i].device.fiber = jk_new_fiber(run_fiber, &encoders[i], memory, &items[i]->report);
    }
    for (bool waiting = encoders; waiting; jk_run_round(&cohort)) {
        waiting = false;
        for (size_t i = 0; i < count; i++)
            if (encoders[i].device.fiber) waiting |= resume_picture(&encoders[i].device);
    }
    jk_close_cohort(&cohort);
    jk_release(memory, encoders);
}

static void run_cohorts(void *argument, unsigned slot, size_t index)
{
    (void)slot, (void)index;
    Batch *batch = argument;
    Figures figures = {0};
    uint32_t float_mode = jk_enter_float_mode();
    for (size_t first, count; (count = take_items(batch, &first));)
        run_cohort(batch, batch->items + first, count, batch->figures ? &figures : NULL);
    jk_leave_float_mode(float_mode);
    jk_lock(&batch->monitor);
    if (batch->figures) jk_add_figures(batch->figures, &figures);
    jk_unlock(&batch->monitor);
}

void jk_encode_on_gpu(Engine *engine, Gpu *gpu, jet2k_encode_item *const *items, size_t count,
                      unsigned threads, Figures *figures)
{
    uint64_t samples = 0, most = MIN(gpu->device->facts.memory / DEVICE_BYTES_A_SAMPLE, MOST_COHORT_SAMPLES);
    for (size_t i = 0; i < count; i++) samples = saturating_sum(samples, samples_of(&items[i]->picture));
    unsigned at_once =
        (unsigned)CLAMP(samples / LEAST_COHORT_SAMPLES, 1, MIN(MIN(threads, count), COHORTS_AT_ONCE));
    if (!count) return;
    Batch batch = {engine,
                   gpu,
                   items,
                   count,
                   .cohort_samples = MIN(samples / at_once + samples / count, most),
                   .threads_each = threads / at_once,
                   .figures = figures};
    jk_monitor_init(&batch.monitor);
    jk_parallel_for(&engine->pool, at_once, at_once, run_cohorts, &batch);
    jk_monitor_destroy(&batch.monitor);
}
