#include "bench.h"

#include <limits.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void prepare_process(void)
{
    /* The peers allocate for every picture. A heap that never shrinks spares them the page faults. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    /* Other threads' work would escape the clock, which is the calling thread's. */
    unsetenv("OPJ_NUM_THREADS");
}

bool is_selected(const Bench *bench, const char *name) { return strstr(name, bench->filter) != NULL; }

glob_t find_inputs(const Bench *bench, const char *pattern, ...)
{
    char relative[NAME_MAX], path[PATH_MAX];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(relative, sizeof relative, pattern, arguments);
    va_end(arguments);
    snprintf(path, sizeof path, "%s/%s", bench->inputs, relative);

    glob_t found;
    if (glob(path, GLOB_BRACE, NULL, &found)) die("nothing matches %s; `make bench` makes the inputs", path);
    return found;
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("jet2k_bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* Zeroed, and aligned to a cache line so that no contender's buffer is luckier than another's. */
void *allocate(size_t size)
{
    void *memory;
    if (posix_memalign(&memory, 64, size + 1)) die("no memory for %zu bytes", size);
    return memset(memory, 0, size + 1);
}

jet2k_context *create_context(const char *instruction_set, uint32_t threads)
{
    jet2k_context_options options = {.threads = threads, .instruction_set = instruction_set};
    jet2k_context *context;
    jet2k_report report;
    if (jet2k_context_create(&options, &context, &report)) die("%s", report.message);
    return context;
}
