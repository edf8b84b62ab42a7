//! Reads a whole list, in every format that we know and in any mixture of them.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use super::algorithms::Algorithms;
use super::formats::{Context, Parsed, why_no_list};
use super::lines::{Ending, Lines};
use super::manifests::{Syntax, json, mhl, refuse_late_document};
use super::{Draft, Entry, Fault, Form, ListName, Value, bag};
use crate::error::invalid;
use crate::{Checksum, Layout};

/// The most lines above a list's first entry that are compared with it.
const MAX_HELD_LINES: usize = 64;

pub enum Record {
    Entry(Entry),
    /// A line that only a refresh has a use for: one of its history, or a sighting.
    Aside(Entry),
    /// With the number of its line, or 0 if it is about the whole list.
    Fault(u64, Fault),
    /// The next record may take long to arrive.
    Stall,
}

/// What a list has shown of itself so far, besides its entries.
#[derive(Default)]
pub struct Traits {
    pub has_entries: bool,
    /// It has a signature of PGP or signify, which is not checked.
    pub is_signed: bool,
    /// It may hold more than we would write in its place, such as remarks in a table.
    pub has_other_data: bool,
    pub has_header: bool,
    pub has_comments: bool,
    /// That of the latest entry, if it is one that we write.
    pub layout: Option<Layout>,
    pub is_base64: bool,
    pub has_mixed_layouts: bool,
    /// The patterns of a media hash list, for the files that it leaves out on purpose.
    pub ignored: mhl::Ignored,
    /// The folders that a media hash list has.
    pub folders: Vec<Vec<u8>>,
}

/// Yields a list's records. An error ends it.
pub struct Parser {
    lines: Lines,
    algorithms: Algorithms,
    context: Context,
    json: json::Reader,
    is_stdin: bool,
    /// Set for the manifest of a bag, which has its own escapes.
    pub bag_version: Option<bag::Version>,
    /// An entry that the next line may add to, and its line. Neighbouring lines about one file
    /// become one entry, so that the file is read once.
    pending: Option<(Draft, u64)>,
    /// Lines that are no entries, with their numbers. They wait for one to be compared with.
    held: VecDeque<(u64, Vec<u8>)>,
    ready: VecDeque<io::Result<Record>>,
    has_stalled: bool,
    has_ended: bool,
}

impl Parser {
    /// Reads `lines`, which come from the list called `path`. That is `-` for standard input.
    pub fn new(lines: Lines, path: &Path, wanted: &[Checksum]) -> Self {
        let algorithms = Algorithms { wanted: wanted.to_vec(), list_name: ListName::of(path) };
        Self {
            lines,
            context: Context::new(algorithms.announced()),
            algorithms,
            json: json::Reader::default(),
            is_stdin: path.as_os_str() == "-",
            bag_version: None,
            pending: None,
            held: VecDeque::new(),
            ready: VecDeque::new(),
            has_stalled: false,
            has_ended: false,
        }
    }

    /// Yields the files of a history of media hash lists.
    pub fn of_history(history: mhl::History, wanted: &[Checksum]) -> Self {
        let mut parser =
            Self::new(Lines::new(io::empty(), Ending::Newline, None), "".as_ref(), wanted);
        parser.accept_history(history);
        parser
    }

    /// Reads as GNU's tools do: each line is an entry of its own, `#` always starts a comment, all
    /// that follows a digest is the name, and even a binary file is searched for entries.
    pub fn like_gnu(mut self) -> Self {
        self.context.is_like_gnu = true;
        self
    }

    pub fn traits(&mut self) -> &mut Traits {
        &mut self.context.traits
    }

    pub fn is_zero_terminated(&self) -> bool {
        self.lines.ending() == Ending::Nul
    }

    fn complete_pending(&mut self) {
        let Some((mut draft, line)) = self.pending.take() else { return };
        if let Some(version) = self.bag_version {
            draft = version.decode(draft);
        }
        let entry = if self.is_stdin && self.context.is_like_gnu && draft.name == b"-" {
            Err(Fault::NamesItself)
        } else {
            self.algorithms.complete(draft)
        };
        self.ready.push_back(Ok(match entry {
            Ok(entry) if matches!(entry.form, Form::Former | Form::Seen) => Record::Aside(entry),
            Ok(entry) => Record::Entry(entry),
            Err(fault) => Record::Fault(line, fault),
        }));
    }

    /// Says what each of the held lines is, but for the last `kept` of them.
    fn release_held(&mut self, kept: usize) {
        while self.held.len() > kept
            && let Some((line, text)) = self.held.pop_front()
        {
            self.ready.extend(self.context.diagnose(&text).map(|it| Ok(Record::Fault(line, it))));
        }
    }

    /// Takes in one line or a whole document, and returns whether more may follow.
    fn advance(&mut self) -> io::Result<bool> {
        let is_like_gnu = self.context.is_like_gnu;
        if self.lines.number() == 0 && !is_like_gnu {
            let start = self.lines.peek_start()?;
            if let Some(why) = why_no_list(start) {
                return Err(invalid(why));
            }
            if let Some(syntax) = Syntax::starting_with(start) {
                return self.read_document(syntax).map(|()| false);
            }
        }
        let Some(text) = self.lines.next()? else { return Ok(false) };
        let line = self.lines.number();
        if !self.context.traits.has_entries && !is_like_gnu {
            refuse_late_document(&text, &mut self.lines)?;
        }
        match self.context.parse(&text, &mut self.lines)? {
            _ if text.is_empty() && self.is_zero_terminated() => {
                self.accept(Parsed::Fault(Fault::NulBytes), line);
            }
            Parsed::Json => {
                self.complete_pending();
                let text = text.trim_ascii().strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                self.read_json(Some((text, line)))?;
            }
            Parsed::Other => {
                self.complete_pending();
                self.held.push_back((line, text));
                let awaits_entry = !self.context.traits.has_entries && !is_like_gnu;
                self.release_held(if awaits_entry { MAX_HELD_LINES } else { 0 });
            }
            parsed @ Parsed::Entry(_) => {
                self.context.note_entry(text);
                self.accept(parsed, line);
            }
            parsed => self.accept(parsed, line),
        }
        Ok(true)
    }

    fn read_document(&mut self, syntax: Syntax) -> io::Result<()> {
        if syntax == Syntax::Json {
            return self.read_json(None);
        }
        let mut history = mhl::History::default();
        let read =
            mhl::read_text(self.lines.unread_text()).and_then(|text| history.add(&text, b""));
        self.context.traits.has_entries = history.has_files();
        // A list on its own has no folder in which those that it refers to could be found.
        for (name, _) in read? {
            history.faults.push((0, Fault::OtherList(String::from_utf8_lossy(&name).into())));
        }
        self.accept_history(history);
        Ok(())
    }

    /// Reads one numbered line of JSON, or else all the rest of the list.
    fn read_json(&mut self, line: Option<(&[u8], u64)>) -> io::Result<()> {
        let read = match line {
            Some((text, number)) => self.json.read(text, number, &self.algorithms),
            None => self.json.read(self.lines.unread_text(), 1, &self.algorithms),
        };
        let traits = &mut self.context.traits;
        traits.has_entries |= self.json.has_entries;
        (traits.has_other_data, traits.layout) = (true, None);
        read.inspect_err(|_| self.json = json::Reader::default())
    }

    fn accept_history(&mut self, history: mhl::History) {
        let (drafts, faults) = history.finish(&mut self.context.traits);
        self.ready.extend(faults.into_iter().map(|(line, it)| Ok(Record::Fault(line, it))));
        for (line, draft) in drafts {
            self.accept(Parsed::Entry(draft), line);
        }
    }

    fn accept(&mut self, parsed: Parsed, line: u64) {
        match parsed {
            Parsed::Nothing | Parsed::Other | Parsed::Json => {}
            Parsed::Several(row) => row.into_iter().for_each(|parsed| self.accept(parsed, line)),
            Parsed::Fault(fault) => {
                self.complete_pending();
                self.ready.push_back(Ok(Record::Fault(line, fault)));
            }
            Parsed::Entry(draft) => {
                let traits = &mut self.context.traits;
                traits.has_mixed_layouts |= traits.has_entries && traits.layout != draft.layout;
                (traits.has_entries, traits.layout) = (true, draft.layout);
                traits.is_base64 = draft.digests.iter().any(|(_, value)| value.is_base64);
                self.release_held(0);
                match &mut self.pending {
                    Some((pending, _))
                        if !self.context.is_like_gnu && pending.is_continued_by(&draft) =>
                    {
                        pending.continue_with(draft);
                    }
                    _ => {
                        self.complete_pending();
                        self.pending = Some((draft, line));
                    }
                }
            }
        }
    }

    fn end(&mut self, error: Option<io::Error>) {
        self.has_ended = true;
        self.complete_pending();
        self.release_held(0);
        let faults = self.json.finish().into_iter().chain(self.context.unread_header());
        self.ready.extend(faults.map(|(line, fault)| Ok(Record::Fault(line, fault))));
        self.ready.extend(error.map(Err));
    }
}

impl Iterator for Parser {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(record) = self.ready.pop_front().or_else(|| self.json.next().map(Ok)) {
                return Some(record);
            } else if self.has_ended {
                return None;
            }
            if !std::mem::take(&mut self.has_stalled) && self.lines.may_block() {
                self.has_stalled = true;
                // If an algorithm was asked for, the next line may have this file's digest by it,
                // so the pending entry has to wait.
                if self.context.is_like_gnu || self.algorithms.wanted.is_empty() {
                    self.complete_pending();
                }
                self.ready.push_back(Ok(Record::Stall));
                continue;
            }
            match self.advance() {
                Ok(true) => {}
                last => self.end(last.err()),
            }
        }
    }
}

impl Draft {
    /// Whether `next` gives the same file's digest by another algorithm.
    fn is_continued_by(&self, next: &Self) -> bool {
        let kind = |(tag, value): &(Option<Checksum>, Value)| (*tag, value.digest.len());
        (&self.name, self.form == Form::Former) == (&next.name, next.form == Form::Former)
            && (self.len, next.len) == (None, None)
            && next.digests.iter().all(|new| self.digests.iter().all(|old| kind(old) != kind(new)))
    }

    fn continue_with(&mut self, next: Self) {
        self.digests.extend(next.digests);
        self.other = self.other.take().zip(next.other).map(|(mut other, next)| {
            other.continue_with(*next);
            other
        });
    }
}
