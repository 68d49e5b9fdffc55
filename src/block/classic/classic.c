/* Hands each group to the decoder that is faster for it. */
#include "block/classic/cost.h"

static const ClassicDecoder *choose_decoder(const ClassicKernels *kernels, const CodedBlock *blocks,
                                            int count)
{
    Estimate estimate;
    clear_estimate(&estimate);
    for (int i = 0; i < count; i++) {
        if (blocks[i].doubtful_passes) return kernels->scalar;
        add_to_estimate(&estimate, &blocks[i]);
    }
    return lanes_are_faster(kernels, &estimate) ? kernels->lanes : kernels->scalar;
}

size_t jk_classic_scratch_size(const ClassicKernels *kernels, const CodedBlock *blocks, int count)
{
    size_t size = 0;
    for (int first = 0; first < count; first += kernels->group_blocks) {
        int taken = MIN(count - first, kernels->group_blocks);
        size_t needed = choose_decoder(kernels, blocks + first, taken)->scratch_size(blocks + first, taken);
        size = MAX(size, needed);
    }
    return size;
}

void jk_classic_decode(const ClassicKernels *kernels, const CodedBlock *blocks, int count, DecodedBlock *out,
                       void *scratch)
{
    for (int first = 0; first < count; first += kernels->group_blocks) {
        int taken = MIN(count - first, kernels->group_blocks);
        choose_decoder(kernels, blocks + first, taken)->decode(blocks + first, taken, out + first, scratch);
    }
}
