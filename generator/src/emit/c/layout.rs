//! Writes `cuew-toolchain`'s rows of where things are installed as C, so that both loaders have the same.

use cuew_toolchain::__layout::*;
use cuew_toolchain::__libraries::LOWEST_CAPABILITIES;

use super::facts::number;
use crate::emit::source::Source;

/// The tables that `places.c` and a pair's own templates read.
pub fn emit(out: &mut Source) {
    out.line(
        "/* Where CUDA and ROCm are installed. A place is a pattern below each directory that a \
         variable\n * lists, or below the system's root. */\n",
    );
    out.line("typedef struct {\n    const char *base, *pattern;\n} Place;\n");
    for (line, column) in [("#ifdef __aarch64__", 2), ("#else", 1)] {
        out.line(line);
        out.lines(PROCESSOR_WORDS.map(|row| format!("#define OWN_{} {:?}", row[0], row[column])));
    }
    out.line("#endif\n");
    for (name, text) in [
        ("SYSTEM_BASE", SYSTEM),
        ("NVIDIA_WHEELS", WHEELS),
        ("ROCM_WHEEL", ROCM_WHEEL),
        ("SDK_COMPILERS", SDK_COMPILERS[0]),
        ("SDK_TOOLKIT", SDK_COMPILERS[1]),
    ] {
        out.line(format!("#define {name} {text:?}"));
    }
    patterns(out, "in_rocm_folder", IN_ROCM_FOLDER);
    patterns(out, "driver_dirs", DRIVER_DIRS);
    out.line("/* Each major version that dropped GPUs, and the lowest compute capability that it supports. */");
    out.block("OPTIONAL_PART const int lowest_capabilities[][2] = {", "};\n", |out| {
        out.lines(LOWEST_CAPABILITIES.map(|(major, it)| format!("{{{major}, {}}},", number(it))));
    });
    for (line, layout) in [("#ifdef ${EW}_ON_LINUX", LINUX), ("#else", WINDOWS)] {
        out.line(line);
        out.line(format!("#define CONDA_ROOT {:?}", layout.conda_root));
        patterns(out, "library_dirs", layout.library_dirs);
        patterns(out, "site_dirs", layout.site_dirs);
        places(out, "cuda_roots", layout.cuda_roots);
        places(out, "rocm_roots", layout.rocm_roots);
        places(out, "other_site_dirs", layout.other_site_dirs);
        places(out, "python_prefixes", layout.python_prefixes);
    }
    out.line("#endif\n");
}

/// An array that ends in `NULL`.
fn patterns(out: &mut Source, name: &str, patterns: &[&str]) {
    out.block(format!("OPTIONAL_PART const char *const {name}[] = {{"), "};", |out| {
        out.lines(patterns.iter().map(|it| format!("{},", literal(it))));
        out.line("NULL,");
    });
}

fn places(out: &mut Source, name: &str, places: &[Place]) {
    out.block(format!("OPTIONAL_PART const Place {name}[] = {{"), "};", |out| {
        out.lines(places.iter().map(|(base, it)| format!("{{{base:?}, {}}},", literal(it))));
    });
}

/// A pattern, with a macro for each word that depends on the processor.
fn literal(pattern: &str) -> String {
    let steps =
        pattern.split('/').map(|step| match PROCESSOR_WORDS.iter().any(|row| row[0] == step) {
            true => format!("\" OWN_{step} \""),
            false => step.to_owned(),
        });
    // In brackets, or a compiler suspects a missing comma between the parts.
    match Vec::from_iter(steps).join("/") {
        text if text == pattern => format!("\"{text}\""),
        text => format!("(\"{text}\")").replace(" \"\")", ")"),
    }
}
