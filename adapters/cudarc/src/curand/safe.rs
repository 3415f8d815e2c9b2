//! A generator on a stream.

use std::sync::Arc;

use super::result::{CurandError, LogNormalFill, NormalFill, UniformFill, check};
use super::sys::{self, curandGenerator_t};
use crate::driver::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut};
use crate::forwarding::output_of;

type Result<T> = std::result::Result<T, CurandError>;

/// cuRAND's default generator. A seed gives the same numbers as with cudarc.
#[derive(Debug)]
pub struct CudaRng {
    generator: curandGenerator_t,
    /// It stands for the generator's state on the GPU, so that the fills of several threads run in order.
    state: CudaSlice<u8>,
    stream: Arc<CudaStream>,
}

impl CudaRng {
    /// With no cuRAND, the error says where it looked and how to install that.
    pub fn new(seed: u64, stream: Arc<CudaStream>) -> Result<Self> {
        // SAFETY: the byte is never read, the place outlives the call, and the generator has no work yet.
        unsafe {
            let state = stream.alloc(1).map_err(CurandError::of_driver)?;
            let generator = output_of!(curandCreateGenerator(sys::CURAND_RNG_PSEUDO_DEFAULT))?;
            let mut this = Self { generator, state, stream: stream.clone() };
            this.set_seed(seed)?;
            this.set_stream(stream).map(|()| this)
        }
    }

    /// Sends later work to another stream.
    ///
    /// # Safety
    /// The stream must be of the same context.
    pub unsafe fn set_stream(&mut self, stream: Arc<CudaStream>) -> Result<()> {
        let raw = stream.handle_for_library().map_err(CurandError::of_driver)?;
        // SAFETY: the generator is valid, and keeps the stream alive.
        check(unsafe { sys::curandSetStream(self.generator, raw) }).map(|()| self.stream = stream)
    }

    /// Starts another sequence.
    pub fn set_seed(&mut self, seed: u64) -> Result<()> {
        // SAFETY: the generator is valid.
        check(unsafe { sys::curandSetPseudoRandomGeneratorSeed(self.generator, seed) })
    }

    /// Goes to a place in the sequence.
    pub fn set_offset(&mut self, offset: u64) -> Result<()> {
        // SAFETY: the generator is valid.
        check(unsafe { sys::curandSetGeneratorOffset(self.generator, offset) })
    }

    /// Queues filling a slice with uniform numbers.
    pub fn fill_with_uniform<T, Dst: DevicePtrMut<T>>(&self, dst: &mut Dst) -> Result<()>
    where
        curandGenerator_t: UniformFill<T>,
    {
        // SAFETY: there is room for that many.
        self.fill(dst, |out, len| unsafe { UniformFill::fill(self.generator, out, len) })
    }

    /// The same with normal numbers.
    pub fn fill_with_normal<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
        mean: T,
        std: T,
    ) -> Result<()>
    where
        curandGenerator_t: NormalFill<T>,
    {
        // SAFETY: there is room for that many.
        self.fill(dst, |out, len| unsafe { NormalFill::fill(self.generator, out, len, mean, std) })
    }

    /// The same with log-normal numbers.
    pub fn fill_with_log_normal<T, Dst: DevicePtrMut<T>>(
        &self,
        dst: &mut Dst,
        mean: T,
        std: T,
    ) -> Result<()>
    where
        curandGenerator_t: LogNormalFill<T>,
    {
        // SAFETY: there is room for that many.
        self.fill(dst, |out, len| unsafe {
            LogNormalFill::fill(self.generator, out, len, mean, std)
        })
    }

    fn fill<T>(
        &self,
        dst: &mut impl DevicePtrMut<T>,
        call: impl FnOnce(*mut T, usize) -> Result<()>,
    ) -> Result<()> {
        let (len, stream) = (dst.len(), &self.stream);
        let ((address, _written), _state) =
            (dst.device_ptr_mut(stream), self.state.device_ptr(stream));
        stream.context().bind_to_thread().map_err(CurandError::of_driver)?;
        call(address as _, len)
    }
}

impl Drop for CudaRng {
    fn drop(&mut self) {
        // SAFETY: it is ours, and cuRAND waits for its work.
        self.stream.context().release(|| unsafe { sys::curandDestroyGenerator(self.generator) });
    }
}
