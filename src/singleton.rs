//! Holds the process's one copy of a library, or the reason why it has none.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::InitError;
use crate::candidates::{Loaded, Product, Request};
use crate::search::Environment;

/// The public face of a [`Loaded`] library.
pub(crate) trait Face: 'static {
    const PRODUCT: Product;
    fn new(loaded: Loaded) -> Self;
    fn loaded(&self) -> &Loaded;
}

type Failure = Option<InitError>;

pub(crate) struct Singleton<T> {
    value: OnceLock<T>,
    /// Why the last default search failed. It is locked during any search, so there is one at a time.
    failure: Mutex<Failure>,
}

impl<T: Face> Singleton<T> {
    pub const fn new() -> Self {
        Self { value: OnceLock::new(), failure: Mutex::new(None) }
    }

    /// The library, if it has been loaded.
    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    pub fn last_failure(&self) -> Failure {
        self.lock().clone()
    }

    /// The library for a function's first call. A failed search is not repeated, so calls stay cheap.
    pub fn for_call(&self) -> Option<&T> {
        self.get().or_else(|| {
            let mut failure = self.lock();
            if failure.is_none() {
                // SAFETY: with no path, only the machine's own library or the user's choice is run.
                *failure = unsafe { self.search(&T::PRODUCT.default_request(), &failure) }.err();
            }
            self.get()
        })
    }

    /// # Safety
    /// As for [`Product::search`].
    pub unsafe fn load(&self, request: &Request) -> Result<&T, InitError> {
        if let Some(value) = self.get() {
            return Self::reuse(value, request);
        }
        let mut failure = self.lock();
        // SAFETY: the caller vouches for the path.
        let result = unsafe { self.search(request, &failure) };
        if *request == T::PRODUCT.default_request() {
            *failure = result.as_ref().err().cloned();
        }
        result
    }

    /// # Safety
    /// As for [`Product::search`].
    unsafe fn search(&self, request: &Request, _: &MutexGuard<Failure>) -> Result<&T, InitError> {
        if let Some(value) = self.get() {
            return Self::reuse(value, request);
        }
        // SAFETY: the caller vouches for the path.
        let loaded = unsafe { T::PRODUCT.search(request) }?;
        Ok(self.value.get_or_init(|| T::new(loaded)))
    }

    /// The variable has had its say, so only the program's own request can object.
    fn reuse<'a>(value: &'a T, request: &Request) -> Result<&'a T, InitError> {
        T::PRODUCT.admit(value.loaded(), request, &Environment::default()).map(|()| value)
    }

    fn lock(&self) -> MutexGuard<'_, Failure> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
