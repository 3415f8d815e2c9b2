// A second library, whose calls of the driver overlap with the first's. Each function returns the first status that fails.

#include <cuda.h>
#include <curand.h>

#define TRY(call) \
    if (int status = int(call)) return status

extern "C" int normal_on_host(float *out, size_t count, float mean, float deviation) {
    curandGenerator_t generator;
    TRY(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    TRY(curandSetPseudoRandomGeneratorSeed(generator, 7));
    TRY(curandGenerateNormal(generator, out, count, mean, deviation));
    return curandDestroyGenerator(generator);
}

// It needs a current context, and nothing of the runtime.
extern "C" int fill_through_driver(unsigned value, unsigned *out) {
    CUdeviceptr memory;
    TRY(cuMemAlloc(&memory, sizeof value));
    TRY(cuMemsetD32(memory, value, 1));
    TRY(cuMemcpyDtoH(out, memory, sizeof value));
    return cuMemFree(memory);
}
