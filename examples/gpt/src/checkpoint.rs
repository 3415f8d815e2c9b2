//! Reads the weights of model.safetensors, as transformers saves them.

use cuew_gpu::half::{bf16, f16};
use gpt_model::{Result, Role, Tensor};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::description::Description;

pub struct Checkpoint<'a> {
    tensors: SafeTensors<'a>,
    is_tied: bool,
}

impl<'a> Checkpoint<'a> {
    pub fn parse(bytes: &'a [u8], description: &Description) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes)
            .map_err(|why| format!("it is cut short, or is not a safetensors file ({why})"))?;
        let checkpoint = Self { tensors, is_tied: description.is_tied };
        let layers = description.config.layers;
        if checkpoint.find(&format!("h.{layers}.ln_1.weight")).is_some() {
            return Err(format!("it has more layers than the {layers} of config.json").into());
        }
        Ok(checkpoint)
    }

    /// The numbers of a tensor, row by row.
    pub fn numbers(&self, Tensor { name, role, shape }: &Tensor) -> Result<Vec<f32>> {
        match (name.as_str(), role, &shape[..]) {
            ("lm_head.bias", _, &[len]) => Ok(vec![0.0; len]),
            ("lm_head.weight", ..) if self.is_tied => self.read("wte.weight", shape),
            ("lm_head.weight", ..) => self.read(name, shape),
            // The layers' matrices are saved with a row for each input.
            (_, Role::Matrix, &[outputs, inputs]) => {
                let saved = self.read(name, &[inputs, outputs])?;
                let column = |output| saved[output..].iter().step_by(outputs).copied();
                Ok((0..outputs).flat_map(column).collect())
            }
            _ => self.read(name, shape),
        }
    }

    /// A model that was saved together with its head has a prefix on the other names.
    fn find(&self, name: &str) -> Option<TensorView<'a>> {
        let with = |prefix| self.tensors.tensor(&format!("{prefix}{name}")).ok();
        ["", "transformer."].into_iter().find_map(with)
    }

    fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.find(name).ok_or_else(|| format!("it has no tensor {name}"))?;
        let (found, bytes) = (tensor.shape(), tensor.data());
        if found != shape {
            return Err(format!("{name} is {found:?}, and config.json needs {shape:?}").into());
        }
        match tensor.dtype() {
            Dtype::F32 => Ok(widen(bytes, f32::from_le_bytes)),
            Dtype::F16 => Ok(widen(bytes, f16::from_le_bytes)),
            Dtype::BF16 => Ok(widen(bytes, bf16::from_le_bytes)),
            other => Err(format!("{name} holds {other}, and not F32, F16 or BF16").into()),
        }
    }
}

fn widen<T: Into<f32>, const N: usize>(bytes: &[u8], from: impl Fn([u8; N]) -> T) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|number| from(*number).into()).collect()
}
