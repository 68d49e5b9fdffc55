/* Packs VLC and MagSgn. Vectors join neighbouring fields as long as they fit 64 bits, and scalar code appends
 * the results. pext would do the joining, but is very slow on AMD before Zen 3. */
#include "block/ht_encoder/steps.h"

/* Each puts the upper half of a lane right after the first n bits of its lower half. Bits above a field's
 * length must be 0. join8 takes fields of under eight bits. */
INLINE Vec join8(Vec x, Vec n)
{
    return _mm256_maddubs_epi16(_mm256_shuffle_epi8(constant64(0x8040201008040201), _mm256_slli_epi16(n, 8)),
                                x);
}
INLINE Vec join16(Vec x, Vec n)
{
    return (x & constant32(0xFFFF)) | _mm256_sllv_epi32(_mm256_srli_epi32(x, 16), n & constant32(0xFFFF));
}
INLINE Vec join32(Vec x, Vec n)
{
    Vec gap = _mm256_subs_epu16(constant64(32), n);
    return _mm256_srlv_epi64(_mm256_sllv_epi32(x, gap), gap);
}

/* Four fields of up to 64 bits. */
typedef struct Fields {
    Vec bits, lengths;
} Fields;

INLINE Fields join_dwords(Vec x, Vec n) { return (Fields){join32(x, n), qword_sums8(n)}; }
INLINE Fields join_words(Vec x, Vec n) { return join_dwords(join16(x, n), pair_sums16(n)); }

/* Fields wait in a list, so that the scalar code never waits for the vectors and still runs beside them. */
typedef struct Packer {
    BitWriter writer;
    Fields *oldest, *end;
} Packer;

enum { WAITING_FIELDS = 4 };

INLINE void write_oldest(Packer *packer)
{
    const Fields *fields = packer->oldest++;
    const uint8_t *bits = (const uint8_t *)&fields->bits, *lengths = (const uint8_t *)&fields->lengths;
    if (UNLIKELY(above_lanes(fields->lengths, LONGEST_FIELD))) {
        for (int i = 0; i < VECTOR_BYTES; i += 8)
            put_long_bits(&packer->writer, load_le64(bits + i), lengths[i]);
        return;
    }
    unrolled_for (int i = 0; i < VECTOR_BYTES; i += 8)
        put_bits(&packer->writer, load_le64(bits + i), load_le64(lengths + i));
}

/* Adds eight fields, as four if they are short enough. A branch on that would often be mispredicted. */
INLINE void put_eight(Packer *packer, Fields a, Fields b)
{
    Vec first_lengths = _mm256_unpacklo_epi64(a.lengths, b.lengths);
    Vec lengths = first_lengths + _mm256_unpackhi_epi64(a.lengths, b.lengths);
    Vec bits = _mm256_unpacklo_epi64(a.bits, b.bits) |
               _mm256_sllv_epi64(_mm256_unpackhi_epi64(a.bits, b.bits), first_lengths);
    size_t apart = above_lanes(lengths, LONGEST_FIELD) != 0;
    packer->end[0] = a;
    packer->end[1] = b;
    packer->end[2 * apart] = (Fields){packed_in_order(bits), packed_in_order(lengths)};
    packer->end += 1 + apart;

    if (packer->end > packer->oldest + WAITING_FIELDS) write_oldest(packer);
}

INLINE size_t close_packer(Packer *packer, const uint8_t *stream)
{
    while (packer->oldest < packer->end) write_oldest(packer);
    return close_bits(&packer->writer, stream);
}

/* ---- VLC */

/* Residuals from 5 up differ only in their suffix, so a table by u shrinks to six entries and the one-bit
 * codes. */
INLINE VecU8 residual_table(const uint8_t table[U_CODES])
{
    return (VecU8)splat64((load_le64(table) & 0xFFFFFFFFFFFF) | (load_le64(table + U_CODES - 8) >> 48 << 48));
}

static size_t pack_vlc(const Steps *steps, Fields *list, uint8_t *stream)
{
    Packer packer = {{stream, VLC_START, VLC_START_BITS}, list, list};
    const EncoderCodes *codes = &jk_ht_encoder_codes;
    const VecU8 prefix = residual_table(codes->prefix), prefix_length = residual_table(codes->prefix_length);
    const VecU8 suffix = residual_table(codes->suffix), suffix_length = residual_table(codes->suffix_length);
    for (const Step *step = steps->step, *end = step + steps->count; step < end; step++) {
        Vec u = step->u, kind = add8(min8(u, constant8(5)), excess8(u, constant8(U_ONE_BIT)));
        Vec prefix_lengths = lookup_nibble(prefix_length, kind),
            suffix_lengths = lookup_nibble(suffix_length, kind);
        Vec suffixes = keep_if(suffix_lengths, lookup_nibble(suffix, kind) | excess8(u, constant8(5)));
        Vec prefix_sums = pair_sums8(prefix_lengths);
        Vec after_prefixes =
            _mm256_shuffle_epi8(constant64(0x8040201008040201), prefix_sums | constant16(0x8000));
        Vec u_bits = join8(lookup_nibble(prefix, kind), prefix_lengths) |
                     _mm256_mullo_epi16(join8(suffixes, suffix_lengths), after_prefixes);
        Vec u_lengths = add16(prefix_sums, pair_sums8(suffix_lengths));

        Vec n = _mm256_srli_epi16(step->info, 4) & constant8(7);
        Vec words = join8(step->codeword, n), word_lengths = pair_sums8(n);
        Vec bits[2], lengths[2];
        zip(words, u_bits, 2, bits);
        zip(word_lengths, u_lengths, 2, lengths);
        put_eight(&packer, join_words(bits[0], lengths[0]), join_words(bits[1], lengths[1]));
    }
    return close_packer(&packer, stream);
}

/* ---- MagSgn */

/* For the samples in the vector at `part` of a step, in lanes of their size. Zeros get a length too. */
INLINE Vec sample_lengths(const Step *step, int size, int part)
{
    VecU8 sample = byte_numbers() / (uint8_t)size, upper = (VecU8)(byte_numbers() % (uint8_t)size != 0);
    Vec quad = (Vec)(sample / 4 | upper), corner = (Vec)(((VecU8){0} + 1) << sample % 4);
    size_t at = (size_t)part * 8 / size;
    Vec bound =
        _mm256_shuffle_epi8(splat64(load_le64((const uint8_t *)step + offsetof(Step, bound) + at)), quad);
    Vec info =
        _mm256_shuffle_epi8(splat64(load_le64((const uint8_t *)step + offsetof(Step, info) + at)), quad);
    return add8(bound, _mm256_cmpeq_epi8(info & corner, corner));
}

/* `shallow`: the samples are bytes, and no field has eight bits. */
INLINE Fields sample_fields(const Step *step, const Vec *samples, int size, bool shallow, int part)
{
    const VecU8 low_bits = (VecU8)_mm256_set_epi64x(-1, 0x7F3F1F0F07030100, -1, 0x7F3F1F0F07030100);
    Vec x = samples[part], n = sample_lengths(step, size, part);
    if (size == 4) {
        n &= ~_mm256_srai_epi32(x, 31);
        return join_dwords(x & ~_mm256_sllv_epi32(~zeros(), n), n);
    }
    if (size == 2) {
        n &= ~_mm256_srai_epi16(x, 15);
        Vec in_each_byte = excess8(n | _mm256_slli_epi16(n, 8), constant16(8 << 8));
        return join_words(x & lookup_nibble(low_bits, in_each_byte), n);
    }
    n &= ~_mm256_cmpeq_epi8(x, zeros());
    Vec positive = _mm256_cmpgt_epi8(x, zeros()), less = add8(x, positive),
        masks = lookup_nibble(low_bits, n);
    Vec values = (add8(less, less) ^ _mm256_cmpgt_epi8(zeros(), x)) & masks;
    if (shallow) return join_words(join8(values, n), pair_sums8(n));
    /* low + high * 2^n is low + high + high * mask. */
    Vec raised = _mm256_mullo_epi16(_mm256_srli_epi16(values, 8), masks & constant16(255));
    return join_words(add16(pair_sums8(values), raised), pair_sums8(n));
}

INLINE size_t pack_magsgn(const Steps *steps, int size, bool shallow, Fields *list, uint8_t *stream)
{
    Packer packer = {{.next = stream}, list, list};
    for (int i = 0, count = steps->count; i < count; i++) {
        const Step *step = steps->step + i;
        const Vec *samples = samples_of_step(steps, i, size);
        unrolled_for (int part = 0; part < 4 * size; part += 2)
            put_eight(&packer, sample_fields(step, samples, size, shallow, part),
                      sample_fields(step, samples, size, shallow, part + 1));
    }
    return close_packer(&packer, stream);
}

void jk_ht_pack_fields(const Steps *steps, FieldSpace *space, Streams *streams)
{
    Fields *list = (Fields *)space;
    streams->vlc_bits = pack_vlc(steps, list, streams->vlc);
    uint8_t *magsgn = streams->magsgn;
    if (steps->planes < 7)
        streams->magsgn_bits = pack_magsgn(steps, 1, true, list, magsgn);
    else if (steps->sample_size == 1)
        streams->magsgn_bits = pack_magsgn(steps, 1, false, list, magsgn);
    else if (steps->sample_size == 2)
        streams->magsgn_bits = pack_magsgn(steps, 2, false, list, magsgn);
    else
        streams->magsgn_bits = pack_magsgn(steps, 4, false, list, magsgn);
}
