/* The numbers that change are all doubles, so the file keeps its layout. */
#include "format/georeferencing.h"

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIE_POINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_KEY_DIRECTORY = 34735,
    TAG_RPC = 50844
};
enum { TYPE_SHORT = 3, TYPE_DOUBLE = 12 };

typedef struct Tiff {
    uint8_t *data;
    size_t size;
    bool big_endian, malformed;
    unsigned word; /* the bytes of an offset or a count: 4, or 8 in BigTIFF */
    uint64_t entries, entry_count;
} Tiff;

typedef struct Values {
    uint64_t offset, count;
} Values;

static uint64_t load(Tiff *tiff, uint64_t offset, unsigned bytes)
{
    uint64_t value = 0;
    if (saturating_sum(offset, bytes) > tiff->size)
        tiff->malformed = true;
    else
        memcpy(&value, tiff->data + offset, bytes);
    return tiff->big_endian ? __builtin_bswap64(value) >> (64 - 8 * bytes) : value;
}

static void find_directory(Tiff *tiff)
{
    enum { CLASSIC = 42, BIG = 43 };
    uint64_t order = load(tiff, 0, 2);
    tiff->big_endian = order == ('M' << 8 | 'M');
    uint64_t version = load(tiff, 2, 2);
    tiff->malformed |=
        (!tiff->big_endian && order != ('I' << 8 | 'I')) || (version != CLASSIC && version != BIG);
    tiff->word = version == BIG ? 8 : 4;
    unsigned count_size = version == BIG ? 8 : 2;
    uint64_t directory = load(tiff, tiff->word, tiff->word);
    tiff->entry_count = load(tiff, directory, count_size);
    tiff->entries = directory + count_size;
}

/* None if the tag is absent. They lie inside the file. */
static Values find_values(Tiff *tiff, uint32_t tag, uint32_t type)
{
    for (uint64_t i = 0; i < tiff->entry_count && !tiff->malformed; i++) {
        uint64_t entry = tiff->entries + i * (4 + 2 * tiff->word);
        if (load(tiff, entry, 2) != tag) continue;
        Values values = {entry + 4 + tiff->word, load(tiff, entry + 4, tiff->word)};
        uint64_t size = saturating_product(values.count, type == TYPE_DOUBLE ? 8 : 2);
        if (size > tiff->word) values.offset = load(tiff, values.offset, tiff->word);
        tiff->malformed |=
            load(tiff, entry + 2, 2) != type || saturating_sum(values.offset, size) > tiff->size;
        if (!tiff->malformed) return values;
    }
    return (Values){0};
}

static double get(Tiff *tiff, Values values, uint64_t index)
{
    uint64_t bits = load(tiff, values.offset + 8 * index, 8);
    double value;
    return memcpy(&value, &bits, sizeof value), value;
}

static void set(Tiff *tiff, Values values, uint64_t index, double value)
{
    uint64_t bits = tiff->big_endian ? load_be64(&value) : load_le64(&value);
    memcpy(tiff->data + values.offset + 8 * index, &bits, sizeof bits);
}

static bool counts_from_pixel_centres(Tiff *tiff)
{
    enum { VALUES_PER_KEY = 4, KEY_RASTER_TYPE = 1025, PIXEL_IS_POINT = 2 };
    Values keys = find_values(tiff, TAG_KEY_DIRECTORY, TYPE_SHORT);
    for (uint64_t i = VALUES_PER_KEY; i + VALUES_PER_KEY <= keys.count; i += VALUES_PER_KEY)
        if (load(tiff, keys.offset + 2 * i, 2) == KEY_RASTER_TYPE)
            return load(tiff, keys.offset + 2 * (i + 3), 2) == PIXEL_IS_POINT;
    return false;
}

static void move_pixel(Tiff *tiff, Values values, uint64_t x, uint64_t y, jet2k_placement at)
{
    set(tiff, values, x, (get(tiff, values, x) - at.x) / at.step_x);
    set(tiff, values, y, (get(tiff, values, y) - at.y) / at.step_y);
}

static void scale_pair(Tiff *tiff, Values values, uint64_t x, uint64_t y, double factor_x, double factor_y)
{
    set(tiff, values, x, get(tiff, values, x) * factor_x);
    set(tiff, values, y, get(tiff, values, y) * factor_y);
}

/* A rational polynomial model always counts from the pixels' centres. */
static void move_sensor_model(Tiff *tiff, jet2k_placement at)
{
    enum { LINE_OFFSET = 2, SAMPLE_OFFSET, LINE_SCALE = 7, SAMPLE_SCALE };
    Values model = find_values(tiff, TAG_RPC, TYPE_DOUBLE);
    if (model.count <= SAMPLE_SCALE) return;
    move_pixel(tiff, model, SAMPLE_OFFSET, LINE_OFFSET, between_centres(at));
    scale_pair(tiff, model, SAMPLE_SCALE, LINE_SCALE, 1 / at.step_x, 1 / at.step_y);
}

bool jk_move_geojp2(uint8_t *data, size_t size, jet2k_placement at)
{
    enum { VALUES_PER_TIE_POINT = 6, MATRIX_SIDE = 4 };
    Tiff file = {.data = data, .size = size}, *tiff = &file;
    find_directory(tiff);
    move_sensor_model(tiff, at);
    if (counts_from_pixel_centres(tiff)) at = between_centres(at);

    Values scale = find_values(tiff, TAG_PIXEL_SCALE, TYPE_DOUBLE);
    if (scale.count >= 2) scale_pair(tiff, scale, 0, 1, at.step_x, at.step_y);
    Values points = find_values(tiff, TAG_TIE_POINTS, TYPE_DOUBLE);
    for (uint64_t i = 0; i + VALUES_PER_TIE_POINT <= points.count; i += VALUES_PER_TIE_POINT)
        move_pixel(tiff, points, i, i + 1, at);
    Values matrix = find_values(tiff, TAG_TRANSFORMATION, TYPE_DOUBLE);
    for (uint64_t row = 0; row + MATRIX_SIDE <= matrix.count; row += MATRIX_SIDE) {
        double shift = get(tiff, matrix, row) * at.x + get(tiff, matrix, row + 1) * at.y;
        set(tiff, matrix, row + 3, get(tiff, matrix, row + 3) + shift);
        scale_pair(tiff, matrix, row, row + 1, at.step_x, at.step_y);
    }
    return !tiff->malformed;
}
