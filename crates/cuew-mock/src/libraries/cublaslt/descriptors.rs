//! Making, changing and ending cuBLASLt's handles and descriptors, and what the library says of itself.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cuew_cublaslt::*;

use super::objects::{Descriptor, Kind, Session};
use crate::argument::{Argument, In, Out};
use crate::export::{Row, row};
use crate::failure::{Outcome, misuse, unmodelled};
use crate::libraries::common::{destroy, giving, property, version_of};
use crate::state::State;

pub(super) const ROWS: &[Row] = &[
    giving!(cublasLtGetStatusName: tcublasLtGetStatusName = status_name),
    giving!(cublasLtGetStatusString: tcublasLtGetStatusString = status_string),
    giving!(cublasLtGetVersion: tcublasLtGetVersion = version),
    giving!(cublasLtGetCudartVersion: tcublasLtGetCudartVersion = runtime_version),
    giving!(cublasLtDisableCpuInstructionsSetMask: tcublasLtDisableCpuInstructionsSetMask = disable),
    row!(cublasLtGetProperty, property::<Cublaslt>),
    row!(cublasLtCreate, |state: &mut State, out: Out<_>| {
        let session = Session(state.current()?);
        out.fill(|| Ok(state.libraries.of().add(session, Some(state.now))))
    }),
    row!(cublasLtDestroy, destroy::<Session>).releases(),
    row!(cublasLtMatmulDescCreate, create_product),
    row!(cublasLtMatmulDescSetAttribute, set::<cublasLtMatmulDescOpaque_t>),
    row!(cublasLtMatmulDescDestroy, destroy::<Descriptor<_>>).releases(),
    row!(cublasLtMatrixLayoutCreate, create_layout),
    row!(cublasLtMatrixLayoutSetAttribute, set::<cublasLtMatrixLayoutOpaque_t>),
    row!(cublasLtMatrixLayoutDestroy, destroy::<Descriptor<_>>).releases(),
    row!(cublasLtMatmulPreferenceCreate, |state: &mut State, out| create(state, out, &[])),
    row!(cublasLtMatmulPreferenceSetAttribute, set::<cublasLtMatmulPreferenceOpaque_t>),
    row!(cublasLtMatmulPreferenceDestroy, destroy::<Descriptor<_>>).releases(),
];

macro_rules! statuses {
    ($($status:ident $words:literal,)*) => {
        [$(($status, concat!(stringify!($status), "\0"), $words)),*]
    };
}

/// Each with its name, and its meaning as the library prints it.
const STATUSES: [(cublasStatus_t, &str, &CStr); 10] = statuses! {
    CUBLAS_STATUS_SUCCESS c"success",
    CUBLAS_STATUS_NOT_INITIALIZED c"the library was not initialized",
    CUBLAS_STATUS_ALLOC_FAILED c"the resource allocation failed",
    CUBLAS_STATUS_INVALID_VALUE c"an unsupported value or parameter was passed to the function",
    CUBLAS_STATUS_ARCH_MISMATCH c"the function requires an architectural feature absent from the device",
    CUBLAS_STATUS_MAPPING_ERROR c"an access to GPU memory space failed",
    CUBLAS_STATUS_EXECUTION_FAILED c"the function failed to launch on the GPU",
    CUBLAS_STATUS_INTERNAL_ERROR c"an internal operation failed",
    CUBLAS_STATUS_NOT_SUPPORTED c"the requested functionality is not supported",
    CUBLAS_STATUS_LICENSE_ERROR c"the license check failed",
};

fn texts(status: cublasStatus_t) -> [*const c_char; 2] {
    match STATUSES.iter().find(|(known, ..)| *known == status) {
        Some((_, name, words)) => [name.as_ptr().cast(), words.as_ptr()],
        None => [c"unrecognized status".as_ptr(); 2],
    }
}

pub extern "system" fn status_name(status: cublasStatus_t) -> *const c_char {
    texts(status)[0]
}

pub extern "system" fn status_string(status: cublasStatus_t) -> *const c_char {
    texts(status)[1]
}

/// The library's major and minor version.
fn release() -> [usize; 2] {
    let version = version_of::<Cublaslt>();
    [version.major() as usize, version.minor() as usize]
}

extern "system" fn version() -> usize {
    let [major, minor] = release();
    10_000 * major + 100 * minor
}

/// cuBLASLt 11.11 is that of CUDA 11.8.
pub extern "system" fn runtime_version() -> usize {
    let [major, minor] = release();
    1000 * major + 10 * if major == 11 { minor.min(8) } else { minor }
}

/// Like the library's, this setting is the process's.
extern "system" fn disable(mask: u32) -> u32 {
    static DISABLED_INSTRUCTIONS: AtomicU32 = AtomicU32::new(0);
    DISABLED_INSTRUCTIONS.swap(mask, Relaxed)
}

fn create<K: Kind>(state: &mut State, out: Out<*mut K>, given: &[(K::Attribute, u64)]) -> Outcome {
    out.fill(|| Ok(state.libraries.of().add(Descriptor::<K>::new(given), Some(state.now))))
}

fn create_product(
    state: &mut State,
    out: Out<cublasLtMatmulDesc_t>,
    compute: cublasComputeType_t,
    scale: cudaDataType,
) -> Outcome {
    let given = [
        (CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute.0.into()),
        (CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale.0.into()),
    ];
    create(state, out, &given)
}

fn create_layout(
    state: &mut State,
    out: Out<cublasLtMatrixLayout_t>,
    data: cudaDataType,
    rows: u64,
    columns: u64,
    pitch: i64,
) -> Outcome {
    let given = [
        (CUBLASLT_MATRIX_LAYOUT_TYPE, data.0.into()),
        (CUBLASLT_MATRIX_LAYOUT_ROWS, rows),
        (CUBLASLT_MATRIX_LAYOUT_COLS, columns),
        (CUBLASLT_MATRIX_LAYOUT_LD, pitch as u64),
    ];
    create(state, out, &given)
}

fn set<K: Kind>(
    state: &mut State,
    descriptor: *mut K,
    attribute: K::Attribute,
    value: *const c_void,
    size: usize,
) -> Outcome {
    let (this, number) =
        (state.libraries.of::<Descriptor<K>>().get(descriptor)?, K::number(attribute));
    // SAFETY: the caller gives `size` bytes.
    let bits = unsafe {
        match K::ATTRIBUTES.iter().find(|(known, ..)| *known == number) {
            None => unmodelled!("setting {attribute:?}"),
            Some((_, wanted, _)) if *wanted != size => misuse!(
                CUBLAS_STATUS_INVALID_VALUE,
                "gives {size} bytes for {attribute:?}, which has {wanted}"
            ),
            _ if size == size_of::<u32>() => In::<u32>::from_raw(value.cast()).get(0)?.into(),
            _ => In::<u64>::from_raw(value.cast()).get(0)?,
        }
    };
    this.0.insert(number, bits);
    Ok(())
}
