#include "picture/reader.h"

#include "picture/lcms_library.h"
#include "picture/samples.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define PICTURE_FORMATS "PNG, TIFF, PNM, PAM or PGX"

enum { SIGNATURE_SIZE = 4, MAX_CHANNELS = 16384 };

typedef bool (*Opener)(Reader *reader);

static Opener opener_for(const uint8_t start[SIGNATURE_SIZE])
{
    static const struct {
        const char *signature;
        Opener open;
    } formats[] = {
        {"\x89PNG", open_png}, {"II*\0", open_tiff}, {"MM\0*", open_tiff},
        {"II+\0", open_tiff},  {"MM\0+", open_tiff},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (memcmp(start, formats[i].signature, SIGNATURE_SIZE) == 0) return formats[i].open;
    if (start[0] != 'P' || !(isspace(start[2]) || start[2] == '#')) return NULL;
    return start[1] == 'G' ? open_pgx : start[1] >= '1' && start[1] <= '7' ? open_netpbm : NULL;
}

static bool may_be_picture(jet2k_context *context, const jet2k_source *source)
{
    (void)context;
    if (!source->path) return opener_for(source->data);
    FILE *file = fopen(source->path, "rb");
    if (!file) return true;
    uint8_t start[SIGNATURE_SIZE];
    bool may_be = fread(start, sizeof start, 1, file) ? opener_for(start) != NULL : ferror(file);
    fclose(file);
    return may_be;
}

/* Any stream may be raw, but in a folder only the name can tell. */
static bool may_be_raw(jet2k_context *context, const jet2k_source *source)
{
    (void)context;
    return !source->path;
}

const InputKind picture_input = {
    PICTURE_FORMATS,
    (const char *const[]){".png", ".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pgx", NULL},
    may_be_picture,
};

const InputKind raw_input = {"raw", (const char *const[]){".raw", ".yuv", NULL}, may_be_raw};

static bool open_format(Reader *reader)
{
    Job *job = reader->job;
    bool is_raw = GIVEN(job->options, RAW);
    Opener open = is_raw ? open_raw : names_pgx_set(job->input) ? open_pgx_set : NULL;
    if (open != open_pgx_set) {
        if (!input_open(&reader->input, job, job->input, is_raw ? &raw_input : &picture_input)) return false;
        reader->stream = input_stream(&reader->input);
    }
    uint8_t start[SIGNATURE_SIZE];
    if (!open && input_read(&reader->input, 0, start, sizeof start)) open = opener_for(start);
    if (!open)
        return job_fail(job, "it is not " PICTURE_FORMATS
                             "; JPEG and JPEG 2000 need 'jet2k recode', and bare samples need --raw");
    if (job->options->page && open != open_tiff) return job_fail(job, "--page needs a TIFF file");
    return open(reader);
}

static void set_depth(Reader *reader, uint32_t bits)
{
    for (uint32_t i = 0; i < reader->shape.channel_count; i++) reader->channels[i].bits = (uint8_t)bits;
}

bool reader_drop_stated_depth(Reader *reader)
{
    if (!reader->depth_is_stated) return false;
    reader->depth_is_stated = false;
    set_depth(reader, reader->job->options->bits ? reader->job->options->bits : reader->shape.bits);
    for (uint32_t i = 0; i < reader->shape.channel_count; i++)
        reader->channels[i].is_signed = reader->shape.is_signed;
    return reader->revised = true;
}

static bool apply_options(Reader *reader)
{
    const Options *options = reader->job->options;
    jet2k_shape *shape = &reader->shape;
    if (options->bits > 8 * jet2k_sample_size(shape->type))
        return job_fail(reader->job, "--bits %u is more than its %u-bit samples have", options->bits,
                        shape->bits);
    if (options->bits >= shape->bits) reader_drop_stated_depth(reader);
    if (options->bits) set_depth(reader, options->bits);
    if (!GIVEN(options, YCBCR)) return true;
    if (colour_channel_count(shape) != 3 || shape->colour == JET2K_COLOUR_LAB)
        return job_fail(reader->job,
                        "--ycbcr needs three colour channels that the file does not call CMYK or Lab");
    shape->colour = JET2K_COLOUR_YCBCR;
    return true;
}

bool reader_open(Reader *reader, Job *job)
{
    *reader = (Reader){.job = job};
    return open_format(reader) && apply_options(reader);
}

void reader_close(Reader *reader)
{
    if (reader->close) reader->close(reader->state);
    if (reader->stream) fclose(reader->stream);
    input_close(&reader->input);
    metadata_free(&reader->metadata);
    free(reader->icc_profile.data);
    free(reader->channels);
    free(reader->state);
}

void unreserve(Reader *reader, Bytes *bytes)
{
    reader->reserved -= bytes->size;
    free(bytes->data);
    *bytes = (Bytes){0};
}

bool reserve(Reader *reader, Bytes *bytes, size_t count, size_t size)
{
    if (bytes->data && count <= bytes->size / size) return true;
    unreserve(reader, bytes);
    uint64_t limit = jet2k_context_memory_limit(reader->job->context);
    if (count > (limit - reader->reserved) / size)
        return job_fail(reader->job,
                        "reading it needs %zu rows of %zu bytes; the \"memory\" limit is %" PRIu64, count,
                        size, limit);
    bytes->data = count ? calloc(count, size) : NULL;
    if (!bytes->data) return job_fail(reader->job, "out of memory for %zu rows of %zu bytes", count, size);
    reader->reserved += bytes->size = count * size;
    return true;
}

bool reader_set_shape(Reader *reader, jet2k_shape shape)
{
    static const jet2k_sample_type types[][2] = {[1] = {JET2K_SAMPLE_U8, JET2K_SAMPLE_I8},
                                                 [2] = {JET2K_SAMPLE_U16, JET2K_SAMPLE_I16},
                                                 [4] = {JET2K_SAMPLE_I32, JET2K_SAMPLE_I32}};
    if (!shape.width || !shape.height) return job_fail(reader->job, "the picture is empty");
    if (!shape.channel_count || shape.channel_count > MAX_CHANNELS)
        return job_fail(reader->job, "it has %u channels, and JPEG 2000 holds 1 to %d", shape.channel_count,
                        MAX_CHANNELS);
    shape.type = types[bytes_for(shape.bits)][shape.is_signed];
    if (shape.bits > 31) shape.bits = 31; /* the codec refuses a value that needs more */
    reader->shape = shape;
    reader->channels = allocated(calloc(shape.channel_count, sizeof *reader->channels));
    for (uint32_t i = 0; i < shape.channel_count; i++)
        reader->channels[i] =
            (jet2k_channel){shape.width, shape.height, (uint8_t)shape.bits, shape.is_signed, 1, 1};
    return true;
}

static Bytes copy_of(const void *data, size_t size)
{
    return (Bytes){memcpy(allocated(calloc(size + 1, 1)), data, size), size};
}

/* Programs that make a picture gray often leave its RGB profile in place. */
void reader_set_icc_profile(Reader *reader, const void *profile, size_t size)
{
    static const cmsColorSpaceSignature spaces[] = {[JET2K_COLOUR_GRAY] = cmsSigGrayData,
                                                    [JET2K_COLOUR_RGB] = cmsSigRgbData,
                                                    [JET2K_COLOUR_CMYK] = cmsSigCmykData,
                                                    [JET2K_COLOUR_LAB] = cmsSigLabData};
    if (!load_lcms(reader->job)) return;
    cmsHPROFILE opened = lcms.OpenProfileFromMem(profile, (cmsUInt32Number)size);
    if (opened && lcms.GetColorSpace(opened) == spaces[reader->shape.colour]) {
        reader->icc_profile = copy_of(profile, size);
        reader->metadata.icc_profile = reader->icc_profile.data;
        reader->metadata.icc_profile_size = size;
    } else {
        job_warn(reader->job,
                 "the ICC profile is damaged or does not describe the channels, and is left out");
    }
    if (opened) lcms.CloseProfile(opened);
}

void reader_set_xmp(Reader *reader, const void *xmp, size_t size)
{
    if (size) reader->metadata.xmp = copy_of(xmp, size);
}

bool check_length(Job *job, const Input *input, uint64_t start, uint64_t count, uint64_t size)
{
    uint64_t available = input->source.size - start;
    if (available / size < count)
        return job_fail(job, "it is cut short: %" PRIu64 " of %" PRIu64 " rows are there", available / size,
                        count);
    uint64_t excess = available - count * size;
    if (excess > strlen("\r\n"))
        job_warn(job, "%" PRIu64 " bytes follow the picture, perhaps further pictures, and are left out",
                 excess);
    return true;
}

bool read_exactly(Job *job, const Input *input, uint64_t offset, void *buffer, size_t size)
{
    return input_read(input, offset, buffer, size) ||
           job_fail(job, "cannot read %zu bytes at offset %" PRIu64, size, offset);
}
