/* The members of this instruction set's ClassicEncoderKernels. */
#ifndef JK_CLASSIC_ENCODER_KERNELS_H
#define JK_CLASSIC_ENCODER_KERNELS_H

#include "block/classic_encoder/stages.h"
#include "simd/simd.h"

void FOR_THIS_ISA(jk_classic_model)(const ClassicJob *job, BlockWork *block, uint8_t *symbols, void *room);
void FOR_THIS_ISA(jk_classic_code_in_lanes)(BlockWork *const *blocks, int count);
void FOR_THIS_ISA(jk_classic_code_alone)(BlockWork *block);

/* Without a vector on its stack, clang spills them across cache lines. */
INLINE void align_spills(void)
{
    Vec anchor;
    __asm__ volatile("" : "=m"(anchor));
}

#endif
