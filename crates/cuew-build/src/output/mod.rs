//! What a build leaves: the images, the manifest, the statics, the launchers, and a summary for the script.

mod constants;
mod launchers;
mod library;
mod manifest;
mod publish;
mod statics;

pub(crate) use publish::{publish, refuse_second_use};
