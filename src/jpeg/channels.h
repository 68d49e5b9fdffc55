/* Moves one channel of a row into the caller's layout and type, where libjpeg cannot write it there. */
#ifndef JK_JPEG_CHANNELS_H
#define JK_JPEG_CHANNELS_H

#include "base/common.h"

typedef struct ChannelMove {
    const void *from;
    void *to;
    int from_size, to_size; /* of an unsigned sample; it may only grow */
    int from_step, to_step; /* in samples */
    int64_t count;
} ChannelMove;

typedef void ChannelMover(const ChannelMove *move);
ChannelMover jk_move_channel_portable, jk_move_channel_avx2, jk_move_channel_avx512, jk_move_channel_neon;

#endif
