/* MagSgn with vectors of samples in stream order, the top and the bottom of each column in turn. Each 32-bit
 * lane fetches the bits of a quad, a column or a sample, whichever fits, and shifts spread them from there.
 * On x86, pdep would spread them too, but is very slow before Zen 3. */
#ifndef JK_HT_SPAN_AVX2_NEON_H
#define JK_HT_SPAN_AVX2_NEON_H

#include "block/ht/span.h"
#include "simd/fields.h"

/* Moves `position` past a field for each dword. They have fewer than 32 bits, and their sizes are the bytes
 * at `sizes`. Returns the 32 bits at the start of each. */
INLINE Vec fetch_fields(const uint8_t *magsgn, size_t *position, const void *sizes)
{
    const uint8_t *in = magsgn + *position / 8;
    uint64_t own = 0;
    memcpy(&own, sizes, VECTOR_DWORDS);
    uint64_t ends = (own + *position % 8) * EACH_BYTE(1);
    *position = *position / 8 * 8 + (ends >> 56);
    return dwords_at(in, ends - own);
}

INLINE Vec interleave_half(Vec a, Vec b, int half) { return lanes_interleave(a, b, 1, half); }

INLINE Vec nearby_kappas(const uint8_t *kappas, bool last)
{
    return max8(load(kappas - 1), last ? following_bytes(load(kappas)) : load(kappas + 1));
}

INLINE void measure_span(Span *span, Reader *reader, const uint8_t *row, int x, int columns, bool last,
                         const RefinementRow *refinement, SampleFormat format)
{
    Vec records = load(row + x);
    if (columns < SPAN_COLUMNS) records &= first_bytes(align_up(columns, 2));
    span->reader = reader;
    span->x = x;
    span->narrow = false;
    span->kind = SPAN_EMPTY;
    Vec refinements = refinement ? column_refinements(refinement, x, columns) : zeros();
    if (counts_halves(format) && !any_common_bit(records, constant16(0xFF)) &&
        (!refinement || !any_bit(refinements)))
        return;

    Vec bounds = exponent_bounds(records, nearby_kappas(reader->kappas + x, last));
    Vec states = (records & constant16(15)) | (shift_words_left(records, 4) & constant16(15 << 8));
    Vec top = bit_counts(states, bounds, 0), bottom = bit_counts(states, bounds, 1);
    Vec quad_bits = pair_sums8(add8(top, bottom));
    span->column_bits = add8(top, bottom);
    span->quad_bits = halves_to_bytes(quad_bits);
    states = packed_in_order(states);
    unrolled_for (int i = 0; i < 2; i++) {
        span->counts[i] = interleave_half(packed_in_order(top), packed_in_order(bottom), i);
        span->implied[i] = interleave_half(implied_ones(states, 0), implied_ones(states, 1), i);
    }
    span->kind = kind_of(bounds, reader);
    if (!refinement) return;
    refinements = packed_in_order(refinements);
    unrolled_for (int i = 0; i < 2; i++)
        span->addends[i] = interleave_half(refinement_addends(refinements, states, refinement->base, 0),
                                           refinement_addends(refinements, states, refinement->base, 1), i);
    span->kind += SPAN_REFINED;
}

INLINE void store_words(const SpanTarget *target, SampleFormat format, int row, int x, Vec samples)
{
    if (format_size(format) == 2) {
        store(target->out + row * target->pitch + x * sizeof(int16_t), samples);
    } else {
        unrolled_for (int half = 0; half < 2; half++)
            store_dwords(target, format, row, x + half * VECTOR_DWORDS, widen_half(samples, half));
    }
}

/* `odd` is v | 1 for a significant sample, and else 0. A sample that SigProp found has its sign in its
 * addend, so it must take none from the `bits` of the next, which lie outside its `masks`. */
INLINE Vec signed_samples(Vec odd, Vec bits, Vec masks, const uint8_t *addends, const SpanTarget *target,
                          SampleFormat format, int size)
{
    if (target->refined) {
        Vec addend = size == 1 ? load(addends) : load_signed_bytes(addends, size);
        return negate_if_odd(add_lanes(add_lanes(odd, odd, size), addend, size), bits & masks, size);
    }
    Vec magnitude = counts_halves(format) ? add_lanes(odd, keep_lanes_if(odd, constant(2, size), size), size)
                                          : halve_upward(odd, size);
    return negate_if_odd(magnitude, bits, size);
}

/* Where a span's bytes for each sample start for vector `i` of lanes of `size`. */
INLINE const uint8_t *sample_bytes(const Vec bytes[2], int i, int size)
{
    return (const uint8_t *)bytes + VECTOR_BYTES / size * i;
}

INLINE size_t read_bytes(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                         SampleFormat format)
{
    enum { COLUMNS = SPAN_COLUMNS / 2 };
    Vec odd[2];
    unrolled_for (int i = 0; i < 2; i++) {
        Vec counts = span->counts[i], implied = span->implied[i], masks = field_masks(counts, 0);
        Vec quads = fetch_fields(magsgn, &position, (const uint8_t *)&span->quad_bits + COLUMNS * i);
        Vec bits = split_words(split_dwords(quads, pair_sums8(counts)), counts);
        odd[i] = ((bits | constant8(1)) & masks) | (sub8(masks, implied) & implied);
        Vec samples =
            signed_samples(odd[i], bits, masks, sample_bytes(span->addends, i, 1), target, format, 1);
        store_words(target, format, 0, COLUMNS * i, shift_lanes_right(shift_words_left(samples, 8), 8, 2));
        store_words(target, format, 1, COLUMNS * i, shift_lanes_right(samples, 8, 2));
    }
    Vec v = packed_in_order(alternate_lanes(odd[0], odd[1], 1, 1));
    store(target->kappas, max8(lookup_nibble(kappa_table(nibble_numbers()), v),
                               lookup_nibble(kappa_table(nibble_numbers() << 4), (Vec)((VecU8)v >> 4))));
    return position;
}

/* A float's exponent has the bias of Reader.kappas. `v` must convert without rounding up to a power of two.
 */
INLINE Vec kappas_of_dwords(Vec v) { return (Vec)((VecU32)to_float(v | constant32(2)) >> 23); }

INLINE size_t read_words(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                         SampleFormat format)
{
    Vec kappas[4], samples[2];
    unrolled_for (int i = 0; i < 4; i++) {
        Vec bytes = packed_in_order(span->counts[i / 2]), implied = packed_in_order(span->implied[i / 2]);
        Vec masks = interleave_half(field_masks(bytes, 0), field_masks(bytes, 1), i % 2);
        Vec columns =
            fetch_fields(magsgn, &position, (const uint8_t *)&span->column_bits + VECTOR_DWORDS * i);
        Vec bits = split_dwords(columns, interleave_half(bytes, zeros(), i % 2));
        Vec odd = ((bits | constant16(1)) & masks) |
                  (add16(masks, constant16(1)) & interleave_half(implied, implied, i % 2));
        samples[i % 2] =
            signed_samples(odd, bits, masks, sample_bytes(span->addends, i, 2), target, format, 2);
        kappas[i] = kappas_of_dwords((Vec)((VecU32)odd >> 16));
        unrolled_for (int row = 0; row < 2; row++) {
            if (format_size(format) == 4)
                store_dwords(target, format, row, VECTOR_DWORDS * i, widen_alternate(samples[i % 2], row));
            else if (i % 2)
                store_words(target, format, row, VECTOR_DWORDS * (i - 1),
                            packed_in_order(alternate_lanes(samples[0], samples[1], 2, row)));
        }
    }
    store(target->kappas, dwords_to_bytes(kappas));
    return position;
}

INLINE size_t read_dwords(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                          SampleFormat format)
{
    Vec kappas[4];
    for (int i = 0; i < 4; i++) {
        Vec samples[2], odd[2];
        unrolled_for (int h = 0; h < 2; h++) {
            const uint8_t *counts = sample_bytes(span->counts, 2 * i + h, 4);
            Vec implied = load_signed_bytes(sample_bytes(span->implied, 2 * i + h, 4), 4);
            Vec top = shift_dwords_left(constant32(1), load_spaced(counts, 1, 1, 4));
            Vec bits = fetch_fields(magsgn, &position, counts), masks = sub32(top, constant32(1));
            odd[h] = ((bits | constant32(1)) & masks) | (top & implied);
            samples[h] = signed_samples(odd[h], bits, masks, sample_bytes(span->addends, 2 * i + h, 4),
                                        target, format, 4);
        }
        unrolled_for (int row = 0; row < 2; row++)
            store_dwords(target, format, row, VECTOR_DWORDS * i,
                         packed_in_order(alternate_lanes(samples[0], samples[1], 4, row)));
        VecU32 bottom = (VecU32)packed_in_order(alternate_lanes(odd[0], odd[1], 4, 1));
        kappas[i] = kappas_of_dwords((Vec)(bottom & ~(bottom >> 1)));
    }
    store(target->kappas, dwords_to_bytes(kappas));
    return position;
}

#endif
