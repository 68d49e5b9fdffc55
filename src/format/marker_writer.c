/* The main header. Components share one coding style, and tiles override nothing. */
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

static void write_capabilities(const Parameters *parameters, Writer *writer)
{
    enum { PART_15 = 1 << 17, HAS_REGION = 1 << 12, IRREVERSIBLE = 1 << 5 };
    unsigned planes = 8, flags = parameters->components->style->reversible ? 0 : IRREVERSIBLE;
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        const ComponentParameters *component = &parameters->components[c];
        const Quantisation *q = component->quantisation;
        for (int band = 0; band < q->step_count; band++)
            planes = MAX(planes, q->guard_bits + (q->steps[band] >> 11) - 1u + component->roi_shift);
        if (component->roi_shift) flags |= HAS_REGION;
    }
    start_segment(writer, MARKER_CAP, 6);
    put(writer, 4, PART_15);
    put(writer, 2, flags | (planes < 28 ? planes - 8 : MIN(13 + planes / 4, 31)));
}

static void write_style(const Parameters *parameters, Writer *writer)
{
    const CodingStyle *style = parameters->components->style;
    size_t precincts = style->has_precincts ? style->levels + 1u : 0;
    start_segment(writer, MARKER_COD, 10 + precincts);
    put(writer, 1,
        (precincts ? HAS_PRECINCTS : 0) | (parameters->start_of_packet_markers ? HAS_SOP : 0) |
            (parameters->end_of_header_markers ? HAS_EPH : 0));
    put(writer, 1, parameters->order), put(writer, 2, parameters->layers);
    put(writer, 1, parameters->component_transform), put(writer, 1, style->levels);
    put(writer, 1, style->block_log2_width - 2u), put(writer, 1, style->block_log2_height - 2u);
    put(writer, 1, style->block_style), put(writer, 1, style->reversible);
    jk_put_bytes(writer, style->precinct_log2, precincts);
}

/* The first component's is the default, and the others can differ only in their steps. */
static void write_quantisation(const Parameters *parameters, uint32_t component, Writer *writer)
{
    const Quantisation *q = parameters->components[component].quantisation;
    if (component &&
        !memcmp(q->steps, parameters->components->quantisation->steps, q->step_count * sizeof *q->steps))
        return;
    bool exact = parameters->components[component].style->reversible;
    size_t index_size = component ? component_size(parameters) : 0, step_size = exact ? 1 : 2;
    start_segment(writer, component ? MARKER_QCC : MARKER_QCD, index_size + 1 + step_size * q->step_count);
    put(writer, index_size, component);
    put(writer, 1, (unsigned)q->guard_bits << 5 | (exact ? QUANTISATION_NONE : QUANTISATION_EXPOUNDED));
    for (int band = 0; band < q->step_count; band++)
        put(writer, step_size, q->steps[band] >> (exact ? 8 : 0));
}

static void write_volumes(const Parameters *parameters, Writer *writer)
{
    size_t count = 0, index_size = component_size(parameters);
    for (const Volume *v = parameters->volumes; v; v = v->next) count++;
    if (count) start_segment(writer, MARKER_POC, count * (5 + 2 * index_size));
    for (const Volume *v = parameters->volumes; v; v = v->next) {
        put(writer, 1, v->first_resolution), put(writer, index_size, v->first_component),
            put(writer, 2, v->end_layer);
        put(writer, 1, v->end_resolution), put(writer, index_size, v->end_component),
            put(writer, 1, v->order);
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
    const Parameters *parameters = &codestream->parameters;
    put(writer, 2, MARKER_SOC);
    write_size(codestream, writer);
    if (uses_ht(codestream)) write_capabilities(parameters, writer);
    write_style(parameters, writer);
    for (uint32_t c = 0; c < parameters->component_count; c++) write_quantisation(parameters, c, writer);
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        if (!parameters->components[c].roi_shift) continue;
        start_segment(writer, MARKER_RGN, component_size(parameters) + 2);
        put(writer, component_size(parameters), c), put(writer, 2, parameters->components[c].roi_shift);
    }
    write_volumes(parameters, writer);
    if (draft->tile_part_lengths) write_tile_part_lengths(draft, writer);
    for (size_t i = 0; i < codestream->comments.count; i++) {
        const jet2k_comment *comment = &codestream->comments.items[i];
        start_segment(writer, MARKER_COM, 2 + (size_t)comment->size);
        put(writer, 2, comment->is_text);
        jk_put_bytes(writer, comment->data, comment->size);
    }
}
