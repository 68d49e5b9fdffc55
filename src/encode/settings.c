#include "encode/settings.h"

#include <inttypes.h>

static bool is_power_of_two(uint32_t x, uint32_t least, uint32_t most)
{
    return x >= least && x <= most && !(x & (x - 1));
}

static uint8_t log2_of(uint32_t power_of_two) { return (uint8_t)(bit_length(power_of_two) - 1); }

static jet2k_status choose_tiles(Codestream *codestream, const jet2k_encode_options *options,
                                 jet2k_report *report)
{
    const jet2k_size tile = options->tile;
    const Rect canvas = codestream->canvas;
    const int64_t x = codestream->tile_x0 = options->tile_origin_x,
                  y = codestream->tile_y0 = options->tile_origin_y;
    REQUIRE_ARGUMENT(!tile.width == !tile.height, report, "a tile needs both a width and a height");
    codestream->tile_width = tile.width ? tile.width : canvas.x1 - x;
    codestream->tile_height = tile.height ? tile.height : canvas.y1 - y;
    REQUIRE_ARGUMENT(x <= canvas.x0 && y <= canvas.y0 && !rect_is_empty(tile_rect(codestream, 0, 0)), report,
                     "the first tile does not hold the picture's origin");
    uint64_t across = ceil_div(canvas.x1 - x, codestream->tile_width);
    uint64_t down = ceil_div(canvas.y1 - y, codestream->tile_height);
    REQUIRE_ARGUMENT(across * down <= MAX_TILES, report,
                     "tiles of %ux%u make %" PRIu64 " of them; at most 65535 are allowed", tile.width,
                     tile.height, across * down);
    codestream->tiles_across = (uint32_t)across, codestream->tiles_down = (uint32_t)down;
    return JET2K_OK;
}

/* No more than the longer side can use, and enough to give a huge picture a thumbnail. */
static uint8_t default_levels(const Codestream *codestream)
{
    enum { USUAL = 5, THUMBNAIL = 512 };
    Rect tile = largest_tile(codestream);
    uint8_t levels = USUAL;
    while (shift_up(MAX(tile.x1, tile.y1), levels) > THUMBNAIL) levels++;
    while (levels && MAX(tile.x1, tile.y1) >> levels == 0) levels--;
    return levels;
}

static jet2k_status choose_precincts(CodingStyle *style, const Codestream *codestream,
                                     const jet2k_encode_options *options, jet2k_report *report)
{
    enum { LARGEST = 1 << 15, LARGE_PICTURE_SIDE = 512 };
    REQUIRE_ARGUMENT(options->precincts || !options->precinct_count, report, "the list of precincts is NULL");
    REQUIRE_ARGUMENT(options->precinct_count <= style->levels + 1u, report,
                     "%u precinct sizes are given for %u resolutions", options->precinct_count,
                     style->levels + 1u);
    for (uint32_t finer = 0; finer <= style->levels; finer++) {
        uint32_t side = is_large(codestream) ? LARGE_PICTURE_SIDE : LARGEST,
                 least = finer < style->levels ? 2 : 1;
        jet2k_size size = {MAX(side, 2u << style->block_log2_width),
                           MAX(side, 2u << style->block_log2_height)};
        if (options->precinct_count) size = options->precincts[MIN(finer, options->precinct_count - 1)];
        REQUIRE_ARGUMENT(
            is_power_of_two(size.width, least, LARGEST) && is_power_of_two(size.height, least, LARGEST),
            report, "precincts of %ux%u are not allowed: each side is a power of two from %u to 32768",
            size.width, size.height, least);
        style->precinct_log2[style->levels - finer] =
            (uint8_t)(log2_of(size.height) << 4 | log2_of(size.width));
        style->has_precincts |= size.width < LARGEST || size.height < LARGEST;
    }
    return JET2K_OK;
}

static jet2k_status choose_style(CodingStyle *style, const Codestream *codestream,
                                 const jet2k_encode_options *options, jet2k_report *report)
{
    bool ht = format_is_ht(options->format);
    jet2k_size block = options->block.width || options->block.height ? options->block : (jet2k_size){64, 64};
    REQUIRE_ARGUMENT(is_power_of_two(block.width, 4, MAX_BLOCK_SIDE) &&
                         is_power_of_two(block.height, 4, MAX_BLOCK_SIDE) &&
                         block.width * block.height <= MAX_BLOCK_AREA,
                     report,
                     "blocks of %ux%u are not allowed: each side is a power of two from 4 to 1024, and the "
                     "area at most 4096",
                     block.width, block.height);
    REQUIRE_ARGUMENT(!options->has_levels || options->levels <= MAX_LEVELS, report,
                     "%u levels are too many; at most 32 are allowed", options->levels);
    REQUIRE_ARGUMENT(options->block_style < STYLE_HT, report, "unknown block style %#x",
                     options->block_style);
    REQUIRE_ARGUMENT(!ht || !(options->block_style & ~(uint32_t)STYLE_CAUSAL), report,
                     "HT blocks have no style but causal; the others need classic blocks");
    style->levels = options->has_levels ? (uint8_t)options->levels : default_levels(codestream);
    style->block_log2_width = log2_of(block.width), style->block_log2_height = log2_of(block.height);
    style->block_style = (uint8_t)(options->block_style | (ht ? STYLE_HT : 0));
    REQUIRE_ARGUMENT(!ht || !(options->reversible || options->least_data || options->profile), report,
                     "`reversible`, `least_data` and `profile` need classic blocks");
    REQUIRE_ARGUMENT(!options->reversible || (!options->quality && options->qstep == 0), report,
                     "the reversible wavelet has no steps for a quality or a qstep");
    style->reversible = options->reversible || !loss_option_count(options);
    return choose_precincts(style, codestream, options, report);
}

static jet2k_status choose_transform(Codestream *codestream, jet2k_colour colour, jet2k_switch option,
                                     jet2k_report *report)
{
    const jet2k_channel *c = codestream->components;
    bool possible = codestream->parameters.component_count >= 3;
    for (int i = 1; i < 3 && possible; i++) possible = same_sampling(&c[i], c) && c[i].bits == c->bits;
    REQUIRE_ARGUMENT(possible || option != JET2K_ON, report,
                     "the component transform needs three channels of one size and depth");
    codestream->parameters.component_transform =
        option == JET2K_ON || (!option && possible && colour == JET2K_COLOUR_RGB);
    return JET2K_OK;
}

jet2k_status jk_check_file_options(const jet2k_encode_options *o, jet2k_report *report)
{
    REQUIRE_ARGUMENT((unsigned)o->format <= JET2K_FORMAT_J2K, report, "unknown format %d", (int)o->format);
    REQUIRE_ARGUMENT(!o->has_progression || (unsigned)o->progression <= JET2K_CPRL, report,
                     "unknown progression %d", (int)o->progression);
    REQUIRE_ARGUMENT(o->tile_parts < 2 * JET2K_BY_LAYER, report, "unknown division into tile-parts %#x",
                     o->tile_parts);
    REQUIRE_ARGUMENT((unsigned)o->tile_part_lengths <= JET2K_OFF &&
                         (unsigned)o->packet_lengths <= JET2K_OFF &&
                         (unsigned)o->component_transform <= JET2K_OFF,
                     report, "a switch is not auto, on or off");
    return JET2K_OK;
}

static jet2k_status choose_parameters(Draft *draft, const jet2k_encode_options *o, jet2k_report *report)
{
    Codestream *codestream = &draft->codestream;
    Parameters *parameters = &codestream->parameters;
    REQUIRE_ARGUMENT(o->layers <= UINT16_MAX, report, "%u layers are too many; at most 65535 are allowed",
                     o->layers);
    REQUIRE_ARGUMENT(o->layers <= 1 || !format_is_ht(o->format), report,
                     "quality layers need classic blocks");
    parameters->layers = MAX(o->layers, 1);
    parameters->order = o->has_progression ? o->progression : o->layers > 1 ? JET2K_LRCP : JET2K_RPCL;
    parameters->start_of_packet_markers = o->start_of_packet_markers;
    parameters->end_of_header_markers = o->end_of_header_markers;
    draft->tile_part_lengths = is_on(o->tile_part_lengths, is_large(codestream));
    draft->packet_lengths = is_on(o->packet_lengths, is_large(codestream));
    draft->divisions = o->tile_parts;
    REQUIRE_ARGUMENT(o->profile <= 2, report, "unknown profile %u", o->profile);
    if (o->profile) codestream->capabilities = o->profile;
    if (format_is_ht(o->format)) codestream->capabilities = HAS_CAP;

    CodingStyle *style;
    Quantisation *quantisations;
    ARENA_NEW(style, &codestream->arena, 1, report);
    ARENA_NEW(quantisations, &codestream->arena, parameters->component_count, report);
    ARENA_NEW(parameters->components, &codestream->arena, parameters->component_count, report);
    for (uint32_t c = 0; c < parameters->component_count; c++)
        parameters->components[c] = (ComponentParameters){style, .quantisation = &quantisations[c]};
    return choose_style(style, codestream, o, report);
}

jet2k_status jk_add_text_comment(Codestream *codestream, const char *text, jet2k_report *report)
{
    size_t size = text ? strlen(text) : 0;
    REQUIRE_ARGUMENT(size <= UINT16_MAX - 4, report, "the comment has %zu bytes; at most 65531 are allowed",
                     size);
    return size ? jk_add_comment(codestream, (jet2k_comment){(const uint8_t *)text, (uint32_t)size, true},
                                 report)
                : JET2K_OK;
}

/* ---- The goal */

static double raw_bytes(const Codestream *codestream)
{
    double bits = 0;
    for (uint32_t c = 0; c < codestream->parameters.component_count; c++)
        bits += (double)rect_area(component_rect(codestream, c, codestream->canvas)) *
                codestream->components[c].bits;
    return bits / 8;
}

static jet2k_status choose_layer_sizes(Codestream *codestream, Goal *goal, const jet2k_encode_options *o,
                                       jet2k_report *report)
{
    if (!o->layer_ratios || o->layers <= 1) return JET2K_OK;
    double *sizes;
    ARENA_NEW(sizes, &codestream->arena, o->layers - 1, report);
    for (uint32_t i = 0; i < o->layers - 1; i++) {
        double ratio = o->layer_ratios[i];
        REQUIRE_ARGUMENT(ratio > 0 && (!i || ratio < o->layer_ratios[i - 1]), report,
                         "the layers' ratios must be positive and fall");
        sizes[i] = raw_bytes(codestream) / ratio;
        REQUIRE_ARGUMENT(!goal->budget.file_size || sizes[i] < (double)goal->budget.file_size, report,
                         "layer %u would be larger than the whole file", i + 1);
    }
    goal->budget.layer_sizes = sizes;
    return JET2K_OK;
}

static jet2k_status choose_layer_psnrs(Codestream *codestream, Goal *goal, const jet2k_encode_options *o,
                                       jet2k_report *report)
{
    if (!o->layer_psnrs || o->layers <= 1) return JET2K_OK;
    REQUIRE_ARGUMENT(!o->layer_ratios && !goal->budget.file_size && rect_is_empty(goal->interest), report,
                     "the layers' PSNRs cannot be combined with ratios, a cap or a region of interest");
    double *psnrs;
    ARENA_NEW(psnrs, &codestream->arena, o->layers - 1, report);
    for (uint32_t i = 0; i < o->layers - 1; i++) {
        psnrs[i] = o->layer_psnrs[i];
        REQUIRE_ARGUMENT(psnrs[i] > (i ? psnrs[i - 1] : 0) && psnrs[i] <= (o->psnr > 0 ? o->psnr : 140),
                         report, "the layers' PSNRs must be positive and rise");
    }
    goal->layer_psnrs = psnrs, goal->budget.has_layer_slopes = true;
    return JET2K_OK;
}

static jet2k_status choose_interest(const Codestream *codestream, Goal *goal, const jet2k_encode_options *o,
                                    jet2k_report *report)
{
    jet2k_region r = o->region_of_interest;
    if (!region_is_set(r)) return JET2K_OK;
    const int64_t x = codestream->canvas.x0 + r.x, y = codestream->canvas.y0 + r.y;
    goal->interest = (Rect){x, y, x + r.width, y + r.height};
    REQUIRE_ARGUMENT(!rect_is_empty(goal->interest) && goal->interest.x1 <= codestream->canvas.x1 &&
                         goal->interest.y1 <= codestream->canvas.y1,
                     report, "the region of interest %u,%u,%u,%u is empty or reaches outside the picture",
                     r.x, r.y, r.width, r.height);
    REQUIRE_ARGUMENT(o->psnr == 0, report, "a region of interest cannot be combined with a PSNR");
    REQUIRE_ARGUMENT(!goal->budget.file_size || !format_is_ht(o->format), report,
                     "a region of interest under a cap on the size needs classic blocks");
    return JET2K_OK;
}

static jet2k_status choose_goal(Codestream *codestream, Goal *goal, const jet2k_encode_options *o,
                                jet2k_report *report)
{
    REQUIRE_ARGUMENT(loss_option_count(o) <= 1, report,
                     "give only one of quality, qstep, psnr, size, ratio and bpp");
    REQUIRE_ARGUMENT(o->quality <= 100, report, "a quality of %u is not from 1 to 100", o->quality);
    REQUIRE_ARGUMENT(o->qstep == 0 || (o->qstep >= 0x1p-24 && o->qstep <= 1), report,
                     "a qstep of %g is not from 2^-24 to 1", o->qstep);
    REQUIRE_ARGUMENT(o->psnr >= 0 && o->psnr <= 140, report, "a PSNR of %g dB is not from 0 to 140", o->psnr);
    REQUIRE_ARGUMENT(o->ratio >= 0 && o->bpp >= 0, report,
                     "a ratio or a number of bits per pixel must be positive");
    goal->steps = (StepRule){o->qstep, o->quality};
    goal->psnr = o->psnr;
    REQUIRE_ARGUMENT(o->guard_bits <= MOST_GUARD_BITS, report,
                     "%u guard bits are too many; at most 7 are allowed", o->guard_bits);
    goal->guard.most = o->guard_bits ? (goal->guard.least = o->guard_bits) : MOST_GUARD_BITS;
    goal->budget.file_size = o->size, goal->budget.least_data = o->least_data;
    if (o->ratio > 0 || o->bpp > 0) {
        double size = o->ratio > 0 ? raw_bytes(codestream) / o->ratio
                                   : o->bpp * (double)rect_area(codestream->canvas) / 8;
        goal->budget.file_size = (uint64_t)CLAMP(size, 1, 0x1p62);
    }
    REQUIRE_ARGUMENT(!goal->largest_cap || goal->budget.file_size <= goal->largest_cap, report,
                     "the preset allows at most %" PRIu64 " bytes a frame", goal->largest_cap);
    goal->finest_qstep = o->finest_qstep;
    REQUIRE_ARGUMENT(o->finest_qstep == 0 ||
                         (o->finest_qstep > 0 && o->finest_qstep <= 1 && goal->budget.file_size &&
                          !format_is_ht(o->format) && !o->reversible),
                     report, "`finest_qstep` is from 0 to 1, and needs a cap, classic blocks and the 9/7");
    TRY(choose_interest(codestream, goal, o, report));
    TRY(choose_layer_psnrs(codestream, goal, o, report));
    return choose_layer_sizes(codestream, goal, o, report);
}

static jet2k_status add_boxes(Draft *draft, const jet2k_picture *picture, bool guessed_colour,
                              jet2k_report *report)
{
    Writer counter = {0};
    jk_write_boxes(&draft->codestream, picture, guessed_colour, &counter);
    ARRAY_RESERVE(draft->boxes, counter.size, draft_memory(draft), report);
    draft->boxes.count = counter.size;
    jk_write_boxes(&draft->codestream, picture, guessed_colour,
                   &(Writer){draft->boxes.items, .capacity = counter.size});
    return JET2K_OK;
}

jet2k_status jk_apply_settings(Draft *draft, Goal *goal, SampleNeeds *needs,
                               const jet2k_picture *given_picture, const jet2k_encode_options *given_options,
                               jet2k_report *report)
{
    Codestream *codestream = &draft->codestream;
    jet2k_picture picture = *given_picture;
    jet2k_encode_options options = *given_options;
    TRY(jk_check_file_options(&options, report));
    goal->guard.least = format_is_ht(options.format) ? 1 : 2;
    TRY(jk_describe_picture(codestream, needs, &picture, report));
    TRY(jk_apply_preset(codestream, goal, &options, report));
    TRY(choose_tiles(codestream, &options, report));
    TRY(choose_parameters(draft, &options, report));
    TRY(choose_transform(codestream, picture.colour, options.component_transform, report));
    TRY(choose_goal(codestream, goal, &options, report));
    goal->steps.ycbcr = picture.colour == JET2K_COLOUR_YCBCR || picture.inverted_ycck;
    TRY(jk_add_text_comment(codestream, options.comment, report));
    if (!format_has_boxes(options.format)) return JET2K_OK;
    return add_boxes(draft, &picture, !given_picture->colour && !picture.icc_profile, report);
}
