/* MagSgn with a column in each lane: prefix sums of the bit counts say where each field starts, and permutes
 * of 128 bytes of the stream bring it there. */
#ifndef JK_HT_SPAN_AVX512_H
#define JK_HT_SPAN_AVX512_H

#include "block/ht/span.h"

/* Given counts in byte `at` of each 64-bit lane, returns the sum of the lanes before each. */
INLINE Vec sum_earlier_lanes(Vec counts, int at, uint32_t *total)
{
    const Vec earlier = (Vec)(byte_positions() % 8 < byte_positions() / 8);
    Vec all = _mm512_permutexvar_epi8(constant64(0x3830282018100800 + EACH_BYTE(at)), counts);
    *total = (uint32_t)_mm_cvtsi128_si32(_mm_sad_epu8(_mm512_castsi512_si128(all), _mm_setzero_si128()));
    return _mm512_sad_epu8(all & earlier, zeros());
}

INLINE Vec nearby_kappas(const uint8_t *kappas, bool first, bool last)
{
    const VecU8 column = byte_positions(), inside = (VecU8)(column - 1 < SPAN_COLUMNS - 2);
    const Vec outer = (Vec)(column + ((column % 2 * 2 - 1) & inside));
    if (first && last) return _mm512_max_epu8(load(kappas), _mm512_permutexvar_epi8(outer, load(kappas)));
    return _mm512_max_epu8(load(kappas - 1), load_masked(UINT64_MAX >> last, kappas + 1));
}

INLINE void measure_span(Span *span, Reader *reader, const uint8_t *row, int x, int columns, bool last,
                         const RefinementRow *refinement, SampleFormat format)
{
    Vec records = load_masked(UINT64_MAX >> (SPAN_COLUMNS - columns) / 2 * 2, row + x);
    span->reader = reader;
    span->x = x;
    span->narrow = columns <= SPAN_COLUMNS / 2;
    (void)format; /* empty spans are too cheap to be worth a branch */

    Vec bounds = exponent_bounds(records, nearby_kappas(reader->kappas + x, x == 0, last));
    Vec states = _mm512_multishift_epi64_epi8(constant64(0x3430242014100400), records) & constant8(15);
    Vec top = bit_counts(states, bounds, 0), bottom = bit_counts(states, bounds, 1);
    Vec column = add8(top, bottom), sums = _mm512_mullo_epi64(column, constant8(1));
    span->counts[0] = top;
    span->counts[1] = bottom;
    span->states = states;
    span->offsets = sub8(sums, column);
    span->starts = sum_earlier_lanes(sums, 7, &span->bits);
    span->kind = kind_of(bounds, reader);
    if (!refinement) return;
    Vec refinements = column_refinements(refinement, x, columns);
    unrolled_for (int i = 0; i < 2; i++)
        span->addends[i] = refinement_addends(refinements, states, refinement->base, i);
    span->kind += SPAN_REFINED;
}

INLINE Vec lookup_in_pair(Vec low, Vec high, Vec index) { return _mm512_permutex2var_epi8(low, index, high); }

/* The value of each v of a table. */
INLINE Vec value_table(VecU8 v, SampleFormat format)
{
    VecU8 magnitude = counts_halves(format) ? (v | 1) + 2 : (v >> 1) + 1, negative = -(v & 1);
    return (Vec)((magnitude ^ negative) - negative);
}

/* With halves, v has only six bits. */
INLINE Vec lookup_v(Vec low, Vec high, __mmask64 wanted, Vec v, SampleFormat format)
{
    return counts_halves(format) ? _mm512_maskz_permutexvar_epi8(wanted, v, low)
                                 : _mm512_maskz_permutex2var_epi8(wanted, low, v, high);
}

INLINE void store_byte_half(const SpanTarget *target, SampleFormat format, int row, int half, Vec bytes)
{
    __m256i samples = half ? _mm512_extracti64x4_epi64(bytes, 1) : _mm512_castsi512_si256(bytes);
    if (format_size(format) == 2) {
        store(target->out + row * target->pitch + half * VECTOR_BYTES, _mm512_cvtepi8_epi16(samples));
    } else {
        store_dwords(target, format, row, 32 * half, _mm512_cvtepi8_epi32(_mm256_castsi256_si128(samples)));
        store_dwords(target, format, row, 32 * half + 16,
                     _mm512_cvtepi8_epi32(_mm256_extracti128_si256(samples, 1)));
    }
}

INLINE Vec refined_bytes(Vec v, Vec counts, Vec addends)
{
    Vec odd = v | _mm512_min_epu8(counts, constant8(1)), magnitude = add8(add8(odd, odd), addends);
    return _mm512_mask_sub_epi8(magnitude, _mm512_test_epi8_mask(v, constant8(1)), zeros(), magnitude);
}

/* The kernels return the position after the span. */

/* U <= 7, so the eight columns of a 64-bit lane lie within 15 bytes of the stream. */
INLINE size_t read_bytes(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                         SampleFormat format)
{
    const VecU8 low_v = byte_positions(), high_v = low_v + 64;
    const Vec low = load(magsgn + position / 8), high = load(magsgn + position / 8 + 64);
    Vec start = add16(span->starts, splat32(position % 8)), v, samples[2];
    Vec at = add8(span->offsets, _mm512_multishift_epi64_epi8(zeros(), start) & constant8(7));
    Vec byte = _mm512_multishift_epi64_epi8(constant8(3), start);

    /* Bit offsets wrap at 64, so bytes 7 to 14 are laid out rotated and need no offsets of their own. */
    Vec near = lookup_in_pair(low, high, add8(byte, constant64(0x0706050403020100)));
    Vec far = lookup_in_pair(low, high, add8(byte, constant64(0x070E0D0C0B0A0908)));
    unrolled_for (int row = 0; row < 2; row++) {
        Vec counts = span->counts[row], masks = field_masks(counts, 0);
        Vec raw = _mm512_mask_multishift_epi64_epi8(_mm512_multishift_epi64_epi8(at, near),
                                                    _mm512_cmpgt_epu8_mask(at, constant8(55)), at, far);
        v = (raw & masks) | (add8(masks, constant8(1)) & implied_ones(span->states, row));
        samples[row] = target->refined ? refined_bytes(v, counts, span->addends[row])
                                       : lookup_v(value_table(low_v, format), value_table(high_v, format),
                                                  _mm512_test_epi8_mask(counts, counts), v, format);
        at = add8(at, counts);
    }
    store(target->kappas,
          lookup_v((Vec)kappa_table(low_v), constant8(kappa_table(high_v)[0]), UINT64_MAX, v, format));
    unrolled_for (int row = 0; row < 2; row++) store_byte_half(target, format, row, 0, samples[row]);
    if (!target->narrow) {
        unrolled_for (int row = 0; row < 2; row++) store_byte_half(target, format, row, 1, samples[row]);
    }
    return position + span->bits;
}

/* An operation on words or on dwords. */
#define IN_LANES(size, operation, ...) \
    ((size) == 2 ? _mm512_##operation##16(__VA_ARGS__) : _mm512_##operation##32(__VA_ARGS__))

/* The bytes of the columns from x on, in lanes of `size` bytes.  */
INLINE Vec widen_columns(const Vec *bytes, int x, int size)
{
    const void *from = (const uint8_t *)bytes + x;
    return size == 2 ? _mm512_cvtepu8_epi16(_mm256_load_si256(from))
                     : _mm512_cvtepu8_epi32(_mm_load_si128(from));
}

INLINE Vec widen_signed_columns(const Vec *bytes, int x, int size)
{
    const void *from = (const uint8_t *)bytes + x;
    return size == 2 ? _mm512_cvtepi8_epi16(_mm256_load_si256(from))
                     : _mm512_cvtepi8_epi32(_mm_load_si128(from));
}

INLINE void store_lane_row(const SpanTarget *target, SampleFormat format, int row, int x, int size,
                           Vec samples)
{
    if (size == 4) {
        store_dwords(target, format, row, x, samples);
    } else if (format_size(format) == 2) {
        store(target->out + row * target->pitch + x * sizeof(int16_t), samples);
    } else {
        store_dwords(target, format, row, x, _mm512_cvtepi16_epi32(_mm512_castsi512_si256(samples)));
        store_dwords(target, format, row, x + 16,
                     _mm512_cvtepi16_epi32(_mm512_extracti64x4_epi64(samples, 1)));
    }
}

INLINE void store_lane_kappas(uint8_t *kappas, int size, Vec v)
{
    if (size == 4) {
        Vec leading = _mm512_lzcnt_epi32(v | constant32(2));
        _mm_store_si128((void *)kappas, _mm512_cvtepi32_epi8(sub32(constant32(KAPPA_BIAS + 31), leading)));
        return;
    }
    const VecU8 column = byte_positions();
    v |= constant16(2);
    Vec leading = lookup_in_pair(_mm512_lzcnt_epi32(_mm512_slli_epi32(v, 16)), _mm512_lzcnt_epi32(v),
                                 (Vec)(column / 2 * 4 % 64 + column % 2 * 64));
    _mm256_store_si256((void *)kappas, _mm512_castsi512_si256(sub8(constant8(KAPPA_BIAS + 15), leading)));
}

/* U is below the lanes' width of `size` bytes, so a vector's columns, from x on, lie within 128 bytes from
 * `in`. */
INLINE void read_lanes(const Span *span, const uint8_t *in, Vec at, int x, int size, const SpanTarget *target,
                       SampleFormat format)
{
    const Vec one = size == 2 ? constant16(1) : constant32(1), low = load(in), high = load(in + 64);
    Vec states = widen_columns(&span->states, x, size), v;
    unrolled_for (int row = 0; row < 2; row++) {
        Vec counts = widen_columns(&span->counts[row], x, size),
            lane = IN_LANES(size, srli_epi, at, size == 2 ? 4 : 5);
        Vec raw = IN_LANES(size, shrdv_epi, IN_LANES(size, permutex2var_epi, low, lane, high),
                           IN_LANES(size, permutex2var_epi, low, add16(lane, one), high), at);
        Vec significant = IN_LANES(size, min_epu, counts, one);
        Vec implied = lookup_nibble((VecU8)(sample_states(row) == SAMPLE_IMPLIED_1) & 1, states);
        v = (raw & ~IN_LANES(size, sllv_epi, constant8(-1), counts)) |
            IN_LANES(size, sllv_epi, implied, counts);

        Vec magnitude = counts_halves(format)
                            ? IN_LANES(size, add_epi, v | significant, add16(significant, significant))
                            : IN_LANES(size, add_epi, IN_LANES(size, srli_epi, v, 1), significant);
        if (target->refined)
            magnitude = IN_LANES(size, add_epi, IN_LANES(size, slli_epi, v | significant, 1),
                                 widen_signed_columns(&span->addends[row], x, size));
        __mmask32 negative = size == 2 ? _mm512_test_epi16_mask(v, one) : _mm512_test_epi32_mask(v, one);
        store_lane_row(target, format, row, x, size,
                       IN_LANES(size, mask_sub_epi, magnitude, negative, zeros(), magnitude));
        at = add16(at, counts);
    }
    store_lane_kappas(target->kappas + x, size, v);
}

INLINE size_t read_words(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                         SampleFormat format)
{
    const VecU16 word = (VecU16)byte_positions() % 256 / 2;
    unrolled_for (int half = 0; half < 2; half++) {
        if (half && target->narrow) break;
        size_t byte = (position + (half ? span->starts[4] : 0)) / 8;
        Vec starts = _mm512_permutexvar_epi16((Vec)(word / 8 * 4 + (uint16_t)(16 * half)), span->starts);
        Vec at = add16(_mm512_cvtepu8_epi16(((const __m256i *)&span->offsets)[half]),
                       splat16((int)(position - 8 * byte)));
        read_lanes(span, magsgn + byte, add16(at, starts), 32 * half, 2, target, format);
    }
    return position + span->bits;
}

/* The span's own offsets have overflowed. */
INLINE size_t read_dwords(const Span *span, const uint8_t *magsgn, size_t position, const SpanTarget *target,
                          SampleFormat format)
{
    for (int x = 0; x < SPAN_COLUMNS >> target->narrow; x += 16) {
        Vec column = add32(widen_columns(&span->counts[0], x, 4), widen_columns(&span->counts[1], x, 4));
        Vec first = _mm512_slli_epi64(column, 32);
        uint32_t bits;
        Vec starts = _mm512_shuffle_epi32(sum_earlier_lanes(add32(column, first), 4, &bits), _MM_PERM_CCAA);
        read_lanes(span, magsgn + position / 8, add32(add32(first, splat32(position % 8)), starts), x, 4,
                   target, format);
        position += bits;
    }
    return position;
}

#endif
