/* A JPEG file is recoded by decoding its components into the encoder. */
#include "api/encoding.h"
#include "jpeg/as_picture.h"

static jet2k_decode_options planes_of(const jet2k_recode_item *item, uint32_t threads)
{
    return (jet2k_decode_options){.reduce = item->options.reduce,
                                  .view = JET2K_VIEW_COMPONENTS,
                                  .threads = threads,
                                  .cancel = jk_cancel_of_outer_call};
}

/* ---- On the CPU, band by band */

typedef struct Stream {
    const File *file;
    jet2k_encoder *encoder;
    jet2k_report report;
} Stream;

static int push_band(void *user, const jet2k_rows *bands, uint32_t count)
{
    Stream *stream = user;
    jet2k_plane planes[JPEG_MAX_COMPONENTS];
    uint32_t row_count = 0; /* some plane has every row */
    for (uint32_t c = 0; c < count; c++) {
        planes[c] = (jet2k_plane){bands[c].data, bands[c].row_pitch * bands[c].row_count, bands[c].row_pitch};
        row_count = MAX(row_count, bands[c].row_count);
        if (needs_inverting(stream->file))
            jk_invert_jpeg_samples(stream->file, planes[c].data, planes[c].size);
    }
    return jet2k_encoder_push(stream->encoder, &(jet2k_surface){.planes = planes}, row_count,
                              &stream->report);
}

static jet2k_status open_stream(Stream *stream, Request *request, jet2k_image *image,
                                const jet2k_recode_item *item, uint32_t threads)
{
    const jet2k_decode_options planes = planes_of(item, threads);
    jet2k_encode_item encoding;
    TRY(jk_request_window(request, image, &planes));
    TRY(jk_describe_jpeg_picture(&encoding, &image->file, &item->options, &request->arena, &request->report));
    encoding.options.threads = threads, encoding.options.cancel = jk_cancel_of_outer_call;
    return jet2k_encoder_create(image->context, &encoding.picture, &encoding.options, &stream->encoder,
                                &stream->report);
}

static void decode_into_stream(Stream *stream, Request *request, jet2k_image *image)
{
    const jet2k_sink sink = {push_band, stream, .layout = JET2K_PLANAR};
    Routing route = jk_choose_route(image->context, JET2K_BACKEND_AUTO, 0, JET2K_BACKEND_CPU);
    Call call;
    jk_route_file(&route, &image->file);
    jk_begin_call(&call, image->context);
    call.sink_is_ours = true;
    count_opening(&call, image);
    jk_bind_sink(request, &sink);
    jk_complete_call(&call, OPERATION_DECODE, &(Router){0}, request, &route, 1, 1);
}

static bool uses_a_gpu(const jet2k_recode_item *item)
{
    return names_a_gpu(item->options.file.backend) || names_a_gpu(item->output.residency);
}

void jk_recode_jpeg(jet2k_image *image, jet2k_recode_item *item, uint32_t threads)
{
    if (uses_a_gpu(item)) return;
    Stream stream = {&image->file};
    Request request;
    jk_start_request(&request, &image->context->engine.memory);
    if (!open_stream(&stream, &request, image, item, threads)) decode_into_stream(&stream, &request, image);
    if (!is_error(jk_finish_request(&request, &item->report)) && !stream.report.status)
        jet2k_encoder_finish(stream.encoder, &item->output, &stream.report);
    if (stream.report.status) item->report = stream.report; /* and not that the callback stopped the rows */
    jet2k_encoder_destroy(stream.encoder);
}

/* ---- For a GPU, which takes many whole pictures at once */

enum { MOST_TOGETHER = 1024, MOST_PATHS_TOGETHER = 256, MOST_BYTES_TOGETHER = 512 << 20 };

typedef struct Gathering {
    jet2k_context *context;
    Arena arena;
    size_t count; /* of each of these: */
    jet2k_recode_item **items;
    jet2k_batch_item *decodings;
    jet2k_encode_item *encodings;
} Gathering;

static bool is_left_over(const jet2k_recode_item *item) { return !item->report.status && !item->output.size; }

static jet2k_status make_room(Gathering *gathering, size_t count, jet2k_report *report)
{
    ARENA_NEW(gathering->items, &gathering->arena, count, report);
    ARENA_NEW(gathering->decodings, &gathering->arena, count, report);
    ARENA_NEW(gathering->encodings, &gathering->arena, count, report);
    return JET2K_OK;
}

static jet2k_status add_image(Gathering *gathering, jet2k_recode_item *item, jet2k_image *image,
                              uint32_t threads)
{
    jet2k_encode_item *encoding = &gathering->encodings[gathering->count];
    jet2k_shape shape;
    REQUIRE(image->file.jpeg, &item->report, JET2K_ERROR_IO, "the JPEG file has changed since it was opened");
    const jet2k_decode_options options = planes_of(item, threads);
    TRY(jet2k_get_shape(image, &options, &shape, &item->report));
    TRY(jk_describe_jpeg_picture(encoding, &image->file, &item->options, &gathering->arena, &item->report));
    void *planes = arena_take(&gathering->arena, shape.size, &item->report);
    if (!planes) return failure_of(&item->report);
    encoding->surface = (jet2k_surface){planes, shape.size, .layout = JET2K_PLANAR};
    encoding->options.threads = threads, encoding->options.cancel = jk_cancel_of_outer_call;
    encoding->output = item->output;
    gathering->decodings[gathering->count] = (jet2k_batch_item){image, .options = options, encoding->surface};
    gathering->items[gathering->count++] = item;
    return JET2K_OK;
}

static void add_item(Gathering *gathering, jet2k_recode_item *item, uint32_t threads)
{
    jet2k_image *image = item->image;
    if (check_cancel(&item->report)) return;
    if (!image && jet2k_open(gathering->context, &item->source, &image, &item->report)) return;
    if (add_image(gathering, item, image, threads) && !item->image) jet2k_close(image);
}

static void run_gathering(Gathering *gathering)
{
    size_t sound = 0;
    jet2k_decode_batch(gathering->context, gathering->decodings, gathering->count);
    for (size_t i = 0; i < gathering->count; i++) {
        const jet2k_batch_item *decoding = &gathering->decodings[i];
        jk_merge_report(&gathering->items[i]->report, &decoding->report);
        if (is_error(decoding->report.status)) continue;
        if (needs_inverting(&decoding->image->file))
            jk_invert_jpeg_samples(&decoding->image->file, decoding->surface.data, decoding->surface.size);
        gathering->encodings[sound++] = gathering->encodings[i];
    }
    jet2k_encode_batch(gathering->context, gathering->encodings, sound);
    const jet2k_encode_item *encoding = gathering->encodings;
    for (size_t i = 0; i < gathering->count; i++) {
        jet2k_recode_item *item = gathering->items[i];
        if (!item->image) jet2k_close(gathering->decodings[i].image);
        if (is_error(item->report.status)) continue;
        jk_merge_report(&item->report, &encoding->report);
        item->output = encoding++->output;
    }
}

/* Returns how many items it has passed. */
static size_t recode_gathering(jet2k_context *context, jet2k_recode_item *items, size_t count,
                               uint32_t threads)
{
    Memory *memory = &context->engine.memory;
    Gathering gathering = {context, {.memory = memory}};
    const uint64_t limit = memory->limit; /* read once, since another thread may change it */
    const size_t most = MIN(count, CLAMP(limit >> 16, 1, MOST_TOGETHER));
    size_t next = 0, paths = 0;
    if (!make_room(&gathering, most, &items->report)) {
        do {
            jet2k_recode_item *item = &items[next++];
            if (!is_left_over(item)) continue;
            paths += !item->image && item->source.path;
            add_item(&gathering, item, threads);
        } while (next < count && gathering.count < most && paths < MOST_PATHS_TOGETHER &&
                 gathering.arena.size < MIN(MOST_BYTES_TOGETHER, limit / 8));
        run_gathering(&gathering);
    }
    jk_arena_free(&gathering.arena);
    return MAX(next, 1);
}

void jk_recode_remaining_jpegs(jet2k_context *context, jet2k_recode_item *items, size_t count,
                               uint32_t threads)
{
    for (size_t i = 0; i < count;)
        i += is_left_over(&items[i]) ? recode_gathering(context, items + i, count - i, threads) : 1;
}
