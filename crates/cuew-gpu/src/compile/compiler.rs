//! Which NVRTC compiles. Loading it takes a fifth as long as a small compilation, so this is told from its files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use blake3::Hash;
use cuew::Nvrtc;
use cuew::library::Api;
use cuew_cache::{Key, changed_at};
use cuew_toolchain::cuda::Toolkit;

#[derive(Clone, PartialEq)]
pub(super) struct Compiler {
    /// The library and the builtins beside it, with links resolved.
    pub files: Vec<PathBuf>,
    /// Of their paths, sizes and times. Their content, of 100 MB, would take longer to read than most compilations.
    pub stamp: Hash,
    /// Those of its toolkit.
    pub include_dirs: Vec<PathBuf>,
}

impl Compiler {
    /// The one that the process has, or else would try first. If that one then fails to load, no result was
    /// ever kept under its stamp.
    pub fn expected() -> Option<Self> {
        match Nvrtc::__singleton().first_file() {
            Some(file) => Self::at(&file),
            None => Self::loaded(),
        }
    }

    /// Loads it if need be. `None` if there is no telling which files the process runs.
    pub fn loaded() -> Option<Self> {
        // The process goes on with what it has loaded, even if an upgrade replaces the files.
        static FIRST_SEEN: OnceLock<Option<Compiler>> = OnceLock::new();
        let nvrtc = cuew::cuew_init_nvrtc().ok()?;
        let first_seen = FIRST_SEEN.get_or_init(|| {
            let builtins = nvrtc.builtins_path()?.canonicalize().ok()?;
            Self::at(nvrtc.path())
                .filter(|it| it.files.contains(&builtins) && is_as_loaded(&it.files[0]))
        });
        Some(Self { include_dirs: nvrtc.include_dirs(), ..first_seen.clone()? })
    }

    fn at(library: &Path) -> Option<Self> {
        let mut files = vec![library.canonicalize().ok()?];
        for entry in fs::read_dir(files[0].parent()?).ok()? {
            let entry = entry.ok()?;
            if entry.file_name().to_string_lossy().contains("nvrtc-builtins") {
                files.extend(entry.path().canonicalize());
            }
        }
        files[1..].sort();
        let mut stamp = Key::new();
        for file in &files {
            let it = file.metadata().ok()?;
            stamp.add(format!("{:?}", (file, it.len(), it.modified().ok(), changed_at(&it))));
        }
        let include_dirs =
            Toolkit::include_dirs_for(library, &cuew_loader::toolchain_environment());
        runs_no_other_than(&files).then(|| Self { files, stamp: stamp.finish(), include_dirs })
    }
}

/// Whether every part of NVRTC in the process is one of `files`. Linux adds "(deleted)" to one that was replaced.
fn runs_no_other_than(files: &[PathBuf]) -> bool {
    let is_known = |line: &str| line.find('/').is_some_and(|at| files.contains(&line[at..].into()));
    let is_part =
        |line: &&str| line.rsplit('/').next().is_some_and(|it| it.starts_with("libnvrtc"));
    !cfg!(target_os = "linux")
        || fs::read("/proc/self/maps")
            .is_ok_and(|maps| String::from_utf8_lossy(&maps).lines().filter(is_part).all(is_known))
}

/// Windows lets a loaded library be renamed and another take its place. That changes the date of its
/// directory, which must therefore be from before the process started.
#[cfg(windows)]
fn is_as_loaded(library: &Path) -> bool {
    use std::os::windows::fs::MetadataExt;
    use std::os::windows::raw::HANDLE;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> HANDLE;
        fn GetProcessTimes(
            of: HANDLE,
            start: *mut u64,
            end: *mut u64,
            kernel: *mut u64,
            user: *mut u64,
        ) -> i32;
    }
    let [mut start, mut end, mut kernel, mut user] = [0; 4];
    // SAFETY: it writes four times of 64 bits each.
    let status = unsafe {
        GetProcessTimes(GetCurrentProcess(), &mut start, &mut end, &mut kernel, &mut user)
    };
    let dir = library.parent().and_then(|dir| dir.metadata().ok());
    status != 0 && dir.is_some_and(|dir| dir.last_write_time() < start)
}

/// [`runs_no_other_than`] tells that here.
#[cfg(not(windows))]
fn is_as_loaded(_: &Path) -> bool {
    true
}
