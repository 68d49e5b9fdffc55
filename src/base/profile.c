#include "base/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    BATCH = 1 << OPERATION_BATCH,
    DECODING = 1 << OPERATION_DECODE | BATCH,
    ENCODING = 1 << OPERATION_ENCODE
};

static const struct {
    const char *name;
    unsigned rows; /* the operations that print it */
} figure_table[FIGURE_COUNT] = {
    [TIME_PARSE] = {"parse_us", DECODING},
    [TIME_PLAN] = {"plan_us", DECODING | ENCODING},
    [TIME_READ] = {"read_us", DECODING},
    [TIME_HT_CLEANUP] = {"ht_cleanup_us", DECODING},
    [TIME_HT_REFINE] = {"ht_refine_us", DECODING},
    [TIME_CLASSIC] = {"classic_tier1_us", DECODING | ENCODING},
    [TIME_DEQUANTISE] = {"dequant_us", DECODING},
    [TIME_WAVELET] = {"idwt_us", DECODING},
    [TIME_STORE] = {"store_us", DECODING},
    [TIME_RENDER] = {"render_us", DECODING},
    [TIME_FLATTEN] = {"flatten_us", DECODING},
    [TIME_UPLOAD] = {"h2d_us", DECODING},
    [TIME_STATUS_DOWNLOAD] = {"status_d2h_us", DECODING},
    [TIME_OUTPUT_DOWNLOAD] = {"output_d2h_us", DECODING},
    [TIME_COPY_ROWS] = {"copy_rows_us", ENCODING},
    [TIME_ANALYSIS] = {"dwt_us", ENCODING},
    [TIME_QUANTISE] = {"quantize_us", ENCODING},
    [TIME_HT_ENCODE] = {"ht_encode_us", ENCODING},
    [TIME_RATE] = {"rate_us", ENCODING},
    [TIME_PACKETISE] = {"packetize_us", ENCODING},
    [TIME_STAGE_SUM] = {"stage_sum_us", DECODING | ENCODING},
    [TIME_CALLBACK] = {"callback_us", DECODING},
    [TIME_IDLE] = {"idle_us", DECODING},
    [TIME_WALL] = {"wall_total_us", DECODING | ENCODING},
    [TIME_TOTAL] = {"total_us", DECODING | ENCODING},
    [COUNT_BLOCKS] = {"block_count", DECODING | ENCODING},
    [COUNT_CLASSIC_BLOCKS] = {"classic_block_count", DECODING},
    [COUNT_HT_BLOCKS] = {"ht_block_count", DECODING},
    [COUNT_PAYLOAD_BYTES] = {"payload_bytes", DECODING},
    [COUNT_INPUT_BYTES] = {"input_bytes", ENCODING},
    [COUNT_CODESTREAM_BYTES] = {"codestream_bytes", ENCODING},
    [COUNT_DISPATCHES] = {"dispatch_count", DECODING | ENCODING},
    [COUNT_HT_CLEANUP_DISPATCHES] = {"ht_cleanup_dispatch_count", DECODING},
    [COUNT_HT_REFINE_DISPATCHES] = {"ht_refine_dispatch_count", DECODING},
    [COUNT_CLASSIC_DISPATCHES] = {"classic_tier1_dispatch_count", DECODING},
    [COUNT_DEQUANTISE_DISPATCHES] = {"dequant_dispatch_count", DECODING},
    [COUNT_WAVELET_DISPATCHES] = {"idwt_dispatch_count", DECODING},
    [COUNT_STORE_DISPATCHES] = {"store_dispatch_count", DECODING},
    [COUNT_RENDER_DISPATCHES] = {"render_dispatch_count", DECODING},
    [COUNT_UPLOADED_BYTES] = {"h2d_bytes", DECODING},
    [COUNT_REQUESTS] = {"request_count", BATCH},
    [COUNT_OUTPUTS] = {"output_count", BATCH},
};

static uint64_t shown(const Figures *figures, Figure figure)
{
    return figure < FIRST_COUNT ? figures->of[figure] / 1000 : figures->of[figure];
}

void jk_add_figures(Figures *to, const Figures *from)
{
    for (Figure i = 0; i < FIGURE_COUNT; i++) to->of[i] += from->of[i];
}

void jk_profiler_init(Profiler *profiler, bool keeps_totals)
{
    static const char *const yes[] = {"1", "true", "yes", "on"};
    const char *setting = getenv("J2K_PROFILE_STAGES");
    *profiler = (Profiler){.keeps_totals = keeps_totals};
    jk_monitor_init(&profiler->monitor);
    if (!setting) return;
    for (size_t i = 0; i < COUNT_OF(yes); i++) profiler->prints_rows |= !strcasecmp(setting, yes[i]);
    profiler->prints_summary = !strcasecmp(setting, "summary");
}

/* Built whole and written once, so that the rows of several threads do not mix. */
typedef struct Row {
    char text[2048];
    size_t length;
} Row;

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

static void add_labels(Row *row, Labels labels)
{
    static const char *const operations[OPERATION_COUNT] = {"decode", "batch", "encode"};
    static const char *const outcomes[OUTCOME_COUNT] = {"ok", "partial", "error", "mixed"};
    static const char *const forms[FORM_COUNT] = {"Gray8", "Gray16", "Rgb8",  "Rgb16",
                                                  "Rgba8", "Rgba16", "other", "mixed"};
    static const char *const batch[][2] = {
        {"slice", "all"},        {"stage", "all"},       {"pipeline", "decode"}, {"processor", "cpu"},
        {"metric_kind", "wall"}, {"aggregation", "sum"}, {"route", "cpu"}};
    add_label(row, "op", operations[labels.operation]);
    add_label(row, "path", "cpu");
    if (labels.operation == OPERATION_BATCH) {
        for (size_t i = 0; i < COUNT_OF(batch); i++) add_label(row, batch[i][0], batch[i][1]);
        add_label(row, "fmt", forms[labels.form]);
    }
    if (labels.operation != OPERATION_DECODE) add_label(row, "backend", "cpu");
    add_label(row, "residency", "host");
    add_label(row, "outcome", outcomes[labels.outcome]);
}

/* `calls` is 0 for the row of a single call. */
static void print_row(Labels labels, const Figures *figures, uint64_t calls)
{
    Row row;
    row.length =
        (size_t)snprintf(row.text, sizeof row.text, "j2k_profile%s codec=j2k", calls ? "_summary" : "");
    add_labels(&row, labels);
    if (calls) add_number(&row, "count", "", calls);
    if (labels.operation == OPERATION_BATCH) add_figure(&row, "elapsed_us", figures, TIME_WALL, calls);
    for (Figure i = 0; i < FIGURE_COUNT; i++)
        if (figure_table[i].rows >> labels.operation & 1)
            add_figure(&row, figure_table[i].name, figures, i, calls);
    (void)fprintf(stderr, "%s\n", row.text);
}

static Summary *summary_of(Profiler *profiler, Labels labels)
{
    return &profiler->summaries[labels.operation][labels.outcome][labels.form];
}

void jk_profiler_close(Profiler *profiler)
{
    for (unsigned i = 0; i < OPERATION_COUNT * OUTCOME_COUNT * FORM_COUNT && profiler->prints_summary; i++) {
        Labels labels = {i / FORM_COUNT / OUTCOME_COUNT, i / FORM_COUNT % OUTCOME_COUNT, i % FORM_COUNT};
        const Summary *summary = summary_of(profiler, labels);
        if (summary->calls) print_row(labels, &summary->figures, summary->calls);
    }
    jk_monitor_destroy(&profiler->monitor);
}

void jk_profiler_record(Profiler *profiler, Labels labels, Figures *figures)
{
    uint64_t *of = figures->of;
    for (Figure i = 0; i < TIME_STAGE_SUM; i++) of[TIME_STAGE_SUM] += of[i];
    of[TIME_TOTAL] = of[TIME_STAGE_SUM] + of[TIME_CALLBACK] + of[TIME_IDLE];
    of[COUNT_BLOCKS] = of[COUNT_CLASSIC_BLOCKS] + of[COUNT_HT_BLOCKS];
    if (profiler->prints_rows) print_row(labels, figures, 0);

    jk_lock(&profiler->monitor);
    jk_add_figures(&profiler->totals, figures);
    jk_add_figures(&summary_of(profiler, labels)->figures, figures);
    summary_of(profiler, labels)->calls++;
    jk_unlock(&profiler->monitor);
}

size_t jk_profiler_take(Profiler *profiler, jet2k_figure *figures, size_t capacity)
{
    if (!profiler->keeps_totals) return 0;
    jk_lock(&profiler->monitor);
    for (Figure i = 0; i < MIN(capacity, FIGURE_COUNT); i++)
        figures[i] = (jet2k_figure){figure_table[i].name, shown(&profiler->totals, i)};
    if (capacity) profiler->totals = (Figures){0};
    jk_unlock(&profiler->monitor);
    return FIGURE_COUNT;
}
