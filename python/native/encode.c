#include "native.h"

/* A smaller file is copied, which costs less than one more wait for the GIL. */
enum { LEAST_DIRECT_SIZE = 128 << 10 };

/* Where the library puts a file: one of these. */
typedef struct File {
    PyObject *bytes;
    char *small;
} File;

static void *allocate_file(void *user, size_t size)
{
    File *file = user;
    if (size < LEAST_DIRECT_SIZE) return file->small = malloc(size);
    PyGILState_STATE state = PyGILState_Ensure();
    file->bytes = PyBytes_FromStringAndSize(NULL, size);
    char *data = file->bytes ? PyBytes_AsString(file->bytes) : NULL;
    PyErr_Clear(); /* the library reports it */
    PyGILState_Release(state);
    return data;
}

static void release_file(File *file)
{
    Py_XDECREF(file->bytes);
    free(file->small);
}

static PyObject *result_object(const jet2k_output *output, const jet2k_report *report, PyObject *cause)
{
    const File *file = output->user;
    PyObject *bytes = output->data && file->bytes
                          ? Py_NewRef(file->bytes)
                          : PyBytes_FromStringAndSize(output->data, output->data ? output->size : 0);
    return Py_BuildValue("NN", report_object(report, cause), bytes);
}

static PyObject *item_result(const void *items, size_t index)
{
    const jet2k_encode_item *item = (const jet2k_encode_item *)items + index;
    return result_object(&item->output, &item->report, NULL);
}

static bool parse_job(PyObject *job, jet2k_encode_item *item, Arena *arena)
{
    PyObject *picture, *surface, *options;
    item->output = (jet2k_output){.allocate = allocate_file, .user = arena_allocate(arena, 1, sizeof(File))};
    return item->output.user &&
           PyArg_ParseTuple(job, "O!OO!", &PyDict_Type, &picture, &surface, &PyDict_Type, &options) &&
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
    Watch watch;
    if (items && parsed == count &&
        begin_watch(&watch, count ? &items->options.cancel : &(jet2k_cancel){0})) {
        jet2k_encode_batch(context, items, count);
        if (end_watch(&watch)) files = tuple_of(count, item_result, items);
        for (Py_ssize_t i = 0; i < count; i++) release_file(items[i].output.user);
    }
    arena_release(&arena);
    return files;
}

PyObject *recode_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Arena arena = {0};
    Image *image;
    PyObject *keywords, *result = NULL;
    File file = {0};
    Watch watch;
    jet2k_recode_item item = {.output = {.allocate = allocate_file, .user = &file}};
    jet2k_context *context = shared_context();
    if (context && PyArg_ParseTuple(arguments, "O!O!", image_type, &image, &PyDict_Type, &keywords) &&
        parse_recode_options(keywords, &item.options, &arena) &&
        begin_watch(&watch, &item.options.file.cancel)) {
        item.source = image->source;
        jet2k_recode_batch(context, &item, 1);
        if (end_watch(&watch)) result = result_object(&item.output, &item.report, image->read_error);
        release_file(&file);
    }
    arena_release(&arena);
    return result;
}
