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
            let description = results::describe(api.library(), code);
            out.line(match results::find(api.library(), code).and_then(|known| known.advice) {
                Some(advice) => format!("{code}: {description:?}\n    => {advice:?},"),
                None => format!("{code}: {description:?},"),
            });
        }
    });
}
