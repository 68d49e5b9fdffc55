/* Makes JPEG files for the tests of a device. It needs JK_HAVE_JPEG. */
#ifndef JK_JPEG_SAMPLE_H
#define JK_JPEG_SAMPLE_H

#include "jet2k.h"

typedef struct JpegSampling {
    uint8_t component_count;
    bool ycbcr;
    uint8_t step_x, step_y; /* of the chroma */
} JpegSampling;

/* Makes a baseline file of RGB pixels. *size is the room at `file`, and then what is used of it. */
jet2k_status jk_write_sample_jpeg(uint8_t *rgb, jet2k_size picture, JpegSampling sampling, uint8_t *file,
                                  size_t *size, jet2k_report *report);

#endif
