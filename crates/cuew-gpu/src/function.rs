//! A kernel: its parameters, attributes and occupancy.

use std::sync::Arc;

use cuew::*;

use crate::error::{Error, Placed, Result};
use crate::macros::call;
use crate::module::{Entry, Module};

/// A kernel, from [`Module::function`]. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct Function {
    entry: Arc<Entry>,
    module: Module,
}

impl Module {
    /// A kernel, by its symbol or by a [name expression](crate::Program::name_expression). Only the first
    /// time does it ask the driver.
    #[inline]
    #[track_caller]
    pub fn function(&self, name: &str) -> Result<Function> {
        Ok(Function {
            entry: self.entry(name, || self.find_entry(name)).here()?,
            module: self.clone(),
        })
    }

    #[cold]
    fn find_entry(&self, name: &str) -> Result<Entry> {
        let _state = self.device().context.enter_relaxed()?;
        let (raw, count) = self.find_kernel(name)?;
        needs::optional!(cuFuncGetParamInfo, cuFuncGetParamCount);
        let tells_sizes = cuew_init()?.has_export("cuFuncGetParamInfo");
        let parameter_sizes = tells_sizes.then(|| parameter_sizes(raw, count)).transpose()?;
        Ok(Entry { raw, name: name.into(), parameter_sizes })
    }
}

/// The function's context must be current. `count` is that of its parameters, if the image tells.
fn parameter_sizes(function: CUfunction, count: Option<usize>) -> Result<Box<[usize]>> {
    // With no count only an error marks the end, which tools such as compute-sanitizer report.
    let mut count = count.unwrap_or(usize::MAX);
    if cuew_init()?.has_export("cuFuncGetParamCount") {
        // SAFETY: the function is valid, and `count` outlives the call.
        unsafe { call!(cuFuncGetParamCount(function, &mut count)) }?;
    }
    let mut sizes = Vec::new();
    for index in 0..count {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: the function is valid, and both outlive the call.
        match unsafe { cuFuncGetParamInfo(function, index, &mut offset, &mut size) }.result() {
            Ok(()) => sizes.push(size),
            Err(error) if error.code() == CUDA_ERROR_INVALID_VALUE => break,
            Err(error) => return Err(Error::driver("cuFuncGetParamInfo", error)),
        }
    }
    Ok(sizes.into())
}

impl Function {
    /// The name that it was asked for by.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The module that it is in.
    #[inline]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The size of each parameter in bytes, or `None` before driver 12.4, which leaves the number
    /// and sizes of a launch's arguments unchecked.
    #[inline]
    pub fn parameter_sizes(&self) -> Option<&[usize]> {
        self.entry.parameter_sizes.as_deref()
    }

    /// Any attribute, such as [`cuew::CU_FUNC_ATTRIBUTE_NUM_REGS`].
    #[track_caller]
    pub fn attribute(&self, attribute: CUfunction_attribute) -> Result<i32> {
        let _current = self.module.device().context.enter()?;
        let mut value = 0;
        // SAFETY: the function is valid, and `value` outlives the call.
        unsafe { call!(cuFuncGetAttribute(&mut value, attribute, self.entry.raw)) }?;
        Ok(value)
    }

    /// Sets an attribute. A launch with over 48 KiB of [shared memory](crate::Grid::shared_memory)
    /// needs [`cuew::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES`].
    #[track_caller]
    pub fn set_attribute(&self, attribute: CUfunction_attribute, value: i32) -> Result<()> {
        let _current = self.module.device().context.enter()?;
        // SAFETY: the function is valid.
        unsafe { call!(cuFuncSetAttribute(self.entry.raw, attribute, value)) }
    }

    /// How many blocks of this many threads and bytes of dynamic shared memory fit on one
    /// multiprocessor at once.
    #[track_caller]
    pub fn occupancy(&self, threads: u32, shared_memory: u32) -> Result<u32> {
        let _current = self.module.device().context.enter()?;
        let (threads, bytes) = (threads.try_into().unwrap_or(i32::MAX), shared_memory as usize);
        let mut blocks = 0;
        // SAFETY: the function is valid, and `blocks` outlives the call.
        unsafe {
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.entry.raw,
                threads,
                bytes
            ))
        }?;
        Ok(blocks as u32)
    }

    /// The threads per block that fill the device best, given each block's dynamic shared memory.
    #[track_caller]
    pub fn best_block_size(&self, shared_memory: u32) -> Result<u32> {
        let _current = self.module.device().context.enter()?;
        let (mut blocks, mut size, bytes) = (0, 0, shared_memory as usize);
        // SAFETY: the function is valid, and both outlive the call.
        unsafe {
            call!(cuOccupancyMaxPotentialBlockSize(
                &mut blocks,
                &mut size,
                self.entry.raw,
                None,
                bytes,
                0
            ))
        }?;
        Ok(size as u32)
    }

    /// The handle.
    #[inline]
    pub fn as_raw(&self) -> CUfunction {
        self.entry.raw
    }
}
