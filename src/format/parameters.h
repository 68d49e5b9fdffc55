/* Coding parameters: the markers that the main header sets and a tile may override. */
#ifndef JK_PARAMETERS_H
#define JK_PARAMETERS_H

#include "base/coding.h"
#include "base/common.h"
#include "format/markers.h"

enum { MAX_LEVELS = 32, MAX_BANDS = 3 * MAX_LEVELS + 1, MAX_COMPONENTS = 16384, MOST_GUARD_BITS = 7 };

/* The flags of COD and COC, and the kinds of QCD and QCC. */
enum { HAS_PRECINCTS = 1, HAS_SOP = 2, HAS_EPH = 4, MOVED_PARTITIONS = 8 | 16 };
enum { QUANTISATION_NONE, QUANTISATION_DERIVED, QUANTISATION_EXPOUNDED };

typedef struct CodingStyle {
    uint8_t levels;
    uint8_t block_log2_width, block_log2_height, block_style;
    bool reversible, has_precincts;
    uint8_t precinct_log2[MAX_LEVELS + 1]; /* by resolution: height << 4 | width */
} CodingStyle;

typedef struct Quantisation {
    uint8_t guard_bits, step_count;
    bool derived;
    uint16_t steps[MAX_BANDS]; /* exponent << 11 | mantissa */
} Quantisation;

/* Which marker set a value. A later one in this list wins, whatever the order in the file. */
typedef enum { RANK_NONE, RANK_MAIN, RANK_MAIN_COMPONENT, RANK_TILE, RANK_TILE_COMPONENT } Rank;

typedef struct ComponentParameters {
    const CodingStyle *style;
    const Quantisation *quantisation;
    uint8_t style_rank, quantisation_rank;
    uint8_t roi_shift;
} ComponentParameters;

/* One progression: its packets are those in these ranges that no earlier one had. */
typedef struct Volume {
    struct Volume *next;
    uint32_t first_resolution, end_resolution, first_component, end_component, end_layer;
    jet2k_progression order;
} Volume;

/* A tile starts from a copy of the main header's with `of_tile` set. */
typedef struct Parameters {
    uint32_t component_count, layers;
    jet2k_progression order;
    bool component_transform, start_of_packet_markers, end_of_header_markers;
    bool of_tile, owns_components;
    ComponentParameters *components;
    CodingStyle *own_style; /* these two are from this header's COD and QCD markers, if it has had any */
    Quantisation *own_quantisation;
    Volume *volumes, *last_own_volume; /* from POC markers */
    uint64_t volume_count;             /* with those that were replaced */
} Parameters;

/* Applies COD, COC, QCD, QCC, RGN or POC, and ignores any other segment. */
jet2k_status jk_apply_marker(Parameters *parameters, Segment *segment, Arena *arena, jet2k_report *report);

/* Checks what only a whole header can tell. */
jet2k_status jk_check_parameters(const Parameters *parameters, jet2k_report *report);

static inline unsigned fewest_levels(const Parameters *parameters)
{
    unsigned levels = MAX_LEVELS;
    for (uint32_t c = 0; c < parameters->component_count; c++)
        levels = MIN(levels, parameters->components[c].style->levels);
    return levels;
}

/* As the QCD marker counts. */
static inline int band_index(int resolution, Orientation orientation)
{
    return resolution ? 3 * (resolution - 1) + (int)orientation : 0;
}

/* The log2 of a band's nominal gain. */
static inline int band_gain_bits(Orientation orientation) { return ((int)orientation + 1) / 2; }

typedef struct BandQuantiser {
    int planes; /* Mb, with the ROI shift */
    int exponent, mantissa;
} BandQuantiser;

static inline BandQuantiser band_quantiser(const ComponentParameters *component, int resolution,
                                           Orientation orientation)
{
    const Quantisation *q = component->quantisation;
    int step = q->steps[q->derived ? 0 : band_index(resolution, orientation)];
    int exponent = (step >> 11) - (q->derived && resolution ? resolution - 1 : 0);
    exponent = MAX(exponent, 0);
    return (BandQuantiser){q->guard_bits + exponent - 1 + component->roi_shift, exponent, step & 0x7FF};
}

#endif
