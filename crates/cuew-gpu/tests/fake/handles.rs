//! Devices, the caller's context, and other people's handles.

use std::ptr::null_mut;

use cuew::*;
use cuew_gpu::{Buffer, Device, ErrorKind::*, Result, Stream};
use fake_driver::Case;

use crate::rig::{Rig, add, assert_fails, current_context, on_each_driver, open};

on_each_driver!(
    listing_opens_nothing,
    guards_nest_and_outlive_their_device,
    borrowed_handles_are_never_freed,
    owned_handles_go_out_and_come_back,
);

#[test]
fn everything_but_the_guard_crosses_threads() {
    use cuew_gpu::*;
    fn shared<T: Send + Sync>() {}
    shared::<(Device, DeviceInfo, Stream, Event, Module, Function, Graph, Image, Error)>();
    shared::<(Buffer<u8>, View<u8>, ViewMut<u8>, PinnedBuffer<u8>, Transfer<u8>)>();
}

#[test]
fn with_no_driver_the_error_says_so() {
    Case::new().driver_path(".").run(|_| assert_fails(Device::open(0), Unavailable, "CUDA driver"));
}

fn listing_opens_nothing(rig: &Rig) -> Result<()> {
    let [_, gpu] = Device::list()?[..] else { panic!("the fake has two GPUs") };
    assert_eq!((gpu.ordinal(), gpu.name()?, gpu.uuid()?), (1, "Fake 1".into(), [0xF1; 16]));
    assert_eq!((gpu.capability()?, gpu.total_memory()?), (Version::new(8, 6), 1 << 24));
    assert_eq!(rig.live_handles(), 0);
    assert_eq!(Device::open(1)?.free_memory()?, 1 << 24);
    assert_fails(Device::open(2), NotFound, "no GPU 2: the driver sees 2");
    Ok(())
}

fn guards_nest_and_outlive_their_device(_: &Rig) -> Result<()> {
    let (first, second) = (Device::open(0)?, Device::open(1)?);
    let contexts = [first.as_raw(), second.as_raw()];
    let (_outer, inner) = (first.enter()?, second.enter()?);
    drop((first, second));
    assert_eq!(current_context(), contexts[1]);
    drop(inner);
    assert_eq!(current_context(), contexts[0]);
    Ok(())
}

fn borrowed_handles_are_never_freed(rig: &Rig) -> Result<()> {
    let (owner, kernel) = open(1)?;
    let x = owner.upload(&[1_u32])?;
    let before = rig.live_handles();
    for raw in [owner.as_raw(), null_mut()] {
        // SAFETY: the owners outlive the borrows, and each round ends by waiting.
        unsafe {
            let device = Device::borrow_raw(owner.device().as_raw())?;
            assert_eq!(device.ordinal(), 1);
            assert_fails(Stream::borrow_raw(&device, CU_STREAM_PER_THREAD), InvalidInput, "thread");
            let stream = Stream::borrow_raw(&device, raw)?;
            add(&kernel, &mut Buffer::borrow_raw(&stream, x.as_raw(), 1), 1)?;
            assert_eq!(stream.upload(&[7])?.to_vec()?, [7]);
        }
        assert_eq!(rig.live_handles(), before);
    }
    assert_eq!(x.to_vec()?, [3]);
    Ok(())
}

fn owned_handles_go_out_and_come_back(rig: &Rig) -> Result<()> {
    let mut context = null_mut();
    // SAFETY: each handle has one owner at a time.
    unsafe {
        cuCtxCreate(&mut context, null_mut(), 0, 0).result()?;
        let device = Device::from_raw(Device::from_raw(context)?.into_raw())?;
        let stream = Stream::from_raw(&device, device.stream()?.into_raw())?;
        let mut x = Buffer::<i32>::from_raw(&stream, stream.upload(&[1, 2])?.into_raw(), 2);
        assert_eq!((x.to_vec()?, rig.live_handles()), (vec![1, 2], 3));
        x.zero()?;
        drop(Stream::from_raw(&device, null_mut())?);

        Device::open(1)?.into_raw();
        cuDevicePrimaryCtxRelease(1).result()?;
    }
    Ok(())
}
