//! Arguments beyond a tuple of values and buffers: a list that is made at run time, a buffer that may
//! be absent, and types of your own.

pub(crate) mod single;

pub(crate) mod all;

mod list;

pub use list::ArgList;
pub use single::{AsArg, Nullable, Value};
