//! What the safe layers over libraries share: their errors and scratch memory. Like them, it uses only what is public.

use crate::macros::refuse;
use crate::{Buffer, Error, ErrorKind, Result, Stream};

/// The largest workspace that a plan keeps. Work that needs more takes so long that an allocation for each run
/// costs nothing beside it.
pub(crate) const MOST_KEPT: usize = 1 << 20;

/// What a library's functions return.
pub(crate) trait Status: Copy + PartialEq {
    const OUT_OF_MEMORY: Option<Self>;

    #[track_caller]
    fn into_result(self) -> Result<(), cuew::library::Error>;
}

/// Implements [`Status`] for a library's type, given the value that means a lack of memory.
macro_rules! status {
    ($type:ty, $out_of_memory:expr) => {
        impl crate::calls::Status for $type {
            const OUT_OF_MEMORY: Option<Self> = $out_of_memory;

            #[inline]
            fn into_result(self) -> crate::Result<(), cuew::library::Error> {
                self.result()
            }
        }
    };
}

/// Names the call in the error.
#[inline]
#[track_caller]
pub(crate) fn check<S: Status>(call: &str, status: S) -> Result<()> {
    let is_memory = Some(status) == S::OUT_OF_MEMORY;
    let kind = if is_memory { ErrorKind::OutOfMemory } else { ErrorKind::Library };
    status.into_result().map_err(|error| Error::from(error).during(call).with_kind(kind))
}

/// Refuses an operand that belongs to the stream `home`, unless that is of the same device as `stream`.
#[inline]
#[track_caller]
pub(crate) fn expect_device(stream: &Stream, home: &Stream, name: &str) -> Result<()> {
    if home.device().as_raw() != stream.device().as_raw() {
        refuse!(WrongOwner, "{name} belongs to another device or context: use copy_across");
    }
    Ok(())
}

/// A buffer for one call, or `None` for no bytes, which is quicker than an empty buffer.
///
/// # Safety
/// Each byte must be written before it is read.
#[inline]
#[track_caller]
pub(crate) unsafe fn scratch(stream: &Stream, bytes: usize) -> Result<Option<Buffer<u8>>> {
    // SAFETY: the caller vouches for it.
    if bytes == 0 { Ok(None) } else { unsafe { stream.alloc_uninit(bytes) }.map(Some) }
}

pub(crate) use status;
