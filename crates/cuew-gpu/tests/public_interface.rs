//! The sources of the layers over libraries, compiled in a crate that has only what cuew-gpu makes public.
#![cfg(all(feature = "matmul", target_pointer_width = "64"))]

pub use cuew_gpu::*;

#[path = "../src/calls.rs"]
mod calls;
#[path = "../src/macros.rs"]
#[allow(unused_imports, unused_macros, reason = "not every layer calls the driver")]
mod macros;

#[cfg(feature = "collectives")]
#[path = "../src/collectives/mod.rs"]
pub mod collectives;
#[cfg(feature = "conv")]
#[path = "../src/conv/mod.rs"]
pub mod conv;
#[cfg(feature = "fft")]
#[path = "../src/fft/mod.rs"]
pub mod fft;
#[cfg(feature = "graphics")]
#[path = "../src/graphics/mod.rs"]
pub mod graphics;
#[path = "../src/matmul/mod.rs"]
pub mod matmul;
#[cfg(feature = "random")]
#[path = "../src/random/mod.rs"]
pub mod random;

#[test]
fn matmul_works_from_outside_the_crate() -> Result<()> {
    let _machine = cuew_mock::Machine::default().install().unwrap();
    let (stream, square) = (Device::open(0)?.stream()?, matmul::Layout::row_major(2, 2));
    let (x, mut y) = (stream.upload(&[1.0f32, 2.0, 3.0, 4.0])?, stream.alloc_zeroed(4)?);
    matmul::Product::new(square, square).run(&stream, &x, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [7.0, 10.0, 15.0, 22.0]);
    Ok(())
}

#[test]
#[cfg(feature = "conv")]
fn conv_works_from_outside_the_crate() -> Result<()> {
    let _machine = cuew_mock::Machine::default().install().unwrap();
    let stream = Device::open(0)?.stream()?;
    let (x, mut y) = (stream.upload(&[1.0f32, 2.0, 3.0])?, stream.alloc_zeroed(2)?);
    conv::Convolution::new([1, 1, 3], [1, 1, 2]).forward(&stream, &x, x.slice(..2)?, &mut y)?;
    assert_eq!(y.to_vec()?, [5.0, 8.0]);
    Ok(())
}

#[test]
#[cfg(feature = "collectives")]
fn collectives_work_from_outside_the_crate() -> Result<()> {
    let _machine = cuew_mock::Machine::default().install().unwrap();
    let stream = Device::open(0)?.stream()?;
    let (x, mut y) = (stream.upload(&[1, 2])?, stream.alloc_zeroed(2)?);
    let ranks = collectives::Communicator::all(&[stream])?;
    collectives::group(|group| group.on(&ranks[0]).all_gather(&x, &mut y))?;
    assert_eq!(y.to_vec()?, [1, 2]);
    Ok(())
}
