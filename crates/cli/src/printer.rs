//! Prints what a job that verifies reports, as text or as JSON Lines.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abreast_files::{
    Cause, Coverage, Error, Event, Fault, FileHasher, FileReport, Fingerprint, Note, Share, Status,
    Summary, display_error, display_name, write_json,
};
use indicatif::{DecimalBytes, HumanDuration};

use crate::args::Printing;
use crate::console::{Console, count};
use crate::terminal::Tone;

/// Without `--warn`, only this many notes of a kind are printed, and the others counted.
const NOTES_SHOWN: u64 = 5;

/// How a job's results read as text.
#[derive(Clone, Copy, PartialEq)]
pub enum Style<'a> {
    // These have a line for every file, in the words of GNU's tools.
    Check,
    Torrent,
    // These have a line for each file that is not as listed, and a closing one.
    Audit,
    Comparison,
    Refresh,
    Bag(&'a Path),
}

pub struct Printer<'a> {
    style: Style<'a>,
    flags: Printing,
    console: &'a mut Console,
    /// The numbers of notes about prose, damaged lines, changed names and parts that are absent.
    notes: [u64; 4],
    /// The list that the latest failing note was about, and how many such lists there were.
    failed_lists: (Option<PathBuf>, u64),
}

type Report<'a> = &'a mut (dyn FnMut(Vec<Event>) -> io::Result<()> + Send);

impl<'a> Printer<'a> {
    pub fn new(style: Style<'a>, flags: Printing, console: &'a mut Console) -> Self {
        Self { style, flags, console, notes: [0; 4], failed_lists: (None, 0) }
    }

    fn lists_every_file(&self) -> bool {
        matches!(self.style, Style::Check | Style::Torrent)
    }

    /// Runs `job`, prints all that it reports, and returns whether it has passed.
    pub fn run(
        mut self,
        mut hasher: FileHasher,
        job: impl FnOnce(&FileHasher, Report<'_>) -> Result<Summary, Error>,
    ) -> Result<bool, Error> {
        let Printing { json, quiet, status, .. } = self.flags;
        if quiet || status || !(json || self.lists_every_file()) {
            hasher = hasher.reporting_only_findings();
        }
        let summary = job(&hasher, &mut |events| {
            for event in events {
                match event {
                    Event::File(file) => self.file(&file)?,
                    Event::Note(note) => self.note(note)?,
                }
                self.console.flush_if_long()?;
            }
            self.console.flush()
        })?;
        if !status {
            self.warn_of_counts(&summary)?;
            if json {
                self.json(&BTreeMap::from([("summary", &summary)]))?;
            } else if !(quiet && summary.passed()) {
                self.closing_line(&summary)?;
            }
        }
        Ok(self.console.flush().map(|()| summary.passed())?)
    }

    fn json(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        write_json(&mut self.console.lines, value)?;
        writeln!(self.console.lines)
    }

    fn file(&mut self, file: &FileReport) -> io::Result<()> {
        // As in GNU's tools, even `--status` says why a file could not be read.
        if let (Some(error), true) = (&file.error, self.lists_every_file()) {
            self.console.warn_about(&file.path, display_error(error))?;
        }
        if self.flags.status {
            return Ok(());
        } else if self.flags.json {
            return self.json(file);
        }
        let tone = match file.status {
            Status::Ok => Tone::Good,
            Status::New | Status::Moved if !matches!(self.style, Style::Bag(_)) => Tone::Notable,
            _ => Tone::Bad,
        };
        match (self.style, file.status) {
            (_, Status::Ok) => self.console.result(&file.path, tone, "OK"),
            (Style::Check | Style::Torrent, Status::Missing | Status::Unreadable) => {
                self.console.result(&file.path, tone, "FAILED open or read");
            }
            (Style::Check, _) => self.console.result(&file.path, tone, "FAILED"),
            (Style::Torrent, _) => {
                self.console.result(&file.path, tone, format_args!("FAILED ({})", damage(file)))
            }
            _ if self.flags.quiet && !file.fails() => {}
            _ => self.console.result(&file.path, tone, finding(file)),
        }
        Ok(())
    }

    fn note(&mut self, note: Note) -> io::Result<()> {
        if note.fails && self.failed_lists.0.as_ref() != Some(&note.path) {
            self.failed_lists = (Some(note.path.clone()), self.failed_lists.1 + 1);
        }
        let kind = match note.cause {
            Cause::Line(Fault::Prose) if !note.fails && !self.flags.is_gnu => Some(0),
            Cause::Line(
                Fault::MorePages
                | Fault::UnlistedFolder(_)
                | Fault::OtherList(_)
                | Fault::Unverifiable { .. },
            ) => Some(3),
            Cause::Line(_) => Some(1),
            Cause::Respelled { .. } => Some(2),
            _ => None,
        };
        let seen = kind.map_or(0, |kind| {
            self.notes[kind] += 1;
            self.notes[kind]
        });
        let is_shown = match note.cause {
            Cause::Unreadable(_) => true,
            _ if self.flags.status => false,
            Cause::Line(_) if self.flags.is_gnu => self.flags.warn,
            _ => self.flags.warn || seen <= NOTES_SHOWN,
        };
        if is_shown {
            self.console.warn(&note)?;
        }
        if matches!(&note.cause, Cause::Unreadable(error) if error.kind() == io::ErrorKind::IsADirectory)
        {
            self.console.hint("to check the lists below a folder, add -r")?;
        }
        Ok(())
    }

    fn warn_of_counts(&mut self, summary: &Summary) -> io::Result<()> {
        let [prose, damaged, respelled, unverified] = self.notes;
        let files =
            |a, b| if self.style == Style::Check { summary.count(a) + summary.count(b) } else { 0 };
        let unshown = if self.flags.warn { 0 } else { respelled.saturating_sub(NOTES_SHOWN) };
        for (number, one, many, what) in [
            (prose, "line", "lines", "of other text skipped"),
            (damaged, "line is", "lines are", "improperly formatted"),
            (unverified, "part", "parts", "of a list could not be verified"),
            (unshown, "more note", "more notes", "on changed names; --warn shows all"),
            (
                files(Status::Missing, Status::Unreadable),
                "listed file",
                "listed files",
                "could not be read",
            ),
            (
                files(Status::Changed, Status::Corrupt),
                "computed checksum",
                "computed checksums",
                "did NOT match",
            ),
        ] {
            if number > 0 {
                self.console.warn(format_args!("WARNING: {} {what}", count(number, one, many)))?;
            }
        }
        Ok(())
    }

    fn closing_line(&mut self, summary: &Summary) -> io::Result<()> {
        let (audience, passed, ok) =
            (self.console.audience, summary.passed(), summary.count(Status::Ok));
        let failed: u64 = Status::ALL[1..].iter().map(|&status| summary.count(status)).sum();
        let (job, success) = match self.style {
            Style::Audit => ("audit", "passed"),
            Style::Comparison => ("comparison", "passed"),
            Style::Refresh => ("refresh", "done"),
            Style::Bag(folder) => {
                let verdict = match summary.payload().filter(|_| passed) {
                    Some((files, len)) => format!(
                        "valid ({}, {})",
                        count(files, "file", "files"),
                        count(len, "byte", "bytes")
                    ),
                    None => format!("INVALID ({})", count(failed, "problem", "problems")),
                };
                self.console.result(folder, Tone::of(passed), verdict);
                return Ok(());
            }
            // The count is for a person, so that no failure goes unseen after it has scrolled away.
            Style::Check | Style::Torrent if audience.sees_results => {
                write!(
                    self.console.lines,
                    "{}",
                    audience.paint(Tone::of(ok > 0), format!("{ok} OK"))
                )?;
                let lists =
                    if self.style == Style::Check || failed == 0 { self.failed_lists.1 } else { 0 };
                for (number, one, many) in
                    [(failed, "FAILED", "FAILED"), (lists, "list FAILED", "lists FAILED")]
                {
                    if number > 0 {
                        write!(
                            self.console.lines,
                            ", {}",
                            audience.paint(Tone::Bad, count(number, one, many))
                        )?;
                    }
                }
                return writeln!(self.console.lines);
            }
            Style::Check | Style::Torrent => return Ok(()),
        };
        let verdict = audience.paint(Tone::of(passed), if passed { success } else { "FAILED" });
        write!(self.console.lines, "{job} {verdict}: {ok} unchanged")?;
        use Status::{Changed, Corrupt, Missing, Moved, New, Unreadable};
        for status in [Changed, Moved, New, Missing, Unreadable, Corrupt] {
            // Only a list with times can show corruption, so a count of none would promise too much.
            if status != Corrupt || summary.count(status) > 0 {
                write!(self.console.lines, ", {} {}", summary.count(status), status.name())?;
            }
        }
        if let Some(coverage) = summary.coverage() {
            write!(self.console.lines, "; {}", describe(coverage))?;
        }
        writeln!(self.console.lines)
    }
}

fn describe(Coverage { read, trusted, oldest_verification_seconds, .. }: Coverage) -> String {
    let [read, trusted] = [read, trusted].map(|Share { files, bytes }| {
        format!("{} ({})", count(files, "file", "files"), DecimalBytes(bytes))
    });
    let oldest = match oldest_verification_seconds {
        Some(seconds) => {
            format!("oldest verification {} ago", HumanDuration(Duration::from_secs(seconds)))
        }
        None => "some files have no date of verification".into(),
    };
    format!("read {read}, trusted {trusted}, {oldest}")
}

/// The status, and in brackets all else that is known.
fn finding(file: &FileReport) -> String {
    let origin =
        file.moved_from.as_ref().map(|origin| format!("moved from {}", display_name(origin)));
    let (status, origin) = match origin {
        Some(origin) if file.status == Status::Moved => (origin, None),
        origin => (file.status.name().into(), origin),
    };
    let is_overruled =
        file.is_accepted && matches!(file.status, Status::Corrupt | Status::Unreadable);
    let kept = file
        .is_kept
        .then_some("its entry is kept")
        .or(is_overruled.then_some("accepted"))
        .map(String::from);
    let details: Vec<_> = origin.into_iter().chain(file.detail()).chain(kept).collect();
    if details.is_empty() { status } else { format!("{status} ({})", details.join("; ")) }
}

/// What is wrong with a file of a torrent.
fn damage(file: &FileReport) -> String {
    let mut causes = Vec::new();
    let [expected, found] =
        [&file.expected, &file.found].map(|it| it.as_ref().and_then(Fingerprint::size));
    if let Some((expected, found)) =
        expected.zip(found).filter(|(expected, found)| expected != found)
    {
        causes.push(format!("{found} bytes, should be {expected}"));
    }
    let run = |run: &Range<u64>| match run.end - run.start {
        1 => run.start.to_string(),
        _ => format!("{}-{}", run.start, run.end - 1),
    };
    match &file.bad_pieces[..] {
        [] => {}
        [only] if only.end - only.start == 1 => causes.push(format!("piece {}", only.start)),
        runs => {
            causes.push(format!("pieces {}", runs.iter().map(run).collect::<Vec<_>>().join(", ")))
        }
    }
    causes.extend(file.detail());
    causes.join("; ")
}
