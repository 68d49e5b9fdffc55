/* Without the memory for a profile or a text, libpng only warns, and leaves it out. */
#ifndef CLI_PNG_MEMORY_H
#define CLI_PNG_MEMORY_H

#include "app/job.h"

#include <png.h>
#include <stdlib.h>

/* Its memory pointer is the Job. */
static inline void *allocate_for_png(png_structp png, size_t size)
{
    void *memory = malloc(size);
    if (!memory) job_fail(png_get_mem_ptr(png), "out of memory for %zu bytes of PNG", size);
    return memory;
}

#endif
