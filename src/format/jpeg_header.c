#include "format/jpeg_header.h"

/* The markers that only this file needs. */
enum {
    JPEG_TEM = 0x01,
    JPEG_SOF0 = 0xC0,
    JPEG_DHT = 0xC4,
    JPEG_JPG = 0xC8,
    JPEG_DAC = 0xCC,
    JPEG_RST0 = 0xD0,
    JPEG_SOI = 0xD8,
    JPEG_SOS = 0xDA,
    JPEG_DQT = 0xDB,
    JPEG_DRI = 0xDD,
    JPEG_DHP = 0xDE,
    JPEG_LS_FRAME = 0xF7,
    JPEG_LS_PARAMETERS = 0xF8,
};

/* The low bits of a frame's marker. */
enum { PROCESS_MASK = 3, PROCESS_PROGRESSIVE = 2, PROCESS_LOSSLESS = 3, DIFFERENTIAL = 4, ARITHMETIC = 8 };
enum { LARGEST_SAMPLING_FACTOR = 4, MOST_SEGMENTS = 1 << 16 };

static jet2k_status refuse_short_header(jet2k_report *report)
{
    return FAIL(report, JET2K_ERROR_DAMAGED, "the JPEG file is cut short before its first scan");
}

/* Moves past the next marker that has a segment. Any number of 0xFF may come before a marker. */
static jet2k_status find_marker(Reader *reader, uint64_t *offset, uint32_t *marker, jet2k_report *report)
{
    for (; *offset + 2 <= reader->source->size; ++*offset) {
        PEEK(bytes, reader, *offset, 2, report);
        *marker = bytes[1];
        if (bytes[0] == 0xFF && *marker > JPEG_TEM && *marker < 0xFF && (*marker & ~7u) != JPEG_RST0) {
            *offset += 2;
            return JET2K_OK;
        }
        if (bytes[0] == 0xFF) continue;
        report->warnings |= JET2K_WARNING_JPEG_MARKERS;
        const uint8_t *next = memchr(bytes, 0xFF, reader->end - *offset);
        *offset = (next ? *offset + (uint64_t)(next - bytes) : reader->end) - 1;
    }
    return refuse_short_header(report);
}

jet2k_status jk_read_jpeg_segment(Reader *reader, uint64_t *offset, Segment *segment, jet2k_report *report)
{
    uint32_t marker;
    TRY(find_marker(reader, offset, &marker, report));
    *segment = (Segment){.marker = marker};
    if (marker == JPEG_END) return JET2K_OK;
    REQUIRE_VALID(marker != JPEG_SOI, report, "the JPEG file has a second start marker (SOI)");
    if (*offset + 2 > reader->source->size) return refuse_short_header(report);
    PEEK(field, reader, *offset, 2, report);
    uint32_t length = load_be16(field);
    REQUIRE_VALID(length >= 2, report, "the JPEG marker 0xFF%02X has a length of %u", marker, length);
    if (*offset + length > reader->source->size) return refuse_short_header(report);
    PEEK(bytes, reader, *offset, length, report);
    *segment = (Segment){marker, bytes + 2, length - 2};
    *offset += length;
    return JET2K_OK;
}

static jet2k_status read_components(JpegHeader *header, Codestream *codestream, Segment *sof, uint8_t bits,
                                    jet2k_report *report)
{
    uint32_t count = codestream->parameters.component_count;
    uint32_t across[JPEG_MAX_COMPONENTS], down[JPEG_MAX_COMPONENTS], most_across = 1, most_down = 1;
    for (uint32_t c = 0; c < count; c++) {
        header->ids[c] = (uint8_t)take(sof, 1);
        uint32_t factors = take(sof, 2) >> 8;
        across[c] = factors >> 4, down[c] = factors & 15;
        REQUIRE_VALID(across[c] && down[c] && MAX(across[c], down[c]) <= LARGEST_SAMPLING_FACTOR, report,
                      "JPEG component %u has the sampling factors %ux%u", c, across[c], down[c]);
        most_across = MAX(most_across, across[c]), most_down = MAX(most_down, down[c]);
    }
    header->mcu_width = count > 1 ? 8 * most_across : 8, header->mcu_height = count > 1 ? 8 * most_down : 8;
    ARENA_NEW(codestream->components, &codestream->arena, count, report);
    for (uint32_t c = 0; c < count; c++) {
        REQUIRE(most_across % across[c] == 0 && most_down % down[c] == 0, report, JET2K_ERROR_UNSUPPORTED,
                "JPEG component %u is subsampled by a fraction, which is not supported", c);
        jet2k_channel *component = &codestream->components[c];
        *component = (jet2k_channel){.bits = bits, .step_x = most_across / across[c], most_down / down[c]};
        Rect rect = component_rect(codestream, c, codestream->canvas);
        component->width = (uint32_t)rect_width(rect), component->height = (uint32_t)rect_height(rect);
    }
    return JET2K_OK;
}

/* The DCT gives a half, a quarter and an eighth, as three levels of a wavelet would. */
static jet2k_status describe_as_one_tile(const JpegHeader *header, Codestream *codestream,
                                         jet2k_report *report)
{
    static const CodingStyle lossless = {.reversible = true}, dct = {.levels = JPEG_MOST_REDUCTIONS};
    Parameters *parameters = &codestream->parameters;
    codestream->tile_width = codestream->canvas.x1, codestream->tile_height = codestream->canvas.y1;
    codestream->tiles_across = codestream->tiles_down = parameters->layers = 1;
    ARENA_NEW(parameters->components, &codestream->arena, parameters->component_count, report);
    for (uint32_t c = 0; c < parameters->component_count; c++)
        parameters->components[c].style = header->lossless ? &lossless : &dct;
    return JET2K_OK;
}

static jet2k_status read_frame(JpegHeader *header, Codestream *codestream, Segment *sof, jet2k_report *report)
{
    REQUIRE_VALID(!codestream->components, report, "the JPEG file has a second frame header (SOF)");
    header->progressive = (sof->marker & PROCESS_MASK) == PROCESS_PROGRESSIVE;
    header->lossless = (sof->marker & PROCESS_MASK) == PROCESS_LOSSLESS;
    header->arithmetic = sof->marker & ARITHMETIC;
    uint32_t bits = take(sof, 1), height = take(sof, 2), width = take(sof, 2), count = take(sof, 1);
    REQUIRE_VALID(width && count && sof->left == 3 * count, report,
                  "the JPEG frame header (SOF) is malformed");
    REQUIRE_VALID(header->lossless ? bits >= 2 && bits <= 16 : bits == 8 || bits == 12, report,
                  "the JPEG frame header (SOF) declares samples of %u bits", bits);
    REQUIRE(height, report, JET2K_ERROR_UNSUPPORTED,
            "the JPEG file gives its height only after the first scan (DNL), which is not supported");
    REQUIRE(count <= JPEG_MAX_COMPONENTS, report, JET2K_ERROR_UNSUPPORTED,
            "the JPEG file has %u components, and at most %d are supported", count, JPEG_MAX_COMPONENTS);
    codestream->canvas = (Rect){0, 0, width, height};
    codestream->parameters.component_count = count;
    TRY(read_components(header, codestream, sof, (uint8_t)bits, report));
    return describe_as_one_tile(header, codestream, report);
}

static jet2k_status read_scan(JpegHeader *header, const Codestream *codestream, Segment *sos,
                              jet2k_report *report)
{
    REQUIRE_VALID(codestream->components, report, "the JPEG file has no frame header (SOF) before its scan");
    uint32_t count = take(sos, 1), all = codestream->parameters.component_count;
    REQUIRE_VALID(count && count <= all && sos->left == 2 * count + 3, report,
                  "the JPEG scan header (SOS) is malformed");
    header->several_scans = header->progressive || count < all;
    header->point_transform = sos->next[sos->left - 1] & 15;
    return JET2K_OK;
}

/* The tables are libjpeg's to check. */
static jet2k_status apply_segment(JpegHeader *header, Codestream *codestream, Segment *segment,
                                  jet2k_report *report)
{
    uint32_t marker = segment->marker;
    bool is_frame = (marker & ~15u) == JPEG_SOF0 && marker != JPEG_JPG;
    switch (marker) {
    case JPEG_DHT:
    case JPEG_DAC:
    case JPEG_DQT: return JET2K_OK;
    case JPEG_DRI: header->restart_interval = take(segment, 2); return JET2K_OK;
    case JPEG_END: return FAIL(report, JET2K_ERROR_DAMAGED, "the JPEG file ends before its first scan");
    case JPEG_SOS: return read_scan(header, codestream, segment, report);
    case JPEG_COMMENT:
        return jk_add_comment(codestream, (jet2k_comment){segment->next, (uint32_t)segment->left, true},
                              report);
    case JPEG_LS_FRAME:
    case JPEG_LS_PARAMETERS: return FAIL(report, JET2K_ERROR_UNSUPPORTED, "JPEG-LS is not supported");
    default:
        REQUIRE(marker != JPEG_DHP && !(is_frame && marker & DIFFERENTIAL), report, JET2K_ERROR_UNSUPPORTED,
                "hierarchical JPEG is not supported");
        REQUIRE_VALID(is_frame, report, "the JPEG header has the unknown marker 0xFF%02X", marker);
        return read_frame(header, codestream, segment, report);
    }
}

/* Tiles cut from a TIFF file may say nothing: only its tags knew. */
static jet2k_colour colour_of_three(const JpegHeader *header, const Boxes *boxes, const jet2k_channel *planes)
{
    if (jk_find_jpeg_segment(boxes, "JFIF")) return JET2K_COLOUR_YCBCR;
    if (header->adobe) return header->adobe == ADOBE_PLAIN ? JET2K_COLOUR_RGB : JET2K_COLOUR_YCBCR;
    if (header->lossless || !memcmp(header->ids, "RGB", 3)) return JET2K_COLOUR_RGB;
    bool usual = !memcmp(header->ids, "\1\2\3", 3) || !memcmp(header->ids, "YCc", 3) ||
                 jk_find_jpeg_segment(boxes, "Exif");
    bool subsampled = !same_sampling(planes, planes + 1) || !same_sampling(planes, planes + 2);
    return usual || subsampled ? JET2K_COLOUR_YCBCR : JET2K_COLOUR_UNKNOWN;
}

static void choose_colour(JpegHeader *header, Boxes *boxes, const Codestream *codestream,
                          jet2k_report *report)
{
    uint32_t count = codestream->parameters.component_count;
    boxes->colour = count == 1   ? JET2K_COLOUR_GRAY
                    : count == 3 ? colour_of_three(header, boxes, codestream->components)
                    : count == 4 ? JET2K_COLOUR_CMYK
                                 : JET2K_COLOUR_UNKNOWN;
    header->inverted = count == 4 && header->adobe;
    header->ycck = count == 4 && header->adobe > ADOBE_PLAIN;
    if (count >= 3 && header->adobe == ADOBE_UNKNOWN) report->warnings |= JET2K_WARNING_COLOUR_SPACE;
}

jet2k_status jk_read_jpeg_header(JpegHeader *header, Boxes *boxes, Codestream *codestream, Reader *reader,
                                 jet2k_report *report)
{
    uint64_t offset = 2, size = reader->source->size;
    *boxes = (Boxes){.arena = {reader->memory}, JET2K_CONTAINER_JPEG, .codestream_end = size};
    *codestream = (Codestream){reader->source, {reader->memory}, .end = size};
    Segment segment = {0};
    for (uint32_t count = 0; segment.marker != JPEG_SOS; count++) {
        REQUIRE(count < MOST_SEGMENTS, report, JET2K_ERROR_LIMIT,
                "the JPEG header has more than %d marker segments", MOST_SEGMENTS);
        TRY(jk_read_jpeg_segment(reader, &offset, &segment, report));
        TRY(is_jpeg_application(segment.marker)
                ? jk_read_jpeg_application(header, boxes, &segment, offset - segment.left, report)
                : apply_segment(header, codestream, &segment, report));
    }
    header->scan_start = offset;
    choose_colour(header, boxes, codestream, report);
    return jk_join_jpeg_profile(boxes, reader->source, report);
}
