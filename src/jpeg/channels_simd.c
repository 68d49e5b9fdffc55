/* One plain loop, which the compiler makes a vector kernel wherever its steps are constants. */
#include "jpeg/channels.h"
#include "jpeg/decoder.h"
#include "simd/simd.h"

INLINE void move_samples(const void *restrict from, void *restrict to, int64_t count, int from_size,
                         int to_size, int from_step, int to_step)
{
    for (int64_t i = 0; i < count; i++)
        store_integer(to, i * to_step, to_size, load_level(from, i * from_step, from_size));
}

INLINE void move_sized(const ChannelMove *m, int from_size, int to_size)
{
    switch (m->to_step == 1 ? m->from_step : 0) {
    case 1: move_samples(m->from, m->to, m->count, from_size, to_size, 1, 1); break;
    case 3: move_samples(m->from, m->to, m->count, from_size, to_size, 3, 1); break;
    case 4: move_samples(m->from, m->to, m->count, from_size, to_size, 4, 1); break;
    default: move_samples(m->from, m->to, m->count, from_size, to_size, m->from_step, m->to_step);
    }
}

void FOR_THIS_ISA(jk_move_channel)(const ChannelMove *move)
{
    if (move->from_size == 2)
        move->to_size == 2 ? move_sized(move, 2, 2) : move_sized(move, 2, 4);
    else if (move->to_size == 1)
        move_sized(move, 1, 1);
    else
        move->to_size == 2 ? move_sized(move, 1, 2) : move_sized(move, 1, 4);
}
