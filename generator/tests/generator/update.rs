//! `update`: stale files, the audit of the rules, and a real upgrade.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::bindings::*;
use crate::support::command::{CUEW_GEN, Outcome, cuew_gen, shown};
use crate::support::files::{NAME_LIST, Scratch, real_headers, repository};
use crate::support::rust::OutsideCrate;

const OWNED: [&str; 3] = ["src/generated/hdr.rs", "src/generated/impl.rs", NAME_LIST];
const PINNED_HEADER: &str = "vendor-headers/unpacked/pinned/cuda.h";

fn run_in(checkout: &Scratch, command: &str) -> Command {
    let mut command = cuew_gen(command);
    command.current_dir(&checkout.root);
    command
}

fn owned_files(checkout: &Scratch) -> [String; 3] {
    OWNED.map(|name| checkout.read(name))
}

/// A checkout with copies of the pinned headers and of the list of released names.
fn pinned_checkout() -> Scratch {
    let checkout = Scratch::checkout();
    checkout.copy_headers("pinned", "vendor-headers/unpacked/pinned", |_, text| Some(text));
    checkout.write(NAME_LIST, fs::read(repository().join(NAME_LIST)).unwrap());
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
fn a_damaged_list_of_names_is_not_replaced() {
    let (checkout, headers) = (Scratch::checkout(), Scratch::small_headers(""));
    for damage in ["<<<<<<< HEAD", "constants.CU_X = 'u32'", "constant.CU_X = 'u32 = 1'"] {
        let list = checkout.write(NAME_LIST, damage);
        run_in(&checkout, "update").arg(&headers.root).fails_saying(&[shown(&list), "restore it"]);
        assert_eq!(checkout.read(NAME_LIST), damage);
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
            "generator/src/rules",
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
    let additions = "CUresult cuNovel(void);\nint cuOdd(void);\n#define CU_TEXT \"text\"\n";
    checkout.write(PINNED_HEADER, checkout.read(PINNED_HEADER) + additions);
    let message = run_in(&checkout, "update").fails_saying(&[
        "CUDA_ERROR_NOVEL has no description",
        "cuNovel has no first version",
        "cuOdd is no export",
        "the macro CU_TEXT",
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
        table.contains(r#""cuCtxCreate" = "cuCtxCreate_v4" since 12050 else "cuCtxCreate_v2""#)
    );
    assert!(table.contains(r#""cuCtxCreate_v9" = "cuCtxCreate_v9" since 99000,"#));
}

/// The indented lines of a message.
fn findings(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| line.strip_prefix("  "))
}

/// Upgrades a checkout made from `old` by the steps of docs/generator.md, requires that every name
/// of `old` is still there, and returns the entries that had to be given up and the new bindings.
fn upgrade(name: &str, old: &Bindings, new: &Path) -> (BTreeSet<String>, Bindings) {
    let checkout = Scratch::checkout();
    run_in(&checkout, "update").arg(&old.headers).succeeds();
    let before = owned_files(&checkout);
    let message = run_in(&checkout, "update").arg(new).fails_saying(&["A new CUDA release"]);
    assert!(owned_files(&checkout) == before, "a refused update wrote something");

    // Each line starts with the entry to delete.
    let broken: BTreeSet<_> =
        findings(&message).map(|line| line.split([' ', '.']).next().unwrap().to_owned()).collect();
    let mut list: toml::Table = checkout.read(NAME_LIST).parse().unwrap();
    for (_, section) in &mut list {
        section.as_table_mut().unwrap().retain(|entry, _| !broken.contains(entry));
    }
    checkout.write(NAME_LIST, list.to_string());
    run_in(&checkout, "update").arg(new).succeeds();
    run_in(&checkout, "update --check").arg(new).succeeds();

    let (api, bindings) = (&old.api, Bindings::in_checkout(&checkout, new));
    let functions = api.functions.keys().map(|export| api.exact_name(export));
    let functions: Vec<_> = functions.chain(api.aliases.keys().cloned()).collect();
    let others = (api.constants.keys().chain(api.typedefs.keys()))
        .chain(api.records.keys().chain(api.enums.keys()))
        .chain(api.enums.values().flat_map(|item| item.values.keys()));
    let mut main = "#[allow(deprecated, unused_imports)]\nfn main() {\n".to_owned();
    main.extend(others.map(|name| format!("use cuda::{name} as _;\n")));
    main.extend(functions.iter().map(|name| format!("let _: cuda::t{name} = cuda::{name};\n")));
    main += "print!(\"{:?}\", unsafe { cuda::cuInit(0) }) }";
    let driver = fake_driver::CUDA_11_4.install(&checkout.root);
    let program = OutsideCrate { name, edition: "2024", bindings: &bindings, main: &main };
    assert_eq!(program.run(&driver), "CUDA_SUCCESS");
    (broken, bindings)
}

#[test]
fn an_upgrade_from_13_0_names_each_break_and_keeps_every_name() {
    let (broken, upgraded) = upgrade("upgrade-13-0", &CUDA_13_0, &PINNED.headers);
    assert_eq!(
        Vec::from_iter(broken),
        [
            "CUDA_EVENT_RECORD_NODE_PARAMS_st",
            "CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2_st",
            "CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2_st",
            "CUDA_HOST_NODE_PARAMS_v2_st",
            "CUdevResource_data",
            "CUdevResource_st",
            "CUdevSmResource_st",
        ]
    );
    assert_eq!(upgraded.api.version(), PINNED.api.version());
    assert!(upgraded.hdr != PINNED.hdr, "nothing needed carrying forward");
}

#[test]
fn an_upgrade_to_a_major_release_keeps_what_plain_names_mean() {
    let (_, upgraded) = upgrade("upgrade-12-9", &CUDA_12_9, &real_headers("13.0"));
    assert_eq!(CUDA_13_0.api.aliases["cuCtxCreate"], "cuCtxCreate_v4");
    assert_eq!(upgraded.api.aliases["cuCtxCreate"], "cuCtxCreate_v2");
    assert_eq!(CUDA_13_0.api.aliases["cuMemAdvise"], "cuMemAdvise_v2");
    assert!(!upgraded.api.aliases.contains_key("cuMemAdvise"));
}
