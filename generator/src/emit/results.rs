//! Emits the error table.

use super::source::Source;
use crate::plan::{Plan, Status};

pub fn emit(out: &mut Source, plan: &Plan, status: &Status) {
    let (description, codes) = (&plan.description, plan.own_statuses());
    if codes.is_empty() {
        return;
    }
    let core = description.core.as_ref();
    let error = core.map_or("::cuew::library::Error", |core| &core.error);
    let describe = core.and_then(|core| core.describe.clone());
    let describe = describe.unwrap_or_else(|| format!("cuew_{}_error_string", description.name));
    out.block("::cuew::__library::statuses! {", "}\n", |out| {
        out.line(format!("{}, {describe}, {error};", plan.api.primary_names()(&status.tag)));
        for code in codes {
            let words = plan.describe(code);
            out.line(match description.advice.get(code) {
                Some(advice) => format!("{code}: {words:?}\n    => {advice:?},"),
                None => format!("{code}: {words:?},"),
            });
        }
    });
    if let Some((carrier, field)) = &status.carrier {
        out.line(format!(
            "impl {carrier} {{
    /// `Ok` for success, else an error for `{field}` that remembers the place of this call.
    #[inline]
    #[track_caller]
    pub fn result(self) -> Result<(), {error}> {{
        self.{field}.result()
    }}

    #[doc(hidden)]
    #[inline]
    pub fn __is_failure(self) -> bool {{
        self.{field}.__is_failure()
    }}
}}
"
        ));
    }
}
