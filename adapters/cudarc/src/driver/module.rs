//! Modules and their kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{fmt, fs};

use cuew_gpu::{Function, Module};

use super::context::CudaContext;
use super::reading::{Parameters, Source};
use super::result::{DriverError, Result, check};
use super::slice::{CudaViewMut, Span};
use super::storage::Storage;
use super::stream::CudaStream;
use super::sys;
use crate::errors::lock;
use crate::nvrtc::Ptx;
use crate::nvrtc::safe::Code;

/// Code on a GPU.
pub struct CudaModule {
    module: Module,
    source: Source,
    /// What each kernel only reads through, by the address of its handle.
    only_read: Mutex<HashMap<usize, Parameters>>,
    /// None is ever removed, since views borrow them.
    globals: Mutex<Vec<(String, Arc<Storage>)>>,
    context: Arc<CudaContext>,
}

/// A kernel. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct CudaFunction {
    pub(super) function: Function,
    module: Arc<CudaModule>,
}

impl CudaContext {
    /// Loads PTX, a cubin or a fatbin. Of PTX that carries compiled images, it loads the best image.
    pub fn load_module(self: &Arc<Self>, ptx: Ptx) -> Result<Arc<CudaModule>> {
        self.bind_to_thread()?;
        let code = match ptx.0 {
            Code::Text(text) => text.into_bytes(),
            Code::Bytes(bytes) => bytes,
            Code::File(path) => fs::read(&path).map_err(|why| {
                let why = format!("cannot read {}: {why}", path.display());
                DriverError::because(sys::CUDA_ERROR_FILE_NOT_FOUND, why)
            })?,
        };
        // SAFETY: cudarc's interface takes a binary on trust, as the driver does.
        let module = unsafe { self.device.load_bytes(&code) }?;
        let (source, (only_read, globals)) = (Source::new(code), Default::default());
        Ok(Arc::new(CudaModule { module, source, only_read, globals, context: self.clone() }))
    }
}

impl CudaModule {
    /// A kernel, by its symbol.
    pub fn load_function(self: &Arc<Self>, fn_name: &str) -> Result<CudaFunction> {
        Ok(CudaFunction { function: self.module.function(fn_name)?, module: self.clone() })
    }

    /// The bytes of a `__device__` or `__constant__` variable.
    pub fn get_global<'a>(
        self: &'a Arc<Self>,
        name: &str,
        stream: &'a Arc<CudaStream>,
    ) -> Result<CudaViewMut<'a, u8>> {
        let mut globals = lock(&self.globals);
        let known = globals.iter().position(|(its, it)| its == name && it.stream == *stream);
        if known.is_none() {
            let buffer = self.module.global(&*stream.bind()?, name)?;
            globals.push((name.to_owned(), Storage::new(stream, buffer).into()));
        }
        // SAFETY: the storage is on the heap, and lives as long as `self`.
        let storage = unsafe { &*Arc::as_ptr(&globals[known.unwrap_or(globals.len() - 1)].1) };
        Ok(Span::whole(storage, storage.buffer()?.len()).view_mut())
    }
}

impl fmt::Debug for CudaModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaModule").field(&self.module.as_raw()).field(&self.context).finish()
    }
}

macro_rules! attributes {
    ($($method:ident = $attribute:ident,)*) => {$(
        #[doc = concat!("Its `", stringify!($attribute), "`.")]
        pub fn $method(&self) -> Result<i32> {
            self.get_attribute(sys::$attribute)
        }
    )*};
}

impl CudaFunction {
    /// The parameters that it is known only to read through.
    pub(super) fn only_read(&self) -> Parameters {
        let CudaModule { source, only_read: known, .. } = &*self.module;
        let find = || source.only_read(self.function.name());
        *lock(known).entry(self.cu_function().addr()).or_insert_with(find)
    }

    /// The handle.
    pub fn cu_function(&self) -> sys::CUfunction {
        self.function.as_raw()
    }

    /// Any attribute.
    pub fn get_attribute(&self, attribute: sys::CUfunction_attribute) -> Result<i32> {
        Ok(self.function.attribute(attribute)?)
    }

    /// Sets an attribute.
    pub fn set_attribute(&self, attribute: sys::CUfunction_attribute, value: i32) -> Result<()> {
        Ok(self.function.set_attribute(attribute, value)?)
    }

    attributes! {
        num_regs = CU_FUNC_ATTRIBUTE_NUM_REGS,
        shared_size_bytes = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        const_size_bytes = CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
        local_size_bytes = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        max_threads_per_block = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        ptx_version = CU_FUNC_ATTRIBUTE_PTX_VERSION,
        binary_version = CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    }

    /// Sets how it would rather divide the cache and shared memory.
    pub fn set_function_cache_config(&self, attribute: sys::CUfunc_cache) -> Result<()> {
        self.module.context.bind_to_thread()?;
        // SAFETY: the function is valid.
        check(unsafe { sys::cuFuncSetCacheConfig(self.cu_function(), attribute) })
    }

    /// How many such blocks fit on one multiprocessor at once.
    pub fn occupancy_max_active_blocks_per_multiprocessor(
        &self,
        block_size: u32,
        dynamic_smem_size: usize,
        flags: Option<sys::CUoccupancy_flags>,
    ) -> Result<u32> {
        self.module.context.bind_to_thread()?;
        let (mut blocks, flags) = (0, flags.map_or(0, |it| it.0));
        // SAFETY: the function is valid, and `blocks` outlives the call.
        check(unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
                &mut blocks,
                self.cu_function(),
                block_size as i32,
                dynamic_smem_size,
                flags,
            )
        })?;
        Ok(blocks as u32)
    }

    /// The fewest blocks that fill the GPU, and their size.
    pub fn occupancy_max_potential_block_size(
        &self,
        block_size_to_dynamic_smem_size: extern "C" fn(block_size: std::ffi::c_int) -> usize,
        dynamic_smem_size: usize,
        block_size_limit: u32,
        flags: Option<sys::CUoccupancy_flags>,
    ) -> Result<(u32, u32)> {
        self.module.context.bind_to_thread()?;
        let (mut blocks, mut size, flags) = (0, 0, flags.map_or(0, |it| it.0));
        // SAFETY: the function is valid, and both places outlive the call. CUDA runs only on 64-bit platforms,
        // where the conventions `C` and `system` are one.
        check(unsafe {
            sys::cuOccupancyMaxPotentialBlockSizeWithFlags(
                &mut blocks,
                &mut size,
                self.cu_function(),
                std::mem::transmute::<extern "C" fn(_) -> _, sys::CUoccupancyB2DSize>(
                    block_size_to_dynamic_smem_size,
                ),
                dynamic_smem_size,
                block_size_limit as i32,
                flags,
            )
        })?;
        Ok((blocks as u32, size as u32))
    }
}
