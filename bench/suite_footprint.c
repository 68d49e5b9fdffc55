/* What a 16384x16384 file costs besides time: resident memory, and bytes read for one window. */
#include "input.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WINDOW = 512, REDUCTIONS = 6 };

static bool run_program(char *const arguments[])
{
    pid_t child;
    int status;
    if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ))
        die("cannot run %s", arguments[0]);
    return waitpid(child, &status, 0) == child && status == 0;
}

static void name_scratch_file(char path[PATH_MAX], const Bench *bench, const char *extension)
{
    snprintf(path, PATH_MAX, "%s/huge/scratch-%d.%s", bench->inputs, getpid(), extension);
}

typedef struct {
    double megabytes, seconds;
} Usage;

/* A child's peak includes that of the process that spawned it, so the small GNU time goes in between. */
static Usage run_command(const Bench *bench, char *command, char *input, char *output)
{
    char path[PATH_MAX];
    name_scratch_file(path, bench, "txt");
    setenv("JET2K_ISA", jet2k_context_instruction_set(bench->contexts[0]), true);
    bool succeeded = run_program((char *[]){"time", "--format=%M %e", "--output", path, CLI_PATH, command,
                                            input, output, "--threads", "2", NULL});
    char *figures = (char *)load_file(path).data, *rest;
    unlink(path);
    if (!succeeded) die("the command line did not %s %s", command, input);
    double kibibytes = strtod(figures, &rest), seconds = strtod(rest, NULL);
    free(figures);
    return (Usage){kibibytes * 1024e-6, seconds};
}

static Usage decode_and_compare(Bench *bench, char *path, char *original)
{
    char output[PATH_MAX];
    name_scratch_file(output, bench, "pgm");
    Usage usage = run_command(bench, "decode", path, output);
    bench->wrong |= !run_program((char *[]){"cmp", original, output, NULL});
    unlink(output);
    return usage;
}

static void print_usage_heading(const char *title)
{
    printf("\n## %s on two threads\n\n"
           "| case                   | resident MB | seconds |\n"
           "| ---                    |        ---: |    ---: |\n",
           title);
}

static void print_usage(const char *name, Usage usage)
{
    printf("| %-22s | %11.1f | %7.2f |\n", name, usage.megabytes, usage.seconds);
}

void bench_memory(Bench *bench)
{
    glob_t paths = find_inputs(bench, "huge/*.j2c"), original = find_inputs(bench, "huge/original.pgm");
    print_usage_heading("huge-memory: the command line decoding to PGM");
    for (char **path = paths.gl_pathv; *path; path++)
        if (is_selected(bench, basename(*path)))
            print_usage(basename(*path), decode_and_compare(bench, *path, original.gl_pathv[0]));
    globfree(&paths);
    globfree(&original);
}

void bench_encode_memory(Bench *bench)
{
    static const struct {
        const char *name, *extension;
    } coders[] = {{"ht", "jph"}, {"classic", "jp2"}};
    glob_t original = find_inputs(bench, "huge/original.pgm");
    print_usage_heading("huge-encode: the command line encoding a PGM losslessly");
    for (size_t i = 0; i < sizeof coders / sizeof *coders; i++) {
        if (!is_selected(bench, coders[i].name)) continue;
        char output[PATH_MAX];
        name_scratch_file(output, bench, coders[i].extension);
        Usage usage = run_command(bench, "encode", original.gl_pathv[0], output);
        decode_and_compare(bench, output, original.gl_pathv[0]);
        unlink(output);
        print_usage(coders[i].name, usage);
    }
    globfree(&original);
}

typedef struct {
    Bytes file;
    size_t bytes, calls;
} Meter;

static int read_metered(void *user, uint64_t offset, void *buffer, size_t size)
{
    Meter *meter = user;
    memcpy(buffer, meter->file.data + offset, size);
    meter->bytes += size;
    meter->calls++;
    return 0;
}

/* A window near the centre, off the grid of code-blocks wherever the picture leaves room. */
static void decode_central_window(jet2k_context *context, jet2k_source source, uint32_t reduce,
                                  uint8_t *pixels)
{
    jet2k_image *image = open_or_die(context, source);
    uint32_t side = WINDOW << reduce,
             corner = (jet2k_get_info(image)->width - side) * 5 / 11 >> reduce << reduce;
    jet2k_decode_options options = {.region = {corner, corner, side, side}, .reduce = reduce};
    jet2k_report report;
    if (jet2k_decode(image, &options, &(jet2k_surface){.data = pixels, .size = (size_t)WINDOW * WINDOW},
                     &report))
        die("%s", report.message);
    jet2k_close(image);
}

static void measure_reads(const Bench *bench, const char *path)
{
    static uint8_t fetched[WINDOW * WINDOW], in_place[WINDOW * WINDOW];
    Bytes file = load_file(path);
    for (uint32_t reduce = 0; reduce < REDUCTIONS; reduce++) {
        Meter meter = {.file = file};
        jet2k_source source = {.read = read_metered, .user = &meter, .size = file.size};
        decode_central_window(bench->contexts[0], source, reduce, fetched);
        decode_central_window(bench->contexts[0], source_of(file), reduce, in_place);
        if (memcmp(fetched, in_place, sizeof fetched) != 0) die("%s: the source changes the window", path);
        printf("| %-22s | %6u | %7.1f | %7.0f | %9.3f | %6zu |\n", basename(path), reduce,
               (double)file.size * 1e-6, (double)meter.bytes * 1e-3,
               100.0 * (double)meter.bytes / (double)file.size, meter.calls);
    }
    free((void *)file.data);
}

void bench_reads(Bench *bench)
{
    glob_t paths = find_inputs(bench, "huge/*.j2c");
    printf("\n## huge-reads: opening through a callback and decoding one 512x512 window\n\n"
           "| case                   | reduce | file MB | read kB | %% of file |  calls |\n"
           "| ---                    |   ---: |    ---: |    ---: |      ---: |   ---: |\n");
    for (char **path = paths.gl_pathv; *path; path++)
        if (is_selected(bench, basename(*path))) measure_reads(bench, *path);
    globfree(&paths);
}
