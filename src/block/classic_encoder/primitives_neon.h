/* The primitives of primitives_avx2.h for NEON. Include patches.h instead. */
#include "simd/lanes.h"

INLINE uint64_t top_bits(Vec v) { return lanes_signs(v); }
INLINE uint64_t occupied(Patches v) { return vaddvq_u64(vtstq_u64(U64(v), U64(v)) & (uint64x2_t){1, 2}); }
INLINE Patches count_bits(Patches v) { return (Patches)sum_bytes((Vec)vcntq_u8(U8(v))); }

INLINE void store_picked(uint8_t *out, Vec v, int word, const void *order)
{
    vst1_u8(out, vqtbl1_u8(U8(v), load_half((const uint8_t *)order + 8 * word)));
}

INLINE Vec load_pieces(const uint8_t *const *strings, int offset) { return load(strings[0] + offset); }
