/* Makes a group of random HT blocks, each in a heap buffer of its exact size, with what it must decode to. */
#ifndef JK_TESTS_HT_BLOCKS_H
#define JK_TESTS_HT_BLOCKS_H

#include "support/ht_encoder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static uint64_t random_state;

static uint64_t random_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state ^ random_state >> 32) * 0x9E3779B97F4A7C15U;
}

static int random_between(int low, int high) { return low + (int)((random_bits() >> 32) % (high - low + 1)); }

static void fill_with_noise(uint8_t *bytes, size_t size)
{
    uint64_t noise = random_bits();
    for (size_t i = 0; i + sizeof noise <= size; i += sizeof noise, noise *= 0x9E3779B97F4A7C15U)
        memcpy(bytes + i, &noise, sizeof noise);
    memset(bytes + size - size % sizeof noise, (int)(noise >> 56), size % sizeof noise);
}

static void *noisy_buffer(size_t size)
{
    void *buffer = NULL;
    assert_int_equal(posix_memalign(&buffer, CACHE_LINE, size), 0);
    fill_with_noise(buffer, size);
    return buffer;
}

typedef struct Group {
    int count;
    bool valid;
    CodedBlock blocks[GROUP_BLOCKS];
    uint32_t lengths[GROUP_BLOCKS][2];
    uint8_t *padded[GROUP_BLOCKS];
    int64_t mu[GROUP_BLOCKS][MAX_BLOCK_AREA], halves[GROUP_BLOCKS][MAX_BLOCK_AREA];
} Group;

static Group group;

typedef enum { UNIFORM, ANY_EXPONENT, PATCHES, EXTREME, MOSTLY_ONES, TEXTURES } Texture;

static int64_t random_sample(Texture texture, int planes, int x, int y)
{
    int64_t largest = (int64_t)1 << planes;
    int bits = planes;
    switch (texture) {
    case ANY_EXPONENT: bits = random_between(0, planes); break;
    case PATCHES: bits = (x / 24 + y / 3) * 5 % (planes + 2) - 1; break;
    case EXTREME: return random_between(0, 1) ? largest : -largest;
    case MOSTLY_ONES: return random_between(0, 20) ? -largest : 1; /* stuffing in every other byte */
    default: break;
    }
    if (bits < 0) return 0;
    int64_t magnitude = (int64_t)(random_bits() >> 1 >> (63 - bits)) + 1;
    return random_between(0, 1) ? magnitude : -magnitude;
}

static void add_samples(const int64_t *samples, CodedBlock block)
{
    static HtEncoded encoded;
    int i = group.count++, area = block.width * block.height;
    ht_encode_block(&encoded, samples, block.width, block.height, block.passes, block.style & STYLE_CAUSAL);
    for (int at = 0; at < area; at++) group.mu[i][at] = block.passes > 1 ? samples[at] / 2 : samples[at];
    memcpy(group.halves[i], encoded.halves, area * sizeof(int64_t));
    memcpy(group.lengths[i], encoded.lengths, sizeof encoded.lengths);

    block.size = encoded.lengths[0] + encoded.lengths[1];
    group.padded[i] = noisy_buffer(block.size + 2 * BLOCK_PADDING);
    block.data = memcpy(group.padded[i] + BLOCK_PADDING, encoded.data, block.size);
    block.segment_lengths = group.lengths[i];
    block.segment_count = 1 + (block.passes > 1);
    group.blocks[i] = block;
}

static void add_random_block(int width, int height, int planes)
{
    static const int densities[] = {1, 10, 100, 400, 800, 1000, 1000};
    static int64_t samples[MAX_BLOCK_AREA];
    Texture texture = random_between(0, TEXTURES - 1);
    int density = densities[random_between(0, COUNT_OF(densities) - 1)], passes = random_between(1, 3);
    int used_planes = random_between(0, 1) ? planes : random_between(0, planes), odd = random_between(1, 8);
    for (int i = 0; i < width * height; i++) {
        int64_t mu = random_between(1, 1000) <= density
                         ? random_sample(texture, used_planes, i % width, i / width)
                         : 0;
        bool negative = mu ? mu < 0 : random_between(0, 1);
        samples[i] = passes == 1 ? mu : 2 * mu + (random_between(1, 8) > odd ? 0 : negative ? -1 : 1);
    }
    add_samples(samples, (CodedBlock){.width = width,
                                      .height = height,
                                      .planes = planes,
                                      .passes = passes,
                                      .style = STYLE_HT | (random_between(0, 1) ? STYLE_CAUSAL : 0)});
}

/* Half of the blocks are cut short, as at the edges of a band. */
static void add_random_blocks(int count, int width, int height, int most_planes)
{
    for (int i = 0; i < count; i++) {
        int cut_width = random_between(0, 2) ? width : random_between(1, width);
        int cut_height = random_between(0, 2) ? height : random_between(1, height);
        add_random_block(cut_width, cut_height,
                         random_between(0, 1) ? most_planes : random_between(1, most_planes));
    }
}

static void clear_group(void)
{
    while (group.count) free(group.padded[--group.count]);
    group.valid = true;
}

#endif
