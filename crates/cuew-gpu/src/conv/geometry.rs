//! A convolution's shapes as plain data, and whether they go together.
//!
//! Every convolution is held as one in three dimensions. One with fewer has leading sides of 1.

use std::array;

use crate::Result;
use crate::macros::refuse;

/// The most elements of a tensor, so that no index or size in bytes overflows an `i64`.
const MAX_LEN: u64 = 1 << 48;

/// The largest stride, padding and dilation.
const MAX_STEP: usize = i32::MAX as usize;

/// The count of items or of filters, the channels, and three sides.
pub(super) type Sizes = [usize; 5];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Geometry {
    pub input: Sizes,
    pub weights: Sizes,
    pub stride: [usize; 3],
    pub padding: [usize; 3],
    pub dilation: [usize; 3],
    pub groups: usize,
    /// How many sides the user's shapes have.
    pub dimensions: usize,
    pub is_channels_last: bool,
}

impl Geometry {
    /// Checks the shapes, and gives that of the output.
    #[track_caller]
    pub fn output(&self) -> Result<Sizes> {
        let Self { input, weights, stride, padding, dilation, groups, .. } = *self;
        let sides = |all: [usize; 3]| all[3 - self.dimensions..].to_vec();
        for (name, values, least) in
            [("stride", stride, 1), ("padding", padding, 0), ("dilation", dilation, 1)]
        {
            if !values.iter().all(|it| (least..=MAX_STEP).contains(it)) {
                let values = sides(values);
                refuse!(
                    InvalidInput,
                    "the {name} is {values:?}, but must be {least} to {MAX_STEP}"
                );
            }
        }
        if groups == 0 || !weights[0].is_multiple_of(groups) {
            refuse!(InvalidInput, "cannot divide {} filters into {groups} groups", weights[0]);
        }
        if weights[1].checked_mul(groups) != Some(input[1]) {
            refuse!(
                InvalidInput,
                "the input {:?} has {} channels, but the weights {:?} take {} in each of {groups} group(s): \
                 both shapes have the channels second, in either layout",
                self.shape(input),
                input[1],
                self.shape(weights),
                weights[1]
            );
        }
        let mut output = [input[0], weights[0], 0, 0, 0];
        for side in 0..3 {
            let padded = input[2 + side] as u128 + 2 * padding[side] as u128;
            let span =
                weights[2 + side].checked_sub(1).map(|it| it as u128 * dilation[side] as u128);
            let Some(room) = span.and_then(|span| padded.checked_sub(span + 1)) else {
                refuse!(
                    InvalidInput,
                    "the weights {:?} with a dilation of {:?} do not fit into the input {:?} with a padding \
                     of {:?}: each side of a filter must be from 1 to that of the padded input",
                    self.shape(weights),
                    sides(dilation),
                    self.shape(input),
                    sides(padding)
                );
            };
            output[2 + side] = (room / stride[side] as u128 + 1).try_into().unwrap_or(usize::MAX);
        }
        for sizes in [input, weights, output] {
            let len = sizes.iter().try_fold(1, |len: usize, it| len.checked_mul(*it.max(&1)));
            if len.is_none_or(|len| len as u64 > MAX_LEN || len.checked_mul(16).is_none()) {
                refuse!(InvalidInput, "a tensor of the shape {:?} is too large", self.shape(sizes));
            }
        }
        Ok(output)
    }

    /// The sizes as the user writes them.
    pub fn shape(&self, sizes: Sizes) -> Vec<usize> {
        with_sides(sizes, self.dimensions)
    }

    /// How many elements apart the neighbours along each axis are, in a tensor that has been checked.
    pub fn steps(&self, sizes: Sizes) -> Sizes {
        let order = if self.is_channels_last { [0, 2, 3, 4, 1] } else { [0, 1, 2, 3, 4] };
        array::from_fn(|axis| {
            order.iter().rev().take_while(|it| **it != axis).map(|it| sizes[*it]).product()
        })
    }
}

/// The first two values, and those of the last `count` sides.
pub(super) fn with_sides(values: Sizes, count: usize) -> Vec<usize> {
    [&values[..2], &values[5 - count..]].concat()
}
