#include "native.h"

static PyObject *take_file(const jet2k_output *output, const jet2k_report *report, PyObject *cause)
{
    return Py_BuildValue("Ny#", report_object(report, cause), output->data ? output->data : "",
                         (Py_ssize_t)(output->data ? output->size : 0));
}

static PyObject *item_file(const void *items, size_t index)
{
    const jet2k_encode_item *item = (const jet2k_encode_item *)items + index;
    return take_file(&item->output, &item->report, NULL);
}

static bool parse_job(PyObject *job, jet2k_encode_item *item, Arena *arena)
{
    PyObject *picture, *surface, *options;
    return PyArg_ParseTuple(job, "O!OO!", &PyDict_Type, &picture, &surface, &PyDict_Type, &options) &&
           parse_picture(picture, &item->picture, arena) && parse_surface(surface, &item->surface, arena) &&
           parse_encode_options(options, &item->options, arena);
}

PyObject *encode_pictures(PyObject *Py_UNUSED(module), PyObject *jobs)
{
    Arena arena = {0};
    PyObject *files = NULL;
    Py_ssize_t count = PyList_Size(jobs), parsed = 0;
    jet2k_context *context = count < 0 ? NULL : shared_context();
    jet2k_encode_item *items = context ? arena_allocate(&arena, count, sizeof *items) : NULL;
    while (items && parsed < count && parse_job(PyList_GetItem(jobs, parsed), &items[parsed], &arena))
        parsed++;
    if (items && parsed == count) {
        WITHOUT_GIL(jet2k_encode_batch(context, items, count));
        files = tuple_of(count, item_file, items);
        for (Py_ssize_t i = 0; i < count; i++) free(items[i].output.data);
    }
    arena_release(&arena);
    return files;
}

PyObject *recode_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Arena arena = {0};
    Image *image;
    PyObject *keywords, *file = NULL;
    jet2k_recode_item item = {0};
    jet2k_context *context = shared_context();
    if (context && PyArg_ParseTuple(arguments, "O!O!", image_type, &image, &PyDict_Type, &keywords) &&
        parse_recode_options(keywords, &item.options, &arena)) {
        item.source = image->source;
        WITHOUT_GIL(jet2k_recode_batch(context, &item, 1));
        file = take_file(&item.output, &item.report, image->read_error);
        free(item.output.data);
    }
    arena_release(&arena);
    return file;
}
