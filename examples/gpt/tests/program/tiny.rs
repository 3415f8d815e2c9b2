//! Tiny models in GPT-2's files.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fs;

use cuew_gpu::half::{bf16, f16};
use gpt_model::{Config, Role, Tensor, Weights};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

/// A token for each character, and then one that ends a text. In GPT-2's spelling of bytes, `Ġ` is a
/// space, and `Ã` and `©` are the two bytes of `é`.
const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyzĠÃ©";
const END: usize = 29;
const CONFIG: Config = Config { vocabulary: END + 1, context: 24, width: 32, heads: 2, layers: 2 };

pub struct Tiny {
    pub config: Value,
    pub tokenizer: Value,
    /// Each one's shape and numbers.
    pub tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
    pub dtype: Dtype,
}

impl Tiny {
    /// Its weights are multiples of 1/128, so every type holds them exactly.
    pub fn random() -> Self {
        let noise = gpt_model::noise(3);
        let mut tiny = Self::with(|tensor| {
            // Small embeddings and large matrices make each token depend on the whole text.
            let scale = match tensor.role {
                Role::Embedding => 0.5,
                Role::Matrix => 3.0,
                Role::Gain | Role::Bias => 1.0,
            };
            noise(tensor).iter().map(|it| (it.to_f32() * scale * 128.0).round() / 128.0).collect()
        });
        tiny.tensors.remove("lm_head.weight");
        tiny
    }

    /// It follows each token with the next one of the alphabet.
    pub fn counting() -> Self {
        let mut tiny = Self::with(|Tensor { name, role, shape }| {
            let is_one = |row, column| match name.as_str() {
                "wte.weight" => row == column,
                "lm_head.weight" => row == column + 1,
                _ => *role == Role::Gain,
            };
            let number = |at| f32::from(is_one(at / CONFIG.width, at % CONFIG.width));
            (0..shape.iter().product::<usize>()).map(number).collect()
        });
        tiny.config["tie_word_embeddings"] = json!(false);
        tiny
    }

    fn with(numbers: impl Fn(&Tensor) -> Vec<f32>) -> Self {
        let tensors = std::cell::RefCell::new(BTreeMap::new());
        let Ok(_) = Weights::new(CONFIG, |tensor| {
            let mut shape = tensor.shape.clone();
            if tensor.name.starts_with("h.") {
                shape.reverse();
            }
            tensors.borrow_mut().insert(tensor.name.clone(), (shape, numbers(tensor)));
            Ok::<_, Infallible>(())
        });
        let mut tensors = tensors.into_inner();
        tensors.remove("lm_head.bias");

        let Config { vocabulary, context, width, heads, layers } = CONFIG;
        let config = json!({
            "model_type": "gpt2", "vocab_size": vocabulary, "n_positions": context, "n_embd": width,
            "n_head": heads, "n_layer": layers, "bos_token_id": END, "eos_token_id": END,
        });
        let tokens = ALPHABET.chars().map(String::from).chain(["<|endoftext|>".into()]);
        let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true });
        let tokenizer = json!({
            "version": "1.0", "added_tokens": [], "pre_tokenizer": bytes, "decoder": bytes,
            "model": { "type": "BPE", "merges": [], "vocab": Map::from_iter(tokens.zip((0..).map(Value::from))) },
        });
        Self { config, tokenizer, tensors, dtype: Dtype::F32 }
    }

    /// Writes a folder whose name has a space.
    pub fn save(&self) -> TempDir {
        let encode = |number: &f32| match self.dtype {
            Dtype::F16 => f16::from_f32(*number).to_le_bytes().to_vec(),
            Dtype::BF16 => bf16::from_f32(*number).to_le_bytes().to_vec(),
            _ => number.to_le_bytes().to_vec(),
        };
        let data = Vec::from_iter(
            self.tensors.values().map(|it| Vec::from_iter(it.1.iter().flat_map(encode))),
        );
        let views = self.tensors.iter().zip(&data).map(|((name, (shape, _)), data)| {
            (name, TensorView::new(self.dtype, shape.clone(), data).unwrap())
        });
        let folder = TempDir::with_prefix("tiny model ").unwrap();
        for (name, bytes) in [
            ("config.json", self.config.to_string().into_bytes()),
            ("tokenizer.json", self.tokenizer.to_string().into_bytes()),
            ("model.safetensors", safetensors::serialize(views, None).unwrap()),
        ] {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        folder
    }
}
