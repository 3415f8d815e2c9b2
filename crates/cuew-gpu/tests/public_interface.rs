//! The sources of `matmul`, compiled in a crate that has only what cuew-gpu makes public.
#![cfg(all(feature = "matmul", target_pointer_width = "64"))]

pub use cuew_gpu::*;

#[path = "../src/calls.rs"]
mod calls;
#[path = "../src/matmul/mod.rs"]
pub mod matmul;

#[test]
fn matmul_works_from_outside_the_crate() -> Result<()> {
    let _machine = cuew_mock::Machine::default().install().unwrap();
    let (stream, square) = (Device::open(0)?.stream()?, matmul::Layout::row_major(2, 2));
    let (x, mut y) = (stream.upload(&[1.0f32, 2.0, 3.0, 4.0])?, stream.alloc_zeroed(4)?);
    matmul::Product::new(square, square).run(&stream, &x, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [7.0, 10.0, 15.0, 22.0]);
    Ok(())
}
