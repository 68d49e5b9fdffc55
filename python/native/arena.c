#include "native.h"

PyObject *arena_keep(Arena *arena, PyObject *object)
{
    if (!object) return NULL;
    bool kept = (arena->kept || (arena->kept = PyList_New(0))) && !PyList_Append(arena->kept, object);
    Py_DECREF(object);
    return kept ? object : NULL;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    if (count > PY_SSIZE_T_MAX / size) return PyErr_NoMemory();
    size_t words = (count * size + sizeof *arena->room - 1) / sizeof *arena->room;
    if (words <= sizeof arena->room / sizeof *arena->room - arena->used) {
        arena->used += words;
        return arena->room + arena->used - words;
    }
    PyObject *bytes = arena_keep(arena, PyBytes_FromStringAndSize(NULL, count * size));
    return bytes ? memset(PyBytes_AsString(bytes), 0, count * size) : NULL;
}

void arena_release(Arena *arena) { Py_CLEAR(arena->kept); }
