//! What an image of any kind says of its kernels, and the PTX that it holds.

mod bytes;

mod cubin;
mod fatbin;
mod linked;

mod carrier;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

pub use carrier::{Carried, Carrier, Role, carried};
use cuew_toolchain::__symbols::{VARYING, stable};
pub use fatbin::Unreadable;
use fatbin::{CUBIN, PTX, Part};
pub use linked::{Linked, linked};

use crate::kernel::{Kernel, Shape};
use crate::ptx::Outline;

/// More would show in the time that loading takes.
const MAX_UNPACKED: usize = 32 << 20;

/// By each kernel's symbol.
pub type Counts = HashMap<Vec<u8>, usize>;

/// How many parameters each kernel has.
///
/// Drivers 12.4 to 13.1 tell each parameter's size, but the end of them only by an error, for which
/// compute-sanitizer fails a correct program.
pub fn parameter_counts(image: &[u8]) -> Counts {
    agreed(image, |parameters| parameters.len())
}

/// The sizes of each kernel's parameters, by its symbol.
pub fn parameter_sizes(image: &[u8]) -> HashMap<Vec<u8>, Vec<u64>> {
    agreed(image, |parameters| parameters.iter().map(|shape| shape.size).collect())
}

/// The driver may take any part of a fatbin, so a kernel counts only if all parts agree on it.
fn agreed<T: PartialEq>(image: &[u8], fact: fn(Vec<Shape>) -> T) -> HashMap<Vec<u8>, T> {
    let of_ptx = |text| Some(Outline::new(text)).filter(|it| it.version().is_some());
    let codes = codes(image, MAX_UNPACKED).unwrap_or_default();
    let kernels = codes.iter().map(|it| cubin::kernels(it).or_else(|| Some(of_ptx(it)?.kernels())));
    let mut facts = HashMap::<_, Option<T>>::new();
    for Kernel { symbol, parameters } in
        kernels.collect::<Option<Vec<_>>>().into_iter().flatten().flatten()
    {
        let fact = parameters.map(fact);
        let agrees = facts.get(&symbol).is_none_or(|known| *known == fact);
        facts.insert(symbol, fact.filter(|_| agrees));
    }
    facts.into_iter().filter_map(|(symbol, fact)| Some((symbol.into(), fact?))).collect()
}

/// Every cubin or PTX that the driver could choose, or `None` if one of those cannot be read or they
/// unpack to more than `room` bytes.
fn codes(image: &[u8], room: usize) -> Option<Vec<Cow<'_, [u8]>>> {
    if !image.starts_with(fatbin::MAGIC) {
        return Some(vec![image.into()]);
    }
    let parts = fatbin::parts(image)?;
    let (mut codes, mut room) = (Vec::new(), room);
    for part in &parts {
        let is_its_cubin = |other: &Part| (other.kind, other.target) == (CUBIN, part.target);
        room = room.checked_sub(if part.is_packed() { part.size } else { 0 })?;
        match (part.kind, part.content()) {
            (PTX | CUBIN, Ok(code)) => codes.push(code),
            // nvcc packs PTX with Zstandard, but a cubin for the same target has the same kernels.
            (PTX, Err(Unreadable::Compression)) if parts.iter().any(is_its_cubin) => {}
            _ => return None,
        }
    }
    Some(codes)
}

/// The symbols in an image that a launcher's name stands for, if that differs between compilations. Each
/// target of a linked image may have its own. Other names have none.
pub fn spellings(image: &[u8], name: &str) -> BTreeSet<String> {
    let Some((_, end)) = name.rsplit_once(VARYING) else { return BTreeSet::new() };
    let codes = codes(image, usize::MAX).unwrap_or_else(|| vec![image.into()]);
    let is_of_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let words = codes.iter().flat_map(|code| code.split(|byte| !is_of_symbol(byte)));
    let words = words.filter(|word| word.ends_with(end.as_bytes())).map(String::from_utf8_lossy);
    words.filter(|word| stable(word) == name).map(String::from).collect()
}

/// The PTX in an image, without a final NUL: each text of a fatbin in order, none for a cubin, and
/// anything else as it is. [`Outline`] tells the target of each.
pub fn ptx_texts(image: &[u8]) -> Result<Vec<String>, Unreadable> {
    let text = |bytes: &[u8]| {
        let end = bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len());
        String::from_utf8_lossy(&bytes[..end]).into_owned()
    };
    if image.starts_with(fatbin::MAGIC) {
        let parts = fatbin::parts(image).ok_or(Unreadable::Damaged)?;
        parts
            .iter()
            .filter(|part| part.kind == PTX)
            .map(|part| Ok(text(&part.content()?)))
            .collect()
    } else {
        Ok(Vec::from_iter((!image.starts_with(cubin::MAGIC)).then(|| text(image))))
    }
}
