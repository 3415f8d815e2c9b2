//! A convolution of any number of dimensions, what its three passes must give, and running those.

use std::array;

use cuew_gpu::conv::{Convolution, Element, Shape};
use cuew_gpu::half::{bf16, f16};
use cuew_gpu::{Result, Stream};
use fastrand::Rng;

pub const PASSES: [&str; 3] = ["the input's gradient", "the weights' gradient", "the output"];

#[derive(Clone, Debug)]
pub struct Case {
    pub input: Vec<usize>,
    pub weights: Vec<usize>,
    /// For each side: the stride, the padding and the dilation.
    pub windows: Vec<[usize; 3]>,
    pub groups: usize,
    pub is_channels_last: bool,
    /// How many elements into its buffer each tensor starts.
    pub starts: [usize; 3],
}

/// The input, the weights and the output, or their gradients, each with its channels first.
pub type Tensors = [Vec<f64>; 3];

impl Case {
    pub fn new(input: &[usize], weights: &[usize], windows: &[[usize; 3]]) -> Self {
        let groups = input[1].checked_div(weights[1]).unwrap_or(1);
        let (input, weights, windows) = (input.into(), weights.into(), windows.into());
        Self { input, weights, windows, groups, is_channels_last: false, starts: [0; 3] }
    }

    pub fn random(rng: &mut Rng, most_products: usize) -> Self {
        loop {
            let dimensions = rng.usize(1..=3);
            let mut pick = |values: &[usize]| values[rng.usize(..values.len())];
            let groups = pick(&[1, 1, 1, 2, 3, 16]);
            let [channels, filters] = [(); 2].map(|()| pick(&[1, 1, 2, 3, 5, 8, 16, 32, 64]));
            let mut input = vec![pick(&[1, 2, 3, 8]), groups * channels];
            let (mut weights, mut windows) = (vec![groups * filters, channels], Vec::new());
            for _ in 0..dimensions {
                input.push(pick(&[1, 2, 3, 4, 5, 7, 8, 13, 16, 28, 100]));
                weights.push(pick(&[1, 2, 3, 3, 3, 5]));
                windows.push(
                    [&[1, 1, 1, 2, 2, 3], &[0, 0, 1, 1, 2, 6], &[1, 1, 1, 1, 2, 3]]
                        .map(|it| pick(it)),
                );
            }
            let (is_channels_last, starts) =
                (pick(&[0, 1]) == 1, [(); 3].map(|()| pick(&[0, 0, 0, 1, 4, 8])));
            let case = Self { input, weights, windows, groups, is_channels_last, starts };
            let [x, w, y] = case.shapes().map(|it| it.iter().product::<usize>());
            if y > 0 && x.max(w / case.weights[0] * y) <= most_products {
                return case;
            }
        }
    }

    /// A random case with a padding and a stride so vast, on one side, that it is never given to cuDNN.
    pub fn beyond_cudnn(rng: &mut Rng, most_products: usize) -> Self {
        let mut case = Self::random(rng, most_products);
        let side = rng.usize(..case.windows.len());
        case.windows[side][..2].fill(1 << 30);
        case
    }

    /// The output has a side of 0 where a filter does not fit.
    pub fn shapes(&self) -> [Vec<usize>; 3] {
        let sides = self.windows.iter().zip(2..).map(|([stride, padding, dilation], axis)| {
            let starts = 0..(self.input[axis] + 2 * padding)
                .saturating_sub(dilation * (self.weights[axis] - 1));
            starts.step_by(*stride).len()
        });
        let output = [self.input[0], self.weights[0]].into_iter().chain(sides).collect();
        [self.input.clone(), self.weights.clone(), output]
    }

    /// Small whole numbers, whose sums are exact in `f32` in any order.
    pub fn values(&self, rng: &mut Rng) -> Tensors {
        self.shapes()
            .map(|it| (0..it.iter().product()).map(|_: usize| rng.i8(-3..=3).into()).collect())
    }

    /// What each pass gives for the other two tensors.
    pub fn expected(&self, given: &Tensors) -> Tensors {
        let ([x, w, y], mut results) =
            (self.shapes(), given.each_ref().map(|it| vec![0.0; it.len()]));
        let [x_sides, w_sides, y_sides] = [&x, &w, &y].map(|it| it[2..].iter().product::<usize>());
        for (output, weight) in (0..y_sides * w_sides).map(|it| (it / w_sides, it % w_sides)) {
            let (of_output, of_weight) = (digits(output, &y[2..]), digits(weight, &w[2..]));
            let input = (0..self.windows.len()).try_fold(0, |index, side| {
                let [stride, padding, dilation] = self.windows[side];
                let at =
                    (of_output[side] * stride + of_weight[side] * dilation).checked_sub(padding)?;
                (at < x[2 + side]).then(|| index * x[2 + side] + at)
            });
            let Some(input) = input else { continue };
            for (item, filter) in (0..y[0] * y[1]).map(|it| (it / y[1], it % y[1])) {
                let first = filter * self.groups / w[0] * w[1];
                for channel in 0..w[1] {
                    let i = (item * x[1] + first + channel) * x_sides + input;
                    let j = (filter * w[1] + channel) * w_sides + weight;
                    let k = (item * y[1] + filter) * y_sides + output;
                    results[0][i] += given[1][j] * given[2][k];
                    results[1][j] += given[0][i] * given[2][k];
                    results[2][k] += given[0][i] * given[1][j];
                }
            }
        }
        results
    }

    /// Runs the three passes.
    pub fn run<T: Number>(&self, stream: &Stream, given: &Tensors) -> Result<Tensors> {
        match self.windows.len() {
            1 => self.run_as::<T, 3, 1>(stream, given),
            2 => self.run_as::<T, 4, 2>(stream, given),
            _ => self.run_as::<T, 5, 3>(stream, given),
        }
    }

    fn run_as<T: Number, const N: usize, const SIDES: usize>(
        &self,
        stream: &Stream,
        given: &Tensors,
    ) -> Result<Tensors>
    where
        [usize; N]: Shape<Sides = [usize; SIDES]>,
    {
        let shapes = self.shapes();
        let [input, weights, output] =
            shapes.each_ref().map(|it| array::from_fn::<_, N, _>(|axis| it[axis]));
        let [stride, padding, dilation] =
            [0, 1, 2].map(|it| array::from_fn(|side| self.windows[side][it]));
        let convolution =
            Convolution::new(input, weights).stride(stride).padding(padding).dilation(dilation);
        let convolution = convolution.groups(self.groups).channels_last(self.is_channels_last);
        assert_eq!(convolution.output_shape()?, output);

        // NaNs lie around each tensor, and in each result.
        let (nan, starts) = (T::narrow(f64::NAN), self.starts);
        let place =
            |tensor: usize, index: usize| starts[tensor] + self.offset(&shapes[tensor], index);
        let upload = |tensor: usize, values: &[f64]| {
            let mut all = vec![nan; starts[tensor] + given[tensor].len() + 1];
            values.iter().enumerate().for_each(|(at, it)| all[place(tensor, at)] = T::narrow(*it));
            stream.upload(&all)
        };
        let part = |tensor: usize| starts[tensor]..starts[tensor] + given[tensor].len();
        let (x, w, y) = (upload(0, &given[0])?, upload(1, &given[1])?, upload(2, &given[2])?);
        let (x, w, y) = (x.slice(part(0))?, w.slice(part(1))?, y.slice(part(2))?);
        let mut results = [upload(0, &[])?, upload(1, &[])?, upload(2, &[])?];
        convolution.input_gradient(stream, y, w, results[0].slice_mut(part(0))?)?;
        convolution.weight_gradient(stream, y, x, results[1].slice_mut(part(1))?)?;
        convolution.forward(stream, x, w, results[2].slice_mut(part(2))?)?;

        let download = |tensor: usize| -> Result<Vec<f64>> {
            let all = Vec::from_iter(results[tensor].to_vec()?.into_iter().map(T::into));
            let mut around = all[..starts[tensor]].iter().chain(all.last());
            assert!(
                around.all(|it: &f64| it.is_nan()),
                "{self:?} writes around {}",
                PASSES[tensor]
            );
            Ok((0..given[tensor].len()).map(|at| all[place(tensor, at)]).collect())
        };
        Ok([download(0)?, download(1)?, download(2)?])
    }

    /// Where the element is that has this index with the channels first.
    fn offset(&self, shape: &[usize], index: usize) -> usize {
        let (channels, sides) = (shape[1], shape[2..].iter().product::<usize>());
        let (item, channel, at) =
            (index / sides / channels, index / sides % channels, index % sides);
        if self.is_channels_last { (item * sides + at) * channels + channel } else { index }
    }

    /// Describes each pass that does not give the exact sums, rounded once.
    pub fn faults<T: Number>(
        &self,
        stream: &Stream,
        given: &Tensors,
        expected: &Tensors,
    ) -> Result<Vec<String>> {
        let results = self.run::<T>(stream, given)?;
        let fault = |pass: usize| {
            let rounded = expected[pass].iter().map(|it| T::narrow(*it).into());
            let (at, (is, ought)) = results[pass]
                .iter()
                .zip(rounded)
                .enumerate()
                .find(|(_, (is, ought))| *is != ought)?;
            let (name, of_type) = (PASSES[pass], std::any::type_name::<T>());
            Some(format!("{name} in {of_type} has {is} at {at}, and not {ought}: {self:?}"))
        };
        Ok((0..3).filter_map(fault).collect())
    }
}

fn digits(mut index: usize, sizes: &[usize]) -> [usize; 3] {
    let mut digits = [0; 3];
    for (digit, size) in digits.iter_mut().zip(sizes).rev() {
        (index, *digit) = (index / size, index % size);
    }
    digits
}

pub trait Number: Element + Into<f64> {
    fn narrow(value: f64) -> Self;
}

macro_rules! numbers {
    ($($type:ty = $narrow:expr),*) => {$(
        impl Number for $type {
            fn narrow(value: f64) -> Self {
                $narrow(value)
            }
        }
    )*};
}

numbers!(f16 = f16::from_f64, bf16 = bf16::from_f64, f32 = |it| it as f32, f64 = |it| it);

/// Checks each case in each type, and shows all faults.
pub fn check(stream: &Stream, cases: impl IntoIterator<Item = Case>) -> Result<()> {
    let (mut rng, mut faults) = (Rng::with_seed(1), Vec::new());
    let types =
        [Case::faults::<f16>, Case::faults::<bf16>, Case::faults::<f32>, Case::faults::<f64>];
    for case in cases {
        let given = case.values(&mut rng);
        let expected = case.expected(&given);
        for in_type in types {
            faults.extend(
                in_type(&case, stream, &given, &expected)
                    .unwrap_or_else(|error| vec![format!("{case:?}: {error}")]),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

pub fn in_both_layouts(cases: impl IntoIterator<Item = Case>) -> impl Iterator<Item = Case> {
    cases.into_iter().flat_map(|it| [Case { is_channels_last: true, ..it.clone() }, it])
}
