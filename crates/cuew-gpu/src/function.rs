//! A kernel: its parameters, attributes and occupancy.

use cuew::*;

use crate::error::{Error, Result, call};
use crate::module::Module;

/// A kernel, from [`Module::function`]. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct Function {
    raw: CUfunction,
    module: Module,
    /// The module's, at hand for each launch.
    pub(crate) context: CUcontext,
    name: Box<str>,
    parameter_sizes: Option<Box<[usize]>>,
}

// SAFETY: the driver lets any number of threads use a function.
unsafe impl Send for Function {}
// SAFETY: likewise.
unsafe impl Sync for Function {}

impl Module {
    /// A kernel, by its symbol or by a [name expression](crate::Program::name_expression).
    #[track_caller]
    pub fn function(&self, name: &str) -> Result<Function> {
        let _current = self.device().context.enter()?;
        let (raw, count) = self.find_kernel(name)?;
        Function::new(self.clone(), raw, name, count)
    }
}

impl Function {
    /// The module's context must be current. `count` is that of its parameters, if the image tells.
    #[track_caller]
    fn new(module: Module, raw: CUfunction, name: &str, count: Option<usize>) -> Result<Self> {
        let context = module.device().as_raw();
        let mut function = Self { raw, module, context, name: name.into(), parameter_sizes: None };
        needs::optional!(cuFuncGetParamInfo, cuFuncGetParamCount);
        if cuew_init()?.has_export("cuFuncGetParamInfo") {
            function.parameter_sizes = Some(function.ask_parameter_sizes(count)?);
        }
        Ok(function)
    }

    #[track_caller]
    fn ask_parameter_sizes(&self, count: Option<usize>) -> Result<Box<[usize]>> {
        // With no count only an error marks the end, which tools such as compute-sanitizer report.
        let mut count = count.unwrap_or(usize::MAX);
        if cuew_init()?.has_export("cuFuncGetParamCount") {
            // SAFETY: the function is valid, and `count` outlives the call.
            unsafe { call!(cuFuncGetParamCount(self.raw, &mut count)) }?;
        }
        let mut sizes = Vec::new();
        for index in 0..count {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the function is valid, and both outlive the call.
            match unsafe { cuFuncGetParamInfo(self.raw, index, &mut offset, &mut size) }.result() {
                Ok(()) => sizes.push(size),
                Err(error) if error.code() == CUDA_ERROR_INVALID_VALUE => break,
                Err(error) => return Err(Error::driver("cuFuncGetParamInfo", error)),
            }
        }
        Ok(sizes.into())
    }

    /// The name that it was asked for by.
    pub fn name(&self) -> &str {
        &self.name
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
        self.parameter_sizes.as_deref()
    }

    /// Any attribute, such as [`cuew::CU_FUNC_ATTRIBUTE_NUM_REGS`].
    #[track_caller]
    pub fn attribute(&self, attribute: CUfunction_attribute) -> Result<i32> {
        let _current = self.module.device().context.enter()?;
        let mut value = 0;
        // SAFETY: the function is valid, and `value` outlives the call.
        unsafe { call!(cuFuncGetAttribute(&mut value, attribute, self.raw)) }?;
        Ok(value)
    }

    /// Sets an attribute. A launch with over 48 KiB of [shared memory](crate::Grid::shared_memory)
    /// needs [`cuew::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES`].
    #[track_caller]
    pub fn set_attribute(&self, attribute: CUfunction_attribute, value: i32) -> Result<()> {
        let _current = self.module.device().context.enter()?;
        // SAFETY: the function is valid.
        unsafe { call!(cuFuncSetAttribute(self.raw, attribute, value)) }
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
                self.raw,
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
                self.raw,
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
        self.raw
    }
}
