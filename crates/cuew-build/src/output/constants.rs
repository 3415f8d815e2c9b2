//! `constants.rs`: a string of PTX for each source, which carries that source's other images in a comment.
//!
//! The crate that includes the file needs no crate of cuew's.

use std::fs;
use std::path::{Path, PathBuf};

use cuew_image::ptx::Outline;
use cuew_image::{Carrier, Linked, ptx_texts};
use cuew_toolchain::{Arch, ImageKind, Version};

use super::statics::{doc, image_record};
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::summary::{BuiltImage, BuiltKernel, Summary};

/// Writes each kernel's text beside `file`, and gives the content of `file`.
pub(super) fn write_texts(build: &str, summary: &Summary, file: &Path) -> Result<String> {
    let mut items = "// Written by cuew-build.\n".to_owned();
    for kernel in &summary.kernels {
        let text = match &summary.not_built {
            Some(why) => why.lines().map(|line| format!("// {line}\n")).collect(),
            None => carrier(kernel, summary.toolkit.unwrap_or(Version::new(0, 0)))?,
        };
        let name = format!("{}.carrier.ptx", kernel.static_name.to_lowercase());
        let path = file.with_file_name(&name);
        fs::write(&path, &text).map_err(Error::io("write", &path))?;
        let records = kernel.images.iter().map(|it| image_record(build, it, kernel, summary));
        items += &item(kernel, &name, text.len(), &records.collect::<String>());
    }
    Ok(items)
}

/// The text is in a static, since a constant's own bytes are copied into each unit of code that uses it. The
/// records that `cuew needs` reads share that static, so the linker keeps both or neither.
fn item(kernel: &BuiltKernel, file: &str, length: usize, records: &str) -> String {
    let (doc, name) = (doc(kernel), &kernel.static_name);
    let (count, records) = (records.len(), records.as_bytes().escape_ascii());
    format!(
        "
#[doc = {doc:?}]
#[allow(dead_code, unsafe_code)]
pub const {name}: &str = {{
    static BYTES: ([u8; {length}], [u8; {count}]) = (*::core::include_bytes!({file:?}), *b\"{records}\");
    // SAFETY: cuew-build wrote that file from a string.
    unsafe {{ ::core::str::from_utf8_unchecked(&BYTES.0) }}
}};
"
    )
}

/// The PTX for the lowest target is the text, as that runs on the most GPUs.
fn carrier(kernel: &BuiltKernel, toolkit: Version) -> Result<String> {
    let is_ptx = |image: &&BuiltImage| image.kind == ImageKind::Ptx;
    let Some(lowest) = kernel.images.iter().filter(is_ptx).min_by_key(|it| &it.arches) else {
        refuse!(Target, "`ptx_constants` needs PTX, and `{}` has none that can load", kernel.name);
    };
    let code =
        |it: &BuiltImage| Linked { target: it.arches[0].clone(), toolkit, ptx: it.ptx_version };
    let read = |file: &PathBuf| fs::read(file).map_err(Error::io("read", file));

    let mut carrier = Carrier::default();
    for image in kernel.images.iter().filter(|image| image.file != lowest.file) {
        carrier.add_image(&code(image), &read(&image.file)?);
    }
    if let Some(ptx) = kernel.annotated.as_ref().map(read).transpose()? {
        // Its directives are in its first lines.
        let outline = Outline::new(&ptx[..ptx.len().min(4096)]);
        if let Some(target) = outline.target().and_then(|it| it.parse::<Arch>().ok()?.to_ptx()) {
            carrier.add_lines(&Linked { target, toolkit, ptx: outline.version() }, &ptx);
        }
    }
    let texts = ptx_texts(&read(&lowest.file)?).map_err(|why| {
        Error::new(ErrorKind::Io, format_args!("cannot read {}: {why}", lowest.file.display()))
    })?;
    Ok(carrier.finish(&code(lowest), &texts.concat()))
}
