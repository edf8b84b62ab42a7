//! Finds the entries that have lost their digest, by their likeness to a good line beside them.
//!
//! On its own, `b.txt,pending` could be a title. Below `a.txt,DIGEST` it is a file that would go
//! unchecked. So a line is a damaged entry if it has its neighbour's separator, with what may be a
//! file's name on the side where the neighbour has one.

use abreast::Algorithm;
use bstr::ByteSlice;

use super::damage::{is_base64_like, is_placeholder};
use super::{powershell, tagged, tidied};
use crate::parse::value::is_value_byte;
use crate::parse::{Fault, Value};

/// A name may have separators in it, so a line is cut at each of its first few.
const CUTS_TRIED: usize = 8;

const TWO_SPACES: &[u8] = b"  ";

/// The columns of a good line.
#[derive(PartialEq)]
pub struct Shape {
    pub is_name_first: bool,
    pub separator: &'static [u8],
    /// The length of the digest in bytes, if it is a hash's.
    digest_len: Option<usize>,
    /// Its first column and the separator, if that column names the algorithm.
    label: Option<Vec<u8>>,
}

fn separator_in(gap: &[u8]) -> Option<&'static [u8]> {
    let separators = [&b","[..], b";", b"|", b":", b"\t", TWO_SPACES, b" *", b" "];
    let found = separators.into_iter().find(|separator| gap.contains_str(separator))?;
    Some(if found == b" *" { TWO_SPACES } else { found })
}

fn is_gap(byte: &&u8) -> bool {
    b" \t,;|:*".contains(byte)
}

impl Shape {
    /// `None` for the formats that are not columns. Their parsers notice a missing digest.
    pub fn of(entry: &[u8]) -> Option<Self> {
        let line = entry.trim_ascii();
        let line = line.strip_prefix(b"\\").unwrap_or(line);
        let first_gap = &line[line.find_byteset(b" \t,;|").unwrap_or(line.len())..];
        let (value, after_digest) = match Value::split_first(line) {
            Some((value, rest)) => (Some(value), Some(rest)),
            None if tagged::parse(line).is_some() => return None,
            // The gap after the algorithm is the same as that after the digest.
            None if powershell::row(line).is_some() => (None, Some(first_gap)),
            None => (None, None),
        };
        let last = Value::split_last(line.trim_end_with(|c| ",;|".contains(c)));
        let (value, is_name_first, gap) = match (after_digest, last) {
            (None, Some((before, value))) => {
                let len = before.iter().rev().take(2).take_while(is_gap).count();
                (Some(value), true, &before[before.len() - len..])
            }
            // With no digest at either end, a short value such as a CRC comes first.
            (rest, _) => {
                let rest = rest.unwrap_or(first_gap);
                (value, false, &rest[..rest.iter().take(2).take_while(is_gap).count()])
            }
        };
        let digest_len = value.map(|value| value.digest.len());
        let separator = separator_in(gap)?;
        let label = (value.is_none() && after_digest.is_some() && separator != b" ")
            .then(|| [&line[..line.len() - first_gap.len()], separator].concat());
        Some(Self { is_name_first, separator, digest_len, label })
    }

    /// Whether the first column of `line`, that of the digests, is empty. rclone pads it with spaces.
    pub fn is_padded(&self, line: &[u8]) -> bool {
        !self.is_name_first && self.separator != b" " && line.starts_with(self.separator)
    }

    /// The fault of `line`, which no format accepts, if it is an entry of this shape.
    pub fn diagnose(&self, line: &[u8]) -> Option<Fault> {
        let line = line.strip_prefix(b"\\").unwrap_or(line).replace(b" *", TWO_SPACES);
        if self.label.as_ref().is_some_and(|label| line.starts_with(label)) {
            return Some(Fault::Malformed);
        }
        let text = line.trim_ascii_start();
        if self.is_padded(&line) && may_be_name(text) {
            return Some(Fault::NoDigest);
        }
        text.find_iter(self.separator).take(CUTS_TRIED).find_map(|at| {
            let (left, right) = (tidied(&text[..at]), tidied(&text[at + self.separator.len()..]));
            let (name, other) = if self.is_name_first { (left, right) } else { (right, left) };
            if name.is_empty() || is_heading(&other) {
                None
            } else if is_nearly_base64(&other) {
                Some(Fault::Malformed)
            } else {
                self.is_entry(&name, &other).then_some(Fault::NoDigest)
            }
        })
    }

    /// Whether `name` is a file's, given that `other` stands where its digest should.
    fn is_entry(&self, name: &[u8], other: &[u8]) -> bool {
        let stands_for_digest = !other.is_empty() && is_placeholder(other) && other != b"-";
        match self.separator {
            // Prose is full of these, so here it takes more than a word to make a name.
            b" " => !other.contains(&b' ') && (stands_for_digest || looks_like_file(name)),
            b":" => stands_for_digest || has_extension(name),
            _ => stands_for_digest || may_be_name(name) || is_mostly_value(other),
        }
    }
}

/// Whether `text` is what is left of a short value, whose digits are too few to show that alone.
fn is_mostly_value(text: &[u8]) -> bool {
    text.len() >= 7 && text.iter().filter(|byte| !byte.is_ascii_hexdigit()).count() <= 1
        || text.starts_with(b"XXH3_")
}

/// Whether `text` is what a table's header calls the column of digests.
fn is_heading(text: &[u8]) -> bool {
    let word = text.to_str_lossy().to_ascii_lowercase();
    let word = word.trim_end_matches('s');
    matches!(word, "checksum" | "digest" | "hash" | "hashe")
        || word.trim_end_matches("sum").parse::<Algorithm>().is_ok()
}

fn is_nearly_base64(text: &[u8]) -> bool {
    let wrong = text.chars().filter(|&c| !u8::try_from(c).is_ok_and(is_value_byte)).count();
    let letters = text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    wrong <= 1 && (is_base64_like(text) || letters >= 16 && text.ends_with(b"="))
}

/// Whether `text` ends in an extension, unlike a version number or a web or mail address.
pub fn has_extension(text: &[u8]) -> bool {
    let Some((_, extension)) = text.rsplit_once_str(".") else { return false };
    (extension.first().is_some_and(u8::is_ascii_alphabetic) || extension == b"7z")
        && extension.iter().all(u8::is_ascii_alphanumeric)
        && !text.contains(&b'@')
        && !text.contains_str("://")
}

/// Whether `text` is one word with an extension.
pub fn looks_like_file(text: &[u8]) -> bool {
    has_extension(text) && !text.contains(&b' ')
}

/// Whether `text`, which stands in a column of names, is likelier to be a name than prose.
pub fn may_be_name(text: &[u8]) -> bool {
    let text = text.trim_with(|c| ",;|\t".contains(c));
    let is_word =
        !text.contains(&b' ') && text.iter().any(|it| it.is_ascii_alphanumeric() || !it.is_ascii());
    let is_remark = text.starts_with(b"(") || text.ends_with(b":") || text.contains_str("://");
    has_extension(text) || is_word && !is_remark && !is_heading(text)
}
