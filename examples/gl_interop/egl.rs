//! An OpenGL context with no window, made by whatever libEGL the machine has.

use std::error::Error;
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::ptr::{null, null_mut};

use libloading::Library;

use super::Result;

const LIBRARY: &str = if cfg!(windows) { "libEGL.dll" } else { "libEGL.so.1" };

const OPENGL_API: u32 = 0x30a2;
const PLATFORM_DEVICE: u32 = 0x313f;
const CUDA_DEVICE: i32 = 0x323a;

type Handle = *mut c_void;
type GetProcAddress = unsafe extern "system" fn(*const c_char) -> *const c_void;

/// Declares a struct of function pointers, and `load`, which has EGL fill it.
macro_rules! functions {
    (struct $table:ident { $(fn $name:ident($($param:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        struct $table {
            $($name: unsafe extern "system" fn($($param),*) $(-> $result)?,)*
        }

        impl $table {
            fn load(context: &super::egl::Context) -> super::Result<Self> {
                Ok(Self {
                    // SAFETY: the prototypes are those of Khronos's specifications.
                    $($name: unsafe { context.function(concat!(stringify!($name), "\0")) }?,)*
                })
            }
        }
    };
}
pub(crate) use functions;

functions! {
    struct Egl {
        fn eglBindAPI(u32) -> u32;
        fn eglCreateContext(Handle, Handle, Handle, *const i32) -> Handle;
        fn eglGetError() -> i32;
        fn eglGetPlatformDisplayEXT(u32, Handle, *const i32) -> Handle;
        fn eglInitialize(Handle, *mut i32, *mut i32) -> u32;
        fn eglMakeCurrent(Handle, Handle, Handle, Handle) -> u32;
        fn eglQueryDeviceAttribEXT(Handle, i32, *mut isize) -> u32;
        fn eglQueryDevicesEXT(i32, *mut Handle, *mut i32) -> u32;
    }
}

/// A context that stays current on this thread until the program ends.
pub struct Context {
    get_proc_address: GetProcAddress,
}

impl Context {
    /// Makes one on the first GPU that CUDA can use too.
    pub fn headless() -> Result<Self> {
        // SAFETY: this is the system's own library.
        let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
            let why = error.source().unwrap_or(&error);
            format!("{why}\nthis example needs {LIBRARY} (on Debian, install libegl1)")
        })?;
        let library = Box::leak(Box::new(library));
        // SAFETY: that is its prototype, and the library stays open.
        let context = Self { get_proc_address: *unsafe { library.get("eglGetProcAddress") }? };
        Egl::load(&context)?.make_context_current()?;
        Ok(context)
    }

    /// Looks up a function of EGL or OpenGL.
    ///
    /// # Safety
    /// `F` must be the type of a pointer to that function.
    pub unsafe fn function<F>(&self, name_with_nul: &str) -> Result<F> {
        let name = CStr::from_bytes_with_nul(name_with_nul.as_bytes())?;
        // SAFETY: `name` ends in NUL.
        let address = unsafe { (self.get_proc_address)(name.as_ptr()) };
        if address.is_null() {
            return Err(format!("{LIBRARY} has no {name:?}: is NVIDIA's EGL installed?").into());
        }
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { mem::transmute_copy(&address) })
    }
}

impl Egl {
    fn make_context_current(&self) -> Result<()> {
        let device = self.cuda_capable_device()?;
        // SAFETY: the handles are EGL's own. Null is no attribute, no config and no surface.
        unsafe {
            let display = (self.eglGetPlatformDisplayEXT)(PLATFORM_DEVICE, device, null());
            let (mut major, mut minor) = (0, 0);
            self.check("open the GPU", (self.eglInitialize)(display, &mut major, &mut minor) != 0)?;
            self.check("offer OpenGL", (self.eglBindAPI)(OPENGL_API) != 0)?;
            let context = (self.eglCreateContext)(display, null_mut(), null_mut(), null());
            self.check("create a context", !context.is_null())?;
            let is_current = (self.eglMakeCurrent)(display, null_mut(), null_mut(), context) != 0;
            self.check("use a context with no window", is_current)
        }
    }

    fn cuda_capable_device(&self) -> Result<Handle> {
        let (mut devices, mut count) = ([null_mut(); 32], 0);
        // SAFETY: `devices` is as long as EGL is told.
        let listed = unsafe {
            (self.eglQueryDevicesEXT)(devices.len() as i32, devices.as_mut_ptr(), &mut count)
        };
        self.check("list the GPUs", listed != 0)?;
        let has_cuda = |device: &Handle| {
            // SAFETY: the device is EGL's own, and the attribute is one integer.
            unsafe { (self.eglQueryDeviceAttribEXT)(*device, CUDA_DEVICE, &mut 0) != 0 }
        };
        devices.into_iter().take(count as usize).find(has_cuda).ok_or_else(|| {
            "EGL sees no NVIDIA GPU (in Docker, add graphics to NVIDIA_DRIVER_CAPABILITIES)".into()
        })
    }

    fn check(&self, task: &str, succeeded: bool) -> Result<()> {
        if succeeded {
            return Ok(());
        }
        // SAFETY: it takes nothing.
        Err(format!("EGL could not {task}: error {:#x}", unsafe { (self.eglGetError)() }).into())
    }
}
