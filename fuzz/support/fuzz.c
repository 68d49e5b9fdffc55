#include "support/fuzz.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum { MOST_CPU_SECONDS = 20 };

static const uint8_t *choices;
static size_t choices_made;
static _Atomic uint8_t junk;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CHOICE_BYTES) return 0;
    choices = data, choices_made = 0, junk = 0;
    clock_t start = clock();
    uint8_t *file = copy_of(data + CHOICE_BYTES, size - CHOICE_BYTES);
    fuzz(file, size - CHOICE_BYTES);
    free(file);
    EXPECT(clock() - start < MOST_CPU_SECONDS * CLOCKS_PER_SEC, "it took over %d s", MOST_CPU_SECONDS);
    return 0;
}

uint32_t choose(uint32_t count)
{
    uint32_t value = 0;
    for (uint32_t rest = count - 1; rest; rest >>= 8)
        value = value << 8 | choices[choices_made++ % CHOICE_BYTES];
    return value % count;
}

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

jet2k_status checked(jet2k_status status, const jet2k_report *report)
{
    size_t length = strnlen(report->message, sizeof report->message);
    EXPECT(status == report->status, "status %d was returned and %d reported", status, report->status);
    EXPECT(length < sizeof report->message && !length == !status, "status %d has a wrong message", status);
    for (size_t i = 0; i < length; i++)
        EXPECT(report->message[i] >= ' ' && report->message[i] <= '~', "the message is not printable");
    EXPECT(status != JET2K_ERROR_MEMORY && status != JET2K_ERROR_DEVICE &&
               (status != JET2K_ERROR_IO || strstr(report->message, "changed")),
           "nothing but the input is at fault, yet: %s", report->message);
    return status;
}

void *allocate(size_t size)
{
    void *data = calloc(size + !size, 1);
    EXPECT(data, "cannot allocate %zu bytes", size);
    return data;
}

void *copy_of(const void *data, size_t size) { return memcpy(allocate(size), data, size); }

void touch(const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) (void)((const volatile uint8_t *)data)[i];
}

/* The linker sends the library's allocations here. */
void *__real_aligned_alloc(size_t alignment, size_t size);

__attribute__((visibility("default"))) void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    void *data = __real_aligned_alloc(alignment, size);
    return data ? memset(data, junk, MIN(size, (size_t)1 << 20)) : NULL;
}

const jet2k_context_options small_limits = {.threads = 1,
                                            .memory_limit = 128 << 20,
                                            .component_limit = 300,
                                            .tile_limit = 256,
                                            .packet_limit = 1 << 17};

jet2k_context *choose_context(void)
{
    static const char *const instruction_sets[] = {"avx512", "avx2", "neon", "portable"};
    jet2k_context_options options = small_limits;
    if (choose(16) == 15) options.threads = 3;
    junk += 0x97;
    jet2k_context *context = NULL;
    static const uint32_t first_to_try[] = {0, 1, 3}; /* on Arm, the first two lead to NEON */
    for (uint32_t i = first_to_try[choose(COUNT_OF(first_to_try))]; !context; i++) {
        EXPECT(i < COUNT_OF(instruction_sets), "there is no context");
        options.instruction_set = instruction_sets[i];
        jet2k_context_create(&options, &context, NULL);
    }
    return context;
}

static int read_file(void *user, uint64_t offset, void *buffer, size_t size)
{
    const File *file = user;
    EXPECT(offset <= file->size && size <= file->size - offset, "a read goes past the end");
    memcpy(buffer, file->data + offset, size);
    return 0;
}

jet2k_source choose_source(File *file)
{
    return maybe() ? (jet2k_source){.size = file->size, .read = read_file, .user = file}
                   : (jet2k_source){file->data, file->size};
}

jet2k_image *open_image(jet2k_context *context, File *file)
{
    jet2k_source source = choose_source(file);
    jet2k_image *image;
    jet2k_report report;
    jet2k_status status = checked(jet2k_open(context, &source, &image, &report), &report);
    EXPECT(!image == (status > JET2K_PARTIAL), "status %d does not go with the image", status);
    return image;
}
