//! Finds the checksum lists below a folder.
//!
//! Only names are looked at, since opening every file would cost as much as hashing the small ones.
//! A name such as `a.md5` is enough, so that a sidecar which has lost its content fails. A name such
//! as `manifest.json` only suggests a list, and then the file must have an entry too.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{io, iter};

use super::history;
use super::list::open;
use super::uncovered::Uncovered;
use crate::error::invalid;
use crate::parse::list_name::{family_called, without_sums};
use crate::parse::{Fault, Record};
use crate::platform::RealPath;
use crate::platform::{normalized, path_from_bytes};
use crate::read::inputs::{self, Source};
use crate::read::walk::{self, Found};
use crate::{CheckOptions, Checksum, FileHasher, Input, Skip};

/// Words that suggest a list, as does any word that ends in `sums`.
const LIST_WORDS: [&str; 7] =
    ["checksum", "digest", "digests", "hash", "hashdeep", "hashes", "manifest"];
/// The extensions that may follow such a word. They keep out the likes of `md5.c`.
const TEXT_EXTENSIONS: [&str; 11] =
    ["asc", "csv", "json", "jsonl", "list", "lst", "md", "sig", "tsv", "txt", "xml"];
/// How far into a file its first entry is looked for.
const RECORDS_READ: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Likelihood {
    Certain,
    Possible,
}

#[derive(Default)]
pub struct FoundLists {
    pub lists: Vec<PathBuf>,
    /// The folders that could not be searched, or that have no list.
    pub failures: Vec<(PathBuf, io::Error)>,
    pub searched: Searched,
    pub uncovered: Uncovered,
}

/// The folders whose lists are checked, as absolute paths with and without their links resolved.
#[derive(Default)]
pub struct Searched(HashSet<PathBuf>);

impl Searched {
    fn add(&mut self, folder: &Path) {
        let folder = Path::new(".").join(folder);
        if self.0.insert(normalized(&folder)) {
            self.0.extend(folder.real_path());
        }
    }

    /// Whether `name` is an absolute path in none of the folders. A list that was copied along with
    /// its files may name the originals by such paths, and checking those says nothing of the copy.
    pub fn lack(&self, name: &[u8]) -> bool {
        let path = path_from_bytes(name);
        let is_inside = |path: &Path| path.ancestors().any(|folder| self.0.contains(folder));
        path.has_root()
            && !is_inside(&normalized(&path))
            && !path.real_path().is_ok_and(|resolved| is_inside(&resolved))
    }
}

fn is_algorithm(word: &str) -> bool {
    // Parsing is slow, and the extension of every file comes by here.
    let may_be_one = word.contains(|c: char| c.is_ascii_digit()) || word.starts_with("whirlpool");
    may_be_one && without_sums(word).unwrap_or(word).parse::<Checksum>().is_ok()
}

/// What the name of `path` says about its being a list.
fn likelihood(path: &Path) -> Option<Likelihood> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    // macOS keeps the attributes of `a.md5` in `._a.md5`, on disks that have no place for them.
    if name.starts_with("._") {
        return None;
    }
    let bare = name.strip_suffix(".txt").unwrap_or(&name);
    let extension = bare.rsplit_once('.').map(|(_, extension)| extension);
    let is_certain = match extension {
        Some(extension) => is_algorithm(extension) || matches!(extension, "sfv" | "mhl"),
        None => match bare.trim_start_matches("tag").strip_prefix("manifest-") {
            Some(algorithm) => is_algorithm(algorithm),
            None => bare == "checksums" || bare.ends_with("sums") && is_algorithm(bare),
        },
    };
    if is_certain {
        return Some(Likelihood::Certain);
    }

    let suggests_list =
        |word: &str| word.ends_with("sums") || LIST_WORDS.contains(&word) || is_algorithm(word);
    let mut words = name.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let is_text = bare != name || extension.is_none_or(|it| TEXT_EXTENSIONS.contains(&it));
    let is_possible = if is_text {
        words.any(suggests_list)
    } else {
        // The last is true of a sidecar in an algorithm that we lack.
        words.next().is_some_and(|last| suggests_list(last) || family_called(last).is_some())
    };
    is_possible.then_some(Likelihood::Possible)
}

/// The folder that the names in `list` are relative to, when it is checked where it lies.
pub fn home_of(list: &Path) -> &Path {
    history::root_of(list).or(list.parent()).unwrap_or(Path::new(""))
}

impl FileHasher {
    /// The lists below each of `roots`. A root that is no folder is a list itself.
    pub(crate) fn find_lists(&self, roots: &[PathBuf]) -> io::Result<FoundLists> {
        let mut found = FoundLists::default();
        for root in roots {
            let before = (found.lists.len(), found.failures.len());
            found.searched.add(if root.is_dir() { root } else { home_of(root) });
            found.uncovered.add_root(root);
            self.find_lists_below(root, &mut found)?;
            if before == (found.lists.len(), found.failures.len()) {
                let why = "no checksum list or sidecar was found in it";
                found.failures.push((root.clone(), invalid(why)));
            }
        }
        Ok(found)
    }

    fn find_lists_below(&self, root: &Path, found: &mut FoundLists) -> io::Result<()> {
        let tree = iter::once(Input::Tree(root.to_owned()));
        let (mut candidates, mut histories) = (Vec::new(), HashSet::new());
        for source in inputs::sources(tree, &self.reading, &self.filter) {
            // This fails once the watcher has stopped the job.
            self.reading.meter.count(0)?;
            let (path, kind) = match source {
                Source::Named(list) => {
                    found.lists.push(list);
                    return Ok(());
                }
                Source::Walked(path, kind) => (path, kind),
                _ => continue,
            };
            let path = path.strip_prefix(".").map(Path::to_owned).unwrap_or(path);
            if let Found::Unreadable(error) = kind {
                found.failures.push((path, error));
            } else if let Some(root) = history::root_of(&path) {
                // Any one of its files stands for the whole history.
                if histories.insert(root.to_owned()) {
                    candidates.push((path, false, Likelihood::Certain));
                }
            } else if let Some(likelihood) = likelihood(&path) {
                candidates.push((path, matches!(kind, Found::Other), likelihood));
            } else {
                found.uncovered.add_file(&path);
            }
        }
        // A history takes in those of the folders below its own.
        let is_nested =
            |root: &Path| root.ancestors().skip(1).any(|above| histories.contains(above));
        candidates.retain(|(path, ..)| !history::root_of(path).is_some_and(is_nested));

        let are_lists = self.look_up_all(&candidates, |(path, needs_examining, likelihood)| {
            let skip = if *needs_examining { walk::examine(path).ok().flatten() } else { None };
            match (skip, likelihood) {
                (None | Some(Skip::BrokenLink), Likelihood::Certain) => true,
                (None, Likelihood::Possible) => self.may_have_entries(path),
                _ => false,
            }
        });
        for ((path, ..), is_list) in candidates.into_iter().zip(are_lists) {
            if is_list {
                found.lists.push(path);
            } else {
                found.uncovered.add_file(&path);
            }
        }
        Ok(())
    }

    /// Whether `path` has an entry near its start. A file that cannot be read counts as a list too,
    /// and so does a document that is refused after an entry, so that the check reports them.
    fn may_have_entries(&self, path: &Path) -> bool {
        let Ok(mut parser) = open(self, path, &CheckOptions::default()) else { return true };
        let shows_list = |record: io::Result<Record>| match record {
            Ok(Record::Entry(_) | Record::Fault(_, Fault::UnknownAlgorithm(_))) => true,
            Ok(_) => false,
            Err(error) => error.kind() != io::ErrorKind::InvalidData,
        };
        parser.by_ref().take(RECORDS_READ).any(shows_list) || parser.traits().has_entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_how_likely_a_list_is() {
        let certain = "a.md5 a.tar.SHA256 a.sha1.txt a.md5sum a.sha3-256 a.sfv A001.mhl .md5 \
            SHA256SUMS md5sums.txt B2SUMS CHECKSUMS manifest-md5.txt tagmanifest-sha512.txt";
        let possible = "hashes checksums-1.2.txt md5sum.txt MD5.txt SHA256SUMS.asc a.sha256.asc \
            SM3SUMS a.sm3 gdc_manifest.txt manifest.json Fedora-CHECKSUM a.hashdeep sha256sum";
        let others = "a.jpg README notes.txt md5.c sha256.rs hash.tar.gz go.sum ._a.md5 bagit.txt";
        for (names, expected) in [
            (certain, Some(Likelihood::Certain)),
            (possible, Some(Likelihood::Possible)),
            (others, None),
        ] {
            for name in names.split(' ') {
                assert_eq!(likelihood(Path::new(name)), expected, "{name}");
            }
        }
    }
}
