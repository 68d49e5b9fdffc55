/* Lays out the scratch and takes a group of blocks through the stages. */
#include "block/classic_encoder/stages.h"

static uint32_t area_of(const ClassicJob *job) { return (uint32_t)job->in.width * job->in.height; }

/* Where the parts of the scratch start. Strings and then results are packed one after another from `symbols`,
 * so that the reserve behind them is never touched. */
typedef struct {
    size_t blocks, stops, passes, raw, symbols, size;
} Layout;

static Layout lay_out(const ClassicJob *jobs, int count)
{
    size_t passes = 0, raw = 0, strings = 0;
    for (const ClassicJob *job = jobs; job < jobs + count; job++) {
        passes += job->passes;
        raw += raw_room(job->style, area_of(job), job->passes);
        strings += code_lead(job->passes) + 2 * most_symbols(area_of(job), job->passes) +
                   (size_t)(CHUNK + FLUSH_BYTES) * job->passes;
    }
    Layout layout = {.blocks = MODEL_ROOM};
    layout.stops = layout.blocks + count * sizeof(BlockWork);
    layout.passes = layout.stops + passes * sizeof(Stop);
    layout.raw = layout.passes + passes * sizeof(CodedPass);
    layout.symbols = align_up(layout.raw + raw, CACHE_LINE);
    layout.size = layout.symbols + strings + SYMBOLS_SLACK;
    return layout;
}

size_t jk_classic_encoder_scratch_size(const ClassicEncoderKernels *kernels, const ClassicJob *jobs,
                                       int count)
{
    (void)kernels;
    return lay_out(jobs, count).size;
}

static void insert_by_length(BlockWork **sorted, int count, BlockWork *block)
{
    for (; count && sorted[count - 1]->end - sorted[count - 1]->next < block->end - block->next; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = block;
}

void jk_classic_encode(const ClassicEncoderKernels *kernels, ClassicJob *jobs, int count, void *scratch)
{
    Layout layout = lay_out(jobs, count);
    uint8_t *base = scratch, *raw = base + layout.raw, *unused = base + layout.symbols;
    BlockWork *blocks = (BlockWork *)(base + layout.blocks), *longest_first[GROUP_BLOCKS] = {0};
    Stop *stops = (Stop *)(base + layout.stops);
    CodedPass *passes = (CodedPass *)(base + layout.passes);

    for (int i = 0; i < count; i++) {
        const ClassicJob *job = &jobs[i];
        BlockWork *block = &blocks[i];
        uint8_t *symbols = unused + code_lead(job->passes);
        *block = (BlockWork){.code = start_code_bits(unused),
                             .next = symbols,
                             .stops = stops,
                             .passes = passes,
                             .style = job->style};
        if (job->style & STYLE_BYPASS) block->raw = start_code_bits(raw);
        kernels->model(job, block, symbols, scratch);
        jk_classic_start_coder(block);
        insert_by_length(longest_first, i, block);

        unused = symbols + (block->end - symbols);
        raw += raw_room(job->style, area_of(job), job->passes);
        stops += job->passes;
        passes += job->passes;
    }

    if (kernels->code_in_lanes) kernels->code_in_lanes(longest_first, count);

    for (int i = 0; i < count; i++) {
        if (!block_is_coded(&blocks[i])) kernels->code_alone(&blocks[i]);
        jobs[i].data = unused;
        jobs[i].coded_passes = blocks[i].passes;
        unused += jk_classic_write_segments(&blocks[i], unused);
    }
}
