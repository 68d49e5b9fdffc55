/* Blocks that bring out the worst in an HT encoder. */
#ifndef JK_TESTS_HT_TEXTURES_H
#define JK_TESTS_HT_TEXTURES_H

#include "../support/random.h"
#include "base/coding.h"

typedef struct PlainBlock {
    int width, height;
    int64_t samples[MAX_BLOCK_AREA];
} PlainBlock;

static PlainBlock block;

static int planes_of_block(void)
{
    uint64_t all = 0;
    for (int i = 0; i < block.width * block.height; i++) all |= llabs(block.samples[i]);
    return bit_length(all);
}

typedef enum { NOISE, ANY_EXPONENT, ISLANDS, EXTREMES, MOSTLY_ONES, EVEN_COLUMNS, SPIKES, TEXTURES } Texture;

static int64_t sample_of(Texture texture, int planes, int x, int y)
{
    int64_t largest = ((int64_t)1 << planes) - 1, magnitude = (int64_t)(random_bits() >> 1) & largest;
    switch (texture) {
    case ANY_EXPONENT: magnitude >>= random_between(0, planes); break;
    case ISLANDS: magnitude *= (x / 70 + y / 9) % 4 == 1; break;
    case EXTREMES: magnitude = largest; break;
    case MOSTLY_ONES: return random_between(0, 20) ? -(largest + 1) / 2 : 1; /* the most stuffing */
    case EVEN_COLUMNS: magnitude *= x % 2 + y % 2 == 0; break;               /* the most MEL events */
    case SPIKES: magnitude = y % 2 ? magnitude & 1 : largest; break;         /* the longest residuals */
    default: break;
    }
    return random_between(0, 1) ? magnitude : -magnitude;
}

static void fill_block(int width, int height, Texture texture, int planes, int one_in)
{
    block.width = width;
    block.height = height;
    for (int i = 0; i < width * height; i++)
        block.samples[i] =
            random_between(1, one_in) == 1 ? sample_of(texture, planes, i % width, i / width) : 0;
}

static void fill_random_block(int width, int height, int planes)
{
    static const int rarities[] = {1, 1, 1, 2, 5, 30, 300, 2000};
    fill_block(width, height, random_between(0, TEXTURES - 1), planes,
               rarities[random_between(0, COUNT_OF(rarities) - 1)]);
}

#endif
