/* A build without libjpeg-turbo opens no JPEG file, so only the first of these is ever called. */
#include "jpeg/decoder.h"

#ifndef JK_HAVE_JPEG
jet2k_status jk_check_jpeg_support(const File *file, jet2k_report *report)
{
    (void)file;
    return FAIL(report, JET2K_ERROR_UNSUPPORTED,
                "this is a JPEG file, and jet2k was built without libjpeg-turbo (JET2K_JPEG)");
}

jet2k_status jk_open_jpeg(JpegDecoder **opened, const JpegJob *job, jet2k_report *report)
{
    *opened = NULL;
    return jk_check_jpeg_support(job->file, report);
}

void jk_close_jpeg(JpegDecoder *decoder) { (void)decoder; }
int64_t jk_jpeg_band_height(const JpegDecoder *decoder) { return (void)decoder, 1; }
uint32_t jk_jpeg_scan_count(const JpegDecoder *decoder) { return (void)decoder, 0; }
jet2k_status jk_finish_jpeg(JpegDecoder *decoder) { return (void)decoder, JET2K_ERROR_UNSUPPORTED; }

jet2k_status jk_read_jpeg_planes(JpegDecoder *decoder, const Raster *planes)
{
    return (void)decoder, (void)planes, JET2K_ERROR_UNSUPPORTED;
}

jet2k_status jk_read_jpeg_pixels(JpegDecoder *decoder, const Raster *pixels)
{
    return (void)decoder, (void)pixels, JET2K_ERROR_UNSUPPORTED;
}
#endif
