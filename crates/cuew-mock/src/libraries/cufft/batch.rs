//! A batch of transforms, computed through a kernel's checked pointers.

use super::fourier::{Complex, transform_along};
use crate::device::launch::Launch;
use crate::libraries::common::Float;

/// What the input and the output hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Complex,
    FromReal,
    ToReal,
}

/// It has 1 to 3 sides, and neither a side nor the count is 0.
#[derive(Clone)]
pub(super) struct Batch {
    pub sides: Vec<usize>,
    pub count: usize,
    pub kind: Kind,
    pub float: Float,
}

impl Batch {
    /// The last side, and how many bins of it are stored.
    fn row(&self) -> (usize, usize) {
        let last = self.sides[self.sides.len() - 1];
        (last, if self.kind == Kind::Complex { last } else { last / 2 + 1 })
    }

    /// How many floats the input and the output have.
    pub fn lens(&self) -> [usize; 2] {
        let (last, bins) = self.row();
        let outer = &self.sides[..self.sides.len() - 1];
        let rows = outer.iter().fold(self.count, |rows, side| rows.saturating_mul(*side));
        let [real, complex] = [last, 2 * bins].map(|len| rows.saturating_mul(len));
        match self.kind {
            Kind::Complex => [complex, complex],
            Kind::FromReal => [real, complex],
            Kind::ToReal => [complex, real],
        }
    }

    /// `sign` is that of the exponent.
    pub fn run(&self, launch: &Launch, input: u64, output: u64, sign: f64) {
        let ((last, bins), given) = (self.row(), self.float.read(launch, input, self.lens()[0]));
        let mut data: Vec<Complex> = match self.kind {
            Kind::FromReal => given.iter().map(|real| [*real, 0.0]).collect(),
            _ => given.as_chunks().0.to_vec(),
        };
        if self.kind == Kind::ToReal {
            self.float.write(launch, input, &vec![f64::NAN; given.len()]);
            self.transform_columns(&mut data, sign);
            data = data.chunks(bins).flat_map(|half| mirrored(half, last)).collect();
            transform_along(&mut data, last, 1, sign);
            self.float.write(launch, output, &Vec::from_iter(data.iter().map(|[real, _]| *real)));
        } else {
            transform_along(&mut data, last, 1, sign);
            data = data.chunks(last).flat_map(|row| &row[..bins]).copied().collect();
            self.transform_columns(&mut data, sign);
            self.float.write(launch, output, data.as_flattened());
        }
    }

    /// Transforms all dimensions but the last.
    fn transform_columns(&self, data: &mut [Complex], sign: f64) {
        let mut stride = self.row().1;
        for &side in self.sides.iter().rev().skip(1) {
            transform_along(data, side, stride, sign);
            stride *= side;
        }
    }
}

/// The whole spectrum of a real row of `len` elements, from its first half.
fn mirrored(half: &[Complex], len: usize) -> impl Iterator<Item = Complex> {
    let conjugates = (half.len()..len).map(move |bin| [half[len - bin][0], -half[len - bin][1]]);
    half.iter().copied().chain(conjugates)
}
