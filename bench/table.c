#include "table.h"

#include <math.h>
#include <stdio.h>

enum { NAME_WIDTH = 34, CELL_WIDTH = 11 };

static const double LARGE_SAMPLES = 1e6;

static bool has_baseline_column(const Table *table, size_t set) { return !set || table->baseline_is_ours; }

static size_t figure_count(const Table *table)
{
    size_t count = 0;
    while (count < MAX_FIGURES && table->figures[count]) count++;
    return count;
}

static void print_text(const char *text) { printf(" %*s |", CELL_WIDTH, text); }

/* Zero leaves the cell empty. */
static void print_number(double value, int decimals)
{
    if (value > 0)
        printf(" %*.*f |", CELL_WIDTH, decimals, value);
    else
        print_text("");
}

static void print_time(double seconds) { print_number(seconds * 1e3, seconds < 1e-4 ? 4 : 3); }

static void print_figure(double value)
{
    if (isnan(value))
        print_text("");
    else
        printf(" %*.3f |", CELL_WIDTH, value);
}

static void print_heading(const Table *table)
{
    size_t columns = 1 + figure_count(table);
    printf("\n## %s\n\n| %-*s |", table->title, NAME_WIDTH, "case");
    print_text("Msamples");
    for (size_t set = 0; set < table->bench->context_count; set++) {
        if (has_baseline_column(table, set)) print_text(table->baseline);
        printf(" %*s ms |", CELL_WIDTH - 3, jet2k_context_instruction_set(table->bench->contexts[set]));
        print_text("ratio");
        columns += 2 + has_baseline_column(table, set);
    }
    for (size_t i = 0; i < figure_count(table); i++) print_text(table->figures[i]);
    printf("\n| %-*s |", NAME_WIDTH, "---");
    while (columns--) print_text("---:");
    putchar('\n');
}

static void summarise(const Table *table, Summary *summary, double ratio)
{
    bool worse = table->ratio_is_cost ? ratio > summary->worst : ratio < summary->worst;
    if (!summary->count++ || worse) summary->worst = ratio;
    summary->log_sum += log(ratio);
}

void table_add(Table *table, const Row *row)
{
    if (!table->started) print_heading(table);
    table->started = true;
    printf("| %-*s |", NAME_WIDTH, row->name);
    print_number(row->samples * 1e-6, 3);
    for (size_t set = 0; set < table->bench->context_count; set++) {
        double baseline = row->baseline[table->baseline_is_ours ? set : 0], ours = row->ours[set], ratio = 0;
        if (baseline > 0 && ours > 0) {
            ratio = table->ratio_is_cost ? ours / baseline : baseline / ours;
            summarise(table, &table->all[set], ratio);
            if (row->samples > LARGE_SAMPLES) summarise(table, &table->large[set], ratio);
        }
        if (has_baseline_column(table, set)) print_time(baseline);
        print_time(ours);
        print_number(ratio, 2);
    }
    for (size_t i = 0; i < figure_count(table); i++) print_figure(row->figures[i]);
    if (row->note) printf(" %s", row->note);
    putchar('\n');
}

static double geometric_mean(const Summary *summary) { return exp(summary->log_sum / summary->count); }
static double worst(const Summary *summary) { return summary->worst; }

static void print_summary(const Table *table, const char *name, const Summary *summaries,
                          double (*figure)(const Summary *))
{
    printf("| %-*s |", NAME_WIDTH, name);
    print_text("");
    for (size_t set = 0; set < table->bench->context_count; set++) {
        if (has_baseline_column(table, set)) print_text("");
        print_text("");
        print_number(summaries[set].count ? figure(&summaries[set]) : 0, 2);
    }
    for (size_t i = 0; i < figure_count(table); i++) print_text("");
    putchar('\n');
}

void table_finish(const Table *table)
{
    if (table->all[0].count < 2) return;
    print_summary(table, "geometric mean", table->all, geometric_mean);
    print_summary(table, "worst", table->all, worst);
    if (table->large[0].count && table->large[0].count < table->all[0].count)
        print_summary(table, "worst over one megasample", table->large, worst);
}
