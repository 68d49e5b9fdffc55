#include "native.h"

PyObject *argument_error, *cancelled_error, *image_type;
static PyObject *error_of_report;
static jet2k_context *context;
static size_t running_calls; /* the GIL guards it */

/* This prints the profile's summary. A daemon thread may still be at work. */
static void destroy_context(void)
{
    if (running_calls) return;
    jet2k_context_destroy(context);
    context = NULL;
}

jet2k_context *shared_context(void)
{
    if (context) return context;
    jet2k_report report;
    jet2k_context_create(NULL, &context, &report);
    if (!succeeded(&report, NULL)) return NULL;
    Py_AtExit(destroy_context);
    return context;
}

PyThreadState *leave_python(void)
{
    running_calls++;
    return PyEval_SaveThread();
}

void return_to_python(PyThreadState *state)
{
    PyEval_RestoreThread(state);
    running_calls--;
}

PyObject *report_object(const jet2k_report *report, PyObject *cause)
{
    if (!report->status && !report->warnings) return Py_NewRef(Py_None);
    return Py_BuildValue("(iIsO)", report->status, report->warnings, report->message,
                         cause && report->status == JET2K_ERROR_IO ? cause : Py_None);
}

bool succeeded(const jet2k_report *report, PyObject *cause)
{
    if (report->status == JET2K_OK) return true;
    PyObject *error = PyObject_CallFunction(error_of_report, "(N)", report_object(report, cause));
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

PyObject *take_exception(void)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) PyException_SetTraceback(error, traceback);
    Py_XDECREF(type), Py_XDECREF(traceback);
    return error;
}

PyObject *tuple_of(size_t count, PyObject *(*make)(const void *items, size_t index), const void *items)
{
    PyObject *tuple = PyTuple_New(count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *item = make(items, i);
        if (!item || PyTuple_SetItem(tuple, i, item)) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *warning_text(PyObject *Py_UNUSED(module), PyObject *bit)
{
    long warning = PyLong_AsLong(bit);
    return PyErr_Occurred() ? NULL : PyUnicode_FromString(jet2k_warning_text(warning));
}

static PyObject *set_limits(PyObject *Py_UNUSED(module), PyObject *limits)
{
    const char *text = PyUnicode_AsUTF8AndSize(limits, NULL);
    if (!text || !shared_context()) return NULL;
    jet2k_report report;
    jet2k_context_set_limits(context, text, &report);
    return succeeded(&report, NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"measure", measure_images, METH_VARARGS},
    {"decode", decode_images, METH_VARARGS},
    {"encode", encode_pictures, METH_O},
    {"recode", recode_image, METH_VARARGS},
    {"count_devices", count_devices, METH_VARARGS},
    {"check_device", check_device, METH_VARARGS},
    {"export_dlpack", export_dlpack, METH_VARARGS},
    {"read_dlpack", read_dlpack, METH_O},
    {"set_limits", set_limits, METH_O},
    {"warning_text", warning_text, METH_O},
    {NULL},
};

static bool import_errors(void)
{
    PyObject *errors = PyImport_ImportModule("jet2k._errors");
    if (!errors) return false;
    bool found = (argument_error = PyObject_GetAttrString(errors, "ArgumentError")) &&
                 (cancelled_error = PyObject_GetAttrString(errors, "CancelledError")) &&
                 (error_of_report = PyObject_GetAttrString(errors, "error_of"));
    Py_DECREF(errors);
    return found;
}

static PyObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    if (type && PyModule_AddType(module, (PyTypeObject *)type)) Py_CLEAR(type);
    return type;
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "jet2k._native", NULL, -1, functions};
    PyObject *module = import_errors() ? PyModule_Create(&definition) : NULL;
    if (module && (!(image_type = add_type(module, &image_spec)) || !add_type(module, &buffer_spec) ||
                   PyModule_AddStringConstant(module, "version", jet2k_version())))
        Py_CLEAR(module);
    if (module) find_main_thread();
    return module;
}
