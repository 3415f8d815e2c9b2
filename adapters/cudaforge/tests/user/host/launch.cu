#include <number.h>

#ifndef CUDA_API_PER_THREAD_DEFAULT_STREAM
#error "cudaforge's users count on the per-thread stream"
#endif

// Only the second instance needs capability 8.0.
template <bool is_recent> __global__ void wait() {
    if constexpr (is_recent) asm volatile("cp.async.wait_all;");
}

extern "C" int number_after_a_launch() {
    wait<false><<<1, 1>>>();
#ifndef NO_BF16_KERNEL
    wait<true><<<1, 1>>>();
#endif
    return NUMBER;
}
