/* From bit-planes across lanes to each block's rows of samples. */
#ifndef JK_CLASSIC_LANE_OUTPUT_H
#define JK_CLASSIC_LANE_OUTPUT_H

#include "block/classic/lane_passes.h"

enum {
    ARRAYS_PER_BYTE = 4, /* of LaneGrid.planes, for each byte of a sample */
    PIECE = 16,          /* the bytes of a row that one transposition gives each lane */
    PIECES = 8,          /* those gathered before a block is visited, so that it gets whole cache lines */
};

typedef struct {
    uint8_t *samples;
    uint32_t pitch, row_size;
    uint16_t height;
    uint16_t offset; /* of its lane's piece in a transposition */
} Target;

/* The blocks that take samples of one size. */
typedef struct {
    int count, width, height;
    Target blocks[LANES];
} Targets;

/* Transposes the 4x4 matrix of bit pairs that each lane has in four vectors. */
INLINE void transpose_pairs(Vec *v)
{
    unrolled_for (int distance = 2; distance; distance /= 2) {
        Vec low = splat8(distance == 2 ? 0x0F : 0x33);
        unrolled_for (int i = 0; i < 4; i++) {
            if (i & distance) continue;
            Vec a = v[i], b = v[i + distance];
            v[i] = lanes_merge(low, a, shift_words_left(b, 2 * distance));
            v[i + distance] = lanes_merge(low, shift_words_right(a, 2 * distance), b);
        }
    }
}

/* Transposes the 16x16 matrix that each 16 bytes of the vectors make up. */
INLINE void transpose_bytes(Vec *v)
{
    unrolled_for (int stage = 0; stage < 4; stage++) {
        Vec next[16];
        unrolled_for (int i = 0; i < 16; i++) next[i] = lanes_interleave(v[i / 2], v[8 + i / 2], 1, i % 2);
        copy_vectors(v, next, 16);
    }
}

/* Gives each row of a column `size` vectors, the bytes of its samples. The half bit goes under a sample's
 * last decoded bit, which is a plane higher if the lane is `unrefined` and its last pass did not visit it. */
INLINE void assemble_column(const LaneGrid *grid, ptrdiff_t i, int arrays, Vec unrefined, int size,
                            Vec (*rows)[PIECE], int first)
{
    Vec signs = grid->signs[i];
    unrolled_for (int byte = 0; byte < MIN(size, 8); byte++) { /* Clang unrolls only bounded loops */
        Vec v[4] = {0};
        int lowest = ARRAYS_PER_BYTE * byte;
        if (lowest < arrays) {
            const Vec *planes = grid->planes + lowest * grid->array_size + i;
            unrolled_for (int k = 0; k < 4; k++) {
                if (lowest + k < arrays) v[k] = planes[k * grid->array_size];
            }
            if (byte == 0)
                v[0] |= grid->significant[i] & ((unrefined & ~grid->visited[i]) ^ splat8(LOW_BITS));
            transpose_pairs(v);
        }
        unrolled_for (int row = 0; row < 4; row++) {
            /* The half bit stops the carry of a negation in the first byte. */
            Vec negative = ~lanes_not_negative(shift_words_left(signs, 6 - 2 * row));
            rows[row][first + byte] = sub8(v[row] ^ negative, byte ? zeros() : negative);
        }
    }
}

/* Rows are written in order, so what spills past the end of one is overwritten or lands in the slack. */
INLINE void write_pieces(const Targets *targets, int y, uint32_t start, Vec (*pieces)[4][PIECE])
{
    for (int k = 0; k < targets->count; k++) {
        Target to = targets->blocks[k];
        if (start >= to.row_size) continue;
        uint32_t left = to.row_size - start;
        for (int row = 0; row < MIN(to.height - y, 4); row++) {
            uint8_t *out = to.samples + (size_t)(y + row) * to.pitch + start;
            for (uint32_t piece = 0; piece < PIECES && piece * PIECE < left; piece++)
                memcpy(out + piece * PIECE, (const uint8_t *)pieces[piece][row] + to.offset, PIECE);
        }
    }
}

INLINE void write_targets(const LaneGrid *grid, const Targets *targets, int arrays, Vec unrefined, int size)
{
    int piece_columns = PIECE / size, span = PIECES * piece_columns;
    for (int y = 0; y < targets->height; y += 4) {
        /* From the right, so that a row's spill into the next never covers what has been written. */
        for (int x = (targets->width - 1) / span * span; x >= 0; x -= span) {
            Vec pieces[PIECES][4][PIECE];
            for (int piece = 0; piece < PIECES && x + piece * piece_columns < targets->width; piece++) {
                int first = x + piece * piece_columns, columns = MIN(targets->width - first, piece_columns);
                for (int column = 0; column < piece_columns; column++)
                    assemble_column(grid, y / 4 * grid->pitch + first + MIN(column, columns - 1), arrays,
                                    unrefined, size, pieces[piece], column * size);
                for (int row = 0; row < 4; row++) transpose_bytes(pieces[piece][row]);
            }
            write_pieces(targets, y, (uint32_t)(x * size), pieces);
        }
    }
}

/* `arrays` of grid->planes are in use. */
static NOINLINE void write_blocks(const LaneGrid *shared_grid, int arrays, Vec unrefined,
                                  const CodedBlock *blocks, int count, const DecodedBlock *out)
{
    const LaneGrid grid = *shared_grid;
    for (int size = 2, left = count; left; size *= 2) {
        Targets targets;
        targets.count = targets.width = targets.height = 0;
        for (int lane = 0; lane < count; lane++) {
            if (out[lane].sample_size != size) continue;
            targets.width = MAX(targets.width, blocks[lane].width);
            targets.height = MAX(targets.height, blocks[lane].height);
            targets.blocks[targets.count++] =
                (Target){out[lane].samples, out[lane].pitch, blocks[lane].width * size, blocks[lane].height,
                         lane % 16 * LANES + lane / 16 * PIECE};
        }
        left -= targets.count;
        if (size == 2)
            write_targets(&grid, &targets, arrays, unrefined, 2);
        else
            write_targets(&grid, &targets, arrays, unrefined, size);
    }
}

#endif
