//! What nvcc gives a source and NVRTC does not. Each is added only once an error has asked for it, since
//! it could hide a header of the caller's or clash with a source that was written for NVRTC.

use std::iter::repeat;

use super::program::Program;
use crate::headers::{self, IMPLICIT, Rivals, STANDARD};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Supplies {
    /// Whether the headers of C and C++ are there.
    pub has_headers: bool,
    pub options: Vec<String>,
    rivals: Rivals,
}

impl Supplies {
    /// These, and whatever may cure the errors in `log`.
    pub fn after(&self, log: &str) -> Self {
        let undefined = Vec::from_iter(undefined_in(log));
        let is_asked_for = |start: &&str| undefined.iter().any(|name| name.starts_with(start));
        let implicit = IMPLICIT.iter().filter(|(_, starts)| starts.iter().any(is_asked_for));
        let mut options = Vec::from_iter(implicit.map(|(name, _)| format!("--pre-include={name}")));
        let needs_headers =
            !options.is_empty() || headers::missing_in(log).is_some_and(headers::is_standard);
        // Such as a `constexpr` helper that is meant for both sides.
        if log.contains("without execution space annotations") {
            options.push("--device-as-default-execution-space".to_owned());
        }
        options.retain(|option| !self.options.contains(option));
        Self {
            has_headers: self.has_headers || needs_headers,
            options: [self.options.clone(), options].concat(),
            rivals: if self.has_headers { self.rivals.after(log) } else { Rivals::default() },
        }
    }

    pub fn added_to(&self, program: &Program) -> Program {
        let all = STANDARD.iter().flat_map(|(names, text)| names.iter().zip(repeat(text)));
        let lacking = all.filter(|(name, _)| {
            self.has_headers && program.headers.iter().all(|(own, _)| own != *name)
        });
        let program =
            lacking.fold(program.clone(), |program, (name, text)| program.header(*name, *text));
        let program = self.rivals.headers().fold(program, |it, (name, text)| it.header(name, text));
        self.options.iter().fold(program, Program::option)
    }
}

/// The names that the errors call undefined, and `std` if that lacks one.
fn undefined_in(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter_map(|line| match line.split_once(": error")?.1 {
        error if error.contains("namespace \"std\" has no member") => Some("std"),
        error => Some(error.split_once("identifier \"")?.1.split_once("\" is undefined")?.0),
    })
}
