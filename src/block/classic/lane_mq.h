/* One MQ decoder in each lane. A context is a byte: the LPS in its top bit, over the state.
 *
 * A step is one long chain of dependent instructions, so it stays in vector registers: a trip through a
 * mask register costs as much as three instructions, and through a general register eight. */
#ifndef JK_CLASSIC_LANE_MQ_H
#define JK_CLASSIC_LANE_MQ_H

#include "block/classic/lane_streams.h"

/* One more state, which never adapts and halves the interval, turns the decoder into a reader of raw bits. */
enum { RAW_STATE = MQ_STATE_COUNT };
enum { MPS_IS_0 = 0x80, RAW_CONTEXT = RAW_STATE };
#define LANE_STATES(X) MQ_STATES(X) X(RAW_STATE, 0x4000, RAW_STATE, RAW_STATE, 0)

typedef struct {
    Table48 qe_low, qe_high, qe_shift;
    Table48 mps_change, lps_change; /* to add to a context */
} LaneTables;

#define QE_LOW(state, qe, after_mps, after_lps, swap) (qe) % 256,
#define QE_HIGH(state, qe, after_mps, after_lps, swap) (qe) / 256,
#define QE_SHIFT(state, qe, after_mps, after_lps, swap) __builtin_clz(qe) - 16,
#define MPS_CHANGE(state, qe, after_mps, after_lps, swap) (after_mps) - (state),
#define LPS_CHANGE(state, qe, after_mps, after_lps, swap) (uint8_t)((after_lps) - (state) + 128 * (swap)),

static inline void make_tables(LaneTables *tables)
{
    static const uint8_t entries[5][48] = {{LANE_STATES(QE_LOW)},
                                           {LANE_STATES(QE_HIGH)},
                                           {LANE_STATES(QE_SHIFT)},
                                           {LANE_STATES(MPS_CHANGE)},
                                           {LANE_STATES(LPS_CHANGE)}};
    *tables = (LaneTables){lanes_table48(entries[0]), lanes_table48(entries[1]), lanes_table48(entries[2]),
                           lanes_table48(entries[3]), lanes_table48(entries[4])};
}

/* `spent` counts from here, so that its top bit says that `next` has run out. */
enum { NOTHING_SPENT = 0x7F - MQ_MAX_SHIFT };

/* What a pass keeps in registers. */
typedef struct {
    Vec a[2], c[2]; /* A and the top 16 bits of C */
    Vec next[2];    /* the first word of the window, less the bits spent */
    Vec spent;
    LaneStreams *streams;
    const LaneTables *tables;
} LaneCoder;

INLINE void take_next(LaneCoder *coder)
{
    EACH_HALF coder->next[half] = coder->streams->window[half][0];
    coder->spent = lanes_constant(NOTHING_SPENT);
}

INLINE void top_up(LaneCoder *coder)
{
    advance_windows(coder->streams, sub8(coder->spent, lanes_constant(NOTHING_SPENT)));
    take_next(coder);
}

INLINE void renormalise(LaneCoder *coder, Vec bits)
{
    if (UNLIKELY(lanes_any_negative(add8(coder->spent, bits)))) top_up(coder);
    coder->spent = add8(coder->spent, bits);
    EACH_HALF
    {
        Vec count = lanes_shift_count(bits, half);
        coder->a[half] = lanes_shift(coder->a[half], count);
        coder->c[half] = lanes_shift_in(coder->c[half], coder->next[half], count);
        coder->next[half] = lanes_shift(coder->next[half], count);
    }
}

/* INITDEC for the lanes of a mask, whose segments were opened after a top_up. */
static inline void restart_coders(LaneCoder *coder, Vec mask)
{
    coder->streams->used &= ~mask;
    refetch_windows(coder->streams);
    take_next(coder);
    EACH_HALF
    {
        Vec words = lanes_interleave(mask, mask, 1, half);
        coder->a[half] = lanes_pick(words, splat16(1), coder->a[half]);
        coder->c[half] &= ~words;
    }
    renormalise(coder, mask & lanes_constant(15));
}

typedef struct {
    Vec outcome; /* negative for a 0 */
    Vec change;  /* to add to the context */
} Step;

/* A lane with Qe = 0 stays as it is, and its change is 0. */
INLINE Step step_with(LaneCoder *coder, Vec context, Vec qe_low, Vec qe_high, Vec qe_shift)
{
    Vec lower[2], is_lps[2], rest_top[2];
    EACH_HALF
    {
        Vec qe = lanes_interleave(qe_low, qe_high, 1, half), a = coder->a[half], c = coder->c[half];
        Vec rest = sub16(a, qe), reduced = sub16(c, qe);
        Vec under = reduced & ~c;                /* negative if C < Qe */
        Vec exchanged = sub16(rest, qe) & ~rest; /* negative if A - Qe < Qe */
        lower[half] = (Vec)((VecI16)under >> 15);
        is_lps[half] = under ^ exchanged;
        rest_top[half] = shift_words_right(rest, 13);
        coder->a[half] = lanes_pick(lower[half], qe, rest);
        coder->c[half] = lanes_min_words(c, reduced);
    }

    /* A - Qe is at least 0x29FF, so its top three bits say whether it renormalises, and how far. */
    static const uint8_t rest_shifts[16] = {0, 2, 1, 1}, adapts[16] = {0, 0xFF, 0xFF, 0xFF};
    Vec top = lanes_pack(rest_top), took_qe = lanes_pack(lower), lps = lanes_pack_signs(is_lps);
    Vec after_mps =
        lanes_lookup48(&coder->tables->mps_change, context) & lanes_lookup16(lanes_table16(adapts), top);
    Step step = {lps ^ context,
                 lanes_by_sign(lps, lanes_lookup48(&coder->tables->lps_change, context), after_mps)};
    renormalise(coder, lanes_pick(took_qe, qe_shift, lanes_lookup16(lanes_table16(rest_shifts), top)));
    return step;
}

/* Both make one decision in each active lane. The first suits a set that is known early, and the second one
 * that comes from the step before. */
INLINE Step step_where(LaneCoder *coder, Vec context, Where active)
{
    const LaneTables *tables = coder->tables;
    return step_with(coder, context, where_keep(active, lanes_lookup48(&tables->qe_low, context)),
                     where_keep(active, lanes_lookup48(&tables->qe_high, context)),
                     lanes_lookup48(&tables->qe_shift, context));
}

INLINE Step step_masked(LaneCoder *coder, Vec context, Vec active)
{
    const LaneTables *tables = coder->tables;
    return step_with(coder, context, active & lanes_lookup48(&tables->qe_low, context),
                     active & lanes_lookup48(&tables->qe_high, context),
                     lanes_lookup48(&tables->qe_shift, context));
}

/* Returns the mask of the ones. */
INLINE Vec decide_uniform(LaneCoder *coder, Vec active)
{
    Vec qe_low = active & lanes_constant(MQ_UNIFORM_QE % 256),
        qe_high = active & lanes_constant(MQ_UNIFORM_QE / 256);
    Step step = step_with(coder, lanes_constant(MPS_IS_0), qe_low, qe_high, lanes_constant(1));
    return lanes_not_negative(step.outcome);
}

#endif
