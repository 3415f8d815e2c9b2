//! C++ for the CPU, and static libraries: the parts that the `cc` crate knows best.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::Toolchain;
use crate::depfile::Dialect;
use crate::job::{self, DEPFILE};
use crate::output::Built;
use crate::session::Session;
use crate::{Error, ErrorKind, Result, clang};

pub(crate) fn build(session: &Session) -> Result<Built> {
    let Session { settings, cargo, .. } = session;
    let mut cc = cc(session);
    cc.std(settings.cpp_std()).warnings(false);
    if let Some(level) = settings.opt_level {
        cc.opt_level(level);
    }
    if settings.debug {
        cc.debug(true);
    }
    if let Some(path) = &settings.compiler {
        cc.compiler(cargo.tool("`compiler`", path)?.path());
    }
    let compiler = cc.try_get_compiler().map_err(from_cc)?;
    let Some(program) = cargo.environment(["PATH"]).named_tool(compiler.path()) else {
        let path = compiler.path().display();
        crate::error::refuse!(Unavailable, "no C++ compiler {path} found; install it, or set CXX");
    };

    let (mut jobs, mut objects) = (Vec::new(), Vec::new());
    for source in &session.sources {
        let is_msvc = compiler.is_like_msvc() && !compiler.is_like_clang_cl();
        let mut job =
            session.job(source, None, if is_msvc { Dialect::Msvc } else { Dialect::Make });
        let (mut command, object) = (compiler.to_command(), format!("{}.o", source.id));
        clang::add_settings(&mut command, session, None);
        if compiler.is_like_msvc() {
            let depfile = job.file(DEPFILE);
            command.args(match is_msvc {
                true => ["-sourceDependencies".to_owned(), depfile],
                false => ["-clang:-MD".to_owned(), format!("-clang:-MF{depfile}")],
            });
            command.args([
                "-EHsc",
                "-TP",
                "-c",
                &source.path,
                &format!("-Fo{}", job.file(&object)),
            ]);
            job.run(command, &object);
        } else {
            clang::add_source(&mut command, "c++", &job);
            job.run_to(command, &object);
        }
        objects.push(job.keep(&object));
        jobs.push(job);
    }
    let mut toolchain = Toolchain { facts: session.values(&[]), files: Vec::new() };
    identify(program.path(), &mut toolchain);
    session.run(jobs, &toolchain)?;
    Ok(Built { library: Some(archive(session, &objects)?), ..Built::default() })
}

/// It tells cargo of the variables that it reads.
pub(crate) fn cc(session: &Session) -> cc::Build {
    let mut cc = cc::Build::new();
    cc.cpp(true).cargo_metadata(!session.settings.silent).cargo_warnings(false);
    cc.out_dir(&session.paths.output);
    cc
}

pub(crate) fn from_cc(error: cc::Error) -> Error {
    Error::new(ErrorKind::Toolchain, error)
}

/// Adds a C++ compiler. The file may be a mere wrapper, so its word counts too.
pub(crate) fn identify(compiler: &Path, toolchain: &mut Toolchain) {
    // MSVC has no such option, and is no wrapper.
    toolchain.facts.extend(job::run(Command::new(compiler).arg("--version")).ok());
    toolchain.files.push(compiler.to_owned());
}

/// Makes the static library, and has cargo link it and the C++ library.
pub(crate) fn archive(session: &Session, objects: &[PathBuf]) -> Result<PathBuf> {
    let Session { name, cargo, paths, .. } = session;
    let mut cc = cc(session);
    if cargo.has_static_runtime() && cargo.target().contains("-linux-gnu") {
        // Left for the linker to find, since rustc does not know where gcc keeps it.
        cc.cpp_link_stdlib("static:-bundle=stdc++");
    }
    cc.objects(objects).cargo_warnings(true).try_compile(name).map_err(from_cc)?;
    Ok(paths.output.join(format!("lib{name}.a")))
}
