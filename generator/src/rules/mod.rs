//! What the headers do not say, as data with reasons.

pub mod fallbacks;
pub mod names;
pub mod results;

use crate::Library;
use crate::model::Api;

/// Compares the rules with the pinned headers, and returns a line for each entry that matches
/// nothing and each declaration that lacks one.
pub fn audit(api: &Api) -> Vec<String> {
    let library = api.library();
    let worded = results::all(library).iter().map(|wording| wording.constant(library));
    let unused = worded.filter(|name| api.result_codes().all(|code| code != name));
    let unworded = api.result_codes().filter(|code| results::find(library, code).is_none());
    (unused.map(|name| format!("no result {name}")))
        .chain(unworded.map(|name| format!("{name} has no description")))
        .chain(if library == Library::Driver { audit_driver(api) } else { Vec::new() })
        .collect()
}

fn audit_driver(api: &Api) -> Vec<String> {
    let mut findings = Vec::new();
    let mut require = |holds: bool, finding: String| findings.extend((!holds).then_some(finding));

    for (tag, reason) in names::FLAG_ENUMS {
        require(api.enums.contains_key(tag), format!("no enum {tag} ({reason})"));
    }
    for (tag, reason) in names::PUBLIC_RESERVED {
        require(api.records.contains_key(tag), format!("no record {tag} ({reason})"));
    }
    for (name, _) in names::FOREIGN_TYPES {
        let found = api.spelling.borrowed.contains_key(name) || api.typedefs.contains_key(name);
        require(found, format!("no type {name} to spell in C"));
    }
    for (tag, guard) in names::SHARED_TAGS {
        require(api.records.contains_key(tag), format!("no record {tag} (under {guard})"));
    }
    for (name, reason) in names::FOLLOWERS {
        let is_enumerator = api.enums.values().any(|item| item.values.contains_key(name));
        let found = is_enumerator || api.constants.contains_key(name);
        require(found, format!("no constant {name} ({reason})"));
    }
    for rule in fallbacks::RULES {
        require(rule.applies_to(api), format!("the fallback of {} matches nothing", rule.name));
    }
    for wrapper in fallbacks::PER_THREAD_WRAPPERS {
        require(api.functions.contains_key(wrapper), format!("no function {wrapper} to wrap"));
    }
    for (export, function) in &api.functions {
        require(function.since.is_some(), format!("{export} has no first version"));
    }
    findings
}
