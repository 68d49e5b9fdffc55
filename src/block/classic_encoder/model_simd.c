/* Turns a block into symbols. An encoder knows every bit in advance, so it can work out the state after a
 * pass first, and from that the contexts of all its samples at once. */
#include "block/classic_encoder/gains.h"
#include "block/classic_encoder/pass_symbols.h"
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
                     .sees_below = job->style & STYLE_CAUSAL ? 0 : BOTTOM_SAMPLES,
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
        uint64_t rows = TOP_SAMPLES * ((1u << MIN(height - y, 4)) - 1);
        for (int x = 0; x < width; x += PATCH_COLUMNS, i++) {
            model->inside[i] = rows >> 4 * MAX(x + PATCH_COLUMNS - width, 0);
            model->has_left[i] = x ? UINT64_MAX : 0;
        }
    }
    memcpy(model->pending, model->inside, patches * sizeof *state);

    int planes = sliced_planes(job->planes, job->passes, job->measured);
    slice_samples(job, (SampleSlices){model->negative, state + STATE_SLICES * pitch, pitch, planes});
}

INLINE Place place_of(const Model *model, ptrdiff_t i)
{
    return (Place){patches_at(model->has_left + i), patches_at(model->has_left + i + 1), model->sees_below,
                   (int)model->across};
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
INLINE uint8_t *write_patches(Model *model, uint8_t *out, PassType type, int columns)
{
    for (ptrdiff_t word = 0; word * 64 < model->patches; word++) {
        const uint64_t *symbols = model->symbols + word * 64;
        uint64_t quiet = type == PASS_CLEANUP ? model->quiet[word] : 0;
        for (uint64_t due = model->busy[word] & ~quiet; due; due &= due - 1) {
            if (quiet) out = write_quiet(out, quiet & (due ^ (due - 1)));
            quiet &= due ^ -due;
            __builtin_prefetch(out + 8 * CACHE_LINE, 1);
            out = write_symbols(out, symbols + __builtin_ctzll(due), type, columns);
        }
        if (quiet) out = write_quiet(out, quiet);
        model->busy[word] = model->quiet[word] = 0;
    }
    return out;
}

INLINE uint8_t *write_pass(Model *model, uint8_t *out, PassType type)
{
    enum { FEW_COLUMNS = 4 };
    return UNLIKELY(model->job->in.width <= FEW_COLUMNS) ? write_patches(model, out, type, FEW_COLUMNS)
                                                         : write_patches(model, out, type, PATCH_COLUMNS);
}

/* ---- Propagation ---- */

static void find_propagated(const Model *model)
{
    Patches waiting = {0};
    EACH_VECTOR(i)
    {
        Place place = place_of(model, i);
        Patches set = plane_bits(model, i), reached = start_chains(&place, model->before + i, set);
        store(model->propagated + i, (Vec)reached);
        waiting |= set & ~reached;
    }
    /* Going backwards, no load has to wait for the store before it. */
    while (occupied(waiting)) {
        waiting = (Patches){0};
        for (ptrdiff_t i = model->patches - VECTOR_PATCHES; i >= 0; i -= VECTOR_PATCHES) {
            Place place = place_of(model, i);
            Patches reached = follow_chains(&place, model->propagated + i, plane_bits(model, i));
            waiting |= reached ^ patches_at(model->propagated + i);
            store(model->propagated + i, (Vec)reached);
        }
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
        set_propagation_symbols(symbols, neighbours, members, bits, model->job->orientation);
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
        note_patches(model->busy, i, occupied(members));
        set_refinement_symbols(model->symbols + i, neighbours_in_pass(&place, significant, significant),
                               members, patches_at(model->bits + i), again);
    }
    return write_pass(model, out, PASS_REFINEMENT);
}

/* ---- Cleanup ---- */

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
        if (!occupied(members)) {
            set_symbol_bits(symbols, SIGN_PRESENT, members); /* for the gain */
            continue;
        }
        note_patches(model->busy, i, occupied(members));

        Place place = place_of(model, i);
        Neighbours neighbours = neighbours_in_pass(&place, model->propagated + i, after + i);
        Patches covered = set_cleanup_symbols(symbols, neighbours, members, bits, model->job->orientation);
        note_patches(model->quiet, i, occupied(~covered | bits) ^ ((1 << VECTOR_PATCHES) - 1));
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
    tally +=
        tally_patches(patches_at(members + i), model->bits + i, (int)model->pitch, MIN(plane, GAIN_PLANES));
    uint64_t sums = 0;
    for (int i = 0; i < VECTOR_PATCHES; i++) sums += tally[i];
    return tallied_gain(sums, type, plane, model->job->exact);
}

static NOINLINE void count_pass(const Model *model, unsigned pass, uint32_t symbols)
{
    const ClassicJob *job = model->job;
    for (unsigned counter = 0; counter < CLASSIC_COUNTERS; counter++)
        job->counts[counter] += count_of_pass(counter, job->style, job->passes, pass, symbols);
    if (pass + 1 < job->passes) return;
    const uint64_t *significant = PASS_TYPE(pass) == PASS_CLEANUP ? model->before : model->propagated;
    for (ptrdiff_t i = 0; i < model->patches; i++)
        job->counts[COUNTED_SIGNIFICANT] += __builtin_popcountll(significant[i]);
    job->counts[COUNTED_SAMPLES] += (uint64_t)job->in.width * job->in.height;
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
        const uint8_t *first = out;
        out = type == PASS_PROPAGATION  ? propagate(&model, out, raw)
              : type == PASS_REFINEMENT ? refine(&model, out)
                                        : clean_up(&model, out);
        unsigned plane = job->planes - 1 - (pass + 2) / 3;
        block->passes[pass] = (CodedPass){.gain = job->measured ? measure_gain(&model, type, plane) : 0};
        if (type == PASS_CLEANUP) model.bits += model.pitch;
        if (UNLIKELY(job->counts)) count_pass(&model, pass, (uint32_t)(out - first));

        if (!pass_has_stop(job->style, job->passes, job->measured, pass)) continue;
        bool ends_segment = pass_is_flushed(job->style, job->passes, pass);
        *stop = (Stop){.pass = (uint8_t)pass, .raw = raw, .ends_segment = ends_segment};
        if (raw) {
            append_decisions(&block->raw, symbols, out);
            stop->position = (uint32_t)block->raw.length;
            unsigned padding = raw_padding_bits(stop->position);
            if (ends_segment) append_code_bits(&block->raw, UINT64_MAX / 3 >> (64 - padding), padding);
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
