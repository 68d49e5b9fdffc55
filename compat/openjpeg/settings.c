#include "settings.h"

#include <math.h>

/* ---- The picture */

static bool describe_colour(Settings *settings, const Codec *codec, const opj_image_t *image)
{
    jet2k_picture *picture = &settings->picture;
    uint32_t colours = 3;
    switch (image->color_space) {
    case OPJ_CLRSPC_GRAY: picture->colour = JET2K_COLOUR_GRAY, colours = 1; break;
    case OPJ_CLRSPC_SRGB: picture->colour = JET2K_COLOUR_RGB; break;
    case OPJ_CLRSPC_SYCC: picture->colour = JET2K_COLOUR_YCBCR; break;
    case OPJ_CLRSPC_CMYK: picture->colour = JET2K_COLOUR_CMYK, colours = 4; break;
    case OPJ_CLRSPC_EYCC: return FAIL(codec, "the colour space e-sYCC cannot be written");
    default: colours = image->numcomps == 3 || image->numcomps == 4 ? 3 : 1;
    }
    for (uint32_t c = 0; c < image->numcomps; c++)
        if (image->comps[c].alpha && c == colours)
            picture->has_alpha = true, picture->premultiplied = image->comps[c].alpha == 2;
        else if (image->comps[c].alpha)
            tell(&codec->on_warning, "component %u does not follow the colours, so it is not marked as alpha",
                 c);
    picture->plain_jp2 = true;
    if (!image->icc_profile_len) return true;
    REQUIRE(settings->icc_profile = malloc(image->icc_profile_len), codec, "there is not enough memory");
    picture->icc_profile = memcpy(settings->icc_profile, image->icc_profile_buf, image->icc_profile_len);
    picture->icc_profile_size = image->icc_profile_len;
    return true;
}

static bool describe_picture(Settings *settings, const Codec *codec, const opj_image_t *image)
{
    REQUIRE(image->numcomps && image->x0 < image->x1 && image->y0 < image->y1, codec,
            "the image has no components or no area");
    settings->channels = calloc(image->numcomps, sizeof *settings->channels);
    REQUIRE(settings->channels, codec, "there is not enough memory");
    for (uint32_t i = 0; i < image->numcomps; i++) {
        const opj_image_comp_t *c = &image->comps[i];
        REQUIRE(c->dx && c->dy && c->dx <= UINT8_MAX && c->dy <= UINT8_MAX, codec,
                "component %u has the subsampling %ux%u; 1 to 255 are allowed", i, c->dx, c->dy);
        REQUIRE(c->prec && c->prec <= 31, codec, "component %u has %u bits; 1 to 31 are supported", i,
                c->prec);
        settings->channels[i] = (jet2k_channel){samples_between(image->x0, image->x1, c->dx, 0),
                                                samples_between(image->y0, image->y1, c->dy, 0),
                                                (uint8_t)c->prec,
                                                c->sgnd,
                                                (uint8_t)c->dx,
                                                (uint8_t)c->dy};
    }
    settings->picture =
        (jet2k_picture){image->x1 - image->x0,          image->y1 - image->y0, image->numcomps,
                        .channels = settings->channels, .origin_x = image->x0, .origin_y = image->y0};
    return !codec->has_boxes || describe_colour(settings, codec, image);
}

/* ---- Layers */

/* A rate compares with components that are all like the first, and a ratio with those that there are. */
static double ratio_for_rate(const jet2k_picture *picture, double rate)
{
    const jet2k_channel *first = picture->channels;
    double bits = 0;
    for (const jet2k_channel *c = first; c < first + picture->channel_count; c++)
        bits += (double)c->width * c->height * c->bits;
    return rate * bits / ((double)first->width * first->height * first->bits * picture->channel_count);
}

static void choose_rates(Settings *settings, const opj_cparameters_t *p)
{
    /* As OpenJPEG, a rate that leaves no room beside the headers still gives a file. */
    enum { LEAST_BYTES_A_TILE = 30 };
    const jet2k_picture *picture = &settings->picture;
    const jet2k_channel *first = picture->channels;
    jet2k_encode_options *o = &settings->options;
    const uint32_t last = o->layers - 1;
    const double raw_size = (double)first->width * first->height * first->bits * picture->channel_count / 8;
    const double least_rate = p->max_cs_size > 0 ? raw_size / p->max_cs_size : 0;
    const double rate = MAX(p->tcp_rates[last] > 1 ? p->tcp_rates[last] : 0, least_rate);
    if (rate > 0) o->size = (uint64_t)MAX(raw_size / rate, 1);
    if (rate > least_rate)
        o->least_data =
            LEAST_BYTES_A_TILE * (!o->tile.width ? 1
                                                 : divide_up(picture->width, o->tile.width) *
                                                       divide_up(picture->height, o->tile.height));
    /* Layers whose rate the cap overtakes, or that have none, stay just below the next. */
    double next = o->size ? raw_size / (double)o->size : 1e-3;
    for (uint32_t i = last; i--;) {
        next = MAX(p->tcp_rates[i] > 1 ? p->tcp_rates[i] : 0, next * (1 + 1e-9));
        settings->layer_goals[i] = ratio_for_rate(picture, next);
    }
    o->layer_ratios = settings->layer_goals;
}

static bool choose_layers(Settings *settings, const Codec *codec, const opj_cparameters_t *p)
{
    jet2k_encode_options *o = &settings->options;
    REQUIRE(p->tcp_numlayers >= 0 && p->tcp_numlayers <= MOST_LAYERS, codec, "%d layers are not from 1 to %d",
            p->tcp_numlayers, MOST_LAYERS);
    o->layers = (uint32_t)MAX(p->tcp_numlayers, 1);
    if (p->cp_fixed_quality && p->tcp_numlayers) {
        REQUIRE(p->max_cs_size <= 0, codec, "PSNRs cannot be combined with max_cs_size");
        for (uint32_t i = 0; i < o->layers; i++) settings->layer_goals[i] = p->tcp_distoratio[i];
        o->layer_psnrs = settings->layer_goals, o->psnr = MAX(settings->layer_goals[o->layers - 1], 0);
    } else {
        choose_rates(settings, p);
    }
    o->reversible = !p->irreversible;
    if (o->reversible || o->psnr > 0) return true;
    /* The 9/7 with all its passes has a step of one sample level, however much a rate allows. */
    int bits = 1;
    for (uint32_t c = 0; c < settings->picture.channel_count; c++)
        bits = MAX(bits, settings->channels[c].bits);
    *(o->size ? &o->finest_qstep : &o->qstep) = ldexp(1, -MIN(bits, 24));
    return true;
}

/* ---- Structure */

static uint32_t precinct_side(int given, uint32_t halvings)
{
    uint32_t side = given > 0 && halvings < 31 ? (uint32_t)given >> halvings : 0;
    return side < 2 ? 2 : 1u << (31 - __builtin_clz(side));
}

/* Past those that are given, each resolution has half the size of the one before. */
static void choose_precincts(Settings *settings, const opj_cparameters_t *p)
{
    enum { LARGEST = 1 << 15 };
    jet2k_encode_options *o = &settings->options;
    o->precincts = settings->precincts, o->precinct_count = o->levels + 1;
    for (uint32_t r = 0; r <= o->levels; r++) {
        uint32_t given = MIN(r, (uint32_t)p->res_spec - 1);
        settings->precincts[r] = p->csty & HAS_PRECINCTS && p->res_spec > 0
                                     ? (jet2k_size){precinct_side(p->prcw_init[given], r - given),
                                                    precinct_side(p->prch_init[given], r - given)}
                                     : (jet2k_size){LARGEST, LARGEST};
    }
}

/* A tile-part ends where the flag's letter changes, or one that is outside it in the progression. */
static bool choose_tile_parts(jet2k_encode_options *o, const Codec *codec, char flag)
{
    static const char orders[][4] = {"LRC", "RLC", "RCL", "CRL", "CRL"};
    for (const char *letter = orders[o->progression]; *letter; letter++) {
        o->tile_parts |= *letter == 'R'   ? JET2K_BY_RESOLUTION
                         : *letter == 'C' ? JET2K_BY_COMPONENT
                                          : JET2K_BY_LAYER;
        if (*letter == flag) return true;
    }
    return FAIL(codec, "tile-parts can be divided only by R, L or C");
}

static void choose_transform(Settings *settings, const Codec *codec, bool wanted)
{
    const jet2k_channel *c = settings->channels;
    bool possible = settings->picture.channel_count >= 3;
    for (int i = 1; i < 3 && possible; i++)
        possible = c[i].step_x == c->step_x && c[i].step_y == c->step_y && c[i].bits == c->bits;
    if (wanted && !possible && settings->picture.channel_count >= 3)
        tell(&codec->on_warning,
             "the first three components differ in size or depth, so they are not transformed");
    settings->options.component_transform = wanted && possible ? JET2K_ON : JET2K_OFF;
}

static bool choose_structure(Settings *settings, const Codec *codec, const opj_cparameters_t *p)
{
    jet2k_encode_options *o = &settings->options;
    REQUIRE(!p->numpocs, codec, "progression order changes (POC) are not supported");
    REQUIRE(p->prog_order >= OPJ_LRCP && p->prog_order <= OPJ_CPRL, codec, "unknown progression %d",
            p->prog_order);
    REQUIRE(p->cp_tx0 >= 0 && p->cp_ty0 >= 0 && (!p->tile_size_on || (p->cp_tdx > 0 && p->cp_tdy > 0)), codec,
            "the tiles have a negative origin or no size");
    o->tile_origin_x = (uint32_t)p->cp_tx0, o->tile_origin_y = (uint32_t)p->cp_ty0;
    if (p->tile_size_on) o->tile = (jet2k_size){(uint32_t)p->cp_tdx, (uint32_t)p->cp_tdy};
    o->block = (jet2k_size){(uint32_t)p->cblockw_init, (uint32_t)p->cblockh_init};
    o->block_style = (uint32_t)p->mode;
    o->has_progression = true, o->progression = (jet2k_progression)p->prog_order;
    o->start_of_packet_markers = p->csty & HAS_SOP, o->end_of_header_markers = p->csty & HAS_EPH;
    o->tile_part_lengths = JET2K_OFF;
    choose_precincts(settings, p);
    choose_transform(settings, codec, p->tcp_mct);
    return !p->tp_on || choose_tile_parts(o, codec, p->tp_flag);
}

/* ---- Profiles */

/* The older members count only where `rsiz` is not set. */
static uint32_t profile_of(const opj_cparameters_t *p)
{
    if (p->rsiz) return p->rsiz;
    if (p->cp_cinema) return p->cp_cinema == OPJ_CINEMA4K_24 ? OPJ_PROFILE_CINEMA_4K : OPJ_PROFILE_CINEMA_2K;
    return p->cp_rsiz;
}

/* As in OpenJPEG, the profile overrides the parameters that it fixes. */
static bool choose_cinema(jet2k_encode_options *o, const Codec *codec, const opj_cparameters_t *p, bool is_4k)
{
    const bool is_fast =
        p->max_comp_size == OPJ_CINEMA_48_COMP || (!p->rsiz && p->cp_cinema == OPJ_CINEMA2K_48);
    REQUIRE(is_fast || p->max_comp_size <= 0 || p->max_comp_size >= OPJ_CINEMA_24_COMP, codec,
            "max_comp_size can only be that of 24 or of 48 frames a second");
    const int cap = is_fast ? OPJ_CINEMA_48_CS : OPJ_CINEMA_24_CS;
    o->preset = is_4k ? JET2K_PRESET_CINEMA_4K : JET2K_PRESET_CINEMA_2K;
    o->frame_rate = is_fast ? 48 : 24;
    o->size = (uint64_t)(p->max_cs_size > 0 ? MIN(p->max_cs_size, cap) : cap);
    o->levels = MIN(MAX(o->levels, 1), 5u + is_4k);
    return true;
}

bool choose_settings(Settings *settings, const Codec *codec, const opj_cparameters_t *p,
                     const opj_image_t *image)
{
    const uint32_t profile = profile_of(p);
    REQUIRE(p->numresolution >= 1 && p->numresolution <= OPJ_J2K_MAXRLVLS, codec,
            "%d resolutions are not from 1 to 33", p->numresolution);
    REQUIRE(p->tcp_mct != CUSTOM_TRANSFORM && !p->mct_data, codec,
            "a custom component transform is not supported");
    REQUIRE(!p->cp_fixed_alloc, codec, "layers by a fixed matrix (cp_fixed_alloc) are not supported");
    REQUIRE(p->roi_compno < 0 || !p->roi_shift, codec, "a shift of a whole component (ROI) is not supported");
    REQUIRE(!p->jpip_on, codec, "JPIP index boxes are not supported");
    REQUIRE(profile <= OPJ_PROFILE_CINEMA_4K, codec,
            "the profile %#x is not supported; Profile-0, Profile-1 and 2K and 4K cinema are", profile);
    if (!describe_picture(settings, codec, image)) return false;
    REQUIRE(!p->cp_comment || (settings->comment = strdup(p->cp_comment)), codec,
            "there is not enough memory");
    settings->options = (jet2k_encode_options){codec->has_boxes ? JET2K_FORMAT_JP2 : JET2K_FORMAT_J2K,
                                               .has_levels = true, .levels = (uint32_t)p->numresolution - 1,
                                               .packet_lengths = JET2K_OFF, .comment = settings->comment};
    if (OPJ_IS_CINEMA(profile))
        return choose_cinema(&settings->options, codec, p, profile == OPJ_PROFILE_CINEMA_4K);
    REQUIRE(p->max_comp_size <= 0, codec, "max_comp_size needs a cinema profile");
    settings->options.profile = (uint8_t)profile;
    return choose_structure(settings, codec, p) && choose_layers(settings, codec, p);
}

void free_settings(Settings *settings)
{
    free(settings->channels), free(settings->icc_profile), free(settings->comment);
    *settings = (Settings){0};
}

bool add_extra_option(Settings *settings, const Codec *codec, const char *option)
{
    jet2k_encode_options *o = &settings->options;
    char digit, rest;
    if (!strcmp(option, "PLT=YES") || !strcmp(option, "PLT=NO"))
        o->packet_lengths = option[4] == 'Y' ? JET2K_ON : JET2K_OFF;
    else if (!strcmp(option, "TLM=YES") || !strcmp(option, "TLM=NO"))
        o->tile_part_lengths = option[4] == 'Y' || o->preset ? JET2K_ON : JET2K_OFF;
    else if (sscanf(option, "GUARD_BITS=%c%c", &digit, &rest) == 1 && digit >= '1' && digit <= '7')
        o->guard_bits = (uint8_t)(digit - '0');
    else
        return FAIL(codec, "the option %.60s is not PLT=YES/NO, TLM=YES/NO or GUARD_BITS=1 to 7", option);
    return true;
}
