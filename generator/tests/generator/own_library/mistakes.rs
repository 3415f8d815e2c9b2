//! A wrong description gets one message, with its key and its line.

use std::fs::File;

use super::toy::{FIVE_KEYS, Toy};
use crate::support::command::{Outcome, cuew_gen, shown};
use crate::support::files::replace_first;

const HEADER: &str = "
typedef enum { TOY_STATUS_OK, TOY_STATUS_ABSENT } toyStatus;
typedef enum { TOY_RED, TOY_GREEN } toyColour;
toyStatus toyVersion(int *number);
toyStatus toyPaint(toyColour colour);
";

#[track_caller]
fn assert_blames(description: &str, words: &[&str]) {
    let toy = Toy::new(HEADER, description);
    let (path, output) = (toy.0.path("toy.toml"), toy.0.write("out.rs", "precious"));
    let words = [&[shown(&path)], words].concat();
    toy.command("impl").arg("-o").arg(&output).arg(&toy.0.root).fails_saying(&words);
    assert_eq!(toy.0.read("out.rs"), "precious");
}

#[test]
fn a_wrong_value_of_one_of_the_five_keys() {
    for (right, wrong, words) in [
        ("\"toy\"", "\"my toy\"", ["line 1: `name`", "letters"]),
        ("\"toy\"", "toy", ["line 1: `name`", "quoted"]),
        ("[\"toy.h\"]", "\"toy.h\"", ["line 2: `headers`", "expected a sequence"]),
        ("[\"toy.h\"]", "[]", ["line 2: `headers`", "at least one"]),
        ("\"toy.h\"", "\"toy.h>\\n#error\"", ["line 2: `headers.1`", "#include"]),
        ("\"toy*\"", "\"toy.*\"", ["line 3: `functions.1`", "`*` for any text"]),
        ("\"toy*\"", "\"toy*\",\n\"game*\"", ["line 4: `functions.2`", "matches no function"]),
        ("\"libtoy.so.2\"", "\"/opt/libtoy.so.2\"", ["line 4: `linux.1`", "bare file name"]),
        ("\"libtoy.so.2\"", "\"toy.dll\"", ["line 4: `linux.1`", "libcutensor.so.2"]),
        (
            "\"libtoy.so.2\"",
            "\"libtoy.so.2\", \"libtoy.so.1\"",
            ["line 4: `linux`", "need `series`"],
        ),
        ("linux", "linus", ["line 4: `linus`", "unknown key"]),
        (
            "TOY_STATUS_ABSENT",
            "toy_status_absent",
            ["line 5: `unavailable`", "write \"TOY_STATUS_ABSENT\""],
        ),
        ("TOY_STATUS_ABSENT", "TOY_STATUS_OK", ["line 5: `unavailable`", "means success"]),
        ("TOY_STATUS_ABSENT", "TOY_GREEN", ["line 5: `unavailable`", "no function returns"]),
    ] {
        assert_blames(&replace_first(FIVE_KEYS, right, wrong), &words);
    }
}

#[test]
fn a_wrong_key_for_where_it_is_and_what_it_says() {
    for (more, words) in [
        (
            "comes_with_driver = true\ncomes_with_rocm = true",
            ["line 7: `comes_with_rocm`", "driver too"],
        ),
        ("results_like = \"drivr\"", ["line 6: `results_like`", "drivr"]),
        (
            "version = { export = \"toyVersion\", units = [10, 1], cuda = \"toyPaint\" }",
            ["line 6: `version.cuda`", "no version can be read"],
        ),
        ("series = [{ from = \"2.0\" }]", ["`version`", "to tell them apart"]),
    ] {
        assert_blames(&format!("{}\n{more}", FIVE_KEYS.trim_end()), &words);
    }
}

#[test]
fn one_of_the_five_keys_is_missing() {
    for line in FIVE_KEYS.lines() {
        let key = format!("`{}`", line.split(' ').next().unwrap());
        assert_blames(&FIVE_KEYS.replace(line, ""), &["line 1: ", &key]);
    }
}

#[test]
fn a_wrong_value_of_another_key() {
    for (more, words) in [
        ("name = \"again\"", ["line 6: `name`", "duplicate"]),
        ("uses = [\"driver\", \"cufoo\"]", ["line 6: `uses.2`", "there are cublas, "]),
        ("unsupported = \"TOY_RED\"", ["line 6: `unsupported`", "no value of toyStatus"]),
        ("min_version = \"two\"", ["line 6: `min_version`", "like 12.4"]),
        ("min_version = \"2.1\"", ["line 6: `min_version`", "needs `version`"]),
        ("version.export = \"toyVersion\"", ["line 6: `version`", "give `units`"]),
        ("version.export = \"toyPaint\"", ["line 6: `version`", "no version can be read"]),
        (
            "\n[results]\nTOY_STATUS_GONE = \"x\"",
            ["line 8: `results.TOY_STATUS_GONE`", "no result"],
        ),
        (
            "[[fallbacks]]\nname = \"toyPaint\"\nterms = \"\"",
            ["line 6: `fallbacks.1`", "matches nothing"],
        ),
        (
            "[[differences]]\nabout = []\nreason = \"\"\naction = \"ignore\"",
            ["line 9: `differences.1.action`", "`allow`"],
        ),
    ] {
        assert_blames(&format!("{FIVE_KEYS}{more}\n"), &words);
    }
}

#[test]
fn a_file_that_is_absent_no_text_or_too_large() {
    let toy = Toy::new(HEADER, "");
    let path = toy.0.write("toy.toml", b"\xff\xfen\0a\0");
    toy.command("hdr").fails_saying(&[shown(&path), "UTF-8"]);
    File::create(&path).unwrap().set_len(1 << 30).unwrap();
    toy.command("hdr").fails_saying(&[shown(&path), "limit of 1 MiB"]);
    cuew_gen("hdr --library absent.toml").fails_saying(&["cannot read absent.toml"]);
}

#[test]
fn a_wrong_choice_of_library_or_language() {
    cuew_gen("hdr --api cufoo").fails_saying(&["'cufoo'", "cublas", "nvml"]);
    cuew_gen("impl --api shared").fails_saying(&["`hdr` prints all of it"]);
    let toy = Toy::new(HEADER, FIVE_KEYS);
    toy.command("hdr --api nvml").fails_saying(&["cannot be used with"]);
    toy.command("hdr --lang c").fails_saying(&["no other library"]);
}
