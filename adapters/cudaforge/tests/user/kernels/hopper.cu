extern "C" __global__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }
