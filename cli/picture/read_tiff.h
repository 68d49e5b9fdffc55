/* What the tags of a TIFF file say, for reading its rows. */
#ifndef CLI_READ_TIFF_H
#define CLI_READ_TIFF_H

#include "picture/reader.h"
#include "picture/tiff_file.h"

typedef struct TiffPage {
    TIFF *tiff;
    uint16_t bits, samples_per_pixel, photometric; /* as libtiff delivers them */
    uint16_t *palette[3];
    unsigned palette_shift;
} TiffPage;

/* Chooses the page, and describes it in the reader. */
bool describe_tiff(Reader *reader, TiffPage *page);

#endif
