/* Code that links the driver in the usual way, as a library of the same process might. */

#include <stdio.h>

int cuDeviceGetCount(int *count);

__attribute__((constructor)) static void count_devices(void) {
    int count = 0;
    cuDeviceGetCount(&count);
    printf("%d devices\n", count);
}
