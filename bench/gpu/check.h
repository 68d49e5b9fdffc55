/* What the command line asked for, and the suites that it can run. */
#ifndef BENCH_GPU_CHECK_H
#define BENCH_GPU_CHECK_H

#include "base/common.h"
#include "bench.h"
#include "race.h"

typedef struct {
    bool quick;         /* tiny pictures and batches */
    bool together;      /* compare one batch, and no picture alone */
    double seconds;     /* the time budget of one case */
    double deadline;    /* on CLOCK_MONOTONIC */
    const char *filter; /* only cases whose name contains it */
    glob_t files;       /* the user's, in place of generated pictures */
    bool wrong;         /* some output was */
} Check;

static inline bool is_wanted(const Check *check, const char *name)
{
    return strstr(name, check->filter) != NULL;
}
static inline bool has_time_left(const Check *check) { return read_clock(CLOCK_MONOTONIC) < check->deadline; }

typedef struct Direction Direction;
extern const Direction decoding, encoding;

void compare_routes(Check *check, const Direction *direction);
void time_routes(Check *check, const Direction *direction);
void compare_jpeg(Check *check, const Direction *direction);
void time_jpeg(Check *check, const Direction *direction);

#endif
