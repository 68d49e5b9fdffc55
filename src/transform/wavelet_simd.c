/* The inverse wavelet on a patch of the output that stays in L1: across each row, then in place down each
 * column of vectors with the lifting state in registers. Both directions run the recurrence of plain.c. */
#include "transform/vector_kernels.h"

enum { PATCH_ROWS = 8, PATCH_BYTES = 2048 };

/* Sets `t`. Only with a fixed count does Clang keep what that indexes in registers. */
#define EACH_STEP(first, type)                            \
    unrolled_for (int t = 0; t < MOST_LIFTING_STEPS; t++) \
        if (t >= (first) && t < lifting_steps(type))

INLINE Vec lift(CoefficientType type, int step, Vec x, Vec a, Vec b)
{
    const int size = coefficient_size(type);
    if (type == COEFFICIENT_F32)
        return (Vec)fused((VecF32)a + (VecF32)b, splat_float(lifting_weight(step)), (VecF32)x);
    if (type == COEFFICIENT_I64) {
        const VecU64 sum = (VecU64)a + (VecU64)b;
        return (Vec)(step ? (VecU64)x + (VecU64)((Vec)sum >> 1) : (VecU64)x - (VecU64)((Vec)(sum + 2) >> 2));
    }
    if (step) return add_lanes(x, floor_mean(a, b, size), size);
    if (size == 2) return sub16(x, rounded_quarter16(add16(a, b)));
    return sub32(x, shift_lanes_right(add32(add32(a, b), splat32(2)), 2, 4));
}

/* The primitives stop at lanes of 32 bits. */
enum { WIDE_LANES = VECTOR_BYTES / 8 };

INLINE Vec slide_coefficients(CoefficientType type, Vec a, Vec b)
{
    if (type != COEFFICIENT_I64) return slide(a, b, coefficient_size(type));
    return slide(slide(a, a, 4), slide(a, b, 4), 4);
}

INLINE void zip_coefficients(CoefficientType type, Vec a, Vec b, Vec out[2])
{
    if (type != COEFFICIENT_I64) {
        zip(a, b, coefficient_size(type), out);
        return;
    }
    unrolled_for (int half = 0; half < 2; half++) {
        Vec zipped = a;
        unrolled_for (int i = 0; i < WIDE_LANES; i++)
            zipped[i] = i % 2 ? b[(half * WIDE_LANES + i) / 2] : a[(half * WIDE_LANES + i) / 2];
        out[half] = zipped;
    }
}

/* The first steps across load each neighbour they need, and so repeat some arithmetic. AVX2 takes two
 * shuffles to slide lanes in from the last vector instead, so it pays for one step more there. */
enum { LOADED_STEPS = VECTOR_BYTES == 32 ? 2 : 1 };

INLINE void start_across(CoefficientType type, const uint8_t *low, const uint8_t *high, Vec pair[2])
{
    const ptrdiff_t size = coefficient_size(type);
    Vec x[LOADED_STEPS], b[LOADED_STEPS + 1]; /* by how many samples they lie to the left */
    unrolled_for (int i = 0; i < LOADED_STEPS; i++) x[i] = load(low - i * size);
    unrolled_for (int i = 0; i <= LOADED_STEPS; i++) b[i] = load(high - i * size);
    unrolled_for (int t = 0; t < LOADED_STEPS; t++)
        unrolled_for (int i = 0; i < LOADED_STEPS - t; i++) {
            b[i] = lift(type, t, x[i], b[i + 1], b[i]);
            x[i] = b[i + 1];
        }
    pair[0] = x[0], pair[1] = b[0];
}

/* Two rows step by step, since each is a long chain of dependent operations. */
INLINE void advance_across(CoefficientType type, const uint8_t *in, size_t pitch, size_t high_half,
                           Vec pairs[2][2], Vec carry[2][4])
{
    unrolled_for (size_t r = 0; r < 2; r++)
        start_across(type, in + r * pitch, in + r * pitch + high_half, pairs[r]);
    EACH_STEP (LOADED_STEPS, type)
        unrolled_for (int r = 0; r < 2; r++) {
            const Vec b = pairs[r][1], a = slide_coefficients(type, carry[r][t], b);
            carry[r][t] = b;
            pairs[r][1] = lift(type, t, pairs[r][0], a, b);
            pairs[r][0] = a;
        }
}

typedef struct Patch {
    uint8_t *rows;
    size_t pitch, bytes; /* the bytes of a row come in whole vectors */
    int band_rows;
} Patch;

INLINE void lift_across(CoefficientType type, const uint8_t *in, size_t pitch, size_t high_half,
                        uint8_t *const out[2], size_t bytes)
{
    Vec carry[2][4] = {{{0}}}, pairs[2][2], zipped[2];
    in += (ptrdiff_t)(lifting_steps(type) / 2) * coefficient_size(type);
    advance_across(type, in - VECTOR_BYTES, pitch, high_half, pairs, carry);
    for (size_t at = 0; 2 * at < bytes; at += VECTOR_BYTES) {
        advance_across(type, in + at, pitch, high_half, pairs, carry);
        unrolled_for (int r = 0; r < 2; r++) {
            zip_coefficients(type, pairs[r][0], pairs[r][1], zipped);
            store(out[r] + 2 * at, zipped[0]), store(out[r] + 2 * at + VECTOR_BYTES, zipped[1]);
        }
    }
}

INLINE Vec lone_high(CoefficientType type, Vec x)
{
    if (type == COEFFICIENT_I64) return x / 2;
    return type == COEFFICIENT_F32 ? x : halved(x, coefficient_size(type));
}

INLINE void pass_across(CoefficientType type, const uint8_t *in, size_t high_half, uint8_t *out)
{
    Vec zipped[2];
    zip_coefficients(type, load(in), lone_high(type, load(in + high_half)), zipped);
    store(out, zipped[0]);
}

/* Rows below `bottom` only push the last ones out, so they may hold anything. */
INLINE void fill_patch(CoefficientType type, const Synthesis *job, const uint8_t *in, Patch patch,
                       int64_t bottom)
{
    const size_t pitch = job->pitch, high_half = job->high_half;
    const size_t count = (size_t)CLAMP(bottom + 1, 0, 2 * (int64_t)patch.band_rows);
    const size_t step = job->low_rows_only ? 2 : 1;
    for (size_t r = 0; r < count && job->one_column; r += step)
        pass_across(type, in + r * pitch, high_half, patch.rows + r * patch.pitch);
    for (size_t r = 0; r < count && !job->one_column; r += 2 * step) {
        const size_t apart = r + step < count ? step : 0; /* a last row pairs up with itself */
        uint8_t *out = patch.rows + r * patch.pitch;
        lift_across(type, in + r * pitch, apart * pitch, high_half,
                    (uint8_t *[2]){out, out + apart * patch.pitch}, patch.bytes);
    }
}

/* `top` and `bottom` count from the patch's first row. Without high rows, the first step changes nothing. */
INLINE void lift_down(CoefficientType type, Patch patch, uint8_t *saved, int64_t top, int64_t bottom,
                      bool at_edge, bool low_rows_only)
{
    const int steps = lifting_steps(type);
    for (size_t at = 0; at < patch.bytes; at += VECTOR_BYTES, saved += (size_t)steps * VECTOR_BYTES) {
        Vec history[MOST_LIFTING_STEPS] = {0};
        uint8_t *row = patch.rows + at;
        EACH_STEP (0, type) history[t] = load(saved + (size_t)t * VECTOR_BYTES);
        _Pragma("GCC unroll 4") for (int r = 0; r < 2 * patch.band_rows; r += 2, row += 2 * patch.pitch)
        {
            Vec x = low_rows_only ? zeros() : load(row), b = load(row + (low_rows_only ? 0 : patch.pitch));
            EACH_STEP (low_rows_only, type) {
                Vec a = history[t];
                history[t] = b;
                b = lift(type, t, x, at_edge && r - t == top ? b : a, at_edge && r - t == bottom ? a : b);
                x = a;
            }
            store(row, x), store(row + patch.pitch, b);
        }
        EACH_STEP (0, type) store(saved + (size_t)t * VECTOR_BYTES, history[t]);
    }
}

/* A single row is only delayed, as lifting would delay it. */
INLINE void pass_down(CoefficientType type, Patch patch, uint8_t *saved, bool low_rows_only)
{
    const size_t delay = (size_t)lifting_steps(type) * VECTOR_BYTES;
    for (size_t at = 0; at < patch.bytes; at += VECTOR_BYTES, saved += delay)
        for (int r = 0; r < 2 * patch.band_rows; r++) {
            uint8_t *row = patch.rows + (size_t)r * patch.pitch + at;
            const Vec newest = r % 2 == 0 ? load(row) : low_rows_only ? zeros() : lone_high(type, load(row));
            store(row, load(saved));
            unrolled_for (size_t i = VECTOR_BYTES; i < delay; i += VECTOR_BYTES)
                store(saved + i - VECTOR_BYTES, load(saved + i));
            store(saved + delay - VECTOR_BYTES, newest);
        }
}

INLINE void synthesise(const Synthesis *job, CoefficientType type)
{
    const int steps = lifting_steps(type);
    const size_t bytes = align_up(2 * (size_t)job->pairs * (size_t)coefficient_size(type), VECTOR_BYTES);
    _Alignas(CACHE_LINE) uint8_t unwanted[2 * PATCH_ROWS][PATCH_BYTES + CACHE_LINE];
    for (size_t at = 0; at < bytes; at += PATCH_BYTES)
        for (int64_t k = 0; k < job->rows; k += PATCH_ROWS) {
            Patch patch = {unwanted[0], sizeof *unwanted, MIN(bytes - at, PATCH_BYTES),
                           (int)MIN(job->rows - k, PATCH_ROWS)};
            if (job->out)
                patch.rows = job->out + 2 * (size_t)k * job->out_pitch + at, patch.pitch = job->out_pitch;
            const int64_t top = job->top - 2 * k, bottom = job->bottom - 2 * k;
            fill_patch(type, job, job->bands + 2 * (size_t)k * job->pitch + at / 2, patch, bottom);
            uint8_t *history = job->history + at * (size_t)steps;
            const bool at_edge = top > -steps || bottom < 2 * (int64_t)patch.band_rows - 1;
            if (top == bottom)
                pass_down(type, patch, history, job->low_rows_only);
            else if (job->low_rows_only && at_edge)
                lift_down(type, patch, history, top, bottom, true, true);
            else if (job->low_rows_only)
                lift_down(type, patch, history, top, bottom, false, true);
            else if (at_edge)
                lift_down(type, patch, history, top, bottom, true, false);
            else
                lift_down(type, patch, history, top, bottom, false, false);
        }
}

void FOR_THIS_ISA(jk_synthesise)(const Synthesis *job, CoefficientType type)
{
    if (type == COEFFICIENT_I64)
        synthesise(job, COEFFICIENT_I64);
    else if (type == COEFFICIENT_I16)
        synthesise(job, COEFFICIENT_I16);
    else if (type == COEFFICIENT_I32)
        synthesise(job, COEFFICIENT_I32);
    else
        synthesise(job, COEFFICIENT_F32);
}
