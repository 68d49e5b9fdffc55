/* From the symbols of a warp's patches to a string of tokens, or of raw bits. They are gathered in shared
 * memory, and leave it in whole chunks. */
#ifndef JK_CLASSIC_ENCODE_TOKENS_H
#define JK_CLASSIC_ENCODE_TOKENS_H

#include "gpu/kernels/classic_encode_patches.h"

/* A column has at most ten tokens. */
enum {
    MOST_STAGED_CHUNKS = WARP_LANES * PATCH_COLUMNS * 10 / CHUNK,
    STAGE_STRIDES = (MOST_STAGED_CHUNKS + 1) * CHUNK_STRIDES
};

typedef struct TokenWriter {
    LOCAL TokenStride *stage;
    GLOBAL TokenStride *tokens;
    GLOBAL uint32_t *raw_bits;
    uint32_t staged; /* under a chunk, between calls */
    uint32_t chunks, raw_chunks;
} TokenWriter;

/* The decisions of a chunk, the first highest. */
INLINE uint32_t pack_decisions(LOCAL const TokenStride *chunk)
{
    uint32_t bits = 0;
    unrolled_for (int i = 0; i < CHUNK / 4; i++)
        bits =
            bits << 4 |
            (chunk[i / 4].words[i % 4] & 0x01010101U * TOKEN_DECISION) * (0x80402010U / TOKEN_DECISION) >> 28;
    return bits;
}

/* `count` more tokens have been put on the stage. */
INLINE void send_tokens(Warp w, PRIVATE TokenWriter *writer, uint32_t count, bool raw)
{
    LOCAL uint8_t *bytes = (LOCAL uint8_t *)writer->stage;
    const uint32_t chunks = (writer->staged + count) / CHUNK;
    writer->staged = (writer->staged + count) % CHUNK;
    warp_sync();
    if (raw) {
        unrolled_for (uint32_t first = 0; first < MOST_STAGED_CHUNKS; first += WARP_LANES)
            if (first + w.lane < chunks)
                writer->raw_bits[writer->raw_chunks + first + w.lane] =
                    pack_decisions(writer->stage + (first + w.lane) * CHUNK_STRIDES);
    } else {
        GLOBAL TokenStride *to = writer->tokens + (writer->chunks * CHUNK_STRIDES + w.lane);
        unrolled_for (uint32_t first = 0; first < MOST_STAGED_CHUNKS * CHUNK_STRIDES; first += WARP_LANES)
            if (first + w.lane < chunks * CHUNK_STRIDES) to[first] = writer->stage[first + w.lane];
    }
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

INLINE LOCAL uint8_t *stage_sample(LOCAL uint8_t *out, PRIVATE const uint32_t *tokens, Patches present,
                                   int sample)
{
    if (present >> sample & 1) *out++ = (uint8_t)(tokens[sample % 8] >> sample / 8 * 8);
    return out;
}

INLINE void stage_refinement(LOCAL uint8_t *out, PRIVATE const PatchWord *symbols)
{
    uint32_t own[8];
    expand_tokens(own, symbols + OWN_DECISION, own_base(PASS_REFINEMENT), own_context_bits(PASS_REFINEMENT));
    unrolled_for (int sample = 0; sample < 4 * PATCH_COLUMNS; sample++)
        out = stage_sample(out, own, symbols[OWN_PRESENT], sample);
}

INLINE uint8_t head_token(uint32_t context, uint32_t decisions)
{
    return (uint8_t)(context * TOKEN_CONTEXT + (decisions & 1) * TOKEN_DECISION);
}

/* Of a propagation or a cleanup. Many columns are empty, or runs that go on, in all lanes at once. */
INLINE void stage_significance(LOCAL uint8_t *out, PRIVATE const PatchWord *symbols)
{
    uint32_t own[8], signs[8];
    expand_tokens(own, symbols + OWN_DECISION, own_base(PASS_CLEANUP), own_context_bits(PASS_CLEANUP));
    expand_tokens(signs, symbols + SIGN_DECISION, CONTEXT_SIGN, 3);
    unrolled_for (int top = 0; top < 4 * PATCH_COLUMNS; top += 4) {
        const uint32_t heads = symbols[HEAD_PRESENT] >> top, decisions = symbols[HEAD_DECISION] >> top;
        if (heads & 1) *out++ = head_token(CONTEXT_RUN, decisions);
        if (!((symbols[OWN_PRESENT] | symbols[SIGN_PRESENT]) >> top & 0xF)) continue;
        if (heads & 2) {
            *out++ = head_token(CONTEXT_UNIFORM, decisions >> 1);
            *out++ = head_token(CONTEXT_UNIFORM, decisions >> 2);
        }
        unrolled_for (int sample = top; sample < top + 4; sample++) {
            out = stage_sample(out, own, symbols[OWN_PRESENT], sample);
            out = stage_sample(out, signs, symbols[SIGN_PRESENT], sample);
        }
    }
}

/* Slices that the type of pass lacks are 0. */
INLINE void write_tokens(Warp w, PRIVATE TokenWriter *writer, PRIVATE const PatchWord *symbols, PassType type,
                         bool raw)
{
    uint32_t count = count_bits(symbols[OWN_PRESENT]) + count_bits(symbols[SIGN_PRESENT]) +
                     count_bits(symbols[HEAD_PRESENT]);
    uint32_t end = warp_scan(w, count);
    if (type == PASS_REFINEMENT)
        stage_refinement(next_token(writer) + (end - count), symbols);
    else
        stage_significance(next_token(writer) + (end - count), symbols);
    send_tokens(w, writer, warp_shuffle(w, end, WARP_LANES - 1), raw);
}

INLINE void write_segmentation_symbol(Warp w, PRIVATE TokenWriter *writer)
{
    if (w.lane < 4)
        next_token(writer)[w.lane] = head_token(CONTEXT_UNIFORM, SEGMENTATION_SYMBOL >> (3 - w.lane));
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
