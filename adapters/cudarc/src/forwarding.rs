//! Short ways to write raw calls.

/// Each line gives a function its name and parameters, and the raw function that takes those in that order.
/// `sys` and `check` must be in scope.
macro_rules! forward {
    ($error:ident: $($name:ident = $raw:ident($($parameter:ident: $type:ty),* $(,)?);)*) => {$(
        #[doc = concat!("Calls `", stringify!($raw), "`.\n\n# Safety\nAs for that function.")]
        #[allow(clippy::too_many_arguments, reason = "they are the library's")]
        #[inline]
        #[track_caller]
        pub unsafe fn $name($($parameter: $type),*) -> Result<(), $error> {
            // SAFETY: the caller vouches for it.
            check(unsafe { sys::$raw($($parameter),*) })
        }
    )*};
}

/// Gives what a raw call writes through its first parameter. It is as unsafe as that call.
macro_rules! output_of {
    ($raw:ident($($argument:expr),*)) => {{
        let mut output = std::mem::zeroed();
        check(sys::$raw(&mut output, $($argument),*)).map(|()| output)
    }};
}

/// A library's descriptor, which its drop destroys.
#[derive(Debug)]
#[cfg(any(feature = "cublaslt", feature = "cudnn"))]
pub(crate) struct Owned<H: Copy, Status>(pub H, pub unsafe extern "system" fn(H) -> Status);

#[cfg(any(feature = "cublaslt", feature = "cudnn"))]
impl<H: Copy, Status> Drop for Owned<H, Status> {
    fn drop(&mut self) {
        // SAFETY: it is made only of a new descriptor and the function that destroys that.
        unsafe { self.1(self.0) };
    }
}

pub(crate) use {forward, output_of};
