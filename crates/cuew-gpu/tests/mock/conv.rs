//! Convolutions where cuDNN is absent, declines or fails, and what a run asks of it.

use cuew_cudnn::*;
use cuew_gpu::ErrorKind::*;
use cuew_gpu::conv::Convolution;
use cuew_gpu::{Device, Result, Stream};
use cuew_mock::Machine;
use fastrand::Rng;

use crate::either::conv::case::{Case, check};
use crate::rig::{assert_clean, assert_fails, count_calls, count_unreleased, machine, run};

/// The one output of a filter that is as long as the signal.
fn dot(
    stream: &Stream,
    allow: fn(Convolution<[usize; 3]>) -> Convolution<[usize; 3]>,
    x: &[f32],
) -> Result<f32> {
    let (shape, mut y) = ([1, 1, x.len()], stream.alloc_zeroed(1)?);
    let (x, ones) = (stream.upload(x)?, stream.upload(&vec![1.0; x.len()])?);
    allow(Convolution::new(shape, shape)).forward(stream, &x, &ones, &mut y)?;
    Ok(y.to_vec()?[0])
}

fn sum(gpu: usize) -> Result<()> {
    assert_eq!(dot(&Device::open(gpu)?.stream()?, |it| it, &[1.0, 2.0, 3.0])?, 6.0);
    Ok(())
}

#[test]
fn with_no_cudnn_a_pass_says_what_to_install() {
    run(machine().no_cudnn(), |_| {
        assert_fails(sum(0), Unavailable, "pip install nvidia-cudnn");
        Ok(())
    });
}

#[test]
fn a_less_exact_engine_is_taken_only_if_it_is_asked_for() {
    run(machine(), |_| {
        // TF32 loses the 1 of 2049, and a sum in `f32` the half.
        let (stream, x) = (Device::open(0)?.stream()?, [2049.0, 16_777_216.0, 0.5, -16_777_216.0]);
        assert_eq!(dot(&stream, |it| it, &x)?, 2049.5);
        assert_eq!(dot(&stream, |it| it.tf32(true), &x)?, 2048.5);
        assert_eq!(dot(&stream, |it| it.nondeterministic(true), &x)?, 2048.0);
        assert_eq!(dot(&stream, |it| it.winograd_and_fft(true), &x)?, 2048.0);

        // For this pass, one engine of Winograd's does not say that it is one.
        let (x, ones, mut sum) =
            (stream.upload(&x)?, stream.upload(&[1.0; 4])?, stream.alloc_zeroed(1)?);
        Convolution::new([1, 1, 4], [1, 1, 1]).weight_gradient(&stream, &ones, &x, &mut sum)?;
        assert_eq!(sum.to_vec()?, [2049.5]);
        Ok(())
    });
}

#[test]
fn a_known_shape_on_the_same_buffers_is_one_call_of_cudnn() {
    run(machine(), |machine| {
        let (stream, convolution) =
            (Device::open(0)?.stream()?, Convolution::new([1, 1, 1], [1, 1, 1]));
        let (x, mut y) = (stream.upload(&[2.0f32])?, stream.alloc_zeroed(1)?);
        // A capture reuses the workspace, as a stream does on a GPU.
        stream.capture(|| {
            convolution.forward(&stream, &x, &x, &mut y)?;
            let before = machine.calls().len();
            convolution.forward(&stream, &x, &x, &mut y)?;
            let names = machine.calls().into_iter().skip(before).map(|it| it.name());
            assert_eq!(
                Vec::from_iter(names.filter(|it| it.starts_with("cudnn"))),
                ["cudnnBackendExecute"]
            );
            Ok(())
        })?;
        Ok(())
    });
}

#[test]
fn a_plan_that_is_no_longer_used_is_dropped() {
    run(machine(), |machine| {
        let stream = Device::open(0)?.stream()?;
        let (x, mut none) = (stream.upload(&[1.0f32])?, stream.alloc_zeroed(0)?);
        dot(&stream, |it| it, &[1.0])?;
        assert!(count_unreleased(machine, &["cudnnBackendCreateDescriptor"]) > 0);
        for len in 1..2100 {
            Convolution::new([0, 1, len], [1, 1, 1]).forward(
                &stream,
                x.slice(..0)?,
                &x,
                &mut none,
            )?;
        }
        assert_eq!(count_unreleased(machine, &["cudnnBackendCreateDescriptor"]), 0);
        Ok(())
    });
}

#[test]
fn a_tensor_of_another_device_is_refused() {
    run(machine(), |_| {
        let (stream, other) = (Device::open(0)?.stream()?, Device::open(1)?.stream()?);
        let (x, w, mut y) =
            (stream.upload(&[1.0f32])?, other.upload(&[1.0])?, stream.alloc_zeroed(1)?);
        let outcome = Convolution::new([1, 1, 1], [1, 1, 1]).forward(&stream, &x, &w, &mut y);
        assert_fails(outcome, WrongOwner, "`weights` belongs to another device");
        Ok(())
    });
}

#[test]
fn the_fallback_gives_exact_sums() {
    run(Machine::default(), |machine| {
        let mut rng = Rng::with_seed(5);
        check(&Device::open(0)?.stream()?, (0..12).map(|_| Case::beyond_cudnn(&mut rng, 150)))?;
        assert_eq!(count_calls(machine, "cudnnBackendExecute"), 0);
        Ok(())
    });
}

#[test]
fn whichever_call_cudnn_declines_the_result_is_right() {
    run(Machine::default(), |machine| {
        for name in ["cudnnBackendSetAttribute", "cudnnBackendFinalize", "cudnnBackendExecute"] {
            let launches = count_calls(machine, "cuLaunchKernel");
            machine.fail(name, CUDNN_STATUS_NOT_SUPPORTED_SHAPE).unwrap();
            sum(0)?;
            machine.stop_failing();
            assert_eq!(count_calls(machine, "cuLaunchKernel"), launches + 1, "{name}");
        }
        Ok(())
    });
}

#[test]
fn each_call_of_cudnn_fails_in_turn() {
    run(machine(), |machine| {
        let mut reported = 0;
        for nth in 1.. {
            machine.fail_call(nth, CUDNN_STATUS_ALLOC_FAILED).unwrap();
            let result = sum(nth % 2);
            if machine.stop_failing() {
                break;
            }
            assert_clean(machine, &format!("after failing call {nth}"));
            if result.is_err() {
                assert_fails(result, OutOfMemory, "cudnn");
                reported += 1;
            }
        }
        assert!(reported > 50, "only {reported} failures were reported");
        Ok(())
    });
}
