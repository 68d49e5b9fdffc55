#include "base/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const figure_names[FIGURE_COUNT] = {
    [TIME_PARSE] = "parse_us",
    [TIME_PLAN] = "plan_us",
    [TIME_READ] = "read_us",
    [TIME_HT_CLEANUP] = "ht_cleanup_us",
    [TIME_HT_REFINE] = "ht_refine_us",
    [TIME_CLASSIC] = "classic_tier1_us",
    [TIME_DEQUANTISE] = "dequant_us",
    [TIME_WAVELET] = "idwt_us",
    [TIME_STORE] = "store_us",
    [TIME_RENDER] = "render_us",
    [TIME_STAGE_SUM] = "stage_sum_us",
    [TIME_CALLBACK] = "callback_us",
    [TIME_IDLE] = "idle_us",
    [TIME_WALL] = "wall_total_us",
    [TIME_TOTAL] = "total_us",
    [COUNT_BLOCKS] = "block_count",
    [COUNT_CLASSIC_BLOCKS] = "classic_block_count",
    [COUNT_HT_BLOCKS] = "ht_block_count",
    [COUNT_PAYLOAD_BYTES] = "payload_bytes",
    [COUNT_DISPATCHES] = "dispatch_count",
    [COUNT_REQUESTS] = "request_count",
    [COUNT_OUTPUTS] = "output_count",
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

/* `calls` is 0 for the row of a single call. */
static void print_row(Operation operation, Outcome outcome, const Figures *figures, uint64_t calls)
{
    static const char *const operations[OPERATION_COUNT] = {"decode", "batch"};
    static const char *const outcomes[OUTCOME_COUNT] = {"ok", "partial", "error", "mixed"};
    bool batch = operation == OPERATION_BATCH;
    Row row;
    row.length = (size_t)snprintf(row.text, sizeof row.text,
                                  "j2k_profile%s codec=j2k op=%s path=cpu%s residency=host outcome=%s",
                                  calls ? "_summary" : "", operations[operation],
                                  batch ? " backend=cpu route=cpu" : "", outcomes[outcome]);
    if (calls) add_number(&row, "count", "", calls);
    if (batch) add_figure(&row, "elapsed_us", figures, TIME_WALL, calls);
    for (Figure i = 0; i < (batch ? FIGURE_COUNT : COUNT_REQUESTS); i++)
        add_figure(&row, figure_names[i], figures, i, calls);
    (void)fprintf(stderr, "%s\n", row.text);
}

void jk_profiler_close(Profiler *profiler)
{
    for (Operation i = 0; i < OPERATION_COUNT && profiler->prints_summary; i++)
        for (Outcome k = 0; k < OUTCOME_COUNT; k++)
            if (profiler->summaries[i][k].calls)
                print_row(i, k, &profiler->summaries[i][k].figures, profiler->summaries[i][k].calls);
    jk_monitor_destroy(&profiler->monitor);
}

void jk_profiler_record(Profiler *profiler, Operation operation, Outcome outcome, Figures *figures)
{
    uint64_t *of = figures->of;
    for (Figure i = 0; i < TIME_STAGE_SUM; i++) of[TIME_STAGE_SUM] += of[i];
    of[TIME_TOTAL] = of[TIME_STAGE_SUM] + of[TIME_CALLBACK] + of[TIME_IDLE];
    of[COUNT_BLOCKS] = of[COUNT_CLASSIC_BLOCKS] + of[COUNT_HT_BLOCKS];
    if (profiler->prints_rows) print_row(operation, outcome, figures, 0);

    jk_lock(&profiler->monitor);
    jk_add_figures(&profiler->totals, figures);
    jk_add_figures(&profiler->summaries[operation][outcome].figures, figures);
    profiler->summaries[operation][outcome].calls++;
    jk_unlock(&profiler->monitor);
}

size_t jk_profiler_take(Profiler *profiler, jet2k_figure *figures, size_t capacity)
{
    if (!profiler->keeps_totals) return 0;
    jk_lock(&profiler->monitor);
    for (Figure i = 0; i < MIN(capacity, FIGURE_COUNT); i++)
        figures[i] = (jet2k_figure){figure_names[i], shown(&profiler->totals, i)};
    if (capacity) profiler->totals = (Figures){0};
    jk_unlock(&profiler->monitor);
    return FIGURE_COUNT;
}
