//! Emits what a function returns when it cannot be called.

use super::source::Source;
use crate::plan::{Plan, Status};

pub fn emit(out: &mut Source, plan: &Plan, status: &Status) {
    let Status { tag, unavailable, unsupported, carrier, .. } = status;
    let code = |(name, value): &(String, i64)| match plan.api.enumerator(name) {
        Some(_) => name.clone(),
        None => format!("{tag}({value})"),
    };
    let text = format!("{} is not loaded\0", plan.description.title().replace('\0', ""));
    out.line(format!(
        "use super::cuew_types::*;
use ::cuew::__library::Unserved;

#[inline]
pub fn status(call: Unserved) -> {tag} {{
    if call.has_library() {{ {} }} else {{ {} }}
}}

#[inline]
pub fn text(_: Unserved) -> *const core::ffi::c_char {{
    {text:?}.as_ptr().cast()
}}

#[inline]
pub fn zero<T>(_: Unserved) -> T {{
    // SAFETY: it is asked only for C's types, and zero is a value of each.
    unsafe {{ core::mem::zeroed() }}
}}",
        code(unsupported),
        code(unavailable),
    ));
    if let Some((carrier, field)) = carrier {
        out.line(format!(
            "
#[inline]
pub fn carried(call: Unserved) -> {carrier} {{
    let mut result = {carrier}::default();
    result.{field} = status(call);
    result
}}"
        ));
    }
}
