//! Libraries on Linux. It takes raw handles and `dlinfo`, so the system is called directly.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_ulong, c_void};
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};
use std::slice;

use cuew_toolchain::__layout::DRIVER_DIRS;

use crate::rejection::Rejection;

#[path = "imports.rs"]
mod imports;

/// Whether NVIDIA makes CUDA for this platform.
pub const HAS_CUDA: bool = true;

/// The variable in which users list library directories.
pub const LIBRARY_PATH_VARIABLE: Option<&str> = Some("LD_LIBRARY_PATH");

/// Whether the system's loader may be asked for a bare name.
pub const SYSTEM_SEARCH_IS_SAFE: bool = true;

/// The C library's names that start like a GPU library's.
pub const LOOKALIKES: &[&str] = &["cuserid"];

/// Whether a library's file name is one of this platform.
pub fn is_native(name: &str) -> bool {
    !name.ends_with(".dll")
}

/// The system's library directories, and where else a driver may be.
pub fn system_dirs() -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for dir in DRIVER_DIRS {
        let parts = match dir.strip_prefix("/usr/lib/MULTIARCH") {
            Some(rest) => &["/usr/lib/", std::env::consts::ARCH, "-linux-gnu", rest][..],
            None => slice::from_ref(dir),
        };
        let mut path = OsString::new();
        parts.iter().for_each(|part| path.push(part));
        dirs.push(path.into());
    }
    dirs
}

/// Whether the process has rights that whoever set its environment lacks.
pub fn is_privileged() -> bool {
    getauxval(AT_SECURE) != 0
}

/// Whether the file holds all that the system's loader would map of it. If not, that raises SIGBUS.
/// `None` if it is no library for this processor, which that loader can tell unharmed.
pub fn is_whole(path: &Path) -> Option<bool> {
    const LOADED: u64 = 1;
    const PROCESSOR: Option<u64> = match () {
        () if cfg!(target_arch = "x86_64") => Some(62),
        () if cfg!(target_arch = "aarch64") => Some(183),
        () => None,
    };
    // Opening a FIFO would hang.
    let size = path.metadata().ok().filter(Metadata::is_file)?.len();
    // Linkers put the table of segments within the first page.
    let mut start = [0; 4096];
    let length = File::open(path).ok()?.read(&mut start).ok()?;
    let start = start.get(..length).filter(|it| it.starts_with(b"\x7fELF\x02\x01"))?;
    let number = |at: u64, bytes: usize| {
        let bytes = start.get(at as usize..)?.get(..bytes)?;
        Some(bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    };
    if PROCESSOR.is_some() && number(18, 2) != PROCESSOR {
        return None;
    }
    let (table, step) = (number(32, 8)?, number(54, 2)?);
    for index in 0..number(56, 2)? {
        let field = |offset, bytes| number(table.checked_add(index * step + offset)?, bytes);
        // A segment of zeros takes nothing from the file, wherever it is said to start.
        if field(0, 4)? == LOADED && field(32, 8)? > size.saturating_sub(field(8, 8)?) {
            return Some(false);
        }
    }
    Some(true)
}

const AT_SECURE: c_ulong = 23;
const RTLD_LAZY: c_int = 1;
const RTLD_NOW: c_int = 2;
const RTLD_DEFAULT: *mut c_void = ptr::null_mut();
const RTLD_NOLOAD: c_int = 4;
const RTLD_DI_LINKMAP: c_int = 2;

/// The start of `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    name: *const c_char,
    dynamic: *const imports::Dynamic,
}

unsafe extern "C" {
    safe fn getauxval(kind: c_ulong) -> c_ulong;
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlclose(handle: *mut c_void) -> c_int;
    safe fn dlerror() -> *const c_char;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlinfo(handle: *mut c_void, request: c_int, out: *mut c_void) -> c_int;
}

/// An open library, closed on drop.
#[derive(Debug)]
pub struct Handle(NonNull<c_void>);

// SAFETY: the system's loader takes a handle from any thread, and does its own locking.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again. Whoever opened it vouched for the
        // library's finalisers.
        unsafe { dlclose(self.0.as_ptr()) };
    }
}

impl Handle {
    /// Opens a full path, or has the system search for a bare name. All that it imports is bound now,
    /// since a function that turns out to be absent later would end the process.
    ///
    /// # Safety
    /// The library's initialisers and finalisers run.
    pub unsafe fn open(path: &Path) -> Result<Self, Rejection> {
        if path.has_root() && is_whole(path) == Some(false) {
            return Err(Rejection::cut_short());
        }
        // SAFETY: the caller vouches for the library.
        if let Some(handle) = unsafe { Self::open_with(path, RTLD_NOW) } {
            return Ok(handle);
        }
        let why = NonNull::new(dlerror().cast_mut()).ok_or(Rejection::Absent)?;
        // SAFETY: it is a C string, which lasts until this thread next calls the loader.
        let why = unsafe { CStr::from_ptr(why.as_ptr()) }.to_bytes();
        let about_itself =
            why.strip_prefix(path.as_os_str().as_bytes()).and_then(|it| it.strip_prefix(b": "));
        // The loader passes over a file for another processor as if it were not there.
        let why =
            match about_itself.is_some_and(|rest| rest.ends_with(b"No such file or directory")) {
                true if path.has_root() => b"it is for another architecture",
                true => return Err(Rejection::Absent),
                false => about_itself.unwrap_or(why),
            };
        Err(Rejection::WouldNotLoad(String::from_utf8_lossy(why).into_owned()))
    }

    /// The library of this path or name, if the process has it open already.
    pub fn resident(path: &Path) -> Option<Self> {
        // SAFETY: with this flag nothing is loaded, so no new code runs.
        unsafe { Self::open_with(path, RTLD_LAZY | RTLD_NOLOAD) }.or_else(forget_error)
    }

    /// # Safety
    /// As for [`Self::open`].
    unsafe fn open_with(path: &Path, flags: c_int) -> Option<Self> {
        let name = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: the caller vouches for the library, and `name` is a C string.
        NonNull::new(unsafe { dlopen(name.as_ptr(), flags) }).map(Self)
    }

    /// Whether both are the same loaded library.
    pub fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    /// The address of an export.
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        let name = CString::new(name.as_bytes()).ok()?;
        // SAFETY: the handle is open, and `name` is a C string.
        NonNull::new(unsafe { dlsym(self.0.as_ptr(), name.as_ptr()) }).or_else(forget_error)
    }

    /// The file that the library came from.
    pub fn path(&self) -> Option<PathBuf> {
        // SAFETY: the name is a C string that lives while the library is open.
        let name = unsafe { CStr::from_ptr(self.link_map()?.name) };
        let path = Path::new(OsStr::from_bytes(name.to_bytes()));
        Some(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }

    /// A function that it imports and would not find, among those that `count`. Only a library that
    /// other code has opened with lazy binding can have one. Old forms of the C library's functions must
    /// not count, since they cannot be looked up by name.
    #[cold]
    #[inline]
    pub fn missing_import(&self, count: &dyn Fn(&str) -> bool) -> Option<String> {
        let map = self.link_map()?;
        let is_there = |name: &CStr| {
            // SAFETY: both scopes are open, and `name` is a C string.
            let has_it = |scope| !unsafe { dlsym(scope, name.as_ptr()) }.is_null();
            !name.to_str().is_ok_and(count) || has_it(self.0.as_ptr()) || has_it(RTLD_DEFAULT)
        };
        // SAFETY: the library is open, and this is its link map.
        let missing = unsafe { imports::first_absent(map.base, map.dynamic, &is_there) };
        forget_error().or(missing)
    }

    fn link_map(&self) -> Option<&LinkMap> {
        let mut map: *const LinkMap = ptr::null();
        // SAFETY: the handle is open and this request writes one pointer. On success that is the
        // library's link map, which lives while the library is open.
        unsafe {
            dlinfo(self.0.as_ptr(), RTLD_DI_LINKMAP, (&raw mut map).cast());
            map.as_ref()
        }
    }
}

/// Other code in the process must not find our failure in `dlerror`.
fn forget_error<T>() -> Option<T> {
    dlerror();
    None
}
