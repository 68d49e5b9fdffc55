#include "commands/info.h"

#include "app/batch.h"
#include "app/console.h"
#include "commands/commands.h"

#include <limits.h>

static const char *const containers[] = {"codestream", "JP2", "JPH", "JPX", "JPEG"};
static const char *const coders[] = {"classic", "HT", "mixed", "Huffman", "arithmetic"};
static const char *const colours[] = {"unknown", "gray", "RGB", "YCbCr", "CMYK", "Lab"};
static const char *const progressions[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
/* By their bits in the COD marker. */
static const char *const block_styles[] = {"bypass", "reset",       "terminate-all",
                                           "causal", "predictable", "segmentation-symbols"};

static void add_if(Names *names, bool condition, const char *name)
{
    if (condition) names->items[names->count++] = name;
}

static void list_names(Facts *facts, uint32_t warnings)
{
    const jet2k_info *info = facts->info;
    for (size_t bit = 0; bit < COUNT_OF(block_styles); bit++)
        add_if(&facts->block_styles, info->block_style >> bit & 1, block_styles[bit]);
    add_if(&facts->markers, info->start_of_packet_markers, "SOP");
    add_if(&facts->markers, info->end_of_header_markers, "EPH");
    add_if(&facts->markers, info->tile_part_lengths, "TLM");
    add_if(&facts->markers, facts->has_structure && facts->structure.packet_lengths, "PLT");
    for (uint32_t rest = warnings; rest; rest &= rest - 1)
        add_if(&facts->warnings, true, jet2k_warning_text((jet2k_warning)(rest & -rest)));
}

/* Damage is one of the things to tell, so it does not fail the job. */
static void describe_image(Job *job, jet2k_image *image)
{
    const jet2k_info *info = jet2k_get_info(image);
    Facts facts = {.name = job_name(job),
                   .info = info,
                   .container = containers[info->container],
                   .coder = coders[info->coder],
                   .colour = colours[info->colour],
                   .wavelet = info->reversible ? "5/3" : "9/7",
                   .progression = progressions[info->progression]};
    jet2k_report report;
    jet2k_status status = jet2k_inspect(image, NULL, &facts.structure, &report);
    facts.has_structure = status == JET2K_OK || status == JET2K_PARTIAL;
    if (!facts.has_structure && status != JET2K_ERROR_DAMAGED) {
        job_accept(job, &report);
        return;
    }
    facts.damage = status == JET2K_OK ? NULL : report.message;
    facts.has_picture = get_shape_if_any(job, image, &facts.picture);
    if (job->outcome == OUTCOME_FAILED) return;
    list_names(&facts, report.warnings);
    (GIVEN(job->options, JSON) ? print_facts_as_json : print_facts_as_text)(&facts);
}

/* One file after another, so that the answers come in order. */
static ExitCode run_info(const Options *options, jet2k_context *context)
{
    Batch batch = {.options = options, .context = context, .kind = &jpeg2000_input};
    for (int i = 0; i < options->operand_count; i++) batch_add(&batch, options->operands[i]);
    for (size_t i = 0; i < batch.count && !flush_standard_output(); i++) {
        Job *job = &batch.jobs[i];
        if (i && !GIVEN(options, JSON)) putchar('\n');
        if (job->outcome != OUTCOME_FAILED) with_image(job, describe_image);
        if (job->outcome == OUTCOME_FAILED && GIVEN(options, JSON)) print_failure_as_json(job);
        job_print_cause(job);
        batch.outcomes[job->outcome]++;
    }
    ExitCode code = batch_exit_code(&batch);
    batch_free(&batch);
    return code;
}

const Command info_command = {
    .name = "info",
    .operands = "FILE...",
    .summary = "Tell what a file is and how it is coded",
    .details =
        "A FILE may be a folder, or - for standard input. All headers are read, but no sample is\n"
        "decoded; 'jet2k verify' does that.\n\n"
        "Exit status: 0 if every file could be described, damaged or not; 1 if not; 2 for wrong usage.\n",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .options = OPTION(JSON),
    .run = run_info,
};
