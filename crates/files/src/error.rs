//! Why a job could not be done.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::display_name;

/// What ended a job, and the file or folder that it happened to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// `None` if no file is at fault, as when the job's callback fails.
    pub path: Option<PathBuf>,
    /// Its kind is `InvalidData` for a fault in a file's content, and `InvalidInput` for one in an
    /// argument.
    #[source]
    pub cause: io::Error,
}

impl Error {
    /// An error that happened to `path`.
    pub fn new(path: impl AsRef<Path>, cause: io::Error) -> Self {
        Self { path: Some(path.as_ref().to_owned()), cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", display_name(path))?;
        }
        f.write_str(&display_error(&self.cause))
    }
}

/// An `Error` keeps its path on the way through a callback that returns [`io::Result`].
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|cause| Self { path: None, cause })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        if error.path.is_some() { Self::new(error.cause.kind(), error) } else { error.cause }
    }
}

/// An error's text for a message, without the "(os error 2)" that Rust adds.
pub fn display_error(error: &io::Error) -> String {
    let text = error.to_string();
    let suffix = error.raw_os_error().map(|code| format!(" (os error {code})")).unwrap_or_default();
    text.strip_suffix(&suffix).unwrap_or(&text).to_owned()
}

pub(crate) trait About<T> {
    /// Says which file an error happened to, unless it knows that already.
    fn about(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, path: &Path) -> Result<T, Error> {
        self.map_err(|error| {
            let Error { path: known, cause } = error.into();
            Error { path: known.or_else(|| Some(path.to_owned())), cause }
        })
    }
}

/// An error in what a file or folder holds.
pub(crate) fn invalid(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.into())
}

/// An error in what the caller has asked for.
pub(crate) fn bad_argument(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, why.into())
}

/// `io::Error` has no `clone`, but one failure can be the reason for many reports.
pub(crate) fn copy_of(error: &io::Error) -> io::Error {
    match error.raw_os_error() {
        Some(code) => io::Error::from_raw_os_error(code),
        None => io::Error::new(error.kind(), error.to_string()),
    }
}
