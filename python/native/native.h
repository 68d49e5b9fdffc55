/* The extension module. jet2k/_native.pyi describes what Python sees of it. A function that returns bool or a
 * pointer has set an exception if it returns false or NULL. */
#ifndef JET2K_NATIVE_H
#define JET2K_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <jet2k.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- module.c */

extern PyObject *argument_error, *cancelled_error;

/* Made on first use. */
jet2k_context *shared_context(void);

PyThreadState *leave_python(void);
void return_to_python(PyThreadState *state);
#define WITHOUT_GIL(statement)                  \
    do {                                        \
        PyThreadState *paused = leave_python(); \
        statement;                              \
        return_to_python(paused);               \
    } while (0)

/* None if there is nothing to say. `cause` is what a callback raised, or NULL. */
PyObject *report_object(const jet2k_report *report, PyObject *cause);
/* Raises the report's error, if it has one. */
bool succeeded(const jet2k_report *report, PyObject *cause);

/* Clears the exception that is set, and returns it. */
PyObject *take_exception(void);

/* Makes the tuple of `make(items, index)`. */
PyObject *tuple_of(size_t count, PyObject *(*make)(const void *items, size_t index), const void *items);

/* ---- watch.c */

typedef struct Watch {
    PyObject *event; /* or NULL */
    PyObject *error; /* what has stopped the call */
    bool is_main;
    uint64_t last_look;
    PyThreadState *paused;
    struct Watch *outer;
} Watch;

void find_main_thread(void);
/* As leave_python and return_to_python, around a call that takes `cancel`. Its `user` comes as the event. */
bool begin_watch(Watch *watch, jet2k_cancel *cancel);
bool end_watch(Watch *watch);
/* Whether this is the main thread, called back by a call that it watches. */
bool is_inside_a_call(void);
/* If so, that call is to end with `error`. */
void stop_main_call(PyObject *error);

/* ---- arena.c */

/* Keeps alive what parsed arguments point to. Starts zeroed. */
typedef struct Arena {
    PyObject *kept;
    size_t used;
    uint64_t room[160]; /* enough for a call on one picture, which then allocates nothing */
} Arena;

void *arena_allocate(Arena *arena, size_t count, size_t size); /* zeroed */
PyObject *arena_keep(Arena *arena, PyObject *object);          /* takes over the reference */
void arena_release(Arena *arena);

/* ---- options.c */

/* Each fills a zeroed struct from a dict of keywords. */
bool parse_decode_options(PyObject *keywords, jet2k_decode_options *options, Arena *arena);
bool parse_encode_options(PyObject *keywords, jet2k_encode_options *options, Arena *arena);
bool parse_recode_options(PyObject *keywords, jet2k_recode_options *options, Arena *arena);
bool parse_picture(PyObject *keywords, jet2k_picture *picture, Arena *arena);

const char *colour_name(jet2k_colour colour);
const char *progression_name(jet2k_progression order);
/* For the "O&" of PyArg_ParseTuple. */
int convert_backend(PyObject *name, void *backend);

/* ---- surface.c */

bool parse_surface(PyObject *description, jet2k_surface *surface, Arena *arena);
/* For "O&": an integer, or the first sample of an array that the caller keeps alive. */
int convert_address(PyObject *object, void *address);

/* ---- image.c */

typedef struct Image {
    PyObject ob_base;
    jet2k_source source;
    jet2k_image *opened; /* or NULL */
    Py_buffer bytes, tables;
    PyObject *origin;     /* the path, the reader or the twin */
    PyObject *read_error; /* the last that the reader raised */
} Image;

extern PyType_Spec image_spec;
extern PyObject *image_type;

Image *as_image(PyObject *object);
/* A new one of the same source, not yet open. */
PyObject *twin_image(Image *image);
/* Unless it is open. Needs no GIL; an image that threads share must be opened first. */
jet2k_status open_image(Image *image, jet2k_context *context, jet2k_report *report);

/* ---- info.c */

PyObject *describe_picture(PyObject *self, PyObject *keywords);
PyObject *describe_image(PyObject *self, PyObject *unused);
PyObject *inspect_image(PyObject *self, PyObject *unused);

/* ---- decode.c, encode.c */

PyObject *measure_images(PyObject *module, PyObject *arguments);
PyObject *decode_images(PyObject *module, PyObject *arguments);
PyObject *encode_pictures(PyObject *module, PyObject *jobs);
PyObject *recode_image(PyObject *module, PyObject *arguments);

/* ---- device.c, dlpack.c */

extern PyType_Spec buffer_spec;

PyObject *count_devices(PyObject *module, PyObject *arguments);
PyObject *check_device(PyObject *module, PyObject *arguments);
PyObject *export_dlpack(PyObject *module, PyObject *arguments);
PyObject *read_dlpack(PyObject *module, PyObject *capsule);

#endif
