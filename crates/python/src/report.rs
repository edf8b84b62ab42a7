//! What the jobs that verify have reported, in the shapes of Python's `Verification` and `Report`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use abreast_files::{
    Cause, Error, Event, Fault, FileReport, Fingerprint, Note, Status, Summary, display_name,
};
use pyo3::prelude::*;

use crate::file_settings::{job_error, os_error};

/// All that a job has reported.
#[derive(Default)]
pub struct Events {
    pub summary: Summary,
    /// Of a file that is as listed, only the path is kept.
    matched: Vec<OsString>,
    findings: Vec<FileReport>,
    notes: Vec<Note>,
}

/// Becomes a dictionary with the fields of Python's `Verification`.
#[derive(Default, IntoPyObject)]
pub struct Verification {
    passed: bool,
    matched: Vec<OsString>,
    changed: Vec<OsString>,
    errors: Vec<PyErr>,
    damaged_lines: Vec<(u64, String)>,
    is_signed: bool,
    notes: Vec<String>,
}

/// Becomes a dictionary with the fields of Python's `Finding`.
#[derive(IntoPyObject)]
struct Finding {
    path: OsString,
    status: &'static str,
    expected: BTreeMap<String, String>,
    found: BTreeMap<String, String>,
    moved_from: Option<OsString>,
    detail: Option<String>,
}

/// Becomes a dictionary with the fields of Python's `Report`.
#[derive(IntoPyObject)]
pub struct Report {
    passed: bool,
    findings: Vec<Finding>,
    unchanged: u64,
    kept: Vec<OsString>,
    outside: u64,
    damaged_lines: Vec<(u64, String)>,
    is_ambiguous: bool,
    /// The files and bytes that were read, those that were trusted, and the oldest verification.
    coverage: Option<([u64; 4], Option<u64>)>,
    is_signed: bool,
    notes: Vec<String>,
}

impl Events {
    pub fn extend(&mut self, events: Vec<Event>) {
        for event in events {
            match event {
                Event::File(file) if file.status == Status::Ok => {
                    self.matched.push(file.path.into())
                }
                Event::File(file) => self.findings.push(file),
                Event::Note(note) => self.notes.push(note),
            }
        }
    }

    fn damaged_lines(&self, names_lists: bool) -> Vec<(u64, String)> {
        let is_damage =
            |note: &&Note| matches!(&note.cause, Cause::Line(it) if *it != Fault::Prose);
        let lines =
            self.notes.iter().filter(is_damage).map(|Note { path, line, cause, .. }| {
                let list =
                    if names_lists { format!("{}: ", display_name(path)) } else { String::new() };
                (line.unwrap_or(0), format!("{list}{cause}"))
            });
        lines.collect()
    }

    fn has_note(&self, is_meant: impl Fn(&Cause) -> bool) -> bool {
        self.notes.iter().any(|note| is_meant(&note.cause))
    }

    /// With several lists, one that cannot be read is among the errors. A single one raises.
    pub fn into_verification(self, py: Python<'_>, of_several: bool) -> PyResult<Verification> {
        let mut result = Verification {
            passed: self.summary.passed(),
            damaged_lines: self.damaged_lines(of_several),
            is_signed: self.has_note(|it| matches!(it, Cause::Signed)),
            notes: self.notes.iter().map(Note::to_string).collect(),
            matched: self.matched,
            ..Verification::default()
        };
        for FileReport { path, error, .. } in self.findings {
            match error {
                Some(error) => result.errors.push(os_error(py, Some(&path), error)),
                None => result.changed.push(path.into()),
            }
        }
        for Note { path, cause, .. } in self.notes {
            match cause {
                Cause::Unreadable(error) if of_several => {
                    result.errors.push(os_error(py, Some(&path), error));
                }
                Cause::Unreadable(error) => {
                    let cause = with_first_damage(error, result.damaged_lines.first());
                    return Err(job_error(py, Error::new(path, cause)));
                }
                _ => {}
            }
        }
        Ok(result)
    }

    /// Paths lose `folder` at their start.
    pub fn into_report(mut self, folder: &Path) -> Report {
        self.findings.sort_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
        let within =
            |path: &PathBuf| path.strip_prefix(folder).unwrap_or(path).as_os_str().to_owned();
        let digests = |content: &Option<Fingerprint>| {
            let all = content.iter().flat_map(Fingerprint::digests);
            all.map(|(checksum, text)| (checksum.to_string(), text)).collect()
        };
        let findings = self.findings.iter().map(|file| Finding {
            path: within(&file.path),
            status: file.status.name(),
            expected: digests(&file.expected),
            found: digests(&file.found),
            moved_from: file.moved_from.as_ref().map(within),
            detail: file.detail(),
        });
        let kept = self.findings.iter().filter(|file| file.is_kept);
        let outside = |note: &Note| if let Cause::Outside(count) = note.cause { count } else { 0 };
        Report {
            passed: self.summary.passed(),
            findings: findings.collect(),
            unchanged: self.summary.count(Status::Ok),
            kept: kept.map(|file| within(&file.path)).collect(),
            outside: self.notes.iter().map(outside).sum(),
            damaged_lines: self.damaged_lines(false),
            coverage: self.summary.coverage().map(|it| {
                (
                    [it.read.files, it.read.bytes, it.trusted.files, it.trusted.bytes],
                    it.oldest_verification_seconds,
                )
            }),
            is_ambiguous: self.has_note(|it| matches!(it, Cause::Ambiguous)),
            is_signed: self.has_note(|it| matches!(it, Cause::Signed)),
            notes: self.notes.iter().map(Note::to_string).collect(),
        }
    }
}

/// An exception has no room for the damaged lines, which may be why a list has no entry.
fn with_first_damage(error: io::Error, damage: Option<&(u64, String)>) -> io::Error {
    match damage.filter(|_| error.kind() == io::ErrorKind::InvalidData) {
        Some((line, fault)) => {
            io::Error::new(error.kind(), format!("{error} (line {line}: {fault})"))
        }
        None => error,
    }
}
