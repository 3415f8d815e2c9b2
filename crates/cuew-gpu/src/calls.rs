//! What the safe layers over libraries share: their errors. Like them, it uses only what is public.

use crate::{Error, ErrorKind, Result};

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

/// Returns an error of this kind, with a formatted message.
macro_rules! refuse {
    ($kind:ident, $($message:tt)+) => {
        return Err(crate::Error::new(crate::ErrorKind::$kind, format_args!($($message)+)))
    };
}

pub(crate) use {refuse, status};
