//! All that generated code may use of this crate.
//!
//! Users commit bindings that they generated from other headers, with types of their own. So
//! everything here takes plain integers and strings, and no form that is accepted ever changes.

use crate::nvrtc::nvrtcResult;
pub use crate::slot::Slot;
pub use crate::{
    __cuew_driver_fn as driver_fn, __cuew_functions as functions, __cuew_nvrtc_fn as nvrtc_fn,
    __cuew_results as results,
};
use crate::{CUresult, Function};
pub use crate::{Error, NvrtcError};

/// The body of `CUresult::result`.
#[inline]
#[track_caller]
pub fn check(code: u32) -> Result<(), Error> {
    if code == 0 { Ok(()) } else { Err(Error::new(CUresult(code))) }
}

/// The body of `nvrtcResult::result`.
#[inline]
#[track_caller]
pub fn check_nvrtc(code: u32) -> Result<(), NvrtcError> {
    if code == 0 { Ok(()) } else { Err(NvrtcError::new(nvrtcResult(code))) }
}

/// A row of the symbol table. `since` is in CUDA's encoding, or 0.
pub const fn function(
    name: &'static str,
    export: &'static str,
    since: u32,
    fallbacks: &'static [&'static str],
) -> Function {
    Function { name, export, since, fallbacks }
}

/// Declares a function that calls `$export`. Where the driver lacks that, the first `else` whose
/// export the driver has and whose condition holds takes over.
#[doc(hidden)]
#[macro_export]
macro_rules! __cuew_driver_fn {
    (
        $(#[$attr:meta])*
        fn $name:ident($($arg:ident: $ty:ty),*) = $export:literal since $since:literal;
        $($(else $older:literal $(if $condition:expr)? => $call:block)+)?
    ) => {
        $(#[$attr])*
        ///
        /// # Safety
        /// The arguments must be what NVIDIA's manual asks for.
        #[inline]
        pub unsafe extern "system" fn $name($($arg: $ty),*) -> CUresult {
            static SLOT: $crate::__bindings::Slot = $crate::__bindings::Slot::new();
            if let Some(address) = SLOT.address($export) {
                // SAFETY: this is the export's address in a library that stays open, NVIDIA never
                // changes an export's prototype, and the caller vouches for the arguments.
                return unsafe {
                    core::mem::transmute::<_, unsafe extern "system" fn($($ty),*) -> CUresult>(
                        address,
                    )($($arg),*)
                };
            }
            $($({
                static OLDER: $crate::__bindings::Slot = $crate::__bindings::Slot::new();
                // SAFETY: a fallback touches only what `$export` would, and the caller vouches
                // for that.
                unsafe {
                    if SLOT.is_absent() && OLDER.address($older).is_some() $(&& $condition)? {
                        return $call;
                    }
                }
            })+)?
            CUresult(SLOT.failure($export, $since))
        }
    };
}

/// Declares a function of NVRTC, which returns `$otherwise` if it cannot be called.
#[doc(hidden)]
#[macro_export]
macro_rules! __cuew_nvrtc_fn {
    ($(#[$attr:meta])* fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty = $otherwise:expr;) => {
        $(#[$attr])*
        ///
        /// # Safety
        /// The arguments must be what NVIDIA's manual asks for.
        #[inline]
        pub unsafe extern "system" fn $name($($arg: $ty),*) -> $result {
            static SLOT: $crate::__bindings::Slot = $crate::__bindings::Slot::new();
            let Some(address) = SLOT.nvrtc_address(stringify!($name)) else { return $otherwise };
            // SAFETY: as for the driver's functions.
            unsafe {
                core::mem::transmute::<_, unsafe extern "system" fn($($ty),*) -> $result>(address)(
                    $($arg),*
                )
            }
        }
    };
}

/// Declares the error table and what stands on it.
#[doc(hidden)]
#[macro_export]
macro_rules! __cuew_results {
    (
        $result:ident, $describe:ident, $check:ident -> $error:ident;
        $($code:ident: $description:literal $(=> $advice:literal)?,)*
    ) => {
        /// Describes a result in a few words. It needs no library, and takes any code.
        #[inline]
        pub const fn $describe(result: $result) -> &'static str {
            match result {
                $($code => $description,)*
                _ => "unknown result code",
            }
        }

        impl $result {
            /// `Ok` for success, else an error that remembers the place of this call.
            #[inline]
            #[track_caller]
            pub fn result(self) -> Result<(), $crate::__bindings::$error> {
                $crate::__bindings::$check(self.0)
            }

            /// What to do about this result, for those that people meet most.
            #[inline]
            pub const fn advice(self) -> Option<&'static str> {
                match self {
                    $($($code => Some($advice),)?)*
                    _ => None,
                }
            }
        }

        /// The description, the name and the number.
        impl core::fmt::Display for $result {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let description = $describe(*self);
                match self.name() {
                    Some(name) => write!(f, "{} ({}, {})", description, name, self.0),
                    None => write!(f, "{} {}", description, self.0),
                }
            }
        }
    };
}

/// Declares the symbol table.
#[doc(hidden)]
#[macro_export]
macro_rules! __cuew_functions {
    ($($name:literal = $export:literal since $since:literal $(else $older:literal)*,)*) => {
        /// Every function under each of its Rust names, and those that differ in `per_thread`.
        #[inline]
        pub const fn cuew_functions() -> &'static [$crate::Function] {
            const { &[$($crate::__bindings::function($name, $export, $since, &[$($older),*])),*] }
        }
    };
}
