//! Bad arguments and bad files.

use std::fs;

use safetensors::Dtype;
use serde_json::json;

use crate::rig::{Outcome, gpt};
use crate::tiny::Tiny;

#[test]
fn a_prompt_that_cannot_be_continued_is_refused_before_the_weights_are_read() {
    let folder = Tiny::random().save();
    fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    for (tokens, prompt, words) in [
        (1, "", "the prompt is empty"),
        (0, "a", "0 is not in 1.."),
        (22, "abc", "context of 24: shorten the prompt, or pass --tokens 21"),
        (u32::MAX, "abc", "or pass --tokens 21"),
        (1, &"a".repeat(24), "context of 24: shorten the prompt\n"),
    ] {
        gpt(folder.path(), tokens, prompt).fails_with(words);
    }
}

#[test]
fn a_path_that_is_no_folder_is_named() {
    let folder = Tiny::random().save();
    gpt(folder.path().join("config.json"), 1, "a").fails_with("config.json is a file");
    gpt(folder.path().join("absent"), 1, "a").fails_with("absent is neither a folder nor a name");
    gpt("../absent", 1, "a").fails_with("neither a folder nor a name");
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    for (name, words) in [
        ("config.json", "it is not JSON"),
        ("tokenizer.json", "it is not a tokenizer"),
        ("model.safetensors", "it is cut short"),
    ] {
        let folder = Tiny::random().save();
        let (path, mut program) = (folder.path().join(name), gpt(folder.path(), 1, "a"));
        let whole = fs::read(&path).unwrap();
        for damaged in [&whole[..whole.len() - 1], &whole[..9], b"", b"<html>Sign in</html>"] {
            fs::write(&path, damaged).unwrap();
            program.fails_with(&format!("{name}: {words}"));
        }
        fs::write(&path, "version https://git-lfs.github.com/spec/v1\n").unwrap();
        program.fails_with("git lfs pull");
        fs::remove_file(&path).unwrap();
        program.fails_with(&format!("cannot load {}", path.display()));
    }
}

#[test]
fn a_config_that_the_kernels_or_the_weights_do_not_suit_is_refused() {
    for (key, value, words) in [
        ("model_type", json!("llama"), "its model_type is \"llama\""),
        ("activation_function", json!("gelu"), "its activation_function is \"gelu\""),
        ("scale_attn_weights", json!(false), "its scale_attn_weights is false"),
        ("scale_attn_by_inverse_layer_idx", json!(true), "layer_idx is true"),
        ("layer_norm_epsilon", json!(0.1), "its layer_norm_epsilon is 0.1"),
        ("n_inner", json!(64), "its n_inner is 64, and the kernels compute only 128"),
        ("n_embd", json!(-1), "its n_embd is -1, which is not a size"),
        ("n_embd", json!(0), "the width is 0"),
        ("n_embd", json!(4096), "the width of a head is 2048"),
        ("n_head", json!(0), "0 heads cannot share"),
        ("n_positions", json!(16384), "the context is 16384"),
        ("vocab_size", json!(u64::MAX), "the vocabulary is"),
        ("vocab_size", json!(31), "wte.weight is [30, 32], and config.json needs [31, 32]"),
        ("n_layer", json!(1), "it has more layers than the 1 of config.json"),
        ("n_layer", json!(3), "it has no tensor h.2.ln_1.weight"),
        ("tie_word_embeddings", json!(false), "it has no tensor lm_head.weight"),
    ] {
        let mut tiny = Tiny::random();
        tiny.config[key] = value;
        gpt(tiny.save().path(), 1, "a").fails_with(words);
    }
}

#[test]
fn weights_or_a_tokenizer_of_another_kind_are_refused() {
    let mut tiny = Tiny { dtype: Dtype::I32, ..Tiny::random() };
    gpt(tiny.save().path(), 1, "a").fails_with("wte.weight holds I32");
    tiny.tokenizer["decoder"] = json!({ "type": "Fuse" });
    gpt(tiny.save().path(), 1, "a").fails_with("not a byte-level tokenizer");
}

#[test]
fn a_weight_that_is_nan_is_an_error_and_not_a_text() {
    let mut tiny = Tiny::random();
    tiny.tensors.get_mut("h.0.ln_2.bias").unwrap().1[0] = f32::NAN;
    let output = gpt(tiny.save().path(), 1, "a").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("computes NaN"));
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"a\n"[..]));
}
