// Host code that calls the driver, cuBLAS and the runtime. Each function returns the first status that fails.

#include <cublas_v2.h>
#include <cuda.h>

#define TRY(call) \
    if (int status = int(call)) return status

static __global__ void count(float *x) { x[threadIdx.x] = 1 + threadIdx.x; }

extern "C" int major_version_of_cublas(int *major) { return cublasGetProperty(MAJOR_VERSION, major); }

// Squares the matrix whose columns are 1 2 and 3 4.
extern "C" int square_on_gpu(float *out) {
    const float one = 1, zero = 0;
    CUdeviceptr memory;
    cublasHandle_t handle;
    TRY(cuInit(0));
    TRY(cudaFree(nullptr));
    TRY(cuMemAlloc(&memory, 8 * sizeof(float)));
    float *x = reinterpret_cast<float *>(memory);
    count<<<1, 4>>>(x);
    TRY(cublasCreate(&handle));
    TRY(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, x, 2, x, 2, &zero, x + 4, 2));
    TRY(cuMemcpyDtoH(out, memory + 4 * sizeof(float), 4 * sizeof(float)));
    TRY(cublasDestroy(handle));
    return cuMemFree(memory);
}
