//! Reads config.json, and refuses a model that the kernels would compute wrongly.

use gpt_model::{Config, Result};
use serde_json::{Value, json};

/// GPT-2's own, which transformers assumes if config.json names none.
const END_OF_TEXT: u32 = 50256;

pub struct Description {
    pub config: Config,
    /// Each of these ends a text.
    pub end_tokens: Vec<u32>,
    /// Whether the last matrix is the table of the tokens' embeddings.
    pub is_tied: bool,
}

impl Description {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let json: Value =
            serde_json::from_slice(bytes).map_err(|why| format!("it is not JSON: {why}"))?;
        let architecture = &json["model_type"];
        if architecture != "gpt2" {
            return Err(format!(
                "its model_type is {architecture}, and this program runs only \"gpt2\""
            )
            .into());
        }
        let size = |key| {
            let size = json[key].as_u64().and_then(|size| usize::try_from(size).ok());
            size.ok_or_else(|| format!("its {key} is {}, which is not a size", json[key]))
        };
        let config = Config {
            vocabulary: size("vocab_size")?,
            context: size("n_positions")?,
            width: size("n_embd")?,
            heads: size("n_head")?,
            layers: size("n_layer")?,
        };
        config.check()?;
        check_settings(&json, config)?;

        let token = |it: &Value| it.as_u64()?.try_into().ok();
        let end_tokens = match json.get("eos_token_id") {
            None => vec![END_OF_TEXT],
            Some(Value::Array(several)) => several.iter().filter_map(token).collect(),
            Some(one) => token(one).into_iter().collect(),
        };
        Ok(Self { config, end_tokens, is_tied: json["tie_word_embeddings"] != false })
    }
}

/// A setting that is left out has GPT-2's value.
fn check_settings(json: &Value, config: Config) -> Result<()> {
    let supported: [(_, &[Value]); 6] = [
        // These are names of one function.
        (
            "activation_function",
            &[json!("gelu_new"), json!("gelu_fast"), json!("gelu_pytorch_tanh")],
        ),
        ("n_inner", &[json!(4 * config.width)]),
        ("layer_norm_epsilon", &[json!(1e-5)]),
        ("scale_attn_weights", &[json!(true)]),
        ("scale_attn_by_inverse_layer_idx", &[json!(false)]),
        ("add_cross_attention", &[json!(false)]),
    ];
    for (key, values) in supported {
        let (value, usual) = (&json[key], &values[0]);
        if !value.is_null() && !values.contains(value) {
            return Err(
                format!("its {key} is {value}, and the kernels compute only {usual}").into()
            );
        }
    }
    Ok(())
}
