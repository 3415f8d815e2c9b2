//! Errors that are only a status, as cudarc's are, and yet print cuew's explanation.
//!
//! Programs build and match `DriverError(code)`, so an error has no room for a message. The message is kept
//! apart, by its status, for the thread that failed and for the process.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The error's type and its status.
type Key = (&'static str, i64);

thread_local!(static OF_THREAD: RefCell<BTreeMap<Key, String>> = const { RefCell::new(BTreeMap::new()) });
static OF_PROCESS: Mutex<BTreeMap<Key, String>> = Mutex::new(BTreeMap::new());

/// No value here is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cold]
pub(crate) fn remember(key: Key, message: String) {
    let _ = OF_THREAD.try_with(|all| all.borrow_mut().insert(key, message.clone()));
    lock(&OF_PROCESS).insert(key, message);
}

/// Writes the status, and then the latest message for it.
pub(crate) fn write(f: &mut fmt::Formatter<'_>, key: Key, status: &dyn fmt::Debug) -> fmt::Result {
    write!(f, "{}({status:?})", key.0)?;
    let own = OF_THREAD.try_with(|all| all.borrow().get(&key).cloned()).ok().flatten();
    match own.or_else(|| lock(&OF_PROCESS).get(&key).cloned()) {
        Some(message) => write!(f, ": {message}"),
        None => Ok(()),
    }
}

/// Defines a library's error, and the function `check`, which makes one of a failing status.
macro_rules! status_error {
    ($name:ident($status:ty)) => {
        /// The status of a call that failed. It prints the explanation of the latest failure with that status.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name(pub $status);

        impl $name {
            #[cold]
            pub(crate) fn because(status: $status, why: impl std::fmt::Display) -> Self {
                $crate::errors::remember(Self(status).key(), why.to_string());
                Self(status)
            }

            fn key(self) -> (&'static str, i64) {
                (stringify!($name), self.0.0.into())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::errors::write(f, self.key(), &self.0)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(self, f)
            }
        }

        impl std::error::Error for $name {}

        #[inline]
        #[track_caller]
        pub(crate) fn check(status: $status) -> Result<(), $name> {
            status.result().map_err(|error| $name::because(status, error))
        }
    };
    // A library whose work needs the driver tells of the driver's failure by this status.
    ($name:ident($status:ty) or $failed:expr) => {
        $crate::errors::status_error!($name($status));

        impl $name {
            pub(crate) fn of_driver(error: $crate::driver::DriverError) -> Self {
                Self::because($failed, error)
            }
        }
    };
}

pub(crate) use status_error;
