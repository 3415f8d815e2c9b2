//! Loading an embedded kernel. GPU 1 is of capability 8.6.

use cuew::__kernels::{Aligned, image, kernel, not_built};
use cuew::{CUDA_ERROR_INVALID_IMAGE, ImageKind, Kernel};
use cuew_gpu::{Device, ErrorKind, Grid, Result};
use cuew_mock::Installed;

use crate::rig::{IMAGE, assert_fails, machine, on_each_driver, open, run};

on_each_driver!(the_next_image_follows_a_refusal, a_failure_lists_every_image);

const BAD: &[u8] = b"bad\0";

fn built(images: &[(&'static str, &[u8])]) -> Kernel {
    let images = images.iter().map(|&(arch, text)| {
        let mut bytes = [0; 32];
        bytes[..text.len()].copy_from_slice(text);
        image(ImageKind::Cubin, arch, (11, 0), None, false, Box::leak(Box::new(Aligned(bytes))))
    });
    kernel("k", images.collect::<Vec<_>>().leak())
}

fn the_next_image_follows_a_refusal(_: &Installed) -> Result<()> {
    let device = Device::open(1)?;
    for (best, chosen) in [(IMAGE, "cubin for sm_86"), (BAD, "cubin for sm_80")] {
        let module = device.load(&built(&[("sm_80", IMAGE), ("sm_86", best)]))?;
        assert_eq!(module.image().unwrap().to_string(), chosen);
        module.function("add")?;
        let words = format!("the module, loaded from the {chosen}, has no kernel `fp8`");
        assert_fails(module.function("fp8"), ErrorKind::NotFound, &words);
    }
    Ok(())
}

fn a_failure_lists_every_image(_: &Installed) -> Result<()> {
    let device = Device::open(1)?;
    let error = device.load(&built(&[("sm_90", IMAGE), ("sm_80", BAD)])).unwrap_err();
    assert_eq!((error.kind(), error.code()), (ErrorKind::NoImage, Some(CUDA_ERROR_INVALID_IMAGE)));
    let text = error.to_string();
    assert!(
        text.starts_with("no image of `k` loads\n  cubin for sm_80: cuModuleLoadDataEx"),
        "{text}"
    );
    assert!(
        text.ends_with("no cubin, fatbin or PTX\n  cubin for sm_90: needs a later GPU"),
        "{text}"
    );

    assert_fails(device.load(&built(&[("sm_90", IMAGE)])), ErrorKind::NoImage, "CUEW_ARCHS=8.6");
    let cut = b"\x50\xed\x55\xba\x01\0\x10\0\xff";
    assert_fails(device.load(&built(&[("sm_80", cut)])), ErrorKind::NoImage, "cut short");
    // SAFETY: it is refused before the driver sees it.
    assert_fails(unsafe { device.load_bytes(&cut[..4]) }, ErrorKind::InvalidInput, "4 of 16 bytes");
    Ok(())
}

#[test]
fn after_a_fault_loading_tells_of_that() -> Result<()> {
    let _machine = machine().install().unwrap();
    let (stream, kernel) = open(1)?;
    // SAFETY: the mock checks each access.
    unsafe { stream.launch(&kernel, Grid::linear(1), (8_u64, 1, 1)) }?;
    assert!(stream.synchronize().unwrap_err().is_context_lost());
    let error = stream.device().load(&built(&[("sm_80", IMAGE), ("sm_86", IMAGE)])).unwrap_err();
    assert_eq!((error.kind(), error.is_context_lost()), (ErrorKind::Driver, true), "{error}");
    Ok(())
}

#[test]
fn a_kernel_that_was_not_built_loads_on_the_mock() {
    let kernel = not_built("k", "no nvcc");
    run(machine(), |_| Device::open(0)?.load(&kernel)?.function("add").map(drop));
}
