#include "app/options.h"

#include "app/console.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMON_OPTIONS (OPTION(THREADS) | OPTION(BACKEND) | OPTION(QUIET) | OPTION(VERSION) | OPTION(HELP))
#define NUMBER "a whole number"

static const struct {
    const char *name, *help;
    const char *value, *value_rule;
    char letter;
} table[OPTION_COUNT] = {
    [OPTION_TO] = {"to", .help = "the output format, whatever the name of OUT", "FORMAT"},
    [OPTION_REDUCE] = {"reduce", .help = "halve the width and height N times", "N", NUMBER},
    [OPTION_REGION] = {"region", .help = "only this rectangle, in full-resolution pixels", "X,Y,W,H",
                       "X,Y,W,H with W and H above 0"},
    [OPTION_TILE] = {"tile", .help = "only tile N, counting from 0 in raster order", "N", NUMBER},
    [OPTION_LAYERS] = {"layers", .help = "use at most N quality layers", "N", NUMBER " above 0"},
    [OPTION_COMPONENTS] = {"components", .help = "only these channels, in this order, such as 0,2", "LIST",
                           "whole numbers with commas between them"},
    [OPTION_SRGB] = {"srgb", .help = "convert to 8-bit sRGB, applying any ICC profile"},
    [OPTION_YCBCR] = {"ycbcr", .help = "the components are YCbCr, though the file does not say so"},
    [OPTION_STRICT] = {"strict", .help = "refuse damaged and irregular files"},
    [OPTION_JSON] = {"json", .help = "print one line of JSON for each file"},
    [OPTION_FORCE] = {"force", .help = "in a folder, replace outputs that exist", .letter = 'f'},
    [OPTION_THREADS] = {"threads", .help = "use N threads (default, or 0: one for each CPU)", "N", NUMBER},
    [OPTION_BACKEND] = {"backend", .help = "auto (default) or cpu", "NAME",
                        "auto, cpu, cuda, opencl or metal"},
    [OPTION_PROFILE] = {"profile", .help = "show where the codec spent its time"},
    [OPTION_QUIET] = {"quiet", .help = "print no warnings, progress or summary", .letter = 'q'},
    [OPTION_VERSION] = {"version", .help = "print the version"},
    [OPTION_HELP] = {"help", .help = "print this help", .letter = 'h'},
};

static bool takes(const Command *command, int id) { return (command->options | COMMON_OPTIONS) >> id & 1; }

/* What getopt_long returns for the option. */
static int code_of(int id) { return table[id].letter ? table[id].letter : UCHAR_MAX + 1 + id; }

ExitCode usage_error(const Command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    print_message("%s", text);
    free(text);
    fprintf(stderr, "Try 'jet2k %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return EXIT_USAGE;
}

/* Exactly `count` of them, with commas between. */
static bool parse_numbers(const char *text, uint32_t *numbers, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        char *end;
        unsigned long long number = strtoull(text, &end, 10);
        if (!isdigit((uint8_t)*text) || number > UINT32_MAX || *end != (i + 1 < count ? ',' : 0))
            return false;
        numbers[i] = (uint32_t)number;
        text = end + 1;
    }
    return true;
}

static bool parse_region(const char *text, jet2k_region *region)
{
    uint32_t numbers[4];
    if (!parse_numbers(text, numbers, COUNT_OF(numbers))) return false;
    *region = (jet2k_region){numbers[0], numbers[1], numbers[2], numbers[3]};
    return region->width && region->height;
}

static bool parse_list(const char *text, uint32_t **numbers, uint32_t *count)
{
    *count = 1;
    for (const char *letter = text; *letter; letter++) *count += *letter == ',';
    *numbers = allocated(reallocarray(*numbers, *count, sizeof **numbers));
    return parse_numbers(text, *numbers, *count);
}

static bool is_backend(const char *name)
{
    static const char *const names[] = {"auto", "cpu", "cuda", "opencl", "metal"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static bool parse_value(Options *options, OptionId id, const char *text)
{
    switch (id) {
    case OPTION_TO: options->to = text; return true;
    case OPTION_REDUCE: return parse_numbers(text, &options->reduce, 1);
    case OPTION_REGION: return parse_region(text, &options->region);
    case OPTION_TILE: return parse_numbers(text, &options->tile, 1);
    case OPTION_LAYERS: return parse_numbers(text, &options->layers, 1) && options->layers;
    case OPTION_COMPONENTS: return parse_list(text, &options->components, &options->component_count);
    case OPTION_THREADS: return parse_numbers(text, &options->threads, 1);
    case OPTION_BACKEND: options->backend = text; return is_backend(text);
    default: return true;
    }
}

static int option_with_code(int code)
{
    int id = 0;
    while (id < OPTION_COUNT && code_of(id) != code) id++;
    return id;
}

ExitCode options_parse(Options *options, const Command *command, int count, char **arguments)
{
    *options = (Options){.command = command, .backend = "auto"};
    struct option names[OPTION_COUNT + 1] = {0}, *name = names;
    char letters[OPTION_COUNT + 2] = ":", *letter = letters + 1;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!takes(command, id)) continue;
        *name++ = (struct option){table[id].name, table[id].value ? required_argument : no_argument, NULL,
                                  code_of(id)};
        if (table[id].letter) *letter++ = table[id].letter;
    }

    for (int code; (code = getopt_long(count, arguments, letters, names, NULL)) != -1;) {
        int id = option_with_code(code);
        if (code == ':') return usage_error(command, "%s needs a value", arguments[optind - 1]);
        if (id == OPTION_COUNT && optopt && option_with_code(optopt) == OPTION_COUNT)
            return usage_error(command, "%s has no option -%c", command->name, optopt);
        if (id == OPTION_COUNT)
            return usage_error(command, "%s has no option %s", command->name, arguments[optind - 1]);
        if (!parse_value(options, (OptionId)id, optarg))
            return usage_error(command, "--%s takes %s, not '%s'", table[id].name, table[id].value_rule,
                               optarg);
        options->given |= UINT64_C(1) << id;
    }

    options->operands = arguments + optind;
    options->operand_count = count - optind;
    if (GIVEN(options, HELP) || GIVEN(options, VERSION)) return EXIT_DONE;
    if (options->operand_count < command->min_operands || options->operand_count > command->max_operands)
        return usage_error(command, "%s takes %s, but was given %d name%s", command->name, command->operands,
                           options->operand_count, plural((uint64_t)options->operand_count));
    return EXIT_DONE;
}

void options_free(Options *options) { free(options->components); }

void print_help(const Command *command)
{
    enum { HELP_COLUMN = 26 };
    printf("Usage: jet2k %s %s [OPTION]...\n\n%s.\n\n", command->name, command->operands, command->summary);
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!takes(command, id)) continue;
        int column = table[id].letter ? printf("  -%c, ", table[id].letter) : printf("      ");
        column += printf("--%s %s", table[id].name, table[id].value ? table[id].value : "");
        printf("%*s%s\n", HELP_COLUMN - column, "", table[id].help);
    }
    printf("\n%s", command->details);
}
