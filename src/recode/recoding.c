/* What is decided for the whole file, before its tiles are made and after. */
#include "encode/settings.h"
#include "recode/boxes.h"
#include "recode/headers.h"

/* Rsiz. The others, for cinema and broadcasting, also fix the order, the tile-parts and the largest size. */
enum { PROFILE_0 = 1, PROFILE_1 };

void jk_start_recoding(Recoding *recoding, Memory *memory, const jet2k_recode_options *options, bool streams)
{
    *recoding = (Recoding){.options = options, .to_ht = format_is_ht(options->file.format)};
    jk_start_request(&recoding->request, memory);
    jk_open_draft(&recoding->draft, memory, streams);
}

static jet2k_status check_options(const jet2k_encode_options *o, jet2k_report *report)
{
    const struct {
        bool is_set;
        const char *name;
    } foreign[] = {
        {o->preset, "preset"},
        {o->frame_rate, "frame_rate"},
        {o->quality, "quality"},
        {o->qstep != 0, "qstep"},
        {o->psnr != 0, "psnr"},
        {o->size, "size"},
        {o->ratio != 0, "ratio"},
        {o->bpp != 0, "bpp"},
        {o->layers, "file.layers"},
        {o->layer_ratios, "layer_ratios"},
        {region_is_set(o->region_of_interest), "region_of_interest"},
        {o->tile.width || o->tile.height, "tile"},
        {o->block.width || o->block.height, "block"},
        {o->has_levels, "levels"},
        {o->precinct_count, "precincts"},
        {o->component_transform, "component_transform"},
        {o->block_style, "block_style"},
        {o->reversible, "reversible"},
        {o->least_data, "least_data"},
        {o->finest_qstep != 0, "finest_qstep"},
        {o->layer_psnrs, "layer_psnrs"},
        {o->tile_origin_x || o->tile_origin_y, "tile_origin"},
        {o->guard_bits, "guard_bits"},
        {o->profile, "profile"},
    };
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        REQUIRE_ARGUMENT(!foreign[i].is_set, report,
                         "recoding keeps a JPEG 2000 file's samples and geometry, so it cannot apply `%s`; "
                         "decode and encode instead",
                         foreign[i].name);
    REQUIRE_ARGUMENT((unsigned)o->backend <= JET2K_BACKEND_CPU, report,
                     "JPEG 2000 is recoded on the CPU, and on no other `backend`");
    return jk_check_file_options(o, report);
}

static uint32_t profile_of(const Codestream *codestream)
{
    return codestream->capabilities & ~(uint32_t)HAS_CAP;
}

static bool keeps_profile(const Recoding *recoding)
{
    const Codestream *source = source_of(recoding), *result = &recoding->draft.codestream;
    const Parameters *before = &source->parameters, *after = &result->parameters;
    const Draft *draft = &recoding->draft;
    if (recoding->changes_coder) return false;
    if (profile_of(source) == PROFILE_1) return true;
    /* It has tiles of one size only, whose first tile-parts come before all others. */
    if (profile_of(source) == PROFILE_0)
        return tile_count(source) == 1 || !(recoding->request.reduce || draft->divisions);
    return draft->keeps_parts && !recoding->request.reduce && after->layers == before->layers &&
           after->start_of_packet_markers == before->start_of_packet_markers &&
           after->end_of_header_markers == before->end_of_header_markers &&
           (recoding->options->file.tile_part_lengths != JET2K_OFF || !source->tile_part_lengths.first);
}

static jet2k_status mark_as_ycbcr(Picture *picture, const Boxes *boxes, jet2k_report *report)
{
    REQUIRE_ARGUMENT(
        !boxes->has_colour_box || picture->colour == JET2K_COLOUR_YCBCR, report,
        "the file's boxes are kept, and they do not say YCbCr; recode it to a bare codestream first");
    REQUIRE_ARGUMENT(picture->colour_count == 3, report,
                     "YCbCr needs three colour channels, and the picture has %u", picture->colour_count);
    picture->colour = JET2K_COLOUR_YCBCR;
    return JET2K_OK;
}

jet2k_status jk_open_recoding(Recoding *recoding, jet2k_coder coder)
{
    const jet2k_encode_options *o = &recoding->options->file;
    Request *request = &recoding->request;
    jet2k_report *report = &request->report;
    Draft *draft = &recoding->draft;
    Codestream *result = &draft->codestream;
    TRY(check_options(o, report));
    recoding->changes_coder = coder != (recoding->to_ht ? JET2K_CODER_HT : JET2K_CODER_CLASSIC);
    recoding->merges_layers = recoding->changes_coder && !recoding->options->keep_layers;
    draft->divisions = o->tile_parts;
    draft->keeps_parts = !recoding->changes_coder && !o->has_progression && !o->tile_parts;
    TRY(jk_rewrite_main_header(recoding, report));
    result->capabilities =
        (recoding->to_ht ? HAS_CAP : 0) | (keeps_profile(recoding) ? profile_of(source_of(recoding)) : 0);
    ARENA_NEW(draft->tiles, &result->arena, tile_count(result), report);
    Picture picture = *request->view.picture;
    if (recoding->options->ycbcr) TRY(mark_as_ycbcr(&picture, &request->file->boxes, report));
    return jk_rewrite_boxes(request->file, &picture, result, o->format, request->reduce, &draft->boxes,
                            &draft->trailing_boxes, report);
}

static void write_file(void *argument, Writer *writer)
{
    const Recoding *recoding = argument;
    const File *file = recoding->request.file;
    Reader reader = open_reader(&file->source, file->memory);
    writer->source = &reader;
    jk_write_file(&recoding->draft, writer, jk_write_packets);
    writer->source = NULL;
    close_reader(&reader);
}

jet2k_status jk_write_recoding(Recoding *recoding, jet2k_output *output)
{
    const jet2k_encode_options *o = &recoding->options->file;
    const Codestream *source = source_of(recoding);
    jet2k_report *report = &recoding->request.report;
    Draft *draft = &recoding->draft;
    Codestream *result = &draft->codestream;
    const bool has_cap_on_size = profile_of(result) > PROFILE_1,
               wants_lengths = is_large(result) && !has_cap_on_size;
    draft->tile_part_lengths = is_on(o->tile_part_lengths, wants_lengths || source->tile_part_lengths.first);
    draft->packet_lengths = is_on(o->packet_lengths, wants_lengths || recoding->had_packet_lengths);
    if (recoding->needs_guard_bit) {
        TRY(jk_add_guard_bit(draft, report));
        draft->size_packets = jk_size_packets; /* every block now skips one plane more */
    }
    TRY(jk_form_packets(draft, report));
    const bool has_grown =
        draft->codestream_size > source->end - recoding->request.file->boxes.codestream_start;
    if (report->status || (has_cap_on_size && has_grown)) result->capabilities &= HAS_CAP;
    return jk_fill_output(draft, write_file, recoding, output, report);
}

void jk_close_recoding(Recoding *recoding, jet2k_report *report)
{
    for (unsigned i = 0; i < recoding->outlet_count; i++) jk_arena_free(&recoding->outlets[i].truncations);
    jk_free_draft(&recoding->draft);
    jk_finish_request(&recoding->request, report);
}
