#include "app/console.h"
#include "app/temporary.h"
#include "commands/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const Command *const commands[] = {&decode_command, &encode_command, &recode_command,
                                          &info_command,   &verify_command, &devices_command};

static void print_overview(FILE *stream)
{
    fputs("Usage: jet2k COMMAND ...\n\nA fast codec for JPEG 2000 and HTJ2K.\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s%-10s%s\n", commands[i]->name, commands[i]->operands, commands[i]->summary);
    fputs("\n'jet2k COMMAND --help' lists a command's options. 'jet2k --version' prints the version.\n\n"
          "Exit status: 0 success, 1 failure, 2 wrong usage, 3 a partial picture from a damaged file.\n",
          stream);
}

static void print_version(void) { printf("jet2k %s\n", jet2k_version()); }

static void print_profile(jet2k_context *context)
{
    static const char time_suffix[] = "_us";
    jet2k_figure figures[128];
    size_t count = jet2k_take_profile(context, figures, COUNT_OF(figures));
    uint32_t threads = jet2k_context_threads(context);
    fprintf(stderr, "Profile (%s, %u thread%s)\n", jet2k_context_instruction_set(context), threads,
            plural(threads));
    for (size_t i = 0; i < count && i < COUNT_OF(figures); i++) {
        const char *name = figures[i].name, *suffix = strrchr(name, '_');
        if (!figures[i].value) continue; /* it belongs to another operation, coder or back end */
        if (suffix && strcmp(suffix, time_suffix) == 0)
            fprintf(stderr, "  %-30.*s%14.3f ms\n", (int)(suffix - name), name,
                    (double)figures[i].value / 1e3);
        else
            fprintf(stderr, "  %-30s%14" PRIu64 "\n", name, figures[i].value);
    }
}

/* PGX keeps a file open for each of up to 16,384 components. */
static void allow_many_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static ExitCode run_in_context(const Options *options)
{
    if (!guard_temporaries()) {
        print_message("cannot start a thread: %s", strerror(errno));
        return EXIT_FAILED;
    }
    allow_many_open_files();

    jet2k_context_options settings = {.threads = options->threads, .profile = GIVEN(options, PROFILE)};
    jet2k_context *context;
    jet2k_report report;
    if (jet2k_context_create(&settings, &context, &report)) {
        print_message("%s", report.message);
        return EXIT_FAILED;
    }
    ExitCode code = options->limits && jet2k_context_set_limits(context, options->limits, &report)
                        ? usage_error(options->command, "--limit: %s", report.message)
                        : options->command->run(options, context);
    if (settings.profile && code != EXIT_USAGE) print_profile(context);
    jet2k_context_destroy(context);
    return code;
}

static ExitCode run_command(const Command *command, int count, char **arguments)
{
    Options options;
    ExitCode code = options_parse(&options, command, count, arguments);
    if (code == EXIT_DONE) {
        if (GIVEN(&options, HELP))
            print_help(command);
        else if (GIVEN(&options, VERSION))
            print_version();
        else
            code = run_in_context(&options);
    }
    options_free(&options);
    return code;
}

static ExitCode dispatch(int count, char **arguments)
{
    if (count < 1) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    const char *word = arguments[0];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, commands[i]->name) == 0) return run_command(commands[i], count, arguments);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_overview(stdout);
    else if (strcmp(word, "--version") == 0)
        print_version();
    else
        return usage_error(NULL, "'%s' is not a command", word);
    return EXIT_DONE;
}

/* When memory runs out, jansson leaves values out without a word. This ends the program instead. */
static void *allocate_for_jansson(size_t size) { return allocated(malloc(size)); }

int main(int argc, char **argv)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
    ExitCode code = dispatch(argc - 1, argv + 1);
    int error = flush_standard_output();
    if (error) {
        print_message("cannot write standard output: %s", write_error_text(error));
        return EXIT_FAILED;
    }
    return (int)code;
}
