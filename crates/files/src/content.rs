//! What is known of a file's content, be that from a list or from a read.

use abreast::{Algorithm, Digest};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::Checksum;
use crate::judge::Hold;

/// The number of parts of a composite checksum whose list does not say how many there are.
pub(crate) const UNCOUNTED: u32 = 0;

/// One digest of a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Claim {
    pub algorithm: Checksum,
    /// The list does not say which algorithm this is, so it may be another hash of that length.
    pub is_guess: bool,
    pub digest: Digest,
    /// The digest is of this many parts' digests, as an ETag is.
    pub parts: Option<u32>,
}

impl Claim {
    pub fn plain(algorithm: Checksum, digest: Digest) -> Self {
        Self { algorithm, is_guess: false, digest, parts: None }
    }

    /// The digest of `found` that bears this one out.
    ///
    /// Only a hash can bear out a guess. Anyone can make a file whose XXH128 equals a listed MD5
    /// digest, and that file must not pass.
    pub fn proof_in<'a>(&self, found: &'a Fingerprint) -> Option<&'a Self> {
        found.claims.iter().find(|other| {
            self.digest == other.digest
                && (self.algorithm == other.algorithm || self.is_guess && other.algorithm.is_hash())
                && (matches!(self.parts, None | Some(UNCOUNTED)) || self.parts == other.parts)
        })
    }
}

/// What a list says of a file's content, or what a read has shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fingerprint {
    pub(crate) len: Option<u64>,
    pub(crate) claims: Vec<Claim>,
    /// The file's modification time, in nanoseconds since 1970.
    pub(crate) modified: Option<i64>,
    pub(crate) upkeep: Upkeep,
}

/// What a refresh notes beside a file's content.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Upkeep {
    /// When the content was last verified or, in the history, when it was retired. It is in
    /// nanoseconds since 1970, and 0 if it is unknown.
    pub date: i64,
    pub hold: Option<Hold>,
}

impl Upkeep {
    /// The hold, if it is for something that a read has shown.
    pub fn damage(self) -> Option<Hold> {
        self.hold.filter(|&hold| hold != Hold::Unreadable)
    }

    pub fn on(date: i64) -> Self {
        Self { date, hold: None }
    }
}

impl Fingerprint {
    /// What a read of `size` bytes has shown.
    pub fn new(size: u64, digests: impl IntoIterator<Item = (Checksum, Digest)>) -> Self {
        let claims = digests.into_iter().map(|(algorithm, digest)| Claim::plain(algorithm, digest));
        Self { len: Some(size), claims: claims.collect(), ..Self::default() }
    }

    /// The size in bytes, if it is known.
    pub fn size(&self) -> Option<u64> {
        self.len
    }

    /// A digest for each algorithm, in hex. One that is made of parts is written as S3 does: with
    /// its `-N`, and in base64 unless it is MD5.
    pub fn digests(&self) -> impl Iterator<Item = (Checksum, String)> {
        let is_first = |&(at, claim): &(usize, &Claim)| {
            self.claims[..at].iter().all(|earlier| earlier.algorithm != claim.algorithm)
        };
        self.claims.iter().enumerate().filter(is_first).map(|(_, claim)| {
            let is_base64 = claim.parts.is_some() && claim.algorithm != Algorithm::Md5.into();
            (claim.algorithm, digest_text(&claim.digest, claim.parts, is_base64))
        })
    }

    /// The start of its first digest, which tells it from nearly all other contents.
    pub(crate) fn first_bytes(&self) -> u64 {
        let digest = self.claims.first().map_or(&[][..], |claim| &claim.digest);
        digest.iter().take(8).fold(0, |all, &byte| all << 8 | u64::from(byte))
    }

    /// Whether all that this says of a file's bytes is true of those that were `found`.
    pub(crate) fn describes(&self, found: &Self) -> bool {
        self.len.is_none_or(|len| Some(len) == found.len)
            && self.claims.iter().all(|claim| claim.proof_in(found).is_some())
    }

    /// Adds what `other` says. Where the two disagree, this one comes first.
    pub(crate) fn merge(mut self, other: Self) -> Self {
        for claim in other.claims {
            if !self.claims.contains(&claim) {
                self.claims.push(claim);
            }
        }
        Self { len: self.len.or(other.len), modified: self.modified.or(other.modified), ..self }
    }
}

pub(crate) fn digest_text(digest: &Digest, parts: Option<u32>, is_base64: bool) -> String {
    let text = if is_base64 { BASE64_STANDARD.encode(digest) } else { const_hex::encode(digest) };
    match parts {
        None | Some(UNCOUNTED) => text,
        Some(parts) => format!("{text}-{parts}"),
    }
}

/// The `size` if it is known, and a member for each algorithm.
impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if let Some(len) = self.len {
            map.serialize_entry("size", &len)?;
        }
        for (algorithm, text) in self.digests() {
            map.serialize_entry(&algorithm, &text)?;
        }
        map.end()
    }
}
