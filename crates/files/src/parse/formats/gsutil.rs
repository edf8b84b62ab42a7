//! `gsutil hash`: `Hashes [base64] for NAME:`, and then `Hash (md5): DIGEST` for each algorithm.

use std::io;

use bstr::ByteSlice;

use super::{Parsed, damage, tagged};
use crate::parse::lines::Lines;
use crate::parse::{Draft, Fault, Value};

/// The algorithm's name and the digest on a line below the heading.
fn field(line: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let (tag, text) = line.trim_ascii().strip_prefix(b"Hash (")?.split_once_str("):")?;
    Some((tag.to_vec(), text.trim_ascii().to_vec()))
}

pub fn parse(line: &[u8], lines: &mut Lines) -> io::Result<Option<Parsed>> {
    let headings = [&b"Hashes [base64] for "[..], b"Hashes [hex] for "];
    let rest = headings.iter().find_map(|start| line.strip_prefix(*start));
    let Some(name) = rest.and_then(|rest| rest.trim_ascii_end().strip_suffix(b":")) else {
        return Ok(None);
    };
    let mut draft = Draft { name: name.to_vec(), ..Draft::default() };
    let (mut lack, mut damage) = (Fault::NoDigest, None);
    // gsutil has two algorithms. The limit only keeps a wrong list from growing one entry.
    for _ in 0..8 {
        let Some((tag, text)) = lines.next_if(field)? else { break };
        match tagged::algorithm(&tag).map(|it| (it, Value::parse_as(&text, it))) {
            Ok((algorithm, Some(value))) => draft.digests.push((Some(algorithm), value)),
            Ok((_, None)) => damage = Some(damage::diagnose_digest(&text)),
            Err(unknown) => lack = unknown,
        }
    }
    let fault = damage.or(draft.digests.is_empty().then_some(lack));
    Ok(Some(fault.map_or(Parsed::Entry(draft), Parsed::Fault)))
}
