//! `update`: stale files, the audit of the rules, and a real upgrade.

use std::fs;
use std::process::Command;

use crate::support::bindings::*;
use crate::support::command::{CUEW_GEN, Outcome, cuew_gen, shown};
use crate::support::files::{DECLARATIONS, Scratch, repository};
use crate::support::rust::OutsideCrate;

const OWNED: [&str; 5] = [
    "src/generated/hdr.rs",
    "src/generated/impl.rs",
    "src/generated/driver_library.rs",
    "crates/cuew-types/src/generated/hdr.rs",
    DECLARATIONS,
];
const PINNED_HEADER: &str = "vendor-headers/unpacked/pinned/cuda.h";

fn run_in(checkout: &Scratch, command: &str) -> Command {
    let mut command = cuew_gen(command);
    command.current_dir(&checkout.root);
    command
}

fn owned_files(checkout: &Scratch) -> [String; 5] {
    OWNED.map(|name| checkout.read(name))
}

/// A checkout with copies of the pinned headers and of the driver's declarations.
fn pinned_checkout() -> Scratch {
    let checkout = Scratch::checkout();
    checkout.copy_headers("pinned", "vendor-headers/unpacked/pinned", |_, text| Some(text));
    checkout.write(DECLARATIONS, fs::read(repository().join(DECLARATIONS)).unwrap());
    checkout
}

#[test]
fn check_fails_on_each_stale_missing_or_stray_file_and_update_mends_it() {
    let (checkout, headers) = (Scratch::checkout(), Scratch::small_headers(""));
    let run = |command| {
        let mut command = run_in(&checkout, command);
        command.arg(&headers.root);
        command
    };
    run("update").succeeds();
    let fresh = owned_files(&checkout);
    let assert_mended = |name: &str| {
        let (path, before) = (checkout.path(name), fs::read(checkout.path(name)).ok());
        run("update --check").fails_saying(&[shown(&path), "cargo run -p generator -- update"]);
        assert_eq!(fs::read(&path).ok(), before);
        assert_eq!(run("update").succeeds().stderr, format!("updated {}\n", shown(&path)));
        assert_eq!(owned_files(&checkout), fresh);
        run("update --check").succeeds();
    };

    for name in OWNED {
        checkout.write(name, checkout.read(name) + "\n");
        assert_mended(name);
        fs::remove_file(checkout.path(name)).unwrap();
        assert_mended(name);
    }
    checkout.write("src/generated/stray.rs", "");
    assert_mended("src/generated/stray.rs");
    checkout.write("src/generated/stray/mod.rs", "");
    assert_mended("src/generated/stray");
}

#[test]
fn a_library_whose_headers_were_not_fetched_is_emitted_from_its_declarations() {
    let (list, file) =
        ("generator/declarations/curand.toml", "libraries/cuew-curand/src/generated/impl.rs");
    let (checkout, original) =
        (Scratch::checkout(), |name| fs::read_to_string(repository().join(name)).unwrap());
    checkout.write(list, original(list));
    checkout.write(file, "stale");
    run_in(&checkout, "update --api curand").fails_saying(&["headers"]);

    checkout.write(PINNED_HEADER, "");
    let said = run_in(&checkout, "update --api curand").succeeds().stderr;
    assert!(said.contains("for want of headers, of curand"), "{said}");
    assert!([list, file].iter().all(|name| checkout.read(name) == original(name)));
}

#[test]
fn a_damaged_file_of_declarations_is_not_replaced() {
    let (checkout, headers) = (Scratch::checkout(), Scratch::small_headers(""));
    for damage in ["<<<<<<< HEAD", "constants.CU_X = 'u32'", "constant.CU_X = 'u32 = 1'"] {
        let list = checkout.write(DECLARATIONS, damage);
        run_in(&checkout, "update").arg(&headers.root).fails_saying(&[shown(&list), "restore it"]);
        assert_eq!(checkout.read(DECLARATIONS), damage);
    }
}

#[test]
fn update_needs_a_checkout() {
    let dir = Scratch::new();
    // A file that this process wrote could still be open in a child of another test, and not run.
    Command::new("cp").arg(CUEW_GEN).arg(&dir.root).succeeds();
    let mut update = Command::new(dir.path("cuew-gen"));
    update.arg("update").current_dir(&dir.root).fails_saying(&[shown(&dir.root), "checkout"]);
}

#[test]
fn the_audit_names_each_unused_rule() {
    let (checkout, headers) = (Scratch::checkout(), Scratch::small_headers(""));
    fs::create_dir(checkout.path("vendor-headers/unpacked")).unwrap();
    std::os::unix::fs::symlink(&headers.root, checkout.path("vendor-headers/unpacked/pinned"))
        .unwrap();
    for command in ["hdr", "impl", "update"] {
        run_in(&checkout, command).fails_saying(&[
            "no enum CUmemAllocationHandleType_enum",
            "no record CUipcMemHandle_st",
            "no constant CU_COREDUMP_LIGHTWEIGHT_FLAGS",
            "the fallback of cuCtxCreate matches nothing",
            "no function cuGetProcAddress to wrap",
            "no result CUDA_ERROR_OUT_OF_MEMORY",
            "generator/libraries/driver.toml",
        ]);
    }
}

#[test]
fn the_audit_names_each_declaration_that_lacks_a_rule() {
    let checkout = pinned_checkout();
    checkout.edit(
        PINNED_HEADER,
        "CUDA_ERROR_UNKNOWN  ",
        "CUDA_ERROR_NOVEL = 998, CUDA_ERROR_UNKNOWN",
    );
    let additions = "CUresult cuNovel(void);\nint cuOdd(int, ...);\n#define CU_LIST 1, 2\n";
    checkout.write(PINNED_HEADER, checkout.read(PINNED_HEADER) + additions);
    let message = run_in(&checkout, "update").fails_saying(&[
        "CUDA_ERROR_NOVEL has no description",
        "cuNovel has no first version",
        "cuOdd is no export",
        "CU_LIST is a macro",
    ]);
    assert_eq!(findings(&message).count(), 4, "{message}");

    // A user's own headers are held to no rules.
    let own = cuew_gen("impl").arg(checkout.path(PINNED_HEADER)).succeeds();
    assert!(own.stdout.contains("CUDA_ERROR_NOVEL: \"novel\""));
}

#[test]
fn a_plain_name_keeps_its_export_and_fallbacks_when_the_header_moves_on() {
    let checkout = pinned_checkout();
    let moved = "#ifndef __CUDA_API_VERSION_INTERNAL\n\
        #undef cuCtxCreate\n#define cuCtxCreate cuCtxCreate_v9\n#endif\n\
        CUresult cuCtxCreate_v9(void);\n";
    checkout.write(PINNED_HEADER, checkout.read(PINNED_HEADER) + moved);
    let typedefs = PINNED_HEADER.replace(".h", "Typedefs.h");
    checkout.write(&typedefs, checkout.read(&typedefs) + "typedef int PFN_cuCtxCreate_v99000;\n");

    run_in(&checkout, "update").succeeds();
    let table = checkout.read("src/generated/impl.rs");
    assert!(
        table.contains(r#""cuCtxCreate" = "cuCtxCreate_v4" since [12, 5] else "cuCtxCreate_v2""#)
    );
    assert!(table.contains(r#""cuCtxCreate_v9" = "cuCtxCreate_v9" since [99, 0],"#));
}

/// The indented lines of a message.
fn findings(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| line.strip_prefix("  "))
}

#[test]
fn an_export_that_takes_other_arguments_is_refused_and_nothing_is_written() {
    let (checkout, headers) = (Scratch::checkout(), Scratch::small_headers(""));
    run_in(&checkout, "update").arg(&headers.root).succeeds();
    let before = owned_files(&checkout);
    headers.edit("cuda.h", "unsigned int flags", "unsigned int flags, int more");
    run_in(&checkout, "update")
        .arg(&headers.root)
        .fails_saying(&["cuInit was", "docs/contributing/development.md"]);
    assert!(owned_files(&checkout) == before, "a refused update wrote something");
}

#[test]
fn an_upgrade_to_a_major_release_keeps_what_plain_names_mean() {
    let (checkout, new) = (Scratch::checkout(), &CUDA_13_0.headers);
    for headers in [&CUDA_12_9.headers, new] {
        run_in(&checkout, "update --api driver").arg(headers).succeeds();
    }
    run_in(&checkout, "update --api driver --check").arg(new).succeeds();
    let upgraded = Bindings::in_checkout(&checkout, new);
    assert_eq!(CUDA_13_0.api.aliases["cuCtxCreate"], "cuCtxCreate_v4");
    assert_eq!(upgraded.api.aliases["cuCtxCreate"], "cuCtxCreate_v2");
    assert_eq!(CUDA_13_0.api.aliases["cuMemAdvise"], "cuMemAdvise_v2");
    assert!(!upgraded.api.aliases.contains_key("cuMemAdvise"));

    let main = "fn main() { let _: cuda::tcuCtxCreate_v2 = cuda::cuCtxCreate; \
                print!(\"{:?}\", unsafe { cuda::cuInit(0) }) }";
    let program = OutsideCrate { name: "upgraded", edition: "2024", bindings: &upgraded, main };
    assert_eq!(program.run(&fake_driver::CUDA_11_4.install(&checkout.root)), "CUDA_SUCCESS");
}
