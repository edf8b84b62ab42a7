//! Recognises a file that is no text, such as a download given in place of its list.

use bstr::ByteSlice;

use super::{Parsed, columns, tagged};

/// How compressed files begin, and the program that unpacks each.
const COMPRESSED: [(&[u8], &str); 7] = [
    (b"\x1f\x8b", "gzip"),
    (b"BZh91AY&SY", "bzip2"),
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"PK\x03\x04", "zip"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
];

/// Why a file that begins with `start` is no list, if that is plain from these bytes.
pub fn why_no_list(start: &[u8]) -> Option<String> {
    if let Some((_, program)) = COMPRESSED.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Some(format!(
            "it is compressed ({program}); if it holds a checksum list, unpack it first"
        ));
    }
    let is_tar = start.get(257..263).is_some_and(|magic| magic == b"ustar\0" || magic == b"ustar ");
    let is_binary =
        start.starts_with(b"%PDF-") || (is_tar || looks_binary(start)) && !has_entry(start, is_tar);
    is_binary.then(|| "it is a binary file, not a checksum list".to_owned())
}

/// A tenth of random bytes are control characters that text has no use for. Single NULs prove
/// nothing, since they end the lines of `-z` and fill UTF-16.
fn looks_binary(start: &[u8]) -> bool {
    let sample = &start[..start.len().min(4096)];
    let controls = sample.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    50 * controls > sample.len() || sample.contains_str([0; 4])
}

/// Whether `start` has an entry. If so it is a list even if it looks binary, since names may have
/// any bytes and a crash may leave zeros. A tar archive may hold a list, so there only the first
/// line counts.
fn has_entry(start: &[u8], only_first_line: bool) -> bool {
    let lines = start.split(|byte| b"\n\r\0".contains(byte));
    lines.take(if only_first_line { 1 } else { usize::MAX }).any(|line| {
        let line = line.strip_prefix(b"\\").unwrap_or(line);
        let parsed = columns::digest_first(line)
            .or_else(|| tagged::parse(line))
            .or_else(|| columns::name_first(line));
        let has_digest = |draft: &crate::parse::Draft| {
            draft.digests.iter().any(|(_, value)| value.digest.len() >= 16)
        };
        line.starts_with(b"%%%% HASHDEEP")
            || line.starts_with(b"{\"path\"")
            || matches!(parsed, Some(Parsed::Entry(draft)) if has_digest(&draft))
    })
}
