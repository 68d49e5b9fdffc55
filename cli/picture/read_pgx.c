/* PGX: one component in each file. */
#include "picture/reader.h"
#include "picture/samples.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct Component {
    Input own_input; /* in a set */
    const Input *input;
    uint64_t start;
    bool is_big_endian;
    jet2k_channel channel;
} Component;

typedef struct Pgx {
    uint32_t count;
    Component components[];
} Pgx;

static void close_pgx(void *state)
{
    Pgx *pgx = state;
    for (uint32_t i = 0; i < pgx->count; i++) input_close(&pgx->components[i].own_input);
}

static Pgx *create_state(Reader *reader, uint32_t count)
{
    Pgx *pgx = reader->state = allocated(calloc(1, sizeof *pgx + count * sizeof(Component)));
    pgx->count = count;
    reader->close = close_pgx;
    return pgx;
}

static bool read_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count, void *samples)
{
    const Component *component = &((const Pgx *)reader->state)->components[plane];
    const jet2k_channel *channel = &component->channel;
    size_t count = (size_t)channel->width * row_count;
    size_t stored = bytes_for(channel->bits), size = jet2k_sample_size(reader->shape.type);
    uint8_t *bytes = (uint8_t *)samples + count * (size - stored);
    if (!read_exactly(reader->job, component->input, component->start + stored * first_row * channel->width,
                      bytes, count * stored))
        return false;
    bool must_widen = stored < size; /* which takes big-endian samples */
    if (component->is_big_endian != must_widen) make_big_endian(bytes, count, stored, stored);
    if (must_widen) unpack_samples(samples, count, size, bytes, 8 * (unsigned)stored, channel->is_signed);
    return true;
}

/* "PG ML +8 640 480", where the sign may be missing or stand apart. */
static bool read_header(Job *job, Component *component)
{
    char line[80] = "", order[3], sign[8], words[3][12];
    const Input *input = component->input;
    if (!read_exactly(job, input, 0, line,
                      input->source.size < sizeof line ? input->source.size : sizeof line - 1))
        return false;
    const char *end = strchr(line, '\n');
    int length = 0;
    uint32_t bits;
    jet2k_channel *channel = &component->channel;
    if (!end ||
        sscanf(line, "PG %2[LM]%7[ \t+-]%11s %11s %11s%n", order, sign, words[0], words[1], words[2],
               &length) != 5 ||
        line + length > end || !parse_number(words[0], 1, 32, &bits) ||
        !parse_number(words[1], 1, UINT32_MAX, &channel->width) ||
        !parse_number(words[2], 1, UINT32_MAX, &channel->height))
        return job_fail(job, "the PGX header is damaged");
    channel->bits = (uint8_t)(bits > 31 ? 31 : bits);
    channel->is_signed = strchr(sign, '-');
    component->is_big_endian = order[0] == 'M';
    component->start = (uint64_t)(end + 1 - line);
    return check_length(job, input, component->start, channel->height, channel->width * bytes_for(bits));
}

/* The subsampling that makes `part` of `whole`, or 0 if there is none. */
static uint8_t step_between(uint32_t whole, uint32_t part)
{
    uint32_t step = divide_up(whole, part);
    return step <= UINT8_MAX && divide_up(whole, step) == part ? (uint8_t)step : 0;
}

static uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

static bool describe(Reader *reader, Pgx *pgx)
{
    jet2k_shape shape = {.channel_count = pgx->count};
    for (uint32_t i = 0; i < pgx->count; i++) {
        if (!read_header(reader->job, &pgx->components[i])) return false;
        shape.is_signed |= pgx->components[i].channel.is_signed;
    }
    for (uint32_t i = 0; i < pgx->count; i++) {
        const jet2k_channel *channel = &pgx->components[i].channel;
        shape.width = larger(shape.width, channel->width);
        shape.height = larger(shape.height, channel->height);
        shape.bits = larger(shape.bits, channel->bits + (shape.is_signed && !channel->is_signed));
    }
    if (!reader_set_shape(reader, shape)) return false;
    for (uint32_t i = 0; i < pgx->count; i++) {
        jet2k_channel *channel = &reader->channels[i];
        *channel = pgx->components[i].channel;
        channel->step_x = step_between(shape.width, channel->width);
        channel->step_y = step_between(shape.height, channel->height);
        if (!channel->step_x || !channel->step_y)
            return job_fail(reader->job, "component %u is %ux%u, which is no subsampling of %ux%u", i,
                            channel->width, channel->height, shape.width, shape.height);
    }
    reader->layout = JET2K_PLANAR;
    reader->read = read_rows;
    return true;
}

bool open_pgx(Reader *reader)
{
    Pgx *pgx = create_state(reader, 1);
    pgx->components->input = &reader->input;
    return describe(reader, pgx);
}

static bool has_component(const char *path, uint32_t number)
{
    char *name = path_numbered(path, number);
    bool exists = access(name, F_OK) == 0;
    free(name);
    return exists;
}

bool names_pgx_set(const char *path)
{
    return strcasecmp(path_extension(path), ".pgx") == 0 && access(path, F_OK) != 0 && has_component(path, 0);
}

bool open_pgx_set(Reader *reader)
{
    uint32_t count = 1;
    while (has_component(reader->job->input, count)) count++;
    Pgx *pgx = create_state(reader, count);
    bool ok = true;
    for (uint32_t i = 0; i < count && ok; i++) {
        Component *component = &pgx->components[i];
        char *name = path_numbered(reader->job->input, i);
        component->input = &component->own_input;
        ok = input_open(&component->own_input, reader->job, name, &picture_input);
        free(name);
    }
    return ok && describe(reader, pgx);
}
