//! The kernels of a cubin. Each has a section of attributes, with one for each parameter.

use std::ffi::CStr;

use super::bytes::{Kernel, number, part};

const MAGIC: &[u8] = b"\x7fELF\x02\x01";
const SECTION_PREFIX: &[u8] = b".nv.info.";

/// The format of an attribute whose value follows it. The others have theirs in their four bytes.
const SIZED: u8 = 4;
/// The second is for kernels with over 4 KiB of them.
const PARAMETER: [u8; 2] = [0x17, 0x45];
/// Only a kernel with parameters has it.
const SIZE_OF_PARAMETERS: u8 = 0x19;

pub(super) fn kernels(elf: &[u8]) -> Option<Vec<Kernel>> {
    let header = elf.strip_prefix(MAGIC).and(elf.get(..64))?;
    let (table, width) = (elf.get(number(header, 40, 8)?..)?, number(header, 58, 2)?);
    let section = |index: usize| part(table, index * width, width);
    let content = |section| part(elf, number(section, 24, 8)?, number(section, 32, 8)?);
    let names = content(section(number(header, 62, 2)?)?)?;

    let mut kernels = Vec::new();
    for section in (0..number(header, 60, 2)?).map(section) {
        let name = CStr::from_bytes_until_nul(names.get(number(section?, 0, 4)?..)?).ok()?;
        if let Some(symbol) = name.to_bytes().strip_prefix(SECTION_PREFIX) {
            kernels.push((symbol.to_vec(), content(section?).and_then(count_parameters)));
        }
    }
    Some(kernels)
}

fn count_parameters(mut attributes: &[u8]) -> Option<usize> {
    let (mut count, mut has_some) = (0, false);
    while let [format, id, low, high, ref rest @ ..] = *attributes {
        count += usize::from(PARAMETER.contains(&id));
        has_some |= id == SIZE_OF_PARAMETERS;
        let size = if format == SIZED { u16::from_le_bytes([low, high]) } else { 0 };
        attributes = rest.get(size.into()..)?;
    }
    // Or a later toolkit lists them in a new way.
    (has_some == (count > 0)).then_some(count)
}
