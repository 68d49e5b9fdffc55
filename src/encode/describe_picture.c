/* Checks a caller's picture, and makes the codestream's components of it. */
#include "encode/settings.h"
#include "format/boxes.h"

static jet2k_status describe_channels(Codestream *codestream, SampleNeeds *needs,
                                      const jet2k_picture *picture, jet2k_report *report)
{
    ARENA_NEW(codestream->components, &codestream->arena, picture->channel_count, report);
    for (uint32_t c = 0; c < picture->channel_count; c++) {
        jet2k_channel *channel = &codestream->components[c];
        uint32_t bits = picture->channels ? picture->channels[c].bits : picture->bits;
        REQUIRE_ARGUMENT(bits >= 1 && bits <= MAX_BITS, report,
                         "channel %u has %u bits; 1 to 31 are supported", c, bits);
        *channel = picture->channels
                       ? picture->channels[c]
                       : (jet2k_channel){.bits = (uint8_t)bits, .is_signed = picture->is_signed};
        channel->step_x = MAX(channel->step_x, 1), channel->step_y = MAX(channel->step_y, 1);
        need_samples(needs, bits, channel->is_signed);
        needs->subsampled |= !same_sampling(channel, codestream->components);
    }
    return JET2K_OK;
}

static jet2k_colour guess_colour(const Codestream *codestream, const jet2k_picture *picture)
{
    if (picture->icc_profile) return jk_profile_colour(picture->icc_profile);
    uint32_t colours = picture->channel_count - picture->has_alpha;
    if (colours < 3 || picture->channel_count > 4) return JET2K_COLOUR_GRAY;
    return same_sampling(&codestream->components[1], codestream->components) ? JET2K_COLOUR_RGB
                                                                             : JET2K_COLOUR_YCBCR;
}

static jet2k_status check_colour(const Codestream *codestream, jet2k_picture *picture, jet2k_report *report)
{
    REQUIRE_ARGUMENT((unsigned)picture->colour <= JET2K_COLOUR_LAB, report, "unknown colour %d",
                     (int)picture->colour);
    REQUIRE_ARGUMENT(!picture->icc_profile || picture->icc_profile_size >= ICC_HEADER_SIZE, report,
                     "the ICC profile is too short to be one");
    if (!picture->colour) picture->colour = guess_colour(codestream, picture);
    jet2k_colour profiled = picture->icc_profile ? jk_profile_colour(picture->icc_profile) : picture->colour;
    REQUIRE_ARGUMENT(picture->colour &&
                         (profiled == picture->colour || profiled == device_colour(picture->colour)),
                     report, "the ICC profile is not for the picture's kind of colour");
    uint32_t needed = colour_channel_count(picture->colour) + picture->has_alpha;
    REQUIRE_ARGUMENT(picture->channel_count >= needed, report,
                     "the colour%s needs %u channels, and the picture has %u",
                     picture->has_alpha ? " with alpha" : "", needed, picture->channel_count);
    for (uint32_t c = 0; picture->inverted_ycck && c < picture->channel_count; c++)
        REQUIRE_ARGUMENT(picture->colour == JET2K_COLOUR_CMYK && picture->channel_count == 4 &&
                             codestream->components[c].bits == 8 && !codestream->components[c].is_signed,
                         report,
                         "YCCK can only be marked as four unsigned channels of CMYK, with 8 bits each");
    return JET2K_OK;
}

/* Offsets from the reference grid, in 65536ths of a channel's step. */
static jet2k_status register_centres(Codestream *codestream, jet2k_report *report)
{
    const uint32_t count = codestream->parameters.component_count;
    REQUIRE_ARGUMENT(count < MAX_COMPONENTS, report, "a CRG marker has no room for %u channels", count);
    Writer offsets = {.capacity = 4 * (size_t)count};
    ARENA_NEW(offsets.buffer, &codestream->arena, offsets.capacity, report);
    for (const jet2k_channel *c = codestream->components; c < codestream->components + count; c++) {
        put(&offsets, 2, (c->step_x - 1u) * 32768 / c->step_x);
        put(&offsets, 2, (c->step_y - 1u) * 32768 / c->step_y);
    }
    return jk_add_note(&codestream->notes, &(Segment){MARKER_CRG, offsets.buffer, .left = offsets.capacity},
                       &codestream->arena, report);
}

static jet2k_status check_metadata(const jet2k_picture *picture, jet2k_report *report)
{
    static const char own_types[][5] = {"jP  ", "ftyp", "rreq", "jp2h", "jp2c"};
    double x = picture->pixels_per_metre_x, y = picture->pixels_per_metre_y;
    REQUIRE_ARGUMENT((x == 0 && y == 0) || (x > 1e-100 && y > 1e-100 && x < 1e100 && y < 1e100), report,
                     "the resolution must be positive in both directions, or zero in both");
    REQUIRE_ARGUMENT(picture->metadata || !picture->metadata_count, report, "the list of metadata is NULL");
    for (uint32_t i = 0; i < picture->metadata_count; i++) {
        const jet2k_metadata *box = &picture->metadata[i];
        REQUIRE_ARGUMENT(!memchr(box->type, 0, 4) && (box->data || !box->size), report,
                         "metadata %u needs a type of four characters, and its data", i);
        for (size_t k = 0; k < COUNT_OF(own_types); k++)
            REQUIRE_ARGUMENT(memcmp(box->type, own_types[k], 4) != 0, report,
                             "a \"%s\" box cannot be metadata", own_types[k]);
    }
    return JET2K_OK;
}

jet2k_status jk_describe_picture(Codestream *codestream, SampleNeeds *needs, jet2k_picture *picture,
                                 jet2k_report *report)
{
    REQUIRE_ARGUMENT(picture->width && picture->height, report, "the picture has no width or no height");
    REQUIRE_ARGUMENT(picture->channel_count >= 1 && picture->channel_count <= MAX_COMPONENTS, report,
                     "the picture has %u channels; 1 to 16384 are supported", picture->channel_count);
    const int64_t x = picture->origin_x, y = picture->origin_y;
    codestream->canvas = (Rect){x, y, x + picture->width, y + picture->height};
    REQUIRE_ARGUMENT(MAX(codestream->canvas.x1, codestream->canvas.y1) <= UINT32_MAX, report,
                     "the origin puts the picture beyond the reference grid");
    codestream->parameters.component_count = picture->channel_count;
    TRY(describe_channels(codestream, needs, picture, report));
    TRY(check_colour(codestream, picture, report));
    if (picture->centred_subsampling && needs->subsampled) TRY(register_centres(codestream, report));
    return check_metadata(picture, report);
}
