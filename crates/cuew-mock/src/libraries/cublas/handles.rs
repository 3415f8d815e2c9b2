//! Making and ending cuBLAS's handles, and their streams.

use std::ptr::null_mut;

use cuew::{CUcontext, CUstream};
use cuew_cublas::*;

use crate::argument::Out;
use crate::export::{Row, row};
use crate::libraries::common::{destroy, giving, property};
use crate::libraries::cublaslt::descriptors::{runtime_version, status_name, status_string};
use crate::state::State;
use crate::state::table::Object;

pub(super) struct Session {
    pub context: CUcontext,
    pub stream: CUstream,
}

impl Object for Session {
    type Opaque = cublasContext;
    const NOUN: &'static str = "a handle of cuBLAS";

    fn context(&self) -> CUcontext {
        self.context
    }
}

pub(super) const ROWS: &[Row] = &[
    giving!(cublasGetStatusName: tcublasGetStatusName = status_name),
    giving!(cublasGetStatusString: tcublasGetStatusString = status_string),
    giving!(cublasGetCudartVersion: tcublasGetCudartVersion = runtime_version),
    row!(cublasGetProperty, property::<Cublas>),
    row!(cublasCreate, |state: &mut State, out: Out<_>| {
        let session = Session { context: state.current()?, stream: null_mut() };
        out.fill(|| Ok(state.libraries.of().add(session, Some(state.now))))
    }),
    row!(cublasDestroy, destroy::<Session>).releases(),
    row!(cublasSetStream, |state: &mut State, handle, stream| {
        state.libraries.of::<Session>().get(handle).map(|session| session.stream = stream)
    }),
    row!(cublasGetStream, |state: &mut State, handle, out: Out<_>| {
        out.set(state.libraries.of::<Session>().get(handle)?.stream)
    }),
];
