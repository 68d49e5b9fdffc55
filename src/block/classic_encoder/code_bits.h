/* A growing string of bits without stuffing, the first bit highest, that carries can be added to. */
#ifndef JK_CLASSIC_CODE_BITS_H
#define JK_CLASSIC_CODE_BITS_H

#include "base/common.h"
#include "block/classic_encoder/symbols.h"

enum { MAX_APPENDED_BITS = 47 };

typedef struct {
    uint8_t *start;
    uint64_t length; /* in bits */
    uint64_t recent; /* its last bits; at least 15 of them are right */
} CodeBits;

INLINE void store_big_endian(uint8_t *p, uint64_t value)
{
    value = __builtin_bswap64(value);
    memcpy(p, &value, sizeof value);
}

static inline CodeBits start_code_bits(uint8_t *room)
{
    memset(room, 0, (size_t)2 * CODE_MARGIN);
    return (CodeBits){room + CODE_MARGIN, 0, 0};
}

/* Bit `count` of `bits` is a carry into the string so far. The last whole byte is written again, so that a
 * carry seldom has to go further. */
INLINE void append_code_bits(CodeBits *code, uint64_t bits, unsigned count)
{
    uint8_t *at = code->start + code->length / 8 - 1;
    unsigned kept = 8 + code->length % 8;
    uint64_t sum = ((code->recent & ((1u << kept) - 1)) << count) + bits;
    code->recent = sum;
    code->length += count;
    store_big_endian(at, sum << (64 - kept - count));
    if (UNLIKELY(sum >> (kept + count)))
        while (++*--at == 0) {
        }
}

/* At least 57 bits from `position` on, at the top. */
INLINE uint64_t code_bits_at(const uint8_t *start, int64_t position)
{
    return load_be64(start + (position >> 3)) << (position & 7);
}

#endif
