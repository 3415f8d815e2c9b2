//! What a build script calls: each method fills in one setting.

use std::fmt::Display;
use std::path::Path;

use cuew_toolchain::Arch;

use crate::compile;
use crate::error::Result;
use crate::settings::{Define, Kind, Output, Settings};
use crate::summary::Summary;

/// What to compile, and how. Its methods follow those of the `cc` crate. Relative paths start at
/// the package's root.
///
/// ```no_run
/// let summary = cuew_build::Build::cuda()
///     .dir("kernels")
///     .exclude("*_test.cu")
///     .arches(["75", "80", "90"])
///     .file_arches("kernels/wgmma.cu", ["90a"])
///     .define("TILE", "32")
///     .define_for("90", "TILE", "64")
///     .flag("--use_fast_math")
///     .compile("kernels")?;
/// println!("cargo::warning=compiled {:?}", summary.compiled);
/// # Ok::<(), cuew_build::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Build(Settings);

impl Build {
    /// For `.cu` files, through nvcc.
    pub fn cuda() -> Self {
        Self(Settings { kind: Kind::Cuda, ..Settings::default() })
    }

    /// For `.hip` and `.cu` files, through amdclang++ or hipcc: a code object for each `gfx` target.
    pub fn hip() -> Self {
        Self(Settings { kind: Kind::Hip, ..Settings::default() })
    }

    /// For `.metal` files, through `xcrun`, with the SDK of cargo's target.
    pub fn metal() -> Self {
        Self(Settings { kind: Kind::Metal, ..Settings::default() })
    }

    /// For `.cpp`, `.cc` and `.cxx` files, and any that [`file`](Self::file) names, through the `cc`
    /// crate's compiler: a static library that holds the CPU version of the kernels.
    pub fn cpp() -> Self {
        Self(Settings { kind: Kind::Cpp, output: Output::StaticLibrary, ..Settings::default() })
    }

    fn set(&mut self, change: impl FnOnce(&mut Settings)) -> &mut Self {
        change(&mut self.0);
        self
    }

    /// Adds a source file, whatever its extension.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds source files.
    pub fn files(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        self.set(|s| s.files.extend(paths.into_iter().map(|path| path.as_ref().to_owned())))
    }

    /// Adds the sources in a directory and below it, except hidden ones.
    pub fn dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|s| s.dirs.push(path.as_ref().to_owned()))
    }

    /// Leaves a file or a directory out of what [`dir`](Self::dir) finds. Give its path, or the end
    /// of that; `*` stands for any part of a name.
    pub fn exclude(&mut self, pattern: impl AsRef<Path>) -> &mut Self {
        self.set(|s| s.exclusions.push(pattern.as_ref().to_owned()))
    }

    /// Adds a directory to search for headers.
    pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.includes([dir])
    }

    /// Adds directories to search for headers.
    pub fn includes(&mut self, dirs: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        self.set(|s| s.includes.extend(dirs.into_iter().map(|dir| dir.as_ref().to_owned())))
    }

    /// Adds a header that is not a file, for sources to `#include` by this name.
    pub fn header(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.set(|s| s.headers.push((name.to_owned(), text.into())))
    }

    /// Adds a file or a directory that affects the result, and that no source includes.
    pub fn dependency(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|s| s.dependencies.push(path.as_ref().to_owned()))
    }

    /// Defines a macro. Its value reaches the preprocessor as written, with no need for quoting.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        self.add_define(None, name, value.into())
    }

    /// Defines a macro for one target, in place of any [`define`](Self::define) of it. `90` also
    /// stands for `90a` and for their PTX.
    pub fn define_for<'a>(
        &mut self,
        arch: impl Display,
        name: &str,
        value: impl Into<Option<&'a str>>,
    ) -> &mut Self {
        self.add_define(Some(arch.to_string()), name, value.into())
    }

    fn add_define(&mut self, arches: Option<String>, name: &str, value: Option<&str>) -> &mut Self {
        let (name, value) = (name.to_owned(), value.map(str::to_owned));
        self.set(|s| s.defines.push(Define { arches, name, value }))
    }

    /// Adds one argument for the compiler, as it is. One that names targets, such as `-arch=sm_86`
    /// or `-gencode`, counts as [`arches`](Self::arches).
    pub fn flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
        self.flags([flag])
    }

    /// Adds arguments for the compiler.
    pub fn flags(&mut self, flags: impl IntoIterator<Item: AsRef<str>>) -> &mut Self {
        self.set(|s| s.flags.extend(flags.into_iter().map(|flag| flag.as_ref().to_owned())))
    }

    /// Sets the language standard. The default is `c++17`; for Metal, the compiler's own.
    pub fn std(&mut self, std: &str) -> &mut Self {
        self.set(|s| s.std = Some(std.trim().to_lowercase()))
    }

    /// Sets the optimisation level, 0 to 3. By default GPU code is fully optimised in every cargo
    /// profile, and CPU code follows the profile.
    pub fn opt_level(&mut self, level: u32) -> &mut Self {
        self.set(|s| s.opt_level = Some(level))
    }

    /// Compiles GPU code for a debugger, which for CUDA is `-G` and many times slower. It is off in
    /// every cargo profile. CPU code follows the profile, unless this is called.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.set(|s| (s.debug, s.host_debug) = (debug, Some(debug)))
    }

    /// Adds targets, such as `80`, `9.0a`, `8.6+PTX` or `gfx90a`; or `all`, `all-major` or `native`.
    /// `CUEW_ARCHS` overrides them. With neither, `CUDAARCHS`, `CUDA_COMPUTE_CAP` or `GPU_ARCH` give
    /// them, and else they are one for each generation from 7.5 up, and 8.9.
    pub fn arches(&mut self, arches: impl IntoIterator<Item: Display>) -> &mut Self {
        self.set(|s| s.arches += &list(arches))
    }

    /// Adds a source file with targets of its own, which nothing overrides. Not for
    /// [`Output::Linked`].
    pub fn file_arches(
        &mut self,
        path: impl AsRef<Path>,
        arches: impl IntoIterator<Item: Display>,
    ) -> &mut Self {
        self.set(|s| s.file_arches.push((path.as_ref().to_owned(), list(arches))))
    }

    /// Builds each CUDA file for those of its targets that it compiles for, with a warning that names the others.
    /// A target gets the suffix `a` if the file needs that. A file that compiles for none is still an error.
    pub fn skip_failing_arches(&mut self, skip: bool) -> &mut Self {
        self.set(|s| s.skip_failing_arches = skip)
    }

    /// Sets the targets of the fallback PTX. The default is the lowest and the highest target that
    /// has no suffix. A list of targets that names PTX itself, as `8.6+PTX` does, overrides this.
    pub fn ptx_arches(&mut self, arches: impl IntoIterator<Item: Display>) -> &mut Self {
        self.set(|s| s.ptx_arches = Some(list(arches)))
    }

    /// Leaves out the fallback PTX, so that GPUs later than the targets cannot run the kernels.
    pub fn no_ptx(&mut self) -> &mut Self {
        self.set(|s| s.ptx_arches = Some(String::new()))
    }

    /// Sets what to make. The default is [`Output::Images`]; for C++, a static library.
    pub fn output(&mut self, output: Output) -> &mut Self {
        self.set(|s| s.output = output)
    }

    /// Whether to make a typed launcher for each CUDA kernel, for `cuew_gpu::include_launchers!`. That
    /// takes one more pass of the compiler over each file. Not for a static library.
    pub fn launchers(&mut self, launchers: bool) -> &mut Self {
        self.set(|s| s.launchers = launchers)
    }

    /// Makes [launchers](Self::launchers), and keeps their signatures in a JSON file that you commit. A
    /// build with no nvcc, as on docs.rs, takes them from there. One with nvcc fails if they are out of
    /// date, unless `CUEW_UPDATE_LAUNCHERS=1` has it write the file.
    pub fn launchers_file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.launchers(true).set(|s| s.launchers_file = Some(path.as_ref().to_owned()))
    }

    /// Names the launcher of one kernel, such as an instance of a large template. `pattern` is the name
    /// that it would get, or its C++ declaration, with `*` for any text.
    ///
    /// ```no_run
    /// cuew_build::Build::cuda()
    ///     .file("kernels/gemm.cu")
    ///     .launchers(true)
    ///     .launcher_name("cutlass_Kernel_*", "gemm")
    ///     .type_name("gemm.params", "GemmParams")
    ///     .type_name("gemm.params.output_op", "Epilogue")
    ///     .compile("kernels")?;
    /// # Ok::<(), cuew_build::Error>(())
    /// ```
    pub fn launcher_name(&mut self, pattern: &str, name: &str) -> &mut Self {
        self.set(|s| s.launcher_names.push((pattern.to_owned(), name.to_owned())))
    }

    /// Names a struct or an enum of the launchers. `path` leads to it from a launcher, through a parameter and
    /// any fields, as `gemm.params.output_op` does. Pointers and arrays on the way are passed over.
    pub fn type_name(&mut self, path: &str, name: &str) -> &mut Self {
        self.set(|s| s.type_names.push((path.to_owned(), name.to_owned())))
    }

    /// Whether to write a Rust file, at [`Summary::constants`], with a `pub const NAME: &str` for each CUDA
    /// source. It is for code that passes PTX along as a string, and the crate needs no crate of cuew's.
    ///
    /// Each string is the PTX for the lowest target, and carries the other images in a comment. Any driver
    /// compiles it as it is, and `cuew_gpu::Device::load_bytes` takes the best image from it.
    pub fn ptx_constants(&mut self, constants: bool) -> &mut Self {
        self.set(|s| s.ptx_constants = constants)
    }

    /// Whether a static library's calls of the driver, cuBLAS and cuew's other libraries go through cuew, as by
    /// default. The crate then needs `cuew::include_kernels!` with the library's name, and a dependency on each
    /// such library's crate. Turn it off to link the real libraries yourself.
    pub fn forward_calls(&mut self, forward: bool) -> &mut Self {
        self.set(|s| s.forward_calls = Some(forward))
    }

    /// Runs at most this many compilers at once, as for sources that take much memory. Cargo's `-j` holds too.
    pub fn max_jobs(&mut self, jobs: usize) -> &mut Self {
        self.set(|s| s.max_jobs = Some(jobs))
    }

    /// Whether CUDA images are compressed, as they are by default. The driver opens them itself.
    pub fn compress(&mut self, compress: bool) -> &mut Self {
        self.set(|s| s.compress = Some(compress))
    }

    /// Sets nvcc, the HIP compiler, xcrun or the C++ compiler, in place of the search for it.
    pub fn compiler(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|s| s.compiler = Some(path.as_ref().to_owned()))
    }

    /// Sets the C++ compiler that nvcc uses, unless `NVCC_CCBIN` or `CUDAHOSTCXX` does. The
    /// default is `CXX`, or else nvcc's own choice.
    pub fn host_compiler(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|s| s.host_compiler = Some(path.as_ref().to_owned()))
    }

    /// Lets the build succeed where no compiler is installed, as it always does on docs.rs. The
    /// kernels then have no images, and loading one says why.
    pub fn optional(&mut self, optional: bool) -> &mut Self {
        self.set(|s| s.optional = optional)
    }

    /// Whether to use the user's [`Cache`](crate::Cache), as by default. Without it, results are
    /// kept only in the output directory.
    pub fn cache(&mut self, cache: bool) -> &mut Self {
        self.set(|s| s.cache = Some(cache))
    }

    /// Puts the images and the manifest in `NAME.cuew/` under this directory. If that is outside
    /// cargo's `OUT_DIR` they are copies, and the crate embeds the originals.
    pub fn out_dir(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.set(|s| s.out_dir = Some(dir.as_ref().to_owned()))
    }

    /// Whether to print instructions for cargo, as by default.
    pub fn cargo_metadata(&mut self, print: bool) -> &mut Self {
        self.set(|s| s.silent = !print)
    }

    /// The targets that [`compile`](Self::compile) will take for files that have none of their own,
    /// with the PTX among them. There are none for Metal and C++, and none if the kernels are
    /// optional and the compiler is absent.
    pub fn chosen_arches(&self) -> Result<Vec<Arch>> {
        compile::chosen_arches(&self.0)
    }

    /// Compiles whatever is not in the cache. `name` is for `cuew::include_kernels!`, or the
    /// library's; it takes ASCII letters, digits, `_` and `-`.
    pub fn compile(&self, name: &str) -> Result<Summary> {
        compile::compile(&self.0, name)
    }
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| format!("{item} ")).collect()
}
