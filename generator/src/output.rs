//! Writes a file so that a failure leaves the old one whole.

use std::io::Write;
use std::path::Path;
use std::{fs, io};

use crate::Error;

/// Replaces `path` with `text` in one step. A symbolic link is followed, and permissions stay.
pub fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    replace(path, text).map_err(Error::io("write", path))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    // Something new, or a device such as /dev/null, has no old content to protect.
    let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return fs::write(path, text);
    };
    let path = fs::canonicalize(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(old.permissions())?;
    file.persist(path)?;
    Ok(())
}
