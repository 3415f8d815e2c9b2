//! Shares a buffer with a second process, which writes half of it.

use std::env;
use std::error::Error;
use std::io::{Read, Write, stdin};
use std::process::{Command, Stdio};

use cuew_gpu::graphics::IpcHandle;
use cuew_gpu::{Device, Stream};

type Result = std::result::Result<(), Box<dyn Error>>;

fn main() -> Result {
    let stream = Device::open(0)?.stream()?;
    if env::args().nth(1).is_some() { child(&stream) } else { parent(&stream) }
}

fn parent(stream: &Stream) -> Result {
    let mut numbers = stream.alloc_unpooled::<u32>(4)?;
    numbers.fill(1)?;
    let handle = IpcHandle::of(&numbers)?;

    let mut child = Command::new(env::current_exe()?).arg("child").stdin(Stdio::piped()).spawn()?;
    child.stdin.take().ok_or("the child has no input")?.write_all(&handle.to_bytes())?;
    assert!(child.wait()?.success());
    assert_eq!(numbers.to_vec()?, [1, 1, 7, 7]);
    println!("the other process wrote its half");
    Ok(())
}

fn child(stream: &Stream) -> Result {
    let mut bytes = [0; IpcHandle::LEN];
    stdin().read_exact(&mut bytes)?;
    // SAFETY: the parent keeps its buffer until this process has ended.
    let mut memory = unsafe { IpcHandle::from_bytes(bytes).open(stream) }?;
    memory.view_mut::<u32>()?.slice_mut(2..)?.fill(7)?;
    Ok(memory.close()?)
}
