#include "batch.h"

#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_COMPLAINTS = 3 };

jet2k_context *create_context_for(const Route *route, bool profile)
{
    jet2k_context *context;
    jet2k_report report;
    setenv("JET2K_GPU_BLOCKS", route->blocks ? route->blocks : "", true);
    if (jet2k_context_create(&(jet2k_context_options){.profile = profile}, &context, &report))
        die("%s", report.message);
    return context;
}

Batch batch_create(const Direction *direction, jet2k_context *context, const Coded *files, size_t file_count,
                   size_t count)
{
    Batch batch = {files, file_count, count};
    size_t *sizes = allocate(count * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        const Coded *coded = coded_of(&batch, i);
        sizes[i] = (direction->encodes ? coded->original : &coded->expected)->shape.size;
    }
    batch.samples = mirror_create(context, sizes, count);
    direction->prepare(&batch, context);
    return batch;
}

void batch_free(Batch *batch)
{
    free(batch->decodings);
    free(batch->encodings);
    mirror_free(&batch->samples);
    mirror_free(&batch->outputs);
}

void complain(const Batch *batch, size_t item, const char *contender, size_t *complaints, const char *format,
              ...)
{
    if (++*complaints > MOST_COMPLAINTS) return;
    printf("WRONG: %s, item %zu of %zu, by %s: ", coded_of(batch, item)->name, item + 1, batch->count,
           contender);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}
