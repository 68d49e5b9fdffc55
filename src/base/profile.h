/* Where time goes. Each thread has a stopwatch that charges all its time to one stage or another. When no
 * profile is wanted, that costs one predictable branch. */
#ifndef JK_PROFILE_H
#define JK_PROFILE_H

#include "base/monitor.h"
#include "jet2k.h"

typedef enum {
    /* Times, in nanoseconds. The stages, which add up to TIME_STAGE_SUM: */
    TIME_PARSE,
    TIME_PLAN,
    TIME_READ,
    TIME_HT_CLEANUP,
    TIME_HT_REFINE,
    TIME_CLASSIC,
    TIME_DEQUANTISE,
    TIME_WAVELET,
    TIME_STORE,
    TIME_JPEG,
    TIME_RENDER,
    TIME_FLATTEN,
    TIME_UPLOAD,
    TIME_STATUS_DOWNLOAD,
    TIME_OUTPUT_DOWNLOAD,
    TIME_COPY_ROWS,
    TIME_ANALYSIS,
    TIME_QUANTISE,
    TIME_HT_ENCODE,
    TIME_RATE,
    TIME_RECODE,
    TIME_PACKETISE,
    TIME_STAGE_SUM,
    TIME_CALLBACK,
    TIME_IDLE,
    TIME_WALL,
    TIME_TOTAL,
    FIRST_COUNT,
    COUNT_BLOCKS = FIRST_COUNT,
    COUNT_CLASSIC_BLOCKS,
    COUNT_HT_BLOCKS,
    COUNT_PAYLOAD_BYTES,
    COUNT_INPUT_BYTES,
    COUNT_CODESTREAM_BYTES,
    COUNT_DISPATCHES,
    COUNT_HT_CLEANUP_DISPATCHES,
    COUNT_HT_REFINE_DISPATCHES,
    COUNT_CLASSIC_DISPATCHES,
    COUNT_DEQUANTISE_DISPATCHES,
    COUNT_WAVELET_DISPATCHES,
    COUNT_STORE_DISPATCHES,
    COUNT_RENDER_DISPATCHES,
    COUNT_UPLOADED_BYTES,
    COUNT_REQUESTS,
    COUNT_OUTPUTS,
    /* Classic block coding, on request: the ClassicCounters. */
    COUNT_CODED_SAMPLES,
    COUNT_SIGNIFICANT_SAMPLES,
    COUNT_PASSES,
    COUNT_SEGMENTS,
    COUNT_TOKENS,
    COUNT_MQ_PROPAGATION,
    COUNT_MQ_REFINEMENT,
    COUNT_MQ_CLEANUP,
    COUNT_RAW_PROPAGATION,
    COUNT_RAW_REFINEMENT,
    FIGURE_COUNT,
} Figure;

typedef struct Figures {
    uint64_t of[FIGURE_COUNT];
} Figures;

typedef struct Stopwatch {
    bool running;
    Figure stage;
    uint64_t since;
    Figures figures;
} Stopwatch;

/* Returns the stage that it leaves. */
static inline Figure enter_stage(Stopwatch *watch, Figure stage)
{
    if (LIKELY(!watch->running)) return stage;
    Figure left = watch->stage;
    uint64_t now = jk_now();
    watch->figures.of[left] += now - watch->since;
    watch->stage = stage, watch->since = now;
    return left;
}

static inline void start_stopwatch(Stopwatch *watch, bool running, Figure stage)
{
    *watch = (Stopwatch){running, stage, .since = running ? jk_now() : 0};
}

void jk_add_figures(Figures *to, const Figures *from);

typedef enum {
    OPERATION_DECODE,
    OPERATION_BATCH,
    OPERATION_ENCODE,
    OPERATION_RECODE,
    OPERATION_COUNT
} Operation;
typedef enum { OUTCOME_OK, OUTCOME_PARTIAL, OUTCOME_ERROR, OUTCOME_MIXED, OUTCOME_COUNT } Outcome;

/* A batch's samples. The first six go by channels and sample size. */
typedef enum {
    FORM_GRAY8,
    FORM_GRAY16,
    FORM_RGB8,
    FORM_RGB16,
    FORM_RGBA8,
    FORM_RGBA16,
    FORM_OTHER,
    FORM_MIXED,
    FORM_COUNT
} Form;

static inline Form form_of(uint32_t channels, int sample_size)
{
    if ((channels != 1 && channels != 3 && channels != 4) || sample_size > 2) return FORM_OTHER;
    return (Form)(channels / 2 * 2 + (uint32_t)sample_size - 1);
}

/* Who does the work. An upload is the CPU's work, copied to a device. */
typedef enum {
    PROCESSING_CPU,
    PROCESSING_UPLOAD,
    PROCESSING_DEVICE,
    PROCESSING_HYBRID,
    PROCESSING_COUNT
} Processing;

/* What a summary groups its rows by. Only a batch shows its form. Zeroed, the rest mean JPEG 2000 on the CPU.
 */
typedef struct Labels {
    Operation operation;
    Outcome outcome;
    Form form;
    jet2k_backend path, residency;
    Processing processing;
    bool jpeg;
} Labels;

/* The route that one picture took, and why. */
typedef struct Decision {
    jet2k_backend requested, path, residency;
    Processing processing;
    bool refused;
    const char *reason;
    Form form;
    uint32_t width, height;
    bool jpeg;
} Decision;

typedef enum { PRINT_NOTHING, PRINT_ROWS, PRINT_SUMMARY } Printing;

/* A context's totals, and its rows on stderr. */
typedef struct Profiler {
    Monitor monitor;
    bool keeps_totals, counts_classic;
    Printing stages, routes;
    Figures totals;
    struct Summary *summaries; /* one for each set of labels that has occurred */
} Profiler;

void jk_profiler_init(Profiler *profiler, bool keeps_totals);
void jk_profiler_close(Profiler *profiler);

static inline bool profiler_is_on(const Profiler *profiler)
{
    return profiler->keeps_totals || profiler->stages;
}

/* Records one call, after filling in the figures that follow from the others. */
void jk_profiler_record(Profiler *profiler, Labels labels, Figures *figures);
void jk_profiler_record_route(Profiler *profiler, const Decision *decision);
size_t jk_profiler_take(Profiler *profiler, jet2k_figure *figures, size_t capacity);

#endif
