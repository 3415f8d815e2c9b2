//! With the feature `tracing`, each call is a span, and each failure an event. See docs/bindings/driver.md.
//!
//! `tracing`'s own macros would take several times as long to compile as all of cuew. So a function
//! has only a static and one call, and its metadata is made when a subscriber first wants it.

#![expect(missing_docs, reason = "only the macro here uses it")]

use std::cell::Cell;
use std::fmt::{self, Debug};
use std::sync::{Once, OnceLock};

use tracing::field::{FieldSet, Value, debug};
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
use tracing::metadata::Kind;
use tracing::subscriber::Interest;
use tracing::{Callsite, Level, Metadata, Span, dispatcher};

/// `bind!`, with the function wrapped.
#[doc(hidden)]
#[macro_export]
macro_rules! __cuew_traced_bind {
    (
        library $id:literal = $library:path;
        $(#[$attr:meta])*
        fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty = $($rest:tt)*
    ) => {
        $(#[$attr])*
        #[doc = "\n # Safety\n The arguments must be what the library's manual asks for."]
        #[inline]
        pub unsafe extern "system" fn $name($($arg: $ty),*) -> $result {
            #[allow(unused_imports)]
            use $crate::__library::trace::{NoStatus as _, Site};
            $crate::__cuew_bind! {
                library $id = $library;
                fn cuew_untraced($($arg: $ty),*) -> $result = $($rest)*
            }
            static SITE: Site = Site::new(
                concat!("cuew::", $id),
                stringify!($name),
                &[$(stringify!($arg),)* "returned", "fallback"],
            );
            let call = SITE.begin([$(&$arg),*]);
            // SAFETY: the caller's duties are the same.
            let returned = unsafe { cuew_untraced($($arg),*) };
            call.end(&[$(&$arg),*], &returned, returned.__is_failure());
            returned
        }
    };
}

/// A result that is no status never fails. A status has a method of this name, which comes first.
pub trait NoStatus {
    #[inline(always)]
    fn __is_failure(&self) -> bool {
        false
    }
}

impl<T> NoStatus for T {}

thread_local!(static FALLBACK: Cell<Option<&'static str>> = const { Cell::new(None) });

/// Notes that the call in progress goes to an older export.
#[inline]
pub fn note_fallback(export: &'static str) {
    FALLBACK.set(Some(export));
}

/// One function.
#[derive(Debug)]
pub struct Site {
    target: &'static str,
    name: &'static str,
    /// Its parameters, then `returned` and `fallback`.
    fields: &'static [&'static str],
    metadata: OnceLock<Metadata<'static>>,
    registration: Once,
}

/// A call in progress.
#[derive(Debug)]
pub struct Call {
    site: &'static Site,
    span: tracing::span::EnteredSpan,
    /// That of the call which this one is the fallback of.
    outer_fallback: Option<&'static str>,
}

impl Site {
    pub const fn new(
        target: &'static str,
        name: &'static str,
        fields: &'static [&'static str],
    ) -> Self {
        Self { target, name, fields, metadata: OnceLock::new(), registration: Once::new() }
    }

    pub fn begin<const N: usize>(&'static self, arguments: [&dyn Debug; N]) -> Call {
        let span = self.wanted().map_or_else(Span::none, |metadata| {
            let (fields, values) = (Vec::from_iter(metadata.fields()), arguments.map(debug));
            let pairs: [_; N] =
                std::array::from_fn(|i| (&fields[i], Some(&values[i] as &dyn Value)));
            Span::new(metadata, &metadata.fields().value_set(&pairs))
        });
        Call { site: self, span: span.entered(), outer_fallback: FALLBACK.take() }
    }

    fn wanted(&'static self) -> Option<&'static Metadata<'static>> {
        if Level::DEBUG > STATIC_MAX_LEVEL || Level::DEBUG > LevelFilter::current() {
            return None;
        }
        let metadata = self.metadata.get_or_init(|| {
            let fields = FieldSet::new(self.fields, tracing_core::identify_callsite!(self));
            Metadata::new(
                self.name,
                self.target,
                Level::DEBUG,
                None,
                None,
                None,
                fields,
                Kind::SPAN,
            )
        });
        self.registration.call_once(|| tracing_core::callsite::register(self));
        dispatcher::get_default(|dispatch| dispatch.enabled(metadata)).then_some(metadata)
    }
}

impl Callsite for Site {
    /// The subscriber is asked at each call.
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        // A site is made known only after that is set.
        self.metadata.wait()
    }
}

impl Call {
    pub fn end(self, arguments: &[&dyn Debug], returned: &dyn Debug, is_failure: bool) {
        let fallback = FALLBACK.replace(self.outer_fallback);
        self.span.record("returned", debug(returned)).record("fallback", fallback);
        if is_failure {
            let call = Spelling(self.site, arguments);
            tracing::warn!(target: "cuew", fallback, "{call} = {returned:?}");
        }
    }
}

/// Prints like `cuMemAlloc_v2(dptr: 0x7ffd3a1c, bytesize: 64)`.
struct Spelling<'a>(&'a Site, &'a [&'a dyn Debug]);

impl fmt::Display for Spelling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(site, arguments) = self;
        let pairs =
            site.fields.iter().zip(*arguments).map(|(name, value)| format!("{name}: {value:?}"));
        write!(f, "{}({})", site.name, Vec::from_iter(pairs).join(", "))
    }
}
