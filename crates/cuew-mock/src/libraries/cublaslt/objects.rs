//! What the handles of cuBLASLt stand for, as plain data.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ptr::null_mut;

use cuew::CUcontext;
use cuew_cublaslt::*;

use crate::state::table::Object;

pub(crate) struct Session(pub CUcontext);

impl Object for Session {
    type Opaque = cublasLtContext;
    const NOUN: &'static str = "a handle of cuBLASLt";

    fn context(&self) -> CUcontext {
        self.0
    }
}

/// The bits of each attribute, by its number.
pub(crate) struct Descriptor<K>(pub BTreeMap<u32, u64>, PhantomData<K>);

/// A sort of descriptor.
pub(crate) trait Kind: Sized + 'static {
    type Attribute: Copy + std::fmt::Debug;
    const NOUN: &'static str;
    /// Those that are modelled: the number, the size and the first value of each.
    const ATTRIBUTES: &[(u32, usize, u64)];

    fn number(attribute: Self::Attribute) -> u32;
}

impl<K: Kind> Descriptor<K> {
    pub fn new(given: &[(K::Attribute, u64)]) -> Self {
        let first = K::ATTRIBUTES.iter().map(|&(number, _, value)| (number, value));
        let given = given.iter().map(|&(attribute, value)| (K::number(attribute), value));
        Self(first.chain(given).collect(), PhantomData)
    }

    pub fn get(&self, attribute: K::Attribute) -> u64 {
        self.0.get(&K::number(attribute)).copied().unwrap_or(0)
    }
}

impl<K: Kind> Object for Descriptor<K> {
    type Opaque = K;
    const NOUN: &'static str = K::NOUN;

    fn context(&self) -> CUcontext {
        null_mut()
    }
}

macro_rules! kinds {
    ($($opaque:ident, $noun:literal, $attribute:ident {
        $($name:ident: $type:ty = $first:expr,)*
    })*) => {$(
        impl Kind for $opaque {
            type Attribute = $attribute;
            const NOUN: &'static str = $noun;
            const ATTRIBUTES: &[(u32, usize, u64)] = &[$(($name.0, size_of::<$type>(), $first)),*];

            fn number(attribute: $attribute) -> u32 {
                attribute.0
            }
        }
    )*};
}

kinds! {
    cublasLtMatmulDescOpaque_t, "a product's descriptor", cublasLtMatmulDescAttributes_t {
        CUBLASLT_MATMUL_DESC_TRANSA: u32 = CUBLAS_OP_N.0 as u64,
        CUBLASLT_MATMUL_DESC_TRANSB: u32 = CUBLAS_OP_N.0 as u64,
        CUBLASLT_MATMUL_DESC_EPILOGUE: u32 = CUBLASLT_EPILOGUE_DEFAULT.0 as u64,
        CUBLASLT_MATMUL_DESC_BIAS_POINTER: u64 = 0,
        CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: i32 = u32::MAX as u64,
        CUBLASLT_MATMUL_DESC_A_SCALE_POINTER: u64 = 0,
        CUBLASLT_MATMUL_DESC_B_SCALE_POINTER: u64 = 0,
        CUBLASLT_MATMUL_DESC_D_SCALE_POINTER: u64 = 0,
    }
    cublasLtMatrixLayoutOpaque_t, "a matrix's layout", cublasLtMatrixLayoutAttribute_t {
        CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: i32 = 1,
        CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: i64 = 0,
    }
    cublasLtMatmulPreferenceOpaque_t, "a preference", cublasLtMatmulPreferenceAttributes_t {
        CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: u64 = 0,
        CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: u32 = CUBLASLT_REDUCTION_SCHEME_MASK.0 as u64,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: u32 = 256,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: u32 = 256,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: u32 = 256,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: u32 = 256,
    }
}
