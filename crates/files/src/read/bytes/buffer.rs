//! Memory to read into.

/// Reads that bypass the page cache need addresses, offsets and lengths that are multiples of the
/// device's sector. No common device has larger ones.
pub(super) const SECTOR_LEN: usize = 4096;

/// Bytes that start at an address which suits any read.
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    start: usize,
    len: usize,
}

impl Buffer {
    pub fn aligned(len: usize) -> Self {
        let bytes = vec![0; len + SECTOR_LEN];
        Self { start: bytes.as_ptr().addr().wrapping_neg() % SECTOR_LEN, bytes, len }
    }

    /// For a small file, where the alignment would take more memory than the file.
    pub fn unaligned(len: usize) -> Self {
        Self { bytes: vec![0; len], start: 0, len }
    }
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..][..self.len]
    }
}

impl std::ops::DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..][..self.len]
    }
}
