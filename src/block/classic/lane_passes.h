/* The three coding passes, with every lane at the same sample of its own block.
 *
 * One byte describes the four samples of a stripe's column, with a pair of bits for each, so bitwise logic
 * models a whole column of every block at once. Unless said otherwise, the two bits of a pair are equal. */
#ifndef JK_CLASSIC_LANE_PASSES_H
#define JK_CLASSIC_LANE_PASSES_H

#include "block/classic/lane_mq.h"

enum { LOW_BITS = 0x55, HIGH_BITS = 0xAA };

typedef struct {
    Vec zero[ZERO_CONTEXTS], sign[SIGN_CONTEXTS], refinement[REFINEMENT_CONTEXTS], run;
} LaneContexts;

/* Arrays with a vector for each column of each stripe. */
typedef struct {
    ptrdiff_t pitch;
    Vec *significant; /* this and the next have a border of zeros */
    Vec *signs;       /* the low bit for positive, the high bit for negative */
    Vec *visited;     /* by this plane's propagation pass */
    Vec *refined;
    Vec *planes; /* one array for every two bit-planes, from the half bit up */
    ptrdiff_t array_size;
} LaneGrid;

typedef struct {
    LaneStreams streams;
    LaneTables tables;
    LaneCoder coder;
    LaneContexts contexts;
    Vec is_hl, is_hh; /* masks */
    Vec sees_below;   /* 0xFF, less the last row where contexts are vertically causal */
    Vec *has_column;  /* a mask for each x */
    Vec *has_rows;    /* for each stripe */
    LaneGrid grid;
} Lanes;

typedef struct {
    Vec live;       /* the mask of the lanes that take part */
    Vec plane_bits; /* LOW_BITS or HIGH_BITS: this plane's share of `bits` */
    Vec flip_bit;   /* the top bit, except where signs are raw */
    Vec *bits;
    int width, stripes;
} LanePass;

INLINE Vec row_pair(int row) { return lanes_constant(3 << 2 * row); }
INLINE Vec row_bit(int row) { return lanes_constant(1 << 2 * row); }

/* ---- Neighbourhoods ---- */

/* A column, and the same moved so that each row sees the sample above it, and below it. */
typedef struct {
    Vec self, above, below;
} Column;

INLINE Vec moved_down(Vec column, Vec upper)
{
    return lanes_merge(lanes_constant(0xFC), shift_words_left(column, 2), shift_words_right(upper, 6));
}
INLINE Vec moved_up(Vec column, Vec lower)
{
    return lanes_merge(lanes_constant(0x3F), shift_words_right(column, 2), shift_words_left(lower, 6));
}

INLINE Column load_column(const Lanes *lanes, const Vec *at, ptrdiff_t pitch)
{
    return (Column){*at, moved_down(*at, at[-pitch]), moved_up(*at, at[pitch]) & lanes->sees_below};
}

/* The samples of a column that have a significant neighbour. */
INLINE Vec crowded(const Lanes *lanes, const Vec *at, ptrdiff_t pitch)
{
    const Vec *upper = at - pitch, *lower = at + pitch;
    Vec sides = at[-1] | at[1], all = sides | at[0];
    return sides | moved_down(all, upper[-1] | upper[0] | upper[1]) |
           (moved_up(all, lower[-1] | lower[0] | lower[1]) & lanes->sees_below);
}

/* ---- Choosing among contexts: in[k] holds the lanes that use contexts[k * stride] ---- */

INLINE void sort_in_three(Where *in, const Vec *choice, Vec bit)
{
    unrolled_for (int k = 0; k < 3; k++) in[k] = where_bit(choice[k], bit);
}

INLINE Vec pick_context(const Where *in, const Vec *contexts, int count, int stride)
{
    Vec context = contexts[0];
    unrolled_for (int k = 1; k < count; k++) context = where_pick(in[k], contexts[k * stride], context);
    return context;
}

INLINE void adapt(const Where *in, Vec *contexts, int count, int stride, Vec change)
{
    unrolled_for (int k = 0; k < count; k++) {
        Vec *context = &contexts[k * stride];
        *context = where_add(in[k], *context, change);
    }
}

/* ---- Zero coding ---- */

/* The nine contexts of table D.1 stand in a 3x3 grid, so that six sets of lanes address them. Its rows are
 * 0 1 2 / 5 6 7 / 3 4 8, or for HH 0 1 2 / 3 4 5 / 6 7 8. The high bit of a pair applies if the sample above
 * becomes significant first, and the low bit otherwise. */
typedef struct {
    Vec row[3], column[3];
} ZeroChoice;

INLINE ZeroChoice choose_zero_contexts(const Lanes *lanes, const Vec *at, ptrdiff_t pitch)
{
    /* A digit says "at least this many": x across, y up and down, d diagonal. */
    Column left = load_column(lanes, at - 1, pitch), right = load_column(lanes, at + 1, pitch);
    Column middle = load_column(lanes, at, pitch);
    Vec above = middle.above | lanes_constant(HIGH_BITS), below = middle.below;
    Vec x1 = left.self | right.self, x2 = left.self & right.self, y1 = above | below, y2 = above & below;
    Vec left1 = left.above | left.below, left2 = left.above & left.below;
    Vec right1 = right.above | right.below, right2 = right.above & right.below;
    Vec d1 = left1 | right1, d2 = left2 | right2 | (left1 & right1), d3 = (left2 & right1) | (right2 & left1);

    Vec hl = lanes->is_hl, hh = lanes->is_hh;
    Vec h1 = lanes_pick(hl, y1, x1), h2 = lanes_pick(hl, y2, x2);
    Vec v1 = lanes_pick(hl, x1, y1), v2 = lanes_pick(hl, x2, y2);
    Vec straight = x1 | y1, crossed = x1 & y1;
    Vec past_row0 = lanes_pick(hh, d1, straight), row2 = lanes_pick(hh, d2, h2 | (v1 & ~h1));
    Vec column1 = lanes_pick(hh, straight, v2 | (d1 & ~v1));
    Vec column2 = lanes_pick(hh, d3 | ((x2 | y2 | crossed) & ~d2), h2 | crossed | (d2 & ~straight));
    return (ZeroChoice){{~past_row0, past_row0 ^ row2, row2},
                        {~(column1 | column2), column1 & ~column2, column2}};
}

/* Returns the mask of the samples that become significant. */
INLINE Vec decode_zero(LaneCoder *coder, Vec *contexts, const ZeroChoice *choice, Vec bit, Where active)
{
    Where row[3], column[3];
    Vec in_column[3];
    sort_in_three(row, choice->row, bit);
    sort_in_three(column, choice->column, bit);
    unrolled_for (int k = 0; k < 3; k++) in_column[k] = pick_context(row, contexts + k, 3, 3);
    Step step = step_where(coder, pick_context(column, in_column, 3, 1), active);
    unrolled_for (int k = 0; k < 3; k++) adapt(row, contexts + k, 3, 3, where_keep(column[k], step.change));
    return where_keep(active, lanes_not_negative(step.outcome));
}

/* ---- Sign coding ---- */

/* A sample's key is the signs found to its sides, and two bits up, those found above and below it.
 * These hold the keys of rows 0 and 2, and of rows 1 and 3. */
typedef struct {
    Vec by_parity[2];
} SignKeys;

INLINE SignKeys sign_keys(const Lanes *lanes, const Vec *at, ptrdiff_t pitch)
{
    Column middle = load_column(lanes, at, pitch);
    Vec sides = at[-1] | at[1], vertical = middle.above | middle.below, even = lanes_constant(0x33);
    return (SignKeys){{lanes_merge(even, sides, shift_words_left(vertical, 2)),
                       lanes_merge(even, shift_words_right(sides, 2), vertical)}};
}

/* Tables D.2 and D.3: a bit for the context, and the top bit if the decision opposes the sign. */
#define LEANING(pair) (((pair) == 1) - ((pair) == 2))
#define FOLDED(x) ((x) < 0 ? 0x80 | 1 << (-(x)&7) : 1 << ((x)&7))
#define SIGN_CHOICE(key) FOLDED(3 * LEANING((key) % 4) + LEANING((key) / 4))
#define FOUR_SIGN_CHOICES(key) \
    SIGN_CHOICE(key), SIGN_CHOICE((key) + 1), SIGN_CHOICE((key) + 2), SIGN_CHOICE((key) + 3)

/* Returns the new signs, in every pair. `above` is the same for the row before. */
INLINE Vec decode_sign(LaneCoder *coder, Vec *contexts, const LanePass *pass, const SignKeys *keys, int row,
                       Vec above, Vec found)
{
    static const uint8_t choices[16] = {FOUR_SIGN_CHOICES(0), FOUR_SIGN_CHOICES(4), FOUR_SIGN_CHOICES(8),
                                        FOUR_SIGN_CHOICES(12)};
    Vec key = (shift_words_right(keys->by_parity[row % 2], row / 2 * 4) & lanes_constant(15)) |
              (above & lanes_constant(12));
    Vec choice = lanes_lookup16(lanes_table16(choices), key);
    Where in[SIGN_CONTEXTS];
    unrolled_for (int i = 0; i < SIGN_CONTEXTS; i++) in[i] = where_bit(choice, lanes_constant(1 << i));
    Step step = step_masked(coder, pick_context(in, contexts, SIGN_CONTEXTS, 1), found);
    adapt(in, contexts, SIGN_CONTEXTS, 1, step.change);
    return (lanes_not_negative(step.outcome ^ (choice & pass->flip_bit)) ^ lanes_constant(LOW_BITS)) & found;
}

/* ---- Passes ---- */

enum { MANY_IN_PROPAGATION = 3, MANY_IN_CLEANUP = 9 };

/* What the passes that find significant samples keep in registers. */
typedef struct {
    LaneCoder coder;
    Vec zero_contexts[ZERO_CONTEXTS];
} Finder;

/* Zero coding for the samples of `due`, whose pairs are as in ZeroChoice; then signs for those that turn out
 * significant, or are `known` to. Returns both kinds. */
INLINE Vec find_in_column(Lanes *lanes, Finder *finder, const LanePass *pass, const LaneGrid *grid,
                          ptrdiff_t i, Vec due, Vec known, bool cleanup)
{
    ZeroChoice choice = choose_zero_contexts(lanes, &grid->significant[i], grid->pitch);
    SignKeys keys = sign_keys(lanes, &grid->signs[i], grid->pitch);
    Vec all_found = known, all_signs = grid->signs[i], found = zeros(), signs = zeros();
    top_up(&finder->coder);
    unrolled_for (int row = 0; row < 4; row++) {
        /* `found` and `signs` are still those of the row above. */
        Vec bit = add8(row_bit(row), found & row_bit(row)), above = signs;
        Where active = where_bit(due, bit);
        found = cleanup ? where_keep(where_bit(known, row_bit(row)), lanes_constant(-1)) : zeros();
        signs = zeros();
        if (where_any(active))
            found |= decode_zero(&finder->coder, finder->zero_contexts, &choice, bit, active);
        else if (!cleanup)
            continue;
        /* Among many lanes one usually finds something, and an idle step costs less than a wrong guess. */
        bool many = where_count(active) > (cleanup ? MANY_IN_CLEANUP : MANY_IN_PROPAGATION);
        if (!(lanes_flags(found) | many)) continue;
        signs = decode_sign(&finder->coder, lanes->contexts.sign, pass, &keys, row, above, found);
        all_found |= found & row_pair(row);
        all_signs |= signs & row_pair(row);
    }

    grid->significant[i] |= all_found;
    grid->signs[i] = all_signs;
    pass->bits[i] |= all_found & pass->plane_bits;
    return all_found;
}

INLINE void copy_vectors(Vec *to, const Vec *from, int count)
{
    unrolled_for (int i = 0; i < count; i++) to[i] = from[i];
}

INLINE void propagate_column(Lanes *lanes, Finder *finder, const LanePass *pass, const LaneGrid *grid,
                             ptrdiff_t i, Vec open)
{
    Vec due = open & crowded(lanes, &grid->significant[i], grid->pitch);
    if (lanes_any(due)) {
        Vec found = find_in_column(lanes, finder, pass, grid, i, due | (open & lanes_constant(HIGH_BITS)),
                                   zeros(), false);
        due |= open & moved_down(found, zeros());
    }
    grid->visited[i] = due;
}

INLINE void clean_up_column(Lanes *lanes, Finder *finder, const LanePass *pass, const LaneGrid *grid,
                            ptrdiff_t i, Vec open)
{
    Vec due = open & ~grid->visited[i], known = zeros();
    Where in_run = where_equal(due & ~crowded(lanes, &grid->significant[i], grid->pitch), lanes_constant(-1));
    if (where_any(in_run)) {
        Step step = step_where(&finder->coder, lanes->contexts.run, in_run);
        lanes->contexts.run = add8(lanes->contexts.run, step.change);
        Vec interrupted = where_keep(in_run, lanes_not_negative(step.outcome));
        due = where_pick(in_run, zeros(), due);
        if (lanes_any_negative(interrupted)) {
            /* Two bits give the first significant row. The rows after it are coded as usual. */
            Vec high = decide_uniform(&finder->coder, interrupted);
            Vec low = decide_uniform(&finder->coder, interrupted);
            known = interrupted & (high ^ lanes_constant(0x0F)) & (low ^ lanes_constant(0x33));
            due |= interrupted & lanes_pick(high, ~low & lanes_constant(0xC0),
                                            (~low & lanes_constant(0x0C)) | lanes_constant(0xF0));
        }
    }
    if (lanes_any(due | known)) find_in_column(lanes, finder, pass, grid, i, due, known, true);
}

INLINE void find_significant(Lanes *lanes, const LanePass *pass, bool cleanup)
{
    Finder finder = {.coder = lanes->coder};
    copy_vectors(finder.zero_contexts, lanes->contexts.zero, ZERO_CONTEXTS);
    const LaneGrid grid = lanes->grid;
    for (int stripe = 0; stripe < pass->stripes; stripe++) {
        ptrdiff_t i = stripe * grid.pitch;
        Vec rows = lanes->has_rows[stripe] & pass->live;
        for (int x = 0; x < pass->width; x++, i++) {
            Vec open = rows & lanes->has_column[x] & ~grid.significant[i];
            if (cleanup)
                clean_up_column(lanes, &finder, pass, &grid, i, open);
            else
                propagate_column(lanes, &finder, pass, &grid, i, open);
        }
    }
    copy_vectors(lanes->contexts.zero, finder.zero_contexts, ZERO_CONTEXTS);
    lanes->coder = finder.coder;
}

static NOINLINE void propagate(Lanes *lanes, const LanePass *pass) { find_significant(lanes, pass, false); }
static NOINLINE void clean_up(Lanes *lanes, const LanePass *pass) { find_significant(lanes, pass, true); }

static NOINLINE void refine(Lanes *lanes, const LanePass *pass)
{
    LaneCoder coder = lanes->coder;
    Vec contexts[REFINEMENT_CONTEXTS];
    copy_vectors(contexts, lanes->contexts.refinement, REFINEMENT_CONTEXTS);
    const LaneGrid grid = lanes->grid;
    for (int stripe = 0; stripe < pass->stripes; stripe++) {
        ptrdiff_t i = stripe * grid.pitch;
        for (int x = 0; x < pass->width; x++, i++) {
            Vec due = grid.significant[i] & ~grid.visited[i] & pass->live;
            if (!lanes_any(due)) continue;
            Vec again = grid.refined[i], ones = zeros();
            Vec near = crowded(lanes, &grid.significant[i], grid.pitch);
            Vec choice[REFINEMENT_CONTEXTS] = {~(again | near), near & ~again, again};
            grid.refined[i] = due;
            top_up(&coder);
            unrolled_for (int row = 0; row < 4; row++) {
                Where active = where_bit(due, row_bit(row)), in[REFINEMENT_CONTEXTS];
                if (!where_any(active)) continue;
                sort_in_three(in, choice, row_bit(row));
                Step step = step_where(&coder, pick_context(in, contexts, REFINEMENT_CONTEXTS, 1), active);
                adapt(in, contexts, REFINEMENT_CONTEXTS, 1, step.change);
                ones |= lanes_not_negative(step.outcome) & row_pair(row);
            }
            pass->bits[i] |= ones & due & pass->plane_bits;
        }
    }
    copy_vectors(lanes->contexts.refinement, contexts, REFINEMENT_CONTEXTS);
    lanes->coder = coder;
}

#endif
