//! Asks the driver for its GPUs. The bindings would do that too, but a user's build would then
//! compile them twice.

use std::ffi::{c_int, c_uint};

use cuew_loader::{
    Description, Probe, Rejection, Request, Series, Singleton, Slot, State, WithDriver,
};
use cuew_toolchain::Version;

pub(super) const VARIABLE: &str = "CUEW_DRIVER_PATH";

const DESCRIPTION: &Description = &Description::new("driver", "CUDA driver", VARIABLE)
    .series(&[Series::new(&["libcuda.so.1", "libcuda.so", "nvcuda.dll"])])
    .probe(Probe::number("cuDriverGetVersion", [1000, 10]))
    .core(|| Rejection::NotADriver);

static STATE: State = State::new();
static DRIVER: Singleton = Singleton::new(DESCRIPTION, &WithDriver, || &STATE);

/// The compute capability of each, if the driver starts.
pub(super) fn capabilities() -> Option<Vec<Version>> {
    // SAFETY: with no path, only the machine's own driver or the user's choice is run, and the
    // description lets no other library pass for one. `cuInit` takes one word of flags.
    unsafe {
        let driver = DRIVER.load(&Request::default()).ok()?;
        let status: c_int = Slot::new().call(&DRIVER, "cuInit", [0, 0], (0 as c_uint,), |_| -1);
        if status == 0 { cuew_loader::capabilities(driver) } else { None }
    }
}
