//! Makes headers in which cuda.h has ten times its declarations: its own, and nine renamed copies.

use std::fs;
use std::path::Path;

use crate::Result;

/// How the names that these headers declare begin. A copy's mark goes right after.
const PREFIXES: &[&str] =
    &["cu", "CU", "PFN_cu", "__cuda_", "cl_", "CL_", "NVCL_", "CIG_", "STREAM_"];

/// Every copy's functions must return the real `CUresult`, and include the real header.
const SHARED: [&str; 2] = ["CUresult", "cuda"];

pub fn write_headers(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let mut text = fs::read(from.join(&name))?;
        if name == "cuda.h" || name == "cudaTypedefs.h" {
            let original = String::from_utf8_lossy(&text).into_owned();
            text.extend((1..10).flat_map(|copy| renamed(&original, copy).into_bytes()));
        }
        fs::write(to.join(name), text)?;
    }
    Ok(())
}

fn renamed(header: &str, copy: u32) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut text = String::new();
    for piece in header.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        match PREFIXES.iter().find(|prefix| word.starts_with(**prefix)) {
            Some(prefix) if !SHARED.contains(&word) => {
                text += &format!("{prefix}X{copy}{}", &piece[prefix.len()..]);
            }
            _ => text += piece,
        }
    }
    text.replace("} CUresult;", &format!("}} CUX{copy}result;"))
}
