//! One call through cudarc.

fn main() {
    // SAFETY: it takes no pointers.
    let result = unsafe { cudarc::driver::sys::cuInit(0) };
    std::process::exit(result as i32);
}
