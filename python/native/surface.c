#include "native.h"

int convert_address(PyObject *object, void *address)
{
    if (PyLong_Check(object)) {
        *(void **)address = PyLong_AsVoidPtr(object);
        return !PyErr_Occurred();
    }
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_STRIDES)) return false;
    *(void **)address = view.buf;
    PyBuffer_Release(&view);
    return true;
}

static bool parse_planes(PyObject *list, jet2k_surface *surface, Arena *arena)
{
    jet2k_plane *planes = arena_allocate(arena, PyList_Size(list), sizeof *planes);
    for (Py_ssize_t i = 0; planes && i < PyList_Size(list); i++)
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "O&nn", convert_address, &planes[i].data,
                              &planes[i].size, &planes[i].row_pitch))
            return false;
    surface->planes = planes;
    return planes != NULL;
}

bool parse_surface(PyObject *description, jet2k_surface *surface, Arena *arena)
{
    PyObject *data;
    if (!PyArg_ParseTuple(description, "Onii|nnnO&O&", &data, &surface->size, &surface->type,
                          &surface->layout, &surface->row_pitch, &surface->plane_pitch, &surface->offset,
                          convert_backend, &surface->residency, convert_address, &surface->stream))
        return false;
    return PyList_Check(data) ? parse_planes(data, surface, arena) : convert_address(data, &surface->data);
}
