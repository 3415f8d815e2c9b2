/* Compiles a kernel with NVRTC for the first GPU, runs it and checks the result.
 *
 *     cuew-gen hdr --lang c > cuew.h && cuew-gen impl --lang c > cuew.c
 *     cc -I. examples/c/saxpy.c cuew.c -ldl -pthread -o saxpy
 */

#include <stdio.h>
#include <stdlib.h>

#include "cuew.h"

#if !CUEW_HAS_NVRTC
#error "cuew.h was generated with no nvrtc.h in sight: pip has it in nvidia-cuda-nvrtc"
#endif

enum { COUNT = 100000, BLOCK = 256 };

static const char source[] =
    "extern \"C\" __global__ void saxpy(float a, const float *x, float *y, int count) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < count) y[i] += a * x[i];\n"
    "}\n";

static void fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

static void check(CUresult result, const char *call) {
    if (result != CUDA_SUCCESS) fail(call, cuewErrorString(result));
}

static void check_nvrtc(nvrtcResult result, const char *call) {
    if (result != NVRTC_SUCCESS) fail(call, nvrtcGetErrorString(result));
}

#define CHECK(call) check(call, #call)
#define CHECK_NVRTC(call) check_nvrtc(call, #call)

static char *allocate(size_t size) {
    char *bytes = (char *)malloc(size);
    if (!bytes) fail("malloc", "out of memory");
    return bytes;
}

/* A cubin and not PTX, which a driver older than NVRTC would refuse. The caller frees it. */
static char *compile(CUdevice device) {
    int major, minor;
    char target[32];
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    snprintf(target, sizeof target, "-arch=sm_%d", 10 * major + minor);

    const char *options[] = {target};
    nvrtcProgram program;
    size_t size;
    CHECK_NVRTC(nvrtcCreateProgram(&program, source, "saxpy.cu", 0, NULL, NULL));
    if (nvrtcCompileProgram(program, 1, options) != NVRTC_SUCCESS) {
        CHECK_NVRTC(nvrtcGetProgramLogSize(program, &size));
        char *log = allocate(size);
        CHECK_NVRTC(nvrtcGetProgramLog(program, log));
        fail("the kernel does not compile", log);
    }
    CHECK_NVRTC(nvrtcGetCUBINSize(program, &size));
    char *cubin = allocate(size);
    CHECK_NVRTC(nvrtcGetCUBIN(program, cubin));
    CHECK_NVRTC(nvrtcDestroyProgram(&program));
    return cubin;
}

static void run(CUfunction saxpy) {
    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    CUdeviceptr device_x, device_y;
    CHECK(cuMemAlloc(&device_x, sizeof x));
    CHECK(cuMemAlloc(&device_y, sizeof y));
    CHECK(cuMemcpyHtoD(device_x, x, sizeof x));
    CHECK(cuMemcpyHtoD(device_y, y, sizeof y));

    float a = 2;
    int count = COUNT;
    void *arguments[] = {&a, &device_x, &device_y, &count};
    unsigned blocks = (COUNT + BLOCK - 1) / BLOCK;
    CHECK(cuLaunchKernel(saxpy, blocks, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
    CHECK(cuMemcpyDtoH(y, device_y, sizeof y));
    CHECK(cuMemFree(device_x));
    CHECK(cuMemFree(device_y));

    for (int i = 0; i < COUNT; i++)
        if (y[i] != (float)(2 * i + 1)) fail("saxpy", "the result is wrong");
}

int main(void) {
    if (cuewInit(CUEW_INIT_CUDA | CUEW_INIT_NVRTC) != CUEW_SUCCESS) fail("error", cuewInitError());
    printf("driver: %s\nNVRTC: %s\n", cuewDriverPath(), cuewNvrtcPath());

    CUdevice device;
    CUcontext context;
    char name[256];
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, sizeof name, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));

    CUmodule module;
    CUfunction saxpy;
    char *cubin = compile(device);
    CHECK(cuModuleLoadData(&module, cubin));
    free(cubin);
    CHECK(cuModuleGetFunction(&saxpy, module, "saxpy"));
    run(saxpy);
    printf("%d results are right on %s\n", COUNT, name);

    CHECK(cuModuleUnload(module));
    CHECK(cuDevicePrimaryCtxRelease(device));
    return EXIT_SUCCESS;
}
