//! What the name of a column or field says about its values.
//!
//! A heading is cut into words, however it is spelled: `PAIRED_FASTQ_MD5`, `md5Hash` or
//! `Size (bytes)`. The words that we know give its [`Role`]. The others are its *subject*, here
//! `pairedfastq`, which tells whose digest a column holds when a row has several files.

use super::producers::{self, Flag};
use crate::checksum::Checksum;
use crate::parse::formats::algorithm_called;
use crate::parse::list_name::family_called;

/// No heading that we understand is longer, in bytes.
const MAX_LEN: usize = 64;
/// The most words that the name of an algorithm is cut into, as in `SHA2-512/256`.
const ALGORITHM_WORDS: usize = 4;

const DIGEST: &str = "checksum checksums digest digests fixity hash hashes hashsum hashvalue sum \
                      filehash filechecksum prüfsumme";
const ALGORITHM: &str = "alg algo algorithm function method type";
const PATH: &str = "filepath fullname fullpath path pathname relativepath relpath chemin pfad ruta";
const FILE: &str = "file filename filenames files archivo bestand datei dateiname fichier";
const NAME: &str = "artifact asset key name names object nom nombre";
const ADDRESS: &str = "ftp href http https link uri url";
const FOLDER: &str = "dir directory dirname folder";
const SIZE: &str = "bytes filesize length size größe taille tamaño";
/// Words that add nothing to the others.
const FILLER: &str = "base64 content full hex in of relative the value";
/// Words that make a column a remark about a digest or file, as in `checksum_date`.
const REMARK: &str = "count date format id match matches ok status time valid verified";

/// The ways to name a file, the one that we prefer first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Path,
    File,
    /// A word such as `name`, which things other than files have too.
    Name,
    /// Where the file was downloaded from.
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Name(Naming),
    /// The folder that the name is relative to.
    Folder,
    Size,
    Digest(Option<Checksum>),
    /// An MD5 digest in S3, but any text in other stores.
    Etag,
    /// A digest by an algorithm that we lack.
    Unsupported(&'static str),
    /// The algorithm of a digest whose own heading gives none.
    Algorithm,
    /// Whether the record is a file or a folder.
    Kind,
    /// Which version of an object the record is about.
    Version,
    /// The number of parts of a composite checksum.
    PartCount,
    /// With some values, the field says this of its record.
    Flag(Flag),
    /// An object with more of its record's fields.
    Details,
    /// An object that users fill as they like. It counts only if its record has no digest.
    Metadata,
    /// What has a name in it is no file, but a person, a licence or the like.
    NoFiles,
    /// The folders that a listing did not enter.
    Subfolders,
    Other,
}

impl Role {
    pub fn is_digest(self) -> bool {
        matches!(self, Self::Digest(_) | Self::Etag | Self::Unsupported(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub role: Role,
    pub subject: String,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The words of `text` in lower case. A capital after a small letter or a digit starts a word.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in text.chars() {
        if c.is_uppercase() && (previous.is_lowercase() || previous.is_numeric()) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    spaced.to_lowercase().split_whitespace().map(str::to_owned).collect()
}

/// The role of a column that is called `word`, if that names a kind of digest.
fn kind_of_digest(word: &str) -> Option<Role> {
    // Without `sum`, a column `B2` or `B3` is hardly one of BLAKE digests.
    if word.len() <= 2 {
        return None;
    }
    let ends = ["checksum", "digest", "hash", "sums", "sum"];
    let word = ends.iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
    // Looking up an algorithm is slow, and most words of a title come by here.
    let may_be_algorithm = word.contains(|c: char| c.is_ascii_digit()) || word == "whirlpool";
    if may_be_algorithm && let Ok(algorithm) = algorithm_called(word.as_bytes()) {
        return Some(Role::Digest(Some(algorithm)));
    }
    match word {
        "crc" => Some(Role::Digest(Some(Checksum::Crc32))),
        "etag" => Some(Role::Etag),
        // The word does not say which hash of the family it is, so the value's length has to.
        "blake2" | "keccak" | "sha3" | "shake" => Some(Role::Digest(None)),
        "xxh" | "xxhash" => Some(Role::Digest(Some(Checksum::Xxh64))),
        _ => family_called(word).map(Role::Unsupported),
    }
}

/// Removes the longest run of `words` that names a kind of digest, and returns its role.
fn take_kind_of_digest(words: &mut Vec<String>) -> Option<Role> {
    for len in (1..=ALGORITHM_WORDS).rev() {
        let mut runs = words.windows(len).enumerate();
        if let Some((at, role)) =
            runs.find_map(|(at, run)| Some((at, kind_of_digest(&run.concat())?)))
        {
            words.drain(at..at + len);
            return Some(role);
        }
    }
    None
}

impl Heading {
    pub fn new(role: Role) -> Self {
        Self { role, subject: String::new() }
    }

    pub fn of(text: &str) -> Self {
        if text.len() > MAX_LEN {
            return Self::new(Role::Other);
        }
        let mut words = words(text);
        if let Some(role) = producers::role_of(&words.concat()) {
            // In a table, a column `license` may name the file of a column `license_md5`.
            return Self {
                role,
                subject: if role == Role::NoFiles { words.concat() } else { String::new() },
            };
        }
        let kind_of_digest = take_kind_of_digest(&mut words);

        // The number in `filename2` belongs to the subject.
        let lists = [DIGEST, ALGORITHM, PATH, FILE, NAME, ADDRESS, FOLDER, SIZE, FILLER];
        let is_known = |word: &str| lists.iter().any(|list| is_among(word, list));
        let mut subject = String::new();
        for word in words.iter_mut().filter(|word| !is_known(word)) {
            let letters = word.trim_end_matches(|c: char| c.is_ascii_digit()).len();
            subject +=
                &if is_known(&word[..letters]) { word.split_off(letters) } else { word.clone() };
        }

        let has = |list: &str| words.iter().any(|word| is_among(word, list));
        let role = match kind_of_digest {
            _ if has(REMARK) => Role::Other,
            Some(role) => role,
            None if has(ALGORITHM) && (has(DIGEST) || words.len() == 1) => Role::Algorithm,
            None if has(ALGORITHM) => Role::Other,
            None if has(DIGEST) => Role::Digest(None),
            None if has(SIZE) => Role::Size,
            None if has(FOLDER) => Role::Folder,
            None if has(ADDRESS) => Role::Name(Naming::Address),
            None if has(PATH) || words.concat() == "fullname" => Role::Name(Naming::Path),
            None if has(FILE) => Role::Name(Naming::File),
            None if has(NAME) => Role::Name(Naming::Name),
            None => Role::Other,
        };
        Self { role, subject }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_checksum_is_a_heading() {
        for checksum in Checksum::all() {
            for text in [checksum.tag(), format!("{checksum}sum"), format!("File {checksum} hash")]
            {
                assert_eq!(
                    Heading::of(&text),
                    Heading::new(Role::Digest(Some(checksum))),
                    "{text}"
                );
            }
        }
    }
}
