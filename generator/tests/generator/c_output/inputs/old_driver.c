/* Calls the recording fake of CUDA 11.4, and prints which export each name reached. */

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "cuew.h"

static const char *(*last_call)(void);

#define SHOW(name, arguments) \
    printf("%s: %s\n", #name, \
           !name                            ? "NULL" \
           : name arguments == CUDA_SUCCESS ? last_call() \
                                            : "failed")

static void at_exit(void) { SHOW(cuInit, (7)); }

int main(void) {
    /* Registered first, so it runs after any handler of cuew's would have. */
    atexit(at_exit);
    if (cuewInit(CUEW_INIT_CUDA) != CUEW_SUCCESS) return EXIT_FAILURE;
    void *driver = dlopen(cuewDriverPath(), RTLD_LAZY | RTLD_NOLOAD), *function;
    void *address = dlsym(driver, "fake_last_call");
    memcpy(&last_call, &address, sizeof address);
    dlclose(driver);

    SHOW(cuDeviceTotalMem, (NULL, 1));
    SHOW(cuDeviceTotalMem_v1, (NULL, 1));
    SHOW(cuCtxCreate, (NULL, NULL, 1, 2));
    SHOW(cuCtxCreate_v2, (NULL, 1, 2));
    SHOW(cuCtxDestroy, (NULL));
    SHOW(cuEventElapsedTime, (NULL, NULL, NULL));
    SHOW(cuEventElapsedTime_v2, (NULL, NULL, NULL));
    SHOW(cuGetProcAddress, (NULL, &function, 1, 0, NULL));
    SHOW(cuMemcpyHtoD, (1, NULL, 2));
    SHOW(cuStreamWaitValue32, (NULL, 1, 2, 3));
    SHOW(cuGetProcAddress_v1, (NULL, &function, 1, 0));
    SHOW(cuGetProcAddress_v1, (NULL, &function, 1, CU_GET_PROC_ADDRESS_LEGACY_STREAM));
    return EXIT_SUCCESS;
}
