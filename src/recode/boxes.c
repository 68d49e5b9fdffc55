#include "recode/boxes.h"

#include "format/draft.h"

jet2k_status jk_rewrite_boxes(const File *source, const Picture *picture, const Codestream *result,
                              jet2k_format format, uint32_t reduce, Bytes *before, Bytes *after,
                              jet2k_report *report)
{
    (void)reduce, (void)after;
    if (format != JET2K_FORMAT_JPH && format != JET2K_FORMAT_JP2) return JET2K_OK;
    const jet2k_picture described = {.width = (uint32_t)rect_width(result->canvas),
                                     .height = (uint32_t)rect_height(result->canvas),
                                     .channel_count = result->parameters.component_count,
                                     .colour = picture->colour ? picture->colour : JET2K_COLOUR_GRAY};
    Writer counter = {0};
    jk_write_boxes(result, &described, false, &counter);
    ARRAY_RESERVE(*before, counter.size, source->memory, report);
    before->count = counter.size;
    jk_write_boxes(result, &described, false, &(Writer){before->items, .capacity = counter.size});
    return JET2K_OK;
}
