//! One call through cuew, which says why if the driver is missing or the call fails.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    cuew::cuew_init()?;
    // SAFETY: it takes no pointers.
    unsafe { cuew::cuInit(0) }.result()?;
    Ok(())
}
