//! One small parser for each format of line.

mod armour;
mod binary;
mod certutil;
mod columns;
mod damage;
mod extras;
mod gpg;
mod gsutil;
mod hashdeep;
mod json;
mod powershell;
mod shape;
mod short;
mod tagged;

use std::cell::OnceCell;
use std::io;

use super::lines::{Ending, Lines};
use super::manifests::Table;
use super::{Draft, Fault, Form, Traits};
use crate::checksum::Checksum;
use crate::names::unescape;
pub(super) use binary::why_no_list;
pub(crate) use columns::tidied;
pub(super) use damage::{diagnose_digest, has_broken_digest, is_placeholder};
pub(super) use extras::{split_label, without_markup};
use shape::Shape;
pub(super) use shape::{has_extension, looks_like_file, may_be_name};
pub(super) use tagged::algorithm as algorithm_called;

/// The most lines in a row that are tried as a table's header, which takes long for each.
const MAX_HEADERS_TRIED: usize = 256;

/// What a line turned out to be.
pub(super) enum Parsed {
    Entry(Draft),
    Fault(Fault),
    /// An entry or a fault for each file of a row.
    Several(Vec<Parsed>),
    /// A blank line, or a format's own framing.
    Nothing,
    /// JSON that is not in our own layout.
    Json,
    /// A comment, prose or a damaged entry. [`Context::diagnose`] tells which.
    Other,
}

impl Parsed {
    fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(_))
    }
}

impl From<Result<Draft, Fault>> for Parsed {
    fn from(result: Result<Draft, Fault>) -> Self {
        result.map_or_else(Self::Fault, Self::Entry)
    }
}

/// What earlier lines said about later ones.
#[derive(Default)]
pub(super) struct Context {
    pub traits: Traits,
    pub is_like_gnu: bool,
    armour: armour::Armour,
    hashdeep: hashdeep::Columns,
    /// A short number such as a CRC is read as a checksum only if it fits one of these, or has a
    /// tag or a heading.
    announced: Vec<Checksum>,
    has_sfv_entry: bool,
    extras: extras::Extras,
    table: Option<Table>,
    /// The lines since the last header that have been tried as one.
    headers_tried: usize,
    /// The first line that was nearly a header, and what kept it from being one.
    near_header: Option<(u64, Fault)>,
    /// The text of the latest entry, and its shape once a bad line has called for that.
    last_entry: Option<(Vec<u8>, OnceCell<Option<Shape>>)>,
}

impl Context {
    pub fn new(announced: Vec<Checksum>) -> Self {
        Self { announced, ..Self::default() }
    }

    /// Parses `raw`, taking more from `lines` if its format has several to an entry.
    pub fn parse(&mut self, raw: &[u8], lines: &mut Lines) -> io::Result<Parsed> {
        if raw.contains(&0) {
            return Ok(Parsed::Fault(Fault::NulBytes));
        }
        // Lists that were joined end to end have a byte-order mark on any line. In a table's row,
        // it is the start of a name.
        let unmarked = without_marks(raw);
        let Some(text) = self.armour.unwrap(unmarked) else { return Ok(Parsed::Nothing) };
        self.traits.is_signed |= self.armour.is_signed();
        let line = text.trim_ascii_start();
        // `sep=` is Excel's way to name the separator, which the header shows as well.
        if line.iter().all(|&byte| columns::is_separator(byte))
            || matches!(line, [b's', b'e', b'p', b'=', _]) && !self.is_like_gnu
            || line.starts_with(b"#") && self.is_like_gnu
        {
            return Ok(Parsed::Nothing);
        }

        let mut row = None;
        if let Some(table) = &mut self.table {
            row = table.row(if text.len() == unmarked.len() { raw } else { text }, lines)?;
            if let Some(row) = row.take_if(|row| !row.iter().any(Parsed::is_fault)) {
                table.is_proven |= !row.is_empty();
                return Ok(Parsed::Several(row));
            }
        }
        let alone = match line {
            [b'#' | b';', ..] if !self.is_like_gnu => self.parse_comment(line, lines.number()),
            _ => self.parse_plain(text, lines)?,
        };
        Ok(match (alone, row) {
            (Parsed::Entry(draft), row) if row.is_none() || draft.layout.is_some() => {
                // If no row has fitted the header so far, it was only a title.
                self.table.take_if(|table| !table.is_proven);
                Parsed::Entry(draft)
            }
            (Parsed::Other | Parsed::Fault(_), _)
                if !matches!(line, [b'#' | b';', b' ', ..])
                    && self.start_table(text, lines.number()) =>
            {
                Parsed::Nothing
            }
            (Parsed::Nothing, _) => Parsed::Nothing,
            (_, Some(row)) => Parsed::Several(row),
            (alone, None) => alone,
        })
    }

    /// Parses a line that starts with `#` or `;`, and is no good row of a table.
    fn parse_comment(&mut self, line: &[u8], number: u64) -> Parsed {
        self.traits.has_comments = true;
        let text = &line[1..];
        if short::is_sfv_header(text) {
            self.announced.push(Checksum::Crc32);
        }
        let commented_out = columns::digest_first(text).or_else(|| tagged::parse(text));
        if matches!(commented_out, Some(Parsed::Entry(Draft { layout: Some(_), .. }))) {
            return Parsed::Nothing;
        }
        // SFV has only `;` for comments, and its names may start with `#`.
        if let (b'#', Some(draft)) = (line[0], self.parse_sfv(line)) {
            return Parsed::Entry(draft);
        }
        let may_be_header = line[0] == b'#' && (!text.starts_with(b" ") || text.contains(&b'\t'));
        if may_be_header
            && self.table.is_none()
            && self.start_table(text.trim_ascii_start(), number)
        {
            return Parsed::Nothing;
        }
        Parsed::Other
    }

    fn parse_sfv(&mut self, line: &[u8]) -> Option<Draft> {
        let is_title = !self.has_sfv_entry && short::is_dated_title(line);
        let draft =
            short::name_first(line, &self.announced).filter(|_| !is_title && !self.is_like_gnu);
        self.has_sfv_entry |= draft.is_some();
        draft
    }

    /// Takes `line` as the header of the rows below it, and returns whether it is one.
    fn start_table(&mut self, line: &[u8], number: u64) -> bool {
        self.headers_tried += 1;
        let table = match self.headers_tried {
            _ if self.is_like_gnu => return false,
            ..=MAX_HEADERS_TRIED => Table::under(line),
            _ => Err(Some(Fault::Limit("255 lines above a table's header"))),
        };
        match table {
            Ok(table) => {
                (self.headers_tried, self.near_header, self.traits.has_header) = (0, None, true);
                self.traits.has_other_data |= !table.is_plain();
                self.table = (!table.needs_no_header()).then_some(table);
                true
            }
            Err(fault) => {
                self.near_header = self.near_header.take().or(fault.map(|it| (number, it)));
                false
            }
        }
    }

    /// Why the list has no entries, if it has none but has something like a table's header.
    pub fn unread_header(&mut self) -> Option<(u64, Fault)> {
        self.near_header.take().filter(|_| !self.traits.has_entries)
    }

    /// Parses a line that needs no header.
    fn parse_plain(&mut self, raw: &[u8], lines: &mut Lines) -> io::Result<Parsed> {
        let text = raw.trim_ascii_start();
        let (is_escaped, line) = text.strip_prefix(b"\\").map_or((false, text), |it| (true, it));
        // These have an exact way to write any name.
        let is_exact = is_escaped || self.is_like_gnu || lines.ending() == Ending::Nul;
        let is_indented = text.len() < raw.len();
        let reconsider = |extras: &mut extras::Extras, parsed| match parsed {
            Parsed::Entry(draft) if !is_exact => {
                Parsed::Entry(extras.reconsider(line, draft, is_indented))
            }
            parsed => parsed,
        };

        let mut parsed =
            self.hashdeep.parse(line).or_else(|| short::value_first(line, &self.announced));
        let digest_first = parsed.is_none().then(|| columns::digest_first(line)).flatten();
        if !matches!(digest_first, Some(Parsed::Entry(Draft { layout: Some(_), .. })) | None) {
            // In an SFV file, what starts the line is a name even if it looks like a digest.
            parsed = self.parse_sfv(line).map(Parsed::Entry);
        }
        parsed = parsed.or_else(|| digest_first.map(|it| reconsider(&mut self.extras, it)));
        // JSON goes before tags, since a name in it can make the line look like `TAG(NAME)=DIGEST`.
        if let (None, Some(json)) = (&parsed, parsed.is_none().then(|| json::parse(line)).flatten())
        {
            let is_foreign = matches!(json, Parsed::Json) && self.is_like_gnu;
            return Ok(if is_foreign { Parsed::Fault(Fault::Malformed) } else { json });
        }
        parsed = parsed.or_else(|| tagged::parse(line)).or_else(|| powershell::row(line));
        if parsed.is_none() && !is_exact {
            parsed = gsutil::parse(line, lines)?;
        }
        for parse in [certutil::parse, powershell::fields, gpg::parse] {
            if parsed.is_none() {
                parsed = parse(line, lines)?;
            }
        }
        parsed = parsed.or_else(|| Some(reconsider(&mut self.extras, columns::name_first(line)?)));
        if parsed.is_none() && !is_exact {
            parsed = self.extras.parse(line).map(Parsed::Entry);
        }
        if parsed.is_none() && !self.is_like_gnu {
            parsed = short::prefixed_xxh3(line).or_else(|| self.parse_sfv(line).map(Parsed::Entry));
        }
        self.traits.has_other_data |= self.extras.is_seen;
        Ok(match parsed {
            Some(Parsed::Entry(draft)) if is_escaped => {
                let name = unescape(&draft.name).ok_or(Fault::BadEscape);
                name.map(|name| Draft { name, form: Form::Exact, other: None, ..draft }).into()
            }
            Some(Parsed::Entry(draft)) if !is_exact => Parsed::Entry(draft.or_tidied()),
            Some(parsed) => parsed,
            None if lines.is_unterminated() && !line.trim_ascii().contains(&b' ') => {
                Parsed::Fault(Fault::CutShort)
            }
            None => Parsed::Other,
        })
    }

    /// Keeps the text of an entry, which shows what an entry looks like in this list.
    pub fn note_entry(&mut self, text: Vec<u8>) {
        self.last_entry = Some((text, OnceCell::new()));
    }

    /// What is wrong with a line that is [`Parsed::Other`]. `None` for a comment.
    pub fn diagnose(&self, raw: &[u8]) -> Option<Fault> {
        let raw = without_marks(raw);
        let entry = self.last_entry.as_ref().filter(|_| !self.is_like_gnu);
        let shape = entry.and_then(|(text, shape)| {
            shape.get_or_init(|| Shape::of(without_marks(text))).as_ref()
        });
        let is_sfv = self.has_sfv_entry || self.announced.contains(&Checksum::Crc32);
        match raw.trim_ascii_start() {
            _ if self.is_like_gnu => return Some(damage::diagnose(raw)),
            [b';', ..] if is_sfv => return None,
            [b'#', first, ..] if self.has_sfv_entry && *first != b' ' => {
                return Some(Fault::Malformed);
            }
            // The mark stands where the names do, so the digest before it is empty.
            [b'#' | b';', b'!' | b'$'..=b'~', ..] if shape.is_some_and(|it| it.is_padded(raw)) => {
                return Some(Fault::NoDigest);
            }
            line @ [b'#' | b';', ..] => return damage::diagnose_comment(line, shape),
            _ => {}
        }
        Some(match damage::diagnose(raw) {
            // A damaged CRC is too short to be told from a word, and SFV has `;` for its prose.
            Fault::Prose if self.has_sfv_entry && !short::is_dated_title(raw) => Fault::Malformed,
            Fault::Prose if self.extras.is_seen && extras::lacks_digest(raw) => Fault::NoDigest,
            Fault::Prose => shape.and_then(|shape| shape.diagnose(raw)).unwrap_or(Fault::Prose),
            fault => fault,
        })
    }
}

fn without_marks(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix("\u{feff}".as_bytes()) {
        line = rest;
    }
    line
}
