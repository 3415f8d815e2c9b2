//! Holds a library's table of functions to the export table of its file.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use cuew::library::{Api, Library};
use cuew::{Function, Version};

/// Exports that are not as `since` has them, with spaces between, and why.
pub type Exceptions = &'static [(&'static str, &'static str)];

/// What the file itself exports. `dlsym` would also search the libraries that it needs.
pub fn export_table(library: &Path) -> BTreeSet<String> {
    let mut nm = Command::new("nm");
    nm.args(["-D", "--defined-only", "--format=just-symbols", "--without-symbol-versions"]);
    let output = nm.arg(library).output().expect("nm");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Where one release departs from what the table says.
pub struct Departures {
    /// Promised, and not exported.
    pub absent: Exceptions,
    /// Exported before the version that the table gives.
    pub early: Exceptions,
    /// Not served, with either default stream, although an export that it may call is there.
    pub refused: Exceptions,
}

pub const NONE: Departures = Departures { absent: &[], early: &[], refused: &[] };

/// Requires that `library` lacks an export exactly where that came later, and that it says of each
/// name what its file does. Each departure must be one.
pub fn assert_as_promised<A: Api>(library: Library<A>, departures: &Departures) {
    let Departures { absent, early, refused } = *departures;
    let release = Version::from(library.version());
    let exports = export_table(library.path());
    let is_there = |export: &str| exports.contains(export);
    let is_promised = |row: &Function| row.since().is_none_or(|since| since <= release);
    let rows = A::functions();

    let found = [true, false].map(|promised| {
        let odd =
            |row: &&Function| is_promised(row) == promised && is_there(row.export()) != promised;
        BTreeSet::from_iter(rows.iter().filter(odd).map(Function::export))
    });
    let listed = [absent, early]
        .map(|list| BTreeSet::from_iter(list.iter().flat_map(|(names, _)| names.split(' '))));
    assert_eq!(found, listed, "{library:?}: [promised but absent, there before its time]");

    for row in rows {
        assert_eq!(library.has_export(row.export()), is_there(row.export()), "{row:?}");
        let has_a_way = is_there(row.export()) || row.fallbacks().iter().any(|it| is_there(it));
        let plain = row.name().trim_start_matches("per_thread::").trim_end_matches("_ptsz");
        let is_refused = refused.iter().any(|(names, _)| names.split(' ').any(|it| it == plain));
        assert!(has_a_way || !is_refused, "{row:?} is absent, and not refused");
        assert_eq!(library.supports(row.name()), has_a_way && !is_refused, "{row:?}");
    }
    let served = rows.iter().filter(|row| library.supports(row.name())).count();
    println!("{} {}: {served} of {} names are served", A::TITLE, library.version(), rows.len());
}
