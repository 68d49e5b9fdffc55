/* Primitives for the kernels that AVX2 and NEON share: mostly ways to cut and join fields of bits, which AVX2
 * must build from multiplications and NEON from shifts. fields_avx2.h documents them. */
#ifndef JK_SIMD_FIELDS_H
#define JK_SIMD_FIELDS_H

#include "simd/bytes.h"

enum { VECTOR_DWORDS = VECTOR_BYTES / 4, VECTOR_PIECES = VECTOR_BYTES / 16 };

typedef uint16_t WordPiece __attribute__((vector_size(16)));

#ifdef JK_ISA_AVX2
#include "simd/fields_avx2.h"
#else
#include "simd/fields_neon.h"
#endif

#endif
