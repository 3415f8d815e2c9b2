/* A driver that does nothing but record which export was called, and with what.
 *
 * It reports VERSION, and has those of the exports below that a real driver of EXPORTS_OF has. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
__declspec(dllimport) void Sleep(unsigned long);
#else
#include <unistd.h>
#define EXPORT
#define Sleep(milliseconds) usleep(1000 * (milliseconds))
#endif

#ifndef EXPORTS_OF
#define EXPORTS_OF VERSION
#endif

/* Pointers, handles and sizes are all just 64 bits here. */
typedef long long P;
typedef struct { int type, id; } Location;
typedef struct { signed char bytes[64]; } IpcHandle;

static char last_call[256];
static int result, version_calls;

EXPORT const char *fake_last_call(void) { return last_call; }
EXPORT void fake_set_result(int code) { result = code; last_call[0] = 0; }
EXPORT int fake_version_calls(void) { return version_calls; }

static int record(const char *name, const P *args, size_t count) {
    int length = sprintf(last_call, "%s", name);
    for (size_t i = 0; i < count; i++)
        length += sprintf(last_call + length, " %lld", args[i]);
    return result;
}

#define RECORD(...) \
    const P args[] = {__VA_ARGS__}; \
    return record(__func__, args, sizeof args / sizeof *args)
#define FN(name, params, ...) EXPORT int name params { RECORD(__VA_ARGS__); }
#define STREAM_FN(name, ...) FN(name, __VA_ARGS__) FN(name##_ptsz, __VA_ARGS__)

EXPORT int cuDriverGetVersion(int *version) {
    version_calls++;
#ifdef SLOW
    Sleep(200);
#endif
    *version = VERSION;
    return 0;
}

/* Touches no shared state, for tests with threads. */
EXPORT int cuDeviceGetCount(int *count) { *count = 2; return 0; }

FN(cuInit, (unsigned a), a)
FN(cuDeviceTotalMem, (P a, int b), a, b)
FN(cuCtxGetDevice, (P a), a)
FN(cuCtxCreate, (P a, unsigned b, int c), a, b, c)
FN(cuCtxDestroy, (P a), a)
FN(cuEventElapsedTime, (P a, P b, P c), a, b, c)

#if EXPORTS_OF >= 3020
FN(cuDeviceTotalMem_v2, (P a, int b), a, b)
FN(cuCtxCreate_v2, (P a, unsigned b, int c), a, b, c)
#endif

#if EXPORTS_OF >= 11000
FN(cuMemcpyHtoD_v2, (P a, P b, P c), a, b, c)
FN(cuMemcpyHtoD_v2_ptds, (P a, P b, P c), a, b, c)
STREAM_FN(cuStreamSynchronize, (P a), a)
FN(cuDeviceGetUuid, (P a, int b), a, b)
FN(cuIpcOpenMemHandle, (P a, IpcHandle b, unsigned c), a, b.bytes[0], b.bytes[63], c)
STREAM_FN(cuStreamWaitValue32, (P a, P b, unsigned c, unsigned d), a, b, c, d)
STREAM_FN(cuStreamWriteValue32, (P a, P b, unsigned c, unsigned d), a, b, c, d)
STREAM_FN(cuStreamWaitValue64, (P a, P b, P c, unsigned d), a, b, c, d)
STREAM_FN(cuStreamWriteValue64, (P a, P b, P c, unsigned d), a, b, c, d)
STREAM_FN(cuStreamBatchMemOp, (P a, unsigned b, P c, unsigned d), a, b, c, d)
FN(cuGraphAddDependencies, (P a, P b, P c, P d), a, b, c, d)
FN(cuGraphRemoveDependencies, (P a, P b, P c, P d), a, b, c, d)
FN(cuGraphGetEdges, (P a, P b, P c, P d), a, b, c, d)
FN(cuGraphNodeGetDependencies, (P a, P b, P c), a, b, c)
FN(cuGraphNodeGetDependentNodes, (P a, P b, P c), a, b, c)
STREAM_FN(cuStreamGetCaptureInfo, (P a, P b, P c), a, b, c)
STREAM_FN(cuMemPrefetchAsync, (P a, P b, int c, P d), a, b, c, d)
FN(cuMemAdvise, (P a, P b, int c, int d), a, b, c, d)
FN(cuGraphInstantiate_v2, (P a, P b, P c, P d, P e), a, b, c, d, e)
/* Kernel node parameters start with `func`. */
FN(cuGraphAddKernelNode, (P a, P b, P c, P d, const P *e), a, b, c, d, *e)
FN(cuGraphKernelNodeSetParams, (P a, const P *b), a, *b)
FN(cuGraphExecKernelNodeSetParams, (P a, P b, const P *c), a, b, *c)

EXPORT int cuGraphKernelNodeGetParams(P node, void *params) {
    memset(params, 1, 56);
    RECORD(node);
}

EXPORT int cuGraphExecUpdate(P exec, P graph, P *error_node, int *update_result) {
    *error_node = 77;
    *update_result = 2;
    RECORD(exec, graph);
}
#endif

#if EXPORTS_OF >= 11040
FN(cuCtxCreate_v3, (P a, P b, int c, unsigned d, int e), a, b, c, d, e)
STREAM_FN(cuStreamGetCaptureInfo_v2, (P a, P b, P c, P d, P e, P f), a, b, c, d, e, f)
STREAM_FN(cuStreamUpdateCaptureDependencies, (P a, P b, P c, unsigned d), a, b, c, d)

EXPORT int cuGetProcAddress(P symbol, P *function, int version, P flags) {
    *function = 88;
    RECORD(symbol, version, flags);
}
#endif

#if EXPORTS_OF >= 12080
/* It came in 12.2 and was replaced in 12.3, so no fake has its successor. */
FN(cuGraphAddNode, (P a, P b, P c, P d, P e), a, b, c, d, e)
/* The index of the failure is written, to show that it points somewhere. */
STREAM_FN(cuMemcpyBatchAsync, (P a, P b, P c, P d, P e, P f, P g, P *failed, P h),
          a, b, c, d, e, f, g, *failed = -1, h)
STREAM_FN(cuMemcpy3DBatchAsync, (P a, P b, P *failed, P c, P d), a, b, *failed = -1, c, d)
#endif

#if EXPORTS_OF >= 13000
FN(cuCtxGetDevice_v2, (P a, P b), a, b)
FN(cuCtxCreate_v4, (P a, P b, unsigned c, int d), a, b, c, d)
FN(cuGetProcAddress_v2, (P a, P b, int c, P d, P e), a, b, c, d, e)
STREAM_FN(cuMemPrefetchAsync_v2, (P a, P b, Location c, unsigned d, P e), a, b, c.type, c.id, d, e)
#endif
