//! What a build script calls.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use cuew_build::{Build, Output};

use crate::arch::GpuArch;
use crate::checkout::Checkout;
use crate::error::{Error, Result};
use crate::sources::Sources;
use crate::targets;

const CUTLASS_URL: &str = "https://github.com/NVIDIA/cutlass.git";

/// The one that cudaforge takes unless told.
const CUTLASS_COMMIT: &str = "7127592069c2fe01b041e174ba4345ef9b279671";

/// What to compile, and how. Relative paths start at the package's root.
///
/// ```no_run
/// let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
/// let ptx = cudaforge::KernelBuilder::new().source_dir("kernels").arg("-O3").build_ptx()?;
/// ptx.write(out_dir.join("ptx.rs"))?;
/// # Ok::<(), cudaforge::Error>(())
/// ```
#[derive(Debug)]
pub struct KernelBuilder {
    build: Build,
    sources: Sources,
    target: Option<String>,
    /// Each a pattern, and the target of its files.
    overrides: Vec<(String, String)>,
    checkouts: Vec<Checkout>,
    max_threads: usize,
}

impl Default for KernelBuilder {
    fn default() -> Self {
        let mut build = Build::cuda();
        // Sources that were written for cudaforge count on this.
        build.flags(["--default-stream", "per-thread"]);
        // Cargo's profiles then share a library's objects in the cache.
        build.debug(false);
        let (sources, target, overrides, checkouts) = Default::default();
        Self { build, sources, target, overrides, checkouts, max_threads: usize::MAX }
    }
}

impl KernelBuilder {
    /// One with no sources.
    pub fn new() -> Self {
        Self::default()
    }

    fn set<T>(mut self, change: impl FnOnce(&mut Self) -> T) -> Self {
        change(&mut self);
        self
    }

    /// Adds the `.cu` files in a directory and below it.
    pub fn source_dir<P: AsRef<Path>>(self, dir: P) -> Self {
        self.set(|it| it.sources.dirs.push(dir.as_ref().to_owned()))
    }

    /// Adds files.
    pub fn source_files<I: IntoIterator<Item = P>, P: AsRef<Path>>(self, files: I) -> Self {
        self.set(|it| it.sources.files.extend(files.into_iter().map(|it| it.as_ref().to_owned())))
    }

    /// Adds the files that match a pattern such as `src/**/*.cu`.
    pub fn source_glob(self, pattern: &str) -> Self {
        self.set(|it| it.sources.globs.push(pattern.to_owned()))
    }

    /// Leaves out the files whose paths end in one of these patterns, such as `*_test.cu` or `old/*`.
    pub fn exclude(self, patterns: &[&str]) -> Self {
        self.set(|it| it.sources.exclusions.extend(patterns.iter().map(|it| it.to_string())))
    }

    /// Adds files or directories that affect the result. Headers are tracked without this.
    pub fn watch<I: IntoIterator<Item = P>, P: AsRef<Path>>(self, paths: I) -> Self {
        let present = paths.into_iter().filter(|path| path.as_ref().exists());
        self.set(|it| present.for_each(|path| _ = it.build.dependency(path)))
    }

    /// Builds for this one [target](GpuArch::auto_suffix).
    pub fn compute_cap(self, cap: usize) -> Self {
        self.set(|it| it.set_compute_cap(cap))
    }

    /// The same as [`compute_cap`](Self::compute_cap).
    pub fn set_compute_cap(&mut self, cap: usize) {
        self.target = Some(cap.to_string());
    }

    /// Builds for this one target, such as `90a`.
    pub fn compute_cap_arch(self, arch: &str) -> Self {
        self.set(|it| it.target = Some(arch.to_owned()))
    }

    /// Builds the files that match a pattern for this one target. The first pattern that matches counts.
    pub fn with_compute_override(self, pattern: &str, cap: usize) -> Self {
        self.with_compute_override_arch(pattern, &cap.to_string())
    }

    /// The same with a target such as `90a`.
    pub fn with_compute_override_arch(self, pattern: &str, arch: &str) -> Self {
        self.set(|it| it.overrides.push((pattern.to_owned(), arch.to_owned())))
    }

    /// The highest target, or `None` if there is no nvcc.
    pub fn get_compute_cap(&self) -> Option<usize> {
        let arches = targets::choose(&self.build, self.target.as_deref());
        arches.and_then(|it| targets::highest(&it)).ok().map(|arch| arch.base)
    }

    /// Never fails: no build here goes by the GPU of its machine.
    pub fn require_explicit_compute_cap(self) -> Result<Self> {
        Ok(self)
    }

    /// Fetches CUTLASS with git, adds its headers and defines `USE_CUTLASS`.
    pub fn with_cutlass(self, commit: Option<&str>) -> Self {
        let (commit, dirs) =
            (commit.unwrap_or(CUTLASS_COMMIT), vec!["include", "tools/util/include"]);
        self.with_git_dependency("cutlass", CUTLASS_URL, commit, dirs, Vec::new(), false)
            .arg("-DUSE_CUTLASS")
    }

    /// Fetches a repository with git, and adds these of its directories to the search for headers. The whole
    /// commit is checked out, so there is no need for `extra_paths`.
    pub fn with_git_dependency(
        self,
        name: &str,
        repo: &str,
        commit: &str,
        include_paths: Vec<&str>,
        _extra_paths: Vec<&str>,
        recurse_submodules: bool,
    ) -> Self {
        let checkout = Checkout {
            name: name.to_owned(),
            url: repo.to_owned(),
            commit: commit.to_owned(),
            include_dirs: include_paths.into_iter().map(str::to_owned).collect(),
            has_submodules: recurse_submodules,
        };
        self.set(|it| it.checkouts.push(checkout))
    }

    /// The root of a repository that was added under this name.
    pub fn fetch_git_dependency(&self, name: &str) -> Result<PathBuf> {
        match self.checkouts.iter().find(|checkout| checkout.name == name) {
            Some(checkout) => checkout.fetch(),
            None => Err(Error::InvalidConfig(format!("no git dependency is called {name:?}"))),
        }
    }

    /// Adds a directory to search for headers.
    pub fn include_path<P: Into<PathBuf>>(self, path: P) -> Self {
        self.set(|it| _ = it.build.include(path.into()))
    }

    /// Runs compilers on at most this share of the cores, from 0 to 1.
    pub fn thread_percentage(self, percentage: f32) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        self.max_threads((cores as f32 * percentage).ceil() as usize)
    }

    /// Runs at most this many compilers at once. `CUDAFORGE_THREADS` overrides it, and cargo's `-j` holds too.
    pub fn max_threads(self, max: usize) -> Self {
        self.set(|it| it.max_threads = it.max_threads.min(max))
    }

    /// Has no effect: cargo's `-j` decides how many compilers run.
    pub fn nvcc_thread_patterns<S: AsRef<str>>(self, _patterns: &[S], _threads: usize) -> Self {
        self
    }

    /// Has no effect: results are kept in the user's kernel cache, which `CUEW_CACHE_DIR` moves.
    pub fn out_dir<P: Into<PathBuf>>(self, _dir: P) -> Self {
        self
    }

    /// Adds an argument for nvcc.
    pub fn arg(self, arg: &str) -> Self {
        self.args([arg])
    }

    /// Adds arguments for nvcc.
    pub fn args<I: IntoIterator<Item = S>, S: AsRef<str>>(self, args: I) -> Self {
        self.set(|it| _ = it.build.flags(args))
    }

    /// Goes without the user's kernel cache.
    pub fn no_incremental(self) -> Self {
        self.set(|it| _ = it.build.cache(false))
    }

    /// Takes the nvcc of this toolkit, in place of the search for one.
    pub fn cuda_root<P: AsRef<Path>>(self, path: P) -> Self {
        let nvcc = path.as_ref().join("bin").join(format!("nvcc{}", env::consts::EXE_SUFFIX));
        self.set(|it| _ = it.build.compiler(nvcc))
    }

    /// Compiles each source to a constant of PTX that carries its cubins.
    pub fn build_ptx(&self) -> Result<PtxOutput> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = match COUNT.fetch_add(1, Ordering::Relaxed) {
            0 => "ptx".to_owned(),
            count => format!("ptx-{}", count + 1),
        };
        let summary = self.prepare(Output::Images)?.ptx_constants(true).compile(&name)?;
        Ok(PtxOutput { constants: summary.constants.unwrap_or_default() })
    }

    /// Compiles the sources to a static library at this path, and has cargo link that and the static CUDA runtime.
    pub fn build_lib<P: Into<PathBuf>>(&self, out_file: P) -> Result<()> {
        let out_file = out_file.into();
        let stem = out_file.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.strip_prefix("lib").unwrap_or(&stem);
        answer_for_cudart()?;
        if let Some(library) = self.prepare(Output::StaticLibrary)?.compile(name)?.library {
            out_file.parent().map(fs::create_dir_all).transpose()?;
            fs::copy(library, &out_file)?;
        }
        Ok(())
    }

    fn prepare(&self, output: Output) -> Result<Build> {
        let mut build = self.build.clone();
        // Without nvcc, `compile` says so, or on docs.rs goes on.
        let arches = targets::choose(&build, self.target.as_deref())?;
        build.output(output).arches(&arches).skip_failing_arches(true);
        if output == Output::StaticLibrary {
            // Scripts link what their libraries call, and their crates do not depend on cuew.
            build.forward_calls(false);
            targets::define_for_low_targets(&mut build, &arches);
        }
        self.sources.add_to(&mut build)?;
        // For `cuew-build` the last word on a file counts.
        for (pattern, arch) in self.overrides.iter().rev() {
            let target = targets::with_ptx(&GpuArch::parse(arch)?);
            for file in self.sources.matching(pattern)? {
                build.file_arches(file, [&target]);
            }
        }
        for checkout in &self.checkouts {
            let root = checkout.fetch()?;
            build.includes(checkout.include_dirs.iter().map(|dir| root.join(dir)));
        }
        // cudaforge's users name a host compiler in order to use one that nvcc would refuse.
        if env::var_os("NVCC_CCBIN").is_some_and(|it| !it.is_empty()) {
            build.flag("-allow-unsupported-compiler");
        }
        let threads = env::var("CUDAFORGE_THREADS").ok().and_then(|it| it.trim().parse().ok());
        build.max_jobs(threads.unwrap_or(self.max_threads));
        Ok(build)
    }
}

/// Scripts go on to ask for `dylib=cudart`, which pip's toolkit lacks and which would keep the program from starting
/// without it. The linker finds this empty archive first. With MSVC, an import library that is not used adds nothing.
fn answer_for_cudart() -> Result<()> {
    let Some(out_dir) = env::var_os("OUT_DIR") else { return Ok(()) };
    let dir = Path::new(&out_dir).join("no-cudart");
    fs::create_dir_all(&dir)?;
    fs::write(dir.join("libcudart.a"), "!<arch>\n")?;
    println!("cargo:rustc-link-search=native={}", dir.display());
    Ok(())
}

/// What [`KernelBuilder::build_ptx`] made.
#[derive(Debug)]
pub struct PtxOutput {
    constants: PathBuf,
}

impl PtxOutput {
    /// Writes a Rust file with a `pub const NAME: &str` for each source, named by its stem in capitals.
    pub fn write<P: AsRef<Path>>(&self, out: P) -> Result<()> {
        Ok(fs::write(out, format!("include!({:?});\n", self.constants.to_string_lossy()))?)
    }
}
