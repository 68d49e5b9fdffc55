/* Packets on a device. The host learns only their sizes, and lays out the file from those. */
#include "gpu/encode/steps.h"

/* ---- Places */

/* Returns the grids after the resolution's. */
static DeviceGrid *add_grids(const Draft *draft, const DraftBand *bands, DeviceGrid *grids, uint32_t *nodes)
{
    const Resolution *resolution = bands->resolution;
    const Rect precincts = resolution->precinct_cells;
    for (int64_t y = precincts.y0; y < precincts.y1; y++)
        for (int64_t x = precincts.x0; x < precincts.x1; x++, grids += PRECINCT_GRIDS)
            for (int b = 0; b < band_count(resolution); b++) {
                const Rect cells = precinct_blocks(resolution, b, x, y);
                if (rect_is_empty(cells)) continue;
                grids[b] = (DeviceGrid){(uint32_t)(&bands[b] - draft->bands),
                                        (uint32_t)(block_at(&bands[b], cells.x0, cells.y0) - draft->blocks),
                                        (uint32_t)rect_width(cells), (uint32_t)rect_height(cells), *nodes};
                TreeShape shape;
                *nodes += shape_tree(&shape, grids[b].columns, grids[b].rows);
            }
    return grids;
}

/* An addition has a layer and a pass to itself, and one more ends the list. */
static uint32_t most_additions(const DeviceEncoder *e)
{
    const Draft *draft = &e->encoder.draft;
    uint32_t passes = 1;
    for (size_t i = 0; i < draft->band_count; i++)
        if (!rect_is_empty(draft->bands[i].cells) && draft->bands[i].blocks->truncations)
            passes = MAX(passes, 3u * e->bands[i].most_planes);
    return MIN(passes, draft->codestream.parameters.layers) + 1;
}

static size_t packet_count(const DevicePackets *packets)
{
    return (size_t)packets->precinct_count * packets->layers;
}

jet2k_status jk_prepare_packets_on_device(DeviceEncoder *e, jet2k_report *report)
{
    const Draft *draft = &e->encoder.draft;
    const DraftTile *end = draft->tiles + tile_count(&draft->codestream);
    DevicePackets *packets = &e->packets;
    *packets =
        (DevicePackets){.layers = draft->codestream.parameters.layers, .block_additions = most_additions(e)};
    for (const DraftTile *tile = draft->tiles; tile < end; tile++)
        packets->precinct_count += (uint32_t)tile->tile->precinct_count;

    const size_t size = (size_t)packets->precinct_count * PRECINCT_GRIDS * sizeof(DeviceGrid);
    DeviceGrid *grids = jk_round_memory(&e->device, size), *next = grids;
    if (!grids) return jk_await(&e->device, report);
    uint32_t nodes = 0;
    for (const DraftTile *tile = draft->tiles; tile < end; tile++)
        for (size_t i = 0; i < tile->tile->resolution_count; i++)
            next = add_grids(draft, tile->bands[i], next, &nodes);
    packets->grids = jk_store(&e->device, grids, size);
    packets->nodes = jk_claim_work(&e->device, (uint64_t)nodes * sizeof(TreeNode));
    packets->additions = jk_claim_work(&e->device, (uint64_t)draft->block_count * packets->block_additions *
                                                       sizeof(PlacedAddition));
    packets->filled = jk_claim_work(&e->device, ceil_div(packet_count(packets), 32) * sizeof(uint32_t));
    return JET2K_OK;
}

/* ---- Sizes */

jet2k_status jk_size_packets_on_device(Draft *draft, jet2k_report *report)
{
    DeviceEncoder *e = device_encoder_of(draft);
    DevicePicture *device = &e->device;
    const size_t count = packet_count(&e->packets);
    int32_t *planes = jk_round_memory(device, draft->band_count * sizeof *planes);
    if (!planes) return jk_await(device, report);
    for (size_t i = 0; i < draft->band_count; i++) planes[i] = declared_planes(draft, &draft->bands[i]);
    SizingJob job = {.draft = device->draft, .packets = e->packets};
    job.slopes = jk_send(device, draft->layer_slopes, e->packets.layers * sizeof *draft->layer_slopes);
    job.band_planes = jk_send(device, planes, draft->band_count * sizeof *planes);
    job.sizes = jk_claim_reply(device, count * sizeof(PacketSizes));
    jk_queue(device, (Errand){KERNEL_list_additions, TIME_PACKETISE}, &job, sizeof job,
             ceil_div(MAX(draft->block_count, ceil_div(count, 32)), WARP_LANES));
    jk_queue(device, (Errand){KERNEL_plant_trees, TIME_PACKETISE}, &job, sizeof job,
             (uint64_t)e->packets.precinct_count * PRECINCT_GRIDS);
    jk_queue(device, (Errand){KERNEL_size_packets, TIME_PACKETISE}, &job, sizeof job, count);
    TRY(jk_await(device, report));

    const PacketSizes *sizes = jk_reply(device, job.sizes);
    for (const DraftTile *tile = draft->tiles; tile < draft->tiles + tile_count(&draft->codestream); tile++)
        for (size_t i = 0; i < tile->packet_count; i++, sizes++)
            tile->packets[i] = (PacketSpan){.body_size = sizes->body, .header_size = sizes->header};
    return JET2K_OK;
}

/* ---- The file */

/* Its writer gets all but the packets, and so cuts the file into runs of boxes and markers. */
typedef struct Assembler {
    Writer writer;
    DevicePicture *device;
    Errand errand;
    int64_t file;
    uint64_t markers;              /* in the upload */
    uint64_t queued, packet_bytes; /* so far */
    PacketPlace *places;           /* from this tile's on */
} Assembler;

static void queue_markers(Assembler *a)
{
    MarkersJob job = {0, (uint32_t)(a->writer.size - a->queued), a->markers + a->queued,
                      a->file + (int64_t)(a->queued + a->packet_bytes)};
    jk_queue(a->device, a->errand, &job, sizeof job, ceil_div(job.size, MARKERS_WARP_BYTES));
    a->queued = a->writer.size;
}

static void place_packets(const Draft *draft, const DraftPart *part, Writer *writer)
{
    (void)draft;
    Assembler *a = (Assembler *)writer;
    const DraftTile *tile = part->tile;
    queue_markers(a);
    for (size_t i = part->first; i < part->end; i++) {
        const PacketSpan *packet = packet_of(tile, &tile->order[i]);
        a->packet_bytes += packet_size(tile, i);
        a->places[packet - tile->packets] = (PacketPlace){writer->size + a->packet_bytes - packet->body_size,
                                                          packet->header_size, (uint32_t)i};
    }
    if (part->index + 1 == part->count) a->places += tile->packet_count;
}

jet2k_status jk_queue_assembly(DeviceEncoder *e, void *surface, int64_t offset, jet2k_report *report)
{
    const Draft *draft = &e->encoder.draft;
    const Parameters *parameters = &draft->codestream.parameters;
    DevicePicture *device = &e->device;
    const size_t count = packet_count(&e->packets), size = draft->file_size - draft->packets_size;
    uint8_t *markers = jk_round_memory(device, size);
    PacketPlace *places = jk_round_memory(device, count * sizeof *places);
    if (!markers || !places) return jk_await(device, report);

    AssemblyJob job = {0,
                       parameters->start_of_packet_markers ? SOP_SIZE : 0,
                       parameters->end_of_header_markers ? EPH_SIZE : 0,
                       sop_segment(0),
                       MARKER_EPH,
                       device->draft,
                       e->packets,
                       jk_send(device, places, count * sizeof *places),
                       offset};
    Assembler a = {{markers, size, .report = report},
                   device,
                   {KERNEL_place_markers, TIME_PACKETISE, .surface = surface},
                   offset,
                   jk_send(device, markers, size),
                   .places = places};
    jk_write_file(draft, &a.writer, place_packets);
    queue_markers(&a);
    jk_queue(device, (Errand){KERNEL_place_headers, TIME_PACKETISE, .surface = surface}, &job, sizeof job,
             count);
    jk_queue(device, (Errand){KERNEL_place_bodies, TIME_PACKETISE, .surface = surface}, &job, sizeof job,
             draft->block_count);
    return JET2K_OK;
}
