/* From the symbols of a warp's patches to a string of tokens, or of raw bits. They are gathered in shared
 * memory, and leave it in whole chunks. */
#ifndef JK_CLASSIC_ENCODE_TOKENS_H
#define JK_CLASSIC_ENCODE_TOKENS_H

#include "gpu/kernels/classic_encode_patches.h"

/* A column has at most ten tokens. */
enum { STAGE_WORDS = (CHUNK + WARP_LANES * PATCH_COLUMNS * 10) / 4, CHUNK_WORDS = CHUNK / 4 };

typedef struct TokenWriter {
    LOCAL uint32_t *stage;
    GLOBAL uint32_t *tokens, *raw_bits;
    uint32_t staged; /* under a chunk, between calls */
    uint32_t chunks, raw_chunks;
} TokenWriter;

/* The decisions of a chunk, the first highest. */
INLINE uint32_t pack_decisions(LOCAL const uint32_t *chunk)
{
    uint32_t bits = 0;
    unrolled_for (int i = 0; i < CHUNK_WORDS; i++)
        bits = bits << 4 | (chunk[i] & 0x01010101U * TOKEN_DECISION) * (0x80402010U / TOKEN_DECISION) >> 28;
    return bits;
}

/* `count` more tokens have been put on the stage. */
INLINE void send_tokens(Warp w, PRIVATE TokenWriter *writer, uint32_t count, bool raw)
{
    LOCAL uint8_t *bytes = (LOCAL uint8_t *)writer->stage;
    const uint32_t chunks = (writer->staged + count) / CHUNK;
    writer->staged = (writer->staged + count) % CHUNK;
    warp_sync();
    if (raw)
        for (uint32_t i = w.lane; i < chunks; i += WARP_LANES)
            writer->raw_bits[writer->raw_chunks + i] = pack_decisions(writer->stage + i * CHUNK_WORDS);
    else
        for (uint32_t i = w.lane; i < chunks * CHUNK_WORDS; i += WARP_LANES)
            writer->tokens[writer->chunks * CHUNK_WORDS + i] = writer->stage[i];
    writer->raw_chunks += raw ? chunks : 0;
    writer->chunks += raw ? 0 : chunks;
    uint8_t rest = w.lane < writer->staged ? bytes[chunks * CHUNK + w.lane] : 0;
    warp_sync();
    if (w.lane < writer->staged) bytes[w.lane] = rest;
}

INLINE LOCAL uint8_t *next_token(PRIVATE const TokenWriter *writer)
{
    return (LOCAL uint8_t *)writer->stage + writer->staged;
}

/* Byte j of word k becomes the token of sample 8j + k. `slices` starts with that of the decisions. */
INLINE void expand_tokens(PRIVATE uint32_t *tokens, PRIVATE const PatchWord *slices, int base,
                          int context_bits)
{
    unrolled_for (int k = 0; k < 8; k++) tokens[k] = 0;
    unrolled_for (int k = 0; k <= context_bits; k++) tokens[2 + k] = slices[k];
    transpose_bits(tokens, 8);
    unrolled_for (int k = 0; k < 8; k++) tokens[k] += 0x01010101U * TOKEN_CONTEXT * (uint32_t)base;
}

INLINE void stage_patch(LOCAL uint8_t *out, PRIVATE const PatchWord *symbols, PassType type)
{
    uint32_t own[8], signs[8];
    expand_tokens(own, symbols + OWN_DECISION, own_base(type), own_context_bits(type));
    expand_tokens(signs, symbols + SIGN_DECISION, CONTEXT_SIGN, 3);
    unrolled_for (int sample = 0; sample < 4 * PATCH_COLUMNS; sample++) {
        unrolled_for (int k = 0; k < 3; k++) {
            if (type != PASS_CLEANUP || sample % 4 || !(symbols[HEAD_PRESENT] >> (sample + k) & 1)) continue;
            *out++ = (uint8_t)((k ? CONTEXT_UNIFORM : CONTEXT_RUN) * (uint32_t)TOKEN_CONTEXT |
                               (symbols[HEAD_DECISION] >> (sample + k) & 1) * TOKEN_DECISION);
        }
        if (symbols[OWN_PRESENT] >> sample & 1) *out++ = (uint8_t)(own[sample % 8] >> sample / 8 * 8);
        if (symbols[SIGN_PRESENT] >> sample & 1) *out++ = (uint8_t)(signs[sample % 8] >> sample / 8 * 8);
    }
}

/* Slices that the type of pass lacks are 0. */
INLINE void write_tokens(Warp w, PRIVATE TokenWriter *writer, PRIVATE const PatchWord *symbols, PassType type,
                         bool raw)
{
    uint32_t count = count_bits(symbols[OWN_PRESENT]) + count_bits(symbols[SIGN_PRESENT]) +
                     count_bits(symbols[HEAD_PRESENT]);
    uint32_t end = warp_scan(w, count);
    if (count) stage_patch(next_token(writer) + (end - count), symbols, type);
    send_tokens(w, writer, warp_shuffle(w, end, WARP_LANES - 1), raw);
}

INLINE void write_segmentation_symbol(Warp w, PRIVATE TokenWriter *writer)
{
    if (w.lane < 4)
        next_token(writer)[w.lane] = (uint8_t)(CONTEXT_UNIFORM * TOKEN_CONTEXT +
                                               (SEGMENTATION_SYMBOL >> (3 - w.lane) & 1) * TOKEN_DECISION);
    send_tokens(w, writer, 4, false);
}

/* After a stop of the MQ coder, or the end of a raw segment. */
INLINE void fill_chunk(Warp w, PRIVATE TokenWriter *writer, bool raw)
{
    const uint32_t count = raw ? raw_padding_bits(writer->staged) : CHUNK - writer->staged;
    for (uint32_t i = w.lane; i < count; i += WARP_LANES)
        next_token(writer)[i] = (uint8_t)(raw ? i % 2 * TOKEN_DECISION : (uint32_t)TOKEN_STOPS);
    send_tokens(w, writer, count, raw);
}

#endif
