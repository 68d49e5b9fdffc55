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

/* ---- Samples */

static int32_t centred_sample(const Analysis *job, int c, int row, int64_t x, bool *in_range)
{
    const AnalysedChannel *channel = &job->channels[c];
    const int64_t half = (int64_t)1 << (channel->bits - 1);
    int64_t sample = load_integer(channel->rows[row] + (size_t)x * job->stride, 0, job->sample_size);
    if (!job->signed_type) sample &= ((int64_t)1 << 8 * job->sample_size) - 1;
    if (!channel->is_signed) sample -= half;
    if (sample < -half || sample >= half) *in_range = false;
    return (int32_t)sample;
}

static Value read_coefficient(const Analysis *job, int c, int row, int64_t x, bool *in_range)
{
    const CoefficientType type = job->type;
    if (!job->sample_size) {
        const uint8_t *values = job->channels[c].rows[row];
        if (type == COEFFICIENT_F32) return real_value(((const float *)values)[x]);
        return integer_value((uint64_t)load_integer(values, x, coefficient_size(type)));
    }
    if (!job->transform || c >= 3) return value_of_sample(type, centred_sample(job, c, row, x, in_range));
    Value pixel[3];
    for (int i = 0; i < 3; i++) pixel[i] = value_of_sample(type, centred_sample(job, i, row, x, in_range));
    transform_components(type, job->channels[0].bits, pixel);
    return pixel[c];
}

static void write_coefficient(const Analysis *job, int c, int band, int y, int64_t x, Value value,
                              bool quantises)
{
    const AnalysedChannel *channel = &job->channels[c];
    uint8_t *row = channel->bands[band] + (size_t)y * (quantises ? job->band_pitch : job->low_pitch);
    if (job->type != COEFFICIENT_F32) {
        store_integer(row, x, coefficient_size(job->type), (int64_t)value.integer);
    } else if (quantises) {
        store_integer(row, x, job->quantised_size, quantised(value.real, channel->scale[band]));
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
                Value value = read_coefficient(job, c, y, job->first_pair + x - job->first_column, &in_range);
                write_coefficient(job, c, BAND_LL, y, x, value, true);
            }
    return in_range;
}

/* ---- Wavelet */

enum { STRIP_PAIRS = 64 };

static void analyse_strip(const Analysis *job, int c, int64_t first, int pairs, bool *in_range)
{
    const int steps = lifting_steps(job->type);
    const bool one_column = job->end_column - job->first_column == 1;
    Value down[STRIP_PAIRS + MOST_LIFTING_STEPS][2][MOST_LIFTING_STEPS] = {{{{0}}}};
    for (int y = -steps; y < job->row_pairs; y++) {
        Value across[2][MOST_LIFTING_STEPS] = {{{0}}};
        for (int i = -steps; i < pairs; i++) {
            Value columns[2][2];
            for (int k = 0; k < 2; k++) {
                /* The very first row and column of the recurrence reach no result. */
                int64_t x =
                    mirrored_column(job, 2 * (job->first_pair + first) + MAX(2 * i + steps - 1 + k, -steps));
                for (int r = 0; r < 2; r++)
                    columns[k][r] = read_coefficient(job, c, MAX(2 * (y + steps) - 1 + r, 0), x, in_range);
                analyse_next_pair(job->type, columns[k], down[i + steps][k], job->one_row);
            }
            for (int r = 0; r < 2 && y >= 0; r++) {
                Value pair[2] = {columns[0][r], columns[1][r]};
                analyse_next_pair(job->type, pair, across[r], one_column);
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

void jk_requantise_plain(const Requantisation *job)
{
    for (size_t y = 0; y < job->in.height && job->out; y++)
        for (int x = 0; x < job->in.width; x++) {
            int64_t sample = block_sample(&job->in, y, x),
                    magnitude = (int64_t)in_new_steps((uint32_t)llabs(sample), job->factor);
            store_integer((uint8_t *)job->out + y * job->in.pitch, x, job->in.sample_size,
                          sample < 0 ? -magnitude : magnitude);
        }
}

uint64_t jk_requantisation_error_plain(const Requantisation *job)
{
    uint64_t sum = 0;
    for (size_t y = 0; y < job->in.height; y++)
        for (int x = 0; x < job->in.width; x++)
            sum += requantisation_loss((uint32_t)llabs(block_sample(&job->in, y, x)), job->factor);
    return sum;
}
