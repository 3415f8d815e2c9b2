/* Passes calls on to the real driver, named by REAL_DRIVER, but has only the older form of each
 * function that has a fallback. It opens the driver instead of linking to it, because a lookup in
 * a library also searches its dependencies. It prints each call, so that a test can tell which
 * export served. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *real(const char *name) {
    static void *driver;
    if (!driver && !(driver = dlopen(getenv("REAL_DRIVER"), RTLD_NOW)))
        abort();
    printf("forwarded %s\n", name);
    fflush(stdout);
    return dlsym(driver, name);
}

/* No function here takes a float or more than twelve words, and unused words do no harm. */
typedef unsigned long long W;
#define WORDS W a, W b, W c, W d, W e, W f, W g, W h, W i, W j, W k, W l
#define FORWARD(name) \
    int name(WORDS) { return ((int (*)(WORDS))real(#name))(a, b, c, d, e, f, g, h, i, j, k, l); }

FORWARD(cuDriverGetVersion)
FORWARD(cuCtxCreate_v2)
FORWARD(cuCtxCreate_v3)
FORWARD(cuDeviceGetUuid)
FORWARD(cuEventElapsedTime)
FORWARD(cuGetProcAddress)
FORWARD(cuGraphAddDependencies)
FORWARD(cuGraphAddKernelNode)
FORWARD(cuGraphAddNode)
FORWARD(cuGraphExecKernelNodeSetParams)
FORWARD(cuGraphExecUpdate)
FORWARD(cuGraphGetEdges)
FORWARD(cuGraphInstantiate_v2)
FORWARD(cuGraphKernelNodeGetParams)
FORWARD(cuGraphKernelNodeSetParams)
FORWARD(cuGraphNodeGetDependencies)
FORWARD(cuGraphNodeGetDependentNodes)
FORWARD(cuGraphRemoveDependencies)
FORWARD(cuMemAdvise)
FORWARD(cuMemPrefetchAsync)
FORWARD(cuMemPrefetchAsync_ptsz)
FORWARD(cuMemcpy3DBatchAsync)
FORWARD(cuMemcpy3DBatchAsync_ptsz)
FORWARD(cuMemcpyBatchAsync)
FORWARD(cuMemcpyBatchAsync_ptsz)
FORWARD(cuStreamGetCaptureInfo)
FORWARD(cuStreamGetCaptureInfo_ptsz)
FORWARD(cuStreamGetCaptureInfo_v2)
FORWARD(cuStreamGetCaptureInfo_v2_ptsz)
FORWARD(cuStreamUpdateCaptureDependencies)
FORWARD(cuStreamUpdateCaptureDependencies_ptsz)

typedef struct { char bytes[64]; } IpcHandle;
int cuIpcOpenMemHandle(void *out, IpcHandle handle, unsigned flags) {
    return ((int (*)(void *, IpcHandle, unsigned))real(__func__))(out, handle, flags);
}

/* What the tests need around those. */
FORWARD(cuCtxDestroy_v2)
FORWARD(cuCtxGetApiVersion)
FORWARD(cuCtxGetCurrent)
FORWARD(cuCtxGetExecAffinity)
FORWARD(cuCtxGetFlags)
FORWARD(cuCtxSetCurrent)
FORWARD(cuCtxSynchronize)
FORWARD(cuDeviceGetExecAffinitySupport)
FORWARD(cuDevicePrimaryCtxRetain)
FORWARD(cuEventCreate)
FORWARD(cuEventRecord)
FORWARD(cuGraphAddEmptyNode)
FORWARD(cuGraphCreate)
FORWARD(cuGraphGetNodes)
FORWARD(cuGraphLaunch)
FORWARD(cuInit)
FORWARD(cuIpcGetMemHandle)
FORWARD(cuMemAllocManaged)
FORWARD(cuMemAlloc_v2)
FORWARD(cuMemRangeGetAttribute)
FORWARD(cuMemcpyDtoH_v2)
FORWARD(cuMemcpyHtoD_v2)
FORWARD(cuMemsetD32Async)
FORWARD(cuMemsetD32_v2)
FORWARD(cuModuleGetFunction)
FORWARD(cuModuleLoadData)
FORWARD(cuStreamBeginCapture_v2)
FORWARD(cuStreamEndCapture)
