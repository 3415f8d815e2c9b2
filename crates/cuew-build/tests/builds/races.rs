//! Builds that are raced, killed and run side by side, with the stand-in compiler.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use cuew_build::{Build, Summary};
use fake_driver::this_program;

use crate::script::{Files, case, set, sh};
use crate::stand_in::XCRUN;

const SOURCES: [(&str, &str); 2] = [
    (
        "k/a.metal",
        "#include <v.h>\n#include \"sub/w.h\"\n#include <l.h>\n#if __has_include(\"opt.h\")\nopt\n#endif\n",
    ),
    (
        "k/b.metal",
        "#define NAME \"late/x.h\"\n#if __has_include(NAME)\nlate\n#endif\n#include <v.h>\n",
    ),
];

/// Every source compiles while these exist.
const NEEDED: [&str; 4] = ["second/v.h", "second/sub/w.h", "one/l.h", "two/l.h"];
const OPTIONAL: [&str; 8] = [
    "first/v.h",
    "k/sub/w.h",
    "first/sub/w.h",
    "first/l.h",
    "k/opt.h",
    "second/opt.h",
    "first/late/x.h",
    "aside/w.h",
];

/// Makes the build's process the only thing that the test's next start does.
const AS_SCRIPT: &str = "CUEW_TEST_AS_SCRIPT";

fn build() -> Build {
    let mut build = Build::metal();
    build.compiler("bin/xcrun").cargo_metadata(false).dir("k");
    build.includes(["first", "second"]).flags(["-isystem", "sdk/current"]).clone()
}

/// Runs `body` in a furnished package.
fn in_package(body: impl FnOnce(&Path)) {
    case().variable("TARGET", "aarch64-apple-darwin").without("RUSTC").run(|root| {
        if env::var_os(AS_SCRIPT).is_some() {
            return drop(build().compile("kernels"));
        }
        root.write_tool("bin/xcrun", XCRUN);
        for (path, text) in SOURCES.into_iter().chain(NEEDED.map(|path| (path, path))) {
            root.write(path, text);
        }
        sh("mkdir -p hooks log old sdk aside k/sub first/sub first/late out cache fresh; ln -s ../one sdk/current");
        body(root);
    });
}

fn start_script() -> Child {
    script().spawn().unwrap()
}

fn script() -> Command {
    let mut script = this_program();
    script.args([thread::current().name().unwrap(), "--exact"]).env(AS_SCRIPT, "1");
    script.stdout(Stdio::null());
    script
}

fn texts(summary: &Summary) -> Vec<String> {
    summary.kernels.iter().map(|it| fs::read_to_string(&it.images[0].file).unwrap()).collect()
}

/// Builds, holds the result against that of a build with no cache, and gives the number of hits.
#[track_caller]
fn assert_right(story: &str) -> usize {
    let cached = build().compile("kernels").unwrap();
    let _ = fs::remove_dir_all("out/fresh.cuew");
    let fresh = build().cache(false).compile("fresh").unwrap();
    assert_eq!((texts(&cached), fresh.cached), (texts(&fresh), 0), "{story}");
    cached.cached
}

/// Has the next compiler kill the script, and go on only when `hooks/go` exists.
const KILL: &str = "kill -9 $BUILD; until [ -e hooks/go ] || [ ! -e hooks ]; do sleep 0.01; done";

/// Lets it go on, and gives it time to write.
const RELEASE: &str = "touch hooks/go; sleep 0.1";

#[test]
fn what_changes_while_the_compiler_runs_is_not_cached() {
    in_package(|root| {
        for (round, change) in [
            "echo edited >second/v.h",
            "mv old/file second/v.h",
            "mv old/file first/v.h",
            "mv old/file k/opt.h",
            "rm k/opt.h",
            "mv old/file first/late/x.h",
            "rm first/late/x.h",
            "ln -sfn ../two sdk/current",
            "mv two gone; mv one two",
        ]
        .into_iter()
        .enumerate()
        {
            // A source that the cache has not seen, and a file from long before.
            sh(&format!(
                "echo {round} | tee -a k/a.metal k/b.metal >old/file; touch -d 2001-01-01 old/file"
            ));
            let other = if change.contains("late") { "a.metal" } else { "b.metal" };
            root.write("hooks/after", change);
            let raced = build().exclude(other).compile("kernels").unwrap();
            assert_eq!(raced.compiled.len(), 1);
            assert_right(change);
            assert_eq!(assert_right(change), 2, "{change}");
        }
    });
}

/// Shows all but the output directory as on a file server whose clock is an hour behind. With `NO_CTIME`,
/// a file's change time is its date, as on Windows.
const FILE_SERVER: &str = r#"
#define _GNU_SOURCE
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
int statx(int dir, const char *path, int flags, unsigned mask, struct statx *it) {
    int status = syscall(SYS_statx, dir, path, flags, mask, it);
    if (status != 0 || strstr(path, ".cuew")) return status;
    it->stx_dev_minor += 1;
    it->stx_mtime.tv_sec -= 3600;
    it->stx_ctime.tv_sec -= 3600;
#ifdef NO_CTIME
    it->stx_ctime = it->stx_mtime;
#endif
    return 0;
}
"#;

#[test]
fn what_changes_on_a_file_server_whose_clock_is_behind_is_not_cached() {
    in_package(|root| {
        root.write("server.c", FILE_SERVER);
        sh(
            "cc -shared -fPIC server.c -o unix.so; cc -shared -fPIC -DNO_CTIME server.c -o windows.so",
        );
        sh("rm k/b.metal; echo '#include \"../../aside/w.h\"' >k/sub/w.h; echo 0 >aside/w.h");
        sh("touch -d 2001-01-01 aside/w.h");
        for (round, (server, change)) in [
            ("windows.so", "echo 1 >aside/w.h; touch -d 2001-01-01 aside/w.h"),
            ("unix.so", "echo edited >aside/w.h"),
            ("unix.so", "echo edited >second/v.h"),
            ("unix.so", "echo hiding >first/v.h"),
            ("unix.so", ": >k/opt.h"),
            ("unix.so", "rm k/opt.h"),
            ("unix.so", "ln -sfn ../two sdk/current"),
            ("unix.so", "echo edited >two/l.h"),
        ]
        .into_iter()
        .enumerate()
        {
            let run = || {
                assert!(script().env("LD_PRELOAD", root.join(server)).status().unwrap().success())
            };
            sh(&format!("echo {round} >>k/a.metal"));
            root.write("hooks/after", change);
            run();
            assert_eq!(assert_right(change), 0, "{change}");
            // With no change, the result is kept.
            sh(&format!("echo calm {round} >>k/a.metal"));
            run();
            assert_eq!(assert_right(change), 1, "{change}");
        }
    });
}

#[test]
fn the_compiler_of_a_killed_build_cannot_write_into_the_next() {
    in_package(|root| {
        fs::remove_file("k/b.metal").unwrap();
        // It has read the source, and writes its output late.
        let late =
            format!("out=$(ls out/*/work/*/*/code.air); cp $out old/air; {KILL}; cp old/air $out");
        root.write("hooks/after", &late);
        assert!(!start_script().wait().unwrap().success());
        root.write("k/a.metal", "lighter\n");
        root.write("hooks/after", RELEASE);
        assert_eq!(texts(&build().compile("kernels").unwrap()), ["lighter\n"]);
        assert_eq!(assert_right("after the orphan"), 1);
    });
}

#[test]
fn a_script_that_outlives_its_cargo_cannot_write_over_the_next() {
    in_package(|root| {
        fs::remove_file("k/b.metal").unwrap();
        root.write("hooks/after", "touch hooks/slow; sleep 0.5");
        let mut orphan = start_script();
        sh("until [ -e hooks/slow ]; do sleep 0.01; done");
        root.write("k/a.metal", "lighter\n");
        let summary = build().compile("kernels").unwrap();
        orphan.wait().unwrap();
        assert_eq!(texts(&summary), ["lighter\n"]);
    });
}

#[test]
fn builds_that_share_an_output_directory_all_succeed() {
    in_package(|root| {
        let expected = texts(&build().compile("kernels").unwrap());
        // With no directory of cargo's the shared one is the original, and else it is a copy.
        for cargos in ["".into(), root.join("out")] {
            set("OUT_DIR", &cargos);
            thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| {
                        for _ in 0..6 {
                            let summary = build().out_dir("shared").compile("kernels").unwrap();
                            assert_eq!(texts(&summary), expected);
                            let copy =
                                fs::read_to_string("shared/kernels.cuew/a.metallib").unwrap();
                            assert_eq!(copy, expected[0]);
                        }
                    });
                }
            });
        }
    });
}

/// A line of `sh`. There are few texts, so that the package comes back to states that it has had.
fn random_change(random: &mut fastrand::Rng) -> String {
    let (text, optional) = (random.u8(0..3), random.choice(OPTIONAL).unwrap());
    let header = if random.bool() { optional } else { random.choice(NEEDED).unwrap() };
    let swap = |a, b| format!("mv {a} old/dir; mv {b} {a}; mv old/dir {b}");
    match random.u8(0..9) {
        0 => format!("echo {text} >{header}"),
        1 => format!("echo {text} >{header}; touch -d 2001-01-01 {header}"),
        2 => format!("mv old/{text} {header}"),
        3 => format!("ln -sf $PWD/old/kept-{text} {optional}"),
        4 | 5 => format!("rm -f {optional}"),
        6 => format!("ln -sfn ../{} sdk/current", random.choice(["one", "two"]).unwrap()),
        7 => swap("one", "two"),
        _ => swap("aside", random.choice(["k/sub", "first/sub"]).unwrap()),
    }
}

/// `CUEW_TEST_SEEDS` asks for more than the usual few.
#[test]
fn whatever_happens_the_result_is_that_of_a_build_with_no_cache() {
    in_package(|root| {
        let seeds = env::var("CUEW_TEST_SEEDS").map_or(4, |count| count.parse().unwrap());
        let (mut story, mut hits) = (String::new(), 0);
        sh("for n in 0 1 2; do echo kept $n >old/kept-$n; done");
        for seed in 0..seeds {
            let random = &mut fastrand::Rng::with_seed(seed);
            for _ in 0..20 {
                sh(
                    "rm -f hooks/*; for n in 0 1 2; do echo $n >old/$n; touch -d 2001-01-01 old/$n; done",
                );
                let mut changes = [(); 3].map(|()| random_change(random));
                let (event, side) = (random.u8(0..4), random.choice(["before", "after"]).unwrap());
                if event > 0 {
                    // Else there may be no compilation to race.
                    changes[0] += &format!(
                        "; echo seed {seed} {} | tee -a k/a.metal >>k/b.metal",
                        story.len()
                    );
                }
                story += &format!("seed {seed}, event {event} {side}: {changes:?}\n");
                sh(&changes[0]);
                let [_, during, later] = &changes;
                match event {
                    0 => {}
                    1 => {
                        root.write(&format!("hooks/{side}"), &format!("{during}; {KILL}"));
                        start_script().wait().unwrap();
                        root.write("hooks/after", RELEASE);
                    }
                    _ => {
                        root.write(&format!("hooks/{side}"), during);
                        if event == 3 && side == "before" {
                            root.write("hooks/after", later);
                        }
                        // It may see any mixture of the states, or fail on one.
                        let _ = build().compile("kernels");
                        sh("rm -f hooks/before hooks/after");
                    }
                }
                hits += assert_right(&story);
                sh("touch hooks/go");
            }
        }
        assert!(hits as u64 > seeds, "only {hits} hits");
    });
}
