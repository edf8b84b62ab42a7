//! Lines without a header that have more than a name and a digest: a size, further digests, a label
//! such as `sha256:` or `?SHA1*`, or the marks of Markdown.
//!
//! Such a line is often a plain entry too. `DIGEST 144 a.txt` may be about a file of 144 bytes, or
//! one that is called `144 a.txt`, and then the entry has both readings. In GNU's layout, with two
//! spaces, it is only ever the name.

use bstr::ByteSlice;

use super::columns::{is_separator, tidied};
use super::damage::has_broken_digest;
use super::shape::{looks_like_file, may_be_name};
use super::tagged;
use crate::checksum::Checksum;
use crate::parse::{Draft, Form, Value};

/// The most words that are taken off either end of a line.
const MAX_WORDS: usize = 16;

/// The algorithm and the rest of `sha256:DIGEST`, `sha256=DIGEST` or `sha256-DIGEST`.
pub fn split_label(text: &[u8]) -> Option<(Checksum, &[u8])> {
    let ends = [text.find_byteset(b":="), text.rfind_byte(b'-'), text.find_byte(b'-')];
    let mut ends = ends.into_iter().flatten().filter(|&end| end <= 16);
    ends.find_map(|end| Some((tagged::algorithm(&text[..end]).ok()?, text[end + 1..].trim_ascii())))
}

/// The text of Markdown's `` `code` ``, `**bold**` or `[link](address)`.
pub fn without_markup(mut text: &[u8]) -> &[u8] {
    if let [b'[', link @ .., b')'] = text
        && let Some((shown, _)) = link.split_once_str("](")
    {
        text = shown;
    }
    for mark in [&b"**"[..], b"`"] {
        text = text.strip_prefix(mark).and_then(|rest| rest.strip_suffix(mark)).unwrap_or(text);
    }
    text
}

fn without_bullet(line: &[u8]) -> &[u8] {
    let bullets = ["- ", "* ", "+ ", "• "];
    bullets.iter().find_map(|bullet| line.strip_prefix(bullet.as_bytes())).unwrap_or(line)
}

fn is_dash(word: &[u8]) -> bool {
    ["-", "–", "—", ":", "="].iter().any(|dash| dash.as_bytes() == word)
}

fn size(word: &[u8]) -> Option<u64> {
    let is_number =
        word.iter().all(u8::is_ascii_digit) && (word == b"0" || !word.starts_with(b"0"));
    word.to_str().ok().filter(|_| is_number)?.parse().ok()
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Start,
    Finish,
}

impl End {
    /// The word at this end of `text`, and the rest. `None` if there is only one word.
    fn split(self, text: &[u8]) -> Option<(&[u8], &[u8])> {
        let is_gap = |byte: &u8| is_separator(*byte);
        Some(if self == Self::Start {
            let (word, rest) = text.split_at(text.iter().position(is_gap)?);
            (word, &rest[rest.iter().position(|byte| !is_gap(byte))?..])
        } else {
            let (rest, word) = text.split_at(text.iter().rposition(is_gap)? + 1);
            (word, &rest[..=rest.iter().rposition(|byte| !is_gap(byte))?])
        })
    }
}

struct Reading {
    draft: Draft,
    /// The digest has a label or marks that no name would have, so there is no other reading.
    is_evident: bool,
}

impl Reading {
    /// Takes digests, a size and marks off one end of `line`. What is left is the name.
    fn from_end(line: &[u8], end: End) -> Option<Self> {
        let mut rest = without_bullet(line).trim_ascii();
        let (mut draft, mut label) = (Draft::default(), None);
        let (mut is_evident, mut has_extras) = (false, rest.len() < line.trim_ascii().len());
        for _ in 0..MAX_WORDS {
            let Some((written, after)) = end.split(rest) else { break };
            let word = without_markup(written).trim_with(|c| c == '"');
            let (tag, text) =
                split_label(word).map_or((None, word), |(tag, text)| (Some(tag), text));
            let value = match tag.or(label) {
                Some(checksum) => Value::parse_as(text, checksum),
                None => Value::parse(text),
            };
            if let Some(value) = value {
                is_evident |= written.starts_with(b"`");
                has_extras |= !draft.digests.is_empty();
                draft.digests.push((tag.or(label.take()), value));
            } else if tag.is_some() && text.is_empty() {
                // A label that is a word of its own belongs to the digest on its right.
                match (end, draft.digests.last_mut()) {
                    (End::Finish, Some((unlabelled @ None, _))) => *unlabelled = tag,
                    (End::Finish, _) => return None,
                    (End::Start, _) => label = tag,
                }
            } else if let (None, Some(len)) = (draft.len, size(word)) {
                draft.len = Some(len);
            } else if is_dash(word) || end == End::Finish && word.contains_str("://") {
                // In Pooch's registries, an address to download from follows the digest.
                has_extras = true;
            } else {
                break;
            }
            is_evident |= tag.is_some();
            rest = after;
        }

        if let Some((marker, name)) = rest.strip_prefix(b"?").and_then(|it| it.split_once_str("*"))
            && let (Ok(algorithm), [(tag, _)]) = (tagged::algorithm(marker), &mut draft.digests[..])
        {
            (*tag, rest, is_evident) = (Some(algorithm), name, true);
        } else if let (End::Start, [b'*', name @ ..]) = (end, rest)
            && without_markup(rest) == rest
        {
            (rest, is_evident) = (name, is_evident || draft.len.is_some());
        } else if end == End::Finish {
            rest = rest.strip_suffix(b":").unwrap_or(rest);
        }
        has_extras |= without_markup(rest) != rest;
        draft.name = tidied(without_markup(rest));

        let is_entry = !draft.digests.is_empty() && !draft.name.is_empty();
        (is_entry && (is_evident || has_extras || draft.len.is_some()))
            .then_some(Self { draft, is_evident })
    }

    fn of(line: &[u8]) -> Option<Self> {
        Self::from_end(line, End::Start).or_else(|| Self::from_end(line, End::Finish))
    }
}

/// What a list's entries have shown so far.
#[derive(Default)]
pub struct Extras {
    /// Whether a line has had only a plain reading. Sizes and bullets are then parts of names.
    is_plain: bool,
    /// Whether a line has had extras, or may have had.
    pub is_seen: bool,
}

impl Extras {
    /// The entry on `line`, which no other format accepts.
    pub fn parse(&mut self, line: &[u8]) -> Option<Draft> {
        // A damaged digest beside a good one must not pass for a part of the name.
        let is_sound =
            |it: &Reading| !has_broken_digest(&it.draft.name) || !it.draft.name.contains(&b' ');
        let Reading { draft, .. } = Reading::of(line).filter(is_sound)?;
        self.is_seen = true;
        Some(Draft { form: Form::Quoted, ..draft })
    }

    /// Adds a reading with extras to `plain`, which takes all of `line` but one digest for the name.
    pub fn reconsider(&mut self, line: &[u8], plain: Draft, is_indented: bool) -> Draft {
        let is_exact = plain.layout.is_some() && !is_indented;
        // These tests spare most lists a second parse of each line.
        let may_have_extras = if is_exact {
            plain.name.get(..32).is_some_and(|start| start.iter().all(u8::is_ascii_hexdigit))
        } else {
            !plain.name.is_empty() && (!self.is_plain || line.find_byteset(b":?`").is_some())
        };
        if !may_have_extras {
            return plain;
        }
        match Reading::of(line).filter(|other| other.draft.name != plain.name) {
            Some(Reading { draft, is_evident: true }) if !is_exact => {
                self.is_seen = true;
                Draft { form: Form::Quoted, ..draft }
            }
            Some(Reading { draft, .. }) => {
                self.is_seen |= !is_exact;
                let other = Some(Box::new(Draft { form: Form::WithoutExtras, ..draft }));
                Draft { other, layout: plain.layout.filter(|_| is_exact), ..plain }
            }
            None => {
                self.is_plain |= plain.layout.is_none();
                plain
            }
        }
    }
}

/// Whether `line`, in a list whose entries have extras, is one of them without its digest: a file's
/// name, and at one end of it nothing but marks, a size and one other word.
pub fn lacks_digest(line: &[u8]) -> bool {
    let is_marked = |word: &[u8]| {
        split_label(word).is_some() || matches!(word, [b'?' | b'*', _, ..]) && !word.ends_with(b"*")
    };
    let words: Vec<_> = line.fields_with(char::is_whitespace).collect();
    // A label alone, or with words before it, is a heading such as `Checksums by SHA256:`.
    let is_heading = words.last().is_some_and(|word| word.ends_with(b":"));
    if words.len() > 1 && !is_heading && words.iter().any(|word| is_marked(word))
        || words.len() == 3 && size(words[0]).is_some()
    {
        return true;
    }
    [End::Start, End::Finish].into_iter().any(|end| {
        let (mut rest, mut other_words, mut has_size) =
            (without_bullet(line.trim_ascii()), 0, false);
        for _ in 0..MAX_WORDS {
            let name = rest.strip_suffix(b":").unwrap_or(rest);
            let name = without_markup(name).trim_start_with(|c| c == '*');
            let name =
                name.strip_prefix(b"?").map_or(name, |it| it.rsplit_str("*").next().unwrap_or(it));
            if looks_like_file(name) || other_words == 1 && has_size && may_be_name(name) {
                return true;
            }
            let Some((word, after)) = end.split(rest) else { break };
            let is_label = split_label(word).is_some();
            has_size |= size(word).is_some();
            other_words += usize::from(!is_label && !is_dash(word) && size(word).is_none());
            // `Origin: example.org` is a field of a title.
            if other_words > 1 || end == End::Start && !is_label && word.ends_with(b":") {
                break;
            }
            rest = after;
        }
        false
    })
}
