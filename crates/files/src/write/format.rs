//! Writing the lines of a checksum list.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::path::Path;

use abreast::{Algorithm, Digest};

use super::json::Line;
use crate::content::{Upkeep, digest_text};
use crate::names::{Escaping, path_bytes};
use crate::parse::Form;
use crate::{Checksum, Hashed, Outcome};

/// The layout of a list's lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// `DIGEST  NAME`, as `sha256sum` writes it.
    #[default]
    Gnu,
    /// `DIGEST *NAME`, as `sha256sum --binary` writes it.
    GnuBinary,
    /// `SHA256 (NAME) = DIGEST`, as `sha256sum --tag` and the BSDs write it.
    Tag,
    /// `SIZE,DIGEST,DIGEST,NAME` under a header, as `hashdeep` writes it.
    Hashdeep,
    /// JSON Lines: `{"path":"NAME","size":3,"sha256":"DIGEST"}`. A name that is not UTF-8 has its
    /// bytes in `path_base64`, and U+FFFD for the invalid ones in `path`.
    Json,
}

/// How to write a list. Start from [`new`](Self::new) and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Format {
    /// The checksums that each file gets.
    pub checksums: Vec<Checksum>,
    /// The layout of the lines.
    pub layout: Layout,
    /// Write digests in base64 and not in hex.
    pub base64: bool,
    /// The part size, if the digests are S3 ETags or composite checksums.
    pub part_len: Option<NonZeroU64>,
    /// End lines with NUL, and escape no name except for a terminal.
    pub zero_terminated: bool,
    /// Which bytes of names are escaped.
    pub escaping: Escaping,
}

impl Format {
    /// Byte for byte the format of GNU's tools.
    pub fn new<C: Into<Checksum> + Copy>(checksums: &[C]) -> Self {
        Self {
            checksums: checksums.iter().map(|&it| it.into()).collect(),
            layout: Layout::Gnu,
            base64: false,
            part_len: None,
            zero_terminated: false,
            escaping: Escaping::Gnu,
        }
    }

    /// What a list in this format starts with.
    pub fn header(&self) -> Vec<u8> {
        if self.layout != Layout::Hashdeep {
            return Vec::new();
        }
        let columns: String =
            self.checksums.iter().map(|algorithm| format!("{algorithm},")).collect();
        let end = char::from(self.line_end());
        format!("%%%% HASHDEEP-1.0{end}%%%% size,{columns}filename{end}").into()
    }

    /// Appends a file's lines to `list`. A file without digests has none. It must have been
    /// hashed with this format's checksums.
    ///
    /// The GNU layouts have a line for each checksum, and become [`Tag`](Layout::Tag) if the digests'
    /// lengths would not tell those apart.
    pub fn write(&self, list: &mut Vec<u8>, file: &Hashed) {
        let Outcome::Digests { digests, len, parts } = &file.outcome else { return };
        let path = &*with_portable_separators(&file.path);
        let values = self
            .checksums
            .iter()
            .zip(digests)
            .map(|(&it, digest)| (it, self.value(digest, *parts)));
        let name = self.name(path);
        let mark: &[u8] = if matches!(name, Cow::Owned(_)) { b"\\" } else { b"" };
        let mut line = |pieces: &[&[u8]]| {
            for piece in pieces {
                list.extend_from_slice(piece);
            }
            list.push(self.line_end());
        };
        let is_ambiguous = || {
            digests
                .iter()
                .enumerate()
                .any(|(at, digest)| digests[..at].iter().any(|other| other.len() == digest.len()))
        };
        match self.layout {
            Layout::Gnu | Layout::GnuBinary if !is_ambiguous() => {
                let gap = if self.layout == Layout::Gnu { b"  " } else { b" *" };
                for (_, value) in values {
                    line(&[mark, value.as_bytes(), gap, &name]);
                }
            }
            Layout::Gnu | Layout::GnuBinary | Layout::Tag => {
                for (algorithm, value) in values {
                    let tag = algorithm.tag();
                    line(&[mark, tag.as_bytes(), b" (", &name, b") = ", value.as_bytes()]);
                }
            }
            Layout::Hashdeep => {
                let columns: String = values.map(|(_, value)| value + ",").collect();
                line(&[mark, format!("{len},{columns}").as_bytes(), &name]);
            }
            Layout::Json => {
                let mut json = Vec::new();
                let (form, digests, upkeep) = (Form::Exact, values.collect(), Upkeep::default());
                Line { form, path, len: Some(*len), digests, modified: None, upkeep }
                    .append_to(&mut json);
                line(&[&json]);
            }
        }
    }

    /// A digest as text, with the number of its parts if it is an ETag. S3 gives every checksum
    /// but MD5 in base64.
    pub fn value(&self, digest: &Digest, parts: Option<u32>) -> String {
        let is_of_s3 = self.part_len.is_some() && self.checksums != [Algorithm::Md5.into()];
        digest_text(digest, parts, self.base64 || is_of_s3)
    }

    pub(crate) fn line_end(&self) -> u8 {
        if self.zero_terminated { 0 } else { b'\n' }
    }

    /// The name as a line has it. It is owned if it needed an escape, and borrowed otherwise.
    fn name<'a>(&self, path: &'a Path) -> Cow<'a, [u8]> {
        let raw = path_bytes(path);
        // hashdeep knows no escapes, so they are kept for the names that would break a line.
        let fits_hashdeep =
            || self.layout == Layout::Hashdeep && !raw.contains(&b'\n') && !raw.contains(&b'\r');
        match self.escaping {
            Escaping::Gnu if self.zero_terminated || fits_hashdeep() => Cow::Borrowed(raw),
            escaping => escaping.apply(path),
        }
    }
}

/// On Windows, the path with `/` between its parts, which every system reads. A path that starts
/// with `\\?\` stays as it is, since Windows takes such a path literally.
fn with_portable_separators(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if cfg!(windows) && !text.starts_with(r"\\?\") => {
            Cow::Owned(text.replace('\\', "/").into())
        }
        _ => Cow::Borrowed(path),
    }
}
