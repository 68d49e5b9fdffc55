/* What a JPEG file holds besides its picture and the metadata that JPEG 2000 has a place for. */
#ifndef JK_JPEG_REMNANTS_H
#define JK_JPEG_REMNANTS_H

#include "format/file.h"

/* Whether the result already has all that this application segment or comment of the header says. `listed` is
 * NULL for a comment. */
typedef bool JpegSegmentTest(const void *user, const jet2k_box *listed, Segment contents);

/* Makes a UUID box of the other such segments, whole and in their order, and then of the end marker if bytes
 * follow it, with those bytes. Without any, the box is left as it is. */
jet2k_status jk_gather_jpeg_remnants(jet2k_metadata *box, const File *file, JpegSegmentTest *is_kept,
                                     const void *user, Arena *arena, jet2k_report *report);

#endif
