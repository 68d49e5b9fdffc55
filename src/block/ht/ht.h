/* The HT block decoder of T.814. Preparing decodes MEL and VLC for a group of blocks and unstuffs their
 * MagSgn bits, and refining decodes SigProp and MagRef; the result is small and read-only. Cursors then turn
 * it into coefficients two rows at a time, straight into the wavelet's row buffers. */
#ifndef JK_HT_H
#define JK_HT_H

#include "block/block.h"

typedef struct HtKernels HtKernels;
extern const HtKernels jk_ht_kernels_portable, jk_ht_kernels_avx2, jk_ht_kernels_avx512, jk_ht_kernels_neon;

/* Builds the kernels' lookup tables on the first call. Required before any other call; thread-safe. */
void jk_ht_initialise(const HtKernels *kernels);

/* Refers to the group's storage only, so the coded bytes may go. */
typedef struct HtPrepared {
    const uint8_t *records, *magsgn;
    const uint8_t *refinement; /* NULL without such passes */
    uint32_t record_pitch, magsgn_bits;
    uint16_t width, height;
    uint8_t planes;
    bool has_magref;
    bool damaged; /* the segment is malformed, and reads as zeros */
} HtPrepared;

/* Sorts `count` indices into `blocks` and cuts them into groups of at most GROUP_BLOCKS. Blocks of like
 * shape keep their order, which is the order in which they will be read. Writes the groups' sizes and returns
 * their number. It reads neither `data` nor `segment_lengths`. `scratch` holds 2 * count words. */
size_t jk_ht_form_groups(const HtKernels *kernels, const CodedBlock *blocks, uint32_t *indices, size_t count,
                         uint64_t *scratch, uint8_t *group_sizes);

size_t jk_ht_storage_size(const CodedBlock *blocks, int count);
size_t jk_ht_scratch_size(const CodedBlock *blocks, int count);

/* Storage and scratch are aligned to a cache line and hold anything. A block without refinement passes may
 * be given fewer rows than it was coded with, if that is an even number. */
void jk_ht_prepare(const HtKernels *kernels, const CodedBlock *blocks, int count, HtPrepared *prepared,
                   void *storage, void *scratch);

/* The storage for refining, which is 0 if no block has more than one pass. */
size_t jk_ht_refinement_size(const CodedBlock *blocks, int count);

/* Adds the refinement passes to a prepared group. It takes storage of its own, and the same scratch. */
void jk_ht_refine(const HtKernels *kernels, const CodedBlock *blocks, int count, HtPrepared *prepared,
                  void *storage, void *scratch);

/* A block takes one cursor for every CURSOR_COLUMNS columns. */
enum { CURSOR_COLUMNS = 64 };
typedef struct HtCursor {
    _Alignas(CACHE_LINE) uint8_t state[2 * CACHE_LINE];
} HtCursor;

/* Starts reading a block into `rows`, and returns the number of cursors used. The integer types get the
 * cleanup pass's signed mu, and must hold 2^planes; float gets the samples of a DecodedBlock times half_step,
 * or +0. */
int jk_ht_open_cursors(HtCursor *cursors, const HtPrepared *block, CoefficientType type, void *rows,
                       float half_step);

/* Writes the next 2 * `quad_rows` rows of every block, starting `offset` bytes into its `rows`. It goes a
 * quad row at a time through the cursors in order, and skips a block that has ended. Zeros may be written
 * to the right of a block up to a multiple of CURSOR_COLUMNS, and to the row below an odd last one. Returns
 * false if a block is damaged; its mu still do not exceed 2^planes. */
bool jk_ht_read_rows(const HtKernels *kernels, HtCursor *cursors, int count, CoefficientType type,
                     int quad_rows, size_t offset, size_t pitch);

/* The bit-planes to size a DecodedBlock by: mu may equal 2^planes, and refinement adds one more. */
static inline int ht_decoded_planes(const CodedBlock *block)
{
    return block->planes + 1 + (block->passes > 1);
}

/* Decodes prepared and refined blocks into buffers, for the blocks that cursors cannot serve. The caller
 * sets out[i] but for `damaged`, with decoded_sample_size(ht_decoded_planes) and the pitch of jk_ht_pitch;
 * blocks whose `samples` is NULL are skipped. Scratch is as for jk_ht_prepare. */
void jk_ht_decode(const HtKernels *kernels, const HtPrepared *prepared, int count, DecodedBlock *out,
                  void *scratch);

/* In bytes. */
static inline uint32_t jk_ht_pitch(const CodedBlock *block, int sample_size)
{
    return (uint32_t)block->width * (uint32_t)sample_size;
}

#endif
