/* What callers of CUEW write. It is built with CUEW_INIT_WITHOUT_FLAGS, from any header set. */

#include <assert.h>
#include <stdio.h>

#include "cuew.h"

enum { MAX_PLANES = 8 };

static_assert(CUEW_VERSION_MAJOR == 2 && CUEW_VERSION_MINOR >= 0, "the version");
static_assert(CUEW_INIT_CUDA == 1 && CUEW_INIT_NVRTC == 2, "the flags");
static_assert(CUEW_SUCCESS == 0 && CUEW_ERROR_OPEN_FAILED == -1, "the results");
static_assert(CUEW_ERROR_ATEXIT_FAILED == -2, "the result that is no longer returned");
static_assert(MAX_PLANES == 8 && sizeof(((CUeglFrame *)0)->frame) == 24, "the caller's own name");

static size_t CUDA_CB no_shared_memory(int block_size) { return 0 * (size_t)block_size; }

int main(void) {
    int result = cuewInit();
    assert((cuewInit)(CUEW_INIT_CUDA | CUEW_INIT_NVRTC) != CUEW_SUCCESS);
    CUresult (CUDAAPI *init)(unsigned int) = cuInit;
    tcuMemAlloc *plain = cuMemAlloc;
    tcuMemAlloc_v2 *versioned = cuMemAlloc_v2;
    tcuTexRefSetFlags *deprecated = cuTexRefSetFlags;
    CUoccupancyB2DSize callback = no_shared_memory;
    struct CUctx_st *context = NULL;
    (void)deprecated, (void)callback;
    printf("%d %d %d\n", result, init != NULL, plain == versioned);
    if (result != CUEW_SUCCESS) return EXIT_SUCCESS;
#if CUDA_VERSION >= 13000
    return cuCtxCreate(&context, NULL, 0, 0);
#else
    return cuCtxCreate(&context, 0, 0);
#endif
}
