// Products of block-quantised weights with a few vectors of 8-bit activations.
#include "collective.cuh"

// A block holds 32 numbers and their scale. `word` gives four of them, as signed bytes.
constexpr int WORDS = 8;

struct q8 {
    float scale;
    int bytes[WORDS];
    DEVICE int word(int i) const { return bytes[i]; }
};

struct q4 {
    float scale;
    uint32_t nibbles[WORDS / 2];
    DEVICE uint32_t raw(int i) const { return nibbles[i / 2] >> (i % 2 * 4) & 0x0f0f0f0f; }
    DEVICE int word(int i) const { return __vsub4(raw(i), 0x08080808); }
};

struct q5 : q4 {
    uint32_t fifth_bits;
    DEVICE int word(int i) const {
        return __vsub4(raw(i) | (fifth_bits >> i & 0x01010101) << 4, 0x10101010);
    }
};

// A block of one warp makes one row of the result, for each of the vectors.
template <int BATCH, class Q>
DEVICE void matvec(const Q *weights, const q8 *in, float *out, int blocks) {
    float sums[BATCH] = {};
    for (int at = threadIdx.x; at < blocks; at += WARP) {
        const Q w = weights[size_t(blockIdx.x) * blocks + at];
#pragma unroll
        for (int b = 0; b < BATCH; ++b) {
            const q8 &x = in[b * blocks + at];
            int dot = 0;
#pragma unroll
            for (int i = 0; i < WORDS; ++i) dot = __dp4a(w.word(i), x.word(i), dot);
            sums[b] += w.scale * x.scale * dot;
        }
    }
#pragma unroll
    for (int b = 0; b < BATCH; ++b) {
        const float sum = warp_reduce<Sum>(sums[b]);
        if (threadIdx.x == 0) out[size_t(b) * gridDim.x + blockIdx.x] = sum;
    }
}

// A block of one warp makes one `q8`.
KERNEL quantise_q8(const float *in, q8 *out) {
    const float x = in[size_t(blockIdx.x) * WARP + threadIdx.x];
    const float scale = warp_reduce<Max>(fabsf(x)) / 127.f;
    int8_t *bytes = reinterpret_cast<int8_t *>(out[blockIdx.x].bytes);
    bytes[threadIdx.x] = scale > 0.f ? __float2int_rn(x / scale) : 0;
    if (threadIdx.x == 0) out[blockIdx.x].scale = scale;
}

#define MATVEC(Q, BATCH)                                                                   \
    KERNEL matvec_##Q##_##BATCH(const Q *weights, const q8 *in, float *out, int blocks) { \
        matvec<BATCH>(weights, in, out, blocks);                                           \
    }
#define FOR_BATCHES(X, Q) X(Q, 1) X(Q, 2) X(Q, 4)

FOR_BATCHES(MATVEC, q4)
FOR_BATCHES(MATVEC, q5)
FOR_BATCHES(MATVEC, q8)
