//! Scenarios for managed memory, batches of copies and memory shared between processes.

use std::ptr::null_mut;
use std::{array, env};

use cuew::*;

use super::comparison::{falls_back, note};
use crate::fixtures::{DEVICE, Words, ok, out};

const GPU: CUmemLocation = CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: DEVICE };
const NO_SUCH_GPU: CUmemLocation = CUmemLocation { id: 9999, ..GPU };
/// The host's `id` does not count. A fallback that passed it on would name the GPU.
const HOST: CUmemLocation = CUmemLocation { type_: CU_MEM_LOCATION_TYPE_HOST, id: DEVICE };

struct Managed(CUdeviceptr);

impl Managed {
    const BYTES: usize = 1 << 16;

    fn new() -> Self {
        // SAFETY: it only allocates.
        Self(unsafe { out!(cuMemAllocManaged, Self::BYTES, CU_MEM_ATTACH_GLOBAL.0) })
    }

    fn advise(&self, advice: CUmem_advise, location: CUmemLocation) -> CUresult {
        // SAFETY: the range is the allocation.
        unsafe { cuMemAdvise(self.0, Self::BYTES, advice, location) }
    }

    fn attribute(&self, attribute: CUmem_range_attribute) -> i32 {
        let mut value = 0;
        let data = (&raw mut value).cast();
        // SAFETY: the range is the allocation, and `value` has four bytes.
        unsafe {
            ok!(cuCtxSynchronize());
            ok!(cuMemRangeGetAttribute(data, 4, attribute, self.0, Self::BYTES));
        }
        value
    }
}

pub fn advise() {
    let memory = Managed::new();
    let preferred = (CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION);
    let accessed_by = (CU_MEM_ADVISE_SET_ACCESSED_BY, CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    let read_mostly = (CU_MEM_ADVISE_SET_READ_MOSTLY, CU_MEM_ADVISE_UNSET_READ_MOSTLY);

    for (location, device) in [(GPU, DEVICE), (HOST, CU_DEVICE_CPU)] {
        for ((set, unset), attribute, when_set, when_unset) in [
            (preferred, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, device, CU_DEVICE_INVALID),
            (accessed_by, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, device, CU_DEVICE_INVALID),
            (read_mostly, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 1, 0),
        ] {
            for (advice, expected) in [(set, when_set), (unset, when_unset)] {
                ok!(memory.advise(advice, location));
                assert_eq!(memory.attribute(attribute), expected, "{advice:?} {location:?}");
            }
        }
    }
    note("no such GPU is refused", memory.advise(preferred.0, NO_SUCH_GPU) != CUDA_SUCCESS);

    let ignore = |location| {
        for (advice, is_read_mostly) in [(read_mostly.0, 1), (read_mostly.1, 0), (preferred.1, 0)] {
            ok!(memory.advise(advice, location));
            let found = memory.attribute(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY);
            assert_eq!(found, is_read_mostly, "{advice:?} {location:?}");
        }
    };
    ignore(NO_SUCH_GPU);
    ignore(CUmemLocation { id: -1, ..GPU });
    // The manual has these ignored too, but driver 580's new form refuses the first and does
    // nothing for the second.
    if falls_back() {
        ignore(CUmemLocation::default());
        ignore(CUmemLocation { type_: CU_MEM_LOCATION_TYPE_HOST_NUMA, id: 0 });
    }
}

pub fn prefetch(prefetch: tcuMemPrefetchAsync) {
    let memory = Managed::new();
    // SAFETY: the range is the allocation.
    let move_to = |location| unsafe { prefetch(memory.0, Managed::BYTES, location, 0, null_mut()) };
    for (location, device) in [(GPU, DEVICE), (HOST, CU_DEVICE_CPU)] {
        ok!(move_to(location));
        assert_eq!(memory.attribute(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), device);
    }
    note("no such GPU", move_to(NO_SUCH_GPU));
}

pub fn copy_batch(copy_batch: tcuMemcpyBatchAsync) {
    let (from, to) = (Words::new([1, 2, 3, 4]), Words::new([0; 4]));
    let copy = |order, stream| {
        let (mut dsts, mut srcs, mut sizes) = ([to.0, to.0 + 4], [from.0 + 12, from.0], [4, 8]);
        let (dsts, srcs, sizes) = (dsts.as_mut_ptr(), srcs.as_mut_ptr(), sizes.as_mut_ptr());
        let mut attributes = CUmemcpyAttributes { srcAccessOrder: order, ..Default::default() };
        // SAFETY: both copies lie within their allocations, and share one set of attributes.
        unsafe { copy_batch(dsts, srcs, sizes, 2, &mut attributes, &mut 0, 1, stream) }
    };
    ok!(copy(CU_MEMCPY_SRC_ACCESS_ORDER_STREAM, CU_STREAM_PER_THREAD));
    assert_eq!(to.read(), [4, 1, 2, 0]);
    note("legacy stream", copy(CU_MEMCPY_SRC_ACCESS_ORDER_STREAM, CU_STREAM_LEGACY));
    note("no access order", copy(CU_MEMCPY_SRC_ACCESS_ORDER_INVALID, CU_STREAM_PER_THREAD));
}

pub fn copy_3d_batch(copy_batch: tcuMemcpy3DBatchAsync) {
    let (from, to) = (Words::new([1, 2, 3, 4]), Words::new([0; 4]));
    let rows = |words: Words, row_bytes| {
        let ptr =
            CUmemcpy3DOperand_op_ptr { ptr: words.0, rowLength: row_bytes, ..Default::default() };
        CUmemcpy3DOperand {
            type_: CU_MEMCPY_OPERAND_TYPE_POINTER,
            op: CUmemcpy3DOperand_op { ptr },
        }
    };
    let mut first_column = CUDA_MEMCPY3D_BATCH_OP {
        src: rows(from, 8),
        dst: rows(to, 4),
        extent: CUextent3D { width: 4, height: 2, depth: 1 },
        srcAccessOrder: CU_MEMCPY_SRC_ACCESS_ORDER_STREAM,
        flags: 0,
    };
    // SAFETY: the copy lies within its allocations.
    let mut copy = |flags, stream| unsafe { copy_batch(1, &mut first_column, flags, stream) };
    ok!(copy(0, CU_STREAM_PER_THREAD));
    assert_eq!(to.read(), [1, 3, 0, 0]);
    note("legacy stream", copy(0, CU_STREAM_LEGACY));
    note("bad flags", copy(0xff, CU_STREAM_PER_THREAD));
}

/// A process cannot open its own handle, so this starts itself again to do that.
pub fn share() {
    const HANDLE: &str = "CUEW_TEST_IPC_HANDLE";
    const CONTENTS: [u32; 4] = [5, 6, 7, 8];
    let flags = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS.0;

    if let Ok(text) = env::var(HANDLE) {
        let mut bytes = text.split(',').map(|byte| byte.parse().unwrap());
        let handle = CUipcMemHandle { reserved: array::from_fn(|_| bytes.next().unwrap()) };
        // SAFETY: the owner keeps its four words until this process has ended.
        unsafe {
            let words = Words(out!(cuIpcOpenMemHandle, handle, flags));
            assert_eq!(words.read(), CONTENTS);
            let again = if falls_back() { CUDA_ERROR_ALREADY_MAPPED } else { CUDA_SUCCESS };
            assert_eq!(cuIpcOpenMemHandle(&mut 0, handle, flags), again);
            ok!(cuMemsetD32(words.0, 9, 2));
            ok!(cuCtxSynchronize());
        }
        return;
    }

    let words = Words::new(CONTENTS);
    // SAFETY: the address is that of an allocation.
    let handle = unsafe { out!(cuIpcGetMemHandle, words.0) };
    let mut other = fake_driver::this_program();
    other.args(env::args_os().skip(1));
    other.env(HANDLE, handle.reserved.map(|byte| byte.to_string()).join(","));
    assert!(other.status().unwrap().success());
    assert_eq!(words.read(), [9, 9, 7, 8]);
    // SAFETY: the handle comes from the driver.
    note("own handle", unsafe { cuIpcOpenMemHandle(&mut 0, handle, flags) });
}
