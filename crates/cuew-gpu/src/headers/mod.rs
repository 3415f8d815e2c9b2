//! What to do about a header that NVRTC cannot open.

mod rivals;
mod standard;

pub(crate) use rivals::Rivals;
pub(crate) use standard::{IMPLICIT, STANDARD};

/// How the names of NVIDIA's headers start, and the wheel that has them in CUDA 13 and before it.
const WHEELS: [(&[&str], [&str; 2]); 3] = [
    (&["cuda/", "cub/", "thrust/", "nv/"], ["nvidia-cuda-cccl"; 2]),
    (&["crt/"], ["nvidia-cuda-crt", "nvidia-cuda-nvcc"]),
    (
        &["cuda.h", "cuda_", "cuComplex.h", "cooperative_groups", "mma.h"],
        ["nvidia-cuda-runtime"; 2],
    ),
];

/// The header that a failed compilation could not open.
pub(crate) fn missing_in(log: &str) -> Option<&str> {
    // "cannot open" or, if there is no include path, "could not open".
    log.split_once("not open source file \"")?.1.split('"').next()
}

pub(crate) fn is_standard(name: &str) -> bool {
    STANDARD.iter().any(|(names, _)| names.contains(&name))
}

/// How to get one of NVIDIA's headers for an NVRTC of this major version.
pub(crate) fn cure(name: &str, major: u32) -> Option<String> {
    let has_it = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let wheel = match WHEELS.iter().find(|(starts, _)| has_it(starts))?.1 {
        [wheel, _] if major >= 13 => format!("'{wheel}=={major}.*'"),
        [_, wheel] => format!("{wheel}-cu{major}"),
    };
    Some(format!("{name} is in NVIDIA's toolkit, and in a wheel: pip install {wheel}"))
}
