//! What only the mock can show: the calls that are made, two GPUs, and machines that lack something.

use cudarc::driver::*;
use cuew_mock::{Gpu, Machine};

use crate::rig::*;

#[test]
fn equal_small_uploads_that_a_kernel_only_reads_are_uploaded_once() {
    on(Machine::default(), |machine| {
        let rig = Rig::new(0)?;
        let sum = rig.stream.alloc_zeros::<u32>(2)?;
        let step = |_| rig.add(&sum, &rig.stream.clone_htod(&[1, 2])?);
        step(0)?;
        let before = machine.calls().len();
        (0..5).try_for_each(step)?;
        let mut calls = Vec::from_iter(machine.calls()[before..].iter().map(|call| call.name()));
        calls.retain(|name| !matches!(*name, "cuCtxGetCurrent" | "cuStreamIsCapturing"));
        assert_eq!(calls, ["cuLaunchKernel"; 5]);
        assert_eq!(rig.read(&sum)?, [6, 12]);
        Ok(())
    });
}

#[test]
fn small_uploads_that_need_their_own_memory_seldom_make_the_host_wait() {
    on(Machine::default(), |machine| {
        let rig = Rig::new(0)?;
        let count = |name| machine.calls().iter().filter(|call| call.name() == name).count();
        let sum = rig.stream.alloc_zeros::<u32>(1)?;
        for token in 0..=16_u32 {
            let token = rig.stream.clone_htod(&[token])?;
            drop(token.device_ptr(&rig.stream));
            rig.add(&sum, &token)?;
        }
        assert_eq!(count("cuStreamWaitEvent"), 2);

        // The same size is shared again once kernels only read it.
        let copies = count("cuMemcpyHtoDAsync");
        (0..100).try_for_each(|_| rig.add(&sum, &rig.stream.clone_htod(&[1])?))?;
        assert_eq!(count("cuMemcpyHtoDAsync") - copies, 15 + 1);
        assert_eq!(rig.read(&sum)?, [16 * 17 / 2 + 100]);
        Ok(())
    });
}

#[test]
fn a_copy_between_two_gpus_is_in_order_with_the_work_of_both() {
    on(Machine::default().gpus([Gpu::default(), Gpu::default()]), |_| {
        let (first, second) = (Rig::new(0)?, Rig::new(1)?);
        let x = first.stream.clone_htod(&[1_u32, 2])?;
        first.add(&x, &x)?;
        let y = second.stream.clone_dtod(&x)?;
        first.add(&x, &x)?;
        second.add(&y, &second.stream.clone_htod(&[10, 10])?)?;
        assert_eq!((first.read(&x)?, second.read(&y)?, y.ordinal()), (vec![4, 8], vec![12, 14], 1));
        assert_eq!(CudaContext::new(2).unwrap_err().0, sys::CUDA_ERROR_INVALID_DEVICE);
        Ok(())
    });
}

#[test]
fn with_no_driver_the_error_says_why_on_any_thread() {
    on(Machine::default().no_driver(), |_| {
        let error = on_another_thread(|| Ok(CudaContext::new(0).unwrap_err()))?;
        assert_eq!(CudaContext::device_count(), Err(error));
        let text = on_another_thread(|| Ok(error.to_string()))?;
        assert!(
            text.starts_with("DriverError(CUDA_ERROR_NO_DEVICE): ") && text.contains("driver"),
            "{text}"
        );
        Ok(())
    });
}

#[test]
fn a_missing_library_is_an_error_that_names_it() {
    on(Machine::default().no_nvrtc().no_cublas().no_cublaslt().no_curand(), |_| {
        let stream = || CudaContext::new(0).unwrap().per_thread_stream();
        for (error, name) in [
            (cudarc::nvrtc::compile_ptx("").unwrap_err().to_string(), "NVRTC"),
            (cudarc::cublas::CudaBlas::new(stream()).unwrap_err().to_string(), "cuBLAS"),
            (cudarc::cublaslt::CudaBlasLT::new(stream()).unwrap_err().to_string(), "cuBLASLt"),
            (cudarc::curand::CudaRng::new(0, stream()).unwrap_err().to_string(), "cuRAND"),
            (cudarc::cudnn::Cudnn::new(stream()).unwrap_err().to_string(), "cuDNN"),
            (cudarc::nccl::Id::new().unwrap_err().to_string(), "NCCL"),
        ] {
            assert!(error.contains(&format!("no usable {name}")), "{error}");
        }
        Ok(())
    });
}

#[test]
fn a_failure_that_device_ptr_cannot_return_comes_from_the_next_call() {
    on(Machine::default(), |machine| {
        let Rig { stream, .. } = &Rig::new(0)?;
        let x = stream.clone_htod(&[1_u32])?;
        machine.fail("cuMemAllocAsync", sys::CUDA_ERROR_OUT_OF_MEMORY)?;
        assert_eq!(stream.clone_dtoh(&x), Err(DriverError(sys::CUDA_ERROR_OUT_OF_MEMORY)));
        assert_eq!(x.device_ptr(stream).0, 0);
        machine.stop_failing();
        assert_eq!(stream.synchronize(), Err(DriverError(sys::CUDA_ERROR_OUT_OF_MEMORY)));
        assert_eq!(stream.clone_dtoh(&x)?, [1]);
        Ok(())
    });
}
