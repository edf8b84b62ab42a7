//! What the name of a list says about it: its algorithm, and for a sidecar the file that it is for.

use std::path::{Path, PathBuf};

use abreast::Algorithm;

use super::Fault;
use crate::checksum::Checksum;

/// The words for a family of algorithms in the names of lists, each with the family's usual name.
/// Whether we have a family is looked up in [`Checksum::all`].
const FAMILIES: [(&str, &str); 22] = [
    ("b2", "BLAKE2b"),
    ("b3", "BLAKE3"),
    ("blake2", "BLAKE2"),
    ("blake2b", "BLAKE2b"),
    ("blake2s", "BLAKE2s"),
    ("blake3", "BLAKE3"),
    ("ed2k", "ED2K"),
    ("gost", "GOST"),
    ("gost12", "Streebog"),
    ("gost94", "GOST"),
    ("k12", "KangarooTwelve"),
    ("keccak", "Keccak"),
    ("md2", "MD2"),
    ("md4", "MD4"),
    ("sha3", "SHA3"),
    ("shake", "SHAKE"),
    ("skein", "Skein"),
    ("sm3", "SM3"),
    ("streebog", "Streebog"),
    ("tiger", "Tiger"),
    ("xxh", "XXH"),
    ("xxhash", "XXH"),
];

/// What may follow a family's word, as in `SHA3-256SUMS`.
const BITS: [&str; 8] = ["", "128", "160", "192", "224", "256", "384", "512"];

/// What else ends the name of a sidecar, as in `live.iso-CHECKSUM`.
const SIDECAR_WORDS: [&str; 7] =
    ["checksum", "checksums", "digest", "digests", "hash", "sum", "sums"];

#[derive(Clone, Debug, Default)]
pub struct ListName {
    pub algorithm: Option<Checksum>,
    pub family: Option<&'static str>,
    /// The file that a list called `NAME.sha256` or the like is about.
    pub subject: Option<PathBuf>,
}

fn letters(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_'], "")
}

pub fn without_sums(word: &str) -> Option<&str> {
    ["checksums", "checksum", "sums", "sum"].iter().find_map(|end| word.strip_suffix(end))
}

pub fn family_called(word: &str) -> Option<&'static str> {
    let is_meant = |start| word.strip_prefix(start).is_some_and(|bits| BITS.contains(&bits));
    FAMILIES.iter().find(|(start, _)| is_meant(*start)).map(|(_, family)| *family)
}

impl ListName {
    pub fn of(list: &Path) -> Self {
        let extension_of =
            |path: &Path| letters(&path.extension().unwrap_or_default().to_string_lossy());
        let mut bare = list.to_owned();
        while matches!(extension_of(&bare).as_str(), "txt" | "asc") {
            bare.set_extension("");
        }

        let extension = extension_of(&bare);
        let word = without_sums(&extension).unwrap_or(&extension);
        let algorithm = match word {
            "sfv" => Some(Checksum::Crc32),
            _ => word.parse().or_else(|_| word.trim_end_matches('s').parse()).ok(),
        };
        let family = family_called(word);
        if algorithm.is_some() || family.is_some() {
            return Self { algorithm, family, subject: Some(bare.with_extension("")) };
        }

        // Words such as "tiger" and "b2" have other meanings, so a family counts only in a name of
        // the form `B2SUMS` or `manifest-sm3.txt`.
        let name = letters(&list.file_name().unwrap_or_default().to_string_lossy());
        let family = name.split('.').find_map(|part| {
            let of_bag = part.trim_start_matches("tag").strip_prefix("manifest");
            family_called(without_sums(part).or(of_bag)?)
        });
        let found =
            Checksum::all().filter(|algorithm| name.contains(&letters(&algorithm.to_string())));
        let algorithm = found.max_by_key(|algorithm| algorithm.to_string().len());
        let subject = bare.file_name().and_then(|name| {
            let (subject, last_word) = name.to_str()?.rsplit_once(['.', '-', '_'])?;
            let is_sidecar = SIDECAR_WORDS.contains(&&*letters(last_word)) && !subject.is_empty();
            is_sidecar.then(|| bare.with_file_name(subject))
        });
        Self { algorithm, family, subject }
    }

    /// All the checksums that the name may stand for.
    pub fn checksums(&self) -> Vec<Checksum> {
        // SHA-384 is no member of SHA-3.
        let is_member = |checksum: &Checksum| {
            let (name, family) = (checksum.to_string(), self.family.unwrap_or("?"));
            let rest = name.strip_prefix(&family.to_ascii_lowercase());
            rest.is_some_and(|rest| family != "SHA3" || rest.starts_with('-'))
        };
        let members = self.family.into_iter().flat_map(|_| Checksum::all().filter(is_member));
        self.algorithm.into_iter().chain(members).collect()
    }

    /// The algorithm that the name gives to an untagged digest of `len` bytes, if it gives one.
    ///
    /// # Errors
    /// If that is an algorithm which we lack.
    pub fn algorithm_for(&self, len: usize) -> Result<Option<Checksum>, Fault> {
        let members = self.checksums();
        if let (Some(family), []) = (self.family, &members[..]) {
            return Err(Fault::UnknownAlgorithm(family.into()));
        }
        // `b3sum --length` gives digests that we cannot, and a guess would call their files changed.
        if self.family == Some("BLAKE3") && len != Algorithm::Blake3.digest_len() {
            return Err(Fault::UnknownAlgorithm(format!("BLAKE3-{}", 8 * len)));
        }
        let usual = members.iter().copied().find(|member| member.digest_len() == len);
        Ok(usual.or_else(|| members.iter().find_map(|it| Checksum::with_len(it.algorithm()?, len))))
    }

    /// Whether a reader would fail to take an untagged digest in this list for one of `algorithm`.
    pub fn misleads_about(&self, algorithm: Checksum) -> bool {
        let len = algorithm.digest_len();
        match self.algorithm_for(len) {
            Ok(Some(named)) => named != algorithm,
            Ok(None) => Checksum::guesses(len).all(|guessed| guessed != algorithm),
            Err(_) => true,
        }
    }
}
