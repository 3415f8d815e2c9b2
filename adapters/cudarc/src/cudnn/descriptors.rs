//! The shapes of tensors, filters and convolutions.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::sync::Arc;

use super::handle::Cudnn;
use super::result::{CudnnError, check};
use super::sys::{self, *};
use crate::forwarding::{Owned, output_of};

type Result<T> = std::result::Result<T, CudnnError>;

/// A type of element that cuDNN has.
pub trait CudnnDataType {
    /// cuDNN's name for it.
    const DATA_TYPE: cudnnDataType_t;

    /// The type of a factor for such elements.
    type Scalar;

    /// The value as a factor.
    fn into_scaling_parameter(self) -> Self::Scalar;
}

/// cuDNN reads a factor as an `f64` for those elements, and as an `f32` for all others.
macro_rules! elements {
    ($($type:ty = $name:ident, $scalar:ty, $convert:expr;)*) => {$(
        impl CudnnDataType for $type {
            const DATA_TYPE: cudnnDataType_t = $name;
            type Scalar = $scalar;

            fn into_scaling_parameter(self) -> $scalar {
                $convert(self)
            }
        }
    )*};
}

elements! {
    f64 = CUDNN_DATA_DOUBLE, f64, f64::from;
    f32 = CUDNN_DATA_FLOAT, f32, f32::from;
    bool = CUDNN_DATA_BOOLEAN, f32, f32::from;
    u8 = CUDNN_DATA_UINT8, f32, f32::from;
    i8 = CUDNN_DATA_INT8, f32, f32::from;
    i32 = CUDNN_DATA_INT32, f32, |value| value as f32;
    i64 = CUDNN_DATA_INT64, f32, |value| value as f32;
}

#[cfg(feature = "f16")]
elements! {
    half::f16 = CUDNN_DATA_HALF, f32, f32::from;
    half::bf16 = CUDNN_DATA_BFLOAT16, f32, f32::from;
}

macro_rules! descriptor {
    ($(#[$doc:meta])* $name:ident($raw:ty) = $create:ident, $destroy:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T> {
            pub(super) raw: Owned<$raw, cudnnStatus_t>,
            #[allow(dead_code, reason = "only a convolution's is read")]
            pub(super) cudnn: Arc<Cudnn>,
            element: PhantomData<T>,
        }

        impl<T> $name<T> {
            fn new(cudnn: &Arc<Cudnn>, set: impl FnOnce($raw) -> cudnnStatus_t) -> Result<Self> {
                // SAFETY: the place outlives the call.
                let raw = Owned(unsafe { output_of!($create()) }?, $destroy);
                check(set(raw.0)).map(|()| Self { raw, cudnn: cudnn.clone(), element: PhantomData })
            }
        }
    };
}

descriptor! {
    /// A tensor's shape and strides.
    TensorDescriptor(cudnnTensorDescriptor_t) = cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor
}

descriptor! {
    /// A filter's shape.
    FilterDescriptor(cudnnFilterDescriptor_t) = cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor
}

descriptor! {
    /// A convolution's padding, strides and dilations. It sums in `T`.
    ConvDescriptor(cudnnConvolutionDescriptor_t) = cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor
}

/// The length that these lists share.
fn rank(first: &[c_int], others: &[&[c_int]]) -> Result<c_int> {
    let rank = c_int::try_from(first.len())
        .ok()
        .filter(|_| others.iter().all(|it| it.len() == first.len()));
    rank.ok_or_else(|| CudnnError::because(CUDNN_STATUS_BAD_PARAM, "the lists differ in length"))
}

impl Cudnn {
    /// A packed tensor. Its sides are the batch, the channels, the height and the width.
    pub fn create_4d_tensor<T: CudnnDataType>(
        self: &Arc<Self>,
        format: cudnnTensorFormat_t,
        [n, c, h, w]: [c_int; 4],
    ) -> Result<TensorDescriptor<T>> {
        // SAFETY: the descriptor is valid.
        TensorDescriptor::new(self, |raw| unsafe {
            cudnnSetTensor4dDescriptor(raw, format, T::DATA_TYPE, n, c, h, w)
        })
    }

    /// The same with strides.
    pub fn create_4d_tensor_ex<T: CudnnDataType>(
        self: &Arc<Self>,
        dims: [c_int; 4],
        strides: [c_int; 4],
    ) -> Result<TensorDescriptor<T>> {
        self.create_nd_tensor(&dims, &strides)
    }

    /// The same with any number of sides.
    pub fn create_nd_tensor<T: CudnnDataType>(
        self: &Arc<Self>,
        dims: &[c_int],
        strides: &[c_int],
    ) -> Result<TensorDescriptor<T>> {
        let rank = rank(dims, &[strides])?;
        // SAFETY: the descriptor is valid, and the lists have that length.
        TensorDescriptor::new(self, |raw| unsafe {
            cudnnSetTensorNdDescriptor(raw, T::DATA_TYPE, rank, dims.as_ptr(), strides.as_ptr())
        })
    }

    /// A filter. Its sides are the output's channels, the input's channels, the height and the width.
    pub fn create_4d_filter<T: CudnnDataType>(
        self: &Arc<Self>,
        format: cudnnTensorFormat_t,
        dims: [c_int; 4],
    ) -> Result<FilterDescriptor<T>> {
        self.create_nd_filter(format, &dims)
    }

    /// The same with any number of sides.
    pub fn create_nd_filter<T: CudnnDataType>(
        self: &Arc<Self>,
        format: cudnnTensorFormat_t,
        dims: &[c_int],
    ) -> Result<FilterDescriptor<T>> {
        let rank = rank(dims, &[])?;
        // SAFETY: the descriptor is valid, and the list has that length.
        FilterDescriptor::new(self, |raw| unsafe {
            cudnnSetFilterNdDescriptor(raw, T::DATA_TYPE, format, rank, dims.as_ptr())
        })
    }

    /// A convolution over the height and the width.
    pub fn create_conv2d<T: CudnnDataType>(
        self: &Arc<Self>,
        pad: [c_int; 2],
        stride: [c_int; 2],
        dilation: [c_int; 2],
        mode: cudnnConvolutionMode_t,
    ) -> Result<ConvDescriptor<T>> {
        self.create_convnd(&pad, &stride, &dilation, mode)
    }

    /// The same over any number of sides.
    pub fn create_convnd<T: CudnnDataType>(
        self: &Arc<Self>,
        pads: &[c_int],
        strides: &[c_int],
        dilations: &[c_int],
        mode: cudnnConvolutionMode_t,
    ) -> Result<ConvDescriptor<T>> {
        let rank = rank(pads, &[strides, dilations])?;
        let [pads, strides, dilations] = [pads, strides, dilations].map(<[_]>::as_ptr);
        // SAFETY: the descriptor is valid, and the lists have that length.
        ConvDescriptor::new(self, |raw| unsafe {
            cudnnSetConvolutionNdDescriptor(raw, rank, pads, strides, dilations, mode, T::DATA_TYPE)
        })
    }
}

impl<T> ConvDescriptor<T> {
    /// Sets whether tensor cores may be used.
    pub fn set_math_type(&mut self, math_type: cudnnMathType_t) -> Result<()> {
        // SAFETY: the descriptor is valid.
        check(unsafe { cudnnSetConvolutionMathType(self.raw.0, math_type) })
    }

    /// Divides the channels into groups.
    pub fn set_group_count(&mut self, group_count: i32) -> Result<()> {
        // SAFETY: the descriptor is valid.
        check(unsafe { cudnnSetConvolutionGroupCount(self.raw.0, group_count) })
    }
}
