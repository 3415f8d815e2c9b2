//! Reading the user's raw flags, for what they mean to the build. The compiler gets them unread.

use crate::builder::{Kind, Settings};
use crate::cargo::Cargo;

pub(crate) const NVCC_VARIABLES: [&str; 2] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];

const INCLUDE_OPTIONS: [&str; 5] =
    ["-I", "-isystem", "-iquote", "--include-path", "--system-include"];

/// The script's flags and, for nvcc, those of its variables.
pub(crate) struct Flags(Vec<String>);

impl Flags {
    pub fn new(settings: &Settings, cargo: &Cargo) -> Self {
        let [before, after] = NVCC_VARIABLES.map(|name| {
            let value = (settings.kind == Kind::Cuda).then(|| cargo.variable(name)).flatten();
            value.unwrap_or_default().split_whitespace().map(|it| it.replace('"', "")).collect()
        });
        Self([before, settings.flags.clone(), after].concat())
    }

    pub fn any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|flag| test(flag))
    }

    /// The last value of an option.
    pub fn value(&self, names: &[&str]) -> Option<&str> {
        self.values(names).next_back()
    }

    /// Those written `-name=value` or `-name value`.
    fn values(&self, names: &[&str]) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().enumerate().filter_map(move |(at, flag)| match flag.split_once('=') {
            Some((name, value)) => names.contains(&name).then_some(value),
            None => Some(self.0.get(at + 1)?.as_str()).filter(|_| names.contains(&flag.as_str())),
        })
    }

    /// What may be an include directory. Too many do no harm.
    pub fn include_dirs(&self) -> impl Iterator<Item = &str> {
        let pieces = self.0.iter().flat_map(|flag| [flag, flag.rsplit('=').next().unwrap_or(flag)]);
        let joined = pieces.flat_map(|flag| INCLUDE_OPTIONS.map(|name| flag.strip_prefix(name)));
        let values = joined.flatten().chain(self.values(&INCLUDE_OPTIONS));
        // For nvcc, commas separate directories.
        values.flat_map(|value| value.split(',').chain([value])).filter(|dir| !dir.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_name_an_include_directory_is_seen() {
        let flags = "-Ia -I b -I=c -isystem d -isysteme --include-path=f,g -Xcompiler=-Ih -DX=y -I";
        let flags = Flags(flags.split(' ').map(str::to_owned).collect());
        let mut dirs: Vec<_> = flags.include_dirs().filter(|dir| dir.len() == 1).collect();
        dirs.sort();
        dirs.dedup();
        assert_eq!(dirs.concat(), "abcdefgh");
    }
}
