//! One row for each kind of difference, and for each change that is none.

use super::*;
use crate::Library;

/// The subjects, with what a constant's number becomes.
fn found(ours: &str, theirs: &str) -> String {
    let description = Library::named("cublas").unwrap().description;
    let [ours, theirs] = [ours, theirs].map(|text| toml::from_str(text).unwrap());
    let found = between(&description, &ours, &theirs).into_iter().map(|it| {
        match it.numbers.values().next().filter(|_| it.theirs.is_none()) {
            Some(there) => format!("{}={there:?}", it.subject),
            None => it.subject,
        }
    });
    Vec::from_iter(found).join(" ")
}

#[test]
fn prototypes_differ_by_what_is_passed_and_where() {
    for (ours, theirs, expected) in [
        ("a: c_int", "b: u32", ""),
        ("a: *const f32", "a: *mut c_void", ""),
        ("a: c_int", "a: i64", "f"),
        ("a: c_int", "a: f32", "f"),
        ("a: *mut c_int", "a: *mut usize", "f"),
        ("a: *mut c_void", "a: *mut *mut c_void", "f"),
        ("m: c_int, n: c_int", "n: c_int, m: c_int", "f"),
    ] {
        let [ours, theirs] = [ours, theirs].map(|it| format!("functions.f.signature = 'fn({it})'"));
        assert_eq!(found(&ours, &theirs), expected, "{ours} and {theirs}");
    }
}

#[test]
fn enumerators_differ_by_their_number_and_by_its_meaning() {
    for (ours, theirs, expected) in [
        ("A = 0, NEW = 1", "A = 0", ""),
        ("A = 0, READ = 2", "A = 0, ERASE = 2", "READ=None"),
        ("SUM = 0, PRODUCT = 1, OP_MAX = 2", "SUM = 0, OP_MAX = 1", "PRODUCT=None OP_MAX=Some(1)"),
        ("A = 1, B = 2, DEFAULT = 2", "A = 1, B = 2, DEFAULT = 1", "DEFAULT=None"),
    ] {
        let of = |tag, values| {
            format!("enums.{tag} = {{ signed = false, flags = false, values = {{ {values} }} }}")
        };
        assert_eq!(found(&of("E", ours), &of("E_enum", theirs)), expected);
    }
}

#[test]
fn a_macros_number_may_mean_something_else_only_within_its_set() {
    for (ours, theirs, expected) in [("X_WRITE", "X_ERASE", "X_WRITE=None"), ("X_A_B", "X_C_D", "")]
    {
        let [ours, theirs] = [ours, theirs].map(|name| format!("constants.{name} = 'u32 = 2'"));
        assert_eq!(found(&ours, &theirs), expected);
    }
}
