/* A stripe is cut into patches of 16 columns, whose 64 samples are the bits of a word in coding order. A
 * slice holds one bit of every sample of a block: its patches, in coding order too. */
#ifndef JK_CLASSIC_ENCODER_PATCHES_H
#define JK_CLASSIC_ENCODER_PATCHES_H

#include "block/classic_encoder/kernels.h"

enum {
    PATCH_COLUMNS = 16,
    MAX_PATCHES = MAX_BLOCK_SIDE / 4, /* of the tallest block; no other shape has more */
    VECTOR_PATCHES = VECTOR_BYTES / 8,
};
#define TOP_SAMPLES UINT64_C(0x1111111111111111)
#define BOTTOM_SAMPLES (TOP_SAMPLES << 3)

typedef uint64_t PatchWord;
typedef VecU64 Patches, Tally;

enum {
    SYMBOL_PITCH = MAX_PATCHES + 8, /* the excess spreads the slices over the cache's sets */
    HEAD_CONTEXTS = CONTEXT_RUN | CONTEXT_UNIFORM << 8 | CONTEXT_UNIFORM << 16,
};

/* `patch` points into the first of the slices. */
INLINE uint64_t symbol_bits(const uint64_t *patch, int slice)
{
    return patch[(ptrdiff_t)slice * SYMBOL_PITCH];
}

INLINE Patches patches_at(const uint64_t *slice) { return (Patches)load(slice); }
INLINE Patches plane_at(const uint64_t *slice) { return patches_at(slice); }

INLINE void set_symbol_bits(uint64_t *symbols, int slice, Patches bits)
{
    store(symbols + (ptrdiff_t)slice * SYMBOL_PITCH, (Vec)bits);
}

#if defined JK_ISA_AVX512
#include "block/classic_encoder/primitives_avx512.h"
#elif defined JK_ISA_AVX2
#include "block/classic_encoder/primitives_avx2.h"
#include "block/classic_encoder/symbols_avx2_neon.h"
#elif defined JK_ISA_NEON
#include "block/classic_encoder/primitives_neon.h"
#include "block/classic_encoder/symbols_avx2_neon.h"
#else
#include "block/classic_encoder/primitives_portable.h"
#endif

#endif
