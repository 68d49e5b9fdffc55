/* Encoding the speed cases: against the peers, and with a size cap against without. */
#include "race.h"
#include "versus.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double QSTEP = 0.02;

typedef struct {
    const char *name;
    const char *original; /* a lossless file of the picture */
    double ratio;         /* OpenJPEG's; 0 for a lossless case */
} SpeedCase;

static const SpeedCase CASES[] = {
    {"photo-lossless", "ht/photo-lossless", 0}, {"photo-lossy", "ht/photo-lossless", 16},
    {"slide", "originals/slide", 10},           {"tile", "originals/tile", 10},
    {"radiograph", "ht/radiograph", 0},         {"ct", "ht/ct", 0},
    {"satellite", "ht/satellite", 0},           {"page", "ht/page", 0},
};

typedef struct {
    const Peer *peer;
    const Picture *picture;
    double loss; /* OpenJPH's step or OpenJPEG's ratio; 0 for none */
    Bytes file;
} PeerJob;

typedef struct {
    jet2k_context *context;
    const Picture *picture;
    jet2k_encode_options options;
    jet2k_output output;
} Job;

static void run_peer(void *argument)
{
    PeerJob *job = argument;
    job->file =
        job->peer->encode(job->picture, &(jet2k_encode_options){.qstep = job->loss, .ratio = job->loss});
    if (!job->file.size) die("%s refuses to encode a picture", job->peer->name);
}

static void run_ours(void *argument)
{
    Job *job = argument;
    jet2k_picture picture = picture_description(job->picture);
    jet2k_surface surface = picture_surface(job->picture);
    jet2k_report report;
    if (jet2k_encode(job->context, &picture, &surface, &job->options, &job->output, &report))
        die("%s", report.message);
}

/* Has run once. */
static Job start_job(jet2k_context *context, const Picture *picture, jet2k_encode_options options)
{
    size_t capacity = 2 * picture->shape.size;
    Job job = {context, picture, options, {.data = allocate(capacity), .capacity = capacity}};
    run_ours(&job);
    return job;
}

/* Infinite if exact, and NAN if the peer refuses the file. */
static double psnr_of(const PeerJob *theirs, Bytes file)
{
    Picture decoded = picture_like(theirs->picture);
    double psnr = theirs->peer->decode(file, 0, &decoded) ? picture_psnr(theirs->picture, &decoded) : NAN;
    picture_free(&decoded);
    return psnr;
}

/* Fills the row's figures. Returns what is wrong with our files, if anything. */
static const char *compare(const PeerJob *theirs, const Job *jobs, size_t count, Row *row)
{
    Bytes file = {jobs->output.data, jobs->output.size};
    double psnr = psnr_of(theirs, file);
    row->figures[0] = 100.0 * (double)file.size / (double)theirs->file.size;
    if (theirs->loss > 0) {
        row->figures[1] = psnr;
        row->figures[2] = psnr - psnr_of(theirs, theirs->file);
    }
    if (isnan(psnr)) return "WRONG: the peer refuses our file";
    if (theirs->loss == 0 && !isinf(psnr)) return "WRONG: not lossless";
    if (jobs->options.size && file.size > jobs->options.size) return "WRONG: over the cap";
    for (const Job *job = jobs + 1; job < jobs + count; job++)
        if (job->output.size != file.size || memcmp(job->output.data, file.data, file.size) != 0)
            return "WRONG: the instruction sets write different bytes";
    return NULL;
}

/* Where the table's baseline is ours, it is the peer's settings without the cap. */
static void time_picture(Bench *bench, Table *table, const char *name, PeerJob *theirs)
{
    bool is_ht = theirs->peer == &openjph, against_ourselves = table->baseline_is_ours;
    run_peer(theirs);
    jet2k_encode_options plain = {.format = is_ht ? JET2K_FORMAT_JHC : JET2K_FORMAT_J2K}, timed = plain;
    plain.qstep = theirs->loss;
    if (is_ht && !against_ourselves)
        timed = plain;
    else if (theirs->loss > 0)
        timed.size = theirs->file.size;

    size_t sets = bench->context_count, job_count = against_ourselves ? 2 * sets : sets;
    if (!sets || !job_count) return;
    Job jobs[2 * MAX_INSTRUCTION_SETS];
    Contender contenders[2 * MAX_INSTRUCTION_SETS] = {0};
    for (size_t i = 0; i < job_count; i++) {
        jobs[i] = start_job(bench->contexts[i % sets], theirs->picture, i < sets ? timed : plain);
        contenders[i] = (Contender){.run = run_ours, .job = &jobs[i]};
    }
    size_t count = job_count;
    if (!against_ourselves && !bench->alone)
        contenders[count++] = (Contender){.run = run_peer, .job = theirs};

    Row row = {name, (double)picture_samples(theirs->picture), .figures = {NAN, NAN, NAN}};
    if (!bench->alone) row.note = compare(theirs, jobs, sets, &row);
    if (row.note)
        bench->wrong = true;
    else
        race(contenders, count, CLOCK_THREAD_CPUTIME_ID, bench->seconds);
    for (size_t set = 0; set < sets; set++) {
        row.ours[set] = contenders[set].best;
        row.baseline[set] = contenders[sets + set].best;
    }
    table_add(table, &row);
    while (job_count) free(jobs[--job_count].output.data);
}

static void time_cases(Bench *bench, Table table, const Peer *peer)
{
    table.figures[0] = table.baseline_is_ours ? "% of cap" : "size %";
    table.figures[1] = "PSNR dB";
    table.figures[2] = "dB over";
    for (const SpeedCase *item = CASES; item < CASES + sizeof CASES / sizeof *CASES; item++) {
        if (!is_selected(bench, item->name) || (table.baseline_is_ours && item->ratio == 0)) continue;
        glob_t path = find_inputs(bench, "%s.j2c", item->original);
        Input original = input_or_die(bench, path.gl_pathv[0]);
        run_whole(&(WholeJob){bench->contexts[0], &original, &original.picture});
        double loss = item->ratio > 0 && peer == &openjph ? QSTEP : item->ratio;
        time_picture(bench, &table, item->name, &(PeerJob){peer, &original.picture, loss, {0}});
        input_free(&original);
        globfree(&path);
    }
    table_finish(&table);
}

void bench_encode_ht(Bench *bench)
{
    time_cases(bench, versus_table(bench, "encode-ht: one thread, against OpenJPH", &openjph), &openjph);
}

void bench_encode_classic(Bench *bench)
{
    const char *title = "encode-classic: one thread, against OpenJPEG";
    time_cases(bench, versus_table(bench, title, &openjpeg), &openjpeg);
}

void bench_encode_cap(Bench *bench)
{
    Table table = {.bench = bench,
                   .title = "encode-cap: HT with OpenJPH's file size as the cap, against our time without",
                   .baseline = "no cap ms",
                   .baseline_is_ours = true,
                   .ratio_is_cost = true};
    time_cases(bench, table, &openjph);
}
