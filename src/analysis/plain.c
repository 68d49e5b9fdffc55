/* The kernels one sample at a time. */
#include "analysis/plain.h"

#include <math.h>
#include <stdlib.h>

/* However many levels there are, and also at the edges, one direction of the 5/3 has gains under 1.72 (low)
 * and 2.88 (high), and under 3.44 and 5.56 for the sums of neighbours. So four more bits hold everything,
 * with room for rounding, except the sums in HH, which the 16-bit kernel never forms. */
CoefficientType jk_reversible_type(int bits)
{
    return bits <= 12 ? COEFFICIENT_I16 : bits <= 27 ? COEFFICIENT_I32 : COEFFICIENT_I64;
}

double jk_analysis_gain(int64_t length, bool high)
{
    const double k = 1.230174104914001;
    if (length == 1) return high ? 2 : 1;
    return high ? k : 1 / k;
}

double jk_conversion_gain(int bits, bool transformed)
{
    (void)bits;
    return transformed ? 1.0 / ICT_UNIT : 1;
}

typedef union Coefficient {
    int64_t integer;
    float real;
} Coefficient;

/* ---- Samples */

static int64_t centred_sample(const Analysis *job, int c, int row, int64_t x, bool *in_range)
{
    const AnalysedChannel *channel = &job->channels[c];
    const int64_t half = (int64_t)1 << (channel->bits - 1);
    int64_t sample = load_integer(channel->rows[row] + (size_t)x * job->stride, 0, job->sample_size);
    if (!job->signed_type) sample &= ((int64_t)1 << 8 * job->sample_size) - 1;
    if (!channel->is_signed) sample -= half;
    if (sample < -half || sample >= half) *in_range = false;
    return sample;
}

static float forward_ict(int c, int bits, float r, float g, float b)
{
    const IctWeights weights = ict_weights(bits);
    r -= g, b -= g;
    if (c == 0) return fmaf(r, weights.y_from_red, fmaf(b, weights.y_from_blue, g * ICT_UNIT));
    if (c == 1) return fmaf(r, weights.cb_from_red, b * (ICT_UNIT * 0.5f));
    return fmaf(b, weights.cr_from_blue, r * (ICT_UNIT * 0.5f));
}

static Coefficient read_coefficient(const Analysis *job, int c, int row, int64_t x, bool *in_range)
{
    const bool real = job->type == COEFFICIENT_F32;
    if (!job->sample_size) {
        const uint8_t *values = job->channels[c].rows[row];
        if (real) return (Coefficient){.real = ((const float *)values)[x]};
        return (Coefficient){load_integer(values, x, coefficient_size(job->type))};
    }
    if (!job->transform || c >= 3) {
        int64_t sample = centred_sample(job, c, row, x, in_range);
        return real ? (Coefficient){.real = (float)sample} : (Coefficient){sample};
    }
    int64_t r = centred_sample(job, 0, row, x, in_range), g = centred_sample(job, 1, row, x, in_range),
            b = centred_sample(job, 2, row, x, in_range);
    if (real)
        return (Coefficient){.real = forward_ict(c, job->channels[0].bits, (float)r, (float)g, (float)b)};
    return (Coefficient){c == 0 ? (r + 2 * g + b) >> 2 : c == 1 ? b - g : r - g};
}

static void write_coefficient(const Analysis *job, int c, int band, int y, int64_t x, Coefficient value,
                              bool quantised)
{
    const AnalysedChannel *channel = &job->channels[c];
    uint8_t *row = channel->bands[band] + (size_t)y * (quantised ? job->band_pitch : job->low_pitch);
    if (job->type != COEFFICIENT_F32) {
        store_integer(row, x, coefficient_size(job->type), value.integer);
    } else if (quantised) {
        float scaled = value.real * channel->scale[band]; /* too large only if a sample is out of range */
        store_integer(row, x, job->quantised_size, fabsf(scaled) < 0x1p31f ? (int32_t)scaled : 0);
    } else {
        ((float *)row)[x] = value.real;
    }
}

bool jk_convert_plain(const Analysis *job)
{
    bool in_range = true;
    for (int c = 0; c < job->channel_count; c++)
        for (int y = 0; y < job->row_pairs; y++)
            for (int64_t x = 0; x < job->pairs; x++) {
                Coefficient value =
                    read_coefficient(job, c, y, job->first_pair + x - job->first_column, &in_range);
                write_coefficient(job, c, BAND_LL, y, x, value, true);
            }
    return in_range;
}

/* ---- Wavelet */

static Coefficient lift(CoefficientType type, int step, Coefficient x, Coefficient a, Coefficient b)
{
    if (type == COEFFICIENT_F32)
        return (Coefficient){.real = fmaf(a.real + b.real, analysis_weight(step), x.real)};
    int64_t sum = a.integer + b.integer;
    return (Coefficient){step ? x.integer + ((sum + 2) >> 2) : x.integer - (sum >> 1)};
}

/* Takes the samples at positions steps - 1 and steps, and gives the low one at 0 and the high one at 1. A
 * line of one sample, which mirroring has repeated everywhere, is not lifted. */
static void advance(CoefficientType type, Coefficient pair[2], Coefficient *history, bool single)
{
    if (single) {
        pair[0] = pair[1];
        if (type != COEFFICIENT_F32) pair[1].integer *= 2;
        return;
    }
    Coefficient x = pair[0], b = pair[1];
    for (int t = 0; t < lifting_steps(type); t++) {
        Coefficient a = history[t];
        pair[1] = history[t] = b;
        pair[0] = b = lift(type, t, x, a, b);
        x = a;
    }
}

enum { STRIP_PAIRS = 64 };

static void analyse_strip(const Analysis *job, int c, int64_t first, int pairs, bool *in_range)
{
    const int steps = lifting_steps(job->type);
    const bool one_column = job->end_column - job->first_column == 1;
    Coefficient down[STRIP_PAIRS + MAX_LIFTING_STEPS][2][MAX_LIFTING_STEPS] = {{{{0}}}};
    for (int y = -steps; y < job->row_pairs; y++) {
        Coefficient across[2][MAX_LIFTING_STEPS] = {{{0}}};
        for (int i = -steps; i < pairs; i++) {
            Coefficient columns[2][2];
            for (int k = 0; k < 2; k++) {
                /* The very first row and column of the recurrence reach no result. */
                int64_t x =
                    mirrored_column(job, 2 * (job->first_pair + first) + MAX(2 * i + steps - 1 + k, -steps));
                for (int r = 0; r < 2; r++)
                    columns[k][r] = read_coefficient(job, c, MAX(2 * (y + steps) - 1 + r, 0), x, in_range);
                advance(job->type, columns[k], down[i + steps][k], job->one_row);
            }
            for (int r = 0; r < 2 && y >= 0; r++) {
                Coefficient pair[2] = {columns[0][r], columns[1][r]};
                advance(job->type, pair, across[r], one_column);
                for (int k = 0; k < 2 && i >= 0; k++)
                    write_coefficient(job, c, 2 * r + k, y, first + i, pair[k], r || k || job->quantises_low);
            }
        }
    }
}

bool jk_analyse_plain(const Analysis *job)
{
    bool in_range = true;
    for (int c = 0; c < job->channel_count; c++)
        for (int64_t first = 0; first < job->pairs; first += STRIP_PAIRS)
            analyse_strip(job, c, first, (int)MIN(job->pairs - first, STRIP_PAIRS), &in_range);
    return in_range;
}

/* ---- Blocks */

static int64_t block_sample(const BlockSamples *block, size_t y, int x)
{
    return load_integer((const uint8_t *)block->samples + y * block->pitch, x, block->sample_size);
}

int jk_count_planes_plain(const BlockSamples *block, uint16_t *counts)
{
    uint16_t of_length[65] = {0};
    for (size_t y = 0; y < block->height; y++)
        for (int x = 0; x < block->width; x++)
            of_length[bit_length((uint64_t)llabs(block_sample(block, y, x)))]++;
    int planes = 64;
    while (planes && !of_length[planes]) planes--;
    for (int p = planes, longer = 0; p && counts; p--) counts[p - 1] = (uint16_t)(longer += of_length[p]);
    return planes;
}

static float in_new_steps(int64_t sample, float factor)
{
    return fmaf((float)llabs(sample), factor, factor * 0.5f);
}

void jk_requantise_plain(const Requantisation *job)
{
    for (size_t y = 0; y < job->in.height && job->out; y++)
        for (int x = 0; x < job->in.width; x++) {
            int64_t sample = block_sample(&job->in, y, x),
                    magnitude = (int64_t)in_new_steps(sample, job->factor);
            store_integer((uint8_t *)job->out + y * job->in.pitch, x, job->in.sample_size,
                          sample < 0 ? -magnitude : magnitude);
        }
}

uint64_t jk_requantisation_error_plain(const Requantisation *job)
{
    uint64_t sum = 0;
    for (size_t y = 0; y < job->in.height; y++)
        for (int x = 0; x < job->in.width; x++) {
            float steps = in_new_steps(block_sample(&job->in, y, x), job->factor);
            double error = steps < 1 ? steps : steps - truncf(steps) - 0.5f;
            sum += (uint64_t)llrint(error * error * (1 << ERROR_FRACTION_BITS));
        }
    return sum;
}
