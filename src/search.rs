//! Decides where to look for a library. The environment comes in as a value, and nothing is opened.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use crate::platform;

/// Who chose the candidates, which decides the cure if none works.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    /// The program, with `Loader::path`.
    Program,
    /// The user, with a variable such as `CUEW_DRIVER_PATH`.
    Variable,
    /// Nobody: these are the usual places.
    System,
}

/// The variables that steer the search.
#[derive(Default)]
pub(crate) struct Environment {
    chosen_path: Option<OsString>,
    library_path: Option<OsString>,
}

impl Environment {
    /// A set-uid process must not let its caller choose the code that it runs, so it sees none.
    pub(crate) fn of_process(path_variable: &str) -> Self {
        if platform::is_privileged() {
            return Self::default();
        }
        let library_path = platform::LIBRARY_PATH_VARIABLE.and_then(env::var_os);
        Self { chosen_path: env::var_os(path_variable), library_path }
    }

    /// The path that somebody asked for, which is then the only place to look.
    pub(crate) fn choice(&self, from_program: Option<&Path>) -> Option<(Origin, PathBuf)> {
        let from_variable = self.chosen_path.as_ref().map(|value| match value.to_str() {
            // What `set NAME="..."` and a settings file with CRLF leave around a value.
            Some(text) => Path::new(text.trim_ascii().trim_matches('"')),
            None => Path::new(value),
        });
        let (origin, path) = match (from_program, from_variable) {
            (Some(path), _) => (Origin::Program, path),
            (None, Some(path)) if !path.as_os_str().is_empty() => (Origin::Variable, path),
            _ => return None,
        };
        // The system would search for a bare file name.
        Some((origin, path::absolute(path).unwrap_or_else(|_| path.to_owned())))
    }

    /// The user's library directories, without those that depend on the working directory.
    pub(crate) fn library_dirs(&self) -> impl Iterator<Item = PathBuf> {
        let listed = env::split_paths(self.library_path.as_deref().unwrap_or_default());
        listed.filter(|dir| dir.is_absolute())
    }

    /// The driver's usual places, in order. A bare name is for the system's loader to find. Its
    /// directories follow one by one, because it stops at the first file of that name, be that a stub.
    pub(crate) fn driver_places(&self, system_dirs: &[PathBuf]) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for dir in self.library_dirs().chain(system_dirs.iter().cloned()) {
            if !dirs.contains(&dir) {
                dirs.push(dir);
            }
        }
        let mut places = Vec::new();
        for name in platform::DRIVER_NAMES {
            places.extend(platform::SYSTEM_SEARCH_IS_SAFE.then(|| PathBuf::from(name)));
            places.extend(dirs.iter().map(|dir| dir.join(name)));
        }
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_chosen_path(value: &str) -> Environment {
        Environment { chosen_path: Some(value.into()), library_path: None }
    }

    #[test]
    fn the_programs_path_beats_the_variable() {
        let (origin, path) = with_chosen_path("a").choice(Some(Path::new("b"))).unwrap();
        assert_eq!((origin, path), (Origin::Program, env::current_dir().unwrap().join("b")));
    }

    #[test]
    fn the_variable_may_be_quoted_padded_or_empty() {
        let clean = with_chosen_path("my dir").choice(None);
        assert!(clean.is_some());
        for value in ["\"my dir\"", "my dir\r", " \"my dir\" "] {
            assert_eq!(with_chosen_path(value).choice(None), clean);
        }
        for value in ["", " ", "\"\""] {
            assert_eq!(with_chosen_path(value).choice(None), None);
        }
    }

    #[test]
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    fn never_adds_the_working_directory() {
        let library_path = Some("/a::.:relative:/b:/a/".into());
        let places = Environment { chosen_path: None, library_path }.driver_places(&["/b".into()]);
        let expected = [
            "libcuda.so.1",
            "/a/libcuda.so.1",
            "/b/libcuda.so.1",
            "libcuda.so",
            "/a/libcuda.so",
            "/b/libcuda.so",
        ];
        assert_eq!(places, expected.map(PathBuf::from));
    }
}
