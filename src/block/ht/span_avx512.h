/* MagSgn with a column in each lane: prefix sums of the bit counts say where each field starts, and permutes
 * of 128 bytes of the stream bring it there. */
#ifndef JK_HT_SPAN_AVX512_H
#define JK_HT_SPAN_AVX512_H

#include "block/ht/span_x86.h"

INLINE unsigned vector_limit(SampleFormat format) { return 31 - counts_halves(format); }

/* For each row, a byte for each column. */
typedef struct Fields {
    Vec counts[2], implied[2];
} Fields;

/* Given counts in byte `at` of each 64-bit lane, returns the sum of the lanes before each. */
INLINE Vec sum_earlier_lanes(Vec counts, int at, size_t *total)
{
    Vec all = _mm512_permutexvar_epi8(splat64(0x3830282018100800 + EACH_BYTE(at)), counts);
    *total = (uint32_t)_mm_cvtsi128_si32(_mm_sad_epu8(_mm512_castsi512_si128(all), _mm_setzero_si128()));
    return _mm512_sad_epu8(_mm512_maskz_mov_epi8(0x7F3F1F0F07030100, all), zeros());
}

INLINE Vec lookup_in_pair(Vec low, Vec high, Vec index) { return _mm512_permutex2var_epi8(low, index, high); }

/* The value of each v of a table. */
INLINE Vec value_table(VecU8 v, SampleFormat format)
{
    VecU8 magnitude = counts_halves(format) ? (v | 1) + 2 : (v >> 1) + 1, negative = -(v & 1);
    return (Vec)((magnitude ^ negative) - negative);
}

INLINE void store_byte_row(const Span *span, SampleFormat format, int row, Vec samples)
{
    uint8_t *out = span->out + row * span->pitch;
    if (format_size(format) == 2) {
        store(out, _mm512_cvtepi8_epi16(_mm512_castsi512_si256(samples)));
        store(out + VECTOR_BYTES, _mm512_cvtepi8_epi16(_mm512_extracti64x4_epi64(samples, 1)));
        return;
    }
    store_dwords(span, format, row, 0, _mm512_cvtepi8_epi32(_mm512_castsi512_si128(samples)));
    store_dwords(span, format, row, 16, _mm512_cvtepi8_epi32(_mm512_extracti32x4_epi32(samples, 1)));
    store_dwords(span, format, row, 32, _mm512_cvtepi8_epi32(_mm512_extracti32x4_epi32(samples, 2)));
    store_dwords(span, format, row, 48, _mm512_cvtepi8_epi32(_mm512_extracti32x4_epi32(samples, 3)));
}

/* U <= 7, so the eight columns of a 64-bit lane lie within 15 bytes of the stream. */
INLINE size_t read_bytes(const Span *span, const Fields *fields, SampleFormat format)
{
    const VecU8 low_v = byte_numbers(), high_v = low_v + 64;
    const uint8_t *in = span->magsgn + span->position / 8;
    Vec column = add8(fields->counts[0], fields->counts[1]), sums = _mm512_mullo_epi64(column, splat8(1)), v;
    size_t total;
    Vec start = add16(sum_earlier_lanes(sums, 7, &total), splat32(span->position % 8));
    Vec at = add8(sub8(sums, column), _mm512_multishift_epi64_epi8(zeros(), start) & splat8(7));
    Vec byte = _mm512_multishift_epi64_epi8(splat8(3), start);

    /* Bit offsets wrap at 64, so bytes 7 to 14 are laid out rotated and need no offsets of their own. */
    Vec near = lookup_in_pair(load(in), load(in + 64), add8(byte, splat64(0x0706050403020100)));
    Vec far = lookup_in_pair(load(in), load(in + 64), add8(byte, splat64(0x070E0D0C0B0A0908)));
    UNROLL for (int row = 0; row < 2; row++)
    {
        Vec counts = fields->counts[row], masks = field_masks(counts, 0);
        Vec raw = _mm512_mask_multishift_epi64_epi8(_mm512_multishift_epi64_epi8(at, near),
                                                    _mm512_cmpgt_epu8_mask(at, splat8(55)), at, far);
        v = (raw & masks) | (add8(masks, splat8(1)) & fields->implied[row]);
        store_byte_row(span, format, row,
                       _mm512_maskz_permutex2var_epi8(_mm512_test_epi8_mask(counts, counts),
                                                      value_table(low_v, format), v,
                                                      value_table(high_v, format)));
        at = add8(at, counts);
    }
    store(span->kappas, lookup_in_pair((Vec)kappa_table(low_v), (Vec)kappa_table(high_v), v));
    return span->position + total;
}

/* An operation on words or on dwords. */
#define IN_LANES(size, operation, ...) \
    ((size) == 2 ? _mm512_##operation##16(__VA_ARGS__) : _mm512_##operation##32(__VA_ARGS__))

INLINE Vec splat_lanes(int size, int x) { return size == 2 ? splat16(x) : splat32(x); }

/* The bytes of the columns from x on, each repeated through a lane, or with zeros above it. */
INLINE Vec widen_columns(Vec bytes, int x, int size, bool repeated)
{
    Vec index = (Vec)(byte_numbers() / (uint8_t)size + (uint8_t)x);
    if (repeated) return _mm512_permutexvar_epi8(index, bytes);
    return _mm512_maskz_permutexvar_epi8(size == 2 ? 0x5555555555555555 : 0x1111111111111111, index, bytes);
}

INLINE void store_lane_row(const Span *span, SampleFormat format, int row, int x, int size, Vec samples)
{
    if (size == 4) {
        store_dwords(span, format, row, x, samples);
    } else if (format_size(format) == 2) {
        store(span->out + row * span->pitch + x * sizeof(int16_t), samples);
    } else {
        store_dwords(span, format, row, x, _mm512_cvtepi16_epi32(_mm512_castsi512_si256(samples)));
        store_dwords(span, format, row, x + 16, _mm512_cvtepi16_epi32(_mm512_extracti64x4_epi64(samples, 1)));
    }
}

INLINE void store_lane_kappas(uint8_t *kappas, int size, Vec v)
{
    v |= splat_lanes(size, 2);
    if (size == 4) {
        _mm_store_si128((void *)kappas,
                        _mm512_cvtepi32_epi8(sub32(splat32(KAPPA_BIAS + 31), _mm512_lzcnt_epi32(v))));
        return;
    }
    const VecU8 column = byte_numbers();
    Vec leading = lookup_in_pair(_mm512_lzcnt_epi32(_mm512_slli_epi32(v, 16)), _mm512_lzcnt_epi32(v),
                                 (Vec)(column / 2 * 4 % 64 + column % 2 * 64));
    _mm256_store_si256((void *)kappas, _mm512_castsi512_si256(sub8(splat8(KAPPA_BIAS + 15), leading)));
}

/* U is below the lanes' width of `size` bytes, so a vector's columns, from x on, lie within 128 bytes. */
INLINE size_t read_lanes(const Span *span, const Fields *fields, size_t position, int x, int size,
                         SampleFormat format)
{
    const uint8_t *in = span->magsgn + position / 8;
    const Vec one = splat_lanes(size, 1), low = load(in), high = load(in + 64);
    Vec counts[2] = {widen_columns(fields->counts[0], x, size, false),
                     widen_columns(fields->counts[1], x, size, false)};
    Vec column = add16(counts[0], counts[1]), sums = _mm512_mullo_epi64(column, one), v;
    size_t total;
    Vec start = _mm512_multishift_epi64_epi8(splat_lanes(size, 0x18100800),
                                             sum_earlier_lanes(sums, 8 - size, &total));
    Vec at = add16(add16(sub16(sums, column), splat_lanes(size, position % 8)), start);
    UNROLL for (int row = 0; row < 2; row++)
    {
        Vec lane = IN_LANES(size, srli_epi, at, size == 2 ? 4 : 5);
        Vec raw = IN_LANES(size, shrdv_epi, IN_LANES(size, permutex2var_epi, low, lane, high),
                           IN_LANES(size, permutex2var_epi, low, add16(lane, one), high), at);
        Vec top = IN_LANES(size, sllv_epi, one, counts[row]);
        v = (raw & IN_LANES(size, sub_epi, top, one)) |
            (top & widen_columns(fields->implied[row], x, size, true));

        Vec significant = IN_LANES(size, min_epu, counts[row], one);
        Vec magnitude = counts_halves(format)
                            ? IN_LANES(size, add_epi, v | significant, add16(significant, significant))
                            : IN_LANES(size, add_epi, IN_LANES(size, srli_epi, v, 1), significant);
        __mmask32 negative = size == 2 ? _mm512_test_epi16_mask(v, one) : _mm512_test_epi32_mask(v, one);
        store_lane_row(span, format, row, x, size,
                       IN_LANES(size, mask_sub_epi, magnitude, negative, zeros(), magnitude));
        at = add16(at, counts[row]);
    }
    store_lane_kappas(span->kappas + x, size, v);
    return position + total;
}

INLINE bool within(Vec bounds, Vec limit) { return !_mm512_cmpgt_epu8_mask(bounds, limit); }

INLINE size_t vector_span(const Span *span, const Reader *reader, SampleFormat format)
{
    const VecU8 column = byte_numbers(), outer = column + column % 2 * 2 - 1;
    Vec records =
        span->columns == SPAN_COLUMNS
            ? load(span->records)
            : _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, align_up(span->columns, 2)), span->records);
    Vec kappas = load(span->kappas), edges = splat16((int)(span->kappa_left | span->kappa_right << 8));
    Vec bounds = exponent_bounds(records, kappas,
                                 _mm512_mask_permutexvar_epi8(edges, 0x7FFFFFFFFFFFFFFE, (Vec)outer, kappas));
    Vec states = _mm512_multishift_epi64_epi8(splat64(0x3430242014100400), records) & splat8(15);
    Fields fields = {{bit_counts(states, bounds, 0), bit_counts(states, bounds, 1)},
                     {implied_ones(states, 0), implied_ones(states, 1)}};

    bool narrow = span->columns <= SPAN_COLUMNS / 2;
    if (!narrow && within(bounds, splat32((int)reader->byte_limit))) return read_bytes(span, &fields, format);
    size_t position = span->position;
    if (LIKELY(within(bounds, splat32((int)reader->word_limit)))) {
        position = read_lanes(span, &fields, position, 0, 2, format);
        return narrow ? position : read_lanes(span, &fields, position, SPAN_COLUMNS / 2, 2, format);
    }
    if (format_size(format) == 2 || !within(bounds, splat8(MIN(reader->limit, vector_limit(format)))))
        return OUT_OF_RANGE;
    for (int x = 0; x < span->columns; x += SPAN_COLUMNS / 4)
        position = read_lanes(span, &fields, position, x, 4, format);
    return position;
}

#endif
