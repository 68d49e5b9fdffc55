/* Runs requests for JPEG files on the CPU. */
#ifndef JK_JPEG_H
#define JK_JPEG_H

#include "cpu/engine.h"
#include "jpeg/decoder.h"

/* As jk_run_requests. A picture takes one thread. */
void jk_run_jpeg_requests(Engine *engine, Request *requests, size_t count, unsigned most_threads,
                          Figures *figures);

/* As jk_survey_file. Only decoding a scan's codes tells where it should end. */
jet2k_status jk_survey_jpeg(const File *file, jet2k_structure *structure, jet2k_report *report);

enum { OPAQUE = -1 };

/* Which of a pixel's values a channel takes, once they are converted. */
static inline int pixel_value_of(const ViewChannel *channel)
{
    if (channel->opaque) return OPAQUE;
    return channel->converted != NOT_CONVERTED ? channel->converted : (int)channel->from.component;
}

static inline bool has_sources(const View *view, const int *sources, uint32_t count)
{
    bool same = view->shape.channel_count == count;
    for (uint32_t i = 0; same && i < count; i++) same = pixel_value_of(&view->channels[i]) == sources[i];
    return same;
}

/* How a request's channels are made from what libjpeg gives. */
typedef struct JpegRecipe {
    JpegJob job;
    uint32_t given;       /* channels in a pixel, or planes */
    bool in_order;        /* those are the request's channels */
    bool direct;          /* and have its layout and type */
    unsigned conversions; /* the CONVERT_ bits that libjpeg leaves to us */
} JpegRecipe;

JpegRecipe jk_choose_jpeg_recipe(const Request *request);

/* From `given`, which this changes, to the request's channels. Both have the same rows. */
void jk_arrange_jpeg_samples(const Engine *engine, const Request *request, const JpegRecipe *recipe,
                             const Raster *given, const Raster *channels);

#endif
