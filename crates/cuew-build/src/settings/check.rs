//! Settings that make no sense, or none for this kind of build.

use super::data::{Kind, Output, Settings};
use crate::error::{Result, refuse};

pub(crate) fn check(settings: &Settings, name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if name.is_empty() || name.len() > 100 || !name.chars().all(is_allowed) {
        refuse!(InvalidInput, "{name:?} is no name: use 1 to 100 ASCII letters, digits, _ and -");
    }
    let (kind, output) = (settings.kind, settings.output);
    match (kind, output) {
        (Kind::Cuda, _) | (Kind::Hip | Kind::Metal, Output::Images) => {}
        (Kind::Metal, Output::Linked) | (Kind::Cpp, Output::StaticLibrary) => {}
        _ => refuse!(InvalidInput, "a {kind:?} build cannot make `Output::{output:?}`"),
    }
    if settings.launchers && (kind != Kind::Cuda || output == Output::StaticLibrary) {
        refuse!(
            InvalidInput,
            "launchers are for the CUDA images that `cuew-gpu` loads, and a {kind:?} build of \
             `Output::{output:?}` makes none"
        );
    }
    if settings.ptx_constants
        && !matches!((kind, output), (Kind::Cuda, Output::Images | Output::Ptx))
    {
        refuse!(
            InvalidInput,
            "`ptx_constants` needs the PTX of each file, and a {kind:?} build of \
             `Output::{output:?}` makes none"
        );
    }
    // The driver loads one of a fatbin's targets, so a file that some lack would be lost.
    if let (Output::Linked, [(file, _), ..]) = (output, &settings.file_arches[..]) {
        refuse!(
            InvalidInput,
            "linked files share their targets, so {} cannot have its own; \
             test __CUDA_ARCH__ in it, or compile it under another name",
            file.display()
        );
    }
    if let Some(level @ 4..) = settings.opt_level {
        refuse!(InvalidInput, "there is no optimisation level {level}: use 0 to 3");
    }
    for define in &settings.defines {
        define.check()?;
        if define.arches.is_some() && output == Output::StaticLibrary {
            refuse!(
                InvalidInput,
                "`define_for` cannot apply {} to one target of a static library, whose files are \
                 compiled for all at once; test __CUDA_ARCH__ in the source",
                define.name
            );
        }
    }
    Ok(())
}

/// The methods that were called, and that this kind of build has no use for.
pub(crate) fn without_effect(settings: &Settings) -> impl Iterator<Item = &'static str> {
    let is_cuda = settings.kind == Kind::Cuda;
    let has_targets = is_cuda || settings.kind == Kind::Hip;
    let has_machine_code = is_cuda && settings.output != Output::Ptx;
    let methods = [
        ("host_compiler", settings.host_compiler.is_some(), is_cuda),
        ("arches", !settings.arches.trim().is_empty(), has_targets),
        ("file_arches", !settings.file_arches.is_empty(), has_targets),
        ("define_for", settings.defines.iter().any(|it| it.arches.is_some()), has_targets),
        (
            "ptx_arches",
            settings.ptx_arches.as_ref().is_some_and(|it| !it.is_empty()),
            has_machine_code,
        ),
        ("no_ptx", settings.ptx_arches.as_ref().is_some_and(String::is_empty), has_machine_code),
        ("compress", settings.compress.is_some(), has_machine_code),
        ("launcher_name", !settings.launcher_names.is_empty(), settings.launchers),
        ("type_name", !settings.type_names.is_empty(), settings.launchers),
        (
            "forward_calls",
            settings.forward_calls.is_some(),
            settings.output == Output::StaticLibrary,
        ),
        (
            "skip_failing_arches",
            settings.skip_failing_arches,
            is_cuda && settings.output != Output::Linked,
        ),
        ("cache", settings.cache.is_some(), settings.kind != Kind::Cpp),
    ];
    methods.into_iter().filter(|(_, was_called, counts)| *was_called && !counts).map(|it| it.0)
}
