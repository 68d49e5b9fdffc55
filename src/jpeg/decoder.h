/* One pass down a JPEG file, for one thread. Samples are unsigned, in jpeg_sample_size() bytes. */
#ifndef JK_JPEG_DECODER_H
#define JK_JPEG_DECODER_H

#include "format/file.h"
#include "plan/surface.h"

/* Refuses, by name, what the libjpeg of this build cannot decode. */
jet2k_status jk_check_jpeg_support(const File *file, jet2k_report *report);

static inline int jpeg_sample_size(const File *file) { return file->codestream.components->bits > 8 ? 2 : 1; }

INLINE uint32_t load_level(const void *samples, int64_t i, int size)
{
    return size == 1 ? ((const uint8_t *)samples)[i] : ((const uint16_t *)samples)[i];
}

typedef enum {
    JPEG_PLANES, /* the components as they are stored, each at its own size */
    /* The others are interleaved and upsampled. */
    JPEG_COMPONENTS,
    JPEG_INKS, /* of four components, as CMYK with 0 for no ink */
    /* These are not for lossless files, and the last three only for 8 bits. */
    JPEG_LUMA,
    JPEG_RGB,
    JPEG_BGR,
    JPEG_RGBA,
    JPEG_BGRA,
} JpegOutput;

typedef struct JpegJob {
    const File *file;
    JpegOutput output;
    bool ycbcr; /* three components are that, and not RGB */
    uint32_t reduce;
    Rect window; /* reduced; planes ignore it */
} JpegJob;

typedef struct JpegDecoder JpegDecoder;

/* Reads all of a file that has several scans. `report` gets the findings of this call and all later ones:
 * damage is JET2K_PARTIAL there, and the calls still succeed and write every sample. Close the decoder
 * whether or not this succeeds; after a failure, do nothing else with it. */
jet2k_status jk_open_jpeg(JpegDecoder **opened, const JpegJob *job, jet2k_report *report);
void jk_close_jpeg(JpegDecoder *decoder); /* NULL is ignored */

/* Rows are decoded this many at a time. Bands that start and end at multiples of it are the fastest. */
int64_t jk_jpeg_band_height(const JpegDecoder *decoder);

/* Fills a raster for each component, unless its rect is empty. Rects must not start above the end of those
 * before. libjpeg writes straight into those that are whole rows, if they are whole blocks too. */
jet2k_status jk_read_jpeg_planes(JpegDecoder *decoder, const Raster *planes);

/* The same for the other outputs, whose rects have the window's width. */
jet2k_status jk_read_jpeg_pixels(JpegDecoder *decoder, const Raster *pixels);

/* Looks for damage in the rest of the file, and at its end. */
jet2k_status jk_finish_jpeg(JpegDecoder *decoder);
uint32_t jk_jpeg_scan_count(const JpegDecoder *decoder); /* so far */

#endif
