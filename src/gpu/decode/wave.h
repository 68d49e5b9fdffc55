/* A device decodes a call in waves. A wave is one upload and a fixed number of launches, however many
 * pictures it holds, and the host's threads prepare the next while the device works on those before.
 *
 *     pieces -> shares, each with a plan -> places and jobs -> one upload -> kernels -> delivery */
#ifndef JK_WAVE_H
#define JK_WAVE_H

#include "gpu/jobs.h"
#include "gpu/kernels/block_jobs.h"
#include "gpu/kernels/sample_jobs.h"
#include "plan/fetch.h"
#include "plan/pieces.h"

/* The lists of a wave, in the order of their launches. The finest level but one is lifted by the last list of
 * LIST_LIFT. Rendered views store into planes first. */
enum {
    LIST_GAPS,
    LIST_LIFT,
    LIST_STORE_PLANES = LIST_LIFT + MAX_LEVELS,
    LIST_STORE,
    LIST_RENDER,
    LIST_COUNT
};

/* The same for blocks, whose jobs are all DeviceBlocks. */
typedef enum { BLOCKS_HT, BLOCKS_CLASSIC, BLOCK_KINDS } BlockKind;

/* Where the samples of `rect` lie on the device. */
typedef struct Place {
    void *memory; /* NULL for the workspace's own */
    int64_t offset;
    uint64_t pitch;
    Rect rect;
} Place;

typedef struct StripLayout {
    uint32_t status; /* the word that reports damage */
    Place *channels;
} StripLayout;

typedef struct PaletteUpload {
    const int32_t *entries;
    uint32_t offset, size;
} PaletteUpload;

/* The part of a wave that one thread plans. */
typedef struct Share {
    Piece pieces[MOST_PIECES];
    size_t piece_count;
    Plan plan;
    uint32_t first_strip; /* among the wave's */
    StripLayout *strips;
    DeviceBlock *blocks; /* by job */
    JobList lists[LIST_COUNT];
    ARRAY_OF(PaletteUpload) palettes;
} Share;

/* A group of a plan, and its first job among the wave's of its kind. */
typedef struct WaveGroup {
    Share *share;
    const Group *group;
    uint32_t first_block;
} WaveGroup;

typedef struct Wave {
    struct Decoding *decoding;
    Workspace *workspace;
    jet2k_report report; /* a failure of the whole wave */
    bool is_queued;
    ARRAY_OF(Share *) shares;
    uint32_t strip_count;
    bool classic_on_cpu;

    /* The work buffer starts with the strips' status words. */
    atomic_uint_least64_t upload_size, work_size, surface_size;
    atomic_bool has_refinement;

    ARRAY_OF(WaveGroup) groups;
    uint32_t block_count[BLOCK_KINDS], block_offset[BLOCK_KINDS];
    DeviceBlock *classic; /* sorted, so that the blocks of a warp work alike */
    JobList lists[LIST_COUNT];
    uint32_t list_offset[LIST_COUNT];
} Wave;

typedef struct HostWorker {
    _Alignas(CACHE_LINE) Stopwatch watch;
    jet2k_report report;
    Fetcher fetcher;
    Scratch decoder, decoded;
} HostWorker;

/* One call. */
typedef struct Decoding {
    Engine *engine;
    Gpu *gpu;
    BlockRoute route;
    unsigned threads;
    HostWorker *workers; /* the first is the caller's */
    Figures *figures;
    void *flat_base; /* if one binding can reach all the surfaces */
} Decoding;

static inline Memory *wave_memory(const Wave *wave) { return &wave->decoding->engine->memory; }

/* Claims bytes of a buffer from any thread. The wave is given up before use if a buffer outgrows 32 bits. */
static inline uint64_t claim(atomic_uint_least64_t *size, uint64_t bytes)
{
    enum { ALIGNMENT = 128 };
    return atomic_fetch_add(size, align_up(MIN(bytes, (uint64_t)1 << 40), ALIGNMENT));
}

/* waves.c: runs `count` items on the call's threads. A failure is the wave's. */
typedef jet2k_status WaveStep(Wave *wave, HostWorker *worker, size_t index);
jet2k_status jk_run_wave_steps(Wave *wave, const char *name, Figure stage, size_t count, WaveStep *step);

/* surfaces.c: where a strip's samples go. `planes` are the targets of a rendered view. */
jet2k_status jk_place_strip(Wave *wave, Share *share, const Strip *strip, StripLayout *layout, Place **planes,
                            jet2k_report *report);
jet2k_status jk_add_store_jobs(Wave *wave, Share *share, const Request *request, const ChannelSet *set,
                               StoreJob *job, uint64_t warps, const Place *targets, jet2k_report *report);

/* bands.c: the places of a share's coefficients, and the jobs that make samples of them. */
jet2k_status jk_lay_out_share(Wave *wave, Share *share, jet2k_report *report);

/* blocks.c */
bool jk_classic_is_faster_on_cpu(const Wave *wave);
void jk_place_block_data(Wave *wave, Share *share);
jet2k_status jk_list_blocks(Wave *wave);
jet2k_status jk_stage_blocks(Wave *wave);

/* launches.c */
jet2k_status jk_list_jobs(Wave *wave);
jet2k_status jk_queue_wave(Wave *wave);

/* delivery.c: once the wave's queue has finished. */
void jk_deliver_wave(Wave *wave);

/* Statuses come first in what is received, and then the workspace's surface. */
static inline uint64_t status_size(const Wave *wave)
{
    return align_up((wave->strip_count + 1) * sizeof(uint32_t), CACHE_LINE);
}

#endif
