#include "gpu/kernels/tables.h"

#include "block/classic/contexts.h"
#include "block/classic/mq_contexts.h"
#include "block/ht_encoder/ht_encoder.h"
#include "gpu/gpu.h"

static uint32_t device_context(Context context)
{
    return context << 16 | (context >> 16) * sizeof(uint64_t) | (context >> 16 & 1);
}

/* From the CPU's 3x3 samples, which count up from the top left. */
static uint32_t view_of_window(uint32_t window)
{
    uint32_t view = 0;
    for (int i = 0; i < 9; i++) view |= (window >> (8 - i) & 1) << (i % 3 * FRAME_ROWS + i / 3);
    return view << VIEW_CORNER;
}

static void fill_classic_tables(ClassicTables *tables)
{
    *tables = (ClassicTables){0};
    ContextTables *contexts = &tables->contexts;
    for (int i = 0; i < 2 * MQ_STATE_COUNT; i++)
        contexts->successors[i] =
            (uint64_t)device_context(successors[i].after_lps) << 32 | device_context(successors[i].after_mps);
    for (uint32_t i = 0; i < NEIGHBOURHOODS; i++)
        for (int band = BAND_LL; band <= BAND_HH; band++)
            contexts->zero[band][zero_context_index(view_of_window(i))] = jk_classic_zero_contexts[band][i];
    for (uint32_t i = 0; i < sizeof jk_classic_sign_contexts; i++) {
        uint32_t index = sign_context_index(view_of_window(i), view_of_window(i << 1) >> 1);
        contexts->sign[index] = FIRST_SIGN_CONTEXT + jk_classic_sign_contexts[i] / 2;
        contexts->sign_flips[index] = jk_classic_sign_contexts[i] % 2;
    }
    for (int i = 0; i < CLASSIC_CONTEXTS; i++) {
        int state = i == 0 ? MQ_START_ISOLATED : i == RUN_CONTEXT ? MQ_START_RUN : 0;
        tables->fresh[i] = device_context(fresh_context[state]);
    }
}

static uint32_t encoding_context(Context context)
{
    return context >> 16 << 31 | (context & 0xFFFF) << REGISTER_SHIFT | (context >> 16) * 2 * TOKEN_DECISION;
}

static void fill_encoding_tables(EncodingTables *tables)
{
    for (int i = 0; i < 4 * MQ_STATE_COUNT; i++) {
        const uint32_t mps = i / 2 % 2, decision = i % 2;
        const Context next = decision == mps ? successors[i / 2].after_mps : successors[i / 2].after_lps;
        tables->changes[i] = encoding_context(next) - encoding_context(fresh_context[i / 4] | mps << 16);
    }
    for (int i = 0; i < CONTEXT_COUNT; i++)
        tables->fresh[i] = i == NO_SYMBOL ? 0 : encoding_context(fresh_context[starting_state(i)]);
}

void jk_fill_device_tables(DeviceTables *tables)
{
    tables->ht = jk_ht_codes;
    jk_ht_encoder_initialise(&jk_ht_encoder_kernels_portable);
    tables->ht_encoder = jk_ht_encoder_codes;
    fill_classic_tables(&tables->classic);
    fill_encoding_tables(&tables->classic_encoding);
}
