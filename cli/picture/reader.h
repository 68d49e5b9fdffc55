/* A picture file on its way to the encoder. Its rows can be read any number of times. */
#ifndef CLI_READER_H
#define CLI_READER_H

#include "app/input.h"
#include "picture/picture.h"

/* What a sample of L*, a* or b* stands for: (sample - offset) * step. */
typedef struct LabScale {
    double offset, step;
} LabScale;

typedef struct Reader Reader;

struct Reader {
    Job *job;
    Input input;
    FILE *stream; /* of the input */

    jet2k_shape shape; /* `bits` and `is_signed` are as the file stores them */
    jet2k_channel *channels;
    bool stores_light; /* Adobe's CMYK, which recoding inverts unless it writes a palette that does */
    jet2k_layout layout;
    Metadata metadata;
    Bytes icc_profile;
    LabScale lab[3];   /* all zero: the default of JPX */
    uint64_t reserved; /* bytes */

    /* The channels have the lesser depth that the file states, which its samples may yet disprove. */
    bool depth_is_stated;
    /* Reading has changed the description above, so the picture must be encoded again from the top. */
    bool revised;

    /* Fills `samples` with rows of the shape's type, without padding. A plane's rows are asked for in order,
     * from 0. Returns false if it has failed the job or set `revised`. */
    bool (*read)(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count, void *samples);
    void (*close)(void *state);
    void *state; /* freed after `close` */
};

extern const InputKind picture_input, raw_input;

/* Call reader_close whatever the result. A Reader must not move while it is open. */
bool reader_open(Reader *reader, Job *job);
/* The components of a coded image, as the request would decode them. The image must outlive the reader. */
bool reader_open_components(Reader *reader, Job *job, jet2k_image *image,
                            const jet2k_decode_options *request);
void reader_close(Reader *reader);
/* Goes back to the depth that is stored. Returns false, and changes nothing, unless that is a change. */
bool reader_drop_stated_depth(Reader *reader);

static inline uint32_t reader_plane_count(const Reader *reader)
{
    return reader->layout == JET2K_PLANAR ? reader->shape.channel_count : 1;
}

static inline uint32_t reader_channels_per_plane(const Reader *reader)
{
    return reader->layout == JET2K_PLANAR ? 1 : reader->shape.channel_count;
}

static inline size_t reader_row_size(const Reader *reader, uint32_t plane)
{
    return (size_t)reader->channels[plane].width * reader_channels_per_plane(reader) *
           jet2k_sample_size(reader->shape.type);
}

static inline uint32_t divide_up(uint32_t a, uint32_t b) { return (uint32_t)(((uint64_t)a + b - 1) / b); }

/* Makes room for `count` items, keeping no contents. The size is the file's word, so it counts against the
 * memory limit, and failure is the job's. */
bool reserve(Reader *reader, Bytes *bytes, size_t count, size_t size);
/* For a buffer that the reader outlives. */
void unreserve(Reader *reader, Bytes *bytes);

/* ---- For the readers of each format */

/* Completes a shape that has its size, channel count, depth and sign, and gives it channels alike. */
bool reader_set_shape(Reader *reader, jet2k_shape shape);
void reader_set_icc_profile(Reader *reader, const void *profile, size_t size);
void reader_set_xmp(Reader *reader, const void *xmp, size_t size);
/* Fails the job if the input lacks `count` items after `start`, and warns if it has more. */
bool check_length(Job *job, const Input *input, uint64_t start, uint64_t count, uint64_t size);
bool read_exactly(Job *job, const Input *input, uint64_t offset, void *buffer, size_t size);

bool open_png(Reader *reader);
bool open_tiff(Reader *reader);
bool open_netpbm(Reader *reader);
bool open_raw(Reader *reader);
bool open_pgx(Reader *reader);
/* NAME_0.pgx, NAME_1.pgx, ... for a job whose input, NAME.pgx, does not exist. */
bool names_pgx_set(const char *path);
bool open_pgx_set(Reader *reader);

#endif
