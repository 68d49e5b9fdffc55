/* The jobs of the kernels between bands and samples. Shared by the hosts and the devices. Each starts with
 * the first of the warps that it takes. A place is an offset in bytes: in the work buffer, unless it says. */
#ifndef JK_SAMPLE_JOBS_H
#define JK_SAMPLE_JOBS_H

#include "gpu/kernels/launch.h"
#include "transform/colour.h"

enum { JOB_CHANNELS = 4 };

enum { GAP_WARP_WORDS = 8192 };

typedef struct GapJob {
    uint32_t first_warp, start, words;
} GapJob;

/* Where the samples of a channel go. */
typedef struct Destination {
    int64_t first; /* in the surface */
    uint64_t pitch;
    SampleRange range;
    int32_t source; /* which of the job's inputs or converted colours; negative for none */
} Destination;

/* ---- The wavelet */

/* One level. Coordinates are those of its output, less twice the origin of its stored bands. */
typedef struct LevelShape {
    int32_t x0, y0, x1, y1;           /* what is wanted */
    int32_t left, top, right, bottom; /* the first and last that exist, or else somewhere well outside */
    uint32_t band_width, band_height; /* that are stored */
    uint32_t warps_across, warp_row_pairs;
    uint32_t type; /* a CoefficientType, but never COEFFICIENT_I16 */
} LevelShape;

/* The pairs of columns that a warp gives. Its other lanes hold their neighbours. */
INLINE uint32_t warp_column_pairs(CoefficientType type) { return WARP_LANES - (uint32_t)lifting_steps(type); }

/* Four planes, in the order of Orientation. Without a wavelet, one plane of the wanted samples. */
typedef struct Bands {
    uint32_t first, pitch;
    uint32_t band_size; /* 0 without a wavelet */
} Bands;

typedef struct LiftJob {
    uint32_t first_warp;
    LevelShape shape;
    Bands bands;
    uint32_t out, out_pitch;
} LiftJob;

typedef struct StoreJob {
    uint32_t first_warp;
    LevelShape shape;
    Bands inputs[JOB_CHANNELS];
    uint32_t input_count, transform;
    uint32_t sample_size, stride;
    Destination channels[JOB_CHANNELS];
} StoreJob;

/* ---- Rendering */

enum { RENDER_WARP_COLUMNS = 128, RENDER_WARP_ROWS = 16 };

/* A plane of centred values. Pixel x has sample max(x + phase_x, 0) / ratio_x. */
typedef struct RenderSource {
    uint32_t first, pitch;
    int32_t phase_x, phase_y, ratio_x, ratio_y;
    uint32_t palette; /* in the upload */
    PaletteRule rule; /* with no entries if there is none */
} RenderSource;

typedef struct RenderJob {
    uint32_t first_warp, width, height;
    uint32_t plane_sample_size, sample_size, stride;
    uint32_t channel_count, colour_count;
    Destination channels[JOB_CHANNELS]; /* one that is no converted colour comes from `others` */
    RenderSource colours[4], others[JOB_CHANNELS];
    ColourRule conversion;
} RenderJob;

#endif
