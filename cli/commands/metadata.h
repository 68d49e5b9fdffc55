/* What a JPEG 2000 file says besides its samples, and how much of it reaches a picture format. */
#ifndef CLI_METADATA_H
#define CLI_METADATA_H

#include "picture/format.h"

/* Fills the picture's metadata so that it is true of the window asked for, and warns of whatever the format
 * cannot hold. The ICC profile is the exception, since a conversion may yet use it. */
void metadata_gather(Picture *picture, const Format *format, const jet2k_image *image,
                     const jet2k_decode_options *request);

/* A bare codestream that is subsampled as YCbCr would be. */
bool has_unmarked_chroma(const jet2k_info *info);

/* The other way: what jet2k_picture takes as boxes. */
typedef struct Boxes {
    jet2k_metadata items[2];
    uint32_t count;
} Boxes;

Boxes boxes_of(const Metadata *metadata);
void boxes_free(Boxes *boxes);
void warn_of_bare_codestream(const Job *job, const jet2k_shape *shape, const Metadata *metadata);

/* The same for a file that is recoded. */
void warn_of_unwrapping(Job *job, jet2k_image *image);

#endif
