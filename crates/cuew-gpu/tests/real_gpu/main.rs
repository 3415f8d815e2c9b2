//! The crate against a real driver, GPU and NVRTC. Every test is ignored by default. Some measure
//! the device's free memory, so run them with `--ignored --test-threads=1`, as `scripts/gpu-run` does.

#[cfg(all(feature = "conv", feature = "half"))]
mod conv;
#[path = "../either/mod.rs"]
mod either;
#[cfg(feature = "fft")]
mod fft;
#[cfg(all(feature = "graphics", target_os = "linux"))]
mod graphics;
mod memory;
#[cfg(feature = "random")]
mod random;
#[cfg(any(feature = "fft", all(feature = "conv", feature = "half")))]
mod torch;
mod updates;

use std::fs;
use std::process::Command;

use cuew::cuew_compiler_path;
use cuew_gpu::{Arch, Device, ErrorKind, Grid, Result};
use either::rig::{SOURCE, add};

/// Declares the tests of `either`, which the mock runs too.
macro_rules! on_either_gpu {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            #[ignore = "needs a GPU"]
            fn on_a_gpu() -> cuew_gpu::Result<()> {
                super::$test()
            }
        }
    )*};
}

/// Declares those that lose the context, and so need a process each.
macro_rules! losing_the_context {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            #[ignore = "needs a GPU"]
            fn on_a_gpu() {
                let path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
                let case = fake_driver::Case::new().variable("LD_LIBRARY_PATH", path);
                case.run(|_| super::$test().unwrap());
            }
        }
    )*};
}

use {losing_the_context, on_either_gpu, on_either_gpu as with_each_call_failing};

/// How often `either` repeats what must not leak. The driver counts memory in steps of 2 MiB.
const ROUNDS: u32 = 100_000;

/// What a pool takes from the device at a time.
const CHUNK: usize = 32 << 20;

/// How much of the device a test may fill.
const ROOM: usize = usize::MAX;

/// How many random programs it runs, and on how many threads. `memory` runs many more.
#[cfg(feature = "matmul")]
const PROGRAMS: (u64, usize) = (300, 4);

/// How many random products it makes of each type, and how large. cuBLASLt has many kernels.
#[cfg(all(feature = "matmul", feature = "half"))]
const PRODUCTS: usize = 400;
#[cfg(all(feature = "matmul", feature = "half"))]
const LONGEST_SIDE: usize = 160;

/// How many random shapes it transforms in each type.
#[cfg(feature = "fft")]
const TRANSFORMS: usize = 45;

/// How many random convolutions it makes of each type, and the most products in each.
#[cfg(all(feature = "conv", feature = "half"))]
const CONVOLUTIONS: (u64, usize) = (150, 4_000_000);

#[test]
#[ignore = "needs a GPU and nvcc"]
fn a_fatbin_from_nvcc_loads_and_runs() -> Result<()> {
    let (device, dir) = (Device::open(0)?, tempfile::tempdir().unwrap());
    fs::write(dir.path().join("k.cu"), SOURCE).unwrap();
    let mut nvcc = Command::new(cuew_compiler_path().expect("no nvcc"));
    nvcc.args(["-fatbin", &format!("-arch={}", Arch::sm(device.capability()?)), "k.cu"]);
    assert!(nvcc.current_dir(&dir).status().unwrap().success());
    // SAFETY: it is nvcc's whole output.
    let module = unsafe { device.load_bytes(&fs::read(dir.path().join("k.fatbin")).unwrap()) }?;
    let stream = device.stream()?;
    let mut x = stream.upload(&[1, 2])?;
    add(&stream, &module.function("add")?, &mut x, 5)?;
    assert_eq!(x.to_vec()?, [6, 7]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn wrong_ptx_gives_the_compilers_log() -> Result<()> {
    // SAFETY: it is text.
    let module = unsafe { Device::open(0)?.load_bytes(b".version 6.0\n.target sm_50\nnonsense") };
    assert!(module.unwrap_err().log().unwrap().contains("nonsense"));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_was_not_built_says_why() -> Result<()> {
    let error = Device::open(0)?.load(&cuew::__kernels::not_built("k", "no nvcc")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoImage);
    assert!(error.to_string().contains("`k`: no nvcc"), "{error}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_small_write_returns_while_the_stream_is_busy() -> Result<()> {
    let (stream, slow) = either::rig::open("slow")?;
    let (flag, mut x) = (stream.alloc_zeroed::<u32>(1)?, stream.alloc_zeroed::<u8>(64 << 10)?);
    // SAFETY: the argument is the kernel's.
    unsafe { stream.launch(&slow, Grid::new([1], [1]), (&flag,)) }?;
    let end_of_kernel = stream.record()?;
    (1..=4).try_for_each(|round| x.write_small(&[round; 64 << 10]))?;
    assert!(!end_of_kernel.is_done()?);
    assert_eq!(x.to_vec()?, [4; 64 << 10]);
    Ok(())
}

/// Where 32 bits do not hold an index, or a grid's side the tiles. It takes 13 GiB.
#[test]
#[ignore = "needs a GPU and cuBLASLt"]
#[cfg(all(feature = "matmul", feature = "half"))]
fn vast_products_reach_their_last_element_and_no_further() -> Result<()> {
    use cuew_gpu::half::bf16;
    use cuew_gpu::matmul::{Layout, Product};

    let stream = Device::open(0)?.stream()?;
    let filled = |len: usize, value: f32| {
        let mut buffer = stream.alloc_zeroed(len)?;
        buffer.fill(bf16::from_f32(value)).map(|()| buffer)
    };
    for [count, m, n, k] in [
        [1, 1 << 24, 8, 8],
        [1, 8, 1 << 24, 8],
        [1, 8, 8, 1 << 24],
        [1 << 24, 8, 8, 8],
        [1, 70_000, 70_000, 8],
        [1, 50_001, 50_001, 3],
        [1, 300_000, 8, 8192],
    ] {
        let (a, b) = (Layout::row_major(m, k).batch(count, m * k), Layout::column_major(k, n));
        let (plan, len) = (Product::new(a, b).bias().plan(&stream)?, count * m * n);
        let (a, b) = (filled(count * m * k, 1.0)?, filled(k * n, 1.0)?);
        let mut output = filled(len + 1, -1.0)?;
        plan.run_with_bias(&a, &b, &filled(n, 0.0)?, &mut output)?;
        let ends = [output.slice(..1)?.to_vec()?, output.slice(len - 1..)?.to_vec()?].concat();
        assert_eq!(ends, [k as f32, k as f32, -1.0].map(bf16::from_f32), "{plan:?}");
    }
    Ok(())
}
