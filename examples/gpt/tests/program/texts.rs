//! What the program prints for a good model.

use std::fs;
use std::process::Command;

use safetensors::Dtype;
use serde_json::json;

use crate::rig::{Outcome, PROGRAM, gpt};
use crate::tiny::Tiny;

/// Prompts, and how transformers continues them by 16 tokens of `Tiny::random`. The last fills the context.
const TEXTS: [[&str; 2]; 3] =
    [["a", "wqqwwtwtozttttlw"], ["once", "qqqqtaqwtanwkjdp"], ["un café", "qaqiipeajqrjtjav"]];

#[test]
fn the_texts_are_those_recorded_from_transformers() {
    let folder = Tiny::random().save();
    for [prompt, rest] in TEXTS {
        assert_eq!(gpt(folder.path(), 16, prompt).printed()[0], format!("{prompt}{rest}\n"));
    }
}

#[test]
#[ignore = "needs a python3 with transformers"]
fn the_texts_are_those_that_transformers_gives_now() {
    let folder = Tiny::random().save();
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("../../compare.py"), PROGRAM]).arg(folder.path()).arg("16");
    let [report, _] = python.args(TEXTS.map(|[prompt, _]| prompt)).printed();
    assert!(report.contains("3 of 3 texts"), "{report}");
    println!("{report}");
}

#[test]
fn every_way_to_save_a_model_gives_the_same_text() {
    let [prompt, rest] = TEXTS[1];
    for (dtype, prefix) in
        [(Dtype::F32, "transformer."), (Dtype::F16, ""), (Dtype::BF16, "transformer.")]
    {
        let mut tiny = Tiny { dtype, ..Tiny::random() };
        tiny.tensors =
            tiny.tensors.into_iter().map(|(name, it)| (format!("{prefix}{name}"), it)).collect();
        tiny.tokenizer["truncation"] =
            json!({ "max_length": 2, "strategy": "LongestFirst", "stride": 0 });
        let folder = tiny.save();
        let as_on_windows = format!("\u{feff}{:#}", tiny.config).replace('\n', "\r\n");
        fs::write(folder.path().join("config.json"), as_on_windows).unwrap();
        let with_slash = folder.path().join("");
        assert_eq!(gpt(with_slash, 16, prompt).printed()[0], format!("{prompt}{rest}\n"));
    }
}

#[test]
fn it_prints_whole_characters_and_stops_at_the_end_of_the_text() {
    let folder = Tiny::counting().save();
    for (most, expected, count) in
        [(2, "yz \n", 2), (3, "yz \n", 3), (4, "yz é\n", 4), (20, "yz é\n", 5)]
    {
        let [text, speed] = gpt(folder.path(), most, "y").printed();
        assert_eq!(text, expected);
        assert!(
            speed.contains("tokens a second") && speed.contains(&format!("({count} in")),
            "{speed}"
        );
    }
}

#[test]
fn it_ends_quietly_when_nothing_reads_its_output() {
    let (folder, (_, closed)) = (Tiny::counting().save(), std::io::pipe().unwrap());
    assert_eq!(gpt(folder.path(), 5, "a").stdout(closed).printed(), ["", ""]);
}
