/* The MQ encoder's step, for a symbol in each lane. */
#ifndef JK_CLASSIC_ENCODER_LANE_CODER_H
#define JK_CLASSIC_ENCODER_LANE_CODER_H

#include "block/classic/lane_mq.h"
#include "block/classic_encoder/patches.h"

/* The state of NO_SYMBOL. Its entries in the tables are zero, so that the coder stays as it is. */
enum { IDLE_STATE = MQ_STATE_COUNT };

typedef LaneTables EncoderTables;

static inline EncoderTables make_encoder_tables(void)
{
    static const uint8_t entries[5][48] = {{MQ_STATES(QE_LOW)},
                                           {MQ_STATES(QE_HIGH)},
                                           {MQ_STATES(QE_SHIFT)},
                                           {MQ_STATES(MPS_CHANGE)},
                                           {MQ_STATES(LPS_CHANGE)}};
    return (EncoderTables){lanes_table48(entries[0]), lanes_table48(entries[1]), lanes_table48(entries[2]),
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

INLINE bool context_adapts(int k) { return k >= CONTEXT_REFINEMENT || k % 4 || k == CONTEXT_RUN; }

/* A tree of selections, by one bit of the symbols at each level. */
INLINE Vec select_context(const Vec *contexts, Vec symbols)
{
    Vec tree[CONTEXT_COUNT];
    UNROLL for (int k = 0; k < CONTEXT_COUNT; k++) tree[k] = contexts[k];
    tree[NO_SYMBOL] = splat8(IDLE_STATE);
    tree[CONTEXT_UNIFORM] = splat8(MQ_UNIFORM);
    tree[CONTEXT_REFINEMENT - 1] = tree[CONTEXT_REFINEMENT]; /* no symbol has it */
    UNROLL for (int level = 0; level < CONTEXT_BITS; level++)
    {
        const int bit = 1 << level;
        Where set = where_bit(symbols, splat8(bit));
        UNROLL for (int k = 0; k < CONTEXT_COUNT; k++) if (k % (2 * bit) == 0 && k + bit < CONTEXT_COUNT)
            tree[k] = where_pick(set, tree[k + bit], tree[k]);
    }
    return tree[0];
}

/* Decoding the context's number in two parts takes fewer comparisons. */
INLINE void change_context(Vec *contexts, Vec symbols, Vec change)
{
    Vec low = symbols & splat8(3), high = symbols & splat8(0x1C), changes[4];
    UNROLL for (int k = 0; k < 4; k++) changes[k] = where_keep(where_equal(low, splat8(k)), change);
    UNROLL for (int k = 0; k < CONTEXT_COUNT; k++) if (context_adapts(k)) contexts[k] =
        where_add(where_equal(high, splat8(k & ~3)), contexts[k], changes[k % 4]);
}

/* ---- Steps ---- */

/* C, and above it the bits that have left it. */
enum { CODE_WORDS = 4 };

/* `shifted` counts from here, so that its top bit says that the words are full. */
enum { NOTHING_SHIFTED = 0x7F - MAX_APPENDED_BITS };

/* The top bit of each word says whether adding less than 0x8000 made it wrap. */
INLINE Vec wrapped(Vec before, Vec after) { return before & ~after; }
INLINE Vec add_carries(Vec words, Vec carries) { return add16(words, (Vec)((VecU16)carries >> 15)); }

INLINE void widen_output(LaneOutput *output, Vec code[2][CODE_WORDS], Vec shifted)
{
    UNROLL for (int k = 0; k < 8; k++)
    {
        const Vec *words = code[k / 4];
        output->bits.eighth[k] =
            lanes_interleave(lanes_interleave(words[1], words[2], 2, k / 2 % 2),
                             lanes_interleave(words[3], zeros(), 2, k / 2 % 2), 4, k % 2);
    }
    store(output->counts, sub8(shifted, splat8(NOTHING_SHIFTED)));
}

/* Codes the steps from `step` until the chunk ends or a lane's output is full, and returns where that is.
 * It reads one step ahead. */
static NOINLINE int code_steps(LaneState *restrict state, const EncoderTables *restrict tables,
                               const Vec *restrict steps, int step, LaneOutput *restrict output)
{
    static const uint8_t rest_shifts[16] = {0, 2, 1, 1};
    Vec contexts[CONTEXT_COUNT], a[2], code[2][CODE_WORDS] = {0}, shifted = splat8(NOTHING_SHIFTED);
    UNROLL for (int k = 0; k < CONTEXT_COUNT; k++) contexts[k] = load(state->contexts[k]);
    EACH_HALF a[half] = state->a.half[half], code[half][0] = state->c.half[half];

    Vec context = select_context(contexts, steps[step]);
    for (; step < CHUNK; step++) {
        Vec symbols = steps[step], lps = context ^ symbols;
        Vec qe_low = lanes_lookup48(&tables->qe_low, context),
            qe_high = lanes_lookup48(&tables->qe_high, context);
        Vec qe[2], rest[2], lower[2], rest_top[2];
        EACH_HALF
        {
            qe[half] = lanes_interleave(qe_low, qe_high, 1, half);
            rest[half] = sub16(a[half], qe[half]);
            Vec exchanged = sub16(rest[half], qe[half]) & ~rest[half]; /* negative if A - Qe < Qe */
            lower[half] = (Vec)((VecI16)(exchanged ^ lanes_interleave(lps, lps, 1, half)) >> 15);
            rest_top[half] = (Vec)((VecU16)rest[half] >> 13);
        }

        /* A - Qe is at least 0x29FF, so its top three bits say how far it renormalises. */
        Vec bits = lanes_pick(lanes_pack(lower), lanes_lookup48(&tables->qe_shift, context),
                              lanes_lookup16(lanes_table16(rest_shifts), lanes_pack(rest_top)));
        if (UNLIKELY(lanes_any_negative(add8(shifted, bits)))) break;
        shifted = add8(shifted, bits);

        /* The next context is selected before this one changes, which keeps the tree off the critical path.
         */
        Vec after_mps = lanes_not_negative(lanes_pack(rest)) & lanes_lookup48(&tables->mps_change, context);
        Vec change = lanes_by_sign(lps, lanes_lookup48(&tables->lps_change, context), after_mps);
        Where same = where_equal((symbols ^ steps[step + 1]) & splat8(DECISION - 1), zeros());
        context = where_add(same, select_context(contexts, steps[step + 1]), change);
        change_context(contexts, symbols, change);

        Vec carries[2];
        EACH_HALF
        {
            Vec *words = code[half], c = add16(words[0], qe[half] & ~lower[half]);
            Vec above = add_carries(words[1], wrapped(words[0], c));
            carries[half] = wrapped(words[1], above);
            words[0] = c;
            words[1] = above;
        }
        if (UNLIKELY(lanes_any_negative(lanes_pack(carries)))) {
            EACH_HALF
            {
                Vec *words = code[half], above = add_carries(words[2], carries[half]);
                words[3] = add_carries(words[3], wrapped(words[2], above));
                words[2] = above;
            }
        }

        EACH_HALF
        {
            Vec *words = code[half], count = lanes_shift_count(bits, half);
            UNROLL for (int k = CODE_WORDS - 1; k > 0; k--) words[k] =
                lanes_shift_in(words[k], words[k - 1], count);
            words[0] = lanes_shift(words[0], count);
            a[half] = lanes_shift(lanes_pick(lower[half], qe[half], rest[half]), count);
        }
    }

    UNROLL for (int k = 0; k < CONTEXT_COUNT; k++) store(state->contexts[k], contexts[k]);
    EACH_HALF state->a.half[half] = a[half], state->c.half[half] = code[half][0];
    widen_output(output, code, shifted);
    return step;
}

#endif
