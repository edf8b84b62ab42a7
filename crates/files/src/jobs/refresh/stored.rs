//! The list of a refresh, on disk.
//!
//! A run never changes an entry before its end. Meanwhile it only appends a *sighting* of each file
//! that it has read, and the next run takes those for reads of its own. So wherever a run is killed,
//! the next one judges by the same entries and the same facts.

use std::io::{self, Seek, Write};
use std::path::Path;

use crate::catalogue::Catalogue;
use crate::error::invalid;
use crate::jobs::audit::load;
use crate::parse::{Entry, Form};
use crate::platform::path_from_bytes;
use crate::write::json::Line;
use crate::write::rewrite::Rewrite;
use crate::{Advice, CheckOptions, FileHasher, Fingerprint, Layout, Note};

/// Lines gather in memory up to this size.
const BUFFER_LEN: usize = 1 << 20;

#[derive(Default)]
pub struct Stored {
    pub entries: Catalogue,
    /// The entries that were replaced or dropped, the oldest first.
    pub history: Catalogue,
    pub sightings: Catalogue,
}

impl Stored {
    /// Reads a list in our JSON Lines, and refuses any that writing it anew would lose something of.
    pub fn load(list: &Path) -> io::Result<Self> {
        match list.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Ok(metadata) if metadata.len() == 0 => return Ok(Self::default()),
            _ => {}
        }
        // What is read will be written back, so no setting for other lists may change it. And the
        // name `-` is that of a file here.
        let (plain, usual, path) =
            (FileHasher::new(), CheckOptions::default(), Path::new(".").join(list));
        let (mut stored, mut first_note) = (Self::default(), None);
        let keep = |entry: Entry| match entry.form {
            Form::Former => stored.history.push(&entry),
            _ => stored.sightings.push(&entry),
        };
        let note = |note| Ok(_ = first_note.get_or_insert(note));
        let (loaded, traits) = load(&plain, &path, &usual, note, Some(keep))?;
        let has_etags = loaded.entries.contents.kinds.iter().any(|kind| kind.has_parts);
        let is_json = traits.layout == Some(Layout::Json) && !traits.has_mixed_layouts;
        Err(invalid(if !is_json || traits.has_other_data || has_etags {
            format!(
                "it is no list in abreast's JSON Lines, so it is left as it is; to convert it, {} a list \
                 of a new name, and then verify the folder with {} of this one",
                Advice::Refresh,
                Advice::Audit
            )
        } else if let Some(Note { line, cause, .. }) = first_note {
            format!("line {}: {cause}; mend or remove that line first", line.unwrap_or(0))
        } else if traits.has_comments || traits.has_header || traits.is_signed {
            "it has comments or other text that a refresh would lose, so it is left as it is".into()
        } else {
            return Ok(Self { entries: loaded.entries, ..stored });
        }))
    }
}

/// Adds lines to the list, or after [`start_anew`](Self::start_anew) writes all of it.
pub struct Writer {
    pub file: Rewrite,
    lines: Vec<u8>,
    has_started: bool,
}

impl Writer {
    pub fn new(file: Rewrite) -> Self {
        Self { file, lines: Vec::new(), has_started: false }
    }

    pub fn add(&mut self, form: Form, name: Vec<u8>, content: &Fingerprint) -> io::Result<()> {
        // For `-c`, the name `-` would be standard input.
        let path = &path_from_bytes(if name == b"-" && form == Form::Exact {
            b"./-".into()
        } else {
            name
        });
        let (Fingerprint { len, modified, upkeep, .. }, digests) =
            (content, content.digests().collect());
        Line { form, path, len: *len, digests, modified: *modified, upkeep: *upkeep }
            .append_to(&mut self.lines);
        self.lines.push(b'\n');
        if self.lines.len() < BUFFER_LEN { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.has_started && self.file.saved_len().is_some_and(|len| len > 0) {
            // The list's last line may lack its break, and an empty line does no harm.
            self.file.copy_old_text().and_then(|()| self.file.body.write_all(b"\n"))?;
        }
        self.has_started = true;
        self.file.append(&self.lines).map(|()| self.lines.clear())
    }

    /// Forgets the lines so far. The list on disk stays as it is.
    pub fn start_anew(&mut self) -> io::Result<()> {
        (self.has_started, self.file.is_unsaved) = (true, true);
        self.lines.clear();
        self.file.body.set_len(0).and_then(|()| self.file.body.rewind())
    }

    /// Saves the list, if anything has been added since the last time.
    pub fn save(&mut self) -> io::Result<()> {
        if self.lines.is_empty() && !self.file.is_unsaved {
            return Ok(());
        }
        self.flush().and_then(|()| self.file.save())
    }
}
