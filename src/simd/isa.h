/* Which instruction sets this build has, and which of them the CPU runs. */
#ifndef JK_ISA_H
#define JK_ISA_H

#include "base/common.h"

/* Those that a build has come first, from slowest to fastest. "AVX-512" is the Ice Lake and Zen 4 set, with
 * VBMI, VBMI2 and GFNI. */
#ifdef JK_HAVE_NEON
typedef enum { ISA_PORTABLE, ISA_NEON, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;
#else
typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } Isa;
#endif

/* Initialises an array, indexed by Isa, of pointers to the builds of one kernel table. */
#if defined JK_HAVE_X86
#define EACH_ISA(table) &table##_portable, &table##_avx2, &table##_avx512
#elif defined JK_HAVE_NEON
#define EACH_ISA(table) &table##_portable, &table##_neon
#else
#define EACH_ISA(table) &table##_portable
#endif

const char *jk_isa_name(Isa isa);
bool jk_isa_usable(Isa isa);

/* Kernels compute on padding lanes too, which must neither trap nor slow them, and they round to nearest
 * whatever the caller has chosen. Returns the state to restore. */
uint32_t jk_enter_float_mode(void);
void jk_leave_float_mode(uint32_t state);

#endif
