/* One table of options serves every command's parser and its help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "app/text.h"
#include "app/values.h"

typedef enum ExitCode { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_PARTIAL } ExitCode;

typedef enum OptionId {
    OPTION_TO,
    OPTION_HT,
    OPTION_QUALITY,
    OPTION_QSTEP,
    OPTION_PSNR,
    OPTION_SIZE,
    OPTION_RATIO,
    OPTION_BPP,
    OPTION_VERIFY,
    OPTION_PAGE,
    OPTION_RAW,
    OPTION_BITS,
    OPTION_SIGNED,
    OPTION_PLANAR,
    OPTION_SUBSAMPLE,
    OPTION_TILE_SIZE,
    OPTION_TILE_PARTS,
    OPTION_BLOCK,
    OPTION_LEVELS,
    OPTION_PRECINCTS,
    OPTION_PROGRESSION,
    OPTION_LAYER_COUNT,
    OPTION_BLOCK_STYLE,
    OPTION_SOP,
    OPTION_EPH,
    OPTION_TLM,
    OPTION_NO_TLM,
    OPTION_PLT,
    OPTION_NO_PLT,
    OPTION_NO_MCT,
    OPTION_COMMENT,
    OPTION_ROI,
    OPTION_PRESET,
    OPTION_FRAME_RATE,
    OPTION_REDUCE,
    OPTION_REGION,
    OPTION_TILE,
    OPTION_LAYERS,
    OPTION_KEEP_LAYERS,
    OPTION_NO_PACKET_MARKERS,
    OPTION_COMPONENTS,
    OPTION_SRGB,
    OPTION_YCBCR,
    OPTION_STRICT,
    OPTION_JSON,
    OPTION_FORCE,
    OPTION_THREADS,
    OPTION_BACKEND,
    OPTION_DEVICE,
    OPTION_LIMIT,
    OPTION_PROFILE,
    OPTION_QUIET,
    OPTION_VERSION,
    OPTION_HELP,
    OPTION_COUNT,
} OptionId;

#define OPTION(name) (UINT64_C(1) << OPTION_##name)
#define OPTION_RANGE(first, last) (2 * OPTION(last) - OPTION(first))
#define GIVEN(options, name) (((options)->given & OPTION(name)) != 0)

#define BLOCK_STYLES "bypass, reset, terminate-all, causal, predictable, segmentation-symbols"

typedef struct Command Command;

typedef struct Options {
    const Command *command;
    uint64_t given; /* OPTION bits; an option without a value is nothing more */
    char **operands;
    int operand_count;
    const char *to;
    char *limits; /* for the library to parse */
    jet2k_backend backend;
    uint32_t reduce, tile, layers, threads, device;
    jet2k_region region;
    List components; /* of uint32_t */

    uint32_t page, bits;
    uint32_t raw[3]; /* width, height, channels */
    jet2k_size subsample;
    jet2k_encode_options encode; /* the members that are one option's value */
    List ratios;                 /* of double; 0 is lossless */
    List precincts;              /* of jet2k_size */
    char *comment;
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

static inline bool names_a_gpu(const Options *options) { return options->backend > JET2K_BACKEND_CPU; }
/* Says why if the GPU that the options name is not usable: once, rather than for each file. */
bool check_device(const Options *options, jet2k_context *context);

/* `command` may be NULL. Returns EXIT_USAGE. */
ExitCode usage_error(const Command *command, const char *format, ...) PRINTF_LIKE(2);

#endif
