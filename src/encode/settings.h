/* From a caller's picture and options to the headers of a draft, and the goal for its quality or size. */
#ifndef JK_SETTINGS_H
#define JK_SETTINGS_H

#include "plan/surface.h"
#include "rate/steps.h"
#include "rate/truncation.h"

typedef struct Goal {
    StepRule steps; /* if they are fixed */
    double psnr, finest_qstep;
    const double *layer_psnrs; /* or NULL; of each layer but the last */
    Budget budget;
    uint64_t largest_cap; /* that a preset allows, or 0 */
    Rect interest;        /* on the reference grid */
    GuardBits guard;
} Goal;

/* Whether blocks can only be coded once all of them have been seen. */
static inline bool goal_needs_search(const Goal *goal) { return goal->psnr > 0 || goal->budget.file_size; }

/* Whether the file is decoded and compared with the source. */
static inline bool goal_needs_source(const Goal *goal) { return goal->psnr > 0 || goal->layer_psnrs; }

/* The draft's arena must be ready. */
jet2k_status jk_apply_settings(Draft *draft, Goal *goal, SampleNeeds *needs, const jet2k_picture *picture,
                               const jet2k_encode_options *options, jet2k_report *report);

/* ---- Its steps */

/* That the format, the progression, the division and the switches are known ones. */
jet2k_status jk_check_file_options(const jet2k_encode_options *options, jet2k_report *report);
jet2k_status jk_add_text_comment(Codestream *codestream, const char *text, jet2k_report *report);

/* describe_picture.c. `picture` is a copy, whose colour is guessed if it is unknown. */
jet2k_status jk_describe_picture(Codestream *codestream, SampleNeeds *needs, jet2k_picture *picture,
                                 jet2k_report *report);

/* presets.c: fills in a copy of the options, and sets what options cannot say. */
jet2k_status jk_apply_preset(Codestream *codestream, Goal *goal, jet2k_encode_options *options,
                             jet2k_report *report);

static inline bool format_is_ht(jet2k_format format)
{
    return format == JET2K_FORMAT_JPH || format == JET2K_FORMAT_JHC;
}

static inline bool format_has_boxes(jet2k_format format)
{
    return format == JET2K_FORMAT_JPH || format == JET2K_FORMAT_JP2;
}

static inline bool is_on(jet2k_switch option, bool by_default)
{
    return option ? option == JET2K_ON : by_default;
}

/* So large that it is mostly read in windows. */
static inline bool is_large(const Codestream *codestream)
{
    enum { LARGE_PICTURE = 4096 * 4096 };
    return rect_area(codestream->canvas) > LARGE_PICTURE;
}

static inline int loss_option_count(const jet2k_encode_options *o)
{
    return !!o->quality + (o->qstep != 0) + (o->psnr != 0) + !!o->size + (o->ratio != 0) + (o->bpp != 0);
}

static inline bool region_is_set(jet2k_region r) { return r.x || r.y || r.width || r.height; }

#endif
