//! The command, as a user runs it.

#![cfg(unix)]

mod audit;
mod bagging;
mod benchmark;
mod changing;
mod checking;
mod checksums;
mod comparing;
mod direct;
mod documents;
mod faults;
mod finding_lists;
mod flags;
mod hashing;
mod holding;
mod json_results;
mod lists;
mod manifests;
mod media;
mod one_verdict;
mod pieces;
mod refreshing;
mod relocating;
mod replacing;
mod round_trip;
mod scrubbing;
mod slips;
mod terminal;
mod tree_digests;
mod updating;
mod walking;
mod writing;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use abreast::Algorithm;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_abreast");
const ABC_MD5: &str = "900150983cd24fb0d6963f7d28e17f72";
const ABC_SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// A working folder.
struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    bytes: Vec<u8>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder where each of `names` holds `abc`.
    fn with(names: &[&str]) -> Self {
        let folder = Self::new();
        names.iter().for_each(|name| folder.write(name, "abc"));
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command
            .env_remove("ABREAST_BACKEND")
            .env_remove("ABREAST_SHA_INSTRUCTIONS")
            .env_remove("POSIXLY_CORRECT");
        command
    }

    /// Runs the command with arguments that are split at spaces.
    fn run(&self, args: &str) -> Ran {
        self.command(BINARY).args(args.split_whitespace()).output().unwrap().into()
    }

    /// Runs a shell script in which `$0` is the command.
    fn shell(&self, script: &str) -> Ran {
        self.command("sh").args(["-c", script, BINARY]).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
            bytes: output.stdout,
        }
    }
}

impl Ran {
    /// Standard output, after success and nothing on standard error.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!((self.status, self.err.as_str()), (Some(0), ""), "{}", self.out);
        self.out
    }

    /// Standard output, after success and one line with `warning` on standard error.
    #[track_caller]
    fn warns(self, warning: &str) -> String {
        let is_warned = self.err.contains(warning) && self.err.lines().count() == 1;
        assert!(self.status == Some(0) && is_warned, "no lone {warning:?} in {self:?}");
        self.out
    }

    /// Standard output, after exit status 1 and `cause` on standard error.
    #[track_caller]
    fn fails(self, cause: &str) -> String {
        assert!(self.status == Some(1) && self.err.contains(cause), "no {cause:?} in {self:?}");
        self.out
    }
}

/// The expected line. The library's one-message path is tested against other implementations.
fn line(algorithm: Algorithm, content: impl AsRef<[u8]>, name: &str) -> String {
    format!("{}  {name}\n", abreast::hash(algorithm, content))
}

/// Polls until `condition` holds. The limit is for a hang, not for speed.
#[track_caller]
fn wait_for(limit: std::time::Duration, mut condition: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed() < limit, "still waiting after {limit:?}");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
