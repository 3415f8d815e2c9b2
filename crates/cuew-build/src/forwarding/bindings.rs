//! Which Rust function stands for each export.

use std::collections::BTreeMap;

use cuew_toolchain::Version;

/// A test of the libraries' crates writes it, since this crate must not depend on those. Its head has its form.
const LIST: &str = include_str!("exports.txt");

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Binding {
    /// Such as `cuew_cublas` or `cuew::nvrtc`.
    pub module: &'static str,
    pub function: &'static str,
    /// If headers differ on what the export means: the first toolkit whose headers agree with the binding, or `?`.
    since: Option<&'static str>,
}

impl Binding {
    /// Whether code that was compiled with this toolkit's headers means by the export what the binding does.
    pub fn is_meant_by(&self, toolkit: Option<Version>) -> bool {
        self.since.is_none_or(|since| since.parse().is_ok_and(|since| toolkit >= Some(since)))
    }
}

/// Those of the symbols that are exports of cuew's libraries.
pub(super) fn find<'a>(symbols: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, Binding> {
    let (mut module, mut all) = ("", BTreeMap::new());
    for line in LIST.lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split(' ');
        match words.next() {
            Some("in") => module = words.next().unwrap_or_default(),
            Some(export) => {
                let function = words.next().unwrap_or(export);
                all.insert(export, Binding { module, function, since: words.next() });
            }
            None => {}
        }
    }
    let binding = |symbol| {
        let versioned = || Some(Binding { since: None, ..*all.get(unversioned(symbol)?)? });
        all.get(symbol).copied().or_else(versioned)
    };
    symbols.filter_map(|symbol| Some((symbol, binding(symbol)?))).collect()
}

/// The headers of nvJitLink and cuFFT have inline functions, such as `nvJitLinkCreate`, that call an export such as
/// `__nvJitLinkCreate_13_0` with the same arguments. The binding picks that export by the library that is loaded.
fn unversioned(symbol: &str) -> Option<&str> {
    let mut parts = symbol.strip_prefix("__")?.rsplitn(3, '_');
    let are_numbers = parts.by_ref().take(2).all(|part| part.parse::<u32>().is_ok());
    parts.next().filter(|_| are_numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path_of(symbol: &str, toolkit: &str) -> Option<String> {
        let binding = find([symbol].into_iter()).remove(symbol)?;
        let is_meant = binding.is_meant_by(toolkit.parse().ok());
        is_meant.then(|| format!("{}::{}", binding.module, binding.function))
    }

    #[test]
    fn an_export_leads_to_the_function_that_takes_its_arguments() {
        for (symbol, toolkit, path) in [
            ("cuInit", "", "cuew::cuInit"),
            ("cuMemAdvise", "12.9", "cuew::cuMemAdvise_v1"),
            ("cuMemAdvise_v2", "13.0", "cuew::cuMemAdvise"),
            ("cuLaunchKernel_ptsz", "13.0", "cuew::cuLaunchKernel_ptsz"),
            ("nvrtcVersion", "13.0", "cuew::nvrtc::nvrtcVersion"),
            ("cublasSgemm_v2", "11.8", "cuew_cublas::cublasSgemm_v2"),
            ("__nvJitLinkCreate_12_0", "12.0", "cuew_nvjitlink::nvJitLinkCreate"),
            (
                "cublasLtMatmulPreferenceSetAttribute",
                "12.0",
                "cuew_cublaslt::cublasLtMatmulPreferenceSetAttribute",
            ),
        ] {
            assert_eq!(path_of(symbol, toolkit).as_deref(), Some(path));
        }
    }

    #[test]
    fn the_runtime_the_legacy_cublas_and_what_old_headers_mean_otherwise_lead_nowhere() {
        for (symbol, toolkit) in [
            ("cudaMalloc", "13.0"),
            ("cublasSgemm", "13.0"),
            ("cuMyOwnHelper", "13.0"),
            ("__cuInit_a_b", "13.0"),
            ("cublasLtMatmulPreferenceSetAttribute", "11.8"),
            ("cublasLtMatmulPreferenceSetAttribute", ""),
            ("cuFileGetStatsL1", "13.0"),
        ] {
            assert_eq!(path_of(symbol, toolkit), None, "{symbol}");
        }
    }
}
