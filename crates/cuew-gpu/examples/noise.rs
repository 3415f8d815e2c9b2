//! Fills a buffer with normally distributed numbers, and checks their mean and spread.

use cuew_gpu::random::Generator;
use cuew_gpu::{Device, Result};

fn main() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (mut random, mut x) = (Generator::new(&stream, 42)?, stream.alloc_zeroed(1_000_003)?);
    random.normal(&mut x, 5.0f64, 2.0)?;

    let x = x.to_vec()?;
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    let deviation = (x.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / x.len() as f64).sqrt();
    println!("mean {mean:.3}, standard deviation {deviation:.3}");
    assert!((mean - 5.0).abs() < 0.01 && (deviation - 2.0).abs() < 0.01);
    Ok(())
}
