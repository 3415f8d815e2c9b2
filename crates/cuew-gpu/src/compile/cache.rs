//! Keeping NVRTC's results in the user's cache of kernels.
//!
//! The key of a program, its target and NVRTC leads to the paths of the last survey. That key with the
//! present state of those paths leads to the image. Whatever fails here only means that NVRTC runs.

use std::env;
use std::path::{Path, PathBuf};

use blake3::Hash;
use cuew_cache::{Inspection, Key, Moment, Store};

use super::compiler::Compiler;
use super::image::Image;
use super::options::Options;
use super::program::Program;
use super::supplies::Supplies;
use super::survey::Survey;
use crate::error::Result;
use crate::headers;

/// Part of every key. A change to the layout of an entry, or to the way NVRTC is called, needs a new one.
const KIND: &str = concat!("NVRTC 3, cuew-gpu ", env!("CARGO_PKG_VERSION"));

/// How the variables start that NVRTC and its parts read. `NVRTC_APPEND_FLAGS` can name any file.
const VARIABLES: [&str; 7] =
    ["NVRTC", "NVVM", "NV_NVVM", "LIBNVVM", "EDG_", "LLVM_OVERRIDE", "DUMP_KNOBS"];

/// Trimming lists the whole cache, so it is done about once for each such share of the limit that is written.
const TRIMS_PER_LIMIT: u64 = 256;

/// `target` must settle what `compile` compiles for, given the NVRTC.
pub(super) fn get_or_compile(
    program: &Program,
    target: &str,
    compile: impl FnOnce() -> Result<(Image, Supplies)>,
) -> Result<Image> {
    let Some(request) = Request::new(program, target) else { return Ok(compile()?.0) };
    let known = request.store.get(&request.key).and_then(|paths| Survey::again(&paths));
    if let Some(image) = known.and_then(|survey| request.get(&survey)) {
        return Ok(image);
    }
    // The clock is read first, so that a file which is older than that is what NVRTC read too.
    let start = request.store.now();
    let Some(survey) = request.survey(&Supplies::default()) else {
        return Ok(compile()?.0);
    };
    if let Some(image) = request.get(&survey) {
        request.put_paths(&survey);
        return Ok(image);
    }
    let (image, supplies) = compile()?;
    if !survey.still_holds() {
        return Ok(image);
    }
    // What was supplied leads to further headers, which most programs should not pay for.
    let survey = if supplies.has_headers { request.survey(&supplies) } else { Some(survey) };
    if let Some(survey) = survey
        && start.is_ok_and(|start| request.is_unchanged_since(start, &survey))
    {
        request.put(&survey, &image);
    }
    Ok(image)
}

struct Request<'a> {
    program: &'a Program,
    store: Store,
    compiler: Compiler,
    working_dir: PathBuf,
    key: Hash,
}

impl<'a> Request<'a> {
    /// `None` if the cache is off, or cannot be trusted with this compilation.
    fn new(program: &'a Program, target: &str) -> Option<Self> {
        if cuew_loader::is_stood_in() || is_steered() {
            return None;
        }
        let store = Store::find(&cuew_loader::toolchain_environment()).ok()??;
        let options = Options::read(&program.options)?;
        let (compiler, working_dir) = (Compiler::expected()?, env::current_dir().ok()?);

        let Program { source, file_name, options: words, headers, name_expressions } = program;
        let mut key = Key::new();
        key.add(KIND).add(target).add(compiler.stamp.as_bytes()).add(source);
        key.add(format!("{:?}", (file_name, words, name_expressions, &compiler.include_dirs)));
        key.add(format!(
            "{:?}",
            options.is_for_debugger.then(|| (&working_dir, env::var_os("PWD")))
        ));
        for (names, text) in headers::STANDARD {
            key.add(names.join(" ")).add(text);
        }
        for (name, text) in headers {
            key.add(name).add(text);
        }
        Some(Self { program, store, compiler, working_dir, key: key.finish() })
    }

    fn survey(&self, supplies: &Supplies) -> Option<Survey> {
        let options = Options::read(&[&self.program.options[..], &supplies.options].concat())?;
        Survey::of(self.program, &options, &self.compiler.include_dirs, supplies.has_headers)
    }

    fn image_key(&self, survey: &Survey) -> Hash {
        Key::new().add(self.key.as_bytes()).add(survey.digest().as_bytes()).finish()
    }

    /// An entry's parts are the code, its target, the log and each lowered name.
    fn get(&self, survey: &Survey) -> Option<Image> {
        let mut parts = self.store.get(&self.image_key(survey))?.into_iter();
        let bytes = parts.next()?;
        let mut text = || String::from_utf8(parts.next()?).ok();
        let (arch, log) = (text()?.parse().ok()?, text()?);
        let names = self.program.name_expressions.iter().map(|it| Some((it.clone(), text()?)));
        Some(Image { bytes, arch, log, lowered_names: names.collect::<Option<_>>()? })
    }

    fn put(&self, survey: &Survey, image: &Image) {
        let (key, arch) = (self.image_key(survey), image.arch.to_string());
        let mut parts = vec![&image.bytes[..], arch.as_bytes(), image.log.as_bytes()];
        parts.extend(image.lowered_names.iter().map(|(_, name)| name.as_bytes()));
        let _ = self.store.put(&key, &parts);
        self.put_paths(survey);

        // Processes share no count of what they have written, so the key serves as a throw of dice.
        let sizes = parts.iter().map(|it| it.len()).chain(survey.paths.iter().map(|it| it.0.len()));
        let throw = key.as_bytes().first_chunk().map_or(0, |it| u64::from_le_bytes(*it));
        if throw % (self.store.limit() / TRIMS_PER_LIMIT + 1) <= sizes.sum::<usize>() as u64 {
            let _ = self.store.trim();
        }
    }

    fn put_paths(&self, survey: &Survey) {
        let _ = self.store.put(&self.key, &Vec::from_iter(survey.paths.iter().map(|it| &it.0)));
    }

    /// Whether the compilation that has just ended saw what the key and the survey say.
    fn is_unchanged_since(&self, start: Moment, survey: &Survey) -> bool {
        let mut inspection = Inspection::new(start, &self.working_dir, None);
        let files = self.compiler.files.iter().map(|file| (file.as_path(), true));
        let paths = survey.paths.iter().map(|(path, is_there)| (Path::new(path), *is_there));
        let is_as_it_was = |(path, is_there): (&Path, bool)| {
            let path = self.working_dir.join(path);
            if is_there { inspection.is_settled(&path) } else { inspection.was_absent(&path) }
        };
        !cuew_loader::is_stood_in()
            && Compiler::loaded().is_some_and(|it| it == self.compiler)
            && env::current_dir().is_ok_and(|it| it == self.working_dir)
            && files.chain(paths).all(is_as_it_was)
    }
}

fn is_steered() -> bool {
    let is_read = |name: &[u8]| VARIABLES.iter().any(|start| name.starts_with(start.as_bytes()));
    env::vars_os().any(|(name, _)| is_read(name.as_encoded_bytes()))
}
