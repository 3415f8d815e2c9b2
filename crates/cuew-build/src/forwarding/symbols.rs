//! The global symbols of an object in 64-bit ELF or in COFF, and new names for those that it leaves undefined.
//!
//! A relocation refers to a symbol by its number. So a new name changes only the symbol's record and the table of
//! strings, of which a longer copy goes to the end of the file.

use std::ffi::CStr;
use std::ops::Range;

const ELF: &[u8] = b"\x7fELF\x02\x01";
const ELF_SYMBOLS: usize = 2;
const ELF_HIDDEN: u8 = 2;

/// How a COFF object starts for x86-64 and for Arm, and how one with over 65,279 sections does.
const COFF: [&[u8]; 2] = [b"\x64\x86", b"\x64\xaa"];
const BIG_COFF: &[u8] = b"\0\0\xff\xff\x02\0";
const COFF_EXTERNAL: usize = 2;

/// How the sections start in which gcc keeps an object a second time, for link-time optimisation.
const GCC_LTO: &[u8] = b".gnu.lto_";

#[derive(Debug, Default)]
pub(super) struct Symbols {
    pub undefined: Vec<String>,
    pub own: Vec<String>,
}

struct Table {
    form: Form,
    strings: Range<usize>,
    globals: Vec<Global>,
}

enum Form {
    /// With the place of the header of its strings, and with the names of its sections.
    Elf { header: usize, section_names: Range<usize> },
    /// With the place of the pointer to its records. The strings must follow those.
    Coff { pointer: usize, records: Range<usize> },
}

struct Global {
    /// The place of its record.
    at: usize,
    name: String,
    is_undefined: bool,
}

/// `None` for any other kind of file.
pub(super) fn read(object: &[u8]) -> Option<Symbols> {
    let mut symbols = Symbols::default();
    for Global { name, is_undefined, .. } in table(object)?.globals {
        if is_undefined { &mut symbols.undefined } else { &mut symbols.own }.push(name);
    }
    Some(symbols)
}

/// The object with a new name for each undefined symbol that `new_name` has one for.
pub(super) fn rename<'a>(
    mut object: Vec<u8>,
    new_name: impl Fn(&str) -> Option<&'a str>,
) -> Option<Vec<u8>> {
    let Table { form, strings, globals } = table(&object)?;
    if let Form::Elf { section_names, .. } = &form {
        // That copy has the old names. A linker that does not know its sections takes the machine code.
        for at in section_names.clone() {
            if object.get(at..)?.starts_with(GCC_LTO) {
                object[at + 1] = b'-';
            }
        }
    }
    let mut strings = object.get(strings)?.to_vec();
    for Global { at, name, .. } in globals.iter().filter(|global| global.is_undefined) {
        let Some(name) = new_name(name) else { continue };
        match form {
            Form::Elf { .. } => {
                set(&mut object, *at, 4, strings.len())?;
                // Or a shared library would link without the definition, and fail when it is loaded.
                object[at + 5] = object[at + 5] & !3 | ELF_HIDDEN;
            }
            Form::Coff { .. } => {
                set(&mut object, *at, 4, 0).and(set(&mut object, at + 4, 4, strings.len()))?
            }
        }
        strings.extend(name.bytes().chain([0]));
    }
    let (end, size) = (object.len(), strings.len());
    match form {
        Form::Elf { header, .. } => {
            set(&mut object, header + 24, 8, end).and(set(&mut object, header + 32, 8, size))?
        }
        Form::Coff { pointer, records } => {
            set(&mut object, pointer, 4, end).and(set(&mut strings, 0, 4, size))?;
            object.extend_from_within(records);
        }
    }
    object.append(&mut strings);
    Some(object)
}

fn table(object: &[u8]) -> Option<Table> {
    match object {
        _ if object.starts_with(ELF) => elf(object),
        _ if object.starts_with(BIG_COFF) => coff(object, 48, 20),
        _ if COFF.iter().any(|start| object.starts_with(start)) => coff(object, 8, 18),
        _ => None,
    }
}

fn elf(object: &[u8]) -> Option<Table> {
    let number = |at, width| number(object, at, width);
    let headers = number(40, 8).filter(|it| *it < object.len())?;
    let header = |index: usize| headers + index * 64;
    let content = |at| within(object, number(at + 24, 8)?, number(at + 32, 8)?);
    // Where the file's header has no room for these two, the first section's has them.
    let count = number(60, 2).filter(|it| *it != 0).or_else(|| number(headers + 32, 4))?;
    let names = number(62, 2).filter(|it| *it != 0xffff).or_else(|| number(headers + 40, 4))?;
    let mut all = (0..count).map(header).take_while(|at| *at < object.len());
    let symbols = all.find(|at| number(at + 4, 4) == Some(ELF_SYMBOLS))?;
    let of_strings = header(number(symbols + 40, 4)?);
    let strings = content(of_strings)?;

    let global = |at| {
        let name = text(object[strings.clone()].get(number(at, 4)?..)?)?;
        Some(Global { at, name, is_undefined: number(at + 6, 2)? == 0 })
    };
    // The local ones come first.
    let globals = content(symbols)?.step_by(24).skip(number(symbols + 44, 4)?).map(global);
    let globals = globals.collect::<Option<_>>()?;
    let form = Form::Elf { header: of_strings, section_names: content(header(names))? };
    Some(Table { form, strings, globals })
}

/// The count of records follows the `pointer` to them. Each has `size` bytes, as its section's number is wider or not.
fn coff(object: &[u8], pointer: usize, size: usize) -> Option<Table> {
    let number = |at, width| number(object, at, width);
    let records = within(object, number(pointer, 4)?, number(pointer + 4, 4)? * size)?;
    let strings = within(object, records.end, number(records.end, 4)?)?;
    let (mut globals, mut at) = (Vec::new(), records.start);
    while at < records.end {
        if number(at + size - 2, 1)? == COFF_EXTERNAL {
            let name = match number(at, 4)? {
                0 => text(object[strings.clone()].get(number(at + 4, 4)?..)?)?,
                _ => text(&[&object[at..at + 8], b"\0"].concat())?,
            };
            let is_undefined = number(at + 8, 4)? == 0 && number(at + 12, size - 16)? == 0;
            globals.push(Global { at, name, is_undefined });
        }
        at += size * (1 + number(at + size - 1, 1)?);
    }
    Some(Table { form: Form::Coff { pointer, records }, strings, globals })
}

fn within(bytes: &[u8], start: usize, length: usize) -> Option<Range<usize>> {
    Some(start..start.checked_add(length)?).filter(|range| range.end <= bytes.len())
}

fn text(bytes: &[u8]) -> Option<String> {
    Some(CStr::from_bytes_until_nul(bytes).ok()?.to_string_lossy().into_owned())
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    let digits = bytes.get(at..)?.get(..width)?.iter();
    digits.rfold(0, |number, &byte| number << 8 | u64::from(byte)).try_into().ok()
}

fn set(bytes: &mut [u8], at: usize, width: usize, value: usize) -> Option<()> {
    let digits = (value as u64).to_le_bytes();
    bytes.get_mut(at..)?.get_mut(..width)?.copy_from_slice(&digits[..width]);
    digits[width..].iter().all(|digit| *digit == 0).then_some(())
}
