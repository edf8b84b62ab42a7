//! The files that a list already has, so that an update adds none of them again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use abreast::Algorithm;

use crate::error::invalid;
use crate::names::comparable_name;
use crate::platform::RealPath;
use crate::platform::{normalized, path_bytes};
use crate::resolve::place::has_accents;
use crate::{FileHasher, Input, display_name};

/// The most inputs, and the most subfolders of each, that are tried as the folder of a list's names.
const FOLDERS_TRIED: usize = 64;
/// A folder is looked at more closely only if it has one of this many missing files.
const PROBES: usize = 8;

#[derive(Debug, Default)]
pub struct Listed {
    names: HashSet<[u8; 16]>,
    /// The paths that have accents, under the fingerprint of their composed form.
    accented: HashMap<[u8; 16], PathBuf>,
}

/// A hash of the absolute path. Keeping this instead of the path takes a sixth of the memory.
fn fingerprint(path: &Path) -> [u8; 16] {
    abreast::hash(Algorithm::Sha256, path_bytes(&normalized(path))).as_chunks().0[0]
}

fn composed_fingerprint(path: &Path) -> [u8; 16] {
    fingerprint(&comparable_name(&normalized(path)))
}

impl Listed {
    pub fn insert(&mut self, path: &Path) {
        self.names.insert(fingerprint(path));
        if has_accents(path_bytes(path)) {
            self.accented.insert(composed_fingerprint(path), path.to_owned());
        }
    }

    /// Two ways to compose an accent are one file on macOS, but may be two on Linux.
    pub fn contains(&self, path: &Path) -> bool {
        let is_respelled = || {
            has_accents(path_bytes(path))
                && self
                    .accented
                    .get(&composed_fingerprint(path))
                    .is_some_and(|it| is_same_file(it, path))
        };
        !self.names.is_empty() && (self.names.contains(&fingerprint(path)) || is_respelled())
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().map(|metadata| (metadata.dev(), metadata.ino())).ok()
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| path.real_path().ok();
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Refuses if more of `samples`, the first names in a list, exist from one of `folders` than from
/// the working folder. An update would add those files again under other names.
pub fn check_base(
    hasher: &FileHasher,
    samples: &[PathBuf],
    folders: impl IntoIterator<Item = PathBuf>,
    describe: impl Fn(&Path) -> String,
) -> io::Result<()> {
    let are_here = hasher.look_up_all(samples, |name| name.is_file());
    let missing: Vec<_> = samples.iter().zip(are_here).filter(|(_, is_here)| !is_here).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let folders: Vec<_> = folders.into_iter().collect();
    let are_likely = hasher.look_up_all(&folders, |folder| {
        missing.iter().take(PROBES).any(|(name, _)| folder.join(name).is_file())
    });
    for (folder, _) in folders.iter().zip(are_likely).filter(|&(_, is_likely)| is_likely) {
        let are_there = hasher.look_up_all(samples, |name| folder.join(name).is_file());
        let found = are_there.into_iter().filter(|&is_there| is_there).count();
        if found > samples.len() - missing.len() {
            let folder = describe(folder);
            return Err(invalid(format!(
                "its names are relative to {folder}; update it from there"
            )));
        }
    }
    Ok(())
}

/// Refuses `inputs` that would name the files of `samples` otherwise than the list does.
pub fn check_inputs(hasher: &FileHasher, samples: &[PathBuf], inputs: &[Input]) -> io::Result<()> {
    let mut folders: BTreeSet<_> =
        normalized(Path::new(".")).ancestors().map(Path::to_owned).collect();
    for input in inputs.iter().take(FOLDERS_TRIED) {
        let (Input::File(path) | Input::Tree(path)) = input else { continue };
        folders.extend(path.ancestors().skip(1).map(Path::to_owned));
        if let (Input::Tree(_), Ok(entries)) = (input, path.read_dir()) {
            check_route(samples, path)?;
            let subfolders = entries
                .flatten()
                .take(64 * FOLDERS_TRIED)
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(subfolders.take(FOLDERS_TRIED).map(|entry| entry.path()));
            folders.insert(path.clone());
        }
    }
    check_base(hasher, samples, folders, |folder| display_name(folder).to_string())
}

/// Refuses a tree that the list reaches only by another route, such as a link or `..`.
fn check_route(samples: &[PathBuf], root: &Path) -> io::Result<()> {
    let (real_root, named_root) = (root.real_path()?, normalized(root));
    let folders: BTreeSet<_> =
        samples.iter().filter_map(|name| Some(normalized(name).parent()?.to_owned())).collect();
    if folders.iter().any(|folder| folder.starts_with(&named_root)) {
        return Ok(());
    }
    match folders
        .iter()
        .find(|folder| folder.real_path().is_ok_and(|real| real.starts_with(&real_root)))
    {
        Some(folder) => Err(invalid(format!(
            "it has files of {} under another path, {}; name the folder as the list does",
            display_name(root),
            display_name(folder)
        ))),
        None => Ok(()),
    }
}
