//! Emits the error table.

use super::Source;
use crate::model::{Api, Type};
use crate::rules::results;

pub fn emit(out: &mut Source, api: &Api) {
    let codes = api.as_enum(&Type::named("CUresult")).into_iter().flat_map(|e| e.values.keys());
    out.block("::cuew::__bindings::results! {", "}\n", |out| {
        for code in codes {
            let wording = results::find(code);
            let description = wording
                .map_or_else(|| results::spell_out(code), |known| known.description.to_owned());
            out.line(match wording.and_then(|known| known.advice) {
                Some(advice) => format!("{code}: {description:?}\n    => {advice:?},"),
                None => format!("{code}: {description:?},"),
            });
        }
    });
}
