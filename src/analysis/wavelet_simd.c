/* The forward wavelet on a patch that stays in L1: down each column of vectors and then across each row, both
 * with the recurrence of plain.c. The commonest layouts go straight from the caller's rows into the first
 * pass; the rest are staged in the patch. */
#include "analysis/vector_kernels.h"

enum { MAX_GROUP = 4, MAX_PATCH_ROWS = 2 * MAX_GROUP, PATCH_BYTES = MAX_PATCH_ROWS * PATCH_PITCH };

/* The 16-bit 5/3 has so little latency to hide that it gains more from a small patch than a large group. */
INLINE int patch_pairs(CoefficientType type) { return type == COEFFICIENT_I16 ? 2 : MAX_GROUP; }

/* `wide_sums`: a + b may not fit in 16 bits. */
INLINE Vec lift(CoefficientType type, int step, Vec x, Vec a, Vec b, bool wide_sums)
{
    const int size = coefficient_size(type);
    if (type == COEFFICIENT_F32)
        return (Vec)fused((VecF32)a + (VecF32)b, splat_float(analysis_weight(step)), (VecF32)x);
    if (!step) return subtract_lanes(x, shift_lanes_right(add_lanes(a, b, size), 1, size), size);
    if (size == 4) return add32(x, shift_lanes_right(add32(add32(a, splat32(2)), b), 2, 4));
    if (wide_sums) return add16(x, shift_lanes_right(add16(floor_mean(a, b, 2), splat16(1)), 1, 2));
    return add16(x, rounded_quarter16(add16(a, b)));
}

/* One step for a group of successive vectors of pairs, which go from an odd and an even sample to a low and a
 * high one. All take each step before any takes the next, since one alone is a long chain of latencies. */
INLINE void advance(CoefficientType type, int step, Vec (*pairs)[2], int count, Vec *history, bool across,
                    bool wide_sums)
{
    Vec before[MAX_GROUP];
    unrolled_for (int i = 0; i < count; i++) {
        before[i] = across ? slide(*history, pairs[i][1], coefficient_size(type)) : *history;
        *history = pairs[i][1];
    }
    unrolled_for (int i = 0; i < count; i++) {
        const Vec newest = pairs[i][1], lifted = lift(type, step, pairs[i][0], before[i], newest, wide_sums);
        const bool last = step == lifting_steps(type) - 1;
        pairs[i][0] = last ? lifted : before[i], pairs[i][1] = last ? newest : lifted;
    }
}

/* ---- Down */

/* Pixels are unsigned 8-bit RGB or RGBX under a transform, so they cannot be out of range. */
typedef enum { FROM_COEFFICIENTS, FROM_PLANE, FROM_PIXELS } Source;

typedef struct Down {
    const uint8_t *rows[MAX_PATCH_ROWS];
    ptrdiff_t ahead; /* as in SampleArea */
    uint8_t *out;    /* pixels fill three patches */
    Vec *history;
    int columns;
    ValidSamples range;
} Down;

INLINE void rct_from_pixels(const uint8_t *p, int stride, Vec *y, Vec *cb, Vec *cr)
{
    const Vec rg = load_spaced(p, stride, 2, 2), gb = load_spaced(p + 1, stride, 2, 2);
    const Vec centred_g = shift_lanes_right(rg ^ splat16(0x8000), 8, 2);
    *cb = dot_bytes(gb, splat16(0x01FF)), *cr = dot_bytes(rg, splat16(0xFF01));
    *y = add16(centred_g, shift_lanes_right(add16(*cb, *cr), 2, 2));
}

/* The differences are G - R and G - B, because a weight of minus a half fits in 16 bits and a half does not.
 */
INLINE Vec weigh_differences(Vec differences, float red, float blue)
{
    return dot_words(differences, splat32((int)-blue * 0x10000 + ((int)-red & 0xFFFF)));
}

INLINE Vec luma_from_pixels(const uint8_t *p, int stride, Vec *differences)
{
    const IctWeights weights = ict_weights(8);
    const Vec rggb = load_spaced_abbc(p, stride),
              centred_g = sub32(rggb & splat32(0xFF * ICT_UNIT), splat32(128 * ICT_UNIT));
    *differences = dot_bytes(rggb, splat32((int)0xFF0101FF));
    return (Vec)to_float(
        add32(centred_g, weigh_differences(*differences, weights.y_from_red, weights.y_from_blue)));
}

INLINE Vec chroma_from_differences(Vec differences, int c)
{
    const IctWeights weights = ict_weights(8);
    return (Vec)to_float(c == 1 ? weigh_differences(differences, weights.cb_from_red, ICT_UNIT * 0.5f)
                                : weigh_differences(differences, ICT_UNIT * 0.5f, weights.cr_from_blue));
}

INLINE bool lift_down(const Down *job, CoefficientType type, Source source, int stride)
{
    const int steps = lifting_steps(type), size = coefficient_size(type), lanes = VECTOR_BYTES / size,
              pairs = patch_pairs(type), channels = source == FROM_PIXELS ? 3 : 1;
    const Down down = *job;
    SampleReader reader = sample_reader(down.range, type, source == FROM_PLANE ? stride : 1);
    Vec *history = down.history;
    for (ptrdiff_t x = 0; x < down.columns; x += lanes) {
        /* In the caller's rows the last vector overlaps, so that it ends with them. */
        const ptrdiff_t at = source == FROM_COEFFICIENTS ? x : MIN(x, down.columns - lanes);
        Vec v[3][MAX_GROUP][2], differences[MAX_PATCH_ROWS];
        unrolled_for (int r = 0; r < 2 * pairs; r++) {
            const uint8_t *p = down.rows[r] + at * stride;
            Vec *first = &v[0][r / 2][r % 2];
            prefetch_bytes(p + down.ahead, lanes * stride);
            if (source == FROM_COEFFICIENTS)
                *first = load(p);
            else if (source == FROM_PLANE)
                *first = read_samples(&reader, p, stride, stride, type);
            else if (type == COEFFICIENT_I16)
                rct_from_pixels(p, stride, first, &v[1][r / 2][r % 2], &v[2][r / 2][r % 2]);
            else
                *first = luma_from_pixels(p, stride, &differences[r]);
        }
        unrolled_for (int c = 0; c < channels; c++, history += steps) {
            uint8_t *out = down.out + c * PATCH_BYTES + at * size;
            if (c && type == COEFFICIENT_F32) {
                unrolled_for (int r = 0; r < 2 * pairs; r++)
                    v[c][r / 2][r % 2] = chroma_from_differences(differences[r], c);
            }
            unrolled_for (int t = 0; t < steps; t++) advance(type, t, v[c], pairs, &history[t], false, false);
            unrolled_for (int r = 0; r < 2 * pairs; r++) store(out + r * PATCH_PITCH, v[c][r / 2][r % 2]);
        }
    }
    return source != FROM_PLANE || all_in_range(&reader, down.range, type, stride);
}

INLINE bool lift_down_from(const Down *job, CoefficientType type, Source source, size_t stride)
{
    if (source == FROM_COEFFICIENTS) return lift_down(job, type, FROM_COEFFICIENTS, coefficient_size(type));
    if (source == FROM_PIXELS && type != COEFFICIENT_I32)
        return stride == 3 ? lift_down(job, type, FROM_PIXELS, 3) : lift_down(job, type, FROM_PIXELS, 4);
    return stride == 1 ? lift_down(job, type, FROM_PLANE, 1) : lift_down(job, type, FROM_PLANE, 2);
}

static NOINLINE bool run_down(const Down *down, CoefficientType type, Source source, size_t stride)
{
    if (type == COEFFICIENT_I16) return lift_down_from(down, COEFFICIENT_I16, source, stride);
    if (type == COEFFICIENT_I32) return lift_down_from(down, COEFFICIENT_I32, source, stride);
    return lift_down_from(down, COEFFICIENT_F32, source, stride);
}

/* ---- Across */

typedef struct Across {
    const Analysis *job;
    const AnalysedChannel *channel;
    uint8_t *in;        /* the strip's first even column, in the first row */
    int64_t first_pair; /* within the cell */
    int pairs, first_row_pair, row_pairs;
    int left, right; /* the first and last column that `in` has */
    bool mirrors_left, mirrors_right;
} Across;

/* Mirroring commutes with lifting down, and leaves no special cases across. Going outwards on both sides in
 * turn also serves rows that are shorter than the filter. */
INLINE void mirror_edges(const Across *across, CoefficientType type)
{
    const ptrdiff_t size = coefficient_size(type);
    const bool mirrors_left = across->mirrors_left, mirrors_right = across->mirrors_right;
    if (!mirrors_left && !mirrors_right) return;
    uint8_t *left = across->in + across->left * size, *right = across->in + across->right * size;
    for (int rows = 2 * across->row_pairs; rows; rows--, left += PATCH_PITCH, right += PATCH_PITCH) {
        unrolled_for (int k = 1; k <= lifting_steps(type); k++) {
            if (mirrors_left) memcpy(left - k * size, left + k * size, (size_t)size);
            if (mirrors_right) memcpy(right + k * size, right - k * size, (size_t)size);
        }
    }
}

/* The constants that select a variant. */
typedef struct Form {
    CoefficientType type;
    int quantised_size;
    bool quantises_low;
} Form;

/* A low and a high row. */
typedef struct RowPair {
    const uint8_t *in;
    uint8_t *bands[4];
    size_t low_ahead; /* LL alone is prefetched, since the other bands' rows are reused from cell to cell */
    VecF32 scale[4];
    Vec history[2][MOST_LIFTING_STEPS];
} RowPair;

INLINE int stored_size(Form form, int band)
{
    return band || form.quantises_low ? form.quantised_size : coefficient_size(form.type);
}

INLINE void store_band(Form form, const RowPair *rows, int band, ptrdiff_t x, Vec first, Vec second,
                       int count)
{
    uint8_t *out = rows->bands[band] + x * stored_size(form, band);
    if (band == BAND_LL) prefetch_bytes(out + rows->low_ahead, count * VECTOR_BYTES);
    if (form.type == COEFFICIENT_F32 && (band || form.quantises_low))
        first = quantise(first, rows->scale[band]), second = quantise(second, rows->scale[band]);
    if (stored_size(form, band) < coefficient_size(form.type)) {
        count == 2 ? store(out, truncate32_to_16(first, second)) : store_narrowed(out, first);
        return;
    }
    store(out, first);
    if (count == 2) store(out + VECTOR_BYTES, second);
}

/* One or two vectors of pairs from x on. */
INLINE void lift_vectors(Form form, RowPair *rows, ptrdiff_t x, int count, bool stored)
{
    const int size = coefficient_size(form.type);
    const int steps = lifting_steps(form.type);
    Vec v[2][2][2];
    unrolled_for (int r = 0; r < 2; r++)
        unrolled_for (int i = 0; i < count; i++)
            load_unzipped(rows->in + r * PATCH_PITCH + 2 * (x * size + i * VECTOR_BYTES), size, v[r][i]);
    unrolled_for (int t = 0; t < steps; t++)
        unrolled_for (int r = 0; r < 2; r++)
            advance(form.type, t, v[r], count, &rows->history[r][t], true, r == 1);
    if (!stored) return;
    unrolled_for (int o = 0; o < 4; o++)
        store_band(form, rows, o, x, v[o / 2][0][o % 2], v[o / 2][count - 1][o % 2], count);
}

INLINE void lift_across(const Across *across, CoefficientType type, int quantised_size, bool quantises_low)
{
    const int size = coefficient_size(type), lanes = VECTOR_BYTES / size;
    const ptrdiff_t pairs = across->pairs;
    const size_t band_pitch = across->job->band_pitch,
                 low_pitch = across->job->quantises_low ? band_pitch : across->job->low_pitch;
    const Form form = {type, quantised_size, quantises_low};
    RowPair rows;
    rows.low_ahead = 2 * low_pitch;
    rows.in = across->in + (lifting_steps(type) - 1) * size;
    unrolled_for (int o = 0; o < 4; o++) {
        rows.bands[o] = across->channel->bands[o] +
                        (size_t)across->first_row_pair * (o ? band_pitch : low_pitch) +
                        across->first_pair * stored_size(form, o);
        rows.scale[o] = splat_float(across->channel->scale[o]);
    }
    mirror_edges(across, type);
    for (int count = across->row_pairs; count; count--, rows.in += 2 * PATCH_PITCH) {
        unrolled_for (int t = 0; t < MOST_LIFTING_STEPS; t++)
            rows.history[0][t] = rows.history[1][t] = zeros();
        lift_vectors(form, &rows, -lanes, 1, false);
        ptrdiff_t x = 0;
        for (; x + lanes < pairs; x += 2 * lanes) lift_vectors(form, &rows, x, 2, true);
        if (x < pairs) lift_vectors(form, &rows, x, 1, true);
        unrolled_for (int o = 0; o < 4; o++) rows.bands[o] += o ? band_pitch : low_pitch;
    }
}

INLINE void lift_floats_across(const Across *across, int quantised_size)
{
    if (across->job->quantises_low)
        lift_across(across, COEFFICIENT_F32, quantised_size, true);
    else
        lift_across(across, COEFFICIENT_F32, quantised_size, false);
}

static NOINLINE void run_across(const Across *across)
{
    switch (across->job->type) {
    case COEFFICIENT_I16: lift_across(across, COEFFICIENT_I16, 2, false); break;
    case COEFFICIENT_I32: lift_across(across, COEFFICIENT_I32, 4, false); break;
    default: across->job->quantised_size == 2 ? lift_floats_across(across, 2) : lift_floats_across(across, 4);
    }
}

/* ---- Strips */

/* Some columns of a cell, in the channels that are read together. */
typedef struct Strip {
    SampleArea area; /* the current patch's */
    Source source;
    bool staged;
    size_t stride;
    uint8_t *patch; /* the first channel's, at the area's first column */
    Down down;
    Across across;
} Strip;

/* What the first pass can read by itself; FROM_COEFFICIENTS otherwise. */
static Source direct_source(const SampleArea *area)
{
    const Analysis *job = area->job;
    if (!job->sample_size || area->columns < VECTOR_BYTES / coefficient_size(job->type))
        return FROM_COEFFICIENTS;
    if (area->channels == 1)
        return job->stride == (size_t)job->sample_size && job->stride <= 2 ? FROM_PLANE : FROM_COEFFICIENTS;
    bool pixels =
        job->interleaved && job->sample_size == 1 && !job->signed_type && job->type != COEFFICIENT_I32;
    for (int c = 0; c < 3; c++) pixels &= job->channels[c].bits == 8 && !job->channels[c].is_signed;
    return pixels ? FROM_PIXELS : FROM_COEFFICIENTS;
}

static void plan_strip(Strip *strip, const Analysis *job, int first_channel, int64_t first_pair, int pairs,
                       uint8_t *patches)
{
    const int steps = lifting_steps(job->type), size = coefficient_size(job->type);
    /* The margin is whole vectors, and ends where the pass across starts, so that its loads are aligned. */
    const int64_t width = job->end_column - job->first_column,
                  start = 2 * (job->first_pair + first_pair) - job->first_column,
                  margin = (int64_t)align_up((size_t)(2 * steps - 1), (size_t)(VECTOR_BYTES / size)),
                  wanted = start + steps - 1 - margin, first = MAX(wanted, 0),
                  end = start + 2 * pairs + steps - 1;
    const int columns = (int)(MIN(end, width) - first), left = (int)(first - start);
    strip->area = (SampleArea){job, first_channel, channels_read_together(job, first_channel),
                               .first_column = first, .columns = columns};
    strip->source = direct_source(&strip->area);
    strip->staged = job->sample_size && strip->source == FROM_COEFFICIENTS;
    strip->stride = job->sample_size ? job->stride : (size_t)size;
    strip->patch = patches + PATCH_LEAD + (first - wanted) * size % VECTOR_BYTES;
    strip->down = (Down){.columns = columns};
    if (job->sample_size) strip->down.range = sample_range(job, first_channel);
    strip->across = (Across){
        job,          .first_pair = first_pair,    .pairs = pairs,
        .left = left, .right = left + columns - 1, .mirrors_left = start<steps, .mirrors_right = end> width};
}

/* To the rows a little below `row`, or at the bottom to the top of the strip on the right. */
static ptrdiff_t prefetch_distance(const Strip *strip, int row, int row_count)
{
    enum { ROWS_AHEAD = 8 };
    const uint8_t *const *rows = strip->area.job->channels[strip->area.first_channel].rows;
    const int next = row + ROWS_AHEAD;
    const uintptr_t target = next < row_count ? (uintptr_t)rows[next]
                                              : (uintptr_t)rows[MIN(next - row_count, row)] +
                                                    (size_t)strip->area.columns * strip->stride;
    return (ptrdiff_t)(target - (uintptr_t)rows[row]);
}

enum { HISTORY_VECTORS = (STRIP_BYTES + CACHE_LINE) / VECTOR_BYTES * MOST_LIFTING_STEPS };

/* The recurrence takes rows 2i - 1 and 2i of the list at its step i. It has taken `done` steps. */
static bool analyse_patch(Strip *strip, int done, Vec *history)
{
    SampleArea *area = &strip->area;
    const Analysis *job = area->job;
    const int steps = lifting_steps(job->type), row_count = 2 * (job->row_pairs + steps),
              full = patch_pairs(job->type), pairs = MIN(row_count / 2 - done, full),
              priming = CLAMP(steps - done, 0, pairs);
    const size_t offset = (size_t)area->first_column * strip->stride;
    bool in_range = true;
    area->ahead = prefetch_distance(strip, 2 * done, row_count);
    if (strip->staged) {
        const int missing = !done; /* row -1, which reaches no result */
        area->first_row = 2 * done - 1 + missing, area->rows = 2 * pairs - missing;
        in_range = FOR_THIS_ISA(jk_stage_samples)(area, strip->patch + missing * PATCH_PITCH, PATCH_BYTES);
    }
    Down *down = &strip->down;
    Across *across = &strip->across;
    down->ahead = strip->staged ? 0 : area->ahead;
    across->first_row_pair = done + priming - steps, across->row_pairs = pairs - priming;
    for (int c = 0; c < area->channels; c++) {
        across->channel = &job->channels[area->first_channel + c];
        down->out = strip->patch + c * PATCH_BYTES, down->history = history + c * HISTORY_VECTORS;
        if (!c || strip->source != FROM_PIXELS) {
            for (int r = 0; r < 2 * full; r++)
                down->rows[r] =
                    strip->staged ? down->out + r * PATCH_PITCH
                                  : across->channel->rows[CLAMP(2 * done - 1 + r, 0, row_count - 1)] + offset;
            in_range &= run_down(down, job->type, strip->source, strip->stride);
        }
        across->in = down->out + 2 * priming * PATCH_PITCH - across->left * coefficient_size(job->type);
        if (across->row_pairs) run_across(across);
    }
    return in_range;
}

/* A level of one row is only lifted across. It serves as the low row and as the high one. */
static bool analyse_lone_row(Strip *strip)
{
    SampleArea *area = &strip->area;
    const Analysis *job = area->job;
    const int size = coefficient_size(job->type), bytes = area->columns * size;
    area->rows = strip->across.row_pairs = 1;
    const bool in_range =
        !job->sample_size || FOR_THIS_ISA(jk_stage_samples)(area, strip->patch, PATCH_BYTES);
    for (int c = 0; c < area->channels; c++) {
        const AnalysedChannel *channel = strip->across.channel = &job->channels[area->first_channel + c];
        uint8_t *row = strip->patch + c * PATCH_BYTES;
        const uint8_t *in = job->sample_size ? row : channel->rows[0] + area->first_column * size;
        for (int at = 0; at < bytes; at += VECTOR_BYTES) {
            const Vec v = load(in + at);
            store(row + at, v);
            store(row + PATCH_PITCH + at, job->type == COEFFICIENT_F32 ? v : add_lanes(v, v, size));
        }
        strip->across.in = row - strip->across.left * size;
        run_across(&strip->across);
    }
    return in_range;
}

bool FOR_THIS_ISA(jk_analyse)(const Analysis *job)
{
    if (!has_vector_form(job) || job->end_column - job->first_column == 1) return jk_analyse_plain(job);
    /* These start with any values, which reach no result. */
    _Alignas(CACHE_LINE) uint8_t patches[3 * PATCH_BYTES + PATCH_PITCH];
    Vec history[3 * HISTORY_VECTORS];
    const int strip_pairs = STRIP_BYTES / 2 / coefficient_size(job->type);
    bool in_range = true;
    for (int c = 0; c < job->channel_count; c += channels_read_together(job, c))
        for (int64_t first = 0; first < job->pairs; first += strip_pairs) {
            Strip strip;
            plan_strip(&strip, job, c, first, (int)MIN(job->pairs - first, strip_pairs), patches);
            if (job->one_row) in_range &= analyse_lone_row(&strip);
            for (int done = 0; !job->one_row && done < job->row_pairs + lifting_steps(job->type);
                 done += patch_pairs(job->type))
                in_range &= analyse_patch(&strip, done, history);
        }
    return in_range;
}
