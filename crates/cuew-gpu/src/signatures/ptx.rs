//! The kernels of PTX: `.entry name(.param .u64 a, .param .u32 b)`.

use super::bytes::Kernel;

pub(super) fn kernels(text: &[u8]) -> Option<Vec<Kernel>> {
    let code = without_comments(&String::from_utf8_lossy(text));
    code.contains(".version").then(|| code.split(".entry").skip(1).filter_map(kernel).collect())
}

fn kernel(after_entry: &str) -> Option<Kernel> {
    let text = after_entry.strip_prefix(char::is_whitespace)?.trim_start();
    let is_of_name = |it: char| it.is_ascii_alphanumeric() || "_$%".contains(it);
    let (name, rest) = text.split_at(text.find(|it| !is_of_name(it))?);
    let count = match rest.trim_start().strip_prefix('(') {
        Some(list) => list.split_once(')').map(|(list, _)| list.matches(".param").count()),
        None => Some(0),
    };
    Some((name.into(), count))
}

/// Without strings too, which hold paths.
fn without_comments(mut text: &str) -> String {
    const SKIPPED: [(&str, &str); 3] = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
    let mut code = String::with_capacity(text.len());
    while let Some(at) = text.find(['/', '"']) {
        let (before, rest) = text.split_at(at);
        code.extend([before, " "]);
        let skipped = SKIPPED.iter().find_map(|(start, end)| {
            Some(rest.strip_prefix(start)?.split_once(end).map_or("", |(_, after)| after))
        });
        text = skipped.unwrap_or(&rest[1..]);
    }
    code + text
}
