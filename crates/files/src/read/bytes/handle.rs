//! Single requests to a regular file or a block device, each watched for whether it has to wait.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Instant, SystemTime};

use super::latest_folder::LatestFolder;
use super::mapping::{self, Window};
use super::{End, direct};
use crate::platform::{self, Cached};
use crate::read::waits::Waits;

pub(crate) const CHANGED: &str = "the file changed while it was read";
/// Linux caches many files in pages of this size. It maps one with a single fault, but only as a whole.
pub(crate) const HUGE_PAGE: usize = 2 << 20;
const EIO: i32 = 5;
/// Mapping and unmapping take as long as copying about a quarter of this.
const MIN_WINDOW_LEN: u64 = 128 << 10;

/// How a job opens and reads its files.
#[derive(Default)]
pub(crate) struct Access {
    pub is_direct: bool,
    pub may_map: bool,
    /// There are descriptors to spare for each hashing thread's [`LatestFolder`].
    pub keeps_folders: bool,
    /// How many of the next chunks are to be read, because mapping has just cost more.
    unmapped: AtomicUsize,
    /// Some file system in this job can report that a read would have to wait.
    was_told: AtomicBool,
    /// Some file system in this job cannot, so from now on requests are judged by the clock.
    was_not_told: AtomicBool,
}

impl Access {
    pub fn new(is_direct: bool, may_map: bool, keeps_folders: bool) -> Self {
        let may_map = may_map && !is_direct && mapping::prepare();
        Self { is_direct, may_map, keeps_folders, ..Self::default() }
    }

    /// Takes in how many page faults it has taken to touch `len` mapped bytes.
    ///
    /// A file that is cached in the smallest pages has one for each 64 KiB. Mapping that is up to 9% slower
    /// than reading on Zen 5, which copies fast. It is about as fast on Zen 3, and a fifth faster on Sapphire Rapids.
    pub fn note_faults(&self, _count: u64, _len: u64) {
        #[cfg(target_arch = "x86_64")]
        if _len >= 8 << 20
            && _count >= _len / (66 << 10)
            && is_x86_feature_detected!("sse4a")
            && is_x86_feature_detected!("avx512f")
        {
            self.unmapped.store(1 << 12, Relaxed);
        }
    }

    /// Whether all reads so far have come straight from the page cache, or could have.
    fn tells(&self) -> bool {
        self.was_told.load(Relaxed) && !self.was_not_told.load(Relaxed)
    }

    /// Runs a request that opens a file. Where reads tell whether they wait, there is no need to
    /// time it: a file whose name is not cached has no cached data either.
    pub(super) fn timed<R>(&self, waits: &mut Waits, request: impl FnOnce() -> R) -> R {
        if self.tells() {
            return request();
        }
        let start = Instant::now();
        let answer = request();
        waits.note_timed(start, 0);
        answer
    }
}

/// Whether a thread can afford to wait for the storage.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// It has other files in hand. It still waits where the system cannot tell beforehand.
    CachedOnly,
    Wait,
}

/// What a write to a file changes. The time of the last status change is left out, as a new link
/// or other permissions change that too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Version {
    pub len: u64,
    pub modified: Option<SystemTime>,
}

impl Version {
    pub fn of(metadata: &Metadata) -> Self {
        Self { len: metadata.len(), modified: metadata.modified().ok() }
    }

    /// How a read of `file` has ended that began at this version. One of a file that has shrunk
    /// fails, since a mapping shows zeros past the new end.
    pub fn end_of(self, file: &File) -> End {
        match file.metadata().map(|metadata| Self::of(&metadata)) {
            Ok(now) if now == self => End::Intact,
            Ok(now) if now.len >= self.len => End::Changed,
            Ok(_) => End::Failed(io::Error::other(CHANGED)),
            Err(error) => End::Failed(error),
        }
    }

    /// Why a window of `file` was [spoilt](Window::is_spoilt).
    pub fn blame(self, file: &File) -> End {
        match self.end_of(file) {
            End::Intact => End::Failed(io::Error::from_raw_os_error(EIO)),
            End::Changed => End::Failed(io::Error::other(CHANGED)),
            failed => failed,
        }
    }
}

#[derive(Debug)]
pub(super) struct Handle(pub File);

impl Handle {
    /// Opens what was a regular file or a block device a moment ago. It does not hang if a FIFO
    /// has taken its place.
    pub fn open(path: &Path, access: &Access, folder: &mut LatestFolder) -> io::Result<Self> {
        let file = access.keeps_folders.then(|| folder.open(path)).flatten();
        let file = file.map_or_else(|| platform::open_without_blocking(path), Ok)?;
        Ok(Self(if access.is_direct { direct::prepare(file, path)? } else { file }))
    }

    /// `None` for a block device, which has neither a size nor a time that tells of writes.
    pub fn version(&self) -> io::Result<Option<Version>> {
        match self.0.metadata()? {
            metadata if metadata.is_file() => Ok(Some(Version::of(&metadata))),
            metadata if platform::is_block_device(&metadata) => Ok(None),
            _ => Err(io::Error::other("it is no longer a regular file")),
        }
    }

    /// Maps from `offset` to the next multiple of `most`, or to `end`, if that seems to be cached.
    pub fn map(&self, offset: u64, end: u64, most: usize, access: &Access) -> Option<Window> {
        let align = if most.is_multiple_of(HUGE_PAGE) { HUGE_PAGE } else { 1 };
        let most = most as u64;
        if !access.may_map || end.saturating_sub(offset).min(most) < MIN_WINDOW_LEN {
            return None;
        }
        if access.unmapped.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
            return None;
        }
        let end = (offset + 1).next_multiple_of(most).min(end);
        // Files are mostly cached from their start on, so the last byte speaks for the others.
        let Cached::Read(_) = platform::read_cached_at(&self.0, &mut [0], end - 1) else {
            return None;
        };
        Window::map(&self.0, offset, (end - offset) as usize, align)
    }

    /// Whether a short read that has stopped at `offset` must have met the end of the file. One from the
    /// page cache can also stop early, but only where a page ends.
    pub fn must_end_at(offset: u64, access: &Access) -> bool {
        access.tells() && !offset.is_multiple_of(64)
    }

    /// Reads where data is expected. `None` if that would wait and there is no `patience`.
    pub fn read_at(
        &self,
        buffer: &mut [u8],
        offset: u64,
        patience: Patience,
        access: &Access,
        waits: &mut Waits,
    ) -> io::Result<Option<usize>> {
        if !access.is_direct && !access.was_not_told.load(Relaxed) {
            match platform::read_cached_at(&self.0, buffer, offset) {
                Cached::Read(len) => {
                    // Only the first store is needed. More would make the cores fight for the line.
                    if !access.was_told.load(Relaxed) {
                        access.was_told.store(true, Relaxed);
                    }
                    waits.note_quick(len);
                    return Ok(Some(len));
                }
                Cached::WouldWait => {
                    waits.note_certain_wait();
                    if patience == Patience::CachedOnly {
                        return Ok(None);
                    }
                    return self.read_plainly_at(buffer, offset, access).map(Some);
                }
                Cached::Unsupported => access.was_not_told.store(true, Relaxed),
                Cached::NoAnswer => {}
            }
        }
        let start = Instant::now();
        let len = self.read_plainly_at(buffer, offset, access)?;
        waits.note_timed(start, len);
        Ok(Some(len))
    }

    /// A read that is not watched, for where the file most likely ends.
    pub fn read_plainly_at(
        &self,
        buffer: &mut [u8],
        offset: u64,
        access: &Access,
    ) -> io::Result<usize> {
        let read_at = if access.is_direct { direct::read_at } else { platform::read_at };
        let mut may_block = false;
        loop {
            match read_at(&self.0, buffer, offset) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // The file was opened without blocking. Archival storage then gives this error for
                // a file that it must first fetch from tape, so allow blocking and try again.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && !may_block => {
                    self.version()?;
                    platform::allow_blocking(&self.0)?;
                    may_block = true;
                }
                result => return result,
            }
        }
    }
}
