//! Work on one slice from several streams and threads.

use cudarc::driver::*;

use crate::rig::*;

on_either!(
    slices_move_between_threads_with_no_wait_of_the_programs,
    threads_add_to_one_slice_at_once,
    raw_work_under_a_guard_comes_between_the_work_of_other_streams,
    a_slice_that_is_dropped_on_another_thread_outlasts_the_raw_work_there,
    raw_calls_on_the_per_thread_handle_are_in_order_with_the_stream,
    events_order_work_on_addresses,
    after_a_wait_for_its_stream_any_stream_may_read_an_upload_by_its_address,
);

fn slices_move_between_threads_with_no_wait_of_the_programs() -> Outcome {
    let rig = &Rig::new(0)?;
    let (x, one) = on_another_thread(|| {
        let (x, one) = (rig.stream.alloc_zeros::<u32>(256)?, rig.stream.clone_htod(&[1; 256])?);
        rig.add(&x, &one).map(|()| (x, one))
    })?;
    for _ in 0..3 {
        rig.add(&x, &one)?;
        on_another_thread(|| rig.add(&x, &one))?;
    }
    on_another_thread(move || rig.add(&one, &one))?;
    assert_eq!(rig.read(&x)?, [7; 256]);
    Ok(())
}

fn threads_add_to_one_slice_at_once() -> Outcome {
    let rig = &Rig::new(0)?;
    let (x, one) = (rig.stream.alloc_zeros::<u32>(32)?, rig.stream.clone_htod(&[1; 32])?);
    std::thread::scope(|scope| {
        let all = [(); 4].map(|()| scope.spawn(|| (0..100).try_for_each(|_| rig.add(&x, &one))));
        all.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(rig.read(&x)?, [400; 32]);
    Ok(())
}

fn raw_work_under_a_guard_comes_between_the_work_of_other_streams() -> Outcome {
    let rig = Rig::new(0)?;
    let (other, mut x) = (rig.context.new_stream()?, rig.stream.alloc_zeros::<u32>(2)?);
    rig.add(&x, &rig.stream.clone_htod(&[1, 1])?)?;
    let (address, guard) = x.device_ptr_mut(&other);
    other.synchronize()?;
    rig.set_on(&other, address, 5)?;
    drop(guard);
    rig.add(&x, &x)?;
    assert_eq!(rig.read(&x)?, [20, 2]);
    Ok(())
}

fn a_slice_that_is_dropped_on_another_thread_outlasts_the_raw_work_there() -> Outcome {
    let rig = &Rig::new(0)?;
    let x = rig.stream.alloc_zeros::<u32>(1)?;
    on_another_thread(move || {
        // As candle does, this drops the guard before the work.
        let address = x.device_ptr(&rig.stream).0;
        rig.stream.synchronize()?;
        rig.set_on(&rig.stream, address, 1)
    })?;
    let y = rig.stream.alloc_zeros::<u32>(1)?;
    rig.context.synchronize()?;
    assert_eq!(rig.read(&y)?, [0]);
    Ok(())
}

fn raw_calls_on_the_per_thread_handle_are_in_order_with_the_stream() -> Outcome {
    let rig = &Rig::new(0)?;
    on_another_thread(|| {
        let x = rig.stream.alloc_zeros::<u32>(2)?;
        assert_eq!(result::ctx::get_current()?, Some(rig.context.cu_ctx()));
        let address = x.device_ptr(&rig.stream).0;
        // SAFETY: the slice has an element.
        unsafe { sys::cuMemsetD32Async(address, 3, 1, sys::CU_STREAM_PER_THREAD) }.result()?;
        rig.add(&x, &x)?;
        assert_eq!(rig.read(&x)?, [6, 0]);
        Ok(())
    })
}

fn events_order_work_on_addresses() -> Outcome {
    let rig = Rig::new(0)?;
    let x = rig.stream.alloc_zeros::<u32>(1)?;
    let (address, first) = (x.device_ptr(&rig.stream).0, rig.stream.fork()?);
    let second = rig.context.new_stream_with_priority(i32::MIN)?;
    assert!(rig.context.is_in_multi_stream_mode() && first != second);
    rig.set_on(&first, address, 1)?;
    second.wait(&first.record_event(None)?)?;
    rig.set_on(&second, address, 2)?;
    rig.stream.join(&second)?;
    assert_eq!(rig.read(&x)?, [7]);
    Ok(())
}

fn after_a_wait_for_its_stream_any_stream_may_read_an_upload_by_its_address() -> Outcome {
    let rig = Rig::new(0)?;
    let (other, add) = (rig.context.new_stream()?, rig.module.load_function("add")?);
    let sum = other.alloc_zeros::<u32>(1)?;
    for len in [1, 1000, 30_000] {
        let x = rig.stream.clone_htod(&vec![1_u32; len])?;
        rig.stream.synchronize()?;
        let address = x.device_ptr(&rig.stream).0;
        // SAFETY: the arguments are the kernel's, and each has an element.
        unsafe { other.launch_builder(&add).arg(&sum).arg(&address).launch(threads(1)) }?;
        other.synchronize()?;
    }
    assert_eq!(rig.read(&sum)?, [3]);
    Ok(())
}
