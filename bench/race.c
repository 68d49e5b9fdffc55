#include "race.h"

enum { FEWEST_RUNS = 3 };

/* Long enough that most contenders run again once they have the caches to themselves. */
static const double TURN_SECONDS = 0.04;

double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void take_turn(Contender *contender, clockid_t clock, double seconds)
{
    double end = contender->spent + seconds;
    do {
        double start = read_clock(clock);
        contender->run(contender->job);
        double elapsed = read_clock(clock) - start;
        if (!contender->runs++ || elapsed < contender->best) contender->best = elapsed;
        contender->spent += elapsed;
    } while (contender->spent < end);
}

void race(Contender *contenders, size_t count, clockid_t clock, double seconds)
{
    double share = seconds / (double)count;
    double turn = share / FEWEST_RUNS < TURN_SECONDS ? share / FEWEST_RUNS : TURN_SECONDS;
    for (;;) {
        Contender *next = NULL;
        for (Contender *contender = contenders; contender < contenders + count; contender++)
            if ((contender->spent < share || contender->runs < FEWEST_RUNS) &&
                (!next || contender->spent < next->spent))
                next = contender;
        if (!next) return;
        take_turn(next, clock, turn);
    }
}
