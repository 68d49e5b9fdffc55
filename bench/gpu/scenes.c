#include "scenes.h"

#include "check.h"
#include "coded.h"

#include <math.h>
#include <stdlib.h>

/* From -1 to 1. */
static float random_at(uint32_t x, uint32_t y, uint32_t seed)
{
    uint32_t mixed = x * 0x9E3779B1U ^ y * 0x85EBCA77U ^ seed * 0xC2B2AE3DU;
    mixed = (mixed ^ mixed >> 15) * 0x2C1B3C6DU;
    mixed = (mixed ^ mixed >> 13) * 0x297A2D39U;
    return (float)(int32_t)(mixed ^ mixed >> 16) * 0x1p-31F;
}

/* Noise whose features are 2^scale pixels wide. */
static float noise_at(uint32_t x, uint32_t y, int scale, uint32_t seed)
{
    uint32_t size = 1U << scale, column = x >> scale, row = y >> scale;
    float across = (float)(x & (size - 1)) / (float)size, down = (float)(y & (size - 1)) / (float)size,
          sum = 0;
    for (uint32_t i = 0; i < 4; i++)
        sum += (i % 2 ? across : 1 - across) * (i / 2 ? down : 1 - down) *
               random_at(column + i % 2, row + i / 2, seed * 16 + scale);
    return sum;
}

typedef struct {
    float light, tint, grain;
} Pixel;

static Pixel pixel_at(uint32_t x, uint32_t y, uint32_t seed)
{
    float broad = noise_at(x, y, 8, seed), medium = noise_at(x, y, 5, seed);
    float object = floorf(broad * 4 + medium);
    float shade = random_at((uint32_t)(int32_t)object, 0, seed), roughness = fabsf(shade);
    float texture = 0.10F * noise_at(x, y, 3, seed) + 0.09F * noise_at(x, y, 1, seed);
    return (Pixel){0.5F + 0.15F * broad + 0.08F * medium + 0.15F * shade + roughness * texture,
                   0.08F * (broad - shade) + 0.15F * roughness * texture, 0.004F + 0.012F * roughness};
}

static jet2k_surface draw_planes(const jet2k_picture *picture, uint32_t seed)
{
    size_t area = (size_t)picture->width * picture->height,
           size = area * picture->channel_count * sizeof(int32_t);
    int32_t *samples = allocate(size);
    double largest = ldexp(1, (int)picture->bits) - 1, offset = picture->is_signed ? (largest + 1) / 2 : 0;
    for (uint32_t y = 0; y < picture->height; y++)
        for (uint32_t x = 0; x < picture->width; x++) {
            Pixel pixel = pixel_at(x, y, seed);
            for (uint32_t c = 0; c < picture->channel_count; c++) {
                float value = pixel.light + pixel.tint * (float)(1 - (int)(c % 3)) +
                              pixel.grain * random_at(x, y, ~seed * 8 + c);
                samples[c * area + (size_t)y * picture->width + x] =
                    (int32_t)(floor(CLAMP(value, 0, 1) * largest) - offset);
            }
        }
    /* A subsampled channel takes its plane's corner. */
    return (jet2k_surface){samples,
                           size,
                           JET2K_SAMPLE_I32,
                           JET2K_PLANAR,
                           picture->width * sizeof(int32_t),
                           area * sizeof(int32_t)};
}

/* A lossless round trip packs the planes as a user would have them. */
Picture draw_scene(jet2k_context *context, const jet2k_picture *picture, uint32_t seed)
{
    jet2k_surface planes = draw_planes(picture, seed);
    jet2k_output output = {0};
    jet2k_report report;
    if (jet2k_encode(context, picture, &planes, NULL, &output, &report)) die("%s", report.message);
    Coded coded = {"a scene", {output.data, output.size}, {.view = JET2K_VIEW_COMPONENTS}};
    if (!coded_prepare(&coded, context)) die("the CPU refuses a generated picture");
    free(planes.data);
    free(output.data);
    return coded.expected;
}
