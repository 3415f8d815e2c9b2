//! The C world that the headers are parsed in: one target, and our shims for every system header.
//! Nothing of the machine gets in, so the output depends on NVIDIA's headers alone.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::{Error, Headers};

/// What NVIDIA's headers borrow from the C library, OpenGL, EGL, VDPAU and Direct3D. COM interfaces
/// are only ever pointed to, so `void` serves and users need no particular Windows crate.
const SHIM_TYPES: &str = "\
typedef __SIZE_TYPE__ size_t, uintptr_t;
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef unsigned int GLuint, GLenum;
typedef int EGLint;
typedef void *EGLImageKHR, *EGLStreamKHR, *EGLSyncKHR;
typedef uint32_t VdpDevice, VdpVideoSurface, VdpOutputSurface;
typedef int VdpGetProcAddress(VdpDevice device, uint32_t id, void **function);
typedef void IDXGIAdapter, ID3D11Device, ID3D11Resource;
";

/// The system headers that they include. All are empty: [`SHIM_TYPES`] comes first.
const SHIM_FILES: [&str; 9] = [
    "stdlib.h",
    "stddef.h",
    "stdint.h",
    "GL/gl.h",
    "EGL/egl.h",
    "EGL/eglext.h",
    "vdpau/vdpau.h",
    "rpcsal.h",
    "D3D11_1.h",
];

/// Which declarations the headers show.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// What a C program sees: the aliases and the deprecation marks, but only current functions.
    Public,
    /// Every export that there ever was, each under its own name.
    Internal,
    /// The same with the `PFN_` typedefs, which tell first versions.
    Versioned,
}

pub struct Sandbox<'a> {
    headers: &'a Headers,
    dir: TempDir,
    pub args: Vec<String>,
}

impl<'a> Sandbox<'a> {
    pub fn new(headers: &'a Headers) -> Result<Self, Error> {
        let dir = TempDir::new().map_err(Error::io("write to", &std::env::temp_dir()))?;
        for shim in SHIM_FILES {
            write(&dir.path().join(shim), "")?;
        }
        // Layouts are the same on every 64-bit platform. C99 would lose `CUtensorMap`'s alignment.
        let mut args = ["--target=x86_64-unknown-linux-gnu", "-std=c11", "-nostdinc", "-w"]
            .map(String::from)
            .to_vec();
        args.push("-ferror-limit=0".to_owned());
        for dir in [dir.path()].into_iter().chain(headers.dirs.iter().map(AsRef::as_ref)) {
            args.push(format!("-I{}", unicode(dir)?));
        }
        Ok(Self { headers, dir, args })
    }

    /// Writes a C file that includes every header and ends in `tail`, and returns its path.
    pub fn source(&self, view: View, tail: &str) -> Result<String, Error> {
        let mut text = SHIM_TYPES.to_owned();
        if view != View::Public {
            text += "#define __CUDA_API_VERSION_INTERNAL\n";
        }
        for header in &self.headers.files {
            text += &format!("#include <{}>\n", header.name);
            let typedefs = header.typedefs.as_deref().and_then(Path::file_name);
            if let Some(typedefs) = typedefs.filter(|_| view == View::Versioned) {
                text += &format!("#include <{}>\n", typedefs.display());
            }
            // `cuWGLGetDevice` is behind `_WIN32`. The main header has settled the calling
            // convention by now, so nothing else changes.
            text += "#define _WIN32 1\n";
        }
        let path = self.dir.path().join("cuew-source.h");
        write(&path, &(text + tail))?;
        unicode(&path).map(str::to_owned)
    }
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
    parent.and_then(|()| fs::write(path, text)).map_err(Error::io("write", path))
}

fn unicode(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| Error::NotUnicode(path.to_owned()))
}
