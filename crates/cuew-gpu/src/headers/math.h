// For NVRTC, which has no C library but declares the functions itself.
#ifndef CUEW_MATH_H
#define CUEW_MATH_H

// The first form is a constant expression.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
#define CUEW_FLOAT(bits) __builtin_bit_cast(float, bits)
#else
#define CUEW_FLOAT(bits) __int_as_float(bits)
#endif
#ifndef INFINITY
#define INFINITY CUEW_FLOAT(0x7f800000)
#endif
#ifndef NAN
#define NAN CUEW_FLOAT(0x7fffffff)
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((double)INFINITY)
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif

#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef M_E
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#define CUEW_BOTH(name)                                                                            \
    using ::name;                                                                                  \
    using ::name##f;
namespace std {
CUEW_BOTH(acos) CUEW_BOTH(acosh) CUEW_BOTH(asin) CUEW_BOTH(asinh) CUEW_BOTH(atan) CUEW_BOTH(atan2)
CUEW_BOTH(atanh) CUEW_BOTH(cbrt) CUEW_BOTH(ceil) CUEW_BOTH(copysign) CUEW_BOTH(cos) CUEW_BOTH(cosh)
CUEW_BOTH(erf) CUEW_BOTH(erfc) CUEW_BOTH(exp) CUEW_BOTH(exp2) CUEW_BOTH(expm1) CUEW_BOTH(fabs)
CUEW_BOTH(fdim) CUEW_BOTH(floor) CUEW_BOTH(fma) CUEW_BOTH(fmax) CUEW_BOTH(fmin) CUEW_BOTH(fmod)
CUEW_BOTH(frexp) CUEW_BOTH(hypot) CUEW_BOTH(ilogb) CUEW_BOTH(ldexp) CUEW_BOTH(lgamma)
CUEW_BOTH(llrint) CUEW_BOTH(llround) CUEW_BOTH(log) CUEW_BOTH(log10) CUEW_BOTH(log1p)
CUEW_BOTH(log2) CUEW_BOTH(logb) CUEW_BOTH(lrint) CUEW_BOTH(lround) CUEW_BOTH(modf) CUEW_BOTH(nan)
CUEW_BOTH(nearbyint) CUEW_BOTH(nextafter) CUEW_BOTH(pow) CUEW_BOTH(remainder) CUEW_BOTH(remquo)
CUEW_BOTH(rint) CUEW_BOTH(round) CUEW_BOTH(scalbln) CUEW_BOTH(scalbn) CUEW_BOTH(sin)
CUEW_BOTH(sinh) CUEW_BOTH(sqrt) CUEW_BOTH(tan) CUEW_BOTH(tanh) CUEW_BOTH(tgamma) CUEW_BOTH(trunc)
using ::abs;
using ::isfinite;
using ::isinf;
using ::isnan;
using ::signbit;
}
#undef CUEW_BOTH

#endif
