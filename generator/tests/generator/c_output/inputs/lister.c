/* Prints the driver's version, and the export of each pointer that is set. */

#include <dlfcn.h>
#include <stdio.h>

#include "cuew.h"

static void show(const char *name, void *address) {
    static void *driver;
    if (!driver) driver = dlopen(cuewDriverPath(), RTLD_LAZY | RTLD_NOLOAD);
    if (address) printf("%s%s\n", name, address == dlsym(driver, name) ? "" : " leads elsewhere");
}

#define SHOW(name) show(#name, (void *)cuew_##name)

int main(void) {
    int version;
    if (cuewInit(CUEW_INIT_CUDA) != CUEW_SUCCESS || cuDriverGetVersion(&version) != CUDA_SUCCESS)
        return EXIT_FAILURE;
    printf("%d\n", version);
#include "pointers.h"
    return EXIT_SUCCESS;
}
