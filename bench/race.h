/* Times several ways of doing one job, in turns, so that a drifting machine slows them all alike. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stddef.h>
#include <time.h>

typedef struct {
    void (*run)(void *job);
    void *job;
    double best; /* seconds for the fastest run */
    double spent;
    unsigned runs;
} Contender;

double read_clock(clockid_t clock);

/* Shares `seconds` equally. A slow contender overruns its share, since each gets at least three runs. */
void race(Contender *contenders, size_t count, clockid_t clock, double seconds);

#endif
