/* Finds and loads the CUDA driver and NVRTC. Compiles as C11 or C++, and on Linux with glibc before
 * 2.34 needs -ldl -pthread. */

#if defined(__linux__) && defined(__LP64__) && !defined(__ANDROID__)
#define CUEW_ON_LINUX
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#elif defined(_WIN64)
#define CUEW_ON_WINDOWS
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif
#endif

/* A build may define this for all its files. */
#undef CUEW_INIT_WITHOUT_FLAGS

#include "cuew.h"
