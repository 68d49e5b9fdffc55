/* The decoders that each instruction set offers. */
#ifndef JK_CLASSIC_KERNELS_H
#define JK_CLASSIC_KERNELS_H

#include "block/classic/classic.h"

/* Both functions are as in classic.h. */
typedef struct {
    size_t (*scratch_size)(const CodedBlock *blocks, int count);
    void (*decode)(const CodedBlock *blocks, int count, DecodedBlock *out, void *scratch);
} ClassicDecoder;

struct ClassicKernels {
    const ClassicDecoder *scalar, *lanes; /* there may be no lanes */
    int group_blocks;                     /* the most that either takes at once */
    float step_cost;                      /* of the lanes, relative to AVX-512 */
};

#endif
