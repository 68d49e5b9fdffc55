/* A GeoJP2 box is a tiny GeoTIFF file whose tags describe the JPEG 2000 picture. */
#include "picture/tiff_file.h"

#include <errno.h>

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIE_POINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_KEY_DIRECTORY = 34735,
    TAG_DOUBLE_PARAMETERS = 34736,
    TAG_ASCII_PARAMETERS = 34737,
};

#define FIELD(tag, type, name)                                                    \
    {                                                                             \
        tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, true, true, name \
    }
static const TIFFFieldInfo fields[] = {
    FIELD(TAG_PIXEL_SCALE, TIFF_DOUBLE, "ModelPixelScale"),
    FIELD(TAG_TIE_POINTS, TIFF_DOUBLE, "ModelTiepoint"),
    FIELD(TAG_TRANSFORMATION, TIFF_DOUBLE, "ModelTransformation"),
    FIELD(TAG_KEY_DIRECTORY, TIFF_SHORT, "GeoKeyDirectory"),
    FIELD(TAG_DOUBLE_PARAMETERS, TIFF_DOUBLE, "GeoDoubleParams"),
    FIELD(TAG_ASCII_PARAMETERS, TIFF_ASCII, "GeoASCIIParams"),
};

/* Returns how many values there are. libtiff gives a tag that it does not know whatever type the file says.
 */
static uint32_t get_values(TIFF *from, uint32_t tag, TIFFDataType type, void **values)
{
    const TIFFField *field = libtiff.FindField(from, tag, type);
    uint32_t count;
    bool found = field && libtiff.FieldReadCount(field) == TIFF_VARIABLE2 &&
                 libtiff.GetField(from, tag, &count, values);
    if (found && count && errno == ENOMEM) allocated(*values); /* libtiff does not tell of this one */
    return found && *values ? count : 0;
}

static bool copy_tags(TIFF *from, TIFF *to)
{
    allocated(libtiff.MergeFieldInfo(to, fields, COUNT_OF(fields)) == 0 ? to : NULL);
    bool copied = false;
    for (const TIFFFieldInfo *field = fields; field < fields + COUNT_OF(fields); field++) {
        void *values;
        uint32_t count = get_values(from, field->field_tag, field->field_type, &values);
        if (count) copied |= libtiff.SetField(to, field->field_tag, count, values) != 0;
    }
    return copied;
}

bool tiff_set_georeferencing(Job *job, TIFF *tiff, const Metadata *metadata)
{
    TiffFile file = {job, allocated(fmemopen(metadata->geotiff.data, metadata->geotiff.size, "rb"))};
    TIFF *box = tiff_open(&file, "r");
    bool copied = box && copy_tags(box, tiff);
    if (box) libtiff.Close(box);
    fclose(file.file);
    return copied;
}

/* A TIFF file needs a picture, so the box has one black pixel. */
static bool write_box(TIFF *from, TIFF *box)
{
    libtiff.SetField(box, TIFFTAG_IMAGEWIDTH, 1);
    libtiff.SetField(box, TIFFTAG_IMAGELENGTH, 1);
    libtiff.SetField(box, TIFFTAG_BITSPERSAMPLE, 8);
    libtiff.SetField(box, TIFFTAG_SAMPLESPERPIXEL, 1);
    libtiff.SetField(box, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    libtiff.SetField(box, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    return copy_tags(from, box) && libtiff.WriteRawStrip(box, 0, &(uint8_t){0}, 1) == 1 && libtiff.Flush(box);
}

Bytes tiff_get_georeferencing(Job *job, TIFF *tiff)
{
    enum { ROOM_FOR_DIRECTORY = 1024 };
    size_t count = 0;
    for (const TIFFFieldInfo *field = fields; field < fields + COUNT_OF(fields); field++)
        count += get_values(tiff, field->field_tag, field->field_type, &(void *){NULL});
    if (!count) return (Bytes){0};

    size_t capacity = count * sizeof(double) + ROOM_FOR_DIRECTORY;
    Bytes bytes = {.data = allocated(calloc(capacity, 1))};
    TiffFile file = {job, allocated(fmemopen(bytes.data, capacity, "w+b"))};
    TIFF *box = allocated(tiff_open(&file, "wl"));
    allocated(write_box(tiff, box) ? box : NULL); /* nothing else can make it fail */
    libtiff.Close(box);
    fseeko(file.file, 0, SEEK_END);
    bytes.size = (size_t)ftello(file.file);
    fclose(file.file);
    return bytes;
}
