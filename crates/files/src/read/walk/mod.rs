//! Finds the files in a tree, in the byte order of their whole paths.
//!
//! The walk itself only lists folders, and [`Scouts`] do that ahead of it. What a link leads to
//! takes a look-up, which is left to the caller, so that many can run at once.

mod folder;
mod scouts;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use folder::{Folder, Kind};
pub(crate) use scouts::Scouts;

/// Why a walk passed over something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skip {
    /// A symbolic link to a folder. Following it could loop, or leave the tree.
    LinkToFolder,
    /// A symbolic link that leads nowhere.
    BrokenLink,
    /// A device, FIFO or socket, or a link to one.
    NotRegular,
}

impl std::fmt::Display for Skip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::LinkToFolder => "a link to a folder",
            Self::BrokenLink => "a broken link",
            Self::NotRegular => "not a regular file",
        })
    }
}

/// No file has the name, so one that is listed under it is missing.
impl From<Skip> for io::Error {
    fn from(why: Skip) -> Self {
        Self::new(io::ErrorKind::NotFound, format!("it is {why}"))
    }
}

pub(crate) enum Found {
    /// A regular file, with its inode number.
    File(u64),
    /// A link or a special file, which has yet to be [examined](examine).
    Other,
    /// A folder that could not be listed.
    Unreadable(io::Error),
}

/// Yields everything below a folder but the folders themselves.
pub(crate) struct Walk {
    scouts: Arc<Scouts>,
    folders: Vec<Folder>,
}

impl Walk {
    /// The `scouts` bring the filter, and may serve several walks in turn.
    pub fn new(root: &Path, scouts: &Arc<Scouts>) -> Self {
        let mut walk = Self { scouts: scouts.clone(), folders: Vec::new() };
        walk.enter(root.to_owned());
        walk
    }

    fn enter(&mut self, path: PathBuf) {
        self.folders.push(self.scouts.take(path));
        self.scouts.offer_below(&mut self.folders);
    }
}

impl Iterator for Walk {
    type Item = (PathBuf, Found);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let folder = self.folders.last_mut()?;
            match folder.pop() {
                Some((path, kind, _))
                    if self.scouts.filter().excludes(&path, kind == Kind::Folder) => {}
                Some((path, Kind::File, inode)) => return Some((path, Found::File(inode))),
                Some((path, Kind::Other, _)) => return Some((path, Found::Other)),
                Some((path, Kind::Folder, _)) => self.enter(path),
                None if folder.needs_pass() => {
                    if let Err(error) = self.scouts.read_pass(folder) {
                        return Some((folder.path.clone(), Found::Unreadable(error)));
                    }
                    self.scouts.offer_below(&mut self.folders);
                }
                None => drop(self.folders.pop()),
            }
        }
    }
}

/// Looks up what a walk has found as [`Found::Other`]. Links to files count as files, and give `None`.
pub(crate) fn examine(path: &Path) -> io::Result<Option<Skip>> {
    match fs::metadata(path) {
        Ok(target) if target.is_file() => Ok(None),
        Ok(target) if target.is_dir() => Ok(Some(Skip::LinkToFolder)),
        Ok(_) => Ok(Some(Skip::NotRegular)),
        Err(error) if leads_nowhere(&error) && path.is_symlink() => Ok(Some(Skip::BrokenLink)),
        Err(error) => Err(error),
    }
}

pub(crate) fn leads_nowhere(error: &io::Error) -> bool {
    #[cfg(unix)]
    if rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::LOOP) {
        return true;
    }
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::filter::Filter;
    use crate::read::settings::Settings;

    fn create_sorted(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        for path in &paths {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        paths
    }

    #[test]
    fn a_folder_read_in_passes_is_complete_and_sorted() {
        let root = tempfile::tempdir().unwrap();
        let name = |index: u32| root.path().join((index * 7919).to_string());
        let paths = create_sorted((0..500).map(name).collect());
        let scouts = Scouts::new(&Settings::default(), &Filter::default());
        assert_eq!(
            Walk::new(root.path(), &scouts).map(|(path, _)| path).collect::<Vec<_>>(),
            paths
        );
    }

    #[test]
    fn folders_that_are_listed_ahead_come_out_in_order() {
        let root = tempfile::tempdir().unwrap();
        let name = |index: u32| {
            let parts = [index % 301, index % 7, index % 3, index].map(|part| part.to_string());
            parts[(index % 3) as usize..].iter().fold(root.path().to_owned(), |path, part| {
                path.join(if part == &parts[3] { format!("{part}.f") } else { part.clone() })
            })
        };
        let mut paths = create_sorted((400..1600).map(name).collect());
        paths
            .retain(|path| !path.strip_prefix(root.path()).unwrap().iter().any(|part| part == "5"));

        let mut filter = Filter::default();
        filter.add_pattern("5/").unwrap();
        let scouts = Scouts::new(&Settings::default(), &filter);
        let mut found = Vec::new();
        for (path, _) in Walk::new(root.path(), &scouts) {
            scouts.pretend_to_wait();
            found.push(path);
        }
        assert_eq!(found, paths);
        assert!(scouts.thread_count() > 0);
    }
}
