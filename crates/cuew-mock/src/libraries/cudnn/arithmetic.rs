//! A convolution's three passes on the CPU.

use crate::device::launch::Launch;
use crate::libraries::common::Float;

/// The places of the input, the weights and the output in an array.
pub(super) const X: usize = 0;
pub(super) const W: usize = 1;
pub(super) const Y: usize = 2;

/// It has no gaps.
#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub id: u64,
    pub alignment: u64,
    pub sizes: Vec<usize>,
    pub strides: Vec<usize>,
}

impl Tensor {
    pub fn len(&self) -> usize {
        self.sizes.iter().product()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Convolution {
    pub tensors: [Tensor; 3],
    /// The place of the tensor that is computed from the other two.
    pub result: usize,
    pub float: Float,
    /// For each side: the stride, the padding and the dilation.
    pub windows: Vec<[usize; 3]>,
}

/// Where an engine loses bits that the exact one keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rounding {
    OnlyResults,
    FactorsToTf32,
    SumsToF32,
}

impl Convolution {
    pub fn compute(&self, launch: &Launch, addresses: [u64; 3], rounding: Rounding) {
        let mut values = [X, W, Y].map(|it| match it == self.result {
            true => vec![0.0; self.tensors[it].len()],
            false => self.float.read(launch, addresses[it], self.tensors[it].len()),
        });
        if rounding == Rounding::FactorsToTf32 {
            let to_tf32 = |it: f64| f32::from_bits((it as f32).to_bits() & !0x1FFF).into();
            values.iter_mut().flatten().for_each(|it| *it = to_tf32(*it));
        }
        let narrows = rounding == Rounding::SumsToF32 && self.float != Float::F64;
        let (a, b) = ((self.result + 1) % 3, (self.result + 2) % 3);
        self.for_each_term(|at| {
            let sum = values[self.result][at[self.result]] + values[a][at[a]] * values[b][at[b]];
            values[self.result][at[self.result]] =
                if narrows { f64::from(sum as f32) } else { sum };
        });
        self.float.write(launch, addresses[self.result], &values[self.result]);
    }

    /// Visits the offsets of each input, weight and output that meet in a product.
    fn for_each_term(&self, mut visit: impl FnMut([usize; 3])) {
        let [x, w, y] = &self.tensors;
        let (channels, filters) = (w.sizes[1], w.sizes[0]);
        let filters_in_group = filters / (x.sizes[1] / channels);
        for item in 0..x.sizes[0] {
            for (filter, channel) in
                (0..filters * channels).map(|it| (it / channels, it % channels))
            {
                let of_input = filter / filters_in_group * channels + channel;
                let start = [
                    item * x.strides[0] + of_input * x.strides[1],
                    filter * w.strides[0] + channel * w.strides[1],
                    item * y.strides[0] + filter * y.strides[1],
                ];
                self.slide(2, start, &mut visit);
            }
        }
    }

    /// The same along the sides from this axis on.
    fn slide(&self, axis: usize, start: [usize; 3], visit: &mut impl FnMut([usize; 3])) {
        let Some([stride, padding, dilation]) = self.windows.get(axis - 2) else {
            return visit(start);
        };
        let [x, w, y] = &self.tensors;
        for output in 0..y.sizes[axis] {
            for weight in 0..w.sizes[axis] {
                let input = (output * stride + weight * dilation).wrapping_sub(*padding);
                if input < x.sizes[axis] {
                    let at = [input, weight, output];
                    let at =
                        [X, W, Y].map(|it| start[it] + at[it] * self.tensors[it].strides[axis]);
                    self.slide(axis + 1, at, visit);
                }
            }
        }
    }
}
