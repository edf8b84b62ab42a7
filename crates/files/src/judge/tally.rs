//! Counts what a job reports, and decides whether it has passed.

use std::io;
use std::path::Path;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Cause, FileReport, Note, Status};
use crate::{Error, FileHasher};

/// The most events that wait for the callback.
const MAX_BATCH: usize = 2048;

/// One step of a job that verifies.
#[derive(Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "nearly all events are files")]
pub enum Event {
    File(FileReport),
    Note(Note),
}

/// The outcome of a job that verifies.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    counts: [u64; Status::ALL.len()],
    has_failed: bool,
    pub(crate) payload: Option<(u64, u64)>,
    pub(crate) coverage: Option<Coverage>,
}

/// How much of its folder a refresh has verified.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// What it has read.
    pub read: Share,
    /// What it has taken to be unchanged, because the size and time are.
    pub trusted: Share,
    /// How long ago the file was verified that has waited longest. `None` if some entry has no date.
    pub oldest_verification_seconds: Option<u64>,
}

/// Some of a folder's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Share {
    pub files: u64,
    pub bytes: u64,
}

impl Summary {
    /// Whether no [file](FileReport::fails) and no [note](Note::fails) has failed the job. This is
    /// the rule for every job, and for the command's exit status.
    pub fn passed(&self) -> bool {
        !self.has_failed
    }

    /// The number of files that have `status`.
    pub fn count(&self, status: Status) -> u64 {
        self.counts[status as usize]
    }

    /// For a bag, the number of its payload's files and of their bytes.
    pub fn payload(&self) -> Option<(u64, u64)> {
        self.payload
    }

    /// For a refresh, what it has read and what it has trusted.
    pub fn coverage(&self) -> Option<Coverage> {
        self.coverage
    }
}

/// `passed`, the count of each status, and the fields of any [`Coverage`].
impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("passed", &self.passed())?;
        for status in Status::ALL {
            map.serialize_entry(status.name(), &self.count(status))?;
        }
        if let Some(Coverage { read, trusted, oldest_verification_seconds }) = &self.coverage {
            map.serialize_entry("read", read)?;
            map.serialize_entry("trusted", trusted)?;
            map.serialize_entry("oldest_verification_seconds", oldest_verification_seconds)?;
        }
        map.end()
    }
}

/// All that a job reports goes through this, on its way to the caller.
pub(crate) struct Tally<'a> {
    report: &'a mut (dyn FnMut(Vec<Event>) -> io::Result<()> + Send),
    pub hides_ok: bool,
    batch: Vec<Event>,
    pub summary: Summary,
    has_unmatched_etag: bool,
}

impl<'a> Tally<'a> {
    pub fn new(
        hasher: &FileHasher,
        report: &'a mut (impl FnMut(Vec<Event>) -> io::Result<()> + Send),
    ) -> Self {
        let (hides_ok, summary) = (hasher.hides_ok, Summary::default());
        Self { report, hides_ok, batch: Vec::new(), summary, has_unmatched_etag: false }
    }

    /// Counts a file that is as listed, where no report on it is wanted.
    pub fn count_ok(&mut self) {
        self.summary.counts[Status::Ok as usize] += 1;
    }

    pub fn file(&mut self, file: FileReport) -> io::Result<()> {
        self.summary.counts[file.status as usize] += 1;
        self.summary.has_failed |= file.fails();
        if let (Status::Changed, Some(expected), Some(found)) =
            (file.status, &file.expected, &file.found)
        {
            self.has_unmatched_etag |=
                expected.claims.iter().chain(&found.claims).any(|claim| claim.parts.is_some())
                    && expected.len.is_none_or(|len| Some(len) == found.len);
        }
        let is_hidden = file.status == Status::Ok && self.hides_ok;
        if is_hidden { Ok(()) } else { self.add(Event::File(file)) }
    }

    pub fn note(&mut self, note: Note) -> io::Result<()> {
        self.summary.has_failed |= note.fails;
        self.add(Event::Note(note))
    }

    /// Notes each of `causes` about `path`, and ends the job.
    pub fn finish_with(mut self, path: &Path, causes: Vec<Cause>) -> Result<Summary, Error> {
        causes.into_iter().try_for_each(|cause| self.note(Note::new(path, cause)))?;
        self.finish()
    }

    fn add(&mut self, event: Event) -> io::Result<()> {
        self.batch.push(event);
        if self.batch.len() < MAX_BATCH { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match self.batch.len() {
            0 => Ok(()),
            room => (self.report)(std::mem::replace(&mut self.batch, Vec::with_capacity(room))),
        }
    }

    pub fn finish(mut self) -> Result<Summary, Error> {
        if self.has_unmatched_etag {
            let hint = format!(
                "an ETag also fails for an unusual part size; give it as {}",
                crate::Advice::PartSize
            );
            self.note(Note::new("", Cause::Hint(hint)))?;
        }
        Ok(self.flush().map(|()| self.summary)?)
    }
}
