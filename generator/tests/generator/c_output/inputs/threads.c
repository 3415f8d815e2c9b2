/* 64 threads start at once, and each loads the driver and calls it. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "cuew.h"

enum { THREADS = 64 };

static pthread_barrier_t start;

static void *count_devices(void *count) {
    pthread_barrier_wait(&start);
    if (cuewInit(CUEW_INIT_CUDA) == CUEW_SUCCESS) cuDeviceGetCount((int *)count);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    int counts[THREADS] = {0}, served = 0, (*version_calls)(void);
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, count_devices, &counts[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        served += counts[i] == 2;
    }
    void *address = dlsym(dlopen(cuewDriverPath(), RTLD_LAZY | RTLD_NOLOAD), "fake_version_calls");
    memcpy(&version_calls, &address, sizeof address);
    printf("%d served, %d load\n", served, version_calls());
    return EXIT_SUCCESS;
}
