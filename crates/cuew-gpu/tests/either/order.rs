//! Work on another stream's buffer is ordered with no wait of the program's.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use cuew::{cuMemcpyDtoDAsync, cuMemsetD32Async};
use cuew_gpu::args::{Address, Using};
use cuew_gpu::layer::Use;
use cuew_gpu::memory::Rows;
use cuew_gpu::{Buffer, ErrorKind::*, Grid, Result};

use super::rig::{add, keep_busy, open, refused};

crate::with_each_call_failing!(
    kernels_on_a_second_stream_come_between_the_fill_and_the_copy_of_the_first,
    a_buffer_that_is_dropped_while_another_stream_writes_it_is_not_given_out_again,
    raw_calls_and_addresses_are_ordered_when_they_name_their_buffers,
    a_kernel_is_ordered_with_the_buffers_of_its_modules_variables,
    a_shared_variable_cannot_be_written_through_another_buffer,
    a_buffer_that_is_given_away_or_was_borrowed_is_in_its_own_streams_order,
);

crate::on_either_gpu!(
    readers_of_a_shared_do_not_wait_for_each_other,
    a_wait_of_the_programs_own_is_not_widened_to_later_work,
    two_threads_fill_one_variable_with_wide_values_and_none_is_torn,
    threads_add_to_one_buffer_each_on_a_stream_of_its_own,
    per_thread_streams_that_record_on_demand_keep_the_order_when_buffers_or_streams_move,
    raw_calls_between_two_declarations_are_ordered,
    threads_that_launch_without_pause_do_not_starve_work_on_their_modules_variable,
);

fn kernels_on_a_second_stream_come_between_the_fill_and_the_copy_of_the_first() -> Result<()> {
    let (first, kernel) = open("add")?;
    let (second, flag) = (first.device().stream()?, first.alloc_zeroed(1)?);
    keep_busy(&first, kernel.module(), &flag)?;
    let (mut x, mut y) = (first.alloc_zeroed::<u32>(100)?, second.alloc_zeroed::<u32>(100)?);
    x.fill(5)?;
    (0..3).try_for_each(|_| add(&second, &kernel, &mut x, 1))?;
    y.copy_rows_from_device(&x, Rows::new(1, 100))?;
    add(&first, &kernel, &mut y, 10)?;
    assert_eq!([x.to_vec()?, y.to_vec()?], [[8; 100], [18; 100]]);
    Ok(())
}

fn a_buffer_that_is_dropped_while_another_stream_writes_it_is_not_given_out_again() -> Result<()> {
    let (first, kernel) = open("add")?;
    let second = first.device().stream()?;
    let end = keep_busy(&second, kernel.module(), &first.alloc_zeroed(1)?)?;
    let unrelated = first.upload(&[1_u32])?;
    end.synchronize()?;
    assert_eq!(unrelated.to_vec()?, [1]);
    Ok(())
}

fn raw_calls_and_addresses_are_ordered_when_they_name_their_buffers() -> Result<()> {
    let (first, sum) = open("sum")?;
    let (second, x) = (first.device().stream()?, first.alloc_zeroed::<u32>(1)?);
    let (mut y, out) = (first.alloc_zeroed::<u32>(1)?, first.alloc_zeroed::<u32>(1)?);
    keep_busy(&first, sum.module(), &x)?;
    let uses = [Use::read(&x), Use::write(&mut y)];
    second.lend_with(&uses, |raw| {
        refused(out.to_vec(), InUse, "inside the closure")?;
        drop(out.stream().device().alloc_pinned::<u8>(1)?);
        // SAFETY: both have four bytes.
        Ok(unsafe { cuMemcpyDtoDAsync(uses[1].address(), uses[0].address(), 4, raw) }.result()?)
    })?;
    let (args, named) = ((&out, 1_u8, Address::of(&y), [0_u32; 5]), [Use::read(&y)]);
    // SAFETY: the arguments are the kernel's, and the buffer behind the address is named.
    unsafe { first.launch(&sum, Grid::new([1], [1]), Using(args, &named)) }?;
    assert_eq!(out.to_vec()?, [8]);
    Ok(())
}

fn a_kernel_is_ordered_with_the_buffers_of_its_modules_variables() -> Result<()> {
    let (first, kernel) = open("add")?;
    let (second, module) = (first.device().stream()?, kernel.module());
    let (early, late) = (second.alloc_zeroed(1)?, second.alloc_zeroed(1)?);
    keep_busy(&second, module, &early)?;
    module.global::<u32>(&first, "table")?.fill(42)?;
    keep_busy(&second, module, &late)?;
    module.global::<u32>(&first, "table")?.zero()?;
    assert_eq!([early.to_vec()?, late.to_vec()?], [[7], [42]]);
    Ok(())
}

fn a_shared_variable_cannot_be_written_through_another_buffer() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let table = || kernel.module().global::<u32>(&stream, "table");
    let (shared, mut other) = (table()?.into_shared(), table()?);
    refused(other.fill(1), InUse, "is a Shared")?;
    refused(add(&stream, &kernel, &mut other, 1), InUse, "is a Shared")?;
    assert_eq!([other.to_vec()?, shared.to_vec()?], [[7, 8, 9]; 2]);
    drop(shared);
    other.fill(1)?;
    assert_eq!(other.to_vec()?, [1; 3]);
    Ok(())
}

fn a_buffer_that_is_given_away_or_was_borrowed_is_in_its_own_streams_order() -> Result<()> {
    let (first, kernel) = open("add")?;
    let (second, x) = (first.device().stream()?, first.alloc_zeroed::<u32>(2)?);
    keep_busy(&second, kernel.module(), &x)?;
    // SAFETY: the memory is handed straight back, and outlives the borrow.
    let (x, borrowed) = unsafe {
        let address = x.into_raw();
        (Buffer::<u32>::from_raw(&first, address, 2), Buffer::borrow_raw(&first, address + 4, 1))
    };
    keep_busy(&second, kernel.module(), &borrowed)?;
    drop(borrowed);
    assert_eq!(x.to_vec()?, [7, 7]);
    // SAFETY: it has that many elements.
    first.lend(|raw| Ok(unsafe { cuMemsetD32Async(x.as_raw(), 0, 2, raw) }.result()?))
}

fn readers_of_a_shared_do_not_wait_for_each_other() -> Result<()> {
    let (first, kernel) = open("add")?;
    let (second, flag) = (first.device().stream()?, first.alloc_zeroed(1)?);
    let (mut x, mut y) = (first.alloc_zeroed::<u32>(2)?, second.alloc_zeroed::<u32>(2)?);
    kernel.module().function("slow")?;
    let weights = first.upload(&[3, 4])?.into_shared();
    keep_busy(&first, kernel.module(), &flag)?;
    x.copy_from_device(&weights)?;
    let first_has_read = first.record()?;
    y.copy_from_device(&weights)?;
    assert_eq!((y.to_vec()?, first_has_read.is_done()?), (vec![3, 4], false));
    drop(weights);
    let unrelated = first.upload(&[9_u32, 9])?;
    assert_eq!([x.to_vec()?, unrelated.to_vec()?], [[3, 4], [9, 9]]);
    Ok(())
}

/// As when one stream uploads the next piece while another works on the last.
fn a_wait_of_the_programs_own_is_not_widened_to_later_work() -> Result<()> {
    let (first, kernel) = open("add")?;
    let (second, flag) = (first.device().stream()?, first.alloc_zeroed(1)?);
    let (mut x, mut y) = (first.upload(&[1_u32])?, second.alloc_zeroed::<u32>(1)?);
    second.wait(&first.record()?)?;
    let later_work = keep_busy(&first, kernel.module(), &flag)?;
    add(&second, &kernel, &mut x, 1)?;
    y.copy_from_device(&x)?;
    assert_eq!((y.to_vec()?, later_work.is_done()?), (vec![2], false));
    Ok(())
}

fn two_threads_fill_one_variable_with_wide_values_and_none_is_torn() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let work = |own: u32, stream: cuew_gpu::Stream| {
        let mut table = kernel.module().global::<[u32; 3]>(&stream, "table")?;
        (0..crate::ROUNDS / 10).try_for_each(|_| {
            table.fill([own, own + 1, own + 2])?;
            let [a, b, c] = table.to_vec()?[0];
            assert_eq!([b, c], [a + 1, a + 2]);
            Ok(())
        })
    };
    let streams = [stream.clone(), stream.clone(), stream.device().stream()?];
    thread::scope(|scope| {
        let threads = streams
            .into_iter()
            .zip([10, 20, 30])
            .map(|(it, own)| scope.spawn(move || work(own, it)));
        Vec::from_iter(threads).into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn threads_add_to_one_buffer_each_on_a_stream_of_its_own() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let (rounds, len) = (crate::ROUNDS / 10, crate::ROUNDS / 100);
    let (x, per_thread) =
        (stream.alloc_zeroed::<u32>(len as usize)?, stream.device().per_thread_stream());
    let work = |index: usize| {
        // The first two share one value that stands for the default stream of each.
        let own = if index < 2 { per_thread.clone() } else { stream.device().stream()? };
        // SAFETY: the arguments are the kernel's.
        (0..rounds)
            .try_for_each(|_| unsafe { own.launch(&kernel, Grid::linear(len), (&x, len, 1)) })
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|index| scope.spawn(move || work(index)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(x.to_vec()?, vec![4 * rounds; len as usize]);
    Ok(())
}

fn per_thread_streams_that_record_on_demand_keep_the_order_when_buffers_or_streams_move()
-> Result<()> {
    let (stream, kernel) = open("add")?;
    let own = || {
        let own = stream.device().per_thread_stream();
        own.record_on_demand();
        own
    };
    let first = own();
    let mut x = first.alloc_zeroed::<u32>(64)?;
    // More than the pieces of work for which a stream records after a demand.
    for (is_moved, adds) in [(false, 300), (true, 300), (false, 3), (true, 3)] {
        (0..adds).try_for_each(|_| add(&first, &kernel, &mut x, 1))?;
        let there = || add(&if is_moved { first.clone() } else { own() }, &kernel, &mut x, 1000);
        thread::scope(|scope| scope.spawn(there).join().unwrap())?;
    }
    assert_eq!(x.to_vec()?, [4606; 64]);
    Ok(())
}

fn raw_calls_between_two_declarations_are_ordered() -> Result<()> {
    let (stream, kernel) = open("add")?;
    let (other, mut x) = (stream.device().stream()?, stream.alloc_zeroed::<u32>(64)?);
    let (raw, _current) = (other.as_raw(), stream.device().enter()?);
    other.declare(&[Use::written(&x)])?;
    // An event from before the raw call must not stand in for the end of it.
    drop(other.alloc_zeroed::<u32>(1)?);
    // SAFETY: the buffer has that many elements.
    unsafe { cuMemsetD32Async(x.as_raw(), 7, 64, raw) }.result()?;
    other.declare(&[Use::written(&x)])?;
    add(&stream, &kernel, &mut x, 1)?;
    assert_eq!(x.to_vec()?, [8; 64]);
    Ok(())
}

fn threads_that_launch_without_pause_do_not_starve_work_on_their_modules_variable() -> Result<()> {
    const MOST: u32 = 100 * crate::ROUNDS;
    let (stream, nothing) = open("nothing")?;
    let (started, is_over) = (Barrier::new(5), AtomicBool::new(false));
    let launch = || {
        let own = stream.device().stream();
        started.wait();
        let (own, mut launches) = (own?, 0);
        while launches < MOST && !is_over.load(Relaxed) {
            // SAFETY: the kernel does nothing.
            unsafe { own.launch(&nothing, Grid::linear(1), ()) }?;
            launches += 1;
        }
        Ok(launches)
    };
    let mut table = nothing.module().global::<u32>(&stream, "table")?;
    thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(launch));
        started.wait();
        let filled = (1..=5).try_for_each(|value| table.fill(value));
        is_over.store(true, Relaxed);
        let launches =
            threads.into_iter().map(|it| it.join().unwrap()).collect::<Result<Vec<u32>>>()?;
        assert!(launches.iter().all(|count| *count < MOST), "{launches:?}");
        filled
    })?;
    assert_eq!(table.to_vec()?, [5; 3]);
    Ok(())
}
