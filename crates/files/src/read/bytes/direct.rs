//! Reading from the medium and not from the page cache.
//!
//! Some file systems accept the flag for this and then answer from memory all the same. Those that
//! are known to do so are refused, as a check that claims to have read the medium must have done so.

use std::fs::File;
use std::io;
use std::path::Path;

use super::buffer::{Buffer, SECTOR_LEN};
use crate::platform;

pub fn refusal(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("the cache cannot be bypassed: {why}"))
}

#[cfg(target_os = "linux")]
pub fn prepare(file: File, _: &Path) -> io::Result<File> {
    use rustix::fs::{Advice, AtFlags, OFlags, StatxFlags, fadvise, fcntl_setfl, fstatfs, statx};

    // The numbers of `statfs(2)`, and of OpenZFS.
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    const BTRFS: u32 = 0x9123_683e;
    const ZFS: u32 = 0x2fc1_2fc1;

    // The node of a block device lies in a tmpfs, though its data does not.
    if file.metadata()?.is_file() {
        match fstatfs(&file)?.f_type as u32 {
            TMPFS | RAMFS => return Err(refusal("this file system exists only in memory")),
            ZFS => return Err(refusal("ZFS answers from its own cache")),
            // Btrfs reads compressed data through the page cache even so. Empty that first.
            BTRFS => {
                file.sync_data()?;
                fadvise(&file, 0, None, Advice::DontNeed)?;
            }
            _ => {}
        }
    }
    // Since Linux 6.1, an alignment of zero tells that this file would be read through the cache.
    let is_refused = statx(&file, "", AtFlags::EMPTY_PATH, StatxFlags::DIOALIGN).is_ok_and(|it| {
        it.stx_mask & StatxFlags::DIOALIGN.bits() != 0 && it.stx_dio_offset_align == 0
    });
    if is_refused || fcntl_setfl(&file, OFlags::DIRECT).is_err() {
        return Err(refusal("this file system has no direct reads"));
    }
    Ok(file)
}

#[cfg(windows)]
pub fn prepare(_: File, path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;

    const FILE_FLAG_NO_BUFFERING: u32 = 0x2000_0000;
    File::options().read(true).custom_flags(FILE_FLAG_NO_BUFFERING).open(path)
}

/// macOS has `F_NOCACHE`, but that still answers from the cache where the data is in it.
#[cfg(not(any(target_os = "linux", windows)))]
pub fn prepare(_: File, _: &Path) -> io::Result<File> {
    Err(refusal("only Linux and Windows have a way"))
}

/// Reads any range of a [prepared](prepare) file, which itself takes only whole sectors.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let skipped = (offset % SECTOR_LEN as u64) as usize;
    if skipped == 0 && (buffer.as_ptr().addr() | buffer.len()).is_multiple_of(SECTOR_LEN) {
        return platform::read_at(file, buffer, offset);
    }
    let mut sectors = Buffer::aligned((skipped + buffer.len()).next_multiple_of(SECTOR_LEN));
    let filled = platform::read_at(file, &mut sectors, offset - skipped as u64)?;
    let len = filled.saturating_sub(skipped).min(buffer.len());
    buffer[..len].copy_from_slice(&sectors[skipped..][..len]);
    Ok(len)
}
