//! Finds the edges of a square with two Sobel filters, and draws them. It needs the feature `conv`.

use cuew_gpu::conv::Convolution;
use cuew_gpu::{Device, Result};

const SIDE: usize = 12;
const SOBEL: [[f32; 9]; 2] =
    [[-1., 0., 1., -2., 0., 2., -1., 0., 1.], [-1., -2., -1., 0., 0., 0., 1., 2., 1.]];

fn main() -> Result<()> {
    let is_inside = |at: usize| [at / SIDE, at % SIDE].iter().all(|it| (3..9).contains(it));
    let square = Vec::from_iter((0..SIDE * SIDE).map(|at| f32::from(is_inside(at))));

    let stream = Device::open(0)?.stream()?;
    let (image, filters) = (stream.upload(&square)?, stream.upload(SOBEL.as_flattened())?);
    // One image with one channel, and two filters of 3 x 3. The padding keeps the image's size.
    let sobel = Convolution::new([1, 1, SIDE, SIDE], [2, 1, 3, 3]).padding([1, 1]);
    let mut slopes = stream.alloc_zeroed(sobel.output_len()?)?;
    sobel.forward(&stream, &image, &filters, &mut slopes)?;

    let slopes = slopes.to_vec()?;
    let (across, down) = slopes.split_at(SIDE * SIDE);
    let edges = Vec::from_iter(across.iter().zip(down).map(|(x, y)| x.hypot(*y) > 0.0));
    for row in edges.chunks(SIDE) {
        println!("{}", String::from_iter(row.iter().map(|it| if *it { "##" } else { ". " })));
    }
    assert_eq!(edges.iter().filter(|it| **it).count(), 8 * 8 - 4 * 4);
    Ok(())
}
