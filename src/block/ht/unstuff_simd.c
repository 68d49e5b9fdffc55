/* Removes the bits that keep marker codes out of a block's streams. */
#ifdef JK_ISA_PORTABLE
#include "block/ht/unstuff_portable.h"
#else
#include "block/ht/unstuff_vectors.h"
#endif

size_t jk_ht_unstuff_magsgn(uint8_t *out, const uint8_t *in, size_t size)
{
    return unstuff_forward(out, in, size, 0xFF);
}

size_t jk_ht_unstuff_sigprop(uint8_t *out, const uint8_t *in, size_t size)
{
    return unstuff_forward(out, in, size, 0);
}

size_t jk_ht_unstuff_backward(uint8_t *out, const uint8_t *end, size_t size, unsigned forced)
{
    return unstuff_backward(out, end, size, forced);
}
