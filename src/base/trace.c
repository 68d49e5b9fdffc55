#include "base/trace.h"

#include "base/threads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_SPANS = 1 << 22 };

typedef struct Span {
    const char *name;
    uint64_t start, end;
    pthread_t thread;
} Span;

jet2k_status jk_trace_init(Trace *trace, Memory *memory, jet2k_report *report)
{
    const char *path = getenv("J2K_TRACE");
    *trace = (Trace){.memory = memory};
    jk_monitor_init(&trace->monitor);
    if (!path || !*path) return JET2K_OK;
    FILE *file = fopen(path, "we");
    REQUIRE(file && !fclose(file), report, JET2K_ERROR_IO, "cannot write J2K_TRACE=%s: %s", path,
            strerror(errno));
    trace->path = strdup(path);
    REQUIRE(trace->path, report, JET2K_ERROR_MEMORY, "out of memory");
    return JET2K_OK;
}

void jk_trace_after_fork(Trace *trace)
{
    free(trace->path);
    *trace = (Trace){.memory = trace->memory};
    jk_monitor_init(&trace->monitor);
}

static jet2k_status append(Trace *trace, Span span, jet2k_report *report)
{
    ARRAY_RESERVE(trace->spans, 1, trace->memory, report);
    trace->spans.items[trace->spans.count++] = span;
    return JET2K_OK;
}

void jk_trace_add(Trace *trace, const char *name, uint64_t start)
{
    Span span = {name, start, jk_now(), pthread_self()};
    jet2k_report unheard; /* a full trace ends early; the work goes on */
    jk_lock(&trace->monitor);
    if (trace->spans.count < MOST_SPANS) append(trace, span, &unheard);
    jk_unlock(&trace->monitor);
}

static void write_spans(const Trace *trace, FILE *file)
{
    pthread_t threads[MAX_THREADS];
    size_t thread_count = 0;
    long process = getpid();
    (void)fputs("{\"displayTimeUnit\": \"ms\", \"traceEvents\": [", file);
    for (size_t i = 0; i < trace->spans.count; i++) {
        const Span *span = &trace->spans.items[i];
        size_t thread = 0;
        while (thread < thread_count && !pthread_equal(threads[thread], span->thread)) thread++;
        if (thread == thread_count && thread_count < MAX_THREADS) threads[thread_count++] = span->thread;
        (void)fprintf(file,
                      "%s\n{\"name\": \"%s\", \"ph\": \"X\", \"pid\": %ld, \"tid\": %zu, "
                      "\"ts\": %zu.%03zu, \"dur\": %zu.%03zu}",
                      i ? "," : "", span->name, process, thread + 1, (size_t)span->start / 1000,
                      (size_t)span->start % 1000, (size_t)(span->end - span->start) / 1000,
                      (size_t)(span->end - span->start) % 1000);
    }
    (void)fputs("\n]}\n", file);
}

void jk_trace_close(Trace *trace)
{
    FILE *file = trace->path ? fopen(trace->path, "we") : NULL;
    if (file) {
        write_spans(trace, file);
        (void)fclose(file);
    }
    free(trace->path);
    jk_release(trace->memory, trace->spans.items);
    jk_monitor_destroy(&trace->monitor);
}
