// Calls ggml's outer product. Its pool maps memory with the driver, and the product is cuBLAS's.

#include "ggml-cuda/out-prod.cuh"

extern "C" int count_devices() { return ggml_cuda_info().device_count; }

// `values` has two vectors of 2, and then room for their product.
extern "C" void outer_product(float *values) {
    ggml_context *tensors = ggml_init({3 * ggml_tensor_overhead(), nullptr, true});
    ggml_tensor *a = ggml_new_tensor_1d(tensors, GGML_TYPE_F32, 2);
    ggml_tensor *b = ggml_new_tensor_1d(tensors, GGML_TYPE_F32, 2);
    ggml_tensor *product = ggml_out_prod(tensors, a, b);

    ggml_backend_cuda_context context(0);
    ggml_cuda_pool_alloc<float> memory(context.pool(), 8);
    a->data = memory.get();
    b->data = memory.get() + 2;
    product->data = memory.get() + 4;
    CUDA_CHECK(cudaMemcpyAsync(memory.get(), values, 4 * sizeof(float), cudaMemcpyDefault, context.stream()));
    ggml_cuda_out_prod(context, product);
    CUDA_CHECK(cudaMemcpyAsync(values + 4, product->data, 4 * sizeof(float), cudaMemcpyDefault, context.stream()));
    CUDA_CHECK(cudaStreamSynchronize(context.stream()));
    ggml_free(tensors);
}
