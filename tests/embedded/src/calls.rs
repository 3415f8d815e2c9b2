//! Two static libraries whose host code calls the driver, cuBLAS and cuRAND through cuew.

use std::ptr::null_mut;

use cuew_curand::*;
use cuew_gpu::{Device, Result};
use fake_driver::Case;

mod products {
    cuew::include_kernels!("products");
}

mod numbers {
    cuew::include_kernels!("numbers");
}

unsafe extern "C" {
    safe fn major_version_of_cublas(major: &mut u32) -> i32;
    safe fn square_on_gpu(out: &mut [f32; 4]) -> i32;
    fn normal_on_host(out: *mut f32, count: usize, mean: f32, deviation: f32) -> i32;
    safe fn fill_through_driver(value: u32, out: &mut u32) -> i32;
}

#[test]
#[ignore = "needs cuBLAS and cuRAND, and no GPU"]
fn on_the_host_the_libraries_answer_cpp_as_they_answer_rust() {
    let mut major = 0;
    assert_eq!(major_version_of_cublas(&mut major), 0);
    assert_eq!(major, cuew_cublas::init().unwrap().version().major());

    let (mut theirs, mut ours, mut generator) = ([0.0; 64], [1.0; 64], null_mut());
    // SAFETY: each array has that many elements, and the generator is valid from its creation on.
    unsafe {
        assert_eq!(normal_on_host(theirs.as_mut_ptr(), 64, 100.0, 0.5), 0);
        curandCreateGeneratorHost(&mut generator, CURAND_RNG_PSEUDO_PHILOX4_32_10)
            .result()
            .unwrap();
        curandSetPseudoRandomGeneratorSeed(generator, 7).result().unwrap();
        curandGenerateNormal(generator, ours.as_mut_ptr(), 64, 100.0, 0.5).result().unwrap();
        curandDestroyGenerator(generator).result().unwrap();
    }
    assert_eq!(theirs, ours);
}

#[test]
fn on_the_host_an_absent_library_gives_its_own_failing_status() {
    let case = Case::new().path_variable("CUEW_CUBLAS_PATH", "absent");
    case.path_variable("CUEW_DRIVER_PATH", "absent").run(|_| {
        let status = major_version_of_cublas(&mut 0);
        assert_eq!(status, cuew_cublas::CUBLAS_STATUS_NOT_INITIALIZED.0 as i32);
        let status = square_on_gpu(&mut [0.0; 4]);
        assert_eq!(status, cuew::CUDA_ERROR_SHARED_OBJECT_INIT_FAILED.0 as i32);
    });
}

#[test]
fn on_the_host_the_mock_answers_calls_of_the_driver() {
    Case::new().run(|_| {
        let _machine = cuew_mock::Machine::default().install().unwrap();
        let (device, mut value) = (Device::open(0).unwrap(), 0);
        let _entered = device.enter().unwrap();
        assert_eq!((fill_through_driver(42, &mut value), value), (0, 42));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_cublas_and_the_runtime_work_together() -> Result<()> {
    let (mut square, mut value) = ([0.0; 4], 0);
    assert_eq!((square_on_gpu(&mut square), square), (0, [7.0, 10.0, 15.0, 22.0]));
    let device = Device::open(0)?;
    let _entered = device.enter()?;
    assert_eq!((fill_through_driver(42, &mut value), value), (0, 42));
    Ok(())
}
