//! The calls that were made, and those that are to fail.

use crate::call::{Call, Origin};

#[derive(Default)]
pub(crate) struct Log {
    pub calls: Vec<Call>,
    pub misuses: Vec<String>,
    /// The calls whose objects went only with their context.
    pub abandoned: Vec<Origin>,
    pub injections: Vec<Injection>,
}

pub(crate) struct Injection {
    pub library: &'static str,
    pub target: Target,
    pub code: u32,
}

pub(crate) enum Target {
    /// Every call of the function that has this plain name.
    Function(&'static str),
    /// The call that brings this down to 0.
    Countdown(usize),
}

/// A test that fails stream-ordered allocation need not know whose pool a program takes from.
fn covers(function: &str, name: &str) -> bool {
    function == name || (function, name) == ("cuMemAllocAsync", "cuMemAllocFromPoolAsync")
}

impl Log {
    /// The code that the test has in store for this call.
    pub fn injected(&mut self, library: &str, name: &str) -> Option<u32> {
        let mut code = None;
        self.injections.retain_mut(|injection| {
            let (is_due, goes_on) = match &mut injection.target {
                _ if injection.library != library => (false, true),
                Target::Function(function) => (covers(function, name), true),
                Target::Countdown(left) => {
                    *left -= 1;
                    (*left == 0, *left > 0)
                }
            };
            code = is_due.then_some(injection.code).or(code);
            goes_on
        });
        code
    }
}
