//! The calls of NVRTC.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};

use cuew::cuew_init_nvrtc;
use cuew::nvrtc::*;
use cuew_toolchain::{Arch, ArchKind, Version};

use super::image::Image;
use super::program::Program;
use crate::error::{Error, ErrorKind, Result};
use crate::macros::refuse;
use crate::text::{c_string, text_before_nul};

/// Calls a function of NVRTC, and names it in the error.
macro_rules! nvrtc {
    ($function:ident($($arg:expr),*)) => {
        $function($($arg),*).result().map_err(|error| {
            let message = format!("{}: {error}", stringify!($function));
            Error::with_place(ErrorKind::Compile, message, error.location())
        })
    };
}

/// One run of NVRTC, with no cache and no headers of ours.
pub(super) fn compile(program: &Program, arch: &Arch) -> Result<Image> {
    let output: (tnvrtcGetPTXSize, tnvrtcGetPTX) = match arch.kind() {
        ArchKind::Sm => (nvrtcGetCUBINSize, nvrtcGetCUBIN),
        ArchKind::Compute => (nvrtcGetPTXSize, nvrtcGetPTX),
        _ => refuse!(InvalidInput, "NVRTC cannot compile for {arch}, which is not NVIDIA's"),
    };
    let includes = cuew_init_nvrtc()?.include_dirs();
    let ours = (includes.iter().map(|dir| format!("--include-path={}", dir.display())))
        .chain([format!("--gpu-architecture={arch}")]);
    let options = Strings::new(program.options.iter().cloned().chain(ours), "an option")?;
    let expressions = Strings::new(&program.name_expressions, "a name expression")?;

    let session = Session::new(program)?;
    let outcome = session.compile(&options, &expressions);
    let log = session.fetch((nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    let log = text_before_nul(&log.unwrap_or_default());
    let action = format!("compiling {} for {arch}", program.file_name);
    outcome.map_err(|error| error.during(&action).with_log(&log))?;

    let bytes = session.fetch(output)?;
    if bytes.iter().all(|&byte| byte == 0) {
        refuse!(Compile, "{action} made no code: leave out options such as -dlto and -arch");
    }
    let lowered_names = (program.name_expressions.iter().zip(&expressions.owned))
        .map(|(text, expression)| Ok((text.clone(), session.lowered_name(expression)?)))
        .collect::<Result<_>>()?;
    Ok(Image { bytes, arch: arch.clone(), log, lowered_names })
}

pub(super) fn known_capabilities() -> Result<Vec<Version>> {
    let mut count = 0;
    // SAFETY: `count` outlives the call.
    unsafe { nvrtc!(nvrtcGetNumSupportedArchs(&mut count)) }?;
    let mut numbers = vec![0; count.try_into().unwrap_or(0)];
    // SAFETY: there is room for that many.
    unsafe { nvrtc!(nvrtcGetSupportedArchs(numbers.as_mut_ptr())) }?;
    Ok(numbers.into_iter().map(|n| Version::new(n as u32 / 10, n as u32 % 10)).collect())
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
