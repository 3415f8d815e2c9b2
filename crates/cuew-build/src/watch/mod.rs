//! Has cargo run the script again when something changes that the result depends on.

// From the bottom up.
mod links;
mod machine;
mod rivals;
mod shallow;

mod watcher;

pub(crate) use machine::depend_on_gpus;
pub(crate) use watcher::tell_cargo;
