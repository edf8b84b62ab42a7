//! A digest as text.

use abreast::Digest;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;

use crate::checksum::Checksum;

/// The most parts that S3 allows in an upload.
pub const MAX_PARTS: u32 = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub digest: Digest,
    /// The `-N` of an S3 ETag or composite checksum.
    pub parts: Option<u32>,
    pub is_base64: bool,
}

/// Whether `byte` can be part of a value.
pub fn is_value_byte(byte: u8) -> bool {
    // Comparisons would branch on digit or letter, which in a digest is as good as random.
    const IS_VALUE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128_u8 {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=' | b'-');
            byte += 1;
        }
        table
    };
    IS_VALUE[usize::from(byte)]
}

/// The text before any `-N`, and N.
fn split_parts(text: &[u8]) -> Option<(&[u8], Option<u32>)> {
    let Some((text, parts)) = text.split_once_str("-") else { return Some((text, None)) };
    let parts =
        parts.to_str().ok()?.parse().ok().filter(|parts| (1..=MAX_PARTS).contains(parts))?;
    Some((text, Some(parts)))
}

/// What may be a value at the start of `text`, without its quotes, and what follows it.
fn first_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let quote = text.get(..1).filter(|first| *first == b"\"").unwrap_or_default();
    let text = &text[quote.len()..];
    let (word, rest) = text.split_at(text.iter().take_while(|&&byte| is_value_byte(byte)).count());
    Some((word, rest.strip_prefix(quote)?))
}

impl Value {
    /// Hex in either case or padded base64, and perhaps a number of parts. It has the length of
    /// some hash's digests.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (text, parts) = split_parts(text)?;
        let not_hex = text.iter().filter(|byte| !byte.is_ascii_hexdigit()).count();
        let mut buffer = [0; 66];
        let len = match not_hex {
            0 => const_hex::decode_to_slice(text, buffer.get_mut(..text.len() / 2)?)
                .ok()
                .map(|()| text.len() / 2)?,
            // A SHA-256 digest in hex with a few wrong characters is also valid base64. Real base64
            // of that length has some forty characters that are not hex.
            1..8 if !text.ends_with(b"=") => return None,
            _ => BASE64_STANDARD.decode_slice(text, &mut buffer).ok()?,
        };
        Some(Self { digest: Digest::try_from(&buffer[..len]).ok()?, parts, is_base64: not_hex > 0 })
    }

    /// The same where the checksum is known, which may have values of any length.
    pub fn parse_as(text: &[u8], checksum: Checksum) -> Option<Self> {
        if checksum.algorithm().is_some() {
            return Self::parse(text);
        }
        let (text, parts) = split_parts(text)?;
        let is_base64 = text.len() != 2 * checksum.digest_len() || text.ends_with(b"=");
        let bytes = if is_base64 {
            BASE64_STANDARD.decode(text).ok()
        } else {
            const_hex::decode(text).ok()
        };
        let bytes = bytes.filter(|bytes| bytes.len() == checksum.digest_len())?;
        Some(Self { digest: Digest::from_bytes(&bytes).ok()?, parts, is_base64 })
    }

    /// Hex with spaces anywhere in it.
    pub fn parse_spaced(text: &[u8]) -> Option<Self> {
        let digits: Vec<u8> =
            text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
        digits.iter().all(u8::is_ascii_hexdigit).then(|| Self::parse(&digits))?
    }

    /// The value at the start of `text`, in quotes or not, and what follows it.
    pub fn split_first(text: &[u8]) -> Option<(Self, &[u8])> {
        let (value, rest) = first_word(text)?;
        Some((Self::parse(value)?, rest))
    }

    /// The same where the checksum is known.
    pub fn split_first_as(text: &[u8], checksum: Checksum) -> Option<(Self, &[u8])> {
        let (value, rest) = first_word(text)?;
        Some((Self::parse_as(value, checksum)?, rest))
    }

    /// The value at the end of `text`, in quotes or not, and what precedes it.
    pub fn split_last(text: &[u8]) -> Option<(&[u8], Self)> {
        // In CSV, an ETag's own quotes are doubled within the cell's.
        let (text, quote) = text.split_at(text.trim_end_with(|c| c == '"').len());
        let (rest, value) = text.split_at(
            text.len() - text.iter().rev().take_while(|&&byte| is_value_byte(byte)).count(),
        );
        Some((rest.strip_suffix(quote)?, Self::parse(value)?))
    }
}
