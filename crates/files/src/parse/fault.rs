//! Why a part of a list is no entry.

use crate::Checksum;

/// Why a line or a record of a list is no entry. All but [`Prose`](Self::Prose) mean that a file
/// may have gone unchecked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant is")]
pub enum Fault {
    /// A title or other text.
    #[error("not a checksum line")]
    Prose,
    #[error("improperly formatted checksum line")]
    Malformed,
    #[error("improperly formatted checksum line: {}", about_length(*.0))]
    DigestLength(usize),
    #[error("the line has NUL bytes: the list is damaged, or is UTF-16 without a byte-order mark")]
    NulBytes,
    #[error("the algorithm {0:?} is not supported")]
    UnknownAlgorithm(String),
    #[error("algorithm mismatch: {wanted} was asked for, but the line is tagged {tagged}")]
    OtherAlgorithm { wanted: Checksum, tagged: Checksum },
    #[error("algorithm mismatch: the digest has {}, not of {wanted}", about_likeness(*len))]
    OtherLength { wanted: Checksum, len: usize },
    #[error("the file name is missing; add it after the digest, or call the list NAME.{0}")]
    NoName(Checksum),
    #[error("PowerShell truncated the path; write the list with Format-List or Export-Csv")]
    TruncatedPath,
    #[error("the line is an error message, so a file is missing from the list")]
    ErrorMessage,
    #[error("the line has a name but no digest")]
    NoDigest,
    #[error("{name:?} cannot be verified: {why}")]
    Unverifiable { name: String, why: &'static str },
    #[error("the line may be a comment or an entry; remove it, or put ./ before its name")]
    CommentOrEntry,
    #[error("the list ends in the middle of a line")]
    CutShort,
    #[error("the name has an unknown escape")]
    BadEscape,
    #[error("a list on standard input cannot name standard input")]
    NamesItself,
    #[error("a quote in the row is not closed, so the rows below it cannot be told apart")]
    OpenQuote,
    #[error("the row has more cells than the header; put quotes around a cell with a separator")]
    ExtraCells,
    #[error("the table has no column of digests; call that one after its algorithm, as in md5")]
    NoDigestColumn,
    #[error("the table has no column of names; call that one path or filename")]
    NoNameColumn,
    #[error("it is beyond the limit of {0}")]
    Limit(&'static str),
    #[error("the list refers to {0:?}, which is missing, changed or out of reach")]
    OtherList(String),
    #[error("the listing says that more pages follow or precede, and they are not there")]
    MorePages,
    #[error(
        "the listing has the folder {0:?} but nothing in it; list the files recursively, and only them"
    )]
    UnlistedFolder(String),
}

fn about_length(digits: usize) -> String {
    match digits {
        8 | 16 => format!(
            "{digits} hex digits are too few for a hash; if they are a CRC or xxHash, name it with {}",
            crate::Advice::Algorithm
        ),
        _ => format!("no algorithm has digests of {digits} hex digits"),
    }
}

fn about_likeness(len: usize) -> String {
    match Checksum::guesses(len).next() {
        Some(like) => format!("the length of {like}"),
        None => format!("a length of {} bits", 8 * len),
    }
}

impl Fault {
    pub(super) fn unverifiable(name: &[u8], why: &'static str) -> Self {
        Self::Unverifiable { name: String::from_utf8_lossy(name).into_owned(), why }
    }
}
