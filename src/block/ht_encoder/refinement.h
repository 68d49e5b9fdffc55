/* The encoder of SigProp and MagRef, which is compiled once per instruction set. */
#ifndef JK_HT_ENCODER_REFINEMENT_H
#define JK_HT_ENCODER_REFINEMENT_H

#include "block/ht_encoder/segment.h"
#include "simd/simd.h"

#define jk_ht_refinement FOR_THIS_ISA(jk_ht_refinement)
#define jk_ht_write_refinement FOR_THIS_ISA(jk_ht_write_refinement)

size_t jk_ht_refinement(const BlockSamples *halves, int passes, bool causal, uint8_t *out, void *memory);

/* SigProp is stuffed as MagSgn is, and MagRef as VLC is, so they take those streams. Returns the size. */
size_t jk_ht_write_refinement(Streams *streams, uint8_t *out);

#endif
