/* libtiff on a stdio stream, with its errors kept rather than printed. */
#ifndef CLI_TIFF_FILE_H
#define CLI_TIFF_FILE_H

#include "picture/picture.h"
#include "picture/tiff_library.h"

#include <stdio.h>

typedef struct TiffFile {
    Job *job;
    FILE *file;
    int write_error;   /* the first errno */
    char message[160]; /* libtiff's first error */
    char warning[160]; /* and its first warning */
} TiffFile;

/* Loads libtiff too. Closing the TIFF leaves the stream open. */
TIFF *tiff_open(TiffFile *file, const char *mode);

/* Copies the tags of the picture's GeoJP2 box. False if it has none. */
bool tiff_set_georeferencing(Job *job, TIFF *tiff, const Metadata *metadata);
/* The contents of a GeoJP2 box with the file's GeoTIFF tags; empty if it has none. */
Bytes tiff_get_georeferencing(Job *job, TIFF *tiff);

#endif
