//! Building each file for the targets that it compiles for.

use std::fs;

use cuew_build::{Build, ErrorKind, Output};

use crate::script::*;

const FROM_80: &str = "__global__ void wait() { asm volatile(\"cp.async.wait_all;\"); }\n";
const ONLY_90A: &str = "__global__ void fence() { asm volatile(\"wgmma.fence.sync.aligned;\"); }\n";

/// Its nvcc notes each compilation in the file `calls`, and fails in some other way while `killed` exists.
fn skipping(root: &std::path::Path) -> Build {
    let script = format!(
        "case \"$*\" in *' -o '*) echo >>{calls:?}\n\
         case \"$*\" in *sm_75*) [ ! -e {killed:?} ] || {{ echo Killed; exit 137; }};; esac;; esac\n\
         exec {nvcc:?} \"$@\"",
        calls = root.join("calls"),
        killed = root.join("killed"),
        nvcc = toolkit().join("bin/nvcc"),
    );
    let mut build = Build::cuda();
    build.compiler(root.write_tool("bin/nvcc", &script)).dir("k").skip_failing_arches(true);
    build.arches([75, 90]).cargo_metadata(false).clone()
}

#[test]
#[ignore = "needs nvcc"]
fn each_file_gets_the_targets_that_it_compiles_for_and_no_refusal_is_awaited_twice() {
    with_wheels().run(|root| {
        root.write("k/ampere.cu", FROM_80);
        root.write("k/hopper.cu", ONLY_90A);
        root.write("k/plain.cu", &kernel(1));
        let expected = [
            "ampere: sm_90 compute_90",
            "hopper: sm_90a",
            "plain: sm_75 sm_90 compute_75 compute_90",
        ];
        let build = skipping(root);
        let library = build.clone().output(Output::StaticLibrary).exclude("plain.cu").clone();
        let both = || {
            assert_eq!(images(&build.compile("images").unwrap()), expected);
            let archive = fs::read(library.compile("library").unwrap().library.unwrap()).unwrap();
            let linked = cuew_image::linked(&archive).into_iter();
            let mut targets = Vec::from_iter(linked.flatten().map(|it| it.target.to_string()));
            targets.sort();
            assert_eq!(targets, ["compute_90", "sm_90", "sm_90a"]);
        };
        both();
        fs::remove_file(root.join("calls")).unwrap();
        both();
        assert!(!root.join("calls").exists());
    });
}

#[test]
#[ignore = "needs nvcc"]
fn a_mended_header_brings_a_target_back_and_no_other_failure_takes_one_away() {
    with_wheels().run(|root| {
        root.write(
            "k/k.cu",
            &format!("#if __CUDA_ARCH__ == 750\n#include \"old.h\"\n#endif\n{}", kernel(1)),
        );
        root.write("k/old.h", "int wrong = nonesuch;\n");
        let build = skipping(root).output(Output::Ptx).clone();
        assert_eq!(images(&build.compile("k").unwrap()), ["k: compute_90"]);

        root.write("k/old.h", "");
        root.write("killed", "");
        assert_fails(
            build.clone().output(Output::Images).compile("k"),
            ErrorKind::Compile,
            &["Killed"],
        );
        fs::remove_file(root.join("killed")).unwrap();
        assert_eq!(images(&build.compile("k").unwrap()), ["k: compute_75 compute_90"]);

        root.write("k/k.cu", "int wrong = nonesuch;\n");
        assert_fails(build.compile("k"), ErrorKind::Compile, &["k/k.cu", "nonesuch"]);
    });
}
