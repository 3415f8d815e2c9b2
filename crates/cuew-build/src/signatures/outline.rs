//! Whether two targets' kernels take the same, told without compiling for a debugger twice.
//!
//! cicc leaves the source as plain C, one declaration after another. The outline is a digest of those of
//! the kernels and variables, and of each type that they name. Nothing is understood of them, and a
//! difference that means nothing costs only time.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use cuew_toolchain::__symbols::stable;

/// Empty if the text is not of the known form, and then like no other.
pub(crate) fn outline(c: &str) -> String {
    let (mut definitions, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    let declarations = declarations(c);
    for declaration in &declarations {
        match words(declaration).next() {
            // A parameter whose enum states its integer appears as that integer.
            Some("enum") => pending.push(declaration),
            Some("struct" | "union") if !declaration.contains('{') => {}
            Some("struct" | "union" | "typedef") => {
                definitions.entry(defined_name(declaration)).or_default().push(declaration);
            }
            _ => pending.push(declaration),
        }
    }
    let mut reached = BTreeSet::new();
    while let Some(declaration) = pending.pop() {
        pending.extend(words(declaration).filter_map(|word| definitions.remove(word)).flatten());
        let pieces = declaration.split_inclusive(|c| !is_of_word(c));
        reached.insert(pieces.map(|it| stable(&without_line(it))).collect::<String>());
    }
    match c.contains("__global__ ") || c.contains("__device__") {
        true => blake3::hash(String::from_iter(reached).as_bytes()).to_string(),
        false => String::new(),
    }
}

/// Those of types, kernels and variables. They come before the first function's body.
pub(super) fn declarations(c: &str) -> Vec<String> {
    let (mut declarations, mut open) = (Vec::new(), String::new());
    let mut packing = "";
    for line in c.lines().map(str::trim) {
        let first = words(line).next().unwrap_or_default();
        if line.starts_with('#') {
            packing = line.strip_prefix("#pragma pack").unwrap_or(packing).trim_start_matches("()");
        } else if !open.is_empty() || matches!(first, "struct" | "union" | "enum" | "typedef") {
            open += line;
            open.push(' ');
            if line.ends_with(';') && open.matches('{').count() == open.matches('}').count() {
                declarations.push(
                    std::mem::take(&mut open) + if line.contains('}') { packing } else { "" },
                );
            }
        } else if line.ends_with('(') || line.ends_with("){") {
            break;
        } else if line.contains("__global__ ") || is_variable(line) {
            declarations.push(line.split(" = ").next().unwrap_or(line).to_owned());
        }
    }
    declarations
}

/// A constant inside a function is called `_ZZ1fvE4Fast__90844_`, after its line in the preprocessed source.
/// That line differs between targets, as with every source that uses CUB.
fn without_line(piece: &str) -> Cow<'_, str> {
    let word = piece.trim_end_matches(|c| !is_of_word(c));
    let parts = word.strip_suffix('_').and_then(|it| it.rsplit_once("__"));
    match parts.filter(|(name, line)| name.starts_with("_ZZ") && line.parse::<u32>().is_ok()) {
        Some((name, _)) => [name, &piece[word.len()..]].concat().into(),
        None => piece.into(),
    }
}

/// Those inside functions get no accessor, nor do constants such as the text of an `assert`.
fn is_variable(line: &str) -> bool {
    (line.contains(" __device__ ")
        || line.starts_with("__device__ ")
        || line.contains("__constant__ "))
        && !line.contains(" _ZZ")
        && (!line.contains(" const ") || line.contains('*'))
}

fn defined_name(declaration: &str) -> &str {
    let head = match declaration.starts_with("typedef") {
        true => declaration.split([')', '[']).next(),
        false => declaration.split('{').next(),
    };
    let head = head.and_then(|head| head.split("__attribute__").next());
    words(head.unwrap_or_default()).last().unwrap_or_default()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_of_word(c)).filter(|word| !word.is_empty())
}

pub(super) fn is_of_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

#[cfg(test)]
mod tests {
    use super::outline;

    const C: &str = "# 1 \"k.cu\"\nstruct Inner;\nenum Mode {\nSlow,\nFast};\ntypedef float real;\n\
        enum _ZZ1fvEUt_ {\n_ZZ1fvE4Mask__120_ = 3};\n\
        struct Inner {\nreal x;};\nstruct Outer {\nstruct Inner *p;\nunion  {\nint a;};};\nstruct Local {\nint y;};\n\
        __global__ __var_used__ extern void k(struct Outer);\nstatic  __constant__  __var_used__ short table[4];\n\
        __launch_bounds__(64) __global__ __var_used__ extern void b(short);\n\
        __global__ __var_used__ void k(\nstruct Outer o){\nint body;\n}\n";

    #[test]
    fn only_what_a_launcher_could_see_changes_the_outline() {
        for (old, new, shows) in [
            ("typedef float", "typedef int", true),
            ("int a;", "int b;", true),
            ("Fast", "Fast = 7", true),
            ("k(struct Outer)", "k(struct Outer, int)", true),
            ("b(short)", "b(char)", true),
            ("short table", "char table", true),
            ("struct Inner {", "#pragma pack(1)\nstruct Inner {", true),
            (
                "struct Local {\nint y;};",
                "#pragma pack(1)\nstruct Local {\nint y;};\n#pragma pack()",
                false,
            ),
            ("_ = 3", "_ = 4", true),
            ("__120_", "__97_", false),
            ("int y;", "long y;", false),
            ("int body", "long body", false),
            ("# 1 ", "# 2 ", false),
            ("\n", "\r\n", false),
        ] {
            assert_eq!(outline(&C.replace(old, new)) != outline(C), shows, "{new}");
        }
        assert_eq!(outline("a later form"), "");
    }
}
