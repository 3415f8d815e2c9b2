//! Toolchains as Debian packs them. `scripts/test-matrix` lays them over `/usr`, in a mount
//! namespace of the tests' own.

use std::fs;
use std::path::Path;

use cuew_build::{Build, ErrorKind::*, Output, Version};

use crate::launchers::assert_launchers_are_the_committed;
use crate::pairs::{assert_arithmetic_holds_when_linked, assert_every_pair_builds, assert_links};
use crate::script::*;

fn one_target() -> Build {
    Build::cuda().dir("k").arches([80]).cargo_metadata(false).clone()
}

#[test]
#[ignore = "needs Debian's nvcc"]
fn nvcc_11_gives_the_same_launchers() {
    case().run(|_| assert_launchers_are_the_committed("80"));
}

#[test]
#[ignore = "needs Debian's nvcc"]
fn nvcc_11_builds_with_its_own_host_compiler_and_settings_in_pairs() {
    case().run(|root| {
        assert_every_pair_builds(root);
        assert_arithmetic_holds_when_linked(root);
    });
}

#[test]
#[ignore = "needs Debian's nvcc"]
fn nvcc_11_is_found_by_debians_root_and_its_cure_names_gcc_11() {
    case().variable("CUDA_PATH", "/usr/lib/cuda").run(|root| {
        assert_links(root);
        set("CXX", "g++-12");
        assert_eq!(one_target().compile("kernels").unwrap().toolkit, Some(Version::new(11, 8)));
        set("CUDAHOSTCXX", "g++-12");
        assert_fails(one_target().compile("kernels"), Toolchain, &["NVCC_CCBIN=g++-11,"]);
    });
}

#[test]
#[ignore = "needs ccache"]
fn ccache_stands_for_nvcc_or_launches_it() {
    case().path_variable("CCACHE_DIR", "ccache").run(|root| {
        sh("mkdir bin; ln -s /usr/bin/ccache bin/nvcc");
        set(
            "PATH",
            format!("{}:{}:/usr/bin", root.join("bin").display(), toolkit().join("bin").display()),
        );
        assert_links(root);
        for launcher in ["off", "ccache"] {
            set("CUEW_LAUNCHER", launcher);
            root.write("k/k.cu", &format!("#include \"v.h\"\n{KERNEL}"));
            for value in ["7001", "7002"] {
                root.write("k/v.h", &format!("#define VALUE {value}\n"));
                let mut build = one_target();
                assert_eq!(
                    build.compress(false).compile("kernels").unwrap().toolkit,
                    Some(Version::new(13, 0))
                );
                let library =
                    build.output(Output::StaticLibrary).compile("kernels").unwrap().library;
                assert_has(
                    &String::from_utf8_lossy(&fs::read(library.unwrap()).unwrap()),
                    &[value],
                );
            }
            set("CUDA_HOME", toolkit());
        }
    });
}

#[test]
#[ignore = "needs clang 22"]
fn clang_22_lists_the_headers_of_hip() {
    let printed = case().variable("HIPCXX", "clang++-22").run(|root| {
        root.write(
            "k.hip",
            "#include \"v.h\"\n__attribute__((device, used)) char note[] = NOTE;\n",
        );
        let mut build = Build::hip();
        build.file("k.hip").flags(["-nogpuinc", "-nogpulib", "--offload-arch=gfx1201"]);
        for (name, note) in [("a", "first"), ("b", "second")] {
            root.write("v.h", &format!("#define NOTE \"{note}\"\n"));
            let summary = build.compile(name).unwrap();
            assert_eq!(
                (summary.toolkit.unwrap().major(), images(&summary).concat()),
                (22, "k: gfx1201".into())
            );
            assert_has(&text(&summary), &[note]);
        }
        assert_eq!(build.compile("c").unwrap().cached, 1);
    });
    assert!(!printed.contains("cargo:warning"), "{printed}");
}

#[test]
#[ignore = "needs a recent glibc's headers"]
fn a_new_glibc_gets_its_cause_and_the_guides_toolkit_builds_on_it() {
    with_wheels().run(|root| {
        let include = tool_variable("CUEW_TEST_GLIBC").join("usr/include");
        set("CPLUS_INCLUDE_PATH", format!("{0}:{0}/x86_64-linux-gnu", include.display()));
        root.write("k/k.cu", &kernel(1));
        let error =
            assert_fails(one_target().compile("kernels"), Toolchain, &["rsqrt", "glibc 2.42"]);
        let cure = error.to_string().rsplit_once("as with ").unwrap().1.to_owned();
        assert_has(
            &fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/guide.md"))
                .unwrap(),
            &[&cure],
        );

        set("VIRTUAL_ENV", tool_variable("CUEW_TEST_GUIDES_VENV"));
        assert_links(root);
        assert_arithmetic_holds_when_linked(root);
    });
}

#[test]
#[ignore = "needs a cross-compiler"]
fn a_static_library_for_aarch64_gets_that_processors_runtime() {
    let printed = case().variable("TARGET", "aarch64-unknown-linux-gnu").run(|root| {
        link_toolkit(&root.join("kit"));
        set("CUDA_HOME", root.join("kit"));
        root.write("k/k.cu", &format!("{}int main() {{ k<<<1, 1>>>(0); }}\n", kernel(1)));
        let mut build = one_target();
        build.output(Output::StaticLibrary);
        assert_fails(build.compile("kernels"), Toolchain, &["cudart for aarch64", "another processor"]);

        let theirs = tool_variable("CUEW_TEST_ARM_CUDART").join("nvidia/cu13");
        sh(&format!("mkdir -p kit/targets/sbsa-linux; cd kit/targets/sbsa-linux; ln -s {theirs:?}/lib ../../include ."));
        build.cargo_metadata(true).compile("kernels").unwrap();
        sh("aarch64-linux-gnu-g++ out/kernels.cuew/libkernels.a kit/targets/sbsa-linux/lib/libcudart_static.a");
    });
    assert_has(&printed, &["targets/sbsa-linux/lib\ncargo:rustc-link-lib=static=cudart_static"]);
}

#[test]
#[ignore = "needs the right to mount"]
fn a_disk_that_fills_at_any_point_gives_an_error_or_the_whole_result() {
    with_wheels().run(|root| {
        let random = &mut fastrand::Rng::with_seed(1);
        let table: String = (0..4000).map(|_| format!("{},", random.u32(..))).collect();
        root.write("k/k.cu", &format!("__device__ unsigned table[] = {{{table}}};\n{}", kernel(1)));
        let bytes = |build: &Build| {
            let summary = build.compile("kernels").ok()?;
            Some(
                summary.kernels[0]
                    .images
                    .iter()
                    .map(|it| fs::read(&it.file).unwrap())
                    .collect::<Vec<_>>(),
            )
        };
        let whole = bytes(one_target().cache(false)).unwrap();

        fs::create_dir("small").unwrap();
        let fits = |pages: usize| {
            sh(&format!("rm -rf cache; mount -t tmpfs -o size={}k none small", 4 * pages));
            set("OUT_DIR", root.join("small"));
            let result = bytes(&one_target());
            sh("umount small");
            set("OUT_DIR", root.join("out"));
            assert!(result.as_ref().is_none_or(|it| *it == whole), "{pages} pages");
            assert!(bytes(&one_target()).unwrap() == whole, "after {pages} pages");
            result.is_some()
        };
        let enough = Vec::from_iter(1..1024).partition_point(|&pages| !fits(pages)) + 1;
        // Just short of it, the last files to be written are cut.
        assert!(enough < 1024 && (enough - 12..enough).step_by(2).all(|pages| !fits(pages)));
    });
}
