//! Runs one of ggml's operations on the GPU, or says that there is none.

#[cfg(has_ggml)]
mod ggml {
    cuew::include_kernels!("ggml_cuda");
}

#[cfg(has_ggml)]
fn main() {
    unsafe extern "C" {
        safe fn count_devices() -> i32;
        safe fn outer_product(values: &mut [f32; 8]);
    }
    if count_devices() == 0 {
        return println!("ggml finds no GPU");
    }
    let mut values = [2.0, 3.0, 5.0, 7.0, 0.0, 0.0, 0.0, 0.0];
    outer_product(&mut values);
    assert_eq!(values[4..], [10.0, 15.0, 14.0, 21.0]);
    println!("ggml's product is right");
}

#[cfg(not(has_ggml))]
fn main() -> Result<(), &'static str> {
    Err("this was built without ggml: run scripts/test-matrix static-libraries")
}
