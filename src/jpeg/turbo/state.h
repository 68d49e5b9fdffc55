/* A decoder on libjpeg-turbo, whose errors jump back to whichever call of jpeg/decoder.h is running. */
#ifndef JK_JPEG_STATE_H
#define JK_JPEG_STATE_H

#include "jpeg/decoder.h"

#include <setjmp.h>
#include <stdio.h>

#undef GLOBAL /* libjpeg has its own */
#undef LOCAL
#include <jpeglib.h>

#include <jerror.h>

#define HAS_DEEP_AND_LOSSLESS (LIBJPEG_TURBO_VERSION_NUMBER >= 3000000)

enum { MOST_BAND_ROWS = MAX_SAMP_FACTOR * DCTSIZE };

/* A band of one component, as libjpeg gives it. To spare upsampling, it reduces subsampled ones less. */
typedef struct PlaneBand {
    uint8_t *data;
    size_t pitch, stride;
    int64_t padded_width, height; /* of the band, in the component's samples */
    int step_x, step_y;           /* libjpeg's samples to one of those */
    int averaged;                 /* and how many of them, each way, make it */
} PlaneBand;

struct JpegDecoder {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr input;
    struct jpeg_progress_mgr scan_progress, row_progress;
    jmp_buf escape;

    JpegJob job;
    jet2k_report *report;
    jet2k_report failure; /* why it jumped */
    Arena arena;
    int sample_size;
    uint64_t pixels_at_last_look; /* for a cancellation */

    Reader reader;
    uint64_t position, end; /* of the bytes that libjpeg has not been given */
    uint64_t sound_end;     /* of those that the scans have taken without an error; 0 before the first */
    bool in_tables, ran_out;
    bool scanned[MAX_COMPONENTS];

    uint8_t *spare_rows; /* a band of them, for pixels that are not all wanted */
    size_t spare_pitch;
    int64_t first_column; /* that libjpeg gives */

    PlaneBand bands[JPEG_MAX_COMPONENTS];
    int64_t bands_read;
};

static inline JpegDecoder *decoder_of(void *jpeg) { return jpeg; }

/* Starts a call that uses libjpeg, and makes it return if that fails. */
#define CATCH_FAILURE(decoder)                                       \
    do {                                                             \
        if (setjmp((decoder)->escape)) {                             \
            jk_merge_report((decoder)->report, &(decoder)->failure); \
            return failure_of(&(decoder)->failure);                  \
        }                                                            \
    } while (0)

/* findings.c */
void jk_watch_jpeg(JpegDecoder *decoder);
_Noreturn void jk_abandon_jpeg(JpegDecoder *decoder); /* `failure` says why */
void jk_abandon_jpeg_if_cancelled(JpegDecoder *decoder);
void jk_note_jpeg_damage(JpegDecoder *decoder, const char *cause);
void jk_check_jpeg_scans(JpegDecoder *decoder); /* once several have all been read */
void jk_check_jpeg_end(JpegDecoder *decoder);

/* resources.c */
void jk_supply_jpeg(JpegDecoder *decoder);
void *jk_take_for_jpeg(JpegDecoder *decoder, uint64_t size); /* aligned to a cache line */

static inline uint64_t bytes_taken(const JpegDecoder *decoder)
{
    return decoder->ran_out ? decoder->end : decoder->position - decoder->input.bytes_in_buffer;
}

/* pixels.c */
void jk_start_jpeg_pixels(JpegDecoder *decoder);
void jk_read_jpeg_rows(JpegDecoder *decoder, uint8_t *first, size_t pitch, int64_t count);
void jk_skip_jpeg_rows(JpegDecoder *decoder, int64_t next_row);

/* planes.c */
void jk_start_jpeg_planes(JpegDecoder *decoder);
void jk_skip_jpeg_band(JpegDecoder *decoder);

#endif
