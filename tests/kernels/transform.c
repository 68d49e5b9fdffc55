/* Every instruction set must match the plain kernels bit for bit, and write only where it may. Buffers have
 * their exact sizes, so the sanitizers see any stray read. */
#include "transform/transform.h"
#include "simd/isa.h"
#include "support/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TRIALS = 1500, TYPES = 4, PADDING = KERNEL_OVERRUN };

static const TransformKernels *const all_kernels[ISA_COUNT] = {EACH_ISA(jk_transform_kernels)};
static const CoefficientType types[TYPES] = {COEFFICIENT_I16, COEFFICIENT_I32, COEFFICIENT_F32,
                                             COEFFICIENT_I64};

static bool can_run(Isa isa) { return isa < ISA_COUNT && all_kernels[isa] && jk_isa_usable(isa); }
static bool one_in(int n) { return !random_between(0, n - 1); }
static int random_width(void) { return random_between(1, one_in(8) ? 1200 : one_in(2) ? 140 : 20); }

/* Its magnitude is below 2^bits, and often the largest. */
static int64_t random_integer(int bits)
{
    int64_t largest = ((int64_t)1 << bits) - 1;
    int64_t magnitude = one_in(4) ? largest : (int64_t)(random_bits() >> 1) & largest;
    return one_in(2) ? -magnitude : magnitude;
}

/* Floats come in all sizes up to 2^bits, with halves among them to be rounded. */
static void fill_row(uint8_t *row, int count, CoefficientType type, int bits)
{
    for (int x = 0; x < count; x++)
        if (type != COEFFICIENT_F32)
            store_integer(row, x, coefficient_size(type), random_integer(bits));
        else if (one_in(4))
            ((float *)row)[x] = (float)random_integer(random_between(0, bits)) / 2;
        else
            ((float *)row)[x] = ldexpf((float)random_integer(24), random_between(0, bits) - 24);
}

/* Noise for the plain kernel to write in, and the same noise for each of the others. */
typedef struct Outputs {
    uint8_t *before, *plain, *vector;
    size_t size;
} Outputs;

static Outputs new_outputs(size_t size)
{
    Outputs out = {noisy_buffer(size), noisy_buffer(size), noisy_buffer(size), size};
    memcpy(out.plain, out.before, size);
    return out;
}

static uint8_t *fresh_output(const Outputs *out) { return memcpy(out->vector, out->before, out->size); }
static void free_outputs(const Outputs *out) { free(out->before), free(out->plain), free(out->vector); }

static void assert_same_bytes(const uint8_t *a, const uint8_t *b, size_t size)
{
    if (memcmp(a, b, size) != 0) assert_memory_equal(a, b, size);
}

/* The first `used` bytes of a row must match; after them come `spare` that may hold anything. */
static void assert_row(const Outputs *out, size_t at, size_t used, size_t spare, size_t pitch)
{
    assert_same_bytes(out->vector + at, out->plain + at, used);
    assert_same_bytes(out->vector + at + used + spare, out->before + at + used + spare, pitch - used - spare);
}

static void clearing_stays_within_a_line(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int rows = random_between(1, 5);
        const size_t bytes = (size_t)random_width(),
                     pitch = bytes + CACHE_LINE + (size_t)random_between(0, 70);
        const Outputs out = new_outputs((size_t)rows * pitch);
        memset(out.plain, 0, out.size);
        for (Isa isa = 0; can_run(isa); isa++) {
            all_kernels[isa]->clear(fresh_output(&out), pitch, bytes, rows);
            for (size_t at = 0; at < out.size; at += pitch) assert_row(&out, at, bytes, CACHE_LINE, pitch);
        }
        free_outputs(&out);
    }
}

static void dequantisation_matches(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const CoefficientType type = types[trial % TYPES];
        const int size = coefficient_size(type), room = type == COEFFICIENT_F32 ? 60 : MIN(8 * size, 60);
        Dequantisation job = {.width = random_width(),
                              .rows = random_between(1, 5),
                              .in_size = 2 << random_between(0, 2),
                              .shift = one_in(2) ? 0 : random_between(1, 12),
                              .roi_shift = one_in(8) ? random_between(1, 10) : 0,
                              .half_step = ldexpf((float)random_between(1, 9999), -random_between(5, 25))};
        job.in_pitch = (size_t)(job.width + random_between(0, 3)) * (size_t)job.in_size;
        job.out_pitch = (size_t)(job.width + random_between(0, 70)) * (size_t)size;
        const size_t count = (size_t)job.rows * job.in_pitch / (size_t)job.in_size;
        uint8_t *in = noisy_buffer((count + PADDING) * (size_t)job.in_size);
        for (size_t i = 0; i < count; i++)
            store_integer(in, (ptrdiff_t)i, job.in_size,
                          random_integer(MIN(8 * job.in_size, room - job.shift) - 1));
        const Outputs out = new_outputs((size_t)job.rows * job.out_pitch);
        job.in = in, job.out = out.plain;
        jk_dequantise_plain(&job, type);
        for (Isa isa = 0; can_run(isa); isa++) {
            job.out = fresh_output(&out);
            all_kernels[isa]->dequantise(&job, type);
            assert_same_bytes(out.vector, out.plain, out.size);
        }
        free(in), free_outputs(&out);
    }
}

/* In calls of random heights, which only the history joins. */
static void synthesise_in_parts(void (*synthesise)(const Synthesis *, CoefficientType), Synthesis job,
                                CoefficientType type, int unwanted_rows)
{
    const size_t columns = align_up(2 * (size_t)job.pairs, KERNEL_OVERRUN);
    job.history = noisy_buffer(columns * (size_t)(lifting_steps(type) * coefficient_size(type)));
    for (int left = job.rows; left; left -= job.rows, unwanted_rows = 0) {
        job.rows = unwanted_rows ? unwanted_rows : one_in(2) ? left : random_between(1, left);
        Synthesis part = job;
        if (unwanted_rows) part.out = NULL;
        synthesise(&part, type);
        const int64_t rows = 2 * (int64_t)job.rows;
        job.bands += (size_t)rows * job.pitch, job.out += (size_t)rows * job.out_pitch;
        job.top -= rows, job.bottom -= rows;
    }
    free(job.history);
}

static void synthesis_matches(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const CoefficientType type = types[trial % TYPES];
        const int steps = lifting_steps(type);
        const size_t size = (size_t)coefficient_size(type);
        Synthesis job = {.pairs = random_width(), .rows = random_between(steps / 2 + 1, 20)};
        const int unwanted_rows = one_in(2) ? 0 : random_between(1, job.rows);
        job.one_column = job.pairs == 1 && one_in(2);
        job.low_rows_only = one_in(4);
        job.top = one_in(3) ? -1000 : random_between(0, 1);
        job.bottom = one_in(3) ? 1000 : 2 * job.rows - steps - random_between(1, 2);
        job.bottom = MAX(job.bottom, job.top);
        job.high_half = ((size_t)job.pairs + 2 * (size_t)PADDING + (size_t)random_between(0, 16)) * size;
        job.pitch = 2 * job.high_half;
        const size_t used = 2 * (size_t)job.pairs * size;
        job.out_pitch = used + (PADDING + (size_t)random_between(0, 16)) * size;

        uint8_t *bands = noisy_buffer(2 * (size_t)job.rows * job.pitch);
        job.bands = bands + PADDING * size;
        for (size_t half = 0; half < 4 * (size_t)job.rows; half++) /* as deep as a plan allows */
            fill_row(bands + half * job.high_half + (size_t)(PADDING - steps / 2) * size,
                     (int)job.pairs + steps, type, size == 2 ? 12 : 8 * (int)size - 5);
        const Outputs out = new_outputs(2 * (size_t)job.rows * job.out_pitch);
        job.out = out.plain;
        synthesise_in_parts(jk_synthesise_plain, job, type, unwanted_rows);
        for (Isa isa = 0; can_run(isa); isa++) {
            job.out = fresh_output(&out);
            synthesise_in_parts(all_kernels[isa]->synthesise, job, type, unwanted_rows);
            for (int64_t y = -steps; y < 2 * job.rows - steps; y++) {
                const bool defined = y >= (job.top < 0 ? steps : job.top) && y <= job.bottom;
                assert_row(&out, (size_t)(y + steps) * job.out_pitch, defined ? used : 0,
                           (defined ? 0 : used) + PADDING * size, job.out_pitch);
            }
        }
        free(bands), free_outputs(&out);
    }
}

static StoredChannel random_channel(const Store *job, CoefficientType type)
{
    const int size = coefficient_size(type), bits = random_between(1, MIN(8 * job->sample_size, 31));
    const int32_t half = (int32_t)1 << (bits - 1);
    const int deepest = type == COEFFICIENT_F32 ? 40 : size == 2 ? 15 : 8 * size - 2;
    const size_t pitch = (size_t)(job->width + random_between(0, 20)) * (size_t)size;
    uint8_t *in = noisy_buffer((size_t)job->rows * pitch + (size_t)(PADDING * size));
    const int depth = one_in(3) ? deepest : MIN(bits, deepest);
    for (size_t y = 0; y < (size_t)job->rows; y++) fill_row(in + y * pitch, (int)job->width, type, depth);
    return (StoredChannel){
        .in = in, .in_pitch = pitch, .low = -half, .high = half - 1, .offset = one_in(4) ? 0 : half};
}

/* Interleaved, planar, or spread out among channels that other jobs store. */
static void aim_channels(Store *job, uint8_t *out, size_t pitch, unsigned dropped)
{
    const bool planar = job->stride == (size_t)job->sample_size;
    for (size_t c = 0; c < (size_t)job->channel_count; c++) {
        const size_t at = c * (planar ? (size_t)job->rows * pitch : (size_t)job->sample_size);
        job->channels[c].out = dropped >> c & 1 ? NULL : out + at;
        job->channels[c].out_pitch = pitch;
    }
}

static void storing_matches(void **state)
{
    (void)state;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        const CoefficientType type = types[trial % TYPES];
        Store job = {.channel_count = random_between(1, MAX_STORED_CHANNELS),
                     .interleaved = one_in(2),
                     .sample_size = 1 << random_between(0, 2),
                     .width = random_width(),
                     .rows = random_between(1, 3)};
        job.transform = job.channel_count >= 3 && one_in(2);
        const int spacing = job.interleaved ? job.channel_count : one_in(4) ? MAX_STORED_CHANNELS + 1 : 1;
        job.stride = (size_t)spacing * (size_t)job.sample_size;
        for (int c = 0; c < job.channel_count; c++) job.channels[c] = random_channel(&job, type);
        const unsigned dropped = job.transform && !job.interleaved ? (unsigned)random_between(0, 6) : 0;
        const size_t pitch = (size_t)(job.width * spacing + random_between(0, 9)) * (size_t)job.sample_size;
        const Outputs out = new_outputs((size_t)(job.rows * (spacing == 1 ? job.channel_count : 1)) * pitch);
        aim_channels(&job, out.plain, pitch, dropped);
        jk_store_plain(&job, type);
        for (Isa isa = 0; can_run(isa); isa++) {
            aim_channels(&job, fresh_output(&out), pitch, dropped);
            all_kernels[isa]->store(&job, type);
            assert_same_bytes(out.vector, out.plain, out.size);
        }
        for (int c = 0; c < job.channel_count; c++) free((void *)job.channels[c].in);
        free_outputs(&out);
    }
}

/* This Cb takes a hair under 3.5 from green. In doubles the hair is lost, and the tie then goes to even. */
static void a_multiply_add_is_rounded_once(void **state)
{
    (void)state;
    enum { WIDTH = 16, LUMA = 9000000 };
    float rows[3][WIDTH + PADDING] = {{0}};
    for (int x = 0; x < WIDTH; x++) rows[0][x] = (float)(LUMA + x), rows[1][x] = 0xA2B9F3p-20f;
    for (Isa isa = 0; can_run(isa); isa++) {
        int32_t green[WIDTH];
        Store job = {
            .channel_count = 3, .transform = true, .sample_size = 4, .stride = 4, .width = WIDTH, .rows = 1};
        for (int c = 0; c < 3; c++)
            job.channels[c] = (StoredChannel){(const uint8_t *)rows[c], .high = 2 * LUMA};
        job.channels[1].out = (uint8_t *)green;
        all_kernels[isa]->store(&job, COEFFICIENT_F32);
        for (int x = 0; x < WIDTH; x++) assert_int_equal(green[x], LUMA + x - 3);
    }
}

static void upsampling_matches(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        Upsampling job = {
            .in_size = one_in(2) ? 2 : 4, .ratio = random_between(1, 4), .width = random_width()};
        job.phase = random_between(0, job.ratio - 1);
        uint8_t *in = noisy_buffer((size_t)(job.width / job.ratio + 1 + PADDING) * (size_t)job.in_size);
        const size_t used = (size_t)job.width * sizeof *job.out, spare = PADDING * sizeof *job.out;
        const Outputs out = new_outputs(used + 2 * spare);
        job.in = in, job.out = (int32_t *)out.plain;
        jk_upsample_plain(&job);
        for (Isa isa = 0; can_run(isa); isa++) {
            job.out = (int32_t *)fresh_output(&out);
            all_kernels[isa]->upsample(&job);
            assert_row(&out, 0, used, spare, out.size);
        }
        free(in), free_outputs(&out);
    }
}

static void convert_rows(void (*convert)(int32_t *const[3], int), uint8_t *rows, size_t pitch, int width)
{
    convert((int32_t *[3]){(int32_t *)rows, (int32_t *)(rows + pitch), (int32_t *)(rows + 2 * pitch)}, width);
}

static void ycbcr_matches(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int width = random_width(), bits = random_between(1, 28);
        const size_t used = (size_t)width * sizeof(int32_t), spare = PADDING * sizeof(int32_t);
        const size_t pitch = used + 2 * spare;
        const Outputs out = new_outputs(3 * pitch);
        for (size_t c = 0; c < 3; c++) fill_row(out.before + c * pitch, width, COEFFICIENT_I32, bits);
        convert_rows(jk_ycbcr_to_rgb_plain, memcpy(out.plain, out.before, out.size), pitch, width);
        for (Isa isa = 0; can_run(isa); isa++) {
            convert_rows(all_kernels[isa]->ycbcr_to_rgb, fresh_output(&out), pitch, width);
            for (size_t c = 0; c < 3; c++) assert_row(&out, c * pitch, used, spare, pitch);
        }
        free_outputs(&out);
    }
}

static Weight random_weight(void)
{
    return (Weight){random_bits(), {(uint32_t)random_bits(), (uint32_t)random_bits()}};
}

static ColourRule random_colour_rule(void)
{
    static const uint32_t firsts[] = {0, CONVERT_CMYK, CONVERT_INVERT_CMY | CONVERT_CMYK, CONVERT_LAB};
    ColourRule rule = {firsts[random_between(0, 3)] | (one_in(2) ? CONVERT_TO_GRAY : 0),
                       .result_bits = random_between(1, 31)};
    for (int c = 0; c < 4; c++) rule.bits[c] = random_between(1, 31);
    for (int c = 0; c < 3; c++) {
        rule.lab_scale[c] = ldexpf((float)random_between(-900, 900) / 1000, -rule.bits[c]);
        rule.lab_bias[c] = c ? 0 : 0.5f;
        rule.ink_weights[c] = random_weight(), rule.luma_weights[c] = random_weight();
    }
    return rule;
}

static void colour_conversions_match(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        const ColourRule rule = random_colour_rule();
        const int width = random_width();
        const size_t count = (size_t)width + PADDING, pitch = count * sizeof(int32_t);
        const Outputs out = new_outputs(4 * pitch);
        for (size_t c = 0; c < 4; c++) fill_row(out.before + c * pitch, width, COEFFICIENT_I32, rule.bits[c]);
        for (size_t x = 0; x < (size_t)width; x++) {
            int32_t pixel[4];
            for (size_t c = 0; c < 4; c++) pixel[c] = ((int32_t *)out.before)[c * count + x];
            convert_colour(&rule, rule.steps, pixel);
            for (size_t c = 0; c < 4; c++) ((int32_t *)out.plain)[c * count + x] = pixel[c];
        }
        for (Isa isa = 0; can_run(isa); isa++) {
            int32_t *rows = (int32_t *)fresh_output(&out);
            all_kernels[isa]->convert_colours(
                &rule, (int32_t *[4]){rows, rows + count, rows + 2 * count, rows + 3 * count}, width);
            for (size_t c = 0; c < 4; c++)
                assert_same_bytes(out.vector + c * pitch, out.plain + c * pitch,
                                  (size_t)width * sizeof(int32_t));
        }
        free_outputs(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dequantisation_matches),
        cmocka_unit_test(synthesis_matches),
        cmocka_unit_test(storing_matches),
        cmocka_unit_test(upsampling_matches),
        cmocka_unit_test(ycbcr_matches),
        cmocka_unit_test(colour_conversions_match),
        cmocka_unit_test(a_multiply_add_is_rounded_once),
        cmocka_unit_test(clearing_stays_within_a_line),
    };
    jk_enter_float_mode();
    return cmocka_run_group_tests(tests, seed_random, NULL);
}
