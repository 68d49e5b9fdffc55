/* The cleanup pass a quad at a time, for any block. */
#include "block/ht_encoder/rules.h"
#include "block/ht_encoder/segment.h"

/* Two rows in coding order: top and bottom of each column in turn. Zeros fill the last pair of quads, and
 * the exponents have a column of them on either side. */
typedef struct QuadRow {
    uint64_t values[2 * MAX_BLOCK_SIDE];
    uint8_t exponents[2 + 2 * MAX_BLOCK_SIDE + 2];
} QuadRow;

typedef struct Scratch {
    Streams streams;
    QuadRow rows[2];
} Scratch;
_Static_assert(sizeof(Scratch) <= HT_ENCODER_SCRATCH, "the scratch is too small");

typedef struct Coder {
    BitWriter magsgn, vlc;
    uint16_t *next_one;
    size_t events;
    unsigned left_rho;
} Coder;

/* Returns the OR of the magnitudes. */
INLINE uint64_t read_row(const void *samples, int width, int size, uint64_t *values, uint8_t *exponents)
{
    uint64_t all = 0;
    for (int x = 0; x < width; x++) {
        int64_t sample = load_integer(samples, x, size);
        uint64_t negative = sample < 0, magnitude = ((uint64_t)sample ^ -negative) + negative;
        uint64_t odd = odd_magnitude(magnitude);
        all |= magnitude;
        values[2 * x] = magsgn_value(odd, negative);
        exponents[2 * x] = 63 - __builtin_clzll(2 * odd + 1);
    }
    return all;
}

static uint64_t read_quad_row(const BlockSamples *block, int y, QuadRow *row)
{
    uint64_t all = 0;
    memset(row->exponents, 0, 2 + 2 * align_up(block->width, 4) + 2);
    for (int i = 0; i < 2 && y + i < block->height; i++) {
        const uint8_t *samples = (const uint8_t *)block->samples + (size_t)(y + i) * block->pitch;
        uint64_t *values = row->values + i;
        uint8_t *exponents = row->exponents + 2 + i;
        all |= block->sample_size == 2   ? read_row(samples, block->width, 2, values, exponents)
               : block->sample_size == 4 ? read_row(samples, block->width, 4, values, exponents)
                                         : read_row(samples, block->width, 8, values, exponents);
    }
    return all;
}

INLINE void put_event(Coder *coder, bool present, bool one)
{
    *coder->next_one = (uint16_t)coder->events;
    coder->next_one += present & one;
    coder->events += present;
}

INLINE void put_samples(Coder *coder, const uint64_t *values, QuadCode code)
{
    unsigned lengths[4];
    unrolled_for (int n = 0; n < 4; n++) lengths[n] = sample_length(code, n);
    if (LIKELY(4 * code.bound <= LONGEST_FIELD)) {
        uint64_t bits = 0;
        unrolled_for (int n = 3; n >= 0; n--) bits = bits << lengths[n] | low_bits(values[n], lengths[n]);
        put_bits(&coder->magsgn, bits, quad_length(code));
        return;
    }
    for (int n = 0; n < 4; n++) put_long_bits(&coder->magsgn, low_bits(values[n], lengths[n]), lengths[n]);
}

/* Sends all of a quad but its residual, which it returns. `above` is NULL in the first row. */
INLINE unsigned code_quad(Coder *coder, const QuadRow *row, const QuadRow *above, int quad)
{
    const uint8_t *e = row->exponents + 2 + 4 * quad;
    uint32_t exponents;
    memcpy(&exponents, e, sizeof exponents);
    const unsigned rho = quad_significance(exponents);
    QuadNeighbours around = first_row_neighbours(coder->left_rho);
    if (above) {
        const uint8_t *up = above->exponents + 2 + 4 * quad + 1;
        around = later_row_neighbours(coder->left_rho, MAX(up[-2], up[0]), MAX(up[2], up[4]));
    }
    coder->left_rho = rho;
    put_event(coder, !around.context, rho);
    if (!(around.context | rho)) return 0;

    unsigned top = MAX(MAX(e[0], e[1]), MAX(e[2], e[3]));
    QuadCode code = choose_quad_code(&jk_ht_encoder_codes, exponents, top, around);
    put_bits(&coder->vlc, code.entry & 0xFF, code.entry >> CODEWORD_LENGTH_SHIFT);
    put_samples(coder, row->values + 4 * quad, code);
    return code.residual;
}

INLINE void put_residuals(Coder *coder, unsigned a, unsigned b, bool first_row)
{
    bool has_event = first_row && a && b;
    if (has_event) put_event(coder, true, pair_is_large(a, b));
    uint32_t code = pair_code(&jk_ht_encoder_codes, a, b, has_event);
    put_bits(&coder->vlc, code >> 8, code & 255);
}

INLINE void code_quad_row(Coder *coder, const QuadRow *row, const QuadRow *above, int quads)
{
    coder->left_rho = 0;
    for (int quad = 0; quad < quads; quad += 2) {
        unsigned a = code_quad(coder, row, above, quad);
        unsigned b = quad + 1 < quads ? code_quad(coder, row, above, quad + 1) : 0;
        put_residuals(coder, a, b, !above);
    }
}

size_t jk_ht_encode_scalar(const BlockSamples *block, uint8_t *out, int *planes, void *scratch)
{
    Streams *streams = &((Scratch *)scratch)->streams;
    QuadRow *rows = ((Scratch *)scratch)->rows;
    Coder coder = {.magsgn = {.next = streams->magsgn},
                   .vlc = {streams->vlc, VLC_START, VLC_START_BITS},
                   .next_one = streams->mel_ones};
    int quads = (block->width + 1) / 2;
    uint64_t all = 0, in_row_above = 0;
    for (int y = 0; y < block->height; y += 2) {
        QuadRow *row = rows + y / 2 % 2;
        uint64_t in_row = read_quad_row(block, y, row);
        if (!(in_row | in_row_above))
            coder.events += quads;
        else if (!y)
            code_quad_row(&coder, row, NULL, quads);
        else
            code_quad_row(&coder, row, rows + (y / 2 - 1) % 2, quads);
        in_row_above = in_row;
        all |= in_row;
    }
    *planes = bit_length(all);
    if (!all) return 0;
    streams->magsgn_bits = close_bits(&coder.magsgn, streams->magsgn);
    streams->vlc_bits = close_bits(&coder.vlc, streams->vlc);
    streams->mel_events = coder.events;
    streams->mel_one_count = (size_t)(coder.next_one - streams->mel_ones);
    return jk_ht_write_segment_portable(streams, out);
}
