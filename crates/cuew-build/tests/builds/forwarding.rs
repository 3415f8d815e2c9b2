//! A static library's calls of the driver and of other libraries, with the machine's C++ compiler and fakes.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::project::Project;
use crate::script::{Files, assert_has, sh, tool_variable};

/// As a header of CUDA 12 declares them: one name is a macro, and one now means a later export.
const CALLS: &str = r#"
#define cuMemAlloc cuMemAlloc_v2
extern "C" {
int cuInit(unsigned), cuMemAlloc(void *, unsigned long), cuMemAdvise(long, long, int, int), cuProfilerStart();

int init() { return cuInit(0); }
int advise() { return cuMemAdvise(1, 2, 3, 4); }
int allocate() { return cuMemAlloc(0, 8); }
int never_called() { return cuProfilerStart(); }
}
"#;

const DECLARATIONS: &str = r#"
mod calls { cuew::include_kernels!("kernels"); }
unsafe extern "C" { pub safe fn init() -> i32; pub safe fn advise() -> i32; pub safe fn allocate() -> i32; }
"#;

const BUILD: &str = r#"Build::cpp().file("calls.cpp")"#;

fn project(build: &str, main: &str) -> Project {
    let project = Project::new(build);
    project.write("calls.cpp", CALLS);
    project.write("src/main.rs", &format!("{DECLARATIONS} fn main() {{ {main} }}"));
    project
}

fn symbols(file: &Path, options: &[&str]) -> String {
    String::from_utf8(Command::new("nm").args(options).arg(file).output().unwrap().stdout).unwrap()
}

#[test]
fn calls_fail_with_no_driver_and_reach_the_export_that_the_header_meant() {
    // gcc's link-time optimiser would bring the old names back.
    let mut project = project(
        &format!(r#"{BUILD}.flag("-flto")"#),
        r#"println!("{} {}", init(), allocate());
        if let Ok(driver) = cuew::cuew_init() {
            use std::ffi::*;
            extern "C" {
                fn dlopen(path: *const c_char, flags: i32) -> usize;
                fn dlsym(library: usize, name: *const c_char) -> extern "C" fn() -> *const c_char;
            }
            let path = CString::new(driver.path().to_str().unwrap()).unwrap();
            let last_call = unsafe { dlsym(dlopen(path.as_ptr(), 1), c"fake_last_call".as_ptr()) };
            println!("{} {:?}", advise(), unsafe { CStr::from_ptr(last_call()) });
        }"#,
    );
    let dir = project.home.join("driver");
    project.set("CUEW_DRIVER_PATH", &dir).run().prints("303 303\n");
    fake_driver::CUDA_13_5.install(dir);
    // This driver lacks `cuMemAlloc_v2`.
    project.run().prints("0 36\n0 \"cuMemAdvise 1 2 3 4\"");

    // These are what `cuew needs` reads.
    let program = String::from_utf8_lossy(&fs::read(project.program()).unwrap()).into_owned();
    assert_has(&program, &["needs/1 call cuMemAlloc_v2 driver", "needs/1 call cuMemAdvise driver"]);
    assert!(!program.contains("call cuProfilerStart"));
    assert!(!symbols(&project.program(), &[]).contains(" cuInit\n"));
}

#[test]
fn a_shared_library_exports_nothing_and_its_other_code_links_the_real_library() {
    let mut project = project(BUILD, "");
    project.manifest("lib.crate-type = ['cdylib']");
    fs::remove_file(project.dir.join("src/main.rs")).unwrap();
    let both = r#"
        #[link(name = "real")] unsafe extern "C" { safe fn cuInit(flags: u32) -> i32; }
        #[no_mangle] pub extern "C" fn both() -> i32 { 1000 * init() + cuInit(0) }"#;
    project.write("src/lib.rs", &format!("{DECLARATIONS}{both}"));
    project.write("real.c", "int cuInit(unsigned flags) { return 7; }");
    project.write("host.c", "int both(void); int main(void) { return both() != 303007; }");
    let (dir, program) = (project.dir.clone(), project.program());
    sh(&format!("cd {dir:?}; cc -shared -o libreal.so real.c"));
    project.set("LIBRARY_PATH", &dir).cargo(&["build"]).unwrap();

    let library =
        program.with_file_name(format!("lib{}.so", program.file_name().unwrap().display()));
    let exports = symbols(&library, &["--dynamic", "--defined-only", "--just-symbols"]);
    assert_eq!(exports, "both\n");
    sh(&format!(
        "cd {dir:?}; export LD_LIBRARY_PATH=.; cc -o host host.c {library:?} -L. -lreal; CUEW_DRIVER_PATH=/absent ./host"
    ));
}

#[test]
fn what_a_crate_lacks_for_its_librarys_calls_is_named() {
    let project = project(BUILD, "init();");
    project.write("src/main.rs", r#"extern "C" { fn init(); } fn main() { unsafe { init() } }"#);
    assert_has(
        &project.cargo(&["build"]).unwrap_err(),
        &["cuInit__needs_include_kernels_of_kernels"],
    );

    project.write("src/main.rs", &format!("{DECLARATIONS} fn main() {{}}"));
    project.write(
        "calls.cpp",
        r#"extern "C" int cublasDestroy_v2(void *), cuFileGetStatsL1(void *);
           int f() { return cublasDestroy_v2(0) + cuFileGetStatsL1(0); }"#,
    );
    let parts = [
        "`kernels` calls cublasDestroy_v2: add cuew-cublas to [dependencies]",
        "cuew leaves that call to the linker; call `cuew_cufile::cuFileGetStatsL1` from Rust",
    ];
    assert_has(&project.cargo(&["build"]).unwrap_err(), &parts);
}

#[test]
fn a_function_of_the_librarys_own_keeps_its_name_and_so_do_all_without_forwarding() {
    let project = project(&format!(r#"{BUILD}.file("own.cpp")"#), r#"print!("{}", init());"#);
    project.write("own.cpp", r#"extern "C" int cuInit(unsigned) { return 5; }"#);
    assert_eq!(project.run().printed, "5");

    project.script(&format!("{BUILD}.forward_calls(false)"));
    let own = r#"#[no_mangle] extern "C" fn cuInit(_: u32) -> i32 { 6 }"#;
    project.write(
        "src/main.rs",
        &format!(r#"{DECLARATIONS} {own} fn main() {{ print!("{{}}", init()) }}"#),
    );
    assert_eq!(project.run().printed, "6");
}

#[test]
#[ignore = "needs clang, and another target in CUEW_TEST_TARGET with its linker and runner"]
fn calls_are_forwarded_on_another_platform() {
    let target = tool_variable("CUEW_TEST_TARGET").display().to_string();
    let mut project = project(BUILD, r#"print!("{} {}", init(), advise());"#);
    project.set("CXX", "clang++").set("CXXSTDLIB", "").set("CUEW_DRIVER_PATH", "/absent");
    let outcome = project.cargo(&["run", "--target", &target]).unwrap_or_else(|it| panic!("{it}"));
    assert_eq!(outcome.printed, "303 303");
}
