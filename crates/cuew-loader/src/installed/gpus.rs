//! Learns what the machine's GPUs can run, without starting the driver: that would fix
//! `CUDA_VISIBLE_DEVICES`, and leave CUDA unusable in a child that the program forks later.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::OnceLock;

use cuew_toolchain::Version;

use crate::capabilities::{Address, answer, capabilities, of_each};
use crate::description::{Description, Series};
use crate::environment::Environment;
use crate::finder::Quest;
use crate::loaded::Loaded;
use crate::reason::is_stood_in;
use crate::search::{Request, Search};
use crate::system::WithDriver;

const NVML: &Description = &Description::new("nvml", "NVML", "CUEW_NVML_PATH")
    .series(&[Series::new(&["libnvidia-ml.so.1", "nvml.dll"])]);

/// The lowest compute capability among the GPUs. A driver that the program has started tells of those
/// that it can see. Until then, NVML tells of all.
#[cold]
#[inline]
pub fn oldest(driver: &Loaded) -> Option<Version> {
    static BY_NVML: OnceLock<Option<Version>> = OnceLock::new();
    if is_stood_in() {
        return None;
    }
    // SAFETY: a finder of CUDA's libraries is given CUDA's driver.
    let seen = unsafe { capabilities(driver) };
    seen.and_then(|all| all.into_iter().min()).or_else(|| *BY_NVML.get_or_init(by_nvml))
}

#[cold]
#[inline]
fn by_nvml() -> Option<Version> {
    type Plain = unsafe extern "system" fn() -> c_int;
    type Count = unsafe extern "system" fn(*mut c_int) -> c_int;
    type Get = unsafe extern "system" fn(c_uint, *mut *mut c_void) -> c_int;
    type Capability = unsafe extern "system" fn(*mut c_void, *mut c_int, *mut c_int) -> c_int;
    let environment = Environment::of_process(NVML.variable);
    let quest = Quest { description: NVML, environment, neighbours: &[] };
    // SAFETY: with no path, only the machine's own NVML or the user's choice is run. These are its
    // exports' prototypes. It counts its starts, so ours does not disturb the program's.
    unsafe {
        let nvml =
            Search { quest, finder: &WithDriver, request: &Request::default() }.run().ok()?;
        let start = transmute::<Address, Plain>(nvml.symbol("nvmlInit_v2")?);
        let stop = transmute::<Address, Plain>(nvml.symbol("nvmlShutdown")?);
        let count = transmute::<Address, Count>(nvml.symbol("nvmlDeviceGetCount_v2")?);
        let get = transmute::<Address, Get>(nvml.symbol("nvmlDeviceGetHandleByIndex_v2")?);
        let capability =
            transmute::<Address, Capability>(nvml.symbol("nvmlDeviceGetCudaComputeCapability")?);
        if start() != 0 {
            return None;
        }
        let all = of_each(answer(&|out| count(out)).unwrap_or(0), &|index| {
            let (mut device, mut major, mut minor) = (null_mut(), 0, 0);
            let is_told = get(index as c_uint, &mut device) == 0
                && capability(device, &mut major, &mut minor) == 0;
            is_told.then_some((major, minor))
        });
        stop();
        all.into_iter().min()
    }
}
