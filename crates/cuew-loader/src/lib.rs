//! The part of [`cuew`](https://docs.rs/cuew) that finds a library, opens it and looks functions up.
//!
//! It is a crate of its own so that it compiles beside the bindings. Depend on `cuew`: only what
//! that re-exports is stable.

// Every user of `cuew` waits for this crate. What a plain call of the driver does not need is
// `#[inline]`, which has it compiled only into programs that use it. With the feature `libraries`, the
// finder in `installed` is compiled here, while the bindings are still being checked on another core.
// It is `#[cold]` so that the optimiser spends less time on it.

// From the bottom up: plain data, the system, the search, the process's state, a call.
mod origin;
mod rejection;
mod version;

mod environment;
mod platform;
mod probe;

mod description;
mod finder;
mod function;
mod init_error;
mod loaded;
mod record;
mod search;
#[cfg(feature = "stand-in")]
pub mod stand_in;
mod system;

mod singleton;

mod capabilities;
mod installed;

mod arguments;
mod error;
mod missing;
mod reason;
mod slot;
mod unserved;

pub use capabilities::capabilities;
pub use description::{Description, Series};
pub use environment::toolchain_environment;
pub use error::{Error, FromStatus, Wording};
pub use function::{Function, function};
pub use init_error::InitError;
pub use installed::Installed;
pub use loaded::Loaded;
pub use missing::{MissingSymbol, last_missing_in, last_missing_symbol};
pub use origin::Origin;
pub use platform::is_privileged;
pub use probe::{Probe, Serials};
pub use reason::{Annotated, Reason, is_stood_in};
pub use rejection::{Candidate, Rejection};
pub use search::Request;
pub use singleton::{Singleton, State};
pub use slot::Slot;
pub use system::WithDriver;
pub use unserved::Unserved;
pub use version::LibraryVersion;
