//! One folder's names, sorted.
//!
//! They are kept back to back in one buffer. The walkers on crates.io keep a path and more for
//! each, which for a million files in one folder is over 100 MB. A folder that is too large even so
//! is listed in a few passes, each of which keeps the next range of names.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::platform;

/// A pass over a folder keeps this many bytes, or a quarter of the whole if that is more. So the
/// passes are few and the time stays linear.
const PASS_LEN: usize = if cfg!(test) { 1 << 10 } else { 56 << 20 };
/// Offsets into a pass's names have 32 bits.
const MAX_PASS_LEN: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Folder,
    /// A link, a special file, or something whose type could not be read.
    Other,
}

#[derive(Clone, Copy)]
struct Entry {
    inode: u64,
    start: u32,
    len: u16,
    kind: Kind,
}

impl Entry {
    fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }
}

pub struct Folder {
    pub path: PathBuf,
    /// A folder's name has a `/` after it, which sorts it as the paths inside it sort.
    names: Vec<u8>,
    /// From the last name to the first.
    entries: Vec<Entry>,
    /// The name at which the next pass starts, if one is needed.
    next_pass: Option<Vec<u8>>,
    whole_len: usize,
    /// The entries below this index have not been searched for subfolders to list ahead.
    unsearched: usize,
    /// The subfolders that were given out for listing ahead, and that the walk has yet to reach.
    pub announced: usize,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            names: Vec::new(),
            entries: Vec::new(),
            next_pass: Some(Vec::new()),
            whole_len: 0,
            unsearched: 0,
            announced: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The memory that it holds.
    pub fn weight(&self) -> usize {
        self.names.len() + size_of_val(&self.entries[..])
    }

    pub fn needs_pass(&self) -> bool {
        self.next_pass.is_some()
    }

    /// Lists the next range of names. It gives up with an error past `max_weight` bytes. After an
    /// error, the entries read before it remain.
    pub fn read_pass(&mut self, max_weight: usize) -> io::Result<()> {
        let first = self.next_pass.take().unwrap_or_default();
        let room = (std::mem::take(&mut self.whole_len) / 4).clamp(PASS_LEN, MAX_PASS_LEN);
        self.names.clear();
        let listed = fs::read_dir(&self.path).and_then(|listing| {
            for entry in listing {
                self.add(&entry?, &first)?;
                if self.weight() > max_weight {
                    return Err(io::ErrorKind::OutOfMemory.into());
                }
                if self.weight() > room {
                    self.defer_last_quarter();
                }
            }
            Ok(())
        });
        self.entries.sort_unstable_by_key(|entry| Reverse(&self.names[entry.range()]));
        self.unsearched = self.entries.len();
        listed
    }

    fn add(&mut self, entry: &fs::DirEntry, first: &[u8]) -> io::Result<()> {
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_file() => Kind::File,
            Ok(kind) if kind.is_dir() => Kind::Folder,
            _ => Kind::Other,
        };
        let start = self.names.len();
        self.names.extend_from_slice(entry.file_name().as_encoded_bytes());
        if kind == Kind::Folder {
            self.names.push(b'/');
        }
        let name = &self.names[start..];
        self.whole_len += name.len() + size_of::<Entry>();
        if name < first || self.next_pass.as_deref().is_some_and(|next| name >= next) {
            self.names.truncate(start);
        } else {
            let len = u16::try_from(name.len()).map_err(|_| io::ErrorKind::InvalidFilename)?;
            let inode = platform::inode_of(entry);
            self.entries.push(Entry { inode, start: start as u32, len, kind });
        }
        Ok(())
    }

    fn defer_last_quarter(&mut self) {
        let kept = self.entries.len() * 3 / 4;
        let (_, first_deferred, _) =
            self.entries.select_nth_unstable_by_key(kept, |entry| &self.names[entry.range()]);
        self.next_pass = Some(self.names[first_deferred.range()].to_vec());
        self.entries.truncate(kept);
        self.entries.sort_unstable_by_key(|entry| entry.start);
        let mut end = 0;
        for entry in &mut self.entries {
            self.names.copy_within(entry.range(), end);
            entry.start = end as u32;
            end += usize::from(entry.len);
        }
        self.names.truncate(end);
    }

    fn path_of(&self, entry: Entry) -> PathBuf {
        let name = &self.names[entry.range()];
        let name = name.strip_suffix(b"/").unwrap_or(name).to_path_lossy();
        let len = self.path.as_os_str().len() + 1 + usize::from(entry.len);
        let mut path = PathBuf::with_capacity(len);
        path.extend([&*self.path, &name]);
        path
    }

    /// The next entry of this pass: its path, its kind and its inode number.
    pub fn pop(&mut self) -> Option<(PathBuf, Kind, u64)> {
        let entry = self.entries.pop()?;
        if self.unsearched > self.entries.len() {
            self.unsearched = self.entries.len();
        } else if entry.kind == Kind::Folder {
            self.announced -= 1;
        }
        Some((self.path_of(entry), entry.kind, entry.inode))
    }

    /// The next subfolder that has been neither announced nor reached.
    pub fn announce_subfolder(&mut self) -> Option<PathBuf> {
        let unsearched = &self.entries[..self.unsearched];
        let index = unsearched.iter().rposition(|entry| entry.kind == Kind::Folder);
        self.unsearched = index.unwrap_or(0);
        let entry = self.entries[index?];
        self.announced += 1;
        Some(self.path_of(entry))
    }
}
