//! Counts the files that a search for lists has found, and that none of those lists names.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::listing::portable;
use crate::platform::RealPath;
use crate::platform::path_bytes;

/// Paths are kept only as hashes. They are those of the files' real folders, since a list may reach
/// a file by another way than the search did.
#[derive(Default)]
pub struct Uncovered {
    hasher: RandomState,
    /// The folder that is being searched, and the latest folder of a listed file. Each is there as
    /// it was named, and as it really is.
    root: (PathBuf, PathBuf),
    folder: Option<(Vec<u8>, PathBuf)>,
    found: VecDeque<u64>,
    /// The listed files that did not come in the order of the search.
    listed: Vec<u64>,
}

fn real(folder: &Path) -> PathBuf {
    Path::new(".").join(folder).real_path().unwrap_or_default()
}

impl Uncovered {
    /// The files that are added next lie below `root`.
    pub fn add_root(&mut self, root: &Path) {
        self.root = (root.strip_prefix(".").unwrap_or(root).to_owned(), real(root));
    }

    pub fn add_file(&mut self, path: &Path) {
        let real = self.root.1.join(path.strip_prefix(&self.root.0).unwrap_or(path));
        self.found.push_back(self.hasher.hash_one(portable(path_bytes(&real))));
    }

    pub fn cover(&mut self, path: &Path) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return };
        self.folder.take_if(|(known, _)| known != path_bytes(folder));
        let (_, real) =
            self.folder.get_or_insert_with(|| (path_bytes(folder).into(), real(folder)));
        let hash = self.hasher.hash_one(portable(path_bytes(&real.join(name))));
        if self.found.front() == Some(&hash) {
            self.found.pop_front();
        } else {
            self.listed.push(hash);
        }
    }

    pub fn count(mut self) -> u64 {
        self.listed.sort_unstable();
        let mut found = Vec::from(self.found);
        found.sort_unstable();
        found.dedup();
        found.iter().filter(|hash| self.listed.binary_search(hash).is_err()).count() as u64
    }
}
