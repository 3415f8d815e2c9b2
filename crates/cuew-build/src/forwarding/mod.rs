//! Sends a static library's calls of the driver, cuBLAS and the rest through cuew's bindings.
//!
//! Each object's reference to such an export gets a name that only this library uses. The crate defines that name,
//! hidden, as a jump to the binding. So nothing in the program has an export's name: other code may link the real
//! library, and a shared library exports nothing. The objects are read after they are compiled, when the headers'
//! macros have already picked each export's version.

// From the bottom up.
mod bindings;
mod jumps;
mod symbols;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use cuew_toolchain::Version;

use crate::cargo::Cargo;
use crate::error::{Error, Result};
use crate::project::Project;
use bindings::Binding;
use jumps::Platform;
use symbols::Symbols;

/// Changes the objects, and gives the Rust that defines their new names. `toolkit` is that of their headers.
pub(crate) fn redirect(
    objects: &[PathBuf],
    toolkit: Option<Version>,
    project: &Project,
    cargo: &Cargo,
) -> Result<String> {
    let platform = Platform::of(cargo.target())
        .filter(|_| project.settings.forwards_calls() && !objects.is_empty());
    let Some(platform) = platform else { return Ok(String::new()) };
    let read = |path: &PathBuf| fs::read(path).map_err(Error::io("read", path));
    let (mut wanted, mut defined) = (Vec::new(), BTreeSet::new());
    for path in objects {
        let Symbols { undefined, own } = symbols::read(&read(path)?).unwrap_or_default();
        wanted.push(undefined);
        defined.extend(own);
    }
    // The library may have a function of its own by such a name.
    let open = wanted.iter().flatten().filter(|symbol| !defined.contains(*symbol));
    let mut calls = BTreeMap::new();
    for (symbol, binding) in bindings::find(open.map(String::as_str)) {
        match binding.is_meant_by(toolkit) {
            true => _ = calls.insert(symbol, (new_name(symbol, &project.name, cargo), binding)),
            false => cargo.warn(left_alone(symbol, &binding, &project.name)),
        }
    }

    for (path, wanted) in objects.iter().zip(&wanted) {
        if wanted.iter().any(|symbol| calls.contains_key(&**symbol)) {
            let renamed = symbols::rename(read(path)?, |symbol| Some(&*calls.get(symbol)?.0));
            let renamed =
                renamed.ok_or_else(|| std::io::Error::other("it is damaged or too large"));
            renamed.and_then(|it| fs::write(path, it)).map_err(Error::io("change", path))?;
        }
    }
    Ok(jumps::text(platform, &project.name, calls.values()))
}

/// It is what the linker reports if the crate lacks the definitions, so it says what to add.
fn new_name(symbol: &str, build: &str, cargo: &Cargo) -> String {
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(|name| cargo.provided(name));
    let tag = blake3::hash(format!("{package:?} {build}").as_bytes()).to_hex();
    let build = build.replace('-', "_");
    format!("cuew_{}_{symbol}__needs_include_kernels_of_{build}", &tag[..8])
}

fn left_alone(symbol: &str, binding: &Binding, build: &str) -> String {
    format!(
        "`{build}` calls {symbol}, which means something else in the headers of older releases, so cuew leaves \
         that call to the linker; call `{}::{}` from Rust, or link the library",
        binding.module, binding.function
    )
}
