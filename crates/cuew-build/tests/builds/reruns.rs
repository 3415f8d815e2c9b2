//! Through cargo, with the stand-in nvcc: what would change the kernels runs the script, and other changes do not.

use std::env;

use crate::project::{Outcome, Project};
use crate::script::{Files, assert_has};
use crate::stand_in::NVCC;

/// Its home has the toolkits `kit-1` and `kit-2`, each with a `kit.h` that names it, and `old/1` and `old/2`.
/// All of those are from long ago.
fn furnished(settings: &str, source: &str) -> Project {
    let mut project =
        Project::new(&format!("Build::cuda().arches([80]).output(Output::Ptx){settings}"));
    for number in [1, 2] {
        project.write_tool(&format!("../kit-{number}/bin/nvcc"), NVCC);
        project.write(&format!("../kit-{number}/include/kit.h"), &format!("kit {number}\n"));
        project.write(&format!("../old/{number}"), &format!("old {number}\n"));
    }
    project.write("kernels/k.cu", source);
    project.sh("find ../kit-* ../old -exec touch -d 2001-01-01 {} +");
    project.set("CUDA_HOME", project.home.join("kit-1"));
    project
}

impl Project {
    /// In the package's root. It waits for the next tick of the file system's clock first.
    #[track_caller]
    fn sh(&self, script: &str) {
        let status = self.command("sh").args(["-ec", &format!("sleep 0.01; {script}")]).status();
        assert!(status.unwrap().success(), "{script}");
    }

    #[track_caller]
    fn after(&self, script: &str) -> Outcome {
        self.sh(script);
        self.run()
    }

    /// Leaves the choice of nvcc to `PATH`, which starts with these directories of the home.
    fn search(&mut self, dirs: &[&str]) -> &mut Self {
        let dirs =
            String::from_iter(dirs.iter().map(|it| format!("{}/{it}:", self.home.display())));
        self.set("CUDA_HOME", "").set("PATH", dirs + &env::var("PATH").unwrap())
    }
}

#[test]
fn a_header_appears_in_the_root_and_hides_another() {
    let project = furnished(r#".dir("kernels").includes([".", "inc"])"#, "#include <v.h>\n");
    project.after("mkdir inc; echo usual >inc/v.h; : >inc/unread.h").prints("usual");
    project.after("echo >notes.txt; echo >src/unused.rs; echo edit >inc/unread.h").did_nothing();
    project.after("cp -p ../old/1 v.h").prints("old 1");
    project.after("echo edit >inc/v.h").did_nothing();
    project.after("mv ../old/2 v.h").prints("old 2");
    project.after("rm v.h").prints("edit");
    project.after("echo >other.h").did_nothing();
}

#[test]
fn an_older_header_is_moved_over_one_above_the_root() {
    let project = furnished(r#".dir("kernels")"#, "#include \"../../above.h\"\n");
    project.after("mkdir ../cache; cp -p ../old/1 ../above.h").prints("old 1");
    project.run().did_nothing();
    project.after("mv ../old/2 ../above.h").prints("old 2");
}

#[test]
fn an_older_toolkit_is_moved_into_the_place_of_another() {
    let mut project = furnished(r#".dir("kernels")"#, "#include <kit.h>\n");
    project.set("CUDA_HOME", project.home.join("opt/nvidia/cuda"));
    project.after("mkdir -p ../opt/nvidia; mv ../kit-1 ../opt/nvidia/cuda").prints("kit 1");
    project.run().did_nothing();
    project.after("rm -r ../opt/nvidia/cuda; mv ../kit-2 ../opt/nvidia/cuda").prints("kit 2");
}

#[test]
fn a_toolkit_beside_the_package_gives_way_to_its_neighbour() {
    let project = furnished(r#".dir("kernels")"#, "#include <kit.h>\n");
    project.run().prints("kit 1");
    project
        .after("echo >../log; echo // >>../kit-2/include/kit.h; touch ../kit-2/new")
        .did_nothing();
    project.sh("find ../kit-2 -exec touch -d 2001-01-01 {} +");
    project.after("mv ../kit-1 ../kit-0; mv ../kit-2 ../kit-1").prints("kit 2");
    project.run().did_nothing();
    project.after("rm -r ../kit-1; mv ../kit-0 ../kit-1").prints("kit 1");
}

#[test]
fn a_library_in_the_root_is_unpacked_anew_or_changes_places_with_another() {
    let project = furnished(r#".dir("kernels").include("library/include")"#, "#include <kit.h>\n");
    let unpack = |kit| format!("rm -rf library; mkdir library; tar cC ../{kit} . | tar xC library");
    project.after(&unpack("kit-1")).prints("kit 1");
    project.run().did_nothing();
    project.after(&unpack("kit-2")).prints("kit 2");

    project.after("rm -r library; cp -r ../kit-1 library; cp -r ../kit-2 spare").prints("kit 1");
    project.run().did_nothing();
    project.after("mv library aside; mv spare library; mv aside spare").prints("kit 2");

    // The same in the root of a workspace.
    project.write("kernels/k.cu", "#include \"../../vendored/include/kit.h\"\n");
    project.after(": >../Cargo.toml; cp -a ../kit-1 ../vendored").prints("kit 1");
    project.after("rm -r ../vendored; cp -a ../kit-2 ../vendored").prints("kit 2");
}

#[test]
fn a_header_that_is_overwritten_under_its_old_date_counts_once_the_script_runs() {
    let project = furnished(r#".dir("kernels")"#, "#include \"v.h\"\n");
    project.after("cp -p ../old/1 kernels/v.h").prints("old 1");
    project.after("cp -p ../old/2 kernels/v.h; touch build.rs").prints("old 2");
}

#[test]
fn a_name_that_is_pasted_together_counts_as_the_whole_name_does() {
    let project = furnished(r#".dir("kernels").include("inc")"#, "");
    project.write("inc/paste.h", "#define BUILT_IN(x) __ ## x\n");
    project.write(
        "kernels/k.cu",
        "#include <paste.h>\n#if BUILT_IN(has_include)(<a/b.h>)\nfound\n#endif\n",
    );
    assert!(!project.run().printed.contains("found"));
    project.run().did_nothing();
    project.after("mkdir inc/a; cp -p ../old/1 inc/a/b.h").prints("found");

    project.write("kernels/k.cu", "#include <paste.h>\nBUILT_IN(TIME__)\n");
    assert_has(&project.run().log, &["kernels/k.cu uses __DATE__", "`##`"]);
    project.run().compiled(&["kernels/k.cu compute_80"]);

    // The toolkit's header has the macro and the underscores, and the project only the letters.
    project.write("../kit-1/include/kit.h", "#define J(a, b, c, d) __##a##b##c##d##__\n");
    project.write("kernels/k.cu", "#include <kit.h>\nf(T, I, M, E)\n");
    project.run().prints("f(T, I, M, E)");
    project.run().did_nothing();
    project.write("kernels/k.cu", "#include <kit.h>\nJ(T, I, M, E)\n");
    assert_has(&project.run().log, &["kernels/k.cu uses __DATE__", "`##`"]);
    project.run().compiled(&["kernels/k.cu compute_80"]);
}

#[test]
fn native_targets_follow_the_gpu_to_another_machine() {
    let mut project = furnished("", "");
    project.script(r#"Build::cuda().arches(["native"]).output(Output::Ptx).dir("kernels")"#);
    project.write_tool("../kit-1/bin/nvcc", &NVCC.replace("'sm_80'", "'sm_80','sm_86'"));
    project.write_tool("../smi/nvidia-smi", "cat ../old/gpu");
    project.search(&["smi", "kit-1/bin"]).set("CUDA_VISIBLE_DEVICES", "-1");
    project.after("echo 8.0 >../old/gpu").prints("compute_80");
    project.run().did_nothing();
    // Another machine, and this one after a restart, lacks the file that the build has left.
    let output = "$CARGO_TARGET_DIR/debug/build/native_targets_*/output";
    let leave = format!("rm $(grep -ho '/tmp/cuew-gpus-.*' {output}); echo 8.6 >../old/gpu");
    project.after(&leave).prints("compute_86");
    project.run().did_nothing();
}

#[test]
fn a_source_appears_in_the_root() {
    let project = furnished(r#".dir(".")"#, "");
    assert!(!project.run().log.contains("warning"));
    project.run().did_nothing();
    project.after("cp -p ../old/1 new.cu").prints("new: PTX");
}

#[test]
fn a_toolkits_header_asks_after_a_file_that_appears() {
    let project = furnished(r#".dir("kernels").include("inc")"#, "#include <kit.h>\n");
    let asking = "#if __has_include(<tuning.h>)\ntuned\n#endif\n#if __has_include(CONFIG)\nconfigured\n#endif\n";
    project.write("../kit-1/include/kit.h", &format!("#define CONFIG \"../config.h\"\n{asking}"));
    project.write("inc/other.h", "");
    assert!(!project.run().printed.contains("tuned"));
    project.after("cp -p ../old/1 inc/tuning.h").prints("tuned");
    project.after("cp -p ../old/1 ../kit-1/config.h").prints("configured");
}

#[test]
fn another_nvcc_or_host_compiler_comes_first_on_path() {
    let mut project = furnished(r#".dir("kernels")"#, "#include <kit.h>\nHOST\n");
    project.search(&["early", "kit-1/bin"]).run().prints("kit 1");
    project.search(&["early", "kit-2/bin"]).run().prints("kit 2");
    project.after("mkdir ../early; echo >../early/unrelated").did_nothing();
    project.after("ln -s ../kit-1/bin/nvcc ../early/nvcc").prints("kit 1");
    project.after("ln -sf ../kit-2/bin/nvcc ../early/nvcc").prints("kit 2");
    project.write_tool("../old/gcc", "exec cc -DHOST=wrapped \"$@\"");
    project.after("touch -d 2001-01-01 ../old/gcc; mv ../old/gcc ../early").prints("wrapped");
}

#[test]
fn path_does_not_count_when_both_compilers_are_named() {
    let mut project = furnished(r#".dir("kernels")"#, "");
    let nvcc = NVCC.replace("'gcc -E", "'/usr/bin/gcc -E");
    project.write_tool("../kit-1/bin/nvcc", &nvcc);
    project.set("NVCC_CCBIN", "/usr/bin/gcc").run();
    let path = format!("/an/editors/bin:{}", env::var("PATH").unwrap());
    project.set("PATH", path).run().did_nothing();
}

#[test]
fn nvcc_is_installed_after_an_optional_build() {
    let mut project = furnished(r#".dir("kernels").optional(true)"#, "#include <kit.h>\n");
    let packages = "../venv/lib/python3.12/site-packages";
    project.set("VIRTUAL_ENV", project.home.join("venv")).set("CUDA_HOME", "");
    assert!(!project.after(&format!("mkdir -p {packages}")).printed.contains("kit 1"));
    project.after(&format!("mkdir {packages}/numpy")).did_nothing();
    let install = format!("mkdir {packages}/nvidia; cp -a ../kit-1 {packages}/nvidia/cu13");
    project.after(&install).prints("kit 1");
}

#[test]
fn a_source_that_tells_the_time_is_compiled_every_time_unless_that_is_fixed() {
    let mut project = furnished(r#".dir("kernels")"#, "__DATE__\n");
    project.write("kernels/plain.cu", "");
    assert_has(&project.run().log, &["kernels/k.cu uses __DATE__", "SOURCE_DATE_EPOCH"]);
    project.run().compiled(&["kernels/k.cu compute_80"]);
    project.set("SOURCE_DATE_EPOCH", "0").run().prints("1970");
    project.run().did_nothing();
    project.set("SOURCE_DATE_EPOCH", "1000000000").run().prints("2001");
}

#[test]
fn a_toolkits_header_that_tells_the_time_counts_as_a_source_does() {
    let mut project = furnished(r#".dir("kernels")"#, "#include <kit.h>\n");
    project.write("../kit-1/include/kit.h", "__DATE__\n");
    assert_has(&project.run().log, &["include/kit.h uses __DATE__"]);
    project.set("SOURCE_DATE_EPOCH", "0").run().prints("1970");
    project.run().did_nothing();
    project.set("SOURCE_DATE_EPOCH", "1000000000").run().prints("2001");
}

#[test]
fn an_old_header_is_moved_into_the_root_while_the_compiler_runs() {
    let project = furnished(r#".dir("kernels").include(".")"#, "#include <v.h>\n");
    let nvcc = format!("{NVCC}\nmv ../old/1 v.h 2>/dev/null || true");
    project.write_tool("../kit-1/bin/nvcc", &nvcc);
    project.after("echo first >v.h");
    project.run().prints("old 1");
    project.run().did_nothing();
}

#[test]
fn a_script_that_goes_on_after_a_failure_gets_its_kernels_once_the_header_is_mended() {
    let project = furnished("", "#include \"../inc/v.h\"\n");
    let build =
        r#"cuew_build::Build::cuda().dir("kernels").output(cuew_build::Output::Ptx).compile("k")"#;
    let script =
        format!("fn main() {{ println!(\"cargo:rustc-env=IS_OK={{}}\", {build}.is_ok()) }}");
    project.write("build.rs", &script);
    project.write("src/main.rs", r#"fn main() { print!(env!("IS_OK")) }"#);
    project.after("mkdir inc; echo '#error' >inc/v.h").prints("false");
    project.after("echo >inc/v.h").prints("true");
}

/// Each hides `second/v.h`, or is asked after.
const OPTIONAL: [&str; 7] = [
    "v.h",
    "first/v.h",
    "kernels/v.h",
    "local.h",
    "../beyond.h",
    "../far/away.h",
    "first/deep/x.h",
];

/// A line of `sh` that changes what the compiler reads, unless it comes to the same.
fn random_change(random: &mut fastrand::Rng, turn: usize) -> String {
    let (number, path) = (random.u8(1..=2), OPTIONAL[turn % OPTIONAL.len()]);
    let toggle = |create: &str| {
        format!(
            "if [ -e {path} ]; then rm {path}; else mkdir -p $(dirname {path}); {create} {path}; fi"
        )
    };
    match random.u8(0..10) {
        0..=2 => toggle(&format!("cp -p ../old/{number}")),
        3 => toggle(&format!("ln -s \"$PWD/../old/{number}\"")),
        4 => format!("cp -p ../old/{number} ../new; mv ../new second/v.h"),
        5 => format!("ln -sf ../../old/{number} linked/l.h"),
        6 => format!("ln -sfn ../kit-{number} ../alternatives/cuda"),
        7 => format!("cp -p ../old/{number} ../new; rm -f first/v.h kernels/v.h; mv ../new v.h"),
        8 => format!("rm -r ../libraries/one; cp -a ../kit-{number} ../libraries/one"),
        _ => format!(
            "ln -sfn {} ../cuda",
            random.choice(["kit-1", "kit-2", "alternatives/cuda"]).unwrap()
        ),
    }
}

/// `CUEW_TEST_SEEDS` asks for more than the usual one.
#[test]
fn whatever_appears_goes_or_is_relinked_cargo_gives_what_the_compiler_would() {
    let mut project = furnished(r#".dir("kernels").includes(["first", ".", "second"])"#, "");
    let far = project.home.join("far/away.h");
    let asked = ["../local.h", "../../beyond.h", far.to_str().unwrap(), "deep/x.h"];
    let asking =
        asked.map(|it| format!("#if __has_include({it:?})\nhas {it:?}\n#endif\n")).concat();
    let included = ["v.h", "kit.h", "../linked/l.h", "../../libraries/one/include/kit.h"];
    let includes = included.map(|it| format!("#include {it:?}\n")).concat();
    project.write("kernels/k.cu", &format!("{includes}{asking}"));
    project.write("second/v.h", "usual\n");
    project.sh("mkdir linked ../alternatives; ln -s ../../old/1 linked/l.h");
    project.sh("mkdir ../libraries; cp -a ../kit-1 ../libraries/one");
    project.sh("ln -s ../kit-1 ../alternatives/cuda; ln -s alternatives/cuda ../cuda");
    project.set("CUDA_HOME", project.home.join("cuda")).run();

    let mut story = String::new();
    for seed in 0..env::var("CUEW_TEST_SEEDS").map_or(1, |count| count.parse().unwrap()) {
        let random = &mut fastrand::Rng::with_seed(seed);
        for turn in 0..21 {
            let change = random_change(random, turn);
            story += &format!("seed {seed}: {change}\n");
            let printed = project.after(&change).printed;
            project.sh("../cuda/bin/nvcc -Ifirst -I. -Isecond -x cu kernels/k.cu -o ../right");
            let right = std::fs::read_to_string(project.home.join("right")).unwrap();
            assert_eq!(
                printed.trim_end(),
                format!("k: PTX for compute_80\n{right}").trim_end(),
                "{story}"
            );
            let idle = project.after(&format!("touch idle-{seed}-{turn} ../idle-{seed}-{turn}"));
            // Only its directory's date shows that a header was replaced, or a link pointed elsewhere.
            let may_run =
                ["v.h", "local.h", "../beyond.h"].iter().any(|it| project.dir.join(it).exists());
            assert!(idle.compiled.is_none_or(|it| may_run && it.is_empty()), "{story}");
        }
    }
}
