#include "support/encoding.h"

enum { MOST_CHANNELS = 6 };

void choose_syntax(Settings *settings)
{
    jet2k_encode_options *options = &settings->options;
    *options = (jet2k_encode_options){choose(JET2K_FORMAT_J2K + 1)};
    options->has_progression = maybe();
    options->progression = options->has_progression ? choose(JET2K_CPRL + 1) : 0;
    options->tile_part_lengths = choose(3);
    options->packet_lengths = choose(3);
    options->tile_parts = rarely() ? choose(8) : 0;
    options->start_of_packet_markers = rarely();
    options->end_of_header_markers = rarely();
    options->comment = rarely() ? "caf\xe9" : NULL;
}

static void choose_geometry(Settings *settings, const jet2k_picture *picture)
{
    jet2k_encode_options *options = &settings->options;
    if (rarely()) {
        options->tile.width = picture->width / (1 + choose(4)) + 1 + choose(3);
        options->tile.height = picture->height / (1 + choose(4)) + 1 + choose(3);
        options->tile_origin_x = picture->origin_x - MIN(picture->origin_x, options->tile.width / 2);
        options->tile_origin_y = picture->origin_y;
    }
    if (maybe()) {
        uint32_t across = choose(9);
        options->block = (jet2k_size){4 << across, 4 << choose(9 - across)};
    }
    options->has_levels = maybe();
    options->levels = !options->has_levels ? 0 : rarely() ? choose(34) : choose(6);
    options->precinct_count = rarely() ? choose(MOST_PRECINCT_SIZES + 1) : 0;
    options->precincts = settings->precincts;
    for (uint32_t i = 0; i < options->precinct_count; i++)
        settings->precincts[i].width = 4 << choose(8), settings->precincts[i].height = 4 << choose(8);
}

/* Returns whether nothing is lost. */
static bool choose_loss(Settings *settings)
{
    jet2k_encode_options *options = &settings->options;
    switch (choose(12)) {
    case 6: options->quality = 1 + choose(100); return false;
    case 7: options->qstep = (1 + choose(256)) / (double)((uint64_t)64 << choose(40)); return false;
    case 8: options->psnr = 1 + choose(160); return false;
    case 9: options->size = 1 + choose(20000); return false;
    case 10: options->ratio = (1 + choose(256)) / 8.0; return false;
    case 11: options->bpp = (1 + choose(256)) / 16.0; return false;
    default: return true;
    }
}

static void choose_classic(Settings *settings, const jet2k_picture *picture)
{
    jet2k_encode_options *options = &settings->options;
    options->block_style = maybe() ? choose(64) : 0;
    options->reversible = rarely();
    options->least_data = rarely() ? choose(256) : 0;
    options->finest_qstep = rarely() ? 1.0 / (1 + choose(256)) : 0;
    options->layers = maybe() ? choose(MOST_LAYERS + 1) : 0;
    if (options->layers > 1 && maybe()) {
        bool by_psnr = maybe();
        double goal = 1;
        for (uint32_t i = 0; i + 1 < options->layers; i++)
            settings->layer_goals[by_psnr ? i : options->layers - 2 - i] = goal += 1 + choose(30);
        *(by_psnr ? &options->layer_psnrs : &options->layer_ratios) = settings->layer_goals;
    }
    if (rarely())
        options->region_of_interest = choose_region((jet2k_region){0, 0, picture->width, picture->height});
}

static uint32_t samples_along(uint32_t origin, uint32_t length, uint32_t step)
{
    return (uint32_t)(((uint64_t)origin + length + step - 1) / step - ((uint64_t)origin + step - 1) / step);
}

static void choose_canvas(Canvas *canvas, const jet2k_picture *picture)
{
    jet2k_channel *channels = allocate(picture->channel_count * sizeof *channels);
    bool alike = !rarely(), is_signed = false;
    uint32_t bits = 0;
    for (uint32_t i = 0; i < picture->channel_count; i++) {
        jet2k_channel *channel = &channels[i];
        *channel = *channels;
        if (!i || !alike) {
            channel->bits = (uint8_t)(maybe() ? 1 + choose(31) : 8);
            channel->is_signed = rarely();
            channel->step_x = (uint8_t)(alike ? 1 : 1 + choose(4));
            channel->step_y = (uint8_t)(alike ? 1 : 1 + choose(4));
        }
        channel->width = samples_along(picture->origin_x, picture->width, channel->step_x);
        channel->height = samples_along(picture->origin_y, picture->height, channel->step_y);
        is_signed |= channel->is_signed;
        if (channel->bits > bits) bits = channel->bits;
    }
    bits += is_signed && !alike;
    canvas_create(canvas, channels, picture->channel_count,
                  bits > 16  ? JET2K_SAMPLE_I32
                  : bits > 8 ? JET2K_SAMPLE_U16 + is_signed
                             : JET2K_SAMPLE_U8 + is_signed);
}

/* The bytes repeat. They are noise over the whole range, or its two extremes, or the steps of a walk. */
static void paint(Canvas *canvas, const uint8_t *data, size_t size)
{
    uint32_t manner = choose(4), value = 0;
    size_t next = 0;
    for (uint32_t c = 0; c < canvas->channel_count; c++) {
        const jet2k_channel *channel = &canvas->channels[c];
        int32_t lowest = channel->is_signed ? -(1 << (channel->bits - 1)) : 0;
        for (uint32_t y = 0; y < channel->height; y++)
            for (uint32_t x = 0; x < channel->width; x++) {
                uint32_t byte = size ? data[next++ % size] : 0;
                value = manner == 0   ? value + ((byte - 128) << 20)
                        : manner == 1 ? byte << 24 | value >> 8
                        : manner == 2 ? -(byte & 1)
                        : byte > 250  ? byte << 28
                                      : 1U << 31;
                canvas_set(canvas, c, x, y, lowest + (int32_t)(value >> (32 - channel->bits)));
            }
    }
}

void choose_encoding(Encoding *encoding, const uint8_t *data, size_t size, uint32_t longest_side)
{
    jet2k_picture *picture = &encoding->picture;
    *picture = (jet2k_picture){1 + choose(longest_side)};
    picture->height = 1 + choose(longest_side);
    if (rarely()) picture->width *= 8, picture->height = picture->height / 8 + 1;
    picture->channel_count = maybe() ? 1 + choose(MOST_CHANNELS) : 1;
    if (rarely()) picture->origin_x = choose(256) << choose(25), picture->origin_y = choose(256);
    if (rarely()) {
        picture->colour = choose(JET2K_COLOUR_LAB + 1);
        picture->has_alpha = maybe();
        picture->premultiplied = maybe();
        picture->centred_subsampling = maybe();
        picture->plain_jp2 = maybe();
        picture->pixels_per_metre_x = picture->pixels_per_metre_y = choose(1 << 16) / 8.0;
        if (maybe()) picture->icc_profile = data, picture->icc_profile_size = size;
    }
    choose_canvas(&encoding->canvas, picture);
    picture->channels = encoding->canvas.channels;
    paint(&encoding->canvas, data, size);

    Settings *settings = &encoding->settings;
    choose_syntax(settings);
    choose_geometry(settings, picture);
    encoding->lossless = choose_loss(settings);
    settings->options.component_transform = rarely() ? choose(3) : 0;
    settings->options.guard_bits = (uint8_t)(rarely() ? choose(8) : 0);
    if (settings->options.format >= JET2K_FORMAT_JP2)
        choose_classic(settings, picture);
    else if (rarely())
        settings->options.block_style = JET2K_STYLE_CAUSAL;
}

jet2k_status encode(Encoded *encoded, jet2k_context *context, const Encoding *encoding)
{
    encoded->output = (jet2k_output){0};
    return checked(jet2k_encode(context, &encoding->picture, &encoding->canvas.surface,
                                &encoding->settings.options, &encoded->output, &encoded->report),
                   &encoded->report);
}

void expect_same_file(const Encoded *a, const Encoded *b)
{
    if (hit_a_limit(a->report.status) || hit_a_limit(b->report.status)) return;
    EXPECT(a->report.status == b->report.status, "the ways differ: '%s' and '%s'", a->report.message,
           b->report.message);
    if (a->report.status > JET2K_PARTIAL) return;
    EXPECT(a->output.size == b->output.size && !memcmp(a->output.data, b->output.data, a->output.size),
           "two ways give different files");
}
