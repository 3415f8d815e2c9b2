#include <vector>

extern __device__ int twice(int n);

static __global__ void double_it(int *n) { *n = twice(*n); }

// Returns the runtime's error as a negative number.
extern "C" int twice_on_gpu(int n) {
    std::vector<int> host{n};
    int *device = nullptr;
    cudaMalloc(&device, sizeof n);
    cudaMemcpy(device, host.data(), sizeof n, cudaMemcpyHostToDevice);
    double_it<<<1, 1>>>(device);
    cudaMemcpy(host.data(), device, sizeof n, cudaMemcpyDeviceToHost);
    cudaFree(device);
    cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? host[0] : -int(error);
}
