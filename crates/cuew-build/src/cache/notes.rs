//! Notes on what a job depends on besides its files: the time, and files that it tests for but does not read.
//!
//! Finding that out takes too long for every build. So it is done after the job has run, and kept with the job's
//! list of files. The notes are part of the result's key, so outdated notes never lead to a result.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use cuew_cache::{Directives, Pieces};

use super::ingredients::Note;
use super::memo::Memo;
use crate::project::Paths;

/// All paths here are portable.
pub(super) struct Notes<'a> {
    paths: &'a Paths,
    command_line: &'a str,
    system_notes: Memo<Vec<(Note, String)>>,
    words: Memo<Words>,
}

/// What one file can add to a pasted name, and the macros that it defines.
struct Words {
    pieces: Pieces,
    macros: Vec<String>,
}

impl Words {
    fn of(source: &[u8]) -> Self {
        let (directives, pieces) = Directives::with_pieces(source);
        Self { pieces, macros: directives.macros.into_iter().map(|it| it.name).collect() }
    }
}

impl<'a> Notes<'a> {
    /// `command_line` is the directives that its options stand for.
    pub fn new(paths: &'a Paths, command_line: &'a str) -> Self {
        Self { paths, command_line, system_notes: Memo::new(), words: Memo::new() }
    }

    /// The source is the first of `files`. Those that are not the project's own are the compiler's.
    pub fn on(&self, files: &[String], is_own: impl Fn(&str) -> bool) -> Vec<(Note, String)> {
        let Some(source) = files.first() else { return Vec::new() };
        let (own, system): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_own(file));
        let mut all = vec![self.words.get("", || Words::of(self.command_line.as_bytes()))];
        all.extend(own.iter().map(|file| self.words(file)));

        let tellers = [source].into_iter().chain(own).zip(&all);
        let tellers = tellers.filter(|(_, words)| words.pieces.has_clock());
        let mut notes = Vec::from_iter(tellers.map(|(file, _)| (Note::Clock, file.clone())));
        for file in &system {
            notes.extend(self.on_system_header(file).iter().cloned());
        }

        // The compiler's many headers add only macros and underscores to a pasted name. So they are lexed only
        // if the project's own words could spell the rest of one.
        let at_most = gathered(Pieces::underscores(), &all);
        if at_most.may_paste_clock(|_| true) || at_most.may_paste_probe() {
            all.extend(system.iter().map(|file| self.words(file)));
            let macros: HashSet<_> = all.iter().flat_map(|it| &it.macros).map(|it| &**it).collect();
            let pieces = gathered(Pieces::default(), &all);
            let is_clock = pieces.may_paste_clock(|word| macros.contains(word));
            notes.extend(is_clock.then(|| (Note::Clock, source.clone())));
            notes.extend(pieces.may_paste_probe().then(|| (Note::PastedProbe, String::new())));
        }
        notes
    }

    /// A file that cannot be read keeps the result out of the cache anyway.
    fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.paths.local(file)).unwrap_or_default()
    }

    fn words(&self, file: &str) -> Arc<Words> {
        self.words.get(file, || Words::of(&self.read(file)))
    }

    fn on_system_header(&self, file: &str) -> Arc<Vec<(Note, String)>> {
        self.system_notes.get(file, || {
            let bytes = self.read(file);
            let text = String::from_utf8_lossy(&bytes);
            // Few of these headers need the lexer, which is slow in a build script.
            let has = |signs: [&str; 2]| signs.iter().any(|sign| text.contains(sign));
            let mut notes = Vec::new();
            if has(["has_include", "HAS_INCLUDE"]) {
                notes = probes_of(&self.paths.local(file), Directives::of(&bytes));
            }
            if has(["__DATE__", "__TIME"]) && self.words(file).pieces.has_clock() {
                notes.push((Note::Clock, file.to_owned()));
            }
            notes
        })
    }
}

fn gathered(mut pieces: Pieces, files: &[Arc<Words>]) -> Pieces {
    files.iter().for_each(|file| pieces.add(&file.pieces));
    pieces
}

fn probes_of(header: &Path, directives: Directives) -> Vec<(Note, String)> {
    let Directives { mut probes, spellings, probes_any, defined, .. } = directives;
    probes.extend(defined.into_iter().filter(|_| probes_any));
    let quoted = spellings.iter().filter(|it| it.is_quoted && probes.contains(&it.name));
    let beside = quoted.map(|it| header.with_file_name(&it.name).to_string_lossy().into_owned());
    let names = beside.chain(probes.iter().cloned()).filter(|name| !name.is_empty());
    let any = probes_any.then(|| (Note::ComputedProbe, String::new()));
    names.map(|name| (Note::Probe, name)).chain(any).collect()
}
