/* Parsing is lazy. A tile is read when a request needs it, only as far as its wanted precincts, and is
 * remembered; with PLT, other packets are passed over unread. TLM and PLT are checked against the data, and
 * dropped if they mislead. */
#include "format/file.h"

#include "base/cancel.h"

enum { MOST_KEPT_BYTES = 8 << 20, KEPT_SHARE_OF_LIMIT = 8, KEPT_FOR_ANY_FILE = 64 << 20, KEPT_PER_BYTE = 64 };

typedef struct TileSlot {
    Tile *tile;
    uint64_t bytes, most_bookkeeping;
    bool borrowed, distrust_lengths, packets_counted;
} TileSlot;

static jet2k_status read_headers(File *file, const jet2k_source *source, Reader *reader, const Limits *limits,
                                 jet2k_report *report)
{
    size_t size = MIN(file->source.size, JPEG_SIGNATURE_SIZE);
    REQUIRE(size, report, JET2K_ERROR_FORMAT, "the input is empty");
    PEEK(start, reader, 0, size, report);
    if (starts_as_jpeg(start, size)) {
        REQUIRE_ARGUMENT(source->tables || !source->tables_size, report, "the shared tables are NULL");
        ARENA_NEW(file->jpeg, &file->arena, 1, report);
        *file->jpeg = (JpegHeader){source->tables, .tables_size = source->tables_size};
        TRY(jk_read_jpeg_header(file->jpeg, &file->boxes, &file->codestream, reader, report));
        file->codestream.limits = limits;
        TRY(jk_check_declared_size(&file->codestream, report));
    } else {
        TRY(jk_read_boxes(&file->boxes, reader, limits, report));
        TRY(jk_read_main_header(&file->codestream, reader, limits, file->boxes.codestream_start,
                                file->boxes.codestream_end, report));
    }
    ARENA_NEW(file->slots, &file->arena, tile_count(&file->codestream), report);
    return JET2K_OK;
}

jet2k_status jk_open_file(File *file, const jet2k_source *source, Memory *memory, const Limits *limits,
                          jet2k_report *report)
{
    *file = (File){.memory = memory, .arena = {memory}, .scan_arena = {memory}};
    jk_monitor_init(&file->monitor);
    TRY(jk_source_open(&file->source, source, report));
    Reader reader = open_reader(&file->source, memory);
    jet2k_status status = read_headers(file, source, &reader, limits, report);
    close_reader(&reader);
    return status;
}

void jk_close_file(File *file)
{
    for (uint32_t i = 0; file->slots && i < tile_count(&file->codestream); i++)
        jk_close_tile(file->slots[i].tile);
    jk_arena_free(&file->arena);
    jk_arena_free(&file->scan_arena);
    jk_codestream_free(&file->codestream);
    jk_boxes_free(&file->boxes);
    jk_source_close(&file->source);
    jk_monitor_destroy(&file->monitor);
}

static jet2k_status make_directory(File *file, bool thorough, Reader *reader, jet2k_report *report)
{
    if (file->scanned.tiles) return JET2K_OK;
    if (!thorough && !file->tried_listing) {
        TRY(jk_list_tile_parts(&file->listed, &file->codestream, reader, &file->arena, report));
        file->tried_listing = true;
    }
    if (!thorough && file->listed.tiles) return JET2K_OK;
    jet2k_status status =
        jk_scan_tile_parts(&file->scanned, &file->codestream, reader, &file->scan_arena, report);
    if (status) jk_arena_free(&file->scan_arena);
    return status;
}

/* A directory never changes once it is made, so it is used outside the lock. */
static jet2k_status get_directory(File *file, bool thorough, Reader *reader, const Directory **directory,
                                  jet2k_report *report)
{
    jk_lock(&file->monitor);
    jet2k_status status = make_directory(file, thorough, reader, report);
    *directory = file->scanned.tiles ? &file->scanned : &file->listed;
    jk_unlock(&file->monitor);
    return status;
}

jet2k_status jk_locate_tiles(File *file, bool thorough, jet2k_report *report)
{
    const Directory *directory;
    Reader reader = open_reader(&file->source, file->memory);
    jet2k_status status = get_directory(file, thorough, &reader, &directory, report);
    if (!status) jk_merge_report(report, &directory->findings);
    close_reader(&reader);
    return status;
}

jet2k_status jk_check_tiles_within(const File *file, Rect grid, jet2k_report *report)
{
    const Codestream *c = &file->codestream;
    const Parameters *parameters = &c->parameters;
    const uint64_t tiles =
        (uint64_t)(rect_width(grid) / c->tile_width * (rect_height(grid) / c->tile_height));
    const uint64_t resolutions = parameters->component_count * (fewest_levels(parameters) + 1ull);
    return jk_check_bookkeeping(c, tiles * resolutions * sizeof(Resolution), report);
}

jet2k_status jk_count_packets(const Tile *tile, atomic_uint_least64_t *sum, jet2k_report *report)
{
    const uint64_t more = declared_packets(tile);
    jet2k_status status =
        jk_check_limit(tile->codestream->limits, LIMIT_PACKETS, "the tiles declare at least",
                       atomic_fetch_add(sum, more) + more, report);
    if (status) *sum -= more;
    return status;
}

static jet2k_status open_tile(File *file, TileSlot *slot, uint32_t index, Reader *reader,
                              jet2k_report *report)
{
    const Directory *directory;
    bool confirmed = true;
    TRY(get_directory(file, false, reader, &directory, report));
    if (directory == &file->listed)
        TRY(jk_confirm_tile_parts(&directory->tiles[index], index, reader, &confirmed, report));
    if (!confirmed) {
        TRY(get_directory(file, true, reader, &directory, report));
        jk_merge_report(report, &directory->findings);
    }
    TRY(jk_new_tile(&slot->tile, &file->codestream, index, report));
    TRY(jk_read_tile_headers(slot->tile, directory, !slot->distrust_lengths, reader, report));
    if (!slot->packets_counted) TRY(jk_count_packets(slot->tile, &file->packets, report));
    slot->packets_counted = true;
    return jk_add_precincts(slot->tile, report);
}

/* Each tile counts once, however often it is read. */
static jet2k_status count_bookkeeping(File *file, TileSlot *slot, jet2k_report *report)
{
    uint64_t bytes = slot->tile->arena.size + ordering_bookkeeping(&slot->tile->parameters);
    if (bytes <= slot->most_bookkeeping) return JET2K_OK;
    uint64_t more = bytes - slot->most_bookkeeping;
    jet2k_status status =
        jk_check_bookkeeping(&file->codestream, atomic_fetch_add(&file->bookkeeping, more) + more, report);
    if (status)
        file->bookkeeping -= more;
    else
        slot->most_bookkeeping = bytes;
    return status;
}

static jet2k_status read_tile(File *file, uint32_t index, uint32_t layers, TileNeeds *needs, void *visitor,
                              Reader *reader, jet2k_report *report)
{
    TileSlot *slot = &file->slots[index];
    for (;;) {
        if (!slot->tile) TRY(open_tile(file, slot, index, reader, report));
        TRY(count_bookkeeping(file, slot, report));
        TRY(needs(visitor, slot->tile, report));
        TRY(jk_read_packets(slot->tile, layers, reader, report));
        TRY(count_bookkeeping(file, slot, report));
        if (!slot->tile->lengths_misled) return jk_check_leftover(slot->tile, reader, report);
        slot->distrust_lengths = true;
        jk_close_tile(slot->tile);
        slot->tile = NULL;
    }
}

/* The tile is kept if the file's others take less than `room`. */
static void release_slot(File *file, TileSlot *slot, uint64_t room)
{
    jk_lock(&file->monitor);
    file->kept_bytes -= slot->bytes;
    Tile *forgotten = file->kept_bytes < room ? NULL : slot->tile;
    if (forgotten) slot->tile = NULL;
    slot->bytes = slot->tile ? slot->tile->arena.size : 0;
    file->kept_bytes += slot->bytes;
    slot->borrowed = false;
    jk_notify(&file->monitor);
    jk_unlock(&file->monitor);
    jk_close_tile(forgotten);
}

jet2k_status jk_borrow_tile(File *file, uint32_t index, uint32_t layers, TileNeeds *needs, void *visitor,
                            Reader *reader, Tile **tile, jet2k_report *report)
{
    TileSlot *slot = &file->slots[index];
    TRY(check_cancel(report));
    jk_lock(&file->monitor);
    bool cancelled = false;
    while (slot->borrowed && !cancelled) cancelled = jk_wait_and_ask(&file->monitor);
    if (!cancelled) slot->borrowed = true;
    jk_unlock(&file->monitor);
    if (cancelled) return fail_as_cancelled(report);

    jet2k_status status = read_tile(file, index, layers, needs, visitor, reader, report);
    if (status) {
        release_slot(file, slot, 0);
        return status;
    }
    *tile = slot->tile;
    jk_merge_report(report, &slot->tile->findings);
    return JET2K_OK;
}

void jk_return_tile(File *file, Tile *tile, bool worth_keeping)
{
    uint64_t room = MAX(saturating_product(file->source.size, KEPT_PER_BYTE), KEPT_FOR_ANY_FILE);
    room = MIN(room, file->memory->limit / KEPT_SHARE_OF_LIMIT);
    release_slot(file, &file->slots[tile->index], worth_keeping ? room : MIN(room, MOST_KEPT_BYTES));
}

/* What a thread that is gone may have left half changed is abandoned, since it cannot be freed either. */
void jk_file_after_fork(File *file)
{
    bool was_locked = pthread_mutex_trylock(&file->monitor.mutex);
    jk_monitor_init(&file->monitor);
    if (was_locked) {
        file->scanned = file->listed = (Directory){0};
        file->tried_listing = false;
        file->arena.next = file->arena.end = NULL;
        file->scan_arena = (Arena){.memory = file->memory};
    }
    file->kept_bytes = 0;
    for (TileSlot *slot = file->slots; slot < file->slots + tile_count(&file->codestream); slot++) {
        if (slot->borrowed) slot->tile = NULL, slot->bytes = 0, slot->borrowed = false;
        file->kept_bytes += slot->bytes;
    }
}
