//! Metal, against an xcrun that records its calls and has the C compiler list the headers.

use std::fs;
use std::path::Path;

use cuew_build::{Build, ErrorKind, ImageKind, Output, Version};

use crate::script::{Files, assert_fails, assert_has, case, set, text};

const XCRUN: &str = r#"
sdk=$2 tool=$3
shift 3
case "$tool $1" in
    "--find "*) echo "$0" ;;
    "--show-sdk-version ") echo 15.0 ;;
    "metal --version") echo "Apple metal version ${METAL_VERSION:-32023.155} (metalfe)" ;;
    metal\ *)
        echo "$sdk metal $*" >>calls
        for word; do
            shift
            case $word in metal) word=c ;; -c) word=-E ;; -std=*) continue ;; esac
            set -- "$@" "$word"
        done
        exec cc "$@" ;;
    metallib\ *)
        echo "$sdk metallib $*" >>calls
        eval "out=\${$#}"
        while [ "$1" != -o ]; do cat "$1"; shift; done >"$out" ;;
esac"#;

fn build(root: &Path, target: &str) -> Build {
    set("TARGET", target);
    root.write("k/a.metal", "#include \"shared.h\"\nfirst SHARED TILE\n");
    root.write("k/b.metal", "second\n");
    root.write("inc/shared.h", "#define SHARED one\n");
    let mut build = Build::metal();
    build.compiler(root.write_tool("bin/xcrun", XCRUN)).cargo_metadata(false);
    build.dir("k").include("inc").define("TILE", "8").clone()
}

#[test]
fn each_source_goes_through_metal_and_metallib_with_the_targets_sdk() {
    case().run(|root| {
        let mut build = build(root, "aarch64-apple-ios-sim");
        let summary = build.std("Metal3.0").opt_level(2).compile("shaders").unwrap();
        assert_has(&text(&summary), &["first one 8"]);
        assert_eq!(summary.toolkit, Some(Version::new(32023, 155)));
        let image = &summary.kernels[1].images[0];
        assert_eq!(image.kind, ImageKind::Metallib);
        assert_eq!(image.file, root.join("out/shaders.cuew/b.metallib"));
        assert_has(
            &fs::read_to_string("calls").unwrap(),
            &[
                "iphonesimulator metal -std=metal3.0 -O2 -Iinc -DTILE=8 -MD -MF ",
                "-x metal -c k/a.metal -o ",
                "iphonesimulator metallib ",
            ],
        );
    });
}

#[test]
fn a_linked_library_follows_its_headers_its_compiler_and_its_sdk() {
    case().run(|root| {
        let build = build(root, "aarch64-apple-darwin").output(Output::Linked).clone();
        let compiled = || build.compile("shaders").unwrap().compiled.len();
        assert_eq!([compiled(), compiled()], [3, 0]);
        root.write("inc/shared.h", "#define SHARED two\n");
        let summary = build.compile("shaders").unwrap();
        assert_eq!((summary.compiled.len(), &*summary.kernels[0].static_name), (2, "SHADERS"));
        assert_has(&text(&summary), &["first two 8", "second"]);
        for (name, value) in [
            ("METAL_VERSION", "32024.1"),
            ("MACOSX_DEPLOYMENT_TARGET", "13.0"),
            ("TARGET", "aarch64-apple-ios"),
        ] {
            set(name, value);
            assert_eq!(compiled(), 3, "{name}");
        }
    });
}

#[test]
fn a_mac_without_xcode_counts_as_having_no_compiler() {
    case().run(|root| {
        let build = build(root, "aarch64-apple-darwin");
        root.write_tool("bin/xcrun", "echo 'unable to find utility \"metal\"' >&2; exit 72");
        assert_fails(build.compile("shaders"), ErrorKind::Unavailable, &["unable to find utility"]);
    });
}

#[test]
fn a_file_that_changes_while_it_is_compiled_is_not_cached() {
    case().run(|root| {
        let build = build(root, "aarch64-apple-darwin").exclude("b.metal").clone();
        // The compiler reads `one`, and then an editor saves `two`. The pause outlasts a tick of
        // the file system's clock.
        let edit = "cc \"$@\"; sleep 0.05; sed -i s/one/two/ inc/shared.h ;;";
        root.write_tool("bin/xcrun", &XCRUN.replace("exec cc \"$@\" ;;", edit));
        assert_has(&text(&build.compile("shaders").unwrap()), &["first one"]);
        assert_has(&text(&build.compile("shaders").unwrap()), &["first two"]);
    });
}

#[test]
fn an_empty_output_is_an_error() {
    case().run(|root| {
        let build = build(root, "aarch64-apple-darwin");
        root.write_tool("bin/xcrun", &XCRUN.replace("cat \"$1\"", "true"));
        assert_fails(
            build.compile("shaders"),
            ErrorKind::Compile,
            &["k/a.metal", "output is empty"],
        );
    });
}
