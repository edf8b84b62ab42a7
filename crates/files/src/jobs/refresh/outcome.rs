//! What a refresh writes into its list, and reports, once it has decided what is held.

use std::io;
use std::time::Duration;

use super::Refresh;
use super::stored::Writer;
use crate::content::Upkeep;
use crate::judge::survey::{State, Survey};
use crate::judge::{Hold, Stamp, Tally};
use crate::parse::Form;
use crate::{Advice, Cause, Coverage, FileReport, Fingerprint, Status};

/// The entries that a name has from now on, and those that it hands to the history.
#[derive(Default)]
struct Fate {
    current: Vec<Fingerprint>,
    retired: Vec<Fingerprint>,
}

impl Refresh<'_> {
    /// Why `item` is held, unless the user has overruled that.
    fn hold(&self, item: usize) -> Option<Hold> {
        let is_forced = |hold| self.options.force && hold != Hold::Corrupt;
        self.holds.reasons[item].filter(|&hold| !is_forced(hold) && !self.is_accepted(item))
    }

    /// Whether `item` lies behind something unreadable, and the user has given it up.
    fn is_given_up(&self, survey: &Survey, item: usize) -> bool {
        item >= survey.listing.len() && self.is_accepted(item)
    }

    fn fate(&self, survey: &Survey, item: usize) -> Fate {
        let (own, hold) = (|| survey.entries(item).collect::<Vec<_>>(), self.hold(item));
        let stamp = survey.listing.stamps.get(item).copied();
        let verified = |content: Fingerprint| Fingerprint {
            len: content.len.or(stamp.map(|it| it.len)),
            modified: stamp.map(|it| it.modified),
            upkeep: Upkeep {
                date: self.dates[item],
                hold: self.decayed.contains_key(&item).then_some(Hold::Corrupt),
            },
            ..content
        };
        let held = |entries: Vec<Fingerprint>| {
            let mark = |mut entry: Fingerprint| {
                let is_unreadable = survey.states[item] == State::Failed && stamp.is_some();
                entry.upkeep.hold = hold
                    .filter(|it| it.position().is_some())
                    .or(entry.upkeep.damage())
                    .or(is_unreadable.then_some(Hold::Unreadable));
                // With the file's present time, the entry can still follow it if it moves.
                if let Some(Stamp { modified, .. }) =
                    stamp.filter(|_| survey.differing(item).is_some())
                {
                    entry.modified = entry
                        .modified
                        .map(|old| if hold == Some(Hold::Corrupt) { modified } else { old });
                }
                entry
            };
            entries.into_iter().map(mark).collect()
        };
        let (current, retired) = match (survey.states[item], survey.differing(item)) {
            (State::Trusted | State::Confirmed, _) => {
                (own().into_iter().map(verified).collect(), Vec::new())
            }
            (State::MovedAway, _) => return Fate::default(),
            (State::Gone | State::Skipped(_), _) if hold.is_none() => (Vec::new(), own()),
            (State::Failed, _) if self.is_given_up(survey, item) => (Vec::new(), own()),
            (_, None) => (held(own()), Vec::new()),
            (_, Some(found)) => {
                let arrived =
                    survey.origin(item).map(|origin| survey.entries(origin).collect::<Vec<_>>());
                let returned =
                    self.holds.returned.get(&item).map(|&at| vec![self.history.contents.get(at)]);
                let replaced = if survey.has_left(item) { Vec::new() } else { own() };
                match (hold, arrived) {
                    (Some(_), Some(arrived)) if arrived.iter().any(|it| !it.describes(&found)) => {
                        (held(arrived), replaced)
                    }
                    (Some(_), arrived) => {
                        (held(returned.unwrap_or_else(own)), arrived.unwrap_or_default())
                    }
                    (None, arrived) => {
                        let lost = arrived.into_iter().flatten().filter(|it| !it.describes(&found));
                        let retired = replaced.into_iter().chain(lost).collect();
                        (vec![verified(found)], retired)
                    }
                }
            }
        };
        Fate { current, retired }
    }

    fn is_pruned(&self, former: &Fingerprint) -> bool {
        let age = Duration::from_nanos(self.now.saturating_sub(former.upkeep.date).max(0) as u64);
        self.options.prune.is_some_and(|limit| age >= limit)
    }

    /// Saves the list unless it is up to date.
    pub(super) fn save(&self, survey: &Survey, list: &mut Writer) -> io::Result<()> {
        let is_outdated = |item| {
            survey.states[item] != State::Trusted
                && !survey.entries(item).eq(self.fate(survey, item).current)
        };
        let prunes = self.options.prune.is_some()
            && self.history.iter().any(|it| self.is_pruned(&it.content));
        let has_read = self.dates.contains(&self.now);
        let is_new = list.file.saved_len().is_none();
        if !(is_new
            || has_read
            || prunes
            || self.had_sightings
            || !survey.notes.is_empty()
            || survey.items().any(is_outdated))
        {
            return Ok(());
        }
        list.start_anew()?;
        let mut retiring = Vec::new();
        for item in survey.items() {
            let Fate { current, retired } = self.fate(survey, item);
            retiring.extend((!retired.is_empty()).then_some(item as u32));
            current
                .iter()
                .try_for_each(|it| list.add(Form::Exact, survey.listing.names.get(item), it))?;
        }
        for former in self.history.iter().filter(|it| !self.is_pruned(&it.content)) {
            list.add(Form::Former, former.name, &former.content)?;
        }
        for item in retiring.into_iter().map(|item| item as usize) {
            for entry in self.fate(survey, item).retired {
                let former = Fingerprint { upkeep: Upkeep::on(self.now), ..entry };
                list.add(Form::Former, survey.listing.names.get(item), &former)?;
            }
        }
        list.save()
    }

    /// Adds to a report what the refresh has made of its file.
    fn amend(&self, survey: &Survey, item: usize, report: &mut FileReport) {
        let hold = self.hold(item);
        if let (Some(_), Some(&at)) = (hold, self.holds.returned.get(&item)) {
            (report.expected, report.status) =
                (Some(self.history.contents.get(at)), Status::Changed);
        }
        if let Some(found) = self.decayed.get(&item) {
            (report.expected, report.status) =
                (report.found.replace(found.clone()), Status::Corrupt);
        } else if hold == Some(Hold::Corrupt) && report.found.is_some() {
            report.status = Status::Corrupt;
        }
        match report.status {
            Status::Unreadable => report.is_accepted = self.is_given_up(survey, item),
            Status::Corrupt => report.is_accepted = self.is_accepted(item),
            _ => {
                (report.is_kept, report.is_accepted) = (hold.is_some(), hold.is_none());
                let reason = |hold: Hold| {
                    if hold == Hold::Corrupt { "it was corrupt".into() } else { hold.to_string() }
                };
                report.remark = hold.map(reason);
            }
        }
    }

    pub(super) fn report(&self, survey: &mut Survey, tally: &mut Tally<'_>) -> io::Result<()> {
        // A file that has decayed since a sighting is sound to the survey, which would only count it.
        for &file in self.decayed.keys() {
            let Some(mut report) = survey.report(file) else { continue };
            self.amend(survey, file, &mut report);
            survey.report_now(file, report, tally)?;
        }
        survey.report_all(tally, |item, report| self.amend(survey, item, report))?;

        let is_held = |&item: &usize| {
            self.hold(item).is_some()
                && !matches!(survey.states[item], State::MovedAway | State::LeftOut)
        };
        let entries = match (0..survey.states.len()).filter(is_held).count() + self.decayed.len() {
            0 => None,
            1 => Some("1 entry is".to_owned()),
            count => Some(format!("{count} entries are")),
        };
        let advice = format!(
            "kept, since the change may be damage; restore each file, or give its path to {}",
            Advice::Accept
        );
        survey.notes.extend(entries.map(|entries| Cause::Hint(format!("{entries} {advice}"))));
        if self.options.prune.is_some() {
            let count = self.history.iter().filter(|it| self.is_pruned(&it.content)).count();
            let outcome = if self.options.dry_run { "would be pruned" } else { "pruned" };
            let hint =
                format!("{count} of {} digests in the history {outcome}", self.history.len());
            survey.notes.extend((count > 0).then_some(Cause::Hint(hint)));
        }
        tally.summary.coverage = Some(self.coverage(survey));
        Ok(())
    }

    fn coverage(&self, survey: &Survey) -> Coverage {
        let (mut coverage, mut oldest) = (Coverage::default(), self.now);
        for (file, stamp) in survey.listing.stamps.iter().enumerate() {
            let is_read = self.dates[file] == self.now;
            let share = if is_read { &mut coverage.read } else { &mut coverage.trusted };
            if is_read || self.is_trusted(survey, file) {
                (share.files, share.bytes) =
                    (share.files + 1, share.bytes.saturating_add(stamp.len));
            }
            if survey.states[file] == State::Trusted {
                oldest = oldest.min(self.dates[file]);
            }
        }
        let others = (0..survey.states.len())
            .filter(|&it| !matches!(survey.states[it], State::Trusted | State::LeftOut));
        let is_just_verified =
            |item: usize| self.dates.get(item) == Some(&self.now) && self.hold(item).is_none();
        let entries =
            others.filter(|&it| !is_just_verified(it)).flat_map(|it| self.fate(survey, it).current);
        let oldest = entries.map(|entry| entry.upkeep.date).fold(oldest, i64::min);
        let age = (oldest > 0).then(|| ((self.now - oldest) / crate::judge::SECOND_NS) as u64);
        Coverage { oldest_verification_seconds: age, ..coverage }
    }
}
