//! Each kind of cuew-build's CUDA output, on a GPU of capability 8.0 or later.
#![cfg(test)]

#[cfg(has_calls)]
mod calls;

use cuew::{ImageKind, Kernel, Version};
use cuew_gpu::{Device, ErrorKind, Grid, Module, Result};

macro_rules! builds {
    ($($module:ident $name:literal),*) => {$(
        mod $module {
            cuew::include_kernels!($name);
        }
    )*};
}

builds!(
    portable "portable", old "old", text "text", loose "loose", debug "debug", narrow "narrow",
    refused "refused", linked "linked", linked_old "linked_old", linked_rdc "linked_rdc",
    linked_debug "linked_debug", relocatable "relocatable", unfused "unfused",
    unfused_ptx "unfused_ptx", unfused_linked "unfused_linked", fused "fused",
    linked_lto "linked_lto", nested "nested", nested_lto "nested_lto", nested_ewp "nested_ewp",
    nested_linked "nested_linked", nested_linked_lto "nested_linked_lto"
);

include!(env!("CONSTANTS"));

/// What the kernel `report` writes, which goes by `__CUDA_ARCH__`.
fn report(kernel: &Kernel) -> Result<(Module, ImageKind, u32)> {
    let module = Device::open(0)?.load(kernel)?;
    let (image, arch) = (module.image().unwrap(), report_of(&module)?);
    println!("{}: {image:?}", kernel.name());
    Ok((module, image.kind(), arch))
}

fn report_of(module: &Module) -> Result<u32> {
    let stream = module.device().stream()?;
    let mut out = stream.upload(&[0_u32])?;
    // SAFETY: the kernel writes one `int`.
    unsafe { stream.launch(&module.function("report")?, Grid::linear(1), (&mut out,)) }?;
    Ok(out.to_vec()?[0])
}

fn capability() -> Version {
    Device::open(0).unwrap().capability().unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn machine_code_is_chosen_and_runs_compressed_loose_and_for_a_debugger() -> Result<()> {
    for kernel in [&portable::ARCH, &loose::ARCH, &debug::ARCH] {
        let (_, kind, arch) = report(kernel)?;
        assert_eq!((kind, arch / 100), (ImageKind::Cubin, capability().major()));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_later_gpu_runs_ptx_compressed_or_as_text() -> Result<()> {
    for kernel in [&old::ARCH, &text::ARCH] {
        let (_, kind, arch) = report(kernel)?;
        assert_eq!((kind, arch), (ImageKind::Ptx, 750));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_constant_gives_its_cubin_to_cuew_and_its_ptx_to_the_driver() -> Result<()> {
    let device = Device::open(0)?;
    // SAFETY: nvcc wrote it.
    let arch = |text: &str| report_of(&unsafe { device.load_bytes(text.as_bytes()) }?);
    assert_eq!(arch(ARCH)? / 100, capability().major());
    // After a blank line, cuew no longer knows the comment.
    assert_eq!(arch(&format!("\n{ARCH}"))?, 750);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_the_image_lacks_names_the_image() -> Result<()> {
    let error = report(&old::ARCH)?.0.function("recent").unwrap_err().to_string();
    assert!(
        error.contains("loaded from the PTX for compute_75, has no kernel `recent`"),
        "{error}"
    );
    let is_there = report(&portable::ARCH)?.0.function("recent").is_ok();
    assert_eq!(is_there, capability() >= Version::new(8, 9));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn the_next_image_is_taken_when_the_driver_refuses_the_best() -> Result<()> {
    assert_eq!(report(&refused::REFUSED)?.2, 750);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_agrees_on_which_images_fit() -> Result<()> {
    let (device, driver) = (Device::open(0)?, cuew::cuew_init()?.version());
    for image in [&portable::ARCH, &loose::ARCH, &narrow::ARCH].iter().flat_map(|it| it.images()) {
        // SAFETY: nvcc wrote it.
        let outcome = unsafe { device.load_bytes(image.bytes()) };
        let fits = image.check(capability(), driver);
        assert_eq!(outcome.is_ok(), fits.is_ok(), "{image}: {fits:?}, {outcome:?}");
        assert!(outcome.err().is_none_or(|error| error.kind() == ErrorKind::Driver));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn linked_files_call_each_other_as_machine_code_and_as_ptx() -> Result<()> {
    assert_eq!(report(&linked::LINKED)?.2, 200 * capability().major());
    for from_ptx in [&linked_old::LINKED_OLD, &linked_rdc::LINKED_RDC, &linked_debug::LINKED_DEBUG]
    {
        assert_eq!(report(from_ptx)?.2, 1500);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_relocatable_file_that_calls_no_other_runs_by_itself() -> Result<()> {
    assert_eq!(report(&relocatable::ARCH)?.2, 900);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn with_no_fused_products_machine_code_and_ptx_give_the_bits_of_the_cpu() -> Result<()> {
    let inputs: Vec<f32> = (1..=4096).map(|n| 1.0 + n as f32 / 4099.0).collect();
    let run = |kernel: &Kernel| -> Result<Vec<u32>> {
        let device = Device::open(0)?;
        let (function, stream) = (device.load(kernel)?.function("product")?, device.stream()?);
        let mut values = stream.upload(&inputs)?;
        // SAFETY: each of these threads has an element.
        unsafe { stream.launch(&function, Grid::linear(4096), (&mut values, -1.5_f32)) }?;
        Ok(values.to_vec()?.into_iter().map(f32::to_bits).collect())
    };
    let unfused: Vec<_> = inputs.iter().map(|x| (x * x - 1.5).to_bits()).collect();
    for kernel in [&unfused::PRODUCT, &unfused_ptx::PRODUCT, &unfused_linked::UNFUSED_LINKED] {
        assert!(run(kernel)? == unfused, "{kernel:?}");
    }
    assert!(run(&fused::FUSED)? != unfused);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
#[cfg(has_launchers)]
fn a_static_library_launches_through_the_runtime() {
    unsafe extern "C" {
        safe fn twice_on_gpu(n: i32) -> i32;
    }
    assert_eq!(twice_on_gpu(21), 42);
}

#[test]
#[ignore = "needs a GPU"]
fn linked_files_that_were_optimised_together_run() -> Result<()> {
    assert_eq!(report(&linked_lto::LINKED_LTO)?.2, 200 * capability().major());
    Ok(())
}

/// What the kernel `squares` writes with four threads.
fn squares_from(first: i32) -> Vec<i32> {
    (first..first + 128).map(|n| n * n).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_launches_kernels_from_each_kind_of_image() -> Result<()> {
    let device = Device::open(0)?;
    let stream = device.stream()?;
    for kernel in [
        &nested::NESTED,
        &nested_lto::NESTED,
        &nested_ewp::NESTED,
        &nested_linked::NESTED_LINKED,
        &nested_linked_lto::NESTED_LINKED_LTO,
    ] {
        let function = device.load(kernel)?.function("squares")?;
        let mut out = stream.upload(&[0_i32; 128])?;
        // SAFETY: the four threads' children write 32 elements each.
        unsafe { stream.launch(&function, Grid::new([1], [4]), (&mut out, 5_i32)) }?;
        assert_eq!(out.to_vec()?, squares_from(5), "{kernel:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
#[cfg(has_launchers)]
fn kernels_launch_kernels_in_two_static_libraries_of_one_program() {
    unsafe extern "C" {
        safe fn plain_squares(out: &mut [i32; 128], first: i32) -> i32;
        safe fn optimised_squares(out: &mut [i32; 128], first: i32) -> i32;
    }
    for (first, run) in
        [(3, plain_squares as extern "C" fn(&mut _, _) -> _), (7, optimised_squares)]
    {
        let mut out = [0; 128];
        assert_eq!((run(&mut out, first), out.to_vec()), (0, squares_from(first)));
    }
}
