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

enum { STRIP = 256 }; /* the most values of a channel that are held at once */

/* Coefficients in their own type. */
typedef struct Values {
    _Alignas(int64_t) uint8_t of[STRIP * sizeof(int64_t)];
} Values;

/* Some samples along a row, or down a column, of one channel. */
typedef struct Line {
    int channel, row;
    int64_t x; /* from the level's first column */
    int count;
    bool is_column;
} Line;

INLINE const uint8_t *address_in(const AnalysedChannel *channel, size_t stride, Line line, int i)
{
    return channel->rows[line.row + (line.is_column ? i : 0)] +
           (size_t)(line.x + (line.is_column ? 0 : i)) * stride;
}

INLINE bool read_samples(const Analysis *job, CoefficientType type, Line line, uint8_t *restrict values)
{
    const AnalysedChannel *channel = &job->channels[line.channel];
    const int64_t half = (int64_t)1 << (channel->bits - 1), shift = channel->is_signed ? 0 : half;
    const int64_t mask = job->signed_type ? -1 : ((int64_t)1 << 8 * job->sample_size) - 1;
    uint64_t seen = 0;
    for (int i = 0; i < line.count; i++) {
        int64_t sample =
            (load_integer(address_in(channel, job->stride, line, i), 0, job->sample_size) & mask) - shift;
        seen |= (uint64_t)(sample + half);
        store_value(values, i, type, value_of_sample(type, (int32_t)sample));
    }
    return !(seen >> channel->bits);
}

/* False if a sample is out of range. */
INLINE bool read_line(const Analysis *job, CoefficientType type, Line line, uint8_t *restrict values)
{
    const ptrdiff_t size = coefficient_size(type);
    if (!job->sample_size) {
        for (int i = 0; i < line.count; i++)
            memcpy(values + i * size, address_in(&job->channels[line.channel], job->stride, line, i),
                   (size_t)size);
        return true;
    }
    const int wanted = line.channel;
    if (!job->transform || wanted >= 3) return read_samples(job, type, line, values);
    Values colours[3];
    bool in_range = true;
    for (line.channel = 0; line.channel < 3; line.channel++)
        in_range &= read_samples(job, type, line, colours[line.channel].of);
    for (int i = 0; i < line.count; i++) {
        Value pixel[3];
        unrolled_for (int c = 0; c < 3; c++) pixel[c] = load_value(colours[c].of, i, type);
        transform_components(type, job->channels[0].bits, pixel);
        store_value(values, i, type, wanted == 0 ? pixel[0] : wanted == 1 ? pixel[1] : pixel[2]);
    }
    return in_range;
}

/* Where one channel's values of one band go. */
typedef struct Band {
    uint8_t *first;
    size_t pitch;
    int quantised_size; /* 0 for floats that stay so */
    float scale;
} Band;

INLINE Band band_of(const Analysis *job, int c, int orientation, bool quantises)
{
    return (Band){job->channels[c].bands[orientation], quantises ? job->band_pitch : job->low_pitch,
                  quantises ? job->quantised_size : 0, job->channels[c].scale[orientation]};
}

INLINE void write_value(CoefficientType type, Band band, int y, int64_t x, Value value)
{
    uint8_t *row = band.first + (size_t)y * band.pitch;
    if (type == COEFFICIENT_F32 && band.quantised_size)
        store_integer(row, x, band.quantised_size, quantised(value.real, band.scale));
    else
        store_value(row, x, type, value);
}

bool jk_convert_plain(const Analysis *job)
{
    bool in_range = true;
    Values values;
    for (int c = 0; c < job->channel_count; c++)
        for (int y = 0; y < job->row_pairs; y++)
            for (int64_t x = 0; x < job->pairs; x += STRIP) {
                Line line = {c, y, job->first_pair + x - job->first_column, (int)MIN(job->pairs - x, STRIP)};
                in_range &= read_line(job, job->type, line, values.of);
                for (int i = 0; i < line.count; i++)
                    write_value(job->type, band_of(job, c, BAND_LL, true), y, x + i,
                                load_value(values.of, i, job->type));
            }
    return in_range;
}

/* ---- Wavelet */

enum { MARGIN = 2 * MOST_LIFTING_STEPS, STRIP_PAIRS = STRIP / 2 - MARGIN };

INLINE Band lifted_band(const Analysis *job, int c, int orientation)
{
    return band_of(job, c, orientation, orientation != BAND_LL || job->quantises_low);
}

/* Moves the recurrence along a line, of which it has taken the pairs before pair `i`. */
INLINE void lift_pair(CoefficientType type, const uint8_t *line, int64_t i, Value *history, bool is_lone,
                      Value pair[2])
{
    const int steps = lifting_steps(type);
    /* The very first value of the recurrence reaches no result. */
    pair[0] = load_value(line, MAX(2 * i + steps - 1, -steps), type);
    pair[1] = load_value(line, 2 * i + steps, type);
    analyse_next_pair(type, pair, history, is_lone);
}

/* A level of one column is only lifted down. */
INLINE bool analyse_column(const Analysis *job, CoefficientType type, int c, int first, int pairs)
{
    const int steps = lifting_steps(type);
    const bool one_row = job->one_row;
    Values read;
    const bool in_range = read_line(job, type, (Line){c, 2 * first, 0, 2 * (pairs + steps), true}, read.of);
    Band bands[4];
    unrolled_for (int o = 0; o < 4; o++) bands[o] = lifted_band(job, c, o);
    Value history[MOST_LIFTING_STEPS] = {{0}}, down[2];
    for (int y = -steps; y < pairs; y++) {
        lift_pair(type, read.of + (ptrdiff_t)steps * coefficient_size(type), y, history, one_row, down);
        if (y < 0) continue;
        unrolled_for (int o = 0; o < 4; o++) {
            Value across[2] = {down[o / 2], down[o / 2]};
            analyse_lone_sample(type, across);
            write_value(type, bands[o], first + y, 0, across[o % 2]);
        }
    }
    return in_range;
}

INLINE void lift_down(CoefficientType type, uint8_t *const lines[2], int64_t count, Values *saved,
                      bool is_lone)
{
    for (int64_t x = 0; x < count; x++) {
        Value pair[2] = {load_value(lines[0], x, type), load_value(lines[1], x, type)},
              history[MOST_LIFTING_STEPS];
        unrolled_for (int t = 0; t < lifting_steps(type); t++) history[t] = load_value(saved[t].of, x, type);
        analyse_next_pair(type, pair, history, is_lone);
        unrolled_for (int t = 0; t < lifting_steps(type); t++) store_value(saved[t].of, x, type, history[t]);
        store_value(lines[0], x, type, pair[0]), store_value(lines[1], x, type, pair[1]);
    }
}

INLINE void lift_across(CoefficientType type, const uint8_t *line, Band low, Band high, int y, int64_t first,
                        int pairs)
{
    Value history[MOST_LIFTING_STEPS] = {{0}}, pair[2];
    for (int i = -lifting_steps(type); i < 0; i++) lift_pair(type, line, i, history, false, pair);
    for (int i = 0; i < pairs; i++) {
        lift_pair(type, line, i, history, false, pair);
        write_value(type, low, y, first + i, pair[0]), write_value(type, high, y, first + i, pair[1]);
    }
}

/* Fills columns `from` to `end`, outside the level's 0 to `last`. `line` points at column `start`. */
INLINE void mirror(CoefficientType type, uint8_t *line, int64_t start, int64_t from, int64_t end,
                   int64_t last)
{
    for (int64_t x = from; x < end; x++)
        store_value(line, x - start, type, load_value(line, mirrored_place(x, 0, last) - start, type));
}

INLINE bool analyse_strip(const Analysis *job, CoefficientType type, int c, int64_t first, int pairs)
{
    const int steps = lifting_steps(type);
    /* These count from the level's first column. */
    const int64_t start = 2 * (job->first_pair + first) - job->first_column, end = start + 2 * (int64_t)pairs,
                  last = job->end_column - job->first_column - 1, left = MAX(start - MARGIN, 0);
    const int64_t count = MIN(end + MARGIN, last + 1) - left, size = coefficient_size(type);
    Values rows[2], history[MOST_LIFTING_STEPS];
    for (int t = 0; t < steps; t++) memset(history[t].of, 0, (size_t)(count * size));
    uint8_t *const lines[2] = {rows[0].of + (MARGIN + left - start) * size,
                               rows[1].of + (MARGIN + left - start) * size};
    bool in_range = true;
    for (int y = -steps; y < job->row_pairs; y++) {
        for (int r = 0; r < 2; r++)
            in_range &=
                read_line(job, type, (Line){c, MAX(2 * (y + steps) - 1 + r, 0), left, (int)count}, lines[r]);
        lift_down(type, lines, count, history, job->one_row);
        for (int r = 0; r < 2 && y >= 0; r++) {
            uint8_t *line = rows[r].of + MARGIN * size;
            mirror(type, line, start, start - steps, 0, last),
                mirror(type, line, start, last + 1, end + steps, last);
            lift_across(type, line, lifted_band(job, c, 2 * r), lifted_band(job, c, 2 * r + 1), y, first,
                        pairs);
        }
    }
    return in_range;
}

INLINE bool analyse(const Analysis *job, CoefficientType type)
{
    const bool one_column = job->end_column - job->first_column == 1;
    const int64_t length = one_column ? job->row_pairs : job->pairs;
    bool in_range = true;
    for (int c = 0; c < job->channel_count; c++)
        for (int64_t first = 0; first < length; first += STRIP_PAIRS) {
            const int pairs = (int)MIN(length - first, STRIP_PAIRS);
            in_range &= one_column ? analyse_column(job, type, c, (int)first, pairs)
                                   : analyse_strip(job, type, c, first, pairs);
        }
    return in_range;
}

bool jk_analyse_plain(const Analysis *job)
{
    switch (job->type) {
    case COEFFICIENT_I16: return analyse(job, COEFFICIENT_I16);
    case COEFFICIENT_I32: return analyse(job, COEFFICIENT_I32);
    case COEFFICIENT_F32: return analyse(job, COEFFICIENT_F32);
    default: return analyse(job, COEFFICIENT_I64);
    }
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
