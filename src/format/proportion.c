#include "format/proportion.h"

#include <inttypes.h>

jet2k_status jk_check_declared_size(const Codestream *codestream, jet2k_report *report)
{
    static const char claim[] = "the file declares";
    const Limits *limits = codestream->limits;
    TRY(jk_check_limit(limits, LIMIT_PIXELS, claim, rect_area(codestream->canvas), report));
    TRY(jk_check_limit(limits, LIMIT_COMPONENTS, claim, codestream->parameters.component_count, report));
    return jk_check_limit(limits, LIMIT_TILES, claim, tile_count(codestream), report);
}

/* Along one direction, every tile with a sample has a precinct, and only the two at the ends can be so narrow
 * as to have none while those between them all have one. */
static uint64_t least_precincts(int64_t cells, int64_t samples, uint32_t tiles, int64_t first_samples,
                                int64_t last_samples)
{
    int64_t with_samples = tiles == 1 ? 1 : (int64_t)tiles - !first_samples - !last_samples;
    return (uint64_t)MAX(cells, MIN(with_samples, samples));
}

static uint64_t least_precincts_of_component(const Codestream *codestream, uint32_t component)
{
    const CodingStyle *style = codestream->parameters.components[component].style;
    const uint32_t across = codestream->tiles_across, down = codestream->tiles_down;
    Rect whole = component_rect(codestream, component, codestream->canvas);
    Rect first = component_rect(codestream, component, tile_rect(codestream, 0, 0));
    Rect last = component_rect(codestream, component, tile_rect(codestream, across - 1, down - 1));
    uint64_t count = 0;
    for (int r = style->levels; r >= 0 && !rect_is_empty(whole); r--) {
        Rect cells = rect_cells(whole, style->precinct_log2[r] & 15, style->precinct_log2[r] >> 4);
        count = saturating_sum(count, least_precincts(rect_width(cells), rect_width(whole), across,
                                                      rect_width(first), rect_width(last)) *
                                          least_precincts(rect_height(cells), rect_height(whole), down,
                                                          rect_height(first), rect_height(last)));
        whole = rect_reduced(whole, 1), first = rect_reduced(first, 1), last = rect_reduced(last, 1);
    }
    return count;
}

jet2k_status jk_check_declared_packets(const Codestream *codestream, jet2k_report *report)
{
    const Parameters *parameters = &codestream->parameters;
    uint64_t precincts = 0, each = 0;
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        if (!c || parameters->components[c].style != parameters->components[c - 1].style ||
            !same_sampling(&codestream->components[c], &codestream->components[c - 1]))
            each = least_precincts_of_component(codestream, c);
        precincts = saturating_sum(precincts, each);
    }
    return jk_check_limit(codestream->limits, LIMIT_PACKETS, "the file declares at least",
                          saturating_product(precincts, parameters->layers), report);
}

jet2k_status jk_check_bookkeeping(const Codestream *codestream, uint64_t bytes, jet2k_report *report)
{
    enum { ALWAYS_ALLOWED = 16 << 20, ALLOWED_PER_BYTE = 1 << 10, SHARE_OF_LIMIT = 32 };
    const uint64_t size = codestream->source->size;
    if (bytes <= ALWAYS_ALLOWED || bytes / ALLOWED_PER_BYTE <= size) return JET2K_OK;
    const uint64_t share = jk_limit(codestream->limits, LIMIT_MEMORY) / SHARE_OF_LIMIT;
    REQUIRE(bytes <= share, report, JET2K_ERROR_LIMIT,
            "the headers declare more tiles, precincts, blocks or progressions than a file of %" PRIu64
            " bytes may: their records take at least %" PRIu64
            " bytes, and 1/%d of the \"memory\" limit is %" PRIu64,
            size, bytes, SHARE_OF_LIMIT, share);
    return JET2K_OK;
}
