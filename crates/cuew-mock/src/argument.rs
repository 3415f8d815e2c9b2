//! C's arguments as the models take them. A pointer here is one that the caller has vouched for.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use cuew::*;
use cuew_toolchain::__images::stated_size;

use crate::failure::{Outcome, misuse};

pub(crate) trait Argument {
    type Raw: Copy;

    /// # Safety
    /// `raw` must be what the manual asks for, for as long as the result lives.
    unsafe fn from_raw(raw: Self::Raw) -> Self;

    fn bits(raw: Self::Raw) -> u64;
}

/// Each row is a type that a model takes as it is, and the bits of it that the log shows.
macro_rules! plain {
    ($($(<$generic:ident>)? [$type:ty] |$raw:ident| $bits:expr;)*) => {$(
        impl$(<$generic>)? $crate::argument::Argument for $type {
            type Raw = Self;

            unsafe fn from_raw(raw: Self) -> Self {
                raw
            }

            fn bits($raw: Self) -> u64 {
                $bits as _
            }
        }
    )*};
}

plain! {
    [u8] |raw| raw;
    [u16] |raw| raw;
    [u32] |raw| raw;
    [i32] |raw| raw;
    [u64] |raw| raw;
    [i64] |raw| raw;
    [usize] |raw| raw;
    [f32] |raw| raw.to_bits();
    [f64] |raw| raw.to_bits();
    [CUresult] |raw| raw.0;
    [nvrtc::nvrtcResult] |raw| raw.0;
    [CUdevice_attribute] |raw| raw.0;
    [CUfunction_attribute] |raw| raw.0;
    [CUmemPool_attribute] |raw| raw.0;
    [CUmemLocation] |raw| u64::from(raw.id as u32) << 32 | u64::from(raw.type_.0);
    [CUlimit] |raw| raw.0;
    [shared::cudaDataType] |raw| raw.0;
    [shared::libraryPropertyType] |raw| raw.0;
    [CUpointer_attribute] |raw| raw.0;
    [CUlaunchAttributeID] |raw| raw.0;
    [CUstreamCaptureMode] |raw| raw.0;
    [CUoccupancyB2DSize] |raw| raw.map_or(0, |function| function as usize);
    <T> [*mut T] |raw| raw.expose_provenance();
    <T> [*const T] |raw| raw.expose_provenance();
}

#[cfg(feature = "libraries")]
pub(crate) use plain;

/// Memory of the caller's that the call may read and write, or null.
pub(crate) struct Out<T>(*mut T);

/// The same, to read only.
pub(crate) struct In<T>(*const T);

macro_rules! pointers {
    ($($wrapper:ident($raw:ty);)*) => {$(
        impl<T> Argument for $wrapper<T> {
            type Raw = $raw;

            unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            fn bits(raw: $raw) -> u64 {
                raw.expose_provenance() as u64
            }
        }

        impl<T> $wrapper<T> {
            pub fn is_null(&self) -> bool {
                self.0.is_null()
            }

            /// # Safety
            /// The manual must have the caller give more than `index` values.
            pub unsafe fn get(&self, index: usize) -> Outcome<T> {
                not_null(self.is_null())?;
                // SAFETY: the callers vouch for it.
                Ok(unsafe { self.0.add(index).read_unaligned() })
            }
        }
    )*};
}

pointers! {
    Out(*mut T);
    In(*const T);
}

fn not_null(is_null: bool) -> Outcome {
    if is_null {
        misuse!(CUDA_ERROR_INVALID_VALUE, "is given a null pointer");
    }
    Ok(())
}

impl<T: Copy> Out<T> {
    /// Has `make` run only if there is a place for its result.
    pub fn fill(&self, make: impl FnOnce() -> Outcome<T>) -> Outcome {
        not_null(self.is_null())?;
        self.set(make()?)
    }

    pub fn set(&self, value: T) -> Outcome {
        // SAFETY: it points to at least one.
        unsafe { self.set_all(&[value]) }
    }

    /// For a result that the caller may do without.
    pub fn offer(&self, value: T) {
        let _ = self.set(value);
    }

    /// # Safety
    /// The manual must have the caller give room for as many.
    pub unsafe fn set_all(&self, values: &[T]) -> Outcome {
        not_null(self.is_null())?;
        // SAFETY: the callers vouch for the room.
        unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }
}

impl Out<c_char> {
    /// Writes as much of `text` as fits with its NUL.
    ///
    /// # Safety
    /// There must be room for `room` bytes.
    pub unsafe fn set_text(&self, text: &str, room: usize) -> Outcome {
        let bytes = text.bytes().take(room.saturating_sub(1)).chain([0]).take(room);
        // SAFETY: they are no more than that.
        unsafe { self.set_all(&Vec::from_iter(bytes.map(|byte| byte as c_char))) }
    }
}

impl In<c_char> {
    pub fn text(&self) -> Outcome<&CStr> {
        not_null(self.is_null())?;
        // SAFETY: a `const char *` of these libraries is a C string.
        Ok(unsafe { CStr::from_ptr(self.0) })
    }
}

impl In<c_void> {
    /// A module's image: PTX up to its NUL, or a binary of the size that it states.
    pub fn image(&self) -> Outcome<&[u8]> {
        not_null(self.is_null())?;
        // SAFETY: text ends in NUL, and the header of a cubin or a fatbin has one.
        let start = unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes();
        // SAFETY: each call is for no more than what the bytes before have stated.
        let first = |len: u64| unsafe { slice::from_raw_parts(self.0.cast(), len as usize) };
        // The start states the size of the header, and the header that of the image.
        let size = stated_size(start).and_then(|header| stated_size(first(header)));
        Ok(size.map_or(start, first))
    }
}
