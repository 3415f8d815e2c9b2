//! `--api nvrtc`.

use std::process::Command;

use crate::support::bindings::{Bindings, PINNED};
use crate::support::command::{Outcome, cuew_gen, shown};
use crate::support::files::{Scratch, real_headers};
use crate::support::rust::{OutsideCrate, run_with_hdr};

fn generate(part: &str) -> String {
    let printed = cuew_gen(part).args(["--api", "nvrtc"]).arg(real_headers("pinned")).succeeds();
    assert_eq!(printed.stderr, "");
    printed.stdout
}

#[test]
fn an_outside_crate_calls_the_nvrtc_that_cuew_loads() {
    let bindings =
        Bindings { hdr: generate("hdr"), implementation: generate("impl"), ..PINNED.clone() };
    let main = r#"fn main() {
        let (mut major, mut minor) = (0, 0);
        unsafe {
            cuew::NvrtcLoader::new().path(std::env::var_os("CUEW_DRIVER_PATH").unwrap()).load().unwrap();
            cuda::nvrtcVersion(&mut major, &mut minor).result().unwrap();
            print!("{}.{} {:?}", major, minor, cuda::nvrtcGetPCHHeapSize(&mut 0));
        }
    }"#;
    let dir = Scratch::new();
    let library = fake_driver::NVRTC_12_9.install_as(dir.path("libnvrtc.so.12"));
    let user = OutsideCrate { name: "user-nvrtc", edition: "2018", bindings: &bindings, main };
    assert_eq!(user.run(&library), "12.9 NVRTC_ERROR_INTERNAL_ERROR");
}

#[test]
fn a_c_compiler_agrees_on_its_struct_and_constants() {
    let dir = Scratch::new();
    let source = "#include <nvrtc.h>\n#include <stddef.h>\n#include <stdio.h>\n\
        int main(void) { printf(\"%zu %zu %d %d\", sizeof(nvrtcBundledHeadersInfo), \
        offsetof(nvrtcBundledHeadersInfo, numFiles), NVRTC_ERROR_BUSY, NVRTC_INSTALL_HEADERS_NO_WAIT); }";
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Wextra", "-Werror", "-I"]).arg(real_headers("pinned"));
    cc.arg(dir.write("main.c", source)).arg("-o").arg(dir.path("main")).succeeds();
    let main = "use cuda::*; fn main() { print!(\"{} {} {} {}\", size_of::<nvrtcBundledHeadersInfo>(), \
        std::mem::offset_of!(nvrtcBundledHeadersInfo, numFiles), NVRTC_ERROR_BUSY.0, NVRTC_INSTALL_HEADERS_NO_WAIT) }";
    assert_eq!(
        run_with_hdr(&generate("hdr"), main),
        Command::new(dir.path("main")).succeeds().stdout
    );
}

#[test]
fn a_missing_or_foreign_header_is_named() {
    let dir = Scratch::small_headers("");
    cuew_gen("hdr --api nvrtc").arg(&dir.root).fails_saying(&["no nvrtc.h", shown(&dir.root)]);
    let header = dir.write("nvrtc.h", "int other(void);");
    cuew_gen("hdr --api nvrtc").arg(&dir.root).fails_saying(&[shown(&header), "nvrtcResult"]);
}
