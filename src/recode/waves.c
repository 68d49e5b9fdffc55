/* The threads read some tiles, recode their blocks a wave at a time, and make their packet headers. A wave
 * spans tiles and small files. */
#include "base/cancel.h"
#include "base/threads.h"
#include "recode/blocks.h"

enum {
    MOST_TILES = 256,
    MOST_TILE_BYTES = 4 << 20, /* with the next, for each thread; a tile is never cut */
    WAVE_BLOCKS = 4096,
    BYTES_FOR_A_THREAD = 4 << 10,
};

typedef struct Run {
    Engine *engine;
    unsigned threads;
    RecodingWorker *workers;
    TilePair *pairs;
    size_t pair_count;
    uint64_t tile_bytes;
    Wave wave;
} Run;

static void run_in_parallel(Run *run, size_t count, ItemFunction *step)
{
    enter_stage(&run->workers->watch, TIME_IDLE);
    if (count) jk_parallel_for(&run->engine->pool, run->threads, count, step, run);
    enter_stage(&run->workers->watch, TIME_PLAN);
}

static void read_tile(void *argument, unsigned slot, size_t index)
{
    Run *run = argument;
    if (check_cancel(&run->pairs[index].report)) return;
    uint64_t span = begin_span(&run->engine->trace);
    enter_stage(&run->workers[slot].watch, TIME_PARSE);
    jk_read_tile_pair(&run->pairs[index]);
    enter_stage(&run->workers[slot].watch, TIME_IDLE);
    end_span(&run->engine->trace, "tile", span);
}

static void recode_group(void *argument, unsigned slot, size_t index)
{
    Run *run = argument;
    if (jk_is_cancelled()) return;
    uint64_t span = begin_span(&run->engine->trace);
    jk_recode_group(run->engine, &run->workers[slot], &run->wave, &run->wave.plan.groups.items[index]);
    enter_stage(&run->workers[slot].watch, TIME_IDLE);
    end_span(&run->engine->trace, "recoded blocks", span);
}

static void finish_tile(void *argument, unsigned slot, size_t index)
{
    Run *run = argument;
    TilePair *pair = &run->pairs[index];
    Request *request = &pair->recoding->request;
    enter_stage(&run->workers[slot].watch, TIME_PACKETISE);
    if (pair->source && !jk_request_stops(request) &&
        jk_finish_tile(pair, &run->workers[slot], &pair->report))
        jk_tell_request(request, &pair->report);
    jk_close_tile(pair->source);
    enter_stage(&run->workers[slot].watch, TIME_IDLE);
}

static void run_wave(Run *run)
{
    Plan *plan = &run->wave.plan;
    const Grouping grouping = {run->engine->ht, run->engine->classic, run->threads, true};
    jet2k_report report;
    clear_report(&report);
    if (plan->jobs.count && !jk_form_groups(plan, &grouping, &report) &&
        !jk_fetch_small_requests(&run->workers->fetcher, plan, &run->workers->watch, &report))
        run_in_parallel(run, plan->groups.count, recode_group);
    if (!report.status) check_cancel(&report); /* groups may have been passed over */
    for (size_t i = 0; report.status && i < plan->jobs.count; i++)
        jk_tell_request(plan->jobs.items[i].request, &report);
    jk_free_plan(plan);
    run->wave.destinations.count = 0;
}

static jet2k_status add_blocks(Run *run, TilePair *pair)
{
    const DraftTile *tile = pair->result;
    TRY(jk_number_layers(pair, &pair->report));
    for (size_t r = 0; r < tile->tile->resolution_count; r++)
        for (int b = 0; b < band_count(&tile->tile->resolutions[0][r]); b++) {
            const DraftBand *band = &tile->bands[r][b];
            for (int64_t y = band->cells.y0;
                 y < band->cells.y1 && !jk_request_stops(&pair->recoding->request); y++) {
                if (run->wave.plan.jobs.count >= (size_t)WAVE_BLOCKS * run->threads) run_wave(run);
                TRY(jk_add_block_row(&run->wave, pair, band, y));
            }
        }
    return JET2K_OK;
}

static void run_tiles(Run *run)
{
    TilePair *end = run->pairs + run->pair_count;
    run_in_parallel(run, run->pair_count, read_tile);
    for (TilePair *pair = run->pairs; pair < end; pair++) {
        if (pair->source && !is_error(pair->report.status)) add_blocks(run, pair);
        jk_tell_request(&pair->recoding->request, &pair->report);
    }
    run_wave(run);
    run_in_parallel(run, run->pair_count, finish_tile);
    run->pair_count = run->tile_bytes = 0;
}

static jet2k_status add_tiles(Run *run, Recoding *recoding, jet2k_report *report)
{
    Draft *draft = &recoding->draft;
    ARENA_NEW(recoding->outlets, &draft->codestream.arena, run->threads, report);
    for (; recoding->outlet_count < run->threads; recoding->outlet_count++)
        recoding->outlets[recoding->outlet_count].truncations.memory = draft_memory(draft);
    for (uint32_t i = 0; i < tile_count(&draft->codestream) && !recoding->request.failed; i++) {
        TilePair *pair = &run->pairs[run->pair_count++];
        pair->recoding = recoding, pair->result = &draft->tiles[i], pair->source = NULL;
        clear_report(&pair->report);
        const TileParts *parts = &recoding->request.file->scanned.tiles[source_tile_index(recoding, i)];
        for (const TilePart *part = parts->first; part; part = part->next)
            run->tile_bytes += part->end - part->start;
        if (run->pair_count == MOST_TILES || run->tile_bytes >= (uint64_t)MOST_TILE_BYTES * run->threads)
            run_tiles(run);
    }
    return JET2K_OK;
}

static void run_files(Run *run, Recoding *recodings, size_t count, Stopwatch *watch)
{
    Memory *memory = &run->engine->memory;
    for (unsigned i = 0; i < run->threads; i++) {
        run->workers[i] = (RecodingWorker){.slot = i};
        start_stopwatch(&run->workers[i].watch, watch->running, TIME_IDLE);
    }
    run->workers->watch = *watch;
    for (Recoding *recoding = recodings; recoding < recodings + count; recoding++) {
        jet2k_report report;
        clear_report(&report);
        if (!recoding->request.failed && add_tiles(run, recoding, &report))
            jk_tell_request(&recoding->request, &report);
    }
    run_tiles(run);
    *watch = run->workers->watch;
    for (RecodingWorker *worker = run->workers; worker < run->workers + run->threads; worker++) {
        if (worker->slot && watch->running) jk_add_figures(&watch->figures, &worker->watch.figures);
        void *scratch[] = {worker->fetcher.coded.data, worker->fetcher.ranges.data, worker->coders[0].data,
                           worker->coders[1].data, worker->headers.items};
        for (size_t i = 0; i < COUNT_OF(scratch); i++) jk_release(memory, scratch[i]);
    }
    jk_release(memory, run->wave.destinations.items);
}

void jk_recode_tiles(Engine *engine, Recoding *recodings, size_t count, unsigned threads, Stopwatch *watch)
{
    Memory *memory = &engine->memory;
    uint64_t bytes = 0, tiles = 0;
    for (const Recoding *recoding = recodings; recoding < recodings + count; recoding++)
        if (!recoding->request.failed)
            bytes += recoding->request.file->source.size, tiles += tile_count(&recoding->draft.codestream);
    if (!tiles) return;
    jk_ht_encoder_initialise(engine->ht_encoder);
    Run run = {engine, (unsigned)CLAMP(bytes / BYTES_FOR_A_THREAD, 1, threads),
               .wave.plan.arena.memory = memory};
    jet2k_report report;
    clear_report(&report);
    run.workers = jk_allocate(
        memory, run.threads * sizeof *run.workers + MIN(tiles, MOST_TILES) * sizeof *run.pairs, &report);
    if (run.workers) {
        run.pairs = (TilePair *)(run.workers + run.threads);
        run_files(&run, recodings, count, watch);
    }
    for (size_t i = 0; !run.workers && i < count; i++) jk_tell_request(&recodings[i].request, &report);
    jk_release(memory, run.workers);
}
