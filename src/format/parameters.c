#include "format/parameters.h"

#define REQUIRE_PART1(condition, report, tool)          \
    REQUIRE(condition, report, JET2K_ERROR_UNSUPPORTED, \
            "the file uses " tool ", a JPEG 2000 Part 2 tool that is not supported")

/* The components that a marker applies to, and its rank. */
typedef struct Scope {
    ComponentParameters *first, *end;
    Rank rank;
} Scope;

static uint32_t take_component(const Parameters *parameters, Segment *segment)
{
    return take(segment, parameters->component_count > 256 ? 2 : 1);
}

static jet2k_status read_scope(Parameters *parameters, Segment *segment, Scope *scope, Arena *arena,
                               jet2k_report *report)
{
    uint32_t count = parameters->component_count;
    if (!parameters->owns_components) {
        const ComponentParameters *inherited = parameters->components;
        ARENA_NEW(parameters->components, arena, count, report);
        if (inherited) memcpy(parameters->components, inherited, count * sizeof *inherited);
        parameters->owns_components = true;
    }
    ComponentParameters *all = parameters->components;
    *scope = (Scope){all, all + count, parameters->of_tile ? RANK_TILE : RANK_MAIN};
    if (segment->marker == MARKER_COD || segment->marker == MARKER_QCD) return JET2K_OK;
    uint32_t component = take_component(parameters, segment);
    REQUIRE_VALID(component < count, report, "marker %04X names component %u of %u", segment->marker,
                  component, count);
    *scope = (Scope){all + component, all + component + 1, scope->rank + 1};
    return JET2K_OK;
}

static jet2k_status read_order(Segment *segment, jet2k_progression *order, jet2k_report *report)
{
    uint32_t value = take(segment, 1);
    REQUIRE_VALID(value <= JET2K_CPRL, report, "unknown progression order %u", value);
    *order = (jet2k_progression)value;
    return JET2K_OK;
}

static jet2k_status read_tile_style(Parameters *parameters, Segment *segment, uint32_t flags,
                                    jet2k_report *report)
{
    TRY(read_order(segment, &parameters->order, report));
    parameters->layers = take(segment, 2);
    uint32_t transform = take(segment, 1);
    REQUIRE_VALID(parameters->layers, report, "the COD marker declares no quality layers");
    REQUIRE_PART1(transform <= 1, report, "a multiple component transform (MCT)");
    parameters->component_transform = transform;
    parameters->start_of_packet_markers = flags & HAS_SOP;
    parameters->end_of_header_markers = flags & HAS_EPH;
    return JET2K_OK;
}

static jet2k_status read_component_style(CodingStyle *style, Segment *segment, jet2k_report *report)
{
    uint32_t levels = take(segment, 1), width = take(segment, 1) + 2, height = take(segment, 1) + 2;
    uint32_t block_style = take(segment, 1), wavelet = take(segment, 1);
    REQUIRE_PART1(levels < 0x80, report, "downsampling factor styles (DFS)");
    REQUIRE_PART1(wavelet <= 1, report, "arbitrary wavelet kernels (ATK)");
    REQUIRE_VALID(levels <= MAX_LEVELS, report, "%u wavelet levels are declared; at most 32 are allowed",
                  levels);
    REQUIRE_VALID(width + height <= 12, report, "code-blocks of 2^%u x 2^%u are too large", width, height);
    REQUIRE_VALID((block_style & STYLE_HT) || !(block_style & STYLE_MIXED), report,
                  "unknown code-block style %02X", block_style);
    style->levels = (uint8_t)levels;
    style->block_log2_width = (uint8_t)width, style->block_log2_height = (uint8_t)height;
    style->block_style = (uint8_t)block_style;
    style->reversible = wavelet;
    for (uint32_t r = 0; r <= levels; r++) {
        uint32_t size = style->has_precincts ? take(segment, 1) : 0xFF;
        REQUIRE_VALID(r == 0 || segment->overrun || (size & 0x0F && size & 0xF0), report,
                      "the precincts of resolution %u are under two samples on a side", r);
        style->precinct_log2[r] = (uint8_t)size;
    }
    return JET2K_OK;
}

static jet2k_status read_style(Parameters *parameters, Segment *segment, Arena *arena, jet2k_report *report)
{
    Scope scope;
    CodingStyle *style;
    TRY(read_scope(parameters, segment, &scope, arena, report));
    ARENA_NEW(style, arena, 1, report);
    uint32_t flags = take(segment, 1);
    REQUIRE_PART1(!(flags & MOVED_PARTITIONS), report, "moved code-block partitions");
    style->has_precincts = flags & HAS_PRECINCTS;
    if (segment->marker == MARKER_COD) TRY(read_tile_style(parameters, segment, flags, report));
    TRY(read_component_style(style, segment, report));
    if (segment->overrun) return JET2K_ERROR_DAMAGED; /* the tile lives on, so it must not get half a style */
    if (segment->marker == MARKER_COD) {
        /* A repeated marker must not cost another pass over the components. */
        if (parameters->own_style) return *parameters->own_style = *style, JET2K_OK;
        parameters->own_style = style;
    }
    for (ComponentParameters *c = scope.first; c < scope.end; c++)
        if (scope.rank >= c->style_rank) c->style = style, c->style_rank = (uint8_t)scope.rank;
    return JET2K_OK;
}

static jet2k_status read_quantisation(Parameters *parameters, Segment *segment, Arena *arena,
                                      jet2k_report *report)
{
    Scope scope;
    Quantisation *q;
    TRY(read_scope(parameters, segment, &scope, arena, report));
    ARENA_NEW(q, arena, 1, report);
    uint32_t flags = take(segment, 1), kind = flags & 0x1F;
    REQUIRE_PART1(kind <= QUANTISATION_EXPOUNDED, report,
                  "variable dead zones or trellis-coded quantisation");
    q->guard_bits = (uint8_t)(flags >> 5);
    q->derived = kind == QUANTISATION_DERIVED;
    size_t step_size = kind == QUANTISATION_NONE ? 1 : 2;
    do {
        uint32_t step = take(segment, step_size);
        q->steps[q->step_count++] = (uint16_t)(kind == QUANTISATION_NONE ? step >> 3 << 11 : step);
    } while (segment->left >= step_size && q->step_count < MAX_BANDS);
    if (segment->marker == MARKER_QCD) {
        if (parameters->own_quantisation) return *parameters->own_quantisation = *q, JET2K_OK;
        parameters->own_quantisation = q;
    }
    for (ComponentParameters *c = scope.first; c < scope.end; c++)
        if (scope.rank >= c->quantisation_rank)
            c->quantisation = q, c->quantisation_rank = (uint8_t)scope.rank;
    return JET2K_OK;
}

static jet2k_status read_region(Parameters *parameters, Segment *segment, Arena *arena, jet2k_report *report)
{
    Scope scope;
    TRY(read_scope(parameters, segment, &scope, arena, report));
    REQUIRE_PART1(take(segment, 1) == 0, report, "a shaped region of interest (RGN)");
    scope.first->roi_shift = (uint8_t)take(segment, 1);
    return JET2K_OK;
}

/* A tile's first POC replaces the main header's; its later ones add to it. */
static jet2k_status read_volumes(Parameters *parameters, Segment *segment, Arena *arena, jet2k_report *report)
{
    do {
        Volume *volume;
        ARENA_NEW(volume, arena, 1, report);
        volume->first_resolution = take(segment, 1);
        volume->first_component = take_component(parameters, segment);
        volume->end_layer = take(segment, 2);
        volume->end_resolution = take(segment, 1);
        uint32_t end = take_component(parameters, segment);
        volume->end_component = end ? MIN(end, parameters->component_count) : parameters->component_count;
        TRY(read_order(segment, &volume->order, report));
        *(parameters->last_own_volume ? &parameters->last_own_volume->next : &parameters->volumes) = volume;
        parameters->last_own_volume = volume;
        parameters->volume_count++;
    } while (segment->left);
    return JET2K_OK;
}

jet2k_status jk_apply_marker(Parameters *parameters, Segment *segment, Arena *arena, jet2k_report *report)
{
    jet2k_status status;
    switch (segment->marker) {
    case MARKER_COD:
    case MARKER_COC: status = read_style(parameters, segment, arena, report); break;
    case MARKER_QCD:
    case MARKER_QCC: status = read_quantisation(parameters, segment, arena, report); break;
    case MARKER_RGN: status = read_region(parameters, segment, arena, report); break;
    case MARKER_POC: status = read_volumes(parameters, segment, arena, report); break;
    default: return JET2K_OK;
    }
    REQUIRE_VALID(!segment->overrun, report, "the segment of marker %04X is too short", segment->marker);
    return status;
}

jet2k_status jk_check_parameters(const Parameters *parameters, jet2k_report *report)
{
    REQUIRE_VALID(parameters->layers, report, "the main header has no COD marker");
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        const Quantisation *q = parameters->components[c].quantisation;
        unsigned bands = 3 * parameters->components[c].style->levels + 1;
        REQUIRE_VALID(q, report, "the main header has no QCD marker");
        /* A main header's steps need only fit once a tile has had its say. */
        REQUIRE_VALID(!parameters->of_tile || q->derived || q->step_count >= bands, report,
                      "component %u has %u quantiser steps for %u bands", c, q->step_count, bands);
    }
    return JET2K_OK;
}
