/* MagSgn with vectors of samples in stream order, the top and the bottom of each column in turn. Each 32-bit
 * lane fetches the bits of a quad, a column or a sample, whichever fits, and shifts spread them from there.
 * pdep would spread them too, but is very slow before Zen 3. */
#ifndef JK_HT_SPAN_AVX2_H
#define JK_HT_SPAN_AVX2_H

#include "block/ht/span_x86.h"

/* Moves `position` past eight fields of fewer than 32 bits, whose sizes are the bytes at `sizes`. Returns the
 * 32 bits at the start of each. */
INLINE Vec fetch_fields(const uint8_t *magsgn, size_t *position, const void *sizes)
{
    const uint8_t *in = magsgn + *position / 8;
    uint64_t own = load_le64(sizes), ends = (own + *position % 8) * EACH_BYTE(1);
    *position = *position / 8 * 8 + (ends >> 56);
    Vec at = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)(ends - own)));
    Vec dword = _mm256_srli_epi32(at, 5), shift = at & constant32(31);
    return _mm256_srlv_epi32(_mm256_permutevar8x32_epi32(load(in), dword), shift) |
           _mm256_sllv_epi32(_mm256_permutevar8x32_epi32(load(in + 4), dword), sub32(constant32(32), shift));
}

/* In each dword, moves the bits after as many as the low word of `counts` says to the high word. */
INLINE Vec split_dwords(Vec bits, Vec counts)
{
    return _mm256_blend_epi16(bits, _mm256_sllv_epi32(bits, _mm256_subs_epu16(constant32(16), counts)), 0xAA);
}

/* The same for words and bytes, with counts below 8. */
INLINE Vec split_words(Vec bits, Vec counts)
{
    const Vec low_bytes = constant16(0xFF);
    Vec half_factors = lookup_nibble((VecU8)splat64(0x0102040810204080), counts) & low_bytes;
    return (bits & low_bytes) | (_mm256_mullo_epi16(add16(bits, bits), half_factors) & ~low_bytes);
}

/* Interleaving works within 128-bit halves, so it keeps the order of what has been through this. */
INLINE Vec swap_middle_qwords(Vec v) { return _mm256_permute4x64_epi64(v, 0xD8); }

INLINE Vec interleave_half(Vec a, Vec b, int half)
{
    return half ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
}

INLINE Vec nearby_kappas(const uint8_t *kappas, bool last)
{
    Vec own = load(kappas);
    Vec right =
        last ? _mm256_alignr_epi8(_mm256_permute2x128_si256(own, own, 0x81), own, 1) : load(kappas + 1);
    return _mm256_max_epu8(load(kappas - 1), right);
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
    if (counts_halves(format) && _mm256_testz_si256(records, constant16(0xFF)) &&
        (!refinement || _mm256_testz_si256(refinements, refinements)))
        return;

    Vec bounds = exponent_bounds(records, nearby_kappas(reader->kappas + x, last));
    Vec states = (records & constant16(15)) | (_mm256_slli_epi16(records, 4) & constant16(15 << 8));
    Vec top = bit_counts(states, bounds, 0), bottom = bit_counts(states, bounds, 1);
    Vec quad_bits = _mm256_maddubs_epi16(add8(top, bottom), constant8(1));
    span->column_bits = add8(top, bottom);
    span->quad_bits = _mm256_packus_epi16(quad_bits, quad_bits);
    states = swap_middle_qwords(states);
    unrolled_for (int i = 0; i < 2; i++) {
        span->counts[i] = interleave_half(swap_middle_qwords(top), swap_middle_qwords(bottom), i);
        span->implied[i] = interleave_half(implied_ones(states, 0), implied_ones(states, 1), i);
    }
    span->kind = kind_of(bounds, reader);
    if (!refinement) return;
    refinements = swap_middle_qwords(refinements);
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
        store_dwords(target, format, row, x, _mm256_cvtepi16_epi32(_mm256_castsi256_si128(samples)));
        store_dwords(target, format, row, x + 8, _mm256_cvtepi16_epi32(_mm256_extracti128_si256(samples, 1)));
    }
}

/* In these kernels `odd` is v | 1 for a significant sample, and else 0. A sample that SigProp found has
 * its sign in its addend, so it must take none from the bits of the next. */

INLINE size_t read_bytes(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                         SampleFormat format)
{
    Vec bottom[2];
    unrolled_for (int i = 0; i < 2; i++) {
        Vec counts = span->counts[i], implied = span->implied[i], masks = field_masks(counts, 0);
        Vec quads = fetch_fields(magsgn, &position, (const uint8_t *)&span->quad_bits + 16 * i);
        Vec bits = split_words(split_dwords(quads, _mm256_maddubs_epi16(counts, constant8(1))), counts);
        Vec odd = ((bits | constant8(1)) & masks) | (sub8(masks, implied) & implied);
        Vec magnitude = counts_halves(format) ? add8(odd, _mm256_sign_epi8(constant8(2), odd))
                                              : _mm256_avg_epu8(odd, zeros());
        if (target->refined) magnitude = add8(add8(odd, odd), span->addends[i]), bits &= masks;
        Vec samples = _mm256_sign_epi8(magnitude, _mm256_slli_epi16(bits, 7) | constant8(1));
        store_words(target, format, 0, 16 * i, _mm256_srai_epi16(_mm256_slli_epi16(samples, 8), 8));
        store_words(target, format, 1, 16 * i, _mm256_srai_epi16(samples, 8));
        bottom[i] = _mm256_srli_epi16(odd, 8);
    }
    Vec v = swap_middle_qwords(_mm256_packus_epi16(bottom[0], bottom[1]));
    store(target->kappas,
          _mm256_max_epu8(lookup_nibble(kappa_table(nibble_numbers()), v),
                          lookup_nibble(kappa_table(nibble_numbers() << 4), (Vec)((VecU8)v >> 4))));
    return position;
}

/* A float's exponent has the bias of Reader.kappas. `v` must convert without rounding up to a power of two.
 */
INLINE Vec kappas_of_dwords(Vec v)
{
    return _mm256_srli_epi32((Vec)_mm256_cvtepi32_ps(v | constant32(2)), 23);
}

INLINE void store_dword_kappas(const SpanTarget *target, const Vec kappas[4])
{
    Vec bytes = _mm256_packus_epi16(_mm256_packus_epi32(kappas[0], kappas[1]),
                                    _mm256_packus_epi32(kappas[2], kappas[3]));
    store(target->kappas, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

INLINE size_t read_words(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                         SampleFormat format)
{
    Vec kappas[4], rows[2][2];
    unrolled_for (int i = 0; i < 4; i++) {
        Vec bytes = swap_middle_qwords(span->counts[i / 2]),
            implied = swap_middle_qwords(span->implied[i / 2]);
        Vec masks = interleave_half(field_masks(bytes, 0), field_masks(bytes, 1), i % 2);
        Vec columns = fetch_fields(magsgn, &position, (const uint8_t *)&span->column_bits + 8 * i);
        Vec bits = split_dwords(columns, interleave_half(bytes, zeros(), i % 2));
        Vec odd = ((bits | constant16(1)) & masks) |
                  (add16(masks, constant16(1)) & interleave_half(implied, implied, i % 2));
        Vec magnitude = counts_halves(format) ? add16(odd, _mm256_sign_epi16(constant16(2), odd))
                                              : _mm256_avg_epu16(odd, zeros());
        if (target->refined) {
            const __m128i *addends = (const __m128i *)span->addends + i;
            magnitude = add16(add16(odd, odd), _mm256_cvtepi8_epi16(*addends)), bits &= masks;
        }
        Vec samples = _mm256_sign_epi16(magnitude, _mm256_slli_epi16(bits, 15) | constant16(1));
        rows[0][i % 2] = _mm256_madd_epi16(samples, constant32(1));
        rows[1][i % 2] = _mm256_srai_epi32(samples, 16);
        kappas[i] = kappas_of_dwords(_mm256_srli_epi32(odd, 16));
        unrolled_for (int row = 0; row < 2; row++) {
            if (format_size(format) == 4)
                store_dwords(target, format, row, 8 * i, rows[row][i % 2]);
            else if (i % 2)
                store_words(target, format, row, 8 * i - 8,
                            swap_middle_qwords(_mm256_packs_epi32(rows[row][0], rows[row][1])));
        }
    }
    store_dword_kappas(target, kappas);
    return position;
}

INLINE size_t read_dwords(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                          SampleFormat format)
{
    Vec kappas[4];
    for (int i = 0; i < 4; i++) {
        VecF32 pairs[2][2];
        unrolled_for (int h = 0; h < 2; h++) {
            const uint8_t *counts = (const uint8_t *)span->counts + 16 * i + 8 * h;
            Vec implied =
                _mm256_cvtepi8_epi32(_mm_loadu_si64((const uint8_t *)span->implied + 16 * i + 8 * h));
            Vec top = _mm256_sllv_epi32(constant32(1), _mm256_cvtepu8_epi32(_mm_loadu_si64(counts)));
            Vec bits = fetch_fields(magsgn, &position, counts);
            Vec odd = ((bits | constant32(1)) & sub32(top, constant32(1))) | (top & implied);
            Vec magnitude = counts_halves(format) ? add32(odd, _mm256_sign_epi32(constant32(2), odd))
                                                  : _mm256_srli_epi32(add32(odd, constant32(1)), 1);
            if (target->refined) {
                __m128i addends = _mm_loadu_si64((const uint8_t *)span->addends + 16 * i + 8 * h);
                magnitude = add32(add32(odd, odd), _mm256_cvtepi8_epi32(addends));
                bits &= sub32(top, constant32(1));
            }
            pairs[0][h] = (VecF32)_mm256_sign_epi32(magnitude, _mm256_slli_epi32(bits, 31) | constant32(1));
            pairs[1][h] = (VecF32)odd;
        }
        store_dwords(target, format, 0, 8 * i,
                     swap_middle_qwords((Vec)_mm256_shuffle_ps(pairs[0][0], pairs[0][1], 0x88)));
        store_dwords(target, format, 1, 8 * i,
                     swap_middle_qwords((Vec)_mm256_shuffle_ps(pairs[0][0], pairs[0][1], 0xDD)));
        Vec bottom = swap_middle_qwords((Vec)_mm256_shuffle_ps(pairs[1][0], pairs[1][1], 0xDD));
        kappas[i] = kappas_of_dwords(bottom & ~_mm256_srli_epi32(bottom, 1));
    }
    store_dword_kappas(target, kappas);
    return position;
}

#endif
