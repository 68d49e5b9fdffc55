/* What the public encoding calls share. */
#ifndef JK_ENCODING_H
#define JK_ENCODING_H

#include "api/objects.h"
#include "gpu/encode/steps.h"

/* What every call does around its work. Rate control must round the same way whatever the caller has set. */
typedef struct Visit {
    uint64_t start, span; /* the first is 0 unless profiling */
    uint32_t float_mode;
} Visit;

static inline Visit begin_visit(jet2k_context *context)
{
    jk_enter_context(context);
    return (Visit){profiler_is_on(&context->profiler) ? jk_now() : 0, begin_span(&context->engine.trace),
                   jk_enter_float_mode()};
}

static inline void end_visit(jet2k_context *context, Visit visit, Figures *figures)
{
    jk_leave_float_mode(visit.float_mode);
    end_span(&context->engine.trace, "encode", visit.span);
    if (visit.start) figures->of[TIME_WALL] += jk_now() - visit.start;
}

static inline jet2k_status check_device_output(const jet2k_output *output, jet2k_report *report)
{
    REQUIRE_ARGUMENT(!names_a_gpu(output->residency) || (output->data && !output->write), report,
                     "an output on a device needs `data` and `capacity`, and no callback");
    return JET2K_OK;
}

static inline jet2k_status check_picture_limits(const jet2k_context *context, const jet2k_picture *picture,
                                                jet2k_report *report)
{
    const Limits *limits = &context->limits;
    TRY(jk_check_limit(limits, LIMIT_PIXELS, "the picture has", (uint64_t)picture->width * picture->height,
                       report));
    if (picture->channel_count > MAX_COMPONENTS)
        return JET2K_OK; /* which no limit allows: a wrong argument */
    return jk_check_limit(limits, LIMIT_COMPONENTS, "the picture has", picture->channel_count, report);
}

/* Decides where the item is encoded, and finds and tests that device. A failure is in the item's report. */
jet2k_status jk_route_encoding(Router *router, jet2k_context *context, jet2k_encode_item *item,
                               Routing *route);
void jk_record_encoding(jet2k_context *context, const Routing *route, Outcome outcome, Figures *figures);

/* As jk_encode_surface and jk_finish_encoding, for the CPU's work on memory that may be on `gpu`. */
jet2k_status jk_encode_any_surface(Encoder *encoder, Gpu *gpu, const jet2k_surface *surface,
                                   jet2k_report *report);
jet2k_status jk_finish_to_any_output(Encoder *encoder, Gpu *gpu, jet2k_output *output, jet2k_report *report);
/* Moves a file that the library has allocated to an output on `gpu`. */
jet2k_status jk_upload_file(Gpu *gpu, jet2k_output *file, jet2k_output *output, Stopwatch *watch,
                            jet2k_report *report);

/* Leaves an item that uses a GPU as it is, with no status and no output, for the second call. */
void jk_recode_jpeg(jet2k_image *image, jet2k_recode_item *item, uint32_t threads);
void jk_recode_remaining_jpegs(jet2k_context *context, jet2k_recode_item *items, size_t count,
                               uint32_t threads);

#endif
