#include "app/options.h"

#include "app/console.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMON_OPTIONS                                                                                      \
    (OPTION(THREADS) | OPTION(BACKEND) | OPTION(DEVICE) | OPTION(LIMIT) | OPTION(QUIET) | OPTION(VERSION) | \
     OPTION(HELP))
#define NUMBER "a whole number"
#define POSITIVE "a number above 0"
#define SIZE "WxH, such as 64x64"
#define REGION "X,Y,W,H with W and H above 0"
#define PROGRESSIONS "LRCP, RLCP, RPCL, PCRL or CPRL"
#define BACKENDS "auto, cpu, cuda, opencl or metal"
#define PRESETS "dicom-rpcl, cinema-2k or cinema-4k"
#define DIVISIONS "resolution, component, layer"

_Static_assert(OPTION_COUNT <= 64, "each option is a bit of a uint64_t");

static const struct {
    const char *name, *help;
    const char *value, *value_rule;
    char letter;
} table[OPTION_COUNT] = {
    [OPTION_TO] = {"to", .help = "the output format, whatever the name of OUT", "FORMAT"},
    [OPTION_HT] = {"ht", .help = "HT blocks in a .j2c file"},
    [OPTION_QUALITY] = {"quality", .help = "lossy, from 1 to 100, like JPEG's", "Q", NUMBER " from 1 to 100"},
    [OPTION_QSTEP] = {"qstep", .help = "lossy, with this step as a fraction of the range", "S", POSITIVE},
    [OPTION_PSNR] = {"psnr", .help = "lossy, with at least this PSNR", "DB", POSITIVE},
    [OPTION_SIZE] = {"size", .help = "lossy, in at most this many bytes, such as 300k or 1.5M", "BYTES",
                     "a number of bytes, such as 4096, 300k or 1.5M"},
    [OPTION_RATIO] =
        {"ratio", .help = "lossy, at least R times smaller; 80,20,lossless gives layers", "R",
         "falling numbers above 0 with commas between them, of which the last may be 'lossless'"},
    [OPTION_BPP] = {"bpp", .help = "lossy, in at most B bits for each pixel", "B", POSITIVE},
    [OPTION_VERIFY] = {"verify", .help = "decode the result and compare it before it is written"},
    [OPTION_PAGE] = {"page", .help = "which picture of a TIFF file, counting from 0", "N", NUMBER},
    [OPTION_RAW] = {"raw", .help = "IN is bare little-endian samples in C channels", "WxHxC",
                    "WxHxC, such as 1920x1080x3, with at most 16384 channels"},
    [OPTION_BITS] = {"bits", .help = "the samples' depth; a value outside it is an error", "N",
                     NUMBER " from 1 to 31"},
    [OPTION_SIGNED] = {"signed", .help = "raw samples are signed"},
    [OPTION_PLANAR] = {"planar", .help = "raw channels follow one another, rather than interleave"},
    [OPTION_SUBSAMPLE] = {"subsample", .help = "raw planes with smaller chroma: 2x1 is 4:2:2, 2x2 is 4:2:0",
                          "XxY", "XxY, each from 1 to 255"},
    [OPTION_TILE_SIZE] = {"tile", .help = "the size of tiles (default: one tile)", "WxH", SIZE},
    [OPTION_TILE_PARTS] = {"tile-parts", .help = "cut tiles by any of: " DIVISIONS, "LIST",
                           "any of " DIVISIONS},
    [OPTION_BLOCK] = {"block", .help = "the size of code-blocks (default 64x64)", "WxH", SIZE},
    [OPTION_LEVELS] = {"levels", .help = "wavelet levels (default 5, adapted to the size)", "N", NUMBER},
    [OPTION_PRECINCTS] = {"precincts", .help = "sizes from the finest resolution down; the last repeats",
                          "WxH,...", "sizes with commas between them, such as 256x256,128x128"},
    [OPTION_PROGRESSION] = {"progression", .help = PROGRESSIONS, "ORDER", PROGRESSIONS},
    [OPTION_LAYER_COUNT] = {"layers", .help = "N quality layers, each doubling the size (classic)", "N",
                            NUMBER " above 0"},
    [OPTION_BLOCK_STYLE] = {"block-style", .help = "any of the styles below", "LIST", "any of " BLOCK_STYLES},
    [OPTION_SOP] = {"sop", .help = "a marker before each packet"},
    [OPTION_EPH] = {"eph", .help = "a marker after each packet header"},
    [OPTION_TLM] = {"tlm", .help = "list the tile-parts' lengths (default for large pictures)"},
    [OPTION_NO_TLM] = {"no-tlm", .help = "do not"},
    [OPTION_PLT] = {"plt", .help = "list the packets' lengths (default for large pictures)"},
    [OPTION_NO_PLT] = {"no-plt", .help = "do not"},
    [OPTION_NO_MCT] = {"no-mct", .help = "code RGB without the component transform"},
    [OPTION_COMMENT] = {"comment", .help = "a comment in the codestream", "TEXT",
                        "only characters of Latin-1"},
    [OPTION_ROI] = {"roi", .help = "code this region of interest before all else", "X,Y,W,H", REGION},
    [OPTION_PRESET] = {"preset", .help = PRESETS, "NAME", PRESETS},
    [OPTION_FRAME_RATE] = {"frame-rate", .help = "for the cinema presets: 24 (default) or 48", "N",
                           NUMBER " above 0"},
    [OPTION_REDUCE] = {"reduce", .help = "halve the width and height N times", "N", NUMBER},
    [OPTION_REGION] = {"region", .help = "only this rectangle, in full-resolution pixels", "X,Y,W,H", REGION},
    [OPTION_TILE] = {"tile", .help = "only tile N, counting from 0 in raster order", "N", NUMBER},
    [OPTION_LAYERS] = {"layers", .help = "use at most N quality layers", "N", NUMBER " above 0"},
    [OPTION_KEEP_LAYERS] = {"keep-layers", .help = "keep the quality layers through a change of coder"},
    [OPTION_NO_PACKET_MARKERS] = {"no-sop-eph", .help = "leave out the source's packet markers"},
    [OPTION_COMPONENTS] = {"components", .help = "only these channels, in this order, such as 0,2", "LIST",
                           "whole numbers with commas between them"},
    [OPTION_SRGB] = {"srgb", .help = "convert to 8-bit sRGB, applying any ICC profile"},
    [OPTION_YCBCR] = {"ycbcr", .help = "the components are YCbCr, though the file does not say so"},
    [OPTION_STRICT] = {"strict", .help = "refuse damaged and irregular files"},
    [OPTION_JSON] = {"json", .help = "print one line of JSON for each"},
    [OPTION_FORCE] = {"force", .help = "in a folder, replace outputs that exist", .letter = 'f'},
    [OPTION_THREADS] = {"threads", .help = "use N threads (default, or 0: one for each CPU)", "N", NUMBER},
    [OPTION_BACKEND] = {"backend", .help = BACKENDS "; auto is the CPU", "NAME", BACKENDS},
    [OPTION_DEVICE] = {"device", .help = "which of a GPU back end's devices, counting from 0", "N", NUMBER},
    [OPTION_LIMIT] = {"limit", .help = "change limits, such as pixels=1e9,memory=2G", "LIST"},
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

static bool parse_component(const char *text, void *item) { return parse_number(text, 0, UINT32_MAX, item); }
static bool parse_precinct(const char *text, void *item) { return parse_size(text, item); }

static bool parse_ratio(const char *text, void *item)
{
    *(double *)item = 0;
    return strcmp(text, "lossless") == 0 || parse_positive(text, item);
}

static bool parse_ratios(const char *text, List *list)
{
    if (!parse_list(text, list, sizeof(double), parse_ratio)) return false;
    const double *ratios = list->items;
    for (uint32_t i = 1; i < list->count; i++)
        if (ratios[i] >= ratios[i - 1]) return false;
    return true;
}

static bool parse_raw(const char *text, uint32_t raw[3])
{
    enum { MAX_CHANNELS = 16384 };
    return parse_numbers(text, 'x', raw, 3) && raw[0] && raw[1] && raw[2] && raw[2] <= MAX_CHANNELS;
}

static bool append_limits(const char *text, char **limits)
{
    char *earlier = *limits;
    *limits = text_format("%s%s%s", earlier ? earlier : "", earlier ? "," : "", text);
    free(earlier);
    return true;
}

/* In the order of the library's values or bits. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool parse_value(Options *options, OptionId id, const char *text)
{
    jet2k_encode_options *encode = &options->encode;
    uint32_t index;
    switch (id) {
    case OPTION_TO: options->to = text; return true;
    case OPTION_QUALITY: return parse_number(text, 1, 100, &encode->quality);
    case OPTION_QSTEP: return parse_positive(text, &encode->qstep);
    case OPTION_PSNR: return parse_positive(text, &encode->psnr);
    case OPTION_SIZE: return parse_byte_count(text, &encode->size);
    case OPTION_RATIO: return parse_ratios(text, &options->ratios);
    case OPTION_BPP: return parse_positive(text, &encode->bpp);
    case OPTION_PAGE: return parse_number(text, 0, UINT16_MAX, &options->page);
    case OPTION_RAW: return parse_raw(text, options->raw);
    case OPTION_BITS: return parse_number(text, 1, 31, &options->bits);
    case OPTION_SUBSAMPLE:
        return parse_size(text, &options->subsample) &&
               (options->subsample.width | options->subsample.height) <= UINT8_MAX;
    case OPTION_TILE_SIZE: return parse_size(text, &encode->tile);
    case OPTION_TILE_PARTS:
        return parse_word_set(text, WORDS("resolution", "component", "layer"), &encode->tile_parts);
    case OPTION_BLOCK: return parse_size(text, &encode->block);
    case OPTION_LEVELS: return parse_number(text, 0, UINT32_MAX, &encode->levels);
    case OPTION_PRECINCTS: return parse_list(text, &options->precincts, sizeof(jet2k_size), parse_precinct);
    case OPTION_PROGRESSION:
        if (!parse_word(text, WORDS("LRCP", "RLCP", "RPCL", "PCRL", "CPRL"), &index)) return false;
        encode->progression = (jet2k_progression)index;
        return true;
    case OPTION_LAYER_COUNT: return parse_number(text, 1, UINT32_MAX, &encode->layers);
    case OPTION_BLOCK_STYLE:
        return parse_word_set(
            text, WORDS("bypass", "reset", "terminate-all", "causal", "predictable", "segmentation-symbols"),
            &encode->block_style);
    case OPTION_COMMENT: return parse_latin1(text, &options->comment);
    case OPTION_ROI: return parse_region(text, &encode->region_of_interest);
    case OPTION_PRESET:
        if (!parse_word(text, WORDS("dicom-rpcl", "cinema-2k", "cinema-4k"), &index)) return false;
        encode->preset = (jet2k_preset)(JET2K_PRESET_DICOM_RPCL + index);
        return true;
    case OPTION_FRAME_RATE: return parse_number(text, 1, UINT32_MAX, &encode->frame_rate);
    case OPTION_REDUCE: return parse_number(text, 0, UINT32_MAX, &options->reduce);
    case OPTION_REGION: return parse_region(text, &options->region);
    case OPTION_TILE: return parse_number(text, 0, UINT32_MAX, &options->tile);
    case OPTION_LAYERS: return parse_number(text, 1, UINT32_MAX, &options->layers);
    case OPTION_COMPONENTS: return parse_list(text, &options->components, sizeof(uint32_t), parse_component);
    case OPTION_THREADS: return parse_number(text, 0, UINT32_MAX, &options->threads);
    case OPTION_BACKEND:
        if (!parse_word(text, WORDS("auto", "cpu", "cuda", "opencl", "metal"), &index)) return false;
        options->backend = (jet2k_backend)index;
        return true;
    case OPTION_DEVICE: return parse_number(text, 0, UINT32_MAX, &options->device);
    case OPTION_LIMIT: return append_limits(text, &options->limits);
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
    *options = (Options){.command = command};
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
        return usage_error(command, "%s takes %s, but was given %d name%s", command->name,
                           command->max_operands ? command->operands : "only options", options->operand_count,
                           plural((uint64_t)options->operand_count));
    if (GIVEN(options, DEVICE) && !names_a_gpu(options))
        return usage_error(command, "--device needs --backend cuda, opencl or metal");
    return EXIT_DONE;
}

bool check_device(const Options *options, jet2k_context *context)
{
    jet2k_report report;
    if (!names_a_gpu(options) ||
        !jet2k_check_device(context, options->backend, options->device, NULL, &report))
        return true;
    print_message("--backend %s: %s", jet2k_backend_name(options->backend), report.message);
    return false;
}

void options_free(Options *options)
{
    free(options->components.items);
    free(options->ratios.items);
    free(options->precincts.items);
    free(options->comment);
    free(options->limits);
}

void print_help(const Command *command)
{
    enum { HELP_COLUMN = 27 };
    printf("Usage: jet2k %s%s%s [OPTION]...\n\n%s.\n\n", command->name, *command->operands ? " " : "",
           command->operands, command->summary);
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!takes(command, id)) continue;
        int column = table[id].letter ? printf("  -%c, ", table[id].letter) : printf("      ");
        column += printf("--%s %s", table[id].name, table[id].value ? table[id].value : "");
        printf("%*s%s\n", HELP_COLUMN - column, "", table[id].help);
    }
    printf("\n%s", command->details);
}
