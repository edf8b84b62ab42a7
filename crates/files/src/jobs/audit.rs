//! How a folder differs from a list.
//!
//! The folder's names are listed while the list is read, and the two are paired as text. Then all
//! the files are read, and those that differ are explained as moved or corrupt. Comparisons,
//! refreshes and bags take the same steps.

use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::catalogue::Catalogue;
use crate::error::{About, invalid};
use crate::judge::Tally;
use crate::judge::survey::{State, Survey};
use crate::parse::{Entry, Record, Traits};
use crate::read::verify::{Verifier, Verify};
use crate::resolve::hints;
use crate::resolve::list::{FirstFault, closing_notes, open};
use crate::resolve::listing::{Listing, Stamps};
use crate::resolve::pairing::{Base, Loaded};
use crate::resolve::place::Disk;
use crate::{Cause, CheckOptions, Error, Event, FileHasher, Note, Summary};

impl FileHasher {
    /// Compares the files below `folder` with `list`, which may be in any format that
    /// [`check`](Self::check) reads. It reports damage as soon as that is certain, and the rest in
    /// the order of the paths.
    ///
    /// The list's names may be relative to the folder or to the working folder: the reading under
    /// which more of them exist is taken, unless it is [ambiguous](Cause::Ambiguous). The whole list
    /// is held in memory.
    ///
    /// # Errors
    /// Those of `report`; if the list cannot be read or has no entry in the folder; or if the folder
    /// is none.
    pub fn audit(
        &self,
        list: &Path,
        folder: &Path,
        options: &CheckOptions,
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let bases = folder.read_dir().and_then(|_| Base::all(folder)).about(folder)?;
        self.clone().excluding_file(list).watched(None, |hasher| {
            let mut tally = Tally::new(hasher, &mut report);
            let load =
                || load(hasher, list, options, |note| tally.note(note), None::<fn(_)>).about(list);
            let (listing, (loaded, traits)) =
                Listing::walk_during(hasher, folder, Stamps::Unwanted, load)?;
            let first_name = loaded.entries.names.get(0);
            let mut pairing = loaded.pair(&listing, &bases)?;
            pairing.notes.extend(closing_notes(&traits, Disk::at(&pairing.base)));
            let hint = || hints::about_missing(&first_name, list, Disk::at(folder), false);
            let hint = pairing.pairs.is_empty().then(hint).flatten();

            let mut survey = Survey::new(listing, pairing, |name| hasher.leaves_out(folder, name));
            for item in (0..survey.listing.len()).filter(|_| !traits.ignored.is_empty()) {
                if !survey.is_listed(item)
                    && traits.ignored.contains(&survey.listing.names.get(item))
                {
                    survey.states[item] = State::LeftOut;
                }
            }
            if survey.listed_items().next().is_none() {
                let hint = hint.map_or(String::new(), |hint| format!("; {hint}"));
                let why = format!("none of the listed files is in the folder{hint}");
                return Err(Error::new(list, invalid(why)));
            }
            survey.notes.extend(hint.map(Cause::Hint));

            let mut verifier = Verifier::new(hasher);
            verifier.part_len = options.part_len;
            let files = survey.unread();
            read_files(
                &mut survey,
                files,
                verifier,
                |survey, Verify { number, expected, found, .. }| {
                    survey.record(number as usize, found);
                    let Some(mut report) = survey.certain_damage(number as usize) else {
                        return Ok(());
                    };
                    // Only the ticket knows yet which algorithm a guess has turned out to be.
                    if survey.listed.kinds.iter().any(|kind| kind.is_guess) {
                        report.expected = expected;
                    }
                    survey.report_now(number as usize, report, &mut tally)
                },
            )?;
            survey.find_moves();
            survey.report_all(&mut tally, |_, _| {})?;
            tally.finish_with(list, survey.notes)
        })
    }
}

/// Reads a whole list, which must have an entry or a line for `keep_aside`. `note` hears of each
/// line that is neither.
pub(super) fn load<'a>(
    hasher: &'a FileHasher,
    path: &'a Path,
    options: &'a CheckOptions,
    mut note: impl FnMut(Note) -> io::Result<()>,
    mut keep_aside: Option<impl FnMut(Entry)>,
) -> io::Result<(Loaded<'a>, Traits)> {
    let mut parser = open(hasher, path, options)?;
    let (mut entries, mut first_fault) = (Catalogue::default(), FirstFault::default());
    let mut has_aside = false;
    for record in &mut parser {
        match record? {
            Record::Entry(entry) => entries.push(&entry),
            Record::Fault(line, fault) => {
                first_fault.add(line, &fault);
                note(options.note(path, line, Cause::Line(fault)))?;
            }
            Record::Aside(entry) => {
                has_aside |= keep_aside.as_mut().map(|keep| keep(entry)).is_some()
            }
            Record::Stall => {}
        }
    }
    if entries.len() == 0 && !has_aside {
        return Err(first_fault.no_entries());
    }
    Ok((Loaded { hasher, list: Some((path, options)), entries }, std::mem::take(parser.traits())))
}

/// Reads these `files` of `survey`, and hands each ticket to `take` in turn.
pub(super) fn read_files(
    survey: &mut Survey,
    files: Vec<u32>,
    mut verifier: Verifier<'_>,
    mut take: impl FnMut(&mut Survey, Verify<'_>) -> io::Result<()> + Send,
) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    // A file that is not listed is read as the listed ones are, since it may be one that has moved.
    let unlisted = &mut verifier.unlisted;
    for kind in survey.listed.kinds.iter().filter(|kind| !kind.has_parts) {
        if !unlisted.algorithms.contains(&(kind.algorithm, kind.is_guess)) {
            unlisted.algorithms.push((kind.algorithm, kind.is_guess));
        }
    }
    unlisted.wants_time = survey.listed.has_times;
    for item in (0..survey.states.len()).filter(|&item| survey.states[item] == State::Gone) {
        survey.entries(item).for_each(|content| unlisted.add_lost(&content));
    }

    let verifier = Arc::new(verifier);
    let (shared, listing, expected) = (&verifier, survey.listing.clone(), survey.expectations());
    let tickets = files.into_iter().map(|file| file as usize).map(move |file| {
        Verify::new(shared, file as u64, listing.path(file), expected(file))
            .of_walk(listing.inodes[file])
    });
    verifier.run(tickets, |ticket| take(survey, ticket))?;
    let kinds = Arc::get_mut(&mut survey.listed).into_iter().flat_map(|listed| &mut listed.kinds);
    for kind in kinds.filter(|kind| kind.is_guess) {
        kind.algorithm = verifier.proved(kind.algorithm).unwrap_or(kind.algorithm);
    }
    Ok(())
}
