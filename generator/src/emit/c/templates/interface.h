/* cuew's own functions. Any thread may call them at any time. Paths are UTF-8 on Windows. */

enum { CUEW_INIT_CUDA = 1, CUEW_INIT_NVRTC = 2 };

/* No library is ever unloaded, so nothing returns CUEW_ERROR_ATEXIT_FAILED. */
enum { CUEW_SUCCESS = 0, CUEW_ERROR_OPEN_FAILED = -1, CUEW_ERROR_ATEXIT_FAILED = -2 };

/* Loads each library that `flags` names and fills its pointers. Fails if one is not to be had; the
 * other is usable all the same, and a later call searches again. Does not call cuInit. */
int cuewInit(cuuint32_t flags);

/* Why this thread's last cuewInit failed and what to do, in several lines. Empty if it did not. */
const char *cuewInitError(void);

/* Describes a result. Needs no driver, and is never NULL. */
const char *cuewErrorString(CUresult result);

/* The file that cuewInit loaded, or NULL. */
const char *cuewDriverPath(void);
const char *cuewNvrtcPath(void);

/* 10 * major + minor of the NVRTC that cuewInit loaded, or 0. */
int cuewNvrtcVersion(void);

/* The path of nvcc, or NULL. Once one is found, the answer stays. */
const char *cuewCompilerPath(void);

/* 10 * major + minor of that nvcc, which is run to tell it, or 0. */
int cuewCompilerVersion(void);

/* For callers that write cuewInit() with no argument: NVRTC if there is one, and the driver, which
 * decides the result. */
#ifdef CUEW_INIT_WITHOUT_FLAGS
#define cuewInit() (cuewInit(CUEW_INIT_NVRTC), cuewInit(CUEW_INIT_CUDA))
#endif
