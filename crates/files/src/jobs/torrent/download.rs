//! Where a torrent's files lie among its pieces, and on disk.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use crate::judge::is_absence;
use crate::parse::torrent::{File, Metainfo};
use crate::platform::regular_len;
use crate::read::pipeline::SharedFile;
use crate::resolve::torrent_names::{self as names, candidates};

/// What is on disk in the place of a torrent's file.
pub struct OnDisk {
    pub path: PathBuf,
    pub len: io::Result<u64>,
}

impl OnDisk {
    fn at(path: PathBuf) -> Self {
        Self { len: regular_len(&path), path }
    }

    pub fn is_missing(&self) -> bool {
        self.len.as_ref().is_err_and(is_absence)
    }
}

/// A file of the torrent.
pub struct Placed<'a> {
    pub file: &'a File<'a>,
    /// Where it starts among all pieces. In v2, each file starts a piece.
    pub start: u64,
    /// Set once the file has been looked for.
    on_disk: OnceLock<OnDisk>,
    /// The handle of the pieces that are under way. It is closed once the last of them is done.
    shared: Mutex<Weak<SharedFile>>,
}

impl Placed<'_> {
    pub fn end(&self) -> u64 {
        self.start + self.file.len
    }

    /// Whether some of the pieces' bytes are to be read from it.
    pub fn has_data(&self) -> bool {
        self.file.len > 0 && !self.file.is_padding
    }
}

pub struct Download<'a> {
    pub torrent: &'a Metainfo<'a>,
    pub files: Vec<Placed<'a>>,
    /// The folder that the files' paths are relative to.
    pub base: PathBuf,
    renamed: HashMap<usize, PathBuf>,
}

impl<'a> Download<'a> {
    /// `folder` holds the torrent's top-level name.
    pub fn new(torrent: &'a Metainfo<'a>, folder: &Path) -> Self {
        let mut tops =
            candidates(folder, &torrent.name.parts, &torrent.name.legacy_parts).peekable();
        let likeliest = tops.peek().cloned().unwrap_or_default();
        let is_v2 = torrent.v1_pieces.is_none();
        let base = match (&torrent.files[..], tops.find(|top| top.is_dir())) {
            _ if torrent.is_single_file => folder.to_owned(),
            (_, Some(top)) => top,
            // In v2 a lone file has its name twice: as the torrent's, and in the tree.
            ([file], None) if is_v2 && file.path.parts.len() == 1 => folder.to_owned(),
            (_, None) => likeliest,
        };

        let (mut files, mut end) = (Vec::new(), 0_u64);
        for file in &torrent.files {
            let start = if is_v2 { end.next_multiple_of(torrent.piece_len) } else { end };
            end = start + file.len;
            files.push(Placed { file, start, on_disk: OnceLock::new(), shared: Mutex::default() });
        }
        let named = torrent.files.iter().enumerate().filter(|(_, file)| !file.is_padding);
        let renamed = names::renamed(named.map(|(index, file)| (index, &file.path.parts[..])));
        Self { torrent, files, base, renamed }
    }

    pub fn piece_count(&self) -> usize {
        self.files.last().map_or(0, Placed::end).div_ceil(self.torrent.piece_len) as usize
    }

    /// The files that have bytes in `piece`, and any empty ones between them.
    pub fn files_in(&self, piece: u64) -> Range<usize> {
        let piece_len = self.torrent.piece_len;
        let first = self.files.partition_point(|placed| placed.end() <= piece * piece_len);
        first..self.files.partition_point(|placed| placed.start < (piece + 1) * piece_len)
    }

    /// The pieces in which a file has bytes.
    pub fn pieces_of(&self, index: usize) -> Range<u64> {
        let (placed, piece_len) = (&self.files[index], self.torrent.piece_len);
        if placed.file.len == 0 {
            0..0
        } else {
            placed.start / piece_len..placed.end().div_ceil(piece_len)
        }
    }

    /// Whether a file is one that should be on disk, and has not been looked for yet.
    pub fn needs_search(&self, index: usize) -> bool {
        let placed = &self.files[index];
        !placed.file.is_padding && placed.on_disk.get().is_none()
    }

    pub fn shared_file(&self, index: usize) -> Arc<SharedFile> {
        let mut shared = self.files[index].shared.lock().unwrap_or_else(PoisonError::into_inner);
        let file = shared.upgrade();
        let file = file.unwrap_or_else(|| SharedFile::new(self.on_disk(index).path.clone()));
        *shared = Arc::downgrade(&file);
        file
    }

    /// The first call for each file consults the file system.
    pub fn on_disk(&self, index: usize) -> &OnDisk {
        self.files[index].on_disk.get_or_init(|| self.look_for(index))
    }

    /// The first of the file's spellings that is there. If none is, the likeliest.
    fn look_for(&self, index: usize) -> OnDisk {
        let path = &self.files[index].file.path;
        // If libtorrent renames this file, try that name first: its own belongs to another file.
        let renamed = self.renamed.get(&index).map(|renamed| self.base.join(renamed));
        let mut absent: Vec<OnDisk> = Vec::new();
        for path in
            renamed.iter().cloned().chain(candidates(&self.base, &path.parts, &path.legacy_parts))
        {
            if absent.iter().all(|earlier| earlier.path != path) {
                let found = OnDisk::at(path);
                if found.len.is_ok() {
                    return found;
                }
                absent.push(found);
            }
        }
        let likeliest = usize::from(renamed.is_some()).min(absent.len() - 1);
        let unreadable = absent.iter().position(|found| !found.is_missing());
        absent.swap_remove(unreadable.unwrap_or(likeliest))
    }
}
