/* Does what its arguments say, one after another, and prints a line for each. */

#include <stdio.h>
#include <string.h>

#include "cuew.h"

#ifdef _WIN32
#include <windows.h>
#define OPEN(path) LoadLibraryA(path)
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_LAZY)
#endif

static const char *shown(const char *path) { return path ? path : "none"; }

static void init(cuuint32_t flags) {
    int result = cuewInit(flags);
    printf("%d%s%s\n", result, *cuewInitError() ? " " : "", cuewInitError());
}

static void compile(void) {
    nvrtcProgram program;
    nvrtcCreateProgram(&program, "__global__ void k(int *p) { *p = 1; }", "k.cu", 0, NULL, NULL);
    puts(nvrtcGetErrorString(nvrtcCompileProgram(program, 0, NULL)));
    nvrtcDestroyProgram(&program);
}

static void start_driver(void) {
    int version = 0;
    cuDriverGetVersion(&version);
    printf("%d %d\n", version, (int)cuInit(0));
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
#define IS(word) (strcmp(words[i], word) == 0)
        if (IS("init")) init(CUEW_INIT_CUDA);
        else if (IS("init-nvrtc")) init(CUEW_INIT_NVRTC);
        else if (IS("init-both")) init(CUEW_INIT_CUDA | CUEW_INIT_NVRTC);
        else if (IS("driver")) puts(shown(cuewDriverPath()));
        else if (IS("nvrtc")) printf("%d %s\n", cuewNvrtcVersion(), shown(cuewNvrtcPath()));
        else if (IS("nvcc")) printf("%d %s\n", cuewCompilerVersion(), shown(cuewCompilerPath()));
        else if (IS("start")) start_driver();
        else if (IS("compile")) compile();
        else if (IS("describe")) puts(cuewErrorString((CUresult)atoi(words[++i])));
        else if (IS("open")) puts(OPEN(words[++i]) ? "opened" : "not opened");
        else if (IS("pointer")) puts(cuInit ? "cuInit is set" : "cuInit is NULL");
        else if (IS("move")) i += 2, rename(words[i - 1], words[i]);
        /* So that a copy can stand in for nvcc. */
        else if (IS("--version")) puts("Copyright 2005-2025\nCuda tools, release 12.9, V12.9.86");
        else return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
