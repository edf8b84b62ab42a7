//! Reads a file from its start to its end, and notices if it is written to meanwhile.
//!
//! The size from `stat` is only a hint: files grow and shrink, and those in `/proc` have none. A
//! file ends where a read gives nothing, or where a short read stops exactly at that size or,
//! in the page cache, in the middle of a page.

use std::fs::{self, File};
use std::io::{self, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use super::extents::{Extent, ExtentReader};
use super::handle::{Access, Handle, Patience, Version};
use super::{Tally, Window, direct};
use crate::platform;

/// Twice the coarsest step in which file systems keep the time of a write, which is FAT's.
const RECENT: Duration = Duration::from_secs(4);

/// Where a task's bytes come from.
#[derive(Debug)]
pub(crate) enum Content {
    /// Anything that has a name. Pipes and the like wait for their turn.
    Named(PathBuf),
    /// A file known to be regular, with its inode number if that is known and 0 if not.
    Regular(PathBuf, u64),
    Stdin,
    /// Ranges of regular files, joined.
    Extents(Vec<Extent>),
}

pub(crate) enum Opened {
    Stream(Stream),
    /// Opening or reading it may block, or take away what an earlier task is to read.
    NeedsItsTurn,
}

/// How a stream ended.
pub(crate) enum End {
    Intact,
    /// It was written to while it was read.
    Changed,
    Failed(io::Error),
}

/// The outcome of one call of [`Stream::fill`].
pub(crate) struct Filled {
    pub len: usize,
    pub end: Option<End>,
}

pub(crate) struct Stream(Kind);

enum Kind {
    File(FileReader),
    Pipe(PipeReader),
    Extents(ExtentReader),
}

/// A window that tells whether it was spoilt as it is dropped, by whichever thread has hashed it.
pub(crate) struct Lent<'a> {
    window: Window,
    any_spoilt: &'a AtomicBool,
}

impl AsRef<[u8]> for Lent<'_> {
    fn as_ref(&self) -> &[u8] {
        self.window.bytes()
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.any_spoilt.fetch_or(self.window.is_spoilt(), Relaxed);
    }
}

impl Content {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Named(path) | Self::Regular(path, _) => Some(path),
            Self::Stdin | Self::Extents(_) => None,
        }
    }

    /// Opens it, unless it needs its turn. After an error it can be tried again.
    pub fn open(&mut self, access: &Access, tally: &mut Tally) -> io::Result<Opened> {
        let mut open = |path: &Path, size_hint| {
            let handle = Handle::open(path, access, &mut tally.folder)?;
            let reader =
                FileReader { handle, offset: 0, size_hint, watch: Watch::NotYet, reads: 0 };
            Ok(Opened::Stream(Stream(Kind::File(reader))))
        };
        match self {
            Self::Regular(path, _) => access.timed(&mut tally.waits, || open(path, None)),
            Self::Named(path) => access.timed(&mut tally.waits, || match fs::metadata(&path)? {
                metadata if metadata.is_file() => open(path, Some(metadata.len())),
                metadata if platform::is_block_device(&metadata) => open(path, None),
                _ => Ok(Opened::NeedsItsTurn),
            }),
            Self::Stdin => Ok(Opened::NeedsItsTurn),
            Self::Extents(extents) => {
                let reader = ExtentReader::new(std::mem::take(extents));
                tally.bytes_started += reader.remaining();
                Ok(Opened::Stream(Stream(Kind::Extents(reader))))
            }
        }
    }

    /// Opens anything, and waits for it if need be.
    pub fn open_in_turn(&mut self, access: &Access, tally: &mut Tally) -> io::Result<Stream> {
        if let Opened::Stream(stream) = self.open(access, tally)? {
            return Ok(stream);
        }
        let file = match self {
            Self::Named(path) if !access.is_direct || path.is_dir() => File::open(path)?,
            _ if access.is_direct => return Err(direct::refusal("name a file or a disk")),
            _ => platform::stdin()?,
        };
        Ok(Stream(Kind::Pipe(PipeReader::new(file))))
    }
}

impl Stream {
    pub fn is_pipe(&self) -> bool {
        matches!(self.0, Kind::Pipe(_))
    }

    /// Whether it joins many small files, as a torrent's piece may.
    pub fn is_scattered(&self) -> bool {
        matches!(&self.0, Kind::Extents(extents) if extents.count() > 4)
    }

    /// About how many bytes are left, if that is known.
    pub fn remaining(&self) -> Option<u64> {
        match &self.0 {
            Kind::File(file) => file.size_hint.map(|size| size.saturating_sub(file.offset)),
            Kind::Pipe(_) => None,
            Kind::Extents(extents) => Some(extents.remaining()),
        }
    }

    /// Finds out the size before the first read, at the price of a system call.
    pub fn learn_size(&mut self, tally: &mut Tally) -> io::Result<()> {
        match &mut self.0 {
            Kind::File(file) => file.start_watching(tally).map(drop),
            _ => Ok(()),
        }
    }

    /// Reads until `buffer` is full, the stream ends, or a read would outlast `patience`.
    pub fn fill(
        &mut self,
        buffer: &mut [u8],
        patience: Patience,
        access: &Access,
        tally: &mut Tally,
    ) -> Filled {
        let filled = match &mut self.0 {
            Kind::File(file) => file.fill(buffer, patience, access, tally),
            Kind::Pipe(pipe) => {
                tally.has_pipe = true;
                pipe.fill(buffer)
            }
            Kind::Extents(extents) => extents.fill(buffer, patience, access, &mut tally.waits),
        };
        let filled = filled.or_else(|error| self.become_pipe(error, access)?.fill(buffer));
        let filled =
            filled.unwrap_or_else(|error| Filled { len: 0, end: Some(End::Failed(error)) });
        tally.bytes_read += filled.len as u64;
        filled
    }

    /// Maps up to `most` of the next bytes, if that is better than reading them. Once they are hashed,
    /// the window goes to [`pass`](Self::pass).
    pub fn map(&self, most: usize, access: &Access) -> Option<Window> {
        match &self.0 {
            Kind::File(FileReader { handle, offset, watch: Watch::Since(version), .. }) => {
                handle.map(*offset, version.len, most, access)
            }
            Kind::Extents(extents) => extents.map(most, access),
            _ => None,
        }
    }

    /// Goes on past `window`. Returns how the stream has ended, if it has.
    pub fn pass(&mut self, window: Window, tally: &mut Tally) -> Option<End> {
        tally.bytes_read += window.bytes().len() as u64;
        tally.waits.note_quick(window.bytes().len());
        match &mut self.0 {
            Kind::File(FileReader {
                handle, offset, watch: Watch::Since(version), reads, ..
            }) => {
                (*offset, *reads) = (*offset + window.bytes().len() as u64, *reads + 1);
                // Only a read tells where the file ends, as it may have grown.
                window.is_spoilt().then(|| version.blame(&handle.0))
            }
            Kind::Extents(extents) => extents.pass(&window),
            _ => None,
        }
    }

    /// Lends `hash` the next windows of up to `most` bytes, for as long as they can be mapped. It may
    /// hold several at once. Returns how the stream has ended, if it has.
    pub fn lend_windows(
        &mut self,
        most: usize,
        access: &Access,
        tally: &mut Tally,
        hash: impl FnOnce(&mut (dyn Iterator<Item = Lent<'_>> + Send)),
    ) -> Option<End> {
        let Kind::File(FileReader { handle, offset, watch: Watch::Since(version), reads, .. }) =
            &mut self.0
        else {
            return None;
        };
        let any_spoilt = AtomicBool::new(false);
        hash(&mut iter::from_fn(|| {
            let window = handle.map(*offset, version.len, most, access)?;
            let len = window.bytes().len();
            (*offset, *reads) = (*offset + len as u64, *reads + 1);
            tally.bytes_read += len as u64;
            tally.waits.note_quick(len);
            Some(Lent { window, any_spoilt: &any_spoilt })
        }));
        any_spoilt.into_inner().then(|| version.blame(&handle.0))
    }

    /// Some FUSE file systems have regular files that cannot be read at an offset. A FIFO that has
    /// taken a file's place gives the same error, and is refused.
    fn become_pipe(&mut self, error: io::Error, access: &Access) -> io::Result<&mut PipeReader> {
        let Kind::File(FileReader { handle, offset: 0, .. }) = &self.0 else { return Err(error) };
        if error.kind() != io::ErrorKind::NotSeekable || access.is_direct {
            return Err(error);
        }
        handle.version()?;
        self.0 = Kind::Pipe(PipeReader::new(handle.0.try_clone()?));
        if let Kind::Pipe(pipe) = &mut self.0 { Ok(pipe) } else { Err(error) }
    }
}

/// What is known of a file's state before it was read.
#[derive(Clone, Copy)]
enum Watch {
    /// Most files take one read, and are spared the system calls for this.
    NotYet,
    Since(Version),
    Impossible,
}

struct FileReader {
    handle: Handle,
    offset: u64,
    size_hint: Option<u64>,
    watch: Watch,
    /// The reads that brought data.
    reads: u64,
}

impl FileReader {
    /// Notes the file's version. Returns whether it may have been written to in the last moments.
    fn start_watching(&mut self, tally: &mut Tally) -> io::Result<bool> {
        let Some(version) = self.handle.version()? else {
            self.watch = Watch::Impossible;
            tally.has_pipe = true;
            return Ok(false);
        };
        (self.watch, self.size_hint) = (Watch::Since(version), Some(version.len));
        tally.bytes_started += version.len;
        let age = version.modified.and_then(|time| SystemTime::now().duration_since(time).ok());
        // A file without a size is made up as it is read, and may not give the same bytes twice.
        Ok(version.len > 0 && age.is_none_or(|age| age < RECENT))
    }

    fn fill(
        &mut self,
        buffer: &mut [u8],
        patience: Patience,
        access: &Access,
        tally: &mut Tally,
    ) -> io::Result<Filled> {
        let mut filled = 0;
        while filled < buffer.len() {
            let room = &mut buffer[filled..];
            let expects_end = self.size_hint.map_or(filled > 0, |size| self.offset >= size);
            let read = if expects_end {
                Some(self.handle.read_plainly_at(room, self.offset, access)?)
            } else {
                self.handle.read_at(room, self.offset, patience, access, &mut tally.waits)?
            };
            let len = read.unwrap_or(0);
            filled += len;
            self.offset += len as u64;
            self.reads += u64::from(len > 0);

            let is_short = filled < buffer.len();
            let is_at_end = self.size_hint.map_or(
                read.is_some() && !expects_end && Handle::must_end_at(self.offset, access),
                |size| size == self.offset,
            );
            let has_ended = read == Some(0) || is_short && is_at_end;
            let needs_more_reads = self.reads > 1 || !has_ended && (!is_short || read.is_none());
            // The version is noted only now, after the first bytes were read. If the file has just
            // been written to, those may be older than the version, so they are read again.
            if needs_more_reads
                && matches!(self.watch, Watch::NotYet)
                && self.start_watching(tally)?
            {
                (filled, self.offset, self.reads) = (0, 0, 0);
            } else if has_ended {
                return Ok(Filled { len: filled, end: Some(self.end(tally)) });
            } else if read.is_none() {
                break;
            }
        }
        Ok(Filled { len: filled, end: None })
    }

    fn end(&self, tally: &mut Tally) -> End {
        match self.watch {
            Watch::Since(version) if self.reads > 1 || self.offset != version.len => {
                version.end_of(&self.handle.0)
            }
            Watch::NotYet => {
                tally.bytes_started += self.offset;
                End::Intact
            }
            _ => End::Intact,
        }
    }
}

/// Something that is read from wherever it stands. Standard input may be a regular file.
struct PipeReader {
    file: File,
    version: Option<Version>,
}

impl PipeReader {
    fn new(file: File) -> Self {
        let regular = file.metadata().ok().filter(|metadata| metadata.is_file());
        Self { version: regular.as_ref().map(Version::of), file }
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<Filled> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.file.read(&mut buffer[filled..]) {
                Ok(0) => {
                    let end = self.version.map_or(End::Intact, |it| it.end_of(&self.file));
                    return Ok(Filled { len: filled, end: Some(end) });
                }
                Ok(len) => filled += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Filled { len: filled, end: None })
    }
}
