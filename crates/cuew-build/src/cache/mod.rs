//! Results that outlive a build, and the proof that one may be kept or served.

mod before;
mod by_path;
mod ingredients;
mod lookup;
mod memo;
mod notes;
mod public;
mod results;
mod survey;

pub(crate) use ingredients::Ingredients;
pub use public::{Cache, CacheUsage};
pub(crate) use results::{Report, Results};
