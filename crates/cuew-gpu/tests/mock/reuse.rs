//! Streams that keep freed blocks, which on the mock they do only if the variable says so, and what a
//! launch, a constant and a kernel's name cost in calls of the driver.

use cuew::*;
use cuew_gpu::memory::Rows;
use cuew_gpu::{Device, ErrorKind::OutOfMemory, Grid, Result};
use cuew_mock::{Call, Gpu, Installed};

use crate::rig::{add, assert_fails, count_calls, machine, open, ran_again_with, run};

fn calls_of(machine: &Installed, work: impl FnOnce() -> Result<()>) -> Result<Vec<&'static str>> {
    let before = machine.calls().len();
    work().map(|()| machine.calls()[before..].iter().map(Call::name).collect())
}

#[test]
fn a_kept_block_is_given_out_with_no_call_and_is_counted_as_idle() {
    if ran_again_with("a_kept_block_is_given_out", "CUEW_REUSE", " On ") {
        return;
    }
    run(crate::machine(), |machine| {
        let stream = Device::open(0)?.stream()?;
        let (device, other, pool) =
            (stream.device(), stream.device().stream()?, stream.device().pool()?);
        // SAFETY: they are never read.
        let allocate =
            |stream: &cuew_gpu::Stream, bytes| unsafe { stream.alloc_uninit::<u8>(bytes) };
        let (free, address) = (device.free_memory()?, allocate(&stream, 4000)?.as_raw());
        let again = || allocate(&stream, 3900).map(|it| assert_eq!(it.as_raw(), address));
        assert_eq!(calls_of(machine, again)?, [""; 0]);
        let usage = pool.usage()?;
        assert_eq!((usage.used, usage.idle, usage.peak), (0, 4096, 4000));

        // A kept block is not in use for the limit, until it is given out.
        pool.limit(7000)?;
        let theirs = allocate(&other, 4000)?;
        assert_ne!(theirs.as_raw(), address);
        assert_fails(allocate(&stream, 4000), OutOfMemory, "4000 are in use");
        drop(theirs);
        pool.limit(usize::MAX)?;
        assert_eq!(device.free_memory()?, free);

        drop((0..100).map(|_| allocate(&stream, 1 << 20)).collect::<Result<Vec<_>>>()?);
        let before = count_calls(machine, "cuMemAllocFromPoolAsync");
        let all = (0..100).map(|_| allocate(&stream, 1 << 20)).collect::<Result<Vec<_>>>()?;
        assert!(count_calls(machine, "cuMemAllocFromPoolAsync") - before >= 100 - 64);
        drop(all);
        crate::either::reclaim::eventually(|| Ok(pool.usage()?.idle == 0)).map(drop)
    });
}

#[test]
#[cfg(feature = "matmul")]
fn random_programs_agree_with_the_model_when_blocks_are_kept() {
    if !ran_again_with("when_blocks_are_kept", "CUEW_REUSE", "1") {
        run(crate::machine(), |_| crate::either::programs::run(1000..1400, 3));
    }
}

#[test]
#[cfg(feature = "matmul")]
fn random_programs_agree_with_the_model_on_a_driver_with_no_pools() {
    run(crate::machine().driver(Version::new(11, 0)), |_| {
        crate::either::programs::run(2000..2100, 2)
    });
}

#[test]
fn by_default_the_mock_sees_the_bounds_and_the_end_of_each_buffer() -> Result<()> {
    for (len, words) in [(4, "out of range"), (3, "freed them")] {
        let _machine = machine().install().unwrap();
        let (stream, _) = open(0)?;
        let mut x = stream.alloc_zeroed::<u32>(3)?;
        let address = x.as_raw();
        if len == 3 {
            drop(x);
            x = stream.alloc_zeroed(3)?;
        }
        // SAFETY: the mock refuses it.
        let stray =
            stream.lend(|raw| Ok(unsafe { cuMemsetD32Async(address, 1, len, raw) }.result()?));
        assert!(stray.unwrap_err().to_string().contains(words));
        assert_eq!(x.to_vec()?, [0; 3]);
    }
    Ok(())
}

#[test]
fn on_one_stream_an_operation_is_one_call_and_between_two_it_adds_one_wait() {
    run(crate::machine(), |machine| {
        let (stream, kernel) = open(0)?;
        let (other, mut x) = (stream.device().stream()?, stream.upload(&[0_u32])?);
        let operation = |stream: &cuew_gpu::Stream| {
            let (sum, shape) = (kernel.module().function("sum")?, stream.constant(&[1_u32])?);
            // SAFETY: the arguments are the kernel's.
            unsafe { stream.launch(&sum, Grid::linear(1), (&x, 1_u8, &shape, [0_u32; 5])) }
        };
        operation(&other).and_then(|()| operation(&stream))?;
        assert_eq!(calls_of(machine, || operation(&stream))?, ["cuLaunchKernel"]);
        let mut crossing = calls_of(machine, || operation(&other))?;
        crossing.retain(|name| !name.starts_with("cuCtx") && *name != "cuEventCreate");
        assert_eq!(crossing, ["cuEventRecord", "cuStreamWaitEvent", "cuLaunchKernel"]);
        add(&kernel, &mut x, 1)?;
        assert_eq!(x.to_vec()?, [3]);
        Ok(())
    });
}

#[test]
fn rows_are_copied_whatever_pitch_the_driver_refuses() {
    let narrow = Gpu::default().attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH, 8);
    for (gpu, is_refused) in [(narrow, false), (Gpu::default(), true)] {
        run(machine().gpus([gpu]), |machine| {
            if is_refused {
                machine.fail("cuMemcpy2DAsync", CUDA_ERROR_INVALID_VALUE).unwrap();
            }
            let stream = Device::open(0)?.stream()?;
            let (mut x, mut y, mut host) =
                (stream.alloc_zeroed(7)?, stream.alloc_zeroed(8)?, [9; 7]);
            x.copy_rows_from_host(&[1_u32, 2, 3, 4, 5, 6], Rows::new(2, 3).target_pitch(4))?;
            y.copy_rows_from_device(&x, Rows::new(2, 3).source_pitch(4).target_pitch(5))?;
            y.copy_rows_to_host(&mut host, Rows::new(2, 3).source_pitch(5).target_pitch(4))?;
            assert_eq!(host, [1, 2, 3, 9, 4, 5, 6]);
            y.copy_rows_to_host(&mut host, Rows::new(1, 7))?;
            assert_eq!(host, [1, 2, 3, 0, 0, 4, 5]);
            Ok(())
        });
    }
}

#[test]
fn a_per_thread_stream_that_records_on_demand_does_so_only_after_another_thread_has_come() {
    if ran_again_with("a_per_thread_stream_that_records", "CUEW_REUSE", "1") {
        return;
    }
    run(crate::machine(), |machine| {
        let (other, kernel) = open(0)?;
        let stream = other.device().per_thread_stream();
        stream.record_on_demand();
        let records_in = |steps: usize| {
            let step = |_| add(&kernel, &mut stream.alloc_zeroed::<u32>(4)?, 1);
            let calls = calls_of(machine, || (0..steps).try_for_each(step))?;
            Ok::<_, cuew_gpu::Error>(calls.iter().filter(|it| **it == "cuEventRecord").count())
        };
        let mut x = stream.alloc_zeroed::<u32>(4)?;
        records_in(1)?;
        assert_eq!(records_in(10)?, 0);
        std::thread::scope(|scope| scope.spawn(|| x.move_to(&other)).join().unwrap())?;
        assert!((200..300).contains(&records_in(200)?));
        assert_eq!(records_in(10)?, 0);
        Ok(())
    });
}
