//! Getting text through nvcc unchanged. It splits the values of options at commas, and then pastes
//! them between double quotes into commands for the shell.

pub(super) fn define(define: &str) -> String {
    // nvcc itself escapes the double quotes for the shell.
    let for_shell = if cfg!(windows) { define.to_owned() } else { escape(define, "\\$`") };
    format!("-D{}", escape(&for_shell, "\\,\""))
}

/// Its own `-I` mangles commas and apostrophes. All go one way, so that their order holds.
pub(super) fn includes(dirs: &[String]) -> Vec<String> {
    match dirs.iter().any(|dir| dir.contains([',', '\''])) {
        true => dirs.iter().flat_map(|dir| for_host(&format!("-I{dir}"))).collect(),
        false => dirs.iter().map(|dir| format!("-I{dir}")).collect(),
    }
}

/// One argument for the host compiler.
pub(super) fn for_host(argument: &str) -> [String; 2] {
    ["-Xcompiler".to_owned(), format!("\"{argument}\"")]
}

fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
