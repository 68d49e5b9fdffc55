#include "recode/headers.h"

#include "encode/settings.h"

static uint8_t rewritten_block_style(const Recoding *recoding, unsigned style)
{
    if (recoding->to_ht) return STYLE_HT | (style & STYLE_CAUSAL);
    /* The classic blocks among mixed ones are copied, so their style stays. */
    if (style & STYLE_MIXED)
        return style & (STYLE_RESET | STYLE_CAUSAL | STYLE_PREDICTABLE | STYLE_SEGMENTATION_SYMBOLS);
    return (uint8_t)(style & STYLE_HT ? style & STYLE_CAUSAL : style);
}

/* Neighbours that share a style or a quantisation share its copy too. */
static jet2k_status rewrite_components(const Recoding *recoding, const Parameters *source, Parameters *result,
                                       Arena *arena, jet2k_report *report)
{
    const uint32_t reduce = recoding->request.reduce;
    CodingStyle *style = NULL;
    Quantisation *quantisation = NULL;
    ARENA_NEW(result->components, arena, source->component_count, report);
    for (uint32_t c = 0; c < source->component_count; c++) {
        const ComponentParameters *from = &source->components[c];
        if (!c || from->style != from[-1].style) {
            ARENA_NEW(style, arena, 1, report);
            *style = *from->style;
            style->levels = (uint8_t)(style->levels - reduce);
            style->block_style = rewritten_block_style(recoding, style->block_style);
        }
        if (!c || from->quantisation != from[-1].quantisation) {
            ARENA_NEW(quantisation, arena, 1, report);
            *quantisation = *from->quantisation;
        }
        result->components[c] = (ComponentParameters){style, quantisation, .roi_shift = from->roi_shift};
    }
    return JET2K_OK;
}

static jet2k_status copy_volumes(const Recoding *recoding, const Volume *from, Volume **link, Arena *arena,
                                 jet2k_report *report)
{
    for (*link = NULL; from; from = from->next, link = &(*link)->next) {
        ARENA_NEW(*link, arena, 1, report);
        **link = *from;
        (*link)->next = NULL;
        (*link)->end_layer = MIN(from->end_layer, recoding->request.layers);
    }
    return JET2K_OK;
}

/* A tile's `result` starts as the main header's, and keeps what the tile does not override. */
static jet2k_status rewrite_parameters(const Recoding *recoding, const Parameters *source, Parameters *result,
                                       Arena *arena, jet2k_report *report)
{
    const jet2k_encode_options *o = &recoding->options->file;
    const bool keeps_markers = !recoding->options->drop_packet_markers;
    result->component_count = source->component_count;
    result->layers = recoding->merges_layers ? 1 : MIN(source->layers, recoding->request.layers);
    result->order = o->has_progression ? o->progression : source->order;
    result->component_transform = jk_component_transform_applies(source_of(recoding), source);
    result->start_of_packet_markers =
        o->start_of_packet_markers || (keeps_markers && source->start_of_packet_markers);
    result->end_of_header_markers =
        o->end_of_header_markers || (keeps_markers && source->end_of_header_markers);
    if (source->owns_components) TRY(rewrite_components(recoding, source, result, arena, report));
    if (!source->last_own_volume || o->has_progression || recoding->merges_layers) return JET2K_OK;
    return copy_volumes(recoding, source->volumes, &result->volumes, arena, report);
}

static jet2k_status copy_notes(const Notes *from, Notes *to, Arena *arena, jet2k_report *report)
{
    for (const Note *note = from->first; note; note = note->next) {
        const Segment segment = note_segment(note);
        TRY(jk_add_note(to, &segment, arena, report));
    }
    return JET2K_OK;
}

/* Its offsets are fractions of the distance between samples. */
static void reduce_registration(Note *note, uint32_t reduce)
{
    for (uint8_t *field = note->bytes; field + 2 <= note->bytes + note->size; field += 2) {
        uint64_t offset = (uint64_t)load_be16(field) >> reduce;
        field[0] = (uint8_t)(offset >> 8), field[1] = (uint8_t)offset;
    }
}

jet2k_status jk_rewrite_main_header(Recoding *recoding, jet2k_report *report)
{
    const Codestream *source = source_of(recoding);
    const uint32_t count = source->parameters.component_count;
    Codestream *result = &recoding->draft.codestream;
    TRY(jk_reduce_tile_grid(recoding, report));
    ARENA_NEW(result->components, &result->arena, count, report);
    for (uint32_t c = 0; c < count; c++) {
        const Rect rect = component_rect(source, c, result->canvas);
        result->components[c] = source->components[c];
        result->components[c].width = (uint32_t)rect_width(rect),
        result->components[c].height = (uint32_t)rect_height(rect);
    }
    TRY(rewrite_parameters(recoding, &source->parameters, &result->parameters, &result->arena, report));
    result->declares_several_sets = source->declares_several_sets && !recoding->merges_layers;
    TRY(copy_notes(&source->notes, &result->notes, &result->arena, report));
    for (Note *note = result->notes.first; note; note = note->next)
        reduce_registration(note, recoding->request.reduce);
    for (size_t i = 0; i < source->comments.count; i++)
        TRY(jk_add_comment(result, source->comments.items[i], report));
    return jk_add_text_comment(result, recoding->options->file.comment, report);
}

jet2k_status jk_rewrite_tile_header(const Recoding *recoding, const Tile *source, Tile *tile,
                                    jet2k_report *report)
{
    TRY(check_reduction(source, fewest_levels(&source->parameters), recoding->request.reduce, report));
    TRY(rewrite_parameters(recoding, &source->parameters, &tile->parameters, &tile->arena, report));
    return copy_notes(&source->notes, &tile->notes, &tile->arena, report);
}

static jet2k_status raise_guard_bits(const Parameters *parameters, jet2k_report *report)
{
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        Quantisation *q = (Quantisation *)parameters->components[c].quantisation; /* the draft's own */
        if (c && q == parameters->components[c - 1].quantisation) continue;
        REQUIRE(++q->guard_bits <= MOST_GUARD_BITS, report, JET2K_ERROR_UNSUPPORTED,
                "classic blocks would need 8 guard bits; at most 7 can be declared");
    }
    return JET2K_OK;
}

jet2k_status jk_add_guard_bit(Draft *draft, jet2k_report *report)
{
    const Parameters *main = &draft->codestream.parameters;
    for (const DraftTile *tile = draft->tiles; tile < draft->tiles + tile_count(&draft->codestream); tile++) {
        REQUIRE_VALID(tile->bands, report,
                      "some tiles have HT blocks, which the main header does not declare");
        if (tile->tile->parameters.components != main->components)
            TRY(raise_guard_bits(&tile->tile->parameters, report));
    }
    return raise_guard_bits(main, report);
}
