/* Everything that describes a file, under the default limits. */
#include "support/fuzz.h"

static void read_boxes(jet2k_image *image, const jet2k_info *info)
{
    enum { UUID_SIZE = 16 };
    for (const jet2k_box *box = info->boxes; box && box < info->boxes + info->box_count; box++) {
        EXPECT(box->offset <= info->file_size && box->size <= info->file_size - box->offset,
               "a box lies outside the file");
        if (strcmp(box->type, "uuid") != 0 || box->size < UUID_SIZE) continue;
        size_t size = box->size - UUID_SIZE;
        void *contents = allocate(size);
        jet2k_report report;
        EXPECT(!jet2k_read_bytes(image, box->offset + UUID_SIZE, contents, size, &report), "%s",
               report.message);
        checked(jet2k_move_geojp2(contents, size, &(jet2k_placement){3, 5, 2, 2}, &report), &report);
        free(contents);
    }
}

static void read_info(jet2k_image *image, const jet2k_info *info)
{
    touch(info->components, info->component_count * sizeof *info->components);
    touch(info->icc_profile, info->icc_profile_size);
    touch(info->channel_sources, info->channel_source_count * sizeof *info->channel_sources);
    touch(info->channel_meanings, info->channel_meaning_count * sizeof *info->channel_meanings);
    for (uint32_t i = 0; i < info->comment_count; i++) touch(info->comments[i].data, info->comments[i].size);
    for (uint32_t i = 0; i < info->palette_column_count; i++)
        touch(info->palette[i].entries, info->palette_entries * sizeof(int32_t));

    jet2k_report report;
    checked(jet2k_get_coding(image, choose(info->component_count + 1), &(jet2k_coding){0}, &report), &report);
    jet2k_region tile;
    EXPECT(!jet2k_get_tile_region(image, choose(info->tiles_across * info->tiles_down), &tile, &report), "%s",
           report.message);
    EXPECT(tile.width && tile.height && (uint64_t)tile.x + tile.width <= info->width &&
               (uint64_t)tile.y + tile.height <= info->height,
           "a tile lies outside the picture");
    jet2k_decode_options options = {.view = choose(JET2K_VIEW_RGBA + 1)};
    checked(jet2k_get_shape(image, &options, &(jet2k_shape){0}, &report), &report);
}

void fuzz(const uint8_t *data, size_t size)
{
    jet2k_context *context;
    EXPECT(!jet2k_context_create(NULL, &context, NULL), "there is no context");
    File file = {data, size};
    jet2k_image *image = open_image(context, &file);
    jet2k_context_destroy(context);
    if (!image) return;
    read_info(image, jet2k_get_info(image));
    read_boxes(image, jet2k_get_info(image));

    jet2k_report first, second;
    jet2k_structure parsed = {0}, remembered = {0};
    checked(jet2k_inspect(image, NULL, &parsed, &first), &first);
    if (rarely()) {
        checked(jet2k_inspect(image, NULL, &remembered, &second), &second);
        EXPECT(first.status == second.status && first.warnings == second.warnings &&
                   parsed.packets == remembered.packets && parsed.lossless == remembered.lossless,
               "a second look finds otherwise: '%s' and '%s'", first.message, second.message);
    }
    jet2k_close(image);
}
