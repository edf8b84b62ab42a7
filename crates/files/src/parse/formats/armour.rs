//! The wrapping of a clearsigned list (RFC 9580, section 7), and the two lines that OpenBSD's
//! signify puts above a list. The signature is not checked.

use bstr::ByteSlice;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Armour {
    #[default]
    Unsigned,
    Headers,
    Text,
    Signature,
    /// The next line is signify's signature, in base64.
    SignifyComment,
    SignifyText,
}

fn is_header(line: &[u8]) -> bool {
    let key = line.split_once_str(": ").map(|(key, _)| key);
    matches!(key, Some(b"Hash" | b"Version" | b"Comment" | b"Charset" | b"NotDashEscaped"))
}

impl Armour {
    pub fn is_signed(self) -> bool {
        !matches!(self, Self::Unsigned | Self::SignifyComment)
    }

    /// The list's own text on `line`, or `None` if it is all armour. Whatever cannot be armour
    /// counts as text, so that a lost end marker hides no entry.
    pub fn unwrap<'a>(&mut self, line: &'a [u8]) -> Option<&'a [u8]> {
        let trimmed = line.trim_ascii();
        let is_base64 =
            || trimmed.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        *self = match (trimmed, *self) {
            (b"-----BEGIN PGP SIGNED MESSAGE-----", _) => Self::Headers,
            (b"-----BEGIN PGP SIGNATURE-----", _) => Self::Signature,
            (b"-----END PGP SIGNATURE-----", _) => Self::Text,
            _ if line.starts_with(b"untrusted comment: ") && !self.is_signed() => {
                Self::SignifyComment
            }
            // A signature has 74 bytes, and starts with "Ed".
            ([b'R', b'W', ..], Self::SignifyComment) if trimmed.len() == 100 && is_base64() => {
                Self::SignifyText
            }
            (_, Self::Unsigned | Self::SignifyComment | Self::SignifyText) => return Some(line),
            (_, part @ (Self::Headers | Self::Signature)) if is_header(trimmed) => part,
            (_, Self::Signature) if is_base64() => Self::Signature,
            _ => {
                *self = Self::Text;
                return Some(line.strip_prefix(b"- ").unwrap_or(line));
            }
        };
        None
    }
}
