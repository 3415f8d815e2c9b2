//! Checks that buffers and streams pass between cuew-gpu and cudarc, and that one side frees each.

use cudarc::driver::{CudaContext, DevicePtr};
use cuew_gpu::{Buffer, Device, Stream};

use crate::Result;

pub fn check() -> Result<()> {
    let context = CudaContext::new(0)?;
    let theirs = context.new_stream()?;
    // SAFETY: `context` and `theirs` outlive what borrows them.
    let ours = unsafe {
        let device = Device::borrow_raw(context.cu_ctx().cast())?;
        Stream::borrow_raw(&device, theirs.cu_stream().cast())?
    };
    expect("the context", Device::open(0)?.as_raw(), ours.device().as_raw())?;

    let address = ours.upload(&[1_u32, 2, 3])?.into_raw();
    // SAFETY: it is three elements that we gave up, on the same stream.
    let mut slice = unsafe { theirs.upgrade_device_ptr::<u32>(address, 3) };
    expect("a buffer given to cudarc", theirs.clone_dtoh(&slice)?, vec![1, 2, 3])?;

    // SAFETY: `slice` outlives the borrow, and both are used on one stream.
    unsafe { Buffer::<u32>::borrow_raw(&ours, slice.device_ptr(&theirs).0, 3) }.zero()?;
    expect("a buffer borrowed from cudarc", theirs.clone_dtoh(&slice)?, vec![0; 3])?;

    theirs.memcpy_htod(&[4, 5, 6], &mut slice)?;
    // SAFETY: cudarc gives it up.
    let buffer = unsafe { Buffer::<u32>::from_raw(&ours, slice.leak(), 3) };
    expect("a buffer taken from cudarc", buffer.to_vec()?, vec![4, 5, 6])?;

    drop((buffer, ours));
    theirs.synchronize()?;
    println!("buffers pass to and from cudarc");
    Ok(context.check_err()?)
}

fn expect<T: PartialEq + std::fmt::Debug>(what: &str, found: T, wanted: T) -> Result<()> {
    if found == wanted {
        Ok(())
    } else {
        Err(format!("{what} is {found:?}, not {wanted:?}").into())
    }
}
