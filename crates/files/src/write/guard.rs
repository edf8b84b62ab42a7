//! Decides whether a file may be replaced by a list, so that a slip such as `-o *.jpg` loses nothing.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::invalid;
use crate::parse::{Fault, Form, Record};
use crate::platform::path_from_bytes;
use crate::read::own_files::{MAX_LINKS, canonical};
use crate::resolve::list::open;
use crate::{CheckOptions, FileHasher};

/// How many entries and bad lines are read to tell a list from another text.
const RECORDS_READ: usize = 256;

/// Refuses anything but a regular file that the user may write, or a name that is free.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if names_a_descriptor(path) {
        return Err(invalid(
            "it is an open stream, which cannot be replaced; redirect the output to it",
        ));
    }
    match path.metadata() {
        // A rename asks only for the right to write the folder, so the file is asked here.
        Ok(metadata) if metadata.is_file() => File::options().write(true).open(path).map(drop),
        Ok(_) => Err(invalid("not a regular file")),
        Err(_) => Ok(()),
    }
}

/// Whether `path` is, or links to, a name like `/dev/fd/2`. The file behind such a name is one that
/// the shell has opened, perhaps to append to it.
fn names_a_descriptor(path: &Path) -> bool {
    let follow = |link: &std::path::PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let hops = std::iter::successors(Some(Path::new(".").join(path)), follow).take(MAX_LINKS);
    let mut folders = hops.filter_map(|hop| canonical(hop.parent()?).ok());
    folders.any(|folder| {
        folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd")
    })
}

/// Refuses a file that has content, unless most of its first lines are entries.
pub fn check_is_list(path: &Path) -> io::Result<()> {
    const HASHDEEP: &[u8] = b"%%%% HASHDEEP-";
    let mut start = Vec::new();
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        file => file?.take(HASHDEEP.len() as u64).read_to_end(&mut start)?,
    };
    // For an empty folder, a list is empty or has only its header.
    if start.is_empty() || start == HASHDEEP {
        return Ok(());
    }
    let (mut entries, mut other_lines) = (0, 0);
    let mut reader =
        open(&FileHasher::new(), &Path::new(".").join(path), &CheckOptions::default())?;
    for record in reader.by_ref().take(RECORDS_READ) {
        match record {
            // Hashing the files anew would accept any decay that the list could have shown.
            Ok(Record::Entry(entry) | Record::Aside(entry)) if entry.content.modified.is_some() => {
                return Err(invalid(
                    "it has modification times, so it is left as it is; --refresh brings it up to date",
                ));
            }
            // A line such as `token=HEX` reads as an entry too, but names no file.
            Ok(Record::Entry(entry))
                if entry.form == Form::Exact || path_from_bytes(&entry.name[..]).exists() =>
            {
                entries += 1
            }
            Ok(Record::Fault(_, Fault::UnknownAlgorithm(_))) => {}
            Err(error) if error.kind() != io::ErrorKind::InvalidData => return Err(error),
            _ => other_lines += 1,
        }
    }
    if entries == 0 || other_lines > entries {
        return Err(invalid(
            "it is not a checksum list, so it is left as it is; to replace it, remove it first",
        ));
    }
    if reader.traits().has_other_data {
        return Err(invalid(
            "it is a manifest with more than checksums in it, so it is left as it is; to replace \
             it, remove it first",
        ));
    }
    Ok(())
}
