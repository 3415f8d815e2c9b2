//! The doctor inside a program, on mock machines.
#![cfg(target_pointer_width = "64")]

use cuew::Version;
use cuew_doctor::Doctor;
use cuew_mock::{Gpu, Launch, Machine, Ptr};

fn working() -> Machine {
    let increment = |_: &Launch, out: Ptr<u32>, n: u32| out.set(0, n + 1);
    Machine::default().gpus([Gpu::default().name("Model 1")]).kernel("increment", increment)
}

#[test]
fn a_working_machine_is_reported_in_plain_text_and_the_context_stays() {
    let _machine = working().driver(Version::new(12, 4)).install().unwrap();
    let device = cuew_gpu::Device::open(0).unwrap();
    let (_entered, mut current) = (device.enter().unwrap(), std::ptr::null_mut());
    let report = Doctor::new().examine();
    // SAFETY: `current` outlives the call.
    unsafe { cuew::cuCtxGetCurrent(&mut current) }.result().unwrap();
    assert!(report.is_usable() && current == device.as_raw(), "{report}");

    let text = report.to_string();
    assert!(text.starts_with("Driver   CUDA 12.4 at cuew-mock\nGPUs     0: Model 1,"), "{text}");
    assert!(!text.contains('\x1b') && format!("{report:#}").contains('\x1b'));
    assert_eq!(serde_json::to_value(&report).unwrap()["gpus"][0]["ran_kernel"], true);
}

#[test]
fn each_problem_has_its_kind_and_cure() {
    for (machine, kind, cure) in [
        (working().gpus([]), "no-device", "nvidia-smi"),
        (
            working().driver(Version::new(12, 2)).nvrtc(Version::new(13, 0)),
            "toolkit-newer",
            "update",
        ),
        (working().kernel("increment", |_: &Launch, _: Ptr<u32>, _: u32| {}), "kernel-failed", ""),
        (working().no_driver(), "no-driver", ""),
    ] {
        let _machine = machine.install().unwrap();
        let report = Doctor::new().examine();
        let is_it = |it: &cuew_doctor::Problem| it.kind() == kind && it.cure().contains(cure);
        assert!(report.problems().iter().any(is_it), "no {kind} in {report}");
    }
}

#[test]
fn only_the_libraries_that_it_is_told_of_are_tried() {
    let _machine = working().install().unwrap();
    assert!(!Doctor::new().examine().to_string().contains("cuBLAS"));
    let report = Doctor::new().library::<cuew_cublas::Cublas>().examine();
    assert!(report.to_string().contains("cuBLAS"), "{report}");
}
