//! Calls that are made to fail, and the list of calls.

use cuew::nvrtc::NVRTC_ERROR_COMPILATION;
use cuew::*;
use cuew_gpu::{Device, ErrorKind, Program, Result};

use crate::rig::*;

fn count() -> CUresult {
    // SAFETY: the place outlives the call.
    unsafe { cuDeviceGetCount(&mut 0) }
}

#[test]
fn a_function_fails_by_any_of_its_names_until_that_is_withdrawn() -> Result<()> {
    let machine = install();
    let device = Device::open(0)?;
    for name in ["cuMemGetInfo", "cuMemGetInfo_v2", " cumemgetinfo\r\n"] {
        machine.fail(name, CUDA_ERROR_ECC_UNCORRECTABLE).unwrap();
        for _ in 0..2 {
            assert_eq!(
                device.free_memory().unwrap_err().code(),
                Some(CUDA_ERROR_ECC_UNCORRECTABLE)
            );
        }
        assert_says(device.free_memory(), "because the test said so");
        assert!(!machine.stop_failing());
        device.free_memory()?;
    }
    machine.fail("nvrtcCompileProgram", NVRTC_ERROR_COMPILATION).unwrap();
    assert_eq!(device.compile(&Program::new("")).unwrap_err().kind(), ErrorKind::Compile);
    drop(device);
    machine.check().unwrap();
    Ok(())
}

#[test]
fn the_nth_call_fails_once() -> Result<()> {
    let machine = install();
    Device::list()?;
    machine.fail_call(2, CUDA_ERROR_UNKNOWN).unwrap();
    assert_eq!([count(), count(), count()], [CUDA_SUCCESS, CUDA_ERROR_UNKNOWN, CUDA_SUCCESS]);
    assert!(!machine.stop_failing());
    machine.fail_call(2, CUDA_ERROR_UNKNOWN).unwrap();
    assert_eq!((count(), machine.stop_failing(), count()), (CUDA_SUCCESS, true, CUDA_SUCCESS));
    Ok(())
}

#[test]
fn a_failure_that_could_never_come_is_refused() {
    let machine = install();
    assert_says(machine.fail("cuMalloc", CUDA_ERROR_UNKNOWN), "\"cuMalloc\" is no function");
    assert_says(machine.fail("nvrtcVersion", CUDA_ERROR_UNKNOWN), "no function of the driver");
    assert_says(machine.fail("cuInit", CUDA_SUCCESS), "cannot fail with success");
    assert_says(machine.fail_call(0, CUDA_ERROR_UNKNOWN), "count from 1");
}

#[test]
fn calls_are_listed_with_their_arguments_and_results() {
    let machine = install();
    // SAFETY: the places outlive the calls.
    let _ = unsafe { [cuInit(0), cuDeviceGet(&mut 0, 3)] };
    let [first, second] = &machine.calls()[..] else { panic!("{:?}", machine.calls()) };
    assert_eq!((first.to_string(), first.succeeded()), ("cuInit(0) = CUDA_SUCCESS".into(), true));
    assert_eq!(
        (second.name(), second.arguments()[1], second.succeeded()),
        ("cuDeviceGet", 3, false)
    );
    assert!(second.to_string().ends_with(", 3) = CUDA_ERROR_INVALID_DEVICE"), "{second}");
}

#[test]
fn after_a_failed_wait_no_copy_touches_memory_that_was_only_borrowed() -> Result<()> {
    let machine = install();
    let stream = Device::open(0)?.stream()?;
    let (x, mut pinned) = (stream.upload(&[5_u32])?, stream.device().alloc_pinned(1)?);
    for wait in ["cuStreamSynchronize", "cuCtxSynchronize"] {
        machine.fail(wait, CUDA_ERROR_UNKNOWN).unwrap();
    }
    x.copy_to_host(&mut pinned).unwrap_err();
    pinned[0] = 6;
    assert_eq!((machine.misuses(), pinned[0]), (vec![], 6));
    Ok(())
}

#[test]
fn another_librarys_error_in_a_lent_stream_tells_of_a_fault_behind_it() -> Result<()> {
    let _machine = install();
    let stream = Device::open(0)?.stream()?;
    let fail = || stream.lend(|_| Ok(cuew_cublas::CUBLAS_STATUS_EXECUTION_FAILED.result()?));
    let error = fail().unwrap_err();
    assert_eq!((error.kind(), error.is_context_lost()), (ErrorKind::Library, false));
    assert_eq!(error.location().file(), file!());

    touch(&stream, "write", 8, [0, 1, 1])?;
    assert!(stream.synchronize().is_err());
    let error = fail().unwrap_err();
    assert_eq!((error.kind(), error.is_context_lost()), (ErrorKind::Library, true));
    assert_says(Err::<(), _>(error), "CUBLAS_STATUS_EXECUTION_FAILED…CUDA_ERROR_ILLEGAL_ADDRESS");
    Ok(())
}
