/* The classic (MQ) block encoder of T.800 annexes C and D. */
#ifndef JK_CLASSIC_ENCODER_H
#define JK_CLASSIC_ENCODER_H

#include "block/block.h"
#include "block/classic_encoder/counters.h"

typedef struct ClassicEncoderKernels ClassicEncoderKernels;
extern const ClassicEncoderKernels jk_classic_encoder_kernels_portable, jk_classic_encoder_kernels_avx2,
    jk_classic_encoder_kernels_avx512, jk_classic_encoder_kernels_neon;

enum { MAX_CLASSIC_PASSES = 3 * MAX_PLANES - 2 };

typedef struct CodedPass {
    /* The block's first `end` bytes decode every pass up to this one, and do not end in 0xFF. It never falls
     * from one pass to the next. Where the pass ends a segment, it is exactly where that segment ends. */
    uint32_t end;
    /* How far the pass lowers the squared error of midpoint reconstruction, in 2^-GAIN_FRACTION_BITS of the
     * square of its plane's weight. It is estimated from a few bits below that plane, and may be negative. */
    int32_t gain;
} CodedPass;

typedef struct ClassicJob {
    BlockSamples in;
    uint8_t orientation, style;
    uint8_t planes;   /* the bit length of the largest magnitude: at least 1 */
    uint8_t passes;   /* how many to code: 1 to 3 * planes - 2. The coder is flushed after the last */
    bool exact;       /* the samples are whole, not rounded down, and come back exactly at plane 0 */
    bool measured;    /* gains and every pass's end are wanted; otherwise only the ends of segments are set */
    uint64_t *counts; /* by ClassicCounter, to be added to; or NULL */

    /* The results, which lie in the scratch. The block's size is the end of its last pass. */
    const uint8_t *data;
    const CodedPass *coded_passes;
} ClassicJob;

/* Jobs of like cost should share a call. Sorting by this, which reads no samples, brings them together. */
static inline uint32_t classic_job_cost(const ClassicJob *job)
{
    return (uint32_t)job->in.width * job->in.height * job->passes;
}

size_t jk_classic_encoder_scratch_size(const ClassicEncoderKernels *kernels, const ClassicJob *jobs,
                                       int count);

/* Encodes up to GROUP_BLOCKS jobs. A job's results depend neither on the instruction set nor on the other
 * jobs. Scratch is aligned to a cache line and holds anything. */
void jk_classic_encode(const ClassicEncoderKernels *kernels, ClassicJob *jobs, int count, void *scratch);

#endif
