/* The calls of libtiff: libtiff.Close is TIFFClose, and so on. tiff_open loads them. */
#ifndef CLI_TIFF_LIBRARY_H
#define CLI_TIFF_LIBRARY_H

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

#define DECLARE(name) __typeof__(TIFF##name) *(name);
extern struct TiffCalls {
    LIBTIFF_CALLS(DECLARE)
} libtiff;
#undef DECLARE

#endif
