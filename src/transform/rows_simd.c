/* The small row kernels, and this instruction set's table. */
#include "transform/vector_kernels.h"

static void clear(uint8_t *first, size_t pitch, size_t bytes, int rows)
{
    Vec zero = zeros();
    __asm__("" : "+m"(zero)); /* or the loop becomes a call of memset, which is slow on short rows */
    for (; rows; rows--, first += pitch)
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES) store(first + at, zero);
}

INLINE void dequantise_rows(const Dequantisation *job, CoefficientType type, int in_size)
{
    const int size = coefficient_size(type), shift = job->shift;
    const size_t bytes = (size_t)job->width * (size_t)size, in_pitch = job->in_pitch,
                 out_pitch = job->out_pitch;
    const VecF32 scale = splat_float(job->half_step * (float)((int64_t)1 << shift));
    const uint8_t *in = job->in;
    uint8_t *out = job->out;
    /* The block was decoded long before, and its next rows will be asked for after its neighbours' have been.
     */
    const size_t ahead = (size_t)job->rows * in_pitch;
    for (int rows = job->rows; rows; rows--, in += in_pitch, out += out_pitch)
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
            prefetch_at(in, ahead + at / (size_t)(size / in_size));
            Vec v = in_size == size ? load(in + at) : load_widened(in + at / 2);
            if (type == COEFFICIENT_F32)
                v = (Vec)(to_float(v) * scale);
            else if (shift)
                v = shift_lanes_left(v, shift - 1, size);
            else
                v = halved(v, size);
            if (at + VECTOR_BYTES <= bytes)
                store(out + at, v);
            else
                store_first(out + at, v, bytes - at);
        }
}

static void dequantise(const Dequantisation *job, CoefficientType type)
{
    if (job->roi_shift || type == COEFFICIENT_I64 || job->in_size > coefficient_size(type))
        jk_dequantise_plain(job, type);
    else if (type == COEFFICIENT_I16)
        dequantise_rows(job, COEFFICIENT_I16, 2);
    else if (type == COEFFICIENT_I32)
        job->in_size == 2 ? dequantise_rows(job, COEFFICIENT_I32, 2)
                          : dequantise_rows(job, COEFFICIENT_I32, 4);
    else
        job->in_size == 2 ? dequantise_rows(job, COEFFICIENT_F32, 2)
                          : dequantise_rows(job, COEFFICIENT_F32, 4);
}

static void upsample(const Upsampling *job)
{
    if (job->ratio > 2) {
        jk_upsample_plain(job);
        return;
    }
    const uint8_t *in = job->in;
    int32_t *out = job->out, *end = out + job->width;
    if (job->phase) *out++ = (int32_t)load_integer(in, 0, job->in_size), in += job->in_size;
    for (; out < end; in += (ptrdiff_t)INTS * job->in_size, out += (ptrdiff_t)INTS * job->ratio) {
        Vec v[2] = {job->in_size == 2 ? load_widened(in) : load(in)};
        if (job->ratio == 2) zip(v[0], v[0], 4, v), store(out + INTS, v[1]);
        store(out, v[0]);
    }
}

static void ycbcr_to_rgb(int32_t *const rows[3], int width)
{
    int32_t *y = rows[0], *cb = rows[1], *cr = rows[2];
    for (int x = 0; x < width; x += INTS) {
        Vec rgb[3];
        inverse_ict(to_float(load(y + x)), to_float(load(cb + x)), to_float(load(cr + x)), rgb);
        store(y + x, rgb[0]), store(cb + x, rgb[1]), store(cr + x, rgb[2]);
    }
}

const TransformKernels FOR_THIS_ISA(jk_transform_kernels) = {
    clear,    dequantise,   FOR_THIS_ISA(jk_synthesise),      FOR_THIS_ISA(jk_store),
    upsample, ycbcr_to_rgb, FOR_THIS_ISA(jk_convert_colours),
};
