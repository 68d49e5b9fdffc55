/* Files of invented blocks, from a device and from the CPU. They reach headers that pictures rarely do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/backends.h"
#include "support/device_draft.h"
#include "support/random.h"

enum { SLOPES = 1 << 18, MARGIN = 9 };

/* ---- Blocks ---- */

typedef struct {
    jet2k_size size;
    jet2k_encode_options options;
    int percent_included, most_passes, length_bits;
    bool all_ones; /* in the lengths */
} Recipe;

static void invent_block(Draft *draft, DraftBlock *block, const Recipe *recipe, SpoolWriter *spool)
{
    static uint8_t bytes[SPOOL_CHUNK];
    const bool is_ht = uses_ht(&draft->codestream);
    block->planes = random_between(1, declared_planes(draft, &draft->bands[block->band]));
    block->shift = random_between(0, block->planes - 1);
    block->passes = is_ht ? 1 : random_between(1, recipe->most_passes);
    block->included_passes =
        random_between(1, 100) <= recipe->percent_included ? random_between(1, block->passes) : 0;
    Truncation *cuts = arena_zeroed(&draft->codestream.arena, block->passes, sizeof *cuts, &report);
    for (int pass = 0, slope = SLOPES; pass < block->passes; pass++) {
        int ones = (1 << random_between(0, recipe->length_bits)) - 1;
        block->size += recipe->all_ones ? (1 << recipe->length_bits) - 1 : random_between(0, ones);
        if (!pass || random_between(0, 1)) slope = random_between(pass ? slope / 2 : 0, slope);
        cuts[pass] = (Truncation){block->size, slope};
    }
    block->truncations = is_ht ? 0 : (uintptr_t)cuts;
    fill_with_noise(bytes, block->size);
    assert_int_equal(jk_spool_append(&draft->coded, spool, bytes, block->size + 1, &block->coded, &report),
                     0);
}

static void invent_draft(Encoder *encoder, const Recipe *recipe)
{
    const jet2k_picture picture = {recipe->size.width, recipe->size.height, 2, 24};
    assert_int_equal(
        jk_open_encoder(encoder, &context->engine, 1, false, false, &picture, &recipe->options, &report), 0);
    Draft *draft = &encoder->draft;
    SpoolWriter spool = {0};
    for (size_t i = 0; i < draft->block_count; i++) invent_block(draft, &draft->blocks[i], recipe, &spool);
    const int layers = (int)draft->codestream.parameters.layers;
    for (int layer = 0, slope = SLOPES; layer < layers; layer++)
        draft->layer_slopes[layer] = slope -= random_between(0, MIN(slope, 2 * SLOPES / layers));
}

/* ---- The device's file ---- */

typedef struct {
    DeviceEncoder e;
    void *destination;
    int offset;
} DeviceRun;

static void write_on_device(void *argument)
{
    DeviceRun *run = argument;
    DeviceEncoder *e = &run->e;
    Draft *draft = &e->encoder.draft;
    draft->size_packets = jk_size_packets_on_device;
    store_draft(e);
    if (!jk_prepare_packets_on_device(e, &report) && !jk_form_packets(draft, &report) &&
        !jk_queue_assembly(e, run->destination, run->offset, &report))
        jk_await(&e->device, &report);
}

/* ---- Comparing ---- */

typedef struct {
    size_t stuffed, stuffed_last, longest;
} HeaderCensus;

static HeaderCensus count_headers(const Draft *draft)
{
    HeaderCensus census = {0};
    for (size_t i = 0; i < draft->tiles->packet_count; i++) {
        const PacketSpan *packet = &draft->tiles->packets[i];
        const uint8_t *header = draft->packet_headers.items + packet->header;
        for (size_t k = 0; k < packet->header_size; k++) {
            census.stuffed += header[k] == 0xFF;
            census.stuffed_last += header[k] == 0xFF && k + 2 == packet->header_size && !header[k + 1];
        }
        census.longest = MAX(census.longest, packet->header_size);
    }
    return census;
}

/* The file lies at any alignment, among bytes that must stay as they are. */
static HeaderCensus assert_same_file(Recipe recipe)
{
    static DeviceRun run;
    run = (DeviceRun){.offset = random_between(1, MARGIN - 1)};
    Draft *draft = &run.e.encoder.draft;
    invent_draft(&run.e.encoder, &recipe);
    assert_int_equal(jk_form_packets(draft, &report), 0);
    const HeaderCensus census = count_headers(draft);
    const size_t size = draft->file_size + MARGIN;
    uint8_t *expected = noisy_buffer(size), *found = memcpy(noisy_buffer(size), expected, size);
    jk_write_file(draft, &(Writer){expected + run.offset, draft->file_size}, jk_write_packets);

    assert_int_equal(driver->allocate(gpu.device, size, &run.destination, &report), 0);
    const Copy copy = {run.destination, .host = found, .row_size = size, .rows = 1};
    assert_int_equal(jk_gpu_upload(&gpu, NULL, &copy, 1, &report), 0);
    run_rounds(&run.e, write_on_device);
    assert_int_equal(draft->file_size + MARGIN, size);
    assert_int_equal(jk_gpu_download(&gpu, NULL, &copy, 1, &report), 0);
    assert_memory_equal(found, expected, size);
    driver->release(gpu.device, run.destination);
    jk_close_encoder(&run.e.encoder, &(Figures){0});
    free(expected), free(found);
    return census;
}

static jet2k_encode_options small_blocks(uint32_t levels, uint32_t layers, uint32_t style)
{
    return (jet2k_encode_options){JET2K_FORMAT_J2K,   .layers = layers, .block = {4, 4},
                                  .has_levels = true, .levels = levels, .block_style = style};
}

static void every_layout(void **state)
{
    (void)state;
    for (int i = 0; i < 120; i++) {
        jet2k_encode_options options =
            small_blocks(random_between(0, 3), random_between(1, 6), random_between(0, 7));
        const jet2k_size precinct = {8 << random_between(0, 3), 8 << random_between(0, 3)};
        if (i % 4 == 0) options.format = JET2K_FORMAT_JPH, options.layers = options.block_style = 0;
        if (i % 3 == 0) options.tile = (jet2k_size){random_between(17, 40), random_between(17, 40)};
        options.precincts = &precinct, options.precinct_count = random_between(0, 1);
        options.has_progression = true, options.progression = i % 5;
        options.tile_part_lengths = random_between(0, 1), options.packet_lengths = random_between(0, 1);
        options.start_of_packet_markers = random_between(0, 1);
        options.end_of_header_markers = random_between(0, 1);
        options.tile_parts = options.precinct_count ? 0 : random_between(0, 7);
        assert_same_file((Recipe){{random_between(1, 70), random_between(1, 70)},
                                  options,
                                  100 >> random_between(0, 7),
                                  random_between(1, 50),
                                  random_between(0, 8)});
    }
}

static void precincts_of_many_blocks(void **state)
{
    (void)state;
    assert_true(assert_same_file((Recipe){{190, 150}, small_blocks(1, 3, 0), 90, 9, 4}).longest > 1000);
    assert_same_file((Recipe){{1100, 4}, small_blocks(0, 9, 0), 2, 9, 4});
}

static void headers_rich_in_0xff(void **state)
{
    (void)state;
    const jet2k_encode_options terminated = small_blocks(0, 1, JET2K_STYLE_TERMINATE_ALL);
    assert_true(assert_same_file((Recipe){{30, 20}, terminated, 100, 3 * PLANES - 2, 7, true}).stuffed > 500);
    jet2k_encode_options one_block_each = small_blocks(0, 1, 0);
    one_block_each.precincts = &(jet2k_size){4, 4}, one_block_each.precinct_count = 1;
    assert_true(assert_same_file((Recipe){{40, 40}, one_block_each, 100, 1, 9, true}).stuffed_last > 5);
}

/* A block's first packet then has thousands of zeros, for the empty ones before it. */
static void the_most_layers(void **state)
{
    (void)state;
    jet2k_encode_options options = small_blocks(0, UINT16_MAX, 0);
    options.start_of_packet_markers = true, options.packet_lengths = JET2K_ON;
    assert_true(assert_same_file((Recipe){{9, 5}, options, 70, 2, 3}).longest > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_layout, seed_random),
        cmocka_unit_test_setup(precincts_of_many_blocks, seed_random),
        cmocka_unit_test_setup(headers_rich_in_0xff, seed_random),
        cmocka_unit_test_setup(the_most_layers, seed_random),
    };
    return run_on_each_backend(tests, COUNT_OF(tests), &driver, open_device, close_device);
}
