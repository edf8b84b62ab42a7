//! The names in a folder, found before any file is read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, iter, thread};

use bstr::ByteSlice;

use crate::catalogue::Names;
use crate::error::About;
use crate::judge::Stamp;
use crate::platform::{nanoseconds, path_bytes, path_from_bytes};
use crate::read::settings::start_on_a_core;
use crate::read::walk::{self, Found, Scouts, Walk};
use crate::{Error, FileHasher, Skip};

/// This many names are taken from the walk at once, to be looked up side by side on slow storage.
const STAMPS_AT_ONCE: usize = 4096;
const LINKS_AT_ONCE: usize = 128;

/// Why something that a walk has found has no digests.
pub enum Obstacle {
    Skipped(Skip),
    Failed(io::Error),
}

/// A name within a folder, with `/` between its parts on every system.
pub fn portable(name: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(windows) { name.replace(b"\\", b"/").into() } else { name.into() }
}

/// All that lies below a folder, but for the folders themselves. Files are known by their positions.
#[derive(Default)]
pub struct Listing {
    pub folder: PathBuf,
    /// Within the folder, in byte order. A survey adds those that are listed but not found.
    pub names: Names,
    /// 0 for links and special files, and where the system has no inodes.
    pub inodes: Vec<u64>,
    /// Empty unless they were asked for.
    pub stamps: Vec<Stamp>,
    /// The files that are not to be read.
    pub obstacles: BTreeMap<usize, Obstacle>,
    /// The folders that could not be listed.
    pub closed_folders: Vec<(Vec<u8>, io::Error)>,
}

/// Whether a walk looks up each file's size and time.
#[derive(Clone, Copy, PartialEq)]
pub enum Stamps {
    Wanted,
    Unwanted,
}

impl Listing {
    /// Lists `folder` while this thread does `meanwhile`. An error from that ends the walk.
    pub fn walk_during<T>(
        hasher: &FileHasher,
        folder: &Path,
        stamps: Stamps,
        meanwhile: impl FnOnce() -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let has_failed = AtomicBool::new(false);
        let walk = || Self::walk(hasher, folder, stamps, &has_failed);
        let limits = hasher.reading.limits();
        let may_overlap = limits.hashers + limits.readers > 1 && !hasher.reading.is_sequential;
        thread::scope(|scope| {
            let walker = may_overlap.then(|| start_on_a_core(scope, walk));
            let other = meanwhile().inspect_err(|_| has_failed.store(true, Relaxed))?;
            let listing = match walker {
                Some(Ok(walker)) => {
                    walker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                _ => walk(),
            };
            Ok((listing?, other))
        })
    }

    pub fn walk(
        hasher: &FileHasher,
        folder: &Path,
        stamps: Stamps,
        is_cancelled: &AtomicBool,
    ) -> Result<Self, Error> {
        Self::walk_with(hasher, folder, stamps, |files| {
            files.take_while(|_| !is_cancelled.load(Relaxed)).for_each(drop);
            Ok(())
        })
    }

    /// Lists `folder` as far as `take` draws its regular files: the position, path and inode of each.
    pub fn walk_with(
        hasher: &FileHasher,
        folder: &Path,
        stamps: Stamps,
        take: impl FnOnce(&mut (dyn Iterator<Item = (usize, PathBuf, u64)> + Send)) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let mut listing = Self { folder: folder.to_owned(), ..Self::default() };
        folder.read_dir().about(folder)?;
        let mut walk = Walk::new(folder, &Scouts::new(&hasher.reading, &hasher.filter));
        let batch_len = if stamps == Stamps::Wanted { STAMPS_AT_ONCE } else { LINKS_AT_ONCE };
        // The meter fails once the job's watcher wants it to stop.
        let batches = iter::from_fn(|| {
            let batch: Vec<_> = walk.by_ref().take(batch_len).collect();
            let goes_on = !batch.is_empty() && hasher.reading.meter.count(0).is_ok();
            goes_on.then(|| listing.add(hasher, batch, stamps))
        });
        take(&mut batches.flatten())?;
        Ok(hasher.reading.meter.count(0).map(|()| listing)?)
    }

    /// Adds what a walk has found, and returns the regular files among it.
    fn add(
        &mut self,
        hasher: &FileHasher,
        batch: Vec<(PathBuf, Found)>,
        stamps: Stamps,
    ) -> Vec<(usize, PathBuf, u64)> {
        let prefix_len = self.folder.join("x").as_os_str().len() - 1;
        let is_asked = |found: &Found| match found {
            Found::File(_) => stamps == Stamps::Wanted,
            found => matches!(found, Found::Other),
        };
        let asked: Vec<_> = batch.iter().filter(|(_, found)| is_asked(found)).collect();
        let ask = |(path, found): &&(PathBuf, Found)| {
            look_up(hasher, path, matches!(found, Found::Other))
        };
        let (mut answers, mut files) = (hasher.look_up_all(&asked, ask).into_iter(), Vec::new());
        for (path, found) in batch {
            let name = portable(path_bytes(&path).get(prefix_len..).unwrap_or_default());
            let answer = if is_asked(&found) {
                answers.next().flatten()
            } else {
                Some(Ok(Stamp::default()))
            };
            let (inode, answer) = match (found, answer) {
                (Found::Unreadable(error), _) => {
                    self.closed_folders.push((name.into(), error));
                    continue;
                }
                (_, None) => continue,
                (Found::File(inode), Some(answer)) => (Some(inode), answer),
                (Found::Other, Some(answer)) => (None, answer),
            };
            let file = self.len();
            let stamp = answer.map_err(|obstacle| self.obstacles.insert(file, obstacle));
            self.stamps.extend((stamps == Stamps::Wanted).then(|| stamp.unwrap_or_default()));
            self.names.push(&name);
            self.inodes.push(inode.unwrap_or(0));
            files.extend(inode.map(|inode| (file, path, inode)));
        }
        files
    }

    /// The number of names that the walk has found.
    pub fn len(&self) -> usize {
        self.inodes.len()
    }

    /// The files that are to be read, and may be links.
    pub fn links(&self) -> Vec<usize> {
        (0..self.len())
            .filter(|file| self.inodes[*file] == 0 && !self.obstacles.contains_key(file))
            .collect()
    }

    pub fn path(&self, file: usize) -> PathBuf {
        self.path_of(self.names.get(file))
    }

    /// The path for a [portable] name within the folder.
    pub fn path_of(&self, name: Vec<u8>) -> PathBuf {
        let name = if cfg!(windows) { name.replace(b"/", MAIN_SEPARATOR_STR) } else { name };
        self.folder.join(path_from_bytes(name))
    }
}

/// A file's stamp, or why it cannot be hashed. `None` for a link to one of the job's own files,
/// which is left out.
fn look_up(hasher: &FileHasher, path: &Path, is_special: bool) -> Option<Result<Stamp, Obstacle>> {
    if is_special && hasher.filter.is_link_to_excluded_file(path) {
        return None;
    }
    Some(match if is_special { walk::examine(path) } else { Ok(None) } {
        Ok(None) => stamp_of(path).map_err(Obstacle::Failed),
        Ok(Some(why)) => Err(Obstacle::Skipped(why)),
        Err(error) => Err(Obstacle::Failed(error)),
    })
}

fn stamp_of(path: &Path) -> io::Result<Stamp> {
    let metadata = path.metadata()?;
    Ok(Stamp { len: metadata.len(), modified: nanoseconds(metadata.modified()?) })
}
