//! A context, device memory and a kernel to test with. Nothing is freed before the process ends.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use cuew::*;

/// The first GPU.
pub const DEVICE: CUdevice = 0;

/// Makes a call, which must succeed.
macro_rules! ok {
    ($call:expr) => {
        $call.result().unwrap()
    };
}

/// Makes a call whose first parameter is its output, and returns that.
macro_rules! out {
    ($function:path $(, $arg:expr)*) => {{
        let mut output = std::mem::zeroed();
        $function(&mut output $(, $arg)*).result().unwrap();
        output
    }};
}

pub(crate) use {ok, out};

/// Makes the primary context of [`DEVICE`] current.
pub fn use_gpu() {
    // SAFETY: the context comes from the driver.
    unsafe {
        ok!(cuInit(0));
        ok!(cuCtxSetCurrent(out!(cuDevicePrimaryCtxRetain, DEVICE)));
    }
}

/// Four words of device memory.
#[derive(Clone, Copy)]
pub struct Words(pub CUdeviceptr);

impl Words {
    pub const BYTES: usize = size_of::<[u32; 4]>();

    pub fn new(words: [u32; 4]) -> Self {
        // SAFETY: both sides of the copy are `BYTES` long.
        unsafe {
            let address = out!(cuMemAlloc, Self::BYTES);
            ok!(cuMemcpyHtoD(address, words.as_ptr().cast(), Self::BYTES));
            ok!(cuCtxSynchronize());
            Self(address)
        }
    }

    /// Waits for all work on the GPU first.
    pub fn read(self) -> [u32; 4] {
        let mut words = [0; 4];
        // SAFETY: both sides of the copy are `BYTES` long.
        unsafe {
            ok!(cuCtxSynchronize());
            ok!(cuMemcpyDtoH(words.as_mut_ptr().cast(), self.0, Self::BYTES));
        }
        words
    }
}

const PTX: &CStr = c"
.version 6.0
.target sm_35
.address_size 64

.visible .entry fill(.param .u64 words, .param .u32 value) {
    .reg .u32 i, word;
    .reg .u64 address;

    mov.u32 i, %tid.x;
    ld.param.u32 word, [value];
    ld.param.u64 address, [words];
    mad.wide.u32 address, i, 4, address;
    st.u32 [address], word;
    ret;
}";

/// A kernel in which each thread of a block writes a value to its own word.
pub fn fill_kernel() -> CUfunction {
    // SAFETY: both strings end in NUL.
    unsafe {
        let module = out!(cuModuleLoadData, PTX.as_ptr().cast());
        out!(cuModuleGetFunction, module, c"fill".as_ptr())
    }
}

/// The `kernelParams` of [`fill_kernel`].
pub fn fill_params(words: Words, value: u32) -> *mut *mut c_void {
    fn leak<T>(value: T) -> *mut c_void {
        Box::into_raw(Box::new(value)).cast()
    }
    leak([leak(words.0), leak(value)]).cast()
}

/// The number of nodes in a graph.
///
/// # Safety
/// The graph must be alive.
pub unsafe fn node_count(graph: CUgraph) -> usize {
    let mut count = 0;
    // SAFETY: the caller vouches for the graph, and null asks only for the count.
    unsafe { ok!(cuGraphGetNodes(graph, null_mut(), &mut count)) };
    count
}
