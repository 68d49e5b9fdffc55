/* Packs VLC and MagSgn. Fields of up to eight bits are queued without the empty ones, then joined 64 at a
 * time. */
#include "block/ht_encoder/words_avx512.h"

/* ---- Queues of byte fields. Bits above a field's length may hold anything. */

typedef struct Queue {
    FieldSpace *space;
    size_t count;
} Queue;

INLINE void enqueue(Queue *queue, Vec bits, Vec lengths, uint64_t keep)
{
    store(queue->space->bits + queue->count, compress8(keep, bits));
    store(queue->space->lengths + queue->count, compress8(keep, lengths));
    queue->count += count_ones(keep);
}

/* Each puts the upper half of a lane right after the first n bits of its lower half. The double shifts take
 * only the low bits of a count, so the upper field's length does no harm. */
INLINE Vec join8(Vec x, Vec n)
{
    return _mm512_shldv_epi16(_mm512_srli_epi16(x, 8), _mm512_shrdv_epi16(zeros(), x, n), n);
}
INLINE Vec join16(Vec x, Vec n)
{
    return _mm512_shldv_epi32(_mm512_srli_epi32(x, 16), _mm512_shrdv_epi32(zeros(), x, n), n);
}
INLINE Vec join32(Vec x, Vec n)
{
    return _mm512_shldv_epi64(_mm512_srli_epi64(x, 32), _mm512_shrdv_epi64(zeros(), x, n), n);
}

/* A queue may hold signed samples in place of their bits. Shallow ones share their byte with their length. */
typedef enum { FIELDS, SAMPLES, SHALLOW_SAMPLES } QueueKind;
enum { SHALLOW_BITS = 5 };

INLINE void read_queue(const FieldSpace *space, size_t at, QueueKind kind, Vec *bits, Vec *lengths)
{
    Vec x = load(space->bits + at), twice = add8(x, x);
    if (kind == SHALLOW_SAMPLES) {
        VecU8 doubled = byte_positions() * 2 % (2 << SHALLOW_BITS);
        VecU8 negative = (VecU8)(doubled >= 1 << SHALLOW_BITS);
        *bits = _mm512_permutexvar_epi8(x, (Vec)(((doubled - 2) & ~negative) | (~doubled & negative)));
        *lengths = (Vec)((VecU16)x >> SHALLOW_BITS) & constant8(7);
        return;
    }
    uint64_t positive = _mm512_cmpgt_epi8_mask(x, zeros());
    *bits = kind == FIELDS ? x : _mm512_mask_sub_epi8(~twice, positive, twice, constant8(2));
    *lengths = load(space->lengths + at);
}

/* Eight joined fields have at least eight bits, so the byte that they start in is completed from the lane
 * before alone, and whole bytes can be compressed into the stream. */
INLINE size_t pack_queue(Queue queue, QueueKind kind, uint8_t *stream)
{
    /* Zero fields of one bit fill the last vector, and then push out the last byte. The sample 1 sends a
     * zero. */
    const size_t filled = align_up(queue.count + 8, VECTOR_BYTES);
    const int filler = kind == FIELDS ? 0 : kind == SAMPLES ? 1 : 1 << SHALLOW_BITS | 1;
    unrolled_for (int i = 0; i <= VECTOR_BYTES; i += VECTOR_BYTES) {
        store(queue.space->bits + queue.count + i, constant8(filler));
        if (kind != SHALLOW_SAMPLES) store(queue.space->lengths + queue.count + i, constant8(1));
    }
    const Vec eight_before = (Vec)((byte_positions() / 8 + byte_positions() % 8) * 8);
    Vec position = zeros(), last_lengths = zeros(), last_tops = zeros(), end = zeros();
    uint8_t *out = stream;
    for (size_t i = 0; i < filled; i += VECTOR_BYTES) {
        Vec x, n;
        read_queue(queue.space, i, kind, &x, &n);
        Vec n16 = pair_sums8(n);
        Vec bits = join32(join16(join8(x, n), n16), pair_sums16(n16)), lengths = sum_bytes(n);
        position += sum_bytes(_mm512_permutex2var_epi8(last_lengths, eight_before, lengths));
        Vec tops = _mm512_sllv_epi64(bits, constant64(64) - lengths), begin = position & constant64(7);
        Vec bytes = _mm512_shldv_epi64(bits, _mm512_alignr_epi64(tops, last_tops, 7), begin);
        end = begin + lengths;
        uint64_t whole = _mm512_testn_epi8_mask(_mm512_sllv_epi64(~zeros(), end), constant8(0x80));
        store(out, compress8(whole, bytes));
        out += count_ones(whole);
        last_lengths = lengths;
        last_tops = tops;
    }
    memset(out, 0, STREAM_ZEROS);
    return 8 * (size_t)(out - stream) + (size_t)end[7] % 8 - (filled - queue.count);
}

/* ---- VLC */

/* The U-VLC bits of each pair of quads, as two byte fields. */
INLINE void code_residuals(Vec u, Vec *bits, Vec *lengths)
{
    const EncoderCodes *codes = &jk_ht_encoder_codes;
    Vec prefix_lengths = lookup64(codes->prefix_length, u);
    Vec suffix_lengths = lookup64(codes->suffix_length, u);
    Vec prefixes = join8(lookup64(codes->prefix, u), prefix_lengths);
    Vec suffixes = join8(lookup64(codes->suffix, u), suffix_lengths);
    Vec total = pair_sums8(add8(prefix_lengths, suffix_lengths));
    *bits = prefixes | _mm512_sllv_epi16(suffixes, pair_sums8(prefix_lengths));
    VecU8 low_byte = byte_positions() & 14;
    *lengths = min8(excess8(_mm512_shuffle_epi8(total, (Vec)low_byte), constant16(8 << 8)), constant8(8));
}

static size_t pack_vlc(const Steps *steps, FieldSpace *space, uint8_t *stream)
{
    space->bits[0] = VLC_START;
    space->lengths[0] = VLC_START_BITS;
    Queue queue = {space, 1};
    for (const Step *step = steps->step, *end = step + steps->count; step < end; step++) {
        Vec u_bits, u_lengths, bits[2], lengths[2];
        code_residuals(step->u, &u_bits, &u_lengths);
        zip(step->codeword, u_bits, 2, bits);
        zip(_mm512_srli_epi16(step->info, 4) & constant8(7), u_lengths, 2, lengths);
        unrolled_for (int i = 0; i < 2; i++) enqueue(&queue, bits[i], lengths[i], nonzero_lanes(lengths[i]));
    }
    return pack_queue(queue, FIELDS, stream);
}

/* ---- MagSgn */

/* For the samples that fill the vector at `part` of a step, with the length in each of their bytes. Zeros get
 * one too. */
INLINE Vec sample_lengths(const Step *step, int size, int part)
{
    VecU8 sample = byte_positions() / (uint8_t)size;
    Vec quad = (Vec)(sample / 4 + (uint8_t)(part * 16 / size));
    Vec corner = (Vec)(((VecU8){0} + 1) << sample % 4);
    Vec bound = _mm512_permutexvar_epi8(quad, step->bound), info = _mm512_permutexvar_epi8(quad, step->info);
    return _mm512_mask_sub_epi8(bound, _mm512_test_epi8_mask(info, corner), bound, constant8(1));
}

static size_t pack_bytes(const Steps *steps, FieldSpace *space, uint8_t *stream)
{
    Queue queue = {space, 0};
    for (int i = 0, count = steps->count; i < count; i++) {
        const Vec *samples = samples_of_step(steps, i, 1);
        Step step = steps->step[i];
        unrolled_for (int part = 0; part < 4; part++) {
            Vec x = samples[part];
            enqueue(&queue, x, sample_lengths(&step, 1, part), _mm512_test_epi8_mask(x, x));
        }
    }
    return pack_queue(queue, SAMPLES, stream);
}

/* One compress in place of two. */
static size_t pack_shallow(const Steps *steps, FieldSpace *space, uint8_t *stream)
{
    const Vec sample_bits = constant8((1 << SHALLOW_BITS) - 1);
    Queue queue = {space, 0};
    for (int i = 0, count = steps->count; i < count; i++) {
        const Vec *samples = samples_of_step(steps, i, 1);
        Vec quads =
            _mm512_slli_epi16(steps->step[i].bound, SHALLOW_BITS) | (steps->step[i].info & constant8(15));
        unrolled_for (int part = 0; part < 4; part++) {
            Vec x = samples[part];
            Vec n = _mm512_permutexvar_epi8((Vec)(byte_positions() / 4 + (uint8_t)(16 * part)), quads);
            n = _mm512_mask_sub_epi8(n, _mm512_test_epi8_mask(n, constant32(0x08040201)), n,
                                     constant8(1 << SHALLOW_BITS));
            uint64_t keep = _mm512_test_epi8_mask(x, x);
            store(space->bits + queue.count, compress8(keep, (x & sample_bits) | (n & ~sample_bits)));
            queue.count += count_ones(keep);
        }
    }
    return pack_queue(queue, SHALLOW_SAMPLES, stream);
}

/* Each sample is cut into byte fields. */
static size_t pack_dwords(const Steps *steps, FieldSpace *space, uint8_t *stream)
{
    Queue queue = {space, 0};
    for (int i = 0, count = steps->count; i < count; i++) {
        const Vec *samples = samples_of_step(steps, i, 4);
        for (int part = 0; part < 16; part++) {
            Vec lengths = excess8(sample_lengths(steps->step + i, 4, part), constant32(0x18100800));
            lengths = min8(lengths, constant8(8)) & ~_mm512_srai_epi32(samples[part], 31);
            enqueue(&queue, samples[part], lengths, nonzero_lanes(lengths));
        }
    }
    return pack_queue(queue, FIELDS, stream);
}

void jk_ht_pack_fields(const Steps *steps, FieldSpace *space, Streams *streams)
{
    streams->vlc_bits = pack_vlc(steps, space, streams->vlc);
    streams->magsgn_bits = steps->planes < SHALLOW_BITS ? pack_shallow(steps, space, streams->magsgn)
                           : steps->sample_size == 1    ? pack_bytes(steps, space, streams->magsgn)
                           : steps->sample_size == 2    ? pack_words(steps, space, streams->magsgn)
                                                        : pack_dwords(steps, space, streams->magsgn);
}
