/* The start of a driver whose exports print their names. The test adds an ECHO for each. */
#include <stdio.h>

#define ECHO(name) int name(void) { puts(__func__); return 0; }

/* The loader asks with a real pointer, and the test with a null one. */
int cuDriverGetVersion(int *version) {
    if (version)
        *version = 13050;
    else
        puts(__func__);
    return 0;
}
