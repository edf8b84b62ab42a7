//! A table whose header says which columns hold names, sizes and digests.

use std::io;

use bstr::ByteSlice;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::heading::{Heading, Role};
use super::schema::{Cell, Schema};
use crate::parse::Fault;
use crate::parse::formats::{
    Parsed, has_broken_digest, has_extension, may_be_name, tidied, without_markup,
};
use crate::parse::lines::{Lines, MAX_LINE_LEN};

/// The most columns that a header may have.
const MAX_COLUMNS: usize = 4096;

pub struct Table {
    schema: Schema,
    /// The number of columns.
    width: usize,
    /// A space stands for any number of them.
    separator: u8,
    csv: Reader,
    /// Whether a row has been an entry. Until then, the header may have been only a title.
    pub is_proven: bool,
}

/// The cells of a row, each with whether it has quotes. The last is still open if the row goes on
/// in the next line.
struct Cells(Vec<(Vec<u8>, bool)>);

impl Cells {
    fn new(csv: &mut Reader, line: &[u8]) -> Self {
        csv.reset();
        // The reader drops a byte-order mark from the first bytes that it gets.
        csv.read_field(b"\n", &mut [0]);
        Self(vec![(Vec::new(), line.starts_with(b"\""))])
    }

    /// Adds the cells of `text`, and returns whether the row has ended.
    fn add(&mut self, csv: &mut Reader, mut text: &[u8]) -> bool {
        let mut piece = [0; 256];
        while !text.is_empty() {
            let (result, read, written) = csv.read_field(text, &mut piece);
            text = &text[read..];
            if let Some((cell, _)) = self.0.last_mut() {
                cell.extend_from_slice(&piece[..written]);
            }
            match result {
                ReadFieldResult::Field { record_end: true } => return true,
                ReadFieldResult::Field { .. } => self.0.push((Vec::new(), text.starts_with(b"\""))),
                _ => {}
            }
        }
        false
    }

    /// Adds the cells of `line`, and returns whether the row ends with it.
    fn add_line(&mut self, csv: &mut Reader, line: &[u8]) -> bool {
        self.add(csv, line) || self.add(csv, b"\n")
    }
}

/// Whether `text` is a header's cell that could as well be a row's, such as `checksums.md5`.
fn is_data(text: &[u8], heading: &Heading) -> bool {
    has_broken_digest(text) || heading.role.is_digest() && text.contains(&b'.')
}

impl Table {
    /// The table that `line` is the header of. If it is none, the error says what it lacks to be one,
    /// unless it is not even like a header.
    pub fn under(line: &[u8]) -> Result<Self, Option<Fault>> {
        // In a list with NUL after each line, the csv reader would end a row at a line break. And a
        // damaged line of JSON has the words of a header.
        if line.find_byteset(b"\n\r").is_some() || line.trim_ascii_start().starts_with(b"{") {
            return Err(None);
        }
        let separators = b"\t,;| ".iter().rev().filter(|separator| line.contains(separator));
        let tables = separators.map(|&separator| Self::with_separator(line, separator));
        let rank = |table: &Result<Self, Option<Fault>>| match table {
            Ok(table) => (2 + u8::from(table.separator != b' '), table.width),
            Err(fault) => (u8::from(fault.is_some()), 0),
        };
        tables.max_by_key(rank).unwrap_or(Err(None))
    }

    fn with_separator(line: &[u8], separator: u8) -> Result<Self, Option<Fault>> {
        let mut csv = ReaderBuilder::new().delimiter(separator).build();
        let mut cells = Cells::new(&mut csv, line);
        let is_aligned = line.trim_ascii().contains_str("  ");
        if separator == b' ' {
            let words = line.trim_ascii().split_str(if is_aligned { "  " } else { " " });
            cells.0 =
                words.filter(|word| !word.is_empty()).map(|it| (it.to_vec(), false)).collect();
        } else if !cells.add_line(&mut csv, line) {
            return Err(None);
        }
        if cells.0.len() > MAX_COLUMNS {
            return Err(Some(Fault::Limit("4,096 columns")));
        }
        let texts = || cells.0.iter().map(|(text, _)| text.trim_ascii());
        let headings: Vec<_> = texts().map(|text| Heading::of(&text.to_str_lossy())).collect();
        // Prose is full of single spaces, so with those every word must be a heading, and one of
        // them more telling than the words of the title "File checksums".
        let is_telling = |it: &Heading| matches!(it.role, Role::Size | Role::Digest(Some(_)));
        let is_title = separator == b' '
            && !is_aligned
            && (headings.iter().any(|it| it.role == Role::Other)
                || !headings.iter().any(is_telling));
        if is_title || texts().zip(&headings).any(|(text, heading)| is_data(text, heading)) {
            return Err(None);
        }
        let schema = Schema::new(&headings)?;
        Ok(Self { schema, width: headings.len(), separator, csv, is_proven: false })
    }

    /// Whether the table has nothing but a name and a digest, which a row shows without a header.
    pub fn is_plain(&self) -> bool {
        self.width == 2
    }

    /// Whether the rows are read best as GNU's lines, which keep every space of a name.
    pub fn needs_no_header(&self) -> bool {
        self.is_plain() && self.separator == b' ' && !self.schema.has_short_checksum()
    }

    /// The cells of a row with spaces between them. Only the name may have spaces of its own.
    fn split_at_spaces(&self, line: &[u8]) -> Vec<Vec<u8>> {
        let (mut rest, mut cells, mut last) = (line.trim_ascii(), Vec::new(), Vec::new());
        for _ in 0..self.schema.name_column() {
            let (cell, after) = rest.split_once_str(" ").unwrap_or((rest, b""));
            cells.push(cell.to_vec());
            rest = after.trim_ascii_start();
        }
        while cells.len() + last.len() + 1 < self.width
            && let Some((before, cell)) = rest.rsplit_once_str(" ")
        {
            last.push(cell.to_vec());
            rest = before.trim_ascii_end();
        }
        cells.push(rest.strip_prefix(b"*").unwrap_or(rest).to_vec());
        cells.extend(last.into_iter().rev());
        cells
    }

    /// The cells of the row that starts with `line`, each with whether it is plain where it ends.
    /// `None` if a quote was left open.
    fn cells(&mut self, line: &[u8], lines: &mut Lines) -> io::Result<Option<Cells>> {
        let tidy = |cell: &[u8]| (tidied(without_markup(cell.trim_ascii())), true);
        if self.separator == b' ' {
            let cells = self.split_at_spaces(line).into_iter();
            return Ok(Some(Cells(cells.map(|cell| (tidied(&cell), true)).collect())));
        }
        let mut cells = Cells::new(&mut self.csv, line);
        let (mut has_ended, mut len) = (cells.add_line(&mut self.csv, line), line.len());
        while !has_ended {
            let Some(next) = lines.next()?.filter(|_| len <= MAX_LINE_LEN) else { return Ok(None) };
            if let Some((open, _)) = cells.0.last_mut() {
                open.pop();
                open.extend(lines.break_before());
            }
            len += next.len() + 1;
            has_ended = cells.add_line(&mut self.csv, &next);
        }
        // A stray quote swallows the rows up to the next one, and they must not go unnoticed.
        let is_digest = |text: &[u8]| {
            text.len() >= 8 && (text.iter().all(u8::is_ascii_hexdigit) || text.ends_with(b"="))
        };
        let is_row = |text: &[u8]| {
            text.contains(&self.separator) && text.split(|&it| it == self.separator).any(is_digest)
        };
        let hides_row = |cell: &[u8]| {
            cell.find_byteset(b"\n\r").is_some()
                && cell.split(|it| b"\n\r".contains(it)).any(is_row)
        };
        if len > line.len() && cells.0.iter().any(|(cell, _)| hides_row(cell)) {
            return Ok(None);
        }
        // The tables of Markdown pad their cells.
        if self.separator == b'|' {
            for cell in cells.0.iter_mut().filter(|(_, is_quoted)| !is_quoted) {
                *cell = tidy(&cell.0);
            }
        }
        Ok(Some(cells))
    }

    /// The entries and faults of the row that starts with `line`. `None` if the line is no row.
    pub fn row(&mut self, line: &[u8], lines: &mut Lines) -> io::Result<Option<Vec<Parsed>>> {
        let fault = |fault| Ok(Some(vec![Parsed::Fault(fault)]));
        // The rule below a header, in Markdown or aligned text.
        if line.iter().all(|&byte| b"-=: ".contains(&byte) || byte == self.separator) {
            return Ok(Some(Vec::new()));
        }
        let text = line.trim_ascii();
        let may_be_comment =
            matches!(if self.separator == b' ' { line } else { text }, [b'#' | b';', ..]);
        if !line.contains(&self.separator) && !line.starts_with(b"\"") {
            let is_lone_name =
                !may_be_comment && !text.contains(&b' ') && may_be_name(text) && !is_total(text);
            return if is_lone_name { fault(Fault::NoDigest) } else { Ok(None) };
        }
        let Some(Cells(cells)) = self.cells(line, lines)? else { return fault(Fault::OpenQuote) };
        let cells: Vec<_> =
            cells.iter().map(|&(ref text, is_exact)| Cell { text, is_exact }).collect();
        let entries = self.schema.entries(&cells);
        let has_entry = entries.iter().any(|parsed| matches!(parsed, Parsed::Entry(_)));

        let texts = || cells.iter().map(|cell| cell.text.trim_ascii());
        let filled = || texts().filter(|text| !text.is_empty());
        let name = cells.get(self.schema.name_column()).map_or(&b""[..], |cell| cell.text);
        let is_prose = match filled().next() {
            _ if has_entry => false,
            _ if may_be_comment => {
                // A comment has a space after its mark.
                let is_set_off = text.get(1).is_none_or(|next| b" #".contains(next));
                let fits = cells.len() >= self.width && self.separator != b' ';
                let is_named = !name.starts_with(b" ") && may_be_name(name);
                !(fits && (is_named || !is_set_off || has_broken_digest(line)))
            }
            Some(label) if is_total(label) => !filled().any(has_extension),
            // A spreadsheet pads a title or footnote with empty cells.
            Some(only) if filled().count() == 1 => only.contains(&b' ') && !has_extension(only),
            // Prose has single spaces, and no word like a file's name.
            _ => {
                self.separator == b' '
                    && !line.contains_str("  ")
                    && !filled().any(has_extension)
                    && !may_be_name(name)
            }
        };
        if is_prose {
            Ok(None)
        } else if texts().skip(self.width).any(|text| !text.is_empty()) {
            // A separator within a cell has shifted the columns.
            fault(Fault::ExtraCells)
        } else {
            Ok(Some(entries))
        }
    }
}

fn is_total(label: &[u8]) -> bool {
    let words = label.strip_suffix(b":").unwrap_or(label).to_ascii_lowercase();
    matches!(&words[..], b"total" | b"totals" | b"grand total" | b"sum")
}
