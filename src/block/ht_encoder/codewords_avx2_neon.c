/* CxtVLC by a load for each quad. Shuffles reach too few entries, and gathers are slow or absent. */
#include "block/ht_encoder/steps.h"
#include "simd/fields.h"

/* The table of codes.h serves as it is. */
void jk_ht_build_step_tables(void) {}

INLINE uint16_t entry_at(const Vec *indices, int i)
{
    uint16_t index;
    memcpy(&index, (const uint8_t *)indices + i * sizeof index, sizeof index);
    return jk_ht_encoder_codes.codewords[index];
}

INLINE Vec look_up(const Vec *indices)
{
    typedef uint32_t DwordPiece __attribute__((vector_size(16)));
    WordPiece pieces[VECTOR_PIECES];
    unrolled_for (int piece = 0; piece < VECTOR_PIECES; piece++)
        pieces[piece] = (WordPiece)(DwordPiece){entry_at(indices, 8 * piece)};
    unrolled_for (int i = 1; i < 8; i++) {
        unrolled_for (int piece = 0; piece < VECTOR_PIECES; piece++)
            pieces[piece][i] = entry_at(indices, 8 * piece + i);
    }
    return from_pieces(pieces);
}

/* The indices wait where the results will be, so that they are loaded and not extracted. */
void jk_ht_find_codewords(Steps *steps)
{
    Step *const end = steps->step + steps->count;
    for (Step *step = steps->step; step < end; step++) {
        Vec pattern = step->rho | shift_words_left(step->at_bound, 4);
        step->codeword = lanes_interleave(pattern, step->context, 1, 0);
        step->info = lanes_interleave(pattern, step->context, 1, 1);
    }
    for (Step *step = steps->step; step < end; step++) {
        Vec a = look_up(&step->codeword), b = look_up(&step->info);
        step->codeword = alternate_lanes(a, b, 1, 0);
        step->info = alternate_lanes(a, b, 1, 1);
    }
}
