#include "plan/picture.h"

#include <math.h>

typedef struct Choice {
    View *view;
    const Codestream *codestream;
    jet2k_colour colour; /* of the picture, as the caller corrects it */
    uint32_t colour_count;
} Choice;

static jet2k_status choose_conversions(Choice *choice, bool told_ycbcr, jet2k_report *report)
{
    View *view = choice->view;
    const Picture *picture = view->picture;
    REQUIRE_VALID(!picture->fault, report, "%s, so only the components can be decoded", picture->fault);
    REQUIRE_ARGUMENT(!told_ycbcr || picture->colour_count == 3, report,
                     "YCbCr needs three colour channels, and the picture has %u", picture->colour_count);
    jet2k_colour colour = told_ycbcr ? JET2K_COLOUR_YCBCR : picture->colour;
    bool as_it_is = view->kind == JET2K_VIEW_PICTURE, to_gray = view->kind == JET2K_VIEW_GRAY;
    view->ycbcr = colour == JET2K_COLOUR_YCBCR;
    if (view->ycbcr && !to_gray) view->conversions |= CONVERT_YCBCR;
    if (picture->chroma_in_cmyk) view->conversions |= CONVERT_YCBCR | CONVERT_INVERT_CMY;
    if (colour == JET2K_COLOUR_CMYK && !as_it_is) view->conversions |= CONVERT_CMYK;
    if (colour == JET2K_COLOUR_LAB && !as_it_is) view->conversions |= CONVERT_LAB;
    if (to_gray && picture->colour_count > 1 && colour != JET2K_COLOUR_YCBCR)
        view->conversions |= CONVERT_TO_GRAY;

    view->converted_count = picture->colour_count;
    for (uint32_t i = 0; i < picture->colour_count; i++) {
        view->converted_bits = MAX(view->converted_bits, picture->channels[i].bits);
        REQUIRE(!(view->conversions & CONVERT_YCBCR) ||
                    picture->channels[i].bits == picture->channels[0].bits,
                report, JET2K_ERROR_UNSUPPORTED,
                "YCbCr channels of different depths cannot be converted; ask for the components");
    }
    choice->colour = device_colour(colour);
    choice->colour_count = as_it_is ? picture->colour_count : to_gray ? 1 : 3;
    jet2k_shape *shape = &view->shape;
    shape->colour = as_it_is ? choice->colour : to_gray ? JET2K_COLOUR_GRAY : JET2K_COLOUR_RGB;
    shape->has_alpha = as_it_is ? picture->has_alpha : view->kind == JET2K_VIEW_RGBA;
    shape->premultiplied = shape->has_alpha && picture->premultiplied;
    shape->icc_applies = picture->has_profile && shape->colour == device_colour(picture->colour);
    shape->channel_count = as_it_is ? picture->channel_count : choice->colour_count + shape->has_alpha;
    return JET2K_OK;
}

static ViewChannel channel_of(const Choice *choice, uint32_t index)
{
    const View *view = choice->view;
    const Picture *picture = view->picture;
    if (view->kind == JET2K_VIEW_COMPONENTS) {
        const jet2k_channel *c = &choice->codestream->components[index];
        return (ViewChannel){
            {index, NULL, c->bits, c->is_signed}, NOT_CONVERTED, false, c->step_x, c->step_y};
    }
    ViewChannel channel = {picture->channels[0], NOT_CONVERTED, false, picture->step_x, picture->step_y};
    if (index >= choice->colour_count) {
        channel.opaque = view->kind != JET2K_VIEW_PICTURE && !picture->has_alpha;
        if (channel.opaque)
            channel.from.bits = view->converted_bits;
        else
            channel.from = picture->channels[picture->colour_count + index - choice->colour_count];
    } else if (view->conversions) {
        channel.converted = (int)index;
        channel.from.bits = view->converted_bits;
    } else if (picture->colour_count > 1) {
        channel.from = picture->channels[index];
    }
    return channel;
}

static void summarise(View *view)
{
    jet2k_shape *shape = &view->shape;
    SampleNeeds *needs = &view->needs;
    bool converts = false;
    for (const ViewChannel *c = view->channels; c < view->channels + shape->channel_count; c++) {
        need_samples(needs, c->from.bits, c->from.is_signed);
        needs->subsampled |= c->step_x != view->channels->step_x || c->step_y != view->channels->step_y;
        converts |= c->converted != NOT_CONVERTED;
    }
    if (!converts) view->conversions = view->converted_count = 0;
    shape->bits = needs->bits, shape->is_signed = needs->is_signed, shape->subsampled = needs->subsampled;
    shape->type = jk_smallest_type(needs);
}

/* The colours and alpha keep their meaning as far as they keep their places. */
static void describe_selection(jet2k_shape *shape, uint32_t colour_count, const uint32_t *indices,
                               uint32_t count)
{
    uint32_t in_place = 0;
    while (in_place < count && indices[in_place] == in_place) in_place++;
    if (in_place < colour_count) shape->colour = JET2K_COLOUR_UNKNOWN, shape->icc_applies = false;
    if (in_place <= colour_count) shape->has_alpha = shape->premultiplied = false;
    shape->channel_count = count;
}

jet2k_status jk_choose_view(View *view, const Picture *picture, const File *file,
                            const jet2k_decode_options *options, Arena *arena, jet2k_report *report)
{
    *view = (View){picture, .kind = options->view};
    jet2k_shape *shape = &view->shape;
    Choice choice = {view, .codestream = &file->codestream};
    REQUIRE_ARGUMENT((unsigned)options->view <= JET2K_VIEW_RGBA, report, "unknown view %d",
                     (int)options->view);
    if (options->view == JET2K_VIEW_COMPONENTS)
        shape->channel_count = file->codestream.parameters.component_count;
    else
        TRY(choose_conversions(&choice, options->ycbcr, report));

    uint32_t available = shape->channel_count;
    if (options->component_count) {
        REQUIRE_ARGUMENT(options->components && options->component_count <= MAX_COMPONENTS, report,
                         "the list of components is missing or longer than 16384");
        describe_selection(shape, choice.colour_count, options->components, options->component_count);
    }
    ARENA_NEW(view->channels, arena, shape->channel_count, report);
    for (uint32_t i = 0; i < shape->channel_count; i++) {
        uint32_t index = options->component_count ? options->components[i] : i;
        REQUIRE_ARGUMENT(index < available, report, "there is no component %u; the last is %u", index,
                         available - 1);
        view->channels[i] = channel_of(&choice, index);
    }
    summarise(view);
    return JET2K_OK;
}

static Weight weight_of(double factor, int result_bits)
{
    double scaled = ldexp(factor * (double)full_scale(result_bits), 64 - result_bits);
    uint64_t whole = (uint64_t)scaled, fraction = (uint64_t)((scaled - (double)whole) * 0x1p64);
    return (Weight){whole, {(uint32_t)(fraction >> 32), (uint32_t)fraction}};
}

ColourRule jk_colour_rule(const View *view)
{
    static const double lab_divisors[3] = {116, 500, -200}, bt601_luma[3] = {0.299, 0.587, 0.114};
    const Picture *picture = view->picture;
    ColourRule rule = {view->conversions, .result_bits = view->converted_bits};
    for (uint32_t c = 0; c < view->converted_count; c++) rule.bits[c] = picture->channels[c].bits;
    for (int c = 0; c < 3 && (view->conversions & CONVERT_LAB); c++) {
        double step = picture->lab.range[c] / (double)full_scale(rule.bits[c]);
        double middle = (ldexp(1, rule.bits[c] - 1) - picture->lab.offset[c]) * step;
        rule.lab_scale[c] = (float)(step / lab_divisors[c]);
        rule.lab_bias[c] = (float)((middle + (c ? 0 : 16)) / lab_divisors[c]);
    }
    for (int c = 0; c < 3 && (rule.steps & CONVERT_CMYK); c++)
        rule.ink_weights[c] =
            weight_of(1 / (double)(full_scale(rule.bits[c]) * full_scale(rule.bits[3])), rule.result_bits);
    for (int c = 0; c < 3 && (rule.steps & CONVERT_TO_GRAY); c++)
        rule.luma_weights[c] =
            weight_of(bt601_luma[c] / (double)full_scale(bits_before_gray(&rule, c)), rule.result_bits);
    return rule;
}

PaletteRule jk_palette_rule(const File *file, const Channel *channel)
{
    const jet2k_channel *component = &file->codestream.components[channel->component];
    return (PaletteRule){(int32_t)file->boxes.palette_entries,
                         sample_range(component->bits, component->is_signed).offset,
                         sample_range(channel->palette->bits, channel->palette->is_signed).offset};
}
