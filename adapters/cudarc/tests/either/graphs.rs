//! Captures.

use cudarc::driver::sys::*;
use cudarc::driver::*;

use crate::rig::*;

on_either!(
    a_small_upload_from_before_the_capture_is_an_input_and_keeps_its_state,
    what_is_uploaded_or_allocated_in_the_capture_is_filled_at_each_launch,
    a_capture_of_the_per_thread_stream_is_one_threads_alone,
    a_captured_copy_from_pinned_memory_reads_that_at_each_launch,
);

fn capture(rig: &Rig, work: impl FnOnce() -> Outcome) -> Outcome<CudaGraph> {
    rig.stream.begin_capture(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    work()?;
    Ok(rig.stream.end_capture(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?.unwrap())
}

fn a_small_upload_from_before_the_capture_is_an_input_and_keeps_its_state() -> Outcome {
    let rig = &Rig::new(0)?;
    let (sum, mut input) = (rig.stream.clone_htod(&[100_u32])?, rig.stream.clone_htod(&[1_u32])?);
    let graph = capture(rig, || rig.add(&sum, &input))?;
    graph.launch()?;
    rig.stream.memcpy_htod(&[10], &mut input)?;
    drop(input);
    graph.launch()?;
    assert_eq!(rig.read(&sum)?, [111]);
    Ok(())
}

fn what_is_uploaded_or_allocated_in_the_capture_is_filled_at_each_launch() -> Outcome {
    let rig = &Rig::new(0)?;
    let sum = rig.stream.alloc_zeros::<u32>(1)?;
    let graph = capture(rig, || {
        let (x, y) = (rig.stream.clone_htod(&[3])?, rig.stream.alloc_zeros(1)?);
        assert_eq!(rig.stream.clone_dtoh(&x).unwrap_err().0, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        rig.add(&x, &x)?;
        rig.add(&y, &x)?;
        rig.add(&sum, &y.clone())
    })?;
    assert_eq!(rig.read(&sum)?, [0]);
    (0..2).try_for_each(|_| graph.launch())?;
    assert_eq!(rig.read(&sum)?, [12]);
    Ok(())
}

fn a_capture_of_the_per_thread_stream_is_one_threads_alone() -> Outcome {
    let rig = &Rig::new(0)?;
    let [ours, theirs, one] = [0, 0, 1].map(|value| rig.stream.clone_htod(&[value; 256]).unwrap());
    rig.add(&theirs, &one)?;
    let graph = capture(rig, || {
        rig.add(&ours, &one)?;
        assert_eq!(rig.stream.capture_status()?, CU_STREAM_CAPTURE_STATUS_ACTIVE);
        on_another_thread(|| {
            assert_eq!(rig.stream.capture_status()?, CU_STREAM_CAPTURE_STATUS_NONE);
            rig.add(&theirs, &one.clone())?;
            assert_eq!(rig.read(&theirs)?, [2; 256]);
            assert!(
                rig.stream.end_capture(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH).is_err()
            );
            Ok(())
        })
    })?;
    graph.launch()?;
    assert_eq!((rig.read(&ours)?, rig.read(&theirs)?), (vec![1; 256], vec![2; 256]));
    Ok(())
}

fn a_captured_copy_from_pinned_memory_reads_that_at_each_launch() -> Outcome {
    let rig = &Rig::new(0)?;
    // SAFETY: it is written before it is read.
    let mut pinned = unsafe { rig.context.alloc_pinned::<u32>(1) }?;
    let mut x = rig.stream.alloc_zeros::<u32>(1)?;
    let graph = capture(rig, || Ok(rig.stream.memcpy_htod(&pinned, &mut x)?))?;
    for value in [4, 5] {
        pinned.as_mut_slice()?[0] = value;
        graph.launch()?;
        assert_eq!(rig.read(&x)?, [value]);
    }
    Ok(())
}
