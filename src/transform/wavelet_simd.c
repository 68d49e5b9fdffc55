/* The inverse wavelet on a patch that stays in L1: across each row, then down each column of vectors with the
 * lifting state in registers. Both directions run the recurrence of plain.c. */
#include "transform/vector_kernels.h"

enum { PATCH_ROWS = 8, PATCH_VECTORS = 1024 / VECTOR_BYTES };
typedef Vec PatchRow[PATCH_VECTORS + 1]; /* the extra one keeps rows out of each other's cache sets */

INLINE Vec lift(CoefficientType type, int step, Vec x, Vec a, Vec b)
{
    const int size = coefficient_size(type);
    if (type == COEFFICIENT_F32)
        return (Vec)fused((VecF32)a + (VecF32)b, splat_float(lifting_weights[step]), (VecF32)x);
    if (step) return add_lanes(x, floor_mean(a, b, size), size);
    if (size == 2) return sub16(x, rounded_quarter16(add16(a, b)));
    return sub32(x, shift_lanes_right(add32(add32(a, b), splat32(2)), 2, 4));
}

/* The first steps across load each neighbour they need, and so repeat some arithmetic. That beats sliding
 * lanes in from the last vector for as long as unaligned loads are cheap. */
enum { LOADED_STEPS = VECTOR_BYTES == 64 ? 1 : 2 };

INLINE void start_across(CoefficientType type, const uint8_t *low, const uint8_t *high, Vec pair[2])
{
    const ptrdiff_t size = coefficient_size(type);
    Vec x[LOADED_STEPS], b[LOADED_STEPS + 1]; /* by how many samples they lie to the left */
    UNROLL for (int i = 0; i < LOADED_STEPS; i++) x[i] = load(low - i * size);
    UNROLL for (int i = 0; i <= LOADED_STEPS; i++) b[i] = load(high - i * size);
    UNROLL for (int t = 0; t < LOADED_STEPS; t++) UNROLL for (int i = 0; i < LOADED_STEPS - t; i++)
    {
        b[i] = lift(type, t, x[i], b[i + 1], b[i]);
        x[i] = b[i + 1];
    }
    pair[0] = x[0], pair[1] = b[0];
}

/* Two rows step by step, since each is a long chain of dependent operations. */
INLINE void advance_across(CoefficientType type, const uint8_t *in, size_t pitch, size_t high_half,
                           Vec pairs[2][2], Vec carry[2][4])
{
    UNROLL for (size_t r = 0; r < 2; r++)
        start_across(type, in + r * pitch, in + r * pitch + high_half, pairs[r]);
    UNROLL for (int t = LOADED_STEPS; t < lifting_steps(type); t++) UNROLL for (int r = 0; r < 2; r++)
    {
        const Vec b = pairs[r][1], a = slide(carry[r][t], b, coefficient_size(type));
        carry[r][t] = b;
        pairs[r][1] = lift(type, t, pairs[r][0], a, b);
        pairs[r][0] = a;
    }
}

INLINE void lift_across(CoefficientType type, const uint8_t *in, size_t pitch, size_t high_half,
                        Vec *const out[2], int vectors)
{
    Vec carry[2][4] = {{{0}}}, pairs[2][2];
    in += (ptrdiff_t)(lifting_steps(type) / 2) * coefficient_size(type);
    advance_across(type, in - VECTOR_BYTES, pitch, high_half, pairs, carry);
    for (int i = 0; i < vectors; i += 2, in += VECTOR_BYTES) {
        advance_across(type, in, pitch, high_half, pairs, carry);
        UNROLL for (int r = 0; r < 2; r++) zip(pairs[r][0], pairs[r][1], coefficient_size(type), &out[r][i]);
    }
}

INLINE void fill_patch(CoefficientType type, const Synthesis *job, const uint8_t *in, PatchRow *patch,
                       int rows, int vectors)
{
    const size_t pitch = job->pitch, high_half = job->high_half, count = 2 * (size_t)rows;
    const size_t step = job->low_rows_only ? 2 : 1;
    for (size_t r = 0; r < count; r += 2 * step) {
        const size_t apart = r + step < count ? step : 0; /* a last row pairs up with itself */
        lift_across(type, in + r * pitch, apart * pitch, high_half, (Vec *[2]){patch[r], patch[r + apart]},
                    vectors);
    }
    if (!job->low_rows_only) return;
    for (int i = 0; i < vectors; i++)
        UNROLL for (int r = 0; r < PATCH_ROWS; r++) patch[2 * r + 1][i] = zeros();
}

typedef struct Down {
    uint8_t *history, *out;
    size_t out_pitch;
    int64_t top, bottom;
} Down;

INLINE void lift_down(CoefficientType type, const PatchRow *in, Down down, int rows, int vectors,
                      bool at_edge)
{
    const int steps = lifting_steps(type);
    for (int i = 0; i < vectors;
         i++, down.history += (size_t)steps * VECTOR_BYTES, down.out += VECTOR_BYTES) {
        Vec history[4];
        uint8_t *out = down.out;
        UNROLL for (int t = 0; t < steps; t++) history[t] = load(down.history + (size_t)t * VECTOR_BYTES);
        _Pragma("GCC unroll 4") for (int r = 0; r < 2 * rows; r += 2, out += 2 * down.out_pitch)
        {
            Vec x = in[r][i], b = in[r + 1][i];
            UNROLL for (int t = 0; t < steps; t++)
            {
                Vec a = history[t];
                history[t] = b;
                b = lift(type, t, x, at_edge && r - t == down.top ? b : a,
                         at_edge && r - t == down.bottom ? a : b);
                x = a;
            }
            store(out, x), store(out + down.out_pitch, b);
        }
        UNROLL for (int t = 0; t < steps; t++) store(down.history + (size_t)t * VECTOR_BYTES, history[t]);
    }
}

INLINE void synthesise(const Synthesis *job, CoefficientType type)
{
    const int steps = lifting_steps(type);
    const size_t all_vectors =
        ceil_div(2 * (size_t)job->pairs * (size_t)coefficient_size(type), VECTOR_BYTES);
    PatchRow patch[2 * PATCH_ROWS];
    for (size_t first = 0; first < all_vectors; first += PATCH_VECTORS)
        for (int64_t k = 0; k < job->rows; k += PATCH_ROWS) {
            int vectors = (int)MIN(all_vectors - first, PATCH_VECTORS),
                rows = (int)MIN(job->rows - k, PATCH_ROWS);
            size_t at = first * VECTOR_BYTES;
            fill_patch(type, job, job->bands + 2 * (size_t)k * job->pitch + at / 2, patch, rows, vectors);
            Down down = {job->history + at * (size_t)steps, job->out + 2 * (size_t)k * job->out_pitch + at,
                         job->out_pitch, job->top - 2 * k, job->bottom - 2 * k};
            if (down.top > -steps || down.bottom < 2 * (int64_t)rows - 1)
                lift_down(type, patch, down, rows, vectors, true);
            else if (rows == PATCH_ROWS)
                lift_down(type, patch, down, PATCH_ROWS, vectors, false);
            else
                lift_down(type, patch, down, rows, vectors, false);
        }
}

void FOR_THIS_ISA(jk_synthesise)(const Synthesis *job, CoefficientType type)
{
    if (type == COEFFICIENT_I64 || job->one_column || job->top == job->bottom)
        jk_synthesise_plain(job, type);
    else if (type == COEFFICIENT_I16)
        synthesise(job, COEFFICIENT_I16);
    else if (type == COEFFICIENT_I32)
        synthesise(job, COEFFICIENT_I32);
    else
        synthesise(job, COEFFICIENT_F32);
}
