/* Writing the boxes that come before a codestream. */
#ifndef JK_BOX_WRITER_H
#define JK_BOX_WRITER_H

#include "format/codestream.h"
#include "format/writer.h"

/* The last is JPX that JP2's readers can show as well. */
typedef enum { BRAND_JPH, BRAND_JP2, BRAND_JPX, BRAND_JPX_AND_JP2 } Brand;

enum { ACCURATE_COLOUR = 1 };   /* in a colour box of JPX */
enum { PART_1_CODESTREAM = 5 }; /* in the reader requirements */

/* All of them. `picture->colour` is set, if only by a guess. */
void jk_write_boxes(const Codestream *codestream, const jet2k_picture *picture, bool guessed_colour,
                    Writer *writer);

/* The signature, the file type, and for JPX the reader requirements. */
void jk_write_opening(Brand brand, Writer *writer);
void jk_write_colour_box(const jet2k_picture *picture, Brand brand, Writer *writer);
void jk_write_box_header(Writer *writer, const char *type, uint64_t contents_size);
/* The contents of a capture or display resolution box. */
void jk_write_resolution(Writer *writer, double pixels_per_metre_x, double pixels_per_metre_y);

/* JP2 takes only gray and three-primary profiles of input and display devices, without lookup tables. */
bool jk_is_restricted_profile(const uint8_t *profile, size_t size);

#endif
