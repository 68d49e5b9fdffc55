/* What a file is, as the fields of jet2k.Info. */
#include "native.h"

static PyObject *truth(bool value) { return value ? Py_True : Py_False; }

static PyObject *channel_object(const void *channels, size_t index)
{
    const jet2k_channel *channel = (const jet2k_channel *)channels + index;
    return Py_BuildValue("(IIBOBB)", channel->width, channel->height, channel->bits,
                         truth(channel->is_signed), channel->step_x, channel->step_y);
}

static PyObject *box_object(const void *boxes, size_t index)
{
    const jet2k_box *box = (const jet2k_box *)boxes + index;
    return Py_BuildValue("(NBKK)", PyUnicode_DecodeLatin1(box->type, 4, NULL), box->depth,
                         (unsigned long long)box->offset, (unsigned long long)box->size);
}

static PyObject *comment_object(const void *comments, size_t index)
{
    const jet2k_comment *comment = (const jet2k_comment *)comments + index;
    return comment->is_text ? PyUnicode_DecodeLatin1((const char *)comment->data, comment->size, NULL)
                            : PyBytes_FromStringAndSize((const char *)comment->data, comment->size);
}

/* Sets an entry to the value that Py_BuildValue makes. A failure clears the dict. */
static void put(PyObject **dict, const char *key, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *value = Py_VaBuildValue(format, values);
    va_end(values);
    if (*dict && (!value || PyDict_SetItemString(*dict, key, value))) Py_CLEAR(*dict);
    Py_XDECREF(value);
}

static PyObject *info_object(const jet2k_info *info)
{
    static const char *const containers[] = {"codestream", "JP2", "JPH", "JPX", "JPEG"};
    static const char *const coders[] = {"classic", "HT", "mixed", "Huffman", "arithmetic"};
    PyObject *dict = PyDict_New();
    put(&dict, "width", "I", info->width);
    put(&dict, "height", "I", info->height);
    put(&dict, "origin", "II", info->origin_x, info->origin_y);
    put(&dict, "components", "N", tuple_of(info->component_count, channel_object, info->components));
    put(&dict, "container", "s", containers[info->container]);
    put(&dict, "colour", "s", colour_name(info->colour));
    put(&dict, "icc_profile", "y#", info->icc_profile, (Py_ssize_t)info->icc_profile_size);
    put(&dict, "lab_range", "III", info->lab_range[0], info->lab_range[1], info->lab_range[2]);
    put(&dict, "lab_offset", "III", info->lab_offset[0], info->lab_offset[1], info->lab_offset[2]);
    put(&dict, "palette_entries", "I", info->palette_entries);
    put(&dict, "pixels_per_metre", info->pixels_per_metre_x > 0 ? "dd" : "", info->pixels_per_metre_x,
        info->pixels_per_metre_y);
    put(&dict, "boxes", "N", tuple_of(info->box_count, box_object, info->boxes));
    put(&dict, "comments", "N", tuple_of(info->comment_count, comment_object, info->comments));
    put(&dict, "coder", "s", coders[info->coder]);
    put(&dict, "reversible", "O", truth(info->reversible));
    put(&dict, "component_transform", "O", truth(info->component_transform));
    put(&dict, "precincts", "O", truth(info->precincts));
    put(&dict, "sop", "O", truth(info->start_of_packet_markers));
    put(&dict, "eph", "O", truth(info->end_of_header_markers));
    put(&dict, "tlm", "O", truth(info->tile_part_lengths));
    put(&dict, "capabilities", "H", info->capabilities);
    put(&dict, "block_style", "B", info->block_style);
    put(&dict, "block_size", "II", info->block_width, info->block_height);
    put(&dict, "levels", "I", info->levels);
    put(&dict, "layers", "I", info->layers);
    put(&dict, "progression", "s", progression_name(info->progression));
    put(&dict, "tile_size", "II", info->tile_width, info->tile_height);
    put(&dict, "tiles", "II", info->tiles_across, info->tiles_down);
    put(&dict, "file_size", "K", (unsigned long long)info->file_size);
    put(&dict, "progressive", "O", truth(info->progressive));
    put(&dict, "restart_interval", "I", info->restart_interval);
    return dict;
}

PyObject *describe_image(PyObject *self, PyObject *Py_UNUSED(unused))
{
    Image *image = (Image *)self;
    jet2k_context *context = shared_context();
    jet2k_report report;
    if (!context) return NULL;
    WITHOUT_GIL(open_image(image, context, &report));
    return succeeded(&report, image->read_error) ? info_object(jet2k_get_info(image->opened)) : NULL;
}

PyObject *inspect_image(PyObject *self, PyObject *Py_UNUSED(unused))
{
    Image *image = (Image *)self;
    jet2k_structure found = {0};
    jet2k_report report;
    jet2k_cancel cancel = {0};
    Watch watch;
    if (!begin_watch(&watch, &cancel)) return NULL;
    jet2k_inspect(image->opened, &cancel, &found, &report);
    if (!end_watch(&watch)) return NULL;
    return Py_BuildValue("N(OOnnnnn)", report_object(&report, image->read_error), truth(found.lossless),
                         truth(found.packet_lengths), (Py_ssize_t)found.tile_parts, (Py_ssize_t)found.packets,
                         (Py_ssize_t)found.classic_blocks, (Py_ssize_t)found.ht_blocks,
                         (Py_ssize_t)found.scans);
}

PyObject *describe_picture(PyObject *self, PyObject *keywords)
{
    Image *image = (Image *)self;
    Arena arena = {0};
    jet2k_decode_options options = {0};
    jet2k_shape shape;
    jet2k_report report;
    jet2k_channel *channels = NULL;
    PyObject *picture = NULL;
    Watch watch;
    if (parse_decode_options(keywords, &options, &arena) && begin_watch(&watch, &options.cancel)) {
        jet2k_get_shape(image->opened, &options, &shape, &report);
        options.cancel = (jet2k_cancel){0};
        if (end_watch(&watch) && succeeded(&report, image->read_error))
            channels = arena_allocate(&arena, shape.channel_count, sizeof *channels);
    }
    if (channels) {
        WITHOUT_GIL(jet2k_get_channels(image->opened, &options, channels, &report));
        if (succeeded(&report, image->read_error))
            picture = Py_BuildValue("NisOOO", tuple_of(shape.channel_count, channel_object, channels),
                                    shape.type, colour_name(shape.colour), truth(shape.has_alpha),
                                    truth(shape.premultiplied), truth(shape.icc_applies));
    }
    arena_release(&arena);
    return picture;
}
