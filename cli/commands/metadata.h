/* What a JPEG 2000 file says besides its samples, and how much of it reaches a picture format. */
#ifndef CLI_METADATA_H
#define CLI_METADATA_H

#include "app/input.h"
#include "picture/format.h"

/* Fills the picture's metadata so that it is true of the window asked for, and warns of whatever the format
 * cannot hold. The ICC profile is the exception, since a conversion may yet use it. */
void metadata_gather(Picture *picture, const Format *format, const Input *input, const jet2k_info *info,
                     const jet2k_decode_options *request);
void metadata_free(Metadata *metadata);

#endif
