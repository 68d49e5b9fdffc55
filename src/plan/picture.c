#include "plan/picture.h"

static Channel component_channel(const Codestream *codestream, uint32_t component)
{
    const jet2k_channel *c = &codestream->components[component];
    return (Channel){component, NULL, c->bits, c->is_signed};
}

static jet2k_status map_channels(Picture *picture, const File *file, Arena *arena, jet2k_report *report)
{
    const Boxes *boxes = &file->boxes;
    uint32_t components = file->codestream.parameters.component_count;
    bool mapped = boxes->palette && boxes->source_count;
    /* A palette with no mapping can only mean that all its columns apply to the first component. */
    uint32_t implied = boxes->palette && !mapped ? boxes->palette_column_count : 0;
    if (!boxes->palette != !boxes->source_count) report->warnings |= JET2K_WARNING_BOXES;
    picture->channel_count = mapped ? boxes->source_count : components + implied - !!implied;
    TRY(jk_check_limit(file->codestream.limits, LIMIT_COMPONENTS, "the palette gives", picture->channel_count,
                       report));
    ARENA_NEW(picture->channels, arena, picture->channel_count, report);
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        ChannelSource source = mapped        ? boxes->sources[i]
                               : i < implied ? (ChannelSource){0, (int)i}
                                             : (ChannelSource){i - implied + !!implied, NO_PALETTE_COLUMN};
        if (source.component >= components || source.palette_column >= (int)boxes->palette_column_count) {
            picture->fault =
                "the component mapping box names a component or palette column that does not exist";
            source = (ChannelSource){0, NO_PALETTE_COLUMN};
        }
        Channel *channel = &picture->channels[i];
        *channel = component_channel(&file->codestream, source.component);
        if (source.palette_column == NO_PALETTE_COLUMN) continue;
        channel->palette = &boxes->palette[source.palette_column];
        channel->bits = channel->palette->bits, channel->is_signed = channel->palette->is_signed;
    }
    return JET2K_OK;
}

static bool is_opacity(const ChannelMeaning *meaning)
{
    return meaning->type == CHANNEL_OPACITY || meaning->type == CHANNEL_PREMULTIPLIED_OPACITY;
}

static void choose_colour(Picture *picture, const File *file, jet2k_report *report)
{
    const Boxes *boxes = &file->boxes;
    uint32_t usable = picture->channel_count;
    for (uint32_t i = 0; i < boxes->meaning_count; i++)
        usable -= usable > 1 && is_opacity(&boxes->meanings[i]);
    bool declared = boxes->colour && colour_channel_count(boxes->colour) <= usable;
    if (boxes->has_colour_box && !declared) report->warnings |= JET2K_WARNING_COLOUR_SPACE;
    if (declared) {
        picture->colour = boxes->colour;
        picture->colour_count = colour_channel_count(boxes->colour);
        picture->has_profile =
            boxes->icc_profile && jk_profile_colour(boxes->icc_profile) == device_colour(boxes->colour);
        picture->chroma_in_cmyk = boxes->chroma_in_cmyk;
        return;
    }
    /* Subsampled planes are hardly RGB, and many are bands of something else. */
    const jet2k_channel *c = file->codestream.components;
    bool alike = file->codestream.parameters.component_count < 3 || same_sampling(&c[1], c);
    bool plausible = alike && usable <= 4 && !(boxes->has_colour_box && !boxes->colour);
    picture->colour_count = usable < 3 ? 1 : 3;
    picture->colour = usable < 3 ? JET2K_COLOUR_GRAY : plausible ? JET2K_COLOUR_RGB : JET2K_COLOUR_UNKNOWN;
}

/* Moves the colours to the front, in order, and the first opacity after them. */
static jet2k_status order_channels(Picture *picture, const Boxes *boxes, Arena *arena, jet2k_report *report)
{
    enum { NONE = -1 };
    uint32_t count = picture->channel_count, colours = picture->colour_count;
    int64_t leaders[5] = {NONE, NONE, NONE, NONE, NONE};
    bool *placed;
    ARENA_NEW(placed, arena, count, report);
    for (const ChannelMeaning *m = boxes->meanings; m < boxes->meanings + boxes->meaning_count; m++) {
        if (m->channel >= count) report->warnings |= JET2K_WARNING_BOXES;
        bool is_colour = m->type == CHANNEL_COLOUR && m->colour >= 1 && m->colour <= colours;
        uint32_t place = is_colour ? m->colour - 1 : colours;
        if (m->channel >= count || placed[m->channel] || leaders[place] != NONE) continue;
        if (!is_colour && (!is_opacity(m) || count == colours)) continue;
        leaders[place] = m->channel, placed[m->channel] = true;
        if (!is_colour)
            picture->has_alpha = true, picture->premultiplied = m->type == CHANNEL_PREMULTIPLIED_OPACITY;
    }
    Channel *ordered;
    ARENA_NEW(ordered, arena, count, report);
    for (uint32_t i = 0, next = 0; i < count; i++) {
        bool led = i <= colours && leaders[i] != NONE;
        while (!led && placed[next]) next++;
        ordered[i] = picture->channels[led ? leaders[i] : next++];
    }
    picture->channels = ordered;
    return JET2K_OK;
}

static LabEncoding default_lab_encoding(const Channel *channels)
{
    uint64_t a_levels = (uint64_t)1 << channels[1].bits, b_levels = (uint64_t)1 << channels[2].bits;
    return (LabEncoding){false, {100, 170, 200}, {0, (uint32_t)(a_levels / 2), (uint32_t)(b_levels * 3 / 8)}};
}

static uint8_t common_divisor(uint8_t a, uint8_t b)
{
    for (uint8_t rest; b; a = b, b = rest) rest = a % b;
    return a;
}

jet2k_status jk_compose_picture(Picture *picture, const File *file, Arena *arena, jet2k_report *report)
{
    const Boxes *boxes = &file->boxes;
    *picture = (Picture){.fault = boxes->fault};
    TRY(map_channels(picture, file, arena, report));
    if (picture->fault) report->warnings |= JET2K_WARNING_BOXES;
    choose_colour(picture, file, report);
    if (boxes->meaning_count)
        TRY(order_channels(picture, boxes, arena, report));
    else /* as every viewer takes it */
        picture->has_alpha = picture->colour && picture->channel_count == picture->colour_count + 1;
    if (picture->colour == JET2K_COLOUR_LAB)
        picture->lab = boxes->lab.given ? boxes->lab : default_lab_encoding(picture->channels);
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        const jet2k_channel *component = &file->codestream.components[picture->channels[i].component];
        picture->step_x = common_divisor(component->step_x, picture->step_x);
        picture->step_y = common_divisor(component->step_y, picture->step_y);
    }
    return JET2K_OK;
}
