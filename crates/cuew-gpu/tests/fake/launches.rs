//! Modules, arguments and grids.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use cuew::{CU_FUNC_ATTRIBUTE_NUM_REGS, CUDA_ERROR_INVALID_PTX};
use cuew_gpu::{ErrorKind::*, Grid, Raw, Result};

use crate::rig::{Rig, add, assert_fails, driver_tells_parameters, on_each_driver, open};

on_each_driver!(
    wrong_arguments_are_refused_before_anything_runs,
    grids_and_raw_arguments_reach_the_driver,
    a_launch_allocates_nothing,
    errors_say_what_is_missing,
    events_order_and_time_streams,
);

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it forwards to the system's.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises hold.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises hold.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn wrong_arguments_are_refused_before_anything_runs(_: &Rig) -> Result<()> {
    let ((stream, kernel), (far_stream, far_kernel)) = (open(0)?, open(1)?);
    let (x, far, grid) = (stream.upload(&[0_u32])?, far_stream.upload(&[0_u32])?, Grid::linear(1));
    assert_eq!(kernel.parameter_sizes(), driver_tells_parameters().then_some(&[8, 4, 4][..]));
    // SAFETY: each is refused.
    unsafe {
        assert_fails(stream.launch(&far_kernel, grid, (&x, 1, 1)), WrongOwner, "kernel `add`");
        assert_fails(stream.launch(&kernel, grid, (&far, 1, 1)), WrongOwner, "argument 1 of");
        if driver_tells_parameters() {
            let words = "kernel `add` takes 3 arguments, not";
            assert_fails(stream.launch(&kernel, grid, ()), Arguments, words);
            assert_fails(stream.launch(&kernel, grid, (&x, 1, 1, 1)), Arguments, words);
            let words = "argument 2 of kernel `add` has 8 bytes, but must have 4";
            assert_fails(stream.launch(&kernel, grid, (&x, 1_u64, 1)), Arguments, words);
        }
    }
    assert_eq!(x.to_vec()?, [0]);
    Ok(())
}

fn grids_and_raw_arguments_reach_the_driver(_: &Rig) -> Result<()> {
    let (stream, kernel) = open(0)?;
    let x = stream.alloc_zeroed::<u32>(1000)?;
    // SAFETY: the arguments are the kernel's.
    let launch =
        |grid| unsafe { stream.launch(&kernel, grid, (Raw(x.as_raw() as *mut u32), 1000, 1)) };
    launch(Grid::new([1, 2, 3], [4, 5, 6]))?;
    launch(Grid::covering([5, 0], [2, 2]))?;
    for grid in [Grid::linear(-1), Grid::linear(1_u64 << 40), Grid::covering([1], [0])] {
        assert_fails(launch(grid), Driver, "launching `add`");
    }
    assert_fails(launch(Grid::linear(1).shared_memory(1 << 20)), Driver, "cuLaunchKernel");
    assert_eq!(x.to_vec()?.iter().sum::<u32>(), 720);
    Ok(())
}

fn a_launch_allocates_nothing(_: &Rig) -> Result<()> {
    let (stream, kernel) = open(0)?;
    let mut x = stream.upload(&[0])?;
    // The first call of a driver function looks it up.
    add(&kernel, &mut x, 1)?;
    let before = ALLOCATIONS.get();
    (0..100).try_for_each(|_| add(&kernel, &mut x, 1))?;
    assert_eq!(ALLOCATIONS.get(), before);
    assert_eq!(x.to_vec()?, [101]);
    assert!(ALLOCATIONS.get() > before, "the counter must count");
    Ok(())
}

fn errors_say_what_is_missing(_: &Rig) -> Result<()> {
    let (stream, kernel) = open(0)?;
    let words = if driver_tells_parameters() { "its kernels are: add" } else { "no kernel `sub`" };
    assert_fails(kernel.module().function("sub"), NotFound, words);
    assert_fails(kernel.module().function("a\0dd"), InvalidInput, "NUL");
    // The fake lacks this function.
    assert_fails(kernel.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), Driver, "not before 2.2");
    // SAFETY: it is text.
    let error =
        unsafe { stream.device().load_bytes(&b"sixteen letters! and more"[..16]) }.unwrap_err();
    assert_eq!(error.code(), Some(CUDA_ERROR_INVALID_PTX));
    assert_eq!(error.log(), Some("cannot parse 'sixteen letters!'"));
    Ok(())
}

fn events_order_and_time_streams(_: &Rig) -> Result<()> {
    let (stream, kernel) = open(0)?;
    let (other, mut x) = (open(1)?.0, stream.upload(&[0])?);
    let start = stream.record()?;
    add(&kernel, &mut x, 1)?;
    let end = stream.record()?;
    other.wait(&end)?;
    assert_eq!((start.is_done()?, end.is_done()?), (true, false));
    other.synchronize()?;
    assert!(end.is_done()?);
    assert_eq!(end.duration_since(&start)?, Duration::from_millis(1));
    assert_eq!(start.duration_since(&end)?, Duration::ZERO);
    Ok(())
}
