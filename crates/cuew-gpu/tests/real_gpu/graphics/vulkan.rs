//! Vulkan's memory and semaphores.

use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::thread::sleep;
use std::time::Duration;

use ash::vk::SemaphoreType;
use cuew_gpu::graphics::{Allocation, ExternalMemory, Semaphore, open_device_by_uuid};
use cuew_gpu::{Device, Error, ErrorKind, Result};

use super::vulkan_device::{BYTES, Command, Vulkan};
use super::write_late;
use crate::either::rig::refused;

#[test]
#[ignore = "needs a GPU and Vulkan"]
fn a_timeline_semaphore_orders_the_work_of_any_stream_against_vulkans() -> Result<()> {
    let vulkan = Vulkan::new();
    let device = open_device_by_uuid(vulkan.uuid)?;
    let (stream, other) = (device.stream()?, device.stream()?);
    for (allocation, is_dedicated) in
        [(Allocation::new(BYTES), false), (Allocation::new(BYTES).dedicated(), true)]
    {
        let (buffer, handle) = vulkan.exported_buffer(is_dedicated);
        let mut memory = ExternalMemory::import(&stream, handle, allocation)?;
        let (theirs, handle) = vulkan.exported_semaphore(SemaphoreType::TIMELINE);
        let (ours, mut seen) =
            (Semaphore::import_timeline(&device, handle)?, other.alloc_zeroed::<u32>(BYTES / 4)?);

        ours.wait(&stream, 1, &[&memory])?;
        seen.copy_from_device(memory.view()?)?;
        sleep(Duration::from_millis(100));
        vulkan.submit(None, Command::Fill(buffer, 5), Some((theirs, 1)));
        assert!(seen.to_vec()? == vec![5; BYTES / 4]);

        write_late(&other, &mut memory.view_mut()?)?;
        ours.signal(&stream, 2, &[&memory])?;
        drop((ours, memory));
        assert_eq!(vulkan.read(buffer, (theirs, 2)), [7, 5]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU and Vulkan"]
fn a_graph_waits_for_a_binary_semaphore_and_signals_another() -> Result<()> {
    let vulkan = Vulkan::new();
    let stream = open_device_by_uuid(vulkan.uuid)?.stream()?;
    let (buffer, handle) = vulkan.exported_buffer(false);
    let mut memory = ExternalMemory::import(&stream, handle, Allocation::new(BYTES))?;
    let [(filled, first), (written, second)] =
        [SemaphoreType::BINARY; 2].map(|it| vulkan.exported_semaphore(it));
    let graph = stream.capture(|| {
        Semaphore::import_binary(stream.device(), first)?.wait(&stream, 0, &[&memory])?;
        write_late(&stream, &mut memory.view_mut()?)?;
        Semaphore::import_binary(stream.device(), second)?.signal(&stream, 0, &[&memory])
    })?;
    for frame in 1..4 {
        vulkan.submit(None, Command::Fill(buffer, frame), Some((filled, 0)));
        stream.replay(&graph)?;
        assert_eq!(vulkan.read(buffer, (written, 0)), [7, frame]);
    }
    vulkan.free(buffer);
    assert_eq!(memory.view::<u32>()?.slice(..2)?.to_vec()?, [7, 3]);
    memory.close()?;
    refused(stream.replay(&graph), ErrorKind::InUse, "closed").map(drop)
}

#[test]
#[ignore = "needs a GPU and Vulkan"]
fn a_wrong_handle_size_or_uuid_is_an_error_and_failed_memory_is_closed() -> Result<()> {
    let (vulkan, stream) = (Vulkan::new(), Device::open(0)?.stream()?);
    let (exported, file) =
        (|| vulkan.exported_buffer(false).1, || File::open("/dev/null").unwrap().into());
    let memory =
        |handle, bytes| ExternalMemory::import(&stream, handle, Allocation::new(bytes)).err();
    let attempt = |handle: OwnedFd, import: &dyn Fn(OwnedFd) -> Option<Error>| {
        let link = format!("/proc/self/fd/{}", handle.as_raw_fd());
        let (target, error) = (fs::read_link(&link).ok(), import(handle));
        println!("{error:?}");
        (error.is_some(), fs::read_link(&link).ok() != target)
    };
    let are_refused_and_closed = [
        attempt(exported(), &|handle| memory(handle, 0)),
        attempt(exported(), &|handle| memory(handle, 64 * BYTES)),
        attempt(file(), &|handle| memory(handle, BYTES)),
    ];
    assert_eq!(are_refused_and_closed, [(true, true); 3]);
    let error = Semaphore::import_binary(stream.device(), file()).unwrap_err();
    assert!(error.to_string().contains("a semaphore that Vulkan has exported"), "{error}");
    refused(open_device_by_uuid([0xab; 16]), ErrorKind::NotFound, "abababab").map(drop)
}
