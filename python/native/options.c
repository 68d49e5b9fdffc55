/* Keywords become the library's structs, by a table for each. None leaves a member at its default. */
#include "native.h"

#include <strings.h>

typedef struct Field Field;
typedef bool Parser(const Field *field, PyObject *value, void *member, Arena *arena);

struct Field {
    const char *name;
    Parser *parse;
    size_t offset;
    const char *const *choices; /* by value, or by bit */
    size_t companion;           /* the offset of the member's count, or of the flag that says it is given */
};

static void *companion_of(const Field *field, void *member)
{
    return (char *)member - field->offset + field->companion;
}

static bool refuse(const Field *field, PyObject *value, const char *wanted)
{
    PyErr_Clear();
    PyErr_Format(argument_error, "%s: expected %s, not %.80R", field->name, wanted, value);
    return false;
}

/* ---- Single values */

static bool read_integer(const Field *field, PyObject *value, long long least, long long most, long long *to)
{
    *to = PyLong_AsLongLong(value);
    if (!PyErr_Occurred() && *to >= least && *to <= most) return true;
    char wanted[80];
    snprintf(wanted, sizeof wanted, "an integer from %lld to %lld", least, most);
    return refuse(field, value, wanted);
}

#define INTEGER_PARSER(name, type, least, most)                                                  \
    static bool name(const Field *field, PyObject *value, void *member, Arena *Py_UNUSED(arena)) \
    {                                                                                            \
        long long number;                                                                        \
        if (!read_integer(field, value, least, most, &number)) return false;                     \
        *(type *)member = number;                                                                \
        return true;                                                                             \
    }

/* Where the library reads 0 as "not given", it is refused: size=0 must not mean lossless. */
INTEGER_PARSER(natural, uint32_t, 0, UINT32_MAX)
INTEGER_PARSER(positive, uint32_t, 1, UINT32_MAX)
INTEGER_PARSER(percent, uint32_t, 1, 100)
INTEGER_PARSER(byte_count, uint64_t, 1, INT64_MAX)
INTEGER_PARSER(depth, uint8_t, 1, 31)
INTEGER_PARSER(step, uint8_t, 1, UINT8_MAX)

static bool real(const Field *field, PyObject *value, void *member, Arena *Py_UNUSED(arena))
{
    *(double *)member = PyFloat_AsDouble(value);
    return *(double *)member > 0 || refuse(field, value, "a positive number");
}

static bool flag(const Field *Py_UNUSED(field), PyObject *value, void *member, Arena *Py_UNUSED(arena))
{
    int truth = PyObject_IsTrue(value);
    *(bool *)member = truth > 0;
    return truth >= 0;
}

static bool on_off(const Field *field, PyObject *value, void *member, Arena *arena)
{
    bool on;
    if (!flag(field, value, &on, arena)) return false;
    *(jet2k_switch *)member = on ? JET2K_ON : JET2K_OFF;
    return true;
}

static bool choice(const Field *field, PyObject *value, void *member, Arena *Py_UNUSED(arena))
{
    const char *given = PyUnicode_AsUTF8AndSize(value, NULL);
    for (uint32_t i = 0; given && field->choices[i]; i++) {
        if (strcasecmp(given, field->choices[i]) != 0) continue;
        *(uint32_t *)member = i;
        return true;
    }
    char wanted[160] = "one of";
    for (size_t i = 0, used = strlen(wanted); field->choices[i]; i++)
        used += snprintf(wanted + used, sizeof wanted - used, "%s '%s'", i ? "," : "", field->choices[i]);
    return refuse(field, value, wanted);
}

static bool levels(const Field *field, PyObject *value, void *member, Arena *arena)
{
    *(bool *)companion_of(field, member) = true;
    return natural(field, value, member, arena);
}

static bool progression(const Field *field, PyObject *value, void *member, Arena *arena)
{
    *(bool *)companion_of(field, member) = true;
    return choice(field, value, member, arena);
}

static bool latin1(const Field *field, PyObject *value, void *member, Arena *arena)
{
    PyObject *bytes = arena_keep(arena, PyUnicode_AsLatin1String(value));
    return (bytes && !PyBytes_AsStringAndSize(bytes, member, NULL)) ||
           refuse(field, value, "text in characters that Latin-1 has, without NUL");
}

/* The keywords keep it alive, and begin_watch finds it here. */
static bool event(const Field *field, PyObject *value, void *member, Arena *Py_UNUSED(arena))
{
    ((jet2k_cancel *)member)->user = value;
    return PyObject_HasAttrString(value, "is_set") ||
           refuse(field, value, "an object with is_set(), such as an Event");
}

static bool read_bytes(const Field *field, PyObject *value, const void **data, size_t *size, Arena *arena)
{
    PyObject *bytes = PyObject_CheckBuffer(value) ? arena_keep(arena, PyBytes_FromObject(value)) : NULL;
    if (!bytes) return refuse(field, value, "bytes");
    *data = PyBytes_AsString(bytes), *size = PyBytes_Size(bytes);
    return true;
}

static bool blob(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_bytes(field, value, member, companion_of(field, member), arena);
}

/* ---- Sequences */

/* A `count` of 0 takes any number. */
static PyObject *read_tuple(const Field *field, PyObject *value, Py_ssize_t count, const char *wanted,
                            Arena *arena)
{
    PyObject *tuple = PyTuple_CheckExact(value) ? value
                      : PyUnicode_Check(value)  ? NULL
                                                : arena_keep(arena, PySequence_Tuple(value));
    if (tuple && (!count || PyTuple_Size(tuple) == count)) return tuple;
    refuse(field, value, wanted);
    return NULL;
}

static bool read_each(const Field *field, PyObject *tuple, Parser *parse, void *items, size_t size,
                      Arena *arena)
{
    if (!tuple || !items) return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++)
        if (!parse(field, PyTuple_GetItem(tuple, i), (char *)items + i * size, arena)) return false;
    return true;
}

static bool rectangle(const Field *field, PyObject *value, void *member, Arena *arena)
{
    const jet2k_region *region = member;
    PyObject *tuple = read_tuple(field, value, 4, "(x, y, width, height)", arena);
    return read_each(field, tuple, natural, member, sizeof(uint32_t), arena) &&
           ((region->width && region->height) || refuse(field, value, "a width and height of at least 1"));
}

static bool read_pair(const Field *field, PyObject *value, Parser *parse, void *pair, size_t size,
                      Arena *arena)
{
    if (!PySequence_Check(value))
        return parse(field, value, pair, arena) && parse(field, value, (char *)pair + size, arena);
    return read_each(field, read_tuple(field, value, 2, "one number or two", arena), parse, pair, size,
                     arena);
}

static bool extent(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_pair(field, value, positive, member, sizeof(uint32_t), arena);
}

static bool density(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_pair(field, value, real, member, sizeof(double), arena);
}

static bool triple(const Field *field, PyObject *value, void *member, Arena *arena)
{
    PyObject *tuple = read_tuple(field, value, 3, "three integers", arena);
    return read_each(field, tuple, natural, member, sizeof(uint32_t), arena);
}

static bool choice_set(const Field *field, PyObject *value, void *member, Arena *arena)
{
    PyObject *names = PyUnicode_Check(value) ? arena_keep(arena, PyTuple_Pack(1, value))
                                             : read_tuple(field, value, 0, "names", arena);
    for (Py_ssize_t i = 0; names && i < PyTuple_Size(names); i++) {
        uint32_t bit;
        if (!choice(field, PyTuple_GetItem(names, i), &bit, arena)) return false;
        *(uint32_t *)member |= 1u << bit;
    }
    return names != NULL;
}

static bool read_list(const Field *field, PyObject *value, Parser *parse, size_t size, void *member,
                      Arena *arena)
{
    PyObject *tuple = read_tuple(field, value, 0, "a sequence", arena);
    if (!tuple) return false;
    *(uint32_t *)companion_of(field, member) = PyTuple_Size(tuple);
    *(void **)member = arena_allocate(arena, PyTuple_Size(tuple), size);
    return read_each(field, tuple, parse, *(void **)member, size, arena);
}

static bool indices(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_list(field, value, natural, sizeof(uint32_t), member, arena) &&
           (*(uint32_t *)companion_of(field, member) || refuse(field, value, "at least one"));
}

static bool extents(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_list(field, value, extent, sizeof(jet2k_size), member, arena);
}

/* The list has every layer but the last. */
static bool layer_goals(const Field *field, PyObject *value, void *member, Arena *arena)
{
    if (!read_list(field, value, real, sizeof(double), member, arena)) return false;
    ++*(uint32_t *)companion_of(field, member);
    return true;
}

static bool box(const Field *field, PyObject *value, void *member, Arena *arena)
{
    jet2k_metadata *metadata = member;
    const char *type;
    PyObject *pair = read_tuple(field, value, 2, "pairs of a box's type and its contents", arena);
    if (!pair || !latin1(field, PyTuple_GetItem(pair, 0), &type, arena)) return false;
    if (strlen(type) != 4) return refuse(field, PyTuple_GetItem(pair, 0), "a type of four characters");
    memcpy(metadata->type, type, sizeof metadata->type);
    return read_bytes(field, PyTuple_GetItem(pair, 1), &metadata->data, &metadata->size, arena);
}

static bool boxes(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_list(field, value, box, sizeof(jet2k_metadata), member, arena);
}

/* ---- Structs */

static const Field *find_field(const Field *fields, const char *name)
{
    for (; fields && fields->name; fields++)
        if (*fields->name == *name && strcmp(fields->name, name) == 0) return fields;
    return NULL;
}

/* What `fields` lacks is looked for in `inherited`, whose struct is the first member. */
static bool parse_keywords(PyObject *keywords, const Field *fields, const Field *inherited, void *base,
                           Arena *arena)
{
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name) return false;
        const Field *field = find_field(fields, name);
        if (!field && !(field = find_field(inherited, name))) {
            PyErr_Format(PyExc_TypeError, "got an unexpected keyword argument %R", key);
            return false;
        }
        if (value != Py_None && !field->parse(field, value, (char *)base + field->offset, arena))
            return false;
    }
    return true;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define AT(member) offsetof(STRUCT, member)

static const char *const backends[] = {"auto", "cpu", "cuda", "opencl", "metal", NULL};
static const char *const colours[] = {"unknown", "gray", "RGB", "YCbCr", "CMYK", "Lab", NULL};
static const char *const progressions[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL", NULL};

const char *colour_name(jet2k_colour colour) { return colours[colour]; }
const char *progression_name(jet2k_progression order) { return progressions[order]; }

int convert_backend(PyObject *name, void *backend)
{
    return choice(&(Field){"backend", .choices = backends}, name, backend, NULL);
}

#define STRUCT jet2k_decode_options
static const Field decode_fields[] = {
    {"threads", natural, AT(threads)},
    {"cancel", event, AT(cancel)},
    {"region", rectangle, AT(region)},
    {"reduce", natural, AT(reduce)},
    {"layers", natural, AT(layers)},
    {"view", choice, AT(view), NAMES("picture", "components", "gray", "rgb", "rgba")},
    {"components", indices, AT(components), .companion = AT(component_count)},
    {"ycbcr", flag, AT(ycbcr)},
    {"strict", flag, AT(strict)},
    {"backend", choice, AT(backend), backends},
    {"device", natural, AT(device)},
    {NULL},
};
#undef STRUCT

#define STRUCT jet2k_encode_options
static const Field encode_fields[] = {
    {"threads", natural, AT(threads)},
    {"cancel", event, AT(cancel)},
    {"format", choice, AT(format), NAMES("jph", "jhc", "jp2", "j2k")},
    {"quality", percent, AT(quality)},
    {"qstep", real, AT(qstep)},
    {"psnr", real, AT(psnr)},
    {"size", byte_count, AT(size)},
    {"ratio", real, AT(ratio)},
    {"bpp", real, AT(bpp)},
    {"layers", positive, AT(layers)},
    {"layer_ratios", layer_goals, AT(layer_ratios), .companion = AT(layers)},
    {"layer_psnrs", layer_goals, AT(layer_psnrs), .companion = AT(layers)},
    {"reversible", flag, AT(reversible)},
    {"roi", rectangle, AT(region_of_interest)},
    {"tile", extent, AT(tile)},
    {"block", extent, AT(block)},
    {"levels", levels, AT(levels), .companion = AT(has_levels)},
    {"progression", progression, AT(progression), progressions, AT(has_progression)},
    {"precincts", extents, AT(precincts), .companion = AT(precinct_count)},
    {"tlm", on_off, AT(tile_part_lengths)},
    {"plt", on_off, AT(packet_lengths)},
    {"mct", on_off, AT(component_transform)},
    {"block_style", choice_set, AT(block_style),
     NAMES("bypass", "reset", "terminate-all", "causal", "predictable", "segmentation-symbols")},
    {"tile_parts", choice_set, AT(tile_parts), NAMES("resolution", "component", "layer")},
    {"sop", flag, AT(start_of_packet_markers)},
    {"eph", flag, AT(end_of_header_markers)},
    {"comment", latin1, AT(comment)},
    {"preset", choice, AT(preset), NAMES("none", "dicom-rpcl", "cinema-2k", "cinema-4k")},
    {"frame_rate", positive, AT(frame_rate)},
    {"backend", choice, AT(backend), backends},
    {"device", natural, AT(device)},
    {NULL},
};
#undef STRUCT

#define STRUCT jet2k_recode_options
_Static_assert(AT(file) == 0, "recoding inherits the fields of encoding");
static const Field recode_fields[] = {
    {"keep_layers", flag, AT(keep_layers)},
    {"drop_packet_markers", flag, AT(drop_packet_markers)},
    {"ycbcr", flag, AT(ycbcr)},
    {"layers", natural, AT(layers)},
    {"reduce", natural, AT(reduce)},
    {NULL},
};
#undef STRUCT

/* From (bits, signed, (step_x, step_y)). */
static bool channel(const Field *field, PyObject *value, void *member, Arena *arena)
{
    static const Field bits = {"bits"}, subsampling = {"subsampling"};
    jet2k_channel *to = member;
    PyObject *parts = read_tuple(field, value, 3, "bits, sign and steps", arena);
    return parts && depth(&bits, PyTuple_GetItem(parts, 0), &to->bits, arena) &&
           flag(field, PyTuple_GetItem(parts, 1), &to->is_signed, arena) &&
           read_pair(&subsampling, PyTuple_GetItem(parts, 2), step, &to->step_x, sizeof to->step_x, arena);
}

static bool channels(const Field *field, PyObject *value, void *member, Arena *arena)
{
    return read_list(field, value, channel, sizeof(jet2k_channel), member, arena);
}

#define STRUCT jet2k_picture
static const Field picture_fields[] = {
    {"width", positive, AT(width)},
    {"height", positive, AT(height)},
    {"channels", channels, AT(channels), .companion = AT(channel_count)},
    {"colour", choice, AT(colour), colours},
    {"alpha", flag, AT(has_alpha)},
    {"premultiplied", flag, AT(premultiplied)},
    {"icc_profile", blob, AT(icc_profile), .companion = AT(icc_profile_size)},
    {"lab_range", triple, AT(lab_range)},
    {"lab_offset", triple, AT(lab_offset)},
    {"pixels_per_metre", density, AT(pixels_per_metre_x)},
    {"metadata", boxes, AT(metadata), .companion = AT(metadata_count)},
    {NULL},
};
#undef STRUCT

/* The library would ignore the number, and whoever meant a GPU by it would not get one. */
static bool check_device_number(PyObject *keywords, jet2k_backend backend)
{
    if (backend != JET2K_BACKEND_AUTO && backend != JET2K_BACKEND_CPU) return true;
    PyObject *device = PyDict_GetItemString(keywords, "device");
    if (!device || device == Py_None) return true;
    PyErr_Format(argument_error, "device=%R needs the backend of a GPU, such as backend='cuda'", device);
    return false;
}

bool parse_decode_options(PyObject *keywords, jet2k_decode_options *options, Arena *arena)
{
    return parse_keywords(keywords, decode_fields, NULL, options, arena) &&
           check_device_number(keywords, options->backend);
}

bool parse_encode_options(PyObject *keywords, jet2k_encode_options *options, Arena *arena)
{
    return parse_keywords(keywords, encode_fields, NULL, options, arena) &&
           check_device_number(keywords, options->backend);
}

bool parse_recode_options(PyObject *keywords, jet2k_recode_options *options, Arena *arena)
{
    return parse_keywords(keywords, recode_fields, encode_fields, options, arena) &&
           check_device_number(keywords, options->file.backend);
}

bool parse_picture(PyObject *keywords, jet2k_picture *picture, Arena *arena)
{
    return parse_keywords(keywords, picture_fields, NULL, picture, arena);
}
