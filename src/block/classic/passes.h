/* What a classic block's style and counts say about its passes, on the CPU and on a device. */
#ifndef JK_CLASSIC_PASSES_H
#define JK_CLASSIC_PASSES_H

#include "base/coding.h"
#include "block/classic/mq.h"

/* Unstuffed bits are counted in pieces of this size. A doubtful pass that comes to the last one is dropped.
 */
enum { STREAM_PIECE_BITS = 48 };

INLINE int planes_reached(unsigned passes) { return (int)(passes + 4) / 3; }

INLINE bool pass_starts_segment(unsigned style, unsigned pass)
{
    return pass == 0 || classic_pass_ends_segment(style, pass - 1);
}

INLINE bool pass_is_raw(unsigned style, unsigned pass)
{
    return (style & STYLE_BYPASS) && pass >= FIRST_BYPASS_PASS && PASS_TYPE(pass) != PASS_CLEANUP;
}

/* Encoders cut an unterminated segment where its samples still decode, which may spoil the segmentation
 * symbol after the last pass. */
INLINE bool last_symbol_is_whole(unsigned style, unsigned planes, unsigned passes)
{
    return passes == 3 * planes - 2 || classic_pass_ends_segment(style, passes - 1);
}

#endif
