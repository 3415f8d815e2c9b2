//! The C++ compiler for the CPU, which the `cc` crate knows best.

use super::identity::Identity;
use crate::cargo::Cargo;
use crate::command::Command;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::project::Project;

#[derive(Debug)]
pub(crate) struct Cpp {
    /// With the flags that `cc` gives it.
    pub compiler: Command,
    pub family: Family,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    /// gcc and clang.
    Unix,
    Msvc,
    ClangCl,
}

pub(crate) fn ask(project: &Project, cargo: &Cargo) -> Result<(Cpp, Identity)> {
    let mut cc = configured(project);
    cc.std(project.settings.cpp_std());
    if let Some(path) = &project.settings.compiler {
        cc.compiler(cargo.tool("`compiler`", path)?.path());
    }
    let tool = cc.try_get_compiler().map_err(from_cc)?;
    let Some(program) = cargo.search(|it| it.named_tool(tool.path())) else {
        let path = tool.path().display();
        refuse!(Unavailable, "no C++ compiler {path} found; install it, or set CXX");
    };
    let family = match (tool.is_like_msvc(), tool.is_like_clang_cl()) {
        (false, _) => Family::Unix,
        (true, false) => Family::Msvc,
        (true, true) => Family::ClangCl,
    };
    let whole = tool.to_command();
    let bare = Command::new(whole.get_program()).args(whole.get_args());
    let compiler = whole
        .get_envs()
        .fold(bare, |it, (name, value)| it.variable(name, value.unwrap_or_default()));

    let words: Vec<_> = compiler.words().chain(project.flags.given.iter().cloned()).collect();
    // Only GNU's linkers read gcc's form for link-time optimisation, and rustc may use another.
    let has_lto = tool.is_like_gnu() && words.iter().any(|word| word.starts_with("-flto"));
    let compiler = compiler.args(has_lto.then_some("-ffat-lto-objects"));
    // cc may tune for this machine on rustc's word.
    let mut identity = Identity { is_tuned: true, ..Identity::new(project, &[], cargo) };
    identity.add_flags(words.iter().map(String::as_str), project);
    identity.add_cpp_compiler(program.path(), &words, project);
    Ok((Cpp { compiler, family }, identity))
}

/// It tells cargo of the variables that it reads.
pub(crate) fn cc(project: &Project) -> cc::Build {
    let mut cc = cc::Build::new();
    cc.cpp(true).warnings(false).cargo_metadata(!project.settings.silent).cargo_warnings(false);
    cc.out_dir(&project.paths.work);
    cc
}

/// The same, with the script's word on optimising and debugging.
pub(super) fn configured(project: &Project) -> cc::Build {
    let mut cc = cc(project);
    if let Some(level) = project.settings.opt_level {
        cc.opt_level(level);
    }
    if let Some(debug) = project.settings.host_debug {
        cc.debug(debug);
    }
    cc
}

pub(crate) fn from_cc(error: cc::Error) -> Error {
    Error::new(ErrorKind::Toolchain, error)
}
