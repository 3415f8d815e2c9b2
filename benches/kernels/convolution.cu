// Direct convolution with square filters, over tensors laid out as [image][channel][y][x].
#include "numeric.cuh"

struct Shape {
    int channels, height, width, filters, out_height, out_width, stride, padding;
};

// The grid is (any, filters, images).
template <int SIZE, class T> DEVICE void convolve(const T *in, const T *filters, T *out, Shape s) {
    const size_t plane = size_t(s.height) * s.width, out_plane = size_t(s.out_height) * s.out_width;
    in += size_t(blockIdx.z) * s.channels * plane;
    filters += size_t(blockIdx.y) * s.channels * SIZE * SIZE;
    out += (size_t(blockIdx.z) * s.filters + blockIdx.y) * out_plane;
    GRID_STRIDE(i, out_plane) {
        const int top = int(i) / s.out_width * s.stride - s.padding;
        const int left = int(i) % s.out_width * s.stride - s.padding;
        float sum = 0.f;
#pragma unroll 1
        for (int c = 0; c < s.channels; ++c) {
#pragma unroll
            for (int tap = 0; tap < SIZE * SIZE; ++tap) {
                const int y = top + tap / SIZE, x = left + tap % SIZE;
                if (y < 0 || y >= s.height || x < 0 || x >= s.width) continue;
                const float weight = filters[c * SIZE * SIZE + tap];
                sum += weight * float(in[c * plane + y * s.width + x]);
            }
        }
        out[i] = T(sum);
    }
}

#define CONVOLUTION(T, SIZE)                                                     \
    KERNEL conv2d_##SIZE##_##T(const T *in, const T *filters, T *out, Shape s) { \
        convolve<SIZE>(in, filters, out, s);                                     \
    }

FOR_FLOATS(CONVOLUTION, 1)
FOR_FLOATS(CONVOLUTION, 3)
FOR_FLOATS(CONVOLUTION, 5)
