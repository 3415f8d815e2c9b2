//! The time of examples/gpt for a token, beside the same model through cudarc and in PyTorch.

use std::time::Instant;

use cuew_gpu::half::bf16;
use gpt_model::{Config, Model};

use super::rivals::{Rivals, readable};
use super::their_model::TheirModel;
use super::torch::Torch;
use crate::Result;
use crate::report::{Figure, Quantity, Report};
use crate::sampling::{interleave, median, median_ratio};

const CONFIG: Config = Config::SMALL;
const SEED: u32 = 1;

/// A sample reads a text of this many tokens.
const TOKENS: u32 = 64;
const ROUNDS: usize = 61;

/// Each rival has this many models: where its weights lie changes its time by a hundredth.
const TEAMS: usize = 5;

pub fn measure(rivals: &Rivals, report: &mut Report) -> Result<()> {
    let (stream, [tracked, untracked]) = (&rivals.ours, &rivals.cudarc);
    let module = stream.device().load(&gpt_model::kernels::LAYERS)?;
    let image = module.image().ok_or("the kernels are not embedded")?.bytes();
    let (our, their) =
        (|| Model::seeded(stream, CONFIG, SEED), |it| TheirModel::new(it, image, CONFIG, SEED));
    let team = |_| {
        let replayed = || their(untracked)?.with_graph();
        let theirs =
            [their(tracked)?, their(untracked)?, replayed()?, replayed()?.with_pinned_logits()?];
        Ok(([our()?, our()?.with_graph()?], theirs))
    };
    let mut teams = (0..TEAMS).map(team).collect::<Result<Vec<_>>>()?;

    // cudarc needs the context to be current. Ours is timed with the same.
    let _current = stream.device().enter()?;
    let (mut last_logits, mut rounds) = ([const { Vec::new() }; 6], [0; 6]);
    let [plain, replayed, default, lean, their_replayed, their_pinned] =
        interleave(ROUNDS, |turn| {
            rounds[turn] += 1;
            let (ours, theirs) = &mut teams[rounds[turn] % TEAMS];
            ours.iter_mut().for_each(Model::restart);
            let start = Instant::now();
            for position in 0..TOKENS {
                let logits = match turn.checked_sub(ours.len()) {
                    None => ours[turn].step(token_at(position))?,
                    Some(index) => theirs[index].step(token_at(position), position)?,
                };
                if position + 1 == TOKENS {
                    last_logits[turn] = logits.to_vec();
                }
            }
            Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(TOKENS))
        })?;
    let is_near = |(a, b): (&bf16, &bf16)| (a - b).to_f32().abs() < 0.1;
    if !last_logits.iter().all(|logits| logits.iter().zip(&last_logits[0]).all(is_near)) {
        return Err("the rivals' logits differ".into());
    }

    let mut add = |name: &str, ours: &[f64], theirs: &[f64], at_most| {
        let [own, other] = [ours, theirs].map(|samples| readable(median(samples.iter().copied())));
        report.add(Figure {
            name: format!("a token {name}"),
            cuew: Quantity::Ratio(median_ratio(ours, theirs)),
            at_most,
            cudarc: None,
            detail: format!("{own} and {other}"),
        });
    };
    add("with no graphs, over cudarc", &plain, &default, Some(0.80));
    add("with no graphs, over cudarc without event tracking", &plain, &lean, None);
    add("with graphs, over cudarc without event tracking", &replayed, &their_replayed, Some(1.00));
    add("with graphs, over the same with pinned logits", &replayed, &their_pinned, None);
    match eager() {
        Ok(eager) => {
            add("with no graph, over PyTorch's eager mode", &plain, &eager, None);
            add("with a graph, over PyTorch's eager mode", &replayed, &eager, None);
        }
        Err(why) => eprintln!("PyTorch is left out: {why}"),
    }
    Ok(())
}

fn token_at(position: u32) -> u32 {
    position * position % CONFIG.vocabulary as u32
}

fn eager() -> Result<Vec<f64>> {
    let Config { vocabulary, context, width, heads, layers } = CONFIG;
    let arguments = format!("time {SEED} {vocabulary} {context} {width} {heads} {layers}");
    let torch =
        Torch::running(include_str!("../../../examples/gpt-model/reference.py"), &arguments)?;
    let text = String::from_iter((0..TOKENS).map(|position| format!("{} ", token_at(position))));
    // The first loads its kernels.
    torch.ask(&text)?;
    (0..ROUNDS).map(|_| torch.ask(&text)).collect()
}
