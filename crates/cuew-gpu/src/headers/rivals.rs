//! Functions such as `abs` that both NVRTC and libcu++ declare.
//!
//! For nvcc, `::abs` and `std::abs` are one function. Here they are two, so after `using namespace std`
//! a call is ambiguous. C++ prefers a plain function to a template that fits as well. So the compilation
//! gets a copy of libcu++'s header in memory, in which that one function is a template.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// How the names of libcu++'s headers start.
const LIBRARY: &str = "cuda/std/";

/// For each of libcu++'s files, the lines that declare such a function.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Rivals(BTreeMap<String, BTreeSet<usize>>);

impl Rivals {
    /// These, and those that the errors in `log` name beside one of NVRTC's own.
    pub fn after(&self, log: &str) -> Self {
        let mut all = self.0.clone();
        let errors = log.split(": error").map(|error| error.lines().skip(1).map(str::trim));
        for lines in errors {
            let choices = Vec::from_iter(lines.take_while(|line| line.starts_with("function ")));
            if choices.iter().any(|it| it.ends_with("(declared implicitly)")) {
                for (file, line) in choices.into_iter().filter_map(declaration) {
                    all.entry(file.to_owned()).or_default().insert(line);
                }
            }
        }
        Self(all)
    }

    /// The name and the text of each copy.
    pub fn headers(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().filter_map(|(file, rivals)| {
            let path = file.replace('\\', "/");
            let (name, text) = (&path[path.rfind(LIBRARY)?..], fs::read_to_string(file).ok()?);
            let start =
                |number| if rivals.contains(&number) { "template <class = void> " } else { "" };
            let lines =
                text.lines().zip(1..).flat_map(|(line, number)| [start(number), line, "\n"]);
            Some((name.to_owned(), lines.collect()))
        })
    }
}

/// The file and the line in `function "cuda::std::abs(int)" (declared at line 26 of FILE)`.
fn declaration(choice: &str) -> Option<(&str, usize)> {
    let place =
        choice.strip_prefix("function \"cuda::std::")?.rsplit_once("\" (declared at line ")?.1;
    let (line, file) = place.strip_suffix(')')?.split_once(" of ")?;
    Some((file, line.parse().ok()?))
}
