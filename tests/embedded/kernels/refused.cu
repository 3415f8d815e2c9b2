// nvcc passes the text on unread, so the better PTX fails only in the driver.
extern "C" __global__ void report(int *out) {
#if __CUDA_ARCH__ >= 800
    asm volatile("no.such.instruction;");
#endif
    *out = __CUDA_ARCH__;
}
