/* One file on its way to another, without a wavelet. If the coder stays the same, a sound tile keeps its
 * packets, which stay in the source until they are written. Any other has its blocks recoded or copied into
 * the draft's spool, and gets new packets. */
#ifndef JK_RECODING_H
#define JK_RECODING_H

#include "cpu/engine.h"
#include "format/draft.h"

/* Where one thread puts a file's blocks. */
typedef struct Outlet {
    SpoolWriter coded;
    Arena truncations;
} Outlet;

typedef struct Recoding {
    Request request; /* for all of the source's components; it has the verdict */
    const jet2k_recode_options *options;
    bool to_ht, changes_coder;
    bool merges_layers; /* into one */

    Draft draft;
    uint32_t *source_columns, *source_rows; /* of the draft's tiles: a reduction may leave nothing of some */
    Outlet *outlets;                        /* by thread */
    unsigned outlet_count;
    uint32_t numbered_layers; /* that the draft has slopes for */

    /* What the threads find. */
    atomic_uint_least64_t packets, bookkeeping;
    atomic_bool had_packet_lengths;
    atomic_bool needs_guard_bit; /* a block has one plane more than its band */
} Recoding;

static inline const Codestream *source_of(const Recoding *recoding)
{
    return &recoding->request.file->codestream;
}

/* recoding.c. Whatever happens after this, jk_close_recoding must follow; it gives the verdict. */
void jk_start_recoding(Recoding *recoding, Memory *memory, const jet2k_recode_options *options, bool streams);
/* Makes the main header and the boxes, once the request has its window. `coder` is the source's. */
jet2k_status jk_open_recoding(Recoding *recoding, jet2k_coder coder);
/* waves.c: makes the tiles of those that have not failed. `watch` is the caller's, and gets all the figures.
 */
void jk_recode_tiles(Engine *engine, Recoding *recodings, size_t count, unsigned threads, Stopwatch *watch);
/* For an output in the host's memory. */
jet2k_status jk_write_recoding(Recoding *recoding, jet2k_output *output);
void jk_close_recoding(Recoding *recoding, jet2k_report *report);

#endif
