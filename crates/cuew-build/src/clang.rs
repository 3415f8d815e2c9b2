//! The arguments that HIP's, Metal's and the CPU's compilers have in common.

use std::process::Command;

use crate::job::{DEPFILE, Job};
use crate::session::Session;
use crate::{Arch, defines};

/// Adds the include directories, the macros and the script's flags.
pub(crate) fn add_settings(command: &mut Command, session: &Session, target: Option<&Arch>) {
    let defines = defines::for_target(&session.settings.defines, target);
    command.args(session.include_dirs.iter().map(|dir| format!("-I{dir}")));
    for define in defines {
        // hipcc takes such a word for a library, and hands it to the shell unescaped.
        let guard = if define.ends_with(".a") || define.ends_with(".lo") { " " } else { "" };
        command.arg(format!("-D{define}{guard}"));
    }
    command.args(&session.settings.flags);
}

/// Has it compile the job's source, and list the headers.
pub(crate) fn add_source(command: &mut Command, language: &str, job: &Job) {
    command.args(["-MD", "-MF", &job.file(DEPFILE), "-x", language, "-c", &job.subject]);
}

pub(crate) fn is_debug_flag(flag: &str) -> bool {
    flag.starts_with("-g")
}
