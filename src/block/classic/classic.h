/* The classic (MQ) block decoder of T.800 annexes C and D. */
#ifndef JK_CLASSIC_H
#define JK_CLASSIC_H

#include "block/block.h"
#include "block/classic/passes.h"

typedef struct ClassicKernels ClassicKernels;
extern const ClassicKernels jk_classic_kernels_portable, jk_classic_kernels_avx2, jk_classic_kernels_avx512,
    jk_classic_kernels_neon;

/* The bit-planes that a block's passes reach. */
static inline int classic_coded_planes(const CodedBlock *block) { return planes_reached(block->passes); }

static inline bool classic_last_symbol_is_whole(const CodedBlock *block)
{
    return last_symbol_is_whole(block->style, block->planes, block->passes);
}

/* Sorts `count` indices into `blocks` and cuts them into the groups that decode fastest, of at most
 * GROUP_BLOCKS each, the slowest first. `parallelism` threads are waiting for them. Writes the groups' sizes
 * and returns their number. It reads neither `data` nor `segment_lengths`. `scratch` holds 2 * count words.
 */
size_t jk_classic_form_groups(const ClassicKernels *kernels, const CodedBlock *blocks, uint32_t *indices,
                              size_t count, unsigned parallelism, uint64_t *scratch, uint8_t *group_sizes);

size_t jk_classic_scratch_size(const ClassicKernels *kernels, const CodedBlock *blocks, int count);

/* Decodes one group. The caller sets out[i] but for `damaged`, with decoded_sample_size(coded planes) and
 * the pitch of jk_classic_pitch. Scratch is aligned to a cache line and holds anything. */
void jk_classic_decode(const ClassicKernels *kernels, const CodedBlock *blocks, int count, DecodedBlock *out,
                       void *scratch);

/* In bytes. */
static inline uint32_t jk_classic_pitch(const CodedBlock *block, int sample_size)
{
    return (uint32_t)block->width * (uint32_t)sample_size;
}

#endif
