//! Completes a draft into an entry, by giving each of its digests an algorithm.

use abreast::Algorithm;

use super::{Draft, Entry, Fault, Form, ListName, Value};
use crate::content::Claim;
use crate::{Checksum, Fingerprint};

/// What is known of a list's algorithms before it is read.
pub struct Algorithms {
    /// Those that the caller allows; empty for any.
    pub wanted: Vec<Checksum>,
    pub list_name: ListName,
}

impl Algorithms {
    /// The checksums that the caller or the list's name announces.
    pub fn announced(&self) -> Vec<Checksum> {
        if self.wanted.is_empty() { self.list_name.checksums() } else { self.wanted.clone() }
    }

    pub(super) fn complete(&self, draft: Draft) -> Result<Entry, Fault> {
        let Draft { name, form, digests, len, modified, upkeep, layout, other } = draft;
        let (mut claims, mut unwanted) = (Vec::with_capacity(digests.len()), Fault::Malformed);
        for (tag, value) in digests {
            match (self.claim(tag, value), tag) {
                (Ok(claim), _) => claims.push(claim),
                (Err(fault), Some(tag)) if tag.digest_len() != value.digest.len() => {
                    return Err(fault);
                }
                // A file that has a digest of a wanted algorithm may have others too.
                (Err(fault), _) => unwanted = fault,
            }
        }
        let other = other.and_then(|other| self.complete(*other).ok());
        let Some(first) = claims.first() else { return other.ok_or(unwanted) };
        if name.is_empty() && self.list_name.subject.is_none() {
            return Err(Fault::NoName(first.algorithm));
        }
        let form = if form == Form::Plain && layout.is_some() { Form::Exact } else { form };
        let content = Fingerprint { len, claims, modified, upkeep };
        Ok(Entry { name, content, form, other: other.map(Box::new) })
    }

    /// As for `b2sum`, to ask for BLAKE2b is to take it at any length.
    fn wanted_of_len(&self, len: usize) -> impl Iterator<Item = Checksum> {
        let blake2b = Checksum::with_len(Algorithm::Blake2b, len)
            .filter(|_| self.wanted.contains(&Algorithm::Blake2b.into()));
        self.wanted.iter().copied().filter(move |it| it.digest_len() == len).chain(blake2b)
    }

    /// The algorithm comes from the caller, the tag, the list's name or the length, in this order.
    fn claim(&self, tag: Option<Checksum>, value: Value) -> Result<Claim, Fault> {
        let Value { digest, parts, .. } = value;
        let len = digest.len();
        let (algorithm, is_guess) = match (tag, self.wanted.first()) {
            (Some(wanted), _) if wanted.digest_len() != len => {
                return Err(Fault::OtherLength { wanted, len });
            }
            (Some(tagged), Some(&wanted)) if self.wanted_of_len(len).all(|it| it != tagged) => {
                return Err(Fault::OtherAlgorithm { wanted, tagged });
            }
            (Some(tagged), _) => (tagged, false),
            (None, Some(&wanted)) => {
                (self.wanted_of_len(len).next().ok_or(Fault::OtherLength { wanted, len })?, false)
            }
            (None, None) => {
                match (self.list_name.algorithm_for(len)?, Checksum::guesses(len).next()) {
                    // `sha256sum > B3SUMS` is an easy slip. So a name is certain only if it gives the
                    // usual algorithm of its length, and otherwise it is the first guess.
                    (Some(named), usual) => (named, usual.is_some_and(|usual| usual != named)),
                    (None, Some(usual)) => (usual, true),
                    (None, None) => return Err(Fault::DigestLength(2 * len)),
                }
            }
        };
        Ok(Claim { algorithm, is_guess: is_guess && parts.is_none(), digest, parts })
    }
}
