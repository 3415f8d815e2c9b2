//! What the manual's two subscribers get, on a mock machine.

use std::fs::{self, File};
use std::ptr::null_mut;

use cuew::*;
use cuew_mock::{Gpu, Machine};
use serde_json::Value;
use tracing::Level;
use tracing::subscriber::with_default;
use tracing_subscriber::prelude::*;

/// On driver 12.2, `cuCtxCreate` takes a fallback.
fn make_calls() {
    let machine = Machine::default().driver(Version::new(12, 2)).gpus([Gpu::default().memory(100)]);
    let _machine = machine.no_cublas().install().unwrap();
    let (mut context, mut address) = (null_mut(), 0);
    // SAFETY: each place outlives its call.
    unsafe {
        cuInit(0).result().unwrap();
        cuCtxCreate(&mut context, null_mut(), 0, 0).result().unwrap();
        assert_eq!(cuMemAlloc(&mut address, 4096), CUDA_ERROR_OUT_OF_MEMORY);
        cuMemAlloc(&mut address, 64).result().unwrap();
        cuMemsetD8(address, 7, 64).result().unwrap();
        assert_eq!(cuStreamQuery(null_mut()), CUDA_ERROR_NOT_READY);
        assert_eq!(cuew_cublas::cublasGetCudartVersion(), 0);
        cuew_cublas::cublasCreate(&mut null_mut()).result().unwrap_err();
        cuMemFree(address).result().unwrap();
        cuCtxDestroy(context).result().unwrap();
    }
}

#[test]
fn a_log_of_warnings_has_the_failed_calls_only() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = tracing_subscriber::fmt().with_max_level(Level::WARN).without_time().with_ansi(false);
    with_default(log.with_writer(File::create(&file).unwrap()).finish(), make_calls);
    let log = fs::read_to_string(&file).unwrap();
    let [driver, cublas] = Vec::from_iter(log.lines())[..] else { panic!("{log}") };
    assert!(driver.starts_with(" WARN cuew: cuMemAlloc_v2(dptr: 0x"), "{driver}");
    assert!(driver.ends_with(", bytesize: 4096) = CUDA_ERROR_OUT_OF_MEMORY"), "{driver}");
    assert!(cublas.ends_with(") = CUBLAS_STATUS_NOT_INITIALIZED"), "{cublas}");
}

#[test]
fn a_timeline_has_each_call_with_its_arguments_result_and_fallback() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (layer, guard) =
        tracing_chrome::ChromeLayerBuilder::new().file(&file).include_args(true).build();
    with_default(tracing_subscriber::registry().with(layer), make_calls);
    drop(guard);

    let events: Vec<Value> = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let ends = Vec::from_iter(events.iter().filter(|event| event["ph"] == "E"));
    let text = |value: &Value| value.as_str().unwrap_or("-").trim_matches('"').to_owned();
    let line = |end: &&Value| {
        [&end["cat"], &end["name"], &end["args"]["returned"], &end["args"]["fallback"]]
            .map(text)
            .join(" ")
    };
    let expected = [
        "cuew::driver cuInit CUDA_SUCCESS -",
        "cuew::driver cuCtxCreate CUDA_SUCCESS cuCtxCreate_v2",
        "cuew::driver cuMemAlloc_v2 CUDA_ERROR_OUT_OF_MEMORY -",
        "cuew::driver cuMemAlloc_v2 CUDA_SUCCESS -",
        "cuew::driver cuMemsetD8_v2 CUDA_SUCCESS -",
        "cuew::driver cuStreamQuery CUDA_ERROR_NOT_READY -",
        "cuew::cublas cublasGetCudartVersion 0 -",
        "cuew::cublas cublasCreate_v2 CUBLAS_STATUS_NOT_INITIALIZED -",
        "cuew::driver cuMemFree_v2 CUDA_SUCCESS -",
        "cuew::driver cuCtxDestroy_v2 CUDA_SUCCESS -",
    ];
    assert_eq!(Vec::from_iter(ends.iter().map(line)), expected);
    assert_eq!(["uc", "N"].map(|name| text(&ends[4]["args"][name])), ["7", "64"]);
}
