/* Bytes stay in place where they already are, and else come in as few reads as the gaps allow. */
#include "plan/fetch.h"

enum {
    LARGEST_GAP_READ = 4 << 10,
    /* Up to this much of a request is read with its plan. Beyond it, reading a group at a time runs on all
     * threads and reuses one warm buffer, which matters more for a file than the number of calls does. */
    PLAN_READ_FROM_FILE = 512 << 10,
    PLAN_READ_FROM_CALLBACK = 8 << 20,
};

typedef struct Wanted {
    uint64_t offset;
    uint32_t length, slot; /* which of the result's pointers it gives */
} Wanted;

/* A merge sort, from `items` to whichever of the two it returns. */
static Wanted *sort_by_offset(Wanted *items, Wanted *spare, size_t count)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0, to = 0; start < count; start += 2 * width) {
            size_t middle = MIN(start + width, count), end = MIN(middle + width, count);
            for (size_t a = start, b = middle; to < end; to++)
                spare[to] = items[b == end || (a < middle && items[a].offset <= items[b].offset) ? a++ : b++];
        }
        Wanted *sorted = spare;
        spare = items, items = sorted;
    }
    return items;
}

/* Returns how many of the ranges one read should cover, and in *size its size. */
static size_t next_read(const Wanted *ranges, size_t count, uint64_t *size)
{
    uint64_t end = ranges->offset + ranges->length;
    size_t taken = 1;
    for (; taken < count && ranges[taken].offset <= end + LARGEST_GAP_READ; taken++)
        end = MAX(end, ranges[taken].offset + ranges[taken].length);
    *size = end - ranges->offset;
    return taken;
}

static uint64_t total_read(const Wanted *ranges, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0, size; i < count; total += size) i += next_read(ranges + i, count - i, &size);
    return total;
}

/* A failure is the request's alone: the other blocks of its groups go on, and its own read as zeros. */
static void read_ranges(Request *request, const Wanted *ranges, size_t count, uint8_t *to,
                        const uint8_t **places)
{
    jet2k_report report;
    clear_report(&report);
    for (size_t i = 0, size; i < count; to += size) {
        uint64_t start = ranges[i].offset;
        for (size_t end = i + next_read(ranges + i, count - i, &size); i < end; i++)
            places[ranges[i].slot] = to + (ranges[i].offset - start);
        if (report.status || request->failed ||
            jk_source_read(&request->file->source, start, to, size, &report))
            memset(to, 0, size);
    }
    jk_tell_request(request, &report);
}

static size_t list_job(const Plan *plan, const BlockJob *job, uint32_t first_slot, Wanted *to)
{
    for (uint32_t i = 0; i < job->range_count; i++) {
        const ByteRange *range = &plan->ranges.items[job->first_range + i];
        to[i] = (Wanted){range->offset, range->length, first_slot + i};
    }
    return job->range_count;
}

static jet2k_status fetch_jobs(Fetcher *fetcher, Plan *plan, const BlockJob *first, const BlockJob *end,
                               jet2k_report *report)
{
    if (!plan->fetched) ARENA_NEW(plan->fetched, &plan->arena, plan->ranges.count, report);
    size_t count = end[-1].first_range + end[-1].range_count - first->first_range;
    Wanted *wanted = jk_scratch(&fetcher->ranges, plan->arena.memory, 2 * count * sizeof *wanted, report);
    if (!wanted) return failure_of(report);
    for (const BlockJob *job = first; job < end; job++)
        list_job(plan, job, job->first_range, wanted + (job->first_range - first->first_range));
    wanted = sort_by_offset(wanted, wanted + count, count);
    uint8_t *bytes = arena_take(&plan->arena, total_read(wanted, count) + 2 * (size_t)BLOCK_PADDING, report);
    if (!bytes) return failure_of(report);
    read_ranges(first->request, wanted, count, bytes + BLOCK_PADDING, plan->fetched);
    return JET2K_OK;
}

jet2k_status jk_fetch_small_requests(Fetcher *fetcher, Plan *plan, Stopwatch *watch, jet2k_report *report)
{
    for (size_t first = 0, end; first < plan->jobs.count; first = end) {
        const BlockJob *jobs = plan->jobs.items;
        const Source *source = &jobs[first].request->file->source;
        uint64_t bytes = 0;
        for (end = first; end < plan->jobs.count && jobs[end].request == jobs[first].request; end++)
            bytes += plan->blocks.items[end].size;
        if (source->data || bytes > (source->read ? PLAN_READ_FROM_CALLBACK : PLAN_READ_FROM_FILE)) continue;
        enter_stage(watch, TIME_READ);
        TRY(fetch_jobs(fetcher, plan, jobs + first, jobs + end, report));
    }
    return JET2K_OK;
}

/* ---- One group. Its ranges are numbered from 0, block after block. */

typedef struct Fetch {
    const Plan *plan;
    const uint32_t *jobs;
    int count;
    uint32_t first_slot[GROUP_BLOCKS + 1];
    const uint8_t **places; /* by slot; NULL until read */
    uint32_t *segment_lengths;
    Wanted *wanted, *spare;
} Fetch;

static const BlockJob *job_of(const Fetch *fetch, int lane)
{
    return &fetch->plan->jobs.items[fetch->jobs[lane]];
}

/* Whether the decoders can read it where it is, or will be once it is read. */
static bool usable_in_place(const Fetch *fetch, int lane)
{
    const BlockJob *job = job_of(fetch, lane);
    const Source *source = &job->request->file->source;
    const ByteRange *ranges = &fetch->plan->ranges.items[job->first_range];
    uint64_t end = ranges->offset;
    for (int i = 0; i < job->range_count; end += ranges[i++].length)
        if (ranges[i].offset != end) return false;
    return !source->data || (ranges->offset >= BLOCK_PADDING && end + BLOCK_PADDING <= source->size);
}

/* Finds the bytes that are in memory, and lists the rest request by request, each by offset. */
static size_t locate(Fetch *fetch, Request **owners, size_t *ends, int *owner_count)
{
    const Plan *plan = fetch->plan;
    uint64_t unread = 0;
    for (int lane = 0; lane < fetch->count; lane++) {
        const BlockJob *job = job_of(fetch, lane);
        const uint8_t *data = job->request->file->source.data,
                      **places = fetch->places + fetch->first_slot[lane];
        if (!data && !(plan->fetched && plan->fetched[job->first_range])) unread |= (uint64_t)1 << lane;
        for (uint32_t i = 0, range = job->first_range; i < job->range_count && !(unread >> lane & 1);
             i++, range++)
            places[i] = data ? data + plan->ranges.items[range].offset : plan->fetched[range];
    }
    size_t count = 0, size = 0;
    for (*owner_count = 0; unread; ends[(*owner_count)++] = count) {
        Request *request = owners[*owner_count] = job_of(fetch, __builtin_ctzll(unread))->request;
        size_t first = count;
        for (int lane = 0; lane < fetch->count; lane++) {
            if (!(unread >> lane & 1) || job_of(fetch, lane)->request != request) continue;
            unread &= ~((uint64_t)1 << lane);
            count += list_job(plan, job_of(fetch, lane), fetch->first_slot[lane], fetch->wanted + count);
        }
        memmove(fetch->wanted + first, sort_by_offset(fetch->wanted + first, fetch->spare, count - first),
                (count - first) * sizeof(Wanted));
        size += total_read(fetch->wanted + first, count - first);
    }
    return size;
}

/* Returns the next free byte of `space`. */
static uint8_t *assemble(const Fetch *fetch, int lane, bool in_place, CodedBlock *block, uint8_t *space)
{
    const BlockJob *job = job_of(fetch, lane);
    const ByteRange *ranges = &fetch->plan->ranges.items[job->first_range];
    const uint8_t *const *places = fetch->places + fetch->first_slot[lane];
    uint32_t *segment = fetch->segment_lengths + fetch->first_slot[lane], length = 0;
    block->segment_lengths = segment;
    block->data = in_place ? places[0] : space;
    for (int i = 0; i < job->range_count; i++) {
        length += ranges[i].length;
        if (ranges[i].ends_segment) *segment++ = length, length = 0;
        if (!in_place) space = (uint8_t *)memcpy(space, places[i], ranges[i].length) + ranges[i].length;
    }
    return space;
}

jet2k_status jk_fetch_group(Fetcher *fetcher, const Plan *plan, const Group *group, CodedBlock *blocks,
                            jet2k_report *report)
{
    Memory *memory = plan->arena.memory;
    Fetch fetch = {plan, plan->order + group->first, .count = group->count};
    bool in_place[GROUP_BLOCKS] = {0};
    size_t joined = 0;
    for (int lane = 0; lane < fetch.count; lane++) {
        blocks[lane] = plan->blocks.items[fetch.jobs[lane]];
        fetch.first_slot[lane + 1] = fetch.first_slot[lane] + job_of(&fetch, lane)->range_count;
        in_place[lane] = usable_in_place(&fetch, lane);
        joined += in_place[lane] ? 0 : blocks[lane].size;
    }
    size_t slots = fetch.first_slot[fetch.count];
    size_t slot_size = 2 * sizeof(Wanted) + sizeof *fetch.places + sizeof *fetch.segment_lengths;
    fetch.wanted = jk_scratch(&fetcher->ranges, memory, slots * slot_size, report);
    if (!fetch.wanted) return failure_of(report);
    fetch.spare = fetch.wanted + slots;
    fetch.places = (const uint8_t **)(fetch.spare + slots);
    fetch.segment_lengths = (uint32_t *)(fetch.places + slots);

    Request *owners[GROUP_BLOCKS];
    size_t ends[GROUP_BLOCKS];
    int owner_count;
    size_t to_read = locate(&fetch, owners, ends, &owner_count);
    uint8_t *space =
        jk_scratch(&fetcher->coded, memory, to_read + joined + 2 * (size_t)BLOCK_PADDING, report);
    if (!space) return failure_of(report);
    space += BLOCK_PADDING;
    for (size_t i = 0, first = 0; i < (size_t)owner_count; first = ends[i++]) {
        read_ranges(owners[i], fetch.wanted + first, ends[i] - first, space, fetch.places);
        space += total_read(fetch.wanted + first, ends[i] - first);
    }
    for (int lane = 0; lane < fetch.count; lane++)
        space = assemble(&fetch, lane, in_place[lane], &blocks[lane], space);
    return JET2K_OK;
}
