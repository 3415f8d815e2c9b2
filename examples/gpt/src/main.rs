//! Continues a text with GPT-2. README.md has the commands.

mod checkpoint;
mod description;
mod files;
mod hub;
mod text;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use checkpoint::Checkpoint;
use clap::{Parser, value_parser};
use cuew_gpu::{Device, Stream};
use description::Description;
use files::Files;
use gpt_model::{Config, Model, Result};
use text::{Printer, Vocabulary};

const NO_KERNELS: &str = "this program has no kernels, since its build found no nvcc. Install the CUDA \
    toolkit, or activate a virtualenv that has NVIDIA's wheels (see docs/guide.md), and build it again";

/// Continues a text with GPT-2. With no arguments, it runs a model of random weights.
#[derive(Parser)]
struct Arguments {
    /// A folder, or a name on the model hub such as distilbert/distilgpt2
    #[arg(long, requires = "prompt")]
    model: Option<PathBuf>,
    /// The most tokens to add
    #[arg(long, requires = "model", default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    tokens: u32,
    /// The text to continue
    #[arg(requires = "model")]
    prompt: Option<String>,
}

fn main() -> ExitCode {
    let Arguments { model, tokens, prompt } = Arguments::parse();
    #[cfg(feature = "mock")]
    let _machine = cuew_mock::Machine::default().install().expect("no driver has been loaded yet");

    let Some((model, prompt)) = model.zip(prompt) else {
        if let Err(why) = run_random_weights() {
            println!("the model cannot run here: {why}");
        }
        return ExitCode::SUCCESS;
    };
    let is_closed_pipe = |why: &io::Error| why.kind() == ErrorKind::BrokenPipe;
    match continue_text(&model, &prompt, tokens as usize) {
        Err(why) if !why.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("error: {why}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// The weights are noise, so the tokens mean nothing.
fn run_random_weights() -> Result<()> {
    let device = Device::open(0)?;
    let mut model = Model::seeded(&device.stream()?, Config::SMALL, 1)?.with_graph()?;
    let start = Instant::now();
    let tokens = model.generate(&[3, 1, 4, 1, 5], 32)?;
    println!("{} generated {tokens:?} in {:.1?}", device.name()?, start.elapsed());
    Ok(())
}

/// Checks all that it can before it downloads the weights, which are large.
fn continue_text(model: &Path, prompt: &str, most: usize) -> Result<()> {
    let stream = working_stream()?;
    let files = Files::find(model)?;
    let description = files.parse("config.json", Description::parse)?;
    let vocabulary = files.parse("tokenizer.json", Vocabulary::parse)?;
    let prompt = vocabulary.encode(prompt)?;
    check_room(prompt.len(), most, description.config.context)?;

    // GPT-2's logits are near -100, where bf16 has steps of 0.5, so only f32 picks the right tokens.
    let model = files.parse("model.safetensors", |bytes| {
        let checkpoint = Checkpoint::parse(bytes, &description)?;
        Model::<f32>::new(&stream, description.config, |tensor| checkpoint.numbers(tensor))
    })?;
    let mut model = model.with_graph()?;

    let mut printer = Printer::new(&vocabulary);
    printer.print(&prompt)?;
    let continuation = model.continuation(&prompt)?;
    let (start, mut count) = (Instant::now(), 0_u32);
    for token in continuation.take(most) {
        let token = token?;
        count += 1;
        if description.end_tokens.contains(&token) {
            break;
        }
        printer.print(&[token])?;
    }
    let (time, device) = (start.elapsed(), stream.device().name()?);
    drop(printer);
    let rate = f64::from(count) / time.as_secs_f64();
    eprintln!("{rate:.1} tokens a second on {device} ({count} in {time:.1?})");
    Ok(())
}

/// Runs the smallest model on the stream, to find out if the driver, the kernels or cuBLASLt is missing.
fn working_stream() -> Result<Stream> {
    // A mock loads a module that has no kernels, so its error would come later and say less.
    if gpt_model::kernels::LAYERS.images().is_empty() {
        return Err(NO_KERNELS.into());
    }
    let stream = Device::open(0)?.stream()?;
    let config = Config { vocabulary: 8, context: 1, width: 8, heads: 1, layers: 1 };
    Model::new(&stream, config, |tensor| Ok(vec![0.0; tensor.shape.iter().product()]))?.step(0)?;
    Ok(stream)
}

fn check_room(prompt: usize, most: usize, context: usize) -> Result<()> {
    let cure = match context.saturating_sub(prompt) {
        _ if prompt == 0 => return Err("the prompt is empty: give a text to continue".into()),
        room if room >= most => return Ok(()),
        0 => "shorten the prompt".to_owned(),
        room => format!("shorten the prompt, or pass --tokens {room}"),
    };
    Err(format!(
        "the prompt's {prompt} tokens and {most} more do not fit the model's context of {context}: {cure}"
    )
    .into())
}
