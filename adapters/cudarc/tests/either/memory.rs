//! Slices, views, copies and launches on one stream.

use cudarc::driver::*;

use crate::rig::*;

on_either!(
    a_small_upload_that_is_written_in_any_way_changes_no_equal_one,
    a_small_upload_that_one_launch_reads_and_writes_is_one_memory,
    views_and_copies_reach_only_their_elements,
    copies_of_each_size_come_back,
    pinned_copies_are_waited_for_by_the_hosts_next_access,
    leaked_memory_can_be_taken_back,
    a_variable_is_read_and_written_in_order_with_its_kernels,
    surplus_arguments_and_bytes_are_ignored_and_a_launch_can_be_timed,
);

fn a_small_upload_that_is_written_in_any_way_changes_no_equal_one() -> Outcome {
    let rig @ Rig { stream, .. } = &Rig::new(0)?;
    let (upload, sum) = (|| stream.clone_htod(&[1_u32, 2]), stream.alloc_zeros::<u32>(2)?);
    let [by_kernel, by_address, mut by_copy, mut by_fill, only_read] =
        [upload()?, upload()?, upload()?, upload()?, upload()?];
    for slice in [&by_kernel, &by_address, &by_copy, &by_fill] {
        rig.add(&sum, slice)?;
    }
    rig.add(&by_kernel, &sum)?;
    rig.set_on(stream, by_address.device_ptr(stream).0, 2)?;
    stream.memcpy_htod(&[9], &mut by_copy)?;
    stream.memset_zeros(&mut by_fill.slice_mut(1..))?;
    let written = [&by_kernel, &by_address, &by_copy, &by_fill];
    for (slice, expected) in written.into_iter().zip([[5, 10], [7, 2], [9, 2], [1, 0]]) {
        assert_eq!(rig.read(slice)?, expected);
    }
    rig.add(&sum, &only_read)?;
    rig.add(&sum, &by_copy)?;
    assert_eq!(rig.read(&sum)?, [14, 12]);
    Ok(())
}

fn a_small_upload_that_one_launch_reads_and_writes_is_one_memory() -> Outcome {
    let rig = Rig::new(0)?;
    let x = rig.stream.clone_htod(&[1_u32, 2])?;
    (0..2).try_for_each(|_| rig.add(&x, &x))?;
    assert_eq!(rig.read(&x)?, [4, 8]);
    Ok(())
}

fn views_and_copies_reach_only_their_elements() -> Outcome {
    let rig @ Rig { stream, .. } = &Rig::new(0)?;
    let (x, mut y) = (stream.clone_htod(&vec![1_u32, 2, 3, 4])?, stream.alloc_zeros::<u32>(6)?);
    let (mut left, mut right) = y.split_at_mut(3);
    stream.memcpy_dtod(&x.slice(2..), &mut left)?;
    let (add, last) = (rig.module.load_function("add")?, stream.clone_htod(&[0_u32, 0, 7])?);
    // SAFETY: each view has an element.
    unsafe {
        stream
            .launch_builder(&add)
            .arg(&mut right.slice_mut(1..))
            .arg(&last.slice(2..))
            .launch(threads(1))
    }?;
    assert_eq!(rig.read(&y.clone())?, [3, 4, 0, 0, 7, 0]);

    let mut host = [9; 3];
    stream.memcpy_dtoh(&x.as_view().chunks_exact(2).last().unwrap(), &mut host)?;
    assert_eq!(host, [3, 4, 9]);
    // SAFETY: any bytes are valid as either type.
    unsafe {
        assert_eq!(stream.clone_dtoh(&x.slice(1..).transmute::<u8>(2).unwrap())?, [2, 0]);
        assert!(x.transmute::<u64>(3).is_none() && x.transmute::<u64>(usize::MAX).is_none());
    }
    assert!(x.try_slice(3..5).is_none() && x.try_slice(..=usize::MAX).is_none());
    assert_eq!(rig.read(&stream.null()?.clone())?, []);
    assert_eq!(stream.alloc_zeros::<u64>(usize::MAX).unwrap_err().0, sys::CUDA_ERROR_OUT_OF_MEMORY);
    Ok(())
}

fn copies_of_each_size_come_back() -> Outcome {
    let Rig { stream, context, .. } = &Rig::new(0)?;
    for stream in [stream, &context.default_stream(), &context.new_stream()?] {
        for len in [0, 1, 128, 129, 20_000, 600_000] {
            let mut host = Vec::from_iter(0..len as u32);
            let mut x = stream.clone_htod(&host)?;
            assert!(stream.clone_dtoh(&x)? == host, "{len}");
            host.reverse();
            stream.memcpy_htod(&host, &mut x)?;
            assert!(Vec::try_from(x)? == host, "{len}");
        }
    }
    Ok(())
}

fn pinned_copies_are_waited_for_by_the_hosts_next_access() -> Outcome {
    let rig @ Rig { stream, context, .. } = &Rig::new(0)?;
    // SAFETY: it is written before it is read.
    let mut pinned = unsafe { context.alloc_pinned::<u32>(2) }?;
    pinned.as_mut_slice()?.copy_from_slice(&[1, 2]);
    let x = stream.clone_htod(&pinned)?;
    pinned.as_mut_slice()?.fill(0);
    rig.add(&x, &x)?;
    stream.memcpy_dtoh(&x, &mut pinned)?;
    assert_eq!(pinned.as_slice()?, [2, 4]);
    Ok(())
}

fn leaked_memory_can_be_taken_back() -> Outcome {
    let rig = Rig::new(0)?;
    let address = rig.stream.clone_htod(&[1_u32, 2])?.leak();
    // SAFETY: it is that whole allocation.
    let x = unsafe { rig.stream.upgrade_device_ptr(address, 2) };
    assert_eq!(rig.read(&x)?, [1, 2]);
    Ok(())
}

fn a_variable_is_read_and_written_in_order_with_its_kernels() -> Outcome {
    let rig @ Rig { stream, context, module } = &Rig::new(0)?;
    let (x, other) = (stream.alloc_zeros::<u32>(1)?, context.new_stream()?);
    let mut offset = module.get_global("offset", &other)?;
    assert_eq!(other.clone_dtoh(&offset)?, [5, 0, 0, 0]);
    other.memcpy_htod(&[40], &mut offset)?;
    rig.set_on(stream, x.device_ptr(stream).0, 2)?;
    assert_eq!(rig.read(&x)?, [42]);
    assert_eq!(module.get_global("absent", stream).unwrap_err().0, sys::CUDA_ERROR_NOT_FOUND);
    Ok(())
}

fn surplus_arguments_and_bytes_are_ignored_and_a_launch_can_be_timed() -> Outcome {
    let rig @ Rig { stream, .. } = &Rig::new(0)?;
    let (set, mut x) = (rig.module.load_function("set")?, stream.alloc_zeros::<u32>(1)?);
    let mut launch = stream.launch_builder(&set);
    launch
        .arg(&mut x)
        .arg(&0x100_0000_0002_u64)
        .arg(&1.5_f32)
        .record_kernel_launch(sys::CU_EVENT_DEFAULT);
    // SAFETY: the kernel reads the first four bytes of its second argument.
    let (start, end) = unsafe { launch.launch(threads(1)) }?.unwrap();
    assert!(start.elapsed_ms(&end)? > 0.0 && end.is_complete());
    assert_eq!(rig.read(&x)?, [7]);
    // SAFETY: it is refused.
    let too_few = unsafe { stream.launch_builder(&set).arg(&mut x).launch(threads(1)) };
    assert!(too_few.unwrap_err().to_string().contains("takes 2 arguments, not 1"));
    Ok(())
}
