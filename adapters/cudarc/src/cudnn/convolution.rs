//! The forward convolution.

use std::ptr::from_ref;

use super::descriptors::{ConvDescriptor, CudnnDataType, FilterDescriptor, TensorDescriptor};
use super::result::{CudnnError, check};
use super::sys::*;
use crate::driver::{DevicePtr, DevicePtrMut};

type Result<T> = std::result::Result<T, CudnnError>;

/// `y = alpha * convolution(x, w) + beta * y`.
#[derive(Debug)]
pub struct ConvForward<'a, X: CudnnDataType, C: CudnnDataType, Y: CudnnDataType> {
    /// How the filter moves.
    pub conv: &'a ConvDescriptor<C>,
    /// The input.
    pub x: &'a TensorDescriptor<X>,
    /// The filter.
    pub w: &'a FilterDescriptor<X>,
    /// The output.
    pub y: &'a TensorDescriptor<Y>,
}

impl<X: CudnnDataType, C: CudnnDataType, Y: CudnnDataType> ConvForward<'_, X, C, Y> {
    /// The algorithm that cuDNN expects to be the fastest.
    pub fn pick_algorithm(&self) -> Result<cudnnConvolutionFwdAlgo_t> {
        const ALL: usize = CUDNN_CONVOLUTION_FWD_ALGO_COUNT.0 as usize;
        let (handle, Self { conv, x, w, y }) = (self.bind()?, self);
        let (mut ranked, mut count) = ([cudnnConvolutionFwdAlgoPerf_t::default(); ALL], 0);
        let (room, place) = (ALL as i32, ranked.as_mut_ptr());
        // SAFETY: the descriptors are valid, and there is room for that many results.
        check(unsafe {
            cudnnGetConvolutionForwardAlgorithm_v7(
                handle, x.raw.0, w.raw.0, conv.raw.0, y.raw.0, room, &mut count, place,
            )
        })?;
        check(if count == 0 { CUDNN_STATUS_NOT_SUPPORTED } else { ranked[0].status })
            .map(|()| ranked[0].algo)
    }

    /// The bytes of workspace that an algorithm needs.
    pub fn get_workspace_size(&self, algo: cudnnConvolutionFwdAlgo_t) -> Result<usize> {
        let (handle, Self { conv, x, w, y }, mut bytes) = (self.bind()?, self, 0);
        // SAFETY: the descriptors are valid, and `bytes` outlives the call.
        check(unsafe {
            cudnnGetConvolutionForwardWorkspaceSize(
                handle, x.raw.0, w.raw.0, conv.raw.0, y.raw.0, algo, &mut bytes,
            )
        })?;
        Ok(bytes)
    }

    /// Queues the convolution.
    ///
    /// # Safety
    /// The tensors and the filter that the descriptors describe must lie within the slices.
    pub unsafe fn launch<Workspace, Src, Filter, Dst>(
        &self,
        algo: cudnnConvolutionFwdAlgo_t,
        workspace: Option<&mut Workspace>,
        (alpha, beta): (Y, Y),
        src: &Src,
        filter: &Filter,
        y: &mut Dst,
    ) -> Result<()>
    where
        Workspace: DevicePtrMut<u8>,
        Src: DevicePtr<X>,
        Filter: DevicePtr<X>,
        Dst: DevicePtrMut<Y>,
    {
        let (stream, factors) =
            (&self.conv.cudnn.stream, [alpha, beta].map(Y::into_scaling_parameter));
        let [alpha, beta] = factors.each_ref().map(|factor| from_ref(factor).cast());
        let workspace = workspace.map(|it| (it.len(), it.device_ptr_mut(stream)));
        let (bytes, scratch) = workspace.as_ref().map_or((0, 0), |(bytes, lent)| (*bytes, lent.0));
        let (x, w, y) =
            (src.device_ptr(stream), filter.device_ptr(stream), y.device_ptr_mut(stream));
        let handle = self.bind()?;
        // SAFETY: the memory is lent to the stream, and the caller vouches for its sizes.
        check(unsafe {
            cudnnConvolutionForward(
                handle,
                alpha,
                self.x.raw.0,
                x.0 as _,
                self.w.raw.0,
                w.0 as _,
                self.conv.raw.0,
                algo,
                scratch as _,
                bytes,
                beta,
                self.y.raw.0,
                y.0 as _,
            )
        })
    }

    /// Gives the handle, with its context current.
    fn bind(&self) -> Result<cudnnHandle_t> {
        let cudnn = &self.conv.cudnn;
        cudnn.stream.context().bind_to_thread().map(|()| cudnn.raw).map_err(CudnnError::of_driver)
    }
}
