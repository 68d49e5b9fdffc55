/* Random and awkward classic blocks, for the tests of the encoders. */
#ifndef JK_TESTS_CLASSIC_JOBS_H
#define JK_TESTS_CLASSIC_JOBS_H

#include "../support/random.h"
#include "block/classic/classic.h"
#include "block/classic_encoder/classic_encoder.h"
#include "simd/isa.h"

static const ClassicEncoderKernels *const encoders[ISA_COUNT] = {EACH_ISA(jk_classic_encoder_kernels)};
enum { STYLES = 64, ANY = -1 };

static int often_the_limit(int limit) { return random_between(0, 1) ? limit : random_between(1, limit); }

/* The most that a group's blocks may have; about half of them reach each limit. */
typedef struct {
    int count, width, height, planes, style;
} Recipe;

static int area_of(const ClassicJob *job) { return job->in.width * job->in.height; }

static void *address_of(const ClassicJob *job, int i)
{
    return (uint8_t *)job->in.samples + (size_t)(i / job->in.width) * job->in.pitch +
           (size_t)(i % job->in.width) * job->in.sample_size;
}

static int64_t sample_of(const ClassicJob *job, int i)
{
    return load_integer(address_of(job, i), 0, job->in.sample_size);
}

/* Dense noise, lone peaks, or long stretches of nothing, which drive contexts to their extreme states. */
static void draw_samples(ClassicJob *job)
{
    BlockSamples *in = &job->in;
    in->sample_size = (uint8_t)MAX(2 << random_between(0, 2), job->planes < 16   ? 2
                                                              : job->planes < 32 ? 4
                                                                                 : 8);
    in->pitch = (in->width + random_between(0, 3)) * in->sample_size;
    in->samples = noisy_buffer((in->height - 1) * in->pitch + in->width * in->sample_size + SAMPLES_SLACK);

    int rarity = 1 << random_between(0, 3) * random_between(0, 4),
        spread = random_between(0, job->planes - 1);
    int signs = random_between(0, 7), saturated = random_between(0, 15) == 0,
        peak = random_between(0, area_of(job) - 1);
    for (int i = 0; i < area_of(job); i++) {
        uint64_t bits = saturated ? UINT64_MAX : random_bits();
        int64_t magnitude = (int64_t)(bits >> (64 - job->planes + random_between(0, spread)));
        if (random_between(1, rarity) > 1) magnitude = 0;
        if (i == peak) magnitude |= (int64_t)1 << (job->planes - 1);
        bool negative = signs < 2 ? signs : random_between(0, 1);
        store_integer(address_of(job, i), 0, in->sample_size, negative ? -magnitude : magnitude);
    }
}

static ClassicJob draw_job(Recipe recipe)
{
    ClassicJob job = {0};
    job.in.width = (uint16_t)often_the_limit(recipe.width);
    job.in.height = (uint16_t)often_the_limit(MIN(recipe.height, MAX_BLOCK_AREA / job.in.width));
    job.planes = (uint8_t)often_the_limit(recipe.planes);
    job.passes = (uint8_t)often_the_limit(3 * job.planes - 2);
    job.style = (uint8_t)(recipe.style == ANY ? random_between(0, STYLES - 1) : recipe.style);
    job.orientation = (uint8_t)random_between(BAND_LL, BAND_HH);
    job.exact = random_between(0, 1);
    job.measured = random_between(0, 2);
    draw_samples(&job);
    return job;
}

/* Returns the scratch, which is as small as the interface allows and starts as noise. */
static void *encode(Isa isa, ClassicJob *jobs, int count)
{
    void *scratch = noisy_buffer(jk_classic_encoder_scratch_size(encoders[isa], jobs, count));
    jk_classic_encode(encoders[isa], jobs, count, scratch);
    return scratch;
}

static bool ends_segment(const ClassicJob *job, int pass)
{
    return pass + 1 == job->passes || classic_pass_ends_segment(job->style, pass);
}

static bool has_end(const ClassicJob *job, int pass) { return job->measured || ends_segment(job, pass); }

static CodedBlock block_up_to(const ClassicJob *job, int pass, const uint32_t *segment_lengths)
{
    return (CodedBlock){.segment_lengths = segment_lengths,
                        .width = job->in.width,
                        .height = job->in.height,
                        .planes = job->planes,
                        .passes = (uint8_t)(pass + 1),
                        .style = job->style,
                        .orientation = job->orientation};
}

/* Returns whether the block is undamaged. */
static bool decode(CodedBlock block, const uint8_t *data, int64_t *decoded)
{
    uint8_t *padded = noisy_buffer(BLOCK_PADDING + block.size + BLOCK_PADDING);
    memcpy(padded + BLOCK_PADDING, data, block.size);
    block.data = padded + BLOCK_PADDING;
    int size = decoded_sample_size(classic_coded_planes(&block));
    int64_t samples[MAX_BLOCK_AREA + DECODED_BLOCK_SLACK];
    DecodedBlock out = {samples, jk_classic_pitch(&block, size), (uint8_t)size, false};
    void *scratch = noisy_buffer(jk_classic_scratch_size(&jk_classic_kernels_portable, &block, 1));
    jk_classic_decode(&jk_classic_kernels_portable, &block, 1, &out, scratch);
    for (int i = 0; i < block.width * block.height; i++) decoded[i] = load_integer(samples, i, size);
    free(scratch);
    free(padded);
    return !out.damaged;
}

/* ---- Awkward jobs ---- */

/* A block of zeros, with every pass. */
static ClassicJob plain_job(int width, int height, int planes, int style)
{
    return (ClassicJob){.in = {calloc(1, sizeof(int16_t) * width * height + SAMPLES_SLACK),
                               width * sizeof(int16_t), (uint16_t)width, (uint16_t)height, sizeof(int16_t)},
                        .style = (uint8_t)style,
                        .planes = (uint8_t)planes,
                        .passes = (uint8_t)(3 * planes - 2),
                        .measured = true};
}

/* One propagation pass can make a whole line significant, starting from a sample that already is. */
static ClassicJob thin_line_job(int width)
{
    const int height = MAX_BLOCK_AREA / width;
    ClassicJob job = plain_job(width, height, 2, random_between(0, 1) * STYLE_CAUSAL);
    int sway = random_between(-1, 1), x = sway < 0 ? width - 1 : 0, y = 0;
    for (int value = 2; x >= 0 && x < width && y >= 0 && y < height; value = 1) {
        store_integer(address_of(&job, y * width + x), 0, sizeof(int16_t), value);
        x += sway ? sway : random_between(x ? -1 : 0, 1);
        y += sway > 0 ? random_between(y ? -1 : 0, y + 1 < height) : 1;
    }
    return job;
}

/* The coder nears a code value with a stretch of zeros from below, so a carry must cross as many ones. */
static ClassicJob long_carry_job(void)
{
    enum { SIDE = 24 };
    ClassicJob job = plain_job(SIDE, SIDE, 8, 0);
    uint8_t code[SIDE * SIDE * 2] = {0};
    for (size_t i = 0; i < sizeof code; i += random_between(1, 12)) code[i] = (uint8_t)random_between(1, 254);

    const uint32_t size = sizeof code;
    CodedBlock block = block_up_to(&job, job.passes - 1, &size);
    block.size = size;
    block.segment_count = 1;
    int64_t decoded[SIDE * SIDE] = {0};
    assert_true(decode(block, code, decoded));
    for (int i = 0; i < SIDE * SIDE; i++)
        store_integer(address_of(&job, i), 0, sizeof(int16_t), decoded[i] / 2);
    return job;
}

#endif
