/* The forward wavelet on a patch that stays in L1: down each column of vectors and then across each row, both
 * with the recurrence of plain.c in registers. The commonest layouts go straight from the caller's rows into
 * the first pass, one channel at a time; the rest are staged in the patch first. */
#include "analysis/vector_kernels.h"

enum { MAX_STEPS = 4, STRIP_VECTORS = (STRIP_BYTES + CACHE_LINE) / VECTOR_BYTES };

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

/* From an odd and an even sample to a low and a high one. */
INLINE void advance(CoefficientType type, Vec pair[2], Vec *history, bool across, bool wide_sums)
{
    Vec x = pair[0], b = pair[1];
    UNROLL for (int t = 0; t < lifting_steps(type); t++)
    {
        Vec a = across ? slide(history[t], b, coefficient_size(type)) : history[t];
        pair[1] = history[t] = b;
        pair[0] = b = lift(type, t, x, a, b, wide_sums);
        x = a;
    }
}

/* ---- Down */

typedef enum { FROM_COEFFICIENTS, FROM_PLANE, LUMA_FROM_PIXELS, CHROMA_FROM_PIXELS } Source;

typedef struct Down {
    const uint8_t *rows[PATCH_ROWS];
    uint8_t *out;
    Vec *history;
    int pairs, columns, channel;
    SampleRange range;
} Down;

/* Pixels are unsigned 8-bit RGB or RGBX, so they cannot be out of range. */
INLINE Vec rct_from_pixels(const uint8_t *p, int stride, Source source, Vec weights)
{
    Vec two = dot_bytes(load_spaced(p, stride, 2, 2), weights);
    if (source == CHROMA_FROM_PIXELS) return two;
    Vec sum = add16(two, dot_bytes(load_spaced(p + 1, stride, 2, 2), weights));
    return sub16(shift_lanes_right(sum, 2, 2), splat16(128));
}

INLINE Vec ict_from_pixels(const uint8_t *p, int stride, Source source, Vec weights)
{
    Vec rggb = load_spaced_abbc(p, stride);
    Vec v = dot_words(dot_bytes(rggb, splat32((int)0xFF0101FF)), weights); /* of G - R and G - B */
    if (source == LUMA_FROM_PIXELS)
        v = add32(v, sub32(rggb & splat32(0xFF * ICT_UNIT), splat32(128 * ICT_UNIT)));
    return (Vec)to_float(v);
}

INLINE Vec pixel_weights(CoefficientType type, int channel)
{
    if (type == COEFFICIENT_I16) return splat16(channel == 0 ? 0x0101 : channel == 1 ? 0x01FF : 0xFF01);
    const IctWeights w = ict_weights(8);
    const int red[3] = {(int)w.y_from_red, (int)w.cb_from_red, ICT_UNIT / 2},
              blue[3] = {(int)w.y_from_blue, ICT_UNIT / 2, (int)w.cr_from_blue};
    return splat32(-blue[channel] * 0x10000 + (-red[channel] & 0xFFFF));
}

INLINE bool lift_down(const Down *job, CoefficientType type, Source source, int stride)
{
    const int steps = lifting_steps(type), size = coefficient_size(type), lanes = VECTOR_BYTES / size;
    const ptrdiff_t columns = job->columns, rows = 2 * job->pairs;
    const Vec weights = pixel_weights(type, source >= LUMA_FROM_PIXELS ? job->channel : 0);
    const int skip =
        type == COEFFICIENT_I16 && source == CHROMA_FROM_PIXELS && job->channel == 1; /* to G, B */
    SampleReader reader = sample_reader(job->range, type, source == FROM_PLANE ? stride : 1);
    Vec *saved = job->history;
    uint8_t *const patch = job->out;
    for (ptrdiff_t x = 0; x < columns; x += lanes, saved += steps) {
        /* In the caller's rows the last vector overlaps, so that it ends with them. */
        const ptrdiff_t at = source == FROM_COEFFICIENTS ? x : MIN(x, columns - lanes);
        uint8_t *out = patch + at * size;
        Vec history[MAX_STEPS];
        UNROLL for (int t = 0; t < steps; t++) history[t] = saved[t];
        _Pragma("GCC unroll 2") for (ptrdiff_t y = 0; y < rows; y += 2, out += 2 * PATCH_PITCH)
        {
            Vec pair[2];
            UNROLL for (int r = 0; r < 2; r++)
            {
                const uint8_t *p = job->rows[y + r] + at * stride + skip;
                __builtin_prefetch(p + 2 * CACHE_LINE);
                if (source == FROM_COEFFICIENTS)
                    pair[r] = load(p);
                else if (source == FROM_PLANE)
                    pair[r] = read_samples(&reader, p, stride, stride, type);
                else if (type == COEFFICIENT_I16)
                    pair[r] = rct_from_pixels(p, stride, source, weights);
                else
                    pair[r] = ict_from_pixels(p, stride, source, weights);
            }
            advance(type, pair, history, false, false);
            store(out, pair[0]), store(out + PATCH_PITCH, pair[1]);
        }
        UNROLL for (int t = 0; t < steps; t++) saved[t] = history[t];
    }
    return source != FROM_PLANE || all_in_range(&reader, job->range, type, stride);
}

INLINE bool lift_down_from(const Down *job, CoefficientType type, Source source, size_t stride)
{
    if (source == FROM_COEFFICIENTS) return lift_down(job, type, FROM_COEFFICIENTS, coefficient_size(type));
    if (source == FROM_PLANE || type == COEFFICIENT_I32)
        return stride == 1 ? lift_down(job, type, FROM_PLANE, 1) : lift_down(job, type, FROM_PLANE, 2);
    if (source == LUMA_FROM_PIXELS)
        return stride == 3 ? lift_down(job, type, LUMA_FROM_PIXELS, 3)
                           : lift_down(job, type, LUMA_FROM_PIXELS, 4);
    return stride == 3 ? lift_down(job, type, CHROMA_FROM_PIXELS, 3)
                       : lift_down(job, type, CHROMA_FROM_PIXELS, 4);
}

/* ---- Across */

typedef struct Across {
    const Analysis *job;
    const AnalysedChannel *channel;
    uint8_t *in;        /* the strip's first even column, in the first row */
    int64_t first_pair; /* within the cell */
    int pairs, first_row_pair, row_pairs;
    int left, right; /* where the level's first and last columns are, if they must be mirrored */
    bool mirrors_left, mirrors_right;
    const uint8_t *const *coming; /* two rows to prefetch for each pair */
    size_t coming_offset, coming_bytes;
} Across;

/* Mirroring commutes with lifting down, and leaves no special cases across. Going outwards on both sides in
 * turn also serves rows that are shorter than the filter. */
INLINE void mirror_edges(const Across *across, CoefficientType type)
{
    const ptrdiff_t size = coefficient_size(type);
    const bool mirrors_left = across->mirrors_left, mirrors_right = across->mirrors_right;
    if (!mirrors_left && !mirrors_right) return;
    uint8_t *left = across->in + across->left * size, *right = across->in + across->right * size;
    for (int rows = 2 * across->row_pairs; rows; rows--, left += PATCH_PITCH, right += PATCH_PITCH)
        UNROLL for (int k = 1; k <= lifting_steps(type); k++)
        {
            if (mirrors_left) memcpy(left - k * size, left + k * size, (size_t)size);
            if (mirrors_right) memcpy(right + k * size, right - k * size, (size_t)size);
        }
}

INLINE void store_bands(uint8_t *const bands[4], size_t x, Vec v[4], const VecF32 scale[4],
                        CoefficientType type, int quantised_size, bool quantises_low)
{
    UNROLL for (int o = !quantises_low; o < 4; o++) if (type == COEFFICIENT_F32) v[o] =
        quantise(v[o], scale[o]);
    if (quantised_size == coefficient_size(type)) {
        UNROLL for (int o = 0; o < 4; o++) store(bands[o] + x * (size_t)quantised_size, v[o]);
        return;
    }
    store_narrowed(bands[BAND_HL] + 2 * x, v[BAND_HL], quantises_low ? bands[BAND_LL] + 2 * x : NULL,
                   v[quantises_low ? BAND_LL : BAND_HL]);
    store_narrowed(bands[BAND_LH] + 2 * x, v[BAND_LH], bands[BAND_HH] + 2 * x, v[BAND_HH]);
    if (!quantises_low) store(bands[BAND_LL] + 4 * x, v[BAND_LL]);
}

INLINE void lift_across(const Across *across, CoefficientType type, int quantised_size, bool quantises_low)
{
    const int size = coefficient_size(type);
    const size_t pairs = (size_t)across->pairs, band_pitch = across->job->band_pitch,
                 low_pitch = across->job->quantises_low ? band_pitch : across->job->low_pitch;
    const uint8_t *in = across->in + (lifting_steps(type) - 1) * size;
    uint8_t *bands[4];
    VecF32 scale[4];
    UNROLL for (int o = 0; o < 4; o++)
    {
        bands[o] = across->channel->bands[o] + (size_t)across->first_row_pair * (o ? band_pitch : low_pitch) +
                   across->first_pair * (o || quantises_low ? quantised_size : size);
        scale[o] = splat_float(across->channel->scale[o]);
    }
    mirror_edges(across, type);
    for (int y = 0; y < across->row_pairs; y++, in += 2 * PATCH_PITCH) {
        Vec carry[2][MAX_STEPS] = {{{0}}}, v[4];
        UNROLL for (int r = 0; r < 2; r++)
        {
            prefetch_bytes(across->coming[2 * y + r] + across->coming_offset, across->coming_bytes);
            load_unzipped(in + r * PATCH_PITCH - 2 * VECTOR_BYTES, size, v);
            advance(type, v, carry[r], true, r);
        }
        for (size_t x = 0; x < pairs; x += (size_t)(VECTOR_BYTES / size)) {
            UNROLL for (int r = 0; r < 2; r++)
            {
                load_unzipped(in + r * PATCH_PITCH + 2 * x * (size_t)size, size, &v[2 * r]);
                advance(type, &v[2 * r], carry[r], true, r);
            }
            store_bands(bands, x, v, scale, type, quantised_size, quantises_low);
        }
        UNROLL for (int o = 0; o < 4; o++) bands[o] += o ? band_pitch : low_pitch;
    }
}

/* ---- Cells */

static NOINLINE bool run_down(const Down *down, CoefficientType type, Source source, size_t stride)
{
    if (type == COEFFICIENT_I16) return lift_down_from(down, COEFFICIENT_I16, source, stride);
    if (type == COEFFICIENT_I32) return lift_down_from(down, COEFFICIENT_I32, source, stride);
    return lift_down_from(down, COEFFICIENT_F32, source, stride);
}

static NOINLINE void run_across(const Across *across)
{
    const Analysis *job = across->job;
    if (job->type == COEFFICIENT_I16)
        lift_across(across, COEFFICIENT_I16, 2, false);
    else if (job->type == COEFFICIENT_I32)
        lift_across(across, COEFFICIENT_I32, 4, false);
    else if (job->quantises_low)
        job->quantised_size == 2 ? lift_across(across, COEFFICIENT_F32, 2, true)
                                 : lift_across(across, COEFFICIENT_F32, 4, true);
    else
        job->quantised_size == 2 ? lift_across(across, COEFFICIENT_F32, 2, false)
                                 : lift_across(across, COEFFICIENT_F32, 4, false);
}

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
    return pixels ? LUMA_FROM_PIXELS : FROM_COEFFICIENTS;
}

static bool analyse_strip(const Analysis *job, int first_channel, int64_t first_pair, int pairs)
{
    _Alignas(CACHE_LINE) uint8_t patch[(PATCH_ROWS + 1) * PATCH_PITCH];
    Vec history[3][STRIP_VECTORS * MAX_STEPS];
    const int steps = lifting_steps(job->type), size = coefficient_size(job->type);
    const int64_t width = job->end_column - job->first_column,
                  start = 2 * (job->first_pair + first_pair) - job->first_column,
                  first = MAX(start - steps, 0), end = start + 2 * pairs + steps - 1;
    SampleArea area = {job,
                       first_channel,
                       channels_read_together(job, first_channel),
                       0,
                       0,
                       first,
                       (int)(MIN(end, width) - first)};
    const Source source = direct_source(&area);
    const bool staged = job->sample_size && source == FROM_COEFFICIENTS;
    const size_t stride = job->sample_size ? job->stride : (size_t)size, offset = (size_t)first * stride;
    const int patch_pairs = PATCH_ROWS / 6, all_pairs = job->row_pairs + steps;
    const size_t channel_pitch = staged ? 2 * (size_t)patch_pairs * PATCH_PITCH : 0;
    const size_t row_bytes = (size_t)area.columns * stride;
    const bool shared_rows = job->sample_size && job->interleaved && area.channels > 1;

    Down down;
    down.columns = area.columns;
    down.range = job->sample_size ? sample_range(job, first_channel) : (SampleRange){0};
    const uint8_t *coming[PATCH_ROWS];
    Across across = {job,
                     .first_pair = first_pair,
                     .pairs = pairs,
                     .left = (int)(first - start),
                     .right = (int)(first - start) + area.columns - 1,
                     .mirrors_left = start<steps, .mirrors_right = end> width,
                     .coming = coming,
                     .coming_bytes = shared_rows ? align_up(row_bytes / 3, CACHE_LINE) : row_bytes};
    bool in_range = true;
    for (int done = 0; done < all_pairs; done += patch_pairs) {
        down.pairs = MIN(all_pairs - done, patch_pairs);
        const int unused =
            !done; /* the recurrence's very first row is not in the list, and reaches no result */
        area.first_row = 2 * done - 1 + unused, area.rows = 2 * down.pairs - unused;
        if (staged)
            in_range &= FOR_THIS_ISA(jk_stage_samples)(&area, patch + PATCH_LEAD + unused * PATCH_PITCH,
                                                       channel_pitch);
        for (int c = 0; c < area.channels; c++) {
            const uint8_t *const *rows =
                job->channels[first_channel + (source == LUMA_FROM_PIXELS ? 0 : c)].rows;
            down.out = patch + PATCH_LEAD + (size_t)c * channel_pitch, down.history = history[c],
            down.channel = c;
            for (int r = 0; r < 2 * down.pairs; r++) {
                down.rows[r] = staged ? down.out + r * PATCH_PITCH : rows[MAX(2 * done - 1 + r, 0)] + offset;
                int next = 2 * (done + patch_pairs) - 1 + r;
                coming[r] = next < 2 * all_pairs ? rows[next] + offset
                                                 : rows[MIN(r, 2 * all_pairs - 1)] + offset + row_bytes;
            }
            in_range &= run_down(&down, job->type,
                                 source == LUMA_FROM_PIXELS && c ? CHROMA_FROM_PIXELS : source, stride);

            const int priming = CLAMP(steps - done, 0, down.pairs);
            across.channel = &job->channels[first_channel + c];
            across.in = down.out + 2 * priming * PATCH_PITCH + (start - first) * size;
            across.first_row_pair = done + priming - steps, across.row_pairs = down.pairs - priming;
            across.coming_offset = shared_rows ? (size_t)c * across.coming_bytes : 0;
            across.coming = coming + 2 * priming;
            if (across.row_pairs) run_across(&across);
        }
    }
    return in_range;
}

bool FOR_THIS_ISA(jk_analyse)(const Analysis *job)
{
    if (!has_vector_form(job) || job->one_row || job->end_column - job->first_column == 1)
        return jk_analyse_plain(job);
    const int strip = STRIP_BYTES / 2 / coefficient_size(job->type);
    bool in_range = true;
    for (int c = 0; c < job->channel_count; c += channels_read_together(job, c))
        for (int64_t first = 0; first < job->pairs; first += strip)
            in_range &= analyse_strip(job, c, first, (int)MIN(job->pairs - first, strip));
    return in_range;
}
