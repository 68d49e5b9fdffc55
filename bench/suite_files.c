/* Whole files against the peers: the speed cases, files from the wild, batches, and the user's own. */
#include "versus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *path;
    int64_t lossy_peak;
    bool damaged; /* or needs Part 2: either way, we may refuse it */
} File;

static void time_files(Bench *bench, const char *suite, const Peer *peer, const File *files, size_t count)
{
    char title[128];
    snprintf(title, sizeof title, "%s: one thread, against %s", suite, peer->name);
    Table table = versus_table(bench, title, peer);
    for (const File *file = files; file < files + count; file++) {
        const char *name = basename(file->path);
        if (!is_selected(bench, name)) continue;
        Input input;
        jet2k_report report;
        if (!input_load(&input, bench, file->path, &report)) {
            table_add(&table, &(Row){.name = name, .note = report.message});
            bench->wrong |= !file->damaged;
        } else if (input.is_ht || peer != &openjph) {
            versus(bench, &table, peer, &(Case){name, &input, 1, file->lossy_peak, file->damaged});
        }
        input_free(&input);
    }
    table_finish(&table);
}

static void time_against_both(Bench *bench, const char *suite, const File *files, size_t count)
{
    time_files(bench, suite, &openjpeg, files, count);
    if (!bench->alone) time_files(bench, suite, &openjph, files, count);
}

static File *intact_files(char **paths, size_t count)
{
    File *files = allocate(count * sizeof *files);
    for (size_t i = 0; i < count; i++) files[i] = (File){paths[i], 1, false};
    return files;
}

static void time_folder(Bench *bench, const char *suite, const Peer *peer)
{
    glob_t paths = find_inputs(bench, "%s/*.j2c", suite);
    File *files = intact_files(paths.gl_pathv, paths.gl_pathc);
    time_files(bench, suite, peer, files, paths.gl_pathc);
    free(files);
    globfree(&paths);
}

void bench_ht(Bench *bench) { time_folder(bench, "ht", &openjph); }
void bench_classic(Bench *bench) { time_folder(bench, "classic", &openjpeg); }
void bench_ht_shapes(Bench *bench) { time_folder(bench, "ht-shapes", &openjph); }

void bench_files(Bench *bench, char **paths, size_t count)
{
    File *files = intact_files(paths, count);
    time_against_both(bench, "files", files, count);
    free(files);
}

/* The manifest's columns begin: file, expect, components, sha256_samples, peak_vs_openjpeg. */
static File parse_manifest_row(const Bench *bench, const char *row)
{
    char name[128], expect[16], peak[16];
    File file;
    if (sscanf(row, "%127[^\t] %15[^\t] %*[^\t] %*[^\t] %15[^\t]", name, expect, peak) != 3 ||
        asprintf(&file.path, "%s/wild/%s", bench->inputs, name) < 0)
        die("cannot read this row of the manifest: %s", row);
    file.lossy_peak = strcmp(peak, "-") ? strtol(peak, NULL, 10) : 1;
    file.damaged = !strcmp(expect, "truncated") || !strcmp(expect, "part2");
    return file;
}

void bench_wild(Bench *bench)
{
    glob_t path = find_inputs(bench, "wild/manifest.tsv");
    char *manifest = (char *)load_file(path.gl_pathv[0]).data;
    size_t rows = 0, count = 0;
    for (const char *c = manifest; *c; c++) rows += *c == '\n';
    File *files = allocate(rows * sizeof *files);
    strtok(manifest, "\n");
    for (const char *row; (row = strtok(NULL, "\n"));) files[count++] = parse_manifest_row(bench, row);

    time_against_both(bench, "wild", files, count);
    while (count) free(files[--count].path);
    free(files);
    free(manifest);
    globfree(&path);
}

static void time_batch(Bench *bench, const char *coder, const Peer *peer)
{
    if (!is_selected(bench, coder)) return;
    glob_t paths = find_inputs(bench, "batch/%s/*.j2c", coder);
    Case files = {coder, allocate(paths.gl_pathc * sizeof(Input)), paths.gl_pathc, 1, false};
    for (size_t i = 0; i < files.count; i++) files.inputs[i] = input_or_die(bench, paths.gl_pathv[i]);

    char title[128];
    snprintf(title, sizeof title, "batch: %zu tiles in one call, one thread, against %s called for each",
             files.count, peer->name);
    Table table = versus_table(bench, title, peer);
    versus(bench, &table, peer, &files);
    for (size_t i = 0; i < files.count; i++) input_free(&files.inputs[i]);
    free(files.inputs);
    globfree(&paths);
}

void bench_batch(Bench *bench)
{
    time_batch(bench, "ht", &openjph);
    time_batch(bench, "classic", &openjpeg);
}
