//! Either machine, and two kernels.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::*;
use cuew_mock::Machine;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Declares two tests for each function.
macro_rules! on_either {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn on_the_mock() {
                $crate::rig::on(cuew_mock::Machine::default(), |_| super::$name());
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn on_a_gpu() {
                let _turn = $crate::rig::take_the_gpu();
                super::$name().unwrap();
            }
        }
    )*};
}

pub(crate) use on_either;

/// The machine's drop fails the test for any race, misuse or leak.
pub fn on(machine: Machine, test: impl FnOnce(&cuew_mock::Installed) -> Outcome) {
    test(&machine.install().unwrap()).unwrap();
}

/// Tests on a GPU take turns. They share one context, and the driver refuses its null stream while any
/// thread captures a per-thread stream.
pub fn take_the_gpu() -> MutexGuard<'static, ()> {
    static GPU: Mutex<()> = Mutex::new(());
    GPU.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Rig {
    pub context: Arc<CudaContext>,
    /// The per-thread stream, as in candle.
    pub stream: Arc<CudaStream>,
    pub module: Arc<CudaModule>,
}

pub fn threads(count: usize) -> LaunchConfig {
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (count as u32, 1, 1), shared_mem_bytes: 0 }
}

impl Rig {
    pub fn new(ordinal: usize) -> Outcome<Self> {
        let context = CudaContext::new(ordinal)?;
        let module = context.load_module(include_str!("kernels.ptx").into())?;
        Ok(Self { stream: context.per_thread_stream(), context, module })
    }

    /// `to += from`. As candle does, it passes its output by a shared reference.
    pub fn add_on(
        &self,
        stream: &CudaStream,
        to: &CudaSlice<u32>,
        from: &CudaSlice<u32>,
    ) -> Outcome {
        let add = self.module.load_function("add")?;
        // SAFETY: the arguments are the kernel's, and it has a thread for each element.
        unsafe {
            stream.launch_builder(&add).arg(to).arg(from).launch(threads(to.len().min(from.len())))
        }?;
        Ok(())
    }

    pub fn add(&self, to: &CudaSlice<u32>, from: &CudaSlice<u32>) -> Outcome {
        self.add_on(&self.stream, to, from)
    }

    /// Writes `value + 5` through an address, which no launch can follow.
    pub fn set_on(&self, stream: &CudaStream, address: u64, value: u32) -> Outcome {
        let set = self.module.load_function("set")?;
        // SAFETY: the arguments are the kernel's, and each caller has an element there.
        unsafe { stream.launch_builder(&set).arg(&address).arg(&value).launch(threads(1)) }?;
        Ok(())
    }

    pub fn read(&self, slice: &impl DevicePtr<u32>) -> Outcome<Vec<u32>> {
        Ok(self.stream.clone_dtoh(slice)?)
    }
}

pub fn on_another_thread<T: Send>(work: impl FnOnce() -> Outcome<T> + Send) -> Outcome<T> {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}
