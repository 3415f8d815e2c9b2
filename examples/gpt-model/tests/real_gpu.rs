//! The model beside PyTorch's.

use std::io::Write;
use std::process::{Command, Stdio};

use cuew_gpu::Device;
use gpt_model::{Config, Model, Result};

const SEED: u32 = 7;

/// The logits are about 1 in size, and bf16 has 8 bits of each value on the way to them.
const TOLERANCE: f32 = 0.1;

fn pytorchs_logits(config: Config, text: &[u32]) -> Result<Vec<f32>> {
    let Config { vocabulary, context, width, heads, layers } = config;
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("../reference.py"), "logits", &SEED.to_string()]);
    python.args([vocabulary, context, width, heads, layers].map(|it| it.to_string()));
    let python = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let line = String::from_iter(text.iter().map(|token| format!("{token} ")));
    writeln!(python.stdin.as_ref().ok_or("python3 has no input")?, "{line}")?;
    let output = String::from_utf8(python.wait_with_output()?.stdout)?;
    output.split_whitespace().map(|word| Ok(word.parse()?)).collect()
}

#[test]
#[ignore = "needs a GPU and PyTorch"]
fn the_logits_of_a_full_context_are_pytorchs_with_a_graph_and_without() -> Result<()> {
    let (config, stream) = (Config::SMALL, Device::open(0)?.stream()?);
    let text =
        Vec::from_iter((0..config.context).map(|at| (at * at * 31 % config.vocabulary) as u32));
    let expected = pytorchs_logits(config, &text)?;
    assert_eq!(expected.len(), text.len() * config.vocabulary);
    assert!(expected.iter().any(|logit| *logit > 3.0));

    for mut model in
        [Model::seeded(&stream, config, SEED)?, Model::seeded(&stream, config, SEED)?.with_graph()?]
    {
        let mut errors = Vec::new();
        for (token, expected) in text.iter().zip(expected.chunks(config.vocabulary)) {
            let pairs = model.step(*token)?.iter().zip(expected);
            errors.extend(pairs.map(|(ours, theirs)| (ours.to_f32() - theirs).abs()));
        }
        let worst = errors.iter().copied().max_by(f32::total_cmp).unwrap();
        println!("mean error {}, worst {worst}", errors.iter().sum::<f32>() / errors.len() as f32);
        assert!(worst < TOLERANCE);
    }
    Ok(())
}
