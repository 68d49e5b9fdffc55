/* A source, and its jet2k_image once it is open. It closes with its last reference, so never under a call. */
#include "native.h"

static bool copy_from_reader(Image *image, uint64_t offset, void *buffer, size_t size)
{
    PyObject *bytes = PyObject_CallFunction(image->origin, "Kn", (unsigned long long)offset, size);
    Py_buffer view;
    bool read = bytes && !PyObject_GetBuffer(bytes, &view, PyBUF_SIMPLE);
    Py_XDECREF(bytes);
    if (!read) return false;
    read = !PyBuffer_ToContiguous(buffer, &view, size, 'C');
    PyBuffer_Release(&view);
    return read;
}

static void keep_read_error(Image *image)
{
    PyObject *earlier = image->read_error;
    image->read_error = take_exception();
    stop_main_call(image->read_error); /* a signal handler may have raised it */
    Py_XDECREF(earlier);
}

static int call_reader(void *image, uint64_t offset, void *buffer, size_t size)
{
    PyGILState_STATE state = PyGILState_Ensure();
    bool read = copy_from_reader(image, offset, buffer, size);
    if (!read) keep_read_error(image);
    PyGILState_Release(state);
    return !read;
}

static bool set_source(Image *image, PyObject *source, PyObject *tables, uint64_t size)
{
    if (tables != Py_None && PyObject_GetBuffer(tables, &image->tables, PyBUF_SIMPLE)) return false;
    image->source.tables = image->tables.buf, image->source.tables_size = image->tables.len;
    if (PyUnicode_Check(source)) {
        if (!PyUnicode_FSConverter(source, &image->origin)) return false;
        image->source.path = PyBytes_AsString(image->origin);
    } else if (PyObject_CheckBuffer(source)) {
        if (PyObject_GetBuffer(source, &image->bytes, PyBUF_SIMPLE)) return false;
        image->source.data = image->bytes.len ? image->bytes.buf : "", image->source.size = image->bytes.len;
    } else {
        image->origin = Py_NewRef(source);
        image->source.read = call_reader, image->source.user = image, image->source.size = size;
    }
    return true;
}

static PyObject *new_image(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *source, *tables;
    unsigned long long size = 0;
    if (!PyArg_ParseTuple(arguments, "OO|K", &source, &tables, &size)) return NULL;
    PyObject *image = PyType_GenericAlloc(type, 0);
    if (image && !set_source((Image *)image, source, tables, size)) Py_CLEAR(image);
    return image;
}

static int traverse_image(Image *image, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE((PyObject *)image));
    Py_VISIT(image->origin);
    Py_VISIT(image->read_error);
    return 0;
}

static int clear_image(Image *image)
{
    Py_CLEAR(image->read_error);
    return 0;
}

static void free_image(Image *image)
{
    PyObject_GC_UnTrack(image);
    jet2k_close(image->opened);
    PyBuffer_Release(&image->bytes);
    PyBuffer_Release(&image->tables);
    Py_XDECREF(image->origin), Py_XDECREF(image->read_error);
    PyObject_GC_Del(image);
    Py_DECREF(image_type);
}

Image *as_image(PyObject *object)
{
    if (Py_IS_TYPE(object, (PyTypeObject *)image_type)) return (Image *)object;
    PyErr_SetString(PyExc_TypeError, "expected an Image");
    return NULL;
}

PyObject *twin_image(Image *image)
{
    Image *twin = (Image *)PyType_GenericAlloc((PyTypeObject *)image_type, 0);
    if (twin) twin->source = image->source, twin->origin = Py_NewRef((PyObject *)image);
    return (PyObject *)twin;
}

jet2k_status open_image(Image *image, jet2k_context *context, jet2k_report *report)
{
    if (!image->opened) return jet2k_open(context, &image->source, &image->opened, report);
    *report = (jet2k_report){JET2K_OK};
    return JET2K_OK;
}

static PyObject *read_range(PyObject *self, PyObject *arguments)
{
    Image *image = (Image *)self;
    unsigned long long offset;
    Py_ssize_t size;
    jet2k_report report;
    if (!PyArg_ParseTuple(arguments, "Kn", &offset, &size)) return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    if (!bytes) return NULL;
    char *to = PyBytes_AsString(bytes);
    WITHOUT_GIL(jet2k_read_bytes(image->opened, offset, to, size, &report));
    if (!succeeded(&report, image->read_error)) Py_CLEAR(bytes);
    return bytes;
}

static PyMethodDef methods[] = {
    {"describe", describe_image, METH_NOARGS},
    {"picture", describe_picture, METH_O},
    {"inspect", inspect_image, METH_NOARGS},
    {"read", read_range, METH_VARARGS},
    {NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_image},     {Py_tp_dealloc, free_image}, {Py_tp_traverse, traverse_image},
    {Py_tp_clear, clear_image}, {Py_tp_methods, methods},    {0},
};

PyType_Spec image_spec = {"jet2k._native.Image", sizeof(Image), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
                          slots};
