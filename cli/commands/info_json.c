#include "commands/info.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, allocated(value));
}
static json_t *count(uint64_t value) { return json_integer((json_int_t)value); }

static json_t *latin1(const void *bytes, size_t size)
{
    size_t length;
    char *text = text_from_latin1(bytes, size, &length);
    json_t *string = json_stringn(text, length);
    free(text);
    return string;
}

/* A name or a message that is not UTF-8 has no JSON string, and is given as a terminal would show it. */
static json_t *any_text(const char *text)
{
    json_t *string = json_string(text);
    if (string) return string;
    char *escaped = text_escape(text, strlen(text));
    string = json_string(escaped);
    free(escaped);
    return string;
}

static json_t *list_of_names(const Names *names)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < names->count; i++) json_array_append_new(list, json_string(names->items[i]));
    return list;
}

static json_t *list_of_components(const jet2k_info *info)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < info->component_count; i++) {
        const jet2k_channel *component = &info->components[i];
        json_array_append_new(list, json_pack("{so so si sb si si}", "width", count(component->width),
                                              "height", count(component->height), "bits", component->bits,
                                              "signed", component->is_signed, "step_x", component->step_x,
                                              "step_y", component->step_y));
    }
    return list;
}

static json_t *list_of_boxes(const jet2k_info *info)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < info->box_count; i++) {
        const jet2k_box *box = &info->boxes[i];
        json_array_append_new(list, json_pack("{so si so so}", "type",
                                              latin1(box->type, sizeof box->type - 1), "depth", box->depth,
                                              "offset", count(box->offset), "size", count(box->size)));
    }
    return list;
}

static json_t *list_of_comments(const jet2k_info *info)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < info->comment_count; i++) {
        const jet2k_comment *comment = &info->comments[i];
        json_array_append_new(list, json_pack("{so sb}", "text", latin1(comment->data, comment->size),
                                              "binary", !comment->is_text));
    }
    return list;
}

static json_t *pair(uint64_t x, uint64_t y) { return json_pack("[oo]", count(x), count(y)); }

static json_t *picture_object(const Facts *facts)
{
    const jet2k_shape *shape = &facts->picture;
    if (!facts->has_picture) return json_null();
    return json_pack("{so so sb sb sb}", "channels", count(shape->channel_count), "bits", count(shape->bits),
                     "signed", shape->is_signed, "alpha", shape->has_alpha, "premultiplied",
                     shape->premultiplied);
}

static json_t *structure_object(const Facts *facts)
{
    const jet2k_structure *structure = &facts->structure;
    if (!facts->has_structure) return json_null();
    return json_pack("{so so so so}", "tile_parts", count(structure->tile_parts), "packets",
                     count(structure->packets), "classic_blocks", count(structure->classic_blocks),
                     "ht_blocks", count(structure->ht_blocks));
}

static void put_coding(json_t *object, const Facts *facts)
{
    const jet2k_info *info = facts->info;
    put(object, "wavelet", json_string(facts->wavelet));
    put(object, "levels", count(info->levels));
    put(object, "component_transform", json_boolean(info->component_transform));
    put(object, "tiles", pair(info->tiles_across, info->tiles_down));
    put(object, "tile_size", pair(info->tile_width, info->tile_height));
    put(object, "layers", count(info->layers));
    put(object, "progression", json_string(facts->progression));
    put(object, "precincts", json_boolean(info->precincts));
    put(object, "markers", list_of_names(&facts->markers));
    put(object, "block_size", pair(info->block_width, info->block_height));
    put(object, "block_styles", list_of_names(&facts->block_styles));
    put(object, "capabilities", count(info->capabilities));
    put(object, "structure", structure_object(facts));
}

static void put_jpeg_coding(json_t *object, const Facts *facts)
{
    put(object, "process", json_string(jpeg_process(facts->info)));
    put(object, "levels", count(facts->info->levels));
    put(object, "scans", facts->has_structure ? count(facts->structure.scans) : json_null());
    put(object, "restart_interval", count(facts->info->restart_interval));
}

/* Consumes the object. */
static void print_object(json_t *object)
{
    json_dumpf(object, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
    putchar('\n');
    json_decref(object);
}

void print_facts_as_json(const Facts *facts)
{
    const jet2k_info *info = facts->info;
    json_t *object = allocated(json_object());
    put(object, "file", any_text(facts->name));
    put(object, "file_size", count(info->file_size));
    put(object, "container", json_string(facts->container));
    put(object, "width", count(info->width));
    put(object, "height", count(info->height));
    put(object, "origin", pair(info->origin_x, info->origin_y));
    put(object, "components", list_of_components(info));
    put(object, "colour", json_string(facts->colour));
    put(object, "picture", picture_object(facts));
    put(object, "palette_entries", count(info->palette_entries));
    put(object, "icc_profile_size", count(info->icc_profile_size));
    put(object, "pixels_per_metre",
        info->pixels_per_metre_x > 0 ? json_pack("[ff]", info->pixels_per_metre_x, info->pixels_per_metre_y)
                                     : json_null());
    put(object, "coder", json_string(facts->coder));
    put(object, "lossless", json_boolean(!facts->damage && facts->structure.lossless));
    (info->container == JET2K_CONTAINER_JPEG ? put_jpeg_coding : put_coding)(object, facts);
    put(object, "boxes", list_of_boxes(info));
    put(object, "comments", list_of_comments(info));
    put(object, "warnings", list_of_names(&facts->warnings));
    put(object, "damage", facts->damage ? json_string(facts->damage) : json_null());
    print_object(object);
}

void print_failure_as_json(const Job *job)
{
    print_object(
        allocated(json_pack("{so so}", "file", any_text(job_name(job)), "error", any_text(job->cause))));
}
