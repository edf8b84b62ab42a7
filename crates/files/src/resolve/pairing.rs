//! Pairs a list's entries with the names that a walk has found, as text.
//!
//! Asking the file system instead would cost a round trip for each name. It would also mislead on
//! macOS, which finds `é` whether it is written as one character or two, but lists only one form.
//!
//! A list does not say what its names are relative to. For the folder `photos`, the name `photos/a`
//! is its file `a` if the list was made in the working folder, and its file `photos/a` if the list
//! was made inside it. Each of these two is a [`Base`], and the one that finds more files is taken.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bstr::ByteSlice;

use super::listing::{Listing, portable};
use super::place::{Disk, Place, has_accents};
use super::{BATCH_LEN, Resolved, Resolver};
use crate::catalogue::{Catalogue, Contents, Names};
use crate::names::comparable_name;
use crate::platform::RealPath;
use crate::platform::{normalized, path_bytes, path_from_bytes};
use crate::{Cause, CheckOptions, FileHasher};

/// How many of the listed files outside the folder are looked for, to confirm a base.
const OUTSIDE_FILES_TRIED: usize = 64;

/// What a list's names may be relative to.
pub struct Base {
    /// An absolute path with no link in it.
    path: PathBuf,
    /// The folder's absolute path, as it was given and with its links resolved.
    folder_names: [PathBuf; 2],
    /// What a name in the folder starts with, if the folder lies below the base.
    prefix: Option<Vec<u8>>,
}

impl Base {
    /// The working folder and then, if that is another, `folder` itself.
    pub fn all(folder: &Path) -> io::Result<Vec<Self>> {
        let folder_names = [normalized(folder), folder.real_path()?];
        let mut paths = vec![std::env::current_dir()?];
        if !folder_names.contains(&paths[0]) {
            paths.push(folder_names[1].clone());
        }
        let base = |path: PathBuf| {
            let inner = folder_names.iter().rev().find_map(|top| top.strip_prefix(&path).ok());
            let prefix = inner.map(|inner| portable(path_bytes(&inner.join(""))).into_owned());
            Self { path, folder_names: folder_names.clone(), prefix }
        };
        Ok(paths.into_iter().map(base).collect())
    }

    /// Only `folder` itself, for names that are known to start there.
    pub fn inside(folder: &Path) -> io::Result<Vec<Self>> {
        Ok(Vec::from_iter(Self::all(folder)?.pop()))
    }

    /// The name within the folder. `None` if it lies outside.
    fn inner<'a>(&self, name: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let name = name.strip_prefix(b"./").unwrap_or(name);
        let is_plain = |part: &[u8]| !matches!(part, b"" | b"." | b"..");
        if let Some(rest) = self.prefix.as_ref().and_then(|prefix| name.strip_prefix(&prefix[..]))
            && rest.split(|&byte| byte == b'/').all(is_plain)
            && !(cfg!(windows) && rest.find_byteset(b"\\:").is_some())
        {
            return Some(rest.into());
        }
        let name = path_from_bytes(name);
        let (mut base, mut rest) = (self.path.as_path(), name.as_path());
        loop {
            let path = base.join(rest);
            let mut inner = self.folder_names.iter().filter_map(|top| below(&path, top));
            if let Some(inner) = inner.find(|inner| !inner.starts_with("..")) {
                let inner: PathBuf = inner.components().collect();
                return Some(portable(path_bytes(&inner)).into_owned().into());
            }
            // A name such as `../photos/a` may leave the folder only to come back.
            (base, rest) = (base.parent()?, rest.strip_prefix("..").ok()?);
        }
    }
}

/// What follows `folder` in `path`, however the accents in the folder's own name are composed.
fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    if folder.as_os_str().is_ascii() {
        return path.strip_prefix(folder).ok();
    }
    let mut parts = path.components();
    let is_below = folder.iter().all(|wanted| {
        let wanted = comparable_name(wanted.as_ref());
        parts.next().is_some_and(|part| comparable_name(part.as_ref()) == wanted)
    });
    is_below.then_some(parts.as_path())
}

/// A folder's listing, seen from a base.
pub struct View<'a> {
    listing: &'a Listing,
    base: &'a Base,
    /// Most lists are in the walk's order, so the name after the last one found is tried first.
    likely: AtomicUsize,
    /// The files with accents, by the composed form of their names. `None` where several have one.
    by_composed_name: OnceLock<HashMap<PathBuf, Option<usize>>>,
}

impl<'a> View<'a> {
    pub fn new(listing: &'a Listing, base: &'a Base) -> Self {
        Self { listing, base, likely: AtomicUsize::new(0), by_composed_name: OnceLock::new() }
    }

    /// Finds a name within the folder by bisection, which takes no memory.
    fn position(&self, inner: &[u8]) -> Option<usize> {
        let Listing { names, .. } = self.listing;
        let is_at = |&at: &usize| at < self.listing.len() && names.compare(at, inner).is_eq();
        let by_bisection = || Some(names.first_from(0..self.listing.len(), inner)).filter(is_at);
        let found = Some(self.likely.load(Relaxed)).filter(is_at).or_else(by_bisection);
        found.inspect(|at| self.likely.store(at + 1, Relaxed))
    }
}

impl Place for View<'_> {
    fn has(&self, name: &[u8]) -> bool {
        self.base.inner(name).is_some_and(|inner| self.position(&inner).is_some())
    }

    fn with_other_accents(&self, name: &[u8]) -> Option<Vec<u8>> {
        let composed = |name: &[u8]| comparable_name(&path_from_bytes(name)).into_owned();
        let by_composed_name = self.by_composed_name.get_or_init(|| {
            let mut files = HashMap::new();
            for file in 0..self.listing.len() {
                let name = self.listing.names.get(file);
                if has_accents(&name) {
                    let only = files.entry(composed(&name));
                    only.and_modify(|only| *only = None).or_insert(Some(file));
                }
            }
            files
        });
        let inner = self.base.inner(name)?;
        let found = self.listing.names.get((*by_composed_name.get(&composed(&inner))?)?);
        let folder = self.base.folder_names[1].join("");
        Some([name.strip_suffix(&*inner).unwrap_or(path_bytes(&folder)), &found].concat())
    }
}

/// Where the entries of a list have their files. Each entry is known by the position of its content.
#[derive(Default)]
pub struct Pairing {
    /// The position of a file in the listing, and an entry that names it.
    pub pairs: Vec<(u32, u32)>,
    /// The names within the folder that no file has, and the entry for each.
    pub gone: (Names, Vec<u32>),
    /// The entries for files outside the folder: their number, and some of their names.
    outside: (u64, Vec<Vec<u8>>),
    pub notes: Vec<Cause>,
    /// Those of the list's entries, and then those of the entries that are taken in a second reading.
    pub contents: Contents,
    /// What the list's names have turned out to be relative to.
    pub base: PathBuf,
}

/// A list that has been read whole.
pub struct Loaded<'a> {
    pub hasher: &'a FileHasher,
    /// The list, and how it is read. `None` for the names from a walk or in a bag, which are exact.
    pub list: Option<(&'a Path, &'a CheckOptions)>,
    pub entries: Catalogue,
}

impl Loaded<'_> {
    /// Pairs the entries with the files of `listing` from the better of `bases`, which are one or
    /// two.
    pub fn pair(self, listing: &Listing, bases: &[Base]) -> io::Result<Pairing> {
        let mut trials = Vec::new();
        for base in bases.iter().rev() {
            trials.push((self.pair_from(listing, base, false)?, base));
        }
        trials.sort_by_key(|(trial, _)| {
            (trial.pairs.len(), trial.pairs.is_empty().then_some(trial.gone.1.len()))
        });
        let (mut best, base) = trials.remove(trials.len() - 1);
        if best.gone.0.len() < best.gone.1.len() {
            best = self.pair_from(listing, base, true)?;
        }
        if let Some((rival, other)) = trials.pop() {
            let is_tied = rival.pairs.len() == best.pairs.len() && rival.pairs != best.pairs;
            if is_tied || self.lacks_outside_files(&best.outside.1, base, other, &listing.folder) {
                best.notes.push(Cause::Ambiguous);
            }
        }
        best.notes.extend((best.outside.0 > 0).then_some(Cause::Outside(best.outside.0)));
        let mut contents = self.entries.contents;
        (0..best.contents.len()).for_each(|index| _ = contents.push(&best.contents.get(index)));
        Ok(Pairing { contents, base: base.path.clone(), ..best })
    }

    /// From the wrong base every file is gone. So to save memory, the names of many such files are
    /// kept only if the base `is_chosen`.
    fn pair_from(&self, listing: &Listing, base: &Base, is_chosen: bool) -> io::Result<Pairing> {
        let (view, count) = (View::new(listing, base), self.entries.len());
        let is_inside = base.prefix.as_ref().is_some_and(Vec::is_empty);
        let usual = CheckOptions::default();
        let (path, options) = self.list.unwrap_or((Path::new(""), &usual));
        let own_name = path.strip_prefix(&listing.folder).ok().filter(|_| is_inside);
        let mut resolver = Resolver::new(self.hasher, options, own_name.unwrap_or(path));
        resolver.may_be_from_windows = self.list.is_some();
        let mut pairing = Pairing::default();
        for start in (0..count).step_by(BATCH_LEN) {
            let indices = start..count.min(start + BATCH_LEN);
            let batch = indices.clone().map(|index| self.entries.get(index)).collect();
            let resolved =
                resolver.resolve(batch, indices.end == count, &view, || Ok(self.entries.iter()))?;
            let has_separators = resolver.has_changed_separators();
            for (index, entry) in indices.zip(resolved) {
                let is_own =
                    entry.change.is_none() || entry.content == self.entries.contents.get(index);
                let index =
                    if is_own { index } else { count + pairing.contents.push(&entry.content) };
                pairing.add(&view, entry, index as u32, has_separators);
            }
            if !is_chosen && pairing.gone.1.len() > pairing.pairs.len() + BATCH_LEN {
                pairing.gone.0 = Names::default();
            }
        }
        pairing.notes = resolver.changes;
        Ok(pairing)
    }

    /// Whether the files that the `chosen` base puts outside the folder, and the `other` inside it,
    /// are mostly not where the chosen one says.
    ///
    /// A list of `r/a` and `x/b` may cover the folders `r` and `x`, of which only `r` is audited. But
    /// if there is no `x/b`, it may as well have been made inside `r`, which has since lost `x/b`.
    fn lacks_outside_files(
        &self,
        outside: &[Vec<u8>],
        chosen: &Base,
        other: &Base,
        folder: &Path,
    ) -> bool {
        let is_disputed = |name: &&Vec<u8>| {
            other.inner(name).is_some_and(|inner| !self.hasher.leaves_out(folder, &inner))
        };
        let disputed: Vec<_> = outside.iter().filter(is_disputed).collect();
        let disk = Disk::at(&chosen.path);
        let is_there = |name: &&Vec<u8>| disk.has(name) || super::respelled(name, &disk).is_some();
        let found =
            self.hasher.look_up_all(&disputed, is_there).into_iter().filter(|&it| it).count();
        !disputed.is_empty() && 2 * found <= disputed.len()
    }
}

impl Pairing {
    /// `has_separators` says that backslashes have been separators in this list.
    fn add(&mut self, view: &View<'_>, entry: Resolved, index: u32, has_separators: bool) {
        let inner = view.base.inner(&entry.name);
        if let (Some(file), false) =
            (inner.as_ref().and_then(|it| view.position(it)), entry.is_twin)
        {
            return self.pairs.push((file as u32, index));
        }
        // A file that is missing cannot show what its backslashes are, so it counts as inside the
        // folder if it is there either way.
        let slashed = entry.name.contains(&b'\\').then(|| entry.name.replace(b"\\", b"/"));
        let slashed = slashed.as_ref().and_then(|name| view.base.inner(name));
        let inner =
            if has_separators && !entry.is_twin { slashed.or(inner) } else { inner.or(slashed) };
        if let Some(inner) = inner.or(entry.is_twin.then(|| entry.name[..].into())) {
            self.gone.0.push(&inner);
            return self.gone.1.push(index);
        }
        // The names that are kept thin out as the list goes on, so that they come from all over it.
        let (count, names) = &mut self.outside;
        if *count % (*count / OUTSIDE_FILES_TRIED as u64 + 1) == 0 {
            names.push(entry.name.clone());
        }
        *count += 1;
    }
}

impl FileHasher {
    /// Whether the job excludes the file that has this name within `folder`.
    pub(crate) fn leaves_out(&self, folder: &Path, inner: &[u8]) -> bool {
        let path = folder.join(path_from_bytes(inner));
        self.filter.matches_any_part(&path, folder) || self.filter.is_excluded_file(&path)
    }
}
