/* The jobs and tables of the classic block encoder. Shared by the hosts and the devices.
 *
 *     size_classic     a lane for each block     its passes, and the sum of the rooms that blocks need
 *     model_classic    a warp                    its tokens, raw bits and gains
 *     order_classic    a lane                    the cohort's blocks by falling length
 *     code_classic     a lane, in that order     its code value
 *     stuff_classic    a warp                    its bytes, and where its passes end */
#ifndef JK_CLASSIC_ENCODE_JOBS_H
#define JK_CLASSIC_ENCODE_JOBS_H

#include "block/classic_encoder/counters.h"
#include "gpu/kernels/draft.h"

/* A token is a byte. The last in a chunk says whether a stop follows, and is then a NO_SYMBOL. */
enum { TOKEN_STOPS = 1, TOKEN_DECISION = 4, TOKEN_CONTEXT = 8 };

/* What one load or store moves. */
enum { STRIDE = 16, CHUNK_STRIDES = CHUNK / STRIDE };

typedef struct __attribute__((aligned(STRIDE))) TokenStride {
    uint32_t words[STRIDE / 4];
} TokenStride;

/* A context is MPS << 31 | Qe << REGISTER_SHIFT | the offset of its changes. NO_SYMBOL's is 0, which leaves
 * the coder as it is. */
enum { REGISTER_SHIFT = 15 };

typedef struct EncodingTables {
    uint32_t changes[4 * MQ_STATE_COUNT]; /* by state, MPS and decision: what adapting adds to a context */
    uint32_t fresh[CONTEXT_COUNT];
} EncodingTables;

enum { ROOM_UNIT = 128, LENGTH_CLASSES = 256 };

/* The job of all five kernels. */
typedef struct CodingJob {
    uint32_t first_warp;
    uint8_t skipped, exact, measured, counted;
    DeviceDraft draft;
    uint64_t records, rooms; /* in the scratch: a TokenRecord for each block, and what those point into */
    uint64_t reply;          /* size_classic's is a WideSum of ROOM_UNITs, the others' a CodingReply */
} CodingJob;

typedef struct CodingReply {
    WideSum bytes, counts[CLASSIC_COUNTERS];
    uint32_t overflows, claimed_units;
    uint32_t of_class[LENGTH_CLASSES]; /* the first job's counts the blocks of the whole launch */
} CodingReply;

typedef struct TokenRecord {
    uint64_t code, raw, stops;   /* in the scratch. The tokens are at the code_lead */
    uint64_t in_order;           /* the record that has this one's place in the order of lengths */
    uint32_t length_class, rank; /* the second among the blocks of the first */
    uint8_t style, passes, measured, stop_count;
    uint32_t unused;
} TokenRecord;

/* Noise takes about 1.05 bits for each plane and sign, and the planes are seldom all used. Symbols chosen
 * against the coder could take more than this, so stuff_classic checks. */
INLINE uint32_t classic_coded_room(uint32_t area, uint32_t most_planes)
{
    return area * (most_planes + 2) * 5 / 32 + 3 * most_planes * (FLUSH_BYTES + 1);
}

#endif
