/* One lane's MQ encoder. A token has no branch, and the code value grows only once in a stride of them. */
#ifndef JK_CLASSIC_ENCODE_MQ_H
#define JK_CLASSIC_ENCODE_MQ_H

#include "gpu/kernels/classic_encode_jobs.h"

/* ---- The code value: words whose first bit is the highest, after a margin of zeros ---- */

typedef struct CodeValue {
    GLOBAL uint32_t *words;
    uint32_t length;     /* in bits */
    uint32_t last, rest; /* the last whole word, which is not yet stored; the bits after it, under a carry */
} CodeValue;

enum { MOST_APPENDED_BITS = 31 };

INLINE CodeValue start_code_value(GLOBAL uint8_t *room)
{
    CodeValue code = {(GLOBAL uint32_t *)(room + CODE_MARGIN), 0, 0, 0};
    code.words[-2] = 0;
    return code;
}

/* Bit `count` of `bits` is a carry. */
INLINE void append_to_code(PRIVATE CodeValue *code, uint32_t bits, uint32_t count)
{
    const uint32_t held = code->length % 32 + count;
    const uint64_t sum = ((uint64_t)code->rest << count) + bits;
    GLOBAL uint32_t *last = code->words + code->length / 32 - 1;
    code->length += count;
    code->rest = (uint32_t)sum;
    if (held < 32) return;
    const uint64_t word = sum >> (held - 32);
    const uint32_t carry = (uint32_t)(word >> 32);
    *last = code->last + carry;
    if (UNLIKELY(code->last + carry < carry))
        while (++*--last == 0) {
        }
    code->last = (uint32_t)word;
    code->rest &= (1U << (held - 32)) - 1;
}

/* 96 zeros push all out, and leave something for every read near the end. */
INLINE void finish_code_value(PRIVATE CodeValue *code)
{
    for (int i = 0; i < 4; i++) append_to_code(code, 0, 24);
}

/* ---- Tokens ---- */

enum { CONTEXT_PITCH = 4 * WARP_LANES };

typedef struct MqEncoder {
    uint32_t a, c; /* times 2^REGISTER_SHIFT */
    LOCAL const EncodingTables *tables;
    LOCAL uint8_t *contexts; /* the lane's first */
    CodeValue code;
} MqEncoder;

INLINE LOCAL uint32_t *context_of(PRIVATE const MqEncoder *mq, uint32_t token)
{
    return (LOCAL uint32_t *)(mq->contexts +
                              (token & (0x100 - TOKEN_CONTEXT)) * (CONTEXT_PITCH / TOKEN_CONTEXT));
}

INLINE void reset_contexts(PRIVATE const MqEncoder *mq)
{
    unrolled_for (uint32_t i = 0; i < CONTEXT_COUNT; i++)
        *context_of(mq, i * TOKEN_CONTEXT) = mq->tables->fresh[i];
}

INLINE void start_mq_segment(PRIVATE MqEncoder *mq)
{
    mq->a = (uint32_t)MQ_START_INTERVAL << REGISTER_SHIFT, mq->c = 0;
}

/* Takes A and the contexts through a stride, and notes what each token does to C. A context is loaded before
 * the one in front of it is stored, so that only the lookup of a change lies between two tokens. Choices are
 * arithmetic, since nvcc would put off that lookup until it knows that the context adapts. */
INLINE void narrow_interval(PRIVATE MqEncoder *mq, TokenStride stride, PRIVATE uint32_t *addends,
                            PRIVATE uint32_t *shifts)
{
    uint32_t token = stride.words[0];
    LOCAL uint32_t *slot = context_of(mq, token);
    uint32_t context = *slot;
    unrolled_for (int i = 0; i < STRIDE; i++) {
        const uint32_t next_token = stride.words[(i + 1) / 4 % 4] >> (i + 1) % 4 * 8;
        LOCAL uint32_t *next_slot = context_of(mq, next_token);
        const uint32_t next_context = *next_slot, offset = (context & 0x7FFF) | (token & TOKEN_DECISION);
        const uint32_t change =
            *(LOCAL const uint32_t *)((LOCAL const uint8_t *)mq->tables->changes + offset);

        const uint32_t qe = context & 0xFFFFU << REGISTER_SHIFT, rest = mq->a - qe;
        const uint32_t takes_lower = (uint32_t)((int32_t)((rest - qe) ^ context ^ token << 29) >> 31);
        const uint32_t a = (qe & takes_lower) | (rest & ~takes_lower);
        addends[i] = qe & ~takes_lower;
        shifts[i] = (uint32_t)(31 - bit_length32(a));
        mq->a = a << shifts[i];

        context += ((0x7FFFFFFF - a) >> 30) * change;
        *slot = context;
        context = next_slot == slot ? context : next_context;
        token = next_token, slot = next_slot;
    }
}

/* `count` tokens that shift by `total` in all. Going backwards makes each one multiplication. */
INLINE void add_to_code(PRIVATE MqEncoder *mq, PRIVATE const uint32_t *addends,
                        PRIVATE const uint32_t *shifts, int count, uint32_t total)
{
    uint64_t sum = 0;
    uint32_t weight = 1;
    unrolled_for (int i = count - 1; i >= 0; i--) {
        weight <<= shifts[i];
        sum += (uint64_t)addends[i] * weight;
    }
    sum += (uint64_t)mq->c * weight;
    mq->c = (uint32_t)sum & 0x7FFFFFFF;
    append_to_code(&mq->code, (uint32_t)(sum >> 31), total);
}

INLINE void code_stride(PRIVATE MqEncoder *mq, TokenStride stride)
{
    uint32_t addends[STRIDE], shifts[STRIDE], total = 0;
    narrow_interval(mq, stride, addends, shifts);
    unrolled_for (int i = 0; i < STRIDE; i++) total += shifts[i];
    if (LIKELY(total <= MOST_APPENDED_BITS))
        add_to_code(mq, addends, shifts, STRIDE, total);
    else
        unrolled_for (int i = 0; i < STRIDE; i += 2)
            add_to_code(mq, addends + i, shifts + i, 2, shifts[i] + shifts[i + 1]);
}

/* ---- Blocks ---- */

/* Where a lane is among its block's stops. It counts them itself, since a load would hold up the warp. */
typedef struct StopCursor {
    GLOBAL Stop *stop;
    uint32_t pass, passes, style;
    bool measured;
} StopCursor;

/* Goes on to a stop of the MQ coder, or to the end. */
INLINE void seek_stop(PRIVATE StopCursor *at)
{
    for (; at->pass < at->passes; at->pass++) {
        if (!pass_has_stop(at->style, at->passes, at->measured, at->pass)) continue;
        if (!pass_is_raw(at->style, at->pass)) return;
        at->stop++;
    }
}

INLINE void pass_stop(PRIVATE MqEncoder *mq, PRIVATE StopCursor *at)
{
    at->stop->position = mq->code.length + REGISTER_BITS;
    at->stop->top = (uint16_t)((mq->c + mq->a) >> REGISTER_SHIFT);
    if (pass_is_flushed(at->style, at->passes, at->pass)) {
        append_to_code(&mq->code, flushed_register(mq->c >> REGISTER_SHIFT, at->style), REGISTER_BITS);
        start_mq_segment(mq);
    }
    if (at->style & STYLE_RESET) reset_contexts(mq);
    at->stop++, at->pass++;
    seek_stop(at);
}

typedef struct CoderShared {
    EncodingTables tables;
    uint32_t contexts[CONTEXT_COUNT * WARP_LANES];
} CoderShared;

/* The record of an idle lane has no passes. */
INLINE void code_tokens(Warp w, LOCAL CoderShared *shared, TokenRecord record)
{
    StopCursor at = {(GLOBAL Stop *)(w.scratch + record.stops), 0, record.passes, record.style,
                     record.measured != 0};
    MqEncoder mq = {0, 0, &shared->tables, (LOCAL uint8_t *)(shared->contexts + w.lane), {0, 0, 0, 0}};
    GLOBAL const TokenStride *next =
        (GLOBAL const TokenStride *)(w.scratch + (record.code + code_lead(at.passes)));
    TokenStride first = {{0}}, second = {{0}};
    if (at.passes) mq.code = start_code_value(w.scratch + record.code), first = next[0], second = next[1];
    start_mq_segment(&mq);
    reset_contexts(&mq);
    seek_stop(&at);

    /* The vote brings the lanes together again after a stop. */
    while (warp_ballot(w, at.pass < at.passes)) {
        if (at.pass == at.passes) continue;
        next += 2;
        const TokenStride next_first = next[0], next_second = next[1];
        code_stride(&mq, first);
        code_stride(&mq, second);
        if (second.words[3] >> 24 & TOKEN_STOPS) pass_stop(&mq, &at);
        first = next_first, second = next_second;
    }
    if (at.passes) finish_code_value(&mq.code);
}

#endif
