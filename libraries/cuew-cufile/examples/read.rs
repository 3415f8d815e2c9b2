//! Reads a file into the GPU's memory with cuFile, and checks it against what the CPU reads.

use std::error::Error;

#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn Error>> {
    use std::os::fd::AsRawFd;
    use std::{env, fs, ptr};

    use cuew_cufile::*;

    let library = cuew_cufile::init()?;
    let path = env::args_os().nth(1).map_or_else(env::current_exe, |path| Ok(path.into()))?;
    // With no `O_DIRECT`, the bytes go through the host, which needs no kernel module.
    let (file, on_cpu) = (fs::File::open(&path)?, fs::read(&path)?);

    let device = cuew_gpu::Device::open(0)?;
    let stream = device.stream()?;
    // cuFile knows nothing of streams or pools.
    let buffer = stream.alloc_unpooled::<u8>(on_cpu.len())?;
    stream.synchronize()?;

    let (mut handle, mut source) = (ptr::null_mut(), CUfileDescr_t::default());
    (source.type_, source.handle.fd) = (CU_FILE_HANDLE_TYPE_OPAQUE_FD, file.as_raw_fd());
    // SAFETY: the file stays open, the buffer has that many bytes, and the read is over when it returns.
    let count = stream.lend(|_| unsafe {
        cuFileDriverOpen().result()?;
        cuFileHandleRegister(&mut handle, &mut source).result()?;
        let count = cuFileRead(handle, buffer.as_raw() as _, buffer.len(), 0, 0);
        cuFileHandleDeregister(handle);
        cuFileDriverClose().result()?;
        Ok(count)
    })?;

    assert_eq!(count, on_cpu.len() as isize, "a count below zero is an error's");
    assert!(buffer.to_vec()? == on_cpu, "the GPU and the CPU disagree");
    println!("cuFile {} read {count} bytes into {}", library.version(), device.name()?);
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), Box<dyn Error>> {
    Ok(cuew_cufile::init().map(drop)?)
}
