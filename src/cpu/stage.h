/* The inverse wavelet of one component, line by line. Each stage holds a few rows of its four bands and pulls
 * more on demand: three from code-blocks, and LL from the next coarser stage. Rows and columns go in pairs.
 */
#ifndef JK_STAGE_H
#define JK_STAGE_H

#include "cpu/band_reader.h"

enum { MOST_MIRRORED = 8 };

typedef struct Stage {
    const Level *level;
    struct Stage *coarser; /* NULL if `base` reads the LL band */
    BandReader details, base;
    Rect need, pairs;
    RowRing ring;
    size_t half_size; /* in bytes, of one band's row */
    uint8_t *history;
    int64_t next, filled; /* band rows: the next to be lifted, and the end of those in the ring */
    int mirror_count;
    struct {
        ptrdiff_t to, from;
    } mirrors[MOST_MIRRORED];
} Stage;

static inline int stage_count(const SetInput *input) { return MAX(input->level_count - 1, 1); }

/* Sets up stage_count stages, the finest first, to give `need`. Returns the memory that they take. */
size_t jk_shape_stages(const TaskContext *task, Stage *stage, const SetInput *input, Rect need);
/* Gives them that memory, and returns its end. */
uint8_t *jk_place_stages(const TaskContext *task, Stage *stage, uint8_t *memory);
void jk_close_stages(const TaskContext *task, Stage *stage);

/* Lifts the rows before the first that is needed. */
void jk_prime_stage(const TaskContext *task, Stage *stage);

/* Returns how many pairs of rows can now be had, which is at least one. */
int jk_fill_stage(const TaskContext *task, Stage *stage);

/* Some columns of the next pairs of rows. */
typedef struct Patch {
    uint8_t *data;
    size_t pitch;
} Patch;

/* `first_pair` counts from the stage's first, in whole vectors. Returns `to`, or where the rows already are.
 */
Patch jk_lift_stage(const TaskContext *task, const Stage *stage, int row_pairs, int64_t first_pair,
                    int64_t pairs, Patch to);

static inline void advance_stage(Stage *stage, int row_pairs)
{
    stage->next += stage->level->index ? row_pairs : 2 * row_pairs;
}

#endif
