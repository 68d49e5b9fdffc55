/* jet2k: a JPEG 2000 (Part 1) and HTJ2K (Part 15) codec, which also reads JPEG.
 *
 * Decoding a file into your own buffer:
 *
 *     jet2k_context *context;
 *     jet2k_image *image;
 *     jet2k_shape shape;
 *     jet2k_report report;
 *     if (jet2k_context_create(NULL, &context, &report) ||
 *         jet2k_open(context, &(jet2k_source){.path = "photo.jph"}, &image, &report) ||
 *         jet2k_get_shape(image, NULL, &shape, &report) ||
 *         jet2k_decode(image, NULL, &(jet2k_surface){malloc(shape.size), shape.size}, &report))
 *         puts(report.message);
 *
 * Rules that hold throughout:
 * - A zeroed options struct, or a NULL pointer to one, means the defaults. Leave `reserved` zero: later
 *   versions give it meanings without breaking the ABI.
 * - Contexts and images may be used from several threads at once, and in the child after fork().
 * - Input is untrusted. It needs no padding and is never written.
 * - The library never aborts, and prints nothing but the profile rows that the environment asks for.
 */
#ifndef JET2K_H
#define JET2K_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JET2K_VERSION "0.1.0"
#define JET2K_API __attribute__((visibility("default")))

/* The version of the library that is running. */
JET2K_API const char *jet2k_version(void);

/* ---- Results ---------------------------------------------------------------------------------------- */

/* The numbers are stable. */
typedef enum jet2k_status {
    JET2K_OK = 0,
    JET2K_PARTIAL = 1,           /* the file is damaged or cut short; the output holds what it allows */
    JET2K_ERROR_ARGUMENT = 2,    /* the call asks for something that the image or the buffer cannot give */
    JET2K_ERROR_FORMAT = 3,      /* the input is neither JPEG 2000 nor JPEG */
    JET2K_ERROR_DAMAGED = 4,     /* too damaged for any picture, or refused under `strict` */
    JET2K_ERROR_UNSUPPORTED = 5, /* valid, but needs a tool that the message names */
    JET2K_ERROR_LIMIT = 6,       /* over a limit that the message names */
    JET2K_ERROR_MEMORY = 7,
    JET2K_ERROR_IO = 8,
    JET2K_ERROR_CANCELLED = 9, /* a jet2k_cancel or a row callback asked to stop */
    JET2K_ERROR_DEVICE = 10,   /* the GPU that was asked for is missing or unfit, or has failed */
} jet2k_status;

/* Irregularities that cost no sample. Each is one bit. */
typedef enum jet2k_warning {
    JET2K_WARNING_NO_END_MARKER = 1 << 0,
    JET2K_WARNING_TRAILING_BYTES = 1 << 1,
    JET2K_WARNING_OPEN_TILE_PART_LENGTH = 1 << 2,
    JET2K_WARNING_TILE_PART_COUNT = 1 << 3,
    JET2K_WARNING_TILE_PART_INDEX = 1 << 4,
    JET2K_WARNING_LENGTH_MARKERS = 1 << 5,
    JET2K_WARNING_COMPONENT_TRANSFORM = 1 << 6,
    JET2K_WARNING_COLOUR_SPACE = 1 << 7,
    JET2K_WARNING_BOXES = 1 << 8,
    JET2K_WARNING_PACKET_MARKERS = 1 << 9,
    JET2K_WARNING_JPEG_MARKERS = 1 << 10,
    /* The rest come only from recoding. */
    JET2K_WARNING_BOXES_DROPPED = 1 << 11,
    JET2K_WARNING_GEOREFERENCING_DROPPED = 1 << 12,
    JET2K_WARNING_FURTHER_CODESTREAMS = 1 << 13,
    JET2K_WARNING_COLOUR_UNMARKED = 1 << 14,
    JET2K_WARNING_METADATA_LEFT_OUT = 1 << 15,
} jet2k_warning;

/* What a call has to say. Every `report` parameter may be NULL. */
typedef struct jet2k_report {
    jet2k_status status; /* as returned */
    uint32_t warnings;   /* jet2k_warning bits */
    char message[248];   /* the cause, in printable ASCII; empty for JET2K_OK */
} jet2k_report;

/* Short, static texts. */
JET2K_API const char *jet2k_status_text(jet2k_status status);
JET2K_API const char *jet2k_warning_text(jet2k_warning warning);

/* ---- Contexts --------------------------------------------------------------------------------------- */

/* Owns threads and working memory. Keep one for the life of the program: once warm, it allocates nothing. */
typedef struct jet2k_context jet2k_context;

typedef struct jet2k_context_options {
    /* Threads that work on a call, the caller's included. 0: as many as CPU affinity and the container's
     * quota allow. They start when a call first has work for them. */
    uint32_t threads;
    bool profile; /* collect figures for jet2k_take_profile */
    /* "avx512", "avx2", "neon" or "portable". NULL: $JET2K_ISA, or else the best that the CPU has. */
    const char *instruction_set;
    /* What goes past a limit is refused with JET2K_ERROR_LIMIT. 0: as $JET2K_LIMITS says, or else the
     * default. */
    uint64_t memory_limit;    /* bytes of working memory; 16 GiB */
    uint64_t pixel_limit;     /* a picture's width times its height; 2^37 */
    uint64_t component_limit; /* also of a palette's channels; 16,384 */
    uint64_t tile_limit;      /* 65,535 */
    uint64_t packet_limit;    /* that a file declares; 2^30 */
    uint64_t box_depth_limit; /* boxes within boxes, at most 255; 16 */
    uint64_t reserved[7];
} jet2k_context_options;

JET2K_API jet2k_status jet2k_context_create(const jet2k_context_options *options, jet2k_context **context,
                                            jet2k_report *report);
/* Images that are still open keep the context alive until they are closed. NULL is ignored. */
JET2K_API void jet2k_context_destroy(jet2k_context *context);
JET2K_API uint32_t jet2k_context_threads(const jet2k_context *context);
JET2K_API const char *jet2k_context_instruction_set(const jet2k_context *context);
/* Changes those limits that a text such as "pixels=1e9,memory=2G" names, also for open images. The others are
 * components, tiles, packets and box_depth; 0 is the default. $JET2K_LIMITS has the same form. */
JET2K_API jet2k_status jet2k_context_set_limits(jet2k_context *context, const char *limits,
                                                jet2k_report *report);
/* In bytes. A program can hold its own buffers to it too. */
JET2K_API uint64_t jet2k_context_memory_limit(const jet2k_context *context);

/* A long call asks `requested` at its start and then every few milliseconds, on the calling thread only. If
 * it returns non-zero, the call soon ends, and all that is unfinished reports JET2K_ERROR_CANCELLED; the
 * context and its images remain usable. It must not use an image that the call is reading, and may run with
 * tiny floats flushed to zero. */
typedef struct jet2k_cancel {
    int (*requested)(void *user); /* NULL: never */
    void *user;
} jet2k_cancel;

/* ---- Devices ---------------------------------------------------------------------------------------- */

/* No driver is loaded until a call names its back end, or memory on it. A device is used only after it has
 * passed a known-answer test, and not in the child after fork(). All give the same samples as the CPU,
 * but for JPEG on a CUDA surface: nvJPEG's may be a few levels off, unless the back end is the CPU. */
typedef enum jet2k_backend {
    JET2K_BACKEND_AUTO, /* the device that holds the surface; for host memory, the CPU */
    JET2K_BACKEND_CPU,
    JET2K_BACKEND_CUDA,
    JET2K_BACKEND_OPENCL,
    JET2K_BACKEND_METAL,
} jet2k_backend;

/* "auto", "cpu", "cuda", "opencl" or "metal". NULL for any other value. */
JET2K_API const char *jet2k_backend_name(jet2k_backend backend);

typedef struct jet2k_device_info {
    char name[64];
    uint64_t memory; /* bytes */
    uint64_t reserved[8];
} jet2k_device_info;

/* Fails with the reason if the back end is not built in, or its driver is missing or finds no device. */
JET2K_API jet2k_status jet2k_count_devices(jet2k_backend backend, uint32_t *count, jet2k_report *report);
/* Opens and tests a device, as its first use would, and fails with the reason if it is not usable. `info`,
 * which may be NULL, is filled as far as is known even then. */
JET2K_API jet2k_status jet2k_check_device(jet2k_context *context, jet2k_backend backend, uint32_t device,
                                          jet2k_device_info *info, jet2k_report *report);

/* Memory on a device, for a surface's `data`. It keeps the context alive until it is destroyed. */
typedef struct jet2k_buffer jet2k_buffer;

JET2K_API jet2k_status jet2k_buffer_create(jet2k_context *context, jet2k_backend backend, uint32_t device,
                                           size_t size, jet2k_buffer **buffer, jet2k_report *report);
JET2K_API void jet2k_buffer_destroy(jet2k_buffer *buffer); /* NULL is ignored */
/* A CUDA device pointer, a cl_mem or an id<MTLBuffer>. */
JET2K_API void *jet2k_buffer_data(const jet2k_buffer *buffer);
JET2K_API jet2k_status jet2k_buffer_read(const jet2k_buffer *buffer, size_t offset, void *to, size_t size,
                                         jet2k_report *report);
JET2K_API jet2k_status jet2k_buffer_write(jet2k_buffer *buffer, size_t offset, const void *from, size_t size,
                                          jet2k_report *report);

/* ---- Opening ---------------------------------------------------------------------------------------- */

/* Fills all of `buffer` from `offset` and returns 0, or returns non-zero on failure. It is never asked for
 * bytes past the source's size, and may be called from several threads at once. It must not use its image. */
typedef int (*jet2k_read_callback)(void *user, uint64_t offset, void *buffer, size_t size);

/* Set `data` and `size`; or `path`; or `read`, `user` and `size`. Memory and callbacks must stay valid
 * until the image is closed. A path must name something seekable. */
typedef struct jet2k_source {
    const void *data;
    uint64_t size;
    const char *path;
    jet2k_read_callback read;
    void *user;
    /* For a JPEG tile or strip of a TIFF file, its JPEGTables tag. They too must stay valid. */
    const void *tables;
    size_t tables_size;
    uint64_t reserved[1];
} jet2k_source;

/* An opened JP2, JPH or JPX file or bare codestream. Opening reads the boxes and the main header; the rest
 * is parsed when a call first needs it, and remembered up to an eighth of the context's memory limit.
 * Or a JPEG file, which is one tile and one layer, with three levels unless it is lossless. */
typedef struct jet2k_image jet2k_image;

JET2K_API jet2k_status jet2k_open(jet2k_context *context, const jet2k_source *source, jet2k_image **image,
                                  jet2k_report *report);
JET2K_API void jet2k_close(jet2k_image *image); /* NULL is ignored */

/* ---- What a file is --------------------------------------------------------------------------------- */

typedef enum jet2k_container {
    JET2K_CONTAINER_NONE, /* a bare codestream */
    JET2K_CONTAINER_JP2,
    JET2K_CONTAINER_JPH,
    JET2K_CONTAINER_JPX,
    JET2K_CONTAINER_JPEG, /* not JPEG 2000 */
} jet2k_container;

typedef enum jet2k_coder {
    JET2K_CODER_CLASSIC,
    JET2K_CODER_HT,
    JET2K_CODER_MIXED,
    JET2K_CODER_HUFFMAN, /* these two are JPEG's */
    JET2K_CODER_ARITHMETIC,
} jet2k_coder;

typedef enum jet2k_progression {
    JET2K_LRCP,
    JET2K_RLCP,
    JET2K_RPCL,
    JET2K_PCRL,
    JET2K_CPRL,
} jet2k_progression;

/* With an ICC profile, this is the profile's kind of device; but YCbCr may have the profile of its RGB. */
typedef enum jet2k_colour {
    JET2K_COLOUR_UNKNOWN,
    JET2K_COLOUR_GRAY,
    JET2K_COLOUR_RGB,
    JET2K_COLOUR_YCBCR,
    JET2K_COLOUR_CMYK,
    JET2K_COLOUR_LAB,
} jet2k_colour;

/* A component of the codestream, or a channel of a decoded picture. */
typedef struct jet2k_channel {
    uint32_t width, height;
    uint8_t bits; /* 1 to 31 */
    bool is_signed;
    uint8_t step_x, step_y; /* subsampling: 2 and 1 for the chroma of 4:2:2 */
} jet2k_channel;

/* JPEG's application segments are listed as boxes. "JFIF", "Exif", "XMP ", "XMP+" (extended), "ICC ", "MPF ",
 * "8BIM" and "Adob" start after their signatures; the others are "APP0" to "APPF". */
typedef struct jet2k_box {
    char type[5];          /* the four bytes as stored, which may be anything, and a zero */
    uint8_t depth;         /* 0 at the top level, 1 inside the JP2 header box, ... */
    uint64_t offset, size; /* of its contents in the file */
} jet2k_box;

typedef struct jet2k_comment {
    const uint8_t *data; /* as stored: escape it before showing it */
    uint32_t size;
    bool is_text; /* Latin-1, as opposed to binary */
} jet2k_comment;

typedef struct jet2k_palette_column {
    uint8_t bits;
    bool is_signed;
    int32_t *entries;
} jet2k_palette_column;

/* Where a channel's samples come from: an entry of the component mapping box. */
typedef struct jet2k_channel_source {
    uint32_t component;
    int palette_column; /* -1: the component as it is */
} jet2k_channel_source;

/* An entry of the channel definition box. */
typedef struct jet2k_channel_meaning {
    uint32_t channel;
    uint32_t type;   /* 0: a colour; 1: opacity; 2: premultiplied opacity; 65535: unspecified */
    uint32_t colour; /* the one that it belongs to, counting from 1; 0: all; 65535: none */
} jet2k_channel_meaning;

/* The boxes and the main header. Coding settings are those of the first component; tiles and other
 * components may differ. Later versions add members at the end. */
typedef struct jet2k_info {
    uint32_t width, height;
    uint32_t origin_x, origin_y; /* of the picture on the reference grid */
    uint32_t component_count;
    const jet2k_channel *components;

    jet2k_container container;
    jet2k_colour colour;        /* as the boxes declare it, before any conversion */
    const uint8_t *icc_profile; /* or NULL */
    size_t icc_profile_size;
    /* For Lab: each of L*, a* and b* is (sample - offset) * range / (2^bits - 1). */
    uint32_t lab_range[3], lab_offset[3];
    uint32_t palette_entries;                      /* 0 without a palette */
    double pixels_per_metre_x, pixels_per_metre_y; /* capture resolution, else display; 0 if not given */
    uint32_t box_count;
    const jet2k_box *boxes;
    uint32_t comment_count;
    const jet2k_comment *comments;

    jet2k_coder coder;
    bool reversible; /* the 5/3 wavelet, or lossless JPEG; jet2k_inspect tells whether all of it was kept */
    bool component_transform;
    bool precincts, start_of_packet_markers, end_of_header_markers, tile_part_lengths;
    uint16_t capabilities; /* Rsiz: the profile */
    uint8_t block_style;   /* as in the COD marker */
    uint32_t block_width, block_height;
    uint32_t levels; /* the fewest of any component, and so the largest `reduce` */
    uint32_t layers;
    jet2k_progression progression;
    uint32_t tile_width, tile_height, tiles_across, tiles_down;
    uint64_t file_size;

    bool progressive;          /* these two are JPEG's */
    uint32_t restart_interval; /* in MCUs; 0 without restart markers */

    uint32_t tile_origin_x, tile_origin_y; /* of the first tile on the reference grid */
    /* As the boxes have them, so the indices in them may be out of range. */
    uint32_t palette_column_count, channel_source_count, channel_meaning_count;
    const jet2k_palette_column *palette;
    const jet2k_channel_source *channel_sources;
    const jet2k_channel_meaning *channel_meanings;
} jet2k_info;

/* Valid until the image is closed. */
JET2K_API const jet2k_info *jet2k_get_info(const jet2k_image *image);

/* How the main header says that one component is coded. */
typedef struct jet2k_coding {
    uint8_t levels, block_log2_width, block_log2_height;
    uint8_t block_style; /* as in the COD marker */
    bool reversible, precincts;
    uint8_t precinct_log2_width[33], precinct_log2_height[33]; /* from the coarsest resolution up */
    uint8_t guard_bits, roi_shift;
    bool derived_steps; /* the marker gives only the first step */
    /* Of the 3 * levels + 1 bands, in the order of the QCD marker. */
    uint8_t step_exponents[97];
    uint16_t step_mantissas[97];
    uint64_t reserved[4];
} jet2k_coding;

/* JPEG has none. */
JET2K_API jet2k_status jet2k_get_coding(const jet2k_image *image, uint32_t component, jet2k_coding *coding,
                                        jet2k_report *report);

/* Copies bytes of the file, such as a box's contents. */
JET2K_API jet2k_status jet2k_read_bytes(const jet2k_image *image, uint64_t offset, void *buffer, size_t size,
                                        jet2k_report *report);

/* What only a walk through every packet header can tell. */
typedef struct jet2k_structure {
    uint64_t tile_parts, packets, classic_blocks, ht_blocks;
    bool packet_lengths; /* PLT markers are present */
    bool lossless;       /* reversible, and every coded block has all its bit-planes */
    uint64_t scans;      /* of a JPEG file */
    uint64_t reserved[7];
} jet2k_structure;

/* Parses the whole file and decodes nothing, so later calls need not parse. The report has every warning,
 * and JET2K_PARTIAL if data is missing. `cancel` and `structure` may be NULL. For JPEG it takes most of a
 * decode's time. */
JET2K_API jet2k_status jet2k_inspect(jet2k_image *image, const jet2k_cancel *cancel,
                                     jet2k_structure *structure, jet2k_report *report);

/* ---- Choosing what to decode ------------------------------------------------------------------------ */

typedef struct jet2k_region {
    uint32_t x, y, width, height;
} jet2k_region;

/* No view shifts or scales stored values, and none applies an ICC profile. */
typedef enum jet2k_view {
    /* What the boxes describe: palette applied, colour channels in order, then alpha, then any others, all
     * at one size. YCbCr becomes RGB; CMYK and Lab stay as they are. */
    JET2K_VIEW_PICTURE,
    /* The codestream's own components, each at its own size, before any box is applied. */
    JET2K_VIEW_COMPONENTS,
    /* The picture as exactly 1, 3 or 4 channels. Gray is BT.601 luma, Lab becomes sRGB, CMYK is converted
     * without a profile, and a missing alpha is opaque. */
    JET2K_VIEW_GRAY,
    JET2K_VIEW_RGB,
    JET2K_VIEW_RGBA,
} jet2k_view;

typedef struct jet2k_decode_options {
    /* In full-resolution pixels from the picture's corner; it must lie inside. All zero: the whole picture.
     * With `reduce`, its edges on the reference grid round up, as in the standard. */
    jet2k_region region;
    uint32_t reduce; /* halve the size this many times */
    uint32_t layers; /* use at most this many quality layers; 0: all */
    jet2k_view view;
    uint32_t component_count;   /* 0: all */
    const uint32_t *components; /* which of the view's channels, in the order wanted */
    bool ycbcr;                 /* the components are YCbCr though no box says so, as in slide tiles */
    bool strict;                /* damage and irregular syntax are JET2K_ERROR_DAMAGED */
    bool ignore_other_tiles;    /* a tile that is damaged or missing counts only if the region touches it */
    bool keep_transformed;      /* the component transform is not undone; needs JET2K_VIEW_COMPONENTS */
    uint32_t threads;           /* at most this many of the context's; 0: all */
    /* A named back end does the work or fails with the reason. The CPU uploads to a surface on a device.
     * It also does so, whatever is named, for JPEG that nvJPEG does not take. */
    jet2k_backend backend;
    uint32_t device;     /* which of its devices, unless the surface is on one */
    jet2k_cancel cancel; /* in a batch, the first item's applies to all that are unfinished */
    uint64_t reserved[7];
} jet2k_decode_options;

/* The region that tile `index` covers, counting in raster order. */
JET2K_API jet2k_status jet2k_get_tile_region(const jet2k_image *image, uint32_t index, jet2k_region *region,
                                             jet2k_report *report);

/* Pixel (i, j) of a window covers the file's pixels from (x + i * step_x, y + j * step_y). */
typedef struct jet2k_placement {
    double x, y, step_x, step_y;
} jet2k_placement;

/* Makes the contents of a GeoJP2 box, from after its UUID, true of a window. They keep their size. */
JET2K_API jet2k_status jet2k_move_geojp2(void *geotiff, size_t size, const jet2k_placement *placement,
                                         jet2k_report *report);

/* Samples are in the machine's byte order. */
typedef enum jet2k_sample_type {
    JET2K_SAMPLE_AUTO, /* the shape's type */
    JET2K_SAMPLE_U8,
    JET2K_SAMPLE_I8,
    JET2K_SAMPLE_U16,
    JET2K_SAMPLE_I16,
    JET2K_SAMPLE_I32,
} jet2k_sample_type;

JET2K_API size_t jet2k_sample_size(jet2k_sample_type type); /* in bytes; 0 for JET2K_SAMPLE_AUTO */

/* What a decode will give. */
typedef struct jet2k_shape {
    uint32_t width, height; /* of the largest channel */
    uint32_t channel_count;
    uint32_t bits;          /* of the deepest channel */
    bool is_signed;         /* some channel is */
    bool subsampled;        /* channels differ in subsampling, so the layout is always planar */
    bool has_alpha;         /* the channel after the colour channels is opacity */
    bool premultiplied;     /* and they are multiplied by it */
    bool icc_applies;       /* the file's ICC profile describes the colour channels */
    jet2k_colour colour;    /* of the first 1, 3 or 4 channels; never YCbCr */
    jet2k_sample_type type; /* the smallest that holds every channel */
    uint64_t size;          /* bytes in that type, without padding */
    uint64_t reserved[6];
} jet2k_shape;

/* Also refuses a request that is out of all proportion to a damaged file, before you allocate for it. */
JET2K_API jet2k_status jet2k_get_shape(jet2k_image *image, const jet2k_decode_options *options,
                                       jet2k_shape *shape, jet2k_report *report);
/* Fills `channels`, which has room for the shape's channel_count. */
JET2K_API jet2k_status jet2k_get_channels(jet2k_image *image, const jet2k_decode_options *options,
                                          jet2k_channel *channels, jet2k_report *report);

/* ---- Decoding into a buffer ------------------------------------------------------------------------- */

typedef enum jet2k_layout {
    JET2K_INTERLEAVED, /* row, column, channel */
    JET2K_PLANAR,      /* channel, row, column */
} jet2k_layout;

typedef struct jet2k_plane {
    void *data;
    size_t size;      /* bytes available at `data` */
    size_t row_pitch; /* bytes from one row to the next; 0: no padding */
} jet2k_plane;

/* The caller's memory. Only samples are written, never padding. Addresses and pitches must be multiples of
 * the sample size. A type that cannot hold the channels' range is an error. */
typedef struct jet2k_surface {
    void *data;
    size_t size; /* bytes available at `data` */
    jet2k_sample_type type;
    jet2k_layout layout;
    size_t row_pitch;          /* bytes from one row to the next; 0: no padding */
    size_t plane_pitch;        /* bytes from one plane to the next; 0: each follows the one before */
    const jet2k_plane *planes; /* one for each channel, in place of data, size, layout and the pitches */
    size_t offset;             /* bytes from `data` to the first sample; they count towards `size` */

    /* If this names a GPU, `data` is memory there: a jet2k_buffer's, or your own CUDA device pointer, cl_mem
     * or id<MTLBuffer>. The work then comes after what is queued on `stream`, which is a CUstream (NULL: the
     * legacy default), cl_command_queue or id<MTLCommandQueue>, and is complete when the call returns. */
    jet2k_backend residency;
    void *stream;
    uint64_t reserved[3];
} jet2k_surface;

JET2K_API jet2k_status jet2k_decode(jet2k_image *image, const jet2k_decode_options *options,
                                    const jet2k_surface *surface, jet2k_report *report);

/* ---- Decoding row by row ---------------------------------------------------------------------------- */

/* Some consecutive rows of one plane; a subsampled plane may have none in a given call. */
typedef struct jet2k_rows {
    void *data; /* the callback may change it; it is gone when the callback returns */
    size_t row_pitch;
    uint32_t first_row, row_count;
} jet2k_rows;

/* Gets one plane if interleaved, else one for each channel. Returns non-zero to stop. */
typedef int (*jet2k_rows_callback)(void *user, const jet2k_rows *planes, uint32_t plane_count);

typedef struct jet2k_sink {
    jet2k_rows_callback write;
    void *user;
    jet2k_sample_type type;
    jet2k_layout layout;
    uint64_t reserved[4];
} jet2k_sink;

/* Delivers the rows from the top down, on the calling thread, while the other threads decode ahead. Rows
 * have no padding. Memory follows the picture's width, not its area. */
JET2K_API jet2k_status jet2k_decode_rows(jet2k_image *image, const jet2k_decode_options *options,
                                         const jet2k_sink *sink, jet2k_report *report);

/* ---- Decoding many at once -------------------------------------------------------------------------- */

/* Small pictures decode faster together, since their code-blocks share vectors and threads. Give each item
 * an opened `image` or else a `source`. Opened images remember what was parsed, so a batch of them is a
 * prepared batch: decoding it again parses nothing. The `threads` option of the first item applies. */
typedef struct jet2k_batch_item {
    jet2k_image *image;
    jet2k_source source;
    jet2k_decode_options options;
    jet2k_surface surface;
    jet2k_report report; /* written by the call */
} jet2k_batch_item;

/* An item that fails does so alone. Returns the status of the first item that is not JET2K_OK. */
JET2K_API jet2k_status jet2k_decode_batch(jet2k_context *context, jet2k_batch_item *items, size_t count);

/* One block of memory for a whole batch: NHWC if interleaved, NCHW if planar. */
typedef struct jet2k_tensor {
    void *data;
    size_t size;
    uint32_t width, height, channel_count; /* an item of any other shape fails */
    jet2k_sample_type type;                /* not JET2K_SAMPLE_AUTO */
    jet2k_layout layout;
    jet2k_backend residency; /* these two as in a surface */
    void *stream;
    uint64_t reserved[4];
} jet2k_tensor;

/* As jet2k_decode_batch, ignoring the items' surfaces. A failed item's place is filled with zeros. */
JET2K_API jet2k_status jet2k_decode_tensor(jet2k_context *context, jet2k_batch_item *items, size_t count,
                                           const jet2k_tensor *tensor);

/* ---- Encoding --------------------------------------------------------------------------------------- */

/* A box to be written as it is, such as a "uuid" box with XMP or GeoJP2. */
typedef struct jet2k_metadata {
    char type[5];
    const void *data;
    size_t size;
} jet2k_metadata;

/* What is to be encoded. A bare codestream has no place for `colour` or anything after it. */
typedef struct jet2k_picture {
    uint32_t width, height;
    uint32_t channel_count;
    uint32_t bits; /* 1 to 31; a sample outside that range is an error */
    bool is_signed;
    /* If not NULL, each channel's own depth, sign and subsampling (0 means 1). Their width and height are
     * ignored: they follow from the picture's edges, divided by the step and rounded up. */
    const jet2k_channel *channels;
    uint32_t origin_x, origin_y; /* on the reference grid; a GPU encodes only at 0, 0 */

    /* JET2K_COLOUR_UNKNOWN: three or four channels are RGB, or YCbCr if the second is subsampled; else gray.
     */
    jet2k_colour colour;
    bool has_alpha; /* the channel after the colour channels is opacity */
    bool premultiplied;
    /* These two as in JPEG. A subsampled sample lies amid its pixels, not on the first; a CRG marker says so.
     * And CMYK of 8 bits comes as Adobe's YCCK, which a palette maps to that of JPX. */
    bool centred_subsampling, inverted_ycck;
    const void *icc_profile; /* for YCbCr, it may be that of its RGB */
    size_t icc_profile_size;
    uint32_t lab_range[3], lab_offset[3]; /* as in jet2k_info; all zero: the default of JPX */
    double pixels_per_metre_x, pixels_per_metre_y;
    uint32_t metadata_count;
    const jet2k_metadata *metadata;
    /* For readers that know only plain JP2: its brand and colour methods even where JPX is due, and channel
     * definitions only for alpha. */
    bool plain_jp2;
    uint64_t reserved[6];
} jet2k_picture;

typedef enum jet2k_format {
    JET2K_FORMAT_JPH, /* HT blocks, in boxes */
    JET2K_FORMAT_JHC, /* HT blocks, bare */
    JET2K_FORMAT_JP2, /* classic blocks, in boxes; with the JPX brand if the colour needs it */
    JET2K_FORMAT_J2K, /* classic blocks, bare */
} jet2k_format;

/* A preset fills in the options that are left zero, and refuses a picture or an option against its rules. */
typedef enum jet2k_preset {
    JET2K_PRESET_NONE,
    JET2K_PRESET_DICOM_RPCL, /* transfer syntax 1.2.840.10008.1.2.4.202; needs JET2K_FORMAT_JHC */
    JET2K_PRESET_CINEMA_2K,  /* these two take three 12-bit channels, and need JET2K_FORMAT_J2K */
    JET2K_PRESET_CINEMA_4K,
} jet2k_preset;

typedef enum jet2k_switch { JET2K_AUTO, JET2K_ON, JET2K_OFF } jet2k_switch;

/* HT blocks take only JET2K_STYLE_CAUSAL. */
typedef enum jet2k_block_style {
    JET2K_STYLE_BYPASS = 0x01,
    JET2K_STYLE_RESET = 0x02,
    JET2K_STYLE_TERMINATE_ALL = 0x04,
    JET2K_STYLE_CAUSAL = 0x08,
    JET2K_STYLE_PREDICTABLE = 0x10,
    JET2K_STYLE_SEGMENTATION_SYMBOLS = 0x20,
} jet2k_block_style;

/* Where a tile is cut into tile-parts: wherever one of these changes from one packet to the next. */
typedef enum jet2k_division {
    JET2K_BY_RESOLUTION = 1,
    JET2K_BY_COMPONENT = 2,
    JET2K_BY_LAYER = 4,
} jet2k_division;

typedef struct jet2k_size {
    uint32_t width, height;
} jet2k_size;

/* An option that cannot be honoured is an error. The same picture and options give the same bytes on every
 * instruction set, thread count and kind of input and output. */
typedef struct jet2k_encode_options {
    jet2k_format format;
    jet2k_preset preset;
    uint32_t frame_rate; /* for the cinema presets: 24 (the default) or 48 */

    /* Lossless unless one of these six is set. The last three are a hard cap on the whole file. */
    uint32_t quality; /* 1 to 100, like JPEG's, with visual weights */
    double qstep;     /* the base step, as a fraction of the samples' range */
    double psnr;   /* at least this many dB over all channels, measured by decoding; as a rule within 0.15 */
    uint64_t size; /* bytes */
    double ratio;  /* the samples' bits over the file's */
    double bpp;    /* bits for each pixel */
    /* These three are for classic blocks. */
    bool reversible;     /* meet a PSNR or a cap with the 5/3 wavelet, not the 9/7 */
    uint32_t least_data; /* raise a cap until it leaves this many bytes beside the headers */
    double finest_qstep; /* leave a cap unfilled rather than code a finer step */

    /* Classic only. Each layer doubles the size, unless `layer_ratios` has the falling ratios of all but
     * the last, or, without a cap, `layer_psnrs` has their rising PSNRs. */
    uint32_t layers;
    const double *layer_ratios, *layer_psnrs;
    jet2k_region region_of_interest; /* coded before all else, by the max-shift method; all zero: none */

    /* Of the first tile on the reference grid. It must hold the picture's origin. */
    uint32_t tile_origin_x, tile_origin_y;
    jet2k_size tile;  /* zero: one tile */
    jet2k_size block; /* zero: 64x64 */
    bool has_levels, has_progression;
    uint32_t levels;               /* by default 5, fewer for a tiny picture, and more for a huge one */
    jet2k_progression progression; /* by default RPCL, or LRCP if there are layers */
    /* Powers of two, from the finest resolution down; the last one repeats. Pictures of over 4096x4096
     * pixels get precincts by default, and both kinds of length marker, so that windows are fast. */
    uint32_t precinct_count;
    const jet2k_size *precincts;
    jet2k_switch tile_part_lengths, packet_lengths; /* TLM, PLT */
    jet2k_switch component_transform;               /* by default, for RGB */
    uint32_t block_style;                           /* jet2k_block_style bits */
    uint32_t tile_parts;                            /* jet2k_division bits */
    bool start_of_packet_markers, end_of_header_markers;
    const char *comment; /* Latin-1 */
    uint8_t guard_bits;  /* 1 to 7; 0: as the coefficients need */
    uint8_t profile;     /* declares Profile-0 by 1 and Profile-1 by 2; keeping to it is up to you */

    uint32_t threads;      /* at most this many of the context's; 0: all */
    jet2k_backend backend; /* these three as for decoding */
    uint32_t device;
    jet2k_cancel cancel;
    uint64_t reserved[4];
} jet2k_encode_options;

/* Takes the next bytes of the file and returns 0, or returns non-zero on failure. */
typedef int (*jet2k_write_callback)(void *user, const void *data, size_t size);

/* Gives memory for the whole file, or NULL. It stays yours even if the call then fails. */
typedef void *(*jet2k_allocate_callback)(void *user, size_t size);

/* Set `write` and `user`; or `data` and `capacity`; or `allocate` and `user`, and the call sets `data` to
 * what that gives; or nothing, and it sets `data` to memory that you release with free(). Nothing is written
 * before the whole file is known. */
typedef struct jet2k_output {
    void *data;
    size_t capacity;
    uint64_t size; /* set by the call, also when it fails because `capacity` is less */
    jet2k_write_callback write;
    void *user;
    /* As in a surface. With `data` on a device, the file is put `offset` bytes into its `capacity`. */
    jet2k_backend residency;
    void *stream;
    size_t offset;
    jet2k_allocate_callback allocate;
    uint64_t reserved[2];
} jet2k_output;

/* The surface is only read. JET2K_SAMPLE_AUTO is the smallest type that holds every channel. */
JET2K_API jet2k_status jet2k_encode(jet2k_context *context, const jet2k_picture *picture,
                                    const jet2k_surface *surface, const jet2k_encode_options *options,
                                    jet2k_output *output, jet2k_report *report);

/* Encodes rows as they arrive, for one thread at a time. Memory follows the picture's width: beyond a few
 * megabytes, what is coded waits in an unlinked file in $TMPDIR. After a failure, every call repeats it. */
typedef struct jet2k_encoder jet2k_encoder;

/* Copies what it needs of the picture and the options. */
JET2K_API jet2k_status jet2k_encoder_create(jet2k_context *context, const jet2k_picture *picture,
                                            const jet2k_encode_options *options, jet2k_encoder **encoder,
                                            jet2k_report *report);
/* The surface holds the next `row_count` rows, in the same type and layout each time. A subsampled plane has
 * those of its rows whose place on the reference grid is among them. */
JET2K_API jet2k_status jet2k_encoder_push(jet2k_encoder *encoder, const jet2k_surface *rows,
                                          uint32_t row_count, jet2k_report *report);
JET2K_API jet2k_status jet2k_encoder_finish(jet2k_encoder *encoder, jet2k_output *output,
                                            jet2k_report *report);
JET2K_API void jet2k_encoder_destroy(jet2k_encoder *encoder); /* NULL is ignored */

typedef struct jet2k_encode_item {
    jet2k_picture picture;
    jet2k_surface surface;
    jet2k_encode_options options;
    jet2k_output output; /* its callback may run on any thread */
    jet2k_report report; /* written by the call */
} jet2k_encode_item;

/* Spreads the items over the threads. Failures and threads are as for jet2k_decode_batch. */
JET2K_API jet2k_status jet2k_encode_batch(jet2k_context *context, jet2k_encode_item *items, size_t count);

/* ---- Recoding --------------------------------------------------------------------------------------- */

/* JPEG 2000 is recoded without a wavelet, so every decoded sample stays the same; to the same coder, only its
 * packets are rewritten. Its geometry and boxes are kept. A JPEG's own planes are encoded as they are. */
typedef struct jet2k_recode_options {
    /* For JPEG, as for any picture. For JPEG 2000, only `format`, `threads`, `cancel`, and these where they
     * are set: the progression, the length markers, `tile_parts`, the packet markers, and `comment`, which is
     * added. Length markers are kept by default, and added to a picture of over 4096x4096 pixels. Tile-parts
     * are kept unless the coder, the progression or `tile_parts` changes them. */
    jet2k_encode_options file;
    /* A change of coder leaves one layer unless this is set. HT then keeps the boundaries as placeholder
     * passes, which few decoders read, and the way back restores them. */
    bool keep_layers;
    bool drop_packet_markers; /* the source's SOP and EPH; those that `file` asks for are still written */
    bool ycbcr;               /* a bare codestream or a JPEG is YCbCr, and its new boxes are to say so */
    /* As for decoding: they drop layers and resolutions. A JPEG gets that many layers, if its blocks are to
     * be classic. */
    uint32_t layers, reduce;
    uint64_t reserved[8];
} jet2k_recode_options;

/* A damaged file gives JET2K_PARTIAL, and a sound file of what its bytes allow. For an output with a
 * callback, all but a few megabytes of what is coded wait in an unlinked file in $TMPDIR. */
JET2K_API jet2k_status jet2k_recode(jet2k_image *image, const jet2k_recode_options *options,
                                    jet2k_output *output, jet2k_report *report);

typedef struct jet2k_recode_item {
    jet2k_image *image; /* or else `source` */
    jet2k_source source;
    jet2k_recode_options options;
    jet2k_output output; /* its callback may run on any thread */
    jet2k_report report; /* written by the call */
} jet2k_recode_item;

/* Failures and threads are as for jet2k_decode_batch. */
JET2K_API jet2k_status jet2k_recode_batch(jet2k_context *context, jet2k_recode_item *items, size_t count);

/* ---- Profiling -------------------------------------------------------------------------------------- */

/* A time in microseconds if the name ends in "_us", else a count. The names are those of the profile rows. */
typedef struct jet2k_figure {
    const char *name;
    uint64_t value;
} jet2k_figure;

/* Gives the totals since the last such call, and clears them. Returns how many figures there are, which
 * may be more than `capacity`; none unless the context was made with `profile`. */
JET2K_API size_t jet2k_take_profile(jet2k_context *context, jet2k_figure *figures, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
