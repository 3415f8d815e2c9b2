//! Everything that can stop the generator, each with its cure.

use std::io;
use std::path::{Path, PathBuf};

use cuew_toolchain::Version;

/// Why the generator stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error(
        "no CUDA headers found\n\
         run scripts/generate in a checkout of cuew to fetch them, or name an include directory"
    )]
    NoHeaders,

    #[error(
        "no installation of ROCm has {0}\n\
         install ROCm's headers, set ROCM_PATH to its folder, or name an include directory"
    )]
    NoRocm(String),

    #[error(transparent)]
    Toolchain(cuew_toolchain::Error),

    #[error("{0}: no such directory\nname an include directory, or the root of an installation")]
    NoDirectory(PathBuf),

    #[error(
        "no {header} in {}\nname a directory that has it, such as the include directory of a full installation",
        list(.searched)
    )]
    MissingHeader { header: String, searched: Vec<PathBuf>, is_main: bool },

    #[error(
        "{path}: larger than the limit of {mib} MiB\nno real one comes near that; check the path"
    )]
    TooLarge { path: PathBuf, mib: u64 },

    #[error("no built-in description is called {name:?}; there are {}", .known.join(", "))]
    NoSuchApi { name: String, known: Vec<&'static str> },

    #[error("{path}, line {line}: {problem}\ndocs/bindings/own-library.md lists the keys")]
    Description { path: PathBuf, line: usize, problem: String },

    #[error("{0}: libclang cannot take a path that is not Unicode\nrename it, or link to it")]
    NotUnicode(PathBuf),

    #[error(
        "{path} does not parse: {diagnostic}\n\
         restore the header from its package, unedited, and name the directories of all that it includes"
    )]
    Syntax { path: PathBuf, diagnostic: String },

    #[error(
        "{path} includes a header that is in none of the directories: {diagnostic}\n\
         name its directory too; if it is the system's, list it in the description's `parse.stand_ins`"
    )]
    NotIncluded { path: PathBuf, diagnostic: String },

    #[error(
        "{path} uses a name that nothing before it declares: {diagnostic}\n\
         put the header that declares it earlier in the description's `headers`; the system's headers \
         are not read, so declare a name of theirs in `parse.borrowed`, or turn off the code that uses it \
         with a macro in `parse.before`"
    )]
    Undeclared { path: PathBuf, diagnostic: String },

    #[error(
        "{path} is not NVIDIA's header: it lacks {lacks}\nname the include directory of a CUDA toolkit"
    )]
    NotCuda { path: PathBuf, lacks: String },

    #[error("{path} is from CUDA {version}\nuse the headers of CUDA {oldest} or later")]
    TooOld { path: PathBuf, version: Version, oldest: Version },

    #[error(
        "cannot load libclang: {0}\n\
         install it (Debian: libclang-dev, Fedora: clang-devel), or set LIBCLANG_PATH to its directory"
    )]
    NoLibclang(String),

    #[error("out of memory: {how}\nfree some, or raise the limit; a run takes about 300 MB")]
    OutOfMemory { how: String },

    #[error(
        "reading the headers crashed: {how}\n\
         either a declaration or a macro is nested too deeply for the stack, or memory ran out; \
         if the headers are the vendor's own and unedited, please report it"
    )]
    Crashed { how: String },

    #[error(
        "cannot bind `{name}`: {reason}\nthe generator has to learn this construct; please report it"
    )]
    Unsupported { name: String, reason: String },

    #[error("the headers and {path} disagree:\n  {}\nmend the description", .findings.join("\n  "))]
    Findings { path: PathBuf, findings: Vec<String> },

    #[error(
        "the C output holds the driver with NVRTC, or HIP with hiprtc, and no other library\n\
         leave `--api` and `--library` out, or give `--api hip`"
    )]
    NotInC,

    #[error(
        "these headers differ from every release in {path}, which has {}\n\
         take the headers of one of those, or run `cuew-gen history` again with their release among the others",
        .releases.join(", ")
    )]
    NotRecorded { path: PathBuf, releases: Vec<String> },

    #[error("{0} has types and no functions\n`hdr` prints all of it")]
    OnlyTypes(String),

    #[error("`update` works in a checkout of cuew, and {0} is not in one\nrun it from one")]
    NoCheckout(PathBuf),

    #[error("{path}: {}\nrestore it from git", .source.to_string().trim_end())]
    Damaged { path: PathBuf, source: Box<toml::de::Error> },

    #[error("cannot write the declarations: {0}")]
    WriteDeclarations(#[from] toml::ser::Error),

    #[error(
        "these headers change what calls of the functions in {path} mean:\n  {}\n\
         nothing was written; see docs/contributing/development.md",
        .breaks.join("\n  ")
    )]
    Breaks { path: PathBuf, breaks: Vec<String> },

    #[error("out of date: {}\nrun `{command}`", list(.paths))]
    Stale { paths: Vec<PathBuf>, command: &'static str },

    #[error("cannot {action} {path}: {source}")]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

impl Error {
    /// For `map_err`: names what was being done, and to which file.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |source| Self::Io { action, path, source }
    }

    /// For `map_err`: a file that the generator wrote no longer reads.
    pub(crate) fn damaged(path: &Path) -> impl FnOnce(toml::de::Error) -> Self {
        let path = path.to_owned();
        move |source| Self::Damaged { path, source: source.into() }
    }

    pub(crate) fn unsupported(name: &str, reason: impl ToString) -> Self {
        Self::Unsupported { name: name.to_owned(), reason: reason.to_string() }
    }
}

fn list(paths: &[PathBuf]) -> String {
    let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    paths.join(", ")
}
