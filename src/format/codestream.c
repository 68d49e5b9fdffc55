#include "format/codestream.h"

#include "format/proportion.h"

#include <inttypes.h>

static jet2k_status read_components(Codestream *codestream, Segment *siz, jet2k_report *report)
{
    uint32_t count = take(siz, 2);
    REQUIRE_VALID(count >= 1 && count <= MAX_COMPONENTS, report,
                  "%u components are declared; 1 to 16384 are allowed", count);
    REQUIRE_VALID(siz->left >= 3 * (size_t)count, report, "the SIZ marker is too short for %u components",
                  count);
    codestream->parameters.component_count = count;
    ARENA_NEW(codestream->components, &codestream->arena, count, report);
    for (uint32_t i = 0; i < count; i++) {
        jet2k_channel *component = &codestream->components[i];
        uint32_t depth = take(siz, 1);
        component->bits = (uint8_t)((depth & 0x7F) + 1);
        component->is_signed = depth >> 7;
        component->step_x = (uint8_t)take(siz, 1);
        component->step_y = (uint8_t)take(siz, 1);
        REQUIRE_VALID(component->step_x && component->step_y, report, "component %u has a subsampling of 0",
                      i);
        REQUIRE(component->bits <= MAX_BITS, report, JET2K_ERROR_UNSUPPORTED,
                "component %u has %u bits; at most 31 are supported", i, component->bits);
        Rect rect = component_rect(codestream, i, codestream->canvas);
        component->width = (uint32_t)rect_width(rect), component->height = (uint32_t)rect_height(rect);
    }
    return JET2K_OK;
}

static jet2k_status read_size(Codestream *codestream, Segment *siz, jet2k_report *report)
{
    Rect *canvas = &codestream->canvas;
    codestream->capabilities = take(siz, 2);
    int64_t *const fields[] = {&canvas->x1,
                               &canvas->y1,
                               &canvas->x0,
                               &canvas->y0,
                               &codestream->tile_width,
                               &codestream->tile_height,
                               &codestream->tile_x0,
                               &codestream->tile_y0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) *fields[i] = take(siz, 4);
    REQUIRE_VALID(!siz->overrun, report, "the SIZ marker is too short");
    REQUIRE_VALID(!rect_is_empty(*canvas), report, "the picture has no width or no height");
    REQUIRE_VALID(codestream->tile_x0 <= canvas->x0 && codestream->tile_y0 <= canvas->y0 &&
                      !rect_is_empty(tile_rect(codestream, 0, 0)),
                  report, "the first tile does not hold the picture's corner");
    uint64_t across = ceil_div(canvas->x1 - codestream->tile_x0, codestream->tile_width);
    uint64_t down = ceil_div(canvas->y1 - codestream->tile_y0, codestream->tile_height);
    REQUIRE_VALID(across * down <= MAX_TILES, report,
                  "%" PRIu64 " tiles are declared; at most 65535 are allowed", across * down);
    codestream->tiles_across = (uint32_t)across, codestream->tiles_down = (uint32_t)down;
    return read_components(codestream, siz, report);
}

static jet2k_status read_capabilities(Codestream *codestream, Segment *cap, jet2k_report *report)
{
    uint32_t parts = take(cap, 4);
    for (unsigned part = 1; part <= 32; part++) {
        if (!(parts >> (32 - part) & 1)) continue;
        uint32_t needs = take(cap, 2);
        /* Part 2 tools are refused where they are used, by name. */
        REQUIRE(part <= 2 || part == 15, report, JET2K_ERROR_UNSUPPORTED,
                "the file needs JPEG 2000 Part %u, which is not supported", part);
        if (part != 15) continue;
        codestream->declares_mixed_coders = needs & CAP_MIXED;
        codestream->declares_several_sets = needs & CAP_SEVERAL_SETS;
    }
    return JET2K_OK;
}

jet2k_status jk_add_comment(Codestream *codestream, jet2k_comment comment, jet2k_report *report)
{
    uint8_t *copy;
    ARENA_NEW(copy, &codestream->arena, comment.size, report);
    ARRAY_RESERVE(codestream->comments, 1, codestream->arena.memory, report);
    comment.data = memcpy(copy, comment.data, comment.size);
    codestream->comments.items[codestream->comments.count++] = comment;
    return JET2K_OK;
}

static jet2k_status read_comment(Codestream *codestream, Segment *com, jet2k_report *report)
{
    bool is_text = take(com, 2) == 1;
    return jk_add_comment(codestream, (jet2k_comment){com->next, (uint32_t)com->left, is_text}, report);
}

/* Two Part 2 tools have no marker of their own. */
static jet2k_status check_extensions(uint32_t capabilities, jet2k_report *report)
{
    enum { PART2 = 0x8000, TRELLIS = 0x0004, SAMPLE_OVERLAP = 0x0010 };
    REQUIRE(!(capabilities & PART2) || !(capabilities & (TRELLIS | SAMPLE_OVERLAP)), report,
            JET2K_ERROR_UNSUPPORTED, "the file uses %s, a JPEG 2000 Part 2 tool that is not supported",
            capabilities & TRELLIS ? "trellis-coded quantisation" : "single sample overlap");
    return JET2K_OK;
}

jet2k_status jk_read_main_header(Codestream *codestream, Reader *reader, const Limits *limits, uint64_t start,
                                 uint64_t end, jet2k_report *report)
{
    *codestream = (Codestream){.source = reader->source, .arena = {reader->memory}, limits, .end = end};
    Arena *arena = &codestream->arena;
    REQUIRE_VALID(start + 4 <= end, report, "the file ends before its codestream begins");
    PEEK(first, reader, start, 4, report);
    REQUIRE_VALID(load_be16(first) == MARKER_SOC && load_be16(first + 2) == MARKER_SIZ, report,
                  "the codestream does not start with the SOC and SIZ markers");
    uint64_t offset = start + 2;
    Segment segment;
    TRY(jk_read_segment(reader, &offset, end, MARKER_SOT, &segment, report));
    TRY(read_size(codestream, &segment, report));
    TRY(jk_check_declared_size(codestream, report));

    Series packed_headers = {0};
    do {
        TRY(jk_read_segment(reader, &offset, end, MARKER_SOT, &segment, report));
        switch (segment.marker) {
        case MARKER_CAP: TRY(read_capabilities(codestream, &segment, report)); break;
        case MARKER_COM: TRY(read_comment(codestream, &segment, report)); break;
        case MARKER_CRG: TRY(jk_add_note(&codestream->notes, &segment, arena, report)); break;
        case MARKER_TLM: TRY(jk_series_add(&codestream->tile_part_lengths, &segment, arena, report)); break;
        case MARKER_PPM: TRY(jk_series_add(&packed_headers, &segment, arena, report)); break;
        default: TRY(jk_apply_marker(&codestream->parameters, &segment, arena, report));
        }
    } while (segment.marker != MARKER_SOT);
    codestream->first_tile_part = offset;

    TRY(jk_series_join(&packed_headers, &codestream->packed_headers, reader->memory, report));
    TRY(check_extensions(codestream->capabilities, report));
    TRY(jk_check_parameters(&codestream->parameters, report));
    TRY(jk_check_declared_packets(codestream, report));
    if (codestream->parameters.component_transform &&
        !jk_component_transform_applies(codestream, &codestream->parameters))
        report->warnings |= JET2K_WARNING_COMPONENT_TRANSFORM;
    return JET2K_OK;
}

void jk_codestream_free(Codestream *codestream)
{
    jk_release(codestream->arena.memory, codestream->comments.items);
    jk_release(codestream->arena.memory, codestream->packed_headers.items);
    jk_arena_free(&codestream->arena);
}

bool jk_component_transform_applies(const Codestream *codestream, const Parameters *parameters)
{
    if (!parameters->component_transform || parameters->component_count < 3) return false;
    const jet2k_channel *components = codestream->components;
    for (int c = 1; c < 3; c++)
        if (!same_sampling(&components[c], components) ||
            parameters->components[c].style->reversible != parameters->components[0].style->reversible)
            return false;
    return true;
}
