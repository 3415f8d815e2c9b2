//! What the generator makes of a set of headers. Each real set is generated once for all tests.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use generator::model::Api;

use super::command::{Outcome, cuew_gen};
use super::files::{NAME_LIST, Scratch, real_headers};

pub static CUDA_11_8: LazyLock<Bindings> = LazyLock::new(|| Bindings::of(&real_headers("11.8")));
pub static CUDA_12_4: LazyLock<Bindings> = LazyLock::new(|| Bindings::of(&real_headers("12.4")));
pub static CUDA_12_9: LazyLock<Bindings> = LazyLock::new(|| Bindings::of(&real_headers("12.9")));
pub static CUDA_13_0: LazyLock<Bindings> = LazyLock::new(|| Bindings::of(&real_headers("13.0")));
pub static PINNED: LazyLock<Bindings> = LazyLock::new(|| Bindings::of(&real_headers("pinned")));

#[derive(Clone)]
pub struct Bindings {
    pub headers: PathBuf,
    pub hdr: String,
    pub implementation: String,
    pub api: Api,
}

impl Bindings {
    /// Requires that nothing in `headers` is left out.
    pub fn of(headers: &Path) -> Self {
        // One `update` gives both files and the model, for the price of one parse.
        let checkout = Scratch::checkout();
        let printed = cuew_gen("update").arg(headers).current_dir(&checkout.root).succeeds();
        assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
        Self::in_checkout(&checkout, headers)
    }

    /// What the last `update` from `headers` left in `checkout`.
    pub fn in_checkout(checkout: &Scratch, headers: &Path) -> Self {
        Self {
            headers: headers.to_owned(),
            hdr: checkout.read("src/generated/hdr.rs"),
            implementation: checkout.read("src/generated/impl.rs"),
            api: toml::from_str(&checkout.read(NAME_LIST)).unwrap(),
        }
    }
}
