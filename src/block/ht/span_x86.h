/* What the vector MagSgn kernels share. Each span goes to the narrowest lanes that hold its largest U. */
#ifndef JK_HT_SPAN_X86_H
#define JK_HT_SPAN_X86_H

#include "block/ht/span.h"
#include "block/ht/x86.h"

/* The tables here answer to the states of a column's two samples, of which `row` picks one. */
INLINE VecU8 sample_states(int row) { return nibble_numbers() >> 2 * row & 3; }

/* The number of bits that each column's sample reads. */
INLINE Vec bit_counts(Vec column_states, Vec bounds, int row)
{
    VecU8 fewer = sample_states(row) >> 1 | (VecU8)(sample_states(row) == SAMPLE_ZERO);
    return X86(subs_epu8)(bounds, lookup_nibble(fewer, column_states));
}

/* Ones where the bit above those is a one. */
INLINE Vec implied_ones(Vec column_states, int row)
{
    return lookup_nibble((VecU8)(sample_states(row) == SAMPLE_IMPLIED_1), column_states);
}

/* The low or the high byte of 2^count - 1. */
INLINE Vec field_masks(Vec counts, int byte)
{
    const Vec low = splat64(0x7F3F1F0F07030100), upper = (Vec)(nibble_numbers() >= 8);
    return lookup_nibble((VecU8)(byte ? low & upper : low | upper), counts);
}

/* The byte in Reader.kappas for each v of a table. */
INLINE VecU8 kappa_table(VecU8 v)
{
    VecI8 raised = (v >= 4) + (v >= 8) + (v >= 16) + (v >= 32) + (v >= 64) + (v >= 128);
    return LOWEST_KAPPA - (VecU8)raised;
}

/* U for each column. `outer_kappas` are those of the neighbours outside each column's quad. */
INLINE Vec exponent_bounds(Vec records, Vec kappas, Vec outer_kappas)
{
    Vec half = X86(max_epu8)(kappas, outer_kappas);
    Vec whole = X86(max_epu8)(half, X86(shuffle_epi8)(half, (Vec)(nibble_numbers() ^ 1)));
    Vec u = X86(shuffle_epi8)(records, (Vec)(nibble_numbers() | 1));
    return X86(min_epu8)(u, add8(u, whole));
}

/* Stores 32-bit samples from column x on. */
INLINE void store_dwords(const Span *span, SampleFormat format, int row, int x, Vec samples)
{
    if (format == SAMPLES_F32) samples = (Vec)(X86(cvtepi32_ps)(samples) * span->half_step);
    store(span->out + row * span->pitch + x * sizeof(int32_t), samples);
}

INLINE size_t store_empty_span(const Span *span, SampleFormat format)
{
    UNROLL for (size_t at = 0; at < SPAN_COLUMNS * format_size(format); at += VECTOR_BYTES)
    {
        store(span->out + at, zeros());
        store(span->out + span->pitch + at, zeros());
    }
    store(span->kappas, splat8(LOWEST_KAPPA));
    return span->position;
}

#endif
