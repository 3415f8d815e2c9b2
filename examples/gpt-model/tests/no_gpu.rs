//! The model on a mock machine, which runs its kernels and computes its products. No test needs a GPU.
//! Those that run kernels need nvcc for the build: `cargo test --test no_gpu -- --include-ignored`.

use cuew_gpu::Device;
use cuew_gpu::half::bf16;
use cuew_mock::Machine;
use gpt_model::{Config, Model, Result};

const TINY: Config = Config { vocabulary: 50, context: 8, width: 16, heads: 2, layers: 2 };

fn model() -> Result<Model<bf16>> {
    Model::seeded(&Device::open(0)?.stream()?, TINY, 1)
}

#[test]
#[ignore = "needs nvcc"]
fn built_by_wheels_a_graph_gives_the_same_tokens_with_one_launch_for_each() -> Result<()> {
    let machine = Machine::default().install()?;
    let expected = model()?.generate(&[1, 2, 3], 5)?;
    assert!(expected.iter().any(|token| *token != expected[0]), "{expected:?}");

    let mut model = model()?.with_graph()?;
    let before = machine.calls().len();
    assert_eq!(model.generate(&[1, 2, 3], 5)?, expected);
    let count = |name| machine.calls()[before..].iter().filter(|call| call.name() == name).count();
    assert_eq!(["cuGraphLaunch", "cuLaunchKernel", "cublasLtMatmul"].map(count), [7, 0, 0]);
    drop(model);
    Ok(machine.check()?)
}

#[test]
#[ignore = "needs nvcc"]
fn built_by_wheels_the_logits_depend_on_the_earlier_tokens_of_this_text_alone() -> Result<()> {
    let _machine = Machine::default().install()?;
    let mut model = model()?.with_graph()?;
    let mut after = |first| -> Result<_> {
        model.restart();
        model.step(first)?;
        Ok(model.step(9)?.to_vec())
    };
    let (first, other, again) = (after(1)?, after(2)?, after(1)?);
    assert!(first != other && first == again);
    Ok(())
}

#[test]
#[ignore = "needs nvcc"]
fn built_by_wheels_the_context_can_be_filled_and_no_more() -> Result<()> {
    let _machine = Machine::default().install()?;
    let mut model = model()?.with_graph()?;
    assert_eq!(model.generate(&[49], TINY.context)?.len(), TINY.context);
    assert!(model.generate(&[1], TINY.context + 1).unwrap_err().to_string().contains("is full"));
    Ok(())
}

#[test]
fn what_would_reach_past_a_buffer_is_refused_before_any_launch() -> Result<()> {
    let machine = Machine::default().install()?;
    for (prompt, why) in [(&[50][..], "no token 50"), (&[], "is empty")] {
        assert!(model()?.generate(prompt, 1).unwrap_err().to_string().contains(why));
    }
    for config in [Config { heads: 3, ..TINY }, Config { context: usize::MAX / 4 + 1, ..TINY }] {
        assert!(Model::seeded(&Device::open(0)?.stream()?, config, 1).is_err());
    }
    let too_few = Model::new(&Device::open(0)?.stream()?, TINY, |_| Ok(vec![0.0; TINY.width]));
    assert!(too_few.unwrap_err().to_string().contains("16 numbers do not fit"));
    assert!(machine.calls().iter().all(|call| call.kernel().is_none()));
    Ok(())
}

#[test]
fn with_no_cublaslt_the_error_names_it() -> Result<()> {
    let _machine = Machine::default().no_cublaslt().install()?;
    assert!(model().unwrap_err().to_string().contains("cuBLASLt"));
    Ok(())
}
