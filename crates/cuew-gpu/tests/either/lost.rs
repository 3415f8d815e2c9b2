//! After a kernel's fault, everything ends, and says that the context is lost.

use std::sync::mpsc;

use cuew::CUDA_ERROR_ILLEGAL_ADDRESS;
use cuew_gpu::{Device, ErrorKind, Grid, Result};

use super::rig::{assert_placed, block_on, pattern};

crate::losing_the_context!(whatever_waits_ends_with_the_fault);

const PTX: &str = "
.version 6.0
.target sm_50
.address_size 64
.visible .entry wild(.param .u64 x) {
    .reg .u64 address, end, now;
    .reg .pred early;
    mov.u64 end, %clock64;
    add.u64 end, end, 400000000;
wait:
    mov.u64 now, %clock64;
    setp.lt.u64 early, now, end;
    @early bra wait;
    ld.param.u64 address, [x];
    st.global.u32 [address], 1;
    ret;
}";

fn whatever_waits_ends_with_the_fault() -> Result<()> {
    let device = Device::open(0)?;
    // SAFETY: it is text.
    let (stream, wild) = (device.stream()?, unsafe { device.load_bytes(PTX.as_bytes()) }?);
    let (mut large, wild) = (stream.upload(&pattern(17 << 20))?, wild.function("wild")?);
    let (host, (sender, receiver)) = (device.alloc_pinned(1)?, mpsc::channel());
    // SAFETY: the address is in no allocation, so the kernel faults before it changes anything.
    unsafe { stream.launch(&wild, Grid::new([1], [1]), (8_u64,)) }?;
    let (event, transfer) = (stream.record()?, large.slice(..1)?.copy_to_pinned(host)?);
    stream.when_done(move |done| sender.send(done).unwrap())?;

    for result in [
        block_on(async { transfer.await }).map(drop),
        block_on(async { event.await }),
        receiver.recv().unwrap(),
        large.to_vec().map(drop),
        large.fill(1),
        stream.synchronize(),
        // SAFETY: it is text.
        unsafe { device.load_bytes(PTX.as_bytes()) }.map(drop),
    ] {
        let error = result.unwrap_err();
        assert_eq!(error.code(), Some(CUDA_ERROR_ILLEGAL_ADDRESS), "{error}");
        assert!(error.is_context_lost() && error.kind() == ErrorKind::Driver);
        assert_placed(&error);
    }
    Ok(())
}
