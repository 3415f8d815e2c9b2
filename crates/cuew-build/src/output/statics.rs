//! `kernels.rs`, which `cuew::include_kernels!` includes. Text goes into it only through `{:?}`
//! or `escape_ascii`.
//!
//! Each image shares its constant with the record that `cuew needs` reads, so the linker keeps both
//! or neither. docs/shipping/releases.md has the format.

use std::fmt;

use cuew_toolchain::Version;

use super::manifest::file_name;
use crate::arches;
use crate::summary::{BuiltImage, BuiltKernel, Summary};

/// Raise it when the statics or the launchers come to need something else of `cuew::__kernels` or
/// `cuew_gpu::__launchers`.
const FORM: u32 = 3;

pub(super) fn text(build: &str, summary: &Summary) -> String {
    let statics: String =
        summary.kernels.iter().map(|kernel| item(build, kernel, summary)).collect();
    let all: String = summary.kernels.iter().map(|it| format!("&{}, ", it.static_name)).collect();
    let count = summary.kernels.len();
    format!(
        "// Written by cuew-build.
__cuew::form!({FORM}); // If this fails, give cuew and cuew-build the same version.
{statics}
/// Every kernel here.
#[allow(dead_code, clippy::must_use_candidate)]
pub fn all() -> [&'static __cuew::Kernel; {count}] {{
    [{all}]
}}
"
    )
}

fn item(build: &str, kernel: &BuiltKernel, summary: &Summary) -> String {
    let BuiltKernel { name, static_name, images, annotated, .. } = kernel;
    let doc = doc(kernel);
    let value = match &summary.not_built {
        Some(why) => {
            let record = record(format_args!("unbuilt {build}"), kernel);
            let (text, start) = (record.clone() + why, record.len());
            format!("__cuew::not_built({name:?}, {text:?}.split_at({start}).1)")
        }
        None => {
            let images: String =
                images.iter().map(|image| element(build, image, kernel, summary)).collect();
            let value = format!("__cuew::kernel({name:?}, const {{ &[\n{images}] }})");
            match annotated.as_deref().map(file_name) {
                Some(file) => {
                    format!("__cuew::annotated({value}, ::core::include_bytes!({file:?}))")
                }
                None => value,
            }
        }
    };
    format!(
        "
#[doc = {doc:?}]
#[allow(dead_code)]
pub static {static_name}: __cuew::Kernel = {value};
"
    )
}

fn element(build: &str, image: &BuiltImage, kernel: &BuiltKernel, summary: &Summary) -> String {
    let toolkit = summary.toolkit.unwrap_or(Version::new(0, 0));
    let BuiltImage { kind, compressed, .. } = image;
    let (arches, ptx) = (arches::list(&image.arches, " "), image.ptx_version.map(numbers));
    let record = image_record(build, image, kernel, summary);
    let (file, record, toolkit) =
        (file_name(&image.file), record.as_bytes().escape_ascii(), numbers(toolkit));
    let bytes = format!("&(__cuew::Aligned(*::core::include_bytes!({file:?})), *b\"{record}\").0");
    format!(
        "    __cuew::image(__cuew::ImageKind::{kind:?}, {arches:?}, {toolkit:?}, {ptx:?}, \
         {compressed}, const {{ {bytes} }}),\n"
    )
}

pub(super) fn doc(kernel: &BuiltKernel) -> String {
    let files = kernel.sources.iter().map(|path| file_name(path).replace('`', ""));
    format!("The kernels of `{}`.", Vec::from_iter(files).join("`, `"))
}

pub(super) fn image_record(
    build: &str,
    image: &BuiltImage,
    kernel: &BuiltKernel,
    summary: &Summary,
) -> String {
    let (kind, toolkit) = (image.kind, summary.toolkit.unwrap_or(Version::new(0, 0)));
    let targets = arches::list(&image.arches, ",");
    let ptx_version = image.ptx_version.map(|it| it.to_string()).unwrap_or_default();
    record(format_args!("image {build} {kind:?} {toolkit} {ptx_version} {targets}"), kernel)
}

fn record(fields: fmt::Arguments, kernel: &BuiltKernel) -> String {
    format!("\0cuew-needs/1 {fields} {}\n", kernel.name.replace(char::is_control, " "))
}

fn numbers(version: Version) -> (u32, u32) {
    (version.major(), version.minor())
}
