/* GPUs, and memory on them. */
#include "native.h"

typedef struct Buffer {
    PyObject ob_base;
    jet2k_buffer *memory;
} Buffer;

PyObject *count_devices(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    jet2k_backend backend;
    uint32_t count;
    jet2k_report report;
    if (!PyArg_ParseTuple(arguments, "O&", convert_backend, &backend)) return NULL;
    WITHOUT_GIL(jet2k_count_devices(backend, &count, &report));
    return succeeded(&report, NULL) ? PyLong_FromUnsignedLong(count) : NULL;
}

PyObject *check_device(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    jet2k_backend backend;
    int device;
    jet2k_device_info info = {0};
    jet2k_report report;
    jet2k_context *context = shared_context();
    if (!context || !PyArg_ParseTuple(arguments, "O&i", convert_backend, &backend, &device)) return NULL;
    WITHOUT_GIL(jet2k_check_device(context, backend, device, &info, &report));
    return Py_BuildValue("NKz", PyUnicode_DecodeUTF8(info.name, strlen(info.name), "replace"),
                         (unsigned long long)info.memory, report.status ? report.message : NULL);
}

static PyObject *new_buffer(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    jet2k_backend backend;
    int device;
    Py_ssize_t size;
    jet2k_report report;
    jet2k_context *context = shared_context();
    if (!context || !PyArg_ParseTuple(arguments, "O&in", convert_backend, &backend, &device, &size))
        return NULL;
    PyObject *buffer = PyType_GenericAlloc(type, 0);
    if (!buffer) return NULL;
    WITHOUT_GIL(jet2k_buffer_create(context, backend, device, size, &((Buffer *)buffer)->memory, &report));
    if (!succeeded(&report, NULL)) Py_CLEAR(buffer);
    return buffer;
}

static void free_buffer(Buffer *buffer)
{
    PyObject *type = (PyObject *)Py_TYPE((PyObject *)buffer);
    WITHOUT_GIL(jet2k_buffer_destroy(buffer->memory));
    PyObject_Free(buffer);
    Py_DECREF(type);
}

static PyObject *buffer_address(PyObject *buffer, PyObject *Py_UNUSED(unused))
{
    return PyLong_FromVoidPtr(jet2k_buffer_data(((Buffer *)buffer)->memory));
}

static PyObject *read_buffer(PyObject *buffer, PyObject *target)
{
    Py_buffer to;
    jet2k_report report;
    if (PyObject_GetBuffer(target, &to, PyBUF_WRITABLE)) return NULL;
    WITHOUT_GIL(jet2k_buffer_read(((Buffer *)buffer)->memory, 0, to.buf, to.len, &report));
    PyBuffer_Release(&to);
    return succeeded(&report, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    {"address", buffer_address, METH_NOARGS},
    {"read_into", read_buffer, METH_O},
    {NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_buffer}, {Py_tp_dealloc, free_buffer}, {Py_tp_methods, methods}, {0}};

PyType_Spec buffer_spec = {"jet2k._native.Buffer", sizeof(Buffer), 0, Py_TPFLAGS_DEFAULT, slots};
