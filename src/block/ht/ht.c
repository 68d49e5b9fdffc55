/* The entry points of the HT decoder that need no particular instruction set. */
#include "block/ht/kernels.h"

#include <pthread.h>

void jk_ht_initialise(const HtKernels *kernels)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, jk_ht_build_codes);
    kernels->initialise();
}

size_t jk_ht_storage_size(const CodedBlock *blocks, int count)
{
    RecordLayout layout = record_layout(blocks, count);
    size_t magsgn = MAGSGN_SLACK;
    for (int i = 0; i < count; i++) magsgn += MIN(blocks[i].size, MAGSGN_LONGEST) + MAGSGN_ONES;
    return align_up(layout.quad_rows * layout.pitch + MAX(magsgn, RECORD_STEP_BLOCKS * layout.stride),
                    CACHE_LINE);
}

static bool any_is_refined(const CodedBlock *blocks, int count)
{
    while (count && blocks[count - 1].passes == 1) count--;
    return count;
}

size_t jk_ht_refinement_size(const CodedBlock *blocks, int count)
{
    if (!any_is_refined(blocks, count)) return 0;
    RecordLayout layout = record_layout(blocks, count);
    return align_up(ceil_div(layout.quad_rows, 2) * layout.pitch + CURSOR_COLUMNS, CACHE_LINE);
}

size_t jk_ht_scratch_size(const CodedBlock *blocks, int count)
{
    return any_is_refined(blocks, count) ? REFINING_SCRATCH_SIZE : SCRATCH_SIZE;
}

void jk_ht_prepare(const HtKernels *kernels, const CodedBlock *blocks, int count, HtPrepared *prepared,
                   void *storage, void *scratch)
{
    kernels->prepare(blocks, count, prepared, storage, scratch);
}

void jk_ht_refine(const HtKernels *kernels, const CodedBlock *blocks, int count, HtPrepared *prepared,
                  void *storage, void *scratch)
{
    if (any_is_refined(blocks, count)) kernels->refine(blocks, count, prepared, storage, scratch);
}

int jk_ht_open_reader(HtCursor *cursors, const HtPrepared *block, SampleFormat format, void *rows,
                      float half_step)
{
    Reader *reader = (Reader *)cursors;
    bool refined = block->refinement && counts_halves(format);
    int limit = block->planes + 1, spare_bits = 1 + counts_halves(format) + refined;
    int used = cursors_for(block->width);
    reader->records = block->records;
    reader->magsgn = block->magsgn;
    reader->refinement = block->refinement;
    reader->refined_base = refined ? REFINED_BASE - block->has_magref : 0;
    reader->refinement_shift = 0;
    reader->rows = rows;
    reader->record_pitch = block->record_pitch;
    reader->position = 0;
    reader->end = block->magsgn_bits + 8 * MAGSGN_ONES;
    reader->half_step = half_step;
    reader->byte_limit = MIN(limit, 8 - spare_bits) * 0x01010101U;
    reader->word_limit = MIN(limit, 16 - spare_bits) * 0x01010101U;
    reader->width = block->width;
    reader->quad_rows_left = quads_in(block->height);
    reader->limit = limit;
    reader->before_kappas = 0;
    for (int i = 0; i < used; i++) memset(reader->kappas + i * CURSOR_COLUMNS, LOWEST_KAPPA, CURSOR_COLUMNS);
    if (block->damaged) abandon(reader);
    return used;
}

int jk_ht_open_cursors(HtCursor *cursors, const HtPrepared *block, CoefficientType type, void *rows,
                       float half_step)
{
    return jk_ht_open_reader(cursors, block, (SampleFormat)type, rows, half_step);
}

bool jk_ht_read_rows(const HtKernels *kernels, HtCursor *cursors, int count, CoefficientType type,
                     int quad_rows, size_t offset, size_t pitch)
{
    return kernels->read_rows(cursors, count, (SampleFormat)type, quad_rows, offset, pitch);
}

void jk_ht_decode(const HtKernels *kernels, const HtPrepared *prepared, int count, DecodedBlock *out,
                  void *scratch)
{
    kernels->decode(prepared, count, out, scratch);
}
