//! Answers cuew's loader: which libraries and exports the machine has, and where each is.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::LazyLock;

use cuew::library::Api;
use cuew::{Driver, Rejection, Version};
use cuew_loader::stand_in::{Explanation, StandIn};

use crate::code::images;
use crate::export::{Library, Row};
use crate::libraries::{FEATURES, LIBRARIES};
use crate::process::{self, CALLED, Function, Needs};

struct Export {
    library: &'static str,
    since: Option<Version>,
    function: Function,
    address: *const c_void,
}

// SAFETY: the address is a function's.
unsafe impl Send for Export {}
// SAFETY: likewise.
unsafe impl Sync for Export {}

/// Every export of each modelled library, by its name.
static EXPORTS: LazyLock<HashMap<&'static str, Export>> = LazyLock::new(|| {
    let mut exports = HashMap::with_capacity(1024);
    LIBRARIES.iter().for_each(|library| add(&mut exports, library));
    exports
});

fn add(exports: &mut HashMap<&'static str, Export>, library: &Library) {
    let rows = library.rows.iter().copied().flatten();
    let rows: HashMap<_, _> = rows.map(|row| (row.name, row)).collect();
    let mut twins = Vec::new();
    for binding in (library.functions)() {
        let export = exports.entry(binding.export()).or_insert_with(|| Export {
            library: library.name,
            since: binding.since(),
            function: Function {
                name: plain(binding.export()),
                export: binding.export(),
                ..Function::UNKNOWN
            },
            address: library.lacks_model,
        });
        if let Some(&&Row { name, address, needs, releases }) = rows.get(binding.name()) {
            let needs = if library.name == Driver::NAME { needs } else { Needs::Nothing };
            export.function = Function { name: plain(name), needs, releases, ..export.function };
            export.address = address;
        }
        let name = binding.export();
        twins.extend(name.strip_suffix("_ptsz").or(name.strip_suffix("_ptds")).zip(Some(name)));
    }
    // A per-thread export has the model of the one that it is named for.
    for (shared, twin) in twins {
        let model = exports.get(shared).map(|it| (it.function, it.address));
        if let (Some((function, address)), Some(export)) = (model, exports.get_mut(twin)) {
            export.function = Function { export: twin, is_per_thread: true, ..function };
            export.address = address;
        }
    }
}

/// Without `_v2` or `_ptsz`.
fn plain(name: &str) -> &str {
    name.split_once('_').map_or(name, |(plain, _)| plain)
}

/// The name that the calls of a library's function are logged by, given any of its names.
pub(crate) fn logged_name(library: &str, name: &str) -> Option<&'static str> {
    let libraries = LIBRARIES.iter().filter(|known| known.status == library);
    let binding = libraries
        .flat_map(|known| (known.functions)())
        .find(|binding| binding.name().eq_ignore_ascii_case(name))?;
    Some(EXPORTS.get(binding.export())?.function.name)
}

pub(crate) struct Catalogue;

// SAFETY: `Row::new` holds each model to its export's prototype, and `lacks_model` says why it can
// stand for any. None reads or writes more than the manual has the caller provide.
unsafe impl StandIn for Catalogue {
    fn version(&self, library: &str) -> Result<Version, Rejection> {
        let why = match process::with_versions(|versions| versions.get(library).copied()) {
            Some(Some(version)) => return Ok(version),
            Some(None) if LIBRARIES.iter().any(|known| known.name == library) => {
                return Err(Rejection::Absent);
            }
            Some(None) => match FEATURES.iter().find(|(known, _)| *known == library) {
                Some((_, feature)) => {
                    &format!("models that library only with its feature `{feature}`")
                }
                None => "does not model that library",
            },
            None => "no test has a machine installed now",
        };
        Err(Rejection::WouldNotLoad(format!("cuew-mock serves this process, and {why}")))
    }

    fn look_up(&self, library: &str, version: Version, export: &str) -> Option<NonNull<c_void>> {
        let export =
            EXPORTS.get(export).filter(|it| it.library == library && it.since <= Some(version))?;
        CALLED.set(export.function);
        NonNull::new(export.address.cast_mut())
    }

    fn note_kin(&self, images: &[&'static [u8]]) {
        images::note_kin(images);
    }

    fn reason(&self, library: &str, code: u32) -> Option<Explanation> {
        process::take_reason(library, code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_model_serves_an_export_and_its_per_thread_twin() {
        for row in LIBRARIES.iter().flat_map(|library| library.rows.concat()) {
            assert!(EXPORTS.values().any(|export| export.address == row.address), "{}", row.name);
        }
        for (name, export) in EXPORTS.iter().filter(|(name, _)| name.contains("_pt")) {
            let shared = &EXPORTS[&name[..name.len() - "_ptsz".len()]];
            assert_eq!(export.address, shared.address, "{name}");
        }
    }
}
