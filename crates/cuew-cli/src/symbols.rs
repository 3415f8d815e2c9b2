//! `cuew symbols`: the symbol table, held against this machine's driver.

use cuew::{Driver, Function, cuew_functions, cuew_init};

pub fn list(pattern: &str) -> crate::Result<String> {
    let driver = cuew_init().ok();
    let mut functions = cuew_functions().to_vec();
    functions.retain(|f| matches(pattern, f.name()) || matches(pattern, f.export()));
    functions.sort_by_key(|function| function.name());
    if functions.is_empty() {
        return Err(format!("no function's name matches {pattern:?}").into());
    }

    let mut rows = vec![["NAME", "EXPORT", "SINCE", "HERE"].map(String::from)];
    rows.extend(functions.iter().map(|function| {
        let since = function.since().map_or("?".to_owned(), |since| since.to_string());
        let here = driver.map_or("no driver".to_owned(), |driver| presence(driver, function));
        [function.name().to_owned(), function.export().to_owned(), since, here]
    }));
    let [a, b] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |[name, export, since, here]: &[String; 4]| {
        format!("{name:a$}  {export:b$}  {since:5}  {here}\n")
    };
    Ok(rows.iter().map(line).collect())
}

fn presence(driver: &Driver, function: &Function) -> String {
    if driver.has_export(function.export()) {
        return "yes".to_owned();
    }
    let older = function.fallbacks().iter().find(|older| driver.has_export(older));
    older.map_or("no".to_owned(), |older| format!("through {older}"))
}

/// Whether the pieces of `pattern` between stars occur in `name`, in order and in any case.
fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.trim().to_lowercase(), name.to_lowercase());
    pattern.split('*').try_fold(&*name, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}
