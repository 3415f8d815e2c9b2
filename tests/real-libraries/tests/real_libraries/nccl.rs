//! What the crate writes by hand, against what a C compiler makes of the header.

use std::fmt::Debug;

use cuew_nccl::*;
use libloading::Library;

use crate::installed::{compile, compiler_headers, scratch, wheels_of};

const SOURCE: &str = "#include <nccl.h>
const ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
const ncclCollConfig_t collective = NCCL_COLLCONFIG_INITIALIZER;
const ncclEncryptionConfig_t encryption = NCCL_ENCRYPTION_CONFIG_INITIALIZER;
const ncclSimInfo_t simulation = NCCL_SIM_INFO_INITIALIZER;
";

#[track_caller]
fn assert_has<T: Debug>(library: &Library, name: &str, ours: T) {
    // SAFETY: each of those constants has the type of ours.
    let theirs = unsafe { library.get::<*const T>(name).unwrap().read() };
    assert_eq!(format!("{ours:#?}"), format!("{theirs:#?}"));
}

#[test]
#[ignore = "needs the vendors' libraries: run scripts/test-matrix"]
fn the_initialisers_are_the_headers() {
    let dir = scratch();
    let file = dir.path().join("constants.so");
    compile(&file, &[(SOURCE, &[wheels_of("cuda-13").join("nccl/include"), compiler_headers()])]);
    // SAFETY: it has no code.
    let library = unsafe { Library::new(&file) }.unwrap();
    assert_has(&library, "config", NCCL_CONFIG_INITIALIZER);
    assert_has(&library, "collective", NCCL_COLLCONFIG_INITIALIZER);
    assert_has(&library, "encryption", NCCL_ENCRYPTION_CONFIG_INITIALIZER);
    assert_has(&library, "simulation", NCCL_SIM_INFO_INITIALIZER);
}
