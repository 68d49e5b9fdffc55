/* Logarithms and powers from the four exactly rounded operations. A C library's may differ in the last bit
 * from one machine to the next, and the encoded bytes would follow. */
#ifndef JK_PORTABLE_MATH_H
#define JK_PORTABLE_MATH_H

#include <math.h>

#define LN_2 0.6931471805599453

/* For x > 0; good to about 1e-9. */
static inline double portable_log2(double x)
{
    int exponent;
    double mantissa = frexp(x, &exponent), z = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (int k = 17; k > 0; k -= 2) sum = sum * z * z + 1.0 / k;
    return exponent + 2 * z * sum / LN_2;
}

static inline double portable_exp2(double x)
{
    double whole = floor(x), z = (x - whole) * LN_2, sum = 1;
    for (int k = 11; k > 0; k--) sum = 1 + sum * z / k;
    return ldexp(sum, (int)whole);
}

#endif
