/* One table of options serves every command's parser and its help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "app/text.h"

#include <jet2k.h>

typedef enum ExitCode { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_PARTIAL } ExitCode;

typedef enum OptionId {
    OPTION_TO,
    OPTION_REDUCE,
    OPTION_REGION,
    OPTION_TILE,
    OPTION_LAYERS,
    OPTION_COMPONENTS,
    OPTION_SRGB,
    OPTION_YCBCR,
    OPTION_STRICT,
    OPTION_JSON,
    OPTION_FORCE,
    OPTION_THREADS,
    OPTION_BACKEND,
    OPTION_PROFILE,
    OPTION_QUIET,
    OPTION_VERSION,
    OPTION_HELP,
    OPTION_COUNT,
} OptionId;

#define OPTION(name) (UINT64_C(1) << OPTION_##name)
#define GIVEN(options, name) (((options)->given & OPTION(name)) != 0)

typedef struct Command Command;

typedef struct Options {
    const Command *command;
    uint64_t given; /* OPTION bits; an option without a value is nothing more */
    char **operands;
    int operand_count;
    const char *to, *backend;
    uint32_t reduce, tile, layers, threads;
    jet2k_region region;
    uint32_t *components, component_count;
} Options;

struct Command {
    const char *name, *operands, *summary;
    const char *details; /* follows the options in the help */
    int min_operands, max_operands;
    uint64_t options; /* besides those that every command takes */
    ExitCode (*run)(const Options *options, jet2k_context *context);
};

/* `arguments` starts at the command's name. Call options_free whatever the result. */
ExitCode options_parse(Options *options, const Command *command, int count, char **arguments);
void options_free(Options *options);
void print_help(const Command *command);

/* `command` may be NULL. Returns EXIT_USAGE. */
ExitCode usage_error(const Command *command, const char *format, ...) PRINTF_LIKE(2);

#endif
