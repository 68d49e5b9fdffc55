/* Every instruction set must match the plain kernels bit for bit, and those must match the standard's
 * formulae. Rows have their exact sizes, so the sanitizers see any stray access. */
#include "../support/analysis_fixture.h"

/* ---- Levels */

enum { MAX_SIDE = 1200 };

typedef enum { NOISE, TWO_LEVELS, TEXTURES } Texture;

/* One level of a picture. `job` has everything but a cell's geometry. */
typedef struct Level {
    Analysis job;
    int width, height, first_row;
    uint8_t *rows[MAX_ANALYSED_CHANNELS][MAX_SIDE];
    double *centred[MAX_ANALYSED_CHANNELS];
} Level;

static int mirror(int i, int n)
{
    while (n > 1 && (i < 0 || i >= n)) i = i < 0 ? -i : 2 * n - 2 - i;
    return n > 1 ? i : 0;
}

static int64_t half_range(const Level *level, int c)
{
    return (int64_t)1 << (level->job.channels[c].bits - 1);
}
static int64_t level_shift(const Level *level, int c)
{
    return level->job.channels[c].is_signed ? 0 : half_range(level, c);
}
static int64_t container_values(const Analysis *job) { return (int64_t)1 << 8 * job->sample_size; }
static int64_t container_least(const Analysis *job)
{
    return job->signed_type ? -container_values(job) / 2 : 0;
}

static void choose_format(Analysis *job)
{
    const bool real = one_in(2), natural = !one_in(4), pixels = one_in(4);
    *job = (Analysis){.channel_count = random_between(pixels ? 3 : 1, 4),
                      .sample_size = pixels ? 1 : 1 << random_between(0, 2),
                      .signed_type = one_in(pixels ? 10 : 3),
                      .interleaved = pixels || one_in(2)};
    job->transform = job->channel_count >= 3 && !one_in(4);
    job->stride = (size_t)job->sample_size * (job->interleaved ? job->channel_count
                                              : one_in(2)      ? 1
                                                               : random_between(1, 6));
    int deepest = 0;
    for (int c = 0; c < job->channel_count; c++) {
        AnalysedChannel *channel = &job->channels[c];
        const bool transformed = job->transform && c < 3;
        channel->bits =
            (uint8_t)(natural && !one_in(3) ? 8 * job->sample_size
                                            : random_between(1, natural ? 8 * job->sample_size : 32));
        if (transformed) channel->bits = job->channels[0].bits;
        channel->is_signed = natural ? job->signed_type : one_in(2);
        deepest = MAX(deepest, channel->bits + transformed);
    }
    job->type = real ? COEFFICIENT_F32 : jk_reversible_type(deepest);
    job->quantised_size = real ? 2 << one_in(2) : coefficient_size(job->type);
    job->quantises_low = one_in(2);
    if (one_in(5))
        job->sample_size = 0, job->transform = job->interleaved = false,
        job->stride = (size_t)coefficient_size(job->type);
    for (int c = 0; c < job->channel_count; c++)
        for (int o = 0; o < 4; o++)
            job->channels[c].scale[o] =
                (float)ldexp((double)random_between(100, 1000) / 1000 *
                                 jk_conversion_gain(job->channels[c].bits, job->transform && c < 3),
                             8 * job->quantised_size - 5 - job->channels[c].bits);
}

static void allocate_rows(Level *level)
{
    const Analysis *job = &level->job;
    const size_t margin = job->sample_size ? 0 : KERNEL_OVERRUN * job->stride,
                 last = job->sample_size && !job->interleaved ? (size_t)job->sample_size : job->stride;
    for (int c = 0; c < job->channel_count; c++) {
        level->centred[c] = pooled_buffer(sizeof(double) * (size_t)(level->width * level->height));
        for (int y = 0; y < level->height; y++)
            level->rows[c][y] =
                c && job->interleaved
                    ? level->rows[0][y] + c * job->sample_size
                    : (uint8_t *)pooled_buffer((size_t)(level->width - 1) * job->stride + last + 2 * margin) +
                          margin;
    }
}

static void set_sample(Level *level, int c, int x, int y, int64_t sample)
{
    const Analysis *job = &level->job;
    uint8_t *p = level->rows[c][y] + (size_t)x * job->stride;
    const int64_t centred = sample - level_shift(level, c);
    level->centred[c][y * level->width + x] = (double)centred;
    if (job->sample_size)
        store_integer(p, 0, job->sample_size, sample);
    else if (job->type == COEFFICIENT_F32)
        *(float *)p = (float)centred;
    else
        store_integer(p, 0, coefficient_size(job->type), centred);
}

static void fill_level(Level *level, Texture texture)
{
    const Analysis *job = &level->job;
    const int blockiness = random_between(0, 2);
    for (int c = 0; c < job->channel_count; c++) {
        int64_t low = level_shift(level, c) - half_range(level, c), high = low + 2 * half_range(level, c) - 1;
        if (job->sample_size)
            low = MAX(low, container_least(job)),
            high = MIN(high, container_least(job) + container_values(job) - 1);
        const uint64_t seed = random_bits() | 1;
        for (int y = 0; y < level->height; y++)
            for (int x = 0; x < level->width; x++) {
                uint64_t hash = (uint64_t)((y >> blockiness) * MAX_SIDE + (x >> blockiness) + 1) * seed;
                hash = (hash ^ hash >> 29) * 0x9E3779B97F4A7C15U;
                set_sample(level, c, x, y,
                           texture == NOISE ? wide_between(low, high)
                           : hash >> 63     ? high
                                            : low);
            }
    }
}

static void place_level(Level *level, int64_t first_column, int width, int first_row, int height)
{
    level->width = width, level->height = height, level->first_row = first_row;
    level->job.first_column = first_column, level->job.end_column = first_column + width;
    level->job.one_row = height == 1;
    allocate_rows(level);
}

static void make_random_level(Level *level)
{
    choose_format(&level->job);
    const bool wide = one_in(8);
    place_level(level, random_between(0, 1) + (one_in(4) ? 0xFFFF0000 : 0),
                random_between(1, wide        ? MAX_SIDE
                                  : one_in(3) ? 9
                                              : 150),
                random_between(0, 1), random_between(1, wide || one_in(3) ? 6 : 50));
    fill_level(level, (Texture)random_between(0, TEXTURES - 1));
}

/* ---- Cells */

typedef struct Cell {
    int first_pair, pairs, first_row_pair, row_pairs; /* from the level's first */
    bool lifted;                                      /* otherwise those count single samples */
} Cell;

static Cell whole_level(const Level *level, bool lifted)
{
    if (!lifted) return (Cell){0, level->width, 0, level->height, false};
    return (Cell){0, ((int)(level->job.first_column & 1) + level->width + 1) / 2, 0,
                  (level->first_row + level->height + 1) / 2, true};
}

static Cell random_cell(const Level *level, bool lifted)
{
    Cell cell = whole_level(level, lifted);
    if (one_in(3))
        cell.pairs -= cell.first_pair =
            random_between(0, one_in(2) ? cell.pairs - 1 : MIN(cell.pairs - 1, 3));
    if (one_in(3)) cell.pairs = random_between(one_in(2) ? 1 : MAX(cell.pairs - 3, 1), cell.pairs);
    if (one_in(3)) cell.row_pairs -= cell.first_row_pair = random_between(0, cell.row_pairs - 1);
    if (one_in(3)) cell.row_pairs = random_between(1, cell.row_pairs);
    return cell;
}

static bool is_quantised(const Analysis *job, Cell cell, int band)
{
    return band || job->quantises_low || !cell.lifted;
}

/* Leaves the results in `job`. */
static bool run_cell(const AnalysisKernels *kernels, const Level *level, Cell cell, Analysis *job)
{
    *job = level->job;
    const int margin = cell.lifted ? lifting_steps(job->type) : 0, unit = cell.lifted ? 2 : 1,
              count = unit * (cell.row_pairs + margin);
    job->first_pair = job->first_column / unit + cell.first_pair, job->pairs = cell.pairs,
    job->row_pairs = cell.row_pairs;
    job->band_pitch = (size_t)job->quantised_size * align_up((size_t)cell.pairs, KERNEL_OVERRUN);
    job->low_pitch = (size_t)coefficient_size(job->type) * (align_up((size_t)cell.pairs, KERNEL_OVERRUN) + 1);
    for (int c = 0; c < job->channel_count; c++) {
        const uint8_t **rows = pooled_buffer((size_t)count * sizeof *rows);
        for (int i = 0; i < count; i++)
            rows[i] = level->rows[c][mirror(unit * cell.first_row_pair - margin + i -
                                                (cell.lifted ? level->first_row : 0),
                                            level->height)];
        job->channels[c].rows = rows;
        for (int o = 0; o < unit * unit; o++)
            job->channels[c].bands[o] =
                pooled_buffer(align_up((size_t)cell.row_pairs, 2) *
                              (is_quantised(job, cell, o) ? job->band_pitch : job->low_pitch));
    }
    return cell.lifted ? kernels->analyse(job) : kernels->convert(job);
}

/* The result that belongs at a sample's place, or NAN if that is outside the cell. */
static double result_at(const Level *level, const Analysis *job, Cell cell, int c, int x, int y, int *band)
{
    *band = BAND_LL;
    if (cell.lifted) {
        x += (int)(job->first_column & 1), y += level->first_row;
        *band = (x & 1) + 2 * (y & 1), x /= 2, y /= 2;
    }
    x -= cell.first_pair, y -= cell.first_row_pair;
    if (x < 0 || x >= cell.pairs || y < 0 || y >= cell.row_pairs) return NAN;
    const bool quantised = is_quantised(job, cell, *band);
    const uint8_t *row =
        job->channels[c].bands[*band] + (size_t)y * (quantised ? job->band_pitch : job->low_pitch);
    if (job->type == COEFFICIENT_F32 && !quantised) return ((const float *)row)[x];
    return (double)load_integer(row, x, job->quantised_size);
}

static void assert_same_as_whole(const Level *level, const Analysis *whole, const AnalysisKernels *kernels,
                                 Cell cell)
{
    const size_t mark = buffer_count;
    const Cell all = whole_level(level, cell.lifted);
    Analysis job;
    assert_true(run_cell(kernels, level, cell, &job));
    for (int c = 0, band; c < job.channel_count; c++)
        for (int y = 0; y < level->height; y++)
            for (int x = 0; x < level->width; x++) {
                const double expected = result_at(level, whole, all, c, x, y, &band),
                             got = result_at(level, &job, cell, c, x, y, &band);
                if (got != expected && !isnan(got))
                    fail_msg("channel %d at %d,%d: %g is not %g", c, x, y, got, expected);
            }
    free_buffers_from(mark);
}

/* ---- T.800, annexes F and G, in doubles, which hold every integer that occurs */

static void textbook_line(double *x, int n, ptrdiff_t step, int parity, bool real)
{
    static const double weights[4] = {-1.586134342059924, -0.052980118572961, 0.882911075530934,
                                      0.443506852043971},
                        k = 1.230174104914001;
    if (n == 1) {
        *x *= 1 + parity;
        return;
    }
    for (int t = 0; t < (real ? 4 : 2); t++)
        for (int i = (1 + t + parity) % 2; i < n; i += 2) {
            double sum = x[mirror(i - 1, n) * step] + x[mirror(i + 1, n) * step];
            x[i * step] += real ? weights[t] * sum : t ? floor((sum + 2) / 4) : -floor(sum / 2);
        }
    for (int i = 0; i < n && real; i++) x[i * step] *= (i + parity) % 2 ? k : 1 / k;
}

static void textbook_transform(Level *level, bool lifted)
{
    const Analysis *job = &level->job;
    const bool real = job->type == COEFFICIENT_F32;
    double **v = level->centred;
    for (int i = 0; i < level->width * level->height && job->transform; i++) {
        const double r = v[0][i], g = v[1][i], b = v[2][i], y = 0.299 * r + 0.587 * g + 0.114 * b;
        v[0][i] = real ? y : floor((r + 2 * g + b) / 4);
        v[1][i] = real ? (b - y) / 1.772 : b - g;
        v[2][i] = real ? (r - y) / 1.402 : r - g;
    }
    for (int c = 0; c < job->channel_count && lifted; c++) {
        for (int x = 0; x < level->width; x++)
            textbook_line(v[c] + x, level->height, level->width, level->first_row, real);
        for (int y = 0; y < level->height; y++)
            textbook_line(v[c] + y * level->width, level->width, 1, (int)(job->first_column & 1), real);
    }
}

/* Floats may be off by 2^-19 of the samples' range, in bands whose gain is up to 7. The whole weights of the
 * shallow ICT are themselves only good to 2^-17. */
static void assert_matches_textbook(const Level *level, const Analysis *job, Cell cell)
{
    for (int c = 0, band; c < job->channel_count; c++)
        for (int y = 0; y < level->height; y++)
            for (int x = 0; x < level->width; x++) {
                const AnalysedChannel *channel = &job->channels[c];
                const bool transformed = job->transform && c < 3;
                double got = result_at(level, job, cell, c, x, y, &band),
                       expected = level->centred[c][y * level->width + x], low = expected, high = expected;
                if (job->type == COEFFICIENT_F32) {
                    double gain = job->sample_size ? jk_conversion_gain(channel->bits, transformed) : 1;
                    if (cell.lifted)
                        gain *= jk_analysis_gain(level->width, band & 1) *
                                jk_analysis_gain(level->height, band & 2);
                    const double tolerance =
                        ldexp(1, channel->bits - (transformed && channel->bits <= WHOLE_ICT_BITS ? 14 : 19));
                    low = (expected - tolerance) / gain, high = (expected + tolerance) / gain;
                    if (is_quantised(job, cell, band))
                        low = trunc(low * channel->scale[band]), high = trunc(high * channel->scale[band]);
                }
                if (!(got >= low && got <= high))
                    fail_msg("channel %d at %d,%d: %.10g is not in %.10g to %.10g", c, x, y, got, low, high);
            }
}

/* ---- Tests */

static Level level;

static void check_level(bool lifted, Analysis *whole)
{
    const Cell all = whole_level(&level, lifted);
    assert_true(run_cell(all_kernels[PLAIN], &level, all, whole));
    textbook_transform(&level, lifted);
    assert_matches_textbook(&level, whole, all);
    for (int k = 0; k < kernel_count(); k++) {
        if (k != PLAIN) assert_same_as_whole(&level, whole, all_kernels[k], all);
        assert_same_as_whole(&level, whole, all_kernels[k], random_cell(&level, lifted));
    }
}

static void random_levels_match(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(2500); round++, free_buffers_from(0)) {
        make_random_level(&level);
        check_level(!level.job.sample_size || !one_in(5), &(Analysis){0});
    }
}

static void a_sample_out_of_range_is_found(void **state)
{
    (void)state;
    for (int found = 0; found < rounds(1000); free_buffers_from(0)) {
        make_random_level(&level);
        const Analysis *job = &level.job;
        const int c = random_between(0, job->channel_count - 1);
        const int64_t least = container_least(job), most = least + container_values(job) - 1,
                      half = half_range(&level, c), shift = level_shift(&level, c);
        const int64_t candidates[4] = {shift + half, shift - half - 1, least, most},
                      sample = candidates[random_between(0, 3)];
        if (!job->sample_size || sample < least || sample > most ||
            (sample >= shift - half && sample < shift + half))
            continue;
        set_sample(&level, c, one_in(3) ? level.width - 1 : random_between(0, level.width - 1),
                   random_between(0, level.height - 1), sample);
        const Cell all = whole_level(&level, !one_in(4));
        for (int k = 0; k < kernel_count(); k++)
            assert_false(run_cell(all_kernels[k], &level, all, &(Analysis){0}));
        found++;
    }
}

/* The signs of the samples that maximise the sum of `count` neighbouring coefficients of one band. */
static void worst_signs(int side, int levels, int position, int count, bool *negative)
{
    for (int i = 0; i < side; i++) {
        double line[MAX_SIDE] = {0}, sum = 0;
        line[i] = 0x1p30;
        for (int l = 0; l < levels; l++)
            textbook_line(line, (int)ceil_shift((uint64_t)side, (unsigned)l), 1 << l, 0, false);
        for (int k = 0; k < count; k++) sum += line[(position + 2 * k) << (levels - 1)];
        negative[i] = sum < 0;
    }
}

/* The next level's input, in coefficients. */
static void keep_low_band(void)
{
    const double *before = level.centred[0];
    const int pitch = level.width;
    level.job.sample_size = 0, level.job.stride = (size_t)coefficient_size(level.job.type);
    place_level(&level, 0, (level.width + 1) / 2, 0, (level.height + 1) / 2);
    for (int y = 0; y < level.height; y++)
        for (int x = 0; x < level.width; x++)
            set_sample(&level, 0, x, y, (int64_t)before[2 * y * pitch + 2 * x]);
}

static void no_type_overflows_at_its_limit(void **state)
{
    (void)state;
    enum { LEVELS = 5, SIDE = 8 << (LEVELS - 1) };
    int limits = 0;
    for (int bits = 1; bits <= 32; bits++) {
        if (bits < 32 && jk_reversible_type(bits) == jk_reversible_type(bits + 1)) continue;
        limits++;
        for (int variant = 0; variant < 16; variant++, free_buffers_from(0)) {
            bool negative[2][SIDE];
            for (int d = 0; d < 2; d++) /* a high coefficient or two, in the middle or at the end */
                worst_signs(SIDE, LEVELS, variant & 4 ? 7 - 2 * (variant >> d & 1) : 3,
                            1 + (variant >> d & 1), negative[d]);
            const CoefficientType type = jk_reversible_type(bits);
            level.job = (Analysis){{{.bits = (uint8_t)bits, .is_signed = true}},
                                   1,
                                   type,
                                   .sample_size = 4,
                                   .signed_type = true,
                                   .stride = 4,
                                   .quantised_size = coefficient_size(type)};
            place_level(&level, 0, SIDE, 0, SIDE);
            for (int y = 0; y < SIDE; y++)
                for (int x = 0; x < SIDE; x++)
                    set_sample(&level, 0, x, y,
                               negative[0][x] ^ negative[1][y] ^ variant >> 3 ? -half_range(&level, 0)
                                                                              : half_range(&level, 0) - 1);
            for (int l = 0; l < LEVELS; l++, keep_low_band()) check_level(true, &(Analysis){0});
        }
    }
    assert_int_equal(limits, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(random_levels_match, seed_random),
        cmocka_unit_test_setup(a_sample_out_of_range_is_found, seed_random),
        cmocka_unit_test_setup(no_type_overflows_at_its_limit, seed_random),
    };
    jk_enter_float_mode();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
