/* What the command line asked for, and the suites that it can run. */
#ifndef BENCH_H
#define BENCH_H

#include <glob.h>
#include <jet2k.h>

enum { MAX_INSTRUCTION_SETS = 4 };

typedef struct {
    const char *inputs; /* the folder that make_inputs.py fills */
    const char *filter; /* only cases whose name contains it */
    double seconds;     /* the time budget of one case */
    bool alone;         /* no peer is timed, and no output compared */
    size_t context_count;
    jet2k_context *contexts[MAX_INSTRUCTION_SETS]; /* of one thread; one for each instruction set */
    bool wrong;                                    /* some output was */
} Bench;

void bench_ht(Bench *bench);
void bench_classic(Bench *bench);
void bench_ht_shapes(Bench *bench);
void bench_wild(Bench *bench);
void bench_threads(Bench *bench);
void bench_batch(Bench *bench);
void bench_jpeg(Bench *bench);
void bench_memory(Bench *bench);
void bench_area(Bench *bench);
void bench_windows(Bench *bench);
void bench_reads(Bench *bench);
void bench_encode_ht(Bench *bench);
void bench_encode_classic(Bench *bench);
void bench_encode_cap(Bench *bench);
void bench_encode_memory(Bench *bench);
void bench_recode_ht(Bench *bench);
void bench_recode_lossy(Bench *bench);
void bench_recode_classic(Bench *bench);
void bench_recode_packets(Bench *bench);
void bench_files(Bench *bench, char **paths, size_t count);

void prepare_process(void);
bool is_selected(const Bench *bench, const char *name);

/* The paths under the inputs' folder that match a printf-style wildcard pattern, sorted; at least one. */
__attribute__((format(printf, 2, 3))) glob_t find_inputs(const Bench *bench, const char *pattern, ...);

/* A benchmark has no use for recovery: these exit on failure. */
__attribute__((format(printf, 1, 2), noreturn)) void die(const char *format, ...);
__attribute__((returns_nonnull)) void *allocate(size_t size);
jet2k_context *create_context(const char *instruction_set, uint32_t threads);

#endif
