/* What the main header says. */
#include "decoder.h"

static opj_tccp_info_t describe_coding(const Decoder *decoder, uint32_t component)
{
    enum { UNQUANTISED, DERIVED, EXPOUNDED };
    jet2k_coding c;
    jet2k_get_coding(decoder->input.image, component, &c, NULL);
    opj_tccp_info_t info = {.compno = component,
                            .csty = c.precincts ? HAS_PRECINCTS : 0,
                            .numresolutions = c.levels + 1u,
                            .cblkw = c.block_log2_width,
                            .cblkh = c.block_log2_height,
                            .cblksty = c.block_style,
                            .qmfbid = c.reversible,
                            .qntsty = c.derived_steps ? DERIVED
                                      : c.reversible  ? UNQUANTISED
                                                      : EXPOUNDED,
                            .numgbits = c.guard_bits,
                            .roishift = c.roi_shift};
    for (int band = 0; band <= (c.derived_steps ? 0 : 3 * c.levels); band++)
        info.stepsizes_mant[band] = c.step_mantissas[band],
        info.stepsizes_expn[band] = c.step_exponents[band];
    for (int r = 0; r <= c.levels; r++)
        info.prcw[r] = c.precinct_log2_width[r], info.prch[r] = c.precinct_log2_height[r];
    return info;
}

opj_codestream_info_v2_t *opj_get_cstr_info(opj_codec_t *p_codec)
{
    const Decoder *decoder = opened_decoder(p_codec, NULL);
    if (!decoder) return NULL;
    const jet2k_info *info = info_of(decoder);
    opj_codestream_info_v2_t *result = malloc(sizeof *result);
    opj_tccp_info_t *codings = result ? calloc(info->component_count, sizeof *codings) : NULL;
    if (!codings) return free(result), NULL;
    for (uint32_t c = 0; c < info->component_count; c++) codings[c] = describe_coding(decoder, c);
    const uint32_t style = info->precincts * HAS_PRECINCTS | info->start_of_packet_markers * HAS_SOP |
                           info->end_of_header_markers * HAS_EPH;
    *result = (opj_codestream_info_v2_t){
        info->tile_origin_x,
        info->tile_origin_y,
        info->tile_width,
        info->tile_height,
        info->tiles_across,
        info->tiles_down,
        info->component_count,
        {0, style, (OPJ_PROG_ORDER)info->progression, info->layers, info->component_transform, codings}};
    return result;
}

void opj_destroy_cstr_info(opj_codestream_info_v2_t **cstr_info)
{
    if (!cstr_info || !*cstr_info) return;
    free((*cstr_info)->m_default_tile_info.tccp_info);
    free(*cstr_info), *cstr_info = NULL;
}

void opj_dump_codec(opj_codec_t *p_codec, OPJ_INT32 info_flag, FILE *output_stream)
{
    const Decoder *decoder = opened_decoder(p_codec, NULL);
    if (!decoder) return;
    const jet2k_info *info = info_of(decoder);
    if (info_flag & OPJ_IMG_INFO)
        fprintf(output_stream, "%ux%u at %u,%u\n", info->width, info->height, info->origin_x, info->origin_y);
    if (info_flag & OPJ_J2K_MH_INFO)
        fprintf(output_stream, "%ux%u tiles of %ux%u, %u layers, progression %d\n", info->tiles_across,
                info->tiles_down, info->tile_width, info->tile_height, info->layers, info->progression);
    for (uint32_t c = 0; info_flag & (OPJ_IMG_INFO | OPJ_J2K_MH_INFO) && c < info->component_count; c++) {
        const jet2k_channel *channel = &info->components[c];
        const opj_tccp_info_t coding = describe_coding(decoder, c);
        fprintf(output_stream,
                "component %u: %u %s bits, step %ux%u, %s, %u resolutions, blocks %ux%u of style %#x\n", c,
                channel->bits, channel->is_signed ? "signed" : "unsigned", channel->step_x, channel->step_y,
                coding.qmfbid ? "5/3" : "9/7", coding.numresolutions, 1u << coding.cblkw, 1u << coding.cblkh,
                coding.cblksty);
    }
    if (info_flag & ~(OPJ_IMG_INFO | OPJ_J2K_MH_INFO))
        tell(&decoder->codec.on_error, "only the image and the main header can be dumped");
}

opj_codestream_index_t *opj_get_cstr_index(opj_codec_t *p_codec)
{
    if (p_codec) tell(&((Codec *)p_codec)->on_error, "an index of the codestream's markers is not supported");
    return NULL;
}

void opj_destroy_cstr_index(opj_codestream_index_t **p_cstr_index)
{
    if (p_cstr_index) *p_cstr_index = NULL;
}
