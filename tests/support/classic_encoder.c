#include "classic_encoder.h"

#include "block/classic/mq.h"

#include <stdlib.h>

/* ---- The MQ and raw coders ---- */

#define STATE_ROW(state, qe, after_mps, after_lps, swap) {qe, after_mps, after_lps, swap},
static const struct {
    uint16_t qe;
    uint8_t after_mps, after_lps, swap;
} states[MQ_STATE_COUNT] = {MQ_STATES(STATE_ROW)};

enum { CX_SIGN = 9, CX_REFINEMENT = 14, CX_RUN = 17, CX_UNIFORM = 18, CONTEXTS = 19 };

typedef struct {
    uint8_t *bytes; /* of the current segment */
    uint32_t length, a, c;
    int countdown;
    bool raw;
    uint8_t state[CONTEXTS], mps[CONTEXTS];
} Coder;

static void reset_contexts(Coder *coder)
{
    memset(coder->state, 0, sizeof coder->state);
    memset(coder->mps, 0, sizeof coder->mps);
    coder->state[0] = 4;
    coder->state[CX_RUN] = 3;
    coder->state[CX_UNIFORM] = 46;
}

static void start_segment(Coder *coder, bool raw)
{
    coder->bytes += coder->length;
    coder->length = coder->c = 0;
    coder->a = 0x8000;
    coder->countdown = raw ? 8 : 12;
    coder->raw = raw;
}

static bool after_ff(const Coder *coder) { return coder->length && coder->bytes[coder->length - 1] == 0xFF; }

static void emit_byte(Coder *coder)
{
    if (!after_ff(coder) && coder->c >> 27) {
        coder->bytes[coder->length - 1]++;
        coder->c &= 0x7FFFFFF;
    }
    int kept = after_ff(coder) ? 20 : 19;
    coder->bytes[coder->length++] = (uint8_t)(coder->c >> kept);
    coder->c &= (1u << kept) - 1;
    coder->countdown = 27 - kept;
}

static void put_raw(Coder *coder, bool bit)
{
    coder->c = 2 * coder->c + bit;
    if (--coder->countdown) return;
    coder->bytes[coder->length++] = (uint8_t)coder->c;
    coder->countdown = after_ff(coder) ? 7 : 8;
    coder->c = 0;
}

static void put_arithmetic(Coder *coder, int context, bool bit)
{
    int state = coder->state[context];
    uint32_t qe = states[state].qe;
    bool lps = bit != coder->mps[context];
    coder->a -= qe;
    if (lps == (coder->a < qe))
        coder->c += qe;
    else
        coder->a = qe;
    if (coder->a >= 0x8000) return;
    coder->state[context] = lps ? states[state].after_lps : states[state].after_mps;
    coder->mps[context] ^= lps && states[state].swap;
    while (coder->a < 0x8000) {
        coder->a *= 2;
        coder->c *= 2;
        if (!--coder->countdown) emit_byte(coder);
    }
}

static void put(Coder *coder, int context, bool bit)
{
    if (coder->raw)
        put_raw(coder, bit);
    else
        put_arithmetic(coder, context, bit);
}

static uint32_t end_segment(Coder *coder)
{
    if (coder->raw) {
        for (int left = coder->countdown; left > 0; left--) put_raw(coder, true);
    } else {
        uint32_t top = coder->c + coder->a;
        coder->c |= 0xFFFF;
        if (coder->c >= top) coder->c -= 0x8000;
        for (int i = 0; i < 2; i++) {
            coder->c <<= coder->countdown;
            emit_byte(coder);
        }
    }
    /* A decoder supplies trailing ones itself. */
    for (;;) {
        if (after_ff(coder)) coder->length--;
        if (coder->length < 2 || memcmp(coder->bytes + coder->length - 2, "\xFF\x7F", 2) != 0) break;
        coder->length -= 2;
    }
    return coder->length;
}

/* ---- Context modelling ---- */

typedef struct {
    int8_t sign; /* 0 until it is significant */
    bool visited, refined;
} Sample;

typedef struct {
    Coder coder;
    const CodedBlock *block;
    const int64_t *coefficients;
    int64_t *expected;
    int plane, last_plane;
    Sample samples[MAX_BLOCK_AREA];
} Encoder;

static Sample *sample_at(Encoder *encoder, int x, int y)
{
    return &encoder->samples[y * encoder->block->width + x];
}

static int neighbour_sign(Encoder *encoder, int x, int y, int dx, int dy)
{
    const CodedBlock *block = encoder->block;
    if (x + dx < 0 || x + dx >= block->width || y + dy < 0 || y + dy >= block->height) return 0;
    if (block->style & STYLE_CAUSAL && y % 4 + dy == 4) return 0;
    return sample_at(encoder, x + dx, y + dy)->sign;
}

/* How many of the two opposite neighbours in one direction are significant. */
static int pair_count(Encoder *encoder, int x, int y, int dx, int dy)
{
    return abs(neighbour_sign(encoder, x, y, dx, dy)) + abs(neighbour_sign(encoder, x, y, -dx, -dy));
}

static int pair_sign(Encoder *encoder, int x, int y, int dx, int dy)
{
    int sum = neighbour_sign(encoder, x, y, dx, dy) + neighbour_sign(encoder, x, y, -dx, -dy);
    return CLAMP(sum, -1, 1);
}

static int zero_context(Encoder *encoder, int x, int y)
{
    bool transposed = encoder->block->orientation == BAND_HL;
    int h = pair_count(encoder, x, y, !transposed, transposed),
        v = pair_count(encoder, x, y, transposed, !transposed);
    int d = pair_count(encoder, x, y, 1, 1) + pair_count(encoder, x, y, 1, -1);
    if (encoder->block->orientation == BAND_HH) {
        if (d >= 3) return 8;
        return d == 2 ? 6 + MIN(h + v, 1) : 3 * d + MIN(h + v, 2);
    }
    if (h == 2) return 8;
    if (h == 1) return v ? 7 : 5 + MIN(d, 1);
    return v ? 2 + v : MIN(d, 2);
}

/* Returns a sample's bit in the current plane, which the caller is about to code. */
static bool reveal_bit(Encoder *encoder, int x, int y)
{
    int i = y * encoder->block->width + x;
    int64_t value = encoder->coefficients[i], known = llabs(value) >> encoder->plane;
    if (known)
        encoder->expected[i] =
            (value < 0 ? -1 : 1) * ((2 * known + 1) << (encoder->plane - encoder->last_plane));
    return known & 1;
}

static void put_sign(Encoder *encoder, int x, int y)
{
    bool negative = encoder->coefficients[y * encoder->block->width + x] < 0;
    int leaning = 3 * pair_sign(encoder, x, y, 1, 0) + pair_sign(encoder, x, y, 0, 1);
    put(&encoder->coder, CX_SIGN + abs(leaning), negative ^ (leaning < 0 && !encoder->coder.raw));
    sample_at(encoder, x, y)->sign = negative ? -1 : 1;
}

static void put_significance(Encoder *encoder, int x, int y)
{
    bool bit = reveal_bit(encoder, x, y);
    put(&encoder->coder, zero_context(encoder, x, y), bit);
    if (bit) put_sign(encoder, x, y);
}

/* Returns how many of the column's four samples run mode has coded. */
static int put_run(Encoder *encoder, int x, int top)
{
    for (int y = top; y < top + 4; y++)
        if (sample_at(encoder, x, y)->sign || zero_context(encoder, x, y)) return 0;
    int run = 0;
    while (run < 4 && !reveal_bit(encoder, x, top + run)) run++;
    put(&encoder->coder, CX_RUN, run < 4);
    if (run == 4) return 4;
    put(&encoder->coder, CX_UNIFORM, run / 2);
    put(&encoder->coder, CX_UNIFORM, run % 2);
    put_sign(encoder, x, top + run);
    return run + 1;
}

static void put_column(Encoder *encoder, PassType type, int x, int top)
{
    int end = MIN(top + 4, encoder->block->height), y = top;
    if (type == PASS_CLEANUP && end == top + 4) y += put_run(encoder, x, top);
    for (; y < end; y++) {
        Sample *sample = sample_at(encoder, x, y);
        if (type == PASS_PROPAGATION) {
            sample->visited = !sample->sign && zero_context(encoder, x, y);
            if (sample->visited) put_significance(encoder, x, y);
        } else if (type == PASS_REFINEMENT && !sample->visited && sample->sign) {
            int context = sample->refined ? 2 : zero_context(encoder, x, y) > 0;
            put(&encoder->coder, CX_REFINEMENT + context, reveal_bit(encoder, x, y));
            sample->refined = true;
        } else if (type == PASS_CLEANUP && !sample->visited && !sample->sign) {
            put_significance(encoder, x, y);
        }
    }
}

void classic_encode(CodedBlock *block, const int64_t *coefficients, uint8_t *data, uint32_t *segment_lengths,
                    int64_t *expected)
{
    Encoder encoder = {.block = block, .coefficients = coefficients, .expected = expected};
    Coder *coder = &encoder.coder;
    coder->bytes = data;
    encoder.last_plane = block->planes - 1 - (block->passes + 1) / 3;
    memset(expected, 0, sizeof *expected * block->width * block->height);
    block->size = block->segment_count = 0;

    for (int pass = 0; pass < block->passes; pass++) {
        PassType type = PASS_TYPE(pass);
        encoder.plane = block->planes - 1 - (pass + 2) / 3;
        if (pass == 0 || block->style & STYLE_RESET) reset_contexts(coder);
        if (pass == 0 || classic_pass_ends_segment(block->style, pass - 1))
            start_segment(coder, block->style & STYLE_BYPASS && pass >= 10 && type != PASS_CLEANUP);
        for (int top = 0; top < block->height; top += 4)
            for (int x = 0; x < block->width; x++) put_column(&encoder, type, x, top);
        if (type == PASS_CLEANUP && block->style & STYLE_SEGMENTATION_SYMBOLS)
            for (int i = 0; i < 4; i++) put(coder, CX_UNIFORM, i % 2 == 0);
        if (pass + 1 == block->passes || classic_pass_ends_segment(block->style, pass))
            block->size += segment_lengths[block->segment_count++] = end_segment(coder);
    }
}
