#include "picture/format.h"

#include <strings.h>

#define HOLDS_ANY_PIXEL (HOLDS_ANY_SAMPLE | HOLDS_CMYK | HOLDS_LAB | HOLDS_PREMULTIPLIED)

enum { GRAY = 1 << 1, GRAY_ALPHA = 1 << 2, RGB = 1 << 3, RGB_ALPHA = 1 << 4 };

static const Format formats[] = {
    {"PNG", ".png", NULL, HOLDS_METADATA, GRAY | GRAY_ALPHA | RGB | RGB_ALPHA, write_png},
    {"TIFF", ".tif", ".tiff", HOLDS_ANY_PIXEL | HOLDS_METADATA | HOLDS_GEOREFERENCING | MUST_SEEK, 0,
     write_tiff},
    {"PGM", ".pgm", NULL, 0, GRAY, write_pnm},
    {"PPM", ".ppm", NULL, 0, RGB, write_pnm},
    {"PNM", ".pnm", NULL, 0, GRAY | RGB, write_pnm},
    {"PAM", ".pam", NULL, HOLDS_CMYK, 0, write_pam},
    {"PGX", ".pgx", NULL, HOLDS_ANY_PIXEL | FILE_PER_COMPONENT, 0, write_pgx},
    {"raw", ".raw", NULL, HOLDS_ANY_PIXEL, 0, write_raw},
};

const Format *format_named(const char *name)
{
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (strcasecmp(name, format->extension + 1) == 0 ||
            (format->other_extension && strcasecmp(name, format->other_extension + 1) == 0))
            return format;
    return NULL;
}

bool format_check(const Format *format, const Picture *picture)
{
    const jet2k_shape *shape = &picture->shape;
    if (!(format->traits & HOLDS_ANY_SAMPLE) && (shape->is_signed || shape->bits > 16))
        return job_fail(picture->job,
                        "%s cannot hold %s%u-bit samples: write TIFF, or use --srgb for viewing",
                        format->name, shape->is_signed ? "signed " : "", shape->bits);
    if (!format_holds_channels(format, shape->channel_count))
        return job_fail(picture->job,
                        "%s cannot hold %u channels%s: write %sPAM or TIFF, or choose with --components",
                        format->name, shape->channel_count, shape->has_alpha ? " (one is alpha)" : "",
                        shape->channel_count <= 4 ? "PNG, " : "");
    return true;
}
