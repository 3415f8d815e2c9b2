//! How many parameters each kernel of an image has.
//!
//! Drivers 12.4 to 13.1 tell each parameter's size, but the end of them only by an error, for which
//! compute-sanitizer fails a correct program. What cannot be read for certain is left out.

mod bytes;

mod cubin;
mod ptx;

mod fatbin;

use std::collections::HashMap;

/// By each kernel's symbol.
pub(crate) type Counts = HashMap<Vec<u8>, usize>;

pub(crate) fn parameter_counts(image: &[u8]) -> Counts {
    let of_code = |code: &[u8]| cubin::kernels(code).or_else(|| ptx::kernels(code));
    let parts = match fatbin::parts(image) {
        Some(parts) => parts.iter().map(|part| of_code(part)).collect(),
        None => of_code(image).map(|kernels| vec![kernels]),
    };
    // The driver may take any part, so a kernel counts only if all agree on it.
    let mut counts = HashMap::new();
    for (symbol, count) in parts.into_iter().flatten().flatten() {
        let known = counts.entry(symbol).or_insert(count);
        *known = count.filter(|_| *known == count);
    }
    counts.into_iter().filter_map(|(symbol, count)| Some((symbol, count?))).collect()
}

#[cfg(test)]
mod tests;
