//! Adds the functions: their aliases, first versions, manual sections and deprecation marks.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Api, Function, Signature};
use crate::parse::Survey;

pub const PER_THREAD_SUFFIXES: [&str; 2] = ["_ptds", "_ptsz"];

/// A name taken apart: `cuMemcpyHtoD_v2_ptds` is `cuMemcpyHtoD`, 2 and `_ptds`.
struct Parts<'a> {
    base: &'a str,
    number: u32,
    stream: &'a str,
}

impl<'a> Parts<'a> {
    fn of(name: &'a str) -> Self {
        let plain = PER_THREAD_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix));
        let (plain, stream) = name.split_at(plain.unwrap_or(name).len());
        let versioned = plain.rsplit_once("_v").and_then(|(base, n)| Some((base, n.parse().ok()?)));
        let (base, number) = versioned.unwrap_or((plain, 1));
        Self { base, number, stream }
    }
}

/// An export's name without its version and stream suffixes.
pub fn base_name(export: &str) -> &str {
    Parts::of(export).base
}

/// Returns a line for each symbol that it could not bind.
pub fn add(
    api: &mut Api,
    survey: &Survey,
    mut prototypes: IndexMap<String, Signature>,
) -> Vec<String> {
    let library = api.library();
    prototypes
        .retain(|_, signature| signature.result.as_ref().is_some_and(|ty| library.can_return(ty)));
    api.aliases = (survey.macros.iter())
        .filter(|(name, to)| **name != to.expansion && prototypes.contains_key(&to.expansion))
        .map(|(name, to)| (name.clone(), to.expansion.clone()))
        .collect();

    let since = first_versions(prototypes.keys(), &survey.versioned_typedefs);
    let public = |name: &str| survey.public_functions.get(name);
    for (export, signature) in &prototypes {
        let Parts { base, stream, .. } = Parts::of(export);
        let itself = public(&export[..export.len() - stream.len()]);
        // A superseded form is documented, if anywhere, with its successor.
        let documented = itself.or_else(|| public(api.aliases.get(base).map_or(base, |to| to)));
        let function = Function {
            signature: signature.clone(),
            since: since.get(export.as_str()).copied(),
            section: documented.and_then(|function| function.section.clone()),
            deprecated: itself.is_some_and(|function| function.deprecated),
        };
        api.functions.insert(export.clone(), function);
    }

    let unbound = survey.symbols.iter().filter(|name| !api.functions.contains_key(*name));
    unbound
        .map(|name| format!("{name} is no export that returns {}", library.result_type()))
        .collect()
}

/// NVIDIA numbers exports `_v2`, `_v3` and their typedefs `_v3020`, `_v11040`. Within one family
/// both count up, so where there are as many of each, they pair off in order.
fn first_versions<'a>(
    exports: impl Iterator<Item = &'a String>,
    typedefs: &'a [String],
) -> HashMap<&'a str, u32> {
    let mut families = HashMap::<_, (Vec<_>, Vec<_>)>::new();
    for export in exports {
        let Parts { base, number, stream } = Parts::of(export);
        families.entry((base, stream)).or_default().0.push((number, export.as_str()));
    }
    for typedef in typedefs {
        let Parts { base, number, stream } = Parts::of(typedef.trim_start_matches("PFN_"));
        families.entry((base, stream)).or_default().1.push(number);
    }
    let mut since = HashMap::new();
    for (mut exports, mut versions) in families.into_values() {
        exports.sort_unstable();
        versions.sort_unstable();
        versions.dedup();
        if exports.len() == versions.len() {
            since.extend(exports.into_iter().map(|(_, export)| export).zip(versions));
        }
    }
    since
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_by_number_within_a_family_and_never_guesses() {
        let exports = ["cuA_v2", "cuA", "cuA_v2_ptsz", "cuB", "cuB_v2"].map(String::from);
        let typedefs = ["PFN_cuA_v11040", "PFN_cuA_v3020", "PFN_cuA_v7000_ptsz", "PFN_cuB_v2000"]
            .map(String::from);
        assert_eq!(
            first_versions(exports.iter(), &typedefs),
            HashMap::from([("cuA", 3020), ("cuA_v2", 11040), ("cuA_v2_ptsz", 7000)]),
        );
    }
}
