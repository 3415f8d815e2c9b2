//! What the bindings can reach, against the driver's own export table.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs;

use cuew::{Function, Version, cuew_functions, cuew_init};

const DOCUMENTED_IN_13_0: &str = include_str!("../data/driver-580-exports.txt");

fn bound_exports() -> BTreeSet<&'static str> {
    cuew_functions().iter().map(Function::export).collect()
}

/// The names that a 64-bit little-endian ELF library defines.
fn export_table(elf: &[u8]) -> BTreeSet<&str> {
    const DYNAMIC_SYMBOLS: usize = 11;
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |n, &byte| n << 8 | usize::from(byte));
    let contents = |header: &[u8]| &elf[number(&header[24..32])..][..number(&header[32..40])];

    assert!(elf.starts_with(b"\x7fELF\x02\x01"));
    let headers: Vec<_> =
        elf[number(&elf[40..48])..].chunks(64).take(number(&elf[60..62])).collect();
    let symbols = headers.iter().find(|header| number(&header[4..8]) == DYNAMIC_SYMBOLS).unwrap();
    let names = contents(headers[number(&symbols[40..44])]);

    let defined = contents(symbols).chunks(24).filter(|symbol| number(&symbol[6..8]) != 0);
    defined
        .map(|symbol| CStr::from_bytes_until_nul(&names[number(&symbol[..4])..]).unwrap())
        .map(|name| name.to_str().unwrap())
        .collect()
}

#[test]
#[ignore = "needs a GPU"]
fn a_bound_export_resolves_exactly_if_the_library_has_it() {
    let driver = cuew_init().unwrap();
    let library = fs::read(driver.path()).unwrap();
    let table = export_table(&library);
    assert!(table.contains("cuInit"));

    let bound = bound_exports();
    let wrong: Vec<_> =
        bound.iter().filter(|&name| driver.has_export(name) != table.contains(name)).collect();
    assert!(wrong.is_empty(), "has_export is wrong about {wrong:?}");
    println!("{} of {} bound exports resolve", bound.intersection(&table).count(), bound.len());
}

#[test]
#[ignore = "needs a GPU"]
fn every_documented_export_is_bound_and_from_13_0_on_resolves() {
    let (driver, bound) = (cuew_init().unwrap(), bound_exports());
    let must_resolve = driver.version() >= Version::new(13, 0);
    for name in DOCUMENTED_IN_13_0.lines() {
        assert!(bound.contains(name), "{name} is not bound");
        assert!(driver.has_export(name) || !must_resolve, "{name} does not resolve");
    }
    let documented = DOCUMENTED_IN_13_0.lines();
    let resolved = documented.clone().filter(|name| driver.has_export(name));
    println!("{} of {} documented exports resolve", resolved.count(), documented.count());
}
