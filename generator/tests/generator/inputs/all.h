/* Every header that the generator binds, after the real C library and the types that they borrow. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned int GLuint, GLenum;
typedef int32_t EGLint;
typedef void *EGLImageKHR, *EGLStreamKHR, *EGLSyncKHR;
typedef uint32_t VdpDevice, VdpVideoSurface, VdpOutputSurface;
typedef int VdpGetProcAddress(VdpDevice, uint32_t, void **);
typedef struct IDXGIAdapter IDXGIAdapter;
typedef struct ID3D11Device ID3D11Device;
typedef struct ID3D11Resource ID3D11Resource;

#include <cuda.h>

/* For cuWGLGetDevice. */
#define _WIN32 1
#include <cudaGL.h>
#undef _WIN32

#if __has_include(<cudaEGL.h>)
#include <cudaEGL.h>
#endif
#if __has_include(<cudaVDPAU.h>)
#include <cudaVDPAU.h>
#endif
#if __has_include(<cudaD3D11.h>)
#include <cudaD3D11.h>
#endif
#if __has_include(<cudaProfiler.h>)
#include <cudaProfiler.h>
#endif
