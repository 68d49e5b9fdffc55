/* A coded image as a Reader. The codec pushes rows and a reader is asked for them, so the codec gets a thread
 * of its own, which decodes the next rows while the last are used. */
#include "picture/reader.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

/* The bytes of a plane that are decoded and not yet read. */
typedef struct Backlog {
    uint8_t *data;
    size_t start, end, capacity;
} Backlog;

typedef struct Decoding {
    Job *job;
    jet2k_image *image;
    jet2k_decode_options request;
    pthread_t thread;
    sem_t offered, taken;
    const jet2k_rows *offer; /* NULL once the codec has returned */
    bool running, abandoned;
    jet2k_report report;
    uint32_t plane_count;
    Backlog backlogs[];
} Decoding;

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) continue; /* it was interrupted */
}

static int offer_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    (void)plane_count;
    Decoding *decoding = user;
    decoding->offer = planes;
    sem_post(&decoding->offered);
    wait_for(&decoding->taken);
    return decoding->abandoned;
}

static void *decode(void *user)
{
    Decoding *decoding = user;
    jet2k_sink sink = {.write = offer_rows, .user = decoding, .layout = JET2K_PLANAR};
    jet2k_decode_rows(decoding->image, &decoding->request, &sink, &decoding->report);
    decoding->offer = NULL;
    sem_post(&decoding->offered);
    return NULL;
}

/* NULL if there are no more rows. */
static const jet2k_rows *next_offer(Decoding *decoding)
{
    if (!decoding->running) return NULL;
    wait_for(&decoding->offered);
    if (decoding->offer) return decoding->offer;
    pthread_join(decoding->thread, NULL);
    decoding->running = false;
    return NULL;
}

static void append(Backlog *backlog, const void *data, size_t size)
{
    if (backlog->start) memmove(backlog->data, backlog->data + backlog->start, backlog->end - backlog->start);
    backlog->end -= backlog->start, backlog->start = 0;
    if (backlog->end + size > backlog->capacity) {
        backlog->capacity = 2 * backlog->end + size;
        backlog->data = allocated(realloc(backlog->data, backlog->capacity));
    }
    memcpy(backlog->data + backlog->end, data, size);
    backlog->end += size;
}

static bool read_rows(Reader *reader, uint32_t plane, uint32_t first_row, uint32_t row_count, void *samples)
{
    (void)first_row;
    Decoding *decoding = reader->state;
    Backlog *backlog = &decoding->backlogs[plane];
    size_t size = row_count * reader_row_size(reader, plane);
    while (backlog->end - backlog->start < size) {
        const jet2k_rows *planes = next_offer(decoding);
        if (!planes) return job_fail(reader->job, "cannot decode it: %s", decoding->report.message);
        for (uint32_t i = 0; i < decoding->plane_count; i++) {
            size_t more = planes[i].row_count * reader_row_size(reader, i);
            if (more) append(&decoding->backlogs[i], planes[i].data, more);
        }
        sem_post(&decoding->taken);
    }
    if (size) memcpy(samples, backlog->data + backlog->start, size);
    backlog->start += size;
    return true;
}

static void close_decoding(void *state)
{
    Decoding *decoding = state;
    while (next_offer(decoding)) {
        decoding->abandoned = true;
        sem_post(&decoding->taken);
    }
    if (!decoding->abandoned) job_accept(decoding->job, &decoding->report);
    for (uint32_t i = 0; i < decoding->plane_count; i++) free(decoding->backlogs[i].data);
    sem_destroy(&decoding->offered);
    sem_destroy(&decoding->taken);
}

bool reader_open_components(Reader *reader, Job *job, jet2k_image *image, const jet2k_decode_options *request)
{
    *reader = (Reader){.job = job, .layout = JET2K_PLANAR, .read = read_rows};
    jet2k_decode_options components = *request;
    components.view = JET2K_VIEW_COMPONENTS;
    jet2k_report report;
    jet2k_get_shape(image, &components, &reader->shape, &report);
    if (!job_accept(job, &report)) return false;
    uint32_t count = reader->shape.channel_count;
    reader->channels = allocated(calloc(count, sizeof *reader->channels));
    jet2k_get_channels(image, &components, reader->channels, &report);
    if (!job_accept(job, &report)) return false;

    Decoding *decoding = allocated(calloc(1, sizeof *decoding + count * sizeof(Backlog)));
    decoding->job = job, decoding->image = image, decoding->request = components,
    decoding->plane_count = count;
    sem_init(&decoding->offered, 0, 0);
    sem_init(&decoding->taken, 0, 0);
    reader->state = decoding, reader->close = close_decoding;
    int error = pthread_create(&decoding->thread, NULL, decode, decoding);
    decoding->running = !error;
    return !error || job_fail(job, "cannot start a thread: %s", strerror(error));
}
