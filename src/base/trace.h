/* The timeline that J2K_TRACE asks for, in Chrome's trace format. */
#ifndef JK_TRACE_H
#define JK_TRACE_H

#include "base/memory.h"

typedef struct Trace {
    Monitor monitor;
    Memory *memory;
    char *path; /* NULL when off */
    ARRAY_OF(struct Span) spans;
} Trace;

/* Fails if the file cannot be written, so that nobody learns it after a long run. */
jet2k_status jk_trace_init(Trace *trace, Memory *memory, jet2k_report *report);
/* The parent keeps the file; the child traces nothing. */
void jk_trace_after_fork(Trace *trace);
/* Writes the file. */
void jk_trace_close(Trace *trace);

void jk_trace_add(Trace *trace, const char *name, uint64_t start);

static inline uint64_t begin_span(const Trace *trace) { return UNLIKELY(trace->path) ? jk_now() : 0; }

/* `name` is static. */
static inline void end_span(Trace *trace, const char *name, uint64_t start)
{
    if (UNLIKELY(start)) jk_trace_add(trace, name, start);
}

#endif
