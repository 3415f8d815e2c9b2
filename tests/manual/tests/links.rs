//! The manual's links lead somewhere, the README leads to every page, and the chart is up to date.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<PathBuf> {
    let entries =
        |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries(root().join("docs"))
        .flat_map(|it| if it.is_dir() { entries(it).collect() } else { vec![it] });
    files.filter(|file| file.extension().is_some_and(|it| it == "md")).collect()
}

/// Outside blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || "_- ".contains(*c));
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_and_to_its_heading() {
    let mut broken = Vec::new();
    for page in pages()
        .into_iter()
        .chain(["README.md", "CHANGELOG.md", "examples/gpt/README.md"].map(|it| root().join(it)))
    {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                prose(&file)
                    .lines()
                    .any(|it| it.starts_with('#') && anchor(it.trim_start_matches('#')) == wanted)
            };
            if !file.exists() || !(wanted.is_empty() || has_heading()) {
                broken.push(format!("{link} in {}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = prose(&root().join("README.md"));
    for page in pages() {
        let path = page.strip_prefix(root()).unwrap().to_str().unwrap().replace('\\', "/");
        assert!(readme.contains(&format!("({path})")), "{path}");
    }
}

#[test]
fn the_chart_has_each_time_of_the_headline_table() {
    let [page, chart] = ["md", "svg"]
        .map(|it| fs::read_to_string(root().join("docs/performance").with_extension(it)).unwrap());
    let is_row = |line: &&str| line.starts_with('|');
    let rows = Vec::from_iter(page.lines().skip_while(|it| !is_row(it)).take_while(is_row).skip(2));
    assert_eq!(rows.len(), chart.matches(">cuew: ").count());
    for cells in rows.iter().map(|row| Vec::from_iter(row.split('|').map(str::trim))) {
        let labels = [format!(">cuew: {}<", cells[2]), format!(">cudarc: {}<", cells[3])];
        assert!(
            labels.iter().all(|it| chart.contains(it)),
            "run scripts/bench chart for {cells:?}"
        );
    }
}
