//! Which files a refresh reads, and what it makes of each read and of each earlier sighting.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::stored::Writer;
use super::{Amount, Refresh};
use crate::catalogue::Catalogue;
use crate::content::Upkeep;
use crate::jobs::audit::read_files;
use crate::judge::survey::{State, Survey};
use crate::judge::{Hold, SECOND_NS, Stamp, Tally};
use crate::parse::Form;
use crate::read::verify::{Verifier, Verify};
use crate::{FileHasher, Fingerprint, Status};

/// How long a file system's clock can stand still. FAT counts in steps of two seconds. Where times
/// have fractions of a second, the step is the kernel's tick, which is 16 ms at most.
const COARSE_TICK: Duration = Duration::from_millis(2050);
const FINE_TICK: Duration = Duration::from_millis(40);
/// How far the clock of a file server or a camera's card may be behind ours.
const CLOCK_SKEW_NS: i64 = 26 * 3600 * SECOND_NS;
/// Opening a file takes about as long as reading this many bytes.
const FILE_COST: u64 = 32 << 10;
/// A scrub of a given time first reads this much, to see how fast the storage is.
const FIRST_ROUND: u64 = 16 << 20;

/// Waits until any further write to the files with these stamps would give them another time.
///
/// A file that is written twice within one tick of its file system's clock has the same time after
/// both. If it were read in between, the second write would be missed, and later look like decay.
/// The stamps have been taken already, so one tick from `now` their ticks are over on any clock.
pub fn wait_out_tick(stamps: impl Iterator<Item = Stamp>, now: i64) {
    let recent = stamps.filter(|stamp| stamp.modified > now.saturating_sub(CLOCK_SKEW_NS));
    let ticks = recent.map(|it| if it.modified % SECOND_NS == 0 { COARSE_TICK } else { FINE_TICK });
    thread::sleep(ticks.max().unwrap_or_default());
}

pub fn has_listed_stamp(survey: &Survey, file: usize) -> bool {
    let mut stamps = survey.entries(file).map(|entry| Stamp::of(&entry)).peekable();
    stamps.peek().is_some() && stamps.all(|stamp| stamp == Some(survey.listing.stamps[file]))
}

/// Where a run's reads go, besides its survey.
pub struct Outlets<'a, 'b> {
    pub hasher: &'a FileHasher,
    /// `None` in a dry run.
    pub list: &'a Mutex<Option<Writer>>,
    pub tally: &'a mut Tally<'b>,
}

impl Refresh<'_> {
    /// Takes in what a file has shown on `date`.
    fn observe(&mut self, survey: &mut Survey, file: usize, found: Fingerprint, date: i64) {
        let earlier = match survey.states[file] {
            State::Confirmed => survey.expected(file, None),
            _ => survey.differing(file),
        };
        // A run that was killed would have listed what it saw, and so this one would find decay.
        let has_decayed = earlier.is_some_and(|it| !it.describes(&found))
            && Stamp::of(&found) == Some(survey.listing.stamps[file])
            && !survey.is_listed_content(&found)
            && !self.has_history_of(&found)
            && !has_listed_stamp(survey, file)
            && !self.is_accepted(file);
        self.dates[file] = date;
        if has_decayed {
            self.decayed.insert(file, found);
        } else {
            self.decayed.remove(&file);
            survey.record(file, Ok(found));
        }
    }

    fn has_history_of(&self, found: &Fingerprint) -> bool {
        let contents = &self.history.contents;
        let all = || (0..contents.len()).map(|at| contents.get(at).first_bytes()).collect();
        self.former_contents.get_or_init(all).contains(&found.first_bytes())
    }

    /// Takes in the sightings of runs that were killed.
    pub(super) fn recall(&mut self, survey: &mut Survey, sightings: Catalogue) {
        for sighting in sightings.iter() {
            let (item, seen) = (survey.find(&sighting.name), &sighting.content);
            let entry = item.and_then(|item| survey.expected(item, Some(seen)));
            let hold =
                entry.filter(|it| !it.describes(seen)).and_then(|it| Hold::between(&it, seen));
            let is_listed_content = survey.is_listed_content(seen);
            // Damage is remembered, whatever has become of the file since.
            if let (Some(item), Some(Hold::Corrupt | Hold::SameTime | Hold::Emptied), false) =
                (item, hold, is_listed_content)
            {
                self.holds.reasons[item] = hold;
            }
            let is_current = |&file: &usize| {
                survey.listing.stamps.get(file).is_some_and(|&it| Some(it) == Stamp::of(seen))
                    && !matches!(survey.states[file], State::Failed | State::Skipped(_))
            };
            if let Some(file) = item.filter(is_current) {
                let date = seen.upkeep.date.min(self.now - 1);
                self.observe(
                    survey,
                    file,
                    Fingerprint { upkeep: Upkeep::default(), ..sighting.content },
                    date,
                );
            } else if hold.is_none() && !is_listed_content {
                // The run would have listed this content, and the file has changed again since.
                self.history.push(&sighting);
            }
        }
        self.former_contents.take();
    }

    /// Reads all that needs it, and then what the options ask for.
    pub(super) fn read_all(
        &mut self,
        survey: &mut Survey,
        to: &mut Outlets<'_, '_>,
    ) -> io::Result<()> {
        let gone = (0..survey.states.len()).filter(|&it| survey.states[it] == State::Gone);
        let formers = (0..self.history.len()).map(|at| self.history.contents.get(at));
        let lost = gone.flat_map(|item| survey.entries(item)).chain(formers);
        let lost_lens: HashSet<_> =
            lost.take_while(|_| self.had_sightings).map(|it| it.len).collect();
        let may_be_damaged =
            |seen: Fingerprint| lost_lens.contains(&seen.len) && !survey.is_listed_content(&seen);
        let is_due = |&file: &usize| match survey.states[file] {
            State::Failed | State::Skipped(_) | State::LeftOut => false,
            State::Unread => true,
            _ if self.options.full || self.decayed.contains_key(&file) => true,
            // The file may have been restored since, time and all.
            State::Differs(_) => {
                survey.is_listed(file) || survey.differing(file).is_some_and(may_be_damaged)
            }
            _ => self.holds.reasons[file].is_some(),
        };
        let mut due: Vec<_> =
            (0..survey.listing.len()).filter(is_due).map(|it| it as u32).collect();
        let restamped =
            due.iter().map(|&it| it as usize).filter(|&it| !has_listed_stamp(survey, it));
        wait_out_tick(restamped.map(|file| survey.listing.stamps[file]), self.now);
        // A full read that is started again goes on with the files that it had not reached.
        if self.options.full {
            due.sort_by_key(|&file| self.dates[file as usize]);
        }
        self.read(survey, due, to)?;
        if let Some(amount) = self.options.scrub {
            self.scrub(survey, amount, to)?;
        }
        let lookalikes = lookalikes(survey);
        self.read(survey, lookalikes, to)
    }

    fn read(
        &mut self,
        survey: &mut Survey,
        files: Vec<u32>,
        to: &mut Outlets<'_, '_>,
    ) -> io::Result<()> {
        let verifier = Verifier::with_algorithms(to.hasher, self.checksums.iter().copied());
        read_files(survey, files, verifier, |survey, Verify { number, found, .. }| {
            let file = number as usize;
            match found {
                Ok(mut found) => {
                    let stamp = survey.listing.stamps[file];
                    found.modified.get_or_insert(stamp.modified);
                    if let Some(list) = &mut *to.list.lock().unwrap_or_else(PoisonError::into_inner)
                    {
                        let seen = Fingerprint { upkeep: Upkeep::on(self.now), ..found.clone() };
                        list.add(Form::Seen, survey.listing.names.get(file), &seen)?;
                    }
                    self.observe(survey, file, found, self.now);
                }
                failure => survey.record(file, failure),
            }
            match survey.certain_damage(file).filter(|_| !self.is_accepted(file)) {
                Some(report) if report.status != Status::Changed => {
                    survey.report_now(file, report, to.tally)
                }
                _ => Ok(()),
            }
        })
    }

    /// Reads the files that were verified longest ago, and at least one.
    ///
    /// It goes in rounds. A file that cannot be read is not counted, since it would otherwise use up
    /// every later scrub too. And only a round that has ended tells how much fits in a given time.
    fn scrub(
        &mut self,
        survey: &mut Survey,
        amount: Amount,
        to: &mut Outlets<'_, '_>,
    ) -> io::Result<()> {
        let listing = survey.listing.clone();
        let is_trusted = |&file: &usize| self.is_trusted(survey, file);
        let mut queue: Vec<_> = (0..listing.len()).filter(is_trusted).map(|it| it as u32).collect();
        queue.sort_by_key(|&file| self.dates[file as usize]);
        let overhead = if matches!(amount, Amount::Time(_)) { FILE_COST } else { 0 };
        let cost = |file: &u32| listing.stamps[*file as usize].len.saturating_add(overhead);
        let total = listing.stamps.iter().map(|stamp| stamp.len as f64).sum::<f64>();

        // What the next round may cost, and what its first file may.
        let (mut room, mut first_room) = match amount {
            Amount::Percent(share) => ((total * share / 100.0).ceil() as u64, u64::MAX),
            Amount::Bytes(len) => (len, u64::MAX),
            Amount::Time(_) => (FIRST_ROUND, u64::MAX),
        };
        let mut rest = &queue[..];
        while rest.first().is_some_and(|file| cost(file) <= first_room) {
            let sums = rest.iter().scan(0_u64, |sum, file| {
                *sum = sum.saturating_add(cost(file));
                Some(*sum)
            });
            let (round, start);
            (round, rest) = rest.split_at(sums.take_while(|&sum| sum <= room).count().max(1));
            start = Instant::now();
            self.read(survey, round.to_vec(), to)?;
            let mut read =
                round.iter().filter(|&&it| survey.states[it as usize] != State::Failed).peekable();
            let (has_read, spent) =
                (read.peek().is_some(), read.map(cost).fold(0, u64::saturating_add));
            match amount {
                _ if !has_read => {}
                Amount::Time(limit) => {
                    let time_left = limit.saturating_sub(self.start.elapsed());
                    first_room =
                        (spent as f64 * time_left.div_duration_f64(start.elapsed())) as u64;
                    // The first files may have been cached, and later ones may be slower.
                    room = (first_room / 2).min(spent.saturating_mul(8));
                }
                _ => (room, first_room) = (room.saturating_sub(spent), room.saturating_sub(spent)),
            }
        }
        Ok(())
    }

    /// Whether this run has taken a file's content on trust so far.
    pub(super) fn is_trusted(&self, survey: &Survey, file: usize) -> bool {
        let is_known =
            matches!(survey.states[file], State::Trusted | State::Confirmed | State::Differs(_));
        is_known && self.dates[file] != self.now
    }
}

/// The trusted files that have lost that trust. Among files of one size and time, such as the frames
/// of a film, a renaming shows only in that one of them has turned up with another's content.
fn lookalikes(survey: &Survey) -> Vec<u32> {
    let files = || 0..survey.listing.len();
    let trusted = || files().filter(|&file| survey.states[file] == State::Trusted);
    if trusted().next().is_none() {
        return Vec::new();
    }
    let found = files().filter_map(|file| survey.differing(file));
    let key = |content: Fingerprint| Some((Stamp::of(&content)?, content.first_bytes()));
    let strays: HashSet<_> =
        found.filter(|it| survey.is_listed_content(it)).filter_map(key).collect();
    let entries =
        trusted().take_while(|_| !strays.is_empty()).flat_map(|file| survey.entries(file));
    let stamps: HashSet<_> =
        entries.filter_map(key).filter(|it| strays.contains(it)).map(|it| it.0).collect();
    trusted()
        .filter(|&file| stamps.contains(&survey.listing.stamps[file]))
        .map(|it| it as u32)
        .collect()
}
