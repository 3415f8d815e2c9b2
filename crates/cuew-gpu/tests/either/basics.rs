//! Devices, modules, launches and captures, with the mistakes that the driver refuses.

use std::ptr::null_mut;
use std::thread;

use cuew::*;
use cuew_gpu::{Arch, Buffer, Device, ErrorKind, Grid, Program, Raw, Result, Stream};

use super::rig::{SOURCE, add, open, refused};

crate::on_either_gpu!(
    many_rounds_leave_memory_level,
    mistakes_are_named_and_the_device_stays_usable,
    cubins_and_ptx_load_from_any_address_and_run_in_three_dimensions,
    large_shared_memory_needs_its_attribute,
    a_running_kernel_outlives_its_module_and_its_buffer,
    a_capture_survives_refusals_and_drops_and_takes_in_a_second_stream,
    somebody_elses_global_capture_survives_our_drops,
    somebody_elses_global_capture_survives_the_unloading_of_a_module,
    threads_keep_their_own_contexts,
    a_refused_launch_has_the_drivers_reason_on_each_thread,
    other_allocators_get_what_the_pool_holds_idle,
    a_graph_of_another_shape_takes_the_old_ones_place,
);

fn many_rounds_leave_memory_level() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let free_after = |rounds: u32| {
        for round in 1..=rounds {
            let mut x = stream.alloc_zeroed(1 + round as usize % 4096)?;
            add(&stream, &kernel, &mut x, round)?;
            if round % 1000 == 0 {
                assert!(x.to_vec()?.iter().all(|&value| value == round));
            }
        }
        stream.synchronize()?;
        stream.device().free_memory()
    };
    let (before, after) = (free_after(1000)?, free_after(crate::ROUNDS)?);
    println!("{before} bytes free before, {after} after");
    assert_eq!(before, after);
    Ok(())
}

fn mistakes_are_named_and_the_device_stays_usable() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let (device, mut x) = (stream.device(), stream.upload(&[1_u32])?);
    let missing = kernel.module().function("sub").unwrap_err().to_string();
    assert_eq!(kernel.parameter_sizes(), Some(&[8, 4, 4][..]), "needs driver 12.4");
    assert!(missing.contains("add, count, mix, nothing, slow"), "{missing}");
    // SAFETY: each is refused before it runs.
    let [few, wide, huge] = unsafe {
        [
            stream.launch(&kernel, Grid::linear(1), (&x, 1)),
            stream.launch(&kernel, Grid::linear(1), (&x, 1_u64, 1)),
            stream.launch(&kernel, Grid::linear(-1), (&x, 0, 1)),
        ]
        .map(Result::unwrap_err)
    };
    let memory = stream.alloc_zeroed::<u8>(2 * device.total_memory()?).unwrap_err();
    println!("{few}\n{wide}\n{huge}\n{memory}\n{missing}");
    assert_eq!([few.kind(), wide.kind()], [ErrorKind::Arguments; 2]);
    assert_eq!(huge.code(), Some(CUDA_ERROR_INVALID_VALUE));
    assert_eq!(memory.kind(), ErrorKind::OutOfMemory);
    add(&stream, &kernel, &mut x, 1)?;
    assert_eq!(x.to_vec()?, [2]);
    Ok(())
}

fn cubins_and_ptx_load_from_any_address_and_run_in_three_dimensions() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let sm = Arch::sm(stream.device().capability()?);
    for arch in [sm.to_ptx().unwrap(), sm] {
        let shifted = [&[0], Program::new(SOURCE).compile(&arch)?.bytes()].concat();
        let x = stream.alloc_zeroed::<u32>(2)?;
        // SAFETY: NVRTC made the bytes, and the arguments are the kernels'.
        unsafe {
            let module = stream.device().load_bytes(&shifted[1..])?;
            let count = module.function("count")?;
            stream.launch(&count, Grid::new([2, 3, 4], [5, 6, 7]), (x.slice(1..)?,))?;
            stream.launch(&count, Grid::new([1], [3]), (Raw(x.as_raw() as *mut u32),))?;
            stream.launch(&module.function("nothing")?, Grid::linear(1), ())?;
        }
        assert_eq!(x.to_vec()?, [3, 5040]);
    }
    Ok(())
}

fn large_shared_memory_needs_its_attribute() -> Result<()> {
    let (stream, kernel) = open("nothing")?;
    // SAFETY: the kernel does nothing.
    let launch = || unsafe { stream.launch(&kernel, Grid::linear(1).shared_memory(60_000), ()) };
    assert_eq!(launch().unwrap_err().code(), Some(CUDA_ERROR_INVALID_VALUE));
    kernel.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60_000)?;
    assert_eq!(kernel.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)?, 60_000);
    assert!(kernel.occupancy(32, 60_000)? < kernel.occupancy(32, 0)?);
    assert_eq!(kernel.best_block_size(0)? % 32, 0);
    launch().and_then(|()| stream.synchronize())
}

fn a_running_kernel_outlives_its_module_and_its_buffer() -> Result<()> {
    let (stream, slow) = open("slow")?;
    let (x, pinned) = (stream.alloc_zeroed::<u32>(1)?, stream.device().alloc_pinned(1)?);
    slow.module().global::<u32>(&stream, "table")?.slice_mut(..1)?.copy_from_host(&[42])?;
    // SAFETY: the argument is the kernel's.
    unsafe { stream.launch(&slow, Grid::new([1], [1]), (&x,)) }?;
    let transfer = x.copy_to_pinned(pinned)?;
    drop((x, stream, slow));
    assert_eq!(*transfer.wait()?, [42]);
    Ok(())
}

fn a_capture_survives_refusals_and_drops_and_takes_in_a_second_stream() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let (side, device) = (stream.device().stream()?, stream.device());
    let mut x = stream.upload(&[0_u32; 3])?;
    let spares = (stream.upload(&[1])?, side.upload(&[1])?, device.alloc_pinned::<u8>(1)?);
    let graph = stream.capture(|| {
        add(&stream, &kernel, &mut x, 1)?;
        side.wait(&stream.record()?)?;
        add(&side, &kernel, &mut x, 10)?;
        stream.wait(&side.record()?)?;
        drop(spares);
        for refused in [x.to_vec().map(drop), side.synchronize(), stream.synchronize()] {
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::Capturing);
        }
        Ok(())
    })?;
    (0..2).try_for_each(|_| stream.replay(&graph))?;
    assert_eq!(x.to_vec()?, [22; 3]);
    Ok(())
}

fn somebody_elses_global_capture_survives_our_drops() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (device, other) = (stream.device(), stream.device().stream()?);
    // SAFETY: the memory is handed straight back.
    let plain = unsafe { Buffer::<i32>::from_raw(&other, other.upload(&[1])?.into_raw(), 1) };
    // SAFETY: the null stream is always valid.
    let on_null = unsafe { Stream::borrow_raw(device, null_mut()) }?.upload(&[1])?;
    let spares = (stream.upload(&[1])?, plain, on_null, device.alloc_pinned::<u8>(1)?);
    during_a_global_capture(&stream, || {
        assert_eq!(spares.0.to_vec().unwrap_err().kind(), ErrorKind::Capturing);
        drop(spares);
    })
}

/// Apart, since compute-sanitizer itself invalidates a capture at `cuModuleUnload`.
fn somebody_elses_global_capture_survives_the_unloading_of_a_module() -> Result<()> {
    let (stream, kernel) = open("add")?;
    during_a_global_capture(&stream, || drop(kernel))
}

fn during_a_global_capture(stream: &Stream, work: impl FnOnce()) -> Result<()> {
    let (_entered, mut graph) = (stream.device().enter()?, null_mut());
    // SAFETY: the stream is valid, and the graph ours.
    unsafe {
        cuStreamBeginCapture(stream.as_raw(), CU_STREAM_CAPTURE_MODE_GLOBAL).result()?;
        work();
        cuStreamEndCapture(stream.as_raw(), &mut graph).result()?;
        cuGraphDestroy(graph).result()?;
    }
    stream.synchronize()
}

fn threads_keep_their_own_contexts() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let work = |amount: u32| -> Result<()> {
        let (mut theirs, mut current) = (null_mut(), null_mut());
        if amount % 2 == 1 {
            // SAFETY: `theirs` outlives the call, which makes it current.
            unsafe { cuCtxCreate(&mut theirs, null_mut(), 0, stream.device().raw_device()) }
                .result()?;
        }
        for _ in 0..100 {
            let mut x = stream.upload(&[1; 100])?;
            add(&stream, &kernel, &mut x, amount)?;
            assert_eq!(x.to_vec()?, [1 + amount; 100]);
        }
        // SAFETY: `current` outlives the call, and a context here is ours.
        unsafe {
            cuCtxGetCurrent(&mut current).result()?;
            assert_eq!(current, theirs);
            if !theirs.is_null() {
                assert_eq!(Device::from_raw(theirs)?.stream()?.upload(&[5])?.to_vec()?, [5]);
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|amount| scope.spawn(move || work(amount)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn a_refused_launch_has_the_drivers_reason_on_each_thread() -> Result<()> {
    let (stream, kernel) = open("nothing")?;
    let fails = |grid: Grid, code, number: &str| {
        for _ in 0..20 {
            // SAFETY: the kernel does nothing.
            let error = unsafe { stream.launch(&kernel, grid, ()) }.unwrap_err();
            let text = error.to_string();
            let reason = text.lines().find(|line| line.starts_with("the driver says: "));
            assert!(reason.is_some_and(|it| it.contains(number)), "needs driver 12.9: {text}");
            assert_eq!((error.code(), error.is_context_lost()), (Some(code), false));
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| fails(Grid::new([1], [2047]), CUDA_ERROR_INVALID_VALUE, "2047"));
        fails(Grid::linear(1).shared_memory(777_777), CUDA_ERROR_INVALID_VALUE, "777777");
    });
    fails(Grid::new([7], [1]).cluster([2]), CUDA_ERROR_INVALID_CLUSTER_SIZE, "7");
    let too_many = Grid::new([99_999], [256]).cooperative();
    fails(too_many, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "99999");
    Ok(())
}

fn other_allocators_get_what_the_pool_holds_idle() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (device, _entered) = (stream.device(), stream.device().enter()?);
    let (pool, free) = (device.pool()?, device.free_memory()?);
    let most = free / 4 * 3;
    // SAFETY: the place is valid, and the stream too.
    let ways: [&dyn Fn(*mut CUdeviceptr) -> CUresult; 2] = unsafe {
        [&|out| cuMemAlloc(out, most), &|out| cuMemAllocAsync(out, most, stream.as_raw())]
    };
    for allocate in ways {
        // SAFETY: it is never read.
        let ours = unsafe { stream.alloc_uninit::<u8>(most) }?;
        assert!(device.free_memory()? < most);
        refused(stream.alloc_unpooled::<u8>(most), ErrorKind::OutOfMemory, "cuMemAlloc")?;
        drop(ours);
        stream.synchronize()?;
        assert!(pool.usage()?.idle >= most);
        assert!(device.free_memory()?.abs_diff(free) < 64 << 20);

        let mut theirs = 0;
        allocate(&mut theirs).result()?;
        stream.synchronize()?;
        assert!(device.free_memory()? < most);
        // SAFETY: it is ours, and unused.
        unsafe { cuMemFree(theirs) }.result()?;
        stream.synchronize()?;
    }
    Ok(())
}

fn a_graph_of_another_shape_takes_the_old_ones_place() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let mut x = stream.upload(&[0])?;
    let mut graph = stream.capture(|| add(&stream, &kernel, &mut x, 1))?;
    stream.replay(&graph)?;
    graph.update(&stream, || (0..3).try_for_each(|_| add(&stream, &kernel, &mut x, 10)))?;
    stream.replay(&graph)?;
    assert_eq!(x.to_vec()?, [31]);
    Ok(())
}
