//! The C++ compiler that nvcc stands on.

use std::path::PathBuf;

use crate::session::Session;
use crate::{Error, ErrorKind, Output, Result, cpp};

const CURE: &str = "choose another host compiler with NVCC_CCBIN, as in NVCC_CCBIN=g++-12";

/// Words of nvcc's and its headers' about a host compiler that is absent or of the wrong version.
const COMPLAINTS: [&str; 5] = [
    "host compiler",
    "cannot find compiler",
    "unsupported gnu version",
    "unsupported clang version",
    "unsupported microsoft visual studio version",
];

pub(super) struct Host {
    /// The value for `-ccbin`, unless the flags already have one.
    pub ccbin: Option<PathBuf>,
    /// `None` if there is no such program, which nvcc will be the one to say.
    pub program: Option<PathBuf>,
    /// What MSVC needs in order to find its headers.
    pub environment: Vec<(std::ffi::OsString, std::ffi::OsString)>,
}

impl Host {
    pub fn choose(session: &Session) -> Result<Self> {
        let Session { settings, cargo, flags, .. } = session;
        // conda's activation puts one in NVCC_PREPEND_FLAGS.
        let flagged = flags.value(&["-ccbin", "--compiler-bindir"]);
        let named = (flagged.map(PathBuf::from))
            .or(cargo.variable("NVCC_CCBIN").map(PathBuf::from))
            .or(settings.host_compiler.clone());
        let (path, environment) = match named {
            Some(path) => (path, Vec::new()),
            None => {
                let compiler = of_cc(session)?;
                let environment =
                    compiler.get_envs().map(|(name, value)| (name.into(), value.into()));
                (compiler.path().to_owned(), environment.collect())
            }
        };
        let in_dir = path.is_dir().then(|| path.join(if cfg!(windows) { "cl" } else { "gcc" }));
        let program = cargo.environment(["PATH"]).named_tool(in_dir.as_ref().unwrap_or(&path));
        let program = program.map(|tool| tool.path().to_owned());
        // In full, since sccache's server has a PATH of its own.
        let ccbin = flagged.is_none().then(|| program.clone().unwrap_or(path));
        Ok(Self { ccbin, program, environment })
    }
}

fn of_cc(session: &Session) -> Result<cc::Tool> {
    let mut cc = cpp::cc(session);
    // Only the program is wanted, and not flags that would each be tried out on it.
    cc.inherit_rustflags(false).no_default_flags(true);
    // For GPU code it only preprocesses, so the build machine's serves every target.
    if let Some(host) = session.cargo.provided("HOST")
        && session.settings.output != Output::StaticLibrary
    {
        cc.target(&host.replace("windows-gnu", "windows-msvc"));
    }
    cc.try_get_compiler().map_err(|error| cpp::from_cc(error).note(CURE))
}

/// Adds the cure, if the host compiler is the cause.
pub(super) fn advise(error: Error) -> Error {
    let log = error.log().unwrap_or_default().to_lowercase();
    match COMPLAINTS.iter().any(|words| log.contains(words)) {
        true => error.note(CURE).with_kind(ErrorKind::Toolchain),
        false => error,
    }
}
