//! Devices, the caller's context, and other people's handles.

use std::ptr::null_mut;

use cuew::*;
use cuew_gpu::{Buffer, Device, ErrorKind::*, Result, Stream};
use cuew_mock::Installed;

use crate::rig::{
    add, assert_fails, count_unreleased, current_context, machine, on_each_driver, open,
};

on_each_driver!(
    listing_opens_nothing,
    guards_nest_and_outlive_their_device,
    borrowed_handles_are_never_freed,
    owned_handles_go_out_and_come_back,
);

#[test]
fn everything_but_the_two_guards_crosses_threads() {
    use cuew_gpu::*;
    fn shared<T: Send + Sync>() {}
    fn survives_a_panic<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    survives_a_panic::<(
        Device,
        Stream,
        Event,
        Function,
        Graph,
        Error,
        Buffer<u8>,
        View<u8>,
        PinnedBuffer<u8>,
    )>();
    shared::<(Device, DeviceInfo, Stream, Event, Module, Function, Graph, Image, Error)>();
    shared::<(Buffer<u8>, View<u8>, ViewMut<u8>, PinnedBuffer<u8>, Transfer<u8>)>();
    shared::<(memory::Pool, memory::Shared<u8>, args::ArgList)>();
    shared::<(future::EventFuture, future::TransferFuture<u8>, layer::Use)>();

    // `IS_SEND` is the trait's unless the inherent one applies, which needs `Send`.
    struct Probe<T>(std::marker::PhantomData<T>);
    trait Otherwise {
        const IS_SEND: bool = false;
    }
    impl<T> Otherwise for Probe<T> {}
    impl<T: Send> Probe<T> {
        const IS_SEND: bool = true;
    }
    let are_send =
        [Probe::<Stream>::IS_SEND, Probe::<Entered>::IS_SEND, Probe::<graph::Recording>::IS_SEND];
    assert_eq!(are_send, [true, false, false]);
}

#[test]
fn with_no_driver_the_error_says_so() {
    let _machine = machine().no_driver().install().unwrap();
    assert_fails(Device::open(0), Unavailable, "CUDA driver");
}

fn listing_opens_nothing(machine: &Installed) -> Result<()> {
    const UUID: [u8; 16] = *b"cuew-mock\0\0\0\0\0\0\x01";
    let [_, gpu] = Device::list()?[..] else { panic!("the machine has two GPUs") };
    assert_eq!((gpu.ordinal(), gpu.name()?, gpu.uuid()?), (1, "Second".into(), UUID));
    assert_eq!((gpu.capability()?, gpu.total_memory()?), (Version::new(8, 6), 1 << 24));
    assert_eq!(machine.unreleased().len(), 0);
    assert_eq!(Device::open(1)?.free_memory()?, 1 << 24);
    assert_fails(Device::open(2), NotFound, "no GPU 2: the driver sees 2");
    Ok(())
}

fn guards_nest_and_outlive_their_device(_: &Installed) -> Result<()> {
    let (first, second) = (Device::open(0)?, Device::open(1)?);
    let contexts = [first.as_raw(), second.as_raw()];
    let (_outer, inner) = (first.enter()?, second.enter()?);
    drop((first, second));
    assert_eq!(current_context(), contexts[1]);
    drop(inner);
    assert_eq!(current_context(), contexts[0]);
    Ok(())
}

fn borrowed_handles_are_never_freed(machine: &Installed) -> Result<()> {
    let (owner, kernel) = open(1)?;
    let x = owner.upload(&[1_u32])?;
    let held =
        || count_unreleased(machine, &["cuStreamCreate", "cuMemAlloc", "cuDevicePrimaryCtxRetain"]);
    let before = owner.device().free_memory().map(|_| held())?;
    for raw in [owner.as_raw(), null_mut(), CU_STREAM_PER_THREAD] {
        // SAFETY: the owners outlive the borrows, and each round ends by waiting.
        unsafe {
            let device = Device::borrow_raw(owner.device().as_raw())?;
            assert_eq!(device.ordinal(), 1);
            let stream = Stream::borrow_raw(&device, raw)?;
            add(&kernel, &mut Buffer::borrow_raw(&stream, x.as_raw(), 1), 1)?;
            assert_eq!(stream.upload(&[7])?.to_vec()?, [7]);
        }
        owner.device().free_memory()?;
        assert_eq!(held(), before);
    }
    assert_eq!(x.to_vec()?, [4]);
    Ok(())
}

fn owned_handles_go_out_and_come_back(machine: &Installed) -> Result<()> {
    let mut context = null_mut();
    // SAFETY: each handle has one owner at a time.
    unsafe {
        cuInit(0).result()?;
        cuCtxCreate(&mut context, null_mut(), 0, 0).result()?;
        let device = Device::from_raw(Device::from_raw(context)?.into_raw())?;
        let stream = Stream::from_raw(&device, device.stream()?.into_raw())?;
        let mut x = Buffer::<i32>::from_raw(&stream, stream.upload(&[1, 2])?.into_raw(), 2);
        let made = ["cuCtxCreate", "cuStreamCreate", "cuMemAlloc", "cuMemAllocFromPoolAsync"];
        assert_eq!((x.to_vec()?, count_unreleased(machine, &made)), (vec![1, 2], 3));
        x.zero()?;
        drop(Stream::from_raw(&device, null_mut())?);

        Device::open(1)?.into_raw();
        cuDevicePrimaryCtxRelease(1).result()?;
    }
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_thread_does_not_end_with_work_on_its_own_stream() {
    thread_local!(static KEPT: std::cell::Cell<Option<Buffer<u32>>> = const { std::cell::Cell::new(None) });
    crate::rig::run(crate::machine(), |machine| {
        let device = Device::open(0)?;
        let on_a_thread = |work: &(dyn Fn(Buffer<u32>) -> Option<Buffer<u32>> + Sync)| {
            let work = || {
                // The drop of this value comes after that of any value that cuew makes later.
                KEPT.set(None);
                device.per_thread_stream().alloc_zeroed(4).map(work)
            };
            let left = std::thread::scope(|scope| scope.spawn(work).join().unwrap());
            assert!(machine.unawaited().is_empty(), "{:?}", machine.unawaited());
            left.map(drop)
        };
        on_a_thread(&Some)?;
        on_a_thread(&|_| None)?;
        on_a_thread(&|x| KEPT.replace(Some(x)))
    });
}
