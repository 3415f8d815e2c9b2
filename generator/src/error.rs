//! Everything that can stop the generator, each with its cure.

use std::io;
use std::path::{Path, PathBuf};

use cuew_toolchain::Version;

use crate::headers::{MAX_HEADER_BYTES, OLDEST_RELEASE};

/// Why the generator stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error(
        "no CUDA headers found\n\
         run scripts/generate in a checkout of cuew to fetch them, or name an include directory"
    )]
    NoHeaders,

    #[error(transparent)]
    Toolchain(cuew_toolchain::Error),

    #[error("{0}: no such directory\nname CUDA's include directory, or the toolkit's root")]
    NoDirectory(PathBuf),

    #[error(
        "no {header} in {}\nname a directory that has it, such as a CUDA toolkit's include directory",
        list(.searched)
    )]
    MissingHeader { header: &'static str, searched: Vec<PathBuf> },

    #[error(
        "{0}: larger than the limit of {mib} MiB\nNVIDIA's headers are under 2 MiB; check the path",
        mib = MAX_HEADER_BYTES >> 20
    )]
    TooLarge(PathBuf),

    #[error("{0}: libclang cannot take a path that is not Unicode\nrename it, or link to it")]
    NotUnicode(PathBuf),

    #[error(
        "{path} does not parse: {diagnostic}\nrestore the header from NVIDIA's package, unedited"
    )]
    Syntax { path: PathBuf, diagnostic: String },

    #[error(
        "{path} is not NVIDIA's header: it lacks {lacks}\nname the include directory of a CUDA toolkit"
    )]
    NotCuda { path: PathBuf, lacks: &'static str },

    #[error("{path} is from CUDA {version}\nuse the headers of CUDA {OLDEST_RELEASE} or later")]
    TooOld { path: PathBuf, version: Version },

    #[error(
        "cannot load libclang: {0}\n\
         install it (Debian: libclang-dev, Fedora: clang-devel), or set LIBCLANG_PATH to its directory"
    )]
    NoLibclang(String),

    #[error(
        "cannot bind `{name}`: {reason}\nthe generator has to learn this construct; please report it"
    )]
    Unsupported { name: String, reason: String },

    #[error(
        "the pinned headers and the rules disagree:\n  {}\nmend generator/src/rules",
        .0.join("\n  ")
    )]
    RulesOutOfDate(Vec<String>),

    #[error("the C output holds NVRTC together with the driver\nleave `--api nvrtc` out")]
    NvrtcAloneInC,

    #[error("`update` works in a checkout of cuew, and {0} is not in one\nrun it from one")]
    NoCheckout(PathBuf),

    #[error("{path}: {}\nrestore it from git", .source.to_string().trim_end())]
    NameList { path: PathBuf, source: Box<toml::de::Error> },

    #[error("cannot write the list of names: {0}")]
    WriteNameList(#[from] toml::ser::Error),

    #[error(
        "these headers would break names listed in {path}:\n  {}\n\
         nothing was written; see \"A new CUDA release\" in docs/generator.md",
        .breaks.join("\n  ")
    )]
    Breaks { path: PathBuf, breaks: Vec<String> },

    #[error("out of date: {}\nrun `cargo run -p generator -- update`", list(.0))]
    Stale(Vec<PathBuf>),

    #[error("cannot {action} {path}: {source}")]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

impl Error {
    /// For `map_err`: names what was being done, and to which file.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |source| Self::Io { action, path, source }
    }

    pub(crate) fn unsupported(name: &str, reason: impl ToString) -> Self {
        Self::Unsupported { name: name.to_owned(), reason: reason.to_string() }
    }
}

fn list(paths: &[PathBuf]) -> String {
    let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    paths.join(", ")
}
