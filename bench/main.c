#include "bench.h"
#include "peer.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: jet2k_bench [OPTION]... (SUITE | FILE)...\n"
    "\n"
    "Suites: ht, classic, ht-shapes, wild, threads, batch, jpeg; encode, which stands for encode-ht,\n"
    "encode-classic and encode-cap; recode, which stands for recode-ht, recode-lossy, recode-classic\n"
    "and recode-packets; huge, which stands for huge-memory, huge-encode, huge-area,\n"
    "huge-windows and huge-reads.\n"
    "\n"
    "  --filter TEXT    only the cases whose name contains TEXT\n"
    "  --seconds S      the time budget of one case (default 2)\n"
    "  --isa A,B        instruction sets (default: all that this CPU runs)\n"
    "  --alone          time no peer and compare no output, as for a profile\n"
    "  --inputs FOLDER  where make_inputs.py put the inputs\n";

static const struct {
    const char *name, *group;
    void (*run)(Bench *bench);
} SUITES[] = {
    {"ht", "", bench_ht},
    {"classic", "", bench_classic},
    {"ht-shapes", "", bench_ht_shapes},
    {"wild", "", bench_wild},
    {"threads", "", bench_threads},
    {"batch", "", bench_batch},
    {"jpeg", "", bench_jpeg},
    {"encode-ht", "encode", bench_encode_ht},
    {"encode-classic", "encode", bench_encode_classic},
    {"encode-cap", "encode", bench_encode_cap},
    {"recode-ht", "recode", bench_recode_ht},
    {"recode-lossy", "recode", bench_recode_lossy},
    {"recode-classic", "recode", bench_recode_classic},
    {"recode-packets", "recode", bench_recode_packets},
    {"huge-memory", "huge", bench_memory},
    {"huge-encode", "huge", bench_encode_memory},
    {"huge-area", "huge", bench_area},
    {"huge-windows", "huge", bench_windows},
    {"huge-reads", "huge", bench_reads},
};

static bool run_suites_named(Bench *bench, const char *name)
{
    bool found = false;
    for (size_t i = 0; i < sizeof SUITES / sizeof *SUITES; i++)
        if (!strcmp(name, SUITES[i].name) || (*name && !strcmp(name, SUITES[i].group))) {
            SUITES[i].run(bench);
            found = true;
        }
    return found;
}

static void add_named_contexts(Bench *bench, char *names)
{
    for (const char *name; (name = strsep(&names, ","));) {
        if (bench->context_count == MAX_INSTRUCTION_SETS) die("too many instruction sets");
        bench->contexts[bench->context_count++] = create_context(name, 1);
    }
}

static void add_usable_contexts(Bench *bench)
{
    static const char *const names[] = {"avx512", "avx2", "neon", "portable"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        jet2k_context_options options = {.threads = 1, .instruction_set = names[i]};
        if (!jet2k_context_create(&options, &bench->contexts[bench->context_count], NULL))
            bench->context_count++;
    }
}

static void parse_options(Bench *bench, int count, char **arguments)
{
    static const struct option options[] = {{"filter", required_argument, NULL, 'f'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"isa", required_argument, NULL, 'i'},
                                            {"alone", no_argument, NULL, 'a'},
                                            {"inputs", required_argument, NULL, 'd'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) switch (option) {
        case 'f': bench->filter = optarg; break;
        case 's': bench->seconds = strtod(optarg, NULL); break;
        case 'i': add_named_contexts(bench, optarg); break;
        case 'a': bench->alone = true; break;
        case 'd': bench->inputs = optarg; break;
        case 'h': fputs(USAGE, stdout); exit(EXIT_SUCCESS);
        default: die("%s", USAGE);
        }
    if (optind == count) die("%s", USAGE);
    if (!(bench->seconds > 0)) die("--seconds takes a positive number");
    if (!bench->context_count) add_usable_contexts(bench);
}

static void print_setting(void)
{
    char line[256], model[128] = "unknown CPU", family[16] = "?";
    FILE *cpus = fopen("/proc/cpuinfo", "r");
    while (cpus && fgets(line, sizeof line, cpus)) {
        sscanf(line, "model name : %127[^\n]", model);
        sscanf(line, "cpu family : %15s", family);
    }
    if (cpus) fclose(cpus);
    printf("jet2k %s, OpenJPH %s, OpenJPEG %s; %s (family %s), %ld logical cores; compiler %s\n",
           jet2k_version(), openjph.version(), openjpeg.version(), model, family,
           sysconf(_SC_NPROCESSORS_ONLN), __VERSION__);
}

int main(int count, char **arguments)
{
    prepare_process();
    setlinebuf(stdout);

    Bench bench = {.inputs = INPUTS_PATH, .filter = "", .seconds = 2};
    parse_options(&bench, count, arguments);
    print_setting();
    char **files = arguments + optind;
    size_t file_count = 0;
    for (int i = optind; i < count; i++)
        if (!run_suites_named(&bench, arguments[i])) files[file_count++] = arguments[i];
    bench_files(&bench, files, file_count);

    while (bench.context_count) jet2k_context_destroy(bench.contexts[--bench.context_count]);
    if (bench.wrong) die("some files were refused or coded wrongly");
    return EXIT_SUCCESS;
}
