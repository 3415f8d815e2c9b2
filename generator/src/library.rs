//! The libraries that the generator binds, and what sets them apart.

use crate::model::Type;

/// One of NVIDIA's libraries.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Library {
    /// The driver, from cuda.h and its companions
    Driver,
    /// The run-time compiler, from nvrtc.h
    Nvrtc,
}

impl Library {
    /// Its headers in include order, and whether each must be there.
    pub(crate) fn headers(self) -> &'static [(&'static str, bool)] {
        match self {
            Self::Driver => &[
                ("cuda.h", true),
                ("cudaGL.h", true),
                ("cudaEGL.h", false),
                ("cudaVDPAU.h", false),
                ("cudaD3D11.h", false),
                ("cudaProfiler.h", false),
            ],
            Self::Nvrtc => &[("nvrtc.h", true)],
        }
    }

    /// The header that must be there before any other.
    pub fn main_header(self) -> &'static str {
        self.headers()[0].0
    }

    /// The enum that its functions return.
    pub(crate) fn result_type(self) -> &'static str {
        match self {
            Self::Driver => "CUresult",
            Self::Nvrtc => "nvrtcResult",
        }
    }

    /// A function by which its header is recognised.
    pub(crate) fn landmark(self) -> &'static str {
        match self {
            Self::Driver => "cuInit",
            Self::Nvrtc => "nvrtcVersion",
        }
    }

    /// Whether a function with this result has something to return when it cannot be called.
    pub(crate) fn can_return(self, result: &Type) -> bool {
        result.name() == Some(self.result_type())
            || (self == Self::Nvrtc && result.to_string() == "*const c_char")
    }
}
