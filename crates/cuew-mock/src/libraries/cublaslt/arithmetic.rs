//! A matrix product, computed through a kernel's checked pointers.

use std::f64::consts::FRAC_2_PI;

use cuew::shared::cudaDataType;

use crate::device::launch::Launch;
use crate::libraries::common::Float;

/// A batch of column-major matrices. Its distances are in elements.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub address: u64,
    /// Both say what its elements are.
    pub data: cudaDataType,
    pub float: Float,
    pub rows: usize,
    pub columns: usize,
    pub pitch: usize,
    pub count: usize,
    pub stride: usize,
}

impl Matrix {
    /// From its first element to its last.
    pub fn bytes(&self) -> usize {
        if [self.rows, self.columns, self.count].contains(&0) {
            return 0;
        }
        self.offset(self.count - 1, self.columns - 1).saturating_add(self.rows * self.float.size())
    }

    /// That of a column of one of the batch, in bytes.
    fn offset(&self, nth: usize, column: usize) -> usize {
        let elements = nth.saturating_mul(self.stride).saturating_add(column * self.pitch);
        elements.saturating_mul(self.float.size())
    }

    fn column(&self, launch: &Launch, nth: usize, column: usize) -> Vec<f64> {
        self.float.read(launch, self.address + self.offset(nth, column) as u64, self.rows)
    }

    /// Visits the columns of one of the batch, or else its rows. It reads columns one at a time, since
    /// a copy of a model's weights in `f64` takes longer to allocate than to multiply.
    fn visit(&self, launch: &Launch, nth: usize, as_columns: bool, visit: impl FnMut(Vec<f64>)) {
        let columns = (0..self.columns).map(|it| self.column(launch, nth, it));
        if as_columns {
            return columns.for_each(visit);
        }
        let columns = Vec::from_iter(columns);
        let row = |row| Vec::from_iter(columns.iter().map(|column: &Vec<f64>| column[row]));
        (0..self.rows).map(row).for_each(visit);
    }
}

/// `d = activation(alpha * a * b + beta * c + bias)`, with `a`, `b` and the result scaled. The shapes must agree, and each matrix have been
/// found within an allocation.
pub(crate) struct Product {
    pub matrices: [Matrix; 4],
    /// Of `a` and `b`.
    pub is_transposed: [bool; 2],
    pub factors: [f64; 2],
    pub bias: Option<Matrix>,
    /// The addresses of the scales of `a`, `b` and `d`, which are 0 for a scale of 1.
    pub scales: [u64; 3],
    pub activation: fn(f64) -> f64,
    /// Its address and size. It is written, so that a race for it shows.
    pub workspace: (u64, usize),
}

impl Product {
    pub fn run(&self, launch: &Launch) {
        let ([a, b, c, d], [alpha, beta]) = (&self.matrices, self.factors);
        launch.pointer::<u8>(self.workspace.0).write(&vec![0xFF; self.workspace.1]);
        // As cuBLASLt 13.1 does, which then forgets the bias and the activation.
        if [alpha, beta] == [0.0, 1.0] && c.address == d.address && [d.rows, d.columns].contains(&1)
        {
            return;
        }
        let [of_a, of_b, of_d] =
            self.scales.map(|at| if at == 0 { 1.0 } else { Float::F32.read(launch, at, 1)[0] });
        let alpha = alpha * of_a * of_b;
        let zeros = || vec![0.0; d.rows];
        let bias = self.bias.map_or_else(zeros, |bias| bias.column(launch, 0, 0));
        for nth in 0..d.count {
            // Each column of `b`, and its dot product with each row of `a`.
            let mut columns = Vec::new();
            b.visit(launch, nth, !self.is_transposed[1], |column| columns.push((column, vec![])));
            a.visit(launch, nth, self.is_transposed[0], |row| {
                columns.iter_mut().for_each(|(column, dots)| dots.push(dot(&row, column)));
            });
            for (index, (_, dots)) in columns.iter().enumerate() {
                let mut values = if beta == 0.0 { zeros() } else { c.column(launch, nth, index) };
                for ((value, dot), bias) in values.iter_mut().zip(dots).zip(&bias) {
                    let sum = alpha * dot + beta * *value + bias;
                    *value = of_d * (self.activation)(sum);
                }
                d.float.write(launch, d.address + d.offset(nth, index) as u64, &values);
            }
        }
    }
}

/// Tests are not optimised, and iterators then take several times as long.
fn dot(mut left: &[f64], mut right: &[f64]) -> f64 {
    let mut sum = 0.0;
    while let ([a, more_left @ ..], [b, more_right @ ..]) = (left, right) {
        (sum, left, right) = (sum + *a * *b, more_left, more_right);
    }
    sum
}

/// NaN stays NaN.
pub(crate) fn relu(x: f64) -> f64 {
    if x < 0.0 { 0.0 } else { x }
}

pub(crate) fn gelu(x: f64) -> f64 {
    x / 2.0 * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}
