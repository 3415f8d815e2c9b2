//! The crate on `cuew-mock`, which runs work late, counts handles and notices misuse.
#![cfg(target_pointer_width = "64")]

mod buffers;
mod capture;
#[cfg(all(feature = "collectives", feature = "half"))]
mod collectives;
#[cfg(all(feature = "conv", feature = "half"))]
mod conv;
#[path = "../either/mod.rs"]
mod either;
mod embedded;
mod faults;
mod handles;
mod launches;
#[cfg(all(feature = "fft", feature = "random"))]
mod libraries;
mod limits;
#[cfg(feature = "matmul")]
mod matmul;
mod reuse;
mod rig;
mod staging;

use cuew_mock::{Gpu, Launch, Machine, Ptr};

/// Declares the tests of `either`, which a real GPU runs too.
macro_rules! on_either_gpu {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn on_the_mock() {
                crate::rig::run(crate::machine(), |_| super::$test());
            }
        }
    )*};
}

/// The same, and again for each call of the driver that they make.
macro_rules! with_each_call_failing {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn on_the_mock_with_each_call_failing() {
                crate::rig::run(crate::machine(), |machine| {
                    assert!(crate::rig::fail_each_call(machine, super::$test) > 10);
                    Ok(())
                });
            }
        }
    )*};
}

/// Declares those whose kernel faults, which must be all that goes wrong.
macro_rules! losing_the_context {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn on_the_mock() {
                let machine = crate::machine().install().unwrap();
                super::$test().unwrap();
                assert_eq!((machine.misuses().len(), machine.unreleased().len()), (1, 0));
            }
        }
    )*};
}

use {losing_the_context, on_either_gpu, with_each_call_failing};

/// How often `either` repeats what must not leak. The mock counts every byte.
const ROUNDS: u32 = 1000;

/// What a pool takes from the device at a time.
const CHUNK: usize = 0;

/// How much of the device a test may fill. On the mock that is the host's memory.
const ROOM: usize = 128 << 20;

/// How many random programs it runs, and on how many threads.
#[cfg(feature = "matmul")]
const PROGRAMS: (u64, usize) = (400, 3);

/// How many random products it makes of each type, and how large. The mock has one algorithm.
#[cfg(all(feature = "matmul", feature = "half"))]
const PRODUCTS: usize = 40;
#[cfg(all(feature = "matmul", feature = "half"))]
const LONGEST_SIDE: usize = 8;

/// How many random shapes it transforms in each type.
#[cfg(feature = "fft")]
const TRANSFORMS: usize = 18;

/// How many random convolutions it makes of each type, and the most products in each.
#[cfg(all(feature = "conv", feature = "half"))]
const CONVOLUTIONS: (u64, usize) = (30, 5000);

/// With the kernels of `either`.
fn machine() -> Machine {
    rig::machine()
        .gpus([Gpu::default()])
        .kernel("count", |launch: &Launch, x: Ptr<u32>| {
            x.update(0, |count| count + launch.thread_count() as u32);
        })
        .kernel(
            "mix",
            |_: &Launch, out: Ptr<f32>, other: Ptr<f32>, n: Ptr<u32>, amount: u32, _: u32| {
                let n = n.get(0) as usize;
                let pairs = out.read(n).into_iter().zip(other.read(n));
                out.write(&Vec::from_iter(
                    pairs.map(|(a, b)| (3.0 * a + b + amount as f32) % 251.0),
                ));
            },
        )
        .kernel("nothing", |_: &Launch| {})
        .kernel("slow", |launch: &Launch, x: Ptr<u32>| x.set(0, launch.global("table").get(0)))
        .kernel("sum", |_: &Launch, out: Ptr<u32>, byte: u8, more: Ptr<u32>, wide: [u32; 5]| {
            let more = if more.address() == 0 { 0 } else { more.get(0) };
            out.set(0, u32::from(byte) + more + wide[4]);
        })
        .kernel("together", |launch: &Launch, x: Ptr<u32>| x.write(&[launch.blocks()[0]; 2]))
        .kernel("twice", |_: &Launch, x: Ptr<u32>| x.set(0, 2 * x.get(0)))
        .kernel("width", |launch: &Launch, x: Ptr<u32>| x.set(0, launch.cluster().iter().product()))
        .kernel("wild", |_: &Launch, x: Ptr<u32>| x.set(0, 1))
}
