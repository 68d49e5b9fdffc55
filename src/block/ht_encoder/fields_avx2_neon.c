/* Packs VLC and MagSgn. Vectors join neighbouring fields as long as they fit 64 bits, and scalar code appends
 * the results. On x86, pext would do the joining, but is very slow on AMD before Zen 3. */
#include "block/ht_encoder/steps.h"
#include "simd/fields.h"

/* A field in each 64-bit lane. */
typedef struct Fields {
    Vec bits, lengths;
} Fields;

INLINE Fields join_dwords(Vec x, Vec n) { return (Fields){join32(x, n), pair_sums32(n)}; }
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
    if (UNLIKELY(any_above(fields->lengths, LONGEST_FIELD))) {
        for (int i = 0; i < VECTOR_BYTES; i += 8)
            put_long_bits(&packer->writer, load_le64(bits + i), lengths[i]);
        return;
    }
    unrolled_for (int i = 0; i < VECTOR_BYTES; i += 8)
        put_bits(&packer->writer, load_le64(bits + i), load_le64(lengths + i));
}

/* Adds two vectors of fields, as one if they are short enough. A branch on that would often be mispredicted.
 */
INLINE void put_fields(Packer *packer, Fields a, Fields b)
{
    Vec first_lengths = lanes_interleave(a.lengths, b.lengths, 8, 0);
    Vec lengths = first_lengths + lanes_interleave(a.lengths, b.lengths, 8, 1);
    Vec bits = lanes_interleave(a.bits, b.bits, 8, 0) |
               shift_qwords_left(lanes_interleave(a.bits, b.bits, 8, 1), first_lengths);
    size_t apart = any_above(lengths, LONGEST_FIELD);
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
        Vec after_prefixes = left_counts(prefix_sums);
        Vec u_bits = join8(lookup_nibble(prefix, kind), prefix_lengths) |
                     lanes_shift(join8(suffixes, suffix_lengths), after_prefixes);
        Vec u_lengths = add16(prefix_sums, pair_sums8(suffix_lengths));

        Vec n = shift_words_right(step->info, 4) & constant8(7);
        Vec words = join8(step->codeword, n), codeword_lengths = pair_sums8(n);
        Vec bits[2], lengths[2];
        zip(words, u_bits, 2, bits);
        zip(codeword_lengths, u_lengths, 2, lengths);
        put_fields(&packer, join_words(bits[0], lengths[0]), join_words(bits[1], lengths[1]));
    }
    return close_packer(&packer, stream);
}

/* ---- MagSgn */

/* For the samples in the vector at `part` of a step, in lanes of their size. Zeros get a length too. */
INLINE Vec sample_lengths(const Step *step, int size, int part)
{
    VecU8 sample = byte_positions() / (uint8_t)size, upper = (VecU8)(byte_positions() % (uint8_t)size != 0);
    Vec quad = (Vec)(sample / 4 | upper), corner = (Vec)(((VecU8){0} + 1) << sample % 4);
    size_t at = (size_t)part * VECTOR_DWORDS / size;
    Vec bound = lanes_lookup16(lanes_table8((const uint8_t *)step + offsetof(Step, bound) + at), quad);
    Vec info = lanes_lookup16(lanes_table8((const uint8_t *)step + offsetof(Step, info) + at), quad);
    return add8(bound, where_bit(info, corner));
}

/* `shallow`: the samples are bytes, and no field has eight bits. */
INLINE Fields sample_fields(const Step *step, const Vec *samples, int size, bool shallow, int part)
{
    Vec x = samples[part], n = sample_lengths(step, size, part);
    if (size == 4) {
        n &= ~shift_lanes_right(x, 31, 4);
        return join_dwords(x & ~shift_dwords_left(~zeros(), n), n);
    }
    if (size == 2) {
        n &= ~shift_lanes_right(x, 15, 2);
        Vec in_each_byte = excess8(n | shift_words_left(n, 8), constant16(8 << 8));
        return join_words(x & field_masks(in_each_byte, 0), n);
    }
    n &= ~where_equal(x, zeros());
    Vec less = add8(x, (Vec)((VecI8)x > 0));
    Vec values = (add8(less, less) ^ (Vec)((VecI8)x < 0)) & field_masks(n, 0);
    return join_words(shallow ? join8(values, n) : join_whole_bytes(values, n), pair_sums8(n));
}

INLINE size_t pack_magsgn(const Steps *steps, int size, bool shallow, Fields *list, uint8_t *stream)
{
    Packer packer = {{.next = stream}, list, list};
    for (int i = 0, count = steps->count; i < count; i++) {
        const Step *step = steps->step + i;
        const Vec *samples = samples_of_step(steps, i, size);
        unrolled_for (int part = 0; part < 4 * size; part += 2)
            put_fields(&packer, sample_fields(step, samples, size, shallow, part),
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
