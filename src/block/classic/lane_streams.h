/* The bits that each lane reads next. They reach the MQ decoder through a window of 64 for each lane, which
 * is refetched for all lanes together, since that takes a load for each. */
#ifndef JK_CLASSIC_LANE_STREAMS_H
#define JK_CLASSIC_LANE_STREAMS_H

#include "block/classic/streams.h"
#include "simd/lanes.h"

#define EACH_HALF unrolled_for (int half = 0; half < 2; half++)

enum { WINDOW_WORDS = 4, WINDOW_SLACK = 16 * (WINDOW_WORDS - 1) };

typedef struct {
    Vec window[2][WINDOW_WORDS]; /* by half; the first word is always whole */
    Vec used;                    /* how many bits the window is past `position` */
    uint32_t position[LANES], tail[LANES];
    uint8_t *bytes; /* where those offsets count from */
} LaneStreams;

INLINE void shift_window(Vec *window, const Vec *words, Vec count)
{
    enum { LAST = WINDOW_WORDS - 1 };
    unrolled_for (int i = 0; i < LAST; i++) window[i] = lanes_shift_in(words[i], words[i + 1], count);
    window[LAST] = lanes_shift(words[LAST], count);
}

static NOINLINE void refetch_windows(LaneStreams *streams)
{
    uint8_t used[LANES];
    uint32_t position[LANES];
    store(used, streams->used);
    for (int lane = 0; lane < LANES; lane++)
        position[lane] = MIN(streams->position[lane] + used[lane] / 8, streams->tail[lane]);
    memcpy(streams->position, position, sizeof position);
    streams->used &= lanes_constant(7);

    /* Each 16 bytes of pairs[i] get lanes 2i and 2i + 1 of their sixteen. `volatile` keeps the copies
     * scalar, which is faster than the inserts that a compiler would make of them. */
    volatile uint64_t pairs[8][LANES / 16][2] __attribute__((aligned(LANES)));
    const uint8_t *bytes = streams->bytes;
    for (int part = 0; part < LANES / 16; part++) {
        const uint32_t *from = streams->position + 16 * part;
        unrolled_for (int i = 0; i < 16; i++) pairs[i / 2][part][i % 2] = load_le64(bytes + from[i]);
    }

    /* Transposes them, so that each vector has one big-endian word of every lane of a half. */
    static const uint8_t word_order[16] = {1, 0, 9, 8, 3, 2, 11, 10, 5, 4, 13, 12, 7, 6, 15, 14};
    EACH_HALF
    {
        const volatile Vec *fetched = (const volatile Vec *)pairs + 4 * half;
        Vec two[4], words[WINDOW_WORDS];
        unrolled_for (int i = 0; i < 4; i++) two[i] = lanes_lookup16(fetched[i], lanes_table16(word_order));
        unrolled_for (int i = 0; i < WINDOW_WORDS; i++) {
            Vec first_four = lanes_interleave(two[0], two[1], 4, i / 2);
            words[i] = lanes_interleave(first_four, lanes_interleave(two[2], two[3], 4, i / 2), 8, i % 2);
        }
        shift_window(streams->window[half], words, lanes_shift_count(streams->used, half));
    }
}

/* By up to 15 bits. */
INLINE void advance_windows(LaneStreams *streams, Vec bits)
{
    streams->used = add8(streams->used, bits);
    if (UNLIKELY(lanes_any_negative(sub8(lanes_constant(WINDOW_SLACK), streams->used))))
        refetch_windows(streams);
    else
        EACH_HALF shift_window(streams->window[half], streams->window[half], lanes_shift_count(bits, half));
}

/* Points a lane at its block's next segment, unstuffed to offset `start`. Its window is then stale. */
static inline void open_segment(LaneStreams *streams, int lane, Segments *segments, uint32_t start)
{
    streams->position[lane] = start;
    streams->tail[lane] =
        (uint32_t)(jk_classic_unstuff_next(segments, streams->bytes + start) - streams->bytes);
}

#endif
