/* What becomes of single boxes under another brand, another profile or a smaller size. */
#include "format/georeferencing.h"
#include "recode/rewrite.h"

#include <locale.h>
#include <math.h>

static bool copy_rest(Segment contents, Writer *writer)
{
    jk_put_bytes(writer, contents.next, contents.left);
    return true;
}

/* ---- For another brand */

static bool colour(const Rewrite *rewrite, Segment colr, Writer *writer)
{
    if (colr.left < 3) return copy_rest(colr, writer);
    uint32_t method = take(&colr, 1), precedence = take(&colr, 1), approximation = take(&colr, 1);
    /* Of two ways to hold a profile, every reader knows the first. */
    if (method == ANY_ICC && rewrite->brand != BRAND_JPH && jk_is_restricted_profile(colr.next, colr.left))
        method = RESTRICTED_ICC;
    bool ranks = rewrite->brand >= BRAND_JPX;
    put(writer, 1, method), put(writer, 1, ranks ? precedence : 0);
    put(writer, 1, ranks ? MAX(approximation, ACCURATE_COLOUR) : 0);
    return copy_rest(colr, writer);
}

static bool channel_meanings(const Rewrite *rewrite, Segment cdef, Writer *writer)
{
    enum { DEFINED_BY_APPLICATION = 3 }; /* which only JPH has */
    put(writer, 2, take(&cdef, 2));
    while (cdef.left >= 6) {
        uint32_t channel = take(&cdef, 2), type = take(&cdef, 2), association = take(&cdef, 2);
        if (type == DEFINED_BY_APPLICATION && rewrite->brand != BRAND_JPH) {
            type = association = CHANNEL_UNSPECIFIED;
            rewrite->report->warnings |= JET2K_WARNING_BOXES_DROPPED;
        }
        put(writer, 2, channel), put(writer, 2, type), put(writer, 2, association);
    }
    return true;
}

/* ---- For a codestream that has left its profile */

static bool file_type(const Rewrite *rewrite, Segment ftyp, Writer *writer)
{
    (void)rewrite;
    for (; ftyp.left >= 4; take(&ftyp, 4))
        if (memcmp(ftyp.next, "J2P0", 4) != 0 && memcmp(ftyp.next, "J2P1", 4) != 0)
            jk_put_bytes(writer, ftyp.next, 4);
    return true;
}

static bool reader_requirements(const Rewrite *rewrite, Segment rreq, Writer *writer)
{
    enum { PROFILE_0_CODESTREAM = 3, PROFILE_1_CODESTREAM };
    (void)rewrite;
    uint32_t mask_size = take(&rreq, 1);
    put(writer, 1, mask_size);
    for (uint32_t i = 0; i < 2 * mask_size; i++) put(writer, 1, take(&rreq, 1));
    uint32_t count = take(&rreq, 2);
    for (put(writer, 2, count); count && !rreq.overrun; count--) {
        uint32_t feature = take(&rreq, 2);
        put(writer, 2,
            feature == PROFILE_0_CODESTREAM || feature == PROFILE_1_CODESTREAM ? PART_1_CODESTREAM : feature);
        for (uint32_t i = 0; i < mask_size; i++) put(writer, 1, take(&rreq, 1));
    }
    return !rreq.overrun && copy_rest(rreq, writer);
}

/* ---- For a smaller size */

static jet2k_size size_of(const Codestream *codestream)
{
    return (jet2k_size){(uint32_t)rect_width(codestream->canvas), (uint32_t)rect_height(codestream->canvas)};
}

/* An origin that is no multiple of the step rounds up, and so moves the first pixel. */
static jet2k_placement placement_of(const Rewrite *rewrite)
{
    Rect canvas = rewrite->source->codestream.canvas, reduced = rect_reduced(canvas, rewrite->reduce);
    int64_t step = (int64_t)1 << rewrite->reduce;
    return (jet2k_placement){(double)(reduced.x0 * step - canvas.x0), (double)(reduced.y0 * step - canvas.y0),
                             (double)step, (double)step};
}

static bool image_header(const Rewrite *rewrite, Segment ihdr, Writer *writer)
{
    jet2k_size size = size_of(rewrite->result);
    take(&ihdr, 4), take(&ihdr, 4);
    put(writer, 4, size.height), put(writer, 4, size.width);
    return copy_rest(ihdr, writer);
}

static bool resolution(const Rewrite *rewrite, Segment contents, Writer *writer)
{
    double x, y;
    if (!jk_read_resolution(&contents, &x, &y)) return false;
    jk_write_resolution(writer, ldexp(x, -(int)rewrite->reduce), ldexp(y, -(int)rewrite->reduce));
    return true;
}

enum { UUID_SIZE = 16 };

static bool is_uuid(Segment contents, const char *uuid)
{
    return contents.left >= UUID_SIZE && !memcmp(contents.next, uuid, UUID_SIZE);
}

static bool user_data(const Rewrite *rewrite, Segment contents, Writer *writer)
{
    static const char geojp2[] = "\xB1\x4B\xF8\xBD\x08\x3D\x4B\x43\xA5\xAE\x8C\xD7\xD5\xA6\xCE\x03";
    static const char world_file[] = "\x96\xA9\xF1\xF1\xDC\x98\x40\x2D\xA7\xAE\xD6\x8E\x34\x45\x18\x09";
    if (is_uuid(contents, world_file)) return false;
    copy_rest(contents, writer);
    if (!writer->buffer || !is_uuid(contents, geojp2)) return true;
    size_t size = contents.left - UUID_SIZE;
    return jk_move_geojp2(writer->buffer + writer->used - size, size, placement_of(rewrite));
}

static bool xml(const Rewrite *rewrite, Segment contents, Writer *writer)
{
    locale_t plain =
        newlocale(LC_NUMERIC_MASK, "C", (locale_t)0); /* a decimal point, whatever the caller's is */
    if (!plain) return false;
    locale_t callers = uselocale(plain);
    bool moved = jk_move_gml((const char *)contents.next, contents.left, placement_of(rewrite),
                             size_of(rewrite->result), writer);
    uselocale(callers);
    freelocale(plain);
    return moved;
}

BoxRule *jk_box_rule(const Rewrite *rewrite, const char *type)
{
    enum { REBRANDED = 1, OTHER_PROFILE = 2, REDUCED = 4 };
    static const struct {
        char type[5];
        unsigned change;
        BoxRule *rule;
    } rules[] = {
        {"colr", REBRANDED, colour},
        {"cdef", REBRANDED, channel_meanings},
        {"ftyp", OTHER_PROFILE, file_type},
        {"rreq", OTHER_PROFILE, reader_requirements},
        {"ihdr", REDUCED, image_header},
        {"resc", REDUCED, resolution},
        {"resd", REDUCED, resolution},
        {"uuid", REDUCED, user_data},
        {"xml ", REDUCED, xml},
    };
    bool other_profile = rewrite->result->capabilities != rewrite->source->codestream.capabilities;
    unsigned changes = (rewrite->rebranded ? REBRANDED : 0) | (other_profile ? OTHER_PROFILE : 0) |
                       (rewrite->reduce ? REDUCED : 0);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (changes & rules[i].change && !memcmp(type, rules[i].type, 4)) return rules[i].rule;
    return NULL;
}
