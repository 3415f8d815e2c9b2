//! All that the choice of an algorithm depends on, and whether that makes sense.

use std::fmt;

use super::element::sealed::Format;
use super::layout::Layout;
use super::product::{Activation, Product};
use crate::Result;
use crate::macros::refuse;

/// The operands as messages name them. Every array of operands has this order, and a shorter one stops early.
pub(super) const NAMES: [&str; 7] = [
    "matrix a",
    "matrix b",
    "the output",
    "the bias",
    "the scale of a",
    "the scale of b",
    "the scale of the output",
];
pub(super) const OUTPUT: usize = 2;
pub(super) const BIAS: usize = 3;

/// A product with its types, and without its factors and addresses. Equal problems get the same algorithm,
/// and so give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Problem {
    pub layouts: [Layout; 3],
    pub formats: [Format; 4],
    pub has_bias: bool,
    pub has_scales: [bool; 3],
    pub activation: Option<Activation>,
    pub allows_tf32: bool,
    /// Whether `alpha * a * b` is zero whatever the inputs hold.
    pub ignores_inputs: bool,
}

impl Problem {
    #[inline]
    pub fn new(product: &Product, formats: [Format; 4], has_scales: [bool; 3]) -> Self {
        let Product { layouts, alpha, has_bias, activation, allows_tf32, .. } = *product;
        let is_zero = if formats[0] == Format::F64 { alpha == 0.0 } else { alpha as f32 == 0.0 };
        let ignores_inputs = is_zero || layouts[0].columns == 0;
        Self { layouts, formats, has_bias, has_scales, activation, allows_tf32, ignores_inputs }
    }

    /// Its high bits are the well mixed ones. The standard hasher would add a twentieth to a small product.
    #[inline]
    pub fn quick_hash(&self) -> u64 {
        let [a, b, output] = &self.layouts;
        let sides = [a.rows, a.columns, b.columns, output.count];
        let steps = [a.pitch, b.pitch, output.pitch, a.stride, b.stride, output.stride];
        let kind =
            [self.formats[0] as usize, self.has_bias.into(), self.activation.is_some().into()];
        let mix = |hash: u64, word: &usize| {
            (hash.rotate_left(26) ^ *word as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        kind.iter().chain(&steps).chain(&sides).fold(0, mix)
    }

    /// How many elements of each operand it reaches.
    #[track_caller]
    pub fn checked_lens(&self) -> Result<[usize; 7]> {
        let mut lens = [0; 7];
        for (index, layout) in self.layouts.iter().enumerate() {
            lens[index] = layout.checked_len(NAMES[index], self.formats[index].size())?;
        }
        self.check_shapes()?;
        for (index, has_scale) in self.has_scales.into_iter().enumerate() {
            if has_scale && !self.formats[index].is_fp8() {
                refuse!(
                    Unsupported,
                    "{} is {}, and cuBLASLt has scales only for FP8: use alpha",
                    NAMES[index],
                    self.formats[index].name()
                );
            }
            lens[BIAS + 1 + index] = has_scale.into();
        }
        lens[BIAS] = if self.has_bias { self.layouts[OUTPUT].columns } else { 0 };
        Ok(lens)
    }

    #[track_caller]
    fn check_shapes(&self) -> Result<()> {
        let [a, b, output] = self.layouts;
        if a.columns != b.rows {
            refuse!(
                InvalidInput,
                "cannot multiply {a} by {b}: b needs a row for each column of a, so one may have to \
                 be transposed"
            );
        }
        if (output.rows, output.columns) != (a.rows, b.columns) {
            refuse!(InvalidInput, "the output is {output}, but must be {} x {}", a.rows, b.columns);
        }
        if [a, b].iter().any(|input| ![1, output.count].contains(&input.count)) {
            refuse!(
                InvalidInput,
                "a, b and the output are batches of {}, {} and {}: an input must be one matrix, or \
                 as many as the output",
                a.count,
                b.count,
                output.count
            );
        }
        if !output.is_nested() {
            refuse!(
                InvalidInput,
                "the output is {output}, and may overlap itself: its matrices must lie one after \
                 another, or side by side within the pitch"
            );
        }
        if self.has_bias && !output.is_row_major {
            refuse!(
                Unsupported,
                "cuBLASLt cannot add a bias to each row of a column-major output: make that \
                 row-major or, to add it to each column, multiply b.transposed() by a.transposed()"
            );
        }
        Ok(())
    }

    /// What may help if cuBLASLt has no algorithm for it.
    pub fn cure(&self) -> &'static str {
        if self.formats[0].is_fp8() {
            "FP8 needs a GPU of capability 8.9 or later, a row-major a and a column-major b, and rows, \
             pitches and strides that are multiples of 16 bytes"
        } else if self.has_bias || self.activation.is_some() {
            "use another type, or apply the bias and the activation in a kernel of your own"
        } else {
            "use another type, or a newer cuBLASLt"
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([a, b, _], [of_a, of_b, of_output, _]) =
            (self.layouts, self.formats.map(Format::name));
        write!(f, "{a} by {b} in {of_a}")?;
        if [of_b, of_output] != [of_a; 2] {
            write!(f, " and {of_b}, to {of_output}")?;
        }
        Ok(())
    }
}
