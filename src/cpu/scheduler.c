/* Every thread runs one loop: deliver rows, run a task, make the next plan, or decode a group ahead of the
 * tasks. A task decodes its groups as it reaches them, so they are still in its cache; one that another task
 * has decoded, as at the seam of two strips, is shared. */
#include "base/cancel.h"
#include "cpu/run.h"
#include "plan/pieces.h"

enum { GROUPS_AHEAD_PER_THREAD = 4, PLANS_PER_THREAD = 2, STAGED_BYTES_PER_THREAD = 4 << 20 };

typedef struct Scheduler {
    Engine *engine;
    bool profiling, in_order;
    Monitor monitor; /* guards the rest, and is held by every function here unless it says otherwise */
    Cutter cutter;
    Run *runs; /* in the order of their pieces */
    unsigned run_count, groups_ahead, staged_strips;
    uint64_t staged_bytes;
    Figures figures;
} Scheduler;

/* ---- Plans */

static jet2k_status prepare_run(Worker *worker, Run *run, jet2k_report *report)
{
    Plan *plan = &run->plan;
    ARENA_NEW(run->groups, &plan->arena, plan->groups.count, report);
    ARENA_NEW(run->strips, &plan->arena, plan->strips.count, report);
    for (size_t i = 0; i < plan->groups.count; i++)
        atomic_init(&run->groups[i].users, plan->groups.items[i].users);
    for (size_t i = 0; i < plan->strips.count; i++)
        run->strips[i].unfinished = plan->strips.items[i].task_count + 1;
    return jk_fetch_small_requests(&worker->fetcher, plan, &worker->watch, report);
}

static void release_run(Scheduler *scheduler, Run *run)
{
    jk_notify(&scheduler->monitor);
    if (--run->holds) return;
    Run **link = &scheduler->runs;
    while (*link != run) link = &(*link)->next;
    *link = run->next;
    scheduler->run_count--;
    Memory *memory = &scheduler->engine->memory;
    for (size_t i = 0; i < run->plan.groups.count; i++) {
        scheduler->groups_ahead -= run->groups[i].state == GROUP_AHEAD;
        jk_release(memory, run->groups[i].result);
    }
    jk_free_plan(&run->plan);
    jk_release(memory, run);
}

static void fail_pieces(const Piece *pieces, size_t count, const jet2k_report *report)
{
    for (size_t i = 0; i < count; i++) jk_tell_request(pieces[i].request, report);
}

static bool make_plan(Worker *worker)
{
    Scheduler *scheduler = worker->scheduler;
    Engine *engine = worker->engine;
    if (!has_more_pieces(&scheduler->cutter) ||
        scheduler->run_count >= PLANS_PER_THREAD * scheduler->cutter.threads)
        return false;
    Piece pieces[MOST_PIECES];
    Grouping grouping = {engine->ht, engine->classic, 1};
    size_t count = jk_cut_pieces(&scheduler->cutter, pieces, &grouping.parallelism);
    jet2k_report report;
    clear_report(&report);
    Run *run = jk_allocate(&engine->memory, sizeof *run, &report), **link = &scheduler->runs;
    if (!run) {
        fail_pieces(pieces, count, &report);
        jk_notify(&scheduler->monitor);
        return true;
    }
    *run = (Run){.planner = worker};
    while (*link) link = &(*link)->next;
    *link = run;
    scheduler->run_count++;

    jk_unlock(&scheduler->monitor);
    uint64_t span = begin_span(&engine->trace);
    uint32_t float_mode = jk_enter_float_mode();
    if (jk_make_plan(&run->plan, pieces, count, &grouping, &engine->memory, &worker->watch, &report) ||
        prepare_run(worker, run, &report)) {
        fail_pieces(pieces, count, &report);
        jk_free_plan(&run->plan);
    }
    enter_stage(&worker->watch, TIME_IDLE);
    jk_leave_float_mode(float_mode);
    end_span(&engine->trace, "parse and plan", span);
    jk_lock(&scheduler->monitor);

    run->planned = true;
    run->holds = run->plan.strips.count + 1;
    release_run(scheduler, run);
    return true;
}

/* ---- Groups */

static void decode_group(Worker *worker, Run *run, size_t index, bool ahead)
{
    Scheduler *scheduler = worker->scheduler;
    GroupRun *group = &run->groups[index];
    group->state = GROUP_RUNNING;
    scheduler->groups_ahead += ahead;
    run->holds++;
    jk_unlock(&scheduler->monitor);
    group->result = jk_decode_group(worker, run, &run->plan.groups.items[index]);
    jk_lock(&scheduler->monitor);
    group->state = ahead ? GROUP_AHEAD : GROUP_IN_USE;
    release_run(scheduler, run);
}

/* Moves *next to the first pending group from there on, and decodes it unless too many are waiting already.
 */
static bool decode_ahead(Worker *worker, Run *run, size_t *next)
{
    const Scheduler *scheduler = worker->scheduler;
    while (*next < run->plan.groups.count && run->groups[*next].state != GROUP_PENDING) ++*next;
    if (*next == run->plan.groups.count ||
        scheduler->groups_ahead >= GROUPS_AHEAD_PER_THREAD * scheduler->cutter.threads)
        return false;
    decode_group(worker, run, *next, true);
    return true;
}

/* Called without the lock. */
void jk_await_group(Worker *worker, Run *run, uint32_t index)
{
    Scheduler *scheduler = worker->scheduler;
    GroupRun *group = &run->groups[index];
    Figure stage = enter_stage(&worker->watch, TIME_IDLE);
    jk_lock(&scheduler->monitor);
    if (group->state == GROUP_PENDING) decode_group(worker, run, index, false);
    for (size_t next = index; group->state == GROUP_RUNNING;)
        if (!decode_ahead(worker, run, &next)) jk_wait_and_ask(&scheduler->monitor);
    if (group->state == GROUP_AHEAD) {
        scheduler->groups_ahead--;
        group->state = GROUP_IN_USE;
        jk_notify(&scheduler->monitor);
    }
    jk_unlock(&scheduler->monitor);
    enter_stage(&worker->watch, stage);
}

static bool help_with_groups(Worker *worker)
{
    for (Run *run = worker->scheduler->runs; run; run = run->next)
        if (run->planned && decode_ahead(worker, run, &run->next_group)) return true;
    return false;
}

/* ---- Strips and tasks */

static bool open_strip(Scheduler *scheduler, const Strip *strip, StripRun *state)
{
    if (state->targets || state->storage.size || strip->request->failed) return true;
    bool crowded = scheduler->staged_strips > scheduler->cutter.threads ||
                   (scheduler->staged_strips >= 2 &&
                    scheduler->staged_bytes >= (uint64_t)STAGED_BYTES_PER_THREAD * scheduler->cutter.threads);
    if (crowded && strip->request->sink) return false;
    jet2k_report report;
    clear_report(&report);
    jk_open_strip(strip, state, &scheduler->engine->memory, &report);
    jk_tell_request(strip->request, &report);
    scheduler->staged_strips += state->storage.size > 0;
    scheduler->staged_bytes += state->storage.size;
    return true;
}

static void close_strip(Scheduler *scheduler, Run *run, StripRun *state)
{
    scheduler->staged_strips -= state->storage.size > 0;
    scheduler->staged_bytes -= state->storage.size;
    jk_arena_free(&state->storage);
    release_run(scheduler, run);
}

static void finish_strip(Worker *worker, Run *run, const Strip *strip, StripRun *state)
{
    Scheduler *scheduler = worker->scheduler;
    if (strip->request->rendered && !strip->request->failed) {
        jk_unlock(&scheduler->monitor);
        jk_render_strip(worker, strip, state);
        jk_lock(&scheduler->monitor);
    }
    state->unfinished = 0;
    if (strip->request->sink)
        jk_notify(&scheduler->monitor);
    else
        close_strip(scheduler, run, state);
}

/* Rows for a sink are started strictly in order, so that the strip it waits for is never held up. */
static bool run_task(Worker *worker, bool own_plans_only)
{
    Scheduler *scheduler = worker->scheduler;
    for (Run *run = scheduler->runs; run; run = run->next) {
        if (scheduler->in_order && !run->planned) return false;
        if (!run->planned || run->next_task == run->plan.tasks.count) continue;
        if (own_plans_only && run->planner != worker) continue;
        const Task *task = &run->plan.tasks.items[run->next_task];
        const Strip *strip = &run->plan.strips.items[task->strip];
        StripRun *state = &run->strips[task->strip];
        if (!open_strip(scheduler, strip, state)) return false;
        run->next_task++;
        jk_unlock(&scheduler->monitor);
        jk_run_task(worker, run, task);
        jk_lock(&scheduler->monitor);
        if (--state->unfinished == 1) finish_strip(worker, run, strip, state);
        return true;
    }
    return false;
}

static bool deliver_rows(Worker *worker)
{
    Scheduler *scheduler = worker->scheduler;
    Run *run = scheduler->runs;
    while (run && run->planned && run->next_delivery == run->plan.strips.count) run = run->next;
    if (!run || !run->planned || run->strips[run->next_delivery].unfinished) return false;
    size_t index = run->next_delivery++;
    jk_unlock(&scheduler->monitor);
    uint64_t span = begin_span(&worker->engine->trace);
    enter_stage(&worker->watch, TIME_CALLBACK);
    jk_deliver_strip(&run->plan.strips.items[index], &run->strips[index]);
    enter_stage(&worker->watch, TIME_IDLE);
    end_span(&worker->engine->trace, "deliver rows", span);
    jk_lock(&scheduler->monitor);
    close_strip(scheduler, run, &run->strips[index]);
    return true;
}

/* ---- The loop */

static bool work_may_come(const Scheduler *scheduler)
{
    for (const Run *run = scheduler->runs; run; run = run->next)
        if (!run->planned || run->next_task < run->plan.tasks.count ||
            run->next_group < run->plan.groups.count)
            return true;
    return has_more_pieces(&scheduler->cutter);
}

/* Called without the lock. Others leave as soon as they cannot help; the caller stays to the end. */
static void work(Scheduler *scheduler, bool is_caller)
{
    Worker worker = {.scheduler = scheduler, .engine = scheduler->engine};
    start_stopwatch(&worker.watch, scheduler->profiling, TIME_IDLE);
    jk_lock(&scheduler->monitor);
    for (;;) {
        if (is_caller && scheduler->in_order && deliver_rows(&worker)) continue;
        if (run_task(&worker, !scheduler->in_order) || make_plan(&worker) || run_task(&worker, false) ||
            help_with_groups(&worker))
            continue;
        if (!work_may_come(scheduler) && !(is_caller && scheduler->runs)) break;
        jk_wait_and_ask(&scheduler->monitor);
    }
    enter_stage(&worker.watch, TIME_IDLE);
    jk_add_figures(&scheduler->figures, &worker.watch.figures);
    jk_unlock(&scheduler->monitor);
    const Scratch *scratch[] = {&worker.stages, &worker.rows, &worker.fetcher.coded, &worker.fetcher.ranges,
                                &worker.decoder};
    for (size_t i = 0; i < COUNT_OF(scratch); i++) jk_release(&scheduler->engine->memory, scratch[i]->data);
}

static void work_as_guest(void *scheduler) { work(scheduler, false); }

void jk_run_requests(Engine *engine, Request *requests, size_t count, unsigned most_threads, Figures *figures)
{
    Scheduler scheduler = {.engine = engine, .profiling = figures, .in_order = count == 1 && requests->sink};
    jk_monitor_init(&scheduler.monitor);
    jk_start_cutting(&scheduler.cutter, requests, count, most_threads);
    Invitation invitation = {work_as_guest, &scheduler, .places = scheduler.cutter.threads - 1};
    bool alone = !invitation.places;
    if (!alone) jk_pool_invite(&engine->pool, &invitation);
    work(&scheduler, true);
    if (!alone) jk_pool_dismiss(&engine->pool, &invitation);
    if (figures) jk_add_figures(figures, &scheduler.figures);
    jk_monitor_destroy(&scheduler.monitor);
}
