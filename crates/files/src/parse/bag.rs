//! The text files of a bag (RFC 8493, section 2). Each error says what is wrong with a line.

use std::io::{self, Cursor, Read};
use std::path::{Component, Path};

use abreast::{Algorithm, Digest};
use bstr::ByteSlice;
use encoding_rs::Encoding;

use super::lines::{Ending, Lines};
use super::{Draft, Entry, Form};
use crate::Fingerprint;
use crate::content::Claim;
use crate::error::invalid;
use crate::platform::path_from_bytes;

/// The two eras of BagIt, which differ in escapes, in white space and in what must be listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Draft,
    Rfc,
}

/// The two kinds of file in a bag. Each has its own manifests.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Payload,
    Tag,
}

impl Role {
    pub fn of(name: &[u8]) -> Self {
        if name == b"data" || name.starts_with(b"data/") { Self::Payload } else { Self::Tag }
    }

    /// For the name of a manifest, the files that it lists and the name of its algorithm.
    pub fn of_manifest(name: &Path) -> Option<(Self, &str)> {
        match name.to_str()?.strip_suffix(".txt")?.split_once("manifest-")? {
            ("", algorithm) => Some((Self::Payload, algorithm)),
            ("tag", algorithm) => Some((Self::Tag, algorithm)),
            _ => None,
        }
    }
}

impl Version {
    /// The name that is `written` so, and the one that a tool meant which escapes less than this
    /// version asks for. Many never escape a percent sign.
    fn names(self, written: &[u8]) -> [Vec<u8>; 2] {
        let lax = if self == Self::Rfc { unescape(written, Self::Draft) } else { written.to_vec() };
        [unescape(written, self), lax]
    }

    /// For a manifest that is read as a plain list.
    pub(super) fn decode(self, draft: Draft) -> Draft {
        let [name, lax] = self.names(&draft.name);
        Draft { name, ..draft }.or_named(lax, Form::Unescaped)
    }
}

/// The entry for a path in a manifest or in `fetch.txt`. It cannot leave the bag.
fn entry(
    written: &[u8],
    version: Version,
    role: Role,
    content: Fingerprint,
) -> Result<Entry, &'static str> {
    let plain = |name: Vec<u8>| {
        let path = path_from_bytes(name);
        let parts = path.components().filter(|part| *part != Component::CurDir);
        let parts = parts.map(|part| match part {
            Component::Normal(name) => Ok(name.as_encoded_bytes()),
            _ => Err("the path leaves the bag"),
        });
        parts.collect::<Result<Vec<_>, &str>>().map(|parts| parts.join(&b'/'))
    };
    let [name, lax] = version.names(written);
    let mut other = None;
    if lax != name {
        let entry = Entry::new(plain(lax)?, content.clone());
        other = Some(Box::new(Entry { form: Form::Unescaped, ..entry }));
    }
    let name = plain(name)?;
    match (role, Role::of(&name)) {
        (Role::Payload, Role::Tag) => Err("the path is not below data/"),
        (Role::Tag, Role::Payload) => Err("a tag manifest must not list payload"),
        _ => Ok(Entry { other, ..Entry::new(name, content) }),
    }
}

/// Undoes `%0A` and `%0D`, and since 1.0 `%25` (section 2.1.3).
fn unescape(written: &[u8], version: Version) -> Vec<u8> {
    let (mut name, mut rest) = (Vec::with_capacity(written.len()), written);
    while let Some((&first, after)) = rest.split_first() {
        let (byte, len) = match (first, after) {
            (b'%', [b'0', b'A' | b'a', ..]) => (b'\n', 3),
            (b'%', [b'0', b'D' | b'd', ..]) => (b'\r', 3),
            (b'%', [b'2', b'5', ..]) if version == Version::Rfc => (b'%', 3),
            _ => (first, 1),
        };
        name.push(byte);
        rest = &rest[len..];
    }
    name
}

/// The inverse of [`unescape`] for version 1.0.
///
/// Section 2.1.3 would have every `%` escaped, but `bagit.py` never undoes that, and would miss the
/// file `50% off`. So a `%` is escaped only where it would be read as the start of an escape.
pub fn escape(name: &[u8]) -> Vec<u8> {
    let mut written = Vec::with_capacity(name.len());
    for (at, &byte) in name.iter().enumerate() {
        match name[at..] {
            [b'\n', ..] => written.extend(b"%0A"),
            [b'\r', ..] => written.extend(b"%0D"),
            [b'%', b'0', b'A' | b'a' | b'D' | b'd', ..] | [b'%', b'2', b'5', ..] => {
                written.extend(b"%25");
            }
            _ => written.push(byte),
        }
    }
    written
}

/// What stands before the first run of spaces and tabs, and what follows it. Neither is empty.
fn split_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (word, rest) = text.split_at(text.find_byteset(b" \t")?);
    let rest = &rest[rest.find_not_byteset(b" \t")?..];
    (!word.is_empty()).then_some((word, rest))
}

/// `CHECKSUM PATH`, with the checksum in hex.
pub fn manifest_line(
    text: &[u8],
    version: Version,
    role: Role,
    algorithm: Algorithm,
) -> Result<Entry, &'static str> {
    const WHY: &str = "not a digest of the manifest's algorithm, in hex, and a path";
    let text = if version == Version::Draft { text.trim_ascii_start() } else { text };
    let (hex, written) = split_word(text).ok_or(WHY)?;
    let hex = hex.to_str().ok().filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let digest = hex.and_then(|hex| hex.parse::<Digest>().ok());
    let digest = digest.filter(|digest| digest.len() == algorithm.digest_len()).ok_or(WHY)?;
    // `md5sum -b` puts a star before the path.
    let written = written.strip_prefix(b"*").unwrap_or(written);
    let claims = vec![Claim::plain(algorithm.into(), digest)];
    let entry = entry(written, version, role, Fingerprint { claims, ..Fingerprint::default() })?;
    let is_tag_manifest = entry.name.starts_with(b"tagmanifest-") && entry.name.ends_with(b".txt");
    if version == Version::Rfc && is_tag_manifest && !entry.name.contains(&b'/') {
        return Err("a tag manifest must not list a tag manifest");
    }
    Ok(entry)
}

/// `URL LENGTH PATH`. The length is only a hint, so it need not be the file's (section 5.3).
pub fn fetch_line(text: &[u8], version: Version) -> Result<Entry, &'static str> {
    const WHY: &str = "not a URL, a length and a path";
    let text = if version == Version::Draft { text.trim_ascii_start() } else { text };
    let (url, rest) = split_word(text).ok_or(WHY)?;
    let (len, written) = split_word(rest).ok_or(WHY)?;
    let is_scheme = |scheme: &[u8]| {
        scheme.first().is_some_and(u8::is_ascii_alphabetic)
            && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
    };
    if !url.split_once_str(":").is_some_and(|(scheme, _)| is_scheme(scheme)) {
        return Err("the URL is not absolute");
    }
    if len != b"-" && !len.iter().all(u8::is_ascii_digit) {
        return Err("the length is neither a number nor -");
    }
    entry(written, version, Role::Payload, Fingerprint::default())
}

/// `LABEL: VALUE`, in `bagit.txt` or `bag-info.txt`. The drafts allow any white space around both.
fn element(text: &[u8], version: Version) -> Result<(&[u8], &[u8]), &'static str> {
    let (label, value) = text.split_once_str(":").ok_or("not a label, a colon and a value")?;
    match (version, value) {
        _ if label.trim_ascii().is_empty() => Err("the label is missing"),
        (Version::Draft, _) => Ok((label.trim_ascii(), value.trim_ascii())),
        _ if label.trim_ascii() != label => Err("the label starts or ends with white space"),
        (_, [b' ' | b'\t', value @ ..]) => Ok((label, value)),
        _ => Err("a space must follow the colon"),
    }
}

/// The bytes and the files that the value of a Payload-Oxum states.
pub fn oxum(value: &[u8]) -> Option<(u64, u64)> {
    let number = |text: &str| text.parse().ok().filter(|_| !text.starts_with('+'));
    let (len, files) = value.trim_ascii().to_str().ok()?.split_once('.')?;
    Some((number(len)?, number(files)?))
}

/// What `bagit.txt` says.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub version: Version,
    /// The name of the file that has the bag's metadata.
    pub info_name: &'static str,
    /// `None` for UTF-8, whose bytes pass as they are.
    encoding: Option<&'static Encoding>,
}

/// A line's number, and what is wrong with it.
pub type BadLine = (u64, &'static str);

/// The file's lines, and whether a byte-order mark stands before them.
fn lines_of(
    mut file: impl Read + Send + 'static,
    encoding: Option<&'static Encoding>,
) -> io::Result<(Lines, bool)> {
    let mut start = Vec::new();
    file.by_ref().take(3).read_to_end(&mut start)?;
    let has_mark = Encoding::for_bom(&start).is_some();
    Ok((Lines::new(Cursor::new(start).chain(file), Ending::Newline, encoding), has_mark))
}

impl Declaration {
    /// Also returns the lines that can be understood, but that the bag's version does not allow.
    pub fn read(file: impl Read + Send + 'static) -> io::Result<(Self, Vec<BadLine>)> {
        let (mut lines, has_mark) = lines_of(file, None)?;
        if has_mark {
            return Err(invalid("it must not start with a byte-order mark"));
        }
        let mut bad_lines = Vec::new();
        let mut field = |wanted: &str| {
            let line = lines.next()?.unwrap_or_default();
            let (_, value) = element(&line, Version::Draft)
                .ok()
                .filter(|(label, _)| label.eq_ignore_ascii_case(wanted.as_bytes()))
                .ok_or_else(|| invalid(format!("it lacks the line {wanted}")))?;
            match element(&line, Version::Rfc) {
                Ok((_, untrimmed)) if untrimmed == value => {}
                Ok(_) => bad_lines.push((lines.number(), "white space surrounds the value")),
                Err(why) => bad_lines.push((lines.number(), why)),
            }
            io::Result::Ok(value.to_vec())
        };
        let (version, info_name) = match &field("BagIt-Version")?[..] {
            b"1.0" => (Version::Rfc, "bag-info.txt"),
            b"0.96" | b"0.97" => (Version::Draft, "bag-info.txt"),
            b"0.93" | b"0.94" | b"0.95" => (Version::Draft, "package-info.txt"),
            other => {
                let other = other.as_bstr();
                return Err(invalid(format!("BagIt version {other:?} is not supported")));
            }
        };
        let label = field("Tag-File-Character-Encoding")?;
        let encoding = Encoding::for_label(&label)
            .ok_or_else(|| invalid(format!("the encoding {:?} is unknown", label.as_bstr())))?;
        while let Some(line) = lines.next()? {
            if !line.trim_ascii().is_empty() {
                bad_lines.push((lines.number(), "a declaration has only two lines"));
                break;
            }
        }
        if version == Version::Draft {
            bad_lines.clear();
        }
        let encoding = Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8);
        Ok((Self { version, info_name, encoding }, bad_lines))
    }

    /// Calls `visit` with each line of a tag file that is not blank, and returns those it refuses.
    pub fn for_each_line(
        self,
        file: impl Read + Send + 'static,
        mut visit: impl FnMut(&[u8]) -> Result<(), &'static str>,
    ) -> io::Result<Vec<BadLine>> {
        let (mut lines, has_mark) = lines_of(file, self.encoding)?;
        let mut bad_lines = Vec::new();
        if has_mark && self.encoding.is_none() && self.version == Version::Rfc {
            bad_lines.push((1, "the bag is in UTF-8, so it must not have a byte-order mark"));
        }
        while let Some(line) = lines.next()? {
            if !line.trim_ascii().is_empty()
                && let Err(why) = visit(&line)
            {
                bad_lines.push((lines.number(), why));
            }
        }
        Ok(bad_lines)
    }

    /// Checks the form of the bag's metadata, and adds the values of Payload-Oxum in it to `oxums`.
    pub fn read_info(
        self,
        file: impl Read + Send + 'static,
        oxums: &mut Vec<Vec<u8>>,
    ) -> io::Result<Vec<BadLine>> {
        let (mut is_first_line, mut is_in_oxum) = (true, false);
        self.for_each_line(file, |text| {
            // An indented line continues the value above it.
            if !std::mem::take(&mut is_first_line) && matches!(text, [b' ' | b'\t', ..]) {
                if is_in_oxum && let Some(oxum) = oxums.last_mut() {
                    oxum.extend(text);
                }
                return Ok(());
            }
            is_in_oxum = false;
            let (label, value) = element(text, self.version)?;
            if label.eq_ignore_ascii_case(b"Payload-Oxum") {
                if self.version == Version::Rfc && !oxums.is_empty() {
                    return Err("the Payload-Oxum is given twice");
                }
                is_in_oxum = true;
                oxums.push(value.to_vec());
            }
            Ok(())
        })
    }
}
