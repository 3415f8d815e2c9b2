//! When large copies go through pinned chunks, how much they pin, and how they fail.

use std::thread;

use cuew::*;
use cuew_gpu::{Buffer, Device, Result};
use cuew_mock::Installed;

use crate::either::rig::{assert_placed, pattern};
use crate::machine;
use crate::rig::run;

const MIB: usize = 1 << 20;

fn buffer(bytes: usize) -> Result<Buffer<u8>> {
    Device::open(0)?.stream()?.alloc_zeroed(bytes)
}

/// How many copies of the driver a trip up and down takes.
fn copies(machine: &Installed, x: &mut Buffer<u8>, host: &mut [u8]) -> Result<usize> {
    let (before, mut x) = (machine.calls().len(), x.slice_mut(..host.len())?);
    let last = host.len() - 1;
    host[last] = 42;
    x.copy_from_host(host)?;
    host[last] = 0;
    x.copy_to_host(host)?;
    assert_eq!(host[last], 42);
    Ok(machine.calls()[before..].iter().filter(|call| call.name().starts_with("cuMemcpy")).count())
}

fn pinned(machine: &Installed) -> usize {
    let calls = machine.unreleased().into_iter().filter(|call| call.name() == "cuMemHostAlloc");
    calls.map(|call| call.arguments()[1] as usize).sum()
}

/// With one core, nothing is ever staged.
fn if_staged<T>(staged: T, plain: T) -> T {
    if thread::available_parallelism().unwrap().get() > 1 { staged } else { plain }
}

#[test]
fn chunks_serve_from_the_threshold_on_and_within_the_limits() {
    run(machine(), |machine| {
        let (mut x, mut host) = (buffer(16 * MIB)?, vec![0; 16 * MIB]);
        let device = Device::open(0)?;
        // Pinned memory that was dropped goes once the streams are idle.
        let pinned =
            |machine| device.pool().and_then(|pool| pool.trim()).map(|()| pinned(machine)).unwrap();
        assert_eq!((copies(machine, &mut x, &mut host[..MIB - 1])?, pinned(machine)), (2, 0));
        let trip = (copies(machine, &mut x, &mut host[..2 * MIB])?, pinned(machine));
        assert_eq!(trip, if_staged((4, 8 * MIB), (2, 0)));
        let trip = (copies(machine, &mut x, &mut host)?, pinned(machine));
        assert_eq!(trip, if_staged((16, 24 * MIB), (2, 0)));

        device.limit_copy_memory(4 * MIB);
        let trip = (copies(machine, &mut x, &mut host)?, pinned(machine));
        assert_eq!(trip, if_staged((16, 4 * MIB), (2, 0)));
        device.limit_copy_memory(4 * MIB - 1);
        assert_eq!((copies(machine, &mut x, &mut host)?, pinned(machine)), (2, 0));

        device.limit_copy_memory(usize::MAX);
        assert_eq!(copies(machine, &mut x, &mut host)?, if_staged(16, 2));
        assert_eq!(copies(machine, &mut x, &mut device.alloc_pinned(16 * MIB)?)?, 2);
        device.limit_copy_threads(1);
        assert_eq!((copies(machine, &mut x, &mut host)?, pinned(machine)), (2, 0));
        Ok(())
    });
}

#[test]
fn with_no_pinned_memory_the_plain_copy_serves() {
    run(machine(), |machine| {
        machine.fail("cuMemHostAlloc", CUDA_ERROR_OUT_OF_MEMORY).unwrap();
        assert_eq!(copies(machine, &mut buffer(16 * MIB)?, &mut vec![0; 16 * MIB])?, 2);
        Ok(())
    });
}

#[test]
fn a_failure_at_any_call_leaves_no_transfer_running() {
    let (source, zeros) = (pattern(2 * MIB), vec![0; 2 * MIB]);
    run(machine(), |machine| {
        let (mut x, mut host) = (buffer(2 * MIB)?, zeros.clone());
        let device = Device::open(0)?;
        device.limit_copy_threads(2);
        for (is_upload, pins_anew) in [(true, true), (true, false), (false, false)] {
            let mut reported = 0;
            for nth in 1.. {
                let before = machine.calls().len();
                machine.fail_call(nth, CUDA_ERROR_UNKNOWN).unwrap();
                let outcome =
                    if is_upload { x.copy_from_host(&source) } else { x.copy_to_host(&mut host) };
                let is_last = machine.stop_failing();
                assert!(
                    machine.unawaited().iter().all(|call| !call.name().starts_with("cuMemcpy"))
                );
                // The janitor's thread makes calls too, so the failed one may be at any place.
                let vital = ["cuMemcpy", "cuEventRecord", "cuStreamSynchronize"];
                let failed = machine.calls().drain(before..).find(|call| {
                    !call.succeeded() && vital.iter().any(|name| call.name().starts_with(name))
                });
                match outcome {
                    Err(error) => {
                        assert_placed(&error);
                        reported += 1;
                    }
                    Ok(()) if failed.is_some() => panic!("{failed:?} was not reported"),
                    Ok(()) if is_upload => {}
                    Ok(()) => {
                        assert!(host == source, "after failing call {nth}");
                        host.copy_from_slice(&zeros);
                    }
                }
                if pins_anew && !is_last {
                    device.limit_copy_memory(0);
                    device.limit_copy_memory(usize::MAX);
                }
                if is_last {
                    break;
                }
            }
            assert!(reported > 1, "{reported}");
        }
        Ok(())
    });
}

/// In a process whose threads would need more stack than there are addresses.
#[test]
#[cfg(target_os = "linux")]
fn with_no_threads_copies_and_futures_work_and_a_callback_is_refused() {
    const STACK: &str = "1152921504606846976";
    if crate::rig::ran_again_with("with_no_threads", "RUST_MIN_STACK", STACK) {
        return;
    }
    run(machine(), |machine| {
        let mut x = buffer(16 * MIB)?;
        assert_eq!(copies(machine, &mut x, &mut vec![0; 2 * MIB])?, if_staged(4, 2));
        x.zero()?;
        crate::either::rig::block_on(x.stream().record()?)?;
        let refusal = x.stream().when_done(|_| unreachable!()).unwrap_err();
        assert!(refusal.to_string().contains("cannot start the thread"), "{refusal}");
        Ok(())
    });
}
