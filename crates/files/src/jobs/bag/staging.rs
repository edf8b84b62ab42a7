//! Rearranges a folder into a bag, so that an error or a kill at any moment loses no file.
//!
//! The user's files are only ever renamed, and never over another file. The bag is put together in
//! a *stage*, a hidden folder inside the folder, whose content tells how far a run has come:
//!
//! | the stage has | state | the next run |
//! |---|---|---|
//! | `data` | the user's files are on their way in | moves them back and starts again |
//! | only tag files | `data` is in its place | moves the tag files to theirs |
//! | nothing | the folder is untouched, or the bag is complete | removes the stage |

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::About;
use crate::parse::bag::Role;
use crate::platform::unless_refused;
use crate::{Error, display_name};

const STAGE_NAME: &str = ".abreast-bagging";
pub const DECLARATION: &str = "bagit.txt";
pub const INFO: &str = "bag-info.txt";

pub struct TagFile {
    pub name: String,
    pub content: Vec<u8>,
}

pub struct Stage {
    /// The folder that becomes the bag.
    folder: PathBuf,
    path: PathBuf,
    /// Keeps a second run from taking this one's work for that of an interrupted run.
    _lock: Option<File>,
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn names_in(folder: &Path) -> Result<Vec<OsString>, Error> {
    let names = folder.read_dir().and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
    });
    names.about(folder)
}

/// Moves what is called `name` from one folder to another, unless the name is taken there.
fn move_entry(name: impl AsRef<Path>, from: &Path, to: &Path) -> Result<(), Error> {
    let (old, new) = (from.join(&name), to.join(&name));
    if exists(&new) {
        let why = format!("it is in the way of {}; rename one of them", display_name(&old));
        return Err(Error::new(&new, io::Error::new(io::ErrorKind::AlreadyExists, why)));
    }
    fs::rename(&old, &new).about(&old)
}

/// Keeps a power cut from reordering the steps, on the systems that can sync a folder.
fn sync(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

impl Stage {
    /// Claims `folder` for this run. Nothing is written yet.
    pub fn claim(folder: &Path) -> Result<Self, Error> {
        // Not every system can open a folder, or lock one.
        let lock = File::open(folder).ok();
        if let Some(Err(fs::TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(Error::new(folder, io::Error::other("another run is making a bag of it")));
        }
        Ok(Self { folder: folder.to_owned(), path: folder.join(STAGE_NAME), _lock: lock })
    }

    fn data(&self) -> PathBuf {
        self.path.join("data")
    }

    /// Clears up after an interrupted run, and returns whether that has completed its bag.
    pub fn recover(&self) -> Result<bool, Error> {
        if !exists(&self.path) {
            return Ok(false);
        }
        let is_ours = |name: &OsString| {
            ["data", DECLARATION, INFO].iter().any(|ours| name == ours)
                || Role::of_manifest(name.as_ref()).is_some()
        };
        if self.path.is_symlink()
            || self.data().is_symlink()
            || !names_in(&self.path)?.iter().all(is_ours)
        {
            let why = "abreast needs this name while it makes a bag; rename it";
            return Err(Error::new(&self.path, io::Error::other(why)));
        }
        if exists(&self.data()) {
            return self.undo().map(|()| false);
        }
        self.publish_tag_files()?;
        Ok(exists(&self.folder.join(DECLARATION)))
    }

    /// Moves all that the folder has into `data`, and puts `tag_files` beside that. `check` sees the
    /// moved files in their folder, at the last moment at which all can be undone.
    pub fn make_bag(
        &self,
        tag_files: &[TagFile],
        check: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let payload = names_in(&self.folder)?;
        fs::create_dir(&self.path).about(&self.folder)?;
        let gathered = self.gather(&payload, tag_files).and_then(|()| check(&self.data()));
        if let Err(error) = gathered.and_then(|()| move_entry("data", &self.path, &self.folder)) {
            return Err(match self.recover() {
                Ok(_) => error,
                Err(_) => self.left_half_done(error),
            });
        }
        self.publish_tag_files().map_err(|error| self.left_half_done(error))
    }

    fn left_half_done(&self, error: Error) -> Error {
        let text = format!(
            "some files are left here, and the same command will go on from there: {error}"
        );
        Error::new(&self.path, io::Error::new(error.cause.kind(), text))
    }

    fn gather(&self, payload: &[OsString], tag_files: &[TagFile]) -> Result<(), Error> {
        let data = self.data();
        fs::create_dir(&data).about(&data)?;
        // Not every file system has permissions.
        let _ = self.folder.metadata().and_then(|it| fs::set_permissions(&data, it.permissions()));
        for TagFile { name, content } in tag_files {
            let path = self.path.join(name);
            let written = File::create_new(&path).and_then(|mut file| {
                file.write_all(content).and_then(|()| unless_refused(file.sync_all()))
            });
            written.about(&path)?;
        }
        sync(&self.path);
        for name in payload {
            move_entry(name, &self.folder, &data)?;
        }
        sync(&data);
        Ok(())
    }

    /// The declaration goes last, so that no program takes the folder for a bag before it is one.
    fn publish_tag_files(&self) -> Result<(), Error> {
        let mut names = names_in(&self.path)?;
        names.sort_by_key(|name| name == DECLARATION);
        for name in names {
            move_entry(name, &self.path, &self.folder)?;
        }
        fs::remove_dir(&self.path).about(&self.path)?;
        sync(&self.folder);
        Ok(())
    }

    /// Moves the user's files back and removes the stage. The tag files are removed before `data`,
    /// since the next run would publish them if it found them there alone.
    fn undo(&self) -> Result<(), Error> {
        let data = self.data();
        for name in names_in(&data)? {
            move_entry(name, &data, &self.folder)?;
        }
        for name in names_in(&self.path)? {
            if name != "data" {
                fs::remove_file(self.path.join(name)).about(&self.path)?;
            }
        }
        fs::remove_dir(&data).about(&self.path)?;
        fs::remove_dir(&self.path).about(&self.path)
    }
}
