//! Verifying the files that lists name, as the lists are read.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, iter};

use crate::judge::{Tally, is_absence};
use crate::platform::path_bytes;
use crate::read::pipeline::{self, Digests, Next, Step, Ticket};
use crate::read::verify::{Opening, Verifier, Verify};
use crate::resolve::hints;
use crate::resolve::list::{Item, List, Listed, Naming};
use crate::resolve::place::{Disk, Place};
use crate::resolve::search::{FoundLists, home_of};
use crate::{Cause, Checksum, Error, Event, FileHasher, FileReport, Note, Status, Summary};

/// Lists up to this size, such as sidecars, are read many at once.
const SHORT_LIST_LEN: u64 = 4 << 10;
const LISTS_AT_ONCE: usize = 1024;

/// How to read lists, and what to let pass. Start from the default and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The checksums to verify with. If empty, each line's tag, the list's name or the digest's
    /// length decides.
    pub checksums: Vec<Checksum>,
    /// Fail a list for any line that is no entry, even prose, and try no other spelling of a name.
    pub strict: bool,
    /// Lines end in NUL. This needs saying only for a pipe whose first name has a line break in it.
    pub zero_terminated: bool,
    /// The part size to try first for S3 ETags. If it is set, a digest that does not match is also
    /// tried as a composite checksum that lacks its `-N`.
    pub part_len: Option<NonZeroU64>,

    // The rest apply only to `check`.
    /// In a [check](FileHasher::check), pass over files that do not exist.
    pub ignore_missing: bool,
    /// In a check, an entry named `-` is standard input if no file has that name, and always under
    /// `gnu`.
    pub dash_is_stdin: bool,
    /// Check as GNU's tools do: each line is an entry of its own, names are taken only as written,
    /// and a damaged line fails the list only under `strict`.
    pub gnu: bool,
    /// In a check, take each folder among the lists for all the lists and sidecars below it, and each
    /// list's names as relative to the folder that it lies in. A folder that has none fails, and so
    /// does an absolute path outside the folders.
    pub recursive: bool,
}

/// What travels through the pipeline.
enum Line<'a> {
    /// With the name that gets a second try if no file has it.
    File(Verify<'a>, Option<(Vec<u8>, Arc<Naming<'a>>)>),
    Note(Note),
    /// This list has ended.
    End(Arc<Naming<'a>>),
}

impl Ticket for Line<'_> {
    fn weight(&self) -> usize {
        match self {
            Self::File(file, _) => file.weight(),
            Self::Note(note) => note.to_string().len(),
            Self::End(..) => 0,
        }
    }

    fn next(&mut self, read: &mut io::Result<Digests>) -> Next {
        let Self::File(file, deferred) = self else { return Next::Deliver };
        match file.next(read) {
            Next::Deliver if deferred.is_some() && file.found.as_ref().is_err_and(is_absence) => {
                Next::LookUp
            }
            next => next,
        }
    }

    fn look_up(&mut self) {
        let Self::File(file, deferred) = self else { return };
        match deferred.take_if(|_| file.found.is_err()) {
            Some((name, naming)) => naming.retry(&name).into_iter().for_each(|it| file.restart(it)),
            None => file.look_up(),
        }
    }

    fn file(&self) -> Option<&Path> {
        if let Self::File(file, _) = self { file.file() } else { None }
    }
}

type Steps<'a> = Box<dyn Iterator<Item = Step<Line<'a>>> + Send + 'a>;

/// How the current list has done so far.
#[derive(Default)]
struct Score {
    has_verified: bool,
    has_failed: bool,
    first_missing: Option<PathBuf>,
}

impl FileHasher {
    /// Verifies the files that `lists` name, and reports in the order of the lists and their lines.
    ///
    /// The list `-` is standard input. Names are relative to the working folder, unless the check
    /// is [recursive](CheckOptions::recursive). The files of all lists share the lanes, so many
    /// one-line lists are as fast as one long one. A list that cannot be read gets a note that fails.
    ///
    /// # Errors
    /// Only those of `report`.
    pub fn check(
        &self,
        lists: &[PathBuf],
        options: &CheckOptions,
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        self.watched(None, |hasher| {
            let mut tally = Tally::new(hasher, &mut report);
            let found =
                if options.recursive { hasher.find_lists(lists)? } else { FoundLists::default() };
            let FoundLists { lists: found, failures, searched, mut uncovered } = found;
            if lists.is_empty() {
                tally.note(Note::new("", Cause::NothingVerified))?;
            }
            let steps_of = |list| {
                let at_home = options
                    .recursive
                    .then(|| Disk { base: home_of(list), searched: Some(&searched) });
                prepare(hasher, list, options, at_home.unwrap_or(Disk::at(Path::new(""))))
            };
            let lists = if options.recursive { &found[..] } else { lists };
            let steps = lists.chunks(LISTS_AT_ONCE).flat_map(|lists| {
                let lists = Vec::from_iter(lists);
                hasher.look_up_all(&lists, |&list| steps_of(list)).into_iter().flatten()
            });

            let mut score = Score::default();
            pipeline::run(&hasher.reading, steps, |finished| {
                for (line, _) in finished {
                    if let (Line::File(file, _), true) = (&line, options.recursive) {
                        uncovered.cover(&file.path);
                    }
                    score.add(line, options, &mut tally)?;
                }
                tally.flush()
            })?;
            for (folder, error) in failures {
                tally.note(Note::new(folder, Cause::Unreadable(error)))?;
            }
            if let (count @ 1.., false) = (uncovered.count(), lists.is_empty()) {
                tally.note(Note::new("", Cause::Uncovered(count)))?;
            }
            tally.finish()
        })
    }
}

impl Score {
    fn add(
        &mut self,
        line: Line<'_>,
        options: &CheckOptions,
        tally: &mut Tally<'_>,
    ) -> io::Result<()> {
        match line {
            Line::File(Verify { found: Err(error), .. }, _)
                if options.ignore_missing && error.kind() == io::ErrorKind::NotFound =>
            {
                Ok(())
            }
            Line::File(Verify { path, expected, found, .. }, _) => {
                let report = FileReport::new(path, expected, found);
                self.has_verified |= report.found.is_some();
                self.has_failed |= report.fails();
                if report.status == Status::Missing && self.first_missing.is_none() {
                    self.first_missing = Some(report.path.clone());
                }
                tally.file(report)
            }
            Line::Note(note) => {
                self.has_failed |= note.fails && note.line.is_none();
                tally.note(note)
            }
            Line::End(naming) => {
                naming.take_changes().into_iter().try_for_each(|note| tally.note(note))?;
                let (list, disk) = (naming.path, naming.disk);
                let Self { has_verified, has_failed, first_missing } = std::mem::take(self);
                let hint = first_missing.filter(|_| !options.gnu).and_then(|path| {
                    let name = path_bytes(path.strip_prefix(disk.base).unwrap_or(&path));
                    hints::about_missing(name, list, disk, has_verified)
                });
                let cause = hint
                    .map(Cause::Hint)
                    .or((!has_verified && !has_failed).then_some(Cause::NothingVerified));
                cause.map_or(Ok(()), |cause| tally.note(Note::new(list, cause)))
            }
        }
    }
}

/// The steps of one list. A short one is read now, and any other only when they are asked for.
fn prepare<'a>(
    hasher: &'a FileHasher,
    list: &'a Path,
    options: &'a CheckOptions,
    disk: Disk<'a>,
) -> Steps<'a> {
    let mut verifier = Verifier::new(hasher);
    (verifier.part_len, verifier.ignores_change) = (options.part_len, options.gnu);
    let verifier = Arc::new(verifier);
    let naming = Naming::new(hasher, list, options, disk, true);
    let (opener, end) = (naming.clone(), Line::End(naming.clone()));
    let items = iter::once(()).flat_map(move |()| {
        let (opened, failure) = match List::with(opener.clone()) {
            Ok(opened) => (Some(opened), None),
            Err(error) => (None, Some(Item::Note(Note::new(list, Cause::Unreadable(error))))),
        };
        opened.into_iter().flatten().chain(failure)
    });
    let steps = items.zip(0..).map(move |(item, number)| match item {
        Item::File(Listed { path, content, obstacle, deferred }) => {
            let mut file = Verify::new(&verifier, number, path, Some(content));
            file.found = obstacle.map_or(file.found, Err);
            let is_dash = options.dash_is_stdin && file.path.as_os_str() == "-";
            if is_dash && (options.gnu || list.as_os_str() != "-" && !disk.has(b"-")) {
                file.opening = Opening::Stdin;
            }
            Step::Start(Line::File(file, deferred.map(|name| (name, naming.clone()))))
        }
        Item::Note(note) => Step::Start(Line::Note(note)),
        Item::Stall => Step::Stall,
    });
    let steps = steps.chain([Step::Start(end)]);
    match list.metadata().ok().filter(|it| it.is_file() && list.as_os_str() != "-") {
        Some(metadata) if metadata.len() <= SHORT_LIST_LEN => {
            Box::new(Vec::from_iter(steps).into_iter())
        }
        Some(_) => Box::new(steps),
        // Opening a FIFO waits for its writer.
        None => Box::new(iter::once(Step::Stall).chain(steps)),
    }
}
