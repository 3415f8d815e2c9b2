//! What may lie in a GPU's memory, and what CUDA C++ calls it.

/// A type's name in CUDA C++.
pub trait CudaTypeName {
    /// Such as `unsigned int`.
    const NAME: &'static str;
}

pub(crate) mod marks {
    /// A type that a GPU may hold, or a kernel be given.
    ///
    /// # Safety
    /// A copy of its bytes must be a valid value, on the GPU and back on the host.
    pub unsafe trait DeviceRepr {
        /// Whether it is known to have no padding, so that its bytes may be compared.
        #[doc(hidden)]
        const __HAS_NO_PADDING: bool = false;
    }

    /// A type that may be made of zeros.
    ///
    /// # Safety
    /// Bytes that are all 0 must be a valid value.
    pub unsafe trait ValidAsZeroBits {}
}

use marks::{DeviceRepr, ValidAsZeroBits};

macro_rules! elements {
    ($($type:ty $(= $name:literal)?),*) => {$(
        // SAFETY: it is a number, or a flag that is one byte in C++ too.
        unsafe impl DeviceRepr for $type {
            const __HAS_NO_PADDING: bool = true;
        }
        // SAFETY: likewise.
        unsafe impl ValidAsZeroBits for $type {}
        $(impl CudaTypeName for $type {
            const NAME: &'static str = $name;
        })?
    )*};
}

elements!(bool = "bool", f32 = "float", f64 = "double", i128, u128);
elements!(i8 = "char", i16 = "short", i32 = "int", i64 = "long", isize = "intptr_t");
elements!(u8 = "unsigned char", u16 = "unsigned short", u32 = "unsigned int");
elements!(u64 = "unsigned long", usize = "size_t");
#[cfg(feature = "f16")]
elements!(half::f16 = "__half", half::bf16 = "__nv_bfloat16");
#[cfg(feature = "f8")]
elements!(float8::F8E4M3 = "__nv_fp8_e4m3", float8::F8E5M2 = "__nv_fp8_e5m2");
#[cfg(feature = "f4")]
elements!(float4::F4E2M1 = "__nv_fp4_e2m1", float4::F4E2M1x2 = "__nv_fp4x2_e2m1");
#[cfg(feature = "f4")]
elements!(float4::E8M0 = "__nv_fp8_e8m0");

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: DeviceRepr, const N: usize> DeviceRepr for [T; N] {
    const __HAS_NO_PADDING: bool = T::__HAS_NO_PADDING;
}
// SAFETY: likewise.
unsafe impl<T: ValidAsZeroBits, const N: usize> ValidAsZeroBits for [T; N] {}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        // SAFETY: each field may be zeros, and padding may be anything.
        unsafe impl<$first: ValidAsZeroBits, $($rest: ValidAsZeroBits),*> ValidAsZeroBits for ($first, $($rest),*) {}
        tuples!($($rest)*);
    };
}

tuples!(T1 T2 T3 T4 T5 T6 T7 T8 T9 T10 T11 T12);

/// The bytes may be padding, so they are only to be copied unless the type has none.
pub(crate) fn bytes_of<T: DeviceRepr>(values: &[T]) -> &[u8] {
    // SAFETY: it is the same memory, for as long.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}
