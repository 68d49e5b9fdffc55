/* Encodes one picture on the CPU's threads.
 *
 *     rows -> waves of cells -> quantised blocks -> coded blocks, in a draft -> packets -> bytes
 *
 * HT blocks at a known step are coded in the cell that made them. All others are kept first: classic blocks
 * until there are enough to fill lanes, and every block if the step or the cut depends on all of them. */
#ifndef JK_ENCODER_H
#define JK_ENCODER_H

#include "cpu/engine.h"
#include "encode/settings.h"
#include "encode/trial_rules.h"

typedef struct EncodeWorker {
    _Alignas(CACHE_LINE) Stopwatch watch;
    jet2k_report report;
    SpoolWriter coded, kept;
    Arena truncations;
    Scratch cell, samples, coder;
    uint64_t estimated_bits[MAX_PLANES];
} EncodeWorker;

/* The rows of the caller's channels that can be read: row y of a channel is at y % capacity. */
typedef struct Input {
    Raster *rasters;
    Packing packing;
    bool signed_type;
    bool is_collected;         /* pushed rows are only kept, for a device to take whole */
    int64_t capacity, end_row; /* the second on the reference grid */
} Input;

static inline uint8_t *input_at(const Input *input, uint32_t channel, int64_t x, int64_t y)
{
    const Raster *ring = &input->rasters[channel];
    return raster_at(ring, input->packing.stride, x, ring->rect.y0 + (y - ring->rect.y0) % input->capacity);
}

/* `size` is the packing's, as a constant where speed matters. */
INLINE int64_t input_sample(const Input *input, const uint8_t *at, int size)
{
    return load_integer(at, 0, size) & (input->signed_type ? -1 : ((int64_t)1 << 8 * size) - 1);
}

/* What needs the samples or the coefficients, wherever they are. */
struct Encoder;
typedef struct SampleOps {
    /* Scales up the bands' `interest`, and counts the blocks' planes again. */
    jet2k_status (*shift_interest)(struct Encoder *encoder, jet2k_report *report);
    /* Decodes the file, and adds each channel's squared error to `squares`. */
    jet2k_status (*sum_squares)(struct Encoder *encoder, __uint128_t *squares, jet2k_report *report);
    void (*write_file)(struct Encoder *encoder, Writer *writer);
} SampleOps;

typedef struct ClassicCoding {
    unsigned skipped;     /* the last passes of every block */
    bool exact, measured; /* as in a ClassicJob */
    bool counted;         /* in the figures from COUNT_CODED_SAMPLES on */
} ClassicCoding;

typedef struct ClassicOps {
    /* Codes the kept blocks that wait, and gives their bytes. Truncations get their passes' ends and gains.
     */
    jet2k_status (*code_blocks)(struct Encoder *encoder, ClassicCoding coding, uint64_t *bytes,
                                jet2k_report *report);
} ClassicOps;

typedef struct Encoder {
    const SampleOps *sample_ops;
    const struct HtOps *ht_ops;
    Engine *engine;
    const ClassicOps *classic_ops;
    unsigned threads;
    Draft draft;
    Goal goal;
    SampleNeeds needs;
    EncodeWorker *workers; /* the first is the caller's */
    atomic_bool failed;

    Input input;
    Raster *pushed; /* the rows of the latest push */
    /* For a PSNR, all pushed rows are kept. Their addresses go by plane and row. */
    Spool source;
    SpoolWriter source_end;
    uint64_t *source_rows;
    struct Pyramid *pyramids; /* those that have begun and not ended */
    uint32_t next_tile, next_component;
    ARRAY_OF(struct Cell) cells;

    bool keeps_all;
    double kept_qstep; /* while a search is to come */
    Spool kept;
    ARRAY_OF(uint32_t) waiting; /* classic blocks that are kept and not yet coded */
    atomic_size_t waiting_count, waiting_samples;
} Encoder;

/* ---- encoder.c. Close an encoder whether or not it opens. */

jet2k_status jk_open_encoder(Encoder *encoder, Engine *engine, unsigned threads, bool profiling, bool streams,
                             const jet2k_picture *picture, const jet2k_encode_options *options,
                             jet2k_report *report);
jet2k_status jk_finish_encoding(Encoder *encoder, jet2k_output *output, jet2k_report *report);
jet2k_status jk_check_all_rows(const Encoder *encoder, jet2k_report *report);
/* Adds the workers' figures to `figures`. */
void jk_close_encoder(Encoder *encoder, Figures *figures);

/* Runs `count` items on the encoder's threads, and stops early once one fails. */
typedef jet2k_status EncodeStep(Encoder *encoder, EncodeWorker *worker, void *argument, size_t index);
jet2k_status jk_run_steps(Encoder *encoder, const char *name, size_t count, EncodeStep *step, void *argument,
                          jet2k_report *report);

/* ---- input.c */

/* Checks a whole surface. */
jet2k_status jk_bind_input(Encoder *encoder, const jet2k_surface *surface, jet2k_report *report);
jet2k_status jk_refuse_sample(const Encoder *encoder, int64_t value, int64_t x, int64_t y, uint32_t channel,
                              jet2k_report *report);
jet2k_status jk_encode_surface(Encoder *encoder, const jet2k_surface *surface, jet2k_report *report);
jet2k_status jk_encode_rows(Encoder *encoder, const jet2k_surface *rows, uint32_t count,
                            jet2k_report *report);

/* A row of a channel once more, for a PSNR; valid until the next call. NULL on failure. */
const uint8_t *jk_source_row(Encoder *encoder, uint32_t channel, int64_t y, jet2k_report *report);

/* ---- waves.c */

/* Transforms all that the input's rows allow. Afterwards, no more than jk_rows_held of them are still needed.
 */
jet2k_status jk_transform_input(Encoder *encoder, jet2k_report *report);
int64_t jk_rows_held(const Encoder *encoder);
/* How many more rows keep all threads busy. */
int64_t jk_rows_in_a_wave(const Encoder *encoder);
void jk_free_pyramids(Encoder *encoder);

/* ---- blocks.c */

/* Takes a block from a cell. */
jet2k_status jk_take_block(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                           const BlockSamples *samples);

enum { BLOCK_BUFFER_SIZE = MAX_BLOCK_AREA * 8 + SAMPLES_SLACK };

/* A kept block, with its region of interest scaled up. It may be put in `buffer`. */
jet2k_status jk_load_block(const Encoder *encoder, const DraftBlock *block, uint8_t *buffer,
                           BlockSamples *samples, jet2k_report *report);
jet2k_status jk_code_ht_block(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                              const BlockSamples *samples);

typedef jet2k_status BlockVisitor(Encoder *encoder, EncodeWorker *worker, DraftBlock *block,
                                  const BlockSamples *samples);
jet2k_status jk_visit_kept_blocks(Encoder *encoder, const char *name, BlockVisitor *visitor,
                                  jet2k_report *report);

/* Forgets the coded bytes of all blocks. */
void jk_discard_coding(Encoder *encoder);

/* ---- interest.c */

enum { MOST_PLANES_WITH_INTEREST = 55 }; /* a packet can add at most 164 passes to a block */

jet2k_status jk_scale_interest(Encoder *encoder, jet2k_report *report);
jet2k_status jk_count_shifted_planes(Encoder *encoder, jet2k_report *report);
void jk_shift_interest(const Draft *draft, const DraftBlock *block, BlockSamples *samples, uint8_t *buffer);

/* ---- classic_groups.c */

extern const ClassicOps jk_cpu_classic_ops;

/* ---- classic_blocks.c and ht_blocks.c: from kept blocks to packets that meet the goal */

bool jk_needs_truncations(const Encoder *encoder);
/* Codes the waiting blocks without their last `skipped` passes. */
jet2k_status jk_code_waiting_blocks(Encoder *encoder, unsigned skipped, jet2k_report *report);
jet2k_status jk_finish_classic_blocks(Encoder *encoder, jet2k_report *report);
jet2k_status jk_finish_ht_blocks(Encoder *encoder, jet2k_report *report);

/* ---- trials.c: what the kept blocks would be at other steps */

typedef struct Trial {
    TrialScope scope;
    float *factors;  /* by band: the kept step over the new one */
    double *weights; /* by band, for errors: jk_step_weight at the new step */
    uint64_t *sums;  /* by band */
} Trial;

/* What codes kept blocks as HT, or tries them, wherever they are. */
typedef struct HtOps {
    jet2k_status (*code_kept)(Encoder *encoder, jet2k_report *report);
    /* Fills the trial's sums, which start as zeros. */
    jet2k_status (*try_blocks)(Encoder *encoder, Trial *trial, jet2k_report *report);
    /* Visits each block once at most. They were coded at these factors. */
    jet2k_status (*coarsen)(Encoder *encoder, const float *factors, Coarsening *walk, jet2k_report *report);
} HtOps;

extern const HtOps jk_cpu_ht_ops;

jet2k_status jk_prepare_trials(Encoder *encoder, Trial *trial, jet2k_report *report);
/* Gives the sum over the bands; that of errors is weighted. */
jet2k_status jk_run_trial(Encoder *encoder, Trial *trial, double *result, jet2k_report *report);

/* ---- true_error.c. Errors are in the units of jk_step_weight. */

/* What gives the goal's PSNR: in the samples, or roughly in the coefficients. */
double jk_allowed_error(const Encoder *encoder, double psnr, bool of_coefficients);

static inline jet2k_status refuse_psnr(jet2k_report *report)
{
    return FAIL(report, JET2K_ERROR_ARGUMENT,
                "lossy coding cannot reach that PSNR on this picture; encode it losslessly");
}

/* The packets must be formed. */
jet2k_status jk_measure_error(Encoder *encoder, double *error, jet2k_report *report);
jet2k_status jk_sum_squares(Encoder *encoder, __uint128_t *squares, jet2k_report *report);

/* Asks for the components of the draft's file. `run` binds that request and runs it. */
typedef void RequestRunner(Request *request, void *argument);
jet2k_status jk_decode_own_file(const Encoder *encoder, const uint8_t *bytes, RequestRunner *run,
                                void *argument, jet2k_report *report);

#endif
