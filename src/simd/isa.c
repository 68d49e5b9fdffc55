#include "simd/isa.h"

#ifdef JK_HAVE_X86
#include <xmmintrin.h>
#elif !defined JK_HAVE_NEON
#include <fenv.h>
#endif

const char *jk_isa_name(Isa isa)
{
    static const char *const names[ISA_COUNT] = {
        [ISA_PORTABLE] = "portable", [ISA_AVX2] = "avx2", [ISA_AVX512] = "avx512", [ISA_NEON] = "neon"};
    return names[isa];
}

#ifdef JK_HAVE_X86

#define HAS(feature) __builtin_cpu_supports(feature)

bool jk_isa_usable(Isa isa)
{
    bool avx2 = HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2");
    bool avx512 = HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512cd") &&
                  HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512bitalg") && HAS("avx512vpopcntdq") &&
                  HAS("gfni");
    return isa == ISA_PORTABLE || (avx2 && (isa == ISA_AVX2 || (isa == ISA_AVX512 && avx512)));
}

uint32_t jk_enter_float_mode(void)
{
    enum { DENORMALS_ARE_ZERO = 0x0040 };
    uint32_t state = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST | _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO);
    return state;
}

void jk_leave_float_mode(uint32_t state) { _mm_setcsr(state); }

#elif defined JK_HAVE_NEON

bool jk_isa_usable(Isa isa) { return isa == ISA_PORTABLE || isa == ISA_NEON; }

/* The state is the control register, and in bits that it does not use, the status register's five flags. */
enum { FLAGS_SHIFT = 27 };

uint32_t jk_enter_float_mode(void)
{
    const uint64_t flush_to_zero = 1 << 24;
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    __asm__ volatile("msr fpcr, %0" : : "r"(flush_to_zero) : "memory");
    return (uint32_t)(control | status << FLAGS_SHIFT);
}

void jk_leave_float_mode(uint32_t state)
{
    const uint64_t control = low_bits(state, FLAGS_SHIFT), status = state >> FLAGS_SHIFT;
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(control), "r"(status) : "memory");
}

#else

bool jk_isa_usable(Isa isa) { return isa == ISA_PORTABLE; }

uint32_t jk_enter_float_mode(void)
{
    int state = fegetround();
    fesetround(FE_TONEAREST);
    return (uint32_t)state;
}

void jk_leave_float_mode(uint32_t state) { fesetround((int)state); }

#endif
