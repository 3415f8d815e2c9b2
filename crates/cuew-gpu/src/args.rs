//! What can be passed to a kernel.

use std::ffi::c_void;
use std::ptr;

use cuew::{CUcontext, CUdeviceptr};

use crate::{Buffer, Pod, Stream, View, ViewMut};

/// An argument of a kernel: a [`Pod`] value, a reference to a [`Buffer`], a view or a reference to
/// one, or [`Raw`]. Buffers and views are passed as their address.
#[diagnostic::on_unimplemented(
    note = "pass a `Pod` value, `&buffer`, `&mut buffer` or a view; wrap anything else in `Raw`"
)]
pub trait Arg: sealed::Arg {}

/// The arguments of a kernel: a tuple of up to 32 [`Arg`]s. Write one argument as `(x,)`.
#[diagnostic::on_unimplemented(note = "arguments are a tuple: `()`, `(x,)`, `(x, y)` and so on")]
pub trait Args: sealed::Args {}

/// Passes a value that is not [`Pod`] by its bytes: a pointer, a `bool`, a struct with padding, a
/// `CUtensorMap`.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Raw<T>(pub T);

pub(crate) mod sealed {
    use super::{CUcontext, c_void};

    #[derive(Clone, Copy, Debug)]
    pub struct Described {
        /// Valid for `size` bytes while the argument is borrowed.
        pub value: *const c_void,
        pub size: usize,
        /// The context of the memory that it points to, if that is known.
        pub context: Option<CUcontext>,
    }

    pub trait Arg {
        fn describe(&self) -> Described;
    }

    pub trait Args {
        /// Calls `f` with the arguments, and with their values as the driver takes them.
        fn with<R>(&self, f: impl FnOnce(&[Described], &mut [*mut c_void]) -> R) -> R;
    }
}

use sealed::Described;

impl Described {
    #[inline]
    fn value<T>(value: &T) -> Self {
        Self { value: ptr::from_ref(value).cast(), size: size_of::<T>(), context: None }
    }

    #[inline]
    fn memory(address: &CUdeviceptr, stream: &Stream) -> Self {
        Self { context: Some(stream.0.context().raw), ..Self::value(address) }
    }
}

macro_rules! arg {
    ($($bound:ident for $type:ty, |$this:ident| $described:expr;)*) => {$(
        impl<T: $bound> Arg for $type {}
        impl<T: $bound> sealed::Arg for $type {
            #[inline]
            fn describe(&self) -> Described {
                let $this = self;
                $described
            }
        }
    )*};
}

arg! {
    Pod for T, |value| Described::value(value);
    Copy for Raw<T>, |raw| Described::value(&raw.0);
    Pod for &Buffer<T>, |buffer| Described::memory(&buffer.address, buffer.stream());
    Pod for &mut Buffer<T>, |buffer| Described::memory(&buffer.address, buffer.stream());
    Pod for View<'_, T>, |view| Described::memory(&view.0.address, view.0.stream);
    Pod for &View<'_, T>, |view| Described::memory(&view.0.address, view.0.stream);
    Pod for ViewMut<'_, T>, |view| Described::memory(&view.0.address, view.0.stream);
    Pod for &ViewMut<'_, T>, |view| Described::memory(&view.0.address, view.0.stream);
    Pod for &mut ViewMut<'_, T>, |view| Described::memory(&view.0.address, view.0.stream);
}

/// Implements `Args` for the tuple of these types, and for each shorter one.
macro_rules! tuples {
    (@one $($name:ident)*) => {
        impl<$($name: Arg),*> Args for ($($name,)*) {}
        impl<$($name: Arg),*> sealed::Args for ($($name,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn with<R>(&self, f: impl FnOnce(&[Described], &mut [*mut c_void]) -> R) -> R {
                let ($($name,)*) = self;
                let described = [$($name.describe()),*];
                f(&described, &mut described.map(|arg: Described| arg.value.cast_mut()))
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(
    A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16
    A17 A18 A19 A20 A21 A22 A23 A24 A25 A26 A27 A28 A29 A30 A31 A32
);
