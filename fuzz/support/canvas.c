#include "support/canvas.h"

enum { UNTOUCHED = 0xA5 };

static size_t row_size(const Canvas *canvas, uint32_t plane)
{
    return (size_t)canvas->channels[plane].width * (canvas->channel_count / canvas->plane_count) *
           jet2k_sample_size(canvas->surface.type);
}

void canvas_create(Canvas *canvas, jet2k_channel *channels, uint32_t count, jet2k_sample_type least_type)
{
    jet2k_sample_type wider = least_type <= JET2K_SAMPLE_I8 ? JET2K_SAMPLE_I16 : JET2K_SAMPLE_I32;
    jet2k_sample_type type = CHOOSE_FROM(least_type, least_type, wider, JET2K_SAMPLE_I32);
    bool planar = maybe();
    for (uint32_t i = 0; i < count; i++)
        planar |= channels[i].step_x != channels->step_x || channels[i].step_y != channels->step_y;
    *canvas = (Canvas){count, planar ? count : 1, channels, .surface = {.type = type},
                       .padding = choose(3) * jet2k_sample_size(type)};
    canvas->planes = allocate(canvas->plane_count * sizeof *canvas->planes);
    for (uint32_t i = 0; i < canvas->plane_count; i++) {
        size_t pitch = row_size(canvas, i) + canvas->padding;
        size_t size = channels[i].height ? pitch * channels[i].height - canvas->padding : 0;
        canvas->planes[i] = (jet2k_plane){memset(allocate(size), UNTOUCHED, size), size, pitch};
    }
    const jet2k_plane *first = canvas->planes;
    canvas->surface = planar ? (jet2k_surface){.type = type, .planes = first}
                             : (jet2k_surface){first->data, first->size, type, .row_pitch = first->row_pitch};
}

bool canvas_create_for(Canvas *canvas, jet2k_image *image, const jet2k_decode_options *options)
{
    *canvas = (Canvas){0};
    jet2k_report *report = &canvas->report;
    jet2k_shape shape;
    if (checked(jet2k_get_shape(image, options, &shape, report), report) > JET2K_PARTIAL) return false;
    if (shape.size / jet2k_sample_size(shape.type) > MOST_SAMPLES) {
        *report = (jet2k_report){JET2K_ERROR_LIMIT, 0, "too large to fuzz"};
        return false;
    }
    jet2k_channel *channels = allocate(shape.channel_count * sizeof *channels);
    EXPECT(jet2k_get_channels(image, options, channels, report) <= JET2K_PARTIAL,
           "there is a shape, but no channels: %s", report->message);
    canvas_create(canvas, channels, shape.channel_count, shape.type);
    return true;
}

void canvas_free(Canvas *canvas)
{
    for (uint32_t i = 0; i < canvas->plane_count; i++) free(canvas->planes[i].data);
    free(canvas->planes);
    free(canvas->channels);
}

static void *sample_at(const Canvas *canvas, uint32_t channel, uint32_t x, uint32_t y)
{
    bool planar = canvas->plane_count > 1;
    const jet2k_plane *plane = &canvas->planes[planar ? channel : 0];
    size_t index = planar ? x : (size_t)x * canvas->channel_count + channel;
    static const uint8_t sizes[] = {0, 1, 1, 2, 2, 4};
    return (uint8_t *)plane->data + y * plane->row_pitch + index * sizes[canvas->surface.type];
}

int32_t canvas_get(const Canvas *canvas, uint32_t channel, uint32_t x, uint32_t y)
{
    const void *sample = sample_at(canvas, channel, x, y);
    switch (canvas->surface.type) {
    case JET2K_SAMPLE_U8: return *(const uint8_t *)sample;
    case JET2K_SAMPLE_I8: return *(const int8_t *)sample;
    case JET2K_SAMPLE_U16: return *(const uint16_t *)sample;
    case JET2K_SAMPLE_I16: return *(const int16_t *)sample;
    default: return *(const int32_t *)sample;
    }
}

void canvas_set(Canvas *canvas, uint32_t channel, uint32_t x, uint32_t y, int32_t value)
{
    memcpy(sample_at(canvas, channel, x, y), &value, jet2k_sample_size(canvas->surface.type));
}

void check_canvas(const Canvas *canvas)
{
    for (uint32_t i = 0; i < canvas->plane_count; i++) {
        const jet2k_plane *plane = &canvas->planes[i];
        for (size_t row = plane->row_pitch; canvas->padding && row < plane->size; row += plane->row_pitch)
            for (size_t at = row - canvas->padding; at < row; at++)
                EXPECT(((uint8_t *)plane->data)[at] == UNTOUCHED, "padding was written");
    }
    for (uint32_t c = 0; c < canvas->channel_count && canvas->report.status <= JET2K_PARTIAL; c++) {
        const jet2k_channel *channel = &canvas->channels[c];
        uint32_t middle = channel->is_signed ? 1U << (channel->bits - 1) : 0;
        for (uint32_t y = 0; y < channel->height; y++)
            for (uint32_t x = 0; x < channel->width; x++) {
                int32_t value = canvas_get(canvas, c, x, y);
                EXPECT(!(((uint32_t)value + middle) >> channel->bits),
                       "%d is beyond the %u bits of channel %u", value, channel->bits, c);
            }
    }
}

jet2k_status decode(Canvas *canvas, jet2k_image *image, const jet2k_decode_options *options)
{
    if (canvas_create_for(canvas, image, options)) {
        checked(jet2k_decode(image, options, &canvas->surface, &canvas->report), &canvas->report);
        check_canvas(canvas);
    }
    return canvas->report.status;
}

typedef struct Delivery {
    Canvas *canvas;
    uint32_t *rows_so_far;
} Delivery;

static int take_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    Delivery *delivery = user;
    Canvas *canvas = delivery->canvas;
    EXPECT(plane_count == canvas->plane_count, "%u planes were delivered", plane_count);
    for (uint32_t i = 0; i < plane_count; i++) {
        const jet2k_rows *rows = &planes[i];
        EXPECT(!rows->row_count || rows->first_row == delivery->rows_so_far[i], "rows are out of order");
        for (uint32_t y = 0; y < rows->row_count && row_size(canvas, i); y++)
            memcpy(sample_at(canvas, i, 0, rows->first_row + y), (uint8_t *)rows->data + y * rows->row_pitch,
                   row_size(canvas, i));
        delivery->rows_so_far[i] += rows->row_count;
    }
    return 0;
}

jet2k_status decode_by_rows(Canvas *canvas, jet2k_image *image, const jet2k_decode_options *options)
{
    if (!canvas_create_for(canvas, image, options)) return canvas->report.status;
    Delivery delivery = {canvas, allocate(canvas->plane_count * sizeof(uint32_t))};
    jet2k_sink sink = {take_rows, &delivery, canvas->surface.type,
                       canvas->surface.planes ? JET2K_PLANAR : JET2K_INTERLEAVED};
    jet2k_status status = checked(jet2k_decode_rows(image, options, &sink, &canvas->report), &canvas->report);
    for (uint32_t i = 0; i < canvas->plane_count && status <= JET2K_PARTIAL; i++)
        EXPECT(delivery.rows_so_far[i] == canvas->channels[i].height || !canvas->channels[i].width,
               "rows are missing");
    free(delivery.rows_so_far);
    check_canvas(canvas);
    return status;
}

void expect_same_channel(const Canvas *part, const Canvas *whole, uint32_t channel, uint32_t left,
                         uint32_t top)
{
    for (uint32_t y = 0; y < part->channels[channel].height; y++)
        for (uint32_t x = 0; x < part->channels[channel].width; x++) {
            int32_t one = canvas_get(part, channel, x, y),
                    other = canvas_get(whole, channel, left + x, top + y);
            EXPECT(one == other, "channel %u at %u,%u is %d one way and %d the other", channel, x, y, one,
                   other);
        }
}

void expect_same_samples(const Canvas *a, const Canvas *b)
{
    EXPECT(a->channel_count == b->channel_count &&
               !memcmp(a->channels, b->channels, a->channel_count * sizeof *a->channels),
           "the channels differ");
    for (uint32_t c = 0; c < a->channel_count; c++) expect_same_channel(a, b, c, 0, 0);
}

void expect_same_result(const Canvas *a, const Canvas *b)
{
    if (hit_a_limit(a->report.status) || hit_a_limit(b->report.status)) return;
    EXPECT(!a->report.status == !b->report.status, "only one way finds fault: %s%s", a->report.message,
           b->report.message);
    if (!a->report.status) expect_same_samples(a, b);
}

jet2k_region choose_region(jet2k_region within)
{
    enum { LONGEST_SIDE = 300 };
    uint32_t x = choose(within.width), y = choose(within.height);
    return (jet2k_region){within.x + x, within.y + y, 1 + choose(MIN(within.width - x, LONGEST_SIDE)),
                          1 + choose(MIN(within.height - y, LONGEST_SIDE))};
}

void choose_request(Request *request, const jet2k_info *info)
{
    jet2k_decode_options *options = &request->options;
    *options = (jet2k_decode_options){.components = request->picks};
    options->reduce = maybe() ? choose(info->levels + 2) : 0;
    options->layers = maybe() ? choose(5) : 0;
    options->view = choose(JET2K_VIEW_RGBA + 1);
    options->component_count = rarely() ? choose(MOST_PICKS + 1) : 0;
    for (uint32_t i = 0; i < options->component_count; i++) request->picks[i] = choose(4);
    options->ycbcr = rarely();
    options->strict = rarely();
    options->ignore_other_tiles = rarely();
    options->keep_transformed = rarely() && options->view == JET2K_VIEW_COMPONENTS;
    if (is_small(info, MOST_SAMPLES) == rarely())
        options->region = choose_region((jet2k_region){0, 0, info->width, info->height});
}
