//! Windows' `certutil -hashfile`: `SHA256 hash of NAME:`, the digest, and a closing line. Older
//! versions write `hash of file NAME:` and put spaces between the bytes.

use std::io;

use bstr::ByteSlice;

use super::{Parsed, tagged};
use crate::parse::lines::Lines;
use crate::parse::{Draft, Fault, Value};

pub fn parse(line: &[u8], lines: &mut Lines) -> io::Result<Option<Parsed>> {
    if line.starts_with(b"CertUtil:") {
        return Ok(Some(if line.contains_str("FAILED") {
            Parsed::Fault(Fault::ErrorMessage)
        } else {
            Parsed::Nothing
        }));
    }
    let heading =
        line.trim_ascii_end().strip_suffix(b":").and_then(|line| line.split_once_str(" hash of "));
    let Some((tag, name)) = heading.filter(|(tag, _)| !tag.contains(&b' ')) else {
        return Ok(None);
    };
    let found = lines
        .next_if(|next| Some((Value::parse_spaced(next)?, next.trim_ascii().contains(&b' '))))?;
    Ok(match (tagged::algorithm(tag), found) {
        (Ok(algorithm), Some((value, is_old))) => {
            let name = name.strip_prefix(b"file ").filter(|_| is_old).unwrap_or(name);
            Some(Parsed::Entry(Draft::new(name, Some(algorithm), value)))
        }
        (Ok(_), None) => Some(Parsed::Fault(Fault::NoDigest)),
        (Err(unknown), found) => found.map(|_| Parsed::Fault(unknown)),
    })
}
