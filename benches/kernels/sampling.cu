// Sorts and running sums for top-k and top-p sampling, through CUB, with a block for each row.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

#include "collective.cuh"

constexpr int THREADS = 256;

// Rows are at most THREADS * ITEMS wide. The sort is stable, so the padding stays last.
template <int ITEMS> DEVICE void argsort(const float *in, int *order, int width) {
    using Sort = cub::BlockRadixSort<float, THREADS, ITEMS, int>;
    __shared__ typename Sort::TempStorage storage;
    const size_t row = size_t(blockIdx.x) * width;
    float keys[ITEMS];
    int places[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
        places[i] = threadIdx.x * ITEMS + i;
        keys[i] = places[i] < width ? in[row + places[i]] : -INFINITY;
    }
    Sort(storage).SortDescendingBlockedToStriped(keys, places);
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
        const int at = i * THREADS + threadIdx.x;
        if (at < width) order[row + at] = places[i];
    }
}

KERNEL __launch_bounds__(THREADS) cumulative_sum(const float *in, float *out, int width) {
    using Scan = cub::BlockScan<float, THREADS>;
    __shared__ Scan::TempStorage storage;
    const size_t row = size_t(blockIdx.x) * width;
    float carried = 0.f;
    for (int first = 0; first < width; first += THREADS) {
        const int at = first + threadIdx.x;
        float sum, total;
        Scan(storage).InclusiveSum(at < width ? in[row + at] : 0.f, sum, total);
        if (at < width) out[row + at] = carried + sum;
        carried += total;
        __syncthreads();
    }
}

#define ARGSORT(WIDTH)                                                                           \
    KERNEL __launch_bounds__(THREADS) argsort_##WIDTH(const float *in, int *order, int width) { \
        argsort<WIDTH / THREADS>(in, order, width);                                              \
    }

ARGSORT(256)
ARGSORT(1024)
ARGSORT(4096)
