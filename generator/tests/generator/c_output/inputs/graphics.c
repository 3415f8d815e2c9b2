/* cuew.h before or after the real headers of graphics APIs, whose types its functions must take. */

#ifdef CUEW_FIRST
#include "cuew.h"
#endif

#ifdef _WIN32
#include <d3d11.h>
#include <GL/gl.h>
#include <GL/wglext.h>
#else
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <vdpau/vdpau.h>
#endif

#include "cuew.h"

void share(CUgraphicsResource *resource, GLuint texture) {
    cuGraphicsGLRegisterImage(resource, texture, GL_TEXTURE_2D, 0);
}

#ifdef _WIN32
void find(CUdevice *device, HGPUNV gpu, ID3D11Device **direct3d, IDXGIAdapter *adapter) {
    cuWGLGetDevice(device, gpu);
    cuD3D11GetDevice(device, adapter);
    cuD3D11GetDirect3DDevice(direct3d);
}
#else
void connect(CUeglStreamConnection *connection, EGLStreamKHR stream, EGLint size) {
    cuEGLStreamProducerConnect(connection, stream, size, size);
}

#ifndef CUEW_FIRST
void find(CUdevice *device, VdpDevice vdpau, VdpGetProcAddress *get_address) {
    cuVDPAUGetDevice(device, vdpau, get_address);
}
#endif
#endif
