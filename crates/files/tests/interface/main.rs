//! The crate's public interface, as a program uses it.
//!
//! The tests share one working folder, so they name their files by absolute paths.

mod hashing;
mod histories;
mod lists;
mod verifying;

use std::path::PathBuf;
use std::{fs, io};

use abreast::Algorithm;
use abreast_files::{
    Error, Event, FileHasher, FileReport, Hashed, Input, Note, Outcome, Status, Summary,
};
use tempfile::TempDir;

// The digests of "abc" in RFC 1321 and FIPS 180.
const ABC_MD5: &str = "900150983cd24fb0d6963f7d28e17f72";
const ABC_SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

struct Folder(TempDir);

impl Folder {
    /// A folder where each of `names` holds `abc`.
    fn with(names: &[&str]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for name in names {
            folder.write(name, "abc");
        }
        folder
    }

    /// `name` has `/` between its parts on every system.
    fn path(&self, name: &str) -> PathBuf {
        let mut path = self.0.path().to_owned();
        path.extend(name.split('/'));
        path
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A line of a list about the file `name`.
    fn line(&self, digest: impl std::fmt::Display, name: &str) -> String {
        format!("{digest}  {}\n", self.path(name).display())
    }
}

type Sink<'a> = &'a mut (dyn FnMut(Vec<Event>) -> io::Result<()> + Send);

/// All that a job that verifies has said.
#[derive(Debug)]
struct Job {
    passed: bool,
    summary: Summary,
    files: Vec<FileReport>,
    notes: Vec<Note>,
}

impl Job {
    #[track_caller]
    fn of(job: impl FnOnce(Sink<'_>) -> Result<Summary, Error>) -> Self {
        let (mut files, mut notes) = (Vec::new(), Vec::new());
        let summary = job(&mut |events| {
            for event in events {
                match event {
                    Event::File(file) => files.push(file),
                    Event::Note(note) => notes.push(note),
                }
            }
            Ok(())
        });
        let summary = summary.unwrap();
        let has_failure = files.iter().any(FileReport::fails) || notes.iter().any(|it| it.fails);
        assert_eq!(summary.passed(), !has_failure);
        Self { passed: summary.passed(), summary, files, notes }
    }

    fn statuses(&self) -> Vec<Status> {
        self.files.iter().map(|file| file.status).collect()
    }

    fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }
}

fn hash(hasher: &FileHasher, algorithms: &[Algorithm], inputs: &[Input]) -> Vec<Hashed> {
    let mut all = Vec::new();
    let collect = |files| {
        all.extend(files);
        Ok(())
    };
    hasher.hash(algorithms, inputs, collect).unwrap();
    all
}

/// The digests in hex.
#[track_caller]
fn digests(file: &Hashed) -> Vec<String> {
    let Outcome::Digests { digests, .. } = &file.outcome else { panic!("{file:?}") };
    digests.iter().map(ToString::to_string).collect()
}
