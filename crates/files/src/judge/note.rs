//! What a job has to say that is no file's status.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::{CheckOptions, Fault, Skip, display_error, display_name};

/// Something that a job has to say of a list or a folder.
#[derive(Debug)]
#[non_exhaustive]
pub struct Note {
    /// What it is about. Empty if that is the whole job.
    pub path: PathBuf,
    /// The number of its line in that list, from 1.
    pub line: Option<u64>,
    /// What there is to say.
    pub cause: Cause,
    /// Whether it fails the job.
    pub fails: bool,
}

/// What a [`Note`] says.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant is")]
pub enum Cause {
    // These fail a job, since something was not verified.
    /// Prose fails only a strict check, and under GNU's rules so does any other line.
    #[error("{0}")]
    Line(Fault),
    /// The list cannot be read to its end, or has no entry.
    #[error("{}", display_error(.0))]
    Unreadable(io::Error),
    #[error("no file was verified")]
    NothingVerified,
    #[error("the listed folder {} is missing", display_name(.0))]
    MissingFolder(PathBuf),
    #[error(
        "its names may be relative to the audited folder or to the working folder; for the first, run \
         the audit from inside that folder, and for the second, {} what is listed outside it",
        crate::Advice::Exclude
    )]
    Ambiguous,
    #[error("{count} of {} {what}", counted(*.of, "piece", "pieces"))]
    Pieces { count: u64, of: u64, what: &'static str },

    // These do not.
    #[error("the signature was not checked; gpg --verify or signify -C does that")]
    Signed,
    #[error(
        "{} read {how}: {} as {}",
        counted(*.count, "name was", "names were"), display_name(.written), display_name(.read)
    )]
    Respelled { count: u64, how: &'static str, written: PathBuf, read: PathBuf },
    #[error("{} outside the folder and not audited", counted(*.0, "listed file is", "listed files are"))]
    Outside(u64),
    #[error("{} in no list, and so not verified", counted(*.0, "file is", "files are"))]
    Uncovered(u64),
    #[error("skipped: {0}")]
    Skipped(Skip),
    #[error("{0}")]
    Hint(String),
}

/// "1 file" or "2 files".
pub(crate) fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

impl Note {
    pub(crate) fn new(path: impl Into<PathBuf>, cause: Cause) -> Self {
        use Cause::{Hint, Line, Outside, Respelled, Signed, Skipped, Uncovered};
        let is_harmless = matches!(
            cause,
            Line(Fault::Prose)
                | Signed
                | Respelled { .. }
                | Outside(_)
                | Uncovered(_)
                | Skipped(_)
                | Hint(_)
        );
        Self { path: path.into(), line: None, cause, fails: !is_harmless }
    }
}

impl CheckOptions {
    /// A note about `line` of `list`, or with 0 about all of it.
    pub(crate) fn note(&self, list: &Path, line: u64, cause: Cause) -> Note {
        let note = Note::new(list, cause);
        let is_line = matches!(note.cause, Cause::Line(_));
        let fails = if is_line && (self.strict || self.gnu) { self.strict } else { note.fails };
        Note { line: (line > 0).then_some(line), fails, ..note }
    }
}

/// `LIST: LINE: CAUSE`, without the parts that it lacks.
impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_os_str() {
            name if name.is_empty() => {}
            name if name == "-" => f.write_str("standard input: ")?,
            _ => write!(f, "{}: ", display_name(&self.path))?,
        }
        if let Some(line) = self.line {
            write!(f, "{line}: ")?;
        }
        self.cause.fmt(f)
    }
}
