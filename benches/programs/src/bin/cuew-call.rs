//! One call through cuew.

fn main() {
    // SAFETY: it takes no pointers.
    let result = unsafe { cuew::cuInit(0) };
    std::process::exit(result.0 as i32);
}
