/* Decoding takes two calls, between which Python allocates. Each releases the GIL once for its whole batch.
 */
#include "native.h"

/* The library's items, and what goes with each. */
typedef struct Batch {
    Arena arena;
    size_t count;
    jet2k_context *context;
    jet2k_batch_item *items;
    Watch watch;
    jet2k_cancel cancel; /* the first item's */
    Image **images;
    jet2k_shape *shapes;
    jet2k_channel **planes; /* of the subsampled ones */
} Batch;

static bool parse_batch(Batch *batch, PyObject *images, PyObject *keywords)
{
    size_t count = batch->count = PyList_Size(images);
    if (!(batch->context = shared_context()) ||
        !(batch->items = arena_allocate(&batch->arena, count, sizeof *batch->items)) ||
        !(batch->images = arena_allocate(&batch->arena, count, sizeof *batch->images)))
        return false;
    PyObject *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        jet2k_batch_item *item = &batch->items[i];
        PyObject *own = PyList_GetItem(keywords, i);
        if (!own || !(batch->images[i] = as_image(PyList_GetItem(images, i)))) return false;
        /* A signal handler must not wait for a tile that the call below it is reading. */
        if (batch->images[i]->opened && is_inside_a_call() &&
            !(batch->images[i] = (Image *)arena_keep(&batch->arena, twin_image(batch->images[i]))))
            return false;
        if (own == previous)
            item->options = item[-1].options;
        else if (!parse_decode_options(own, &item->options, &batch->arena))
            return false;
        previous = own;
    }
    if (count) batch->cancel = batch->items->options.cancel;
    return true;
}

static PyObject *item_report(const void *batch_pointer, size_t index)
{
    const Batch *batch = batch_pointer;
    return report_object(&batch->items[index].report, batch->images[index]->read_error);
}

static void measure_item(Batch *batch, size_t index)
{
    Image *image = batch->images[index];
    jet2k_batch_item *item = &batch->items[index];
    jet2k_shape *shape = &batch->shapes[index];
    bool was_open = image->opened != NULL;
    item->options.cancel = batch->cancel;
    if (!open_image(image, batch->context, &item->report) &&
        !jet2k_get_shape(image->opened, &item->options, shape, &item->report) && shape->subsampled) {
        batch->planes[index] = malloc(shape->channel_count * sizeof(jet2k_channel));
        if (batch->planes[index])
            jet2k_get_channels(image->opened, &item->options, batch->planes[index], &item->report);
        else
            item->report = (jet2k_report){JET2K_ERROR_MEMORY, .message = "out of memory"};
    }
    /* A batch may name more files than a process may hold open. */
    if (!was_open && image->source.path && batch->count > 1) {
        jet2k_close(image->opened);
        image->opened = NULL;
    }
}

static PyObject *plane_size(const void *channels, size_t index)
{
    const jet2k_channel *channel = (const jet2k_channel *)channels + index;
    return Py_BuildValue("II", channel->height, channel->width);
}

static PyObject *item_shape(const void *batch_pointer, size_t index)
{
    const Batch *batch = batch_pointer;
    const jet2k_shape *shape = &batch->shapes[index];
    if (batch->items[index].report.status) return Py_BuildValue("NO", item_report(batch, index), Py_None);
    return Py_BuildValue(
        "O(IIIiN)", Py_None, shape->height, shape->width, shape->channel_count, shape->type,
        tuple_of(shape->subsampled ? shape->channel_count : 0, plane_size, batch->planes[index]));
}

PyObject *measure_images(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *images, *keywords, *shapes = NULL;
    Batch batch = {0};
    if (PyArg_ParseTuple(arguments, "O!O!", &PyList_Type, &images, &PyList_Type, &keywords) &&
        parse_batch(&batch, images, keywords) &&
        (batch.shapes = arena_allocate(&batch.arena, batch.count, sizeof *batch.shapes)) &&
        (batch.planes = arena_allocate(&batch.arena, batch.count, sizeof *batch.planes)) &&
        begin_watch(&batch.watch, &batch.cancel)) {
        for (size_t i = 0; i < batch.count && !batch.watch.error; i++) measure_item(&batch, i);
        if (end_watch(&batch.watch)) shapes = tuple_of(batch.count, item_shape, &batch);
        for (size_t i = 0; i < batch.count; i++) free(batch.planes[i]);
    }
    arena_release(&batch.arena);
    return shapes;
}

static bool attach_surfaces(Batch *batch, PyObject *surfaces)
{
    for (size_t i = 0; i < batch->count; i++) {
        jet2k_batch_item *item = &batch->items[i];
        PyObject *surface = PyList_GetItem(surfaces, i);
        if (!surface || !parse_surface(surface, &item->surface, &batch->arena)) return false;
        item->image = batch->images[i]->opened;
        if (!item->image) item->source = batch->images[i]->source;
    }
    return true;
}

PyObject *decode_images(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *images, *keywords, *surfaces, *reports = NULL;
    Batch batch = {0};
    if (PyArg_ParseTuple(arguments, "O!O!O!", &PyList_Type, &images, &PyList_Type, &keywords, &PyList_Type,
                         &surfaces) &&
        parse_batch(&batch, images, keywords) && attach_surfaces(&batch, surfaces) &&
        begin_watch(&batch.watch, &batch.cancel)) {
        if (batch.count) batch.items->options.cancel = batch.cancel;
        jet2k_decode_batch(batch.context, batch.items, batch.count);
        if (end_watch(&batch.watch)) reports = tuple_of(batch.count, item_report, &batch);
    }
    arena_release(&batch.arena);
    return reports;
}
