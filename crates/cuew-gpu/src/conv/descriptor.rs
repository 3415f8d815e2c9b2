//! The descriptors of cuDNN's graph API, with typed attributes.

use std::ffi::c_void;
use std::ptr::null_mut;

use cuew_cudnn::*;

use super::library::check;
use crate::Result;

#[repr(transparent)]
pub(super) struct Descriptor(cudnnBackendDescriptor_t);

// SAFETY: a descriptor is memory of the host, which any one thread at a time may use.
unsafe impl Send for Descriptor {}

/// A type that attributes have.
///
/// # Safety
/// It must have the layout that cuDNN gives `TYPE`.
pub(super) unsafe trait Value {
    const TYPE: cudnnBackendAttributeType_t;
}

macro_rules! values {
    ($($type:ty = $name:ident,)*) => {$(
        // SAFETY: cuDNN's manual gives the name this type.
        unsafe impl Value for $type {
            const TYPE: cudnnBackendAttributeType_t = $name;
        }
    )*};
}

values! {
    i64 = CUDNN_TYPE_INT64,
    f32 = CUDNN_TYPE_FLOAT,
    f64 = CUDNN_TYPE_DOUBLE,
    *mut c_void = CUDNN_TYPE_VOID_PTR,
    Descriptor = CUDNN_TYPE_BACKEND_DESCRIPTOR,
    cudnnHandle_t = CUDNN_TYPE_HANDLE,
    cudnnDataType_t = CUDNN_TYPE_DATA_TYPE,
    cudnnConvolutionMode_t = CUDNN_TYPE_CONVOLUTION_MODE,
    cudnnBackendHeurMode_t = CUDNN_TYPE_HEUR_MODE,
    cudnnBackendNumericalNote_t = CUDNN_TYPE_NUMERICAL_NOTE,
    cudnnBackendBehaviorNote_t = CUDNN_TYPE_BEHAVIOR_NOTE,
}

impl Descriptor {
    pub fn new(kind: cudnnBackendDescriptorType_t) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: `raw` outlives the call.
        let status = unsafe { cudnnBackendCreateDescriptor(kind, &mut raw) };
        check("cudnnBackendCreateDescriptor", status).map(|()| Self(raw))
    }

    pub fn raw(&self) -> cudnnBackendDescriptor_t {
        self.0
    }

    /// cuDNN may keep a pointer to a descriptor or a handle among the values, so those must outlive this one's use.
    pub fn set<T: Value>(self, name: cudnnBackendAttributeName_t, values: &[T]) -> Result<Self> {
        let (count, values) = (values.len() as i64, values.as_ptr().cast());
        // SAFETY: there are that many values of that type.
        let status = unsafe { cudnnBackendSetAttribute(self.0, name, T::TYPE, count, values) };
        check("cudnnBackendSetAttribute", status).map(|()| self)
    }

    pub fn link(self, name: cudnnBackendAttributeName_t, other: &Self) -> Result<Self> {
        self.set(name, std::slice::from_ref(other))
    }

    pub fn finalize(self) -> Result<Self> {
        // SAFETY: the descriptor is valid.
        check("cudnnBackendFinalize", unsafe { cudnnBackendFinalize(self.0) }).map(|()| self)
    }

    /// Fills the first of `places`, and tells how many values the attribute has. With no places it only counts.
    pub fn get<T: Value>(
        &self,
        name: cudnnBackendAttributeName_t,
        places: &mut [T],
    ) -> Result<usize> {
        let (room, mut count) = (places.len() as i64, 0);
        let places = if room == 0 { null_mut() } else { places.as_mut_ptr().cast() };
        // SAFETY: there is room for that many values of that type, and `count` outlives the call.
        let status =
            unsafe { cudnnBackendGetAttribute(self.0, name, T::TYPE, room, &mut count, places) };
        check("cudnnBackendGetAttribute", status).map(|()| count as usize)
    }

    /// The values of an attribute that has up to `most`.
    pub fn list<T: Value + Clone + Default>(
        &self,
        name: cudnnBackendAttributeName_t,
        most: u32,
    ) -> Result<Vec<T>> {
        let mut values = vec![T::default(); most as usize];
        let count = self.get(name, &mut values)?;
        values.truncate(count);
        Ok(values)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        let _ = unsafe { cudnnBackendDestroyDescriptor(self.0) };
    }
}
