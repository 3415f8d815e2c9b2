//! Models of the functions that most libraries have.

use cuew::library::Api;
use cuew::shared::libraryPropertyType;
use cuew::{CUDA_ERROR_INVALID_VALUE, Version};

use crate::argument::Out;
use crate::call::Status;
use crate::failure::{Failure, Outcome, misuse};
use crate::models::contexts::synchronize_current;
use crate::models::memory::allocate_plain;
use crate::process::with_versions;
use crate::state::State;
use crate::state::table::{Handle, Object};

/// The row for a function that returns a value, where the others return a status. Its calls are not logged.
macro_rules! giving {
    ($function:ident: $type:ty = $model:ident) => {
        $crate::export::Row::at(stringify!($function), $model as $type as *const std::ffi::c_void)
    };
}

/// The rows for such functions that have no model. The usual stand-in would return a status as their value, so
/// the machine lacks them, and cuew itself gives zero or a text.
macro_rules! lacking {
    ($($function:ident),*) => {
        &[$({
            let _ = $function;
            $crate::export::Row::at(stringify!($function), std::ptr::null())
        }),*]
    };
}

pub(crate) use {giving, lacking};

/// For a function that is [`giving`], and so has no state.
pub(crate) fn version_of<A: Api>() -> Version {
    let version = with_versions(|versions| versions.get(A::NAME).copied());
    version.flatten().unwrap_or(Version::new(0, 0))
}

/// A library's `GetProperty`.
pub(crate) fn property<A: Api>(
    state: &mut State,
    which: libraryPropertyType,
    out: Out<i32>,
) -> Outcome {
    let version = state.version_of::<A>();
    match [version.major() as i32, version.minor() as i32, 0].get(which.0 as usize) {
        Some(&value) => out.set(value),
        None => misuse!(CUDA_ERROR_INVALID_VALUE, "asks for {which:?}"),
    }
}

/// Device memory that a library keeps for itself. `shortage` is its status for a lack of memory.
pub(crate) fn allocate(state: &mut State, bytes: usize, shortage: impl Status) -> Outcome<u64> {
    allocate_plain(state, bytes).map_err(|failure| Failure { code: shortage.number(), ..failure })
}

/// A library's wait for the whole context, which invalidates any capture. It then returns `status`.
pub(crate) fn synchronize(state: &mut State, status: impl Status) -> Outcome {
    synchronize_current(state).map_err(|failure| Failure { code: status.number(), ..failure })
}

pub(crate) fn destroy<T: Object>(state: &mut State, handle: Handle<T>) -> Outcome {
    state.libraries.of::<T>().remove(handle, state.now)
}
