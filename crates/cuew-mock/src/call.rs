//! The record of one call.

use std::fmt;
use std::sync::Arc;

use cuew::nvrtc::nvrtcResult;
use cuew::{CUresult, Driver, Nvrtc};

/// A call that the program made. It prints like `cuMemFree(0xd0000000000000) = CUDA_SUCCESS`.
#[derive(Clone)]
pub struct Call {
    pub(crate) name: &'static str,
    pub(crate) export: &'static str,
    pub(crate) arguments: Vec<u64>,
    pub(crate) kernel: Option<Arc<str>>,
    pub(crate) code: u32,
    pub(crate) code_name: Option<&'static str>,
}

impl Call {
    /// The function by its plain name: `cuMemAlloc` for `cuMemAlloc_v2` too.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The export that it reached, which depends on the driver if the function has fallbacks.
    pub fn export(&self) -> &'static str {
        self.export
    }

    /// The bits of each argument of that export, in order. A pointer gives its address. A function
    /// that has no model gives none.
    pub fn arguments(&self) -> &[u64] {
        &self.arguments
    }

    /// The kernel that it launched, if it did.
    pub fn kernel(&self) -> Option<&str> {
        self.kernel.as_deref()
    }

    /// Whether it returned success.
    pub fn succeeded(&self) -> bool {
        self.code == 0
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // No size or count is this large.
        let spell =
            |&bits: &u64| if bits >> 40 == 0 { bits.to_string() } else { format!("{bits:#x}") };
        write!(
            f,
            "{}({}) = ",
            self.name,
            Vec::from_iter(self.arguments.iter().map(spell)).join(", ")
        )?;
        match self.code_name {
            Some(name) => f.write_str(name),
            None => self.code.fmt(f),
        }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Which call something comes from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    /// Its place in the log.
    pub index: usize,
    pub name: &'static str,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (call {})", self.name, self.index + 1)
    }
}

/// What the functions of a modelled library return: a `CUresult`, an `nvrtcResult`, or the status of a
/// library that a feature adds, such as cuBLASLt's `cublasStatus_t`.
pub trait Status: sealed::Status {}

pub(crate) mod sealed {
    pub trait Status: Copy + 'static {
        const LIBRARY: &'static str;
        /// What a call returns that the mock cannot serve.
        const UNSERVED: Self;

        fn from_number(number: u32) -> Self;
        fn number(self) -> u32;
        fn spelling(self) -> Option<&'static str>;
    }
}

/// Each row is the type of a library's status, the library, and the status of a call that cannot be served.
macro_rules! statuses {
    ($($status:ident of $api:ident, $unserved:path;)*) => {$(
        impl $crate::Status for $status {}
        impl $crate::call::sealed::Status for $status {
            const LIBRARY: &'static str = <$api as cuew::library::Api>::NAME;
            const UNSERVED: Self = $unserved;

            fn from_number(number: u32) -> Self {
                Self(number)
            }

            fn number(self) -> u32 {
                self.0
            }

            fn spelling(self) -> Option<&'static str> {
                self.name()
            }
        }
    )*};
}

statuses! {
    CUresult of Driver, cuew::CUDA_ERROR_NOT_SUPPORTED;
    nvrtcResult of Nvrtc, cuew::nvrtc::NVRTC_ERROR_INTERNAL_ERROR;
}

#[cfg(feature = "libraries")]
pub(crate) use statuses;
