// All that a decoder does to one token, but for its matrix products. Numbers are stored as T, and summed as float.

#include <cuda_bf16.h>

// In memory, so that one graph serves every token.
struct Cursor {
    unsigned token, position;
};

// A thread for each column.
template <class T>
__global__ void embed(const Cursor *at, const T *tokens, const T *positions, T *x, size_t width) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < width) x[i] = float(tokens[at->token * width + i]) + float(positions[at->position * width + i]);
}

// Every thread gets the sum. The block must be whole warps.
__device__ float block_sum(float value) {
    __shared__ float of_warps[32];
    for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(~0u, value, lanes);
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    float sum = 0;
    for (unsigned warp = 0; warp < blockDim.x / 32; warp++) sum += of_warps[warp];
    return sum;
}

// One block.
template <class T>
__global__ void layer_norm(const T *x, const T *gain, const T *bias, T *out, size_t width) {
    float sum = 0, squares = 0;
    for (size_t i = threadIdx.x; i < width; i += blockDim.x) sum += float(x[i]);
    float mean = block_sum(sum) / width;
    for (size_t i = threadIdx.x; i < width; i += blockDim.x) squares += (float(x[i]) - mean) * (float(x[i]) - mean);
    float scale = rsqrtf(block_sum(squares) / width + 1e-5f);
    for (size_t i = threadIdx.x; i < width; i += blockDim.x)
        out[i] = (float(x[i]) - mean) * scale * float(gain[i]) + float(bias[i]);
}

// Adds the token's key and value to the cache, and attends to all of that. A block for each head, with a
// thread for each of its columns and a shared float for each position.
template <class T>
__global__ void attend(const Cursor *at, const T *qkv, T *keys, T *values, T *out) {
    extern __shared__ float scores[];
    size_t width = gridDim.x * blockDim.x, head = blockIdx.x * blockDim.x, column = head + threadIdx.x;
    unsigned last = at->position;
    keys[last * width + column] = qkv[width + column];
    values[last * width + column] = qkv[2 * width + column];
    __syncthreads();

    for (unsigned t = threadIdx.x; t <= last; t += blockDim.x) {
        float dot = 0;
        for (unsigned i = 0; i < blockDim.x; i++) dot += float(qkv[head + i]) * float(keys[t * width + head + i]);
        scores[t] = dot * rsqrtf(blockDim.x);
    }
    __syncthreads();

    float top = scores[0], total = 0, sum = 0;
    for (unsigned t = 1; t <= last; t++) top = fmaxf(top, scores[t]);
    for (unsigned t = 0; t <= last; t++) {
        float weight = __expf(scores[t] - top);
        total += weight;
        sum += weight * float(values[t * width + column]);
    }
    out[column] = sum / total;
}

#define INSTANTIATE(T)                                                                  \
    template __global__ void embed(const Cursor *, const T *, const T *, T *, size_t);  \
    template __global__ void layer_norm(const T *, const T *, const T *, T *, size_t);  \
    template __global__ void attend(const Cursor *, const T *, T *, T *, T *);

INSTANTIATE(float)
INSTANTIATE(__nv_bfloat16)
