//! Compiling CUDA C++ with NVRTC.

use std::ffi::{CStr, CString, c_char};
use std::fmt;
use std::iter::repeat;
use std::ptr::{null, null_mut};

use cuew::cuew_init_nvrtc;
use cuew::nvrtc::*;
use cuew_toolchain::{Arch, ArchKind, Version};

use crate::error::{Error, ErrorKind, Placed, Result, refuse};
use crate::headers;
use crate::text::{c_string, text_before_nul};

/// CUDA C++ source, and how to compile it. [`Device::compile`](crate::Device::compile) makes a
/// module of it. The headers of NVRTC's own toolkit, such as `cuda_fp16.h`, can be included,
/// and so can C's headers of types and limits, such as `stdint.h`.
///
/// ```no_run
/// let image = cuew_gpu::Program::new(
///     "#include \"step.h\"
///      template <class T> __global__ void bump(T *x) { *x += STEP; }",
/// )
/// .header("step.h", "#define STEP 2")
/// .option("--use_fast_math")
/// .name_expression("bump<float>")
/// .compile(&"sm_90".parse()?)?;
/// std::fs::write("bump.cubin", image.bytes())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Program {
    source: String,
    file_name: String,
    options: Vec<String>,
    headers: Vec<(String, String)>,
    name_expressions: Vec<String>,
}

impl Program {
    /// A program with this source.
    pub fn new(source: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            file_name: "program.cu".into(),
            options: Vec::new(),
            headers: Vec::new(),
            name_expressions: Vec::new(),
        }
    }

    /// What the log calls the source, instead of `program.cu`.
    pub fn file_name(self, name: impl Into<String>) -> Self {
        Self { file_name: name.into(), ..self }
    }

    /// Adds one of NVRTC's options, such as `-DN=4` or `--std=c++20`, but not the architecture.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds a header that the source can include by this name.
    pub fn header(mut self, name: impl Into<String>, contents: impl Into<String>) -> Self {
        self.headers.push((name.into(), contents.into()));
        self
    }

    /// Instantiates a kernel such as `sum<float>` or names a variable such as `&ns::table`. The
    /// module then knows it by the same text.
    pub fn name_expression(mut self, expression: impl Into<String>) -> Self {
        self.name_expressions.push(expression.into());
        self
    }

    /// Compiles to a cubin for `sm_*`, or to PTX for `compute_*`. It needs no driver.
    #[track_caller]
    pub fn compile(&self, arch: &Arch) -> Result<Image> {
        let missing = |error: &Error| error.log().and_then(headers::missing_in).map(str::to_owned);
        // Ours would hide those in a directory that the caller names, so they come only on need.
        let compiled = self.compile_as_it_is(arch).or_else(|error| match missing(&error) {
            Some(name) if headers::is_standard(&name) => {
                self.with_standard_headers().compile_as_it_is(arch)
            }
            _ => Err(error),
        });
        compiled.here().map_err(|error| {
            let cure =
                |name: String| headers::cure(&name, cuew_init_nvrtc().ok()?.version().major());
            missing(&error).and_then(cure).into_iter().fold(error, Error::note)
        })
    }

    fn with_standard_headers(&self) -> Self {
        let all = headers::STANDARD.iter().flat_map(|(names, text)| names.iter().zip(repeat(text)));
        all.filter(|(name, _)| self.headers.iter().all(|(own, _)| own != *name))
            .fold(self.clone(), |program, (name, text)| program.header(*name, *text))
    }

    fn compile_as_it_is(&self, arch: &Arch) -> Result<Image> {
        let output: (tnvrtcGetPTXSize, tnvrtcGetPTX) = match arch.kind() {
            ArchKind::Sm => (nvrtcGetCUBINSize, nvrtcGetCUBIN),
            ArchKind::Compute => (nvrtcGetPTXSize, nvrtcGetPTX),
            _ => refuse!(InvalidInput, "NVRTC cannot compile for {arch}, which is not NVIDIA's"),
        };
        let includes = cuew_init_nvrtc()?.include_dirs();
        let ours = (includes.iter().map(|dir| format!("--include-path={}", dir.display())))
            .chain([format!("--gpu-architecture={arch}")]);
        let options = Strings::new(self.options.iter().cloned().chain(ours), "an option")?;
        let expressions = Strings::new(&self.name_expressions, "a name expression")?;

        let session = Session::new(self)?;
        let outcome = session.compile(&options, &expressions);
        let log = session.fetch((nvrtcGetProgramLogSize, nvrtcGetProgramLog));
        let log = text_before_nul(&log.unwrap_or_default());
        let action = format!("compiling {} for {arch}", self.file_name);
        outcome.map_err(|error| error.during(&action).with_log(&log))?;

        let bytes = session.fetch(output)?;
        if bytes.iter().all(|&byte| byte == 0) {
            refuse!(Compile, "{action} made no code: leave out options such as -dlto and -arch");
        }
        let lowered_names = (self.name_expressions.iter().zip(&expressions.owned))
            .map(|(text, expression)| Ok((text.clone(), session.lowered_name(expression)?)))
            .collect::<Result<_>>()?;
        Ok(Image { bytes, arch: arch.clone(), log, lowered_names })
    }

    pub(crate) fn compile_for(&self, capability: Version) -> Result<Image> {
        let version = cuew_init_nvrtc()?.version();
        match best_target(capability, &known_capabilities()?) {
            Some(arch) => self.compile(&arch),
            None => refuse!(
                Compile,
                "NVRTC {version} no longer compiles for capability {capability}: install an older one"
            ),
        }
    }
}

/// Machine code if NVRTC knows the capability, else the newest PTX that runs on it.
fn best_target(capability: Version, known: &[Version]) -> Option<Arch> {
    let nearest = *known.iter().filter(|&&known| known <= capability).max()?;
    if nearest == capability { Some(Arch::sm(nearest)) } else { Arch::sm(nearest).to_ptx() }
}

/// Calls a function of NVRTC, and names it in the error.
macro_rules! nvrtc {
    ($function:ident($($arg:expr),*)) => {
        $function($($arg),*).result().map_err(|error| {
            let message = format!("{}: {error}", stringify!($function));
            Error::with_place(ErrorKind::Compile, message, error.location())
        })
    };
}

fn known_capabilities() -> Result<Vec<Version>> {
    let mut count = 0;
    // SAFETY: `count` outlives the call.
    unsafe { nvrtc!(nvrtcGetNumSupportedArchs(&mut count)) }?;
    let mut numbers = vec![0; count.try_into().unwrap_or(0)];
    // SAFETY: there is room for that many.
    unsafe { nvrtc!(nvrtcGetSupportedArchs(numbers.as_mut_ptr())) }?;
    Ok(numbers.into_iter().map(|n| Version::new(n as u32 / 10, n as u32 % 10)).collect())
}

/// What NVRTC compiled, for [`Device::load_image`](crate::Device::load_image) or for a file.
#[derive(Clone)]
pub struct Image {
    bytes: Vec<u8>,
    arch: Arch,
    log: String,
    pub(crate) lowered_names: Vec<(String, String)>,
}

impl Image {
    /// The cubin, or the PTX with its closing NUL.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What it was compiled for.
    pub fn arch(&self) -> &Arch {
        &self.arch
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The symbol that a [name expression](Program::name_expression) became.
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        self.lowered_names.iter().find(|(text, _)| text == expression).map(|(_, name)| &**name)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} bytes for {})", self.bytes.len(), self.arch)
    }
}

/// An array of C strings.
struct Strings {
    owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Strings {
    fn new(texts: impl IntoIterator<Item = impl AsRef<str>>, what: &str) -> Result<Self> {
        let owned = texts.into_iter().map(|text| c_string(text.as_ref(), what));
        let owned = owned.collect::<Result<Vec<_>>>()?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), owned })
    }

    fn count(&self) -> i32 {
        self.pointers.len().try_into().unwrap_or(i32::MAX)
    }
}

/// NVRTC's state for one compilation.
struct Session(nvrtcProgram);

impl Session {
    fn new(program: &Program) -> Result<Self> {
        let source = c_string(&program.source, "the source")?;
        let file = c_string(&program.file_name, "the file name")?;
        let names = Strings::new(program.headers.iter().map(|(name, _)| name), "a header's name")?;
        let texts = Strings::new(program.headers.iter().map(|(_, text)| text), "a header")?;
        let (count, texts, names) =
            (names.count(), texts.pointers.as_ptr(), names.pointers.as_ptr());
        let mut raw = null_mut();
        // SAFETY: every string outlives the call, which copies them.
        unsafe {
            nvrtc!(nvrtcCreateProgram(
                &mut raw,
                source.as_ptr(),
                file.as_ptr(),
                count,
                texts,
                names
            ))
        }?;
        Ok(Self(raw))
    }

    fn compile(&self, options: &Strings, expressions: &Strings) -> Result<()> {
        // SAFETY: the program is valid, and every string outlives its call.
        unsafe {
            for &expression in &expressions.pointers {
                nvrtc!(nvrtcAddNameExpression(self.0, expression))?;
            }
            nvrtc!(nvrtcCompileProgram(self.0, options.count(), options.pointers.as_ptr()))
        }
    }

    /// One of the outputs, by the functions that give its size and its bytes.
    fn fetch(&self, (get_size, get_output): (tnvrtcGetPTXSize, tnvrtcGetPTX)) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is valid, and `size` outlives the call.
        unsafe { nvrtc!(get_size(self.0, &mut size)) }?;
        let mut bytes = vec![0_u8; size];
        if size > 0 {
            // SAFETY: there is as much room as NVRTC asked for.
            unsafe { nvrtc!(get_output(self.0, bytes.as_mut_ptr().cast())) }?;
        }
        Ok(bytes)
    }

    fn lowered_name(&self, expression: &CStr) -> Result<String> {
        let mut name = null();
        // SAFETY: the program is valid, and the rest outlives the call.
        unsafe { nvrtc!(nvrtcGetLoweredName(self.0, expression.as_ptr(), &mut name)) }?;
        if name.is_null() {
            refuse!(Compile, "NVRTC gave no name for {expression:?}");
        }
        // SAFETY: it is a C string that lives as long as the program.
        Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        let _ = unsafe { nvrtcDestroyProgram(&mut self.0) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_is_a_cubin_else_older_ptx_else_nothing() {
        let known = [Version::new(9, 0), Version::new(7, 5), Version::new(8, 6)];
        let target = |major, minor| {
            best_target(Version::new(major, minor), &known).map(|arch| arch.to_string())
        };
        assert_eq!(target(8, 6).as_deref(), Some("sm_86"));
        assert_eq!(target(8, 9).as_deref(), Some("compute_86"));
        assert_eq!(target(12, 0).as_deref(), Some("compute_90"));
        assert_eq!(target(6, 1), None);
    }
}
