#include "encode/encoder.h"

#include "base/cancel.h"

#include <inttypes.h>

/* What an encoder of pushed rows holds in memory before it turns to a file. */
enum { KEPT_BUDGET = 256 << 20 };

/* When the step or the cut is still to be found, coefficients are kept so finely that rounding them twice is
 * harmless. Cinema needs no such rates, and its decoders expect few planes. */
static double kept_qstep(const Encoder *encoder)
{
    unsigned bits = MIN(encoder->needs.bits, 20) + (encoder->goal.largest_cap ? 1 : 4);
    unsigned finest =
        MOST_LOSSY_EXPONENT - 1 - MIN(encoder->draft.codestream.parameters.components->style->levels, 12);
    return MAX(1.0 / (1 << MIN(bits, finest)), encoder->goal.finest_qstep);
}

static unsigned useful_threads(const Encoder *encoder, unsigned most)
{
    const Codestream *codestream = &encoder->draft.codestream;
    uint64_t samples = saturating_product(rect_area(codestream->canvas), encoder->needs.channel_count);
    return (unsigned)CLAMP(samples >> (uses_ht(codestream) ? 17 : 14), 1, most);
}

/* Of the pushed rows that must be held together. */
static uint64_t least_ring_size(const Encoder *encoder)
{
    const Codestream *codestream = &encoder->draft.codestream;
    uint64_t samples = 0;
    for (uint32_t c = 0; c < codestream->parameters.component_count; c++) {
        const Rect plane = component_rect(codestream, c, codestream->canvas);
        samples += (uint64_t)(rect_width(plane) * MIN(rect_height(plane), jk_rows_held(encoder)));
    }
    return samples * jet2k_sample_size(jk_smallest_type(&encoder->needs));
}

static void write_file(Encoder *encoder, Writer *writer)
{
    jk_write_file(&encoder->draft, writer, jk_write_packets);
}

static const SampleOps cpu_sample_ops = {jk_count_shifted_planes, jk_sum_squares, write_file};

jet2k_status jk_open_encoder(Encoder *encoder, Engine *engine, unsigned threads, bool profiling, bool streams,
                             const jet2k_picture *picture, const jet2k_encode_options *options,
                             jet2k_report *report)
{
    Memory *memory = &engine->memory;
    Draft *draft = &encoder->draft;
    Stopwatch watch;
    start_stopwatch(&watch, profiling, TIME_PLAN);
    *encoder = (Encoder){&cpu_sample_ops, &jk_cpu_ht_ops, engine, .threads = 0};
    encoder->draft.rate_ops = &jk_cpu_rate_ops;
    encoder->classic_ops = &jk_cpu_classic_ops;
    jk_open_draft(draft, memory, streams);
    jk_spool_init(&encoder->kept, memory, MIN(streams ? KEPT_BUDGET : UINT64_MAX, memory->limit / 4));
    jk_spool_init(&encoder->source, memory, MIN(KEPT_BUDGET, memory->limit / 8));
    TRY(jk_apply_settings(draft, &encoder->goal, &encoder->needs, picture, options, report));
    TRY(jk_lay_out_draft(draft, streams ? least_ring_size(encoder) : 0, report));
    encoder->input.end_row = draft->codestream.canvas.y0;
    encoder->kept_qstep = kept_qstep(encoder);
    jk_set_steps(&draft->codestream, goal_needs_search(&encoder->goal)
                                         ? (StepRule){.qstep = encoder->kept_qstep}
                                         : encoder->goal.steps);
    encoder->keeps_all = goal_needs_search(&encoder->goal) || !rect_is_empty(encoder->goal.interest);
    if (uses_ht(&draft->codestream))
        jk_ht_encoder_initialise(engine->ht_encoder);
    else
        ARRAY_RESERVE(encoder->waiting, draft->block_count, memory, report);

    threads = useful_threads(encoder, threads);
    encoder->workers = jk_allocate(memory, threads * sizeof *encoder->workers, report);
    if (!encoder->workers) return failure_of(report);
    for (; encoder->threads < threads; encoder->threads++) {
        EncodeWorker *worker = &encoder->workers[encoder->threads];
        *worker = (EncodeWorker){.truncations.memory = memory};
        start_stopwatch(&worker->watch, profiling, TIME_IDLE);
    }
    enter_stage(&watch, TIME_IDLE);
    encoder->workers->watch = watch;
    return JET2K_OK;
}

typedef struct Steps {
    Encoder *encoder;
    const char *name;
    EncodeStep *step;
    void *argument;
} Steps;

static void run_step(void *argument, unsigned slot, size_t index)
{
    const Steps *steps = argument;
    Encoder *encoder = steps->encoder;
    EncodeWorker *worker = &encoder->workers[slot];
    if (encoder->failed) return;
    uint64_t span = begin_span(&encoder->engine->trace);
    uint32_t float_mode = jk_enter_float_mode();
    if (check_cancel(&worker->report) || steps->step(encoder, worker, steps->argument, index))
        encoder->failed = true;
    jk_leave_float_mode(float_mode);
    worker->watch.figures.of[COUNT_DISPATCHES]++;
    enter_stage(&worker->watch, TIME_IDLE);
    end_span(&encoder->engine->trace, steps->name, span);
}

jet2k_status jk_run_steps(Encoder *encoder, const char *name, size_t count, EncodeStep *step, void *argument,
                          jet2k_report *report)
{
    Figure stage = enter_stage(&encoder->workers->watch, TIME_IDLE);
    jk_parallel_for(&encoder->engine->pool, encoder->threads, count, run_step,
                    &(Steps){encoder, name, step, argument});
    enter_stage(&encoder->workers->watch, stage);
    for (unsigned i = 0; i < encoder->threads && encoder->failed; i++)
        jk_merge_report(report, &encoder->workers[i].report);
    return encoder->failed ? failure_of(report) : JET2K_OK;
}

jet2k_status jk_check_all_rows(const Encoder *encoder, jet2k_report *report)
{
    const Rect canvas = encoder->draft.codestream.canvas;
    REQUIRE_ARGUMENT(encoder->input.end_row == canvas.y1, report,
                     "only %" PRId64 " of the picture's %" PRId64 " rows were given",
                     encoder->input.end_row - canvas.y0, rect_height(canvas));
    return JET2K_OK;
}

static void write_any_file(void *encoder, Writer *writer)
{
    ((Encoder *)encoder)->sample_ops->write_file(encoder, writer);
}

jet2k_status jk_finish_encoding(Encoder *encoder, jet2k_output *output, jet2k_report *report)
{
    const Draft *draft = &encoder->draft;
    Stopwatch *watch = &encoder->workers->watch;
    bool ht = uses_ht(&draft->codestream);
    TRY(jk_check_all_rows(encoder, report));
    enter_stage(watch, TIME_RATE);
    if (!rect_is_empty(encoder->goal.interest)) TRY(jk_scale_interest(encoder, report));
    TRY(ht ? jk_finish_ht_blocks(encoder, report) : jk_finish_classic_blocks(encoder, report));
    enter_stage(watch, TIME_PACKETISE);
    TRY(jk_fill_output(&encoder->draft, write_any_file, encoder, output, report));
    enter_stage(watch, TIME_IDLE);
    watch->figures.of[ht ? COUNT_HT_BLOCKS : COUNT_CLASSIC_BLOCKS] = draft->block_count;
    watch->figures.of[COUNT_CODESTREAM_BYTES] = draft->codestream_size;
    return JET2K_OK;
}

void jk_close_encoder(Encoder *encoder, Figures *figures)
{
    Memory *memory = &encoder->engine->memory;
    for (unsigned i = 0; i < encoder->threads; i++) {
        EncodeWorker *worker = &encoder->workers[i];
        worker->watch.figures.of[TIME_IDLE] = 0; /* it is mostly the caller's, between rows */
        jk_add_figures(figures, &worker->watch.figures);
        jk_arena_free(&worker->truncations);
        void *scratch[] = {worker->cell.data, worker->samples.data, worker->coder.data};
        for (size_t k = 0; k < COUNT_OF(scratch); k++) jk_release(memory, scratch[k]);
    }
    jk_free_pyramids(encoder);
    void *arrays[] = {encoder->workers, encoder->cells.items, encoder->waiting.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) jk_release(memory, arrays[i]);
    jk_spool_destroy(&encoder->kept);
    jk_spool_destroy(&encoder->source);
    jk_free_draft(&encoder->draft);
}
