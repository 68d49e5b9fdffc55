/* A wave's blocks on their way up: as coded bytes, or on the hybrid route as samples that the CPU decodes. */
#include "base/sort.h"
#include "gpu/decode/wave.h"
#include "gpu/kernels/classic_scratch.h"

static const uint32_t *jobs_of(const Share *share, const Group *group)
{
    return share->plan.order + group->first;
}

/* A device takes as long as a block in one lane does, for each time that it is filled. Its figures here are
 * reckoned from instruction counts. */
bool jk_classic_is_faster_on_cpu(const Wave *wave)
{
    enum { CPU_NANOSECONDS_A_BYTE = 20, LANE_NANOSECONDS_A_BYTE = 1000, LANES_A_MULTIPROCESSOR = 256 };
    uint64_t count = 0, bytes = 0, largest = 0;
    for (size_t i = 0; i < wave->shares.count; i++) {
        const Plan *plan = &wave->shares.items[i]->plan;
        for (size_t job = 0; job < plan->jobs.count; job++) {
            uint64_t size = plan->blocks.items[job].size;
            if (plan->jobs.items[job].route == ROUTE_CLASSIC)
                count++, bytes += size, largest = MAX(largest, size);
        }
    }
    uint64_t lanes =
        (uint64_t)MAX(wave->decoding->gpu->device->facts.multiprocessors, 1) * LANES_A_MULTIPROCESSOR;
    return count && bytes * CPU_NANOSECONDS_A_BYTE / wave->decoding->threads <=
                        MAX(largest, bytes / lanes) * LANE_NANOSECONDS_A_BYTE;
}

static bool is_decoded_on_cpu(const Wave *wave, const Group *group)
{
    return group->is_classic && wave->classic_on_cpu;
}

static size_t decoded_size(const DeviceBlock *block)
{
    return (size_t)block->width * block->height * block->sample_size;
}

void jk_place_block_data(Wave *wave, Share *share)
{
    const Plan *plan = &share->plan;
    for (size_t g = 0; g < plan->groups.count; g++) {
        const Group *group = &plan->groups.items[g];
        const uint32_t *jobs = jobs_of(share, group);
        uint64_t data = 0, scratch = 0;
        for (int lane = 0; lane < group->count; lane++) {
            DeviceBlock *block = &share->blocks[jobs[lane]];
            block->data = (uint32_t)data, block->scratch = (uint32_t)scratch;
            data += is_decoded_on_cpu(wave, group) ? align_up(decoded_size(block), sizeof(int64_t))
                                                   : block->segment_count * sizeof(uint32_t) +
                                                         align_up(plan->blocks.items[jobs[lane]].size, 4);
            if (group->is_classic) continue;
            scratch += align_up(ht_scratch_size(block->width, block->height, block->passes), 16);
            if (block->passes > 1) wave->has_refinement = true;
        }
        data = claim(&wave->upload_size, data + UPLOAD_PADDING), scratch = claim(&wave->work_size, scratch);
        for (int lane = 0; lane < group->count; lane++)
            share->blocks[jobs[lane]].data += (uint32_t)data,
                share->blocks[jobs[lane]].scratch += (uint32_t)scratch;
    }
}

static jet2k_status sort_classic_blocks(Wave *wave)
{
    const uint32_t count = wave->block_count[BLOCKS_CLASSIC];
    Memory *memory = wave_memory(wave);
    wave->classic = jk_allocate(memory, count * sizeof(DeviceBlock), &wave->report);
    uint64_t *order = wave->classic ? jk_allocate(memory, 3 * sizeof *order * count, &wave->report) : NULL;
    if (!order) return failure_of(&wave->report);
    const DeviceBlock **blocks = (const DeviceBlock **)(order + 2 * (size_t)count);
    for (const WaveGroup *g = wave->groups.items; g < wave->groups.items + wave->groups.count; g++)
        for (uint32_t lane = 0, at = g->first_block; g->group->is_classic && lane < g->group->count;
             lane++, at++) {
            uint32_t job = jobs_of(g->share, g->group)[lane];
            blocks[at] = &g->share->blocks[job];
            order[at] =
                (uint64_t)classic_sort_key(blocks[at], g->share->plan.blocks.items[job].size) << 32 | at;
        }
    jk_sort_falling(order, order + count, count, 32);
    for (uint32_t i = 0; i < count; i++) wave->classic[i] = *blocks[(uint32_t)order[i]];
    jk_release(memory, order);

    for (uint32_t first = 0; first < count; first += WARP_LANES) {
        uint32_t lanes = MIN(count - first, WARP_LANES);
        uint64_t scratch = claim(&wave->work_size, classic_scratch_size(wave->classic + first, lanes));
        for (uint32_t i = 0; i < lanes; i++) wave->classic[first + i].scratch = (uint32_t)scratch;
    }
    return JET2K_OK;
}

jet2k_status jk_list_blocks(Wave *wave)
{
    for (size_t i = 0; i < wave->shares.count; i++) {
        Share *share = wave->shares.items[i];
        ARRAY_RESERVE(wave->groups, share->plan.groups.count, wave_memory(wave), &wave->report);
        for (size_t g = 0; g < share->plan.groups.count; g++) {
            const Group *group = &share->plan.groups.items[g];
            uint32_t *count = &wave->block_count[group->is_classic ? BLOCKS_CLASSIC : BLOCKS_HT];
            wave->groups.items[wave->groups.count++] = (WaveGroup){share, group, *count};
            *count += group->count;
        }
    }
    for (int kind = 0; kind < BLOCK_KINDS; kind++)
        wave->block_offset[kind] =
            (uint32_t)claim(&wave->upload_size, wave->block_count[kind] * sizeof(DeviceBlock));
    return wave->block_count[BLOCKS_CLASSIC] && !wave->classic_on_cpu ? sort_classic_blocks(wave) : JET2K_OK;
}

/* The decoders write past their blocks, and pinned memory may be slow to read, so they work elsewhere. */
static jet2k_status decode_on_cpu(const Wave *wave, HostWorker *worker, const WaveGroup *g,
                                  const CodedBlock *coded)
{
    const Engine *engine = wave->decoding->engine;
    const uint32_t *jobs = jobs_of(g->share, g->group);
    const int count = g->group->count;
    enum { BLOCK_SPACE = MAX_BLOCK_AREA * sizeof(int64_t) + DECODED_BLOCK_SLACK };
    enter_stage(&worker->watch, TIME_CLASSIC);
    void *scratch = jk_scratch(&worker->decoder, wave_memory(wave),
                               jk_classic_scratch_size(engine->classic, coded, count), &worker->report);
    uint8_t *space = scratch ? jk_scratch(&worker->decoded, wave_memory(wave),
                                          (size_t)GROUP_BLOCKS * BLOCK_SPACE, &worker->report)
                             : NULL;
    if (!space) return failure_of(&worker->report);
    DecodedBlock decoded[GROUP_BLOCKS];
    for (int lane = 0; lane < count; lane++) {
        const DeviceBlock *block = &g->share->blocks[jobs[lane]];
        decoded[lane] =
            (DecodedBlock){space, jk_classic_pitch(&coded[lane], block->sample_size), block->sample_size};
        space += align_up(decoded_size(block) + DECODED_BLOCK_SLACK, CACHE_LINE);
    }
    jk_classic_decode(engine->classic, coded, count, decoded, scratch);
    for (int lane = 0; lane < count; lane++) {
        const DeviceBlock *block = &g->share->blocks[jobs[lane]];
        memcpy(wave->workspace->sent.memory->data + block->data, decoded[lane].samples, decoded_size(block));
        if (decoded[lane].damaged) jk_report_damaged_block(g->share->plan.jobs.items[jobs[lane]].request);
    }
    return JET2K_OK;
}

static jet2k_status stage_group(Wave *wave, HostWorker *worker, size_t index)
{
    const WaveGroup *g = &wave->groups.items[index];
    const BlockKind kind = g->group->is_classic ? BLOCKS_CLASSIC : BLOCKS_HT;
    const bool on_cpu = is_decoded_on_cpu(wave, g->group);
    uint8_t *sent = wave->workspace->sent.memory->data;
    DeviceBlock *listed = (DeviceBlock *)(sent + wave->block_offset[kind]) + g->first_block;
    uint64_t *figures = worker->watch.figures.of;
    CodedBlock coded[GROUP_BLOCKS];
    TRY(jk_fetch_group(&worker->fetcher, &g->share->plan, g->group, coded, &worker->report));
    figures[kind == BLOCKS_HT ? COUNT_HT_BLOCKS : COUNT_CLASSIC_BLOCKS] += g->group->count;
    for (int lane = 0; lane < g->group->count; lane++) {
        const DeviceBlock *block = &g->share->blocks[jobs_of(g->share, g->group)[lane]];
        figures[COUNT_PAYLOAD_BYTES] += coded[lane].size;
        listed[lane] = kind == BLOCKS_HT || on_cpu ? *block : wave->classic[g->first_block + (uint32_t)lane];
        if (on_cpu) continue;
        size_t lengths = block->segment_count * sizeof(uint32_t);
        memcpy(sent + block->data, coded[lane].segment_lengths, lengths);
        memcpy(sent + block->data + lengths, coded[lane].data, coded[lane].size);
    }
    return on_cpu ? decode_on_cpu(wave, worker, g, coded) : JET2K_OK;
}

jet2k_status jk_stage_blocks(Wave *wave)
{
    return jk_run_wave_steps(wave, "stage blocks", TIME_READ, wave->groups.count, stage_group);
}
