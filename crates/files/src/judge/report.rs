//! What any verifying job says of one file, and its line of JSON.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::write::json::serialize_name;
use crate::{Fingerprint, display_error};

/// How a file stands, in the words that all verifying jobs share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It is as listed.
    Ok,
    /// It has other content than listed.
    Changed,
    /// It has other content, but the listed size and modification time, or a refresh has found it so.
    Corrupt,
    /// It is listed, but no file has its name. A folder or a broken link may have.
    Missing,
    /// It is not listed, but has the content of a listed file that is gone.
    Moved,
    /// It is not listed.
    New,
    /// It could not be read.
    Unreadable,
    /// It breaks a rule of BagIt.
    Invalid,
}

impl Status {
    /// Every status, in the order of a summary in JSON.
    pub const ALL: [Self; 8] = {
        use Status::{Changed, Corrupt, Invalid, Missing, Moved, New, Unreadable};
        [Self::Ok, Changed, Corrupt, Missing, Moved, New, Unreadable, Invalid]
    };

    /// The name in lower case, as reports have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Changed => "changed",
            Self::Corrupt => "corrupt",
            Self::Missing => "missing",
            Self::Moved => "moved",
            Self::New => "new",
            Self::Unreadable => "unreadable",
            Self::Invalid => "invalid",
        }
    }
}

/// What a verifying job says of one file. As JSON, it is the line that `abreast --json` prints.
#[derive(Debug)]
#[non_exhaustive]
pub struct FileReport {
    /// The file, or a folder that could not be read.
    pub path: PathBuf,
    /// How it stands.
    pub status: Status,
    /// What it is listed with.
    pub expected: Option<Fingerprint>,
    /// What it has in it, if it was read.
    pub found: Option<Fingerprint>,
    /// Why it could not be read. A file that a walk did not find has no error.
    pub error: Option<io::Error>,
    /// The path that it is listed under, if it has moved.
    pub moved_from: Option<PathBuf>,
    /// In a torrent, its pieces that are damaged or missing, numbered from 0.
    pub bad_pieces: Vec<Range<u64>>,
    /// A refresh has brought its entry up to date.
    pub is_accepted: bool,
    /// A refresh has left its entry as it was, since the change may be damage.
    pub is_kept: bool,
    pub(crate) remark: Option<String>,
}

impl FileReport {
    /// Judges a file.
    pub(crate) fn new(
        path: PathBuf,
        expected: Option<Fingerprint>,
        found: io::Result<Fingerprint>,
    ) -> Self {
        let status = super::status(expected.as_ref(), found.as_ref());
        let (found, error) = match found {
            Ok(found) => (Some(found), None),
            Err(error) => (None, Some(error)),
        };
        Self { expected, found, error, ..Self::of_status(path, status) }
    }

    pub(crate) fn of_status(path: PathBuf, status: Status) -> Self {
        Self {
            path,
            status,
            expected: None,
            found: None,
            error: None,
            moved_from: None,
            bad_pieces: Vec::new(),
            is_accepted: false,
            is_kept: false,
            remark: None,
        }
    }

    /// Whether it fails its job.
    pub fn fails(&self) -> bool {
        self.status != Status::Ok && !self.is_accepted
    }

    /// More about what is wrong than the status says, for people to read.
    pub fn detail(&self) -> Option<String> {
        let says_more = |error: &&io::Error| {
            error.kind() != io::ErrorKind::NotFound
                || error.get_ref().is_some()
                || self.status != Status::Missing
        };
        let details =
            self.error.iter().filter(says_more).map(display_error).chain(self.remark.clone());
        details.reduce(|all, next| format!("{all}; {next}"))
    }
}

impl Serialize for FileReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        serialize_name(&mut map, "path", &self.path)?;
        map.serialize_entry("status", self.status.name())?;
        for (key, content) in [("expected", &self.expected), ("found", &self.found)] {
            content.iter().try_for_each(|content| map.serialize_entry(key, content))?;
        }
        self.moved_from
            .iter()
            .try_for_each(|origin| serialize_name(&mut map, "moved_from", origin))?;
        self.detail().iter().try_for_each(|detail| map.serialize_entry("detail", detail))?;
        if !self.bad_pieces.is_empty() {
            let runs: Vec<_> = self.bad_pieces.iter().map(|run| [run.start, run.end - 1]).collect();
            map.serialize_entry("bad_pieces", &runs)?;
        }
        if self.is_kept {
            map.serialize_entry("kept", &true)?;
        }
        map.end()
    }
}
