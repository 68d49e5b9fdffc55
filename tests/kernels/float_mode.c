/* The floating-point mode of the kernels is the same on every machine, and the caller's comes back. */
#include "simd/isa.h"

#include <fenv.h>
#include <float.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static NOINLINE uint32_t bits_of_product(float a, float b)
{
    volatile float factor = a, product = factor * b;
    return bits_of_float(product);
}

static void kernels_round_to_nearest_without_subnormals(void **state)
{
    (void)state;
#if !defined JK_HAVE_X86 && !defined JK_HAVE_NEON
    skip();
#endif
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);

    const uint32_t mode = jk_enter_float_mode();
    const uint32_t rounded = bits_of_product(1 + FLT_EPSILON, 1 + FLT_EPSILON);
    const uint32_t tiny_result = bits_of_product(FLT_MIN, 0.5f),
                   tiny_factor = bits_of_product(FLT_TRUE_MIN, 0x1p100f);
    jk_leave_float_mode(mode);

    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), FE_DIVBYZERO);
    assert_int_equal(rounded, bits_of_float(1) + 2);
    assert_int_equal(tiny_result, 0);
    assert_int_equal(tiny_factor, 0);
    assert_int_equal(bits_of_product(1 + FLT_EPSILON, 1 + FLT_EPSILON), bits_of_float(1) + 3);
    assert_int_equal(bits_of_product(FLT_MIN, 0.5f), bits_of_float(FLT_MIN) / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_round_to_nearest_without_subnormals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
