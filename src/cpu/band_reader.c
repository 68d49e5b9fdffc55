#include "cpu/band_reader.h"

void jk_close_block_row(const TaskContext *task, BandReader *reader)
{
    if (!reader->row) return;
    const BlockJob *job = task->run->plan.jobs.items + reader->row->first_job,
                   *end = job + reader->row->job_count;
    for (unsigned uses; job < end; job += uses) {
        for (uses = 1; job + uses < end && job[uses].group == job->group;) uses++;
        GroupRun *group = &task->run->groups[job->group];
        if (atomic_fetch_sub(&group->users, uses) != uses) continue;
        jk_release(&task->worker->engine->memory, group->result);
        group->result = NULL;
    }
    reader->row = NULL;
}

static uint8_t *ring_at(const TaskContext *task, const RowRing *ring, int orientation, int64_t x, int64_t y)
{
    return ring->bands[orientation] + (size_t)(y & (ring->capacity - 1)) * ring->pitch +
           (x - ring->origin) * coefficient_size(task->type);
}

/* Nothing writes to a block without data, so its zeros last for the whole block row. */
static void clear_gaps(const TaskContext *task, const BandReader *reader, const RowRing *ring, int64_t y)
{
    const size_t bytes = (size_t)((reader->x1 - reader->x0) * coefficient_size(task->type));
    int64_t end = MIN((reader->row_index + 1) << reader->level->block_log2_height, reader->y1);
    end = MIN(end, y + ring->capacity);
    for (int64_t wrap; y < end; y = wrap) {
        wrap = MIN(end, (y | (ring->capacity - 1)) + 1);
        for (unsigned bands = reader->row->gappy_bands; bands; bands &= bands - 1)
            task->worker->engine->transform->clear(ring_at(task, ring, __builtin_ctz(bands), reader->x0, y),
                                                   ring->pitch, bytes, (int)(wrap - y));
    }
}

/* A group that could not be decoded has failed the request; its blocks are passed over. */
static void open_block_row(const TaskContext *task, BandReader *reader, const RowRing *ring, int64_t y)
{
    const Plan *plan = &task->run->plan;
    jk_close_block_row(task, reader);
    reader->row_index = y >> reader->level->block_log2_height;
    const BlockRow *row = reader->row = &reader->level->rows[reader->row_index - reader->level->cells.y0];
    reader->cursor_count = 0, reader->has_buffers = false;
    for (uint32_t i = row->first_job; i < row->first_job + row->job_count; i++) {
        const BlockJob *job = &plan->jobs.items[i];
        const GroupResult *result = group_result(task->worker, task->run, job->group);
        reader->has_buffers |= job->route != ROUTE_HT_CURSORS;
        if (!result || job->route != ROUTE_HT_CURSORS) continue;
        reader->cursor_y =
            job->y; /* the same for all: it is even, and the bands' tops differ by at most one */
        reader->cursor_count +=
            jk_ht_open_cursors(reader->cursors + reader->cursor_count, &result->prepared[job->lane],
                               task->type, ring_at(task, ring, plan->blocks.items[i].orientation, job->x, 0),
                               job->half_step * (float)((int64_t)1 << job->shift));
    }
    if (row->gappy_bands) clear_gaps(task, reader, ring, y);
}

/* Rows above y0 are decoded too, and written anywhere in the ring, since each depends on the one before. */
static void read_cursors(const TaskContext *task, BandReader *reader, const RowRing *ring, int64_t y0,
                         int64_t y1)
{
    while (reader->cursor_y < y1) {
        bool skipping = reader->cursor_y + 1 < y0;
        int64_t quad_rows =
            skipping ? MIN(y0 - reader->cursor_y, ring->capacity) / 2 : (y1 - reader->cursor_y + 1) / 2;
        size_t offset = skipping ? 0 : (size_t)(reader->cursor_y & (ring->capacity - 1)) * ring->pitch;
        if (!jk_ht_read_rows(task->worker->engine->ht, reader->cursors, reader->cursor_count, task->type,
                             (int)quad_rows, offset, ring->pitch))
            jk_report_damaged_block(task->request);
        reader->cursor_y += 2 * quad_rows;
    }
}

static void read_buffers(const TaskContext *task, const BandReader *reader, const RowRing *ring, int64_t y0,
                         int64_t y1)
{
    const Plan *plan = &task->run->plan;
    for (uint32_t i = reader->row->first_job; i < reader->row->first_job + reader->row->job_count; i++) {
        const BlockJob *job = &plan->jobs.items[i];
        const CodedBlock *block = &plan->blocks.items[i];
        const GroupResult *result = task->run->groups[job->group].result;
        int64_t top = MAX(y0, job->y), bottom = MIN(y1, (int64_t)job->y + block->height);
        if (!result || job->route == ROUTE_HT_CURSORS || top >= bottom) continue;
        const DecodedBlock *decoded = &result->decoded[job->lane];
        Dequantisation rows = {.in = (const uint8_t *)decoded->samples + (top - job->y) * decoded->pitch,
                               .out = ring_at(task, ring, block->orientation, job->x, top),
                               .in_pitch = decoded->pitch,
                               .out_pitch = ring->pitch,
                               .width = block->width,
                               .rows = (int)(bottom - top),
                               .in_size = decoded->sample_size,
                               .shift = job->shift,
                               .roi_shift = job->roi_shift,
                               .half_step = job->half_step};
        task->worker->engine->transform->dequantise(&rows, task->type);
    }
}

void jk_read_bands(const TaskContext *task, BandReader *reader, const RowRing *ring, int64_t y0, int64_t y1)
{
    if (!reader->level) return;
    Stopwatch *watch = &task->worker->watch;
    y1 = MIN(y1, reader->y1);
    for (int64_t y = MAX(y0, reader->y0), end; y < y1; y = end) {
        unsigned log2_height = reader->level->block_log2_height;
        if (!reader->row || y >> log2_height != reader->row_index) {
            enter_stage(watch, TIME_DEQUANTISE);
            open_block_row(task, reader, ring, y);
        }
        end = MIN(y1, (reader->row_index + 1) << log2_height);
        if (reader->cursor_count)
            enter_stage(watch, TIME_HT_CLEANUP), read_cursors(task, reader, ring, y, end);
        if (reader->has_buffers)
            enter_stage(watch, TIME_DEQUANTISE), read_buffers(task, reader, ring, y, end);
    }
}
