//! Finds out which of the files that are not as listed have moved.
//!
//! A move changes neither a file's content nor its time. So a file is a listed one under another
//! name if it has that one's content, or else, having decayed, that one's size and time.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

use abreast::Digest;
use bstr::ByteSlice;

use super::stamp::SECOND_NS;
use super::survey::{State, Survey};
use super::{Stamp, Status};
use crate::Fingerprint;

/// How many entries with a file's key are tried, on either side of its time.
const TRIES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Time {
    Same,
    /// As a move to other storage may have left it.
    Near,
    Any,
}

/// What a file must share with a listed one, besides its size, to be taken for it.
#[derive(Clone, Copy)]
struct Likeness {
    content: bool,
    /// The last part of the path.
    name: bool,
    time: Time,
}

/// The files that are not accounted for, and the entries whose content is not under their names.
struct Search {
    suspects: Vec<u32>,
    vacated: Vec<u32>,
}

impl Survey {
    /// Finds the moves, once all files are read.
    pub fn find_moves(&mut self) {
        // Without times, other content under a listed name is a change, wherever it has come from.
        let may_have_moved = |item: &u32| match self.states[*item as usize] {
            State::Differs(_) if self.is_listed(*item as usize) => {
                self.listed.has_times
                    && self.entries(*item as usize).all(|it| it.upkeep.damage().is_none())
            }
            state => matches!(state, State::Differs(_) | State::Gone),
        };
        let items = || (0..self.states.len() as u32).filter(may_have_moved);
        let vacated: Vec<_> = items().filter(|&it| self.is_listed(it as usize)).collect();
        let suspects = items().take_while(|&it| (it as usize) < self.listing.len()).collect();
        let search = &mut Search { suspects, vacated };

        // Say that two listed files have the same content, both move, and one decays. By its digest
        // alone, the sound one could take the entry of the other. So times and names go first.
        let times = if self.listed.has_times { &[Time::Same, Time::Near][..] } else { &[] };
        for (content, times) in [(true, times), (false, times), (true, &[Time::Any])] {
            for (&time, name) in times.iter().flat_map(|time| [(time, true), (time, false)]) {
                self.match_up(search, Likeness { content, name, time });
            }
        }
        for file in 0..self.listing.len() {
            if self.origin(file).is_some_and(|origin| self.is_copy(file, origin)) {
                self.set_origin(file, None);
            }
        }
    }

    /// Whether `file` is only a copy of `origin`, which has been damaged or changed since.
    fn is_copy(&self, file: usize, origin: usize) -> bool {
        let listed = self.expected(origin, None).and_then(|entry| Stamp::of(&entry));
        let has_time = |item| Some(Stamp::of(&self.differing(item)?)?.has_time_of(listed?));
        self.origin(origin).is_none()
            && !self.is_listed(file)
            && matches!(
                (has_time(origin), has_time(file)),
                (Some(true), _) | (Some(_), Some(false))
            )
    }

    /// Whether a file has other content under its own entry's size and time.
    fn is_corrupt(&self, item: usize) -> bool {
        let status = |found| super::status(self.expected(item, Some(&found)).as_ref(), Ok(&found));
        self.differing(item).map(status) == Some(Status::Corrupt)
    }

    /// Pairs suspects with vacated entries that have this `likeness` to them, and removes both.
    fn match_up(&mut self, search: &mut Search, likeness: Likeness) {
        if search.suspects.is_empty() || search.vacated.is_empty() {
            return;
        }
        let (hasher, listing) = (RandomState::new(), self.listing.clone());
        let key = |item: usize, content: &Fingerprint, digest: Digest| {
            let name = likeness.name.then(|| listing.names.get(item));
            let last_part = name.as_ref().and_then(|name| name.rsplit_str("/").next());
            let facts = if likeness.content { (Some(digest), None) } else { (None, content.len) };
            let time = content.modified.filter(|_| likeness.time != Time::Any).unwrap_or(0);
            (hasher.hash_one((facts, last_part)) as u32, time)
        };
        // In this order, the entries that are gone come before those whose names have other content.
        let first_gone = listing.len() as u32;
        let candidates = search.vacated.iter().filter_map(|&item| {
            let entry = self.entries(item as usize).next()?;
            let (hash, time) = key(item as usize, &entry, entry.claims.first()?.digest);
            let may_have_left = likeness.content || !self.is_corrupt(item as usize);
            may_have_left.then_some((hash, time, item.wrapping_sub(first_gone)))
        });
        let mut candidates: BTreeSet<_> = candidates.collect();

        search.suspects.retain(|&file| {
            let (file, found) = (file as usize, self.differing(file as usize).unwrap_or_default());
            let fits = |&&(_, _, rank): &&(u32, i64, u32)| {
                self.may_be(file, &found, rank.wrapping_add(first_gone) as usize, likeness)
            };
            let chosen = found.claims.iter().find_map(|claim| {
                let (hash, time) = key(file, &found, claim.digest);
                let later = candidates.range((hash, time, 0)..=(hash, i64::MAX, u32::MAX));
                let earlier = candidates.range((hash, i64::MIN, 0)..(hash, time, 0)).rev();
                later.take(TRIES).chain(earlier.take(TRIES)).find(fits).copied()
            });
            if let Some(chosen) = chosen {
                candidates.remove(&chosen);
                self.set_origin(file, Some(chosen.2.wrapping_add(first_gone) as usize));
            }
            chosen.is_none()
        });
        search.vacated.retain(|&item| !self.has_left(item as usize));
    }

    /// Whether `file`, which has shown `found`, may be the one that is listed as `origin`.
    fn may_be(&self, file: usize, found: &Fingerprint, origin: usize, likeness: Likeness) -> bool {
        let Some(entry) = self.expected(origin, None) else { return false };
        let has_time = match (likeness.time, Stamp::of(found), Stamp::of(&entry)) {
            // A file that moves does not take the time of the one that it replaces.
            (Time::Any, ..) => !self.is_corrupt(file),
            (Time::Same, Some(stamp), listed) => Some(stamp) == listed,
            // Files of one size that a program writes every hour must not pass for each other.
            (Time::Near, Some(stamp), Some(listed)) => {
                let gap = stamp.modified.abs_diff(listed.modified);
                stamp.is_copy_of(listed) && (likeness.name || gap < 2 * SECOND_NS as u64)
            }
            _ => false,
        };
        let has_content = match likeness.content {
            // A listed file that has been emptied has not come from an empty one.
            true => entry.describes(found) && !(found.len == Some(0) && self.is_listed(file)),
            false => {
                let is_surely_it =
                    likeness.name && likeness.time == Time::Same && origin >= self.listing.len();
                entry.len == found.len
                    && !self.is_corrupt(file)
                    && (is_surely_it || !self.is_listed_content(found))
            }
        };
        has_time && has_content && file != origin
    }
}
