//! A list's entries set against a folder's files: the common ground of audits, comparisons,
//! refreshes and bags.
//!
//! An *item* is a name within the folder. The first items are the files that the walk has found, and
//! the rest are names that it has not: listed files that are gone, and folders that it could not
//! enter. Each of the two parts is sorted. A file that is as listed costs only its [`State`] and size.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::{io, iter};

use bstr::ByteSlice;

use super::{Cause, FileReport, Note, Status, Tally};
use crate::catalogue::Contents;
use crate::error::copy_of;
use crate::resolve::listing::{Listing, Obstacle};
use crate::resolve::pairing::Pairing;
use crate::{Fingerprint, Skip};

/// What is known of an item.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Unread,
    /// It has its listed size and time, and is not to be read.
    Trusted,
    /// It is as listed, and its size is in [`Survey::lens`].
    Confirmed,
    /// It is not as listed. This is the position of its content in [`Survey::found`].
    Differs(u32),
    /// It could not be read, for the reason in [`Survey::errors`].
    Failed,
    /// It is no file, and so was not read.
    Skipped(Skip),
    Gone,
    /// It is gone, and its content is under another name.
    MovedAway,
    /// The job is not about it.
    LeftOut,
}

pub struct Survey {
    pub listing: Arc<Listing>,
    pub listed: Arc<Contents>,
    /// An item and the position in `listed` of an entry that names it, sorted.
    pairs: Arc<Vec<(u32, u32)>>,
    pub states: Vec<State>,
    /// The size of each file that is confirmed.
    pub lens: Vec<u64>,
    pub found: Contents,
    pub errors: HashMap<usize, io::Error>,
    /// For each file, 1 more than the item that it has moved from, or 0.
    origins: Vec<u32>,
    /// For each item, whether its listed content has moved to another name.
    has_left: Vec<bool>,
    is_reported: Vec<bool>,
    /// The first bytes of every listed content, sorted.
    listed_contents: OnceLock<Vec<u64>>,
    /// What there is to say of the list as a whole.
    pub notes: Vec<Cause>,
}

impl Survey {
    /// `is_left_out` says which of the names that are gone the job is not about.
    pub fn new(
        mut listing: Listing,
        pairing: Pairing,
        is_left_out: impl Fn(&[u8]) -> bool,
    ) -> Self {
        let Pairing { mut pairs, gone: (mut names, entries), contents: listed, notes, .. } =
            pairing;
        let (mut states, mut errors) = (vec![State::Unread; listing.len()], HashMap::new());
        let mut linked_folders = Vec::new();
        for (file, obstacle) in std::mem::take(&mut listing.obstacles) {
            states[file] = match obstacle {
                Obstacle::Skipped(why) => {
                    linked_folders
                        .extend((why == Skip::LinkToFolder).then(|| listing.names.get(file)));
                    State::Skipped(why)
                }
                Obstacle::Failed(error) => {
                    errors.insert(file, error);
                    State::Failed
                }
            };
        }
        let mut barriers: HashMap<_, _> =
            std::mem::take(&mut listing.closed_folders).into_iter().collect();
        barriers.keys().for_each(|name| names.push(name));
        let behind_link = || io::Error::other("it is a link to a folder, which is not followed");
        barriers.extend(linked_folders.into_iter().map(|name| (name, behind_link())));

        let mut order: Vec<_> = (0..names.len() as u32).collect();
        order.sort_by(|&a, &b| names.order(a as usize, b as usize));
        for same in order.chunk_by(|&a, &b| names.order(a as usize, b as usize).is_eq()) {
            let (item, name) = (states.len(), names.get(same[0] as usize));
            pairs.extend(
                same.iter().filter_map(|&at| Some((item as u32, *entries.get(at as usize)?))),
            );
            // Listed files below a folder that the walk did not enter may well be there.
            let mut above = name.find_iter("/").map(|end| &name[..end]).chain([&b""[..]]);
            let error = barriers.get(&name).map(copy_of).or_else(|| {
                let (folder, error) = above.find_map(|it| barriers.get_key_value(it))?;
                let error = crate::Error::new(listing.path_of(folder.clone()), copy_of(error));
                Some(io::Error::other(error.to_string()))
            });
            states.push(match error {
                _ if is_left_out(&name) => State::LeftOut,
                Some(error) => {
                    errors.insert(item, error);
                    State::Failed
                }
                None => State::Gone,
            });
            listing.names.push(&name);
        }
        pairs.sort_unstable();
        let (found, listed_contents, origins) =
            (Contents::default(), OnceLock::new(), vec![0; listing.len()]);
        let (has_left, is_reported) = (vec![false; states.len()], vec![false; states.len()]);
        let lens = vec![0; listing.len()];
        let (listing, listed, pairs) = (listing.into(), listed.into(), pairs.into());
        Self {
            listing,
            listed,
            pairs,
            states,
            lens,
            found,
            errors,
            origins,
            has_left,
            is_reported,
            listed_contents,
            notes,
        }
    }

    /// The entries that name `item`.
    pub fn entries(&self, item: usize) -> impl Iterator<Item = Fingerprint> + use<'_> {
        entries(&self.pairs, &self.listed, item)
    }

    pub fn is_listed(&self, item: usize) -> bool {
        self.pairs.binary_search_by_key(&item, |&(item, _)| item as usize).is_ok()
    }

    /// The two sorted parts of the items.
    fn parts(&self) -> [Range<usize>; 2] {
        [0..self.listing.len(), self.listing.len()..self.states.len()]
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        let names = &self.listing.names;
        self.parts().into_iter().find_map(|part| {
            let at = names.first_from(part.clone(), name);
            (at < part.end && names.compare(at, name).is_eq()).then_some(at)
        })
    }

    /// The files and the other items below `folder`.
    pub fn items_below(&self, folder: &[u8]) -> [Range<usize>; 2] {
        let first = |part, end: &[u8]| self.listing.names.first_from(part, &[folder, end].concat());
        // The byte after `/` is `0`.
        let below = |part: Range<usize>| first(part.clone(), b"/")..first(part, b"0");
        if folder.is_empty() { self.parts() } else { self.parts().map(below) }
    }

    /// The item that a file has moved from.
    pub fn origin(&self, file: usize) -> Option<usize> {
        (*self.origins.get(file)? as usize).checked_sub(1)
    }

    pub fn has_left(&self, item: usize) -> bool {
        self.has_left[item]
    }

    pub(super) fn set_origin(&mut self, file: usize, origin: Option<usize>) {
        let Some(item) = origin.or(self.origin(file)) else { return };
        (self.origins[file], self.has_left[item]) =
            (origin.map_or(0, |it| it as u32 + 1), origin.is_some());
        if self.states[item] == State::Gone {
            self.states[item] = State::MovedAway;
        }
    }

    /// Whether some entry seems to have this content. Now and then it only starts alike.
    pub fn is_listed_content(&self, found: &Fingerprint) -> bool {
        let all = self.listed_contents.get_or_init(|| {
            let mut all: Vec<_> =
                (0..self.listed.len()).map(|at| self.listed.get(at).first_bytes()).collect();
            all.sort_unstable();
            all
        });
        all.binary_search(&found.first_bytes()).is_ok()
    }

    /// The items that the list has, and that the job is about.
    pub fn listed_items(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.states.len()).filter(|&it| self.states[it] != State::LeftOut && self.is_listed(it))
    }

    /// All that the entries for `item` say. If they disagree, the one that fails comes first.
    pub fn expected(&self, item: usize, found: Option<&Fingerprint>) -> Option<Fingerprint> {
        expected(self.entries(item), found)
    }

    pub fn unread(&self) -> Vec<u32> {
        (0..self.listing.len() as u32)
            .filter(|&it| self.states[it as usize] == State::Unread)
            .collect()
    }

    /// Tells what is expected of a file, even while the survey is being changed.
    pub fn expectations(&self) -> impl Fn(usize) -> Option<Fingerprint> + Send + use<> {
        let (pairs, listed) = (self.pairs.clone(), self.listed.clone());
        move |file| expected(entries(&pairs, &listed, file), None)
    }

    /// Judges a file by what a read has shown.
    pub fn record(&mut self, file: usize, found: io::Result<Fingerprint>) {
        let expected = self.expected(file, found.as_ref().ok());
        self.states[file] = match (super::status(expected.as_ref(), found.as_ref()), found) {
            (Status::Ok, Ok(found)) => {
                self.lens[file] = found.len.unwrap_or(0);
                State::Confirmed
            }
            (_, Ok(mut found)) => {
                // To save memory, a time is kept only if it is not the listing's.
                found.modified.take_if(|time| Some(*time) == self.time_in_listing(file));
                State::Differs(self.found.push(&found) as u32)
            }
            (_, Err(error)) => {
                self.errors.insert(file, error);
                State::Failed
            }
        };
    }

    /// The content that a read has shown, if it is not as listed.
    pub fn differing(&self, item: usize) -> Option<Fingerprint> {
        let State::Differs(content) = self.states[item] else { return None };
        let found = self.found.get(content as usize);
        Some(Fingerprint { modified: found.modified.or(self.time_in_listing(item)), ..found })
    }

    fn time_in_listing(&self, file: usize) -> Option<i64> {
        self.listing.stamps.get(file).map(|stamp| stamp.modified)
    }

    /// The items in the order of their names.
    pub fn items(&self) -> impl Iterator<Item = usize> + use<'_> {
        let mut files = (0..self.listing.len()).peekable();
        let mut others = (self.listing.len()..self.states.len()).peekable();
        iter::from_fn(move || match (files.peek(), others.peek()) {
            (Some(&file), Some(&other)) if self.listing.names.order(other, file).is_lt() => {
                others.next()
            }
            _ => files.next().or_else(|| others.next()),
        })
    }

    /// `None` for an item that is neither a file nor listed, or that another's report covers.
    pub fn report(&self, item: usize) -> Option<FileReport> {
        let origin = self.origin(item);
        let differing = self.differing(item);
        let expected = self.expected(origin.unwrap_or(item), differing.as_ref());
        let found = match self.states[item] {
            State::MovedAway | State::LeftOut => return None,
            State::Skipped(why) => Err(expected.as_ref().map(|_| why.into())?),
            State::Gone => Err(io::ErrorKind::NotFound.into()),
            State::Failed => Err(copy_of(&self.errors[&item])),
            State::Unread => Err(io::Error::other("it was not read")),
            State::Differs(_) => Ok(differing?),
            State::Confirmed => Ok(Fingerprint { len: Some(self.lens[item]), ..expected.clone()? }),
            State::Trusted => Ok(expected.clone()?),
        };
        let mut report = FileReport::new(self.listing.path(item), expected, found);
        report.moved_from = origin.map(|origin| self.listing.path(origin));
        report.found.take_if(|_| self.states[item] == State::Trusted);
        if report.status == Status::Ok && origin.is_some() {
            report.status = Status::Moved;
        }
        Some(report)
    }

    /// The report on a listed file that has just been read, if it is damaged whatever the other files
    /// will show.
    pub fn certain_damage(&self, file: usize) -> Option<FileReport> {
        let is_open =
            matches!(self.states[file], State::Differs(_) | State::Failed) && self.is_listed(file);
        is_open.then(|| self.report(file))?.filter(|report| match (report.status, &report.found) {
            (Status::Corrupt, Some(found)) => !self.is_listed_content(found),
            (Status::Changed, _) => !self.listed.has_times,
            (status, _) => status == Status::Unreadable,
        })
    }

    /// Reports on `file` at once, and not again.
    pub fn report_now(
        &mut self,
        file: usize,
        report: FileReport,
        tally: &mut Tally<'_>,
    ) -> io::Result<()> {
        self.is_reported[file] = true;
        tally.file(report).and_then(|()| tally.flush())
    }

    /// Reports on every other item, after `amend` has seen the report.
    pub fn report_all(
        &self,
        tally: &mut Tally<'_>,
        mut amend: impl FnMut(usize, &mut FileReport),
    ) -> io::Result<()> {
        for item in self.items() {
            match self.states[item] {
                _ if self.is_reported[item] => {}
                State::Confirmed | State::Trusted if tally.hides_ok => tally.count_ok(),
                State::Skipped(why) if !self.is_listed(item) => {
                    tally.note(Note::new(self.listing.path(item), Cause::Skipped(why)))?;
                }
                _ => {
                    let Some(mut report) = self.report(item) else { continue };
                    amend(item, &mut report);
                    tally.file(report)?;
                }
            }
        }
        Ok(())
    }
}

fn entries<'a>(
    pairs: &'a [(u32, u32)],
    listed: &'a Contents,
    item: usize,
) -> impl Iterator<Item = Fingerprint> + use<'a> {
    let from = pairs.partition_point(|&(other, _)| (other as usize) < item);
    let own = pairs[from..].iter().take_while(move |&&(other, _)| other as usize == item);
    own.map(|&(_, entry)| listed.get(entry as usize))
}

fn expected(
    entries: impl Iterator<Item = Fingerprint>,
    found: Option<&Fingerprint>,
) -> Option<Fingerprint> {
    entries.reduce(|all, next| match found {
        Some(found) if all.describes(found) && !next.describes(found) => next.merge(all),
        _ => all.merge(next),
    })
}
