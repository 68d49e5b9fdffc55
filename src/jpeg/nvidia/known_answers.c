/* Before nvJPEG gets a kind of job, it does one of that kind on a small file, and must come close to the CPU.
 * That finds a back end that ignores a flag, a region or a colour marker, or writes outside its rows. */
#include <stdlib.h>

#include "jpeg/nvidia/state.h"

enum { WIDTH = 75, HEIGHT = 53, MARGIN = 5, PITCH = 3 * WIDTH + MARGIN, SIZE = MARGIN + 3 * HEIGHT * PITCH };
enum { UNWRITTEN = 0xF5, FILE_ROOM = 16 << 10 };

/* Two inverse DCTs may be a level off, each its own way. Conversion makes 1.77 of a level of chroma. */
enum { PLANE_TOLERANCE = 2, CONVERTED_TOLERANCE = 4 };

typedef struct Test {
    uint8_t pixels[HEIGHT][WIDTH][3], bytes[FILE_ROOM], expected[SIZE], found[SIZE];
    File file;
    Arena arena;
    Picture picture;
    Request on_cpu, on_device;
    jet2k_surface surfaces[2];
    Job job;
} Test;

/* The edges of colour tell interpolated chroma from repeated. No sample comes near UNWRITTEN. */
static void draw(Test *test)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 3; c++)
                test->pixels[y][x][c] = (uint8_t)(10 + (x + y * c) / 8 + ((x / 10 + y / 6) % 3 == c) * 60);
}

static jet2k_status bind(Test *test, Request *request, JobKind kind, const jet2k_surface *surface)
{
    static const uint32_t bgr[] = {2, 1, 0};
    const bool reversed = kind.format == NVJPEG_OUTPUT_BGR || kind.format == NVJPEG_OUTPUT_BGRI;
    const jet2k_decode_options options = {
        .region = kind.cropped ? (jet2k_region){19, 11, 42, 31} : (jet2k_region){0},
        .view = kind.format == NVJPEG_OUTPUT_UNCHANGED ? JET2K_VIEW_COMPONENTS
                : kind.format == NVJPEG_OUTPUT_Y       ? JET2K_VIEW_GRAY
                                                       : JET2K_VIEW_RGB,
        .component_count = reversed ? 3 : 0,
        .components = bgr};
    TRY(jk_choose_window(request, &test->file, &test->picture, &options));
    return jk_bind_surface(request, surface);
}

static jet2k_status prepare(Test *test, Engine *engine, JobKind kind, void *on_device, jet2k_report *report)
{
    const bool interleaved = kind.format == NVJPEG_OUTPUT_RGBI || kind.format == NVJPEG_OUTPUT_BGRI;
    jet2k_surface *surfaces = test->surfaces;
    surfaces[0] = surfaces[1] =
        (jet2k_surface){test->expected, SIZE, .layout = interleaved ? JET2K_INTERLEAVED : JET2K_PLANAR,
                        .row_pitch = PITCH, .offset = MARGIN};
    surfaces[1].data = on_device, surfaces[1].residency = JET2K_BACKEND_CUDA;
    TRY(jk_compose_picture(&test->picture, &test->file, &test->arena, report));
    if (!bind(test, &test->on_cpu, kind, &surfaces[0]) && !bind(test, &test->on_device, kind, &surfaces[1])) {
        memset(test->expected, UNWRITTEN, SIZE);
        jk_run_jpeg_requests(engine, &test->on_cpu, 1, 1, NULL);
        jk_prepare_nvjpeg_job(&test->job);
    }
    jk_merge_report(report, &test->on_cpu.report);
    jk_merge_report(report, &test->on_device.report);
    return report->status;
}

static Answer judge(const Test *test, JobKind kind)
{
    const bool converts = jk_nvjpeg_samplings[kind.sampling].ycbcr && kind.format > NVJPEG_OUTPUT_Y;
    for (size_t i = 0; i < SIZE; i++) {
        int tolerance = test->expected[i] == UNWRITTEN ? 0 : converts ? CONVERTED_TOLERANCE : PLANE_TOLERANCE;
        if (abs(test->found[i] - test->expected[i]) > tolerance) return WRONG;
    }
    return RIGHT;
}

static jet2k_status ask(Test *test, Session *session, Queue *queue, void *on_device, Answer *answer,
                        jet2k_report *report)
{
    Job *job = &test->job;
    const Copy all = {on_device, .host = test->found, .row_size = SIZE, .rows = 1};
    Figures untimed = {0};
    jet2k_report own = {0};
    *answer = REFUSED;
    if (!job->data || !jk_nvjpeg_takes(session, job)) return JET2K_OK;
    memset(test->found, UNWRITTEN, SIZE);
    jk_cuda_upload(queue, &all);
    jet2k_status status = jk_run_nvjpeg_batch(session, queue, &job, 1, 1, &untimed, &own);
    if (status == JET2K_ERROR_UNSUPPORTED) return JET2K_OK;
    jk_merge_report(report, &own);
    TRY(status);
    jk_cuda_download(queue, &all);
    TRY(jk_cuda_wait(queue, &untimed, report));
    *answer = judge(test, job->kind);
    return JET2K_OK;
}

static void run_test(Test *test, Engine *engine, Session *session, Queue *queue, JobKind kind,
                     void *on_device, Answer *answer, jet2k_report *report)
{
    Memory *memory = &engine->memory;
    JpegVerdict verdict;
    size_t size = FILE_ROOM;
    draw(test);
    if (jk_write_sample_jpeg(test->pixels[0][0], (jet2k_size){WIDTH, HEIGHT},
                             jk_nvjpeg_samplings[kind.sampling], test->bytes, &size, report))
        return;
    test->arena.memory = memory, test->job = (Job){&test->on_device, &verdict};
    jk_start_request(&test->on_cpu, memory);
    jk_start_request(&test->on_device, memory);
    if (!jk_open_file(&test->file, &(jet2k_source){test->bytes, size}, memory, &jk_default_limits, report) &&
        !prepare(test, engine, kind, on_device, report))
        ask(test, session, queue, on_device, answer, report);
    jk_release(memory, test->job.copy);
    jk_finish_request(&test->on_cpu, NULL);
    jk_finish_request(&test->on_device, NULL);
    jk_arena_free(&test->arena);
    jk_close_file(&test->file);
}

jet2k_status jk_test_nvjpeg(Engine *engine, Gpu *gpu, Session *session, Queue *queue, JobKind kind,
                            Answer *answer, jet2k_report *report)
{
    const Driver *driver = gpu->device->driver;
    Test *test = calloc(1, sizeof *test);
    REQUIRE(test, report, JET2K_ERROR_MEMORY, "cannot allocate nvJPEG's known-answer test");
    jet2k_report own = {0};
    void *on_device;
    if (!driver->allocate(gpu->device, SIZE, &on_device, &own)) {
        run_test(test, engine, session, queue, kind, on_device, answer, &own);
        driver->release(gpu->device, on_device);
    }
    free(test);
    REQUIRE(!own.status, report, own.status, "%.200s (in nvJPEG's known-answer test)", own.message);
    return JET2K_OK;
}
