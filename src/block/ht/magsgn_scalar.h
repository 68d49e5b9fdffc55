/* MagSgn a quad at a time, for any depth. */
#ifndef JK_HT_MAGSGN_SCALAR_H
#define JK_HT_MAGSGN_SCALAR_H

#include "block/ht/stages.h"
#include "block/ht/tiles.h"

typedef struct ScalarRow {
    const uint8_t *magsgn;
    size_t position;
    uint8_t *kappas, *out[2];
    float half_step;
    RefinementRow refinement;
} ScalarRow;

INLINE void store_sample(const ScalarRow *row, SampleFormat format, int x, int y, int64_t value)
{
    if (format == SAMPLES_F32)
        ((float *)row->out[y])[x] = (float)value * row->half_step;
    else
        store_integer(row->out[y], x, (int)format_size(format), value);
}

/* Both bitmaps of the quad at column x, moved to the first place in their tile. */
INLINE uint32_t quad_refinement(RefinementRow row, int x)
{
    uint32_t tile;
    memcpy(&tile, row.tiles + (x & -TILE_COLUMNS), sizeof tile);
    return tile >> (x % TILE_COLUMNS * STRIPE_ROWS + row.shift) & 0x00330033;
}

/* Reads the four samples of the quad at column x, whose exponents are at most `bound`. */
INLINE void read_quad(ScalarRow *row, SampleFormat format, int x, unsigned states, unsigned bound,
                      bool one_window, bool refined)
{
    uint32_t bitmaps = refined ? quad_refinement(row->refinement, x) : 0;
    uint64_t window = bits_at(row->magsgn, row->position);
    unrolled_for (int n = 0; n < 4; n++) {
        unsigned state = states >> 2 * n & 3;
        uint64_t significant = -(uint64_t)(state != SAMPLE_ZERO);
        unsigned count = (bound - (state >> 1)) & significant;
        if (!one_window)
            window = low_bits(bits_at(row->magsgn, row->position), 32) |
                     bits_at(row->magsgn, row->position + 32) << 32;
        uint64_t v = low_bits(window, count) | (uint64_t)(state == SAMPLE_IMPLIED_1) << count;
        window >>= count;
        row->position += count;

        uint64_t magnitude = (counts_halves(format) ? (v | 1) + 2 : (v >> 1) + 1) & significant, sign = v & 1;
        if (refined) {
            uint32_t own = bitmaps >> (n / 2 * STRIPE_ROWS + n % 2), found = own & 1,
                     bit = own >> TILE_SAMPLES & 1;
            magnitude = ((2 * ((v | 1) + bit) + row->refinement.base) & significant) + found * FOUND_HALVES;
            sign |= found & bit;
        }
        store_sample(row, format, x + n / 2, n % 2, (int64_t)((magnitude ^ -sign) + sign));
        if (n % 2) row->kappas[x + n / 2] = (uint8_t)(KAPPA_BIAS + bit_length(v | 2) - 1);
    }
}

/* Returns false if the block is damaged, and then writes zeros. */
INLINE bool read_scalar_row(Reader *reader, size_t offset, size_t pitch, bool refined, SampleFormat format)
{
    enum { ONE_WINDOW_LIMIT = 57 / 4 };
    uint8_t *out = reader->rows + offset;
    ScalarRow row = {reader->magsgn, reader->position, reader->kappas, {out, out + pitch}, reader->half_step};
    const uint8_t *records = next_records(reader);
    if (refined) row.refinement = next_refinement(reader);
    unsigned own = 0, limit = reader->limit;
    int width = reader->width, x = 0;
    for (size_t end = reader->end; x < width && row.position <= end; x += 2) {
        unsigned states = records[x], u = records[x + 1], before = own;
        own = row.kappas[x + 1];
        if (!states && !(refined && quad_refinement(row.refinement, x))) {
            unrolled_for (int n = 0; n < 4; n++) store_sample(&row, format, x + n / 2, n % 2, 0);
            memset(row.kappas + x, LOWEST_KAPPA, 2);
            continue;
        }
        unsigned after = row.kappas[x + 2 < width ? x + 2 : x],
                 kappa = MAX(MAX(before, row.kappas[x]), MAX(own, after));
        unsigned bound = MIN(u, (u + kappa) & 0xFF);
        if (UNLIKELY(bound > limit)) break;
        if (LIKELY(bound <= ONE_WINDOW_LIMIT))
            read_quad(&row, format, x, states, bound, true, refined);
        else
            read_quad(&row, format, x, states, bound, false, refined);
    }
    reader->position = (uint32_t)row.position;
    if (LIKELY(x >= width && row.position <= reader->end)) return true;
    for (int y = 0; y < 2; y++) memset(row.out[y], 0, align_up(width, 2) * format_size(format));
    abandon(reader);
    return false;
}

#endif
