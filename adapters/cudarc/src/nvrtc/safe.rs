//! Code to load, and the compiler that makes it.

use std::ffi::{CStr, CString, c_char};
use std::path::PathBuf;
use std::ptr::null;
use std::{fmt, fs};

use super::result::{NvrtcError, check};
use super::sys;
use crate::forwarding::output_of;

/// What [`load_module`](crate::driver::CudaContext::load_module) takes: PTX, a cubin or a fatbin.
#[derive(Clone, Debug)]
pub struct Ptx(pub(crate) Code);

#[derive(Clone, Debug)]
pub(crate) enum Code {
    Text(String),
    /// From NVRTC it is text that ends in NUL.
    Bytes(Vec<u8>),
    File(PathBuf),
}

impl Ptx {
    /// A file, which is read when it is loaded.
    pub fn from_file<P: Into<PathBuf>>(path: P) -> Self {
        Self(Code::File(path.into()))
    }

    /// The text of PTX.
    pub fn from_src<S: Into<String>>(src: S) -> Self {
        Self(Code::Text(src.into()))
    }

    /// A cubin or a fatbin.
    pub fn from_binary(data: Vec<u8>) -> Self {
        Self(Code::Bytes(data))
    }

    /// The text.
    ///
    /// # Panics
    /// If it is a binary, or a file that cannot be read as text.
    pub fn to_src(&self) -> String {
        match &self.0 {
            Code::Text(text) => text.clone(),
            Code::Bytes(bytes) => {
                let text = CStr::from_bytes_with_nul(bytes).ok().and_then(|it| it.to_str().ok());
                text.expect("a binary has no text").to_owned()
            }
            Code::File(path) => fs::read_to_string(path)
                .unwrap_or_else(|why| panic!("cannot read {}: {why}", path.display())),
        }
    }

    /// The bytes of a binary, or of what NVRTC compiled.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &self.0 {
            Code::Bytes(bytes) => Some(bytes),
            Code::Text(_) | Code::File(_) => None,
        }
    }
}

impl<S: Into<String>> From<S> for Ptx {
    fn from(text: S) -> Self {
        Self::from_src(text)
    }
}

/// NVRTC's options. What is `None` is left to NVRTC.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub struct CompileOptions {
    /// `--ftz`.
    pub ftz: Option<bool>,
    /// `--prec-sqrt`.
    pub prec_sqrt: Option<bool>,
    /// `--prec-div`.
    pub prec_div: Option<bool>,
    /// `--fmad`.
    pub fmad: Option<bool>,
    /// Any others, as they are.
    pub options: Vec<String>,
    /// As in cudarc, this is only `--fmad=true`. For NVRTC's `--use_fast_math`, put that in `options`.
    pub use_fast_math: Option<bool>,
    /// `--maxrregcount`.
    pub maxrregcount: Option<usize>,
    /// An `--include-path` for each.
    pub include_paths: Vec<String>,
    /// `--gpu-architecture`.
    pub arch: Option<&'static str>,
    /// What the log calls the source.
    pub name: Option<String>,
}

impl CompileOptions {
    fn words(&self) -> Vec<String> {
        fn word(name: &str, value: Option<impl fmt::Display>) -> Option<String> {
            value.map(|value| format!("--{name}={value}"))
        }
        let single = [
            word("ftz", self.ftz),
            word("prec-sqrt", self.prec_sqrt),
            word("prec-div", self.prec_div),
            word("fmad", self.use_fast_math.filter(|is_on| *is_on).or(self.fmad)),
            word("maxrregcount", self.maxrregcount),
            word("gpu-architecture", self.arch),
        ];
        let paths = self.include_paths.iter().map(|path| word("include-path", Some(path)));
        single.into_iter().chain(paths).flatten().chain(self.options.iter().cloned()).collect()
    }
}

/// The step of a compilation that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompileError {
    /// NVRTC is missing, or did not take the source.
    CreationError(NvrtcError),
    /// The source or an option is wrong.
    CompileError {
        /// NVRTC's status.
        nvrtc: NvrtcError,
        /// What it was given.
        options: Vec<String>,
        /// What it wrote.
        log: CString,
    },
    /// The compilation failed, and so did reading its log.
    GetLogError(NvrtcError),
    /// Reading the PTX failed.
    GetPtxError(NvrtcError),
    /// Destroying the program failed.
    DestroyError(NvrtcError),
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CompileError { nvrtc, log, .. } => {
                write!(f, "{nvrtc}\n{}", log.to_string_lossy())
            }
            other => write!(f, "{other:?}"),
        }
    }
}

impl std::error::Error for CompileError {}

/// Compiles with NVRTC's own defaults.
pub fn compile_ptx<S: AsRef<str>>(src: S) -> Result<Ptx, CompileError> {
    compile_ptx_with_opts(src, CompileOptions::default())
}

/// Compiles with these options.
pub fn compile_ptx_with_opts<S: AsRef<str>>(
    src: S,
    opts: CompileOptions,
) -> Result<Ptx, CompileError> {
    let (source, name) = (c_string(src.as_ref())?, opts.name.as_deref().map(c_string).transpose()?);
    let name = name.as_deref().map_or(null(), CStr::as_ptr);
    // SAFETY: both strings outlive the call, and the program is used only until it is destroyed.
    unsafe {
        let mut program = output_of!(nvrtcCreateProgram(source.as_ptr(), name, 0, null(), null()))
            .map_err(CompileError::CreationError)?;
        let compiled = compile(program, opts.words());
        let destroyed = check(sys::nvrtcDestroyProgram(&mut program));
        compiled.and_then(|ptx| destroyed.map(|()| ptx).map_err(CompileError::DestroyError))
    }
}

fn c_string(text: &str) -> Result<CString, CompileError> {
    let refused = |why| NvrtcError::because(sys::NVRTC_ERROR_INVALID_INPUT, why);
    CString::new(text).map_err(|why| CompileError::CreationError(refused(why)))
}

/// # Safety
/// The program must be valid.
unsafe fn compile(program: sys::nvrtcProgram, options: Vec<String>) -> Result<Ptx, CompileError> {
    let words = options.iter().map(|it| c_string(it)).collect::<Result<Vec<_>, _>>()?;
    let starts = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
    // SAFETY: the caller vouches for the program, and the words outlive the call.
    unsafe {
        let status = sys::nvrtcCompileProgram(program, starts.len() as i32, starts.as_ptr());
        if let Err(nvrtc) = check(status) {
            let log = read(program, sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog);
            let log = log.map_err(CompileError::GetLogError)?;
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().into();
            return Err(CompileError::CompileError { nvrtc, options, log });
        }
        let ptx = read(program, sys::nvrtcGetPTXSize, sys::nvrtcGetPTX);
        ptx.map(Ptx::from_binary).map_err(CompileError::GetPtxError)
    }
}

/// # Safety
/// The program must be valid, and `get` must write as many bytes as `size` tells.
unsafe fn read(
    program: sys::nvrtcProgram,
    size: unsafe extern "system" fn(sys::nvrtcProgram, *mut usize) -> sys::nvrtcResult,
    get: unsafe extern "system" fn(sys::nvrtcProgram, *mut c_char) -> sys::nvrtcResult,
) -> Result<Vec<u8>, NvrtcError> {
    let mut len = 0;
    // SAFETY: the caller vouches for it.
    unsafe {
        check(size(program, &mut len))?;
        let mut bytes = vec![0_u8; len];
        check(get(program, bytes.as_mut_ptr().cast())).map(|()| bytes)
    }
}
