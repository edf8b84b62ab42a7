//! File names as text: escaped in lists, and made harmless for terminals.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::path::Path;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

pub(crate) use crate::platform::path_bytes;
use crate::platform::path_from_bytes;

/// Which bytes of a name are escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Escaping {
    /// As GNU's checksum tools do: backslash, newline and carriage return.
    Gnu,
    /// Those, and as `\xHH` all else that a terminal could take for a command: control characters,
    /// marks that reorder text, and bytes that are not UTF-8.
    Terminal,
}

pub(crate) fn steers_terminals(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl Escaping {
    /// The escaped name. It is borrowed if nothing needed an escape, and owned otherwise.
    pub fn apply(self, path: &Path) -> Cow<'_, [u8]> {
        let name = path_bytes(path);
        // On Windows no name has a backslash, so one that people read is plainly a separator.
        let keeps_backslashes = cfg!(windows) && self == Self::Terminal;
        if name
            .iter()
            .all(|&byte| matches!(byte, b' '..=b'~') && (byte != b'\\' || keeps_backslashes))
        {
            return Cow::Borrowed(name);
        }
        let mut escaped = Vec::with_capacity(name.len() + 8);
        for (start, end, c) in name.char_indices() {
            let bytes = &name[start..end];
            match c {
                '\\' if !keeps_backslashes => escaped.extend(b"\\\\"),
                '\n' => escaped.extend(b"\\n"),
                '\r' => escaped.extend(b"\\r"),
                _ if self == Self::Terminal && (steers_terminals(c) || !bytes.is_utf8()) => {
                    for byte in bytes {
                        let _ = write!(escaped, "\\x{byte:02x}");
                    }
                }
                _ => escaped.extend(bytes),
            }
        }
        if escaped.len() == name.len() { Cow::Borrowed(name) } else { Cow::Owned(escaped) }
    }
}

/// Undoes any [`Escaping`]. `None` for an escape that we would not have written.
pub(crate) fn unescape(mut escaped: &[u8]) -> Option<Vec<u8>> {
    let mut name = Vec::with_capacity(escaped.len());
    while let Some(&byte) = escaped.split_off_first() {
        name.push(match byte {
            b'\\' => match escaped.split_off_first()? {
                b'\\' => b'\\',
                b'n' => b'\n',
                b'r' => b'\r',
                b'x' => const_hex::decode_to_array::<_, 1>(escaped.split_off(..2)?).ok()?[0],
                _ => return None,
            },
            _ => byte,
        });
    }
    Some(name)
}

pub(crate) fn is_windows_absolute(name: &[u8]) -> bool {
    matches!(name, [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..])
}

/// The name with its accents composed (NFC), so that two spellings of it compare equal. It is
/// borrowed exactly if it had that form already. Bytes that are not UTF-8 stay as they are.
pub(crate) fn comparable_name(path: &Path) -> Cow<'_, Path> {
    let name = path_bytes(path);
    if name.is_ascii() {
        return Cow::Borrowed(path);
    }
    let mut composed = Vec::with_capacity(name.len());
    for chunk in <[u8]>::utf8_chunks(name) {
        composed.extend(chunk.valid().nfc().collect::<String>().bytes());
        composed.extend(chunk.invalid());
    }
    if composed == name { Cow::Borrowed(path) } else { Cow::Owned(path_from_bytes(composed)) }
}

/// A name for a message, safe to show on a terminal.
pub fn display_name(path: &Path) -> impl fmt::Display + use<> {
    match Escaping::Terminal.apply(path) {
        name if name.is_empty() => "''".to_owned(),
        name => name.to_str_lossy().into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn every_byte_survives() {
        let name: Vec<u8> = (1..=255).chain("é\u{9b}\u{202e}\u{fffd}".bytes()).collect();
        for escaping in [Escaping::Gnu, Escaping::Terminal] {
            assert_eq!(unescape(&escaping.apply(&path_from_bytes(name.clone()))).unwrap(), name);
        }
    }

    #[test]
    fn both_forms_of_an_accent_compare_equal() {
        let composed = Path::new("\u{e9}t\u{e9}/a");
        assert_eq!(comparable_name(Path::new("e\u{301}t\u{e9}/a")), composed);
        assert!(matches!(comparable_name(composed), Cow::Borrowed(_)));
    }

    #[test]
    fn terminals_get_no_commands() {
        let shown = display_name(Path::new("é\x1b[2J\u{9b}\t\u{202e}\\"));
        assert_eq!(shown.to_string(), r"é\x1b[2J\xc2\x9b\x09\xe2\x80\xae\\");
    }

    #[test]
    fn unknown_escapes_are_refused() {
        for escaped in [r"a\", r"a\q", r"a\x1", r"a\xzz", r"a\x0x"] {
            assert_eq!(unescape(escaped.as_bytes()), None, "{escaped}");
        }
    }
}
