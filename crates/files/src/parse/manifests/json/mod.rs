//! JSON documents with records of files anywhere in them, such as the listing of a bucket.
//!
//! A *record* is an object with a name and a digest. The document's structure says what everything
//! else is:
//!
//! | an object that | is |
//! |---|---|
//! | has records within it | a folder, a package or a page, and no file |
//! | lacks a digest, and has a size, a file's name or records beside it in its array | a file that cannot be verified |
//! | has a digest, but no name of its own | a part of its record, or else a reason to refuse the document |
//! | is none of these | passed over |
//!
//! No tree of the document is built. Each object is judged when it closes (`meaning`), and only the
//! entries are kept.

mod meaning;
mod object;
mod walk;

use std::cell::Cell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use serde::de::DeserializeSeed;

use super::schema::{Schema, join};
use super::{MAX_DOCUMENT_LEN, TOO_LARGE};
use crate::catalogue::Catalogue;
use crate::error::invalid;
use crate::parse::algorithms::Algorithms;
use crate::parse::{Entry, Fault, Form, Record};
use meaning::Walk;
use object::Key;

/// The records of one or more documents, such as the pages of a listing.
#[derive(Default)]
pub struct Reader {
    pub has_entries: bool,
    /// Those of the latest documents, and how many of them have been given out.
    entries: Catalogue,
    given: usize,
    faults: VecDeque<(u64, Fault)>,
    /// The objects that are folders of the entries within them, the outermost last.
    folders: Vec<Folder>,
    /// Those of them that hold the next entry, each with where it ends and its whole path.
    open_folders: Vec<(usize, Vec<u8>)>,
    /// The folder that the whole document names. The files may lie in it, or the list may.
    root: Option<Vec<u8>>,
    outline: Outline,
    /// The line on which the latest page says that another follows, and that one's token.
    next_page: Option<(u64, String)>,
    /// Records repeat their keys, so what those mean is worked out once.
    keys: HashMap<String, Arc<Key>>,
    schema: Option<(Vec<Arc<Key>>, Meaning)>,
}

/// What an object's keys make of it: a record, one that is refused, or none.
type Meaning = Result<Schema, Option<Fault>>;

struct Folder {
    entries: Range<usize>,
    name: Vec<u8>,
}

/// The folders of a flat listing, which show whether it went into all of them.
#[derive(Default)]
struct Outline {
    hasher: RandomState,
    /// The hashes of the folders that have something in them.
    filled: HashSet<u64>,
    max_depth: usize,
    /// Each with its line, and with whether the listing says that it has something in it.
    named: Vec<(u64, Box<[u8]>, bool)>,
}

impl Outline {
    fn add(&mut self, name: &[u8]) {
        let name = name.trim_with(|c| c == '/');
        self.max_depth = self.max_depth.max(name.find_iter("/").count());
        for end in name.rfind_iter("/") {
            if !self.filled.insert(self.hasher.hash_one(&name[..end])) {
                break;
            }
        }
    }

    fn add_folder(&mut self, line: u64, name: &[u8], has_content: bool) {
        self.add(name);
        self.named.push((line, name.trim_with(|c| c == '/').into(), has_content));
    }

    /// A folder with nothing in it is taken for empty only if the listing has gone deeper elsewhere.
    fn unlisted(&self) -> impl Iterator<Item = (u64, Fault)> {
        let is_unlisted = |(_, name, has_content): &&(u64, Box<[u8]>, bool)| {
            (*has_content || name.find_iter("/").count() == self.max_depth)
                && !self.filled.contains(&self.hasher.hash_one(&name[..]))
        };
        let fault = |name: &[u8]| Fault::UnlistedFolder(name.to_str_lossy().into_owned());
        self.named.iter().filter(is_unlisted).map(move |(line, name, _)| (*line, fault(name)))
    }
}

impl Reader {
    /// Reads the documents in `text`, which starts on `first_line`. Call it only once all earlier
    /// records have been given out.
    pub fn read(
        &mut self,
        text: impl Read,
        first_line: u64,
        algorithms: &Algorithms,
    ) -> io::Result<()> {
        (self.entries, self.given, self.root) = (Catalogue::default(), 0, None);
        self.open_folders.clear();
        let line = Cell::new(first_line);
        let mut text =
            Tracked { text: BufReader::new(text.take(MAX_DOCUMENT_LEN + 1)), line: &line };
        let mut walk = Walk::new(self, algorithms, &line);
        while text.skip_spaces()? {
            let read =
                (&mut walk).deserialize(&mut serde_json::Deserializer::from_reader(&mut text));
            let error = match read {
                _ if text.text.get_ref().limit() == 0 => return Err(invalid(TOO_LARGE)),
                Ok(document) => walk.end_document(document).err(),
                Err(error) => Some(explain(error)?),
            };
            if let Some(why) = error {
                return Err(invalid(format!("line {}: {why}", line.get())));
            }
        }
        // They closed from the inside out, and are opened from the outside in.
        self.folders.sort_by_key(|folder| std::cmp::Reverse(folder.entries.start));
        Ok(())
    }

    /// What is missing, now that no further document follows.
    pub fn finish(&mut self) -> Vec<(u64, Fault)> {
        let next_page = self.next_page.take().map(|(line, _)| (line, Fault::MorePages));
        self.outline.unlisted().chain(next_page).collect()
    }

    /// The entry at `index`, with the folders around it before its name.
    fn entry(&mut self, index: usize) -> Entry {
        let mut entry = self.entries.get(index);
        self.open_folders.retain(|&(end, _)| index < end);
        while let Some(Folder { entries, name }) =
            self.folders.pop_if(|it| it.entries.start <= index)
        {
            let above = self.open_folders.last().map_or(&b""[..], |(_, path)| path);
            self.open_folders.push((entries.end, join(above, &name)));
        }
        if entry.form == Form::Address {
            return entry;
        }
        if let Some((_, folder)) = self.open_folders.last() {
            (entry.name, entry.other) = (join(folder, &entry.name), None);
        }
        if let (Some(root), None) = (&self.root, &entry.other) {
            let name = join(root, &entry.name);
            entry.other = Some(Box::new(Entry { name, form: Form::Joined, ..entry.clone() }));
        }
        entry
    }
}

/// The message for an error of the JSON parser, or else the error of the read behind it.
fn explain(error: serde_json::Error) -> io::Result<String> {
    // The parser counts lines from the start of its document, and we do from that of the list.
    let position = format!(" at line {} column {}", error.line(), error.column());
    let text = error.to_string().replace(&position, "");
    match error.classify() {
        serde_json::error::Category::Io => Err(error.into()),
        serde_json::error::Category::Data => Ok(text),
        _ => Ok(format!(
            "the JSON is damaged, or needs {}: {text}",
            crate::Advice::Encoding("LABEL")
        )),
    }
}

impl Iterator for Reader {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        if self.given == self.entries.len() {
            return self.faults.pop_front().map(|(line, fault)| Record::Fault(line, fault));
        }
        self.given += 1;
        Some(Record::Entry(self.entry(self.given - 1)))
    }
}

/// Hands the text to the parser a byte at a time, and counts its lines. `serde_json` gives its
/// position only with an error, but each record needs the number of its line.
struct Tracked<'a, R> {
    text: BufReader<R>,
    line: &'a Cell<u64>,
}

impl<R: Read> Tracked<'_, R> {
    /// Returns whether anything else follows the spaces.
    fn skip_spaces(&mut self) -> io::Result<bool> {
        while let Some(byte) = self.text.fill_buf()?.first() {
            if !byte.is_ascii_whitespace() {
                return Ok(true);
            }
            self.read_exact(&mut [0])?;
        }
        Ok(false)
    }
}

impl<R: Read> Read for Tracked<'_, R> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(&byte), Some(first)) = (self.text.fill_buf()?.first(), buffer.first_mut()) else {
            return Ok(0);
        };
        *first = byte;
        self.text.consume(1);
        self.line.set(self.line.get() + u64::from(byte == b'\n'));
        Ok(1)
    }
}
