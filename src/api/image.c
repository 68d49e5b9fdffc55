#include "api/objects.h"

static void describe_coding(jet2k_info *info, const Codestream *codestream)
{
    const Parameters *parameters = &codestream->parameters;
    const CodingStyle *style = parameters->components[0].style;
    unsigned any_style = 0, every_style = UINT8_MAX;
    info->levels = fewest_levels(parameters);
    for (uint32_t c = 0; c < parameters->component_count; c++) {
        const CodingStyle *own = parameters->components[c].style;
        any_style |= own->block_style, every_style &= own->block_style;
    }
    bool mixed =
        codestream->declares_mixed_coders || any_style & STYLE_MIXED || (any_style ^ every_style) & STYLE_HT;
    info->coder = mixed ? JET2K_CODER_MIXED : any_style & STYLE_HT ? JET2K_CODER_HT : JET2K_CODER_CLASSIC;
    info->reversible = style->reversible;
    info->component_transform = jk_component_transform_applies(codestream, parameters);
    info->precincts = style->has_precincts;
    info->start_of_packet_markers = parameters->start_of_packet_markers;
    info->end_of_header_markers = parameters->end_of_header_markers;
    info->tile_part_lengths = codestream->tile_part_lengths.first;
    info->capabilities = (uint16_t)codestream->capabilities;
    info->block_style = style->block_style;
    info->block_width = 1u << style->block_log2_width, info->block_height = 1u << style->block_log2_height;
    info->layers = parameters->layers;
    info->progression = parameters->order;
}

static void describe_jpeg(jet2k_info *info, const File *file)
{
    const JpegHeader *header = file->jpeg;
    info->coder = header->arithmetic ? JET2K_CODER_ARITHMETIC : JET2K_CODER_HUFFMAN;
    info->reversible = header->lossless;
    info->levels = fewest_levels(&file->codestream.parameters), info->layers = 1;
    info->progressive = header->progressive, info->restart_interval = header->restart_interval;
}

static void describe(jet2k_image *image)
{
    const Boxes *boxes = &image->file.boxes;
    const Codestream *codestream = &image->file.codestream;
    image->info = (jet2k_info){
        .width = (uint32_t)rect_width(codestream->canvas),
        .height = (uint32_t)rect_height(codestream->canvas),
        .origin_x = (uint32_t)codestream->canvas.x0,
        .origin_y = (uint32_t)codestream->canvas.y0,
        .component_count = codestream->parameters.component_count,
        .components = codestream->components,
        .container = boxes->container,
        .colour = boxes->colour,
        .icc_profile = boxes->icc_profile,
        .icc_profile_size = boxes->icc_profile_size,
        .palette_entries = boxes->palette_entries,
        .pixels_per_metre_x = boxes->pixels_per_metre_x,
        .pixels_per_metre_y = boxes->pixels_per_metre_y,
        .box_count = (uint32_t)boxes->list.count,
        .boxes = boxes->list.items,
        .comment_count = (uint32_t)codestream->comments.count,
        .comments = codestream->comments.items,
        .tile_width = (uint32_t)codestream->tile_width,
        .tile_height = (uint32_t)codestream->tile_height,
        .tiles_across = codestream->tiles_across,
        .tiles_down = codestream->tiles_down,
        .file_size = image->file.source.size,
        .tile_origin_x = (uint32_t)codestream->tile_x0,
        .tile_origin_y = (uint32_t)codestream->tile_y0,
        .palette_column_count = boxes->palette_column_count,
        .channel_source_count = boxes->source_count,
        .channel_meaning_count = boxes->meaning_count,
        .palette = boxes->palette,
        .channel_sources = boxes->sources,
        .channel_meanings = boxes->meanings,
    };
    memcpy(image->info.lab_range, image->picture.lab.range, sizeof image->info.lab_range);
    memcpy(image->info.lab_offset, image->picture.lab.offset, sizeof image->info.lab_offset);
    if (image->file.jpeg)
        describe_jpeg(&image->info, &image->file);
    else
        describe_coding(&image->info, codestream);
}

jet2k_status jk_open_image(jet2k_context *context, const jet2k_source *source, const Limits *limits,
                           jet2k_image **opened, jet2k_report *report)
{
    jk_enter_context(context);
    uint64_t start = profiler_is_on(&context->profiler) ? jk_now() : 0;
    Memory *memory = &context->engine.memory;
    jet2k_image *image = jk_allocate(memory, sizeof *image, report);
    if (!image) return failure_of(report);
    context->references++;
    image->context = context;
    atomic_init(&image->process, context->process);
    image->arena = (Arena){.memory = memory};
    if (jk_open_file(&image->file, source, memory, limits, report) ||
        (image->file.jpeg && jk_check_jpeg_support(&image->file, report)) ||
        jk_compose_picture(&image->picture, &image->file, &image->arena, report)) {
        jet2k_close(image);
        return report->status;
    }
    describe(image);
    image->warnings = report->warnings;
    atomic_init(&image->unreported_ns, start ? jk_now() - start : 0);
    *opened = image;
    return JET2K_OK;
}

jet2k_status jet2k_open(jet2k_context *context, const jet2k_source *source, jet2k_image **opened,
                        jet2k_report *report)
{
    jet2k_report own;
    report = begin_report(report, &own);
    if (opened) *opened = NULL;
    REQUIRE_ARGUMENT(context && source && opened, report, "the context, the source or the image is NULL");
    return jk_open_image(context, source, &context->limits, opened, report);
}

void jet2k_close(jet2k_image *image)
{
    if (!image) return;
    jet2k_context *context = image->context;
    jk_enter_context(context);
    jk_enter_image(image);
    jk_arena_free(&image->arena);
    jk_close_file(&image->file);
    jk_release(&context->engine.memory, image);
    jet2k_context_destroy(context);
}

const jet2k_info *jet2k_get_info(const jet2k_image *image) { return &image->info; }

jet2k_status jet2k_get_coding(const jet2k_image *image, uint32_t component, jet2k_coding *coding,
                              jet2k_report *report)
{
    jet2k_report own;
    report = begin_report(report, &own);
    REQUIRE_ARGUMENT(image && coding, report, "the image or the coding is NULL");
    REQUIRE_ARGUMENT(!image->file.jpeg, report, "a JPEG file has no wavelet coding");
    REQUIRE_ARGUMENT(component < image->info.component_count, report,
                     "there is no component %u; the last is %u", component, image->info.component_count - 1);
    const ComponentParameters *parameters = &image->file.codestream.parameters.components[component];
    const CodingStyle *style = parameters->style;
    *coding = (jet2k_coding){.levels = style->levels,
                             .block_log2_width = style->block_log2_width,
                             .block_log2_height = style->block_log2_height,
                             .block_style = style->block_style,
                             .reversible = style->reversible,
                             .precincts = style->has_precincts,
                             .guard_bits = parameters->quantisation->guard_bits,
                             .roi_shift = parameters->roi_shift,
                             .derived_steps = parameters->quantisation->derived};
    for (int r = 0; r <= style->levels; r++) {
        coding->precinct_log2_width[r] = style->precinct_log2[r] & 15;
        coding->precinct_log2_height[r] = style->precinct_log2[r] >> 4;
        for (Orientation band = r ? BAND_HL : BAND_LL; band <= (r ? BAND_HH : BAND_LL); band++) {
            BandQuantiser step = band_quantiser(parameters, r, band);
            coding->step_exponents[band_index(r, band)] = (uint8_t)step.exponent;
            coding->step_mantissas[band_index(r, band)] = (uint16_t)step.mantissa;
        }
    }
    return JET2K_OK;
}

jet2k_status jet2k_read_bytes(const jet2k_image *image, uint64_t offset, void *buffer, size_t size,
                              jet2k_report *report)
{
    jet2k_report own;
    report = begin_report(report, &own);
    REQUIRE_ARGUMENT(image && (buffer || !size), report, "the image or the buffer is NULL");
    REQUIRE_ARGUMENT(saturating_sum(offset, size) <= image->file.source.size, report,
                     "the bytes asked for reach past the end of the file");
    return jk_source_read(&image->file.source, offset, buffer, size, report);
}

jet2k_status jet2k_inspect(jet2k_image *image, const jet2k_cancel *cancel, jet2k_structure *structure,
                           jet2k_report *report)
{
    jet2k_report own;
    jet2k_structure unwanted;
    report = begin_report(report, &own);
    REQUIRE_ARGUMENT(image, report, "the image is NULL");
    jk_enter_context(image->context);
    jk_enter_image(image);
    report->warnings = image->warnings;
    structure = structure ? structure : &unwanted;
    CancelScope scope;
    jk_enter_cancel_scope(&scope, cancel);
    if (!check_cancel(report))
        (void)(image->file.jpeg ? jk_survey_jpeg(&image->file, structure, report)
                                : jk_survey_file(&image->file, structure, report));
    jk_leave_cancel_scope(&scope);
    return report->status;
}

jet2k_status jet2k_get_tile_region(const jet2k_image *image, uint32_t index, jet2k_region *region,
                                   jet2k_report *report)
{
    jet2k_report own;
    report = begin_report(report, &own);
    REQUIRE_ARGUMENT(image && region, report, "the image or the region is NULL");
    const Codestream *codestream = &image->file.codestream;
    REQUIRE_ARGUMENT(index < tile_count(codestream), report, "there is no tile %u; the last is %u", index,
                     tile_count(codestream) - 1);
    Rect rect = indexed_tile_rect(codestream, index);
    *region = (jet2k_region){(uint32_t)(rect.x0 - codestream->canvas.x0),
                             (uint32_t)(rect.y0 - codestream->canvas.y0), (uint32_t)rect_width(rect),
                             (uint32_t)rect_height(rect)};
    return JET2K_OK;
}
