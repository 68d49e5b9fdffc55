/* Random classic blocks, whole, cut and damaged, for the tests of the decoders. */
#ifndef JK_TESTS_CLASSIC_BLOCKS_H
#define JK_TESTS_CLASSIC_BLOCKS_H

#include "../support/classic_encoder.h"
#include "../support/random.h"

enum { STYLES = 64, MAX_PASSES = 3 * MAX_PLANES - 2, ANY = -1 };

/* The most that a group's blocks may have; about half of them reach each limit. */
typedef struct {
    int count, width, height, planes, style;
} Recipe;

/* Every buffer is as small as the interface allows, so that a sanitizer sees any excess. */
typedef struct {
    int count;
    CodedBlock blocks[GROUP_BLOCKS];
    uint8_t *data[GROUP_BLOCKS];
    uint32_t segment_lengths[GROUP_BLOCKS][MAX_PASSES];
    int64_t *expected[GROUP_BLOCKS];
} TestGroup;

static int often_the_limit(int limit) { return random_between(0, 1) ? limit : random_between(1, limit); }

/* Dense noise, lone peaks, or long stretches of nothing, which drive contexts to their extreme states. Noise
 * in the last rows then costs the most bits that a sample can. */
static void draw_coefficients(const CodedBlock *block, int64_t *coefficients)
{
    int rarity = 1 << random_between(0, 3) * random_between(0, 4),
        spread = random_between(0, block->planes - 1);
    int signs = random_between(0, 7), saturated = random_between(0, 15) == 0;
    int surprise = random_between(0, 3) ? ANY : block->width * (block->height - 4);
    for (int i = 0; i < block->width * block->height; i++) {
        if (i == surprise) rarity = 1, spread = 0, signs = 2, saturated = 0;
        uint64_t bits = saturated ? UINT64_MAX : random_bits();
        int64_t magnitude = (int64_t)(bits >> (64 - block->planes + random_between(0, spread)));
        bool negative = signs < 2 ? signs : random_between(0, 1);
        coefficients[i] = random_between(1, rarity) > 1 ? 0 : negative ? -magnitude : magnitude;
    }
}

static void set_data(TestGroup *group, int i, const uint8_t *bytes)
{
    CodedBlock *block = &group->blocks[i];
    uint8_t *padded = noisy_buffer(BLOCK_PADDING + block->size + BLOCK_PADDING);
    block->data = memcpy(padded + BLOCK_PADDING, bytes, block->size);
    free(group->data[i]);
    group->data[i] = padded;
}

static TestGroup *make_group(Recipe recipe)
{
    TestGroup *group = calloc(1, sizeof *group);
    group->count = recipe.count;
    for (int i = 0; i < recipe.count; i++) {
        CodedBlock *block = &group->blocks[i];
        block->width = (uint16_t)often_the_limit(recipe.width);
        block->height = (uint16_t)often_the_limit(MIN(recipe.height, MAX_BLOCK_AREA / block->width));
        block->planes = (uint8_t)often_the_limit(recipe.planes);
        block->passes = (uint8_t)often_the_limit(3 * block->planes - 2);
        block->style = (uint8_t)(recipe.style == ANY ? random_between(0, STYLES - 1) : recipe.style);
        block->orientation = (uint8_t)random_between(BAND_LL, BAND_HH);
        block->segment_lengths = group->segment_lengths[i];

        int64_t coefficients[MAX_BLOCK_AREA];
        uint8_t *bytes = malloc(classic_encoded_bound(block));
        group->expected[i] = malloc(sizeof(int64_t) * block->width * block->height);
        draw_coefficients(block, coefficients);
        classic_encode(block, coefficients, bytes, group->segment_lengths[i], group->expected[i]);
        set_data(group, i, bytes);
        free(bytes);
    }
    return group;
}

static void free_group(TestGroup *group)
{
    for (int i = 0; i < group->count; i++) {
        free(group->data[i]);
        free(group->expected[i]);
    }
    free(group);
}

static void truncate_segments(TestGroup *group, int i)
{
    CodedBlock *block = &group->blocks[i];
    block->size = 0;
    for (int k = 0; k < block->segment_count; k++)
        block->size += group->segment_lengths[i][k] =
            random_between(0, 2) ? random_between(0, (int)block->segment_lengths[k]) : 0;
    set_data(group, i, block->data);
}

/* With any bytes, or with those that stuffing treats specially. */
static void damage_group(TestGroup *group, bool awkwardly)
{
    static const uint8_t awkward[] = {0xFF, 0xFF, 0xFF, 0x7F, 0x80, 0x8F, 0x90, 0x00};
    for (int i = 0; i < group->count; i++) {
        if (random_between(0, 1)) truncate_segments(group, i);
        int rarity = 1 << random_between(0, 6);
        for (uint32_t k = 0; k < group->blocks[i].size; k++)
            if (random_between(1, rarity) == 1)
                group->data[i][BLOCK_PADDING + k] =
                    awkwardly ? awkward[random_between(0, 7)] : (uint8_t)random_between(0, 255);
    }
}

#endif
