//! The manual's table of fallbacks against the description and the exports' first versions.

use std::fs;

use cuew_toolchain::Version;
use generator::Library;

use crate::support::files::repository;

#[test]
fn the_manual_gives_the_oldest_driver_of_each_fallback_that_cuda_11_0_lacks() {
    let driver = Library::named("driver").unwrap();
    let functions = driver.declarations().unwrap().functions;
    let page = fs::read_to_string(repository().join("docs/bindings/driver.md")).unwrap();
    let mut checked = Vec::new();
    for rule in &driver.description.fallbacks {
        let since = Version::from_cuda(functions[rule.older()].since.unwrap());
        if since > Version::new(11, 0) {
            let mut rows = page.lines().map(|line| Vec::from_iter(line.split('|')));
            let name = format!("`{}`", rule.name);
            let row = rows.find(|row| row.len() == 6 && row[1].contains(&name)).expect(&name);
            assert!(row[3].contains(&format!("from {since}")), "{name} is served from {since}");
            checked.push(&*rule.name);
        }
    }
    assert!(checked.contains(&"cuGraphAddNode"), "{checked:?}");
}
