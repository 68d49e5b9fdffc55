#include "rate/truncation.h"

#include "analysis/arithmetic.h"
#include "rate/portable_math.h"

#include <inttypes.h>

/* A slope is the top of a double: its exponent and eight more bits, which sort as the numbers do. */
enum { SLOPE_SHIFT = 44, SLOPES_PER_OCTAVE = 256, STEEPEST = 1 << 19, ALL_COMPONENTS = -1 };

static uint32_t slope_of(double distortion, uint32_t bytes)
{
    if (distortion <= 0) return 0;
    double ratio = distortion / (bytes + 0x1p-20);
    uint64_t bits;
    memcpy(&bits, &ratio, sizeof bits);
    return (uint32_t)(bits >> SLOPE_SHIFT);
}

/* Only the corners of the convex hull are worth stopping at, so a pass gets the slope of its hull segment. */
void jk_rate_passes(DraftBlock *block, const CodedPass *passes, double weight)
{
    struct {
        unsigned passes;
        uint32_t slope;
        double removed;
    } hull[MAX_CLASSIC_PASSES + 1];
    unsigned corners = 0;
    double removed = 0;
    hull[0].passes = 0, hull[0].removed = 0;
    weight = ldexp(weight, 2 * (block->planes - 1) - GAIN_FRACTION_BITS);
    for (unsigned p = 0; p < block->passes; p++) {
        if (p % 3 == 1) weight /= 4;
        /* A loss is an estimate too, and its error could outweigh all the later planes of a tiny block. */
        truncations_of(NULL, block)[p] =
            (Truncation){passes[p].end, 0, (float)(MAX(passes[p].gain, 0) * weight)};
        removed += truncations_of(NULL, block)[p].distortion;
        uint32_t slope;
        for (;; corners--) {
            slope = slope_of(removed - hull[corners].removed,
                             passes[p].end - size_of_passes(NULL, block, hull[corners].passes));
            if (!corners || slope < hull[corners].slope) break;
        }
        corners++;
        hull[corners].passes = p + 1, hull[corners].slope = slope, hull[corners].removed = removed;
    }
    for (unsigned corner = 1, p = 0; corner <= corners; corner++)
        while (p < hull[corner].passes) truncations_of(NULL, block)[p++].slope = hull[corner].slope;
}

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

static unsigned passes_at(const DraftBlock *block, uint32_t slope)
{
    unsigned passes = passes_down_to(NULL, block, slope);
    return MIN(passes, block->included_passes);
}

/* Some of the blocks. */
typedef struct Scope {
    Draft *draft;
    int component;
    uint32_t end_resolution;
} Scope;

/* The first coded block of the scope from `block` on, or NULL. */
INLINE DraftBlock *in_scope(Scope scope, DraftBlock *block)
{
    for (; block < scope.draft->blocks + scope.draft->block_count; block++) {
        if (!block->passes) continue;
        if (scope.component == ALL_COMPONENTS) return block;
        const Resolution *resolution = scope.draft->bands[block->band].resolution;
        if (resolution->component == scope.component && resolution->index < scope.end_resolution)
            return block;
    }
    return NULL;
}

static double bytes_at(Scope scope, uint32_t slope)
{
    uint64_t bytes = 0;
    for (DraftBlock *block = in_scope(scope, scope.draft->blocks); block; block = in_scope(scope, block + 1))
        bytes += size_of_passes(NULL, block, passes_at(block, slope));
    return (double)bytes;
}

/* Negated, so that it falls with the slope as bytes do. */
static double distortion_kept_at(Scope scope, uint32_t slope)
{
    double lost = 0;
    for (DraftBlock *block = in_scope(scope, scope.draft->blocks); block; block = in_scope(scope, block + 1))
        for (unsigned p = passes_at(block, slope); p < block->passes; p++)
            lost += truncations_of(NULL, block)[p].distortion;
    return -lost;
}

/* The least slope at which a falling measure is at most `most`. */
static uint32_t find_slope(Scope scope, double (*measure)(Scope, uint32_t), double most)
{
    uint32_t low = 0, high = STEEPEST;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (measure(scope, middle) <= most)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void cut_at(Scope scope, uint32_t slope)
{
    for (DraftBlock *block = in_scope(scope, scope.draft->blocks); block; block = in_scope(scope, block + 1))
        block->included_passes = (uint8_t)passes_at(block, slope);
}

void jk_truncate_to_distortion(Draft *draft, double spare)
{
    Scope all = {draft, .component = ALL_COMPONENTS};
    for (DraftBlock *block = in_scope(all, all.draft->blocks); block; block = in_scope(all, block + 1))
        block->included_passes = block->passes;
    uint32_t too_steep = find_slope(all, distortion_kept_at, -spare);
    cut_at(all, too_steep ? too_steep - 1 : 0);
}

static void choose_layers(Draft *draft, const Budget *budget)
{
    enum { LEAST_FIRST_LAYER = 64 };
    Scope all = {draft, .component = ALL_COMPONENTS};
    uint32_t last = draft->codestream.parameters.layers - 1;
    if (!last) return;
    double bytes = bytes_at(all, 0),
           octaves = MIN(portable_log2(MAX(bytes / LEAST_FIRST_LAYER, 1)) / last, 1);
    for (uint32_t layer = 0; layer < last; layer++) {
        double size = budget->layer_sizes ? budget->layer_sizes[layer]
                                          : bytes * portable_exp2(-octaves * (last - layer));
        draft->layer_slopes[layer] = find_slope(all, bytes_at, size);
    }
}

/* ---- Exact sizes */

static uint64_t size_in_file(Scope scope)
{
    const Draft *draft = scope.draft;
    if (scope.component == ALL_COMPONENTS) return draft->file_size;
    uint64_t size = 0;
    for (const DraftPart *part = draft->parts.items; part < draft->parts.items + draft->parts.count; part++) {
        const Resolution *first = part->tile->order[part->first].resolution;
        if (first->component == scope.component && first->index < scope.end_resolution) size += part->size;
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
static jet2k_status cut_to_cap(Scope scope, uint64_t cap, uint32_t *slope, jet2k_report *report)
{
    for (uint64_t size; (size = size_in_file(scope)) > cap;) {
        double bytes = bytes_at(scope, 0);
        if (*slope == STEEPEST) return jk_refuse_cap(scope.draft, cap, report);
        *slope = find_slope(scope, bytes_at, bytes - (double)(size - cap));
        cut_at(scope, *slope);
        TRY(jk_form_packets(scope.draft, report));
    }
    return JET2K_OK;
}

/* Adds to a layer the passes just under its slope, the steepest first, wherever they seem to fit. The last
 * layer includes more of them; an earlier one promotes those that are included. */
static void add_what_fits(Scope all, uint32_t layer, uint32_t slope, double room)
{
    enum { STEP = SLOPES_PER_OCTAVE / 8, STEPS = 32, HEADER_BYTES = 2, FIRST_HEADER_BYTES = 5 };
    bool is_last = layer + 1 == all.draft->codestream.parameters.layers;
    uint32_t least = slope;
    for (int i = 0; i < STEPS && room > HEADER_BYTES && least > STEP; i++) {
        least -= STEP;
        for (DraftBlock *block = in_scope(all, all.draft->blocks); block; block = in_scope(all, block + 1)) {
            unsigned have = passes_in_layers(NULL, block, layers_of(all.draft), layer + 1);
            if (have == block->passes || truncations_of(NULL, block)[have].slope < least) continue;
            unsigned passes = passes_down_to(NULL, block, truncations_of(NULL, block)[have].slope);
            uint32_t cost =
                size_of_passes(NULL, block, passes) - size_of_passes(NULL, block, have) +
                (have > passes_in_layers(NULL, block, layers_of(all.draft), layer) ? HEADER_BYTES
                                                                                   : FIRST_HEADER_BYTES);
            if (cost > room || (!is_last && passes > block->included_passes)) continue;
            room -= cost;
            if (is_last) block->included_passes = (uint8_t)passes;
            while (!is_last && have < passes) truncations_of(NULL, block)[have++].slope = slope;
        }
    }
}

/* The file without its packets of later layers. */
static double size_up_to_layer(const Draft *draft, uint32_t layer)
{
    uint64_t size = draft->file_size;
    for (const DraftTile *tile = draft->tiles; tile < draft->tiles + tile_count(&draft->codestream); tile++)
        for (size_t i = 0; i < tile->packet_count; i++)
            if (tile->order[i].layer > layer) size -= packet_size(draft, tile, i);
    return (double)size;
}

/* Filling the last layer may change the tag trees of the others by a little. */
static double room_in_layer(const Draft *draft, const double *sizes, uint32_t layer)
{
    enum { MARGIN = 4 };
    return sizes[layer] - MARGIN - size_up_to_layer(draft, layer);
}

/* Their sizes count the headers too. A layer that is smaller than those stays empty. */
static jet2k_status cut_layers(Scope all, const double *sizes, jet2k_report *report)
{
    Draft *draft = all.draft;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t layer = draft->codestream.parameters.layers - 1; layer--;) {
            uint32_t *slope = &draft->layer_slopes[layer], before = *slope;
            double room = room_in_layer(draft, sizes, layer);
            if (room < 0) *slope = find_slope(all, bytes_at, bytes_at(all, *slope) + room);
            *slope = MAX(*slope, slope[1]);
            changed |= *slope != before;
        }
        if (changed) TRY(jk_form_packets(draft, report));
    }
    return JET2K_OK;
}

static jet2k_status fit_layers(Scope all, const double *sizes, jet2k_report *report)
{
    Draft *draft = all.draft;
    TRY(cut_layers(all, sizes, report));
    for (uint32_t layer = 0; layer + 1 < draft->codestream.parameters.layers; layer++) {
        double room = room_in_layer(draft, sizes, layer);
        if (room < sizes[layer] / 128) continue;
        add_what_fits(all, layer, draft->layer_slopes[layer], room);
        TRY(jk_form_packets(draft, report));
    }
    return cut_layers(all, sizes, report);
}

jet2k_status jk_truncate_to_size(Draft *draft, const Budget *budget, jet2k_report *report)
{
    Scope all = {draft, .component = ALL_COMPONENTS};
    uint64_t cap = budget->file_size;
    uint32_t slope = cap ? find_slope(all, bytes_at, (double)cap) : 0;
    if (cap) cut_at(all, slope);
    choose_layers(draft, budget);
    TRY(jk_form_packets(draft, report));
    if (budget->layer_sizes) TRY(fit_layers(all, budget->layer_sizes, report));
    if (!cap) return JET2K_OK;

    TRY(cut_to_cap(all, cap, &slope, report));
    for (int round = 0; round < 2 && cap - draft->file_size > cap / 1024; round++) {
        add_what_fits(all, draft->codestream.parameters.layers - 1, slope, (double)(cap - draft->file_size));
        TRY(jk_form_packets(draft, report));
        TRY(cut_to_cap(all, cap, &(uint32_t){0}, report));
    }
    for (int c = 0; budget->component_size && c < (int)draft->codestream.parameters.component_count; c++)
        TRY(cut_to_cap((Scope){draft, c, budget->end_resolution}, budget->component_size, &(uint32_t){0},
                       report));
    return JET2K_OK;
}
