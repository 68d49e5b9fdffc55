/* What the block coders take and give. */
#ifndef JK_BLOCK_H
#define JK_BLOCK_H

#include "base/coding.h"
#include "base/common.h"

enum {
    GROUP_BLOCKS = 64,  /* the most blocks that a decoder takes at once */
    BLOCK_PADDING = 64, /* readable bytes, of any value, on both sides of a block's data */
};

/* The sizes and counts here are validated; the bytes are not. */
typedef struct CodedBlock {
    const uint8_t *data;             /* the codeword segments, one after another */
    const uint32_t *segment_lengths; /* classic: cut by classic_pass_ends_segment; HT: cleanup, refinement */
    uint32_t size;                   /* their sum */
    uint16_t width, height;
    uint8_t segment_count;
    uint8_t planes; /* 1 to MAX_PLANES. Classic: Mb - zero planes. HT: S + 1, those of the cleanup pass */
    uint8_t passes; /* classic: 1 to 3 * planes - 2. HT: 1 to 3, and 1 if there are no refinement bytes */
    uint8_t style;
    uint8_t orientation;
    uint8_t doubtful_passes; /* classic: the last ones, where the file ends among their bytes */
} CodedBlock;

/* A decoded block, before dequantisation. Each sample is 0 or +-(2 * magnitude + 1), counted in halves of
 * the lowest bit-plane that any of the block's passes reaches, so the midpoint is included. A sample that
 * the passes left one plane coarser is twice that. */
typedef struct DecodedBlock {
    void *samples;          /* signed integers, row by row */
    uint32_t pitch;         /* in bytes */
    uint8_t sample_size;    /* 2, 4 or 8 */
    bool damaged;           /* set by the decoder; the samples are then its best guess, and still in range */
    uint8_t dropped_passes; /* of the doubtful ones; left alone if there are none to drop */
} DecodedBlock;

/* A decoder may write this far past the last row of a DecodedBlock. */
enum { DECODED_BLOCK_SLACK = 64 };

/* The narrowest sample_size for a block whose passes reach `planes` bit-planes. */
static inline int decoded_sample_size(int planes) { return planes <= 14 ? 2 : planes <= 30 ? 4 : 8; }

/* A block to be encoded: quantised coefficients whose magnitudes are under 2^(8 * sample_size - 1) and
 * 2^MAX_PLANES. They are never written. SAMPLES_SLACK bytes of any value can be read past the end of each
 * row; neither the address nor the pitch is aligned beyond the sample size. */
typedef struct BlockSamples {
    const void *samples;
    uint32_t pitch; /* in bytes */
    uint16_t width, height;
    uint8_t sample_size; /* 2, 4 or 8 */
} BlockSamples;

enum { SAMPLES_SLACK = 256 };

#endif
