/* CxtVLC by permutes. With u > 0 each sample is zero, significant or at the bound, and one at least is the
 * last, which makes 65 states. 64 of them are columns, so that a permute serves two contexts; the quad that
 * is at the bound throughout has a small table of its own. With u = 0, one permute serves all contexts. */
#include "block/ht_encoder/steps.h"

enum { PLAIN_GROUP = 4, GROUPS = 5, FULL_STATE = 80 };

/* Each table is there for a Step's `codeword`, and for its `info`. */
typedef struct Codebook {
    uint8_t groups[2][GROUPS][128], full[2][64];
} Codebook;

static struct {
    _Alignas(CACHE_LINE) uint8_t column_of_state[128];
    Codebook first_row, later_rows;
} tables;

/* A state has a ternary digit for each sample. */
INLINE VecU8 ternary_table(void)
{
    VecU8 n = nibble_numbers();
    return (n & 1) + (n >> 1 & 1) * 3 + (n >> 2 & 1) * 9 + (n >> 3) * 27;
}

static void add_entry(unsigned rho, unsigned at_bound, unsigned column)
{
    for (unsigned i = 0; i < 2 * CONTEXT_LATER_ROW; i++) {
        unsigned context = i % CONTEXT_LATER_ROW, first_row = i < CONTEXT_LATER_ROW;
        unsigned entry = jk_ht_encoder_codes.codewords[codeword_index(first_row, context, at_bound, rho)];
        Codebook *book = first_row ? &tables.first_row : &tables.later_rows;
        for (int part = 0; part < 2; part++, entry >>= 8) {
            if (!at_bound)
                book->groups[part][PLAIN_GROUP][16 * context + rho] = (uint8_t)entry;
            else if (at_bound < 15)
                book->groups[part][context / 2][context % 2 * 64 + column] = (uint8_t)entry;
            else
                for (unsigned at = context; at < 64; at += 8) book->full[part][at] = (uint8_t)entry;
        }
    }
}

void jk_ht_build_step_tables(void)
{
    const VecU8 ternary = ternary_table();
    for (unsigned rho = 0, column = 0; rho < 16; rho++) {
        for (unsigned at_bound = 0; at_bound <= rho; at_bound++) {
            if (at_bound & ~rho) continue;
            add_entry(rho, at_bound, column);
            if (at_bound && at_bound < 15)
                tables.column_of_state[ternary[rho] + ternary[at_bound]] = column++;
        }
    }
}

/* Lanes of another group keep their index, for the permute that they wait for. */
INLINE void look_up(const Codebook *book, const Step *step, Vec found[2])
{
    Vec context = step->context, rho = step->rho, at_bound = step->at_bound;
    Vec state = add8(lookup_nibble(ternary_table(), rho), lookup_nibble(ternary_table(), at_bound));
    Vec column = lookup128(tables.column_of_state, state) | (_mm512_slli_epi16(context, 6) & constant8(64));
    uint64_t has_u = nonzero_lanes(at_bound), full = equal_lanes(state, constant8(FULL_STATE));
    Vec group = _mm512_mask_mov_epi8(constant8(2 * PLAIN_GROUP), has_u, context & constant8(6));
    found[0] = found[1] = _mm512_mask_mov_epi8(rho | _mm512_slli_epi16(context, 4), has_u, column);
    unrolled_for (int g = 0; g < GROUPS; g++) {
        uint64_t lanes = equal_lanes(group, constant8(2 * g));
        unrolled_for (int part = 0; part < 2; part++) {
            const uint8_t *table = book->groups[part][g];
            found[part] = _mm512_mask2_permutex2var_epi8(load(table), found[part], lanes, load(table + 64));
        }
    }
    unrolled_for (int part = 0; part < 2; part++)
        found[part] = _mm512_mask_shuffle_epi8(found[part], full, load(book->full[part]), context);
}

void jk_ht_find_codewords(Steps *steps)
{
    Vec found[2];
    for (Step *step = steps->step, *end = step + steps->count; step < end; step++) {
        look_up(&tables.later_rows, step, found);
        step->codeword = found[0];
        step->info = found[1];
    }
    for (Step *step = steps->step, *end = step + steps->first_row_count; step < end; step++) {
        uint64_t first = _mm512_testn_epi8_mask(step->context, constant8(CONTEXT_LATER_ROW));
        look_up(&tables.first_row, step, found);
        step->codeword = _mm512_mask_mov_epi8(step->codeword, first, found[0]);
        step->info = _mm512_mask_mov_epi8(step->info, first, found[1]);
    }
}
