//! `SHA256 (NAME) = DIGEST` of the BSDs and `--tag`, and OpenSSL's `SHA2-256(NAME)= DIGEST`.

use bstr::ByteSlice;

use super::Parsed;
use crate::Layout;
use crate::checksum::Checksum;
use crate::parse::value::Value;
use crate::parse::{Draft, Fault};

pub fn algorithm(tag: &[u8]) -> Result<Checksum, Fault> {
    let tag = tag.trim_ascii().to_str_lossy();
    tag.parse().map_err(|_| Fault::UnknownAlgorithm(tag.into_owned()))
}

pub fn parse(line: &[u8]) -> Option<Parsed> {
    let (tag, rest) = line.split_once_str("(")?;
    if tag.trim_ascii().is_empty() || tag.trim_ascii().contains(&b' ') {
        return None;
    }
    // The name runs to the last bracket, since no digest has one.
    let parts = rest
        .rsplit_once_str(")")
        .and_then(|(name, rest)| Some((name, rest.trim_ascii().strip_prefix(b"=")?.trim_ascii())));
    let (name, text) = match parts {
        Some(parts) => parts,
        None if algorithm(tag).is_ok() => {
            return Some(Parsed::Fault(Fault::Malformed));
        }
        None => return None,
    };
    let value =
        Value::split_first(text).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value);
    let value = value.or_else(|| Value::parse_as(text, algorithm(tag).ok()?));
    Some(match (algorithm(tag), value) {
        (Ok(algorithm), Some(value)) if !name.is_empty() => {
            Parsed::Entry(Draft::new(name, Some(algorithm), value).in_layout(Layout::Tag))
        }
        (Ok(_), _) => Parsed::Fault(super::damage::diagnose_digest(text)),
        (Err(unknown), _) if text.len() >= 8 && !text.contains(&b' ') => Parsed::Fault(unknown),
        (Err(_), _) => return None,
    })
}
