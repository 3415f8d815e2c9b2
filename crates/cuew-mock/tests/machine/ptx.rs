//! Kernels that run from their own PTX, which was written by hand.

use std::panic;

use cuew::__kernels::{Aligned, annotated, image, kernel, not_built};
use cuew::*;
use cuew_gpu::bytemuck::Pod;
use cuew_gpu::{Buffer, Device, ErrorKind, Grid, Module, Result, Stream};
use cuew_image::{Carrier, Linked};
use cuew_mock::{Check, Gpu, Launch, Machine, Ptr};

use crate::rig::assert_says;

const PTX: &str = include_str!("kernels.ptx");

fn open() -> Result<(Stream, Module)> {
    let device = Device::open(0)?;
    // SAFETY: it is text.
    Ok((device.stream()?, unsafe { device.load_bytes(PTX.as_bytes()) }?))
}

fn launch<T: Pod>(
    module: &Module,
    name: &str,
    threads: u32,
    to: &mut Buffer<T>,
    from: &Buffer<T>,
) -> Result<()> {
    let (stream, grid) = (to.stream().clone(), Grid::new([1], [threads]).shared_memory(32));
    // SAFETY: every kernel takes two pointers, and the mock checks each access.
    unsafe { stream.launch(&module.function(name)?, grid, (to, from)) }
}

/// Four floats, of which the first `written` are 1.
fn partly(stream: &Stream, written: usize) -> Result<Buffer<f32>> {
    // SAFETY: the mock checks each use.
    let mut buffer = unsafe { stream.alloc_uninit(4) }?;
    buffer.slice_mut(..written)?.fill(1.0)?;
    Ok(buffer)
}

/// Runs a kernel on two such buffers, and downloads the first.
fn outcome(machine: Machine, name: &str, threads: u32, [to, from]: [usize; 2]) -> Result<Vec<f32>> {
    let _machine = machine.install().unwrap();
    let (stream, module) = open()?;
    let (mut to, from) = (partly(&stream, to)?, partly(&stream, from)?);
    launch(&module, name, threads, &mut to, &from)?;
    to.to_vec()
}

#[test]
fn a_kernel_runs_unless_a_closure_takes_its_place() -> Result<()> {
    assert_eq!(outcome(Machine::default(), "accumulate", 3, [4, 4])?, [2.0, 2.0, 2.0, 1.0]);
    let closure = |_: &Launch, to: Ptr<f32>, _: Ptr<f32>| to.write(&[5.0; 4]);
    let machine = Machine::default().kernel("accumulate", closure).kernel("absent", closure);
    assert_eq!(outcome(machine.clone(), "accumulate", 3, [0, 0])?, [5.0; 4]);
    assert_eq!(
        outcome(machine.clone(), "absent", 1, [0, 0]).unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert_eq!(outcome(machine.closures_only(), "absent", 1, [0, 0])?, [5.0; 4]);
    Ok(())
}

#[test]
fn a_fault_names_the_thread_the_bytes_and_the_line() {
    let overrun = outcome(Machine::default(), "accumulate", 5, [4, 4]);
    assert_eq!(overrun.as_ref().unwrap_err().code(), Some(CUDA_ERROR_ILLEGAL_ADDRESS));
    assert_says(
        overrun,
        "`accumulate`…thread 4 reads the 16 bytes from…16..20 (kernels/demo.cu:11)",
    );
    assert_says(outcome(Machine::default(), "contend", 9, [4, 4]), "thread 8 writes…shared");
}

#[test]
fn an_excuse_holds_for_its_kernel_and_its_check_alone() {
    let contend =
        |name, check| outcome(Machine::default().excuse(name, check), "contend", 8, [4, 4]);
    contend("contend", Check::Races).unwrap();
    assert_says(contend("shift", Check::Races), "demo.cu:21…demo.cu:21");
    assert_says(contend("contend", Check::Unwritten), "demo.cu:21…demo.cu:21");
}

#[test]
fn an_endless_kernel_ends_at_its_budget() {
    assert_says(
        outcome(Machine::default().budget(1000), "endless", 1, [4, 4]),
        "`Machine::budget`",
    );
}

#[test]
fn a_kernel_that_cannot_run_is_refused_at_its_launch_by_its_instruction() {
    assert_says(outcome(Machine::default(), "exotic", 1, [4, 4]), "cuLaunchKernel…`exotic`…wgmma");
}

#[test]
fn an_unwritten_value_is_reported_at_the_host_unless_it_may_be_padding() -> Result<()> {
    let run = |name, threads, written| outcome(Machine::default(), name, threads, written);
    assert_says(
        run("accumulate", 4, [4, 3]),
        "gives the host bytes 12..16…thread 3…demo.cu:13…demo.cu:12",
    );
    assert_says(run("shift", 4, [4, 0]), "gives the host bytes 0..16");
    assert!(run("shift", 4, [4, 3])?[3].is_nan());
    assert!(run("accumulate", 2, [2, 2])?[3].is_nan());
    outcome(Machine::default().excuse("accumulate", Check::Unwritten), "accumulate", 4, [4, 3])
        .map(drop)
}

#[test]
fn what_is_unwritten_follows_copies_until_a_fill_or_a_closure_writes_it() -> Result<()> {
    let closure = |_: &Launch, to: Ptr<f32>, _: Ptr<f32>| to.set(3, 0.0);
    let _machine = Machine::default().kernel("shift", closure).install().unwrap();
    let (stream, module) = open()?;
    let (mut sums, from) = (partly(&stream, 4)?, partly(&stream, 3)?);
    let copy_of = |source: &Buffer<f32>| -> Result<_> {
        let mut copy = partly(&stream, 4)?;
        copy.copy_from_device(source).map(|()| copy)
    };
    launch(&module, "accumulate", 4, &mut sums, &copy_of(&from)?)?;
    assert_eq!(sums.slice(..3)?.to_vec()?, [2.0; 3]);
    let (mut filled, mut set) = (copy_of(&sums)?, copy_of(&sums)?);
    filled.slice_mut(3..)?.fill(0.0)?;
    launch(&module, "shift", 1, &mut set, &from)?;
    assert_eq!([filled.to_vec()?, set.to_vec()?], [[2.0, 2.0, 2.0, 0.0]; 2]);
    assert_says(copy_of(&sums)?.to_vec(), "gives the host bytes 12..16…`accumulate`");
    Ok(())
}

#[test]
fn variables_have_their_values_or_the_tests_and_printf_is_kept() -> Result<()> {
    for (machine, expected) in [
        (Machine::default(), [7, 8, 0]),
        (Machine::default().global("table", &[1, 2, 3]), [1, 2, 3]),
    ] {
        let machine = machine.install().unwrap();
        let (stream, module) = open()?;
        let (table, mut unused) = (module.global::<i32>(&stream, "table")?, stream.upload(&[0])?);
        launch(&module, "tell", 2, &mut unused, &table)?;
        assert_eq!(table.to_vec()?, expected);
        assert_eq!(machine.printed(), format!("{}\n", expected[0]).repeat(2));
    }
    Ok(())
}

#[test]
fn a_kernels_own_parameters_and_limits_hold() -> Result<()> {
    let _machine = Machine::default().install().unwrap();
    let (stream, module) = open()?;
    let limited = module.function("limited")?;
    // SAFETY: it touches no argument.
    let launch = |grid| unsafe { stream.launch(&limited, grid, (0_u64, 0_u64)) };
    launch(Grid::new([1], [64]).shared_memory(47 << 10))?;
    assert_says(launch(Grid::new([1], [65])), "the limit is 64");
    assert_says(launch(Grid::new([1], [1]).shared_memory(48 << 10)), "limit is 48128");
    // SAFETY: `cuew-gpu` refuses it.
    let narrow = unsafe { stream.launch(&limited, Grid::new([1], [1]), (0_u64, 0_u32)) };
    assert_says(narrow, "`limited`");
    Ok(())
}

#[test]
fn a_shape_that_is_not_the_one_a_kernel_demands_is_refused_at_the_launch() -> Result<()> {
    let _machine = Machine::default().install().unwrap();
    let (stream, module) = open()?;
    let kernel = module.function("demanding")?;
    // SAFETY: it touches no argument.
    let launch = |grid| unsafe { stream.launch(&kernel, grid, (0_u64, 0_u64)) };
    for (grid, code, words) in [
        (Grid::new([4], [16]), CUDA_ERROR_INVALID_VALUE, "demands [32, 1, 1]"),
        (Grid::new([4], [32]).cluster([4]), CUDA_ERROR_INVALID_CLUSTER_SIZE, "demands [2, 1, 1]"),
        (Grid::new([3], [32]), CUDA_ERROR_INVALID_CLUSTER_SIZE, "must divide"),
    ] {
        let refused = launch(grid);
        assert_eq!(refused.as_ref().unwrap_err().code(), Some(code));
        assert_says(refused, words);
    }
    launch(Grid::new([4], [32]))?;
    launch(Grid::new([4], [32]).cluster([2]))?;
    stream.synchronize()
}

#[test]
fn kernels_on_two_streams_race_only_where_they_touch_the_same_bytes() -> Result<()> {
    let _machine = Machine::default().install().unwrap();
    let (first, module) = open()?;
    let (second, x, y) = (first.device().stream()?, partly(&first, 4)?, partly(&first, 4)?);
    let kernel = module.function("accumulate")?;
    let both = |offset: u64| {
        first.synchronize()?;
        for (stream, to) in [(&first, x.as_raw()), (&second, x.as_raw() + offset)] {
            // SAFETY: the mock checks each access. With bare addresses, `cuew-gpu` orders nothing.
            unsafe { stream.launch(&kernel, Grid::new([1], [2]), (to, y.as_raw())) }?;
        }
        second.synchronize()
    };
    both(8)?;
    assert_says(both(4), "bytes 4..8…neither waits");
    Ok(())
}

#[test]
fn broken_ptx_is_refused_with_its_line_and_leaks_nothing() -> Result<()> {
    let _machine = Machine::default().install().unwrap();
    for (right, wrong, line) in [
        ("ld.global.f32 y, [b];", "ld.global.f32 y, [b;", 22),
        (".entry shift(", ".entry (", 29),
        ("add.f32 x, x, y;", "plus.f32 x, x, y;", 23),
        ("add.f32 x, x, y;", "add.f32 x, x, z;", 23),
        ("add.f32 x, x, y;", "plus.f32 x, x, y; // Generated by NVIDIA", 23),
    ] {
        // SAFETY: it is text.
        let loaded = unsafe { Device::open(0)?.load_bytes(PTX.replace(right, wrong).as_bytes()) };
        assert_eq!(loaded.as_ref().unwrap_err().code(), Some(CUDA_ERROR_INVALID_PTX));
        assert_says(loaded, &format!("line {line} of the PTX"));
    }
    Ok(())
}

#[test]
fn a_cubin_runs_from_the_ptx_beside_it_and_with_none_the_error_says_so() -> Result<()> {
    let _machine = Machine::default().install().unwrap();
    let built = |mark| {
        // A header that states no sections.
        let mut cubin = [0; 64];
        cubin[..6].copy_from_slice(b"\x7fELF\x02\x01");
        cubin[8] = mark;
        let bytes = Box::leak(Box::new(Aligned(cubin)));
        kernel("k", vec![image(ImageKind::Cubin, "sm_90", (12, 0), None, false, bytes)].leak())
    };
    let stream = Device::open(0)?.stream()?;
    let (device, mut x) = (stream.device(), partly(&stream, 4)?);
    let module = device.load(&annotated(built(1), PTX.as_bytes()))?;
    launch(&module, "accumulate", 4, &mut x, &partly(&stream, 4)?)?;
    assert_eq!(x.to_vec()?, [2.0; 4]);
    assert_says(device.load(&built(2))?.function("accumulate"), "runs no machine code");
    assert_says(
        device.load(&not_built("k", "no nvcc"))?.function("accumulate"),
        "no nvcc, install",
    );
    Ok(())
}

#[test]
fn a_fault_that_no_call_has_told_of_fails_the_test() {
    let test = || -> Result<()> {
        let _machine = Machine::default().install().unwrap();
        let (stream, module) = open()?;
        launch(&module, "accumulate", 5, &mut partly(&stream, 4)?, &partly(&stream, 4)?)
    };
    let verdict = panic::catch_unwind(test).map_err(|it| *it.downcast::<String>().unwrap());
    assert_says(verdict, "has not looked at…kernels/demo.cu:11");
}

#[test]
fn of_ptx_that_carries_images_the_mock_runs_the_one_with_lines() -> Result<()> {
    let code = |target: &str| Linked {
        target: target.parse().unwrap(),
        toolkit: Version::new(12, 0),
        ptx: target.starts_with("compute").then_some(Version::new(8, 0)),
    };
    let empty = ".version 8.0\n.target sm_80\n";
    let mut carrier = Carrier::default();
    carrier.add_image(&code("sm_90"), b"no machine code");
    carrier.add_image(&code("compute_90"), empty.as_bytes());
    carrier.add_lines(&code("compute_90"), PTX.as_bytes());
    let text = carrier.finish(&code("compute_80"), empty);
    let gpus = [Gpu::default(), Gpu::default().capability(Version::new(7, 5))];
    let _machine = Machine::default().gpus(gpus).install().unwrap();
    // SAFETY: the mock reads no machine code.
    let load = |device: &Device| unsafe { device.load_bytes(text.as_bytes()) };

    let stream = Device::open(0)?.stream()?;
    let mut x = partly(&stream, 4)?;
    launch(&load(stream.device())?, "accumulate", 4, &mut x, &partly(&stream, 4)?)?;
    assert_eq!(x.to_vec()?, [2.0; 4]);
    assert_says(load(&Device::open(1)?), "capability 7.5…compute_80: needs a later GPU");
    Ok(())
}
