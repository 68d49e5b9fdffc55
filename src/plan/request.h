/* One window of one file, checked, and where its samples go. */
#ifndef JK_REQUEST_H
#define JK_REQUEST_H

#include "plan/picture.h"

static inline SampleRange view_channel_range(const ViewChannel *channel)
{
    SampleRange range = sample_range(channel->from.bits, channel->from.is_signed);
    if (channel->opaque) range.low = range.high;
    return range;
}

/* A component on its way out of the wavelet. */
typedef struct Target {
    uint32_t component;
    SampleRange range;
    uint8_t ratio_x, ratio_y; /* pixels to a sample */
} Target;

/* Usually the targets are the view's channels, and go straight to their place. A view that needs a palette, a
 * colour conversion or upsampling is `rendered`: its targets are planes of centred values, a strip at a time.
 */
typedef struct Request {
    File *file;
    Arena arena;
    View view;
    Rect window; /* on the reference grid, reduced */
    uint32_t reduce, layers;
    bool strict, keep_transformed;

    Packing packing;
    Raster *rasters;                /* one for each channel, unless there is a sink */
    const jet2k_sink *sink;         /* or NULL */
    const jet2k_surface *on_device; /* the surface, if the rasters are not in host memory */

    bool rendered;
    Packing target_packing;
    Target *targets;
    uint32_t target_count;
    uint32_t *target_of_component; /* if rendered */

    Monitor monitor;
    jet2k_report report;
    atomic_bool failed;
} Request;

/* Whatever happens after this, jk_finish_request must follow. */
void jk_start_request(Request *request, Memory *memory);
jet2k_status jk_choose_window(Request *request, File *file, const Picture *picture,
                              const jet2k_decode_options *options);
jet2k_status jk_bind_surface(Request *request, const jet2k_surface *surface);
jet2k_status jk_bind_sink(Request *request, const jet2k_sink *sink);
/* Gives the verdict, in `report` too if that is not NULL. */
jet2k_status jk_finish_request(Request *request, jet2k_report *report);

/* Adds a finding from any thread. */
void jk_tell_request(Request *request, const jet2k_report *finding);
void jk_report_damaged_block(Request *request);
/* Before more of its work: whether it has failed, which it does now if the call is cancelled. */
bool jk_request_stops(Request *request);

static inline bool request_is_staged(const Request *request) { return request->rendered || request->sink; }

/* The samples that a channel has in `grid`, a part of the window. */
static inline Rect channel_rect(const Request *request, uint32_t channel, Rect grid)
{
    const ViewChannel *c = &request->view.channels[channel];
    return rect_subsampled(grid, c->step_x, c->step_y);
}

/* Decides how the components reach the channels, once the packing is known. JPEG has no targets. */
jet2k_status jk_choose_targets(Request *request);

/* The samples of a target that `grid` needs. */
Rect jk_target_rect(const Request *request, const Target *target, Rect grid);

/* The columns and rows of the tiles that hold them, for all targets. */
Rect jk_tiles_needed(const Request *request, Rect grid);

#endif
