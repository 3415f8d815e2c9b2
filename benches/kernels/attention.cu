// Attention with an online softmax, over tensors laid out as [head][token][channel].
#include "collective.cuh"

constexpr int QUERIES = 8, KEYS = 8;

// A warp serves one query, with its channels spread over the lanes. The block shares tiles of the
// keys and values. The grid is (queries / QUERIES rounded up, heads).
template <int HEAD, class T>
DEVICE void attend(const T *q, const T *k, const T *v, T *out, int queries, int keys, bool causal) {
    constexpr int SHARE = HEAD / WARP;
    __shared__ float key_tile[KEYS * HEAD], value_tile[KEYS * HEAD];
    const int lane = threadIdx.x % WARP, query = blockIdx.x * QUERIES + threadIdx.x / WARP;
    // A warp past the last query still helps to load the tiles.
    const size_t own = (size_t(blockIdx.y) * queries + min(query, queries - 1)) * HEAD + lane;
    const int visible = causal ? min(keys, keys - queries + query + 1) : keys;

    float scaled[SHARE], mix[SHARE] = {}, top = -INFINITY, total = 0.f;
#pragma unroll
    for (int c = 0; c < SHARE; ++c) scaled[c] = float(q[own + c * WARP]) * rsqrtf(float(HEAD));

    for (int first = 0; first < keys; first += KEYS) {
        const size_t tile = (size_t(blockIdx.y) * keys + first) * HEAD;
        __syncthreads();
        for (int i = threadIdx.x; i < KEYS * HEAD; i += QUERIES * WARP) {
            const bool exists = first + i / HEAD < keys;
            key_tile[i] = exists ? float(k[tile + i]) : 0.f;
            value_tile[i] = exists ? float(v[tile + i]) : 0.f;
        }
        __syncthreads();
        if (first >= visible) continue;

        float scores[KEYS], new_top = top;
#pragma unroll
        for (int j = 0; j < KEYS; ++j) {
            float dot = 0.f;
#pragma unroll
            for (int c = 0; c < SHARE; ++c) dot += scaled[c] * key_tile[j * HEAD + c * WARP + lane];
            dot = warp_reduce<Sum>(dot);
            scores[j] = first + j < visible ? dot : -INFINITY;
            new_top = fmaxf(new_top, scores[j]);
        }
        const float decay = __expf(top - new_top);
        top = new_top;
        total *= decay;
#pragma unroll
        for (float &channel : mix) channel *= decay;
#pragma unroll
        for (int j = 0; j < KEYS; ++j) {
            const float weight = __expf(scores[j] - top);
            total += weight;
#pragma unroll
            for (int c = 0; c < SHARE; ++c)
                mix[c] += weight * value_tile[j * HEAD + c * WARP + lane];
        }
    }
    if (query >= queries) return;
    const float scale = total > 0.f ? 1.f / total : 0.f;
#pragma unroll
    for (int c = 0; c < SHARE; ++c) out[own + c * WARP] = T(mix[c] * scale);
}

#define ATTENTION(T, HEAD)                                                                \
    KERNEL __launch_bounds__(QUERIES * WARP) attention_##HEAD##_##T(                      \
        const T *q, const T *k, const T *v, T *out, int queries, int keys, bool causal) { \
        attend<HEAD>(q, k, v, out, queries, keys, causal);                                \
    }

FOR_HALVES(ATTENTION, 64)
FOR_HALVES(ATTENTION, 96)
FOR_HALVES(ATTENTION, 128)
FOR_HALVES(ATTENTION, 256)
