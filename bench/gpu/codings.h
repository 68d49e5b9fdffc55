/* The everyday ways of coding a picture. */
#ifndef BENCH_GPU_CODINGS_H
#define BENCH_GPU_CODINGS_H

#include "coded.h"

#include <stdio.h>

typedef struct {
    const char *name;
    jet2k_encode_options recipe;
    bool is_encoding_only; /* it decodes much as another does */
} Coding;

static const Coding codings[] = {
    {"HT lossless", {JET2K_FORMAT_JPH}},
    {"HT lossy step", {JET2K_FORMAT_JPH, .qstep = 0.02}},
    {"HT lossy cap", {JET2K_FORMAT_JPH, .ratio = 16}, true},
    {"classic lossless", {JET2K_FORMAT_JP2}},
    {"classic lossy step", {JET2K_FORMAT_JP2, .qstep = 0.02}, true},
    {"classic lossy cap", {JET2K_FORMAT_JP2, .ratio = 16}},
};

/* Ready for coded_encode. */
static inline Coded plan_coding(const Coding *coding, const char *name, const Picture *original)
{
    Coded coded = {.options.view = JET2K_VIEW_COMPONENTS, .original = original, .recipe = coding->recipe};
    snprintf(coded.name, sizeof coded.name, "%.60s %s", name, coding->name);
    return coded;
}

#endif
