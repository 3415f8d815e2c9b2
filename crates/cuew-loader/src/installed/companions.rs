//! Opens what a library needs from beside it. The system's loader takes a library that is open
//! already for any later request of that name, so nothing of another installation gets in.

use std::path::{Path, PathBuf};

use cuew_toolchain::__libraries::cuda_major_in;
use cuew_toolchain::{LibraryName, Version};

use super::files;
use crate::description::{Description, Series};
use crate::finder::{Quest, Stage};
use crate::loaded::{Companion, Loaded};
use crate::platform::{self, Handle};
use crate::rejection::Rejection;

/// The companion of the library at `file`. One Python can have the wheels of several versions of CUDA,
/// and those that are not for `cuda` are passed over.
#[cold]
#[inline]
fn beside(
    (file, package): (&Path, &str),
    cuda: Option<u32>,
    name: &str,
    release: Option<Version>,
) -> Option<PathBuf> {
    for (place, dir) in files::dirs_around(file, package).iter().enumerate() {
        let Some(found) = files::companion_in(dir, name, release) else { continue };
        if place == 0 || cuda.is_none() || cuda_major_in(dir).is_none_or(|its| Some(its) == cuda) {
            return Some(found);
        }
    }
    None
}

/// Opens what all of `series` need and the process lacks. Until the library at `file` is open, one of
/// `needs` that is not beside it is left to the system, which may know of it from the library's run path.
/// Those come last: some never unload, and would then stand in the way of another installation's.
///
/// # Safety
/// They are run.
#[cold]
#[inline]
pub unsafe fn needed(
    quest: &Quest,
    series: &[&Series],
    file: &Path,
    stage: Stage,
) -> Result<Vec<Companion>, Rejection> {
    let mut opened = Vec::new();
    let Some(first) = series.first() else { return Ok(opened) };
    let (library, cuda) = ((file, quest.description.name), files::common_cuda(series));
    for name in first.needs_any.iter().chain(first.needs) {
        let needs_it = |it: &&Series| it.needs.contains(name) || it.needs_any.contains(name);
        if !platform::is_native(name) || !series.iter().all(needs_it) {
            continue;
        }
        let (resident, is_own) = (Handle::resident(Path::new(name)), first.needs.contains(name));
        if resident.is_some() && (stage == Stage::Adopted || !is_own) {
            continue;
        }
        let lacks = |why: Rejection| why.of_needed(name);
        let may_wait =
            is_own && stage == Stage::Unopened && !quest.environment.has_relative_copy_of(name);
        let path = match (beside(library, cuda, name, None), resident) {
            (Some(own), Some(resident)) => {
                if Handle::resident_at(&own).is_some_and(|own| own.is(&resident)) {
                    continue;
                }
                let loaded = resident.path().unwrap_or_else(|| name.into());
                return Err(Rejection::Conflict { loaded });
            }
            (Some(own), None) => own,
            (None, Some(_)) => continue,
            (None, None) if may_wait => continue,
            (None, None) if quest.may_ask_system_for(name) => name.into(),
            (None, None) => return Err(lacks(Rejection::Absent)),
        };
        // SAFETY: the caller vouches for it.
        let handle = unsafe { Handle::open(&path) }.map_err(lacks)?;
        opened.push(Companion { path, handle });
    }
    Ok(opened)
}

/// Requires that the process's copy of `peer`, if `series` needs one, is for the same version of CUDA.
///
/// # Safety
/// It is asked for its version.
#[cold]
#[inline]
pub unsafe fn check_peer(series: &Series, peer: &Description) -> Result<(), Rejection> {
    let is_peer = |name: &&&str| peer.series.iter().any(|it| it.files.contains(name));
    for name in series.needs.iter().filter(is_peer) {
        let Some(handle) = Handle::resident(Path::new(name)) else { continue };
        let needed = handle.path().unwrap_or_else(|| name.into());
        // SAFETY: the caller vouches for it.
        let version = unsafe { peer.version_of(&handle, &needed) };
        let found = peer.cuda_of(version.map_err(|why| why.of_needed(name))?);
        if let Some((found, required)) = found.zip(series.cuda).filter(|(one, two)| one != two) {
            return Err(Rejection::OtherCuda { needed, found, required });
        }
    }
    Ok(())
}

/// Opens what `library` may ask for by name later, as far as that is beside it.
///
/// # Safety
/// They are run.
#[cold]
#[inline]
pub unsafe fn add_optional(library: &mut Loaded) {
    let (description, release) = (library.description, library.release());
    let series = library.series().or(description.series.first().filter(|_| description.is_core));
    let opens = series.map_or(&[][..], |series| series.opens);
    let cuda = series.and_then(|series| series.cuda);
    for name in opens.iter().filter(|name| platform::is_native(name)) {
        let is_numbered = LibraryName::parse(name).is_some_and(|name| name.version().is_some());
        if is_numbered && Handle::resident(Path::new(name)).is_some() {
            continue;
        }
        if let Some(path) = beside((&library.path, description.name), cuda, name, Some(release))
            // SAFETY: the caller vouches for it.
            && let Ok(handle) = unsafe { Handle::open(&path) }
        {
            library.companions.push(Companion { path, handle });
        }
    }
}
