//! A kernel paints an OpenGL buffer and a texture, and OpenGL reads both back. It needs no window.

mod egl;
mod gl;

use std::error::Error;
use std::ffi::{CStr, c_void};
use std::process::ExitCode;
use std::ptr::null_mut;

use cuew::*;

use crate::gl::Gl;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// One block a row and one thread a pixel. The buffer gets [`colour`], the texture its inverse.
const PTX: &CStr = c"
.version 6.0
.target sm_35
.address_size 64

.visible .entry paint(.param .u64 buffer, .param .u64 texture) {
    .reg .b32 x, y, width, i, colour;
    .reg .b64 address, surface;

    mov.u32 x, %tid.x;
    mov.u32 y, %ctaid.x;
    mov.u32 width, %ntid.x;
    mad.lo.u32 colour, y, 256, x;
    or.b32 colour, colour, 0xff800000;

    mad.lo.u32 i, y, width, x;
    ld.param.u64 address, [buffer];
    mad.wide.u32 address, i, 4, address;
    st.u32 [address], colour;

    not.b32 colour, colour;
    mul.lo.u32 x, x, 4;
    ld.param.u64 surface, [texture];
    sust.b.2d.b32.trap [surface, {x, y}], {colour};
    ret;
}";

const WIDTH: u32 = 160;
const HEIGHT: u32 = 90;
const PIXELS: usize = (WIDTH * HEIGHT) as usize;

/// Red grows to the right and green upwards.
fn colour(x: u32, y: u32) -> u32 {
    u32::from_le_bytes([x as u8, y as u8, 0x80, 0xff])
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("error: {why}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    cuew_init()?;
    // SAFETY: it takes no pointer.
    unsafe { cuInit(0) }.result()?;
    let context = egl::Context::headless()?;
    let gl = Gl::load(&context)?;
    println!("OpenGL on {}", gl.renderer()?);

    let buffer = gl.new_buffer(PIXELS)?;
    let texture = gl.new_texture(WIDTH, HEIGHT)?;
    paint(&buffer, &texture)?;

    check("buffer", &gl.read_buffer(&buffer)?, colour)?;
    check("texture", &gl.read_texture(&texture)?, |x, y| !colour(x, y))
}

fn paint(buffer: &gl::Buffer, texture: &gl::Texture) -> Result<()> {
    let stream = CU_STREAM_LEGACY;
    let (mut gpus, mut device, mut context) = (0, 0, null_mut());
    let (mut module, mut kernel) = (null_mut(), null_mut());
    let mut resources = [null_mut(); 2];
    let (mut pointer, mut bytes, mut array, mut surface) = (0, 0, null_mut(), 0);
    // SAFETY: each pointer is to a local, `params` are what the kernel declares, and it stays
    // within the pixels of the buffer and the texture, which are mapped while it runs.
    unsafe {
        // CUDA has to use the GPU that OpenGL is on.
        cuGLGetDevices(&mut gpus, &mut device, 1, CU_GL_DEVICE_LIST_ALL).result()?;
        cuCtxCreate(&mut context, null_mut(), 0, device).result()?;
        cuModuleLoadData(&mut module, PTX.as_ptr().cast()).result()?;
        cuModuleGetFunction(&mut kernel, module, c"paint".as_ptr()).result()?;

        // A program that animates registers once, and maps for each frame.
        let flags = CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD.0;
        cuGraphicsGLRegisterBuffer(&mut resources[0], buffer.name(), flags).result()?;
        let flags = CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST.0;
        cuGraphicsGLRegisterImage(&mut resources[1], texture.name(), gl::TEXTURE_2D, flags)
            .result()?;
        cuGraphicsMapResources(2, resources.as_mut_ptr(), stream).result()?;

        cuGraphicsResourceGetMappedPointer(&mut pointer, &mut bytes, resources[0]).result()?;
        assert!(bytes >= PIXELS * size_of::<u32>());
        cuGraphicsSubResourceGetMappedArray(&mut array, resources[1], 0, 0).result()?;
        let mut description = CUDA_RESOURCE_DESC::default();
        description.res.array.hArray = array;
        description.resType = CU_RESOURCE_TYPE_ARRAY;
        cuSurfObjectCreate(&mut surface, &description).result()?;

        let mut params: [*mut c_void; 2] = [(&raw mut pointer).cast(), (&raw mut surface).cast()];
        let params = params.as_mut_ptr();
        cuLaunchKernel(kernel, HEIGHT, 1, 1, WIDTH, 1, 1, 0, stream, params, null_mut())
            .result()?;
        cuStreamSynchronize(stream).result()?;

        cuSurfObjectDestroy(surface).result()?;
        cuGraphicsUnmapResources(2, resources.as_mut_ptr(), stream).result()?;
        for resource in resources {
            cuGraphicsUnregisterResource(resource).result()?;
        }
        cuCtxDestroy(context).result()?;
    }
    Ok(())
}

fn check(what: &str, pixels: &[u32], expected: fn(u32, u32) -> u32) -> Result<()> {
    for y in 0..HEIGHT {
        for x in 0..WIDTH {
            let (found, expected) = (pixels[(y * WIDTH + x) as usize], expected(x, y));
            if found != expected {
                return Err(format!("{what}: ({x}, {y}) is {found:08x}, not {expected:08x}").into());
            }
        }
    }
    println!("{what}: all {WIDTH} x {HEIGHT} pixels are right");
    Ok(())
}
