/* What a decode does to the process around it: allocations, and the floating-point environment. */
#include <jet2k.h>

#include <fenv.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { WIDTH = 300, HEIGHT = 260, CHANNELS = 3, SIZE = WIDTH * HEIGHT * CHANNELS, FILE_COUNT = 4 };

/* ---- Counting every allocation, including those that libc makes on the library's behalf */

static atomic_size_t allocations;

#ifdef __SANITIZE_ADDRESS__
__attribute__((visibility("default"))) void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
    (void)block, (void)size;
    allocations++;
}
#else
#define COUNTED(name, replacement, parameters, arguments)        \
    void *replacement parameters;                                \
    __attribute__((visibility("default"))) void *name parameters \
    {                                                            \
        allocations++;                                           \
        return replacement arguments;                            \
    }
COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t nmemb, size_t size), (nmemb, size))
COUNTED(realloc, __libc_realloc, (void *ptr, size_t size), (ptr, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
#endif

/* ---- Files from the peers' encoders, in a temporary folder */

static char folder[] = P_tmpdir "/jet2k-XXXXXX";
static char *const commands[FILE_COUNT][12] = {
    {"opj_compress", "-i", "in.ppm", "-o", "0.j2c", "-r", "20,5,1", "-t", "128,128"},
    {"opj_compress", "-i", "in.ppm", "-o", "1.j2c", "-I", "-r", "8"},
    {"ojph_compress", "-i", "in.ppm", "-o", "2.j2c", "-reversible", "true"},
    {"ojph_compress", "-i", "in.ppm", "-o", "3.j2c", "-qstep", "0.02"},
};
static uint8_t pixels[FILE_COUNT * SIZE];

static jet2k_source source_of(int file) { return (jet2k_source){.path = commands[file][4]}; }

static int make_files(void **state)
{
    (void)state;
    FILE *picture = mkdtemp(folder) && !chdir(folder) ? fopen("in.ppm", "wb") : NULL;
    if (!picture) return -1;
    (void)fprintf(picture, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (unsigned i = 0; i < SIZE; i++) (void)fputc((int)((i * i >> 9) + i % 7), picture);
    if (fclose(picture)) return -1;
    for (int file = 0; file < FILE_COUNT; file++) {
        pid_t child;
        int status;
        if (posix_spawnp(&child, commands[file][0], NULL, NULL, commands[file], environ) ||
            waitpid(child, &status, 0) < 0 || status)
            return -1;
    }
    return 0;
}

static int remove_files(void **state)
{
    (void)state;
    for (int file = 0; file < FILE_COUNT; file++) unlink(source_of(file).path);
    return unlink("in.ppm") || rmdir(folder);
}

/* ---- Tests. No call is given a report, since that must work too. */

static jet2k_context *new_context(uint32_t threads)
{
    jet2k_context *context;
    assert_int_equal(jet2k_context_create(&(jet2k_context_options){.threads = threads}, &context, NULL), 0);
    return context;
}

static int ignore_rows(void *user, const jet2k_rows *planes, uint32_t plane_count)
{
    (void)user, (void)planes, (void)plane_count;
    return 0;
}

static void use_every_call(jet2k_context *context)
{
    const jet2k_decode_options window = {.region = {70, 90, 150, 99}, .reduce = 1, .view = JET2K_VIEW_RGBA};
    const jet2k_surface surface = {.data = pixels, .size = SIZE};
    jet2k_batch_item items[FILE_COUNT];
    for (int file = 0; file < FILE_COUNT; file++) {
        jet2k_image *image;
        jet2k_shape shape;
        items[file] = (jet2k_batch_item){.source = source_of(file)};
        assert_int_equal(jet2k_open(context, &items[file].source, &image, NULL), JET2K_OK);
        assert_int_equal(jet2k_get_shape(image, NULL, &shape, NULL), JET2K_OK);
        assert_int_equal(jet2k_decode(image, &window, &surface, NULL), JET2K_OK);
        assert_int_equal(jet2k_decode(image, NULL, &surface, NULL), JET2K_OK);
        assert_int_equal(jet2k_decode_rows(image, NULL, &(jet2k_sink){.write = ignore_rows}, NULL), JET2K_OK);
        assert_int_equal(jet2k_inspect(image, NULL, NULL, NULL), JET2K_OK);
        jet2k_close(image);
    }
    const jet2k_tensor tensor = {.data = pixels,
                                 .size = sizeof pixels,
                                 .width = WIDTH,
                                 .height = HEIGHT,
                                 .channel_count = CHANNELS,
                                 .type = JET2K_SAMPLE_U8};
    assert_int_equal(jet2k_decode_tensor(context, items, FILE_COUNT, &tensor), JET2K_OK);
}

static void a_warm_context_allocates_nothing(void **state)
{
    (void)state;
    size_t before = allocations;
    jet2k_context *context = new_context(1);
    use_every_call(context);
    size_t warm = allocations;
    assert_true(warm > before + 1); /* so the count does see the library */
    for (int round = 0; round < 3; round++) use_every_call(context);
    assert_int_equal(allocations, warm);
    jet2k_context_destroy(context);
}

static void the_callers_rounding_mode_changes_nothing(void **state)
{
    (void)state;
    static uint8_t expected[sizeof pixels];
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        fesetround(modes[i]);
        jet2k_context *context = new_context(2); /* its threads inherit the mode */
        use_every_call(context);
        jet2k_context_destroy(context);
        int left = fegetround();
        fesetround(FE_TONEAREST);
        assert_int_equal(left, modes[i]);
        if (!i) memcpy(expected, pixels, sizeof pixels);
        assert_true(!memcmp(pixels, expected, sizeof pixels));
    }
}

int main(void)
{
    jet2k_close(NULL);
    jet2k_context_destroy(NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warm_context_allocates_nothing),
        cmocka_unit_test(the_callers_rounding_mode_changes_nothing),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
