//! A shared library that runs the example `solve` with PyTorch's own libraries. `check.py` calls it.

use std::error::Error;

use cuew::library::Origin;

#[path = "../solve.rs"]
mod solve;

fn run() -> Result<(), Box<dyn Error>> {
    solve::main()?;
    let origins = [
        cuew_cusolver::init()?.origin(),
        cuew_cusparse::init()?.origin(),
        cuew_cublas::init()?.origin(),
    ];
    match origins == [Origin::Process; 3] {
        true => Ok(()),
        false => Err(format!("cuSOLVER, cuSPARSE and cuBLAS are from {origins:?}").into()),
    }
}

/// If that fails, or takes a library that the process did not have, it prints why and returns false.
#[unsafe(no_mangle)]
pub extern "C" fn solve_with_shared_libraries() -> bool {
    run().inspect_err(|why| eprintln!("{why}")).is_ok()
}
