#include "jpeg/sample.h"

#include "jpeg/turbo/state.h"

#include <stdlib.h>

typedef struct Compressor {
    struct jpeg_compress_struct jpeg; /* first, so that the callback finds the rest */
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} Compressor;

static void fail(j_common_ptr jpeg) { longjmp(((Compressor *)jpeg)->escape, 1); }

static void choose_sampling(struct jpeg_compress_struct *jpeg, JpegSampling sampling)
{
    jpeg_set_colorspace(jpeg, sampling.component_count == 1 ? JCS_GRAYSCALE
                              : sampling.ycbcr              ? JCS_YCbCr
                                                            : JCS_RGB);
    jpeg->comp_info->h_samp_factor = sampling.step_x, jpeg->comp_info->v_samp_factor = sampling.step_y;
    if (jpeg->jpeg_color_space != JCS_RGB) return;
    /* As in slide tiles, nothing says that it is RGB. */
    jpeg->write_Adobe_marker = FALSE;
    for (int c = 0; c < 3; c++) jpeg->comp_info[c].component_id = c;
}

static bool compress(Compressor *compressor, uint8_t *rgb, jet2k_size picture, JpegSampling sampling,
                     uint8_t **file, unsigned long *size)
{
    enum { QUALITY = 90 };
    struct jpeg_compress_struct *jpeg = &compressor->jpeg;
    if (setjmp(compressor->escape)) return false;
    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, file, size);
    jpeg->image_width = picture.width, jpeg->image_height = picture.height;
    jpeg->input_components = 3, jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    choose_sampling(jpeg, sampling);
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < picture.height)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){rgb + (size_t)jpeg->next_scanline * picture.width * 3}, 1);
    jpeg_finish_compress(jpeg);
    return true;
}

jet2k_status jk_write_sample_jpeg(uint8_t *rgb, jet2k_size picture, JpegSampling sampling, uint8_t *file,
                                  size_t *size, jet2k_report *report)
{
    Compressor compressor = {0};
    compressor.jpeg.err = jpeg_std_error(&compressor.errors);
    compressor.errors.error_exit = fail;
    uint8_t *written = file;
    unsigned long length = *size;
    bool done = compress(&compressor, rgb, picture, sampling, &written, &length);
    jpeg_destroy_compress(&compressor.jpeg);
    if (written != file) free(written);
    REQUIRE(done && written == file, report, JET2K_ERROR_MEMORY, "cannot make a JPEG file");
    *size = length;
    return JET2K_OK;
}
