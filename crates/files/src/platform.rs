//! What differs between operating systems.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteVec;

/// Standard input, unbuffered. Unlike [`io::stdin`], it reports a closed descriptor as an error
/// and not as empty input.
pub fn stdin() -> io::Result<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    owned.map(File::from)
}

/// How many files to keep open: half of the descriptors that are free. The others are left to the
/// walk, the lists and the rest of the process.
pub fn descriptor_budget() -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit: Option<u64> = None;
    let limit = limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
    let in_use = std::fs::read_dir("/dev/fd").map_or(8, Iterator::count);
    (limit.saturating_sub(in_use + 2) / 2).max(1)
}

/// Reads at `offset`, whatever other threads do with the file.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

/// The size of a file that is to be read in ranges.
pub fn regular_len(path: &Path) -> io::Result<u64> {
    match path.metadata()? {
        metadata if metadata.is_file() => Ok(metadata.len()),
        metadata => {
            let kind =
                if metadata.is_dir() { io::ErrorKind::IsADirectory } else { io::ErrorKind::Other };
            Err(io::Error::new(kind, "not a regular file"))
        }
    }
}

/// The time in nanoseconds since 1970. Times before 1678 and after 2261 count as those years.
pub fn nanoseconds(time: SystemTime) -> i64 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_nanos().try_into().unwrap_or(i64::MAX),
        Err(before) => -before.duration().as_nanos().try_into().unwrap_or(i64::MAX),
    }
}

/// A list to read, where `-` is standard input.
pub fn open_list(path: &Path) -> io::Result<File> {
    if path.as_os_str() == "-" { stdin() } else { File::open(path) }
}

/// The absolute path without `.` parts and doubled separators, so that names can be compared.
pub fn normalized(path: &Path) -> PathBuf {
    std::path::absolute(path).as_deref().unwrap_or(path).components().collect()
}

pub trait RealPath {
    /// The absolute path of something that exists, with its links resolved. Use this and not
    /// `canonicalize`, which on Windows fails for the drives that WinFsp and Dokan provide.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        self.canonicalize()
            .or_else(|error| if cfg!(windows) { resolved_by_parts(self) } else { Err(error) })
    }
}

fn resolved_by_parts(path: &Path) -> io::Result<PathBuf> {
    // This fails for what does not exist, and for links that go round in circles.
    path.metadata()?;
    let path = normalized(path);
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
    let folder = resolved_by_parts(folder)?;
    if path.is_symlink() {
        return resolved_by_parts(&folder.join(path.read_link()?));
    }
    Ok(folder.join(name))
}

/// Passes over the error of a file system that lacks a call, such as `fsync` on SMB or `chmod` on FAT.
pub fn unless_refused(result: io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    #[cfg(unix)]
    let codes = [rustix::io::Errno::NOTSUP, rustix::io::Errno::NOTTY].map(|it| it.raw_os_error());
    // ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED.
    #[cfg(not(unix))]
    let codes = [1, 50];
    let is_refusal = |error: &io::Error| {
        matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported)
            || error.raw_os_error().is_some_and(|code| codes.contains(&code))
    };
    result.or_else(|error| if is_refusal(&error) { Ok(()) } else { Err(error) })
}

/// How many threads a cap on the address space has room for. One too many would abort the process,
/// as Rust does when an allocation fails, and glibc reserves 64 MiB for each thread's heap.
pub fn threads_that_fit() -> usize {
    #[cfg(target_os = "linux")]
    if let Some(cap) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        return usize::try_from(cap / (128 << 20)).unwrap_or(usize::MAX).max(1);
    }
    usize::MAX
}

pub fn is_out_of_descriptors(_error: &io::Error) -> bool {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        matches!(Errno::from_io_error(_error), Some(Errno::MFILE | Errno::NFILE))
    }
    #[cfg(not(unix))]
    false
}

/// Whether a read might have to wait for a writer.
pub fn may_block(file: &File) -> bool {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&Timespec::default())) != Ok(1)
    }
    #[cfg(not(unix))]
    !file.metadata().is_ok_and(|metadata| metadata.is_file())
}

/// A name's bytes: its own on Unix, UTF-8 on Windows.
pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// The inverse of [`path_bytes`].
pub fn path_from_bytes(bytes: impl Into<Vec<u8>>) -> PathBuf {
    bytes.into().into_path_buf_lossy()
}

pub fn is_block_device(_metadata: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::FileTypeExt::is_block_device(&_metadata.file_type());
    #[cfg(not(unix))]
    false
}

/// The number by which a file system orders its files on the disk, roughly; 0 if there is none.
pub fn inode_of(_entry: &std::fs::DirEntry) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::DirEntryExt::ino(_entry);
    #[cfg(not(unix))]
    0
}

/// Opens a file for reading, without waiting for a writer if it turns out to be a FIFO.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOCTTY;
        match File::options().read(true).custom_flags(flags.bits() as i32).open(path) {
            // A file server holds a lease on the file. A plain open waits until it lets go.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            opened => return opened,
        }
    }
    File::open(path)
}

/// [`open_without_blocking`] for a name in a folder, where the system can do that and it succeeds.
pub fn open_at(_folder: Option<&File>, _name: &[u8]) -> Option<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, Mode, OFlags, openat};
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        openat(_folder.map_or(CWD, std::os::fd::AsFd::as_fd), _name, flags, Mode::empty())
            .ok()
            .map(File::from)
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// Undoes the flag of [`open_without_blocking`].
pub fn allow_blocking(_file: &File) -> io::Result<()> {
    #[cfg(unix)]
    rustix::io::ioctl_fionbio(_file, false)?;
    Ok(())
}

/// The answer to a read that takes only what the page cache has.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Cached {
    Read(usize),
    WouldWait,
    /// This system or file system has no such read.
    Unsupported,
    /// The end of the file, or an error. A plain read tells for certain.
    NoAnswer,
}

#[cfg(target_os = "linux")]
pub fn read_cached_at(file: &File, buffer: &mut [u8], offset: u64) -> Cached {
    use rustix::io::{Errno, ReadWriteFlags, preadv2};
    match preadv2(file, &mut [io::IoSliceMut::new(buffer)], offset, ReadWriteFlags::NOWAIT) {
        // Linux 5.9 and 5.10 can give 0 before the end of the file, as `readv(2)` warns.
        Ok(len @ 1..) => Cached::Read(len),
        Err(Errno::AGAIN) => Cached::WouldWait,
        Err(Errno::OPNOTSUPP | Errno::NOSYS | Errno::INVAL | Errno::PERM) => Cached::Unsupported,
        _ => Cached::NoAnswer,
    }
}

#[cfg(not(target_os = "linux"))]
pub fn read_cached_at(_: &File, _: &mut [u8], _: u64) -> Cached {
    Cached::Unsupported
}

/// Makes room in the process's table of descriptors. Once there are several threads, Linux stalls
/// for many milliseconds each time that the table has to grow.
pub fn reserve_descriptors(_count: usize) {
    #[cfg(target_os = "linux")]
    let _ = rustix::io::fcntl_dupfd_cloexec(io::stderr(), _count.try_into().unwrap_or(0));
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn links_are_resolved_without_the_system_too() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        std::fs::create_dir_all(at("real/inner")).unwrap();
        for (target, link) in [("real", "one"), ("one/inner", "two"), ("loop", "loop")] {
            std::os::unix::fs::symlink(target, at(link)).unwrap();
        }
        for name in ["real", "one/inner", "two", "loop", "gone"] {
            assert_eq!(resolved_by_parts(&at(name)).ok(), at(name).canonicalize().ok(), "{name}");
        }
    }
}
