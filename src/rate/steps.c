#include "rate/steps.h"

#include "block/classic_encoder/classic_encoder.h"
#include "rate/portable_math.h"

enum { MOST_EXPONENT = 31 };

/* The norm of one direction's synthesis after `depth` levels, times the band's nominal gain. */
static double norm_along(bool reversible, bool high, int depth)
{
    static const double norms[2][2][8] = {
        {{1.4021, 2.0304, 2.9012, 4.1153, 5.8245, 8.2388, 11.6520, 16.4786},
         {1.4425, 1.9669, 2.8839, 4.1475, 5.8946, 8.3472, 11.8086, 16.7013}},
        {{1.2247, 1.6583, 2.3184, 3.2692, 4.6199, 6.5324, 9.2377, 13.0640},
         {1.6956, 1.9203, 2.5187, 3.4888, 4.9077, 6.9313, 9.7991, 13.8568}}};
    double norm = depth ? norms[reversible][high][MIN(depth, 8) - 1] : 1;
    for (; depth > 8; depth--) norm *= 1.4142135623730951;
    return norm;
}

typedef struct BandPlace {
    Orientation orientation;
    int depth; /* 1 for the finest bands */
} BandPlace;

static BandPlace place_of(const CodingStyle *style, int index)
{
    if (!index) return (BandPlace){BAND_LL, style->levels};
    return (BandPlace){(Orientation)((index - 1) % 3 + 1), style->levels - (index - 1) / 3};
}

/* Once a side is down to one sample, further levels do not spread it any wider. */
static double band_norm(const Codestream *codestream, BandPlace place)
{
    bool reversible = codestream->parameters.components->style->reversible;
    Rect tile = largest_tile(codestream);
    return norm_along(reversible, place.orientation & BAND_HL,
                      MIN(place.depth, bit_length((uint64_t)tile.x1))) *
           norm_along(reversible, place.orientation & BAND_LH,
                      MIN(place.depth, bit_length((uint64_t)tile.y1)));
}

/* The norms of the columns of the inverse ICT, and RCT. */
static const double colour_norms[2][3] = {{1.7321, 1.8051, 1.5734}, {1.7321, 0.8292, 0.8292}};

static double colour_norm(const Parameters *parameters, uint32_t component)
{
    if (!parameters->component_transform || component >= 3) return 1;
    return colour_norms[parameters->components->style->reversible][component];
}

/* The contrast sensitivities that T.800 suggests for a viewing distance of 1700 pixels. */
static double visual_weight(int role, BandPlace place)
{
    static const double weights[3][5][2] = {
        /* Y, Cb, Cr; depth; HL and LH, HH */
        {{0.2758, 0.0901}, {0.8378, 0.7018}, {1, 1}, {1, 1}, {1, 1}},
        {{0.0863, 0.0263}, {0.2564, 0.1362}, {0.4691, 0.3346}, {0.6523, 0.5444}, {0.7797, 0.7078}},
        {{0.1835, 0.0773}, {0.4130, 0.2598}, {0.6464, 0.5040}, {0.8254, 0.7220}, {0.9424, 0.8769}}};
    if (place.orientation == BAND_LL || place.depth > 5) return 1;
    return weights[role][place.depth - 1][place.orientation == BAND_HH];
}

/* The JPEG committee's "Qfactor": JPEG's scale of qualities, with the visual weights fading out from 65
 * to 97. */
static double quality_step(const Codestream *codestream, uint32_t component, StepRule rule, BandPlace place)
{
    const uint32_t quality = rule.quality;
    const double weighted_below = 0.7, unweighted_above = 0.06; /* the scale at those two qualities */
    const Parameters *parameters = &codestream->parameters;
    const jet2k_channel *channel = &codestream->components[component];
    double scale = quality < 50 ? 50.0 / quality : 2 - quality / 50.0;
    double strength = portable_log2(CLAMP(scale, unweighted_above, weighted_below) / unweighted_above) /
                      portable_log2(weighted_below / unweighted_above);
    double step = scale * 0.1 * portable_exp2(strength * portable_log2(0.4)) +
                  0.70710678 / (double)(1u << channel->bits);
    bool subsampled = channel->step_x > codestream->components->step_x;
    int role = component < 3 && (parameters->component_transform || rule.ycbcr) ? (int)component : 0;
    place.depth += subsampled;
    if (role) step *= colour_norms[0][0] / colour_norms[0][role];
    return step / portable_exp2(strength * portable_log2(visual_weight(role, place)));
}

static uint16_t code_step(double step)
{
    int exponent;
    double mantissa = frexp(CLAMP(step, 1.0 / (1 << MOST_LOSSY_EXPONENT), 1.999), &exponent);
    int rounded = (int)(mantissa * 4096 + 0.5) - 2048;
    return (uint16_t)((1 - exponent) << 11 | MIN(rounded, 2047));
}

static Quantisation *quantisation_of(const Codestream *codestream, uint32_t component)
{
    return (Quantisation *)codestream->parameters.components[component].quantisation; /* the draft's own */
}

void jk_set_steps(Codestream *codestream, StepRule rule)
{
    const CodingStyle *style = codestream->parameters.components->style;
    for (uint32_t c = 0; c < codestream->parameters.component_count; c++) {
        Quantisation *q = quantisation_of(codestream, c);
        q->step_count = (uint8_t)(3 * style->levels + 1);
        for (int i = 0; i < q->step_count - 3 * rule.kept_levels; i++) {
            BandPlace place = place_of(style, i);
            if (style->reversible) {
                int range = codestream->components[c].bits + band_gain_bits(place.orientation);
                q->steps[i] = (uint16_t)(MIN(range, MOST_EXPONENT) << 11);
                continue;
            }
            double base = rule.quality ? quality_step(codestream, c, rule, place) : rule.qstep;
            q->steps[i] = code_step(base / band_norm(codestream, place));
        }
    }
}

/* A reader knows nothing of an HT block's depth but its band's planes, and with few of them can decode in 16
 * bits. The exponents of the 5/3 scale nothing, so they can say just what is needed. */
static void tighten_exponents(const Codestream *codestream, const int *deepest, unsigned guard_bits)
{
    for (uint32_t c = 0; c < codestream->parameters.component_count; c++) {
        Quantisation *q = quantisation_of(codestream, c);
        for (int i = 0; i < q->step_count; i++)
            q->steps[i] = (uint16_t)(MAX(deepest[i] + 1 - (int)guard_bits, 1) << 11);
    }
}

/* No header is written before every block is coded, so guard bits are measured, not bounded. */
jet2k_status jk_fit_planes(Draft *draft, GuardBits guard, jet2k_report *report)
{
    unsigned guard_bits = guard.least;
    const Codestream *codestream = &draft->codestream;
    const Parameters *parameters = &codestream->parameters;
    int deepest[MAX_BANDS] = {0}, most_guard_bits = (int)guard_bits, overall = 0;
    TRY(jk_find_planes(draft, report));
    for (const DraftBand *band = draft->bands; band < draft->bands + draft->band_count; band++) {
        int planes = MAX(band->planes - parameters->components[band->resolution->component].roi_shift, 0);
        deepest[band->index] = MAX(deepest[band->index], planes);
        overall = MAX(overall, planes);
        most_guard_bits = MAX(most_guard_bits, planes + 1 - (step_of(codestream, band) >> 11));
    }
    if (uses_ht(codestream) && parameters->components->style->reversible && overall <= 20)
        tighten_exponents(codestream, deepest, guard_bits);
    else
        guard_bits = (unsigned)most_guard_bits;
    REQUIRE(guard_bits <= guard.most, report, JET2K_ERROR_UNSUPPORTED,
            "the coefficients need %u guard bits; at most %u can be declared", guard_bits, guard.most);
    for (uint32_t c = 0; c < parameters->component_count; c++)
        quantisation_of(codestream, c)->guard_bits = (uint8_t)guard_bits;
    return JET2K_OK;
}

double jk_step_weight(const Codestream *codestream, const DraftBand *band)
{
    const Parameters *parameters = &codestream->parameters;
    const CodingStyle *style = parameters->components->style;
    uint32_t component = band->resolution->component;
    unsigned range = codestream->components[component].bits + (unsigned)band_gain_bits(band->orientation);
    double step = style->reversible ? 1 / (double)(1ull << range) : relative_step(step_of(codestream, band));
    double error =
        step * band_norm(codestream, place_of(style, band->index)) * colour_norm(parameters, component);
    return error * error;
}

float jk_gain_weight(const Codestream *codestream, const DraftBand *band)
{
    return (float)(jk_step_weight(codestream, band) / (1 << GAIN_FRACTION_BITS));
}
