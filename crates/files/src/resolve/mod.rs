//! Step 2, resolve: which file does each entry mean?
//!
//! This is the only place that may change a name, and it says so in a note whenever it does. There
//! are three rules:
//!
//! 1. Where the text allows several readings, one is chosen for the whole list (`readings`).
//! 2. A name that no file has is tried with `/` for `\`, and with its accents composed differently.
//! 3. One file never stands for two entries (`Owners`). A name as it is written has the first right.
//!
//! A [`Place`] says which names exist. For a check that is the disk (`list`), and for a job on a
//! whole folder it is the folder's `listing` (`pairing`).

pub(crate) mod hints;
mod history;
pub(crate) mod list;
pub(crate) mod listing;
pub(crate) mod pairing;
pub(crate) mod place;
mod readings;
pub(crate) mod search;
pub(crate) mod torrent_names;
mod uncovered;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use crate::names::{is_windows_absolute, path_bytes};
use crate::parse::{Entry, ListName};
use crate::platform::path_from_bytes;
use crate::{Cause, CheckOptions, FileHasher, Fingerprint};
use place::Place;
use readings::Readings;

/// The entries that are resolved at once. A reading is chosen by the first batch that calls for it.
pub(crate) const BATCH_LEN: usize = 1024;

const SEPARATORS: &str = r"with / for \";
const ACCENTS: &str = "with the accents composed differently";

/// An entry with the name of its file.
pub(crate) struct Resolved {
    pub name: Vec<u8>,
    pub content: Fingerprint,
    /// The name as it is written, and how it was changed, if it was.
    pub change: Option<(Vec<u8>, &'static str)>,
    /// The only file that it could mean is another entry's, so its own is missing.
    pub is_twin: bool,
}

impl Resolved {
    fn rename(&mut self, name: Vec<u8>, how: &'static str) {
        let before = std::mem::replace(&mut self.name, name);
        self.change = Some((self.change.take().map_or(before, |(written, _)| written), how));
    }

    fn written(&self) -> &[u8] {
        self.change.as_ref().map_or(&self.name, |(written, _)| written)
    }

    pub fn twin_error() -> io::Error {
        io::Error::new(io::ErrorKind::NotFound, "the file that it could mean is another entry's")
    }
}

/// For each name of a file, the written name that it answers to. Both are kept only as hashes.
#[derive(Default)]
struct Owners {
    hasher: RandomState,
    written_by_name: BTreeMap<u64, u32>,
}

impl Owners {
    fn hashes(&self, entry: &Resolved) -> (u64, u32) {
        let hash = |name: &[u8]| self.hasher.hash_one(name.strip_prefix(b"./").unwrap_or(name));
        // A sidecar's bare digest is a plain statement about its file, as a name would be.
        let written = Some(entry.written()).filter(|it| !it.is_empty()).unwrap_or(&entry.name);
        (hash(&entry.name), hash(written) as u32)
    }

    /// Returns whether the entry's file is its own.
    fn claim(&mut self, entry: &Resolved) -> bool {
        let (name, written) = self.hashes(entry);
        *self.written_by_name.entry(name).or_insert(written) == written
    }

    /// The owners in a whole list, where a name that is not changed always wins.
    fn of(entries: impl Iterator<Item = Resolved>) -> Self {
        let mut owners = Self::default();
        // In a list from Windows these are all the names, and they claim their files once respelled.
        let is_foreign = |entry: &Resolved| entry.change.is_none() && entry.name.contains(&b'\\');
        for entry in entries.filter(|entry| !is_foreign(entry)) {
            if !owners.claim(&entry) && entry.change.is_none() {
                owners.written_by_name.extend([owners.hashes(&entry)]);
            }
        }
        owners
    }
}

/// Resolves the entries of one list, a batch at a time.
pub(crate) struct Resolver<'a> {
    hasher: &'a FileHasher,
    options: &'a CheckOptions,
    readings: Readings<'a>,
    /// The file that the list is named after, if it may be a sidecar.
    subject: Option<Vec<u8>>,
    /// Most lists change no name, and so never need these.
    owners: Option<Owners>,
    is_first_batch: bool,
    /// Whether a backslash may be a separator. It is none in the names from a walk or in a bag.
    pub may_be_from_windows: bool,
    /// Leaves a name whose only doubt is its accents to a [second try](Self::retry). Such names are
    /// common and nearly always right, and on a network, looking each up first would cost a fifth.
    pub defers_accents: bool,
    /// A [`Cause::Respelled`] for each way in which names were changed.
    pub changes: Vec<Cause>,
}

impl<'a> Resolver<'a> {
    /// `list` is the list's own path, seen from where its names start.
    pub fn new(hasher: &'a FileHasher, options: &'a CheckOptions, list: &Path) -> Self {
        Self {
            hasher,
            options,
            readings: Readings::new(hasher, options.strict),
            subject: ListName::of(list).subject.map(|path| path_bytes(&path).into()),
            owners: None,
            is_first_batch: true,
            may_be_from_windows: true,
            defers_accents: false,
            changes: Vec::new(),
        }
    }

    /// For a list that cannot be read again. Its entries get their files in the order of the list.
    pub fn read_once(self) -> Self {
        Self { owners: Some(Owners::default()), ..self }
    }

    /// Whether `entry` calls for a choice that is yet to be made, and so for a full batch.
    pub fn is_undecided(&self, entry: &Entry) -> bool {
        self.readings.is_undecided(entry)
    }

    pub fn has_changed_separators(&self) -> bool {
        self.changes.iter().any(|it| matches!(it, Cause::Respelled { how: SEPARATORS, .. }))
    }

    /// `read_again` gives all the list's entries. It is called the first time that a name is
    /// changed, to see whether a later entry has a better right to that file.
    pub fn resolve<I: Iterator<Item = Entry>>(
        &mut self,
        batch: Vec<Entry>,
        is_last: bool,
        place: &impl Place,
        read_again: impl FnOnce() -> io::Result<I>,
    ) -> io::Result<Vec<Resolved>> {
        let is_whole = std::mem::take(&mut self.is_first_batch) && is_last;
        let is_strict = self.options.strict || self.options.gnu;
        let may_be_from_windows = self.may_be_from_windows;
        let respelled = |name: &[u8]| {
            respelled(name, place).filter(|(_, how)| may_be_from_windows || *how == ACCENTS)
        };
        self.readings
            .choose(&batch, |name| place.has(name) || !is_strict && respelled(name).is_some());
        let mut batch: Vec<_> = batch.into_iter().map(|entry| self.readings.apply(entry)).collect();
        self.point_to_subject(&mut batch, is_whole, place);

        let is_odd = |&at: &usize| {
            let Resolved { name, .. } = &batch[at];
            !is_strict
                && (name.contains(&b'\\') || place::has_accents(name))
                && !self.defers(&batch[at])
        };
        let odd: Vec<_> = (0..batch.len()).filter(is_odd).collect();
        let found = self.hasher.look_up_all(&odd, |&at| {
            Some(&batch[at].name[..]).filter(|name| !place.has(name)).and_then(respelled)
        });
        // The less that a name is changed, the better is its right.
        let mut ranks: Vec<_> = batch.iter().map(|it| u8::from(it.change.is_some())).collect();
        for (at, (name, how)) in odd.into_iter().zip(found).filter_map(|(at, it)| Some((at, it?))) {
            batch[at].rename(name, how);
            ranks[at] = 2;
        }
        if self.owners.is_none() && ranks.iter().all(|&rank| rank == 0) {
            return Ok(batch);
        }
        let owners = self.owners(|| (!is_whole).then(read_again).transpose())?;
        for rank in 0..3 {
            for (entry, _) in batch.iter_mut().zip(&ranks).filter(|(_, it)| **it == rank) {
                entry.is_twin = !owners.claim(entry);
            }
        }
        batch.iter_mut().for_each(|entry| self.note_change(entry));
        Ok(batch)
    }

    fn owners<I: Iterator<Item = Entry>>(
        &mut self,
        read_again: impl FnOnce() -> io::Result<Option<I>>,
    ) -> io::Result<&mut Owners> {
        if self.owners.is_none() {
            let all = read_again()?.into_iter().flatten();
            let decided = all.filter(|entry| !self.readings.is_undecided(entry));
            self.owners = Some(Owners::of(decided.map(|entry| self.readings.apply(entry))));
        }
        Ok(self.owners.get_or_insert_default())
    }

    pub fn defers(&self, Resolved { name, change, .. }: &Resolved) -> bool {
        self.defers_accents
            && change.is_none()
            && !name.contains(&b'\\')
            && place::has_accents(name)
    }

    /// Reads a deferred name, which no file has, as `found`. Fails if that file is another entry's.
    pub fn retry<I: Iterator<Item = Entry>>(
        &mut self,
        written: &[u8],
        found: &[u8],
        read_again: impl FnOnce() -> io::Result<I>,
    ) -> io::Result<()> {
        let (change, content) = (Some((written.into(), ACCENTS)), Fingerprint::default());
        let mut entry = Resolved { name: found.into(), content, change, is_twin: false };
        if !self.owners(|| read_again().map(Some))?.claim(&entry) {
            return Err(Resolved::twin_error());
        }
        self.note_change(&mut entry);
        Ok(())
    }

    /// A sidecar is about the file that it is named after, if it has no name for that, the name of
    /// a pipe, or a path that the file had elsewhere.
    fn point_to_subject(&self, batch: &mut [Resolved], is_whole: bool, place: &impl Place) {
        let Some(subject) = &self.subject else { return };
        fn last_part(name: &[u8]) -> Option<&[u8]> {
            name.rsplit(|byte| b"\\/".contains(byte)).next()
        }
        let is_meant = is_whole
            && batch.first().is_some_and(|Resolved { name, .. }| {
                // How GNU's tools and OpenSSL name what they read from a pipe.
                let is_pipe = matches!(&name[..], b"-" | b"/dev/stdin" | b"stdin" | b"(stdin)");
                name != subject
                    && !(self.options.strict && last_part(name) == Some(name) && !is_pipe)
                    && (!self.options.gnu || is_windows_absolute(name))
                    && batch.iter().all(|other| other.name == *name)
                    && if is_pipe {
                        place.has(subject)
                    } else {
                        last_part(name) == last_part(subject)
                    }
                    && (name == b"/dev/stdin" || !place.has(name))
            });
        for entry in batch.iter_mut().filter(|entry| is_meant || entry.name.is_empty()) {
            let how =
                if is_meant { "as that of the file that the list is named after" } else { "" };
            entry.rename(subject.clone(), how);
        }
    }

    fn note_change(&mut self, entry: &mut Resolved) {
        let Some((written, how)) = &entry.change else { return };
        if entry.is_twin {
            entry.name.clone_from(written);
            return;
        }
        // What the caller has asked for needs no note.
        if how.is_empty() {
            return;
        }
        for cause in &mut self.changes {
            if let Cause::Respelled { count, how: known, .. } = cause
                && known == how
            {
                *count += 1;
                return;
            }
        }
        let (written, read) = (path_from_bytes(&written[..]), path_from_bytes(&entry.name[..]));
        self.changes.push(Cause::Respelled { count: 1, how, written, read });
    }
}

/// The name of a file that another system would have written as `name`, and how the two differ.
fn respelled(name: &[u8], place: &impl Place) -> Option<(Vec<u8>, &'static str)> {
    let by_accents =
        |name: &[u8]| place::has_accents(name).then(|| place.with_other_accents(name))?;
    if let Some(found) = by_accents(name) {
        return Some((found, ACCENTS));
    }
    let name = name.contains(&b'\\').then(|| name.replace(b"\\", b"/"))?;
    let found = if place.has(&name) { name } else { by_accents(&name)? };
    Some((found, SEPARATORS))
}
