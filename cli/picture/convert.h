/* Makes gray or RGB with straight alpha out of any picture. */
#ifndef CLI_CONVERT_H
#define CLI_CONVERT_H

#include "picture/picture.h"

typedef struct Target {
    uint32_t colour_channels; /* 3, or as many as the source has */
    uint32_t bits;            /* up to 16 */
    bool apply_profile;       /* gives sRGB, if the source has an ICC profile */
} Target;

enum { MAX_CONVERTED_CHANNELS = 5 }; /* CMYK and alpha */

typedef struct Conversion {
    Picture result;
    const Picture *source;
    jet2k_channel channels[MAX_CONVERTED_CHANNELS];
    void *transform;
    bool transform_is_direct; /* from the source's bytes to the result's */
} Conversion;

/* Fails the job if the picture has channels besides colour and alpha. */
bool conversion_check(Job *job, const jet2k_shape *shape);

/* Call conversion_close whatever the result. A Conversion must not move while it is open. */
bool conversion_open(Conversion *conversion, const Picture *source, Target target);
void conversion_close(Conversion *conversion);

#endif
