#include "format/boxes.h"

#include <math.h>

enum { LARGEST_PARSED_BOX = 64 << 20 };

/* ---- The boxes that describe the picture. Of each kind, the first that can be used counts. */

static jet2k_colour enumerated_colour(uint32_t code)
{
    switch (code) {
    case 12:
    case 13: return JET2K_COLOUR_CMYK;
    case 14: return JET2K_COLOUR_LAB;
    case 16:
    case 20:
    case 21: return JET2K_COLOUR_RGB;
    case 15:
    case 17: return JET2K_COLOUR_GRAY;
    case 3: /* BT.601 at full range */
    case 18:
    case 24: return JET2K_COLOUR_YCBCR;
    default: return JET2K_COLOUR_UNKNOWN;
    }
}

jet2k_colour jk_profile_colour(const uint8_t *profile)
{
    static const char signatures[][5] = {[JET2K_COLOUR_GRAY] = "GRAY",
                                         [JET2K_COLOUR_RGB] = "RGB ",
                                         [JET2K_COLOUR_YCBCR] = "YCbr",
                                         [JET2K_COLOUR_CMYK] = "CMYK",
                                         [JET2K_COLOUR_LAB] = "Lab "};
    for (jet2k_colour colour = JET2K_COLOUR_GRAY; colour < COUNT_OF(signatures); colour++)
        if (!memcmp(profile + 16, signatures[colour], 4)) return colour;
    return JET2K_COLOUR_UNKNOWN;
}

/* H.273 code points. Of its YCbCr matrices, only BT.601 at full range is the one that sYCC uses. */
static jet2k_colour parameterised_colour(Segment *colr)
{
    take(colr, 4);
    uint32_t matrix = take(colr, 2), full_range = take(colr, 1) >> 7;
    if (matrix == 0) return JET2K_COLOUR_RGB;
    return (matrix == 5 || matrix == 6) && full_range ? JET2K_COLOUR_YCBCR : JET2K_COLOUR_UNKNOWN;
}

static jet2k_status read_colour(Boxes *boxes, Segment *colr, jet2k_report *report)
{
    boxes->has_colour_box = true;
    uint32_t method = take(colr, 3) >> 16;
    bool is_profile = (method == RESTRICTED_ICC || method == ANY_ICC) && colr->left >= ICC_HEADER_SIZE;
    /* A later box is an alternative, but for the profile of what the first one's chroma is converted to. */
    bool has_chroma = boxes->colour == JET2K_COLOUR_YCBCR || boxes->chroma_in_cmyk;
    if (boxes->colour && !(has_chroma && is_profile && !boxes->icc_profile &&
                           jk_profile_colour(colr->next) == device_colour(boxes->colour)))
        return JET2K_OK;
    if (method == ENUMERATED) {
        uint32_t code = take(colr, 4);
        boxes->colour = enumerated_colour(code);
        boxes->chroma_in_cmyk = code == ENUMERATED_YCCK;
        boxes->lab.given = boxes->colour == JET2K_COLOUR_LAB && colr->left >= 24;
        for (int i = 0; i < 3 && boxes->lab.given; i++)
            boxes->lab.range[i] = take(colr, 4), boxes->lab.offset[i] = take(colr, 4);
    } else if (method == PARAMETERISED) {
        boxes->colour = parameterised_colour(colr);
    } else if (is_profile) {
        uint8_t *profile;
        ARENA_NEW(profile, &boxes->arena, colr->left, report);
        boxes->icc_profile = memcpy(profile, colr->next, colr->left);
        boxes->icc_profile_size = colr->left;
        if (!boxes->colour) boxes->colour = jk_profile_colour(profile);
    }
    return JET2K_OK;
}

/* Some writers declare the depth of the indices for colours that fill their bytes. */
static bool exceeds_its_depths(const Boxes *boxes, Segment values)
{
    for (uint32_t i = 0; i < boxes->palette_entries * boxes->palette_column_count; i++) {
        const PaletteColumn *column = &boxes->palette[i % boxes->palette_column_count];
        if (take(&values, (column->bits + 7u) / 8) >> column->bits && !column->is_signed) return true;
    }
    return false;
}

static jet2k_status read_palette(Boxes *boxes, Segment *pclr, jet2k_report *report)
{
    if (boxes->palette) return JET2K_OK;
    uint32_t entries = take(pclr, 2), columns = take(pclr, 1);
    if (!entries || !columns || (uint64_t)entries * columns > pclr->left) {
        boxes->fault = "the palette box is malformed";
        return JET2K_OK;
    }
    boxes->palette_entries = entries, boxes->palette_column_count = columns;
    ARENA_NEW(boxes->palette, &boxes->arena, columns, report);
    for (PaletteColumn *column = boxes->palette; column < boxes->palette + columns; column++) {
        uint32_t depth = take(pclr, 1);
        column->bits = (uint8_t)((depth & 0x7F) + 1), column->is_signed = depth >> 7;
        if (column->bits > 31) boxes->fault = "the palette has over 31 bits", column->bits = 31;
        ARENA_NEW(column->entries, &boxes->arena, entries, report);
    }
    if (exceeds_its_depths(boxes, *pclr)) {
        report->warnings |= JET2K_WARNING_BOXES;
        for (PaletteColumn *column = boxes->palette; column < boxes->palette + columns; column++)
            column->bits = (uint8_t)MIN(align_up(column->bits, 8), 31);
    }
    for (uint32_t i = 0; i < entries; i++)
        for (PaletteColumn *column = boxes->palette; column < boxes->palette + columns; column++) {
            unsigned unused = 32u - column->bits;
            uint32_t value = take(pclr, (column->bits + 7u) / 8) << unused;
            column->entries[i] = column->is_signed ? (int32_t)value >> unused : (int32_t)(value >> unused);
        }
    if (pclr->overrun) boxes->fault = "the palette box is too short";
    return JET2K_OK;
}

static jet2k_status read_mapping(Boxes *boxes, Segment *cmap, jet2k_report *report)
{
    if (boxes->sources) return JET2K_OK;
    boxes->source_count = (uint32_t)MIN(cmap->left / 4, UINT16_MAX);
    ARENA_NEW(boxes->sources, &boxes->arena, boxes->source_count, report);
    for (uint32_t i = 0; i < boxes->source_count; i++) {
        uint32_t component = take(cmap, 2), through_palette = take(cmap, 1), column = take(cmap, 1);
        boxes->sources[i] = (ChannelSource){component, through_palette ? (int)column : NO_PALETTE_COLUMN};
    }
    return JET2K_OK;
}

/* Some writers fill in only the first entry, which would show the indices in place of the other colours. */
static void complete_mapping(Boxes *boxes, jet2k_report *report)
{
    ChannelSource *sources = boxes->sources;
    if (boxes->source_count < 2 || boxes->source_count != boxes->palette_column_count) return;
    for (uint32_t i = 0; i < boxes->source_count; i++)
        if (sources[i].component || sources[i].palette_column != (i ? NO_PALETTE_COLUMN : 0)) return;
    report->warnings |= JET2K_WARNING_BOXES;
    for (uint32_t i = 0; i < boxes->source_count; i++) sources[i].palette_column = (int)i;
}

static jet2k_status read_meanings(Boxes *boxes, Segment *cdef, jet2k_report *report)
{
    if (boxes->meanings) return JET2K_OK;
    uint32_t declared = take(cdef, 2);
    boxes->meaning_count = (uint32_t)MIN(declared, cdef->left / 6);
    cdef->overrun |= boxes->meaning_count < declared;
    ARENA_NEW(boxes->meanings, &boxes->arena, boxes->meaning_count, report);
    for (ChannelMeaning *m = boxes->meanings; m < boxes->meanings + boxes->meaning_count; m++)
        m->channel = take(cdef, 2), m->type = take(cdef, 2), m->colour = take(cdef, 2);
    return JET2K_OK;
}

bool jk_read_resolution(Segment *contents, double *x, double *y)
{
    double numerator[2], denominator[2], value[2];
    for (int i = 0; i < 2; i++) numerator[i] = take(contents, 2), denominator[i] = take(contents, 2);
    for (int i = 0; i < 2; i++)
        value[i] =
            denominator[i] > 0 ? numerator[i] * pow(10, (int8_t)take(contents, 1)) / denominator[i] : 0;
    if (contents->overrun || value[0] <= 0 || value[1] <= 0) return false;
    *y = value[0], *x = value[1];
    return true;
}

static jet2k_status read_capture_resolution(Boxes *boxes, Segment *res, jet2k_report *report)
{
    if (!jk_read_resolution(res, &boxes->pixels_per_metre_x, &boxes->pixels_per_metre_y))
        report->warnings |= JET2K_WARNING_BOXES;
    return JET2K_OK;
}

static jet2k_status read_display_resolution(Boxes *boxes, Segment *res, jet2k_report *report)
{
    return boxes->pixels_per_metre_x > 0 ? JET2K_OK : read_capture_resolution(boxes, res, report);
}

static jet2k_status read_file_type(Boxes *boxes, Segment *ftyp, jet2k_report *report)
{
    (void)report;
    if (ftyp->left >= 4 && !memcmp(ftyp->next, "jph ", 4)) boxes->container = JET2K_CONTAINER_JPH;
    if (ftyp->left >= 4 && !memcmp(ftyp->next, "jpx ", 4)) boxes->container = JET2K_CONTAINER_JPX;
    return JET2K_OK;
}

static jet2k_status read_contents(Boxes *boxes, const jet2k_box *box, Reader *reader, jet2k_report *report)
{
    static const struct {
        char type[5];
        jet2k_status (*read)(Boxes *boxes, Segment *contents, jet2k_report *report);
    } kinds[] = {{"ftyp", read_file_type},         {"colr", read_colour},   {"pclr", read_palette},
                 {"cmap", read_mapping},           {"cdef", read_meanings}, {"resc", read_capture_resolution},
                 {"resd", read_display_resolution}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!is_type(box, kinds[i].type) || !box->size) continue;
        REQUIRE(box->size <= LARGEST_PARSED_BOX, report, JET2K_ERROR_LIMIT,
                "the %s box is over the limit of 64 MiB", kinds[i].type);
        PEEK(bytes, reader, box->offset, box->size, report);
        Segment contents = {.next = bytes, .left = box->size};
        TRY(kinds[i].read(boxes, &contents, report));
        if (contents.overrun) report->warnings |= JET2K_WARNING_BOXES;
    }
    return JET2K_OK;
}

/* ---- The walk */

/* Leaves box->offset 0 if there is no box at `start`. Only the codestream's may claim more than there is. */
static jet2k_status read_box_header(Reader *reader, uint64_t start, uint64_t end, jet2k_box *box,
                                    jet2k_report *report)
{
    if (end - start < 8) return JET2K_OK;
    PEEK(header, reader, start, MIN(end - start, 16), report);
    uint64_t length = load_be32(header), header_size = length == 1 ? 16 : 8;
    memcpy(box->type, header + 4, 4);
    if (end - start < header_size) return JET2K_OK;
    if (length == 1) length = load_be64(header + 8);
    bool fits = length >= header_size && length <= end - start;
    bool runs_to_end = length ? is_type(box, "jp2c") : load_be32(header + 4) != 0;
    if (!fits && !runs_to_end) return JET2K_OK;
    box->offset = start + header_size;
    box->size = (fits ? length : end - start) - header_size;
    return JET2K_OK;
}

static bool is_superbox(const jet2k_box *box)
{
    static const char types[][5] = {"jp2h", "res ", "uinf", "asoc", "jpch", "jplh", "cgrp"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_type(box, types[i])) return true;
    return false;
}

static jet2k_status walk(Boxes *boxes, Reader *reader, const Limits *limits, jet2k_report *report)
{
    struct {
        uint64_t end;
        bool describes_picture;
    } open[UINT8_MAX + 1]; /* no limit on the depth is higher */
    open[0].end = reader->source->size, open[0].describes_picture = true;
    bool after_codestream = false;
    uint8_t depth = 0;
    for (uint64_t offset = 0; offset < open[0].end;) {
        if (boxes->codestream_start && boxes->list.count == MOST_LISTED_BOXES) break;
        while (offset == open[depth].end) depth--;
        jet2k_box box = {.depth = depth};
        TRY(read_box_header(reader, offset, open[depth].end, &box, report));
        if (!box.offset) {
            /* Either the codestream is longer than its box says, or it is padded; its markers will tell. */
            if (after_codestream)
                boxes->codestream_end = open[0].end;
            else
                report->warnings |= JET2K_WARNING_BOXES;
            offset = open[depth].end;
            continue;
        }
        if (boxes->list.count < MOST_LISTED_BOXES) {
            ARRAY_RESERVE(boxes->list, 1, reader->memory, report);
            boxes->list.items[boxes->list.count++] = box;
        }
        offset = box.offset + box.size;
        after_codestream = !depth && is_type(&box, "jp2c") && !boxes->codestream_start;
        if (after_codestream) boxes->codestream_start = box.offset, boxes->codestream_end = offset;
        if (open[depth].describes_picture) TRY(read_contents(boxes, &box, reader, report));
        if (is_superbox(&box) && box.size) {
            TRY(jk_check_limit(limits, LIMIT_BOX_DEPTH, "the file has at least", depth + 1u, report));
            /* In JPX, the headers after the first codestream belong to later ones. */
            bool describes = open[depth].describes_picture && !is_type(&box, "asoc") &&
                             !is_type(&box, "uinf") &&
                             (!boxes->codestream_start || depth || is_type(&box, "jp2h"));
            depth++;
            open[depth].end = offset, open[depth].describes_picture = describes;
            offset = box.offset;
        }
    }
    return JET2K_OK;
}

jet2k_status jk_read_boxes(Boxes *boxes, Reader *reader, const Limits *limits, jet2k_report *report)
{
    static const char signature[sizeof JP2_SIGNATURE - 1] = JP2_SIGNATURE;
    static const uint8_t bare[] = {0xFF, MARKER_SOC & 0xFF, 0xFF, MARKER_SIZ & 0xFF};
    uint64_t size = reader->source->size;
    *boxes = (Boxes){.arena = {reader->memory}, .codestream_end = size};
    PEEK(start, reader, 0, MIN(size, sizeof signature), report);
    if (!memcmp(start, bare, MIN(size, sizeof bare))) return JET2K_OK;
    REQUIRE(!memcmp(start, signature, MIN(size, sizeof signature)), report, JET2K_ERROR_FORMAT,
            "not a JPEG 2000 or JPEG file: it starts with none of their signatures");
    boxes->container = JET2K_CONTAINER_JP2;
    TRY(walk(boxes, reader, limits, report));
    complete_mapping(boxes, report);
    for (size_t i = 0; i < boxes->list.count && !boxes->codestream_start; i++)
        REQUIRE(
            !is_type(&boxes->list.items[i], "ftbl"), report, JET2K_ERROR_UNSUPPORTED,
            "the file uses a fragmented codestream (ftbl), a JPEG 2000 Part 2 tool that is not supported");
    REQUIRE_VALID(boxes->codestream_start, report,
                  "the file is cut short or damaged before its codestream box");
    return JET2K_OK;
}

void jk_boxes_free(Boxes *boxes)
{
    jk_release(boxes->arena.memory, boxes->list.items);
    jk_arena_free(&boxes->arena);
}
