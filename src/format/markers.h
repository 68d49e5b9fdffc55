/* Marker codes, and reading the segment that follows one. */
#ifndef JK_MARKERS_H
#define JK_MARKERS_H

#include "base/source.h"

enum {
    MARKER_SOC = 0xFF4F,
    MARKER_CAP = 0xFF50,
    MARKER_SIZ = 0xFF51,
    MARKER_COD = 0xFF52,
    MARKER_COC = 0xFF53,
    MARKER_TLM = 0xFF55,
    MARKER_PLT = 0xFF58,
    MARKER_QCD = 0xFF5C,
    MARKER_QCC = 0xFF5D,
    MARKER_RGN = 0xFF5E,
    MARKER_POC = 0xFF5F,
    MARKER_PPM = 0xFF60,
    MARKER_PPT = 0xFF61,
    MARKER_CRG = 0xFF63,
    MARKER_COM = 0xFF64,
    MARKER_SOT = 0xFF90,
    MARKER_SOP = 0xFF91,
    MARKER_EPH = 0xFF92,
    MARKER_SOD = 0xFF93,
    MARKER_EOC = 0xFFD9,
};

/* Rsiz's sign of a CAP marker; Part 15 in that marker, and the flags of its field. */
enum { HAS_CAP = 0x4000, CAP_PART_15 = 1 << 17 };
enum {
    CAP_MIXED = 1 << 15,
    CAP_SEVERAL_SETS = 1 << 13,
    CAP_REGION = 1 << 12,
    CAP_HETEROGENEOUS = 1 << 11,
    CAP_IRREVERSIBLE = 1 << 5,
};

enum { SOT_SIZE = 12, SOP_SIZE = 6, EPH_SIZE = 2 };

/* A marker and its contents. Reading past their end gives zeros and sets `overrun`, which stays set, so that
 * a parser checks once. */
typedef struct Segment {
    uint32_t marker;
    const uint8_t *next;
    size_t left;
    bool overrun;
} Segment;

/* A big-endian number of up to four bytes. */
static inline uint32_t take(Segment *segment, size_t bytes)
{
    uint32_t value = 0;
    if (bytes > segment->left) segment->overrun = true, segment->left = bytes = 0;
    for (; bytes; bytes--, segment->left--) value = value << 8 | *segment->next++;
    return value;
}

/* Reads the header's marker at *offset and moves past its segment, or stays there at the `last` marker. The
 * contents are valid until the reader's next use. Part 2 markers are refused by name. */
jet2k_status jk_read_segment(Reader *reader, uint64_t *offset, uint64_t end, uint32_t last, Segment *segment,
                             jet2k_report *report);

/* Segments that decoding has no use for, and recoding hands on. Zeroed, there are none. */
typedef struct Notes {
    struct Note *first, *last;
} Notes;

typedef struct Note {
    struct Note *next;
    uint32_t marker, size;
    uint8_t bytes[];
} Note;

jet2k_status jk_add_note(Notes *notes, const Segment *segment, Arena *arena, jet2k_report *report);

static inline Segment note_segment(const Note *note)
{
    return (Segment){note->marker, note->bytes, .left = note->size};
}

/* The PPM, PPT, TLM or PLT segments of one header, each of which starts with its index. */
typedef struct Series {
    struct SeriesPart *first, *last;
    size_t count, size;
} Series;

jet2k_status jk_series_add(Series *series, Segment *segment, Arena *arena, jet2k_report *report);

/* Gives the next part's contents, in the order of the indices. *cursor starts as `first`. */
bool jk_series_next(const struct SeriesPart **cursor, Segment *contents);

/* Appends all the contents. */
jet2k_status jk_series_join(const Series *series, Bytes *to, Memory *memory, jet2k_report *report);

#endif
