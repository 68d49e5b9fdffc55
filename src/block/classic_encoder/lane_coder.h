/* The MQ encoder's step, for a symbol in each lane. */
#ifndef JK_CLASSIC_ENCODER_LANE_CODER_H
#define JK_CLASSIC_ENCODER_LANE_CODER_H

#include "block/classic/lane_mq.h"
#include "block/classic_encoder/patches.h"

/* The state of NO_SYMBOL. Its entries in the tables are zero, so that the coder stays as it is. */
enum { IDLE_STATE = MQ_STATE_COUNT };

static inline LaneTables make_encoder_tables(void)
{
    static const uint8_t entries[5][48] = {{MQ_STATES(QE_LOW)},
                                           {MQ_STATES(QE_HIGH)},
                                           {MQ_STATES(QE_SHIFT)},
                                           {MQ_STATES(MPS_CHANGE)},
                                           {MQ_STATES(LPS_CHANGE)}};
    return (LaneTables){lanes_table48(entries[0]), lanes_table48(entries[1]), lanes_table48(entries[2]),
                        lanes_table48(entries[3]), lanes_table48(entries[4])};
}

typedef union {
    Vec half[2];
    uint16_t each[LANES];
} Words;

typedef struct {
    Words a, c;
    _Alignas(Vec) uint8_t contexts[CONTEXT_COUNT][LANES]; /* as in BlockWork */
} LaneState;

/* The bits that left C, under their carry. */
typedef struct {
    union {
        Vec eighth[8];
        uint64_t each[LANES];
    } bits;
    _Alignas(Vec) uint8_t counts[LANES];
} LaneOutput;

/* Where widening by lanes_interleave puts a lane. */
INLINE size_t word_of(size_t lane) { return lane / 8 % 2 * (LANES / 2) + lane / 16 * 8 + lane % 8; }
INLINE size_t quad_of(size_t lane) { return lane / 2 % 8 * (LANES / 8) + lane / 16 * 2 + lane % 2; }

/* ---- Contexts ---- */

/* Held as Vec, they would make gcc copy each of them in every step. */
typedef VECTOR_OF(char) Contexts;

INLINE bool context_adapts(int k) { return k >= CONTEXT_REFINEMENT || k % 4 || k == CONTEXT_RUN; }

/* No symbol has the number before the refinement contexts, so the next one stands in for it. */
INLINE Vec context_numbered(const Contexts *contexts, int k)
{
    return k == NO_SYMBOL         ? lanes_constant(IDLE_STATE)
           : k == CONTEXT_UNIFORM ? lanes_constant(MQ_UNIFORM)
                                  : (Vec)contexts[context_adapts(k) ? k : k + 1];
}

/* A tree of selections, by one bit of the symbols at each level. It goes depth first, to spare registers. */
INLINE Vec select_context(const Contexts *contexts, Vec symbols)
{
    Where bit[CONTEXT_BITS];
    unrolled_for (int k = 0; k < CONTEXT_BITS; k++) bit[k] = where_bit(symbols, lanes_constant(1 << k));
    Vec fours[CONTEXT_COUNT / 4];
    unrolled_for (int k = 0; k < CONTEXT_COUNT / 4; k++) {
        Vec low =
            where_pick(bit[0], context_numbered(contexts, 4 * k + 1), context_numbered(contexts, 4 * k));
        Vec high =
            where_pick(bit[0], context_numbered(contexts, 4 * k + 3), context_numbered(contexts, 4 * k + 2));
        fours[k] = where_pick(bit[1], high, low);
        if (k % 2) fours[k] = where_pick(bit[2], fours[k], fours[k - 1]);
        if (k == 3) fours[k] = where_pick(bit[3], fours[k], fours[1]);
    }
    return where_pick(bit[4], where_pick(bit[2], (Vec)contexts[20], fours[4]), fours[3]);
}
_Static_assert(CONTEXT_COUNT == 21, "the tree has five fours and one more");

/* Decoding the context's number in two parts takes fewer comparisons. */
INLINE void change_context(Contexts *contexts, Vec symbols, Vec change)
{
    enum { FOURS = (CONTEXT_COUNT + 3) / 4 };
    Vec low = symbols & lanes_constant(3), high = symbols & lanes_constant(0x1C);
    Where in_four[FOURS];
    unrolled_for (int k = 0; k < FOURS; k++) in_four[k] = where_equal(high, lanes_constant(4 * k));
    unrolled_for (int place = 0; place < 4; place++) {
        Vec here = where_keep(where_equal(low, lanes_constant(place)), change);
        unrolled_for (int k = place; k < CONTEXT_COUNT; k += 4) {
            if (!context_adapts(k)) continue;
            contexts[k] = (Contexts)where_add(in_four[k / 4], (Vec)contexts[k], here);
        }
    }
}

/* ---- Intervals ---- */

/* What a symbol does to C. */
typedef struct {
    Vec addend[2], shift;
} CodeStep;

/* Takes A and the contexts through a chunk. It reads one vector of symbols ahead. */
static NOINLINE void narrow_intervals(LaneState *restrict state, const LaneTables *tables,
                                      const Vec *restrict symbols, CodeStep *restrict steps)
{
    static const uint8_t rest_shifts[16] = {0, 2, 1, 1};
    align_spills();
    Contexts contexts[CONTEXT_COUNT];
    Vec a[2] = {state->a.half[0], state->a.half[1]};
    unrolled_for (int k = 0; k < CONTEXT_COUNT; k++) contexts[k] = (Contexts)load(state->contexts[k]);

    Vec context = select_context(contexts, symbols[0]);
    for (CodeStep *step = steps; step < steps + CHUNK; step++, symbols++) {
        Vec lps = context ^ symbols[0]; /* negative for an LPS */
        Vec rest[2], lower[2], rest_top[2];
        Vec qe_low = lanes_lookup48(&tables->qe_low, context);
        Vec qe_high = lanes_lookup48(&tables->qe_high, context);
        EACH_HALF
        {
            Vec qe = lanes_interleave(qe_low, qe_high, 1, half);
            rest[half] = sub16(a[half], qe);
            Vec exchanged = sub16(rest[half], qe) & ~rest[half]; /* negative if A - Qe < Qe */
            lower[half] = (Vec)((VecI16)(exchanged ^ lanes_interleave(lps, lps, 1, half)) >> 15);
            rest_top[half] = (Vec)((VecU16)rest[half] >> 13);
            step->addend[half] = qe & ~lower[half];
            a[half] = lanes_pick(lower[half], qe, rest[half]);
        }

        /* A - Qe is at least 0x29FF, so its top three bits say how far it renormalises. */
        step->shift = lanes_pick(lanes_pack(lower), lanes_lookup48(&tables->qe_shift, context),
                                 lanes_lookup16(lanes_table16(rest_shifts), lanes_pack(rest_top)));
        EACH_HALF a[half] = lanes_shift(a[half], lanes_shift_count(step->shift, half));

        /* Selecting the next context before this one changes keeps the tree off the critical path. */
        Vec after_mps =
            lanes_not_negative(lanes_pack_signs(rest)) & lanes_lookup48(&tables->mps_change, context);
        Vec change = lanes_by_sign(lps, lanes_lookup48(&tables->lps_change, context), after_mps);
        Where same = where_equal((symbols[0] ^ symbols[1]) & lanes_constant(DECISION - 1), zeros());
        context = where_add(same, select_context(contexts, symbols[1]), change);
        change_context(contexts, symbols[0], change);
    }

    unrolled_for (int k = 0; k < CONTEXT_COUNT; k++) store(state->contexts[k], (Vec)contexts[k]);
    EACH_HALF state->a.half[half] = a[half];
}

/* ---- Code values ---- */

/* C, and above it the bits that have left it. */
enum { CODE_WORDS = 4 };

/* `shifted` counts from here, so that its top bit says that the words are full. */
enum { NOTHING_SHIFTED = 0x7F - MAX_APPENDED_BITS };

/* The top bit of each word says whether adding less than 0x8000 made it wrap. */
INLINE Vec wrapped(Vec before, Vec after) { return before & ~after; }
INLINE Vec add_carries(Vec words, Vec carries) { return add16(words, (Vec)((VecU16)carries >> 15)); }

INLINE void widen_output(LaneOutput *output, Vec code[2][CODE_WORDS], Vec shifted)
{
    unrolled_for (int k = 0; k < 8; k++) {
        const Vec *words = code[k / 4];
        output->bits.eighth[k] =
            lanes_interleave(lanes_interleave(words[1], words[2], 2, k / 2 % 2),
                             lanes_interleave(words[3], zeros(), 2, k / 2 % 2), 4, k % 2);
    }
    store(output->counts, sub8(shifted, splat8(NOTHING_SHIFTED)));
}

/* Takes C through the steps from `first`, until the chunk ends or a lane's output is full. Returns where. */
static NOINLINE int add_up_steps(LaneState *restrict state, const CodeStep *restrict steps, int first,
                                 LaneOutput *restrict output)
{
    Vec code[2][CODE_WORDS] = {{state->c.half[0]}, {state->c.half[1]}}, shifted = splat8(NOTHING_SHIFTED);
    const CodeStep *step = steps + first;
    for (; step < steps + CHUNK && !lanes_any_negative(add8(shifted, step->shift)); step++) {
        shifted = add8(shifted, step->shift);
        Vec carries[2];
        EACH_HALF
        {
            Vec *words = code[half], c = add16(words[0], step->addend[half]);
            Vec above = add_carries(words[1], wrapped(words[0], c));
            carries[half] = wrapped(words[1], above);
            words[0] = c;
            words[1] = above;
        }
        if (UNLIKELY(lanes_any_negative(lanes_pack_signs(carries)))) {
            EACH_HALF
            {
                Vec *words = code[half], above = add_carries(words[2], carries[half]);
                words[3] = add_carries(words[3], wrapped(words[2], above));
                words[2] = above;
            }
        }

        EACH_HALF
        {
            Vec *words = code[half], count = lanes_shift_count(step->shift, half);
            unrolled_for (int k = CODE_WORDS - 1; k > 0; k--)
                words[k] = lanes_shift_in(words[k], words[k - 1], count);
            words[0] = lanes_shift(words[0], count);
        }
    }
    EACH_HALF state->c.half[half] = code[half][0];
    widen_output(output, code, shifted);
    return (int)(step - steps);
}

#endif
