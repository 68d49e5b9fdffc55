#include "base/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    BATCH = 1 << OPERATION_BATCH,
    DECODING = 1 << OPERATION_DECODE | BATCH,
    ENCODING = 1 << OPERATION_ENCODE,
    RECODING = 1 << OPERATION_RECODE,
    /* The same for rows of work on a device, and for those that only upload to one. */
    ON_DEVICE = OPERATION_COUNT,
    UPLOADING = 2 * OPERATION_COUNT,
    DEVICE_DECODING = DECODING << ON_DEVICE,
    DEVICE_OUTPUT = DEVICE_DECODING | DECODING << UPLOADING,
    DEVICE_ENCODING = ENCODING << ON_DEVICE | ENCODING << UPLOADING,
    JPEG_ROW = 1 << 3 * OPERATION_COUNT,
};

typedef enum { ONLY_JPEG2000, ONLY_JPEG, EITHER_CODEC } Codecs;

static const struct {
    const char *name;
    unsigned rows; /* the operations that print it */
    Codecs codecs;
} figure_table[FIGURE_COUNT] = {
    [TIME_PARSE] = {"parse_us", DECODING | RECODING, EITHER_CODEC},
    [TIME_PLAN] = {"plan_us", DECODING | ENCODING | RECODING},
    [TIME_READ] = {"read_us", DECODING | RECODING},
    [TIME_HT_CLEANUP] = {"ht_cleanup_us", DECODING},
    [TIME_HT_REFINE] = {"ht_refine_us", DECODING},
    [TIME_CLASSIC] = {"classic_tier1_us", DECODING | ENCODING},
    [TIME_DEQUANTISE] = {"dequant_us", DECODING},
    [TIME_WAVELET] = {"idwt_us", DECODING},
    [TIME_STORE] = {"store_us", DECODING},
    [TIME_JPEG] = {"jpeg_us", DECODING, ONLY_JPEG},
    [TIME_RENDER] = {"render_us", DECODING, EITHER_CODEC},
    [TIME_FLATTEN] = {"flatten_us", DEVICE_DECODING},
    [TIME_UPLOAD] = {"h2d_us", DEVICE_OUTPUT | DEVICE_ENCODING | RECODING << UPLOADING, EITHER_CODEC},
    [TIME_STATUS_DOWNLOAD] = {"status_d2h_us", DEVICE_DECODING},
    [TIME_OUTPUT_DOWNLOAD] = {"output_d2h_us", DEVICE_DECODING | DEVICE_ENCODING},
    [TIME_COPY_ROWS] = {"copy_rows_us", ENCODING},
    [TIME_ANALYSIS] = {"dwt_us", ENCODING},
    [TIME_QUANTISE] = {"quantize_us", ENCODING},
    [TIME_HT_ENCODE] = {"ht_encode_us", ENCODING},
    [TIME_RATE] = {"rate_us", ENCODING},
    [TIME_RECODE] = {"recode_us", RECODING},
    [TIME_PACKETISE] = {"packetize_us", ENCODING | RECODING},
    [TIME_STAGE_SUM] = {"stage_sum_us", DECODING | ENCODING | RECODING, EITHER_CODEC},
    [TIME_CALLBACK] = {"callback_us", DECODING, EITHER_CODEC},
    [TIME_IDLE] = {"idle_us", DECODING | RECODING, EITHER_CODEC},
    [TIME_WALL] = {"wall_total_us", DECODING | ENCODING | RECODING, EITHER_CODEC},
    [TIME_TOTAL] = {"total_us", DECODING | ENCODING | RECODING, EITHER_CODEC},
    [COUNT_BLOCKS] = {"block_count", DECODING | ENCODING | RECODING},
    [COUNT_CLASSIC_BLOCKS] = {"classic_block_count", DECODING | RECODING},
    [COUNT_HT_BLOCKS] = {"ht_block_count", DECODING | RECODING},
    [COUNT_PAYLOAD_BYTES] = {"payload_bytes", DECODING | RECODING},
    [COUNT_INPUT_BYTES] = {"input_bytes", ENCODING},
    [COUNT_CODESTREAM_BYTES] = {"codestream_bytes", ENCODING | RECODING},
    [COUNT_DISPATCHES] = {"dispatch_count", DECODING | ENCODING | RECODING},
    [COUNT_HT_CLEANUP_DISPATCHES] = {"ht_cleanup_dispatch_count", DEVICE_DECODING},
    [COUNT_HT_REFINE_DISPATCHES] = {"ht_refine_dispatch_count", DEVICE_DECODING},
    [COUNT_CLASSIC_DISPATCHES] = {"classic_tier1_dispatch_count", DEVICE_DECODING},
    [COUNT_DEQUANTISE_DISPATCHES] = {"dequant_dispatch_count", DEVICE_DECODING},
    [COUNT_WAVELET_DISPATCHES] = {"idwt_dispatch_count", DEVICE_DECODING},
    [COUNT_STORE_DISPATCHES] = {"store_dispatch_count", DEVICE_DECODING},
    [COUNT_RENDER_DISPATCHES] = {"render_dispatch_count", DEVICE_DECODING},
    [COUNT_UPLOADED_BYTES] = {"h2d_bytes", DEVICE_OUTPUT | ENCODING << ON_DEVICE, EITHER_CODEC},
    [COUNT_REQUESTS] = {"request_count", BATCH | RECODING, EITHER_CODEC},
    [COUNT_OUTPUTS] = {"output_count", BATCH, EITHER_CODEC},
    [COUNT_CODED_SAMPLES] = {"classic_sample_count", ENCODING},
    [COUNT_SIGNIFICANT_SAMPLES] = {"classic_significant_count", ENCODING},
    [COUNT_PASSES] = {"classic_pass_count", ENCODING},
    [COUNT_SEGMENTS] = {"classic_segment_count", ENCODING},
    [COUNT_TOKENS] = {"classic_token_count", ENCODING},
    [COUNT_MQ_PROPAGATION] = {"classic_mq_propagation_count", ENCODING},
    [COUNT_MQ_REFINEMENT] = {"classic_mq_refinement_count", ENCODING},
    [COUNT_MQ_CLEANUP] = {"classic_mq_cleanup_count", ENCODING},
    [COUNT_RAW_PROPAGATION] = {"classic_raw_propagation_count", ENCODING},
    [COUNT_RAW_REFINEMENT] = {"classic_raw_refinement_count", ENCODING},
};

static uint64_t shown(const Figures *figures, Figure figure)
{
    return figure < FIRST_COUNT ? figures->of[figure] / 1000 : figures->of[figure];
}

void jk_add_figures(Figures *to, const Figures *from)
{
    for (Figure i = 0; i < FIGURE_COUNT; i++) to->of[i] += from->of[i];
}

static Printing read_setting(const char *variable)
{
    static const char *const yes[] = {"1", "true", "yes", "on"};
    const char *setting = getenv(variable);
    for (size_t i = 0; setting && i < COUNT_OF(yes); i++)
        if (!strcasecmp(setting, yes[i])) return PRINT_ROWS;
    return setting && !strcasecmp(setting, "summary") ? PRINT_SUMMARY : PRINT_NOTHING;
}

void jk_profiler_init(Profiler *profiler, bool keeps_totals)
{
    *profiler = (Profiler){.keeps_totals = keeps_totals,
                           .stages = read_setting("J2K_PROFILE_STAGES"),
                           .routes = read_setting("J2K_GPU_ROUTE_PROFILE")};
    profiler->counts_classic = profiler_is_on(profiler) && read_setting("J2K_PROFILE_CLASSIC");
    jk_monitor_init(&profiler->monitor);
}

static Figure figures_in_use(const Profiler *profiler)
{
    return profiler->counts_classic ? FIGURE_COUNT : COUNT_CODED_SAMPLES;
}

/* Built whole and written once, so that the rows of several threads do not mix. */
typedef struct Row {
    char text[4096];
    size_t length;
} Row;

typedef struct Summary {
    struct Summary *next;
    uint64_t calls;
    unsigned kind; /* as in figure_table; 0 for routes */
    Figures figures;
    char labels[];
} Summary;

static void add_number(Row *row, const char *name, const char *suffix, uint64_t value)
{
    row->length += (size_t)snprintf(row->text + row->length, sizeof row->text - row->length, " %s%s=%" PRIu64,
                                    name, suffix, value);
}

static void add_figure(Row *row, const char *name, const Figures *figures, Figure figure, uint64_t calls)
{
    add_number(row, name, calls ? "_sum" : "", shown(figures, figure));
    if (calls && figure < FIRST_COUNT) add_number(row, name, "_avg", shown(figures, figure) / calls);
}

static void add_label(Row *row, const char *name, const char *value)
{
    row->length +=
        (size_t)snprintf(row->text + row->length, sizeof row->text - row->length, " %s=%s", name, value);
}

static const char *const forms[FORM_COUNT] = {"Gray8", "Gray16", "Rgb8",  "Rgb16",
                                              "Rgba8", "Rgba16", "other", "mixed"};
static const char *const routes[PROCESSING_COUNT] = {"cpu", "upload", "device", "hybrid"};

static const char *place_name(jet2k_backend backend, const char *without_gpu)
{
    if (backend <= JET2K_BACKEND_CPU) return without_gpu;
    return jet2k_backend_name(backend) ? jet2k_backend_name(backend) : "unknown";
}

static void add_labels(Row *row, Labels labels)
{
    static const char *const operations[OPERATION_COUNT] = {"decode", "batch", "encode", "recode"};
    static const char *const outcomes[OUTCOME_COUNT] = {"ok", "partial", "error", "mixed"};
    static const char *const processors[PROCESSING_COUNT] = {"cpu", "cpu", "gpu", "hybrid"};
    static const char *const batch[][2] = {{"slice", "all"},
                                           {"stage", "all"},
                                           {"pipeline", "decode"},
                                           {"metric_kind", "wall"},
                                           {"aggregation", "sum"}};
    bool is_batch = labels.operation == OPERATION_BATCH;
    add_label(row, "codec", labels.jpeg ? "jpeg" : "j2k");
    add_label(row, "op", operations[labels.operation]);
    add_label(row, "path", place_name(labels.path, "cpu"));
    for (size_t i = 0; is_batch && i < COUNT_OF(batch); i++) add_label(row, batch[i][0], batch[i][1]);
    if (is_batch || labels.processing) {
        add_label(row, "processor", processors[labels.processing]);
        add_label(row, "route", routes[labels.processing]);
    }
    if (is_batch) add_label(row, "fmt", forms[labels.form]);
    if (labels.operation != OPERATION_DECODE || labels.processing)
        add_label(row, "backend", place_name(labels.path, "cpu"));
    add_label(row, "residency", place_name(labels.residency, "host"));
    add_label(row, "outcome", outcomes[labels.outcome]);
}

static unsigned kind_of(Labels labels)
{
    unsigned kind = 1u << labels.operation;
    if (labels.processing) kind |= kind << (labels.processing == PROCESSING_UPLOAD ? UPLOADING : ON_DEVICE);
    return labels.jpeg ? kind | JPEG_ROW : kind;
}

static bool is_printed(Figure figure, unsigned kind)
{
    Codecs other_only = kind & JPEG_ROW ? ONLY_JPEG2000 : ONLY_JPEG;
    return figure_table[figure].rows & kind && figure_table[figure].codecs != other_only;
}

/* `calls` is 0 for the row of a single call. */
static void print_row(const Profiler *profiler, const char *labels, unsigned kind, const Figures *figures,
                      uint64_t calls)
{
    Row row;
    row.length =
        (size_t)snprintf(row.text, sizeof row.text, "j2k_profile%s%.400s", calls ? "_summary" : "", labels);
    if (calls) add_number(&row, "count", "", calls);
    if (kind & BATCH) add_figure(&row, "elapsed_us", figures, TIME_WALL, calls);
    for (Figure i = 0; i < figures_in_use(profiler); i++)
        if (is_printed(i, kind)) add_figure(&row, figure_table[i].name, figures, i, calls);
    (void)fprintf(stderr, "%s\n", row.text);
}

static void add_to_summary(Profiler *profiler, const Row *labels, unsigned kind, const Figures *figures)
{
    jk_lock(&profiler->monitor);
    Summary **link = &profiler->summaries;
    while (*link && strcmp((*link)->labels, labels->text) != 0) link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link + labels->length + 1)))
        memcpy((*link)->labels, labels->text, labels->length);
    Summary *summary = *link;
    if (summary) summary->calls++, summary->kind = kind;
    if (summary && figures) jk_add_figures(&summary->figures, figures);
    jk_unlock(&profiler->monitor);
}

void jk_profiler_close(Profiler *profiler)
{
    for (Summary *summary = profiler->summaries, *next; summary; summary = next) {
        next = summary->next;
        print_row(profiler, summary->labels, summary->kind, &summary->figures, summary->calls);
        free(summary);
    }
    jk_monitor_destroy(&profiler->monitor);
}

void jk_profiler_record(Profiler *profiler, Labels labels, Figures *figures)
{
    uint64_t *of = figures->of;
    for (Figure i = 0; i < TIME_STAGE_SUM; i++) of[TIME_STAGE_SUM] += of[i];
    of[TIME_TOTAL] = of[TIME_STAGE_SUM] + of[TIME_CALLBACK] + of[TIME_IDLE];
    of[COUNT_BLOCKS] = of[COUNT_CLASSIC_BLOCKS] + of[COUNT_HT_BLOCKS];
    jk_lock(&profiler->monitor);
    jk_add_figures(&profiler->totals, figures);
    jk_unlock(&profiler->monitor);
    if (!profiler->stages) return;

    Row row = {0};
    add_labels(&row, labels);
    if (profiler->stages == PRINT_ROWS)
        print_row(profiler, row.text, kind_of(labels), figures, 0);
    else
        add_to_summary(profiler, &row, kind_of(labels), figures);
}

void jk_profiler_record_route(Profiler *profiler, const Decision *decision)
{
    static const char *const requests[] = {"Auto", "Cpu", "Cuda", "OpenCl", "Metal"};
    bool each = profiler->routes == PRINT_ROWS;
    Row row = {0};
    add_label(&row, "codec", decision->jpeg ? "jpeg" : "j2k");
    add_label(&row, "op", "gpu_route");
    add_label(&row, "path", place_name(decision->path, "cpu"));
    add_label(&row, "request",
              jet2k_backend_name(decision->requested) ? requests[decision->requested] : "unknown");
    add_label(&row, "fmt", forms[decision->form]);
    if (each) add_number(&row, "width", "", decision->width);
    if (each) add_number(&row, "height", "", decision->height);
    add_label(&row, "residency", place_name(decision->residency, "host"));
    add_label(&row, "decision", decision->refused ? "refused" : routes[decision->processing]);
    add_label(&row, "reason", decision->reason);
    if (each)
        print_row(profiler, row.text, 0, NULL, 0);
    else
        add_to_summary(profiler, &row, 0, NULL);
}

size_t jk_profiler_take(Profiler *profiler, jet2k_figure *figures, size_t capacity)
{
    if (!profiler->keeps_totals) return 0;
    jk_lock(&profiler->monitor);
    for (Figure i = 0; i < MIN(capacity, figures_in_use(profiler)); i++)
        figures[i] = (jet2k_figure){figure_table[i].name, shown(&profiler->totals, i)};
    if (capacity) profiler->totals = (Figures){0};
    jk_unlock(&profiler->monitor);
    return figures_in_use(profiler);
}
