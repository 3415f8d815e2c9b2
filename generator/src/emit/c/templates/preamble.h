/* The CUDA driver API, loaded at run time. Call cuewInit, then use NVIDIA's names as usual: each
 * function is a pointer, which is NULL if the library lacks it. */

#if defined(__cuda_cuda_h__) || defined(__NVRTC_H__)
#error "include cuew.h instead of cuda.h and nvrtc.h, or before whatever includes them"
#endif

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef _WIN32
#define CUDAAPI __stdcall
#define CUDA_CB __stdcall
#else
#define CUDAAPI
#define CUDA_CB
#endif

/* Not alignas, which older dialects lack. */
#ifdef _MSC_VER
#define CUEW_ALIGNED(bytes) __declspec(align(bytes))
#else
#define CUEW_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define CUEW_BY_STREAM(legacy, per_thread) per_thread
#else
#define CUEW_BY_STREAM(legacy, per_thread) legacy
#endif

/* Else a plug-in's cuewInit could be its host's, which fills the host's pointers only. Define
 * CUEW_SHARED for a cuew.c that serves several shared libraries. */
#if defined(__ELF__) && !defined(CUEW_SHARED)
#define CUEW_HIDDEN
#endif

struct ID3D11Device;
struct ID3D11Resource;
struct IDXGIAdapter;

/* This function type has a result that only VDPAU's own header can name. */
#ifdef _VDPAU_H
typedef VdpGetProcAddress cuew_VdpGetProcAddress;
#else
typedef void cuew_VdpGetProcAddress;
#endif

#define CUEW_VERSION_MAJOR 2
#define CUEW_VERSION_MINOR 0
