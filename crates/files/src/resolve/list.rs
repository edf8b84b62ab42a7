//! Opens a list, and turns its records into files to read and notes to report.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::place::{Disk, Place};
use super::{BATCH_LEN, Resolved, Resolver, history};
use crate::error::invalid;
use crate::parse::bag::{Declaration, Role};
use crate::parse::lines::{Ending, Lines};
use crate::parse::{Entry, Fault, Parser, Record, Traits};
use crate::platform::{open_list, regular_len};
use crate::{Advice, Cause, CheckOptions, FileHasher, Fingerprint, Note};

/// Opens the list at `path`, where `-` is standard input. Every job opens its lists here.
pub fn open(hasher: &FileHasher, path: &Path, options: &CheckOptions) -> io::Result<Parser> {
    let mut file = open_list(path)?;
    if let Some(root) = history::real_root_of(path).filter(|_| !options.gnu) {
        let history = history::load(hasher, &root, &options.checksums)?;
        return Ok(Parser::of_history(history, &options.checksums));
    }
    let ending = match options {
        CheckOptions { zero_terminated: true, .. } => Ending::Nul,
        CheckOptions { gnu: true, .. } => Ending::Newline,
        _ if is_file(path) && ends_in_nul(&mut file)? => Ending::Nul,
        _ => Ending::Either,
    };
    let lines = Lines::of_file(file, ending, hasher.list_encoding);
    let mut parser = Parser::new(lines, path, &options.checksums);
    if path.file_name().is_some_and(|name| Role::of_manifest(name.as_ref()).is_some()) {
        let declaration = path.with_file_name("bagit.txt");
        let read =
            regular_len(&declaration).and_then(|_| Declaration::read(File::open(declaration)?));
        parser.bag_version = read.ok().map(|(declaration, _)| declaration.version);
    }
    Ok(if options.gnu { parser.like_gnu() } else { parser })
}

/// Whether `path` can be read more than once, unlike a pipe.
pub fn is_file(path: &Path) -> bool {
    // Opening one of these names again may share the position of the first.
    path.as_os_str() != "-" && !path.starts_with("/dev") && regular_len(path).is_ok()
}

/// The last bytes of a list tell whether its lines end in NUL. Its first line cannot, if a name
/// there has a line break.
fn ends_in_nul(file: &mut File) -> io::Result<bool> {
    let (mut first, mut last) = ([0], [0; 2]);
    if file.seek(SeekFrom::End(-2)).is_ok() {
        file.read_exact(&mut last)?;
    }
    file.rewind()?;
    if !matches!(last, [1..=255, 0]) {
        return Ok(false);
    }
    file.read_exact(&mut first)?;
    // UTF-16 may end in a NUL too, and starts with one of these bytes.
    file.rewind().map(|()| first[0] < 0xfe)
}

/// Keeps the likeliest reason why a list has no entry.
#[derive(Default)]
pub struct FirstFault(Option<(u64, Fault)>);

impl FirstFault {
    pub fn add(&mut self, line: u64, fault: &Fault) {
        // What is wrong with a table's header is found last, and explains the lines below it.
        if *fault != Fault::Prose && self.0.as_ref().is_none_or(|(first, _)| line <= *first) {
            self.0 = Some((line, fault.clone()));
        }
    }

    /// The error for a list that has no entry.
    pub fn no_entries(&self) -> io::Error {
        let cause = self
            .0
            .as_ref()
            .map_or(String::new(), |(line, fault)| format!(" (line {line}: {fault})"));
        invalid(format!("no properly formatted checksum lines found{cause}"))
    }
}

/// An entry, with the path of its file.
pub struct Listed {
    pub path: PathBuf,
    pub content: Fingerprint,
    /// Why the file is not to be read.
    pub obstacle: Option<io::Error>,
    /// The name as it is written, if it deserves a [second try](Naming::retry).
    pub deferred: Option<Vec<u8>>,
}

pub enum Item {
    File(Listed),
    Note(Note),
    /// The next item may take long to arrive.
    Stall,
}

/// Finds the files of one list on the disk. The reads share it, for their second tries.
pub struct Naming<'a> {
    hasher: &'a FileHasher,
    options: &'a CheckOptions,
    pub path: &'a Path,
    pub disk: Disk<'a>,
    resolver: Mutex<Resolver<'a>>,
}

impl<'a> Naming<'a> {
    /// A caller that reads the files, and gives each its second try, `may_defer`.
    pub fn new(
        hasher: &'a FileHasher,
        path: &'a Path,
        options: &'a CheckOptions,
        disk: Disk<'a>,
        may_defer: bool,
    ) -> Arc<Self> {
        let mut resolver =
            Resolver::new(hasher, options, path.strip_prefix(disk.base).unwrap_or(path));
        match is_file(path) {
            true => resolver.defers_accents = may_defer && !options.strict && !options.gnu,
            false => resolver = resolver.read_once(),
        }
        Arc::new(Self { hasher, options, path, disk, resolver: resolver.into() })
    }

    fn resolver(&self) -> MutexGuard<'_, Resolver<'a>> {
        self.resolver.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_again(&self) -> io::Result<impl Iterator<Item = Entry> + use<>> {
        Ok(open(self.hasher, self.path, self.options)?.filter_map(|record| match record {
            Ok(Record::Entry(entry)) => Some(entry),
            _ => None,
        }))
    }

    /// The file whose name is `written` but for its accents, if there is one.
    pub fn retry(&self, written: &[u8]) -> Option<io::Result<PathBuf>> {
        let found = self.disk.with_other_accents(written)?;
        let granted = self.resolver().retry(written, &found, || self.read_again());
        Some(granted.map(|()| self.disk.path(found)))
    }

    /// A note on each way in which names have been changed since the last call.
    pub fn take_changes(&self) -> Vec<Note> {
        self.resolver().changes.drain(..).map(|cause| Note::new(self.path, cause)).collect()
    }

    fn note(&self, line: u64, cause: Cause) -> Item {
        Item::Note(self.options.note(self.path, line, cause))
    }

    fn listed(&self, entry: Resolved, is_deferred: bool) -> Item {
        let Resolved { name, content, is_twin, .. } = entry;
        let why = format!(
            "it lies outside the searched folder; for a copy there, use {}",
            Advice::StripPrefix("FOLDER")
        );
        let outside = self.disk.is_out_of_bounds(&name).then(|| io::Error::other(why));
        let obstacle = is_twin.then(Resolved::twin_error).or(outside);
        let deferred = (is_deferred && obstacle.is_none()).then(|| name.clone());
        Item::File(Listed { path: self.disk.path(name), content, obstacle, deferred })
    }
}

/// A list whose names are resolved on the disk as it is read.
pub struct List<'a> {
    naming: Arc<Naming<'a>>,
    pub parser: Parser,
    ready: VecDeque<Item>,
    first_fault: FirstFault,
    has_entries: bool,
    has_ended: bool,
    is_read_whole: bool,
}

impl<'a> List<'a> {
    /// Opens a list whose names are relative to the working folder.
    pub fn open(
        hasher: &'a FileHasher,
        path: &'a Path,
        options: &'a CheckOptions,
    ) -> io::Result<Self> {
        Self::with(Naming::new(hasher, path, options, Disk::at(Path::new("")), false))
    }

    pub fn with(naming: Arc<Naming<'a>>) -> io::Result<Self> {
        let parser = open(naming.hasher, naming.path, naming.options)?;
        let (ready, first_fault, has_entries, has_ended, is_read_whole) = Default::default();
        Ok(Self { naming, parser, ready, first_fault, has_entries, has_ended, is_read_whole })
    }

    /// Whether it has been read to its end, and has no entry.
    pub fn is_empty(&self) -> bool {
        self.is_read_whole && !self.has_entries
    }

    fn read_batch(&mut self) -> io::Result<()> {
        // `None` stands for the next of the entries.
        let (mut items, mut entries, naming) = (Vec::new(), Vec::new(), &self.naming);
        let (mut is_undecided, mut ending, mut resolver) = (false, Ok(()), naming.resolver());
        while items.len() < BATCH_LEN && !self.has_ended {
            match self.parser.next() {
                Some(Ok(Record::Entry(entry))) => {
                    is_undecided |= resolver.is_undecided(&entry);
                    entries.push(entry);
                    items.push(None);
                }
                Some(Ok(Record::Fault(line, fault))) => {
                    self.first_fault.add(line, &fault);
                    items.push(Some(naming.note(line, Cause::Line(fault))));
                }
                Some(Ok(Record::Aside(_))) => {}
                // A choice must not depend on how fast the lines arrive.
                Some(Ok(Record::Stall)) if is_undecided => {}
                Some(Ok(Record::Stall)) => {
                    items.push(Some(Item::Stall));
                    break;
                }
                last => (self.has_ended, ending) = (true, last.transpose().map(drop)),
            }
        }
        self.has_entries |= !entries.is_empty();
        let resolved =
            resolver.resolve(entries, self.has_ended, &naming.disk, || naming.read_again())?;
        let mut files = resolved.into_iter().map(|entry| {
            let is_deferred = resolver.defers(&entry);
            naming.listed(entry, is_deferred)
        });
        self.ready.extend(items.into_iter().filter_map(|item| item.or_else(|| files.next())));
        ending
    }

    fn end(&mut self, error: Option<io::Error>) {
        (self.has_ended, self.is_read_whole) = (true, error.is_none());
        let error = error.or_else(|| (!self.has_entries).then(|| self.first_fault.no_entries()));
        if !self.naming.resolver().defers_accents {
            self.ready.extend(self.naming.take_changes().into_iter().map(Item::Note));
        }
        let causes = closing_notes(self.parser.traits(), self.naming.disk);
        self.ready
            .extend(causes.chain(error.map(Cause::Unreadable)).map(|it| self.naming.note(0, it)));
    }
}

/// What there is to say of a list once it has been read, and once it is known where its files are.
pub fn closing_notes(traits: &Traits, disk: Disk<'_>) -> impl Iterator<Item = Cause> {
    let folders = traits.folders.iter().map(move |name| disk.path(&name[..]));
    let missing = folders.filter(|folder| !folder.is_dir()).map(Cause::MissingFolder);
    traits.is_signed.then_some(Cause::Signed).into_iter().chain(missing)
}

impl Iterator for List<'_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while self.ready.is_empty() && !self.has_ended {
            let error = self.read_batch().err();
            if self.has_ended || error.is_some() {
                self.end(error);
            }
        }
        self.ready.pop_front()
    }
}
