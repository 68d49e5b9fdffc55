/* One strip of one tile: from the wavelet's last stage, a patch at a time, to the target rasters. */
#include "cpu/stage.h"

/* The patches of a set's inputs stay in L1 between the wavelet and the store. */
enum { PATCH_ROW_PAIRS = 8, PATCH_BYTES = 1024, PATCH_PITCH = PATCH_BYTES + 5 * CACHE_LINE };
enum { PATCH_SIZE = 2 * PATCH_ROW_PAIRS * PATCH_PITCH + KERNEL_OVERRUN * 8 };

typedef struct SetRun {
    TaskContext task;
    const ChannelSet *set;
    const Raster *rasters;
    Rect need;
    Stage *finest[MAX_STORED_CHANNELS];
    uint8_t *patches;
    Store store;
} SetRun;

static jet2k_status open_stages(SetRun *s, jet2k_report *report)
{
    const ChannelSet *set = s->set;
    Worker *worker = s->task.worker;
    size_t count = 0;
    for (int i = 0; i < set->input_count; i++) count += (size_t)stage_count(&set->inputs[i]);
    Stage *stages = jk_scratch(&worker->stages, &worker->engine->memory, count * sizeof *stages, report);
    if (!stages) return failure_of(report);

    size_t patches = (size_t)set->input_count * PATCH_SIZE, size = patches;
    for (int i = 0; i < set->input_count; stages += stage_count(&set->inputs[i++]))
        size += jk_shape_stages(&s->task, s->finest[i] = stages, &set->inputs[i], s->need);
    s->patches = jk_scratch(&worker->rows, &worker->engine->memory, size, report);
    if (!s->patches) return failure_of(report);
    uint8_t *memory = s->patches + patches;
    for (int i = 0; i < set->input_count; i++) memory = jk_place_stages(&s->task, s->finest[i], memory);
    return JET2K_OK;
}

static void describe_store(SetRun *s)
{
    const Request *request = s->task.request;
    const Packing *packing = &request->target_packing;
    s->store = (Store){.channel_count = s->set->channel_count,
                       .transform = s->set->transform,
                       .interleaved = packing->interleaved && s->set->has_all_targets,
                       .sample_size = packing->sample_size,
                       .stride = packing->stride};
    for (int c = 0; c < s->set->channel_count; c++) {
        int target = s->set->channels[c].target;
        if (target == NO_TARGET) continue;
        SampleRange range = request->targets[target].range;
        s->store.channels[c] = (StoredChannel){.out_pitch = s->rasters[target].pitch,
                                               .low = range.low,
                                               .high = range.high,
                                               .offset = range.offset};
    }
}

/* `pairs` are those of columns and of rows. */
static void store_patch(SetRun *s, Rect pairs)
{
    const ChannelSet *set = s->set;
    Rect rect = rect_intersection((Rect){2 * pairs.x0, 2 * pairs.y0, 2 * pairs.x1, 2 * pairs.y1}, s->need);
    Patch patches[MAX_STORED_CHANNELS];
    for (int i = 0; i < set->input_count; i++)
        patches[i] =
            jk_lift_stage(&s->task, s->finest[i], (int)rect_height(pairs), pairs.x0 - s->finest[i]->pairs.x0,
                          rect_width(pairs), (Patch){s->patches + (size_t)i * PATCH_SIZE, PATCH_PITCH});
    for (int c = 0; c < set->channel_count; c++) {
        StoredChannel *channel = &s->store.channels[c];
        Patch from = patches[set->channels[c].input];
        channel->in =
            from.data + (size_t)(rect.y0 & 1) * from.pitch + (rect.x0 & 1) * coefficient_size(set->type);
        channel->in_pitch = from.pitch;
        if (set->channels[c].target != NO_TARGET)
            channel->out = raster_at(&s->rasters[set->channels[c].target], s->store.stride, rect.x0, rect.y0);
    }
    s->store.width = rect_width(rect), s->store.rows = rect_height(rect);
    enter_stage(&s->task.worker->watch, TIME_STORE);
    s->task.worker->engine->transform->store(&s->store, set->type);
}

static void run_set(SetRun *s)
{
    const int inputs = s->set->input_count;
    const int64_t patch_pairs = PATCH_BYTES / 2 / coefficient_size(s->set->type);
    Rect all = rect_cells(s->need, 1, 1), pairs = all;
    describe_store(s);
    for (int i = 0; i < inputs; i++) jk_prime_stage(&s->task, s->finest[i]);
    for (; pairs.y0 < all.y1 && !jk_request_stops(s->task.request); pairs.y0 = pairs.y1) {
        int rows = PATCH_ROW_PAIRS;
        for (int i = 0; i < inputs; i++) {
            int ready = jk_fill_stage(&s->task, s->finest[i]);
            rows = MIN(rows, ready);
        }
        pairs.y1 = pairs.y0 + rows;
        for (pairs.x0 = all.x0; pairs.x0 < all.x1; pairs.x0 = pairs.x1) {
            pairs.x1 = MIN(pairs.x0 + patch_pairs, all.x1);
            store_patch(s, pairs);
        }
        for (int i = 0; i < inputs; i++) advance_stage(s->finest[i], rows);
    }
    for (int i = 0; i < inputs; i++) jk_close_stages(&s->task, s->finest[i]);
}

void jk_run_task(Worker *worker, Run *run, const Task *task)
{
    const Strip *strip = &run->plan.strips.items[task->strip];
    uint64_t span = begin_span(&worker->engine->trace);
    uint32_t float_mode = jk_enter_float_mode();
    jet2k_report report;
    clear_report(&report);
    for (const ChannelSet *set = task->sets; set && !report.status && !strip->request->failed;
         set = set->next) {
        SetRun s = {{worker, run, strip->request, set->type},
                    set,
                    run->strips[task->strip].targets,
                    .need = set_needed(set, strip)};
        enter_stage(&worker->watch, TIME_WAVELET);
        if (!rect_is_empty(s.need) && !open_stages(&s, &report)) run_set(&s);
    }
    jk_tell_request(strip->request, &report);
    jk_leave_float_mode(float_mode);
    enter_stage(&worker->watch, TIME_IDLE);
    end_span(&worker->engine->trace, "strip", span);
}
