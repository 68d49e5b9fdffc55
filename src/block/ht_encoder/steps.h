/* The vector encoder sees a block as one run of quads in coding order, with each quad row padded to a power
 * of two, and takes a step of one quad in each byte lane whatever the block's shape. Its stages are:
 *
 *   samples.h    copies the samples into that order, at the narrowest size that holds them
 *   quads.h      finds exponents, contexts and bounds, and lists MEL's events
 *   codewords    looks up CxtVLC, in one way for AVX-512 and in another for AVX2 and NEON
 *   fields       packs the bits of VLC and MagSgn, likewise
 *   segment      codes MEL, stuffs and joins */
#ifndef JK_HT_ENCODER_STEPS_H
#define JK_HT_ENCODER_STEPS_H

#include "block/ht/stages.h"
#include "block/ht_encoder/codes.h"
#include "block/ht_encoder/segment.h"
#include "simd/bytes.h"

#define jk_ht_build_step_tables FOR_THIS_ISA(jk_ht_build_step_tables)
#define jk_ht_find_codewords FOR_THIS_ISA(jk_ht_find_codewords)
#define jk_ht_pack_fields FOR_THIS_ISA(jk_ht_pack_fields)

enum { STEP_QUADS = VECTOR_BYTES, MOST_STEPS = MOST_QUADS / STEP_QUADS, CONTEXT_LATER_ROW = 8 };

/* Padding quads are empty and have the context 0, so they send nothing. */
typedef struct Step {
    Vec rho, at_bound;  /* as for codeword_index */
    Vec context;        /* plus CONTEXT_LATER_ROW, outside the first row */
    Vec bound, u;       /* u is already as the first row's pairs code it */
    Vec codeword, info; /* info is the codeword's length << 4 | e_k */
} Step;

typedef struct Steps {
    /* 1: the samples are signed, and under 127 in magnitude. 2 or 4: they are MagSgn's values v, under 2^15
     * or 2^31, and -1 for a zero. */
    int sample_size;
    int planes;
    int count, first_row_count;
    uint8_t place[MOST_STEPS]; /* in the block, since steps that send nothing are left out */
    Step step[MOST_STEPS];
    Vec samples[(MOST_STEPS + 1) * 4 * sizeof(int32_t)];
} Steps;

INLINE const Vec *samples_of_step(const Steps *steps, int i, int size)
{
    return steps->samples + steps->place[i] * 4 * size;
}

/* Room for the bits of fields, and as much for their lengths. */
enum { FIELD_ROOM = MAX_BLOCK_AREA * sizeof(int32_t) + 5 * CACHE_LINE };
typedef struct FieldSpace {
    _Alignas(CACHE_LINE) uint8_t bits[FIELD_ROOM];
    uint8_t lengths[FIELD_ROOM];
} FieldSpace;

void jk_ht_build_step_tables(void);
void jk_ht_find_codewords(Steps *steps);
/* Writes VLC and MagSgn. */
void jk_ht_pack_fields(const Steps *steps, FieldSpace *space, Streams *streams);

#endif
