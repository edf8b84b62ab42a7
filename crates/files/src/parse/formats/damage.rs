//! Tells a damaged entry from prose, among the lines that no format accepts.
//!
//! A doubtful line counts as damaged. That costs the user a look at the line, while the other
//! mistake would pass a file unchecked.

use bstr::ByteSlice;

use super::shape::{Shape, looks_like_file, may_be_name};
use crate::parse::Fault;
use crate::parse::value::is_value_byte;

/// Half of the shortest digest. One wrong character leaves a run at least this long.
const DIGEST_LIKE_LEN: usize = 16;

fn is_mostly_hex(word: &[u8]) -> bool {
    let hex = word.iter().filter(|byte| byte.is_ascii_hexdigit()).count();
    hex >= DIGEST_LIKE_LEN && 8 * hex >= 7 * word.len()
}

pub fn is_base64_like(word: &[u8]) -> bool {
    let has =
        |class: fn(&u8) -> bool| 6 * word.iter().filter(|byte| class(byte)).count() >= word.len();
    word.len() >= DIGEST_LIKE_LEN + 4 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase)
}

/// Whether `text` has a word that is, or nearly is, a digest in hex.
pub fn has_broken_digest(text: &[u8]) -> bool {
    text.split(|byte| !byte.is_ascii_alphanumeric()).any(is_mostly_hex)
        || text.split(|byte| !byte.is_ascii_hexdigit()).any(|run| run.len() >= DIGEST_LIKE_LEN)
}

/// The fault of `text`, which stands where a digest should.
pub fn diagnose_digest(text: &[u8]) -> Fault {
    let is_length_at_fault = !text.is_empty()
        && text.iter().all(u8::is_ascii_hexdigit)
        && crate::parse::value::Value::parse(text).is_none();
    if is_length_at_fault { Fault::DigestLength(text.len()) } else { Fault::Malformed }
}

/// The fault of a line that starts with `#` or `;`, if it may be no comment. Its first column may
/// be a name that starts so, a spreadsheet's `#N/A`, or an empty cell before the separator `;`.
pub fn diagnose_comment(line: &[u8], shape: Option<&Shape>) -> Option<Fault> {
    let (mark, text) = (line[0], &line[1..]);
    let is_set_off = text.first().is_none_or(|byte| b"#; \t\\".contains(byte));
    let is_commented_out = || super::columns::digest_first(text).is_some() && mark == b'#';
    let is_like_neighbour =
        || shape.is_some_and(|it| it.is_name_first) && Shape::of(line).as_ref() == shape;
    if !is_set_off && has_broken_digest(text) && !is_commented_out() || is_like_neighbour() {
        return Some(Fault::CommentOrEntry);
    }
    let is_row = match (mark, shape) {
        _ if is_set_off => false,
        (b';', _) => looks_like_file(text) || shape.is_some_and(|it| it.separator == b";"),
        (_, Some(shape)) if shape.is_name_first && shape.diagnose(line).is_some() => true,
        _ => starts_with_error_value(line),
    };
    is_row.then_some(Fault::NoDigest)
}

/// Whether `cell` is what programs and people write where they have no digest.
pub fn is_placeholder(cell: &[u8]) -> bool {
    const WORDS: [&str; 13] = [
        "",
        "-",
        "error",
        "failed",
        "na",
        "n/a",
        "nan",
        "nil",
        "none",
        "null",
        "pending",
        "undefined",
        "unsupported",
    ];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `line` is a spreadsheet's error value, such as `#N/A` or `#REF!`, and then another column.
/// These values are translated, but keep their form in every language.
fn starts_with_error_value(line: &[u8]) -> bool {
    let Some(end) = line.find_byteset(b" \t,;|").filter(|_| line.starts_with(b"#")) else {
        return false;
    };
    let (word, rest) = (&line[1..end], &line[end..]);
    let is_error_value = matches!(word, b"N/A" | b"N/B" | b"N/D" | b"NV")
        || matches!(word, [_, _, .., b'!' | b'?']) && !word.iter().any(u8::is_ascii_lowercase);
    let name = rest[1..].trim_ascii();
    let is_column = !rest.starts_with(b" ") || rest.starts_with(b"  ") || rest.starts_with(b" *");
    is_error_value && !name.is_empty() && (is_column || may_be_name(name))
}

/// The fault of a row that names a file, and has something else in place of a digest.
fn diagnose_cells(line: &[u8]) -> Option<Fault> {
    let line = line.replace(b"  ", b"\t").replace(b" *", b"\t");
    let cells: Vec<_> =
        line.split(|byte| b"\t,;|".contains(byte)).take(16).map(super::tidied).collect();
    let is_file = |cell: &Vec<u8>| {
        let is_path = cell.contains(&b'/') && !cell.contains(&b' ') && !cell.contains_str("://");
        looks_like_file(cell) || is_path && cell[0].is_ascii_alphabetic() && !is_placeholder(cell)
    };
    let fault = cells.iter().find_map(|cell| {
        if cell.starts_with(b"#") || is_placeholder(cell) {
            Some(Fault::NoDigest)
        } else {
            // A digest in an encoding that we do not read, such as base32.
            (cell.len() >= 26 && cell.iter().all(u8::is_ascii_alphanumeric))
                .then_some(Fault::Malformed)
        }
    });
    fault.filter(|_| cells.len() > 1 && cells.iter().any(is_file))
}

/// Faults that leave no trace of a digest of ours.
fn diagnose_words(raw: &[u8]) -> Option<Fault> {
    let words: Vec<_> = raw.fields_with(char::is_whitespace).collect();
    let is_name = |word: &[u8]| word.trim_end_with(|c| c == '.').find_byteset(b"./").is_some();
    match words[..] {
        [b"abreast:", ..] if raw.contains_str(": skipped: ") => None,
        [program, _, ..]
            if program == b"abreast:"
                || program.ends_with(b"sum:")
                    && (program[0].is_ascii_lowercase() || program[0] == b'/')
                    && program != b"checksum:" =>
        {
            Some(Fault::ErrorMessage)
        }
        // What a script writes when its `$digest` is empty.
        [name] if raw.starts_with(b" *") || raw.starts_with(b"  ") && is_name(name) => {
            Some(Fault::NoDigest)
        }
        [.., name, crc]
            if is_name(name) && crc.len() == 8 && crc.iter().all(u8::is_ascii_hexdigit) =>
        {
            Some(Fault::DigestLength(crc.len()))
        }
        _ => None,
    }
}

pub fn diagnose(raw: &[u8]) -> Fault {
    let line = raw.trim_ascii();
    let line = line.strip_prefix(b"\\").unwrap_or(line);
    let (first, rest) = line.split_at(line.iter().take_while(|&&byte| is_value_byte(byte)).count());
    let has_gnu_gap = rest.starts_with(b"  ") || rest.starts_with(b" *");
    // A short run of hex digits: the start of a digest in a list that was cut short, or the end of
    // one in a line that lost its start.
    let is_stub = !first.is_empty()
        && first.iter().all(u8::is_ascii_hexdigit)
        && (rest.is_empty() || has_gnu_gap)
        // A lone year such as 2026 is a title, although its digits are hex.
        && !(rest.is_empty() && first.len() == 4 && first.starts_with(b"20"));
    let is_spaced_hex = line.len() >= DIGEST_LIKE_LEN
        && line.fields_with(|c| c == ' ').all(|group| group.iter().all(u8::is_ascii_hexdigit));
    let is_base64 =
        is_base64_like(first) && (has_gnu_gap || rest.is_empty() || first.contains(&b'='));
    let last = line.rsplit(|&byte| !is_value_byte(byte)).next().unwrap_or_default();

    if is_stub || is_mostly_hex(first) {
        diagnose_digest(first)
    } else if is_spaced_hex
        || is_base64
        || has_broken_digest(line)
        || (is_base64_like(last) && last.ends_with(b"="))
    {
        Fault::Malformed
    } else {
        diagnose_words(raw).or_else(|| diagnose_cells(line)).unwrap_or(Fault::Prose)
    }
}
