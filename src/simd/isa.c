#include "simd/isa.h"

#ifdef JK_HAVE_X86
#include <xmmintrin.h>
#else
#include <fenv.h>
#endif

const char *jk_isa_name(Isa isa)
{
    static const char *const names[ISA_COUNT] = {"portable", "avx2", "avx512"};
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
    return isa == ISA_PORTABLE || (avx2 && (isa == ISA_AVX2 || avx512));
}

uint32_t jk_enter_float_mode(void)
{
    enum { DENORMALS_ARE_ZERO = 0x0040 };
    uint32_t state = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST | _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO);
    return state;
}

void jk_leave_float_mode(uint32_t state) { _mm_setcsr(state); }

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
