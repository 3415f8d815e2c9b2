//! Emits the error table.

use super::Source;
use crate::Library;
use crate::model::Api;
use crate::rules::results;

pub fn emit(out: &mut Source, api: &Api) {
    out.block("::cuew::__bindings::results! {", "}\n", |out| {
        out.line(match api.library() {
            Library::Driver => "CUresult, cuew_error_string, check -> Error;",
            Library::Nvrtc => "nvrtcResult, cuew_nvrtc_error_string, check_nvrtc -> NvrtcError;",
        });
        for code in api.result_codes() {
            let wording = results::find(api.library(), code);
            let description = wording
                .map_or_else(|| results::spell_out(code), |known| known.description.to_owned());
            out.line(match wording.and_then(|known| known.advice) {
                Some(advice) => format!("{code}: {description:?}\n    => {advice:?},"),
                None => format!("{code}: {description:?},"),
            });
        }
    });
}
