//! Many names and entries in little memory.
//!
//! An [`Entry`] has two allocations and room for the longest digest. Here entries lie back to back
//! in a few large buffers, and neighbours in one folder share that folder's name.

use std::cmp::Ordering;
use std::ops::Range;

use abreast::Digest;
use bstr::ByteSlice;

use crate::Checksum;
use crate::content::{Claim, Fingerprint, Upkeep};
use crate::judge::Hold;
use crate::parse::{Entry, Form};

/// Byte strings, back to back.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    /// The low halves of the offsets at which they end.
    ends: Vec<End>,
    /// For each multiple of 4 GiB, the first string that ends at it or later.
    carries: Vec<usize>,
}

#[cfg(not(test))]
type End = u32;
#[cfg(test)]
type End = u8;

impl Strings {
    /// Makes a string of the bytes that were added since the last one.
    fn end_string(&mut self) {
        let len = self.bytes.len();
        self.carries.resize(len.unbounded_shr(End::BITS), self.ends.len());
        self.ends.push(len as End);
    }

    fn end(&self, index: usize) -> usize {
        let high = self.carries.partition_point(|&first| first <= index);
        high.unbounded_shl(End::BITS) | self.ends[index] as usize
    }

    fn get(&self, index: usize) -> &[u8] {
        let start = if index == 0 { 0 } else { self.end(index - 1) };
        &self.bytes[start..self.end(index)]
    }
}

/// File names, with `/` between their parts.
#[derive(Default)]
pub struct Names {
    folders: Strings,
    leaves: Strings,
    folder_of: Vec<u32>,
}

impl Names {
    pub fn len(&self) -> usize {
        self.folder_of.len()
    }

    pub fn push(&mut self, name: &[u8]) {
        let (folder, leaf) = name.split_at(name.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        if self.folder_of.last().is_none_or(|&last| self.folders.get(last as usize) != folder) {
            self.folders.bytes.extend_from_slice(folder);
            self.folders.end_string();
        }
        self.folder_of.push((self.folders.ends.len() - 1) as u32);
        self.leaves.bytes.extend_from_slice(leaf);
        self.leaves.end_string();
    }

    fn halves(&self, index: usize) -> [&[u8]; 2] {
        [self.folders.get(self.folder_of[index] as usize), self.leaves.get(index)]
    }

    pub fn get(&self, index: usize) -> Vec<u8> {
        self.halves(index).concat()
    }

    /// How the names at two positions sort, byte by byte.
    pub fn order(&self, one: usize, other: usize) -> Ordering {
        let [[folder, leaf], [other_folder, other_leaf]] = [one, other].map(|it| self.halves(it));
        if folder == other_folder {
            return leaf.cmp(other_leaf);
        }
        folder.iter().chain(leaf).cmp(other_folder.iter().chain(other_leaf))
    }

    /// The first position in `range`, whose names are sorted, with a name that is not below `name`.
    pub fn first_from(&self, mut range: Range<usize>, name: &[u8]) -> usize {
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            range = if self.compare(middle, name).is_lt() {
                middle + 1..range.end
            } else {
                range.start..middle
            };
        }
        range.start
    }

    /// How the name at `index` sorts against `other`, byte by byte.
    pub fn compare(&self, index: usize, other: &[u8]) -> Ordering {
        let [folder, leaf] = self.halves(index);
        let (start, rest) = other.split_at(folder.len().min(other.len()));
        folder.cmp(start).then_with(|| leaf.cmp(rest))
    }
}

/// The flags in the first byte of a stored fingerprint.
const HAS_LEN: u8 = 1;
const HAS_TIME: u8 = 2;
const HAS_DATE: u8 = 4;
/// The bits from this one on number the hold, from 1.
const HOLD_SHIFT: u8 = 3;

/// What many claims have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub algorithm: Checksum,
    pub is_guess: bool,
    pub has_parts: bool,
}

/// Fingerprints, known by their positions.
#[derive(Default)]
pub struct Contents {
    /// For each: its flags, its size, time and date if it has them, and then for each claim the index
    /// of its kind, its number of parts if it has parts, and its digest. A size has only the bytes that it
    /// needs, after their count.
    facts: Strings,
    pub kinds: Vec<Kind>,
    pub has_times: bool,
}

impl Contents {
    pub fn len(&self) -> usize {
        self.facts.ends.len()
    }

    /// Adds a fingerprint, and returns its position.
    pub fn push(&mut self, content: &Fingerprint) -> usize {
        let Fingerprint { len, claims, modified, upkeep } = content;
        let date = Some(upkeep.date).filter(|&date| date != 0);
        let hold = upkeep.hold.and_then(Hold::position).map_or(0, |at| at as u8 + 1);
        self.has_times |= modified.is_some();
        let facts = &mut self.facts.bytes;
        let flags = [len.map(|_| HAS_LEN), modified.map(|_| HAS_TIME), date.map(|_| HAS_DATE)];
        facts.push(flags.into_iter().flatten().sum::<u8>() | hold << HOLD_SHIFT);
        if let Some(len) = len {
            let count = 8 - len.leading_zeros() as u8 / 8;
            facts.extend([count].iter().chain(&len.to_le_bytes()[..count.into()]));
        }
        facts.extend([*modified, date].into_iter().flatten().flat_map(i64::to_le_bytes));
        for &Claim { algorithm, is_guess, digest, parts } in claims {
            let kind = Kind { algorithm, is_guess, has_parts: parts.is_some() };
            let index = self.kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
                self.kinds.push(kind);
                self.kinds.len() - 1
            });
            // There are four kinds for each checksum, so about a thousand at most.
            facts.extend((index as u16).to_le_bytes());
            facts.extend(parts.map(u32::to_le_bytes).into_iter().flatten());
            facts.extend_from_slice(&digest);
        }
        self.facts.end_string();
        self.len() - 1
    }

    pub fn get(&self, index: usize) -> Fingerprint {
        let mut facts = self.facts.get(index);
        let [flags] = take(&mut facts);
        let len = (flags & HAS_LEN != 0).then(|| {
            let [count] = take(&mut facts);
            (0..count).map(|at| u64::from(take::<1>(&mut facts)[0]) << (8 * at)).sum()
        });
        let modified = (flags & HAS_TIME != 0).then(|| i64::from_le_bytes(take(&mut facts)));
        let date = if flags & HAS_DATE == 0 { 0 } else { i64::from_le_bytes(take(&mut facts)) };
        let hold = (flags >> HOLD_SHIFT).checked_sub(1).map(|at| Hold::LASTING[usize::from(at)].0);
        let mut claims = Vec::with_capacity(1);
        while !facts.is_empty() {
            let Kind { algorithm, is_guess, has_parts } =
                self.kinds[usize::from(u16::from_le_bytes(take(&mut facts)))];
            let parts = has_parts.then(|| u32::from_le_bytes(take(&mut facts)));
            let (digest, rest) = facts.split_at(algorithm.digest_len());
            let digest = Digest::from_bytes(digest).expect("these bytes came from a digest");
            claims.push(Claim { algorithm, is_guess, digest, parts });
            facts = rest;
        }
        Fingerprint { len, claims, modified, upkeep: Upkeep { date, hold } }
    }
}

fn take<const LEN: usize>(bytes: &mut &[u8]) -> [u8; LEN] {
    let (first, rest) = bytes.split_first_chunk().expect("facts are read as they were written");
    *bytes = rest;
    *first
}

/// Entries, known by their positions.
#[derive(Default)]
pub struct Catalogue {
    pub names: Names,
    pub contents: Contents,
    forms: Vec<Form>,
    /// The second readings, and in rising order the entries that they belong to.
    others: Option<Box<(Self, Vec<usize>)>>,
}

impl Catalogue {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn push(&mut self, entry: &Entry) {
        self.names.push(&entry.name);
        let index = self.contents.push(&entry.content);
        self.forms.push(entry.form);
        if let Some(other) = &entry.other {
            let (others, owners) = &mut **self.others.get_or_insert_default();
            others.push(other);
            owners.push(index);
        }
    }

    pub fn get(&self, index: usize) -> Entry {
        let other = self.others.as_deref().and_then(|(others, owners)| {
            Some(Box::new(others.get(owners.binary_search(&index).ok()?)))
        });
        let (name, content) = (self.names.get(index), self.contents.get(index));
        Entry { name, content, form: self.forms[index], other }
    }

    pub fn iter(&self) -> impl Iterator<Item = Entry> {
        (0..self.len()).map(|index| self.get(index))
    }
}

#[cfg(test)]
mod tests {
    use abreast::Algorithm::{Md5, Sha512};

    use super::*;

    #[test]
    fn names_compare_as_their_bytes_do() {
        let all = ["", "a", "a.b", "a/", "a/b", "a/b/c", "a/bc", "ab", "/a"].map(str::as_bytes);
        let mut names = Names::default();
        all.iter().for_each(|name| names.push(name));
        for (index, name) in all.iter().enumerate() {
            assert_eq!(names.get(index), *name);
            all.iter().for_each(|other| assert_eq!(names.compare(index, other), name.cmp(other)));
        }
    }

    #[test]
    fn offsets_carry() {
        let (lens, mut strings) = ([255, 1, 0, 700, 3, 65, 256], Strings::default());
        for len in lens {
            strings.bytes.extend(vec![len as u8; len]);
            strings.end_string();
        }
        for (index, len) in lens.into_iter().enumerate() {
            assert_eq!(strings.get(index), vec![len as u8; len]);
        }
    }

    #[test]
    fn entries_come_back_as_they_went_in() {
        let [short, long] = [Md5, Sha512].map(|it| Claim::plain(it.into(), abreast::hash(it, "")));
        let entry = |name: &str, claims, len, modified: Option<i64>| {
            let upkeep =
                Upkeep { date: name.len() as i64, hold: modified.and(Some(Hold::Emptied)) };
            Entry::new(name.into(), Fingerprint { len, claims, modified, upkeep })
        };
        let other = Some(Box::new(entry("b", vec![long], Some(3), None)));
        let entries = [
            entry("a", vec![short, long], Some(u64::MAX), Some(-1)),
            Entry { form: Form::Address, other, ..entry("a/b", vec![long], None, None) },
            entry("", vec![Claim { parts: Some(10_000), ..short }], Some(0), None),
        ];
        let mut catalogue = Catalogue::default();
        for entry in &entries {
            catalogue.push(entry);
        }
        for (index, entry) in entries.iter().enumerate() {
            assert_eq!(catalogue.get(index), *entry);
        }
    }
}
