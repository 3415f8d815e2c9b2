//! The objects behind one kind of handle.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cuew::{CUDA_ERROR_INVALID_HANDLE, CUcontext};

use crate::call::Origin;
use crate::failure::{Outcome, misuse};

/// No number is given twice in a process, so a stale handle is never taken for a new one.
pub(crate) fn new_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(0x10, Relaxed)
}

pub(crate) trait Object: 'static {
    /// What its handle points to, in name only.
    type Opaque;
    const NOUN: &'static str;

    /// The context that it goes with, or null.
    fn context(&self) -> CUcontext;
}

pub(crate) type Handle<T> = *mut <T as Object>::Opaque;

pub(crate) struct Table<T: Object> {
    /// With the call that made it, if the program has to release it.
    live: BTreeMap<Handle<T>, (T, Option<Origin>)>,
    /// With the call that ended it.
    gone: BTreeMap<Handle<T>, Origin>,
}

impl<T: Object> Default for Table<T> {
    fn default() -> Self {
        Self { live: BTreeMap::new(), gone: BTreeMap::new() }
    }
}

impl<T: Object> Table<T> {
    pub fn add(&mut self, object: T, made_by: Option<Origin>) -> Handle<T> {
        self.add_as(ptr::without_provenance_mut(new_number()), object, made_by)
    }

    /// The handle is a new one, or that of an object which has ended.
    pub fn add_as(&mut self, handle: Handle<T>, object: T, made_by: Option<Origin>) -> Handle<T> {
        self.live.insert(handle, (object, made_by));
        handle
    }

    /// For a handle that may rightly be of no object.
    pub fn find(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.live.get_mut(&handle).map(|(object, _)| object)
    }

    pub fn get(&mut self, handle: Handle<T>) -> Outcome<&mut T> {
        if let Some((object, _)) = self.live.get_mut(&handle) {
            return Ok(object);
        }
        let noun = T::NOUN;
        match self.gone.get(&handle) {
            Some(call) => misuse!(CUDA_ERROR_INVALID_HANDLE, "uses {noun} after {call} ended it"),
            None => {
                misuse!(CUDA_ERROR_INVALID_HANDLE, "takes {handle:?} for {noun} of this machine")
            }
        }
    }

    pub fn remove(&mut self, handle: Handle<T>, now: Origin) -> Outcome {
        self.get(handle)?;
        self.live.remove(&handle);
        self.gone.insert(handle, now);
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        self.live.iter().map(|(handle, (object, _))| (*handle, object))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.live.values_mut().map(|(object, _)| object)
    }
}

/// What is done to tables of every kind.
pub(crate) trait AnyTable: Any {
    /// The calls whose objects the program has yet to release.
    fn owed(&self) -> Vec<Origin>;

    /// Ends a context's objects, and gives the calls of those that were owed.
    fn end_with(&mut self, context: CUcontext, now: Origin) -> Vec<Origin>;
}

impl<T: Object> AnyTable for Table<T> {
    fn owed(&self) -> Vec<Origin> {
        self.live.values().filter_map(|(_, made_by)| *made_by).collect()
    }

    fn end_with(&mut self, context: CUcontext, now: Origin) -> Vec<Origin> {
        let mut owed = Vec::new();
        self.live.retain(|handle, (object, made_by)| {
            if object.context() == context {
                self.gone.insert(*handle, now);
                owed.extend(*made_by);
            }
            object.context() != context
        });
        owed
    }
}

/// The objects of the libraries that features add, in a table for each type.
#[derive(Default)]
pub(crate) struct Tables(BTreeMap<TypeId, Box<dyn AnyTable>>);

impl Tables {
    #[cfg(feature = "libraries")]
    pub fn of<T: Object>(&mut self) -> &mut Table<T> {
        let table = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::<Table<T>>::default());
        <dyn Any>::downcast_mut(&mut **table).expect("it was found by its type")
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut dyn AnyTable> {
        self.0.values_mut().map(|table| &mut **table)
    }
}
