//! Asks libclang for what bindgen drops: macros, deprecation marks and source positions.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::clang::{Cursor, Kind, Unit, Value};
use super::sandbox::{Sandbox, View};
use super::sections::Sections;
use crate::{Error, Headers, Library};

/// `OPERAND` refuses a list such as `1, 2`, which bare parentheses would make a number of.
const PROBE_MACROS: &str = "\
#define QUOTE(...) #__VA_ARGS__
#define EXPAND(...) QUOTE(__VA_ARGS__)
#define SINGLE(value) (value)
#define OPERAND(...) SINGLE(__VA_ARGS__)
";

/// Follows the probes of the macros. One that leaves a bracket open swallows it.
const LAST_PROBE: &str = "cuew_last_probe";

/// Facts about the headers, by name.
#[derive(Default)]
pub struct Survey {
    /// Every macro without parameters that is still defined for a C program.
    pub macros: IndexMap<String, Macro>,
    /// The functions that a C program sees, by export.
    pub public_functions: HashMap<String, PublicFunction>,
    /// The enumerators that a C program sees.
    pub public_enumerators: HashSet<String>,
    /// Every function and variable, in any view.
    pub symbols: IndexSet<String>,
    /// The typedefs that are NVIDIA's, as opposed to a shim's.
    pub typedefs: HashSet<String>,
    /// Names like `PFN_cuMemAlloc_v3020`.
    pub versioned_typedefs: Vec<String>,
    /// The name of every member of a struct or a union.
    pub members: HashSet<String>,
    /// The tags that are defined inside another struct or union.
    pub nested_tags: HashSet<String>,
}

pub struct Macro {
    /// The text after full expansion.
    pub expansion: String,
    /// Its C type and value, where it is an integer or a pointer made from one.
    pub value: Option<(String, i64)>,
}

pub struct PublicFunction {
    pub deprecated: bool,
    pub section: Option<String>,
}

impl Survey {
    pub fn take(headers: &Headers, sandbox: &Sandbox) -> Result<Self, Error> {
        let mut survey = Self::default();
        let macros = survey.read_internal(headers, sandbox)?;
        survey.read_public(headers, sandbox, &macros)?;
        Ok(survey)
    }

    /// Returns the names of the macros, for the second pass to expand.
    fn read_internal(
        &mut self,
        headers: &Headers,
        sandbox: &Sandbox,
    ) -> Result<IndexSet<String>, Error> {
        let unit = Unit::parse(&sandbox.source(View::Versioned, "")?, &sandbox.args)?;
        let mut macros = IndexSet::new();
        for item in unit.items() {
            let (kind, name) = (item.kind(), item.name());
            if kind == Kind::Typedef && name.starts_with("PFN_") {
                self.versioned_typedefs.push(name);
            } else if kind != Kind::Other && is_nvidias(headers, &item.place().file) {
                match kind {
                    Kind::Macro => macros.insert(name),
                    Kind::Typedef => self.typedefs.insert(name),
                    Kind::Function | Kind::Variable => self.symbols.insert(name),
                    Kind::Record => self.read_record(item),
                    Kind::Enum | Kind::Field | Kind::Other => continue,
                };
            }
        }

        // Somebody else's cuda.h makes the other headers fail, and their errors would mislead.
        let error = unit.first_error(|_| true);
        let main_parses = error.as_ref().is_none_or(|(place, _)| place.file != headers.main());
        let library = headers.library;
        for (present, lacks) in [
            (library != Library::Driver || macros.contains("CUDA_VERSION"), "CUDA_VERSION"),
            (self.typedefs.contains(library.result_type()), library.result_type()),
            (self.symbols.contains(library.landmark()), library.landmark()),
        ] {
            if main_parses && !present {
                return Err(Error::NotCuda { path: headers.main().to_owned(), lacks });
            }
        }
        match error {
            Some((place, text)) => Err(syntax_error(headers, &place.file, place.line, &text)),
            None => Ok(macros),
        }
    }

    /// Returns whether `record` has members, as opposed to being only mentioned.
    fn read_record(&mut self, record: Cursor) -> bool {
        let children = record.children();
        for &child in &children {
            match child.kind() {
                Kind::Field => self.members.insert(child.name()),
                Kind::Record if self.read_record(child) => self.nested_tags.insert(child.name()),
                _ => continue,
            };
        }
        !children.is_empty()
    }

    /// Has the compiler itself expand and evaluate each macro, in variables after the includes.
    fn read_public(
        &mut self,
        headers: &Headers,
        sandbox: &Sandbox,
        macros: &IndexSet<String>,
    ) -> Result<(), Error> {
        let probe = |line: fn(&str) -> String| -> String {
            macros.iter().map(|name| format!("#ifdef {name}\n{}\n#endif\n", line(name))).collect()
        };
        let probes = PROBE_MACROS.to_owned()
            + &probe(|name| format!("const char *text_{name} = EXPAND({name});"))
            + &probe(|name| format!("const long long value_{name} = (long long)OPERAND({name});"))
            + &format!("int {LAST_PROBE};\n");
        let unit = Unit::parse(&sandbox.source(View::Public, &probes)?, &sandbox.args)?;
        // A probe of a macro that is no number fails, and that is its answer.
        if let Some((place, text)) = unit.first_error(|place| is_nvidias(headers, &place.file)) {
            return Err(syntax_error(headers, &place.file, place.line, &text));
        }
        let items = unit.items();
        if !items.iter().rev().any(|item| item.name() == LAST_PROBE) {
            let diagnostic = "a macro leaves a bracket open".to_owned();
            return Err(Error::Syntax { path: headers.main().to_owned(), diagnostic });
        }

        let mut sections = HashMap::new();
        for header in &headers.files {
            let bytes = fs::read(&header.path).map_err(Error::io("read", &header.path))?;
            sections.insert(&header.path, Sections::scan(&String::from_utf8_lossy(&bytes)));
        }
        for item in items {
            match item.kind() {
                Kind::Function => {
                    let place = item.place();
                    let section = sections.get(&place.file).and_then(|all| all.at(place.line));
                    let function = PublicFunction {
                        deprecated: item.is_deprecated(),
                        section: section.map(str::to_owned),
                    };
                    self.public_functions.insert(item.name(), function);
                }
                Kind::Enum => {
                    self.public_enumerators.extend(item.children().into_iter().map(Cursor::name));
                }
                Kind::Variable => self.read_probe(item),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_probe(&mut self, probe: Cursor) {
        let variable = probe.name();
        match (variable.split_once('_'), probe.value()) {
            (Some(("text", name)), Some(Value::Text(expansion))) => {
                self.macros.insert(name.to_owned(), Macro { expansion, value: None });
            }
            (Some(("value", name)), Some(Value::Integer(number))) => {
                let operand = probe.children().pop().and_then(|cast| cast.children().pop());
                if let (Some(entry), Some(operand)) = (self.macros.get_mut(name), operand) {
                    entry.value = Some((operand.type_name(), number));
                }
            }
            _ => {}
        }
    }
}

fn is_nvidias(headers: &Headers, file: &Path) -> bool {
    headers.files.iter().any(|header| header.path == file)
}

/// An error that surfaces in our own source file is the main header's doing.
fn syntax_error(headers: &Headers, file: &Path, line: usize, text: &str) -> Error {
    if headers.dirs.iter().any(|dir| file.starts_with(dir)) {
        Error::Syntax { path: file.to_owned(), diagnostic: format!("line {line}: {text}") }
    } else {
        Error::Syntax { path: headers.main().to_owned(), diagnostic: text.to_owned() }
    }
}
