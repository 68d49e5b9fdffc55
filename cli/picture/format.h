/* The picture formats, and what each can hold. */
#ifndef CLI_FORMAT_H
#define CLI_FORMAT_H

#include "app/output.h"
#include "picture/picture.h"

typedef enum Trait {
    HOLDS_METADATA = 1 << 0, /* an ICC profile, a resolution and XMP */
    HOLDS_GEOREFERENCING = 1 << 1,
    HOLDS_ANY_SAMPLE = 1 << 2, /* signed, or deeper than 16 bits */
    HOLDS_CMYK = 1 << 3,
    HOLDS_LAB = 1 << 4,
    HOLDS_PREMULTIPLIED = 1 << 5,
    MUST_SEEK = 1 << 6,
    FILE_PER_COMPONENT = 1 << 7,
} Trait;

typedef struct Format {
    const char *name;
    const char *extension, *other_extension;
    unsigned traits;
    unsigned channel_counts; /* bit n is set if it holds n channels; 0: any number */
    /* `outputs` has one for each channel if FILE_PER_COMPONENT, else one. */
    bool (*write)(const Picture *picture, Output *outputs);
} Format;

/* From the extension without its dot, in any letter case. NULL if there is none such. */
const Format *format_named(const char *name);
#define FORMAT_NAMES "png, tif, pgm, ppm, pnm, pam, pgx or raw"

static inline bool format_holds_channels(const Format *format, uint32_t count)
{
    return !format->channel_counts || (count < 32 && format->channel_counts >> count & 1);
}

/* Fails the job, and suggests what to do, if the format would lose samples. */
bool format_check(const Format *format, const Picture *picture);

bool write_png(const Picture *picture, Output *output);
bool write_tiff(const Picture *picture, Output *output);
bool write_pnm(const Picture *picture, Output *output);
bool write_pam(const Picture *picture, Output *output);
bool write_pgx(const Picture *picture, Output *outputs);
bool write_raw(const Picture *picture, Output *output);

#endif
