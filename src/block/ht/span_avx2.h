/* MagSgn with vectors of samples in stream order, the top and the bottom of each column in turn. Vectors work
 * out a mask for each field, and pdep spreads the stream into the masks, 64 bits at a time. */
#ifndef JK_HT_SPAN_AVX2_H
#define JK_HT_SPAN_AVX2_H

#include "block/ht/span_x86.h"

/* One load gives pdep 57 bits. */
enum { WORD_LIMIT = 57 / 4, DWORD_LIMIT = 57 / 2 };
INLINE unsigned vector_limit(SampleFormat format)
{
    return format_size(format) == 2 ? WORD_LIMIT : DWORD_LIMIT;
}

/* A byte for each sample. */
typedef struct Fields {
    Vec counts[2], implied[2];
} Fields;

/* Replaces each mask with the stream's next bits in its places, and returns the position after them. */
INLINE size_t deposit_fields(const Span *span, uint64_t *masks, int count)
{
    size_t position = span->position;
    UNROLL for (int i = 0; i < count; i++)
    {
        THROUGH_MEMORY(masks[i]);
        uint64_t mask = masks[i];
        masks[i] = _pdep_u64(bits_at(span->magsgn, position), mask);
        position += __builtin_popcountll(mask);
        THROUGH_MEMORY(masks[i]);
    }
    return position;
}

/* Interleaving works within 128-bit halves, so it keeps the order of what has been through this. */
INLINE Vec swap_middle_qwords(Vec v) { return _mm256_permute4x64_epi64(v, 0xD8); }

INLINE Vec interleave_half(Vec a, Vec b, int half)
{
    return half ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
}

INLINE void store_words(const Span *span, SampleFormat format, int row, int x, Vec samples)
{
    if (format_size(format) == 2) {
        store(span->out + row * span->pitch + x * sizeof(int16_t), samples);
    } else {
        store_dwords(span, format, row, x, _mm256_cvtepi16_epi32(_mm256_castsi256_si128(samples)));
        store_dwords(span, format, row, x + 8, _mm256_cvtepi16_epi32(_mm256_extracti128_si256(samples, 1)));
    }
}

/* In these kernels `ones` has the implied bit, and bit 0 of a significant sample, so that raw | ones is v
 * | 1. */

INLINE size_t read_bytes(const Span *span, const Fields *fields, SampleFormat format)
{
    _Alignas(VECTOR_BYTES) uint64_t raw[8];
    Vec ones[2], bottom[2];
    UNROLL for (int i = 0; i < 2; i++)
    {
        Vec masks = field_masks(fields->counts[i], 0), implied = fields->implied[i];
        store(raw + 4 * i, masks);
        ones[i] = (sub8(masks, implied) & implied) | (masks & splat8(1));
    }
    size_t position = deposit_fields(span, raw, COUNT_OF(raw));
    UNROLL for (int i = 0; i < 2; i++)
    {
        Vec bits = load(raw + 4 * i), odd = bits | ones[i];
        Vec magnitude = counts_halves(format) ? add8(odd, _mm256_sign_epi8(splat8(2), odd))
                                              : _mm256_avg_epu8(odd, zeros());
        Vec samples = _mm256_sign_epi8(magnitude, _mm256_slli_epi16(bits, 7) | splat8(1));
        store_words(span, format, 0, 16 * i, _mm256_srai_epi16(_mm256_slli_epi16(samples, 8), 8));
        store_words(span, format, 1, 16 * i, _mm256_srai_epi16(samples, 8));
        bottom[i] = _mm256_srli_epi16(odd, 8);
    }
    Vec v = swap_middle_qwords(_mm256_packus_epi16(bottom[0], bottom[1]));
    store(span->kappas,
          _mm256_max_epu8(lookup_nibble(kappa_table(nibble_numbers()), v),
                          lookup_nibble(kappa_table(nibble_numbers() << 4), (Vec)((VecU8)v >> 4))));
    return position;
}

/* A float's exponent has the bias of Reader.kappas. `v` must convert without rounding up to a power of two.
 */
INLINE Vec kappas_of_dwords(Vec v) { return _mm256_srli_epi32((Vec)_mm256_cvtepi32_ps(v | splat32(2)), 23); }

INLINE void store_dword_kappas(const Span *span, const Vec kappas[4])
{
    Vec bytes = _mm256_packus_epi16(_mm256_packus_epi32(kappas[0], kappas[1]),
                                    _mm256_packus_epi32(kappas[2], kappas[3]));
    store(span->kappas, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

INLINE size_t read_words(const Span *span, const Fields *fields, SampleFormat format)
{
    _Alignas(VECTOR_BYTES) uint64_t raw[16];
    Vec ones[4], kappas[4], rows[2][2];
    UNROLL for (int i = 0; i < 4; i++)
    {
        Vec counts = swap_middle_qwords(fields->counts[i / 2]),
            implied = swap_middle_qwords(fields->implied[i / 2]);
        Vec masks = interleave_half(field_masks(counts, 0), field_masks(counts, 1), i % 2);
        store(raw + 4 * i, masks);
        ones[i] =
            (add16(masks, splat16(1)) & interleave_half(implied, implied, i % 2)) | (masks & splat16(1));
    }
    size_t position = deposit_fields(span, raw, COUNT_OF(raw));
    UNROLL for (int i = 0; i < 4; i++)
    {
        Vec bits = load(raw + 4 * i), odd = bits | ones[i];
        Vec magnitude = counts_halves(format) ? add16(odd, _mm256_sign_epi16(splat16(2), odd))
                                              : _mm256_avg_epu16(odd, zeros());
        Vec samples = _mm256_sign_epi16(magnitude, _mm256_slli_epi16(bits, 15) | splat16(1));
        rows[0][i % 2] = _mm256_madd_epi16(samples, splat32(1));
        rows[1][i % 2] = _mm256_srai_epi32(samples, 16);
        kappas[i] = kappas_of_dwords(_mm256_srli_epi32(odd, 16));
        UNROLL for (int row = 0; row < 2; row++)
        {
            if (format_size(format) == 4)
                store_dwords(span, format, row, 8 * i, rows[row][i % 2]);
            else if (i % 2)
                store_words(span, format, row, 8 * i - 8,
                            swap_middle_qwords(_mm256_packs_epi32(rows[row][0], rows[row][1])));
        }
    }
    store_dword_kappas(span, kappas);
    return position;
}

INLINE size_t read_dwords(const Span *span, const Fields *fields, SampleFormat format)
{
    _Alignas(VECTOR_BYTES) uint64_t raw[32];
    Vec ones[8], kappas[4];
    Fields bytes = *fields;
    THROUGH_MEMORY(bytes);
    UNROLL for (int i = 0; i < 8; i++)
    {
        Vec counts = _mm256_cvtepu8_epi32(_mm_loadu_si64((const uint8_t *)bytes.counts + 8 * i));
        Vec implied = _mm256_cvtepi8_epi32(_mm_loadu_si64((const uint8_t *)bytes.implied + 8 * i));
        Vec top = _mm256_sllv_epi32(splat32(1), counts), masks = sub32(top, splat32(1));
        store(raw + 4 * i, masks);
        ones[i] = (top & implied) | (masks & splat32(1));
    }
    size_t position = deposit_fields(span, raw, COUNT_OF(raw));
    UNROLL for (int i = 0; i < 4; i++)
    {
        VecF32 pairs[2][2];
        UNROLL for (int h = 0; h < 2; h++)
        {
            Vec bits = load(raw + 8 * i + 4 * h), odd = bits | ones[2 * i + h];
            Vec magnitude = counts_halves(format) ? add32(odd, _mm256_sign_epi32(splat32(2), odd))
                                                  : _mm256_srli_epi32(add32(odd, splat32(1)), 1);
            pairs[0][h] = (VecF32)_mm256_sign_epi32(magnitude, _mm256_slli_epi32(bits, 31) | splat32(1));
            pairs[1][h] = (VecF32)odd;
        }
        store_dwords(span, format, 0, 8 * i,
                     swap_middle_qwords((Vec)_mm256_shuffle_ps(pairs[0][0], pairs[0][1], 0x88)));
        store_dwords(span, format, 1, 8 * i,
                     swap_middle_qwords((Vec)_mm256_shuffle_ps(pairs[0][0], pairs[0][1], 0xDD)));
        Vec bottom = swap_middle_qwords((Vec)_mm256_shuffle_ps(pairs[1][0], pairs[1][1], 0xDD));
        kappas[i] = kappas_of_dwords(bottom & ~_mm256_srli_epi32(bottom, 1));
    }
    store_dword_kappas(span, kappas);
    return position;
}

INLINE bool within(Vec bounds, Vec limit)
{
    Vec excess = _mm256_subs_epu8(bounds, limit);
    return _mm256_testz_si256(excess, excess);
}

INLINE Vec outer_kappas(const Span *span, Vec kappas)
{
    Vec edges = splat16((int)(span->kappa_left << 8 | span->kappa_right));
    Vec left = _mm256_alignr_epi8(kappas, _mm256_permute2x128_si256(kappas, edges, 0x02), 15);
    Vec right = _mm256_alignr_epi8(_mm256_permute2x128_si256(kappas, edges, 0x21), kappas, 1);
    return _mm256_max_epu8(left, right); /* the inner one does no harm */
}

INLINE size_t vector_span(const Span *span, const Reader *reader, SampleFormat format)
{
    Vec records = load(span->records), kappas = load(span->kappas);
    if (span->columns < SPAN_COLUMNS) records &= first_bytes(align_up(span->columns, 2));
    if (counts_halves(format) && _mm256_testz_si256(records, splat16(255)))
        return store_empty_span(span, format);

    Vec bounds = swap_middle_qwords(exponent_bounds(records, kappas, outer_kappas(span, kappas)));
    records = swap_middle_qwords(records);
    Vec states = (records & splat16(15)) | (_mm256_slli_epi16(records, 4) & splat16(15 << 8));
    Fields fields;
    UNROLL for (int i = 0; i < 2; i++)
    {
        fields.counts[i] = interleave_half(bit_counts(states, bounds, 0), bit_counts(states, bounds, 1), i);
        fields.implied[i] = interleave_half(implied_ones(states, 0), implied_ones(states, 1), i);
    }
    if (within(bounds, splat32((int)reader->byte_limit))) return read_bytes(span, &fields, format);
    if (LIKELY(within(bounds, _mm256_min_epu8(splat32((int)reader->word_limit), splat8(WORD_LIMIT)))))
        return read_words(span, &fields, format);
    if (format_size(format) == 2 || !within(bounds, splat8(MIN(reader->limit, vector_limit(format)))))
        return OUT_OF_RANGE;
    return read_dwords(span, &fields, format);
}

#endif
