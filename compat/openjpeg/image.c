/* Programs also build and take apart these structs by hand, so all their memory is that of malloc. */
#include "image.h"

void *opj_image_data_alloc(OPJ_SIZE_T size)
{
    enum { ALIGNMENT = 64 };
    void *data;
    return size && !posix_memalign(&data, ALIGNMENT, size) ? data : NULL;
}

void opj_image_data_free(void *ptr) { free(ptr); }

opj_image_t *opj_image_tile_create(OPJ_UINT32 numcmpts, opj_image_cmptparm_t *cmptparms,
                                   OPJ_COLOR_SPACE clrspc)
{
    opj_image_t *image = malloc(sizeof *image);
    opj_image_comp_t *components = image ? calloc(numcmpts, sizeof *components) : NULL;
    if (!components) return free(image), NULL;
    *image = (opj_image_t){.numcomps = numcmpts, .color_space = clrspc, .comps = components};
    for (const opj_image_cmptparm_t *c = cmptparms; c < cmptparms + numcmpts; c++)
        *components++ = (opj_image_comp_t){c->dx, c->dy, c->w, c->h, c->x0, c->y0, c->prec, .sgnd = c->sgnd};
    return image;
}

opj_image_t *opj_image_create(OPJ_UINT32 numcmpts, opj_image_cmptparm_t *cmptparms, OPJ_COLOR_SPACE clrspc)
{
    opj_image_t *image = opj_image_tile_create(numcmpts, cmptparms, clrspc);
    for (uint32_t c = 0; image && c < numcmpts; c++) {
        opj_image_comp_t *component = &image->comps[c];
        /* calloc touches no page, and Pillow never uses these planes. */
        component->data = calloc(MAX(sample_count(component), 1), sizeof *component->data);
        if (!component->data) return opj_image_destroy(image), NULL;
    }
    return image;
}

void free_samples(opj_image_t *image)
{
    for (uint32_t c = 0; image->comps && c < image->numcomps; c++)
        free(image->comps[c].data), image->comps[c].data = NULL;
}

void opj_image_destroy(opj_image_t *image)
{
    if (!image) return;
    free_samples(image);
    free(image->comps), free(image->icc_profile_buf), free(image);
}

jet2k_sample_type common_packed_type(const jet2k_channel *channels, uint32_t count)
{
    jet2k_sample_type type = packed_type(channels->bits, channels->is_signed);
    for (const jet2k_channel *c = channels; c < channels + count; c++)
        if (packed_type(c->bits, c->is_signed) != type) return JET2K_SAMPLE_I32;
    return type;
}

uint64_t packed_tile_size(const jet2k_channel *channels, uint32_t count, Area tile, uint32_t reduce)
{
    uint64_t size = 0;
    for (const jet2k_channel *c = channels; c < channels + count; c++)
        size += MIN(samples_in(c, tile, reduce), UINT32_MAX + 1ull) * packed_size(c);
    return size;
}
