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
    e->device.watch = &encoder->workers->watch;
    encoder->draft.on_device = &e->device;
    encoder->draft.rate_ops = &jk_device_rate_ops;
    encoder->draft.size_packets = jk_size_packets_on_device;
    encoder->ht_ops = &jk_device_ht_ops;
    encoder->sample_ops = &jk_device_sample_ops;
    encoder->classic_ops = &jk_device_classic_ops;
    enter_stage(e->device.watch, TIME_PLAN);
    TRY(jk_analyse_on_device(e, report));
    return jk_finish_encoding(encoder, &e->item->output, report);
}

static void run_fiber(void *argument)
{
    DeviceEncoder *e = argument;
    /* After a failure, jobs may be queued that read the encoder's memory. */
    if (encode_picture(e, &e->item->report)) jk_await(&e->device, &(jet2k_report){0});
}

static void start_picture(DeviceEncoder *e, Cohort *cohort)
{
    e->device = (DevicePicture){cohort};
    if (!e->item->report.status)
        e->device.fiber = jk_new_fiber(run_fiber, e, cohort->arena.memory, &e->item->report);
}

/* Returns whether it waits for a round. */
static bool resume_picture(DevicePicture *picture)
{
    while (jk_resume_fiber(picture->fiber)) {
        if (!picture->call_outside) return true;
        picture->call_outside(picture->outside_argument);
        picture->call_outside = NULL;
    }
    jk_free_fiber(picture->fiber, picture->cohort->arena.memory);
    picture->fiber = NULL;
    return false;
}

static void run_to_the_end(Cohort *cohort, DeviceEncoder *encoders, size_t count)
{
    for (size_t i = 0; i < count; i++) start_picture(&encoders[i], cohort);
    for (bool waiting = true; waiting; jk_run_round(cohort)) {
        waiting = false;
        for (size_t i = 0; i < count; i++)
            if (encoders[i].device.fiber) waiting |= resume_picture(&encoders[i].device);
    }
    jk_close_cohort(cohort);
}

void jk_finish_on_gpu(DeviceEncoder *e, Gpu *gpu, Figures *figures)
{
    Engine *engine = e->encoder.engine;
    run_to_the_end(&(Cohort){engine, gpu, .threads = e->encoder.threads, .figures = figures,
                             .arena.memory = &engine->memory},
                   e, 1);
}

/* ---- The batch */

typedef struct Batch {
    Engine *engine;
    Gpu *gpu;
    jet2k_encode_item **items;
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

/* Returns the failure that its pictures have shared, if any. */
static jet2k_status run_cohort(const Batch *batch, jet2k_encode_item **items, size_t count, Figures *figures)
{
    Memory *memory = &batch->engine->memory;
    Cohort cohort = {batch->engine, batch->gpu, .threads = batch->threads_each, .figures = figures,
                     .arena.memory = memory};
    DeviceEncoder *encoders = jk_allocate(memory, count * sizeof *encoders, &cohort.report);
    for (size_t i = 0; i < count; i++) {
        jet2k_encode_item *item = items[i];
        item->output.size = 0, item->report = cohort.report;
        if (!encoders) continue;
        encoders[i] = (DeviceEncoder){.item = item};
        if (!jk_open_encoder(&encoders[i].encoder, batch->engine, 1, figures, false, &item->picture,
                             &item->options, &item->report))
            jk_bind_input(&encoders[i].encoder, &item->surface, &item->report);
    }
    if (!encoders) return cohort.report.status;
    run_to_the_end(&cohort, encoders, count);
    Figures unwanted = {0};
    for (size_t i = 0; i < count; i++) jk_close_encoder(&encoders[i].encoder, figures ? figures : &unwanted);
    jk_release(memory, encoders);
    return cohort.report.status;
}

static bool lacks_room(jet2k_status status)
{
    return status == JET2K_ERROR_MEMORY || status == JET2K_ERROR_LIMIT;
}

/* Pictures that do not fit together, on the device or under the host's limit, are tried in halves. */
// NOLINTNEXTLINE(misc-no-recursion)
static void run_in_parts(const Batch *batch, jet2k_encode_item **items, size_t count, Figures *figures)
{
    jet2k_status status = count ? run_cohort(batch, items, count, figures) : JET2K_OK;
    if (count < 2) return;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        jet2k_encode_item *item = items[i];
        if (lacks_room(item->report.status)) items[i] = items[left], items[left++] = item;
    }
    if (lacks_room(status)) jk_free_spare_workspaces(batch->gpu);
    run_in_parts(batch, items, left / 2, figures);
    run_in_parts(batch, items + left / 2, left - left / 2, figures);
}

static void run_cohorts(void *argument, unsigned slot, size_t index)
{
    (void)slot, (void)index;
    Batch *batch = argument;
    Figures figures = {0};
    uint32_t float_mode = jk_enter_float_mode();
    for (size_t first, count; (count = take_items(batch, &first));)
        run_in_parts(batch, batch->items + first, count, batch->figures ? &figures : NULL);
    jk_leave_float_mode(float_mode);
    jk_lock(&batch->monitor);
    if (batch->figures) jk_add_figures(batch->figures, &figures);
    jk_unlock(&batch->monitor);
}

void jk_encode_on_gpu(Engine *engine, Gpu *gpu, jet2k_encode_item **items, size_t count, unsigned threads,
                      Figures *figures)
{
    uint64_t samples = 0, most = MIN(gpu->device->facts.memory / DEVICE_BYTES_A_SAMPLE, MOST_COHORT_SAMPLES);
    for (size_t i = 0; i < count; i++) samples = saturating_sum(samples, samples_of(&items[i]->picture));
    if (!count) return;
    unsigned at_once =
        (unsigned)MIN(MIN(samples / LEAST_COHORT_SAMPLES, count), MIN(threads, COHORTS_AT_ONCE));
    at_once = MAX(at_once, 1);
    /* Shares are rounded up to whole pictures. */
    Batch batch = {engine,
                   gpu,
                   items,
                   count,
                   .cohort_samples = MIN(samples / at_once + (samples - 1) / count, most),
                   .threads_each = threads / at_once,
                   .figures = figures};
    jk_monitor_init(&batch.monitor);
    jk_parallel_for(&engine->pool, at_once, at_once, run_cohorts, &batch);
    jk_monitor_destroy(&batch.monitor);
}
