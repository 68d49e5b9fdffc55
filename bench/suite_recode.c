/* Recoding against decoding the same file, and how fast the lossy results then decode. */
#include "race.h"
#include "versus.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    jet2k_context *context;
    const Input *input;
    jet2k_recode_options options;
    jet2k_output output;
} Job;

/* Times one source, whose recoding has been checked. */
typedef void Timing(Bench *bench, Table *table, const char *name, const Job *job, Input *result);

typedef struct {
    const char *folders; /* of the sources */
    bool only_lossy;
    jet2k_encode_options file;
    Timing *time;
} Suite;

static void run_recode(void *argument)
{
    Job *job = argument;
    jet2k_image *image = open_or_die(job->context, source_of(job->input->file));
    jet2k_report report;
    if (jet2k_recode(image, &job->options, &job->output, &report)) die("%s", report.message);
    jet2k_close(image);
}

static Row row_of(const char *name, const Input *source, const Input *result)
{
    return (Row){.name = name,
                 .samples = (double)picture_samples(&source->picture),
                 .figures = {100.0 * (double)result->file.size / (double)source->file.size}};
}

/* Races each instruction set's `ours` with its decoding of the source. */
static void race_decoding(Bench *bench, const Input *source, const Contender *ours, Row *row)
{
    size_t count = bench->context_count;
    WholeJob decodings[MAX_INSTRUCTION_SETS];
    Contender contenders[2 * MAX_INSTRUCTION_SETS];
    for (size_t set = 0; set < count; set++) {
        decodings[set] = (WholeJob){bench->contexts[set], source, &source->picture};
        contenders[set] = ours[set];
        contenders[count + set] = (Contender){.run = run_whole, .job = &decodings[set]};
    }
    race(contenders, bench->alone ? count : 2 * count, CLOCK_THREAD_CPUTIME_ID, bench->seconds);
    for (size_t set = 0; set < count; set++)
        row->ours[set] = contenders[set].best, row->baseline[set] = contenders[count + set].best;
}

static void time_recoding(Bench *bench, Table *table, const char *name, const Job *job, Input *result)
{
    Job jobs[MAX_INSTRUCTION_SETS];
    Contender ours[MAX_INSTRUCTION_SETS];
    for (size_t set = 0; set < bench->context_count; set++) {
        jobs[set] = *job;
        jobs[set].context = bench->contexts[set];
        ours[set] = (Contender){.run = run_recode, .job = &jobs[set]};
    }
    Row row = row_of(name, job->input, result);
    race_decoding(bench, job->input, ours, &row);
    table_add(table, &row);
}

static void time_result(Bench *bench, Table *table, const char *name, const Job *job, Input *result)
{
    WholeJob jobs[MAX_INSTRUCTION_SETS];
    Contender ours[MAX_INSTRUCTION_SETS];
    for (size_t set = 0; set < bench->context_count; set++) {
        jobs[set] = (WholeJob){bench->contexts[set], result, &result->picture};
        ours[set] = (Contender){.run = run_whole, .job = &jobs[set]};
    }
    Row row = row_of(name, job->input, result);
    race_decoding(bench, job->input, ours, &row);
    table_add(table, &row);
}

static void time_result_in_peer(Bench *bench, Table *table, const char *name, const Job *job, Input *result)
{
    (void)job;
    versus(bench, table, &openjph, &(Case){name, result, 1, 1, false});
}

/* Leaves the first instruction set's file in `result`. Returns what is wrong, if anything. */
static const char *recode_and_check(const Bench *bench, Job *job, Input *result)
{
    run_recode(job);
    size_t size = job->output.size;
    jet2k_report report;
    if (!input_adopt(result, bench, (Bytes){memcpy(allocate(size), job->output.data, size), size}, &report))
        return "WRONG: it cannot be opened";
    if (bench->alone) return NULL;
    run_whole(&(WholeJob){job->context, job->input, &job->input->picture});
    run_whole(&(WholeJob){job->context, result, &result->picture});
    if (picture_peak_difference(&job->input->picture, &result->picture)) return "WRONG: the samples differ";
    for (size_t set = 1; set < bench->context_count; set++) {
        job->context = bench->contexts[set];
        run_recode(job);
        if (job->output.size != size || memcmp(job->output.data, result->file.data, size) != 0)
            return "WRONG: the instruction sets write different bytes";
    }
    return NULL;
}

static void time_source(Bench *bench, Table *table, const Suite *suite, const char *name, const Input *source)
{
    size_t capacity = 2 * source->file.size;
    Job job = {bench->contexts[0],
               source,
               {.file = suite->file},
               {.data = allocate(capacity), .capacity = capacity}};
    Input result;
    const char *fault = recode_and_check(bench, &job, &result);
    if (fault)
        table_add(table, &(Row){.name = name, .note = fault});
    else
        suite->time(bench, table, name, &job, &result);
    bench->wrong |= fault != NULL;
    input_free(&result);
    free(job.output.data);
}

static void run_suite(Bench *bench, Table table, const Suite *suite)
{
    glob_t paths = find_inputs(bench, "%s/*.j2c", suite->folders);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *name = basename(paths.gl_pathv[i]);
        if (!is_selected(bench, name)) continue;
        Input source = input_or_die(bench, paths.gl_pathv[i]);
        if (!suite->only_lossy || !source.reversible) time_source(bench, &table, suite, name, &source);
        input_free(&source);
    }
    table_finish(&table);
    globfree(&paths);
}

static Table table_against_decoding(const Bench *bench, const char *title, bool ratio_is_cost)
{
    return (Table){.bench = bench,
                   .title = title,
                   .baseline = "source ms",
                   .baseline_is_ours = true,
                   .ratio_is_cost = ratio_is_cost,
                   .figures = {"size %"}};
}

void bench_recode_ht(Bench *bench)
{
    const char *title = "recode-ht: classic to HT on one thread, over our decoding of the source";
    run_suite(bench, table_against_decoding(bench, title, true),
              &(Suite){"classic", false, {.format = JET2K_FORMAT_JHC}, time_recoding});
}

void bench_recode_classic(Bench *bench)
{
    const char *title = "recode-classic: HT to classic on one thread, over our decoding of the source";
    run_suite(bench, table_against_decoding(bench, title, true),
              &(Suite){"ht", false, {.format = JET2K_FORMAT_J2K}, time_recoding});
}

void bench_recode_packets(Bench *bench)
{
    const char *title =
        "recode-packets: classic to RPCL with TLM and PLT, against our decoding of the source";
    jet2k_encode_options indexed = {.format = JET2K_FORMAT_J2K,
                                    .has_progression = true,
                                    .progression = JET2K_RPCL,
                                    .tile_part_lengths = JET2K_ON,
                                    .packet_lengths = JET2K_ON};
    run_suite(bench, table_against_decoding(bench, title, false),
              &(Suite){"classic", false, indexed, time_recoding});
}

void bench_recode_lossy(Bench *bench)
{
    Suite suite = {"{classic,classic-lossy}", true, {.format = JET2K_FORMAT_JHC}, time_result};
    const char *title =
        "recode-lossy: decoding lossy files as HT on one thread, against our decoding of the source";
    run_suite(bench, table_against_decoding(bench, title, false), &suite);
    if (bench->alone) return;
    suite.time = time_result_in_peer;
    run_suite(bench, versus_table(bench, "recode-lossy: the same, against OpenJPH", &openjph), &suite);
}
