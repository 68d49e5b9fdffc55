/* GMLJP2 places a picture by a RectifiedGrid: its limits, the centre of its first pixel, and a vector for
 * each of its axes. Only those numbers are replaced, so the document needs no more parsing than finding its
 * tags. */
#include "format/georeferencing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIMENSIONS = 3, LONGEST_NUMBER = 63 };

typedef struct Text {
    const char *start, *end;
} Text;

typedef struct Tag {
    Text name; /* without its namespace's prefix */
    bool closes;
} Tag;

typedef struct Vector {
    Text texts[MOST_DIMENSIONS];
    double values[MOST_DIMENSIONS];
    unsigned count;
} Vector;

/* In the order of the schema. */
enum { LOW, HIGH, ORIGIN, ACROSS, DOWN, VECTORS_IN_A_GRID };

static bool is_any_of(char c, const char *set) { return c && strchr(set, c); }

static bool starts_with(Text text, const char *prefix)
{
    return (size_t)(text.end - text.start) >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

static bool is_named(Tag tag, const char *name)
{
    return (size_t)(tag.name.end - tag.name.start) == strlen(name) && starts_with(tag.name, name);
}

static bool skip_past(Text *rest, const char *mark)
{
    const char *found = memmem(rest->start, (size_t)(rest->end - rest->start), mark, strlen(mark));
    rest->start = found ? found + strlen(mark) : rest->end;
    return found;
}

/* Moves to the end of the next tag that is not in a comment. */
static bool next_tag(Text *rest, Tag *tag)
{
    while (skip_past(rest, "<") && starts_with(*rest, "!--")) skip_past(rest, "-->");
    tag->closes = starts_with(*rest, "/");
    rest->start += tag->closes;
    tag->name.start = rest->start;
    for (; rest->start < rest->end && !is_any_of(*rest->start, " \t\r\n/>"); rest->start++)
        if (*rest->start == ':') tag->name.start = rest->start + 1;
    tag->name.end = rest->start;
    return skip_past(rest, ">");
}

/* The numbers before the next tag. */
static bool read_vector(Text rest, Vector *vector)
{
    for (*vector = (Vector){0};; vector->count++) {
        while (rest.start < rest.end && is_any_of(*rest.start, " \t\r\n,")) rest.start++;
        if (starts_with(rest, "<")) return vector->count >= 2;
        char digits[LONGEST_NUMBER + 1] = "", *end;
        memcpy(digits, rest.start, MIN((size_t)(rest.end - rest.start), LONGEST_NUMBER));
        double value = strtod(digits, &end);
        if (!is_any_of(*end, " \t\r\n,<") || !isfinite(value) || vector->count == MOST_DIMENSIONS)
            return false;
        vector->values[vector->count] = value;
        vector->texts[vector->count] = (Text){rest.start, rest.start + (end - digits)};
        rest.start += end - digits;
    }
}

/* From after a grid's opening tag to after its closing one. */
static bool read_grid(Text *rest, Vector grid[VECTORS_IN_A_GRID])
{
    unsigned count = 0;
    for (Tag tag; next_tag(rest, &tag);) {
        if (is_named(tag, "RectifiedGrid"))
            return count == VECTORS_IN_A_GRID && grid[ACROSS].count == grid[ORIGIN].count &&
                   grid[DOWN].count == grid[ORIGIN].count;
        unsigned kind = is_named(tag, "low")                                   ? LOW
                        : is_named(tag, "high")                                ? HIGH
                        : is_named(tag, "pos") || is_named(tag, "coordinates") ? ORIGIN
                        : is_named(tag, "offsetVector") ? (count > ACROSS ? DOWN : ACROSS)
                                                        : VECTORS_IN_A_GRID;
        if (tag.closes || kind == VECTORS_IN_A_GRID) continue;
        if (kind != count || !read_vector(*rest, &grid[count++])) return false;
    }
    return false;
}

static void move_grid(Vector grid[VECTORS_IN_A_GRID], jet2k_placement at, jet2k_size pixels)
{
    grid[HIGH].values[0] = grid[LOW].values[0] + pixels.width - 1;
    grid[HIGH].values[1] = grid[LOW].values[1] + pixels.height - 1;
    for (unsigned i = 0; i < grid[ORIGIN].count; i++) {
        grid[ORIGIN].values[i] += grid[ACROSS].values[i] * at.x + grid[DOWN].values[i] * at.y;
        grid[ACROSS].values[i] *= at.step_x;
        grid[DOWN].values[i] *= at.step_y;
    }
}

/* Writes what lies between `*copied` and each number, and then its new value. */
static void write_vector(const Vector *vector, const char **copied, Writer *writer)
{
    for (unsigned i = 0; i < vector->count; i++) {
        char digits[LONGEST_NUMBER + 1];
        snprintf(digits, sizeof digits, "%.17g", vector->values[i]);
        jk_put_bytes(writer, *copied, (size_t)(vector->texts[i].start - *copied));
        jk_put_bytes(writer, digits, strlen(digits));
        *copied = vector->texts[i].end;
    }
}

bool jk_move_gml(const char *xml, size_t size, jet2k_placement at, jet2k_size pixels, Writer *writer)
{
    Text rest = {xml, xml + size};
    const char *copied = xml;
    for (Tag tag; next_tag(&rest, &tag);) {
        if (is_named(tag, "GridEnvelope")) return false; /* of a grid of another kind */
        if (!is_named(tag, "RectifiedGrid")) continue;
        Vector grid[VECTORS_IN_A_GRID];
        if (!read_grid(&rest, grid)) return false;
        move_grid(grid, between_centres(at), pixels);
        for (int i = HIGH; i < VECTORS_IN_A_GRID; i++) write_vector(&grid[i], &copied, writer);
    }
    jk_put_bytes(writer, copied, (size_t)(rest.end - copied));
    return true;
}
