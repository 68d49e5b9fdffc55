/* The MQ coder for one block at a time. It uses no vectors, but is built per instruction set for the bit
 * instructions. A decision has no branch that depends on its outcome. */
#include "block/classic/scalar_mq.h"
#include "block/classic_encoder/kernels.h"

static void take_contexts(const BlockWork *block, Context *contexts)
{
    for (int i = 0; i < CONTEXT_COUNT; i++)
        contexts[i] = fresh_context[block->contexts[i] % DECISION] | block->contexts[i] / DECISION << 16;
}

static void code_until_stop(BlockWork *block, Context *contexts)
{
    uint32_t a = block->a;
    uint64_t c = block->c;
    unsigned shifted = 0;
    for (const uint8_t *next = block->next, *pause = block->pause; next < pause; next++) {
        Context *context = &contexts[*next % DECISION], now = *context;
        uint32_t qe = now & 0xFFFF, rest = a - qe, state = now >> 16;
        uint64_t lps = -(uint64_t)((state ^ *next / DECISION) & 1), lower = lps ^ -(uint64_t)(rest < qe);

        /* An MPS renormalises, and so adapts, exactly when A - Qe has lost its top bit. */
        uint64_t after_mps = select_bits(-(uint64_t)(rest >> 15), now, successors[state].after_mps);
        *context = (Context)select_bits(lps, successors[state].after_lps, after_mps);

        a = (uint32_t)select_bits(lower, qe, rest);
        int shift = __builtin_clz(a) - 16;
        a <<= shift;
        c = (c + (qe & ~lower)) << shift;
        shifted += shift;
        if (UNLIKELY(shifted > MAX_APPENDED_BITS - MQ_MAX_SHIFT)) {
            append_code_bits(&block->code, c >> 16, shifted);
            c &= 0xFFFF;
            shifted = 0;
        }
    }
    append_code_bits(&block->code, c >> 16, shifted);
    block->a = (uint16_t)a;
    block->c = (uint16_t)c;
}

void FOR_THIS_ISA(jk_classic_code_alone)(BlockWork *block)
{
    Context contexts[CONTEXT_COUNT];
    take_contexts(block, contexts);
    while (!block_is_coded(block)) {
        code_until_stop(block, contexts);
        if (jk_classic_pass_stop(block)) take_contexts(block, contexts);
    }
}
