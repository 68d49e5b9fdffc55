/* Packs MagSgn for samples of two bytes. Few of them are zero, so they are joined where they are, a quad to
 * each 64 bits. */
#ifndef JK_HT_ENCODER_WORDS_AVX512_H
#define JK_HT_ENCODER_WORDS_AVX512_H

#include "block/ht_encoder/steps.h"

/* What the 8 vectors of a step of words need to know. Shifts and rotations ignore the upper bits of a count,
 * so one vector serves several, loaded from a byte further on for each. */
typedef struct WordPlan {
    Vec lengths[4];              /* of the samples, for two vectors each */
    Vec rotation, end;           /* of the quads, for all eight; `end` is a bit position */
    uint8_t fills[VECTOR_BYTES]; /* a bit for each quad that completes 64 bits of the stream */
} WordPlan;

/* Adds each byte to all that follow it. */
INLINE Vec running_sums8(Vec x)
{
    unrolled_for (int bits = 8; bits < 64; bits *= 2) x = add8(x, _mm512_slli_epi64(x, bits));
    Vec totals_before =
        _mm512_maskz_permutexvar_epi8(0x7F3F1F0F07030100, (Vec)(byte_positions() % 8 * 8 + 7), x);
    return add8(x, _mm512_shuffle_epi8(sum_bytes(totals_before), (Vec)(byte_positions() & 8)));
}

/* `position` is in every byte, modulo 256. */
INLINE void plan_words(const Step *step, Vec *position, WordPlan *plan)
{
    const VecU8 at = byte_positions();
    Vec n[4];
    unrolled_for (int i = 0; i < 4; i++) {
        Vec bound = _mm512_maskz_mov_epi8(_mm512_test_epi8_mask(step->rho, constant8(1 << i)), step->bound);
        n[i] = _mm512_mask_sub_epi8(bound, _mm512_test_epi8_mask(step->info, constant8(1 << i)), bound,
                                    constant8(1));
    }
    Vec right = add8(n[2], n[3]), length = add8(add8(n[0], n[1]), right);
    Vec sums = running_sums8(length), end = add8(sums, *position);
    *position = add8(*position, _mm512_permutexvar_epi8(constant8(63), sums));
    uint64_t fills = _mm512_cmplt_epu8_mask(end & constant8(63), length);
    memcpy(plan->fills, &fills, sizeof fills);
    const Vec transposed = (Vec)(at / 8 + at % 8 * 8);
    plan->end = _mm512_permutexvar_epi8(transposed, end);
    plan->rotation = _mm512_permutexvar_epi8(transposed, sub8(end, right) ^ constant8(32));

    /* Two corners share a byte on the way. Every length gets 16 added, which join_quads wants. */
    Vec left_pairs = n[0] | _mm512_slli_epi16(n[1], 4), right_pairs = n[2] | _mm512_slli_epi16(n[3], 4);
    unrolled_for (int i = 0; i < 4; i++) {
        VecU8 from = at / 8 + at % 2 * 8 + at / 4 % 2 * 64 + (uint8_t)(16 * i);
        Vec pairs = _mm512_permutex2var_epi8(left_pairs, (Vec)from, right_pairs);
        plan->lengths[i] = (_mm512_srlv_epi16(pairs, constant32(4 << 16)) & constant8(15)) | constant8(16);
    }
}

/* Moves fields towards the middle of each 32 bits and then of each 64, where they meet. */
INLINE Vec join_quads(Vec values, Vec lengths)
{
    Vec raised = _mm512_shrdv_epi16(zeros(), values, lengths);
    Vec columns = _mm512_mask_blend_epi16(0xAAAAAAAA, raised, _mm512_shldv_epi16(zeros(), raised, lengths));
    return _mm512_rolv_epi32(columns, _mm512_madd_epi16(lengths, constant64(0x00000001FFFF0000)));
}

/* Quads rotated to their bit position do not overlap within 64 bits of the stream, so those are the XOR of a
 * run of them. The running XOR is stored wherever 64 bits fill up, and the differences are the stream. */
static inline size_t pack_words(const Steps *steps, FieldSpace *space, uint8_t *stream)
{
    WordPlan *plans = (WordPlan *)space->lengths;
    const int count = steps->count;
    Vec position = zeros();
    for (int i = 0; i < count; i++) plan_words(steps->step + i, &position, plans + i);

    uint64_t *const start = (uint64_t *)space->bits + 8, *next = start;
    /* The XORs of each lane's last one, two and four quads, and of all. */
    Vec last_ones = zeros(), last_twos = zeros(), last_fours = zeros(), total = zeros();
    start[-1] = 0;
    for (int i = 0; i < count; i++) {
        const WordPlan *plan = plans + i;
        const Vec *samples = samples_of_step(steps, i, 2);
        unrolled_for (int part = 0; part < 8; part++) {
            Vec quads = join_quads(samples[part], load((const uint8_t *)&plan->lengths[part / 2] + part % 2));
            Vec ones = _mm512_rolv_epi64(quads, load((const uint8_t *)&plan->rotation + part));
            Vec twos = ones ^ _mm512_alignr_epi64(ones, last_ones, 7);
            Vec fours = twos ^ _mm512_alignr_epi64(twos, last_twos, 6);
            total ^= fours ^ _mm512_alignr_epi64(fours, last_fours, 4);
            Vec wrapped = _mm512_shldv_epi64(zeros(), ~zeros(), load((const uint8_t *)&plan->end + part));
            store(next, compress64(plan->fills[part], total ^ (ones & wrapped)));
            next += count_ones(plan->fills[part]);
            last_ones = ones;
            last_twos = twos;
            last_fours = fours;
        }
    }
    total = _mm512_permutexvar_epi64(constant64(7), total);
    store(next, total);
    for (const uint64_t *word = start; word <= next; word += 8)
        store(stream + 8 * (word - start), load(word) ^ load(word - 1));
    memset(stream + 8 * (next + 1 - start), 0, STREAM_ZEROS);
    return 64 * (size_t)(next - start) + (size_t)(position[0] & 63);
}

#endif
