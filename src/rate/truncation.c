#include "rate/truncation.h"

#include "analysis/arithmetic.h"
#include "rate/curve.h"
#include "rate/portable_math.h"

#include <inttypes.h>

/* ---- Which passes to code at all */

void jk_estimate_bits(const uint16_t *counts, int planes, uint32_t samples, uint64_t bits[MAX_PLANES])
{
    for (uint32_t p = (uint32_t)planes, further = 0; p--; further += counts[p])
        bits[p] += estimated_bits(samples, counts[p], further);
}

unsigned jk_passes_beyond(const uint64_t bits[MAX_PLANES], double bytes)
{
    int plane = MAX_PLANES - 2;
    while (plane >= 0 && (double)bits[plane] < 8 * bytes) plane--;
    if (plane < 0) return 0;
    /* Roughly, propagation takes the first two fifths of a plane's bytes, and refinement the next. */
    double part = (8 * bytes - (double)bits[plane + 1]) / (double)(bits[plane] - bits[plane + 1] + 1);
    return 3 * (unsigned)plane + (part < 0.4 ? 2 : part < 0.55 ? 1 : 0);
}

/* ---- Thresholds */

void jk_truncate_to_slope(Draft *draft, uint32_t slope)
{
    draft->rate_ops->cut_blocks(draft, (Scope){ALL_COMPONENTS}, (Cut){slope, .is_afresh = true});
}

jet2k_status jk_truncate_to_distortion(Draft *draft, double spare, uint32_t *slope, jet2k_report *report)
{
    Curve curve = {draft, {ALL_COMPONENTS}};
    *slope = 0;
    jet2k_status status = spare > 0 ? jk_slope_for_loss(&curve, spare, slope, report) : JET2K_OK;
    jk_free_curve(&curve);
    if (!status) jk_truncate_to_slope(draft, *slope);
    return status;
}

static jet2k_status choose_layers(Curve *all, const Budget *budget, jet2k_report *report)
{
    enum { LEAST_FIRST_LAYER = 64 };
    uint32_t last = all->draft->codestream.parameters.layers - 1;
    if (!last || budget->has_layer_slopes) return JET2K_OK;
    TRY(jk_trace_bytes(all, report));
    double bytes = jk_bytes_at(all, 0),
           octaves = MIN(portable_log2(MAX(bytes / LEAST_FIRST_LAYER, 1)) / last, 1);
    for (uint32_t layer = 0; layer < last; layer++) {
        double size = budget->layer_sizes ? budget->layer_sizes[layer]
                                          : bytes * portable_exp2(-octaves * (last - layer));
        all->draft->layer_slopes[layer] = jk_slope_for_bytes(all, size);
    }
    return JET2K_OK;
}

/* ---- Exact sizes */

static uint64_t size_in_file(const Draft *draft, Scope scope)
{
    if (scope.component == ALL_COMPONENTS) return draft->file_size;
    uint64_t size = 0;
    for (const DraftPart *part = draft->parts.items; part < draft->parts.items + draft->parts.count; part++) {
        const Resolution *first = part->tile->order[part->first].resolution;
        if (is_in_scope(scope, first->component, first->index)) size += part->size;
    }
    return size;
}

jet2k_status jk_refuse_cap(const Draft *draft, uint64_t cap, jet2k_report *report)
{
    return FAIL(report, JET2K_ERROR_ARGUMENT,
                "a size of %" PRIu64 " bytes is too small: the headers alone take %" PRIu64, cap,
                draft->file_size);
}

/* Cuts as many bytes as are over the cap until none are. The headers shrink too, which leaves room to fill.
 */
static jet2k_status cut_to_cap(Curve *curve, uint64_t cap, uint32_t *slope, jet2k_report *report)
{
    for (uint64_t size; (size = size_in_file(curve->draft, curve->scope)) > cap;) {
        if (*slope == STEEPEST) return jk_refuse_cap(curve->draft, cap, report);
        TRY(jk_trace_bytes(curve, report));
        /* Under a tiny cap the packet headers outweigh the data, and one cut would take it all. */
        const double bytes = jk_bytes_at(curve, 0);
        *slope = jk_slope_for_bytes(curve, MAX(bytes - (double)(size - cap), bytes / 2 - 1));
        jk_cut_at(curve, *slope);
        TRY(jk_form_packets(curve->draft, report));
    }
    return JET2K_OK;
}

/* Adds to a layer the passes just under its slope, the steepest first, wherever they seem to fit. */
static jet2k_status add_what_fits(Curve *all, uint32_t layer, uint32_t slope, double room,
                                  jet2k_report *report)
{
    const Fill fill = {layer, slope, (uint32_t)MIN(room, UINT32_MAX)};
    if (!bar_of_step(fill, 0)) return JET2K_OK;
    all->draft->rate_ops->fill_layer(all->draft, fill);
    all->is_traced = false;
    return jk_form_packets(all->draft, report);
}

/* The file without its packets of later layers. */
static double size_up_to_layer(const Draft *draft, uint32_t layer)
{
    uint64_t size = draft->file_size;
    for (const DraftTile *tile = draft->tiles; tile < draft->tiles + tile_count(&draft->codestream); tile++)
        for (size_t i = 0; i < tile->packet_count; i++)
            if (tile->order[i].layer > layer) size -= packet_size(tile, i);
    return (double)size;
}

/* Filling the last layer may change the tag trees of the others by a little. */
static double room_in_layer(const Draft *draft, const double *sizes, uint32_t layer)
{
    enum { MARGIN = 4 };
    return sizes[layer] - MARGIN - size_up_to_layer(draft, layer);
}

/* Their sizes count the headers too. A layer that is smaller than those stays empty. */
static jet2k_status cut_layers(Curve *all, const double *sizes, jet2k_report *report)
{
    Draft *draft = all->draft;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t layer = draft->codestream.parameters.layers - 1; layer--;) {
            uint32_t *slope = &draft->layer_slopes[layer], before = *slope;
            double room = room_in_layer(draft, sizes, layer);
            if (room < 0 && *slope < STEEPEST) {
                TRY(jk_trace_bytes(all, report));
                *slope = jk_slope_for_bytes(all, jk_bytes_at(all, *slope) + room);
            }
            *slope = MAX(*slope, slope[1]);
            changed |= *slope != before;
        }
        if (changed) TRY(jk_form_packets(draft, report));
    }
    return JET2K_OK;
}

static jet2k_status fit_layers(Curve *all, const double *sizes, jet2k_report *report)
{
    Draft *draft = all->draft;
    TRY(cut_layers(all, sizes, report));
    for (uint32_t layer = 0; layer + 1 < draft->codestream.parameters.layers; layer++) {
        double room = room_in_layer(draft, sizes, layer);
        if (room >= sizes[layer] / 128)
            TRY(add_what_fits(all, layer, draft->layer_slopes[layer], room, report));
    }
    return cut_layers(all, sizes, report);
}

static jet2k_status meet_budget(Curve *curve, const Budget *budget, jet2k_report *report)
{
    Draft *draft = curve->draft;
    const Parameters *parameters = &draft->codestream.parameters;
    uint64_t cap = budget->file_size;
    uint32_t slope = 0;
    if (cap && budget->least_data) {
        jk_truncate_to_slope(draft, STEEPEST);
        TRY(jk_form_packets(draft, report));
        cap = MAX(cap, draft->file_size + budget->least_data);
        jk_truncate_to_slope(draft, 0);
    }
    if (cap) {
        TRY(jk_trace_bytes(curve, report));
        jk_cut_at(curve, slope = jk_slope_for_bytes(curve, (double)cap));
    }
    TRY(choose_layers(curve, budget, report));
    TRY(jk_form_packets(draft, report));
    if (budget->layer_sizes) TRY(fit_layers(curve, budget->layer_sizes, report));
    if (!cap) return JET2K_OK;

    TRY(cut_to_cap(curve, cap, &slope, report));
    for (int round = 0; round < 2 && cap - draft->file_size > cap / 1024; round++) {
        TRY(add_what_fits(curve, parameters->layers - 1, slope, (double)(cap - draft->file_size), report));
        TRY(cut_to_cap(curve, cap, &(uint32_t){0}, report));
    }
    for (int c = 0; budget->component_size && c < (int)parameters->component_count; c++) {
        curve->scope = (Scope){c, budget->end_resolution}, curve->is_traced = false;
        TRY(cut_to_cap(curve, budget->component_size, &(uint32_t){0}, report));
    }
    return JET2K_OK;
}

jet2k_status jk_truncate_to_size(Draft *draft, const Budget *budget, jet2k_report *report)
{
    Curve curve = {draft, {ALL_COMPONENTS}};
    jet2k_status status = meet_budget(&curve, budget, report);
    jk_free_curve(&curve);
    return status;
}
