//! As much of OpenGL as it takes to make a buffer and a texture of RGBA pixels and read them.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use super::{Result, egl};

pub const TEXTURE_2D: u32 = 0x0de1;
const ARRAY_BUFFER: u32 = 0x8892;
const DYNAMIC_DRAW: u32 = 0x88e8;
const RENDERER: u32 = 0x1f01;
const RGBA: u32 = 0x1908;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;

egl::functions! {
    struct Functions {
        fn glBindBuffer(u32, u32);
        fn glBindTexture(u32, u32);
        fn glBufferData(u32, isize, *const u32, u32);
        fn glGenBuffers(i32, *mut u32);
        fn glGenTextures(i32, *mut u32);
        fn glGetBufferSubData(u32, isize, isize, *mut u32);
        fn glGetError() -> u32;
        fn glGetString(u32) -> *const c_char;
        fn glGetTexImage(u32, i32, u32, u32, *mut u32);
        fn glTexStorage2D(u32, i32, u32, i32, i32);
    }
}

pub struct Gl(Functions);

pub struct Buffer {
    name: u32,
    pixels: usize,
}

pub struct Texture {
    name: u32,
    pixels: usize,
}

impl Buffer {
    pub fn name(&self) -> u32 {
        self.name
    }
}

impl Texture {
    pub fn name(&self) -> u32 {
        self.name
    }
}

impl Gl {
    pub fn load(context: &egl::Context) -> Result<Self> {
        Functions::load(context).map(Self)
    }

    pub fn renderer(&self) -> Result<String> {
        // SAFETY: it takes no pointer.
        let name = unsafe { (self.0.glGetString)(RENDERER) };
        if name.is_null() {
            return Err("OpenGL has no renderer".into());
        }
        // SAFETY: that is a C string which lasts as long as the context.
        Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }

    pub fn new_buffer(&self, pixels: usize) -> Result<Buffer> {
        let (mut name, bytes) = (0, isize::try_from(pixels * size_of::<u32>())?);
        // SAFETY: one name is written, and null asks for no initial contents.
        unsafe {
            (self.0.glGenBuffers)(1, &mut name);
            (self.0.glBindBuffer)(ARRAY_BUFFER, name);
            (self.0.glBufferData)(ARRAY_BUFFER, bytes, null(), DYNAMIC_DRAW);
        }
        self.check("make a buffer").map(|()| Buffer { name, pixels })
    }

    pub fn new_texture(&self, width: u32, height: u32) -> Result<Texture> {
        let (mut name, pixels) = (0, width as usize * height as usize);
        // SAFETY: one name is written.
        unsafe {
            (self.0.glGenTextures)(1, &mut name);
            (self.0.glBindTexture)(TEXTURE_2D, name);
            (self.0.glTexStorage2D)(TEXTURE_2D, 1, RGBA8, width.try_into()?, height.try_into()?);
        }
        self.check("make a texture").map(|()| Texture { name, pixels })
    }

    pub fn read_buffer(&self, buffer: &Buffer) -> Result<Vec<u32>> {
        let mut pixels = vec![0; buffer.pixels];
        let bytes = isize::try_from(size_of_val(pixels.as_slice()))?;
        // SAFETY: `pixels` is `bytes` long.
        unsafe {
            (self.0.glBindBuffer)(ARRAY_BUFFER, buffer.name);
            (self.0.glGetBufferSubData)(ARRAY_BUFFER, 0, bytes, pixels.as_mut_ptr());
        }
        self.check("read the buffer").map(|()| pixels)
    }

    pub fn read_texture(&self, texture: &Texture) -> Result<Vec<u32>> {
        let mut pixels = vec![0; texture.pixels];
        // SAFETY: `pixels` has four bytes for each pixel of the texture.
        unsafe {
            (self.0.glBindTexture)(TEXTURE_2D, texture.name);
            (self.0.glGetTexImage)(TEXTURE_2D, 0, RGBA, UNSIGNED_BYTE, pixels.as_mut_ptr());
        }
        self.check("read the texture").map(|()| pixels)
    }

    fn check(&self, task: &str) -> Result<()> {
        // SAFETY: it takes nothing.
        match unsafe { (self.0.glGetError)() } {
            0 => Ok(()),
            code => Err(format!("OpenGL could not {task}: error {code:#x}").into()),
        }
    }
}
