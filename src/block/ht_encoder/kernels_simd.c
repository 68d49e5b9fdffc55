/* Each instruction set's encoder. steps.h describes the one that uses vectors. */
#include "block/ht_encoder/refinement.h"

#ifdef JK_ISA_PORTABLE
const HtEncoderKernels jk_ht_encoder_kernels_portable = {NULL, jk_ht_encode_scalar, jk_ht_refinement};
#else
#include "block/ht_encoder/quads.h"

#include <pthread.h>

typedef struct Scratch {
    Quads quads;
    Steps steps;
    FieldSpace fields;
    Streams streams;
} Scratch;
_Static_assert(sizeof(Scratch) <= HT_ENCODER_SCRATCH, "the scratch is too small");

/* Returns the planes, as copy_samples does. */
INLINE int read_at_size(const BlockSamples *block, int size, Scratch *scratch)
{
    Steps *steps = &scratch->steps;
    Layout layout = layout_of(block);
    int planes = block->sample_size == 2 ? copy_samples(block, layout, 2, size, steps->samples)
                                         : copy_samples(block, layout, 4, size, steps->samples);
    if (planes <= 0) return planes;
    steps->sample_size = size;
    steps->planes = planes;
    mark_edges(&scratch->quads, layout);
    sum_up_quads(steps, layout, size, &scratch->quads);
    return planes;
}

static NOINLINE int read_bytes(const BlockSamples *block, Scratch *scratch)
{
    return read_at_size(block, 1, scratch);
}
static NOINLINE int read_words(const BlockSamples *block, Scratch *scratch)
{
    return read_at_size(block, 2, scratch);
}
static NOINLINE int read_dwords(const BlockSamples *block, Scratch *scratch)
{
    return read_at_size(block, 4, scratch);
}

static int read_block(const BlockSamples *block, Scratch *scratch)
{
    if (block->sample_size == 8) return TOO_LARGE;
    int planes = read_bytes(block, scratch);
    if (planes == TOO_LARGE) planes = read_words(block, scratch);
    if (planes == TOO_LARGE) planes = read_dwords(block, scratch);
    return planes;
}

static size_t encode(const BlockSamples *block, uint8_t *out, int *planes, void *memory)
{
    Scratch *scratch = memory;
    *planes = read_block(block, scratch);
    if (*planes == TOO_LARGE) return jk_ht_encode_scalar(block, out, planes, memory);
    if (!*planes) return 0;
    bound_quads(&scratch->steps, &scratch->quads, layout_of(block), &scratch->streams);
    jk_ht_find_codewords(&scratch->steps);
    jk_ht_pack_fields(&scratch->steps, &scratch->fields, &scratch->streams);
    return FOR_THIS_ISA(jk_ht_write_segment)(&scratch->streams, out);
}

static void initialise(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, jk_ht_build_step_tables);
}

const HtEncoderKernels FOR_THIS_ISA(jk_ht_encoder_kernels) = {initialise, encode, jk_ht_refinement};
#endif
