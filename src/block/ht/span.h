/* What the vector MagSgn kernels share. A span is as much of a block's quad row as a vector of bytes has
 * columns. It is first measured, which gives the size of each sample's field, and then read in the narrowest
 * lanes that hold its largest U. */
#ifndef JK_HT_SPAN_H
#define JK_HT_SPAN_H

#include "block/ht/stages.h"
#include "simd/bytes.h"

enum { SPAN_COLUMNS = VECTOR_BYTES };
enum { SPAN_BYTES, SPAN_WORDS, SPAN_DWORDS, SPAN_TOO_DEEP, SPAN_EMPTY, SPAN_REFINED /* is added */ };

typedef struct Span {
    Vec counts[2];  /* of bits, a byte for each sample */
    Vec addends[2]; /* likewise: what a refinement adds to twice v | 1 */
#ifdef JK_ISA_AVX512
    Vec states;  /* for each column */
    Vec offsets; /* of each column's bits, from those of its 64-bit lane */
    Vec starts;  /* of each 64-bit lane's bits */
    uint32_t bits;
#else
    Vec implied[2];
    Vec column_bits, quad_bits;
#endif
    uint32_t x;
    Reader *reader;
    uint8_t kind;
    bool narrow; /* fits the first half of an AVX-512 span */
} Span;

typedef struct SpanTarget {
    uint8_t *out;
    size_t pitch;
    uint8_t *kappas;
    float half_step;
    bool narrow, refined;
} SpanTarget;

/* The largest U for 32-bit lanes, which need as many spare bits as narrower ones. */
INLINE int dword_limit(const Reader *reader) { return MIN(reader->limit, (uint8_t)reader->word_limit + 16); }

INLINE uint8_t kind_of(Vec bounds, const Reader *reader)
{
    if (LIKELY(!exceeds_anywhere(bounds, splat32((int)reader->word_limit))))
        return SPAN_BYTES + exceeds_anywhere(bounds, splat32((int)reader->byte_limit));
    return exceeds_anywhere(bounds, splat8(dword_limit(reader))) ? SPAN_TOO_DEEP : SPAN_DWORDS;
}

/* The tables here answer to the states of a column's two samples, of which `row` picks one. */
INLINE VecU8 sample_states(int row) { return nibble_numbers() >> 2 * row & 3; }

/* The number of bits that each column's sample reads. */
INLINE Vec bit_counts(Vec column_states, Vec bounds, int row)
{
    VecU8 fewer = sample_states(row) >> 1 | (VecU8)(sample_states(row) == SAMPLE_ZERO);
    return excess8(bounds, lookup_nibble(fewer, column_states));
}

/* Ones where the bit above those is a one. */
INLINE Vec implied_ones(Vec column_states, int row)
{
    return lookup_nibble((VecU8)(sample_states(row) == SAMPLE_IMPLIED_1), column_states);
}

/* A nibble for each column: whether SigProp found its two samples, and then their bits. */
INLINE Vec column_refinements(const RefinementRow *row, int x, int columns)
{
    const VecU8 n = nibble_numbers(), by_quads = (n & 12) | (n & 1) << 1 | (n >> 1 & 1);
    VecU16 quads = (VecU16)lanes_lookup16(load(row->tiles + x), (Vec)by_quads) >> row->shift;
    quads = (VecU16)dot_bytes((Vec)quads & constant8(0x33), constant16(0x0401));
    Vec nibbles = (Vec)(quads | quads << 4) & constant8(15);
    if (columns < SPAN_COLUMNS) nibbles &= first_bytes(columns);
    return nibbles;
}

INLINE Vec refinement_addends(Vec refinements, Vec column_states, unsigned base, int row)
{
    const VecU8 found = nibble_numbers() >> row & 1, bit = nibble_numbers() >> (2 + row) & 1;
    const VecU8 steps = found * FOUND_HALVES * (1 - 2 * bit) + (1 - found) * 2 * bit;
    Vec significant = lookup_nibble((VecU8)(sample_states(row) != SAMPLE_ZERO), column_states);
    return add8(lookup_nibble(steps, refinements), significant & splat8((int)base));
}

/* The byte in Reader.kappas for each v of a table. */
INLINE VecU8 kappa_table(VecU8 v)
{
    VecI8 raised = (v >= 4) + (v >= 8) + (v >= 16) + (v >= 32) + (v >= 64) + (v >= 128);
    return LOWEST_KAPPA - (VecU8)raised;
}

/* U for each column, given kappas that include those of the columns beside it, at least outside its quad. */
INLINE Vec exponent_bounds(Vec records, Vec kappas)
{
    Vec of_quads = max8(kappas, lanes_lookup16(kappas, (Vec)(nibble_numbers() ^ 1)));
    Vec u = lanes_lookup16(records, (Vec)(nibble_numbers() | 1));
    return min8(u, add8(u, of_quads));
}

/* Stores 32-bit samples from column x on. */
INLINE void store_dwords(const SpanTarget *target, SampleFormat format, int row, int x, Vec samples)
{
    uint8_t *out = target->out + row * target->pitch + x * format_size(format);
    Vec parts[2] = {format == SAMPLES_F32 ? (Vec)(to_float(samples) * target->half_step) : samples};
    if (format_size(format) == sizeof(int64_t)) {
        zip(samples, shift_lanes_right(samples, 31, 4), 4, parts);
        store(out + VECTOR_BYTES, parts[1]);
    }
    store(out, parts[0]);
}

INLINE void store_empty_span(const SpanTarget *target, SampleFormat format)
{
    size_t size = SPAN_COLUMNS * format_size(format);
    unrolled_for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        if (at == size / 2 && target->narrow) break;
        store(target->out + at, zeros());
        store(target->out + target->pitch + at, zeros());
    }
    store(target->kappas, constant8(LOWEST_KAPPA));
}

#endif
