/* The CUDA prelude's operations on a warp, and the faults that the stand-in must show. */
#include "fibers.h"

#include "gpu/kernels/warp.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { WARPS = 7, WARPS_IN_BLOCK = 3, BLOCKS = 3, LANES = WARPS * WARP_LANES };

typedef struct Exchange {
    uint32_t words[WARP_LANES];
} Exchange;

typedef struct Result {
    uint32_t mirrored, shuffled, odd, sum, largest;
} Result;

static uint32_t value_of(uint32_t job) { return job * 2654435761U >> 7 | job << 29; }

/* With the argument set, it lacks a warp_sync. */
INLINE void exchange(Warp w, Exchange *shared)
{
    uint32_t value = value_of(lane_job(w));
    Result *result = (Result *)w.work + lane_job(w);
    shared->words[w.lane] = value;
    if (!w.launch.argument) warp_sync();
    result->mirrored = shared->words[WARP_LANES - 1 - w.lane];
    result->shuffled = warp_shuffle(w, value, w.lane * 5 % WARP_LANES);
    result->odd = warp_ballot(w, value & 1);
    result->sum = warp_scan(w, value);
    result->largest = warp_max(w, value);
}

INLINE void diverge(Warp w, NoShared *shared)
{
    (void)shared;
    if (w.lane != w.launch.argument) warp_sync();
}

ENTRY(exchange, Exchange)
ENTRY(diverge, NoShared)
static const struct CUfunc_st kernels[] = {DESCRIBE_KERNEL(exchange, Exchange)
                                               DESCRIBE_KERNEL(diverge, NoShared)};

static Result results[BLOCKS * WARPS_IN_BLOCK * WARP_LANES];

static void launch(int kernel, uint32_t argument, bool reverses_lanes)
{
    memset(results, 0, sizeof results);
    Grid grid = {&kernels[kernel],
                 BLOCKS,
                 WARPS_IN_BLOCK * WARP_LANES,
                 {NULL, NULL, (uint8_t *)results},
                 {.warp_count = WARPS, .argument = argument}};
    run_grid(&grid, reverses_lanes);
}

static Result expected_of(uint32_t job)
{
    uint32_t lane = job % WARP_LANES, first = job - lane;
    Result result = {value_of(first + WARP_LANES - 1 - lane), value_of(first + lane * 5 % WARP_LANES)};
    for (uint32_t i = 0; i < WARP_LANES; i++) {
        uint32_t value = value_of(first + i);
        result.odd |= (value & 1) << i;
        result.sum += i <= lane ? value : 0;
        result.largest = MAX(result.largest, value);
    }
    return result;
}

static void lanes_exchange_values_in_either_order(void **state)
{
    (void)state;
    for (int reversed = 0; reversed < 2; reversed++) {
        launch(0, 0, reversed);
        for (uint32_t job = 0; job < sizeof results / sizeof *results; job++) {
            Result expected = job < LANES ? expected_of(job) : (Result){0};
            assert_memory_equal(&results[job], &expected, sizeof expected);
        }
    }
}

static void a_missing_sync_reads_junk(void **state)
{
    (void)state;
    launch(0, 1, false);
    assert_int_equal(results[LANES - WARP_LANES].mirrored, JUNK * 0x01010101U);
    launch(0, 1, true);
    assert_int_equal(results[LANES - 1].mirrored, JUNK * 0x01010101U);
}

static void a_lane_that_leaves_early_aborts(void **state)
{
    (void)state;
    static const uint32_t leavers[] = {0, 13, WARP_LANES - 1};
    for (size_t i = 0; i < sizeof leavers / sizeof *leavers; i++) {
        pid_t child = fork();
        if (!child) {
            launch(1, leavers[i], false);
            _exit(0);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_exchange_values_in_either_order),
        cmocka_unit_test(a_missing_sync_reads_junk),
        cmocka_unit_test(a_lane_that_leaves_early_aborts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
