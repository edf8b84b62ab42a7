//! All that a list can hold for a file: the hashes, and the checksums that are no hashes.

use std::fmt;
use std::str::FromStr;

use abreast::Algorithm;

/// A way to sum up a file: a hash, or a checksum that guards only against accidents.
///
/// **CRCs and xxHash are no cryptographic hashes.** Anyone can make a file with a given value.
/// Their values are written with the most significant byte first, as S3, SFV and `xxhsum` have them.
///
/// ```
/// use abreast::Algorithm;
/// use abreast_files::Checksum;
///
/// assert_eq!("CRC-32C".parse(), Ok(Checksum::Crc32c));
/// assert_eq!("sha256".parse(), Ok(Checksum::from(Algorithm::Sha256)));
/// assert_eq!("BLAKE2b-256".parse::<Checksum>().map(Checksum::digest_len), Ok(32));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Checksum {
    /// A hash, with digests of its usual length.
    Hash(Algorithm),
    /// BLAKE2b or SHAKE with digests of another length, as `b2sum -l` gives.
    /// [`with_len`](Self::with_len) makes one.
    #[non_exhaustive]
    Resized {
        /// The hash.
        algorithm: Algorithm,
        /// The length of a digest in bytes.
        len: u8,
    },
    /// The CRC-32 of zip, gzip, SFV files and S3. It is not that of `cksum`.
    Crc32,
    /// CRC-32C, of Google Cloud Storage and S3.
    Crc32c,
    /// CRC-64/NVME, which S3 gives an object by default.
    Crc64Nvme,
    /// XXH64.
    Xxh64,
    /// XXH3 with 64 bits.
    Xxh3,
    /// XXH3 with 128 bits.
    Xxh128,
}

/// The checksums that are no hashes, each with its names and its length. The first name is ours.
/// The others are those of S3, `xxhsum` and media hash lists.
const OTHERS: [(Checksum, &[&str], usize); 6] = [
    (Checksum::Crc32, &["crc32"], 4),
    (Checksum::Crc32c, &["crc32c"], 4),
    (Checksum::Crc64Nvme, &["crc64nvme"], 8),
    (Checksum::Xxh64, &["xxh64", "xxhash64", "xxhash64be"], 8),
    (Checksum::Xxh3, &["xxh3", "xxhash3", "xxh364"], 8),
    (Checksum::Xxh128, &["xxh128", "xxhash128", "xxh3128"], 16),
];

const RESIZABLE: [Algorithm; 3] = [Algorithm::Blake2b, Algorithm::Shake128, Algorithm::Shake256];

impl Checksum {
    /// Every hash at its usual length, and then every other checksum.
    pub fn all() -> impl Iterator<Item = Self> {
        let hashes = Algorithm::ALL.iter().copied().map(Self::Hash);
        hashes.chain(OTHERS.map(|(checksum, ..)| checksum))
    }

    /// `algorithm` with digests of `len` bytes, if it has such.
    pub fn with_len(algorithm: Algorithm, len: usize) -> Option<Self> {
        if len == algorithm.digest_len() {
            return Some(Self::Hash(algorithm));
        }
        let is_possible = RESIZABLE.contains(&algorithm) && (1..=64).contains(&len);
        is_possible.then_some(Self::Resized { algorithm, len: len as u8 })
    }

    /// What an untagged digest of `len` bytes may be, the most used first. These are all hashes.
    pub(crate) fn guesses(len: usize) -> impl Iterator<Item = Self> {
        let is_rare = |algorithm: &Algorithm| *algorithm == Algorithm::Ripemd160;
        let all = move || Algorithm::ALL.iter().copied().filter(move |it| it.digest_len() == len);
        let hashes = all().filter(move |it| !is_rare(it)).chain(all().filter(is_rare));
        // Of the shorter forms of BLAKE2b, only this one is common.
        hashes.map(Self::Hash).chain(Self::with_len(Algorithm::Blake2b, len).filter(|_| len == 32))
    }

    /// Whether it is a cryptographic hash.
    pub(crate) fn is_hash(self) -> bool {
        matches!(self, Self::Hash(_) | Self::Resized { .. })
    }

    /// The length of a value in bytes.
    pub fn digest_len(self) -> usize {
        match self {
            Self::Hash(algorithm) => algorithm.digest_len(),
            Self::Resized { len, .. } => len.into(),
            _ => self.row().1,
        }
    }

    /// The hash, if this is one at its usual length.
    pub fn algorithm(self) -> Option<Algorithm> {
        if let Self::Hash(algorithm) = self { Some(algorithm) } else { None }
    }

    /// The name in a line like `CRC32 (file) = …`.
    pub(crate) fn tag(self) -> String {
        match self {
            Self::Hash(algorithm) => algorithm.tag().into(),
            Self::Resized { algorithm, len } => {
                format!("{}-{}", algorithm.tag(), 8 * usize::from(len))
            }
            _ => self.row().0.to_ascii_uppercase(),
        }
    }

    /// The name and length of a checksum that is no hash.
    fn row(self) -> (&'static str, usize) {
        let row = OTHERS.iter().find(|(checksum, ..)| *checksum == self);
        row.map_or(("", 0), |&(_, names, len)| (names[0], len))
    }
}

impl From<Algorithm> for Checksum {
    fn from(algorithm: Algorithm) -> Self {
        Self::Hash(algorithm)
    }
}

/// The name in lower case, such as `sha256`, `blake2b-256` or `crc32c`.
impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hash(algorithm) => algorithm.fmt(f),
            _ => f.pad(&self.tag().to_ascii_lowercase()),
        }
    }
}

/// Names parse in any letter case, and with any of `-`, `_` and `/` between their parts.
impl FromStr for Checksum {
    type Err = abreast::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name.parse().map(Self::Hash).or_else(|unknown| {
            let letters = name.to_ascii_lowercase().replace(['-', '_', '/'], "");
            let resized = RESIZABLE.into_iter().find_map(|algorithm| {
                let bits = letters.strip_prefix(algorithm.name())?.parse::<usize>().ok()?;
                Self::with_len(algorithm, bits / 8).filter(|_| bits % 8 == 0)
            });
            let other = OTHERS.iter().find(|(_, names, _)| names.contains(&&*letters));
            resized.or(other.map(|&(checksum, ..)| checksum)).ok_or(unknown)
        })
    }
}

/// As its name in lower case.
impl serde::Serialize for Checksum {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
