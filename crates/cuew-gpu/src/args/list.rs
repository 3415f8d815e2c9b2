//! Arguments whose number and types are known only at run time.

use std::ffi::c_void;
use std::mem::{self, MaybeUninit};

use super::all::{Args, Described, Sealed};
use super::single::{Arg, Value};
use crate::error::Result;
use crate::heap::Use;
use crate::macros::refuse;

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
    described: Vec<Described<'a>>,
    /// Into `words`.
    starts: Vec<*const c_void>,
    words: Vec<Word>,
}

// SAFETY: it points only into its own bytes, and to blocks, which any thread may use.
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
        self.push_value(Self::value_of(&arg))
    }

    /// Adds an argument by its bytes, for a parameter whose size is known only at run time.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.push_value(Value::bytes_of(bytes))
    }

    #[inline]
    fn push_value(&mut self, value: Value<'_>) -> &mut Self {
        let (first, words) = (self.words.len(), value.size.div_ceil(size_of::<Word>()));
        if words > self.words.capacity() - first {
            self.grow(words);
        }
        // SAFETY: there is room for the value's words, which need not be initialised.
        let start = unsafe {
            self.words.set_len(first + words);
            let start = self.words.as_mut_ptr().add(first).cast();
            value.copy_to(start);
            start
        };
        self.starts.push(start);
        self.described.push(Self::describe(&value));
        self
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        let old = self.words.as_ptr().addr();
        self.words.reserve(more);
        let new = self.words.as_mut_ptr();
        self.starts.iter_mut().for_each(|it| *it = new.wrapping_byte_add(it.addr() - old).cast());
    }

    /// Replaces the argument at `index`, counted from 0, by one of the same size.
    #[inline]
    #[track_caller]
    pub fn set<A: Arg + 'a>(&mut self, index: usize, arg: A) -> Result<()> {
        let (value, len) = (Self::value_of(&arg), self.len());
        match self.described.get_mut(index) {
            Some(old) if old.size == value.size => *old = Self::describe(&value),
            Some(Described { size, .. }) => {
                refuse!(Arguments, "index {index} of the list has {size} bytes, not {}", value.size)
            }
            None => refuse!(InvalidInput, "a list of {len} arguments has no index {index}"),
        }
        // SAFETY: the place is in `words`, and has the value's size.
        unsafe { value.copy_to(self.starts[index].cast_mut()) };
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

    /// The value must be plain bytes, or from [`value_of`](Self::value_of) an argument that lives for `'a`.
    #[inline]
    fn describe(value: &Value<'_>) -> Described<'a> {
        // SAFETY: only the lifetime of a reference to a block changes. The argument either borrows that
        // block's buffer for `'a`, or owns it and has been forgotten, since it has no destructor.
        unsafe { mem::transmute::<Described<'_>, Described<'a>>(Described::of(value)) }
    }

    #[inline]
    fn value_of<A: Arg>(arg: &A) -> Value<'_> {
        const { assert!(!mem::needs_drop::<A>(), "this would be dropped: push a reference to it") };
        arg.as_arg()
    }
}

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl Args for $list {}
        impl Sealed for $list {
            #[inline]
            fn with<R>(&self, f: impl FnOnce(&[Described<'_>], &[*const c_void], &[Use<'_>]) -> R) -> R {
                f(&self.described, &self.starts, &[])
            }
        }
    )*};
}

lists!(ArgList<'_>, &ArgList<'_>, &mut ArgList<'_>);
