// The element types, which are stored narrow and computed on as float.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

using f32 = float;
using f16 = __half;
using bf16 = __nv_bfloat16;

#define KERNEL extern "C" __global__ void
#define DEVICE __device__ __forceinline__

#define FOR_HALVES(X, ...) X(f16, __VA_ARGS__) X(bf16, __VA_ARGS__)
#define FOR_FLOATS(X, ...) X(f32, __VA_ARGS__) FOR_HALVES(X, __VA_ARGS__)

#define GRID_STRIDE(i, count)                                                  \
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < (count); \
         i += size_t(gridDim.x) * blockDim.x)

// A view of a tensor, outermost dimension first. A stride of zero broadcasts.
struct Layout {
    uint32_t rank, sizes[4], strides[4];

    DEVICE size_t offset(uint32_t index) const {
        size_t at = 0;
#pragma unroll 1
        for (int d = int(rank) - 1; d >= 0; --d) {
            at += size_t(index % sizes[d]) * strides[d];
            index /= sizes[d];
        }
        return at;
    }
};
