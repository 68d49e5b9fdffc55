#include "transform/colour.h"

#include <math.h>

/* Between centred values and fractions of full scale. */
typedef struct Scale {
    double half, full, inverse;
} Scale;

static Scale scale_of(int bits)
{
    double levels = (double)((int64_t)1 << bits);
    return (Scale){levels / 2, levels - 1, 1 / (levels - 1)};
}

static double fraction(int32_t value, Scale scale) { return (value + scale.half) * scale.inverse; }

static int32_t centred(double part, Scale scale)
{
    return (int32_t)((int64_t)(CLAMP(part, 0, 1) * scale.full + 0.5) - (int64_t)scale.half);
}

/* Gives the scales of the first `count` rows, and returns that of the results. */
static Scale begin(ColourRows *rows, int count, Scale *scales)
{
    for (int c = 0; c < count; c++) scales[c] = scale_of(rows->bits[c]), rows->bits[c] = rows->result_bits;
    return scale_of(rows->result_bits);
}

void jk_invert_three_colours(ColourRows *rows)
{
    for (int c = 0; c < 3; c++) {
        int32_t half = 1 << (rows->bits[c] - 1), *values = rows->values[c];
        for (int x = 0; x < rows->width; x++) values[x] = ~CLAMP(values[x], -half, half - 1);
    }
}

void jk_cmyk_to_rgb(ColourRows *rows)
{
    Scale in[4], out = begin(rows, 4, in);
    for (int x = 0; x < rows->width; x++) {
        double light = 1 - fraction(rows->values[3][x], in[3]);
        for (int c = 0; c < 3; c++)
            rows->values[c][x] = centred((1 - fraction(rows->values[c][x], in[c])) * light, out);
    }
}

static double lab_to_linear(double f)
{
    const double knee = 6.0 / 29;
    return f > knee ? f * f * f : 3 * knee * knee * (f - 4.0 / 29);
}

static double srgb_from_linear(double light)
{
    return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

void jk_lab_to_srgb(ColourRows *rows, const uint32_t range[3], const uint32_t offset[3])
{
    static const double white[3] = {0.96422, 1, 0.82521};
    static const double rgb_from_xyz[3][3] = {/* adapted from D50 by the Bradford transform */
                                              {3.1338561, -1.6168667, -0.4906146},
                                              {-0.9787684, 1.9161415, 0.0334540},
                                              {0.0719453, -0.2289914, 1.4052427}};
    Scale in[3], out = begin(rows, 3, in);
    for (int x = 0; x < rows->width; x++) {
        double lab[3], xyz[3];
        for (int c = 0; c < 3; c++)
            lab[c] = (fraction(rows->values[c][x], in[c]) - offset[c] * in[c].inverse) * range[c];
        double f_y = (lab[0] + 16) / 116, f[3] = {f_y + lab[1] / 500, f_y, f_y - lab[2] / 200};
        for (int c = 0; c < 3; c++) xyz[c] = white[c] * lab_to_linear(f[c]);
        for (int c = 0; c < 3; c++) {
            const double *weights = rgb_from_xyz[c];
            double light = weights[0] * xyz[0] + weights[1] * xyz[1] + weights[2] * xyz[2];
            rows->values[c][x] = centred(srgb_from_linear(light), out);
        }
    }
}

void jk_rgb_to_gray(ColourRows *rows)
{
    Scale in[3], out = begin(rows, 3, in);
    int32_t *const *v = rows->values;
    for (int x = 0; x < rows->width; x++)
        v[0][x] = centred(0.299 * fraction(v[0][x], in[0]) + 0.587 * fraction(v[1][x], in[1]) +
                              0.114 * fraction(v[2][x], in[2]),
                          out);
}
