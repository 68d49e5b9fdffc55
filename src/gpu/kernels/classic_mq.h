/* One lane's MQ decoder. A decision has no branch and reads no bytes: its caller tops the register up. */
#ifndef JK_KERNELS_CLASSIC_MQ_H
#define JK_KERNELS_CLASSIC_MQ_H

#include "gpu/kernels/classic_tables.h"

/* The register has 96 bits, which nearly always last for a patch. A decision sees the top 16, so it can be
 * made while at most MQ_SPARE_BITS are vacant. */
enum { MQ_SPARE_BITS = 80, MQ_UNIFORM_SHIFT = 2 };

typedef struct MqDecoder {
    uint32_t a, c; /* in the top 16 bits */
    uint64_t below_c;
    uint32_t vacant; /* the register's low bits that the stream has yet to fill */

    GLOBAL const uint8_t *upload;
    uint32_t next, end; /* the segment's unread bytes there */
    uint64_t fetched;   /* the two words from that of `next` on, loaded long before they are needed */
    uint32_t byte_bits; /* those of the next byte: 7 after 0xFF */
    uint32_t bits_read, bits_made_up;
} MqDecoder;

INLINE void mq_fetch(PRIVATE MqDecoder *mq)
{
    GLOBAL const uint32_t *words = (GLOBAL const uint32_t *)(mq->upload + (mq->next & ~3U));
    mq->fetched = (uint64_t)words[1] << 32 | words[0];
}

/* The code value starts one bit below the top. */
INLINE MqDecoder mq_start(GLOBAL const uint8_t *upload, uint32_t start, uint32_t end)
{
    MqDecoder mq = {0x80000000U, 0, 0, MQ_SPARE_BITS + 15, upload, start, end, 0, 8, 0, 0};
    mq_fetch(&mq);
    return mq;
}

/* Leaves under 60 bits vacant, since five bytes or more were fetched. Ones follow a segment's end. */
INLINE void mq_top_up(PRIVATE MqDecoder *mq)
{
    uint64_t bytes = mq->fetched >> 8 * (mq->next % 4), bits = 0;
    uint32_t stop = MIN(mq->end, MIN((mq->next & ~3U) + 8, mq->next + mq->vacant / 8)), count = 0;
    for (; mq->next < stop; mq->next++, bytes >>= 8) {
        uint32_t byte = (uint32_t)bytes & 0xFF;
        if (mq->byte_bits == 7 && byte > 0x8F) { /* a marker */
            mq->end = mq->next;
            break;
        }
        bits = (bits << mq->byte_bits) + byte; /* a set stuffed bit is a carry */
        count += mq->byte_bits;
        mq->byte_bits = byte == 0xFF ? 7 : 8;
    }
    mq_fetch(mq);
    uint32_t ones = mq->next == mq->end && count < 40 ? MIN(mq->vacant, 40U) - count : 0;
    bits = ((bits + 1) << ones) - 1;
    mq->bits_read += count, mq->bits_made_up += ones;
    mq->vacant -= count + ones;
    uint64_t low = bits << mq->vacant;
    mq->below_c += low;
    mq->c += (uint32_t)(bits >> 1 >> (63 - mq->vacant)) + (mq->below_c < low);
}

/* Whether decoding has come to the piece of the stream in which the segment ends. */
INLINE bool mq_is_in_last_piece(MqDecoder mq, bool raw)
{
    uint32_t seen = mq.bits_read + mq.bits_made_up + mq.vacant + raw - MQ_SPARE_BITS;
    uint32_t piece_end = (seen + STREAM_PIECE_BITS - 1) / STREAM_PIECE_BITS * STREAM_PIECE_BITS;
    while (mq.next < mq.end && mq.bits_read < piece_end) {
        mq.vacant = MQ_SPARE_BITS;
        mq_top_up(&mq);
    }
    return mq.bits_read < piece_end;
}

INLINE void mq_consume(PRIVATE MqDecoder *mq, uint32_t bits)
{
    mq->c = (uint32_t)(((uint64_t)mq->c << 32 | mq->below_c >> 32) << bits >> 32);
    mq->below_c <<= bits;
    mq->vacant += bits;
}

INLINE bool mq_read_raw(PRIVATE MqDecoder *mq, bool wanted)
{
    mq_consume(mq, wanted);
    return mq->c >> 31;
}

typedef struct MqOutcome {
    bool is_lps, adapts;
} MqOutcome;

/* Does nothing if `qe` is 0. */
INLINE MqOutcome mq_split(PRIVATE MqDecoder *mq, uint32_t qe)
{
    uint32_t rest = mq->a - qe, c = mq->c, a = c < qe ? qe : rest;
    MqOutcome outcome = {(c < qe) != (rest < qe), a < 0x80000000U};
    uint32_t shift = (uint32_t)(32 - bit_length32(a));
    mq->a = a << shift;
    mq->c = MIN(c, c - qe);
    mq_consume(mq, shift);
    return outcome;
}

/* The result is inverted if `flip` is 1. A lane that wants no decision goes through the motions,
 * changes nothing, and gets junk. */
INLINE bool mq_decide(PRIVATE MqDecoder *mq, LOCAL const ContextTables *tables, PRIVATE uint32_t *context,
                      uint32_t flip, bool wanted)
{
    uint32_t now = *context;
    uint64_t successors =
        *(LOCAL const uint64_t *)((LOCAL const uint8_t *)tables->successors + (now & SUCCESSORS_OFFSET));
    MqOutcome outcome = mq_split(mq, now & (wanted ? 0xFFFF0000U : 0));
    uint32_t successor = outcome.is_lps ? (uint32_t)(successors >> 32) : (uint32_t)successors;
    *context = outcome.adapts ? successor : now;
    return (bool)((now ^ flip) & 1) != outcome.is_lps;
}

INLINE uint32_t mq_decide_uniform(PRIVATE MqDecoder *mq, int bits)
{
    uint32_t value = 0;
    unrolled_for (int i = 0; i < bits; i++)
        value = 2 * value + mq_split(mq, (uint32_t)MQ_UNIFORM_QE << 16).is_lps;
    return value;
}

#endif
