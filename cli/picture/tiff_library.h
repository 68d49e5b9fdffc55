/* libtiff is loaded when a file first needs it: with the libraries behind it, it takes longer to load than a
 * small picture takes to code. */
#ifndef CLI_TIFF_LIBRARY_H
#define CLI_TIFF_LIBRARY_H

#include "app/job.h"

#include <tiffio.h>

/* clang-format off */
#define LIBTIFF_CALLS(X) \
    X(ClientOpen) X(Close) X(ComputeStrip) X(FieldReadCount) X(FindField) X(Flush) X(GetField) \
    X(GetFieldDefaulted) X(GetTagListCount) X(GetTagListEntry) X(IsCODECConfigured) X(IsTiled) \
    X(LastDirectory) X(MergeFieldInfo) X(RGBAImageBegin) X(RGBAImageEnd) X(RGBAImageGet) X(ReadDirectory) \
    X(ReadEncodedStrip) X(ReadScanline) X(ReadTile) X(SetDirectory) X(SetErrorHandler) X(SetErrorHandlerExt) \
    X(SetField) X(SetWarningHandler) X(SetWarningHandlerExt) X(StripSize) X(SwabArrayOfTriples) \
    X(TileRowSize) X(WriteRawStrip)
/* clang-format on */

/* libtiff.Close is TIFFClose, and so on. */
typedef struct TiffLibrary {
#define DECLARE(name) __typeof__(TIFF##name) *(name);
    LIBTIFF_CALLS(DECLARE)
#undef DECLARE
} TiffLibrary;

extern TiffLibrary libtiff;

/* Fills `libtiff`, or fails the job. */
bool load_libtiff(Job *job);

#endif
