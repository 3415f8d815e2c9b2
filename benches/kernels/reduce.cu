// Reductions, softmax and norms over the last dimension, with a block for each row.
#include "collective.cuh"

#define EACH_COLUMN(i) for (int i = threadIdx.x; i < width; i += blockDim.x)

template <class Op, class T, class Map> DEVICE float fold(const T *row, int width, Map map) {
    float total = Op::identity();
    EACH_COLUMN(i) total = Op::apply(total, map(float(row[i])));
    return block_reduce<Op>(total);
}

DEVICE float unchanged(float x) { return x; }

template <class T> DEVICE void softmax(const T *in, T *out, int width) {
    const float top = fold<Max>(in, width, unchanged);
    const float scale = 1.f / fold<Sum>(in, width, [=](float x) { return expf(x - top); });
    EACH_COLUMN(i) out[i] = T(expf(float(in[i]) - top) * scale);
}

// Layer norm if `CENTRED`, and else RMS norm.
template <bool CENTRED, class T>
DEVICE void normalise(const T *in, const T *gain, T *out, int width, float epsilon) {
    const float mean = CENTRED ? fold<Sum>(in, width, unchanged) / width : 0.f;
    const float squares = fold<Sum>(in, width, [=](float x) { return (x - mean) * (x - mean); });
    const float scale = rsqrtf(squares / width + epsilon);
    EACH_COLUMN(i) out[i] = T((float(in[i]) - mean) * scale * float(gain[i]));
}

#define ROW(tensor) (tensor + size_t(blockIdx.x) * width)

#define REDUCE(T, name, Op)                                       \
    KERNEL name##_##T(const T *in, T *out, int width) {           \
        const float total = fold<Op>(ROW(in), width, unchanged);  \
        if (threadIdx.x == 0) out[blockIdx.x] = T(total);         \
    }

#define SOFTMAX(T, name) \
    KERNEL name##_##T(const T *in, T *out, int width) { softmax(ROW(in), ROW(out), width); }

#define NORM(T, name, CENTRED)                                                       \
    KERNEL name##_##T(const T *in, const T *gain, T *out, int width, float epsilon) { \
        normalise<CENTRED>(ROW(in), gain, ROW(out), width, epsilon);                 \
    }

FOR_FLOATS(REDUCE, row_sum, Sum)
FOR_FLOATS(REDUCE, row_max, Max)
FOR_FLOATS(SOFTMAX, softmax)
FOR_FLOATS(NORM, layer_norm, true)
FOR_FLOATS(NORM, rms_norm, false)
