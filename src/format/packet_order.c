/* Within one resolution of one component, packets run through layers and precincts in one of two nestings.
 * A progression only interleaves those runs, so all five are one merge with five sort keys, and its cost
 * follows the number of packets, never the size of the grid. */
#include "format/packet_order.h"

typedef struct OrderCursor {
    uint64_t major, minor; /* the sort key */
    Packet packet;
    uint32_t first_layer;
} OrderCursor;

static void set_key(OrderCursor *cursor, const Tile *tile)
{
    const Resolution *resolution = cursor->packet.resolution;
    jet2k_progression order = tile->order.volume.order;
    uint64_t c = resolution->component, r = resolution->index, layer = cursor->packet.layer;
    if (order <= JET2K_RLCP) {
        cursor->major = order == JET2K_LRCP ? layer << 8 | r : r << 16 | layer;
        cursor->minor = c;
        return;
    }
    /* The precinct's corner on the reference grid, or the tile's where it overhangs. */
    const jet2k_channel *component = &tile->codestream->components[c];
    unsigned finer = tile->parameters.components[c].style->levels - resolution->index;
    uint64_t x = ((uint64_t)cursor->packet.x << resolution->precinct_log2_width << finer) * component->step_x;
    uint64_t y =
        ((uint64_t)cursor->packet.y << resolution->precinct_log2_height << finer) * component->step_y;
    x = MAX(x, (uint64_t)tile->rect.x0), y = MAX(y, (uint64_t)tile->rect.y0);
    cursor->major = (order == JET2K_RPCL ? r : order == JET2K_CPRL ? c : 0) << 32 | y;
    cursor->minor = x << 32 | c << 8 | r;
}

static bool precedes(const OrderCursor *a, const OrderCursor *b)
{
    return a->major != b->major ? a->major < b->major : a->minor < b->minor;
}

/* The cursors form a heap with the next packet on top. */
static void sift_down(PacketOrder *order, size_t at)
{
    OrderCursor *heap = order->cursors, moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < order->cursor_count; at = child) {
        child += child + 1 < order->cursor_count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &moving)) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void start_volume(Tile *tile, const Volume *volume)
{
    PacketOrder *order = &tile->order;
    order->next_volume = volume->next;
    order->volume = *volume;
    uint32_t end_layer = order->volume.end_layer = MIN(volume->end_layer, tile->parameters.layers);
    for (uint32_t c = volume->first_component; c < volume->end_component; c++) {
        uint32_t end = MIN(volume->end_resolution, tile->parameters.components[c].style->levels + 1u);
        for (uint32_t r = volume->first_resolution; r < end; r++) {
            Resolution *resolution = &tile->resolutions[c][r];
            const Rect *cells = &resolution->precinct_cells;
            if (resolution->layers_ordered >= end_layer || rect_is_empty(*cells)) continue;
            OrderCursor *cursor = &order->cursors[order->cursor_count++];
            cursor->first_layer = resolution->layers_ordered;
            cursor->packet =
                (Packet){resolution, (uint32_t)cells->x0, (uint32_t)cells->y0, cursor->first_layer};
            set_key(cursor, tile);
            resolution->layers_ordered = end_layer;
        }
    }
    for (size_t i = order->cursor_count / 2; i--;) sift_down(order, i);
}

jet2k_status jk_start_packet_order(Tile *tile, jet2k_report *report)
{
    const Parameters *parameters = &tile->parameters;
    tile->order.cursors = arena_take(&tile->arena, tile->resolution_count * sizeof(OrderCursor), report);
    if (!tile->order.cursors) return failure_of(report);
    Volume everything = {
        NULL, 0, MAX_LEVELS + 1, 0, parameters->component_count, parameters->layers, parameters->order};
    start_volume(tile, parameters->volumes ? parameters->volumes : &everything);
    return JET2K_OK;
}

/* These two return false where they wrap around. */
static bool next_layer(OrderCursor *cursor, const Volume *volume)
{
    if (++cursor->packet.layer < volume->end_layer) return true;
    cursor->packet.layer = cursor->first_layer;
    return false;
}

static bool next_precinct(Packet *packet)
{
    const Rect *cells = &packet->resolution->precinct_cells;
    if (++packet->x < cells->x1) return true;
    packet->x = (uint32_t)cells->x0;
    if (++packet->y < cells->y1) return true;
    packet->y = (uint32_t)cells->y0;
    return false;
}

bool jk_next_packet(Tile *tile, Packet *packet)
{
    PacketOrder *order = &tile->order;
    while (!order->cursor_count) {
        if (!order->next_volume) return false;
        start_volume(tile, order->next_volume);
    }
    OrderCursor *top = order->cursors;
    *packet = top->packet;
    bool layers_outside = order->volume.order <= JET2K_RLCP;
    if (layers_outside ? next_precinct(&top->packet) : next_layer(top, &order->volume)) return true;
    if (layers_outside ? next_layer(top, &order->volume) : next_precinct(&top->packet))
        set_key(top, tile);
    else
        *top = order->cursors[--order->cursor_count];
    sift_down(order, 0);
    return true;
}
