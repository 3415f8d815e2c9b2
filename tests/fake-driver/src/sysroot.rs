//! Puts a case's directory in place of `/usr` and `/run`, so that tests can plant drivers in system
//! directories without being root, and do not find the machine's own.
//!
//! A test executable opts in with [`use_sysroot!`](crate::use_sysroot), which overrides the two
//! functions of the C library through which cuew reaches files.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{env, mem, ptr};

use crate::case::ROOT_VARIABLE;

/// The libraries of which the machine's own copies are not to be found.
const HIDDEN: [&str; 6] =
    ["libcu", "libnvrtc.so", "libnvidia-ml.so", "libnccl", "libamdhip", "libhiprtc"];

const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
const RTLD_NOLOAD: c_int = 4;
const RTLD_DI_ORIGIN: c_int = 6;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlinfo(handle: *mut c_void, request: c_int, out: *mut c_void) -> c_int;
    fn dlclose(handle: *mut c_void) -> c_int;
}

/// Defines `dlopen` and `realpath` in this executable.
#[macro_export]
macro_rules! use_sysroot {
    () => {
        const _: () = {
            use std::ffi::{c_char, c_int, c_void};

            #[unsafe(no_mangle)]
            unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
                // SAFETY: it takes what the C library's takes.
                unsafe { $crate::sysroot::dlopen(path, flags) }
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn realpath(path: *const c_char, out: *mut c_char) -> *mut c_char {
                // SAFETY: it takes what the C library's takes.
                unsafe { $crate::sysroot::realpath(path, out) }
            }
        };
    };
}

fn root() -> Option<Vec<u8>> {
    env::var_os(ROOT_VARIABLE).map(|root| root.as_bytes().to_owned())
}

fn redirect(path: &CStr) -> CString {
    let bytes = path.to_bytes();
    let is_system = bytes.starts_with(b"/usr/") || bytes.starts_with(b"/run/");
    match root().filter(|root| is_system && !bytes.starts_with(root)) {
        Some(root) => CString::new([&root, bytes].concat()).unwrap(),
        None => path.to_owned(),
    }
}

/// # Safety
/// As for the C library's, and `path` is not null.
pub unsafe fn realpath(path: *const c_char, out: *mut c_char) -> *mut c_char {
    // SAFETY: that is the function's prototype, and the caller vouches for the arguments.
    unsafe {
        let real: unsafe extern "C" fn(*const c_char, *mut c_char) -> *mut c_char =
            mem::transmute(dlsym(RTLD_NEXT, c"realpath".as_ptr()));
        real(redirect(CStr::from_ptr(path)).as_ptr(), out)
    }
}

/// # Safety
/// As for the C library's, and `path` is not null.
pub unsafe fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: that is the function's prototype, and the caller vouches for the arguments. `origin`
    // has room for the longest path.
    unsafe {
        let real: unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void =
            mem::transmute(dlsym(RTLD_NEXT, c"dlopen".as_ptr()));
        let path = redirect(CStr::from_ptr(path));
        let is_named = |name: &str| path.as_bytes().starts_with(name.as_bytes());
        let is_searched = HIDDEN.into_iter().any(is_named) && flags & RTLD_NOLOAD == 0;
        let handle = real(path.as_ptr(), flags);
        let mut origin = [0u8; 4096];
        if let Some(root) = root()
            && is_searched
            && !handle.is_null()
            && dlinfo(handle, RTLD_DI_ORIGIN, origin.as_mut_ptr().cast()) == 0
            && !origin.starts_with(&root)
        {
            // The system's loader found the machine's own library.
            dlclose(handle);
            return real(c"a-library-that-is-nowhere.so".as_ptr(), flags);
        }
        handle
    }
}
