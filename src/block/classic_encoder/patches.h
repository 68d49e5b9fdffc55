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
#define TOP_ROW UINT64_C(0x1111111111111111)
#define BOTTOM_ROW (TOP_ROW << 3)

typedef VecU64 Patches;

/* What a pass codes. A sample has up to two symbols: its own, which is a zero-coding or a refinement symbol,
 * and then its sign. In a cleanup, a column starts with up to three more, which take the bits of its first
 * three rows: a run symbol, and the position of the sample that ends the run. */
typedef enum {
    OWN_PRESENT,
    OWN_DECISION,
    OWN_PLUS_1, /* to the first context of its kind */
    OWN_PLUS_2,
    OWN_PLUS_4,
    OWN_PLUS_8,
    SIGN_PRESENT,
    SIGN_DECISION,
    SIGN_PLUS_1,
    SIGN_PLUS_2,
    SIGN_PLUS_4,
    HEAD_PRESENT,
    HEAD_DECISION,
    SYMBOL_SLICES
} SymbolSlice;

enum {
    SYMBOL_PITCH = MAX_PATCHES + 8, /* the excess spreads the slices over the cache's sets */
    HEAD_CONTEXTS = CONTEXT_RUN | CONTEXT_UNIFORM << 8 | CONTEXT_UNIFORM << 16,
};

/* `patch` points into the first of the slices. */
INLINE uint64_t symbol_bits(const uint64_t *patch, int slice)
{
    return patch[(ptrdiff_t)slice * SYMBOL_PITCH];
}

INLINE int own_base(PassType type) { return type == PASS_REFINEMENT ? CONTEXT_REFINEMENT : CONTEXT_ZERO; }
INLINE int own_context_bits(PassType type) { return type == PASS_REFINEMENT ? 2 : 4; }

#if defined JK_ISA_AVX512
#include "block/classic_encoder/primitives_avx512.h"
#elif defined JK_ISA_AVX2
#include "block/classic_encoder/primitives_avx2.h"
#else
#include "block/classic_encoder/primitives_portable.h"
#endif

#endif
