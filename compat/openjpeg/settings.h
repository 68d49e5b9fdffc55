/* From OpenJPEG's image and parameters to a picture and options. */
#ifndef DROPIN_SETTINGS_H
#define DROPIN_SETTINGS_H

#include "image.h"

enum { MOST_LAYERS = sizeof((opj_cparameters_t){0}.tcp_rates) / sizeof(float) };

enum { CUSTOM_TRANSFORM = 2 }; /* as tcp_mct */

static inline Area area_of_picture(const jet2k_picture *p)
{
    return (Area){p->origin_x, p->origin_y, p->origin_x + p->width, p->origin_y + p->height};
}

/* The first two point into the rest, so it must not move. */
typedef struct Settings {
    jet2k_picture picture;
    jet2k_encode_options options;
    jet2k_channel *channels;
    jet2k_size precincts[OPJ_J2K_MAXRLVLS];
    double layer_goals[MOST_LAYERS];
    void *icc_profile;
    char *comment;
} Settings;

/* Free them whether or not this succeeds. */
bool choose_settings(Settings *settings, const Codec *codec, const opj_cparameters_t *parameters,
                     const opj_image_t *image);
void free_settings(Settings *settings);

/* KEY=VALUE */
bool add_extra_option(Settings *settings, const Codec *codec, const char *option);

#endif
