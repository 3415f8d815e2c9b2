/* macOS, 32-bit systems and the rest, where every pointer stays NULL. */

int cuewInit(cuuint32_t flags) {
    return flags & (CUEW_INIT_CUDA | CUEW_INIT_NVRTC) ? CUEW_ERROR_OPEN_FAILED : CUEW_SUCCESS;
}

const char *cuewInitError(void) { return "CUDA exists only for 64-bit Linux and Windows"; }
const char *cuewDriverPath(void) { return NULL; }
const char *cuewNvrtcPath(void) { return NULL; }
int cuewNvrtcVersion(void) { return 0; }
const char *cuewCompilerPath(void) { return NULL; }
int cuewCompilerVersion(void) { return 0; }
