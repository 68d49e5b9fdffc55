#include "block/classic/kernels.h"

size_t jk_classic_form_groups(const ClassicKernels *kernels, const CodedBlock *blocks, uint32_t *indices,
                              size_t count, unsigned parallelism, uint64_t *scratch, uint8_t *group_sizes)
{
    (void)kernels, (void)blocks, (void)indices, (void)scratch;
    size_t size = CLAMP(count / (4 * (size_t)MAX(parallelism, 1)), 1, GROUP_BLOCKS), groups = 0;
    for (size_t done = 0; done < count; done += size)
        group_sizes[groups++] = (uint8_t)MIN(size, count - done);
    return groups;
}

size_t jk_classic_scratch_size(const ClassicKernels *kernels, const CodedBlock *blocks, int count)
{
    return kernels->scalar->scratch_size(blocks, count);
}

void jk_classic_decode(const ClassicKernels *kernels, const CodedBlock *blocks, int count, DecodedBlock *out,
                       void *scratch)
{
    kernels->scalar->decode(blocks, count, out, scratch);
}
