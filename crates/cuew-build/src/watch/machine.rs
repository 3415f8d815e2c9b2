//! Has cargo run the script again when the machine may have other GPUs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cuew_cache::Key;
use cuew_toolchain::Arch;

use crate::cargo::Cargo;
use crate::interest::Interest;

/// These get a new date when a GPU is plugged in or its driver is loaded.
const DEVICE_DIRS: [&str; 2] = ["/dev", "/dev/dri"];

/// Linux gives it a new value at each start.
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

/// `gpus` are those that the build has found.
///
/// No file's date shows that a target directory is now used on another machine, as on a cluster. So the
/// build leaves an empty file on this one, and cargo runs the script wherever that file is missing.
pub(crate) fn depend_on_gpus(gpus: &[Arch], cargo: &Cargo) {
    // Where none can be left, a file that is never there runs the script in every build.
    let mark = mark(gpus).unwrap_or_else(|| "/cuew-gpus-unknown".into());
    cargo.say("rerun-if-changed", mark.display());
    DEVICE_DIRS.iter().for_each(|dir| cargo.depend_on(Interest::Entries(dir.into())));
}

fn mark(gpus: &[Arch]) -> Option<PathBuf> {
    let key = Key::new().add(fs::read(BOOT_ID).ok()?).add(format!("{gpus:?}")).finish();
    // Not in `TMPDIR`, which machines may share.
    let mark = Path::new("/tmp").join(format!("cuew-gpus-{}", &key.to_hex()[..32]));
    if let Ok(new) = File::create_new(&mark) {
        // Cargo would take a file that is younger than this run for a change.
        new.set_modified(SystemTime::now() - Duration::from_secs(3600)).ok()?;
    }
    mark.is_file().then_some(mark)
}
