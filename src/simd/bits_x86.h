/* Bit operations with BMI2. Include simd/bits.h instead. The last two are microcoded on AMD before Zen 3. */
#include <immintrin.h>

INLINE uint64_t trailing_zeros(uint64_t bits) { return _tzcnt_u64(bits); }
INLINE uint64_t first_bits(uint64_t bits, unsigned count) { return _bzhi_u64(bits, count); }
INLINE uint64_t deposit(uint64_t bits, uint64_t mask) { return _pdep_u64(bits, mask); }
INLINE uint64_t extract(uint64_t bits, uint64_t mask) { return _pext_u64(bits, mask); }
