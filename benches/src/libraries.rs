//! The further libraries that cudarc has too: how many functions each binds, and what its build costs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::report::{Figure, Quantity, Report};
use crate::{Result, process, programs};

/// Our name, and that of cudarc's module.
const LIBRARIES: [(&str, &str); 12] = [
    ("cudart", "runtime"),
    ("cudnn", "cudnn"),
    ("cufft", "cufft"),
    ("cufile", "cufile"),
    ("cupti", "cupti"),
    ("curand", "curand"),
    ("cusolver", "cusolver"),
    ("cusolvermg", "cusolvermg"),
    ("cusparse", "cusparse"),
    ("cutensor", "cutensor"),
    ("nccl", "nccl"),
    ("nvtx", "nvtx"),
];

/// The newest releases that cudarc has, which its build here picks.
const RELEASES: [&str; 4] =
    ["\"cuda-13040\"", "\"cudnn-09021\"", "\"cutensor-02006\"", "\"nccl-02030\""];

const BUILD_TARGET: f64 = 0.5;

/// With no names, it measures all.
pub fn measure(benches: &Path, names: &[&str], report: &mut Report) -> Result<()> {
    let known = LIBRARIES.map(|(name, _)| name);
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(format!("{name:?} is none of {known:?}").into());
    }
    process::run(process::cargo(benches).args(["fetch", "--locked"]))?;
    let cudarc = sources_of_cudarc(benches)?;
    for (name, module) in
        LIBRARIES.into_iter().filter(|(name, _)| names.is_empty() || names.contains(name))
    {
        let ours =
            fs::read_to_string(benches.join(format!("../generator/declarations/{name}.toml")))?;
        let theirs = fs::read_to_string(cudarc.join(module).join("sys/mod.rs"))?;
        let (ours, theirs) = (our_functions(&ours), their_functions(&theirs));
        let lacking = Vec::from_iter(theirs.difference(&ours).copied());
        report.add(Figure {
            name: format!("{name}: cudarc's functions, over ours"),
            cuew: Quantity::Ratio(theirs.len() as f64 / ours.len() as f64),
            at_most: Some(1.0),
            cudarc: None,
            detail: format!("{} and {}; only cudarc has {lacking:?}", theirs.len(), ours.len()),
        });
        let arguments = |krate: &str| format!("-p library-programs -F {krate}-{name}");
        let what = format!("one call of {name}");
        report.add(programs::clean_build(benches, &arguments, &what, "release", BUILD_TARGET)?);
    }
    Ok(())
}

fn sources_of_cudarc(benches: &Path) -> Result<PathBuf> {
    let mut command = process::cargo(benches);
    let metadata =
        process::run(command.args(["metadata", "--frozen", "--format-version=1"]))?.output;
    let is_it = |text: &&str| text.contains("/cudarc-") && text.ends_with("/Cargo.toml");
    let manifest = metadata.split('"').find(is_it).ok_or("cargo does not tell where cudarc is")?;
    Ok(Path::new(manifest).with_file_name("src"))
}

/// The exports in a library's stored declarations, but for the per-thread twins.
fn our_functions(list: &str) -> BTreeSet<&str> {
    let names = list.lines().filter_map(|line| line.strip_prefix("[functions.")?.strip_suffix(']'));
    names.filter(|name| !name.ends_with("_ptsz") && !name.ends_with("_ptds")).collect()
}

/// Those that no condition keeps from [`RELEASES`], but for cudarc's own two.
fn their_functions(source: &str) -> BTreeSet<&str> {
    let is_built =
        |above: &str| !above.starts_with("#[cfg") || RELEASES.iter().any(|it| above.contains(it));
    let lines = source.lines().zip(source.lines().skip(1)).filter(|(above, _)| is_built(above));
    let names =
        lines.filter_map(|(_, line)| Some(line.strip_prefix("pub unsafe fn ")?.split_once('(')?.0));
    names.filter(|name| !name.contains("culib")).collect()
}
