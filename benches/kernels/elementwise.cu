// Unary and binary operations on each element of strided tensors.
#include "numeric.cuh"

#define UNARY(T, name, formula)                                            \
    KERNEL name##_##T(const T *in, Layout layout, T *out, uint32_t count) { \
        GRID_STRIDE(i, count) {                                            \
            const float x = in[layout.offset(i)];                          \
            out[i] = T(formula);                                           \
        }                                                                  \
    }

#define BINARY(T, name, formula)                                                  \
    KERNEL name##_##T(const T *a, Layout of_a, const T *b, Layout of_b, T *out,    \
                      uint32_t count) {                                           \
        GRID_STRIDE(i, count) {                                                   \
            const float x = a[of_a.offset(i)], y = b[of_b.offset(i)];             \
            out[i] = T(formula);                                                  \
        }                                                                         \
    }

DEVICE float logistic(float x) { return 1.f / (1.f + expf(-x)); }

FOR_FLOATS(UNARY, relu, fmaxf(x, 0.f))
FOR_FLOATS(UNARY, exp, expf(x))
FOR_FLOATS(UNARY, log, logf(x))
FOR_FLOATS(UNARY, sqrt, sqrtf(x))
FOR_FLOATS(UNARY, tanh, tanhf(x))
FOR_FLOATS(UNARY, sigmoid, logistic(x))
FOR_FLOATS(UNARY, silu, x * logistic(x))
FOR_FLOATS(UNARY, gelu, x * normcdff(x))

FOR_FLOATS(BINARY, add, x + y)
FOR_FLOATS(BINARY, sub, x - y)
FOR_FLOATS(BINARY, mul, x * y)
FOR_FLOATS(BINARY, div, x / y)
FOR_FLOATS(BINARY, maximum, fmaxf(x, y))
FOR_FLOATS(BINARY, swiglu, x * logistic(x) * y)
