//! A library's objects: how long they last, and the order of the work on them.

use std::sync::Arc;

use cuew::{CUdeviceptr, cuMemAlloc, cuMemFree};
use cuew_gpu::layer::{Resource, Use};
use cuew_gpu::{Device, ErrorKind, Grid, Program, Result, Stream, ViewMut};

use super::rig::{SOURCE, refused};

crate::on_either_gpu!(
    an_object_outlasts_its_owner_for_as_long_as_a_graph_uses_it,
    work_on_an_objects_memory_is_ordered_between_streams,
    an_object_is_not_destroyed_during_a_capture,
    a_reader_of_a_withdrawn_object_cannot_replay_either,
    replays_are_refused_only_while_they_are_barred,
    closing_drops_the_object_at_once_and_ends_its_graphs,
    withdrawing_is_refused_in_a_capture_and_still_ends_the_graphs,
);

/// A word of device memory. The count of its `Arc` tells whether it has been dropped.
struct Word(CUdeviceptr, #[expect(dead_code, reason = "it is held for its count")] Arc<()>);

impl Drop for Word {
    fn drop(&mut self) {
        // SAFETY: it is ours, and its work has ended.
        unsafe { cuMemFree(self.0) }.result().unwrap();
    }
}

fn word(device: &Device) -> Result<(Resource<Word>, impl Fn() -> bool + use<>)> {
    let (count, mut address) = (Arc::new(()), 0);
    let word = device.resource(|| {
        // SAFETY: `address` outlives the call.
        unsafe { cuMemAlloc(&mut address, 4) }.result()?;
        Ok(Word(address, count.clone()))
    })?;
    Ok((word, move || Arc::strong_count(&count) > 1))
}

fn view<'a>(word: &'a mut Resource<Word>, stream: &'a Stream) -> Result<ViewMut<'a, u32>> {
    let address = word.0;
    // SAFETY: the word has these bytes, and each test writes them first.
    unsafe { word.view_mut(stream, address, 4) }
}

fn an_object_outlasts_its_owner_for_as_long_as_a_graph_uses_it() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let ((mut word, is_alive), mut copy) = (word(stream.device())?, stream.alloc_zeroed(1)?);
    let graph = stream.capture(|| {
        view(&mut word, &stream)?.fill(5)?;
        copy.copy_from_device(&view(&mut word, &stream)?)
    })?;
    drop(word);
    stream.device().pool()?.trim()?;
    stream.replay(&graph)?;
    assert_eq!((copy.to_vec()?, is_alive()), (vec![5], true));
    drop(graph);
    stream.synchronize()?;
    stream.device().pool()?.trim()?;
    assert!(!is_alive());
    Ok(())
}

fn work_on_an_objects_memory_is_ordered_between_streams() -> Result<()> {
    let device = Device::open(0)?;
    let (first, second, (mut word, _)) = (device.stream()?, device.stream()?, word(&device)?);
    let slow = device.compile(&Program::new(SOURCE))?.function("slow")?;
    // SAFETY: the argument is the kernel's.
    unsafe { first.launch(&slow, Grid::new([1], [1]), (&mut view(&mut word, &first)?,)) }?;
    assert_eq!(view(&mut word, &second)?.to_vec()?, [7]);
    Ok(())
}

fn an_object_is_not_destroyed_during_a_capture() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (word, is_alive) = word(stream.device())?;
    stream.capture(|| {
        drop(word);
        // The last resort of an allocation frees all that it can.
        refused(
            stream.device().stream()?.alloc_unpooled::<u8>(1 << 50),
            ErrorKind::OutOfMemory,
            "",
        )?;
        assert!(is_alive());
        refused(stream.outside_captures("wait", || Ok(())), ErrorKind::Capturing, "cannot wait")
            .map(drop)
    })?;
    refused(
        stream.outside_captures("wait", || stream.capture(|| Ok(()))),
        ErrorKind::Capturing,
        "inside",
    )?;
    stream.device().pool()?.trim()?;
    assert!(!is_alive());
    Ok(())
}

fn closing_drops_the_object_at_once_and_ends_its_graphs() -> Result<()> {
    let device = Device::open(0)?;
    let (first, second, (mut word, is_alive)) =
        (device.stream()?, device.stream()?, word(&device)?);
    let graph = first.capture(|| view(&mut word, &first)?.fill(5))?;
    first.replay(&graph)?;
    word.close(&second)?;
    assert!(!is_alive());
    refused(first.replay(&graph), ErrorKind::InUse, "unmapped or closed")?;
    refused(second.replay(&graph), ErrorKind::InUse, "unmapped or closed").map(drop)
}

fn withdrawing_is_refused_in_a_capture_and_still_ends_the_graphs() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let (mut word, _) = word(stream.device())?;
    let graph = stream.capture(|| {
        view(&mut word, &stream)?.fill(5)?;
        refused(word.withdraw(&stream), ErrorKind::Capturing, "unmap or close").map(drop)
    })?;
    refused(stream.replay(&graph), ErrorKind::InUse, "capture it again").map(drop)
}

fn a_reader_of_a_withdrawn_object_cannot_replay_either() -> Result<()> {
    let (stream, other) = (Device::open(0)?.stream()?, Device::open(0)?.stream()?);
    let ((word, _), mut x) = (word(stream.device())?, stream.alloc_zeroed::<u32>(1)?);
    let read_on = |stream: &Stream| stream.submit(&[Use::resource(&word)], |_| Ok(()));
    let graph = stream.capture(|| read_on(&stream).and_then(|()| x.fill(1)))?;
    word.withdraw(&stream)?;
    read_on(&other)?;
    refused(other.replay(&graph), ErrorKind::InUse, "unmapped or closed").map(drop)
}

fn replays_are_refused_only_while_they_are_barred() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    let mut x = stream.alloc_zeroed::<u32>(1)?;
    let graph = stream.capture(|| x.fill(5))?;
    let [first, second] = [Use::read(&x); 2].map(Use::bar_replays);
    drop(first);
    refused(stream.replay(&graph), ErrorKind::InUse, "a group of calls")?;
    assert_eq!(x.to_vec()?, [0]);
    drop(second);
    stream.replay(&graph)?;
    assert_eq!(x.to_vec()?, [5]);
    Ok(())
}
