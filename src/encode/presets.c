/* The rules of DICOM's HTJ2K RPCL transfer syntax, and of the digital cinema profiles. */
#include "encode/settings.h"

#define REQUIRE_RULE(condition, name, rule) \
    REQUIRE_ARGUMENT(condition, report, "the %s preset %s", name, rule)

static bool allows_order(jet2k_encode_options *options, jet2k_progression order)
{
    bool allowed = !options->has_progression || options->progression == order;
    options->has_progression = true, options->progression = order;
    return allowed;
}

static bool allows_on(jet2k_switch *option)
{
    bool allowed = *option != JET2K_OFF;
    *option = JET2K_ON;
    return allowed;
}

static jet2k_status apply_dicom(const Codestream *codestream, jet2k_encode_options *options,
                                jet2k_report *report)
{
    enum { THUMBNAIL = 64 };
    const char *name = "DICOM RPCL";
    int64_t width = rect_width(codestream->canvas), height = rect_height(codestream->canvas);
    REQUIRE_RULE(options->format == JET2K_FORMAT_JHC, name, "needs a bare HT codestream (.jhc)");
    REQUIRE_RULE(!loss_option_count(options), name, "is lossless");
    REQUIRE_RULE(allows_order(options, JET2K_RPCL), name, "needs the RPCL progression");
    REQUIRE_RULE(allows_on(&options->tile_part_lengths), name, "needs TLM markers");
    if (!options->has_levels)
        for (options->levels = 0; shift_up(MAX(width, height), options->levels) > THUMBNAIL;)
            options->levels++;
    options->has_levels = true;
    REQUIRE_RULE(shift_up(MIN(width, height), MIN(options->levels, MAX_LEVELS)) <= THUMBNAIL, name,
                 "needs enough levels to bring the width or the height down to 64");
    if (!options->tile_parts) options->tile_parts = JET2K_BY_RESOLUTION;
    return JET2K_OK;
}

static jet2k_status check_cinema_picture(const Codestream *codestream, bool is_4k, const char *name,
                                         jet2k_report *report)
{
    bool fits = codestream->parameters.component_count == 3;
    for (const jet2k_channel *c = codestream->components; fits && c < codestream->components + 3; c++)
        fits = c->bits == 12 && !c->is_signed && c->step_x == 1 && c->step_y == 1;
    REQUIRE_RULE(fits, name, "needs three unsigned 12-bit channels without subsampling");
    REQUIRE_RULE(!codestream->canvas.x0 && !codestream->canvas.y0, name, "needs the origin 0, 0");
    REQUIRE_RULE(codestream->canvas.x1 <= 2048 << is_4k && codestream->canvas.y1 <= 1080 << is_4k, name,
                 is_4k ? "takes at most 4096x2160 pixels" : "takes at most 2048x1080 pixels");
    return JET2K_OK;
}

static jet2k_status apply_cinema_structure(Codestream *codestream, jet2k_encode_options *o, bool is_4k,
                                           const char *name, jet2k_report *report)
{
    static const jet2k_size precincts[] = {{256, 256}, {256, 256}, {256, 256}, {256, 256},
                                           {256, 256}, {256, 256}, {128, 128}};
    uint32_t most_levels = 5 + is_4k;
    REQUIRE_RULE(o->format == JET2K_FORMAT_J2K, name, "needs a bare classic codestream (.j2k or .j2c)");
    REQUIRE_RULE(!o->has_levels || (o->levels >= 1 && o->levels <= most_levels), name,
                 is_4k ? "allows 1 to 6 levels" : "allows 1 to 5 levels");
    REQUIRE_RULE((!o->block.width && !o->block.height) || (o->block.width == 32 && o->block.height == 32),
                 name, "needs blocks of 32x32");
    REQUIRE_RULE(
        !o->tile.width && !o->tile.height && !o->precinct_count && !o->block_style && o->layers <= 1 &&
            !region_is_set(o->region_of_interest) && !(o->tile_parts & ~(uint32_t)JET2K_BY_COMPONENT),
        name,
        "fixes the tiles, tile-parts, precincts, block style and layers, and has no region of interest");
    REQUIRE_RULE(allows_order(o, JET2K_CPRL), name, "needs the CPRL progression");
    REQUIRE_RULE(allows_on(&o->tile_part_lengths) && allows_on(&o->component_transform), name,
                 "needs TLM markers and the component transform");
    o->levels = o->has_levels ? o->levels : most_levels, o->has_levels = true;
    o->block = (jet2k_size){32, 32};
    o->precinct_count = o->levels + 1, o->precincts = precincts + COUNT_OF(precincts) - o->precinct_count;
    o->tile_parts = JET2K_BY_COMPONENT;
    codestream->capabilities = 3 + is_4k;
    if (!is_4k) return JET2K_OK;

    /* The 2K picture comes first, so that a 2K projector can stop there. */
    Volume *volumes;
    ARENA_NEW(volumes, &codestream->arena, 2, report);
    volumes[0] = (Volume){&volumes[1], 0, o->levels, 0, 3, 1, JET2K_CPRL};
    volumes[1] = (Volume){NULL, o->levels, o->levels + 1, 0, 3, 1, JET2K_CPRL};
    codestream->parameters.volumes = volumes;
    return JET2K_OK;
}

static jet2k_status apply_cinema(Codestream *codestream, Goal *goal, jet2k_encode_options *options,
                                 jet2k_report *report)
{
    enum { BYTES_A_SECOND = 250000000 / 8, COMPONENT_BYTES_A_SECOND = 200000000 / 8 };
    bool is_4k = options->preset == JET2K_PRESET_CINEMA_4K;
    const char *name = is_4k ? "4K cinema" : "2K cinema";
    uint32_t rate = options->frame_rate ? options->frame_rate : 24;
    TRY(check_cinema_picture(codestream, is_4k, name, report));
    TRY(apply_cinema_structure(codestream, options, is_4k, name, report));
    REQUIRE_RULE(rate == 24 || (rate == 48 && !is_4k), name,
                 is_4k ? "runs at 24 frames a second" : "runs at 24 or 48 frames a second");
    REQUIRE_RULE(!options->quality && options->qstep == 0 && options->psnr == 0, name,
                 "needs a cap on the size, not a quality");
    REQUIRE_RULE(!options->reversible && !options->profile, name, "fixes the wavelet and the profile");
    if (!loss_option_count(options)) options->size = BYTES_A_SECOND / rate;
    goal->largest_cap = BYTES_A_SECOND / rate;
    goal->budget.component_size = COMPONENT_BYTES_A_SECOND / rate;
    goal->budget.end_resolution = options->levels + !is_4k;
    goal->guard.least = 1 + is_4k;
    return JET2K_OK;
}

jet2k_status jk_apply_preset(Codestream *codestream, Goal *goal, jet2k_encode_options *options,
                             jet2k_report *report)
{
    REQUIRE_ARGUMENT((unsigned)options->preset <= JET2K_PRESET_CINEMA_4K, report, "unknown preset %d",
                     (int)options->preset);
    if (options->preset >= JET2K_PRESET_CINEMA_2K) return apply_cinema(codestream, goal, options, report);
    REQUIRE_ARGUMENT(!options->frame_rate, report, "a frame rate needs a cinema preset");
    return options->preset ? apply_dicom(codestream, options, report) : JET2K_OK;
}
