/* Turns blocks of one coder into blocks of the other that decode to the same samples. */
#ifndef JK_RECODER_H
#define JK_RECODER_H

#include "block/classic/classic.h"
#include "block/classic_encoder/classic_encoder.h"
#include "block/ht/ht.h"
#include "block/ht_encoder/ht_encoder.h"

typedef struct Recoders {
    const HtKernels *ht;
    const ClassicKernels *classic;
    const HtEncoderKernels *ht_encoder;
    const ClassicEncoderKernels *classic_encoder;
} Recoders;

/* It ends on the same pass of the same bit-plane as the block that it was made from, less `dropped_passes`.
 */
typedef struct RecodedBlock {
    const uint8_t *data;
    /* Where the bytes of each pass end. HT: the cleanup, and then the whole refinement segment for both of
     * the others. Classic: as CodedPass has them. */
    const uint32_t *ends;
    /* HT: 1 to 3. Classic: from its first plane that is not zero. 0 if every sample is zero. */
    uint8_t passes;
    /* The bit length of its largest magnitude, counted from the plane of its last cleanup pass. An HT
     * magnitude may be 2^planes, so this may be one more than an HT source had. */
    uint8_t planes;
    uint8_t dropped_passes; /* doubtful passes that lack bytes, which decoding leaves out too */
    bool damaged;           /* the source was; the result is sound */
    bool too_deep;          /* classic: it would need more than MAX_PLANES, so it has no passes */
} RecodedBlock;

typedef struct RecodingJob {
    const CodedBlock *blocks; /* a group of the other coder, as for decoding */
    int count;
    bool to_ht;
    uint8_t style; /* of the result. STYLE_CAUSAL must be as the blocks have it */
    bool measured; /* classic: every pass's end is wanted, for layers */
} RecodingJob;

/* Both HT kernels must have been initialised. */
size_t jk_recoder_scratch_size(const Recoders *coders, const RecodingJob *job);

/* The results lie in the scratch, which is aligned to a cache line and holds anything. */
void jk_recode_blocks(const Recoders *coders, const RecodingJob *job, RecodedBlock *out, void *scratch);

#endif
