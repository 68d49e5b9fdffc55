#include "app/input.h"

#include "app/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_STREAM_IN_MEMORY = 16 << 20 };

static bool may_be_jpeg2000(jet2k_context *context, const jet2k_source *source)
{
    jet2k_image *image = NULL;
    jet2k_status status = jet2k_open(context, source, &image, NULL);
    jet2k_close(image);
    return status != JET2K_ERROR_FORMAT;
}

const InputKind jpeg2000_input = {
    "JPEG 2000 or JPEG",
    (const char *const[]){".jp2", ".j2k", ".j2c", ".jpc", ".jpx", ".jpf", ".jph", ".jhc", ".jpg", ".jpeg",
                          ".jpe", ".jfif", NULL},
    may_be_jpeg2000,
};

bool input_read(const Input *input, uint64_t offset, void *buffer, size_t size)
{
    if (offset > input->source.size || size > input->source.size - offset) return false;
    if (input->memory) {
        memcpy(buffer, input->memory + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        off_t position = (off_t)(input->start + offset + done);
        ssize_t count = pread(fileno(input->file), (char *)buffer + done, size - done, position);
        if (count <= 0)
            return job_fail(input->job, "cannot read %s: %s", input->name,
                            count ? strerror(errno) : "it has shrunk since it was opened");
        done += (size_t)count;
    }
    return true;
}

static int read_for_codec(void *input, uint64_t offset, void *buffer, size_t size)
{
    return !input_read(input, offset, buffer, size);
}

void input_use_file(Input *input, FILE *file, off_t start, off_t end)
{
    input->file = file;
    input->start = (uint64_t)start;
    input->source = (jet2k_source){
        .read = read_for_codec, .user = input, .size = end > start ? (uint64_t)(end - start) : 0};
}

static bool fail_to_read(Job *job) { return job_fail(job, "cannot read it: %s", strerror(errno)); }

/* Moves what was read, and the rest of the stream, to a file. */
static bool spill(Input *input, Job *job)
{
    FILE *stream = input->file, *spool = spool_create();
    if (!spool || !fwrite(input->memory, input->source.size, 1, spool) || !copy_stream(stream, spool)) {
        if (ferror(stream)) fail_to_read(job);
        job_fail(job, "cannot keep the stream in %s: %s", spool_folder(), strerror(errno));
        if (spool) fclose(spool);
        return false;
    }
    input_close(input);
    input_use_file(input, spool, 0, ftello(spool));
    return true;
}

static bool read_stream(Input *input, Job *job, const InputKind *kind)
{
    input->memory = allocated(malloc(MAX_STREAM_IN_MEMORY));
    size_t size = fread(input->memory, 1, MAX_STREAM_IN_MEMORY, input->file);
    if (ferror(input->file)) return fail_to_read(job);
    input->source = (jet2k_source){.data = input->memory, .size = size};
    if (size < MAX_STREAM_IN_MEMORY) return true;
    /* An endless stream of something else must not fill the disk. */
    if (!kind->may_be(job->context, &input->source)) return job_fail(job, "it is not %s", kind->name);
    return spill(input, job);
}

bool input_open(Input *input, Job *job, const char *path, const InputKind *kind)
{
    bool is_standard = strcmp(path, "-") == 0;
    *input = (Input){.job = job, .name = "it", .file = is_standard ? stdin : fopen(path, "rb")};
    struct stat status;
    if (!input->file || fstat(fileno(input->file), &status) != 0) return fail_to_read(job);
    job->input_id = (FileId){status.st_dev, status.st_ino};
    if (S_ISREG(status.st_mode)) {
        input_use_file(input, input->file, ftello(input->file), status.st_size);
        return true;
    }
    if (isatty(fileno(input->file))) return job_fail(job, "it is a terminal, not a file or a pipe");
    return read_stream(input, job, kind);
}

void input_close(Input *input)
{
    if (input->file && input->file != stdin) fclose(input->file);
    free(input->memory);
    *input = (Input){.job = input->job, .name = input->name};
}

typedef struct Cursor {
    const Input *input;
    uint64_t position;
    char buffer[1 << 16];
} Cursor;

static ssize_t read_at_cursor(void *cookie, char *buffer, size_t size)
{
    Cursor *cursor = cookie;
    uint64_t end = cursor->input->source.size;
    if (cursor->position >= end) return 0;
    if (size > end - cursor->position) size = end - cursor->position;
    if (!input_read(cursor->input, cursor->position, buffer, size)) return -1;
    cursor->position += size;
    return (ssize_t)size;
}

static int move_cursor(void *cookie, off64_t *offset, int whence)
{
    Cursor *cursor = cookie;
    uint64_t base = whence == SEEK_CUR   ? cursor->position
                    : whence == SEEK_END ? cursor->input->source.size
                                         : 0;
    uint64_t position = base + (uint64_t)*offset;
    if (position > INT64_MAX) return -1;
    cursor->position = position;
    *offset = (off64_t)position;
    return 0;
}

static int free_cursor(void *cookie)
{
    free(cookie);
    return 0;
}

FILE *input_stream(const Input *input)
{
    Cursor *cursor = allocated(malloc(sizeof *cursor));
    cursor->input = input;
    cursor->position = 0;
    cookie_io_functions_t functions = {.read = read_at_cursor, .seek = move_cursor, .close = free_cursor};
    FILE *stream = allocated(fopencookie(cursor, "rb", functions));
    setvbuf(stream, cursor->buffer, _IOFBF, sizeof cursor->buffer);
    return stream;
}

bool get_shape_if_any(Job *job, jet2k_image *image, jet2k_shape *shape)
{
    jet2k_report report;
    if (jet2k_get_shape(image, NULL, shape, &report) == JET2K_ERROR_MEMORY) job_accept(job, &report);
    return report.status == JET2K_OK;
}

void with_image(Job *job, void (*use)(Job *job, jet2k_image *image))
{
    Input input;
    if (input_open(&input, job, job->input, &jpeg2000_input)) {
        jet2k_image *image = NULL;
        jet2k_report report;
        /* Warnings wait for the calls that follow, which know whether they are errors. */
        if (jet2k_open(job->context, &input.source, &image, &report) == JET2K_OK || job_accept(job, &report))
            use(job, image);
        jet2k_close(image);
    }
    input_close(&input);
}
