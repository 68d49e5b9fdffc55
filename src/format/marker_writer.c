/* The main header, and what a tile's header overrides. */
#include "format/draft.h"

static void start_segment(Writer *writer, uint32_t marker, size_t contents_size)
{
    put(writer, 2, marker);
    put(writer, 2, contents_size + 2);
}

static size_t component_size(const Parameters *parameters)
{
    return parameters->component_count > 256 ? 2 : 1;
}

static void write_size(const Codestream *c, Writer *writer)
{
    uint32_t count = c->parameters.component_count;
    start_segment(writer, MARKER_SIZ, 36 + 3 * (size_t)count);
    put(writer, 2, c->capabilities);
    const int64_t fields[] = {c->canvas.x1,  c->canvas.y1,   c->canvas.x0, c->canvas.y0,
                              c->tile_width, c->tile_height, c->tile_x0,   c->tile_y0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) put(writer, 4, (uint64_t)fields[i]);
    put(writer, 2, count);
    for (const jet2k_channel *component = c->components; component < c->components + count; component++)
        put(writer, 1, depth_byte(component)), put(writer, 1, component->step_x),
            put(writer, 1, component->step_y);
}

/* ---- Coding parameters. The first component's are the default. */

static unsigned step_count(const ComponentParameters *component)
{
    return component->quantisation->derived ? 1 : 3u * component->style->levels + 1;
}

static bool same_style(const ComponentParameters *first, const ComponentParameters *second)
{
    const CodingStyle *a = first->style, *b = second->style;
    return !memcmp(a, b, offsetof(CodingStyle, precinct_log2) + a->levels + 1);
}

static bool same_quantisation(const ComponentParameters *first, const ComponentParameters *second)
{
    const Quantisation *a = first->quantisation, *b = second->quantisation;
    return first->style->reversible == second->style->reversible && step_count(first) == step_count(second) &&
           a->guard_bits == b->guard_bits && a->derived == b->derived &&
           !memcmp(a->steps, b->steps, step_count(first) * sizeof *a->steps);
}

typedef bool Likeness(const ComponentParameters *first, const ComponentParameters *second);

static bool all_alike(const Parameters *a, const Parameters *b, Likeness *alike)
{
    for (uint32_t c = 0; a->components != b->components && c < a->component_count; c++)
        if (!alike(&a->components[c], &b->components[c])) return false;
    return true;
}

static bool same_packets(const Parameters *a, const Parameters *b)
{
    return a->order == b->order && a->layers == b->layers &&
           a->component_transform == b->component_transform &&
           a->start_of_packet_markers == b->start_of_packet_markers &&
           a->end_of_header_markers == b->end_of_header_markers;
}

static void write_style(const Parameters *parameters, uint32_t component, Writer *writer)
{
    const CodingStyle *style = parameters->components[component].style;
    size_t precincts = style->has_precincts ? style->levels + 1u : 0;
    unsigned flags = precincts ? HAS_PRECINCTS : 0;
    if (component) {
        start_segment(writer, MARKER_COC, component_size(parameters) + 6 + precincts);
        put(writer, component_size(parameters), component), put(writer, 1, flags);
    } else {
        start_segment(writer, MARKER_COD, 10 + precincts);
        put(writer, 1,
            flags | (parameters->start_of_packet_markers ? HAS_SOP : 0) |
                (parameters->end_of_header_markers ? HAS_EPH : 0));
        put(writer, 1, parameters->order), put(writer, 2, parameters->layers);
        put(writer, 1, parameters->component_transform);
    }
    put(writer, 1, style->levels);
    put(writer, 1, style->block_log2_width - 2u), put(writer, 1, style->block_log2_height - 2u);
    put(writer, 1, style->block_style), put(writer, 1, style->reversible);
    jk_put_bytes(writer, style->precinct_log2, precincts);
}

static void write_quantisation(const Parameters *parameters, uint32_t component, Writer *writer)
{
    const ComponentParameters *own = &parameters->components[component];
    const Quantisation *q = own->quantisation;
    unsigned kind = q->derived               ? QUANTISATION_DERIVED
                    : own->style->reversible ? QUANTISATION_NONE
                                             : QUANTISATION_EXPOUNDED;
    size_t index_size = component ? component_size(parameters) : 0, step_size = kind ? 2 : 1;
    start_segment(writer, component ? MARKER_QCC : MARKER_QCD, index_size + 1 + step_size * step_count(own));
    put(writer, index_size, component);
    put(writer, 1, (unsigned)q->guard_bits << 5 | kind);
    for (unsigned band = 0; band < step_count(own); band++)
        put(writer, step_size, kind ? q->steps[band] : q->steps[band] >> 11 << 3);
}

typedef void ComponentWriter(const Parameters *parameters, uint32_t component, Writer *writer);

static void write_components(const Parameters *parameters, Likeness *alike, ComponentWriter *write,
                             Writer *writer)
{
    for (uint32_t c = 0; c < parameters->component_count; c++)
        if (!c || !alike(&parameters->components[c], parameters->components)) write(parameters, c, writer);
}

static void write_regions(const Parameters *parameters, const Parameters *main, Writer *writer)
{
    if (main && main->components == parameters->components) return;
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        if (parameters->components[c].roi_shift == (main ? main->components[c].roi_shift : 0)) continue;
        start_segment(writer, MARKER_RGN, component_size(parameters) + 2);
        put(writer, component_size(parameters), c), put(writer, 2, parameters->components[c].roi_shift);
    }
}

static void write_volumes(const Parameters *parameters, Writer *writer)
{
    const size_t index_size = component_size(parameters), size = 5 + 2 * index_size,
                 most = (UINT16_MAX - 2) / size;
    size_t count = 0, i = 0;
    for (const Volume *v = parameters->volumes; v; v = v->next) count++;
    for (const Volume *v = parameters->volumes; v; v = v->next, i++) {
        if (i % most == 0) start_segment(writer, MARKER_POC, MIN(count - i, most) * size);
        put(writer, 1, v->first_resolution), put(writer, index_size, v->first_component),
            put(writer, 2, v->end_layer);
        put(writer, 1, v->end_resolution), put(writer, index_size, v->end_component),
            put(writer, 1, v->order);
    }
}

/* All of them if `main` is NULL, and else those that differ from it. */
static void write_parameters(const Parameters *parameters, const Parameters *main, Writer *writer)
{
    if (!main || !same_packets(parameters, main) || !all_alike(parameters, main, same_style))
        write_components(parameters, same_style, write_style, writer);
    if (!main || !all_alike(parameters, main, same_quantisation))
        write_components(parameters, same_quantisation, write_quantisation, writer);
    write_regions(parameters, main, writer);
    if (!main || parameters->volumes != main->volumes) write_volumes(parameters, writer);
}

/* ---- What HT blocks ask of a decoder */

typedef struct Needs {
    unsigned flags;
    int planes;
} Needs;

static void add_needs(Needs *needs, const Parameters *parameters)
{
    for (const ComponentParameters *c = parameters->components;
         c < parameters->components + parameters->component_count; c++) {
        const Quantisation *q = c->quantisation;
        for (unsigned band = 0; band < step_count(c); band++)
            needs->planes = MAX(needs->planes, q->guard_bits + (q->steps[band] >> 11) - 1 + c->roi_shift);
        needs->flags |= (c->roi_shift ? CAP_REGION : 0) | (c->style->reversible ? 0 : CAP_IRREVERSIBLE);
    }
}

static void write_capabilities(const Draft *draft, Writer *writer)
{
    const Codestream *codestream = &draft->codestream;
    Needs needs = {codestream->declares_several_sets ? CAP_SEVERAL_SETS : 0, 8};
    add_needs(&needs, &codestream->parameters);
    for (const DraftTile *tile = draft->tiles; tile < draft->tiles + tile_count(codestream); tile++) {
        Writer overrides = {0};
        write_parameters(&tile->tile->parameters, &codestream->parameters, &overrides);
        if (!overrides.size) continue;
        needs.flags |= CAP_HETEROGENEOUS;
        add_needs(&needs, &tile->tile->parameters);
    }
    start_segment(writer, MARKER_CAP, 6);
    put(writer, 4, CAP_PART_15);
    put(writer, 2,
        needs.flags | (unsigned)(needs.planes < 28 ? needs.planes - 8 : MIN(13 + needs.planes / 4, 31)));
}

/* ---- Headers */

static void write_notes(const Notes *notes, Writer *writer)
{
    for (const Note *note = notes->first; note; note = note->next) {
        start_segment(writer, note->marker, note->size);
        jk_put_bytes(writer, note->bytes, note->size);
    }
}

static void write_tile_part_lengths(const Draft *draft, Writer *writer)
{
    enum { LONG_LENGTHS = 0x40 };
    size_t index_size = tile_count(&draft->codestream) > 255 ? 2 : 1;
    for (size_t i = 0; i < draft->parts.count; i++) {
        if (i % PARTS_IN_A_TLM == 0) {
            start_segment(writer, MARKER_TLM,
                          2 + MIN(draft->parts.count - i, PARTS_IN_A_TLM) * (index_size + 4));
            put(writer, 1, i / PARTS_IN_A_TLM), put(writer, 1, index_size << 4 | LONG_LENGTHS);
        }
        put(writer, index_size, draft->parts.items[i].tile->tile->index);
        put(writer, 4, draft->parts.items[i].size);
    }
}

void jk_write_main_header(const Draft *draft, Writer *writer)
{
    const Codestream *codestream = &draft->codestream;
    put(writer, 2, MARKER_SOC);
    write_size(codestream, writer);
    if (uses_ht(codestream)) write_capabilities(draft, writer);
    write_parameters(&codestream->parameters, NULL, writer);
    write_notes(&codestream->notes, writer);
    if (draft->tile_part_lengths) write_tile_part_lengths(draft, writer);
    for (size_t i = 0; i < codestream->comments.count; i++) {
        const jet2k_comment *comment = &codestream->comments.items[i];
        start_segment(writer, MARKER_COM, 2 + (size_t)comment->size);
        put(writer, 2, comment->is_text);
        jk_put_bytes(writer, comment->data, comment->size);
    }
}

void jk_write_tile_header(const Tile *tile, Writer *writer)
{
    write_parameters(&tile->parameters, &tile->codestream->parameters, writer);
    write_notes(&tile->notes, writer);
}
