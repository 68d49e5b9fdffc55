/* Finds each quad's context, bound and residual, and MEL's events. A first pass sums up the quads, so that
 * the second finds any neighbour by an unaligned load. */
#ifndef JK_HT_ENCODER_QUADS_H
#define JK_HT_ENCODER_QUADS_H

#include "block/ht_encoder/exponents.h"
#include "block/ht_encoder/samples.h"

enum { WIDEST_ROW = MAX_BLOCK_SIDE / 2, ROW_BEFORE = WIDEST_ROW + CACHE_LINE };

/* A byte for each quad. What neighbours read starts with ROW_BEFORE bytes, for zeros. */
typedef struct Quads {
    _Alignas(CACHE_LINE) uint8_t rho[ROW_BEFORE + MOST_QUADS];
    uint8_t bottom_left[ROW_BEFORE + MOST_QUADS], bottom_right[ROW_BEFORE + MOST_QUADS]; /* exponents */
    /* Masks by column, repeated to fill a step. */
    uint8_t inside[WIDEST_ROW], has_left[WIDEST_ROW], has_right[WIDEST_ROW];
} Quads;

INLINE void clear_quads(Quads *quads, ptrdiff_t at)
{
    store(quads->rho + ROW_BEFORE + at, zeros());
    store(quads->bottom_left + ROW_BEFORE + at, zeros());
    store(quads->bottom_right + ROW_BEFORE + at, zeros());
}

INLINE void mark_edges(Quads *quads, Layout layout)
{
    VecI8 column = (VecI8)(byte_positions() & (uint8_t)(layout.row_quads - 1));
    for (int at = 0; at < (int)layout.row_quads; at += STEP_QUADS) {
        int left = CLAMP((int)layout.quad_columns - at, 0, STEP_QUADS + 1);
        store(quads->inside + at, (Vec)(column < (int8_t)left));
        store(quads->has_left + at, (Vec)(column > (int8_t)(at ? -1 : 0)));
        store(quads->has_right + at, (Vec)(column < (int8_t)(left - 1)));
        clear_quads(quads, -at - STEP_QUADS);
    }
    clear_quads(quads, -(int)MAX(layout.row_quads, STEP_QUADS) - STEP_QUADS);
}

/* Returns a bit for each step that has a sample or lies next to one, and clears the quads. Blocks of larger
 * samples are seldom sparse enough to repay the search. */
INLINE uint64_t find_active_steps(const Vec *samples, Layout layout, int size, Quads *quads)
{
    int count = (int)ceil_div(layout.quads, STEP_QUADS);
    uint64_t all = first_bits(UINT64_MAX, count), busy = 0;
    if (size > 1) return all;
    for (int i = count; i--;) {
        const Vec *step = samples + 4 * i;
        busy = 2 * busy + any_bit(step[0] | step[1] | step[2] | step[3]);
        clear_quads(quads, i * STEP_QUADS);
    }
    unsigned row_steps = layout.row_quads / STEP_QUADS;
    uint64_t below = row_steps > 1 ? (busy | busy << 1 | busy << 2) << (row_steps - 1) : 0;
    return (busy | busy << 1 | below) & all;
}

/* Leaves the largest exponent in `bound`, and the samples that have it in `at_bound`. */
INLINE void sum_up_quads(Steps *steps, Layout layout, int size, Quads *quads)
{
    int count = 0, first_row_count = 0;
    for (uint64_t active = find_active_steps(steps->samples, layout, size, quads); active;
         active &= active - 1) {
        unsigned place = __builtin_ctzll(active), at = place * STEP_QUADS;
        Vec e[4];
        corner_exponents(steps->samples + place * 4 * size, size, e);
        Vec top = max8(max8(e[0], e[1]), max8(e[2], e[3])), rho = min8(e[0], constant8(1)), at_top = zeros();
        unrolled_for (int n = 0; n < 4; n++) {
            if (n) rho = add_if(e[n], rho, 1 << n);
            at_top = add_if_equal(e[n], top, at_top, 1 << n);
        }
        store(quads->rho + ROW_BEFORE + at, rho);
        store(quads->bottom_left + ROW_BEFORE + at, e[1]);
        store(quads->bottom_right + ROW_BEFORE + at, e[3]);
        steps->step[count].rho = rho;
        steps->step[count].bound = top;
        steps->step[count].at_bound = at_top;
        steps->place[count++] = (uint8_t)place;
        first_row_count += at < layout.row_quads;
    }
    steps->count = count;
    steps->first_row_count = first_row_count;
}

typedef struct MelEvents {
    uint16_t *next_one;
    unsigned count;
} MelEvents;

/* Adds the bits of `values` that `present` selects. */
INLINE void add_events(MelEvents *events, uint64_t values, uint64_t present)
{
    uint64_t ones = extract(values, present);
    uint16_t *next = events->next_one;
    events->next_one += count_ones(ones);
#ifdef JK_ISA_AVX512
    Vec places = compress8(ones, (Vec)byte_positions()), base = splat16((int)events->count);
    store(next, add16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(places)), base));
    if (UNLIKELY(count_ones(ones) > 32))
        store(next + 32, add16(_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(places, 1)), base));
#else
    do {
        unrolled_for (int i = 0; i < 4; i++) {
            *next++ = (uint16_t)(events->count + trailing_zeros(ones));
            ones &= ones - 1;
        }
    } while (ones);
#endif
    events->count += count_ones(present);
}

/* For 32 quads: the bits of each two, then that of their pair. */
INLINE uint64_t in_event_order(uint64_t of_quads, uint64_t of_pairs)
{
    return deposit(of_quads, 0x6DB6DB6DB6DB) | deposit(extract(of_pairs, 0x55555555), 0x924924924924);
}

/* In the first row, a pair with two residuals has an event of its own after those of its quads, and may code
 * them differently. Takes the events of the first row out of `asked`, and returns the residuals to code. */
INLINE Vec code_first_row_pairs(MelEvents *events, Vec u, unsigned lanes, uint64_t significant,
                                uint64_t *asked)
{
    VecI8 own = (VecI8)(u & first_bytes(lanes)), other = (VecI8)((VecU16)own << 8 | (VecU16)own >> 8);
    Vec smaller = min8((Vec)own, (Vec)other), large = excess8(smaller, constant8(2));
    uint64_t both = packed_flags(nonzero_lanes(smaller)), both_large = packed_flags(nonzero_lanes(large));
    uint64_t in_row = first_bits(*asked, lanes * FLAG_BITS);
    for (unsigned i = 0; i < lanes; i += 32)
        add_events(events, in_event_order(packed_flags(significant) >> i, both_large >> i),
                   in_event_order(packed_flags(in_row) >> i, both >> i));
    *asked ^= in_row;
    Vec one_bit = (Vec)((own > 0) & (own <= 2) & (other > 2));
    return add8(add_if(large, u, -2), one_bit & constant16(U_ONE_BIT << 8));
}

INLINE void bound_step(Step *step, const Quads *quads, Layout layout, unsigned at, bool first_row,
                       MelEvents *events)
{
    const VecU8 rhos = nibble_numbers();
    size_t column = at & (layout.row_quads - 1), above = ROW_BEFORE + at - layout.row_quads;
    Vec has_left = load(quads->has_left + column), has_right = load(quads->has_right + column);
    Vec inside = load(quads->inside + column) & first_bytes(layout.quads - at);
    Vec west = max8(load(quads->bottom_left + above), load(quads->bottom_right + above - 1) & has_left);
    Vec east = max8(load(quads->bottom_right + above), load(quads->bottom_left + above + 1) & has_right);
    Vec left = load(quads->rho + ROW_BEFORE + at - 1) & has_left, rho = step->rho;

    Vec context = lookup_nibble((VecU8)(rhos > 3) & 2, left) | min8(west, constant8(1));
    context = add_if(east, context, 4);
    Vec later = constant8(CONTEXT_LATER_ROW);
    unsigned first_lanes = MIN(layout.row_quads, STEP_QUADS);
    if (first_row) {
        Vec first = first_bytes(first_lanes);
        context = (context & ~first) | (lookup_nibble((rhos & 1) | rhos >> 1, left) & first);
        later &= ~first;
    }
    step->context = (context & inside) | later;

    Vec several = lookup_nibble((VecU8)((rhos & (rhos - 1)) != 0), rho);
    Vec kappa = max8(excess8(max8(west, east) & several, constant8(1)), constant8(1));
    Vec u = excess8(step->bound, kappa);
    step->bound = add8(kappa, u);
    step->at_bound = keep_if(u, step->at_bound);

    uint64_t significant = nonzero_lanes(rho), asked = equal_lanes(context | ~inside, zeros());
    step->u = first_row ? code_first_row_pairs(events, u, first_lanes, significant, &asked) : u;
    add_events(events, significant, asked);
}

/* Without padding. */
INLINE unsigned quads_before(Layout layout, unsigned at)
{
    return (at >> layout.row_shift) * layout.quad_columns +
           MIN(at & (layout.row_quads - 1), layout.quad_columns);
}

INLINE void bound_quads(Steps *steps, const Quads *quads, Layout layout, Streams *streams)
{
    MelEvents events = {streams->mel_ones, 0};
    unsigned done = 0;
    for (int i = 0, count = steps->count; i < count; i++) {
        unsigned at = steps->place[i] * STEP_QUADS;
        /* Each quad of a step that was left out is a zero event. */
        events.count += quads_before(layout, at) - quads_before(layout, done);
        done = at + STEP_QUADS;
        if (UNLIKELY(at < layout.row_quads))
            bound_step(steps->step + i, quads, layout, at, true, &events);
        else
            bound_step(steps->step + i, quads, layout, at, false, &events);
    }
    streams->mel_events =
        events.count + quads_before(layout, layout.quads) - quads_before(layout, MIN(done, layout.quads));
    streams->mel_one_count = (size_t)(events.next_one - streams->mel_ones);
}

#endif
