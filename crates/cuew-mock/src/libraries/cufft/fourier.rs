//! The discrete Fourier transform of any length.

use std::f64::consts::TAU;

/// The real and the imaginary part.
pub(super) type Complex = [f64; 2];

/// Transforms the dimension of `len` elements that are `stride` apart, all through a row-major array. `sign` is
/// that of the exponent.
pub(super) fn transform_along(data: &mut [Complex], len: usize, stride: usize, sign: f64) {
    let roots = Vec::from_iter((0..len).map(|power| root_of_unity(power, len, sign)));
    for slab in data.chunks_mut(len * stride) {
        for start in 0..stride {
            let line = transform(&slab[start..], len, stride, &roots);
            slab[start..].iter_mut().step_by(stride).zip(line).for_each(|(to, value)| *to = value);
        }
    }
}

/// It is exact at each quarter turn, so that a short transform of whole numbers is exact, as on a GPU.
fn root_of_unity(power: usize, len: usize, sign: f64) -> Complex {
    let (sin, cos) = (sign * TAU * power as f64 / len as f64).sin_cos();
    if (4 * power).is_multiple_of(len) { [cos.round(), sin.round()] } else { [cos, sin] }
}

/// Cooley and Tukey's method, which splits by the least prime factor. The roots of unity are those of a multiple
/// of `len`.
fn transform(data: &[Complex], len: usize, stride: usize, roots: &[Complex]) -> Vec<Complex> {
    if len == 1 {
        return vec![data[0]];
    }
    let ways = (2..=len.isqrt()).find(|factor| len.is_multiple_of(*factor)).unwrap_or(len);
    let (part_len, step, mut sums) = (len / ways, roots.len() / len, vec![[0.0; 2]; len]);
    for way in 0..ways {
        let part = transform(&data[way * stride..], part_len, stride * ways, roots);
        for (bin, [real, imaginary]) in sums.iter_mut().enumerate() {
            let ([a, b], [cos, sin]) = (part[bin % part_len], roots[way * bin % len * step]);
            (*real, *imaginary) = (*real + a * cos - b * sin, *imaginary + a * sin + b * cos);
        }
    }
    sums
}
