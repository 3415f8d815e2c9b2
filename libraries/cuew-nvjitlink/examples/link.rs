//! Links a kernel to a function in another file with nvJitLink, launches it, and checks it on the CPU.

use std::error::Error;
use std::ffi::{CStr, CString};
use std::ptr;

use cuew_gpu::{Device, Grid};
use cuew_nvjitlink::*;

const KERNEL: &CStr = c".version 7.0\n.target sm_75\n.address_size 64
.extern .func (.reg .u32 y) square(.reg .u32 x);
.visible .entry squares(.param .u64 out) {
    .reg .u32 i, y; .reg .u64 start, at;
    mov.u32 i, %tid.x;
    call (y), square, (i);
    ld.param.u64 start, [out];
    mad.wide.u32 at, i, 4, start;
    st.u32 [at], y;
    ret;
}";

const FUNCTION: &CStr = c".version 7.0\n.target sm_75\n.address_size 64
.visible .func (.reg .u32 y) square(.reg .u32 x) { mul.lo.u32 y, x, x; ret; }";

/// A cubin of both. This needs no GPU.
pub fn link(arch: cuew::Arch) -> Result<Vec<u8>, Box<dyn Error>> {
    let option = CString::new(format!("-arch={arch}"))?;
    let (mut linker, mut size) = (ptr::null_mut(), 0);
    // SAFETY: each text ends in a zero, the cubin gets the room that it asks for, and the linker is not
    // used after its end.
    unsafe {
        nvJitLinkCreate(&mut linker, 1, &mut option.as_ptr()).result()?;
        for (name, ptx) in [(c"kernel", KERNEL), (c"function", FUNCTION)] {
            let (text, length) = (ptx.as_ptr().cast(), ptx.count_bytes() + 1);
            nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, text, length, name.as_ptr()).result()?;
        }
        nvJitLinkComplete(linker).result()?;
        nvJitLinkGetLinkedCubinSize(linker, &mut size).result()?;
        let mut cubin = vec![0; size];
        nvJitLinkGetLinkedCubin(linker, cubin.as_mut_ptr().cast()).result()?;
        nvJitLinkDestroy(&mut linker).result()?;
        Ok(cubin)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let library = cuew_nvjitlink::init()?;
    let device = Device::open(0)?;
    let cubin = link(cuew::Arch::sm(device.capability()?))?;

    let stream = device.stream()?;
    let mut out = stream.alloc_zeroed::<u32>(64)?;
    // SAFETY: the cubin is the linker's, and each of 64 threads writes its own element.
    unsafe {
        let squares = device.load_bytes(&cubin)?.function("squares")?;
        stream.launch(&squares, Grid::new([1], [64]), (&mut out,))?;
    }
    assert!((0..64).map(|i| i * i).eq(out.to_vec()?), "the GPU and the CPU disagree");
    println!("nvJitLink {} is right on {}", library.version(), device.name()?);
    Ok(())
}
