//! Turns a model, which is a plain Rust function, into the export that it stands for.

use std::ffi::c_void;
use std::mem;

use cuew::Version;
use cuew::library::Api;

use crate::argument::Argument;
use crate::call::Status;
use crate::failure::{Outcome, unmodelled};
use crate::process::{self, Needs};
use crate::state::State;

/// One modelled library.
pub(crate) struct Library {
    pub name: &'static str,
    /// The library that defines its status. cuBLAS and cuBLASLt share one.
    pub status: &'static str,
    pub functions: fn() -> &'static [cuew::Function],
    /// Its version on a machine whose driver is of this CUDA release.
    pub version: fn(Version) -> Version,
    pub rows: &'static [&'static [Row]],
    /// What stands for each function that has no row.
    pub lacks_model: *const c_void,
}

impl Library {
    pub const fn new<A: Api, S: Status>(
        version: fn(Version) -> Version,
        rows: &'static [&'static [Row]],
    ) -> Self {
        let lacks_model = lacks_model::<S> as *const c_void;
        Self {
            name: A::NAME,
            status: S::LIBRARY,
            functions: A::functions,
            version,
            rows,
            lacks_model,
        }
    }
}

/// It is called with the arguments of whichever function it stands for. On a 64-bit system, which is
/// all that a machine is installed on, the caller removes those, so they need not be declared.
extern "system" fn lacks_model<S: Status>() -> S {
    process::call(&[], |_| unmodelled!("this function"))
}

/// One modelled function.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// As cuew names it.
    pub name: &'static str,
    pub address: *const c_void,
    pub needs: Needs,
    pub releases: bool,
}

/// A function of the state and of a C function's arguments.
pub(crate) trait Model<Arguments, S>: Copy {
    type Prototype;
    const ADDRESS: *const c_void;
}

impl Row {
    /// The binding is given so that the compiler holds the model to its prototype.
    pub const fn new<A, S, M: Model<A, S>>(
        name: &'static str,
        _: M,
        _: fn() -> M::Prototype,
    ) -> Self {
        Self::at(name, M::ADDRESS)
    }

    pub const fn at(name: &'static str, address: *const c_void) -> Self {
        Self { name, address, needs: Needs::Health, releases: false }
    }

    pub const fn needs(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    pub const fn releases(self) -> Self {
        Self { releases: true, ..self }
    }
}

/// The row for a function that is in scope, and its model.
macro_rules! row {
    ($function:ident, $model:expr) => {
        $crate::export::Row::new(stringify!($function), $model, || $function)
    };
}

pub(crate) use row;

/// Implements `Model` for functions of these arguments, and of each shorter list.
macro_rules! models {
    (@one $($name:ident)*) => {
        impl<M, S: Status, $($name: Argument),*> Model<($($name,)*), S> for M
        where
            M: Fn(&mut State, $($name),*) -> Outcome + Copy,
        {
            type Prototype = unsafe extern "system" fn($($name::Raw),*) -> S;

            const ADDRESS: *const c_void = {
                #[allow(non_snake_case, reason = "each value is named for its type")]
                unsafe extern "system" fn export<M, S: Status, $($name: Argument),*>($($name: $name::Raw),*) -> S
                where
                    M: Fn(&mut State, $($name),*) -> Outcome + Copy,
                {
                    const { assert!(size_of::<M>() == 0) };
                    // SAFETY: this is a copy of the model that `Row::new` was shown, which has no
                    // bytes. The caller vouches for the arguments.
                    process::call(&[$(<$name>::bits($name)),*], |state| unsafe {
                        mem::zeroed::<M>()(state, $(<$name>::from_raw($name)),*)
                    })
                }
                export::<M, S, $($name),*> as *const c_void
            };
        }
    };
    () => { models!(@one); };
    ($first:ident $($rest:ident)*) => {
        models!(@one $first $($rest)*);
        models!($($rest)*);
    };
}

models!(A B C D E F G H I J K L N O P Q R T U V W X Y);
