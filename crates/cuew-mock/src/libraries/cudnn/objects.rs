//! What the handles of cuDNN stand for, as plain data.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cuew::{CUcontext, CUstream};
use cuew_cudnn::*;

use crate::failure::{Outcome, misuse};
use crate::state::State;
use crate::state::table::Object;

pub(super) struct Session {
    pub context: CUcontext,
    pub stream: CUstream,
}

impl Object for Session {
    type Opaque = cudnnContext;
    const NOUN: &'static str = "a handle of cuDNN";

    fn context(&self) -> CUcontext {
        self.context
    }
}

pub(super) type Name = cudnnBackendAttributeName_t;

#[derive(Clone)]
pub(super) struct Descriptor {
    pub kind: cudnnBackendDescriptorType_t,
    /// The bits of each attribute's values. A float is widened to `f64`.
    pub attributes: BTreeMap<u32, Vec<u64>>,
    pub is_final: bool,
    /// Captured work has a weak reference, and so knows whether its plan is still there.
    pub life: Arc<()>,
}

impl Object for Descriptor {
    type Opaque = c_void;
    const NOUN: &'static str = "a descriptor of cuDNN";

    fn context(&self) -> CUcontext {
        null_mut()
    }
}

impl Descriptor {
    /// A copy of one that is ready for use.
    pub fn finalized(state: &mut State, handle: cudnnBackendDescriptor_t) -> Outcome<Self> {
        let this = state.libraries.of::<Self>().get(handle)?;
        if !this.is_final {
            misuse!(CUDNN_STATUS_BAD_PARAM, "uses a {:?} that is not finalized", this.kind);
        }
        Ok(this.clone())
    }

    pub fn all(&self, name: Name) -> Outcome<&[u64]> {
        match self.attributes.get(&name.0) {
            Some(values) => Ok(values),
            None => {
                misuse!(CUDNN_STATUS_BAD_PARAM, "needs {name:?}, which a {:?} lacks", self.kind)
            }
        }
    }

    pub fn one(&self, name: Name) -> Outcome<u64> {
        match self.all(name)? {
            [value] => Ok(*value),
            values => misuse!(CUDNN_STATUS_BAD_PARAM, "has {} values of {name:?}", values.len()),
        }
    }

    /// The descriptor that an attribute names, which must not have been destroyed.
    pub fn part(&self, state: &mut State, name: Name) -> Outcome<Self> {
        Self::finalized(state, self.one(name)? as _)
    }
}
