/* The source's boxes are copied in their order, each through the rule for its type, if there is one. */
#include "recode/boxes.h"

#include "encode/settings.h"
#include "recode/rewrite.h"

enum { BOX_HEADER_SIZE = 8, LONG_BOX_HEADER_SIZE = 16 };

#define IS_ANY_OF(box, ...) is_any_of(box, (const char *const[]){__VA_ARGS__, NULL})

static bool is_any_of(const jet2k_box *box, const char *const *types)
{
    while (*types && !is_type(box, *types)) types++;
    return *types;
}

static const jet2k_box *list_end(const Rewrite *rewrite)
{
    return rewrite->source->boxes.list.items + rewrite->source->boxes.list.count;
}

/* The box after this one and all that it contains. */
static const jet2k_box *after_family(const Rewrite *rewrite, const jet2k_box *box)
{
    const jet2k_box *next = box + 1;
    while (next < list_end(rewrite) && next->depth > box->depth) next++;
    return next;
}

static bool has_box(const Rewrite *rewrite, const char *type)
{
    for (const jet2k_box *box = rewrite->source->boxes.list.items; box < list_end(rewrite); box++)
        if (is_type(box, type)) return true;
    return false;
}

static bool is_the_codestream(const Rewrite *rewrite, const jet2k_box *box)
{
    return box->offset == rewrite->source->boxes.codestream_start;
}

/* Makes a writer for up to `size` more bytes, which count once `out->count` takes in its size. */
static jet2k_status make_room(Rewrite *rewrite, Bytes *out, uint64_t size, Writer *writer)
{
    ARRAY_RESERVE(*out, size, rewrite->source->memory, rewrite->report);
    *writer = (Writer){out->items + out->count, .capacity = size};
    return JET2K_OK;
}

/* Appends what `write` writes. */
static jet2k_status append(Rewrite *rewrite, Bytes *out, void (*write)(const Rewrite *, Writer *))
{
    Writer writer = {0};
    write(rewrite, &writer);
    TRY(make_room(rewrite, out, writer.size, &writer));
    write(rewrite, &writer);
    out->count += writer.size;
    return JET2K_OK;
}

/* ---- What the source lacks. Its colour is then the decoder's guess, so that the picture stays the same. */

static jet2k_picture guessed_picture(const Rewrite *rewrite)
{
    const Picture *picture = rewrite->picture;
    return (jet2k_picture){
        .width = (uint32_t)rect_width(rewrite->result->canvas),
        .height = (uint32_t)rect_height(rewrite->result->canvas),
        .channel_count = rewrite->result->parameters.component_count,
        .colour = picture->colour ? picture->colour : JET2K_COLOUR_RGB,
        .has_alpha = picture->has_alpha,
    };
}

static void write_wrapping(const Rewrite *rewrite, Writer *writer)
{
    jet2k_picture picture = guessed_picture(rewrite);
    jk_write_boxes(rewrite->result, &picture, true, writer);
}

/* A JPH may do without one, as long as nothing is known of its colour. */
static bool needs_colour_box(const Rewrite *rewrite)
{
    return !rewrite->source->boxes.has_colour_box && (rewrite->brand != BRAND_JPH || rewrite->rebranded ||
                                                      rewrite->picture->colour == JET2K_COLOUR_YCBCR);
}

static void write_guessed_colour(const Rewrite *rewrite, Writer *writer)
{
    jet2k_picture picture = guessed_picture(rewrite);
    jk_write_colour_box(&picture, rewrite->brand, writer);
}

static void write_opening(const Rewrite *rewrite, Writer *writer)
{
    jk_write_opening(rewrite->brand, writer);
}

/* ---- The brand */

static jet2k_status check_jp2_allows(Rewrite *rewrite, const jet2k_box *box, bool *allowed)
{
    enum { SRGB = 16, SYCC = 18 };
    PEEK(bytes, &rewrite->reader, box->offset, box->size, rewrite->report);
    Segment colr = {.next = bytes, .left = box->size};
    uint32_t method = take(&colr, 3) >> 16, code = method == ENUMERATED ? take(&colr, 4) : 0;
    *allowed = method == RESTRICTED_ICC || (code >= SRGB && code <= SYCC) ||
               (method == ANY_ICC && jk_is_restricted_profile(colr.next, colr.left));
    return JET2K_OK;
}

/* JP2, unless the boxes need JPX; and then JP2 as well if its readers, which take the first colour box, can
 * show the picture. */
static jet2k_status choose_classic_brand(Rewrite *rewrite)
{
    bool extended = false, first_is_allowed = true, is_first = true;
    for (const jet2k_box *box = rewrite->source->boxes.list.items; box < list_end(rewrite); box++) {
        extended |= IS_ANY_OF(box, "jpch", "jplh", "comp");
        if (!is_type(box, "colr") || !box->size) continue;
        bool allowed = false;
        TRY(check_jp2_allows(rewrite, box, &allowed));
        extended |= !allowed;
        if (is_first) first_is_allowed = allowed;
        is_first = false;
    }
    rewrite->brand = !extended ? BRAND_JP2 : first_is_allowed ? BRAND_JPX_AND_JP2 : BRAND_JPX;
    return JET2K_OK;
}

static jet2k_status choose_brand(Rewrite *rewrite, jet2k_format format)
{
    const File *source = rewrite->source;
    bool was_jph = source->boxes.container == JET2K_CONTAINER_JPH;
    bool is_complete = has_box(rewrite, "ftyp") && has_box(rewrite, "jp2h");
    rewrite->brand = BRAND_JPH;
    rewrite->rebranded =
        !is_complete || (format == JET2K_FORMAT_JPH ? !was_jph : was_jph || uses_ht(&source->codestream));
    return format == JET2K_FORMAT_JPH ? JET2K_OK : choose_classic_brand(rewrite);
}

/* ---- Copying */

static jet2k_status check_boxes(const Rewrite *rewrite)
{
    jet2k_report *report = rewrite->report;
    REQUIRE(rewrite->source->boxes.list.count < MOST_LISTED_BOXES, report, JET2K_ERROR_LIMIT,
            "the file has more boxes than the 65535 that can be copied");
    for (const jet2k_box *box = rewrite->source->boxes.list.items; box < list_end(rewrite); box++) {
        bool is_further_codestream = IS_ANY_OF(box, "jp2c", "j2cx") && !is_the_codestream(rewrite, box);
        REQUIRE(!IS_ANY_OF(box, "ftbl", "cref", "moov"), report, JET2K_ERROR_UNSUPPORTED,
                "the file's %s box refers to places in it, which recoding would move; a bare codestream can "
                "be written",
                box->type);
        REQUIRE(!rewrite->reduce || !(is_further_codestream || IS_ANY_OF(box, "comp", "creg")), report,
                JET2K_ERROR_UNSUPPORTED,
                "a file that composes several pictures (%s box) cannot be reduced; a bare codestream can be "
                "written",
                box->type);
        if (is_further_codestream) report->warnings |= JET2K_WARNING_FURTHER_CODESTREAMS;
    }
    return JET2K_OK;
}

static jet2k_status copy_unchanged(Rewrite *rewrite, const jet2k_box *box, Bytes *out)
{
    Writer writer;
    TRY(make_room(rewrite, out, LONG_BOX_HEADER_SIZE + box->size, &writer));
    jk_write_box_header(&writer, box->type, box->size);
    out->count += writer.size + box->size;
    return jk_source_read(&rewrite->source->source, box->offset, writer.buffer + writer.size, box->size,
                          rewrite->report);
}

static jet2k_status copy_by_rule(Rewrite *rewrite, const jet2k_box *box, BoxRule *rule, Bytes *out,
                                 bool *is_true)
{
    PEEK(bytes, &rewrite->reader, box->offset, box->size, rewrite->report);
    Segment contents = {.next = bytes, .left = box->size};
    Writer counter = {0}, writer;
    *is_true = rule(rewrite, contents, &counter);
    TRY(make_room(rewrite, out, LONG_BOX_HEADER_SIZE + counter.size, &writer));
    jk_write_box_header(&writer, box->type, counter.size);
    *is_true = *is_true && rule(rewrite, contents, &writer);
    if (*is_true) out->count += writer.size;
    return JET2K_OK;
}

static jet2k_status copy_box(Rewrite *rewrite, const jet2k_box *box, Bytes *out, bool *is_true);

/* An association means nothing without one of its members, so it is true only if they all are. */
static jet2k_status copy_family(Rewrite *rewrite, const jet2k_box *parent, Bytes *out, bool *is_true)
{
    size_t start = out->count;
    Writer header;
    TRY(make_room(rewrite, out, BOX_HEADER_SIZE, &header));
    out->count += BOX_HEADER_SIZE;
    for (const jet2k_box *box = parent + 1, *end = after_family(rewrite, parent); box < end;
         box = after_family(rewrite, box)) {
        bool member_is_true;
        TRY(copy_box(rewrite, box, out, &member_is_true));
        *is_true &= member_is_true || !is_type(parent, "asoc");
    }
    if (is_type(parent, "jp2h") && needs_colour_box(rewrite)) TRY(append(rewrite, out, write_guessed_colour));
    uint64_t size = out->count - start;
    REQUIRE(size <= UINT32_MAX, rewrite->report, JET2K_ERROR_LIMIT, "the %s box is over the limit of 4 GiB",
            parent->type);
    header.buffer = out->items + start;
    jk_write_box_header(&header, parent->type, size - BOX_HEADER_SIZE);
    if (!*is_true || size == BOX_HEADER_SIZE) out->count = start;
    return JET2K_OK;
}

static bool has_rule_inside(const Rewrite *rewrite, const jet2k_box *parent)
{
    if (is_type(parent, "jp2h")) return true;
    for (const jet2k_box *box = parent + 1, *end = after_family(rewrite, parent); box < end; box++)
        if (jk_box_rule(rewrite, box->type) || (rewrite->reduce && is_type(box, "roid"))) return true;
    return false;
}

/* A box that cannot be made true is left out. */
static jet2k_status copy_box(Rewrite *rewrite, const jet2k_box *box, Bytes *out, bool *is_true)
{
    bool is_index = IS_ANY_OF(box, "iptr", "cidx", "fidx"); /* JPIP's, of offsets into the old codestream */
    *is_true = !is_index && !(rewrite->reduce && is_type(box, "roid"));
    BoxRule *rule = box->size ? jk_box_rule(rewrite, box->type) : NULL;
    if (*is_true && has_rule_inside(rewrite, box)) return copy_family(rewrite, box, out, is_true);
    if (*is_true)
        TRY(rule ? copy_by_rule(rewrite, box, rule, out, is_true) : copy_unchanged(rewrite, box, out));
    if (!*is_true)
        rewrite->report->warnings |= IS_ANY_OF(box, "uuid", "xml ") ? JET2K_WARNING_GEOREFERENCING_DROPPED
                                                                    : JET2K_WARNING_BOXES_DROPPED;
    return JET2K_OK;
}

static jet2k_status copy_boxes(Rewrite *rewrite, jet2k_format format, Bytes *before, Bytes *after)
{
    TRY(check_boxes(rewrite));
    TRY(choose_brand(rewrite, format));
    if (rewrite->rebranded)
        TRY(append(rewrite, before, has_box(rewrite, "jp2h") ? write_opening : write_wrapping));
    Bytes *out = before;
    for (const jet2k_box *box = rewrite->source->boxes.list.items; box < list_end(rewrite);
         box = after_family(rewrite, box)) {
        if (is_the_codestream(rewrite, box))
            out = after;
        else if (!rewrite->rebranded || !IS_ANY_OF(box, "jP  ", "ftyp", "rreq"))
            TRY(copy_box(rewrite, box, out, &(bool){true}));
    }
    return JET2K_OK;
}

/* ---- Bytes that belong to no box, such as those of a box that is cut short, or that comes after a
 * codestream whose own box claims the rest of the file. Readers pass over them, but they may be all there is
 * of it. */

static jet2k_status keep_stray_bytes(Rewrite *rewrite, uint64_t start, uint64_t end, Bytes *out)
{
    static const char uuid[] = "Jp2Remnants->JP2";
    if (start >= end) return JET2K_OK;
    const uint64_t size = end - start;
    Writer writer;
    TRY(make_room(rewrite, out, LONG_BOX_HEADER_SIZE + sizeof uuid + size, &writer));
    jk_write_box_header(&writer, "uuid", sizeof uuid - 1 + size);
    jk_put_bytes(&writer, uuid, sizeof uuid - 1);
    uint8_t *bytes = writer.buffer + writer.size;
    TRY(jk_source_read(&rewrite->source->source, start, bytes, size, rewrite->report));
    const bool is_padding = !memcmp(bytes, bytes + 1, size - 1);
    if (!is_padding) out->count += writer.size + size;
    return JET2K_OK;
}

/* Where the last of the boxes that lie side by side from `first` to `end` ends. */
static uint64_t end_of_siblings(const Rewrite *rewrite, const jet2k_box *first, const jet2k_box *end)
{
    while (after_family(rewrite, first) < end) first = after_family(rewrite, first);
    return is_the_codestream(rewrite, first) ? rewrite->source->boxes.codestream_end
                                             : first->offset + first->size;
}

static jet2k_status keep_all_stray_bytes(Rewrite *rewrite, Bytes *out)
{
    const File *source = rewrite->source;
    const jet2k_box *first = source->boxes.list.items;
    if (source->scanned.end) TRY(keep_stray_bytes(rewrite, source->scanned.end, source->codestream.end, out));
    if (!first) return JET2K_OK;
    for (const jet2k_box *box = first; box < list_end(rewrite); box++) {
        if (!has_rule_inside(rewrite, box)) continue; /* it is copied whole */
        const jet2k_box *end = after_family(rewrite, box);
        TRY(keep_stray_bytes(rewrite, box + 1 < end ? end_of_siblings(rewrite, box + 1, end) : box->offset,
                             box->offset + box->size, out));
    }
    return keep_stray_bytes(rewrite, end_of_siblings(rewrite, first, list_end(rewrite)), source->source.size,
                            out);
}

jet2k_status jk_rewrite_boxes(const File *source, const Picture *picture, const Codestream *result,
                              jet2k_format format, uint32_t reduce, Bytes *before, Bytes *after,
                              jet2k_report *report)
{
    if (!format_has_boxes(format)) return JET2K_OK;
    Rewrite rewrite = {
        source,          picture, result, reduce, .reader = open_reader(&source->source, source->memory),
        .report = report};
    jet2k_status status = source->boxes.container == JET2K_CONTAINER_NONE
                              ? append(&rewrite, before, write_wrapping)
                              : copy_boxes(&rewrite, format, before, after);
    if (!status) status = keep_all_stray_bytes(&rewrite, after);
    close_reader(&rewrite.reader);
    return status;
}
