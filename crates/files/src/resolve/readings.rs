//! Chooses one reading for all the entries of a list whose text allows several.
//!
//! `DIGEST 3 a.txt` may have a size, and the file of an address may have been saved with or without
//! its folders. If each entry took the reading under which it finds a file, a lost file could pass
//! as its namesake. So the choice is made once, and holds for the entries that then find nothing.

use std::collections::HashSet;

use bstr::ByteSlice;
use percent_encoding::percent_decode;

use super::Resolved;
use crate::FileHasher;
use crate::parse::{Entry, Form};

/// An address is read whole, from its host on, from its path on, or by its last part. Each of these
/// has a second reading, with its percent signs decoded.
const ADDRESS_READINGS: usize = 8;

/// The form of an entry, and that of its second reading. Entries of one kind are read alike.
type Kind = (Form, Option<Form>);

pub struct Readings<'a> {
    hasher: &'a FileHasher,
    is_strict: bool,
    /// The reading that is chosen for each kind so far. 0 is the name as it is written.
    chosen: Vec<(Kind, usize)>,
    /// The forms of the entries so far that had only one reading.
    unambiguous: Vec<Form>,
}

fn kind_of(entry: &Entry) -> Option<Kind> {
    let other = entry.other.as_ref().map(|other| other.form);
    (other.is_some() || entry.form == Form::Address).then_some((entry.form, other))
}

impl<'a> Readings<'a> {
    pub fn new(hasher: &'a FileHasher, is_strict: bool) -> Self {
        Self { hasher, is_strict, chosen: Vec::new(), unambiguous: Vec::new() }
    }

    fn choice(&self, kind: Kind) -> Option<usize> {
        self.chosen.iter().find(|(known, _)| *known == kind).map(|&(_, reading)| reading)
    }

    pub fn is_undecided(&self, entry: &Entry) -> bool {
        kind_of(entry).is_some_and(|kind| self.choice(kind).is_none())
    }

    /// Makes the choices that `batch` calls for.
    pub fn choose(&mut self, batch: &[Entry], exists: impl Fn(&[u8]) -> bool + Sync) {
        for entry in batch.iter().filter(|entry| kind_of(entry).is_none()) {
            if !self.unambiguous.contains(&entry.form) {
                self.unambiguous.push(entry.form);
            }
        }
        for kind in batch.iter().filter_map(kind_of) {
            if self.choice(kind).is_some() {
                continue;
            }
            let files_found = |reading| {
                let alike = batch.iter().filter(|entry| kind_of(entry) == Some(kind));
                let names: HashSet<_> = alike.map(|entry| self.name(entry, reading)).collect();
                let found = self.hasher.look_up_all(&Vec::from_iter(names), |name| exists(name));
                found.into_iter().filter(|&is_there| is_there).count()
            };
            let reading = match kind {
                (Form::Address, _) => {
                    let counts =
                        (0..ADDRESS_READINGS).map(|reading| (files_found(reading), reading));
                    let best = counts.rev().max_by_key(|&(count, _)| count);
                    best.filter(|&(count, _)| count > 0).map_or(ADDRESS_READINGS - 1, |it| it.1)
                }
                // Our own layout is taken as written, unless something has changed all its lines.
                (Form::Exact, Some(other))
                    if other != Form::Unescaped
                        && (self.is_strict || self.unambiguous.contains(&Form::Exact)) =>
                {
                    0
                }
                // A column of sizes would be on every line.
                (form, Some(Form::WithoutExtras)) if self.unambiguous.contains(&form) => 0,
                _ if files_found(0) > 0 => 0,
                // If no file is there either way, the names to report are the likelier ones.
                (Form::Plain, Some(Form::WithoutExtras | Form::Tidied)) => 1,
                _ => usize::from(files_found(1) > 0),
            };
            self.chosen.push((kind, reading));
        }
    }

    /// The entry in the reading that is chosen for it, and without the caller's prefix.
    pub fn apply(&self, entry: Entry) -> Resolved {
        let reading = kind_of(&entry).and_then(|kind| self.choice(kind)).unwrap_or(0);
        let may_change = reading > 0 || !self.hasher.list_prefix.is_empty();
        let name =
            may_change.then(|| self.name(&entry, reading)).filter(|name| *name != entry.name);
        let (content, how) = match entry.other.filter(|_| reading > 0) {
            Some(other) => (other.content, other.form),
            None => (entry.content, entry.form),
        };
        let how = match how {
            _ if reading == 0 => "",
            Form::Address => "as the end of an address",
            Form::WithoutExtras => "without the size, digests or marks on the line",
            Form::Tidied => "without the spaces or quotes at either end",
            Form::Joined => "together with a folder",
            _ => "with fewer escapes than BagIt has",
        };
        let mut resolved = Resolved { name: entry.name, content, change: None, is_twin: false };
        if let Some(name) = name {
            resolved.rename(name, how);
        }
        resolved
    }

    fn name(&self, entry: &Entry, reading: usize) -> Vec<u8> {
        let written =
            entry.other.as_deref().filter(|_| reading > 0).map_or(&entry.name, |it| &it.name);
        let unprefixed = without_prefix(written, &self.hasher.list_prefix);
        if entry.form != Form::Address {
            return unprefixed.unwrap_or(written).to_vec();
        }
        let (scheme, with_host) = written.split_once_str("://").unwrap_or((b"http", written));
        let path = with_host.split_once_str("/").map_or(with_host, |(_, path)| path);
        let mut name = unprefixed.unwrap_or(if reading < 2 {
            written
        } else {
            [with_host, path][usize::from(reading >= 4)]
        });
        // In a bucket, these two are ordinary characters of a key.
        if reading > 0 && scheme.starts_with(b"http") {
            name = &name[..name.find_byteset(b"?#").unwrap_or(name.len())];
        }
        if reading >= 6 && unprefixed.is_none() {
            name = name.rsplit_str("/").next().unwrap_or(name);
        }
        match name {
            [] => written.clone(),
            _ if reading % 2 == 1 => percent_decode(name).collect(),
            _ => name.to_vec(),
        }
    }
}

/// `None` if the name lacks the prefix, or has nothing else.
fn without_prefix<'a>(name: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let rest = name.strip_prefix(prefix).or_else(|| name.strip_prefix(b"./")?.strip_prefix(prefix));
    // Without this, the prefix `/old` would turn `/old/a` into the absolute path `/a`.
    let rest = rest.filter(|_| !prefix.is_empty())?;
    match &rest[rest.find_not_byteset(b"/\\")?..] {
        b"-" => Some(b"./-"),
        rest => Some(rest),
    }
}
