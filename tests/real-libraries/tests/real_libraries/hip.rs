//! AMD's libraries, with no GPU.

use cuew::library::Api;
use cuew_hip::*;

use crate::exports::export_table;
use crate::installed::{folder, run_with};

#[path = "../../../../libraries/cuew-hip/examples/compile.rs"]
#[expect(dead_code, reason = "only its function is called")]
mod example;

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn rocm_path_leads_to_hip_which_sees_no_gpu() {
    run_with("ROCM_PATH", &folder("hip-6"), || {
        let library = init().unwrap();
        assert_eq!(library.origin().to_string(), "ROCM_PATH");
        assert!(library.has_export("hipGetDeviceProperties"), "the older form is gone");
        let row = Hip::functions().iter().find(|row| row.name() == "hipGetDeviceProperties");
        assert_eq!(row.unwrap().export(), "hipGetDevicePropertiesR0600");
        // SAFETY: it takes no pointer.
        assert_eq!(unsafe { hipInit(0) }, hipErrorNoDevice);
    });
}

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn hiprtc_compiles_a_kernel() {
    const AMDGPU: [u8; 2] = 224_u16.to_le_bytes();
    run_with("CONDA_PREFIX", &folder("hip-6"), || {
        let code = example::compile(&"gfx90a:xnack-".parse().unwrap()).unwrap();
        assert_eq!((&code[..4], &code[18..20]), (&b"\x7fELF"[..], &AMDGPU[..]));
        assert!(code.windows(8).any(|it| it == b"twice.kd"));
    });
}

/// Debian's build needs a newer C library than Debian 12 has, so its files are only read.
#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn hip_7_exports_the_names() {
    let absent = |file: &str, rows: &'static [cuew::Function]| {
        let exports = export_table(&folder("hip-7/usr/lib/x86_64-linux-gnu").join(file));
        let absent = rows.iter().map(|row| row.export()).filter(|it| !exports.contains(*it));
        Vec::from_iter(absent).join(" ")
    };
    assert_eq!(
        absent("libamdhip64.so.7", Hip::functions()),
        "hipExternalMemoryGetMappedMipmappedArray"
    );
    assert_eq!(absent("libhiprtc.so.7", hiprtc::Hiprtc::functions()), "");
}
