#include "ht_encoder.h"

#include "block/ht/cxtvlc.h"

#include <stdlib.h>

typedef enum { FORWARD, FORWARD_HIGH_BIT_FIRST, BACKWARD } StreamKind;

typedef struct Stream {
    StreamKind kind;
    uint8_t bytes[HT_LONGEST_BLOCK];
    int size, used; /* finished bytes, and bits of `partial` */
    unsigned partial, previous;
} Stream;

typedef struct Encoder {
    const int64_t *samples;
    int width, height, shift;
    Stream magsgn, mel, vlc;
    int mel_state, mel_zeros;
} Encoder;

static void start_stream(Stream *stream, StreamKind kind)
{
    stream->kind = kind;
    stream->size = stream->used = 0;
    stream->partial = 0;
    stream->previous = kind == BACKWARD ? 0xFF : 0;
}

static void finish_byte(Stream *stream)
{
    stream->previous = stream->bytes[stream->size++] = (uint8_t)stream->partial;
    stream->partial = 0;
    stream->used = stream->kind == FORWARD_HIGH_BIT_FIRST && stream->previous == 0xFF;
}

static void put_bit(Stream *stream, unsigned bit)
{
    stream->partial |= bit << (stream->kind == FORWARD_HIGH_BIT_FIRST ? 7 - stream->used : stream->used);
    bool stuffed = stream->kind == BACKWARD ? stream->previous > 0x8F && stream->partial == 0x7F
                                            : stream->kind == FORWARD && stream->previous == 0xFF;
    if (++stream->used == 8 - stuffed) finish_byte(stream);
}

static void put_bits(Stream *stream, uint64_t bits, int count)
{
    for (int i = 0; i < count; i++) put_bit(stream, bits >> i & 1);
}

static uint8_t *append(uint8_t *out, const Stream *stream)
{
    for (int i = 0; i < stream->size; i++)
        *out++ = stream->bytes[stream->kind == BACKWARD ? stream->size - 1 - i : i];
    return out;
}

static void put_mel_event(Encoder *encoder, bool one)
{
    static const int exponents[] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5};
    int exponent = exponents[encoder->mel_state];
    if (!one && ++encoder->mel_zeros < 1 << exponent) return;
    put_bit(&encoder->mel, !one);
    while (one && exponent--) put_bit(&encoder->mel, encoder->mel_zeros >> exponent & 1);
    encoder->mel_zeros = 0;
    encoder->mel_state = one ? MAX(encoder->mel_state - 1, 0) : MIN(encoder->mel_state + 1, 12);
}

static bool inside(const Encoder *encoder, int x, int y)
{
    return x >= 0 && x < encoder->width && y >= 0 && y < encoder->height;
}

static int64_t sample_at(const Encoder *encoder, int x, int y)
{
    return inside(encoder, x, y) ? encoder->samples[y * encoder->width + x] : 0;
}

static uint64_t mu_at(const Encoder *encoder, int x, int y)
{
    return (uint64_t)llabs(sample_at(encoder, x, y)) >> encoder->shift;
}

static int exponent_at(const Encoder *encoder, int x, int y)
{
    uint64_t mu = mu_at(encoder, x, y);
    return mu ? bit_length(2 * mu - 1) : 0;
}

static bool either_significant(const Encoder *encoder, int x, int y, int other_x, int other_y)
{
    return mu_at(encoder, x, y) || mu_at(encoder, other_x, other_y);
}

static int context_of(const Encoder *encoder, int x, int y)
{
    if (y == 0)
        return either_significant(encoder, x - 2, 0, x - 2, 1) + 2 * !!mu_at(encoder, x - 1, 0) +
               4 * !!mu_at(encoder, x - 1, 1);
    return either_significant(encoder, x - 1, y - 1, x, y - 1) +
           2 * either_significant(encoder, x - 1, y, x - 1, y + 1) +
           4 * either_significant(encoder, x + 1, y - 1, x + 2, y - 1);
}

/* `at_bound` is the samples whose exponent is U, if u > 0. Where several rows fit, any is valid. */
static CxtVlcRow choose_codeword(int table, int context, int rho, int at_bound)
{
    static uint32_t chosen[2][CXTVLC_CONTEXTS][16][16];
    uint32_t *digits = &chosen[table][context][rho][at_bound];
    for (size_t i = 0; !*digits; i++) {
        CxtVlcRow row = cxtvlc_row(cxtvlc_rows[i]);
        if (row.table == table && row.context == context && row.rho == rho && row.u_off == !!at_bound &&
            row.e_1 == (at_bound & row.e_k))
            *digits = cxtvlc_rows[i];
    }
    return cxtvlc_row(*digits);
}

/* Writes all of a quad but its residual u, which it returns. */
static int put_quad(Encoder *encoder, int x, int y)
{
    int rho = 0, largest = 0, above = 0, at_bound = 0, exponents[4];
    for (int n = 0; n < 4; n++) {
        exponents[n] = exponent_at(encoder, x + n / 2, y + n % 2);
        rho |= !!exponents[n] << n;
        largest = MAX(largest, exponents[n]);
        above = MAX(above, exponent_at(encoder, x - 1 + n, y - 1));
    }
    int kappa = rho & (rho - 1) ? MAX(above - 1, 1) : 1, bound = MAX(kappa, largest);
    for (int n = 0; n < 4; n++) at_bound |= (bound > kappa && exponents[n] == bound) << n;

    int context = context_of(encoder, x, y);
    if (!context) put_mel_event(encoder, rho);
    if (!context && !rho) return 0;
    CxtVlcRow row = choose_codeword(y > 0, context, rho, at_bound);
    put_bits(&encoder->vlc, row.codeword, row.length);
    for (int n = 0; n < 4; n++) {
        uint64_t mu = mu_at(encoder, x + n / 2, y + n % 2);
        bool negative = sample_at(encoder, x + n / 2, y + n % 2) < 0;
        if (mu) put_bits(&encoder->magsgn, 2 * (mu - 1) + negative, bound - (row.e_k >> n & 1));
    }
    return bound - kappa;
}

typedef struct Field {
    int value, bits;
} Field;

typedef struct Residual {
    Field parts[3]; /* prefix, suffix, extension */
} Residual;

static Residual residual_code(int u)
{
    if (u <= 2) return (Residual){{{u, u}}};
    if (u <= 4) return (Residual){{{4, 3}, {u - 3, 1}}};
    if (u <= 32) return (Residual){{{0, 3}, {u - 5, 5}}};
    return (Residual){{{0, 3}, {28 + (u - 33) % 4, 5}, {(u - 33) / 4, 4}}};
}

static void put_residuals(Encoder *encoder, bool first_row, int first, int second)
{
    bool joint = first_row && first && second, large = joint && MIN(first, second) > 2;
    if (joint) put_mel_event(encoder, large);
    Residual codes[2] = {residual_code(first - 2 * large), residual_code(second - 2 * large)};
    if (joint && !large && first > 2) codes[1] = (Residual){{{second - 1, 1}}};
    for (int part = 0; part < 3; part++)
        for (int i = 0; i < 2; i++)
            put_bits(&encoder->vlc, codes[i].parts[part].value, codes[i].parts[part].bits);
}

/* The last bytes of MEL and VLC become one where they agree. */
static void finish_mel_and_vlc(Encoder *encoder)
{
    Stream *mel = &encoder->mel, *vlc = &encoder->vlc;
    if (encoder->mel_zeros) put_bit(mel, 1);
    if (!mel->used && !vlc->used) return;
    unsigned both = mel->partial | vlc->partial;
    unsigned conflicts =
        ((both ^ mel->partial) & 0xFF00 >> mel->used) | ((both ^ vlc->partial) & ((1 << vlc->used) - 1));
    if (!conflicts && both != 0xFF && vlc->size > 1)
        mel->partial = both;
    else
        finish_byte(vlc);
    finish_byte(mel);
}

static uint32_t encode_cleanup(Encoder *encoder, uint8_t *out)
{
    start_stream(&encoder->magsgn, FORWARD);
    start_stream(&encoder->mel, FORWARD_HIGH_BIT_FIRST);
    start_stream(&encoder->vlc, BACKWARD);
    encoder->mel_state = encoder->mel_zeros = 0;
    encoder->vlc.bytes[encoder->vlc.size++] = 0xFF;
    put_bits(&encoder->vlc, 15, 4);

    for (int y = 0; y < encoder->height; y += 2) {
        for (int x = 0; x < encoder->width; x += 4) {
            int first = put_quad(encoder, x, y);
            put_residuals(encoder, y == 0, first, x + 2 < encoder->width ? put_quad(encoder, x + 2, y) : 0);
        }
    }
    while (encoder->magsgn.used) put_bit(&encoder->magsgn, 1);
    encoder->magsgn.size -= encoder->magsgn.previous == 0xFF;
    finish_mel_and_vlc(encoder);

    uint8_t *end = append(append(append(out, &encoder->magsgn), &encoder->mel), &encoder->vlc);
    int suffix = encoder->mel.size + encoder->vlc.size;
    end[-1] = (uint8_t)(suffix >> 4);
    end[-2] = (uint8_t)((end[-2] & 0xF0) | (suffix & 15));
    return (uint32_t)(end - out);
}

/* `halves` is not 0 where a sample is significant so far. */
static bool has_significant_neighbour(const Encoder *encoder, const int64_t *halves, int x, int y,
                                      bool causal)
{
    for (int j = y - 1; j <= y + !(causal && y % 4 == 3); j++)
        for (int i = x - 1; i <= x + 1; i++)
            if (inside(encoder, i, j) && halves[j * encoder->width + i]) return true;
    return false;
}

/* The four columns of a stripe from (left, top). */
static void refine_group(const Encoder *encoder, Stream *sigprop, Stream *magref, int64_t *halves, int left,
                         int top, bool causal)
{
    unsigned signs = 0;
    int sign_count = 0;
    for (int n = 0; n < 16; n++) {
        int x = left + n / 4, y = top + n % 4;
        if (!inside(encoder, x, y)) continue;
        int64_t sample = sample_at(encoder, x, y);
        bool old = mu_at(encoder, x, y);
        if (old ? !magref : !has_significant_neighbour(encoder, halves, x, y, causal)) continue;
        put_bit(old ? magref : sigprop, sample & 1);
        if (!old && sample) signs |= (unsigned)(sample < 0) << sign_count++;
        halves[y * encoder->width + x] = 2 * sample + (sample > 0) - (sample < 0);
    }
    put_bits(sigprop, signs, sign_count);
}

static uint32_t encode_refinement(Encoder *encoder, uint8_t *out, int64_t *halves, int passes, bool causal)
{
    Stream *sigprop = &encoder->magsgn, *magref = &encoder->vlc;
    start_stream(sigprop, FORWARD);
    start_stream(magref, BACKWARD);
    for (int y = 0; y < encoder->height; y += 4)
        for (int x = 0; x < encoder->width; x += 4)
            refine_group(encoder, sigprop, passes > 2 ? magref : NULL, halves, x, y, causal);
    if (sigprop->used || sigprop->previous == 0xFF || !sigprop->size) finish_byte(sigprop);
    if (magref->used) finish_byte(magref);
    return (uint32_t)(append(append(out, sigprop), magref) - out);
}

void ht_encode_block(HtEncoded *out, const int64_t *samples, int width, int height, int passes, bool causal)
{
    static Encoder encoder;
    encoder.samples = samples;
    encoder.width = width;
    encoder.height = height;
    encoder.shift = passes > 1;
    for (int i = 0; i < width * height; i++) {
        int64_t mu = llabs(samples[i]) >> encoder.shift, halves = mu ? (2 * mu + 1) << encoder.shift : 0;
        out->halves[i] = samples[i] < 0 ? -halves : halves;
    }
    out->lengths[0] = encode_cleanup(&encoder, out->data);
    out->lengths[1] = 0;
    if (passes > 1)
        out->lengths[1] =
            encode_refinement(&encoder, out->data + out->lengths[0], out->halves, passes, causal);
}
