/* Puts an invented draft on a device, and runs some of the encoder's steps there. It follows cmocka.h. */
#ifndef JK_TESTS_DEVICE_DRAFT_H
#define JK_TESTS_DEVICE_DRAFT_H

#include "api/objects.h"
#include "base/fiber.h"
#include "gpu/encode/steps.h"

enum { PLANES = MOST_PLANES_WITH_INTEREST };

static const Driver *driver;
static jet2k_context *context;
static Gpu gpu;
static jet2k_report report;

static inline int open_device(void **state)
{
    (void)state;
    return jet2k_context_create(NULL, &context, &report) || jk_open_gpu(&gpu, driver, 0, NULL, &report);
}

static inline int close_device(void **state)
{
    (void)state;
    jk_close_gpu(&gpu);
    jet2k_context_destroy(context);
    return 0;
}

static inline void *round_copy(DevicePicture *device, const void *data, size_t size)
{
    return memcpy(jk_round_memory(device, size), data, size);
}

static inline void store_draft(DeviceEncoder *e)
{
    Draft *draft = &e->encoder.draft;
    DevicePicture *device = draft->on_device = &e->device;
    DraftBlock *blocks = round_copy(device, draft->blocks, draft->block_count * sizeof *blocks);
    for (DraftBlock *block = blocks; block < blocks + draft->block_count; block++) {
        uint8_t *bytes = jk_round_memory(device, block->size + 4);
        if (block->size) jk_spool_read(&draft->coded, block->coded, bytes, block->size, &report);
        block->coded = jk_store(device, bytes, block->size + 4);
        if (block->truncations)
            block->truncations =
                jk_store(device, truncations_of(NULL, block), block->passes * sizeof(Truncation));
    }
    e->bands = jk_round_memory(device, draft->band_count * sizeof *e->bands);
    for (size_t i = 0; i < draft->band_count; i++)
        e->bands[i] = (DeviceBand){.columns = rect_width(draft->bands[i].cells),
                                   .component = draft->bands[i].resolution->component,
                                   .resolution = draft->bands[i].resolution->index,
                                   .style = draft->bands[i].resolution->block_style,
                                   .most_planes = PLANES};
    device->draft = (DeviceDraft){jk_store(device, blocks, draft->block_count * sizeof *blocks),
                                  jk_store(device, e->bands, draft->band_count * sizeof *e->bands),
                                  draft->block_count, draft->band_count};
}

/* `steps` runs in a fiber, where nothing may assert, and is given `e`. */
static inline void run_rounds(DeviceEncoder *e, void (*steps)(void *e))
{
    Memory *memory = &context->engine.memory;
    Cohort cohort = {&context->engine, &gpu, .threads = 1, .arena.memory = memory};
    Fiber *fiber = jk_new_fiber(steps, e, memory, &report);
    e->device = (DevicePicture){&cohort, .fiber = fiber, .watch = &e->encoder.workers->watch};
    while (jk_resume_fiber(fiber)) jk_run_round(&cohort);
    jk_free_fiber(fiber, memory);
    jk_close_cohort(&cohort);
    assert_string_equal(report.message, "");
}

#endif
