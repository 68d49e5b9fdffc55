/* The kernels, and what every launch of one is told. Shared by the hosts and the devices. */
#ifndef JK_LAUNCH_H
#define JK_LAUNCH_H

#include "base/dialect.h"

enum { WARP_LANES = 32 };

/* In the order in which a picture needs them. */
#define ENCODING_KERNELS(X)      \
    X(copy_words, NoShared)      \
    X(analyse_colours, NoShared) \
    X(analyse_samples, NoShared) \
    X(analyse_level, NoShared)   \
    X(shift_interest, NoShared)  \
    X(count_planes, CountShared) \
    HT_ENCODING_KERNELS(X)       \
    CLASSIC_ENCODING_KERNELS(X)  \
    RATE_KERNELS(X)              \
    PACKET_KERNELS(X)            \
    X(sum_squares, NoShared)

#define HT_ENCODING_KERNELS(X)  \
    X(ht_encode, CleanupShared) \
    X(ht_encode_deep, CleanupShared) X(ht_errors, NoShared) X(ht_responses, NoShared) X(ht_choose, NoShared)

#define CLASSIC_ENCODING_KERNELS(X) \
    X(size_classic, NoShared)       \
    X(model_classic, ModelShared)   \
    X(order_classic, OrderShared)   \
    X(code_classic, CoderShared)    \
    X(stuff_classic, NoShared)

#define RATE_KERNELS(X)       \
    X(rate_blocks, NoShared)  \
    X(find_planes, NoShared)  \
    X(sum_by_slope, NoShared) \
    X(cut_blocks, NoShared)   \
    X(make_offers, NoShared)  \
    X(take_offers, NoShared)

#define PACKET_KERNELS(X)         \
    X(list_additions, NoShared)   \
    X(plant_trees, TreeShape)     \
    X(size_packets, HeaderShared) \
    X(place_markers, NoShared) X(place_headers, HeaderShared) X(place_bodies, NoShared)

/* X(name, the type of one warp's shared memory) */
#define KERNELS(X)                   \
    X(clear_gaps, NoShared)          \
    X(ht_records, RecordsShared)     \
    X(ht_refine, RefineShared)       \
    X(ht_samples, SamplesShared)     \
    X(classic_blocks, ClassicShared) \
    X(place_blocks, NoShared)        \
    X(lift_level, NoShared)          \
    X(lift_and_store, NoShared)      \
    X(render_pixels, NoShared)       \
    ENCODING_KERNELS(X)

typedef struct Launch {
    uint32_t jobs; /* where they start in the upload */
    uint32_t job_count, warp_count;
    uint32_t argument;
} Launch;

#endif
