//! The device's properties on CUDA 12. The real runtime gives none with no GPU, so a stand-in that is
//! compiled from its real header does.

use std::fs;
use std::path::Path;

use cuew_cudart::*;

use crate::installed::{compile, compiler_headers, in_virtualenv, scratch, wheels_of};

/// A function that gives each of `fields` bytes of its own.
fn filler(name: &str, fields: &[&str]) -> String {
    let fill = |(byte, field)| format!("memset(&it->{field}, {byte}, sizeof it->{field});\n");
    let body = String::from_iter((1..).zip(fields).map(fill));
    let includes = "#include <string.h>\n#include <driver_types.h>";
    format!("{includes}\nint {name}(struct cudaDeviceProp *it) {{\n{body}return 0;\n}}\n")
}

const CHOOSER: &str = "
int cudaRuntimeGetVersion(int *version) { *version = 12090; return 0; }
int cudaChooseDevice(int *device, const struct cudaDeviceProp *it) {
    *device = it->multiProcessorCount * 1000 + it->clusterLaunch * 10 + it->clockRate;
    return 0;
}";

fn properties_in(headers: &Path) -> String {
    let text = fs::read_to_string(headers.join("driver_types.h")).unwrap();
    let (_, rest) = text.split_once("struct __device_builtin__ cudaDeviceProp").unwrap();
    rest.split_once("};").unwrap().0.to_owned()
}

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn every_property_arrives_in_its_field() {
    in_virtualenv("cuda-11", || {
        let old = wheels_of("cuda-12").join("cuda_runtime/include");
        let new = wheels_of("cuda-13").join("cu13/include");
        let (ours, theirs) = (format!("{:#?}", cudaDeviceProp::default()), properties_in(&old));
        let fields = ours.lines().filter_map(|line| line.strip_prefix("    ")?.split_once(": "));
        let is_shared =
            |name: &&str| [';', '['].iter().any(|end| theirs.contains(&format!(" {name}{end}")));
        let fields = fields.map(|(name, _)| name).filter(|name| !name.starts_with([' ', '_']));
        let fields = Vec::from_iter(fields.filter(|name| *name != "reserved").filter(is_shared));
        assert!(fields.len() > 80, "{fields:?}");

        let dir = scratch();
        let file = dir.path().join("libcudart.so.12");
        let stand_in = filler("cudaGetDeviceProperties_v2", &fields) + CHOOSER;
        let expected = filler("expected", &fields);
        compile(
            &file,
            &[(&stand_in, &[old, compiler_headers()]), (&expected, &[new, compiler_headers()])],
        );

        let (mut got, mut wanted) = (cudaDeviceProp::default(), cudaDeviceProp::default());
        got.hostNumaMultinodeIpcSupported = 77;
        let (mut like, mut chosen) = (cudaDeviceProp::default(), 0);
        (like.multiProcessorCount, like.clusterLaunch) = (132, 1);
        // SAFETY: the stand-in's functions have these prototypes.
        unsafe {
            loader().path(&file).load().unwrap();
            cudaGetDeviceProperties(&mut got, 0).result().unwrap();
            cudaChooseDevice(&mut chosen, &like).result().unwrap();
            let library = libloading::Library::new(&file).unwrap();
            library.get::<unsafe extern "C" fn(*mut cudaDeviceProp) -> i32>("expected").unwrap()(
                &mut wanted,
            );
        }
        assert_eq!(format!("{got:#?}"), format!("{wanted:#?}"));
        assert_eq!(chosen, 132_010);
    });
}
