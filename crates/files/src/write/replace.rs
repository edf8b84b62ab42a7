//! Replaces a file so that a kill or a power cut at any moment leaves it whole, old or new.
//!
//! The new content is written to another file in the same folder, synced, and renamed over the old.
//! On Linux that file has no name until it is complete, so a signal leaves nothing behind unless it
//! falls between the two calls that name and rename it.

use std::fs::{self, File};
use std::hash::{BuildHasher, Hasher, RandomState};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

use crate::platform::unless_refused;

/// What tells one content of a file from another. Its time cannot, since some file systems set that
/// only when the file is closed, or once it has been uploaded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Version {
    pub len: u64,
    hash: u64,
}

impl Version {
    /// `None` if there is no such file.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Self::of_copy(&mut file?, &mut io::sink()).map(Some),
        }
    }

    fn of_copy(from: &mut File, to: &mut impl Write) -> io::Result<Self> {
        let (mut hasher, mut len) = (XxHash3_64::new(), 0);
        let mut from = BufReader::with_capacity(256 << 10, from);
        while let piece @ [_, ..] = from.fill_buf()? {
            hasher.write(piece);
            to.write_all(piece)?;
            let piece_len = piece.len();
            from.consume(piece_len);
            len += piece_len as u64;
        }
        Ok(Self { len, hash: hasher.finish() })
    }
}

/// A file that is to be replaced.
#[derive(Debug)]
pub struct Target {
    /// With links resolved, so that a link stays one.
    pub path: PathBuf,
    /// The name that a new version has before it is renamed.
    pub temporary: PathBuf,
}

impl Target {
    pub fn new(path: PathBuf) -> Self {
        let random = RandomState::new().hash_one(std::process::id());
        Self { temporary: path.with_file_name(format!(".abreast-tmp{random:016x}")), path }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Gives the file the content of `body`, unless `may_replace` objects at the last moment.
    /// That is handed the open folder, and any lock that it takes on it lasts until the file is
    /// in place. Returns the new version.
    pub fn replace(
        &self,
        body: &mut File,
        mut may_replace: impl FnMut(Option<&File>) -> io::Result<()>,
    ) -> io::Result<Version> {
        // Not every system can open a folder.
        let folder = File::open(self.folder()).ok();

        #[cfg(target_os = "linux")]
        if let Ok(mut new) = linux::nameless_file_in(self.folder()) {
            let version = self.fill(&mut new, body)?;
            may_replace(folder.as_ref())?;
            if linux::link(&new, &self.path).is_ok() {
                return sync(folder.as_ref()).map(|()| version);
            }
            if linux::link(&new, &self.temporary).is_ok() {
                self.rename_if(Ok(()))?;
                return sync(folder.as_ref()).map(|()| version);
            }
        }

        let mut new = File::create_new(&self.temporary)?;
        let filled = self.fill(&mut new, body);
        drop(new);
        let version = self.rename_if(filled.and_then(|version| {
            // Where nothing can be synced, a write may fail as late as the close, which tells nobody.
            if Version::at(&self.temporary)? != Some(version) {
                return Err(io::Error::other(
                    "its new version does not read back as it was written",
                ));
            }
            may_replace(folder.as_ref()).map(|()| version)
        }))?;
        sync(folder.as_ref()).map(|()| version)
    }

    /// Puts the temporary file in place if all went well so far, and removes it otherwise.
    fn rename_if<T>(&self, so_far: io::Result<T>) -> io::Result<T> {
        let renamed =
            so_far.and_then(|value| fs::rename(&self.temporary, &self.path).map(|()| value));
        if renamed.is_err() {
            let _ = fs::remove_file(&self.temporary);
        }
        renamed
    }

    fn fill(&self, new: &mut File, body: &mut File) -> io::Result<Version> {
        if let Ok(old) = self.path.metadata() {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root can give a file away, but any member of its group can keep the group.
                if fchown(&*new, Some(old.uid()), Some(old.gid())).is_err() {
                    let _ = fchown(&*new, None, Some(old.gid()));
                }
            }
            unless_refused(new.set_permissions(old.permissions()))?;
            #[cfg(target_os = "linux")]
            unless_refused(linux::copy_access_list(&self.path, new))?;
        }
        body.rewind()?;
        let version = Version::of_copy(body, new)?;
        unless_refused(new.sync_all()).map(|()| version)
    }
}

/// Makes a rename in `folder` survive a power cut, on the file systems that can sync a folder.
fn sync(folder: Option<&File>) -> io::Result<()> {
    unless_refused(folder.map_or(Ok(()), File::sync_all))
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, XattrFlags};

    /// Fails on file systems without `O_TMPFILE`, such as NFS.
    pub fn nameless_file_in(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(fs::open(folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    /// Names a nameless file. Fails if the name is taken, or if `/proc` is not mounted.
    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Copies the POSIX access control list, if there is one.
    pub fn copy_access_list(old: &Path, new: &File) -> io::Result<()> {
        const NAME: &str = "system.posix_acl_access";
        let mut value = vec![0; 64 << 10];
        if let Ok(len) = fs::getxattr(old, NAME, &mut value[..]) {
            fs::fsetxattr(new, NAME, &value[..len], XattrFlags::empty())?;
        }
        Ok(())
    }
}
