//! Settles a list's algorithm, if all that is known is the length of its digests.
//!
//! The likeliest algorithm is tried first. A file that fails is read again with the others, and one
//! that matches is used from then on. Until then only a few of the list's files are read, so a wrong
//! guess costs a second read of those few and not of the whole list.
//!
//! The first files may all have changed, and then no algorithm matches them. So the search never
//! gives up: from then on each file's one read serves all the algorithms, until one has matched.

use crate::Checksum;
use crate::content::Claim;

/// The files that are read at once while nothing has matched. Fewer would leave lanes empty.
const MAX_PROBES: usize = 16;

/// What is known of the digests of one length.
pub struct Guess {
    /// The algorithm to read the next file with.
    pub favourite: Checksum,
    /// The number of the first entry that has matched, which it did by the favourite.
    pub proof: Option<u64>,
}

/// The guesses of one list.
#[derive(Default)]
pub struct Guesses {
    by_len: Vec<Guess>,
    /// The files that are being read, and that were started before the algorithm was known.
    probes_running: usize,
    probes_ended: usize,
    has_search_failed: bool,
}

impl Guesses {
    /// The guess for digests as long as those of `first`, which is the likeliest so far.
    pub fn of(&mut self, first: Checksum) -> &mut Guess {
        let is_same_len = |guess: &Guess| guess.favourite.digest_len() == first.digest_len();
        let index = self.by_len.iter().position(is_same_len).unwrap_or_else(|| {
            self.by_len.push(Guess { favourite: first, proof: None });
            self.by_len.len() - 1
        });
        &mut self.by_len[index]
    }

    /// Whether another file may be read now to settle a guess. If so, [`end_probe`] must follow.
    ///
    /// [`end_probe`]: Self::end_probe
    pub fn start_probe(&mut self) -> bool {
        // Missing and changed files prove nothing. Each lets one more run at once, or a list of
        // them would crawl.
        let has_room = self.probes_running < MAX_PROBES + self.probes_ended;
        self.probes_running += usize::from(has_room);
        has_room
    }

    pub fn end_probe(&mut self, was_read: bool) {
        self.probes_running -= 1;
        self.probes_ended += 1;
        self.has_search_failed |= was_read && self.by_len.iter().any(|it| it.proof.is_none());
    }

    pub fn prove(&mut self, algorithm: Checksum, entry: u64) {
        let guess = self.of(algorithm);
        if guess.proof.is_none_or(|first| entry < first) {
            *guess = Guess { favourite: algorithm, proof: Some(entry) };
        }
    }

    /// The algorithms to read an entry's file with next, given the digests that were `found` so far.
    pub fn next_tries(&mut self, first: Checksum, found: &[Claim], entry: u64) -> Vec<Checksum> {
        let is_untried = |it: &Checksum| found.iter().all(|claim| claim.algorithm != *it);
        let has_search_failed = self.has_search_failed;
        let Guess { favourite, proof } = *self.of(first);
        if is_untried(&favourite) && (proof.is_some() || !has_search_failed) {
            return vec![favourite];
        }
        // Files finish in any order, and the verdict must not depend on that. So only a proof by an
        // earlier entry rules out the other algorithms.
        if proof.is_some_and(|proof| proof < entry) {
            return Vec::new();
        }
        let others = Checksum::guesses(first.digest_len()).filter(|&other| other != first);
        [first].into_iter().chain(others).filter(is_untried).collect()
    }
}
