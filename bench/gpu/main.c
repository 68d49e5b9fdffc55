#include "check.h"
#include "race.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char USAGE[] =
    "Usage: jet2k_gpu_check [OPTION]... SUITE...\n"
    "Checks and times CUDA device 0. The suites are compare-decoding, compare-encoding,\n"
    "compare-jpeg, time-decoding, time-encoding and time-jpeg; `compare` and `time` run those\n"
    "whose names they begin.\n"
    "  --folder DIR    use its JPEG 2000 files in place of generated pictures\n"
    "  --filter TEXT   only the cases whose names contain TEXT\n"
    "  --quick         tiny pictures and batches\n"
    "  --together      compare one batch, and no picture alone\n"
    "  --seconds S     the time for racing one case (default 2)\n"
    "  --limit S       start timing no case after this long\n";

static const struct {
    const char *name;
    void (*run)(Check *check, const Direction *direction);
    const Direction *direction;
} suites[] = {
    {"compare-decoding", compare_routes, &decoding}, {"compare-encoding", compare_routes, &encoding},
    {"compare-jpeg", compare_jpeg, &decoding},       {"time-jpeg", time_jpeg, &decoding},
    {"time-decoding", time_routes, &decoding},       {"time-encoding", time_routes, &encoding},
};

static void find_files(Check *check, const char *folder)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*.[jJ][pP2hH][2kKcChHxXfF]", folder);
    if (glob(pattern, 0, NULL, &check->files)) die("%s holds no JPEG 2000 file", folder);
}

static void parse_options(Check *check, int count, char **arguments)
{
    static const struct option options[] = {{"folder", required_argument, NULL, 'd'},
                                            {"filter", required_argument, NULL, 'f'},
                                            {"quick", no_argument, NULL, 'q'},
                                            {"together", no_argument, NULL, 't'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"limit", required_argument, NULL, 'l'},
                                            {0}};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) switch (option) {
        case 'd': find_files(check, optarg); break;
        case 'f': check->filter = optarg; break;
        case 'q': check->quick = true; break;
        case 't': check->together = true; break;
        case 's': check->seconds = strtod(optarg, NULL); break;
        case 'l': check->deadline = read_clock(CLOCK_MONOTONIC) + strtod(optarg, NULL); break;
        default: die("%s", USAGE);
        }
    if (optind == count) die("%s", USAGE);
}

static void print_setting(void)
{
    jet2k_context *context = create_context(NULL, 0);
    jet2k_device_info info;
    jet2k_report report;
    if (jet2k_check_device(context, JET2K_BACKEND_CUDA, 0, &info, &report)) die("%s", report.message);
    printf("jet2k %s on %s (%.0f GiB), and %u threads with %s\n", jet2k_version(), info.name,
           (double)info.memory / (1 << 30), jet2k_context_threads(context),
           jet2k_context_instruction_set(context));
    jet2k_context_destroy(context);
}

int main(int count, char **arguments)
{
    setlinebuf(stdout);
    Check check = {.seconds = 2, .deadline = INFINITY, .filter = ""};
    parse_options(&check, count, arguments);
    print_setting();
    for (int i = optind; i < count; i++) {
        bool is_known = false;
        for (size_t suite = 0; suite < COUNT_OF(suites); suite++)
            if (!strncmp(suites[suite].name, arguments[i], strlen(arguments[i])))
                suites[suite].run(&check, suites[suite].direction), is_known = true;
        if (!is_known) die("no suite is named %s", arguments[i]);
    }
    globfree(&check.files);
    if (check.wrong) die("the device failed, or gave other samples or bytes than the CPU");
    return EXIT_SUCCESS;
}
