//! Ranges of files: the parts of an ETag and the pieces of a torrent.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::handle::{Access, Handle, Patience, Version};
use super::{End, Filled, Window};
use crate::read::waits::Waits;

/// A file that its ranges share. It is open from the first read until the last range is done.
#[derive(Debug)]
pub(crate) struct SharedFile {
    path: PathBuf,
    /// With the version that the file had when it was opened.
    opened: OnceLock<(Handle, Option<Version>)>,
}

impl SharedFile {
    pub fn new(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, opened: OnceLock::new() })
    }

    fn handle(&self, access: &Access) -> io::Result<&Handle> {
        if let Some((handle, _)) = self.opened.get() {
            return Ok(handle);
        }
        let handle = Handle::open(&self.path, access, &mut Default::default())?;
        let version = handle.version()?;
        Ok(&self.opened.get_or_init(|| (handle, version)).0)
    }

    fn watched(&self) -> Option<(&Handle, Version)> {
        self.opened.get().and_then(|(handle, version)| Some((handle, (*version)?)))
    }
}

/// Up to `len` bytes of a file, which may end sooner.
#[derive(Debug)]
pub(crate) struct Extent {
    /// `None` for zeros.
    pub file: Option<Arc<SharedFile>>,
    pub offset: u64,
    pub len: u64,
}

/// Reads ranges as if they were one file.
pub(super) struct ExtentReader {
    extents: VecDeque<Extent>,
    has_changed: bool,
}

impl ExtentReader {
    pub fn new(extents: Vec<Extent>) -> Self {
        Self { extents: extents.into(), has_changed: false }
    }

    pub fn count(&self) -> usize {
        self.extents.len()
    }

    pub fn remaining(&self) -> u64 {
        self.extents.iter().map(|extent| extent.len).sum()
    }

    pub fn map(&self, most: usize, access: &Access) -> Option<Window> {
        let Extent { file, offset, len } = self.extents.front()?;
        let (handle, version) = file.as_ref()?.watched()?;
        handle.map(*offset, version.len.min(offset.saturating_add(*len)), most, access)
    }

    pub fn pass(&mut self, window: &Window) -> Option<End> {
        let (handle, version) = self.extents.front()?.file.as_ref()?.watched()?;
        if window.is_spoilt() {
            return Some(version.blame(&handle.0));
        }
        match self.advance(window.bytes().len()) {
            Ok(()) => self.extents.is_empty().then(|| self.end()),
            Err(error) => Some(End::Failed(error)),
        }
    }

    /// Takes `len` bytes off the first range. With none, that range has ended early.
    fn advance(&mut self, len: usize) -> io::Result<()> {
        let Some(extent) = self.extents.front_mut() else { return Ok(()) };
        extent.offset += len as u64;
        extent.len -= len as u64;
        if len == 0 || extent.len == 0 {
            // Every range checks for a change since the file was opened. So the check of the
            // range that ends last covers the whole time in which any of them was read.
            let watched = extent.file.as_deref().and_then(SharedFile::watched);
            match watched.map(|(handle, version)| version.end_of(&handle.0)) {
                Some(End::Failed(error)) => return Err(error),
                end => self.has_changed |= matches!(end, Some(End::Changed)),
            }
            self.extents.pop_front();
        }
        Ok(())
    }

    fn end(&self) -> End {
        if self.has_changed { End::Changed } else { End::Intact }
    }

    pub fn fill(
        &mut self,
        buffer: &mut [u8],
        patience: Patience,
        access: &Access,
        waits: &mut Waits,
    ) -> io::Result<Filled> {
        let mut filled = 0;
        while let Some(extent) = self.extents.front() {
            if filled == buffer.len() {
                return Ok(Filled { len: filled, end: None });
            }
            let wanted = extent.len.min((buffer.len() - filled) as u64) as usize;
            let room = &mut buffer[filled..][..wanted];
            let read = match &extent.file {
                Some(file) if wanted > 0 => {
                    file.handle(access)?.read_at(room, extent.offset, patience, access, waits)?
                }
                _ => {
                    room.fill(0);
                    Some(wanted)
                }
            };
            let Some(len) = read else { return Ok(Filled { len: filled, end: None }) };
            filled += len;
            self.advance(len)?;
        }
        Ok(Filled { len: filled, end: Some(self.end()) })
    }
}
