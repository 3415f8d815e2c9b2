//! Describing a machine, and its turn in the process.

use std::ptr::null_mut;
use std::sync::Barrier;
use std::thread;

use cuew::*;
use cuew_gpu::{Device, Grid, Program, Result};
use cuew_mock::{Gpu, Launch, Machine, Ptr};

use crate::rig::*;

#[test]
fn the_gpus_are_those_described_and_need_no_memory_of_the_hosts() -> Result<()> {
    let large = Gpu::default().name("Large").capability(Version::new(12, 1)).memory(1 << 40);
    let _machine = Machine::default().gpus([Gpu::default(), large]).install().unwrap();
    let [first, second] = Device::list()?[..] else { panic!("there are two") };
    assert_eq!((first.name()?, first.capability()?), ("Mock GPU".into(), Version::new(9, 0)));
    assert_eq!((second.name()?, second.capability()?), ("Large".into(), Version::new(12, 1)));

    let (device, mut x, mut start) = (Device::open(1)?, 0, [0_f32; 2]);
    let _entered = device.enter()?;
    // SAFETY: `x` outlives the call, and `start` has 8 bytes.
    unsafe {
        cuMemAlloc(&mut x, 3 << 38).result()?;
        cuMemcpyDtoH(start.as_mut_ptr().cast(), x, 8).result()?;
    }
    assert_eq!(device.free_memory()?, 1 << 38);
    assert!(start.iter().all(|unwritten| unwritten.is_nan()));
    // SAFETY: nothing uses it now.
    Ok(unsafe { cuMemFree(x) }.result()?)
}

#[test]
fn each_machine_has_its_own_driver_with_only_that_ones_functions() {
    for (driver, result) in [
        (Version::new(11, 2), CUDA_SUCCESS),
        (Version::new(11, 1), CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER),
        (Version::new(13, 0), CUDA_SUCCESS),
    ] {
        let machine = Machine::default().driver(driver).install().unwrap();
        assert_eq!(cuew_init().unwrap().version(), driver);
        let mut context = null_mut();
        // SAFETY: the places outlive the calls.
        unsafe {
            cuInit(0).result().unwrap();
            cuCtxCreate(&mut context, null_mut(), 0, 0).result().unwrap();
            let outcome = cuMemAllocAsync(&mut 0, 4, null_mut());
            assert_eq!(outcome, result, "{driver}");
            if outcome != CUDA_SUCCESS {
                assert_says(outcome.result(), "cuMemAllocAsync…11.2");
            }
        }
        assert_eq!(machine.unreleased().len(), 1 + usize::from(result == CUDA_SUCCESS));
    }
}

#[test]
fn what_a_machine_lacks_is_an_error_that_says_so() {
    let open = |machine: Machine| {
        let _machine = machine.install().unwrap();
        Device::open(0)?.compile(&Program::new("")).map(drop)
    };
    assert_says(open(Machine::default().no_driver()), "no usable CUDA driver");
    let too_old = Machine::default().driver(Version::new(10, 2)).install().unwrap();
    assert_says(Device::open(0).and_then(|device| device.compile(&Program::new(""))), "10.2");
    // That driver lacks the export that releases a primary context.
    assert!(too_old.unreleased().iter().all(|call| call.name() == "cuDevicePrimaryCtxRetain"));
    drop(too_old);
    assert_says(open(Machine::default().no_nvrtc()), "NVRTC");
    assert_eq!(open(Machine::default().gpus([])).unwrap_err().code(), Some(CUDA_ERROR_NO_DEVICE));
    open(Machine::default()).unwrap();

    let _machine = install();
    assert_says(cuew_nvjitlink::init(), "cuew-mock…does not model that library");
    assert_says(function(&Device::open(0).unwrap(), "absent"), "absent");
}

#[test]
fn a_kernel_gets_its_grid_and_arguments_of_every_size() -> Result<()> {
    let echo = |launch: &Launch, a: u8, b: f64, c: i16, table: [u64; 2], out: Ptr<u32>| {
        assert_eq!((a, b, c, launch.pointer::<u32>(table[1]).get(0)), (1, 2.5, -3, 42));
        out.write(&[launch.blocks(), launch.threads(), [launch.shared_memory(); 3]].concat());
    };
    let _machine = Machine::default().kernel("echo", echo).install().unwrap();
    let stream = Device::open(0)?.stream()?;
    let (x, mut out) = (stream.upload(&[42_u32])?, stream.alloc_zeroed::<u32>(9)?);
    let (kernel, grid) = (function(stream.device(), "echo")?, Grid::new([1, 2, 3], [4, 5, 6]));
    let arguments = (1_u8, 2.5_f64, -3_i16, [0, x.as_raw()], &mut out);
    // SAFETY: the arguments are the kernel's.
    unsafe { stream.launch(&kernel, grid.shared_memory(7), arguments) }?;
    assert_eq!(out.to_vec()?, [1, 2, 3, 4, 5, 6, 7, 7, 7]);
    Ok(())
}

#[test]
fn tests_take_turns_and_a_thread_has_one_machine() {
    let work = |count: usize| {
        let _machine = Machine::default().gpus(vec![Gpu::default(); count]).install().unwrap();
        assert_says(Machine::default().install(), "has a machine installed already");
        thread::yield_now();
        let seen = thread::spawn(|| Device::list().unwrap().len());
        assert_eq!(seen.join().unwrap(), count);
    };
    thread::scope(|scope| (1..=8).for_each(|count| drop(scope.spawn(move || work(count)))));
}

#[test]
fn what_a_test_drops_late_does_not_reach_the_next_machine() -> Result<()> {
    let first = install();
    let late = Device::open(0)?;
    assert_eq!(first.unreleased().len(), 1);
    drop(first);
    let meeting = Barrier::new(2);
    let next_test = || {
        let (machine, device) = (install(), Device::open(0));
        let _ = [meeting.wait(), meeting.wait()];
        drop(device?.stream()?);
        assert_eq!(machine.misuses(), [""; 0]);
        Ok(())
    };
    thread::scope(|scope| {
        let next = scope.spawn(next_test);
        meeting.wait();
        drop(late);
        meeting.wait();
        next.join().unwrap()
    })
}

#[test]
fn a_kernel_may_have_a_pointer_to_more_than_the_host_could_fill() -> Result<()> {
    let _machine = install();
    let (stream, mut x, mut last) = (Device::open(0)?.stream()?, 0, [0_u32]);
    let (_entered, index) = (stream.device().enter()?, (1 << 28) - 1);
    // SAFETY: `x` outlives the call, and `last` has 4 bytes.
    unsafe {
        cuMemAlloc(&mut x, 1 << 30).result()?;
        cuMemsetD32Async(x, 7, 1, stream.as_raw()).result()?;
        touch(&stream, "count", x, [0, index, 2])?;
        stream.synchronize()?;
        for (at, value) in [(x, 8), (x + 4 * index as u64, 1)] {
            cuMemcpyDtoH(last.as_mut_ptr().cast(), at, 4).result()?;
            assert_eq!(last, [value]);
        }
        cuMemFree(x).result()?;
    }
    Ok(())
}

#[test]
fn an_image_loads_only_where_its_target_runs() -> Result<()> {
    let _machine =
        machine().gpus([Gpu::default().capability(Version::new(10, 3))]).install().unwrap();
    let device = Device::open(0)?;
    for (target, loads) in
        [("sm_90", true), ("sm_90a", false), ("sm_100f", true), ("sm_100a", false)]
    {
        let ptx = format!(".version 8.8\n.target {target}");
        // SAFETY: it is text.
        assert_eq!(unsafe { device.load_bytes(ptx.as_bytes()) }.is_ok(), loads, "{target}");
    }
    let load = |arch: &str| device.load_image(&Program::new("").compile(&arch.parse().unwrap())?);
    assert_eq!(load("sm_90").unwrap_err().code(), Some(CUDA_ERROR_NO_BINARY_FOR_GPU));
    load("sm_100").and(load("compute_90")).map(drop)
}

#[cfg(any(target_os = "linux", windows))]
mod beside_a_real_driver {
    use fake_driver::{CUDA_12_8, Case};

    use super::*;

    #[test]
    fn with_no_machine_installed_that_is_loaded_and_then_none_can_be() {
        Case::new().driver_path(".").run(|root| {
            CUDA_12_8.install(root);
            assert_eq!(cuew_init().unwrap().version(), Version::new(12, 8));
            assert_says(Machine::default().install(), "has loaded the real CUDA driver");
        });
    }

    #[test]
    fn after_a_machine_that_is_never_loaded_and_what_is_left_drops_quietly() {
        Case::new().driver_path(".").run(|root| {
            CUDA_12_8.install(root);
            let machine = install();
            let left = two_streams().unwrap();
            assert!(!machine.unreleased().is_empty());
            drop((machine, left));
            assert_says(cuew_init(), "no test has a machine installed now");
        });
    }
}

#[test]
fn a_copy_with_a_pitch_above_the_gpus_limit_is_refused() -> Result<()> {
    let gpu = Gpu::default().attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH, 16);
    let _machine = machine().gpus([gpu]).install().unwrap();
    let (stream, _, x) = two_streams()?;
    let copy = |pitch| {
        let copy = CUDA_MEMCPY2D {
            srcMemoryType: CU_MEMORYTYPE_DEVICE,
            srcDevice: x.as_raw(),
            srcPitch: pitch,
            dstMemoryType: CU_MEMORYTYPE_DEVICE,
            dstDevice: x.as_raw() + 4,
            dstPitch: 8,
            WidthInBytes: 4,
            Height: 2,
            ..Default::default()
        };
        // SAFETY: both ends are within `x`.
        unsafe { cuMemcpy2DAsync(&copy, stream.as_raw()) }.result()
    };
    assert_says(copy(20), "a pitch of 20 bytes, and the limit is 16");
    Ok(copy(16)?)
}

#[test]
fn a_prefetch_needs_concurrent_managed_access_on_both_gpus() -> Result<()> {
    let lacking = Gpu::default().attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0);
    let _machine = machine().gpus([Gpu::default(), lacking]).install().unwrap();
    let refused = CUDA_ERROR_INVALID_DEVICE;
    for (own, expected) in [(0, [CUDA_SUCCESS, CUDA_SUCCESS, refused]), (1, [refused; 3])] {
        let (_entered, mut x) = (Device::open(own)?.enter()?, 0);
        // SAFETY: `x` outlives the call, and has 4 bytes.
        unsafe {
            cuMemAllocManaged(&mut x, 4, CU_MEM_ATTACH_GLOBAL.0).result()?;
            let to = |device| cuMemPrefetchAsync_v1(x, 4, device, null_mut());
            assert_eq!([CU_DEVICE_CPU, 0, 1].map(to), expected);
            cuMemFree(x).result()?;
        }
    }
    Ok(())
}
