/// On one thread, tests run in the order of their names. So the two below enclose any test of candle's.
mod enclosing {
    use std::sync::{Barrier, Mutex};
    use std::thread::{self, JoinHandle};

    static STEP: Barrier = Barrier::new(2);
    static HOLDER: Mutex<Option<JoinHandle<Vec<String>>>> = Mutex::new(None);

    pub fn install() {
        *HOLDER.lock().unwrap() = Some(thread::spawn(|| {
            let machine = cuew_mock::Machine::default().budget(u64::MAX).install().unwrap();
            STEP.wait();
            STEP.wait();
            // This runs the work that nothing has waited for.
            let _ = cudarc::driver::CudaContext::new(0).and_then(|context| context.synchronize());
            let misuses = machine.misuses();
            // candle keeps some memory in statics, which is no leak.
            std::mem::forget(machine);
            misuses
        }));
        STEP.wait();
    }

    pub fn misuses() -> Vec<String> {
        let holder = HOLDER.lock().unwrap().take().expect("no machine was installed");
        STEP.wait();
        holder.join().unwrap()
    }
}

#[test]
#[ignore = "scripts/candle runs it before each test"]
fn a_mock_is_installed() {
    enclosing::install();
}

#[test]
#[ignore = "scripts/candle runs it after each test"]
fn the_mock_has_noticed_nothing() {
    let misuses = enclosing::misuses();
    assert!(misuses.is_empty(), "{}", misuses.join("\n"));
}
