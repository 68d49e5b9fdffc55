/* The inverse wavelet on a patch that stays in L1: across each row, then down each column of vectors with the
 * lifting state in registers. Both directions run the recurrence of plain.c. */
#include "transform/vector_kernels.h"

enum { PATCH_ROWS = 4, PATCH_VECTORS = 2048 / VECTOR_BYTES };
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

INLINE void advance_across(CoefficientType type, Vec pair[2], Vec *carry)
{
    Vec x = pair[0], b = pair[1];
    UNROLL for (int t = 0; t < lifting_steps(type); t++)
    {
        Vec a = slide(carry[t], b, coefficient_size(type));
        carry[t] = b;
        b = lift(type, t, x, a, b);
        x = a;
    }
    pair[0] = x, pair[1] = b;
}

/* Two rows at once, since each is a long chain of dependent steps. */
INLINE void lift_across(CoefficientType type, const uint8_t *in, const Synthesis *job, PatchRow *out,
                        int vectors)
{
    const size_t pitch = job->pitch, high_half = job->high_half;
    Vec carry[2][4] = {{{0}}};
    in += lifting_steps(type) / 2 * coefficient_size(type);
    UNROLL for (size_t r = 0; r < 2; r++)
    {
        const uint8_t *before = in + r * pitch - VECTOR_BYTES;
        advance_across(type, (Vec[2]){load(before), load(before + high_half)}, carry[r]);
    }
    for (int i = 0; i < vectors; i += 2, in += VECTOR_BYTES) UNROLL for (size_t r = 0; r < 2; r++)
        {
            Vec pair[2] = {load(in + r * pitch), load(in + r * pitch + high_half)};
            advance_across(type, pair, carry[r]);
            zip(pair[0], pair[1], coefficient_size(type), &out[r][i]);
        }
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
            for (int r = 0; r < 2 * rows; r += 2)
                lift_across(type, job->bands + (size_t)(2 * k + r) * job->pitch + at / 2, job, patch + r,
                            vectors);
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
