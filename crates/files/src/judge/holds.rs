//! Tells the evident edits, which a refresh follows, from the changes that it holds.

use std::collections::{HashMap, HashSet};

use super::folders::{Folders, folders_of};
use super::survey::{State, Survey};
use super::{SECOND_NS, Stamp};
use crate::Fingerprint;
use crate::catalogue::Catalogue;

/// Why a file keeps its entry, although it differs from it.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Hold {
    #[error("it has other content under its listed size and time")]
    Corrupt,
    #[error("it has another size, but its time is the same, or only rounded or shifted")]
    SameTime,
    #[error("its neighbours have new times too, but their content has stayed")]
    TimesReset,
    #[error("it has been emptied")]
    Emptied,
    #[error("its entry has no time, so nothing tells decay from an edit")]
    NoTime,
    #[error("a link or the like has taken its name or its folder's")]
    NoFile,
    #[error("its folder is empty, as if a disk were not mounted")]
    EmptyFolder,
    #[error("it may have moved into something that cannot be read")]
    BlindSpot,
    /// This only has the file read again. It says nothing about what that read will show.
    #[error("it could not be read")]
    Unreadable,
}

impl Hold {
    /// The holds that the list remembers, each with its name there. A later run would no longer see
    /// the evidence for them, while it does see that for the others.
    pub const LASTING: [(Self, &str); 5] = [
        (Self::Corrupt, "corrupt"),
        (Self::SameTime, "same time"),
        (Self::TimesReset, "times reset"),
        (Self::Emptied, "emptied"),
        (Self::Unreadable, "unreadable"),
    ];

    /// Its position among the [lasting](Self::LASTING) ones, if it is one.
    pub fn position(self) -> Option<usize> {
        Self::LASTING.iter().position(|&(hold, _)| hold == self)
    }

    /// What speaks against an edit, going only by one file that differs from how it is `listed`.
    pub fn between(listed: &Fingerprint, found: &Fingerprint) -> Option<Self> {
        match Stamp::of(listed).zip(Stamp::of(found)) {
            Some((old, new)) if new.is_copy_of(old) => Some(Self::Corrupt),
            _ if listed.upkeep.damage().is_some() => listed.upkeep.hold,
            Some((_, new)) if new.len == 0 => Some(Self::Emptied),
            Some((old, new)) => new.has_time_of(old).then_some(Self::SameTime),
            None => Some(Self::NoTime),
        }
    }
}

/// What a refresh has decided.
#[derive(Default)]
pub struct Holds {
    /// One for each item.
    pub reasons: Vec<Option<Hold>>,
    /// For each file that has come back with other content, the position of its entry in the history.
    pub returned: HashMap<usize, usize>,
}

impl Survey {
    /// Decides which files are held, once the moves are known. `holds` has those that are known
    /// from earlier. `is_folder` says whether a name is that of a folder on the disk.
    pub fn find_holds(
        &mut self,
        holds: &mut Holds,
        history: &Catalogue,
        is_folder: impl Fn(&[u8]) -> bool,
    ) {
        let mut edits = Vec::new();
        for file in 0..self.listing.len() {
            let reason = &mut holds.reasons[file];
            *reason = match (self.differing(file), self.origin(file)) {
                (None, _) if self.is_sound(file) => None,
                (None, _) => *reason,
                (Some(_), Some(_)) if self.is_sound(file) => *reason,
                (Some(_), Some(_)) => Some(Hold::Corrupt),
                (Some(found), None) => {
                    // A name that its file has left is free for a new one, even an empty one.
                    let stands = |it: &Hold| *it != Hold::Emptied || !self.has_left(file);
                    let own = self.entries(file).find_map(|entry| Hold::between(&entry, &found));
                    let (own, earlier) = (own.filter(stands), reason.filter(stands));
                    edits.extend(own.or(earlier).is_none().then_some(file as u32));
                    earlier.filter(|&it| it == Hold::Corrupt).or(own).or(earlier)
                }
            };
        }
        if !edits.is_empty() {
            let mut folders = self.folders_of_sound_files();
            self.drop_returns(history, &mut edits, &mut folders);
            self.follow_folders(&mut edits, holds, &folders);
            self.consult(history, &mut edits, holds, &folders);
            self.hold_renamed_returns(history, &mut edits, holds);
            // After a restore that has reset all times, a new time is no sign of an edit.
            for file in edits.into_iter().map(|file| file as usize) {
                let is_known = self.is_listed(file) || holds.returned.contains_key(&file);
                if is_known
                    && !self.has_left(file)
                    && folders.are_reset_around(&self.listing.names.get(file))
                {
                    holds.reasons[file] = Some(Hold::TimesReset);
                }
            }
        }
        self.hold_missing(holds, is_folder);
    }

    /// Whether a file has the content that it is listed with, under this name or another.
    fn is_sound(&self, file: usize) -> bool {
        match (self.differing(file), self.origin(file)) {
            (Some(found), Some(origin)) => self.entries(origin).all(|it| it.describes(&found)),
            _ => matches!(self.states[file], State::Trusted | State::Confirmed),
        }
    }

    fn has_new_time(&self, file: usize, entry: &Fingerprint) -> Option<bool> {
        Some(!self.listing.stamps[file].has_time_of(Stamp::of(entry)?))
    }

    fn folders_of_sound_files(&self) -> Folders {
        let (mut folders, names) = (Folders::default(), &self.listing.names);
        for file in (0..self.listing.len()).filter(|&file| self.is_sound(file)) {
            let origin = self.origin(file).unwrap_or(file);
            if let Some(is_new) = self.entries(origin).find_map(|it| self.has_new_time(file, &it)) {
                folders.add(&names.get(file), &names.get(origin), is_new);
            }
        }
        folders
    }

    /// Takes the files out of `edits` that have come back as the history has them: under their names,
    /// or as new files in another folder.
    fn drop_returns(&self, history: &Catalogue, edits: &mut Vec<u32>, folders: &mut Folders) {
        let key = |name: &[u8], content: &Fingerprint| {
            let last_part = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
            twox_hash::XxHash3_64::oneshot_with_seed(content.first_bytes(), last_part)
        };
        let formers = history.iter().enumerate().map(|(at, it)| (key(&it.name, &it.content), at));
        let mut formers: Vec<_> = formers.collect();
        formers.sort_unstable();
        edits.retain(|&file| {
            let (name, file) = (self.listing.names.get(file as usize), file as usize);
            let found = self.differing(file).unwrap_or_default();
            let wanted = key(&name, &found);
            let latest = formers[..formers.partition_point(|it| it.0 <= wanted)].last();
            let Some(&(_, at)) = latest.filter(|it| it.0 == wanted) else { return true };
            let (former, entry) = (history.names.get(at), history.contents.get(at));
            let is_back = entry.describes(&found)
                && (former == name || !self.is_listed(file) && found.len != Some(0));
            if is_back {
                folders.add(&name, &former, self.has_new_time(file, &entry) == Some(true));
            }
            !is_back
        });
    }

    /// Holds the new files among `edits` that have moved with their folders, and were damaged on the way.
    fn follow_folders(&mut self, edits: &mut Vec<u32>, holds: &mut Holds, folders: &Folders) {
        edits.retain(|&file| {
            let (name, file) = (self.listing.names.get(file as usize), file as usize);
            let former = folders.former_name(&name).filter(|_| !self.is_listed(file));
            let origin =
                former.and_then(|it| self.find(&it)).filter(|&it| self.states[it] == State::Gone);
            let (Some(origin), Some(found)) = (origin, self.differing(file)) else { return true };
            let own = self.entries(origin).find_map(|entry| Hold::between(&entry, &found));
            holds.reasons[file] =
                own.or(folders.are_reset_around(&name).then_some(Hold::TimesReset));
            if holds.reasons[file].is_some() {
                self.set_origin(file, Some(origin));
            }
            holds.reasons[file].is_none()
        });
    }

    /// Judges `edits` by the entries that their names have had. Those that are held leave it.
    fn consult(
        &self,
        history: &Catalogue,
        edits: &mut Vec<u32>,
        holds: &mut Holds,
        folders: &Folders,
    ) {
        let new_files = edits.iter().map(|&it| it as usize).filter(|&it| !self.is_listed(it));
        let by_former_name =
            |file| Some((folders.former_name(&self.listing.names.get(file))?, file));
        let moved: HashMap<_, _> =
            new_files.take_while(|_| history.len() > 0).filter_map(by_former_name).collect();
        for index in 0..history.len() {
            let name = history.names.get(index);
            let is_edit = |file: &usize| edits.binary_search(&(*file as u32)).is_ok();
            let Some(file) = self.find(&name).filter(is_edit).or(moved.get(&name).copied()) else {
                continue;
            };
            let (entry, found) =
                (history.contents.get(index), self.differing(file).unwrap_or_default());
            let reason = Hold::between(&entry, &found).filter(|&it| it != Hold::NoTime);
            let is_certain = |it| matches!(it, Some(Hold::Corrupt | Hold::SameTime));
            if !entry.describes(&found)
                && (is_certain(reason) || !self.is_listed(file) && !is_certain(holds.reasons[file]))
            {
                holds.reasons[file] = reason;
                holds.returned.extend((!self.is_listed(file)).then_some((file, index)));
            }
        }
        edits.retain(|&file| holds.reasons[file as usize].is_none());
    }

    /// Holds the new files that have the size and time of an entry in the history, but not its content.
    /// Unrelated files often share a time in whole seconds, so only one with a fraction counts.
    fn hold_renamed_returns(&self, history: &Catalogue, edits: &mut Vec<u32>, holds: &mut Holds) {
        let (mut formers, mut contents) = (HashMap::new(), HashSet::new());
        let new_files = edits.iter().map(|&it| it as usize).filter(|&it| !self.is_listed(it));
        let stamps = new_files.take_while(|_| history.len() > 0).map(|it| self.listing.stamps[it]);
        let stamps: HashSet<_> = stamps.filter(|it| it.modified % SECOND_NS != 0).collect();
        for index in (0..history.len()).take_while(|_| !stamps.is_empty()) {
            let entry = history.contents.get(index);
            if let Some(stamp) = Stamp::of(&entry).filter(|it| stamps.contains(it)) {
                formers.insert(stamp, index);
                contents.insert(entry.first_bytes());
            }
        }
        edits.retain(|&file| {
            let file = file as usize;
            let is_unknown = |found: Fingerprint| {
                !contents.contains(&found.first_bytes()) && !self.is_listed_content(&found)
            };
            let former = formers.get(&self.listing.stamps[file]).filter(|_| !self.is_listed(file));
            let Some(&index) = former.filter(|_| self.differing(file).is_some_and(is_unknown))
            else {
                return true;
            };
            holds.reasons[file] = Some(Hold::Corrupt);
            holds.returned.insert(file, index);
            false
        });
    }

    fn hold_missing(&self, holds: &mut Holds, is_folder: impl Fn(&[u8]) -> bool) {
        let is_skipped = |item: usize| matches!(self.states[item], State::Skipped(_));
        let is_missing = |&item: &usize| {
            self.states[item] == State::Gone || is_skipped(item) && self.is_listed(item)
        };
        let missing: Vec<_> = (0..self.states.len()).filter(is_missing).collect();
        let mut losses = HashMap::<_, u32>::new();
        for name in missing.iter().map(|&item| self.listing.names.get(item)) {
            folders_of(&name).for_each(|folder| *losses.entry(folder.to_vec()).or_default() += 1);
        }
        // A mount point may have a marker in it, or what a file manager has left.
        let counts = |file: usize| {
            let name = self.listing.names.get(file);
            let is_hidden =
                name.rsplit(|&byte| byte == b'/').next().is_some_and(|it| it.starts_with(b"."));
            !is_hidden && self.listing.stamps[file].len > 0
        };
        let has_files = |folder: &[u8]| self.items_below(folder)[0].clone().any(counts);
        let reason_in = |(folder, count): (Vec<u8>, u32)| match self.find(&folder) {
            Some(item) if is_skipped(item) => Some((folder, Hold::NoFile)),
            _ if count < 2 || has_files(&folder) || !is_folder(&folder) => None,
            _ => Some((folder, Hold::EmptyFolder)),
        };
        let reasons: HashMap<_, _> = losses.into_iter().filter_map(reason_in).collect();
        let is_unlisted = |&item: &usize| item >= self.listing.len() || !self.is_listed(item);
        let blind_spot = self.errors.keys().any(is_unlisted).then_some(Hold::BlindSpot);

        for item in missing {
            let name = self.listing.names.get(item);
            holds.reasons[item] = holds.reasons[item]
                .or(is_skipped(item).then_some(Hold::NoFile))
                .or(folders_of(&name).find_map(|folder| reasons.get(folder).copied()))
                .or(self.entries(item).all(|it| it.modified.is_none()).then_some(Hold::NoTime))
                .or(blind_spot);
        }
    }

    /// Why the folder may be another than the list's, or only a part of it.
    pub fn doubt_about_folder(&self) -> Option<String> {
        let missing = self.states.iter().filter(|&&state| state == State::Gone).count();
        if missing == 0 {
            return None;
        } else if missing > 1 && missing == self.listed_items().count() {
            return Some(format!("all of its {missing} files are gone"));
        }
        let prefix_of = |file: usize| {
            let listed_name = self.listing.names.get(self.origin(file)?);
            let prefix = listed_name.strip_suffix(&self.listing.names.get(file)[..])?;
            prefix.ends_with(b"/").then(|| prefix.to_vec())
        };
        let mut votes = HashMap::<_, u32>::new();
        (0..self.listing.len())
            .filter_map(prefix_of)
            .for_each(|it| *votes.entry(it).or_default() += 1);
        let (prefix, _) =
            votes.into_iter().max_by_key(|(prefix, count)| (*count, prefix.clone()))?;
        let is_listed_there = |file: usize| {
            let name = [&prefix[..], &self.listing.names.get(file)].concat();
            self.find(&name).is_some_and(|item| self.is_listed(item))
        };
        let sound = || (0..self.listing.len()).filter(|&file| self.is_sound(file));
        // A file that is still in its place shows that the folder is the right one.
        let is_part = sound().all(|file| is_listed_there(file) || self.origin(file).is_some())
            && 2 * sound().filter(|&file| is_listed_there(file)).count() > sound().count();
        let part = crate::display_name(&crate::platform::path_from_bytes(&prefix[..]));
        is_part.then(|| format!("the folder seems to be only its part {part}"))
    }
}
