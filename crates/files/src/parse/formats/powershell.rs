//! PowerShell's `Get-FileHash`: as a table, through `Export-Csv`, or through `Format-List`.

use std::io;

use bstr::ByteSlice;

use super::Parsed;
use super::columns::{is_separator, tidied};
use crate::parse::lines::{Lines, MAX_LINE_LEN};
use crate::parse::{Draft, Fault, Value};

fn entry(tag: &[u8], value: Value, path: Vec<u8>) -> Parsed {
    if path.ends_with(b"...") || path.ends_with("…".as_bytes()) {
        return Parsed::Fault(Fault::TruncatedPath);
    }
    super::tagged::algorithm(tag).map(|algorithm| Draft::new(path, Some(algorithm), value)).into()
}

fn skip_separators(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_separator(byte)).count()..]
}

/// `SHA256  DIGEST  PATH`, and the table's heading.
pub fn row(line: &[u8]) -> Option<Parsed> {
    let words =
        || line.split(|&byte| is_separator(byte) || byte == b'"').filter(|word| !word.is_empty());
    let is_rule = words().count() == 3 && words().all(|word| word.iter().all(|&byte| byte == b'-'));
    if is_rule || words().eq([&b"Algorithm"[..], b"Hash", b"Path"]) {
        return Some(Parsed::Nothing);
    }
    let (tag, rest) = line.split_at(line.iter().position(|&byte| is_separator(byte))?);
    let tag = tidied(tag);
    let algorithm = super::tagged::algorithm(&tag).ok()?;
    let (value, path) = Value::split_first_as(skip_separators(rest), algorithm)?;
    path.first()
        .is_none_or(|&byte| is_separator(byte))
        .then(|| entry(&tag, value, tidied(skip_separators(path))))
}

/// The value of `Name : value`, with the lines that it was wrapped onto.
fn field(name: &str, lines: &mut Lines) -> io::Result<Option<Vec<u8>>> {
    let Some((mut text, indent)) =
        lines.next_if(|line| Some((value_of(name, line)?.to_vec(), line.find_byte(b':')? + 2)))?
    else {
        return Ok(None);
    };
    let wrapped = |line: &[u8]| {
        let (margin, rest) = line.split_at_checked(indent)?;
        (margin.trim_ascii().is_empty() && !rest.trim_ascii().is_empty()).then(|| rest.to_vec())
    };
    while text.len() < MAX_LINE_LEN
        && let Some(rest) = lines.next_if(wrapped)?
    {
        text.extend(rest);
    }
    Ok(Some(text))
}

fn value_of<'a>(name: &str, line: &'a [u8]) -> Option<&'a [u8]> {
    Some(
        line.trim_ascii_start()
            .strip_prefix(name.as_bytes())?
            .trim_ascii_start()
            .strip_prefix(b":")?
            .trim_ascii_start(),
    )
}

/// `Algorithm : SHA256`, `Hash : DIGEST` and `Path : PATH` on three lines.
pub fn fields(line: &[u8], lines: &mut Lines) -> io::Result<Option<Parsed>> {
    let Some(tag) = value_of("Algorithm", line) else { return Ok(None) };
    let Some(hash) = field("Hash", lines)? else {
        // Alone, with no spaces before its colon, the line is a title.
        return Ok(line.starts_with(b"Algorithm :").then_some(Parsed::Fault(Fault::NoDigest)));
    };
    let path = field("Path", lines)?.unwrap_or_default();
    Ok(Some(match Value::parse(hash.trim_ascii()) {
        Some(value) => entry(tag, value, path.trim_ascii().to_vec()),
        None => Parsed::Fault(super::damage::diagnose_digest(hash.trim_ascii())),
    }))
}
