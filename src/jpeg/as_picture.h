/* A JPEG file's own planes, colour and metadata, as a picture for the encoder. */
#ifndef JK_JPEG_AS_PICTURE_H
#define JK_JPEG_AS_PICTURE_H

#include "format/file.h"
#include "plan/surface.h"

/* Fills in the item's picture and options, which point into the file and the arena. The report gets warnings
 * of what the format cannot hold. */
jet2k_status jk_describe_jpeg_picture(jet2k_encode_item *item, const File *file,
                                      const jet2k_recode_options *options, Arena *arena,
                                      jet2k_report *report);

/* Adobe's CMYK is stored as light, and JPEG 2000's as ink. YCCK is left to the boxes. */
static inline bool needs_inverting(const File *file) { return file->jpeg->inverted && !file->jpeg->ycck; }

/* For whole samples of a plane of such a file. */
void jk_invert_jpeg_samples(const File *file, void *samples, size_t size);

#endif
