//! The rules by which a call takes another way than straight to its export.

use serde::Deserialize;

use super::names::{Glob, Release};
use crate::model::{Api, Parts};

/// An older export that stands in where the library lacks the one that a plain name means.
/// Those of one name are tried in order.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fallback {
    pub name: String,
    /// The rule is for headers in which `name` means this export, by default its `_v2`.
    target: Option<String>,
    /// The export that stands in, by default the unsuffixed one.
    older: Option<String>,
    /// When it can and what differs, for the function's docs.
    pub terms: String,
    /// The names under which `when` and `call` know the parameters, if not the header's.
    params: Option<String>,
    /// The same condition in Rust. It must leave no argument unheeded.
    pub when: Option<String>,
    /// The call in Rust, with `older` for the function. By default it passes all arguments on.
    pub call: Option<String>,
}

impl Fallback {
    pub fn target(&self) -> String {
        self.target.clone().unwrap_or_else(|| format!("{}_v2", self.name))
    }

    pub fn older(&self) -> &str {
        self.older.as_deref().unwrap_or(&self.name)
    }

    pub fn params(&self) -> Option<Vec<&str>> {
        Some(self.params.as_deref()?.split(',').map(str::trim).collect())
    }

    pub fn applies_to(&self, api: &Api) -> bool {
        let target = self.target();
        let prototype = |export: &str| Some(api.resolve_all(&api.functions.get(export)?.signature));
        let (Some(new), Some(old)) = (prototype(&target), prototype(self.older())) else {
            return false;
        };
        api.aliases.get(&self.name) == Some(&target)
            && self.params().is_none_or(|params| params.len() == new.params.len())
            && (self.call.is_some() || new == old)
    }

    /// Whether it can stand in with no code in between.
    pub fn is_drop_in(&self) -> bool {
        self.when.is_none() && self.call.is_none()
    }
}

/// What to do where a release of the library differs from the bindings.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DifferenceRule {
    /// The functions, records and constants whose differences it covers.
    pub about: Vec<Glob>,
    /// For the function's docs and for the error of a refused call.
    pub reason: String,
    pub action: Action,
    /// The functions that it acts on besides those whose prototypes reach the difference. No
    /// prototype reaches a macro.
    #[serde(default)]
    pub functions: Vec<String>,
    /// Recorded releases that are known to be the first without the difference. It then holds in every
    /// version from the recorded release before.
    #[serde(default)]
    pub lasts_until: Vec<Release>,
    /// The export to call, if another. A `*` is the function's name without its `_vN`. A per-thread
    /// function calls the per-thread form.
    pub export: Option<String>,
    /// As for a fallback. Where it does not hold, the call is refused.
    pub when: Option<String>,
    /// As for a fallback.
    pub call: Option<String>,
}

impl DifferenceRule {
    /// The export that it calls in place of `function`.
    pub fn export_for(&self, function: &str) -> Option<String> {
        let Parts { base, stream, .. } = Parts::of(function);
        Some(self.export.as_ref()?.replace('*', base) + stream)
    }
}

/// See [`DifferenceRule`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The call is made as it is: it does no harm, or the library itself objects.
    Allow,
    /// It is not made.
    Refuse,
    /// It is made through `export`, `when` and `call`.
    Convert,
    /// It is made with that release's values for the constants, which `call` gets from `renumbered`.
    /// A parameter that is the enum itself needs no `call`.
    Renumber,
    /// It is made with that release's layout of the struct that a parameter points to. Fields are
    /// copied by name: in if the pointer is `const`, and else out.
    Rearrange,
    /// It is made with that release's size in the first field of the struct that a parameter points to,
    /// if the fields that it lacks are zero.
    Shorten,
}
