/* Decodes one block at a time. It uses no vectors, but is built per instruction set for the bit instructions.
 *
 * A stripe is cut into patches of 16 columns, whose 64 samples are the bits of a word in coding order. A pass
 * works out a patch's members with word logic and then visits only those, so idle samples cost nothing. */

#if defined __x86_64__ && !defined __clang__
#pragma GCC target("tune=generic") /* tuned for Zen, gcc spills to vector registers, which costs a fifth */
#endif

#include "block/classic/contexts.h"
#include "block/classic/kernels.h"
#include "block/classic/scalar_mq.h"
#include "simd/simd.h"

enum { PATCH_COLUMNS = 16, PATCH_SAMPLES = 64 };
#define TOP_ROW UINT64_C(0x1111111111111111)
#define BOTTOM_ROW (TOP_ROW << 3)

typedef struct {
    uint64_t significant, negative;
    uint64_t visited; /* by this plane's propagation pass */
    uint64_t refined;
} Patch;

/* The six samples from above a stripe's column to below it: significance in every third bit, and signs
 * likewise from bit SIGNS. Three columns then interleave into the index of a context table. */
typedef uint64_t Column;
enum { SIGNS = 32 };

typedef struct {
    Context zero[ZERO_CONTEXTS], sign[SIGN_CONTEXTS], refinement[REFINEMENT_CONTEXTS], run;
} Contexts;

typedef struct {
    Contexts contexts;
    Coder coder;
    const uint8_t *zero_contexts;
    int width, height;
    ptrdiff_t patch_pitch, column_pitch; /* both grids have a border of zeros */
    Patch *patches;
    Column *columns;
    uint64_t *magnitudes; /* PATCH_SAMPLES for each patch; only those of significant samples are set */
    uint64_t sees_below;  /* the row whose contexts include the next stripe, if any */
    struct {
        ptrdiff_t offset;
        Column bit;
    } echo[4]; /* where else each row of a column appears */
} Decoder;

/* One patch and what belongs to it. */
typedef struct {
    Patch *patch;
    Column *columns;
    uint64_t *magnitudes;
    uint64_t inside; /* the samples that the block has */
    int x, y;
} Cursor;

/* ---- Walking ---- */

INLINE Cursor cursor_at(const Decoder *decoder, int x, int y, uint64_t *magnitudes)
{
    uint64_t rows = TOP_ROW * ((1u << MIN(decoder->height - y, 4)) - 1);
    return (Cursor){decoder->patches + y / 4 * decoder->patch_pitch + x / PATCH_COLUMNS,
                    decoder->columns + y / 4 * decoder->column_pitch + x,
                    magnitudes,
                    rows >> 4 * MAX(x + PATCH_COLUMNS - decoder->width, 0),
                    x,
                    y};
}

INLINE Cursor first_patch(const Decoder *decoder) { return cursor_at(decoder, 0, 0, decoder->magnitudes); }

INLINE bool next_patch(const Decoder *decoder, Cursor *at)
{
    int x = at->x + PATCH_COLUMNS, y = at->y;
    if (x >= decoder->width) x = 0, y += 4;
    if (y >= decoder->height) return false;
    *at = cursor_at(decoder, x, y, at->magnitudes + PATCH_SAMPLES);
    return true;
}

INLINE unsigned first_sample(uint64_t samples) { return (unsigned)__builtin_ctzll(samples); }

/* ---- Neighbourhoods ---- */

INLINE uint64_t above_or_below(uint64_t samples)
{
    return (samples << 1 & ~TOP_ROW) | (samples >> 1 & ~BOTTOM_ROW);
}

INLINE uint64_t vertical_neighbours(const Decoder *decoder, const Patch *patch)
{
    return above_or_below(patch->significant) | (patch[-decoder->patch_pitch].significant >> 3 & TOP_ROW) |
           (patch[decoder->patch_pitch].significant << 3 & decoder->sees_below);
}

/* The samples that have a significant neighbour. */
INLINE uint64_t neighbours(const Decoder *decoder, const Patch *patch)
{
    uint64_t vertical = vertical_neighbours(decoder, patch), middle = vertical | patch->significant;
    uint64_t left = vertical_neighbours(decoder, patch - 1) | patch[-1].significant;
    uint64_t right = vertical_neighbours(decoder, patch + 1) | patch[1].significant;
    return vertical | middle << 4 | middle >> 4 | left >> 60 | right << 60;
}

/* The neighbours of one sample that are coded after it. */
INLINE uint64_t later_neighbours(unsigned sample)
{
    static const uint8_t by_row[4] = {0x32, 0x74, 0xE8, 0xC0};
    return (uint64_t)by_row[sample % 4] << (sample & ~3u);
}

/* The 3x3 samples around one, in the lowest nine bits and in the nine from SIGNS. */
INLINE uint64_t window_at(const Cursor *at, unsigned sample)
{
    const Column *column = at->columns + sample / 4;
    return (column[-1] + 2 * column[0] + 4 * column[1]) >> 3 * (sample % 4);
}

/* ---- Passes ---- */

INLINE unsigned decode_zero(Decoder *decoder, Coder *coder, uint64_t window)
{
    return decide(coder, &decoder->contexts.zero[decoder->zero_contexts[window & 0x1FF]]);
}

INLINE void become_significant(Decoder *decoder, Coder *coder, const Cursor *at, unsigned sample,
                               uint64_t window, bool raw)
{
    unsigned context = jk_classic_sign_contexts[(window & 0xAA) | (window >> (SIGNS + 1) & 0x55)];
    uint64_t negative =
        raw ? read_raw(coder) : decide(coder, &decoder->contexts.sign[context / 2]) ^ context % 2;
    Column *column = at->columns + sample / 4, state = 1 | negative << SIGNS;
    unsigned row = sample % 4;
    *column |= state << (3 * row + 3);
    column[decoder->echo[row].offset] |= state * decoder->echo[row].bit;
    at->patch->significant |= (uint64_t)1 << sample;
    at->patch->negative |= negative << sample;
    at->magnitudes[sample] = 1;
}

INLINE void propagate(Decoder *decoder, bool raw)
{
    Coder coder = decoder->coder;
    Cursor at = first_patch(decoder);
    do {
        uint64_t open = at.inside & ~at.patch->significant, visited = 0;
        uint64_t due = neighbours(decoder, at.patch) & open;
        while (due) {
            unsigned sample = first_sample(due);
            uint64_t window = window_at(&at, sample);
            visited |= due & -due;
            due &= due - 1;
            if (raw ? read_raw(&coder) : decode_zero(decoder, &coder, window)) {
                due |= later_neighbours(sample) & open;
                become_significant(decoder, &coder, &at, sample, window, raw);
            }
        }
        at.patch->visited = visited;
    } while (next_patch(decoder, &at));
    decoder->coder = coder;
}

INLINE void refine(Decoder *decoder, bool raw)
{
    Coder coder = decoder->coder;
    Cursor at = first_patch(decoder);
    do {
        uint64_t due = at.patch->significant & ~at.patch->visited, again = at.patch->refined;
        if (!due) continue;
        uint64_t crowded = neighbours(decoder, at.patch) | again;
        at.patch->refined = due;
        for (; due; due &= due - 1) {
            unsigned sample = first_sample(due);
            Context *context = &decoder->contexts.refinement[(crowded >> sample & 1) + (again >> sample & 1)];
            at.magnitudes[sample] =
                2 * at.magnitudes[sample] + (raw ? read_raw(&coder) : decide(&coder, context));
        }
    } while (next_patch(decoder, &at));
    decoder->coder = coder;
}

/* Decodes the run of `quiet` columns that starts at *sample, and drops what it passes from *due.
 * Returns whether it ended at a significant sample, which is then *sample. */
INLINE bool decode_run(Decoder *decoder, Coder *coder, uint64_t quiet, unsigned *sample, uint64_t *due)
{
    uint64_t stops = ~quiet >> *sample & TOP_ROW;
    unsigned end = stops ? *sample + first_sample(stops) : PATCH_SAMPLES;
    /* The last column is left to the decision that follows. */
    unsigned top = *sample + 4 * skip_zeros(coder, decoder->contexts.run, (end - *sample) / 4 - 1);
    if (!decide(coder, &decoder->contexts.run)) {
        *due &= ~(uint64_t)0xF << top;
        return false;
    }
    *sample = top + decide_uniform(coder, 2);
    *due &= ~(uint64_t)1 << *sample;
    return true;
}

static NOINLINE void clean_up(Decoder *decoder)
{
    Coder coder = decoder->coder;
    Cursor at = first_patch(decoder);
    do {
        uint64_t due = at.inside & ~(at.patch->significant | at.patch->visited);
        if (!due) continue;
        uint64_t quiet = due & ~neighbours(decoder, at.patch);
        quiet &= quiet >> 1;
        quiet &= quiet >> 2 & TOP_ROW; /* the tops of the columns that are in run mode */
        while (due) {
            unsigned sample = first_sample(due);
            uint64_t window = 0;
            if (quiet >> sample & 1) {
                if (!decode_run(decoder, &coder, quiet, &sample, &due)) continue;
            } else {
                due &= due - 1;
                window = window_at(&at, sample);
                if (!decode_zero(decoder, &coder, window)) continue;
            }
            quiet &= ~((uint64_t)0x10 << (sample & ~3u));
            become_significant(decoder, &coder, &at, sample, window, false);
        }
    } while (next_patch(decoder, &at));
    decoder->coder = coder;
}

static NOINLINE void decode_pass(Decoder *decoder, PassType type, bool raw)
{
    if (type == PASS_CLEANUP)
        clean_up(decoder);
    else if (type == PASS_PROPAGATION)
        raw ? propagate(decoder, true) : propagate(decoder, false);
    else
        raw ? refine(decoder, true) : refine(decoder, false);
}

/* ---- Blocks ---- */

/* After a last pass of propagation, the samples that it did not visit are one plane coarser. */
INLINE void write_samples(const Decoder *decoder, const DecodedBlock *out, bool unrefined, int size)
{
    ptrdiff_t pitch = out->pitch / size;
    memset(out->samples, 0, (size_t)out->pitch * decoder->height);
    Cursor at = first_patch(decoder);
    do {
        Patch patch = *at.patch;
        uint64_t coarse = unrefined ? ~patch.visited : 0;
        for (uint64_t due = patch.significant; due; due &= due - 1) {
            unsigned sample = first_sample(due);
            int64_t value = (int64_t)((2 * at.magnitudes[sample] + 1) << (coarse >> sample & 1));
            int64_t sign = -(int64_t)(patch.negative >> sample & 1);
            store_integer(out->samples, (at.y + sample % 4) * pitch + at.x + sample / 4, size,
                          (value ^ sign) - sign);
        }
    } while (next_patch(decoder, &at));
}

static void reset_contexts(Contexts *contexts)
{
    for (int i = 0; i < ZERO_CONTEXTS; i++) contexts->zero[i] = fresh_context[i ? 0 : MQ_START_ISOLATED];
    for (int i = 0; i < SIGN_CONTEXTS; i++) contexts->sign[i] = fresh_context[0];
    for (int i = 0; i < REFINEMENT_CONTEXTS; i++) contexts->refinement[i] = fresh_context[0];
    contexts->run = fresh_context[MQ_START_RUN];
}

/* Byte offsets into the scratch, which starts with the patches. */
typedef struct {
    ptrdiff_t patch_pitch, column_pitch;
    size_t columns, magnitudes, stream, size;
} Layout;

static Layout lay_out(const CodedBlock *block)
{
    size_t stripes = ceil_div(block->height, 4), across = ceil_div(block->width, PATCH_COLUMNS);
    Layout layout = {.patch_pitch = (ptrdiff_t)across + 1, .column_pitch = block->width + 1};
    layout.columns = ((stripes + 2) * layout.patch_pitch + 1) * sizeof(Patch);
    layout.magnitudes = layout.columns + (stripes + 2) * layout.column_pitch * sizeof(Column);
    layout.stream = layout.magnitudes + stripes * across * PATCH_SAMPLES * sizeof(uint64_t);
    layout.size = layout.stream + stream_capacity(block);
    return layout;
}

/* Returns how many of the passes had all their bytes; the samples are written only if all did. */
static unsigned decode_passes(const CodedBlock *block, DecodedBlock *out, uint8_t *scratch)
{
    Layout layout = lay_out(block);
    bool causal = block->style & STYLE_CAUSAL;
    Decoder decoder = {
        .zero_contexts = jk_classic_zero_contexts[block->orientation],
        .width = block->width,
        .height = block->height,
        .patch_pitch = layout.patch_pitch,
        .column_pitch = layout.column_pitch,
        .patches = (Patch *)scratch + layout.patch_pitch + 1,
        .columns = (Column *)(scratch + layout.columns) + layout.column_pitch,
        .magnitudes = (uint64_t *)(scratch + layout.magnitudes),
        .sees_below = causal ? 0 : BOTTOM_ROW,
        .echo = {{-layout.column_pitch, causal ? 0 : 1 << 15},
                 {-layout.column_pitch, 0},
                 {layout.column_pitch, 0},
                 {layout.column_pitch, 1}},
    };
    memset(scratch, 0, layout.magnitudes);

    Segments segments = first_segment(block);
    Stream stream;
    out->damaged = false;
    for (unsigned pass = 0; pass < block->passes; pass++) {
        bool raw = pass_is_raw(block->style, pass);
        if (pass == 0 || block->style & STYLE_RESET) reset_contexts(&decoder.contexts);
        if (pass_starts_segment(block->style, pass)) {
            stream.next = scratch + layout.stream;
            stream.tail = jk_classic_unstuff_next(&segments, scratch + layout.stream);
            decoder.coder = start_coder(&stream, raw);
        }
        decode_pass(&decoder, PASS_TYPE(pass), raw);
        if (pass + block->doubtful_passes >= block->passes && stream.next == stream.tail) return pass;
        if (PASS_TYPE(pass) == PASS_CLEANUP && block->style & STYLE_SEGMENTATION_SYMBOLS)
            out->damaged |= decide_uniform(&decoder.coder, 4) != SEGMENTATION_SYMBOL &&
                            (pass + 1 < block->passes || classic_last_symbol_is_whole(block));
    }

    bool unrefined = PASS_TYPE(block->passes - 1) == PASS_PROPAGATION;
    if (out->sample_size == 2)
        write_samples(&decoder, out, unrefined, 2);
    else if (out->sample_size == 4)
        write_samples(&decoder, out, unrefined, 4);
    else
        write_samples(&decoder, out, unrefined, 8);
    return block->passes;
}

/* Passes that read past the end of a file would give noise, so such a block is decoded again without them. */
static void decode_block(const CodedBlock *block, DecodedBlock *out, uint8_t *scratch)
{
    CodedBlock shorter = *block;
    shorter.passes = (uint8_t)decode_passes(block, out, scratch);
    shorter.doubtful_passes = 0;
    if (shorter.passes == block->passes) return;
    out->dropped_passes = block->passes - shorter.passes;
    if (shorter.passes) decode_passes(&shorter, out, scratch);
    int64_t scale = (int64_t)1 << (classic_coded_planes(block) - classic_coded_planes(&shorter));
    for (size_t y = 0; y < block->height; y++) {
        uint8_t *row = (uint8_t *)out->samples + y * out->pitch;
        for (int x = 0; x < block->width; x++)
            store_integer(row, x, out->sample_size,
                          shorter.passes ? load_integer(row, x, out->sample_size) * scale : 0);
    }
}

static size_t scratch_size(const CodedBlock *blocks, int count)
{
    size_t size = 0;
    for (int i = 0; i < count; i++) size = MAX(size, lay_out(&blocks[i]).size);
    return size;
}

static void decode(const CodedBlock *blocks, int count, DecodedBlock *out, void *scratch)
{
    for (int i = 0; i < count; i++) decode_block(&blocks[i], &out[i], scratch);
}

const ClassicDecoder FOR_THIS_ISA(jk_classic_scalar) = {scratch_size, decode};
