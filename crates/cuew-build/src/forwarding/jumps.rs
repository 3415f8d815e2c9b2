//! The Rust that defines a library's new names. It is part of what `cuew::include_kernels!` includes.
//!
//! Each name is a jump in assembly. That needs no signature, and rustc would export a Rust function that has a
//! fixed name from every shared library. Each jump has its own section, so the linker drops those that are not used.

use std::collections::BTreeMap;

use super::bindings::Binding;

/// How a target's triple starts, and its jump.
const JUMPS: [(&str, &str); 2] = [("x86_64-", "jmp"), ("aarch64-", "b")];

/// What a triple contains, and how a function starts there. The definitions are weak, as two crates of one
/// package may both include them.
const HEADS: [(&str, &str); 2] = [
    (
        "-linux-",
        ".pushsection .text.NAME,\"ax\",%progbits\n.weak NAME\n.hidden NAME\n.type NAME,%function",
    ),
    ("-windows-", ".pushsection .text,\"xr\",discard,NAME\n.globl NAME"),
];

#[derive(Clone, Copy)]
pub(super) struct Platform {
    jump: &'static str,
    head: &'static str,
}

impl Platform {
    /// `None` where cuew loads no library.
    pub fn of(triple: &str) -> Option<Self> {
        let (_, jump) = JUMPS.iter().find(|(start, _)| triple.starts_with(start))?;
        let (_, head) = HEADS.iter().find(|(part, _)| triple.contains(part))?;
        Some(Self { jump, head })
    }
}

/// `calls` has each new name, and its binding.
pub(super) fn text<'a>(
    Platform { jump, head }: Platform,
    build: &str,
    calls: impl Iterator<Item = &'a (String, Binding)>,
) -> String {
    let mut modules = BTreeMap::<_, (_, String)>::new();
    for (name, Binding { module, function, .. }) in calls {
        let code =
            format!("{head}\n.balign 4\nNAME:\n{jump} {{}}\n.popsection").replace("NAME", name);
        modules.entry(module).or_insert((function, String::new())).1 +=
            &format!("    ::core::arch::global_asm!({code:?}, sym library::{function});\n");
    }
    let item = |(module, (function, jumps)): (&&str, (_, String))| {
        let package = module.split("::").next().unwrap_or(module);
        let path = match package {
            // The crate may know it by another name.
            "cuew" => format!("super::__cuew::{module}"),
            _ => format!("::{module}"),
        };
        let (name, package) = (module.replace("::", "_"), package.replace('_', "-"));
        // rustc prints the line of an import that fails, with its comment.
        format!(
            "
#[allow(deprecated, unsafe_code)]
mod __calls_of_{name} {{
    use {path} as library; // `{build}` calls {function}: add {package} to [dependencies].
{jumps}}}
"
        )
    };
    modules.into_iter().map(item).collect()
}
