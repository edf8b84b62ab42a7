//! A digest and a name, in either order: GNU's format and its looser relatives.

use bstr::ByteSlice;

use super::Parsed;
use crate::Layout;
use crate::checksum::Checksum;
use crate::parse::value::Value;
use crate::parse::{Draft, Form};

pub fn is_separator(byte: u8) -> bool {
    b" \t,;|".contains(&byte)
}

/// The text without outer spaces, and then without its quotes.
pub fn tidied(text: &[u8]) -> Vec<u8> {
    match text.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.replace(b"\"\"", b"\""),
        plain => plain.to_vec(),
    }
}

/// The draft for a name that is a spreadsheet's cell. Quotes say exactly where such a name ends.
/// Without them, outer spaces may or may not belong to it.
pub fn of_cell(text: &[u8], tag: Option<Checksum>, value: Value) -> Draft {
    match text.trim_ascii() {
        [b'"', .., b'"'] => Draft { form: Form::Quoted, ..Draft::new(tidied(text), tag, value) },
        [] => Draft::new([], tag, value),
        _ => Draft::new(text, tag, value),
    }
}

/// `DIGEST  NAME`, `DIGEST *NAME`, the same with one space, tab or other separator, or the digest
/// alone. Once a line starts with a digest all the rest is the name, however it looks.
pub fn digest_first(line: &[u8]) -> Option<Parsed> {
    let (value, rest) = Value::split_first(line)?;
    with_name(value, rest)
}

/// The entry of a line that has `rest` after its value.
pub fn with_name(value: Value, rest: &[u8]) -> Option<Parsed> {
    let plain = |name: &[u8]| Draft::new(name, None, value);
    Some(Parsed::Entry(match rest {
        // Exactly as GNU reads it: further spaces and stars belong to the name.
        [b' ', b' ', name @ ..] => plain(name).in_layout(Layout::Gnu),
        [b' ', b'*', name @ ..] => plain(name).in_layout(Layout::GnuBinary),
        [b'\t', b' ' | b'*', name @ ..] => plain(name),
        [b' ', b',' | b';' | b'|', b' ', name @ ..]
        | [b':', b' ', name @ ..]
        | [b',' | b';' | b'|' | b':', name @ ..] => of_cell(name, None, value),
        [b' ' | b'\t', name @ ..] | name @ [] => plain(name),
        _ => return None,
    }))
}

/// The digest at the end of `text`, and what stands before its separator.
fn split_last_column(text: &[u8]) -> Option<(&[u8], Value)> {
    let (before, value) = Value::split_last(text)?;
    match before.trim_ascii_end() {
        [name @ .., b' ', b'|' | b':' | b'='] | [name @ .., b',' | b';' | b'|' | b':' | b'='] => {
            Some((name, value))
        }
        name => (name.len() < before.len()).then_some((name, value)),
    }
}

/// `NAME DIGEST`, with any separator. As from `rhash`, digests of other lengths may follow.
pub fn name_first(line: &[u8]) -> Option<Parsed> {
    let end = line.iter().rposition(|&byte| !is_separator(byte))?;
    let (mut name, value) = split_last_column(line[..=end].trim_ascii_end())?;
    let mut others = Vec::<(_, Value)>::new();
    while let Some((rest, other)) = split_last_column(name).filter(|(rest, other)| {
        let mut known = others.iter().map(|(_, value)| value).chain([&value]);
        !rest.is_empty() && known.all(|known| known.digest.len() != other.digest.len())
    }) {
        name = rest;
        others.push((None, other));
    }
    // Words before a damaged digest can leave a tail that is a digest of another length.
    if super::damage::has_broken_digest(name) && !name.contains(&b'/') && !name.contains(&b'.') {
        return None;
    }
    // `SHA256: DIGEST`, as download pages have it, names an algorithm and no file.
    // `b2` and `b3` are more likely to be files.
    let label = name.trim_ascii().to_str().ok().filter(|label| label.len() > 2);
    let mut draft = match label.and_then(|label| label.parse().ok()).map(Checksum::Hash) {
        Some(algorithm) => Draft::new([], Some(algorithm), value),
        None => of_cell(name, None, value),
    };
    draft.digests.extend(others);
    Some(Parsed::Entry(draft))
}
