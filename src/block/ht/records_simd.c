/* MEL and VLC for one block at a time, in scalar code. */
#include "block/ht/quad_pairs.h"
#include "block/ht/stages.h"

/* `corners` holds corner_between for the row above, and is replaced with this row's. */
INLINE size_t read_row(Mel *mel, const uint8_t *vlc, size_t position, bool first_row, int quads,
                       uint8_t *restrict corners, uint8_t *restrict records)
{
    unsigned left = 0;
    for (int x = 0; x < quads; x += 2, corners += 2, records += 4) {
        unsigned above[2] = {0, 0};
        if (!first_row) above[0] = corners[0] | corners[1] << 2, above[1] = corners[1] | corners[2] << 2;
        if (!first_row && !(above[0] | above[1] | context_after(left)) && mel->run >= 4 && x + 1 < quads) {
            mel->run -= 4; /* two empty quads, within a run */
            memset(records, 0, 4);
            corners[0] = corners[1] = left = 0;
            continue;
        }
        QuadPair pair = read_quad_pair(&jk_ht_codes, mel, bits_at(vlc, position), first_row,
                                       above[0] | context_after(left), above[1], x + 1 < quads);
        position += pair.vlc_bits;
        memcpy(records, &pair.records, sizeof pair.records);
        corners[0] = corner_between(left, pair.first);
        corners[1] = corner_between(pair.first, pair.second);
        left = pair.second;
    }
    corners[0] = corner_between(left, 0);
    return position;
}

void jk_ht_scalar_records(const Cleanup *block, uint8_t *records, size_t pitch, uint8_t *scratch)
{
    enum { LONGEST_QUAD_BYTES = 3 };
    const uint8_t *suffix = block->data + block->magsgn_size, *end = suffix + block->suffix_size;
    uint8_t corners[MAX_BLOCK_SIDE / 2 + 1];
    int quads = block->quad_columns, quad_rows = block->quad_rows;

    /* With a row's worth of zeros after the bits, the position needs checking only between rows. */
    size_t vlc_bits = jk_ht_unstuff_backward(scratch, end, block->suffix_size, LENGTH_NIBBLE);
    memset(scratch + ceil_div(vlc_bits, 8) + UNSTUFFED_FILL, 0, (size_t)quads * LONGEST_QUAD_BYTES);
    Mel mel = open_mel(suffix, block->suffix_size);

    size_t position = read_row(&mel, scratch, LENGTH_NIBBLE_BITS, true, quads, corners, records);
    for (int y = 1; y < quad_rows; y++)
        position =
            read_row(&mel, scratch, MIN(position, vlc_bits), false, quads, corners, records + y * pitch);
}
