//! Keeps a list of a folder up to date, and never loses a good digest.
//!
//! It reads the files that need it (`reads`), lets `judge` find the moves and the changes that are no
//! evident edits, and only then changes the list (`outcome`, `stored`).

mod amount;
mod outcome;
mod reads;
mod stored;

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use abreast::Algorithm;

use crate::catalogue::Catalogue;
use crate::error::{About, bad_argument, invalid};
use crate::judge::survey::{State, Survey};
use crate::judge::{Holds, Tally};
use crate::names::unescape;
use crate::platform::{nanoseconds, normalized, path_bytes, path_from_bytes};
use crate::resolve::listing::{Listing, Stamps, portable};
use crate::resolve::pairing::{Base, Loaded};
use crate::write::promise::Promise;
use crate::write::rewrite::{Rewrite, saving_meanwhile};
use crate::{
    Advice, Cause, Checksum, Error, Event, FileHasher, Fingerprint, Format, Layout, Summary,
};
pub use amount::Amount;
pub(super) use reads::wait_out_tick;
use reads::{Outlets, has_listed_stamp};
use stored::{Stored, Writer};

/// How to [refresh](FileHasher::refresh) a list. Start from the default and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RefreshOptions {
    /// The algorithms of a new list; if empty, the one in its name or else SHA-256. An existing list
    /// keeps its own, and must have these among them.
    pub checksums: Vec<Checksum>,
    /// Read every file, which finds those that are corrupt.
    pub full: bool,
    /// Also read up to this much of the files that were verified longest ago, and at least one.
    pub scrub: Option<Amount>,
    /// The files, or folders of them, to take as they are now. Each is named as in a report.
    pub accept: Vec<PathBuf>,
    /// Go on if the folder seems to be the wrong one, and accept all that would be
    /// [kept](crate::FileReport::is_kept). Corrupt and unreadable files keep their entries even so.
    pub force: bool,
    /// Drop the history that is at least this old.
    pub prune: Option<Duration>,
    /// Report, but save nothing.
    pub dry_run: bool,
}

/// What a run knows besides its survey.
struct Refresh<'a> {
    options: &'a RefreshOptions,
    start: Instant,
    /// The date that this run gives to all that it verifies, in nanoseconds since 1970.
    now: i64,
    /// The algorithms for files that no entry has any for.
    checksums: Vec<Checksum>,
    history: Catalogue,
    /// The first bytes of each digest in the history.
    former_contents: OnceLock<HashSet<u64>>,
    had_sightings: bool,
    /// When each file was last read; 0 if that is unknown.
    dates: Vec<i64>,
    /// What each file has in it that has changed since a sighting, under the same size and time.
    decayed: HashMap<usize, Fingerprint>,
    holds: Holds,
    /// For each item whether the user accepts it, or empty if that is so for none.
    accepted: Vec<bool>,
}

impl FileHasher {
    /// Brings `list` up to date with `folder`, and creates it if need be. The list is in JSON Lines,
    /// with each file's modification time and with names relative to the folder.
    ///
    /// Evident edits, moves, new files and deletions go into the list, and are reported as
    /// [accepted](crate::FileReport::is_accepted). The digests that they replace stay as history. Any
    /// other change is [kept](crate::FileReport::is_kept) out of it, and fails this and every later
    /// refresh. Damage is reported as soon as it is certain, and the rest in the order of the paths.
    ///
    /// # Errors
    /// Those of `report`; if the list cannot be read or replaced, is in another format, has anything
    /// besides its entries or names files outside the folder; if the folder seems to be the wrong one;
    /// or if there is nothing to verify or to list. No error loses an entry.
    pub fn refresh(
        &self,
        list: &Path,
        folder: &Path,
        options: &RefreshOptions,
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let start = Instant::now();
        let bases = folder.read_dir().and_then(|_| Base::all(folder)).about(folder)?;
        let file = (!options.dry_run).then(|| Rewrite::new(list, true)).transpose().about(list)?;
        let hasher =
            file.as_ref().map_or(self.clone().excluding_file(list), |it| it.hidden_from(self));
        hasher.watched(None, |hasher| {
            let load =
                || Stored::load(list).and_then(|it| check_has_entries(it, options)).about(list);
            let (listing, stored) = Listing::walk_during(hasher, folder, Stamps::Wanted, load)?;
            // A list that lies in its folder is gone too if the disk is not mounted.
            if listing.len() == 0
                && listing.closed_folders.is_empty()
                && !list.exists()
                && !options.force
            {
                let why = format!(
                    "it has no file, so no list is made; if its disk is mounted, use {}",
                    Advice::Force
                );
                return Err(Error::new(folder, invalid(why)));
            }
            let checksums = checksums_of(&stored, list, options).about(list)?;
            let Stored { entries, history, sightings } = stored;
            let mut survey = survey(hasher, entries, listing, &bases).about(list)?;
            let mut refresh = Refresh::new(&mut survey, options, start, checksums, history)?;
            refresh.had_sightings = sightings.len() > 0;
            refresh.recall(&mut survey, sightings);

            let (writer, mut tally) =
                (Mutex::new(file.map(Writer::new)), Tally::new(hasher, &mut report));
            let lock = || writer.lock().unwrap_or_else(PoisonError::into_inner);
            // If an error lasts, the save at the end reports it.
            let save = || _ = lock().as_mut().map(Writer::save);
            let outlets = &mut Outlets { hasher, list: &writer, tally: &mut tally };
            saving_meanwhile(save, || refresh.read_all(&mut survey, outlets))
                .inspect_err(|_| save())
                .about(list)?;

            survey.find_moves();
            if let Some(why) = survey.doubt_about_folder().filter(|_| !options.force) {
                let advice = format!(
                    "if the folder is the right one and its disk is mounted, use {}",
                    Advice::Force
                );
                return Err(Error::new(
                    list,
                    invalid(format!("{why}, so it is left as it is; {advice}")),
                ));
            }
            let listing = survey.listing.clone();
            let is_folder = |name: &[u8]| listing.path_of(name.into()).is_dir();
            survey.find_holds(&mut refresh.holds, &refresh.history, is_folder);
            lock().as_mut().map_or(Ok(()), |writer| refresh.save(&survey, writer)).about(list)?;
            refresh.report(&mut survey, &mut tally)?;
            tally.finish_with(list, survey.notes)
        })
    }
}

fn check_has_entries(stored: Stored, options: &RefreshOptions) -> io::Result<Stored> {
    if stored.entries.len() == 0 && (options.full || options.scrub.is_some()) {
        return Err(invalid(format!(
            "it is missing or has no entry, so there is nothing to verify against; a plain {} makes it",
            Advice::Refresh
        )));
    }
    Ok(stored)
}

/// The algorithms to read new files with: the list's own, or for a new list those that are asked for.
fn checksums_of(
    stored: &Stored,
    list: &Path,
    options: &RefreshOptions,
) -> io::Result<Vec<Checksum>> {
    let parts = [&stored.entries, &stored.history, &stored.sightings];
    let Some(part) = parts.into_iter().find(|part| part.len() > 0) else {
        let promise = Promise::of(list)?;
        let mut choices = [options.checksums.clone(), promise.format().checksums].into_iter();
        let chosen = choices.find(|it| !it.is_empty()).unwrap_or(vec![Algorithm::Sha256.into()]);
        return promise
            .check(&Format { layout: Layout::Json, ..Format::new(&chosen) })
            .map(|()| chosen);
    };
    let own: Vec<_> = part.contents.kinds.iter().map(|kind| kind.algorithm).collect();
    match options.checksums.iter().find(|it| !own.contains(it)) {
        Some(other) => {
            Err(invalid(format!("it has no {other} digests; for those, start a new list")))
        }
        None => Ok(own),
    }
}

fn survey(
    hasher: &FileHasher,
    entries: Catalogue,
    listing: Listing,
    bases: &[Base],
) -> io::Result<Survey> {
    // If a refresh has written the list, only the last base applies: the folder itself.
    let bases = if entries.contents.has_times { &bases[bases.len() - 1..] } else { bases };
    let pairing =
        Loaded { hasher: &FileHasher::new(), list: None, entries }.pair(&listing, bases)?;
    if pairing.notes.iter().any(|it| matches!(it, Cause::Ambiguous | Cause::Outside(_))) {
        return Err(invalid(
            "it may name files outside the folder, so it is left as it is; give the folder that the list was made of",
        ));
    }
    let folder = listing.folder.clone();
    Ok(Survey::new(listing, pairing, |name| hasher.leaves_out(&folder, name)))
}

impl<'a> Refresh<'a> {
    /// Also trusts each file of `survey` that has its listed size and time.
    fn new(
        survey: &mut Survey,
        options: &'a RefreshOptions,
        start: Instant,
        checksums: Vec<Checksum>,
        history: Catalogue,
    ) -> Result<Self, Error> {
        // The list keeps dates to the millisecond.
        let now = (nanoseconds(SystemTime::now()) / 1_000_000).max(1) * 1_000_000;
        let (mut dates, mut holds) = (vec![0; survey.listing.len()], Holds::default());
        #[expect(clippy::needless_range_loop, reason = "there are more items than dates")]
        for item in 0..survey.states.len() {
            let upkeep = survey.expected(item, None).unwrap_or_default().upkeep;
            holds.reasons.push(upkeep.damage());
            if survey.states[item] == State::Unread
                && upkeep.hold == upkeep.damage()
                && has_listed_stamp(survey, item)
            {
                // A date that a wrong clock has left must not keep a file from being scrubbed.
                dates[item] = if upkeep.date < now { upkeep.date } else { 0 };
                survey.states[item] = State::Trusted;
            }
        }
        let accepted = find_accepted(survey, &options.accept)?;
        let (decayed, former_contents, had_sightings) = Default::default();
        Ok(Self {
            options,
            start,
            now,
            checksums,
            history,
            former_contents,
            had_sightings,
            dates,
            decayed,
            holds,
            accepted,
        })
    }

    fn is_accepted(&self, item: usize) -> bool {
        self.accepted.get(item) == Some(&true)
    }
}

/// Which items are at or below one of `paths`. A file that is named itself is no longer trusted.
fn find_accepted(survey: &mut Survey, paths: &[PathBuf]) -> Result<Vec<bool>, Error> {
    let mut accepted = vec![false; if paths.is_empty() { 0 } else { survey.states.len() }];
    let folder = normalized(&survey.listing.folder);
    for path in paths {
        // A report puts a backslash before a path that has escapes.
        let unescaped =
            path_bytes(path).strip_prefix(b"\\").and_then(unescape).map(path_from_bytes);
        let items_of = |path: &Path| {
            let name =
                portable(path_bytes(normalized(path).strip_prefix(&folder).ok()?)).into_owned();
            let (own, below) = (survey.find(&name), survey.items_below(&name));
            (own.is_some() || below.iter().any(|range| !range.is_empty())).then_some((own, below))
        };
        let Some((own, below)) = items_of(path).or_else(|| items_of(&unescaped?)) else {
            let why =
                "neither the folder nor the list has it; give its path as the report prints it";
            return Err(Error::new(path, bad_argument(why)));
        };
        below.into_iter().flatten().chain(own).for_each(|item| accepted[item] = true);
        if let Some(file) = own.filter(|&file| survey.states[file] == State::Trusted) {
            survey.states[file] = State::Unread;
        }
    }
    Ok(accepted)
}
