/* The jobs of the kernels that decode blocks. Shared by the hosts and the devices. */
#ifndef JK_BLOCK_JOBS_H
#define JK_BLOCK_JOBS_H

#include "base/coding.h"

/* Bytes of any value that can be read after a block's own. */
enum { UPLOAD_PADDING = 8 };

/* The sizes and counts are those of a CodedBlock. Places are offsets in bytes. */
typedef struct DeviceBlock {
    /* In the upload, at a multiple of four: `segment_count` lengths as uint32_t, then the segments. For
     * place_blocks, the rows of a DecodedBlock without padding. */
    uint32_t data;
    uint32_t scratch; /* in the work buffer, at a multiple of 16; holds anything */
    uint32_t status;  /* the word there that says that the block's piece is damaged */

    /* The samples that are wanted, and the place in the work buffer of the first. All must be written. */
    uint32_t out, pitch;
    uint16_t x0, y0, x1, y1;
    float half_step;
    uint8_t type; /* a CoefficientType, but never COEFFICIENT_I16 */
    uint8_t shift, roi_shift;

    uint8_t segment_count, planes, passes, style, orientation, doubtful_passes;
    uint8_t sample_size; /* decoded_sample_size */
    uint16_t width, height;
    uint16_t unused;
} DeviceBlock;

INLINE uint32_t ht_record_pitch(uint32_t width) { return (width + 3) & ~3U; }
INLINE uint32_t ht_records_size(uint32_t width, uint32_t height)
{
    return ht_record_pitch(width) * ((height + 1) / 2);
}

/* Records, then what refinement adds: a byte for each column of each stripe. */
INLINE uint32_t ht_scratch_size(uint32_t width, uint32_t height, uint32_t passes)
{
    return ht_records_size(width, height) + (passes > 1 ? ht_record_pitch(width) * ((height + 3) / 4) : 0);
}

#endif
