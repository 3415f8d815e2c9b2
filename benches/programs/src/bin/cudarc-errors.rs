//! One call through cudarc, which panics if the driver is missing and says why if the call fails.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: it takes no pointers.
    unsafe { cudarc::driver::sys::cuInit(0) }.result()?;
    Ok(())
}
