//! Keeps the buffers of one global variable on one stream, whose order then keeps them from racing.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex, Weak};

use super::stream::RawStream;
use crate::error::{Result, refuse};
use crate::sync::lock;

/// What the variable lives in.
pub(crate) trait Home: Debug + Send + Sync + RefUnwindSafe + UnwindSafe {}

/// Each buffer of the variable has an `Arc` of it, until its work has ended.
#[derive(Debug)]
pub(crate) struct Claim {
    name: String,
    /// The address of its handle.
    stream: Mutex<usize>,
    _home: Box<dyn Home>,
}

impl Claim {
    /// Shares the claim that `known` names, or makes the first.
    #[track_caller]
    pub fn take(
        known: &mut Weak<Self>,
        stream: &RawStream,
        name: &str,
        home: impl Home + 'static,
    ) -> Result<Arc<Self>> {
        let stream = stream.handle.addr();
        let claim = known.upgrade().unwrap_or_else(|| {
            Arc::new(Self { name: name.to_owned(), stream: stream.into(), _home: Box::new(home) })
        });
        *known = Arc::downgrade(&claim);
        if *lock(&claim.stream) != stream {
            refuse!(
                WrongOwner,
                "global `{name}` is a buffer of another stream already: drop that, or call its move_to"
            );
        }
        Ok(claim)
    }

    /// Gives the claim to `stream`, if `order` succeeds in making that wait for the present one.
    #[track_caller]
    pub fn pass_to(
        self: &Arc<Self>,
        stream: &RawStream,
        order: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        // Whoever comes after the count looks at the stream after the change.
        let mut present = lock(&self.stream);
        if Arc::strong_count(self) > 1 && *present != stream.handle.addr() {
            refuse!(
                WrongOwner,
                "global `{}` has another buffer on its stream: drop that",
                self.name
            );
        }
        order()?;
        *present = stream.handle.addr();
        Ok(())
    }
}
