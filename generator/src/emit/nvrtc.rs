//! Emits NVRTC's functions, which have no aliases, versions or fallbacks.

use super::Source;
use super::functions::emit_deprecation;
use crate::model::{Api, Type};

const MANUAL: &str = "https://docs.nvidia.com/cuda/nvrtc/";

pub fn emit(out: &mut Source, api: &Api) {
    out.line("use super::cuew_types::*;\nuse ::cuew::__bindings::nvrtc_fn;\nuse core::ffi::*;\n");
    for (name, function) in &api.functions {
        let otherwise = match function.signature.result {
            Some(Type::Pointer { .. }) => r#"b"NVRTC is not loaded\0".as_ptr().cast()"#,
            _ => "NVRTC_ERROR_INTERNAL_ERROR",
        };
        out.block("nvrtc_fn! {", "}", |out| {
            out.line(format!("/// Calls `{name}`. [Manual]({MANUAL})"));
            emit_deprecation(out, function);
            let signature = function.signature.to_string();
            out.line(format!(
                "{} = {otherwise};",
                signature.replacen("fn", &format!("fn {name}"), 1)
            ));
        });
    }
}
