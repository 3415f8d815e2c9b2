//! The `cuew-bench` command: measures cuew beside cudarc and the raw driver, in one run.

mod calls;
mod chart;
mod compiling;
mod generator;
mod hand_over;
mod kernels;
mod layer;
mod libraries;
mod loading;
mod mock;
mod process;
mod programs;
mod report;
mod sampling;
mod tenfold;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use cuew_toolchain::Environment;
use cuew_toolchain::cuda::Toolkits;
use report::Report;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: cuew-bench [PART]
  build      build time, program size and the generator; needs cargo and the checkout
  chart      draws the first table of docs/performance.md; needs the checkout
  collectives  an all-reduce through cuew-gpu; needs NCCL and a GPU
  compile    run-time compilation with a warm cache; needs NVRTC, and uses a GPU if there is one
  conv       convolutions through cuew-gpu; needs cuDNN and a GPU
  copies     copies between the host and the device through cuew-gpu; needs a GPU
  cublas     calls of cuBLAS; needs it and a GPU
  driver     calls and loading; needs only a CUDA driver
  framework  what a framework does for each operation, and work between streams; needs a GPU
  gpu        launches and allocations through cuew-gpu; needs a GPU and a build that had nvcc
  hand-over  checks that buffers pass between cuew-gpu and cudarc; needs a GPU
  kernels    compiling kernels through cuew-build; needs cargo, the checkout and nvcc
  launchers  what launchers add to that; needs the same
  libraries  the functions and the build time of each further library, or of those that you name; needs cargo and the checkout
  matmul     matrix products through cuew-gpu; needs cuBLASLt and a GPU
  mock       the start of a test on cuew-mock, and its copies; needs cargo and the checkout
  model      a token of examples/gpt; needs cuBLASLt, a GPU and a build that had nvcc
  signals    random numbers and Fourier transforms through cuew-gpu; needs cuRAND, cuFFT and a GPU
With no argument: build, then driver if there is one. It fails if a target is missed.";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let mut report = Report::default();
    let outcome = match *args.iter().map(String::as_str).collect::<Vec<_>>() {
        [] => all(&mut report),
        ["build"] => build(&mut report),
        ["chart"] => chart::draw(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")),
        ["collectives"] => layer::let_cudarc_find_nccl()
            .and_then(|()| gpu(layer::measure_collectives, &mut report)),
        ["compile"] => compiling::measure(&mut report),
        ["conv"] => gpu(layer::measure_convolutions, &mut report),
        ["copies"] => gpu(layer::measure_copies, &mut report),
        ["cublas"] => cublas(&mut report),
        ["driver"] => driver(&mut report),
        ["framework"] => gpu(layer::measure_framework, &mut report),
        ["gpu"] => gpu(layer::measure, &mut report),
        ["hand-over"] => hand_over::check(),
        ["kernels"] => kernels(&mut report),
        ["launchers"] => launchers(&mut report),
        ["libraries", ref names @ ..] => libraries(names, &mut report),
        ["matmul"] => with_cublaslt(layer::measure_products, &mut report),
        ["mock"] => mock(&mut report),
        ["model"] => with_cublaslt(layer::measure_model, &mut report),
        ["signals"] => gpu(layer::measure_signals, &mut report),
        [compiling::SAMPLE_COMMAND, source] => compiling::print_sample(source),
        [loading::SAMPLE_COMMAND, way] => loading::print_sample(way),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match outcome.and_then(|()| report.verdict()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn all(report: &mut Report) -> Result<()> {
    build(report)?;
    match cuew::cuew_init() {
        Ok(_) => driver(report)?,
        Err(why) => println!("\nCalls and loading were not measured: {why}"),
    }
    Ok(())
}

fn build(report: &mut Report) -> Result<()> {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cargo = process::run(process::cargo(benches).arg("--version"))?.output;
    report.table(&format!("{}; {}", cargo.trim(), processor()));
    programs::measure(benches, report)?;
    generator::measure(&benches.join(".."), report)
}

fn driver(report: &mut Report) -> Result<()> {
    let driver = cuew::cuew_init()?;
    let gpu = calls::open_gpu();
    report.table(&format!(
        "{}; CUDA {} from {}; {}",
        gpu.as_deref().unwrap_or("no usable GPU"),
        driver.version(),
        driver.path().display(),
        processor()
    ));
    calls::measure_driver(driver.path(), gpu.is_ok(), report)?;
    loading::measure(report)
}

fn cublas(report: &mut Report) -> Result<()> {
    let gpu = calls::open_gpu()?;
    let cublas = cuew_cublas::init()?;
    report.table(&format!("{gpu}; {cublas:?}; {}", processor()));
    calls::measure_cublas(cublas.path(), report)
}

fn gpu(
    measure: fn(&cuew_gpu::Device, &mut Report) -> Result<()>,
    report: &mut Report,
) -> Result<()> {
    let device = cuew_gpu::Device::open(0)?;
    let version = cuew::cuew_init()?.version();
    report.table(&format!("{}; CUDA {version}; {}", device.name()?, processor()));
    measure(&device, report)
}

fn kernels(report: &mut Report) -> Result<()> {
    // The build script makes the same search, so both sides get the same compiler.
    let toolkits = Toolkits::find(&Environment::current());
    let (_, nvcc) = toolkits.compiler()?;
    report.table(&format!("nvcc {}; {}", nvcc.version()?, processor()));
    kernels::measure(Path::new(env!("CARGO_MANIFEST_DIR")), nvcc.path(), report)
}

fn launchers(report: &mut Report) -> Result<()> {
    let version = Toolkits::find(&Environment::current()).compiler()?.1.version()?;
    report.table(&format!("nvcc {version}; {}", processor()));
    kernels::launchers::measure(Path::new(env!("CARGO_MANIFEST_DIR")), report)
}

fn libraries(names: &[&str], report: &mut Report) -> Result<()> {
    report.table(&processor());
    libraries::measure(Path::new(env!("CARGO_MANIFEST_DIR")), names, report)
}

fn with_cublaslt(
    measure: fn(&cuew_gpu::Device, &mut Report) -> Result<()>,
    report: &mut Report,
) -> Result<()> {
    let (device, library) = (cuew_gpu::Device::open(0)?, cuew_cublaslt::init()?);
    report.table(&format!("{}; {library:?}; {}", device.name()?, processor()));
    measure(&device, report)
}

fn mock(report: &mut Report) -> Result<()> {
    report.table(&processor());
    mock::measure(Path::new(env!("CARGO_MANIFEST_DIR")), report)
}

fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{}, {cores} cores", model.map_or(env::consts::ARCH, |(_, name)| name))
}
