/* Primitives for kernels that give each byte of a vector its own job. lanes_avx512.h documents them.
 * HAVE_LANES says whether this instruction set has them. */
#ifndef JK_LANES_H
#define JK_LANES_H

#include "simd/simd.h"

enum { LANES = VECTOR_BYTES };

/* Bytes have no shifts of their own, so these let bits in from a neighbour. */
INLINE Vec shift_words_right(Vec v, int bits) { return (Vec)((VecU16)v >> bits); }
INLINE Vec shift_words_left(Vec v, int bits) { return (Vec)((VecU16)v << bits); }

#if defined JK_ISA_AVX512
#define HAVE_LANES 1
#include "simd/lanes_avx512.h"
#elif defined JK_ISA_AVX2
#define HAVE_LANES 1
#include "simd/lanes_avx2.h"
#elif defined JK_ISA_NEON
#define HAVE_LANES 1
#include "simd/lanes_neon.h"
#else
#define HAVE_LANES 0
#endif

#endif
