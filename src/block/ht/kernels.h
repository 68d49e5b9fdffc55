/* What the HT decoder's baseline code and its per-instruction-set kernels share. */
#ifndef JK_HT_KERNELS_H
#define JK_HT_KERNELS_H

#include "block/ht/codes.h"
#include "block/ht/ht.h"

static inline int quads_in(int samples) { return (samples + 1) / 2; }

/* A group's storage holds records, a quad row of every block at a time as they will be read, then each
 * block's MagSgn bits. */
enum {
    RECORD_STEP = 16,        /* records are written this many columns at a time, */
    RECORD_STEP_BLOCKS = 16, /* and for this many blocks, which may spill into what follows the row */
    MAGSGN_LONGEST = 65535,  /* bytes; more than a block can use */

    MAGSGN_SLACK = CURSOR_COLUMNS * 2 * 4 + 2 * CACHE_LINE, /* read before an overrun is noticed */
};

typedef struct RecordLayout {
    int columns, quad_rows; /* the largest of any block */
    size_t stride, pitch;   /* from block to block, and from row to row */
} RecordLayout;

static inline RecordLayout record_layout(const CodedBlock *blocks, int count)
{
    int width = 0, height = 0;
    for (int i = 0; i < count; i++) {
        width = MAX(width, blocks[i].width);
        height = MAX(height, blocks[i].height);
    }
    size_t stride = align_up(width, RECORD_STEP);
    return (RecordLayout){width, quads_in(height), stride, stride * count};
}

/* A refinement lies as the records do, but has a row for each stripe. That holds two bitmaps for each tile:
 * the samples that SigProp found, and then their signs together with MagRef's bits.
 *
 * In halves, the magnitude of a significant sample is twice v | 1, plus REFINED_BASE; MagRef takes one from
 * that, and adds twice its bit. A found sample is three halves. */
enum { REFINED_BASE = 4, FOUND_HALVES = 3 };

/* Every kernel's scratch fits in these; each touches only what its blocks need. */
enum { SCRATCH_SIZE = 256 << 10, REFINING_SCRATCH_SIZE = 384 << 10 };

/* The coefficient types, then the integers of a DecodedBlock. */
typedef enum {
    SAMPLES_I16 = COEFFICIENT_I16,
    SAMPLES_I32 = COEFFICIENT_I32,
    SAMPLES_F32 = COEFFICIENT_F32,
    SAMPLES_I64 = COEFFICIENT_I64,
    SAMPLES_HALVES16,
    SAMPLES_HALVES32,
    SAMPLES_HALVES64,
} SampleFormat;

INLINE bool counts_halves(SampleFormat format) { return format == SAMPLES_F32 || format >= SAMPLES_HALVES16; }

INLINE size_t format_size(SampleFormat format)
{
    return format >= SAMPLES_HALVES16 ? 2 << (format - SAMPLES_HALVES16)
                                      : coefficient_size((CoefficientType)format);
}

/* A column's byte in Reader.kappas is this plus the kappa that its sample in the row above would give. Adding
 * the second byte of a record then gives U if it has RECORD_GAMMA, and else something too large to win a
 * minimum against that byte, which is U in that case. */
enum { KAPPA_BIAS = 127, LOWEST_KAPPA = KAPPA_BIAS + 1 };

/* Where MagSgn decoding of a block stands. It lies over the block's cursors. */
typedef struct __attribute__((may_alias)) Reader {
    const uint8_t *records, *magsgn, *refinement;
    uint8_t *rows;
    uint32_t record_pitch;
    uint32_t position, end; /* in bits; past the end means damaged */
    float half_step;
    uint32_t byte_limit, word_limit; /* the largest U for the narrow vector kernels, in each byte */
    uint16_t width, quad_rows_left;
    uint8_t limit;            /* the largest valid U */
    uint8_t refined_base;     /* 0 if there is no refinement to apply */
    uint8_t refinement_shift; /* the quad row's first row in its stripe */
    uint8_t before_kappas;    /* zero, for the column left of the first */
    _Alignas(CACHE_LINE) uint8_t kappas[];
} Reader;

_Static_assert(offsetof(Reader, before_kappas) + 1 == offsetof(Reader, kappas), "no gap");
_Static_assert(sizeof(Reader) + CURSOR_COLUMNS <= sizeof(HtCursor), "a reader must fit its cursors");

static inline int cursors_for(int width) { return (int)ceil_div(width, CURSOR_COLUMNS); }

/* From here on the block reads as zeros, and as damaged. */
INLINE void abandon(Reader *reader)
{
    static const uint8_t nothing[MAX_BLOCK_SIDE];
    reader->records = reader->magsgn = nothing;
    reader->record_pitch = 0;
    reader->refined_base = 0;
    reader->position = 1;
    reader->end = 0;
}

/* Moves on a quad row, and returns the records of the one that it leaves. */
INLINE const uint8_t *next_records(Reader *reader)
{
    const uint8_t *records = reader->records;
    reader->records += reader->record_pitch;
    reader->quad_rows_left--;
    return records;
}

typedef struct RefinementRow {
    const uint8_t *tiles;
    unsigned shift, base; /* as in Reader */
} RefinementRow;

/* The same for a reader that has a refinement. */
INLINE RefinementRow next_refinement(Reader *reader)
{
    RefinementRow row = {reader->refinement, reader->refinement_shift, reader->refined_base};
    reader->refinement += row.shift ? reader->record_pitch : 0;
    reader->refinement_shift ^= 2;
    return row;
}

int jk_ht_open_reader(HtCursor *cursors, const HtPrepared *block, SampleFormat format, void *rows,
                      float half_step);

struct HtKernels {
    void (*initialise)(void);
    void (*prepare)(const CodedBlock *blocks, int count, HtPrepared *prepared, void *storage, void *scratch);
    void (*refine)(const CodedBlock *blocks, int count, HtPrepared *prepared, void *storage, void *scratch);
    bool (*read_rows)(HtCursor *cursors, int count, SampleFormat format, int quad_rows, size_t offset,
                      size_t pitch);
    void (*decode)(const HtPrepared *prepared, int count, DecodedBlock *out, void *scratch);

    /* Records are decoded for `lanes` blocks in the time that scalar code takes for `break_even`. */
    uint8_t lanes, break_even;
};

/* The time for the records of `count` blocks in lanes, counted in quads of scalar code. */
static inline size_t cost_in_lanes(const HtKernels *kernels, int count, int width, int quad_rows)
{
    size_t sets = (unsigned)(count + kernels->lanes - 1) / kernels->lanes;
    return sets * kernels->break_even * (align_up(width, RECORD_STEP) / 2) * quad_rows;
}

#endif
