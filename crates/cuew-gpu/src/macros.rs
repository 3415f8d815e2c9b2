//! Two short ways to fail, for the core and for the layers over libraries alike.

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        cuew::$function($($arg),*)
            .result()
            .map_err(|error| $crate::Error::driver(stringify!($function), error))
    };
}

/// Returns an error of this kind, with a formatted message.
macro_rules! refuse {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)))
    };
}

pub(crate) use {call, refuse};
