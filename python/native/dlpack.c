/* DLPack's capsules, in both the plain form and that of version 1. */
#include "native.h"

#define PLAIN "dltensor"
#define VERSIONED "dltensor_versioned"

enum { MAJOR_VERSION = 1, FLAG_READ_ONLY = 1, FLAG_COPIED = 2, MOST_AXES = 4 };

typedef struct Tensor {
    void *data;
    int32_t device_type, device, axis_count;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in samples; NULL strides are those of C */
    uint64_t offset;
} Tensor;

typedef struct PlainTensor {
    Tensor tensor;
    void *manager;
    void (*release)(struct PlainTensor *);
} PlainTensor;

typedef struct VersionedTensor {
    uint32_t major, minor;
    void *manager;
    void (*release)(struct VersionedTensor *);
    uint64_t flags;
    Tensor tensor;
} VersionedTensor;

typedef struct Export {
    union {
        PlainTensor plain;
        VersionedTensor versioned;
    };
    PyObject *owner;
    int64_t shape[MOST_AXES], strides[MOST_AXES];
} Export;

/* A consumer may call this on any thread, and after Python has ended. */
static void release_export(Export *export)
{
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(export->owner);
        PyGILState_Release(state);
    }
    free(export);
}

static void release_plain(PlainTensor *tensor) { release_export(tensor->manager); }
static void release_versioned(VersionedTensor *tensor) { release_export(tensor->manager); }

/* A consumer that takes over the tensor renames the capsule. */
static void drop_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, PLAIN) || PyCapsule_IsValid(capsule, VERSIONED))
        release_export(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

PyObject *export_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *owner, *shape;
    Tensor tensor = {.lanes = 1};
    int versioned;
    if (!PyArg_ParseTuple(arguments, "OO&(ii)O!bbp", &owner, convert_address, &tensor.data,
                          &tensor.device_type, &tensor.device, &PyTuple_Type, &shape, &tensor.type_code,
                          &tensor.bits, &versioned))
        return NULL;
    if (PyTuple_Size(shape) > MOST_AXES) return PyErr_Format(PyExc_BufferError, "too many axes: %R", shape);
    Export *export = calloc(1, sizeof *export);
    if (!export) return PyErr_NoMemory();
    export->owner = Py_NewRef(owner);
    tensor.axis_count = PyTuple_Size(shape), tensor.shape = export->shape, tensor.strides = export->strides;
    for (int64_t axis = tensor.axis_count - 1, stride = 1; axis >= 0; stride *= tensor.shape[axis--]) {
        tensor.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        tensor.strides[axis] = stride;
    }
    if (versioned)
        export->versioned = (VersionedTensor){MAJOR_VERSION, 0, export, release_versioned, 0, tensor};
    else
        export->plain = (PlainTensor){tensor, export, release_plain};
    PyObject *capsule = PyCapsule_New(export, versioned ? VERSIONED : PLAIN, drop_capsule);
    if (!capsule) release_export(export);
    return capsule;
}

static PyObject *axis_object(const void *values, size_t axis)
{
    return PyLong_FromLongLong(((const int64_t *)values)[axis]);
}

/* The capsule keeps its name, and so still owns the tensor. */
PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const Tensor *tensor;
    uint64_t flags = 0;
    if (PyCapsule_IsValid(capsule, VERSIONED)) {
        const VersionedTensor *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
        if (versioned->major != MAJOR_VERSION)
            return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", versioned->major);
        tensor = &versioned->tensor, flags = versioned->flags;
    } else if (!(tensor = PyCapsule_GetPointer(capsule, PLAIN))) {
        return NULL;
    }
    return Py_BuildValue("NKNNBBHN", PyLong_FromVoidPtr(tensor->data), (unsigned long long)tensor->offset,
                         tuple_of(tensor->axis_count, axis_object, tensor->shape),
                         tuple_of(tensor->strides ? tensor->axis_count : 0, axis_object, tensor->strides),
                         tensor->type_code, tensor->bits, tensor->lanes,
                         PyBool_FromLong(!(flags & (FLAG_READ_ONLY | FLAG_COPIED))));
}
