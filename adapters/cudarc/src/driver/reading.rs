//! Which pointers a kernel only reads through, as its PTX shows.
//!
//! A launch's `&slice` does not tell: candle passes its outputs that way too. So the value of each parameter is
//! followed through the kernel's registers, whatever the order of the instructions. The parameter is only read
//! through if that value is the address of some load, and reaches nothing but loads, comparisons and arithmetic.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use cuew_image::{Carried, Role, carried, ptx_texts};

/// A bit for each of the first 64 parameters.
pub(super) type Parameters = u64;

/// What may compute one address from another. Any instruction that is not named here counts as a write.
const ARITHMETIC: [&str; 14] = [
    "add", "and", "cvt", "cvta", "mad", "max", "min", "mov", "mul", "or", "selp", "shl", "shr",
    "sub",
];

/// The parameters whose values each name may hold.
type Holders<'a> = HashMap<&'a str, Parameters>;

fn held(holders: &Holders<'_>, names: &[&str]) -> Parameters {
    names.iter().filter_map(|name| holders.get(name)).fold(0, |all, some| all | some)
}

struct Instruction<'a> {
    opcode: &'a str,
    /// The names in its first operand, and those in the others.
    first: Vec<&'a str>,
    rest: Vec<&'a str>,
}

/// What a module was loaded from.
pub(super) struct Source {
    code: Vec<u8>,
    /// The PTX that the code carries, for kernels that its own text lacks.
    packed: OnceLock<Vec<String>>,
}

impl Source {
    pub fn new(code: Vec<u8>) -> Self {
        Self { code, packed: OnceLock::new() }
    }

    /// With no PTX of that kernel, none of its parameters is known to be only read through.
    pub fn only_read(&self, kernel: &str) -> Parameters {
        let images = carried(&self.code).unwrap_or_default();
        let text = images.last().and_then(Carried::bytes).unwrap_or(Cow::Borrowed(&self.code));
        let unpack = || {
            let ptx = images.iter().filter(|it| it.role == Role::Image && it.code.ptx.is_some());
            ptx.filter_map(|it| ptx_texts(&it.bytes()?).ok()).flatten().collect()
        };
        let in_text = str::from_utf8(&text).ok().and_then(|text| only_read(text, kernel));
        let in_packed =
            || self.packed.get_or_init(unpack).iter().find_map(|it| only_read(it, kernel));
        in_text.or_else(in_packed).unwrap_or(0)
    }
}

/// `None` if the text does not define that kernel.
fn only_read(ptx: &str, kernel: &str) -> Option<Parameters> {
    let (head, body) = definition(ptx, kernel)?;
    // A parameter's name is its last word, but for the length of an array.
    let parameters = head.split(',').map(|it| names(it).last().unwrap_or_default());
    let parameters = Holders::from_iter(parameters.zip((0..64).map(|bit| 1 << bit)));
    let mut holds = parameters.clone();
    let instructions = Vec::from_iter(body.split(';').filter_map(instruction));
    let (mut read, mut escaped, mut has_grown) = (0, 0, true);
    while std::mem::take(&mut has_grown) {
        for Instruction { opcode, first, rest } in &instructions {
            let (sources, root) = (held(&holds, rest), opcode.split('.').next()?);
            let loads_parameter = opcode.starts_with("ld.param");
            if !loads_parameter {
                // It takes a parameter's own address, so the value could be loaded by any route.
                escaped |= held(&parameters, rest);
            }
            if root == "ld" && !loads_parameter {
                read |= sources;
            } else if root == "ld" || ARITHMETIC.contains(&root) {
                for target in first.iter().filter(|_| sources != 0) {
                    let known = holds.entry(target).or_default();
                    has_grown |= sources & !*known != 0;
                    *known |= sources;
                }
            } else if root != "setp" {
                escaped |= sources | held(&holds, first);
            }
        }
    }
    // A kernel that leaves a pointer unused may be a stub, whose cubin for a later GPU writes through it.
    Some(read & !escaped)
}

/// The kernel's parameters and its body, as NVIDIA's compilers lay them out, with no comments.
fn definition(ptx: &str, kernel: &str) -> Option<(String, String)> {
    let opening = format!("\n.visible .entry {kernel}(");
    let (_, rest) = ptx.split_once(&opening)?;
    let (mut text, mut depth) = (String::new(), 0);
    for line in rest.lines() {
        let line = line.split("//").next()?;
        if line.contains("/*") || line.contains('"') && !line.trim_start().starts_with(".pragma") {
            return None;
        }
        // This directive alone ends with its line, and not with a semicolon.
        if !line.trim_start().starts_with(".loc\t") && !line.trim_start().starts_with(".loc ") {
            text.extend([line, "\n"]);
        }
        depth += line.matches('{').count().cast_signed() - line.matches('}').count().cast_signed();
        if depth <= 0 && line.contains('}') {
            let (head, body) = text.split_once('{')?;
            return Some((head.split_once(')')?.0.to_owned(), body.to_owned()));
        }
    }
    None
}

/// `None` for a directive. Labels, the braces of scopes and a predicate are passed over.
fn instruction(statement: &str) -> Option<Instruction<'_>> {
    let mut rest = statement;
    loop {
        rest = rest.trim_start_matches(|it: char| it.is_whitespace() || matches!(it, '{' | '}'));
        let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        if word.is_empty() || word.starts_with('.') {
            return None;
        }
        if word.starts_with('@') || word.ends_with(':') {
            rest = after;
            continue;
        }
        // What is not laid out as expected keeps all its names, under an opcode that counts as a write.
        if !word
            .replace("::", "")
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || matches!(it, '.' | '_'))
        {
            return Some(Instruction {
                opcode: "",
                first: Vec::new(),
                rest: names(rest).collect(),
            });
        }
        let end = if after.trim_start().starts_with('{') { '}' } else { ',' };
        let (first, others) = after.split_once(end).unwrap_or((after, ""));
        return Some(Instruction {
            opcode: word,
            first: names(first).collect(),
            rest: names(others).collect(),
        });
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !(it.is_ascii_alphanumeric() || matches!(it, '_' | '$' | '%')))
        .filter(|word| word.starts_with(|it: char| !it.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a kernel whose two parameters are in `%a` and `%b`.
    fn only_read_by(body: &str) -> Option<Parameters> {
        let ptx = format!(
            "\n.visible .entry kk(.param .u64 p)\n{{\nret;\n}}\n.visible .entry k(\n.param .u64 k_0,\n.param .u64 k_1\n)\n\
             .maxntid 32, 1, 1\n{{\n.reg .b64 %x<9>;\nld.param.u64 %a, [k_0];\n.loc 1 2 3\nld.param.u64 %b, [k_1];\n{body}\n}}\n"
        );
        only_read(&ptx, "k")
    }

    #[test]
    fn a_pointer_that_is_compared_offset_and_loaded_from_is_only_read() {
        let body = "setp.eq.s64 %p, %a, 0; @%p bra $L; cvta.to.global.u64 %c, %a; // st.u8 [%a], 1;\n\
                    $L:\nadd.s64 %c, %c, 8; ld.global.nc.v2.u32 {%v, %w}, [%c+4]; st.global.u32 [%b], %v;";
        assert_eq!(only_read_by(body), Some(0b01));
    }

    #[test]
    fn any_way_to_write_through_a_pointer_or_to_pass_it_on_counts() {
        for write in [
            "st.global.u32 [%a+4], 1;",
            "@!%p atom.global.add.u32 %v, [%a], 1;",
            "{ red.global.add.u32 [%a], 1; }",
            "st.global.u64 [%b], %a;",
            "{\n.param .b64 arg;\nst.param.b64 [arg], %a;\ncall.uni f, (arg);\n}",
            "$LOOP:\nst.u8 [%c], 1; selp.b64 %c, %d, %b, %p; mov.b64 %d, %a; bra $LOOP;",
            "mov.b64 {%lo, %hi}, %a; shfl.sync.idx.b32 %v, %hi, 0, 31, -1;",
            "L:st.u8 [%a], 1;",
            "st.u8[%a],1;",
            "mov.u64 %c, k_0; cvta.param.u64 %c, %c; ld.u64 %d, [%c]; st.u8 [%d], 1;",
        ] {
            let body = format!("ld.global.u32 %v, [%a];\n{write}");
            assert_eq!(only_read_by(&body), Some(0), "{write}");
        }
    }

    #[test]
    fn a_kernel_that_only_a_later_target_has_is_read_from_the_carried_ptx() {
        let code = |target: &str| cuew_image::Linked {
            target: target.parse().unwrap(),
            toolkit: cuew::Version::new(13, 0),
            ptx: Some(cuew::Version::new(9, 0)),
        };
        let kernel =
            "\n.visible .entry k(.param .u64 p)\n{\nld.param.u64 %a, [p];\nld.u8 %v, [%a];\n}\n";
        let mut carrier = cuew_image::Carrier::default();
        carrier.add_image(&code("compute_120"), kernel.as_bytes());
        let source =
            Source::new(carrier.finish(&code("compute_75"), ".version 9.0\n").into_bytes());
        assert_eq!([source.only_read("k"), source.only_read("absent")], [1, 0]);
    }

    #[test]
    fn a_stub_an_absent_kernel_and_an_unusual_text_prove_nothing() {
        assert_eq!(only_read_by("ret;"), Some(0));
        assert_eq!(only_read_by("ld.u8 %v, [%a]; /* }\n */ st.u8 [%a], 1;"), None);
        assert_eq!(only_read("\n.visible .entry kk()\n{\n}\n", "k"), None);
    }
}
