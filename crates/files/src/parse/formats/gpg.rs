//! `gpg --print-md`: `NAME: 8E00F2DD F62B04C6 ...`, wrapped over several lines. `--print-mds` puts
//! `SHA256 =` before the groups.

use std::io;

use bstr::ByteSlice;

use super::Parsed;
use crate::parse::lines::Lines;
use crate::parse::{Draft, Fault, Value};

/// The hex digits of the longest digest.
const MAX_DIGITS: usize = 128;

/// The digits of `text`, if it is nothing but groups of 2, 4 or 8 in upper case.
fn groups(text: &[u8]) -> Option<Vec<u8>> {
    let is_group = |group: &[u8]| {
        matches!(group.len(), 2 | 4 | 8)
            && group.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'))
    };
    text.fields_with(char::is_whitespace)
        .all(is_group)
        .then(|| text.fields_with(char::is_whitespace).flatten().copied().collect())
}

pub fn parse(line: &[u8], lines: &mut Lines) -> io::Result<Option<Parsed>> {
    let Some((name, rest)) = line.rsplit_once_str(":") else { return Ok(None) };
    let (tag, rest) =
        rest.split_once_str("=").map_or((None, rest), |(tag, rest)| (Some(tag), rest));
    let Some(mut digits) = groups(rest) else { return Ok(None) };
    while digits.len() <= MAX_DIGITS
        && let Some(more) = lines.next_if(|next| groups(next).filter(|more| !more.is_empty()))?
    {
        digits.extend(more);
    }
    // A title may end in a colon, or in a year.
    if digits.len() <= 8 {
        return Ok(None);
    }
    let draft = tag.map(super::tagged::algorithm).transpose().and_then(|tag| {
        let value = Value::parse(&digits).ok_or(Fault::DigestLength(digits.len()))?;
        Ok(Draft::new(name, tag, value))
    });
    Ok(Some(draft.into()))
}
