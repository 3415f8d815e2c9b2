//! Has PyTorch compute what a test expects.

use std::fs;
use std::process::Command;

/// Reads and writes lists of arrays. Each array is its length, then its elements, all as `f64`.
const FRAME: &str = r#"
import sys, numpy, torch
flat, at, inputs = torch.from_numpy(numpy.fromfile(sys.argv[2])), 0, []
while at < len(flat):
    end = at + 1 + int(flat[at])
    inputs.append(flat[at + 1:end].clone())
    at = end
scope = {"torch": torch, "inputs": iter(inputs), "outputs": []}
exec(sys.argv[1], scope)
with open(sys.argv[2], "wb") as file:
    for output in scope["outputs"]:
        numpy.append([output.numel()], output.detach().cpu().double().flatten().numpy()).tofile(file)
"#;

/// Runs a script that takes flat tensors of `f64` from the iterator `inputs`, and appends real tensors to the
/// list `outputs`. PyTorch takes seconds to start, so give it all cases at once.
pub fn run(script: &str, inputs: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let framed = inputs.iter().flat_map(|it| [it.len() as f64].into_iter().chain(it.clone()));
    fs::write(&file, Vec::from_iter(framed.flat_map(f64::to_ne_bytes))).unwrap();
    let python = Command::new("python3").args(["-c", FRAME, script]).arg(file.path()).status();
    assert!(python.unwrap().success());

    let bytes = fs::read(&file).unwrap();
    let mut values = bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
    let mut outputs = Vec::new();
    while let Some(len) = values.next() {
        outputs.push(values.by_ref().take(len as usize).collect());
    }
    outputs
}
