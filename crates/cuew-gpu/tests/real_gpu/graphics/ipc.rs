//! A buffer in two processes.

use std::io::{Read, Write, stdin};
use std::process::Stdio;

use cuew_gpu::graphics::IpcHandle;
use cuew_gpu::{Buffer, Device, ErrorKind, Result, Stream};

use super::write_late;
use crate::either::rig::refused;

const IS_CHILD: &str = "CUEW_TEST_IS_CHILD";

#[test]
#[ignore = "needs a GPU"]
fn another_process_sees_the_earlier_work_and_only_its_part() -> Result<()> {
    let stream = Device::open(0)?.stream()?;
    if std::env::var_os(IS_CHILD).is_some() {
        return child(&stream);
    }
    let (_neighbour, whole) = (stream.alloc_unpooled::<u32>(5)?, stream.alloc_unpooled::<u32>(6)?);
    stream.synchronize()?;
    // SAFETY: it is a part of `whole`, which outlives it.
    let mut part = unsafe { Buffer::<u32>::borrow_raw(&stream, whole.as_raw() + 8, 3) };
    let mut command = fake_driver::this_program();
    command.args(["--ignored", "another_process_sees_the_earlier_work"]).env(IS_CHILD, "1");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();

    write_late(&stream.device().stream().unwrap(), &mut (&mut part).into()).unwrap();
    let handle = IpcHandle::of(&part).unwrap();
    child.stdin.take().unwrap().write_all(&handle.to_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(whole.to_vec()?, [0, 0, 7, 7, 1, 0]);

    // SAFETY: the buffer outlives the attempt.
    refused(unsafe { handle.open(&stream) }, ErrorKind::Driver, "another, running process")?;
    refused(
        IpcHandle::of(&stream.alloc_zeroed::<u8>(1)?),
        ErrorKind::Unsupported,
        "alloc_unpooled",
    )?;
    refused(IpcHandle::of(&stream.alloc_unpooled::<u8>(0)?), ErrorKind::InvalidInput, "empty")
        .map(drop)
}

fn child(stream: &Stream) -> Result<()> {
    let mut bytes = [0; IpcHandle::LEN];
    stdin().read_exact(&mut bytes).unwrap();
    // SAFETY: the parent keeps its buffer until this process has ended.
    let open = |bytes| unsafe { IpcHandle::from_bytes(bytes).open(stream) };
    let mut too_long = bytes;
    too_long[IpcHandle::LEN - 1] = 1;
    refused(open(too_long), ErrorKind::InvalidInput, "damaged")?;
    refused(open([0; IpcHandle::LEN]), ErrorKind::Driver, "cuIpcOpenMemHandle")?;

    let mut memory = open(bytes)?;
    assert_eq!(memory.view::<u32>()?.to_vec()?, [7, 0, 0]);
    let mut view = memory.view_mut()?;
    view.slice_mut(1..)?.fill(1)?;
    write_late(&stream.device().stream()?, &mut view.slice_mut(1..)?)?;
    memory.close()
}
