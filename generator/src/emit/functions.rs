//! Emits the functions, their aliases, the `per_thread` module and the table of them all.

use cuew_toolchain::Version;

use super::{MANUAL, Source};
use crate::model::{Api, Function, Signature, base_name};
use crate::rules::fallbacks::{PER_THREAD_WRAPPERS, RULES, Rule};

pub const PER_THREAD_DOCS: &str = "\
/// The API as C sees it under `CUDA_API_PER_THREAD_DEFAULT_STREAM`: a null stream means this
/// thread's own default stream. Every type, constant and function is here; the functions listed
/// are those that differ.";

/// Which stream a null handle stands for.
#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Legacy,
    PerThread,
}

impl Stream {
    fn export<'a>(self, api: &'a Api, export: &'a str) -> &'a str {
        api.per_thread_twin(export).filter(|_| self == Self::PerThread).unwrap_or(export)
    }
}

/// One Rust name for a function.
struct Name<'a> {
    name: String,
    /// What it calls with the legacy default stream.
    export: &'a str,
    rule: Option<&'static Rule>,
    is_alias: bool,
}

/// Every Rust name: each export's own, then the plain names.
fn names(api: &Api) -> impl Iterator<Item = Name<'_>> {
    let exact = api.functions.keys().map(|export| (api.exact_name(export), export, false));
    let plain = api.aliases.iter().map(|(name, export)| (name.clone(), export, true));
    exact.chain(plain).map(|(name, export, is_alias)| {
        let rule = RULES.iter().find(|rule| rule.name == name && rule.applies_to(api));
        Name { name, export, rule, is_alias }
    })
}

fn differs_per_thread(api: &Api, name: &Name) -> bool {
    api.per_thread_twin(name.export).is_some() || PER_THREAD_WRAPPERS.contains(&name.export)
}

pub fn emit(out: &mut Source, api: &Api) {
    out.line("use super::cuew_types::*;\nuse ::cuew::__bindings::driver_fn;\nuse core::ffi::*;\n");
    for name in names(api) {
        if name.is_alias && name.rule.is_none() {
            emit_alias(out, &format!("self::{}", api.exact_name(name.export)), &name.name);
        } else {
            emit_function(out, api, &name, Stream::Legacy);
        }
    }
}

pub fn emit_per_thread(out: &mut Source, api: &Api) {
    out.line("#[doc(no_inline)]\npub use super::{cuew_functions::*, cuew_types::*};");
    out.line("use ::cuew::__bindings::driver_fn;\nuse core::ffi::*;\n");
    for name in names(api).filter(|name| differs_per_thread(api, name)) {
        match api.per_thread_twin(name.export) {
            None => emit_flag_wrapper(out, api, &name),
            Some(_) if name.rule.is_some() => emit_function(out, api, &name, Stream::PerThread),
            Some(twin) => emit_alias(out, &format!("super::{twin}"), &name.name),
        }
    }
}

pub fn emit_table(out: &mut Source, api: &Api) {
    out.block("::cuew::__bindings::functions! {", "}", |out| {
        for (stream, module) in [(Stream::Legacy, ""), (Stream::PerThread, "per_thread::")] {
            for name in names(api) {
                if stream == Stream::PerThread && !differs_per_thread(api, &name) {
                    continue;
                }
                let export = stream.export(api, name.export);
                let mut row = format!("\"{module}{}\" {}", name.name, binding(api, export));
                for older in name.rule.iter().flat_map(|rule| rule.older) {
                    row += &format!(" else \"{}\"", stream.export(api, older.export));
                }
                out.line(row + ",");
            }
        }
    });
}

/// `= "export" since 3020`, with 0 for an unknown version.
fn binding(api: &Api, export: &str) -> String {
    format!("= \"{export}\" since {}", api.functions[export].since.unwrap_or(0))
}

fn emit_alias(out: &mut Source, path: &str, name: &str) {
    out.line(format!("#[doc(inline)]\npub use {path} as {name};"));
}

fn emit_function(out: &mut Source, api: &Api, name: &Name, stream: Stream) {
    let export = stream.export(api, name.export);
    let function = &api.functions[export];
    let declaration = |signature: &Signature| {
        format!("fn {}({}) {}", name.name, signature.param_list(), binding(api, export))
    };
    out.block("driver_fn! {", "}", |out| {
        out.line(summary(export, function));
        let Some(rule) = name.rule else {
            if let Some(plain) = successor(api, name.export) {
                out.line(format!("/// An older form of [`{plain}`]."));
            }
            emit_deprecation(out, function);
            return out.line(declaration(&function.signature) + ";");
        };

        out.line("///\n/// On a driver without that export, it calls");
        for older in rule.older {
            out.line(format!("/// - `{}` {}.", stream.export(api, older.export), older.terms));
        }
        out.line(
            "///\n/// Where none can serve, it returns `CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER`.",
        );
        emit_deprecation(out, function);
        let mut signature = function.signature.clone();
        for ((param, _), known_as) in signature.params.iter_mut().zip(rule.params.split(", ")) {
            known_as.clone_into(param);
        }
        out.line(declaration(&signature) + ";");
        for older in rule.older {
            let export = stream.export(api, older.export);
            let condition = older.when.map(|when| format!(" if {when}")).unwrap_or_default();
            let call = older.call.replace("older(", &format!("{}(", api.exact_name(export)));
            out.block(format!("else \"{export}\"{condition} => {{"), "}", |out| out.line(call));
        }
    });
}

/// The plain name to use instead of `export`, where that stands for a later form.
fn successor<'a>(api: &Api, export: &'a str) -> Option<&'a str> {
    let plain = base_name(export);
    let current = api.aliases.get(plain)?;
    let is_later = base_name(current) != plain || export < current.as_str();
    let is_twin_of_earlier = export.strip_prefix(plain).is_some_and(|rest| rest.starts_with("_pt"));
    (is_later || is_twin_of_earlier).then_some(plain)
}

fn summary(export: &str, function: &Function) -> String {
    let since = function.since.map(|number| format!(", since CUDA {}", Version::from_cuda(number)));
    // Doxygen doubles the underscores of a group's name.
    let page = function.section.as_ref().map(|id| format!("group__{}.html", id.replace('_', "__")));
    let (since, page) = (since.unwrap_or_default(), page.unwrap_or_default());
    format!("/// Calls `{export}`{since}. [Manual]({MANUAL}/{page})")
}

pub fn emit_deprecation(out: &mut Source, function: &Function) {
    if function.deprecated {
        out.line("#[deprecated = \"NVIDIA's headers mark it so\"]");
    }
}

/// See [`PER_THREAD_WRAPPERS`].
fn emit_flag_wrapper(out: &mut Source, api: &Api, Name { name, export, .. }: &Name) {
    let function = &api.functions[*export];
    let args: Vec<_> = function.signature.params.iter().map(|(name, _)| name.as_str()).collect();
    out.line(summary(export, function));
    out.line(format!(
        "///
/// Unless `flags` choose a stream, it asks for the per-thread form of `symbol`.
///
/// # Safety
/// As for [`super::{name}`].
#[inline]
pub unsafe extern \"system\" fn {name}({params}) -> CUresult {{
    let per_thread = u64::from(CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM.0);
    let either = per_thread | u64::from(CU_GET_PROC_ADDRESS_LEGACY_STREAM.0);
    let flags = if flags & either == 0 {{ flags | per_thread }} else {{ flags }};
    // SAFETY: the caller's duties are the same.
    unsafe {{ super::{name}({args}) }}
}}",
        params = function.signature.param_list(),
        args = args.join(", "),
    ));
}
