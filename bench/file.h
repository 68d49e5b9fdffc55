/* A coded file in memory. */
#ifndef BENCH_FILE_H
#define BENCH_FILE_H

#include <jet2k.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

Bytes load_file(const char *path);
jet2k_source source_of(Bytes file);
jet2k_image *open_or_die(jet2k_context *context, jet2k_source source);

#endif
