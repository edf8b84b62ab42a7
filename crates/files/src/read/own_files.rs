//! The files that a job itself reads or writes, such as its list, which a walk must leave out.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::platform::RealPath;

/// As many links as Linux follows in one path.
pub const MAX_LINKS: usize = 40;

#[derive(Clone, Default)]
pub struct OwnFiles {
    /// Canonical paths, each with the name that it was given under, which may be a link's.
    files: Vec<(PathBuf, OsString)>,
}

/// The path with every link resolved, even if the file at the end of the links does not exist.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let error = match path.real_path() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => error,
            resolved => return resolved,
        };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(error);
        };
        let folder = Path::new(".").join(folder).real_path()?;
        match path.read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

impl OwnFiles {
    pub fn add(&mut self, path: &Path) {
        if let Ok(file) = canonical(path) {
            self.files.push((file, path.file_name().unwrap_or_default().into()));
        }
    }

    /// Whether `path` is one of the files, or a link to one.
    ///
    /// A walk asks this of every file. So the file system is consulted only if the caller says that
    /// the path may be a link, or if it ends in the name of one of the files.
    pub fn contains(&self, path: &Path, is_link: bool) -> bool {
        self.files.iter().any(|(file, given)| {
            let name = path.file_name().unwrap_or_default();
            (is_link || name == given || Some(name) == file.file_name())
                && canonical(path).is_ok_and(|path| path == *file)
        })
    }
}
