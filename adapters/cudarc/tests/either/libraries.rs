//! NVRTC, cuBLAS, cuBLASLt, cuRAND, cuDNN and NCCL.

use cudarc::cublas::sys::cublasOperation_t;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig, StridedBatchedConfig};
use cudarc::cublaslt::{Activation, CudaBlasLT, Matmul, MatmulConfig};
use cudarc::cudnn::{self, ConvForward, Cudnn};
use cudarc::curand::CudaRng;
use cudarc::driver::{DeviceRepr, PushKernelArg, ValidAsZeroBits};
use cudarc::nccl::{Comm, Id, ReduceOp};
use cudarc::nvrtc::{CompileError, CompileOptions, compile_ptx, compile_ptx_with_opts};
use half::{bf16, f16};

use crate::rig::*;

on_either!(
    products_of_each_type,
    a_product_with_a_bias_and_an_activation,
    a_seed_gives_its_numbers_again
);

fn products_of_each_type() -> Outcome {
    fn check<T>(rig: &Rig, from: fn(f32) -> T) -> Outcome
    where
        T: DeviceRepr + ValidAsZeroBits + Copy + PartialEq + std::fmt::Debug,
        CudaBlas: Gemm<T>,
    {
        let (stream, blas) = (&rig.stream, CudaBlas::new(rig.context.new_stream()?)?);
        let a = stream.clone_htod(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0].map(from))?;
        let (b, mut c) = (stream.clone_htod(&[1.0, 10.0].map(from))?, stream.alloc_zeros::<T>(4)?);
        let (transa, transb) = (cublasOperation_t::CUBLAS_OP_T, cublasOperation_t::CUBLAS_OP_N);
        let (alpha, beta) = (from(1.0), from(2.0));
        let gemm =
            GemmConfig { transa, transb, m: 2, n: 1, k: 2, alpha, lda: 2, ldb: 2, beta, ldc: 2 };
        let batch =
            StridedBatchedConfig { gemm, batch_size: 2, stride_a: 4, stride_b: 0, stride_c: 2 };
        // SAFETY: the matrices lie within the slices.
        unsafe {
            blas.gemm(gemm, &a, &b, &mut c)?;
            blas.gemm_strided_batched(batch, &a, &b, &mut c)?;
        }
        assert_eq!(stream.clone_dtoh(&c)?, [63.0, 129.0, 65.0, 87.0].map(from));
        Ok(())
    }
    let rig = &Rig::new(0)?;
    check(rig, f32::from).and(check(rig, f64::from))?;
    check(rig, f16::from_f32).and(check(rig, bf16::from_f32))
}

fn a_product_with_a_bias_and_an_activation() -> Outcome {
    let Rig { stream, .. } = &Rig::new(0)?;
    let all = stream.clone_htod(&[0.0_f32, 1.0, 2.0, 3.0, 4.0, 1.0, 10.0, 0.0, 100.0, -100.0])?;
    let mut c = stream.alloc_zeros::<f32>(2)?;
    #[rustfmt::skip]
    let config = MatmulConfig {
        transa: true, transb: false, transc: false, m: 2, n: 1, k: 2, alpha: 1.0, lda: 2, ldb: 2, beta: 0.0, ldc: 2,
        stride_a: None, stride_b: None, stride_c: None, stride_bias: None, batch_size: None,
    };
    let ([a, b, bias], blas) =
        ([1, 5, 8].map(|at| all.slice(at..)), CudaBlasLT::new(stream.clone())?);
    // SAFETY: the matrices lie within the views.
    unsafe { blas.matmul(config, &a, &b, &mut c, Some(&bias), Some(&Activation::Relu)) }?;
    assert_eq!(stream.clone_dtoh(&c)?, [121.0, 0.0]);
    Ok(())
}

fn a_seed_gives_its_numbers_again() -> Outcome {
    let Rig { stream, .. } = &Rig::new(0)?;
    let numbers = |seed| -> Outcome<_> {
        let (generator, mut x) =
            (CudaRng::new(seed, stream.clone())?, stream.alloc_zeros::<f32>(2000)?);
        generator.fill_with_uniform(&mut x.slice_mut(..1000))?;
        generator.fill_with_normal(&mut x.slice_mut(1000..), 10.0, 1.0)?;
        Ok(stream.clone_dtoh(&x)?)
    };
    let first = numbers(1)?;
    assert!(first == numbers(1)? && first != numbers(2)?);
    let means = Vec::from_iter(first.chunks(1000).map(|half| half.iter().sum::<f32>() / 1000.0));
    assert!((means[0] - 0.5).abs() < 0.05 && (means[1] - 10.0).abs() < 0.2, "{means:?}");
    Ok(())
}

#[test]
#[ignore = "needs a GPU and NVRTC"]
fn source_is_compiled_with_its_options_on_a_gpu() -> Outcome {
    let _turn = take_the_gpu();
    let rig = Rig::new(0)?;
    let source = r#"extern "C" __global__ void k(unsigned *x) { *x = VALUE; }"#;
    let Err(CompileError::CompileError { log, .. }) = compile_ptx(source) else { panic!() };
    assert!(log.to_str()?.contains("VALUE"));
    let options =
        CompileOptions { options: vec!["-DVALUE=7".into()], ftz: Some(true), ..Default::default() };
    let ptx = compile_ptx_with_opts(source, options)?;
    assert!(ptx.to_src().contains(".entry k"));
    let (kernel, x) =
        (rig.context.load_module(ptx)?.load_function("k")?, rig.stream.clone_htod(&[0])?);
    // SAFETY: the argument is the kernel's.
    unsafe { rig.stream.launch_builder(&kernel).arg(&x).launch(threads(1)) }?;
    assert_eq!(rig.read(&x)?, [7]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU and cuDNN"]
fn a_convolution_on_a_gpu() -> Outcome {
    let _turn = take_the_gpu();
    use cudnn::sys::{CUDNN_CROSS_CORRELATION, CUDNN_TENSOR_NCHW};
    let Rig { stream, .. } = &Rig::new(0)?;
    let cudnn = Cudnn::new(stream.clone())?;
    let forward = ConvForward {
        conv: &cudnn.create_conv2d::<f32>([0, 0], [1, 1], [1, 1], CUDNN_CROSS_CORRELATION)?,
        x: &cudnn.create_4d_tensor_ex::<f32>([1, 1, 1, 3], [5, 5, 5, 2])?,
        w: &cudnn.create_4d_filter(CUDNN_TENSOR_NCHW, [1, 1, 1, 2])?,
        y: &cudnn.create_4d_tensor::<f32>(CUDNN_TENSOR_NCHW, [1, 1, 1, 2])?,
    };
    let (x, w) = (stream.clone_htod(&[1.0, 0.0, 2.0, 0.0, 3.0])?, stream.clone_htod(&[1.0, 10.0])?);
    let (mut y, algorithm) = (stream.clone_htod(&[100.0, 200.0])?, forward.pick_algorithm()?);
    let mut workspace = stream.alloc_zeros::<u8>(forward.get_workspace_size(algorithm)?)?;
    // SAFETY: the tensors lie within the slices.
    unsafe { forward.launch(algorithm, Some(&mut workspace), (1.0, 1.0), &x, &w, &mut y) }?;
    assert_eq!(stream.clone_dtoh(&y)?, [121.0, 232.0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU and NCCL"]
fn collectives_of_one_rank_on_a_gpu() -> Outcome {
    let _turn = take_the_gpu();
    let rig @ Rig { stream, .. } = &Rig::new(0)?;
    let comm =
        Comm::from_rank(rig.context.new_stream()?, 0, 1, Id::uninit(*Id::new()?.internal()))?;
    let (x, mut y) = (stream.clone_htod(&[1_u32, 2])?, stream.alloc_zeros::<u32>(10)?);
    comm.all_reduce(&x, &mut y, &ReduceOp::Sum)?;
    comm.all_gather(&x, &mut y.slice_mut(2..))?;
    comm.broadcast(Some(&x), &mut y.slice_mut(4..), 0)?;
    comm.reduce(&x, Some(&mut y.slice_mut(6..)), &ReduceOp::Max, 0)?;
    comm.reduce_scatter(&x, &mut y.slice_mut(8..), &ReduceOp::Min)?;
    assert!(
        comm.all_gather(&x, &mut y.slice_mut(9..)).unwrap_err().to_string().contains("needs 2")
    );
    assert_eq!(rig.read(&y)?, [1, 2].repeat(5));
    Ok(())
}
