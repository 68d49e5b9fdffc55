/* Turns a block into symbols. An encoder knows every bit in advance, so it can work out the state after a
 * pass first, and from that the contexts of all its samples at once. */
#include "block/classic/streams.h"
#include "block/classic_encoder/gains.h"
#include "block/classic_encoder/neighbours.h"
#include "block/classic_encoder/slicing.h"

typedef struct {
    const ClassicJob *job;
    ptrdiff_t across, patches; /* in a stripe, and in the block up to a whole vector */
    ptrdiff_t pitch;           /* from one slice to the next */
    uint64_t sees_below;

    uint64_t *inside, *has_left, *negative;
    uint64_t *refined;    /* significant before the plane above */
    uint64_t *before;     /* significant before this plane */
    uint64_t *propagated; /* significant after its propagation pass */
    uint64_t *pending;    /* left to its cleanup */
    const uint64_t *bits; /* this plane; the lower ones follow */

    uint64_t *symbols;                /* the SYMBOL_SLICES of a pass */
    uint64_t busy[MAX_PATCHES / 64];  /* the patches that have any */
    uint64_t quiet[MAX_PATCHES / 64]; /* those whose columns are all runs that go on */
} Model;

enum {
    STATE_SLICES = 7,
    MAX_PITCH = MAX_PATCHES + MAX_BLOCK_SIDE / PATCH_COLUMNS + 8,
    MAX_SLICES = 1 + STATE_SLICES + MAX_PLANES + 7,
};
_Static_assert((SYMBOL_SLICES * SYMBOL_PITCH + MAX_SLICES * MAX_PITCH) * sizeof(uint64_t) <= MODEL_ROOM,
               "the slices fit");

#define EACH_VECTOR(i) for (ptrdiff_t i = 0, end = model->patches; (i) < end; (i) += VECTOR_PATCHES)

static void start_model(Model *model, const ClassicJob *job, uint64_t *room)
{
    int width = job->in.width, height = job->in.height;
    ptrdiff_t across = (ptrdiff_t)ceil_div(width, PATCH_COLUMNS);
    ptrdiff_t patches = (ptrdiff_t)align_up(across * ceil_div(height, 4), VECTOR_PATCHES);
    ptrdiff_t border = (ptrdiff_t)align_up(across + 1, VECTOR_PATCHES), pitch = patches + border;
    uint64_t *state = room + (ptrdiff_t)SYMBOL_SLICES * SYMBOL_PITCH + border;
    memset(state - border, 0, (border + STATE_SLICES * pitch) * sizeof *state);
    *model = (Model){.job = job,
                     .across = across,
                     .patches = patches,
                     .pitch = pitch,
                     .sees_below = job->style & STYLE_CAUSAL ? 0 : BOTTOM_ROW,
                     .inside = state,
                     .has_left = state + pitch,
                     .negative = state + 2 * pitch,
                     .refined = state + 3 * pitch,
                     .before = state + 4 * pitch,
                     .propagated = state + 5 * pitch,
                     .pending = state + 6 * pitch,
                     .bits = state + STATE_SLICES * pitch,
                     .symbols = room};

    ptrdiff_t i = 0;
    for (int y = 0; y < height; y += 4) {
        uint64_t rows = TOP_ROW * ((1u << MIN(height - y, 4)) - 1);
        for (int x = 0; x < width; x += PATCH_COLUMNS, i++) {
            model->inside[i] = rows >> 4 * MAX(x + PATCH_COLUMNS - width, 0);
            model->has_left[i] = x ? UINT64_MAX : 0;
        }
    }
    memcpy(model->pending, model->inside, patches * sizeof *state);

    int planes = MIN((job->passes + 4) / 3 + (job->measured ? GAIN_PLANES : 0), job->planes);
    slice_samples(job, (SampleSlices){model->negative, state + STATE_SLICES * pitch, pitch, planes});
}

INLINE Place place_of(const Model *model, ptrdiff_t i)
{
    return (Place){patches_at(model->has_left + i), patches_at(model->has_left + i + 1), model->sees_below,
                   model->across};
}

INLINE Patches plane_bits(const Model *model, ptrdiff_t i)
{
    return patches_at(model->bits + i) & patches_at(model->inside + i);
}

INLINE void note_patches(uint64_t *set, ptrdiff_t i, uint64_t patches)
{
    set[(size_t)i / 64] |= patches << (size_t)i % 64;
}

INLINE uint8_t *write_quiet(uint8_t *out, uint64_t patches)
{
    uint8_t *end = out + (size_t)PATCH_COLUMNS * __builtin_popcountll(patches);
    do memset(out, CONTEXT_RUN, CACHE_LINE);
    while ((out += CACHE_LINE) < end);
    return end;
}

/* The symbols of the busy and the quiet patches, which are then neither. */
INLINE uint8_t *write_pass(Model *model, uint8_t *out, PassType type)
{
    for (ptrdiff_t word = 0; word * 64 < model->patches; word++) {
        const uint64_t *symbols = model->symbols + word * 64;
        uint64_t quiet = type == PASS_CLEANUP ? model->quiet[word] : 0;
        for (uint64_t due = model->busy[word] & ~quiet; due; due &= due - 1) {
            if (quiet) out = write_quiet(out, quiet & (due ^ (due - 1)));
            quiet &= due ^ -due;
            __builtin_prefetch(out + 8 * CACHE_LINE, 1);
            out = write_symbols(out, symbols + __builtin_ctzll(due), type);
        }
        if (quiet) out = write_quiet(out, quiet);
        model->busy[word] = model->quiet[word] = 0;
    }
    return out;
}

/* ---- Propagation ---- */

/* The neighbours in the same patch that are coded later. */
INLINE Patches later_neighbours(Patches samples)
{
    Patches below = samples << 1 & ~TOP_ROW, above = samples >> 1 & ~BOTTOM_ROW;
    return below | (samples | above | below) << 4;
}

/* Takes significance a few links further along chains of set bits. Returns the samples that it reaches. */
INLINE Patches follow_chains(const Model *model, ptrdiff_t i, Patches set)
{
    Place place = place_of(model, i);
    uint64_t *own = model->propagated + i;
    const uint64_t *above = own - model->across;
    Patches left = from_left(&place, own);
    Patches over = patches_at(above) | from_left(&place, above) | from_right(&place, above);
    Patches reached = patches_at(own) | (set & (left | from_above(left, over) | (left >> 1 & ~BOTTOM_ROW)));
    for (int link = 0; link < 3; link++) reached |= set & later_neighbours(reached);
    Patches fresh = reached ^ patches_at(own);
    store(own, (Vec)reached);
    return fresh;
}

static void find_propagated(const Model *model)
{
    Patches waiting = {0};
    EACH_VECTOR(i)
    {
        Place place = place_of(model, i);
        Patches before = patches_at(model->before + i), set = plane_bits(model, i);
        Patches near = any_neighbour(neighbours_in_pass(&place, model->before + i, model->before + i));
        store(model->propagated + i, (Vec)(before | (set & near)));
        waiting |= set & ~near & ~before;
    }
    /* Going backwards, no load has to wait for the store before it. */
    while (occupied(waiting)) {
        waiting = (Patches){0};
        for (ptrdiff_t i = model->patches - VECTOR_PATCHES; i >= 0; i -= VECTOR_PATCHES)
            waiting |= follow_chains(model, i, plane_bits(model, i));
    }
}

static NOINLINE uint8_t *propagate(Model *restrict model, uint8_t *out, bool raw)
{
    align_spills();
    find_propagated(model);
    EACH_VECTOR(i)
    {
        Place place = place_of(model, i);
        Neighbours neighbours = neighbours_in_pass(&place, model->before + i, model->propagated + i);
        Patches open = patches_at(model->inside + i) & ~patches_at(model->before + i);
        Patches members = open & any_neighbour(neighbours), bits = patches_at(model->bits + i);
        store(model->pending + i, (Vec)(open & ~members));
        note_patches(model->busy, i, occupied(members));

        uint64_t *symbols = model->symbols + i;
        set_symbol_bits(symbols, OWN_PRESENT, members);
        set_symbol_bits(symbols, OWN_DECISION, bits);
        set_symbol_bits(symbols, SIGN_PRESENT, members & bits);
        set_zero_contexts(symbols, neighbours, model->job->orientation);
        set_signs(symbols, &place, neighbours, model->negative + i, raw);
    }
    return write_pass(model, out, PASS_PROPAGATION);
}

/* ---- Refinement ---- */

static NOINLINE uint8_t *refine(Model *restrict model, uint8_t *out)
{
    EACH_VECTOR(i)
    {
        Place place = place_of(model, i);
        const uint64_t *significant = model->propagated + i;
        Patches members = patches_at(model->before + i), again = patches_at(model->refined + i);
        Patches crowded = any_neighbour(neighbours_in_pass(&place, significant, significant));
        note_patches(model->busy, i, occupied(members));

        uint64_t *symbols = model->symbols + i;
        set_symbol_bits(symbols, OWN_PRESENT, members);
        set_symbol_bits(symbols, OWN_DECISION, patches_at(model->bits + i));
        set_symbol_bits(symbols, OWN_PLUS_1, crowded & ~again);
        set_symbol_bits(symbols, OWN_PLUS_2, again);
    }
    return write_pass(model, out, PASS_REFINEMENT);
}

/* ---- Cleanup ---- */

/* The top row of the columns that have any of the samples, and the whole of the columns that have a top. */
INLINE Patches column_tops(Patches samples)
{
    samples |= samples >> 2;
    return (samples | samples >> 1) & TOP_ROW;
}
INLINE Patches whole_columns(Patches tops) { return (tops << 4) - tops; }

/* Sets the heads of the columns that are in run mode, and returns the samples that their runs cover. */
INLINE Patches set_runs(uint64_t *symbols, Neighbours neighbours, Patches members, Patches bits)
{
    /* A column's own samples are not yet significant when its mode is chosen. */
    neighbours.up &= TOP_ROW;
    Patches runs = column_tops(any_neighbour(neighbours) | ~members) ^ TOP_ROW;
    Patches set = bits & whole_columns(runs), ended = column_tops(set);
    Patches covered = (set ^ (set - ended)) | whole_columns(runs & ~ended), first = set & covered;

    Patches in_lower_half = (first >> 1 | first >> 2) & TOP_ROW << 1;
    Patches in_odd_row = (first << 1 | first >> 1) & TOP_ROW << 2;
    set_symbol_bits(symbols, HEAD_PRESENT, runs | ended << 1 | ended << 2);
    set_symbol_bits(symbols, HEAD_DECISION, ended | in_lower_half | in_odd_row);
    return covered;
}

/* Also moves the state on to the next plane. */
static NOINLINE uint8_t *clean_up(Model *restrict model, uint8_t *out)
{
    align_spills();
    uint64_t *after = model->refined;
    model->refined = model->before;
    model->before = after;
    EACH_VECTOR(i) store(after + i, (Vec)(patches_at(model->refined + i) | plane_bits(model, i)));

    EACH_VECTOR(i)
    {
        uint64_t *symbols = model->symbols + i;
        Patches members = patches_at(model->pending + i), bits = patches_at(model->bits + i);
        set_symbol_bits(symbols, SIGN_PRESENT, members & bits);
        if (!occupied(members)) continue;
        note_patches(model->busy, i, occupied(members));

        Place place = place_of(model, i);
        Neighbours neighbours = neighbours_in_pass(&place, model->propagated + i, after + i);
        Patches covered = set_runs(symbols, neighbours, members, bits);
        note_patches(model->quiet, i, occupied(~covered | bits) ^ ((1 << VECTOR_PATCHES) - 1));
        set_symbol_bits(symbols, OWN_PRESENT, members & ~covered);
        set_symbol_bits(symbols, OWN_DECISION, bits);
        set_zero_contexts(symbols, neighbours, model->job->orientation);
        set_signs(symbols, &place, neighbours, model->negative + i, false);
    }
    out = write_pass(model, out, PASS_CLEANUP);

    if (model->job->style & STYLE_SEGMENTATION_SYMBOLS)
        for (int k = 3; k >= 0; k--) *out++ = CONTEXT_UNIFORM + (SEGMENTATION_SYMBOL >> k & 1) * DECISION;
    return out;
}

/* ---- Blocks ---- */

/* Of the pass that has just been written. */
static int32_t measure_gain(const Model *model, PassType type, unsigned plane)
{
    const uint64_t *members = model->symbols + (type == PASS_REFINEMENT ? 0 : SIGN_PRESENT * SYMBOL_PITCH);
    Tally tally = {0};
    EACH_VECTOR(i)
    tally += tally_patches(patches_at(members + i), model->bits + i, model->pitch, MIN(plane, GAIN_PLANES));
    return tallied_gain(tally, type, plane, model->job->exact);
}

INLINE uint32_t reverse_bits(uint32_t x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F));
}

static void append_decisions(CodeBits *raw, const uint8_t *symbols, const uint8_t *end)
{
    enum { STEP = VECTOR_BYTES / (1 + VECTOR_BYTES / 64) }; /* at most 32 */
    CodeBits code = *raw;
    for (; symbols < end; symbols += STEP) {
        unsigned count = (unsigned)MIN(end - symbols, STEP);
        append_code_bits(&code, reverse_bits((uint32_t)top_bits(load(symbols))) >> (32 - count), count);
    }
    *raw = code;
}

void FOR_THIS_ISA(jk_classic_model)(const ClassicJob *job, BlockWork *block, uint8_t *symbols, void *room)
{
    Model model;
    start_model(&model, job, room);

    Stop *stop = block->stops;
    uint8_t *out = symbols;
    for (unsigned pass = 0; pass < job->passes; pass++) {
        PassType type = PASS_TYPE(pass);
        bool raw = pass_is_raw(job->style, pass);
        out = type == PASS_PROPAGATION  ? propagate(&model, out, raw)
              : type == PASS_REFINEMENT ? refine(&model, out)
                                        : clean_up(&model, out);
        unsigned plane = job->planes - 1 - (pass + 2) / 3;
        block->passes[pass] = (CodedPass){.gain = job->measured ? measure_gain(&model, type, plane) : 0};
        if (type == PASS_CLEANUP) model.bits += model.pitch;

        bool ends_segment = pass + 1 == job->passes || classic_pass_ends_segment(job->style, pass);
        if (!ends_segment && !job->measured && !(job->style & STYLE_RESET)) continue;
        *stop = (Stop){.pass = (uint8_t)pass, .raw = raw, .ends_segment = ends_segment};
        if (raw) {
            append_decisions(&block->raw, symbols, out);
            stop->position = (uint32_t)block->raw.length;
            if (ends_segment) append_code_bits(&block->raw, RAW_PADDING, RAW_PADDING_BITS);
        } else {
            stop->symbols = (uint32_t)(out - symbols);
            memset(out, NO_SYMBOL, CHUNK);
            symbols += align_up(stop->symbols, CHUNK);
        }
        out = symbols;
        stop++;
    }
    block->stops_end = stop;
    block->end = symbols;
}
