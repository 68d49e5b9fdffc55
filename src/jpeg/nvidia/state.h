/* What the files for nvJPEG share. */
#ifndef JK_NVJPEG_STATE_H
#define JK_NVJPEG_STATE_H

#include <nvjpeg.h>

#include "gpu/cuda/api.h"
#include "gpu/workspace.h"
#include "jpeg/jpeg.h"
#include "jpeg/on_gpu.h"
#include "jpeg/sample.h"

/* ---- library.c */

/* clang-format off */
#define NVJPEG_CALLS(X)                                                                                 \
    X(nvjpegCreateEx) X(nvjpegDestroy) X(nvjpegJpegStateCreate) X(nvjpegJpegStateDestroy)               \
    X(nvjpegJpegStreamCreate) X(nvjpegJpegStreamDestroy) X(nvjpegJpegStreamParseHeader)                 \
    X(nvjpegDecodeParamsCreate) X(nvjpegDecodeParamsDestroy) X(nvjpegDecodeParamsSetOutputFormat)       \
    X(nvjpegDecodeParamsSetROI) X(nvjpegDecodeBatchedSupported) X(nvjpegDecodeBatchedSupportedEx)       \
    X(nvjpegDecodeBatchedInitialize) X(nvjpegDecodeBatched) X(nvjpegDecodeBatchedEx)
/* clang-format on */

typedef struct NvjpegCalls {
    NVJPEG_CALLS(DECLARE_SYMBOL)
} NvjpegCalls;
extern NvjpegCalls jk_nvjpeg;

bool jk_load_nvjpeg(void);

/* Turns what the function `name` returned into a status. JET2K_ERROR_UNSUPPORTED may be the file's fault,
 * which is for the CPU to judge. */
jet2k_status jk_check_nvjpeg(nvjpegStatus_t result, const char *name, jet2k_report *report);
#define NVJPEG(report, name, ...) jk_check_nvjpeg(jk_nvjpeg.name(__VA_ARGS__), #name, report)

/* ---- jobs.c */

enum { SAMPLING_COUNT = 7, FORMAT_COUNT = NVJPEG_OUTPUT_BGRI + 1 };
extern const JpegSampling jk_nvjpeg_samplings[SAMPLING_COUNT];

/* Each is tested before its first use. */
typedef struct JobKind {
    uint8_t sampling;
    nvjpegOutputFormat_t format;
    bool cropped;
} JobKind;

typedef struct Job {
    Request *request;
    JpegVerdict *verdict;
    JobKind kind;
    const uint8_t *data; /* the whole file, with its tables; NULL unless it waits for nvJPEG */
    size_t size;
    void *copy;        /* that holds it, unless the source does */
    uint32_t warnings; /* that the CPU would give */
} Job;

/* Gives the job its kind and data, or else its verdict a reason, or else fails its request. */
void jk_prepare_nvjpeg_job(Job *job);
/* Of the memory that this takes. */
uint64_t jk_nvjpeg_copy_size(const Request *request);

/* ---- session.c: one of nvJPEG's back ends, for one thread at a time. The device's context must be current.
 */

typedef enum { UNIT_HARDWARE, UNIT_HYBRID, UNIT_COUNT } Unit;

typedef struct Session {
    struct Session *next;
    Unit unit;
    nvjpegHandle_t handle;
    nvjpegJpegState_t state;
    nvjpegJpegStream_t header;
    /* The arguments of a batch. */
    const unsigned char *data[MOST_JPEGS_TOGETHER];
    size_t sizes[MOST_JPEGS_TOGETHER];
    nvjpegImage_t images[MOST_JPEGS_TOGETHER];
    nvjpegDecodeParams_t regions[MOST_JPEGS_TOGETHER]; /* each is made when it is first needed */
} Session;

/* On failure there is nothing to close. */
jet2k_status jk_open_nvjpeg_session(Session **opened, Unit unit, jet2k_report *report);
void jk_close_nvjpeg_session(Session *session);
bool jk_nvjpeg_takes(Session *session, const Job *job);
/* The jobs share a format, and are all cropped or all whole. Nothing is running when it returns. */
jet2k_status jk_run_nvjpeg_batch(Session *session, Queue *queue, Job *const *jobs, size_t count,
                                 unsigned threads, Figures *figures, jet2k_report *report);

/* ---- pool.c: what a Gpu keeps */

typedef enum { UNTESTED, RIGHT, WRONG, REFUSED } Answer;

typedef struct NvjpegPool {
    Session *spare[UNIT_COUNT]; /* under the Gpu's lock */
    atomic_bool is_missing[UNIT_COUNT];
    atomic_uchar answers[UNIT_COUNT][SAMPLING_COUNT][FORMAT_COUNT][2];
} NvjpegPool;

/* Leaves *session NULL if the device has no such unit. Afterwards, the Gpu has its pool. */
jet2k_status jk_borrow_nvjpeg_session(Gpu *gpu, Unit unit, Session **session, jet2k_report *report);
void jk_return_nvjpeg_session(Gpu *gpu, Session *session);

/* ---- known_answers.c */

/* Fails only if the test could not be run. */
jet2k_status jk_test_nvjpeg(Engine *engine, Gpu *gpu, Session *session, Queue *queue, JobKind kind,
                            Answer *answer, jet2k_report *report);

#endif
