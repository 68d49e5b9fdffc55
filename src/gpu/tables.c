#include "gpu/kernels/tables.h"

#include "block/classic/contexts.h"
#include "block/classic/mq_contexts.h"
#include "gpu/gpu.h"

static uint32_t device_context(Context context) { return context << 16 | context >> 16; }

/* From the CPU's 3x3 samples, which count up from the top left. */
static uint32_t frame_of_window(uint32_t window)
{
    uint32_t frame = 0;
    for (int i = 0; i < 9; i++) frame |= (window >> (8 - i) & 1) << (i % 3 * FRAME_ROWS + i / 3);
    return frame;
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
            contexts->zero[band][zero_context_index(frame_of_window(i))] = jk_classic_zero_contexts[band][i];
    for (uint32_t i = 0; i < sizeof jk_classic_sign_contexts; i++)
        contexts->sign[sign_context_index(frame_of_window(i), frame_of_window(i << 1))] =
            2 * FIRST_SIGN_CONTEXT + jk_classic_sign_contexts[i];
    for (int i = 0; i < CLASSIC_CONTEXTS; i++) {
        int state = i == 0 ? MQ_START_ISOLATED : i == RUN_CONTEXT ? MQ_START_RUN : 0;
        tables->fresh[i] = device_context(fresh_context[state]);
    }
}

void jk_fill_device_tables(DeviceTables *tables)
{
    tables->ht = jk_ht_codes;
    fill_classic_tables(&tables->classic);
}
