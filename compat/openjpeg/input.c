#include "input.h"

#include <pthread.h>
#include <semaphore.h>

/* jet2k reads from any of its threads. So a decode on several runs aside, while the caller serves them. */
typedef struct Relay {
    jet2k_image *image;
    const jet2k_decode_options *options;
    const jet2k_surface *surface;
    jet2k_report *report;

    pthread_mutex_t turn; /* of the thread whose read is below */
    sem_t asked, answered;
    uint64_t offset;
    void *buffer; /* NULL once the decode is over */
    size_t size;
    int result;
} Relay;

static void await(sem_t *signal)
{
    while (sem_wait(signal)) continue;
}

static int read_here(Input *input, uint64_t offset, void *buffer, size_t size)
{
    Stream *stream = input->stream;
    bool is_there = offset == stream->position;
    stream->position = UINT64_MAX; /* where a seek that fails has left it */
    if (!is_there && !stream->seek((OPJ_OFF_T)offset, stream->user)) return -1;
    stream->position = offset;
    if (read_stream(stream, buffer, size) == size) return 0;
    if (!stream->error) input->size = MIN(input->size, stream->position);
    return -1;
}

static int read_from_any_thread(void *user, uint64_t offset, void *buffer, size_t size)
{
    Relay *relay = ((Input *)user)->relay;
    if (!relay) return read_here(user, offset, buffer, size);
    pthread_mutex_lock(&relay->turn);
    relay->offset = offset, relay->buffer = buffer, relay->size = size;
    sem_post(&relay->asked);
    await(&relay->answered);
    int result = relay->result;
    pthread_mutex_unlock(&relay->turn);
    return result;
}

static void *decode_aside(void *argument)
{
    Relay *relay = argument;
    jet2k_decode(relay->image, relay->options, relay->surface, relay->report);
    relay->buffer = NULL;
    sem_post(&relay->asked);
    return NULL;
}

static void serve_reads(Input *input, Relay *relay)
{
    pthread_t thread;
    sem_init(&relay->asked, 0, 0), sem_init(&relay->answered, 0, 0);
    input->relay = relay;
    if (pthread_create(&thread, NULL, decode_aside, relay)) {
        *relay->report = (jet2k_report){JET2K_ERROR_MEMORY, 0, "cannot start a thread"};
    } else {
        for (await(&relay->asked); relay->buffer; await(&relay->asked)) {
            relay->result = read_here(input, relay->offset, relay->buffer, relay->size);
            sem_post(&relay->answered);
        }
        pthread_join(thread, NULL);
    }
    input->relay = NULL;
    sem_destroy(&relay->asked), sem_destroy(&relay->answered);
}

/* The length is no more than a bound: Pillow gives 4 GB when it does not know. */
static bool copy_stream(Input *input, const Codec *codec)
{
    const uint64_t bound = input->size ? input->size : SIZE_MAX;
    input->size = 0;
    for (size_t capacity = 0; input->size == capacity && capacity < bound;) {
        capacity = MIN(MAX(4 * capacity, (size_t)16 * OPJ_J2K_STREAM_CHUNK_SIZE), bound);
        uint8_t *grown = realloc(input->copy, capacity);
        REQUIRE(grown, codec, "there is not enough memory to hold a stream that cannot seek");
        input->copy = grown;
        input->size += read_stream(input->stream, grown + input->size, capacity - input->size);
        REQUIRE(!input->stream->error, codec, "cannot read the file: %s", strerror(input->stream->error));
    }
    return true;
}

/* The program's structs and buffers fit the picture that it was told of. */
static bool is_same_picture(const jet2k_info *a, const jet2k_info *b)
{
    return a->container == b->container && a->origin_x == b->origin_x && a->origin_y == b->origin_y &&
           a->width == b->width && a->height == b->height && a->levels == b->levels &&
           a->component_count == b->component_count &&
           !memcmp(a->components, b->components, a->component_count * sizeof *a->components);
}

/* A stream that ends before its length is a file cut short, so it is opened again at its true size. */
static jet2k_status open_image(Input *input, jet2k_context *context, jet2k_report *report)
{
    jet2k_source source;
    jet2k_image *opened;
    do {
        source = (jet2k_source){input->copy, input->size, .read = input->copy ? NULL : read_from_any_thread,
                                .user = input};
    } while (jet2k_open(context, &source, &opened, report) && input->size < source.size);
    if (!opened) return report->status;
    if (input->image && !is_same_picture(jet2k_get_info(input->image), jet2k_get_info(opened))) {
        jet2k_close(opened);
        *report = (jet2k_report){JET2K_ERROR_IO, 0, "the file has changed since its header was read"};
        return report->status;
    }
    jet2k_close(input->image);
    input->image = opened;
    return JET2K_OK;
}

bool open_input(Input *input, const Codec *codec, Stream *stream)
{
    REQUIRE(stream && stream->is_input && stream->read, codec, "the stream is not one for reading");
    *input = (Input){stream, .size = stream->length};
    jet2k_context *context = shared_context(codec);
    bool in_place = stream->seek && stream->length > stream->buffer_size;
    if (!context || !(in_place || copy_stream(input, codec))) return false;
    jet2k_report report;
    open_image(input, context, &report);
    return succeeded(codec, &report);
}

void close_input(Input *input)
{
    jet2k_close(input->image);
    free(input->copy);
    *input = (Input){0};
}

void decode_input(Input *input, const Codec *codec, const jet2k_decode_options *options,
                  const jet2k_surface *surface, jet2k_report *report)
{
    do {
        if (input->copy || options->threads == 1)
            jet2k_decode(input->image, options, surface, report);
        else
            serve_reads(input, &(Relay){input->image, options, surface, report, PTHREAD_MUTEX_INITIALIZER});
    } while (input->size < jet2k_get_info(input->image)->file_size &&
             !open_image(input, shared_context(codec), report));
}
