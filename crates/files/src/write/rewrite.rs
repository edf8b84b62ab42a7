//! A file that is written anew and never seen half written.
//!
//! Lines gather in a nameless file, and replace the list when they are saved.

use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::guard;
use super::replace::{Target, Version};
use crate::FileHasher;
use crate::error::invalid;
use crate::parse::lines::decode;
use crate::read::own_files::canonical;
use crate::read::progress::with_ticks;

/// How often a running job saves. A long list is saved less often, so that saving takes at most a
/// twentieth of the time.
const SAVE_INTERVAL: Duration = Duration::from_millis(250);
/// How long to wait for the lock on a list's folder. Another save has it only for a moment, so one who
/// holds it longer may be the `flock` that we run under.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// Runs `job`, and calls `save` every so often meanwhile.
pub fn saving_meanwhile<R>(mut save: impl FnMut() + Send, job: impl FnOnce() -> R) -> R {
    let tick = || {
        let start = Instant::now();
        save();
        SAVE_INTERVAL.max(20 * start.elapsed())
    };
    with_ticks(SAVE_INTERVAL, tick, job)
}

/// Returns whether the lock is worth asking for again. Not every system can lock a folder.
fn lock(folder: &File) -> bool {
    let start = Instant::now();
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
        if start.elapsed() > LOCK_PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_millis(5));
    }
    true
}

#[derive(Debug)]
pub struct Rewrite {
    pub name: PathBuf,
    pub target: Target,
    pub body: File,
    /// That of the list on disk when it was last read or written. It shows whether another program
    /// has changed the list since.
    version: Option<Version>,
    takes_turns: bool,
    /// The new lines build on the old ones, so they must not replace those of another program.
    pub is_update: bool,
    pub is_unsaved: bool,
}

impl Rewrite {
    /// Call this before reading the list.
    pub fn new(path: &Path, is_update: bool) -> io::Result<Self> {
        guard::check_writable(path)?;
        let target = Target::new(canonical(path)?);
        let (version, body) = (Version::at(&target.path)?, tempfile::tempfile_in(target.folder())?);
        Ok(Self {
            name: path.to_owned(),
            target,
            body,
            version,
            takes_turns: is_update,
            is_update,
            is_unsaved: false,
        })
    }

    /// The size of the list on disk, if there is one.
    pub fn saved_len(&self) -> Option<u64> {
        self.version.map(|version| version.len)
    }

    /// `hasher`, but blind to the list and to its temporary file.
    pub fn hidden_from(&self, hasher: &FileHasher) -> FileHasher {
        hasher.clone().excluding_file(&self.name).excluding_file(&self.target.temporary)
    }

    /// Starts the new list with all that the old one has, in UTF-8.
    pub fn copy_old_text(&mut self) -> io::Result<()> {
        self.body.set_len(0).and_then(|()| self.body.rewind())?;
        io::copy(&mut decode(File::open(&self.target.path)?, None), &mut self.body).map(drop)
    }

    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let len = self.body.seek(SeekFrom::End(0))?;
        // A full disk must not leave half a line for the next save.
        if let Err(error) = self.body.write_all(lines) {
            let _ = self.body.set_len(len);
            return Err(error);
        }
        self.is_unsaved |= !lines.is_empty();
        Ok(())
    }

    /// Replaces the list with all the lines so far.
    pub fn save(&mut self) -> io::Result<()> {
        let saved = self.target.replace(&mut self.body, |folder| {
            // Updates take turns. A lock on the list itself would be lost with each rename.
            self.takes_turns = self.takes_turns && folder.is_some_and(lock);
            if Version::at(&self.target.path)? == self.version {
                Ok(())
            } else if self.is_update {
                Err(invalid("another program changed it meanwhile; run the update again"))
            } else {
                guard::check_is_list(&self.name)
            }
        })?;
        (self.version, self.is_unsaved) = (Some(saved), false);
        Ok(())
    }
}
