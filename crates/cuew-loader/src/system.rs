//! Finds a library that comes with the driver, and so lives where the system keeps its own.

use std::path::PathBuf;

use crate::finder::{Finder, Place, Quest};
use crate::origin::Origin;
use crate::platform;

/// The finder of the driver, and of what is installed with it.
#[derive(Debug)]
pub struct WithDriver;

impl Finder for WithDriver {
    fn resident_names(&self, quest: &Quest) -> Vec<PathBuf> {
        // A later name is the linker's, and may be a stub's.
        quest.names().first().map_or(Vec::new(), |name| vec![name.into()])
    }

    fn files_in(&self, quest: &Quest, dir: &Place) -> Vec<Place> {
        let mut places = Vec::new();
        for name in &quest.names() {
            places.push(Place { path: dir.path.join(name), origin: dir.origin });
        }
        places
    }

    fn usual_places(&self, quest: &Quest) -> Vec<Place> {
        places(quest, &platform::system_dirs())
    }
}

/// The system's loader comes first. Its directories follow one by one, because it stops at the
/// first file of a name, be that a stub.
fn places(quest: &Quest, system_dirs: &[PathBuf]) -> Vec<Place> {
    let (listed, mut places) = (quest.environment.library_dirs(), Vec::<Place>::new());
    let mut add = |path: PathBuf| {
        if places.iter().all(|known| known.path.as_os_str() != path.as_os_str()) {
            places.push(Place { path, origin: Origin::System });
        }
    };
    for name in &quest.names() {
        if platform::SYSTEM_SEARCH_IS_SAFE {
            add(name.into());
        }
        for dirs in &[&listed, system_dirs] {
            dirs.iter().for_each(|dir| add(dir.join(name)));
        }
    }
    places
}

#[cfg(all(test, target_os = "linux", target_pointer_width = "64"))]
mod tests {
    use super::*;
    use crate::environment::Environment;
    use crate::{Description, Series};

    static DRIVER: Description = Description::new("driver", "driver", "PATH")
        .series(&[Series::new(&["libcuda.so.1", "nvcuda.dll", "libcuda.so"])]);

    #[test]
    fn never_adds_the_working_directory() {
        let environment = Environment::with_library_path("/a::.:relative:/b:/a/");
        let quest = Quest { description: &DRIVER, environment, neighbours: &[] };
        let paths = places(&quest, &["/b".into()]).into_iter().map(|place| place.path);
        let expected = [
            "libcuda.so.1",
            "/a/libcuda.so.1",
            "/b/libcuda.so.1",
            "libcuda.so",
            "/a/libcuda.so",
            "/b/libcuda.so",
        ];
        assert_eq!(Vec::from_iter(paths), expected.map(PathBuf::from));
    }
}
