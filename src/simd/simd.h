/* Vectors for kernels that are compiled once per instruction set. Ordinary operators do most of the work;
 * the header of each instruction set adds what they cannot say. portable.h documents those primitives. */
#ifndef JK_SIMD_H
#define JK_SIMD_H

#include "base/common.h"

#if defined JK_ISA_AVX512
#define VECTOR_BYTES 64
#define FOR_THIS_ISA(name) name##_avx512
#elif defined JK_ISA_AVX2
#define VECTOR_BYTES 32
#define FOR_THIS_ISA(name) name##_avx2
#elif defined JK_ISA_NEON
#define VECTOR_BYTES 16
#define FOR_THIS_ISA(name) name##_neon
#else
#define VECTOR_BYTES 16
#define FOR_THIS_ISA(name) name##_portable
#endif

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES), may_alias))
typedef VECTOR_OF(long long) Vec; /* of any lanes; the same type that x86 intrinsics use */
typedef VECTOR_OF(int8_t) VecI8;
typedef VECTOR_OF(uint8_t) VecU8;
typedef VECTOR_OF(int16_t) VecI16;
typedef VECTOR_OF(uint16_t) VecU16;
typedef VECTOR_OF(int32_t) VecI32;
typedef VECTOR_OF(uint32_t) VecU32;
typedef VECTOR_OF(uint64_t) VecU64;
typedef VECTOR_OF(float) VecF32;
typedef Vec __attribute__((aligned(1))) UnalignedVec;

INLINE Vec load(const void *p) { return *(const UnalignedVec *)p; }
INLINE void store(void *p, Vec v) { *(UnalignedVec *)p = v; }

INLINE Vec zeros(void) { return (Vec){0}; }
INLINE Vec splat8(int x) { return (Vec)((VecU8){0} + (uint8_t)x); }
INLINE Vec splat16(int x) { return (Vec)((VecU16){0} + (uint16_t)x); }
INLINE Vec splat32(int x) { return (Vec)((VecI32){0} + x); }
INLINE Vec splat64(uint64_t x) { return (Vec)((VecU64){0} + x); }
INLINE VecF32 splat_float(float x) { return x - (VecF32){0}; }

/* These wrap. */
INLINE Vec add8(Vec a, Vec b) { return (Vec)((VecU8)a + (VecU8)b); }
INLINE Vec sub8(Vec a, Vec b) { return (Vec)((VecU8)a - (VecU8)b); }
INLINE Vec add16(Vec a, Vec b) { return (Vec)((VecU16)a + (VecU16)b); }
INLINE Vec sub16(Vec a, Vec b) { return (Vec)((VecU16)a - (VecU16)b); }
INLINE Vec add32(Vec a, Vec b) { return (Vec)((VecU32)a + (VecU32)b); }
INLINE Vec sub32(Vec a, Vec b) { return (Vec)((VecU32)a - (VecU32)b); }

/* The low `bytes` modulo 8. */
INLINE void store_first_of_word(uint8_t *to, uint64_t word, size_t bytes)
{
    unrolled_for (size_t n = 4; n; n /= 2)
        if (bytes & n) memcpy(to, &word, n), to += n, word >>= 8 * n;
}

/* Keeps the compiler from forwarding a store to a load: through memory is faster than from lane to lane. */
#define THROUGH_MEMORY(object) __asm__("" : "+m"(object))

#if defined JK_ISA_AVX512
#include "simd/avx512.h"
#elif defined JK_ISA_AVX2
#include "simd/avx2.h"
#elif defined JK_ISA_NEON
#include "simd/neon.h"
#else
#include "simd/portable.h"
#endif

#endif
