/* The SigProp and MagRef passes, a stripe of four rows at a time. They need only a block's records, and work
 * on bitmaps with a byte for each column, whose bit n is row n of the stripe. */
#ifndef JK_HT_REFINE_H
#define JK_HT_REFINE_H

#include "block/ht/stages.h"

#define jk_ht_start_refining FOR_THIS_ISA(jk_ht_start_refining)
#define jk_ht_refine_stripe FOR_THIS_ISA(jk_ht_refine_stripe)

enum {
    STRIPE_ROWS = 4,
    /* SigProp has two bits a sample and MagRef one, and no byte holds fewer than seven. */
    SIGPROP_LONGEST = 2 * MAX_BLOCK_AREA / 7 + 1,
    MAGREF_LONGEST = MAX_BLOCK_AREA / 7 + 1,
};

typedef struct Refiner {
    _Alignas(
        CACHE_LINE) uint8_t above[MAX_BLOCK_SIDE]; /* what was significant in the last stripe, in the end */
    uint8_t sigprop[SIGPROP_LONGEST + UNSTUFFED_SLACK], magref[MAGREF_LONGEST + UNSTUFFED_SLACK];
    size_t sigprop_position, magref_position;
    bool causal, has_magref;
} Refiner;

void jk_ht_start_refining(Refiner *refiner, const CodedBlock *block);

/* Refines the cleanup pass's samples of the stripe that starts at row y, from `in` to their place in `out`.
 */
void jk_ht_refine_stripe(Refiner *refiner, const HtPrepared *block, int y, const uint8_t *in, size_t in_pitch,
                         const DecodedBlock *out);

#endif
