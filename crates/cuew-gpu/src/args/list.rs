//! Arguments whose number and types are known only at run time.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use super::all::{Args, Described, Sealed};
use super::single::{Arg, Value};
use crate::error::{Result, refuse};

/// Each argument starts a new one, so it is aligned as most parameters must be.
type Word = MaybeUninit<u128>;

/// A kernel's arguments, one by one. It copies values, and borrows memory for `'a`. A launch checks it
/// as it does a tuple, and allocates nothing; nor does filling it again after [`clear`](Self::clear).
///
/// ```no_run
/// # use cuew_gpu::{args::*, *};
/// # fn f(stream: Stream, scale: Function, x: Buffer<f32>, bias: Option<&Buffer<f32>>) -> Result<()> {
/// let mut list = ArgList::new();
/// list.push(&x).push(2.0f32).push(Nullable(bias));
/// unsafe { stream.launch(&scale, Grid::linear(x.len()), &list) }
/// # }
/// ```
///
/// It does not keep what it is given, so what has a destructor must be pushed by reference:
///
/// ```compile_fail,E0080
/// # use cuew_gpu::args::*;
/// struct Named(String, f32);
/// impl AsArg for Named {
///     fn as_arg(&self) -> Value<'_> { self.1.as_arg() }
/// }
/// ArgList::new().push(Named("scale".into(), 2.0));
/// ```
#[derive(Debug, Default)]
pub struct ArgList<'a> {
    described: Vec<Described>,
    /// Into `words`.
    starts: Vec<*const c_void>,
    words: Vec<Word>,
    borrowed: PhantomData<&'a ()>,
}

// SAFETY: it points only into its own bytes, and only compares the contexts.
unsafe impl Send for ArgList<'_> {}
// SAFETY: likewise.
unsafe impl Sync for ArgList<'_> {}

impl<'a> ArgList<'a> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an argument.
    #[inline]
    pub fn push<A: Arg + 'a>(&mut self, arg: A) -> &mut Self {
        let value = Self::value_of(&arg);
        let (old, room, first) = (self.words.as_ptr(), self.words.capacity(), self.words.len());
        self.words.resize(first + value.size.div_ceil(size_of::<Word>()), Word::uninit());
        let new = self.words.as_mut_ptr();
        if self.words.capacity() != room {
            let moved = |start: *const c_void| new.wrapping_byte_add(start.addr() - old.addr());
            self.starts.iter_mut().for_each(|start| *start = moved(*start).cast());
        }
        self.starts.push(new.wrapping_add(first).cast());
        self.described.push(Described::of(&value));
        self.copy(self.len() - 1, &value);
        self
    }

    /// Replaces the argument at `index`, counted from 0, by one of the same size.
    #[inline]
    #[track_caller]
    pub fn set<A: Arg + 'a>(&mut self, index: usize, arg: A) -> Result<()> {
        let (value, len) = (Self::value_of(&arg), self.len());
        match self.described.get_mut(index) {
            Some(old) if old.size == value.size => *old = Described::of(&value),
            Some(Described { size, .. }) => {
                refuse!(Arguments, "index {index} of the list has {size} bytes, not {}", value.size)
            }
            None => refuse!(InvalidInput, "a list of {len} arguments has no index {index}"),
        }
        self.copy(index, &value);
        Ok(())
    }

    /// Removes all arguments.
    #[inline]
    pub fn clear(&mut self) {
        self.described.clear();
        self.starts.clear();
        self.words.clear();
    }

    /// The number of arguments.
    #[inline]
    pub fn len(&self) -> usize {
        self.described.len()
    }

    /// Whether there are no arguments.
    pub fn is_empty(&self) -> bool {
        self.described.is_empty()
    }

    #[inline]
    fn value_of<A: Arg>(arg: &A) -> Value<'_> {
        const { assert!(!mem::needs_drop::<A>(), "this would be dropped: push a reference to it") };
        arg.as_arg()
    }

    /// The argument at `index` must have the value's size.
    #[inline]
    fn copy(&mut self, index: usize, value: &Value<'_>) {
        let place = self.starts[index].cast_mut().cast::<u8>();
        // SAFETY: both have that size, and the place is in `words`, which may hold any bytes.
        unsafe { place.copy_from_nonoverlapping(value.start().cast(), value.size) };
    }
}

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl Args for $list {}
        impl Sealed for $list {
            #[inline]
            fn with<R>(&self, f: impl FnOnce(&[Described], &[*const c_void]) -> R) -> R {
                f(&self.described, &self.starts)
            }
        }
    )*};
}

lists!(ArgList<'_>, &ArgList<'_>, &mut ArgList<'_>);
