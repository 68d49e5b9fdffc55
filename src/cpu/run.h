/* What the threads share while they work through a plan. */
#ifndef JK_RUN_H
#define JK_RUN_H

#include "cpu/engine.h"
#include "plan/fetch.h"

typedef struct Worker {
    struct Scheduler *scheduler;
    Engine *engine;
    Stopwatch watch;
    Scratch stages, rows; /* of its task */
    Scratch decoder;      /* of its group */
    Fetcher fetcher;
} Worker;

/* The start of a decoded group's storage, by lane. */
typedef struct GroupResult {
    HtPrepared prepared[GROUP_BLOCKS];
    DecodedBlock decoded[GROUP_BLOCKS];
} GroupResult;

typedef enum { GROUP_PENDING, GROUP_RUNNING, GROUP_AHEAD, GROUP_IN_USE } GroupState;

typedef struct GroupRun {
    atomic_int state;
    atomic_uint users;
    GroupResult *result; /* NULL if decoding failed, and once the last user has let go */
} GroupRun;

typedef struct StripRun {
    Arena storage; /* empty unless it is staged */
    Raster *targets, *channels;
    jet2k_rows *rows;
    uint32_t unfinished; /* tasks, and then the rendering */
} StripRun;

typedef struct Run {
    Plan plan;
    GroupRun *groups;
    StripRun *strips;

    /* The scheduler's, under its lock. */
    struct Run *next;
    const Worker *planner;
    bool planned;
    size_t next_task, next_group, next_delivery;
    size_t holds; /* strips that are not done, and groups being decoded ahead */
} Run;

/* scheduler.c: returns when the group is decoded, by this thread or another. */
void jk_await_group(Worker *worker, Run *run, uint32_t index);

static inline const GroupResult *group_result(Worker *worker, Run *run, uint32_t group)
{
    if (run->groups[group].state != GROUP_IN_USE) jk_await_group(worker, run, group);
    return run->groups[group].result;
}

/* group.c */
GroupResult *jk_decode_group(Worker *worker, const Run *run, const Group *group);

/* task.c */
void jk_run_task(Worker *worker, Run *run, const Task *task);

/* strip.c */
jet2k_status jk_open_strip(const Strip *strip, StripRun *state, Memory *memory, jet2k_report *report);
void jk_deliver_strip(const Strip *strip, const StripRun *state);

/* render.c */
void jk_render_strip(Worker *worker, const Strip *strip, const StripRun *state);

#endif
