//! Text on its way to and from C.

use std::ffi::{CStr, CString};

use crate::error::Result;
use crate::macros::refuse;

#[track_caller]
pub(crate) fn c_string(text: &str, what: &str) -> Result<CString> {
    match CString::new(text) {
        Ok(text) => Ok(text),
        Err(error) => refuse!(InvalidInput, "{what} has a NUL at byte {}", error.nul_position()),
    }
}

pub(crate) fn text_before_nul(bytes: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes);
    String::from_utf8_lossy(text).into_owned()
}
