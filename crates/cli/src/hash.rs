//! The default mode: print checksums, or write them to a list.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use abreast::Algorithm::{Md5, Sha1, Sha256, Whirlpool};
use abreast_files::{
    Checksum, Error, FileHasher, Format, Hashed, Input, Layout, ListFile, Outcome, display_error,
};

use crate::console::Console;

pub struct Job {
    pub files: Vec<OsString>,
    pub files_from: Vec<PathBuf>,
    pub recursive: bool,
    pub destination: Destination,
    /// What the flags ask for. Where they are silent, the list decides.
    pub format: Format,
    pub layout: Option<Layout>,
    /// GNU's tools do not notice that a file changes while they read it.
    pub ignores_change: bool,
}

pub enum Destination {
    Stdout,
    NewList(PathBuf),
    Update(PathBuf),
}

impl Job {
    fn format(&self, of_list: Option<&Format>) -> Format {
        let mut format = self.format.clone();
        if let Some(list) = of_list {
            if format.checksums.is_empty() {
                format.checksums.clone_from(&list.checksums);
            }
            format.layout = list.layout;
            format.zero_terminated |= list.zero_terminated;
            format.base64 |= list.base64;
        }
        if format.checksums.is_empty() {
            format.checksums.push(if format.part_len.is_some() { Md5 } else { Sha256 }.into());
        }
        format.layout = self.layout.unwrap_or(format.layout);
        format
    }

    fn inputs(&self) -> Vec<Input> {
        let named = self.files.iter().map(|name| match name {
            name if name == "-" => Input::Stdin,
            name if self.recursive => Input::Tree(name.into()),
            name => Input::File(name.into()),
        });
        let listed = if self.recursive { Input::TreesFrom } else { Input::FilesFrom };
        named.chain(self.files_from.iter().cloned().map(listed)).collect()
    }
}

/// Warns of each thing in a list of hashdeep's layout that hashdeep itself does not read.
fn warn_of_hashdeep_limits(format: &Format, console: &mut Console) -> io::Result<()> {
    let is_known = |it: &Checksum| matches!(it.algorithm(), Some(Md5 | Sha1 | Sha256 | Whirlpool));
    let unknown = format.checksums.iter().filter(|it| !is_known(it));
    let mut limits: Vec<_> = unknown.map(|checksum| checksum.to_string()).collect();
    if format.base64 {
        limits.push("base64".into());
    }
    if format.zero_terminated {
        limits.push("lines that end in NUL".into());
    }
    if limits.is_empty() {
        return Ok(());
    }
    console
        .warn(format_args!("WARNING: hashdeep cannot read {}; abreast -c can", limits.join(" or ")))
}

pub fn run(job: Job, hasher: FileHasher, console: &mut Console) -> Result<bool, Error> {
    let list = match &job.destination {
        Destination::Stdout => None,
        Destination::NewList(path) => Some(ListFile::create(path)?),
        Destination::Update(path) => {
            let list = ListFile::update(path, &hasher)?;
            if list.is_algorithm_in_doubt() && job.format.checksums.is_empty() {
                let why = "none of the files tried matches its digest, so its algorithm is unknown; name it with -a";
                return Err(Error::new(path, io::Error::other(why)));
            }
            list.notes().iter().try_for_each(|note| console.warn(note))?;
            Some(list)
        }
    };
    let mut succeeded =
        list.as_ref().is_none_or(|list| list.notes().iter().all(|note| !note.fails));
    let mut format = job.format(list.as_ref().map(ListFile::format));
    let (inputs, prints) = (job.inputs(), list.is_none());
    if format.layout == Layout::Hashdeep {
        warn_of_hashdeep_limits(&format, console)?;
    }
    if prints {
        console.line_end = if format.zero_terminated { 0 } else { b'\n' };
        format.escaping = console.escaping;
        console.lines = format.header();
    }

    let mut has_folders = false;
    let report = |files: Vec<Hashed>| {
        for file in files {
            let name = file.path.as_os_str().as_encoded_bytes();
            if format.layout == Layout::Hashdeep && name.iter().any(|byte| b"\n\r".contains(byte)) {
                console.warn_about(&file.path, "hashdeep cannot read a name with a line break")?;
            }
            match &file.outcome {
                Outcome::Digests { .. } if prints => format.write(&mut console.lines, &file),
                Outcome::Changed(stale) => {
                    if prints {
                        format.write(&mut console.lines, stale);
                    }
                    if !job.ignores_change {
                        succeeded = false;
                        console.warn_about(&file.path, "the file changed while it was read")?;
                    }
                }
                Outcome::Skipped(why) => {
                    console.warn_about(&file.path, format_args!("skipped: {why}"))?
                }
                Outcome::Failed(error) => {
                    has_folders |=
                        console.audience.sees_hints && !job.recursive && file.path.is_dir();
                    succeeded = false;
                    console.warn_about(&file.path, display_error(error))?;
                }
                _ => {}
            }
        }
        console.flush()
    };
    // `abreast -r . > SUMS` must not list SUMS either.
    let hasher =
        if job.recursive { hasher.excluding_file(Path::new("/dev/stdout")) } else { hasher };
    match (list, format.part_len) {
        (Some(list), _) => hasher.hash_into(list, &format, &inputs, report)?,
        (None, Some(part_len)) => hasher.etags(format.checksums[0], part_len, &inputs, report)?,
        (None, None) => hasher.hash(&format.checksums, &inputs, report)?,
    }
    if has_folders {
        console.hint("to hash the files below a folder, add -r")?;
    }
    console.flush()?;
    Ok(succeeded)
}
