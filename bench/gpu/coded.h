/* A file, with the CPU's samples for it. */
#ifndef BENCH_GPU_CODED_H
#define BENCH_GPU_CODED_H

#include "file.h"
#include "picture.h"

typedef struct {
    char name[80];
    Bytes file;
    jet2k_decode_options options;
    bool reversible;
    bool is_damaged; /* so any samples will do, and any failure but the device's */
    Picture expected;
    const Picture *original; /* if the CPU made the file, from this and by the recipe */
    jet2k_encode_options recipe;
} Coded;

/* Takes over the file's memory, and fills in the rest. If the CPU gives no picture, it says why, frees the
 * file and returns false. */
bool coded_prepare(Coded *coded, jet2k_context *context);
bool coded_load(Coded *coded, jet2k_context *context, const char *path);
/* Makes the file of the original, and prepares it. */
bool coded_encode(Coded *coded, jet2k_context *context);
void coded_free(Coded *coded);

jet2k_picture describe(const Picture *original);
/* Of `decoded` against the original; NAN if they differ in size. */
double psnr_of(const Coded *coded, const Picture *decoded);

#endif
