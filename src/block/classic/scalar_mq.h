/* The MQ decoder for one block at a time. A decision has no branch that depends on its outcome. */
#ifndef JK_CLASSIC_SCALAR_MQ_H
#define JK_CLASSIC_SCALAR_MQ_H

#include "block/classic/mq_contexts.h"
#include "block/classic/streams.h"

enum { REGISTER_SHIFT = 48 }; /* the 16 bits of A and C that a decision sees are at the top of 64 */

typedef struct {
    const uint8_t *next, *tail;
} Stream;

typedef struct {
    uint64_t a, c;
    int spare; /* stream bits in `c` below its top 16 */
    Stream *stream;
} Coder;

INLINE void consume(Coder *coder, int bits)
{
    coder->c <<= bits;
    coder->spare -= bits;
    if (UNLIKELY(coder->spare < 0)) {
        Stream *stream = coder->stream;
        coder->c |= load_be64(stream->next) >> 16 << -coder->spare;
        coder->spare += STREAM_PIECE_BITS;
        stream->next += MIN(STREAM_PIECE_BITS / 8, stream->tail - stream->next);
    }
}

/* Raw bits are read from the top of `c`, and the MQ code value starts one bit below it. */
INLINE Coder start_coder(Stream *stream, bool raw)
{
    Coder coder = {(uint64_t)0x8000 << REGISTER_SHIFT, 0, 0, stream};
    consume(&coder, raw ? 16 : 15);
    return coder;
}

INLINE unsigned read_raw(Coder *coder)
{
    unsigned bit = (unsigned)(coder->c >> 63);
    consume(coder, 1);
    return bit;
}

/* Compilers turn `?:` into a branch here, which would mispredict. */
INLINE uint64_t select_bits(uint64_t mask, uint64_t set, uint64_t clear)
{
    return clear ^ ((set ^ clear) & mask);
}

INLINE unsigned decide(Coder *coder, Context *context)
{
    Context now = *context;
    uint64_t qe = (uint64_t)now << REGISTER_SHIFT, rest = coder->a - qe;
    unsigned state = now >> 16;
    uint64_t lower = -(uint64_t)(coder->c < qe), lps = lower ^ -(uint64_t)(rest < qe);
    uint64_t a = select_bits(lower, qe, rest);

    /* An MPS renormalises, and so adapts, exactly when A - Qe has lost its top bit. */
    uint64_t after_mps = select_bits((uint64_t)((int64_t)rest >> 63), now, successors[state].after_mps);
    *context = (Context)select_bits(lps, successors[state].after_lps, after_mps);

    coder->c = MIN(coder->c, coder->c - qe);
    int shift = __builtin_clzll(a);
    coder->a = a << shift;
    consume(coder, shift);
    return (state ^ (unsigned)lps) & 1;
}

INLINE unsigned decide_uniform(Coder *coder, int bits)
{
    unsigned value = 0;
    for (int i = 0; i < bits; i++) {
        Context uniform = fresh_context[MQ_UNIFORM];
        value = 2 * value + decide(coder, &uniform);
    }
    return value;
}

/* Takes up to `limit` decisions at once, as long as they are zeros that do not renormalise. */
INLINE unsigned skip_zeros(Coder *coder, Context context, unsigned limit)
{
    uint32_t qe = context & 0xFFFF;
    uint32_t room = (uint32_t)(MIN(coder->a & INT64_MAX, coder->c) >> REGISTER_SHIFT);
    unsigned count = context >> 16 & 1 ? 0 : MIN(room / qe, limit);
    coder->a -= (uint64_t)(count * qe) << REGISTER_SHIFT;
    coder->c -= (uint64_t)(count * qe) << REGISTER_SHIFT;
    return count;
}

#endif
