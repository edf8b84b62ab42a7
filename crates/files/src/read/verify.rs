//! The ticket for "verify this file", which every job that verifies sends through the pipeline.
//!
//! Most files take one read. Only one that then differs from its entry is read again: with other
//! algorithms if the list's is a guess, and with other part sizes if it has an ETag. The ticket
//! gathers facts, and leaves it to [`judge`](crate::judge) to say what they mean.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use abreast::Digest;

use super::etag;
use super::guesses::Guesses;
use super::pipeline::{self, Changed, Content, Digests, Next, Step, Task, Tasks, Ticket};
use crate::content::{Claim, UNCOUNTED};
use crate::platform::{nanoseconds, regular_len};
use crate::{Checksum, FileHasher, Fingerprint};

/// To settle a guess ahead of a job, this many small files are tried, and as many of any size.
const FILES_TRIED: usize = 8;
/// They are chosen among this many.
const FILES_LOOKED_UP: usize = 512;

/// What the tickets of one list share.
pub struct Verifier<'a> {
    hasher: &'a FileHasher,
    /// The part size to try first. If it is set, a plain digest may be a composite checksum too.
    pub part_len: Option<NonZeroU64>,
    /// A file that is written to meanwhile counts as it was read, as for GNU's tools.
    pub ignores_change: bool,
    pub unlisted: Unlisted,
    guesses: Mutex<Guesses>,
}

/// What to find out about a file that is not listed, which may be a listed one that has moved.
#[derive(Default)]
pub struct Unlisted {
    /// The algorithms to read it with, each with whether it is a guess.
    pub algorithms: Vec<(Checksum, bool)>,
    pub wants_time: bool,
    /// The digests of listed files that are gone, where those take more than one read to find.
    lost: HashSet<Digest>,
    /// The algorithms and numbers of parts of the ETags among them, by the listed size.
    lost_etags: HashMap<Option<u64>, BTreeSet<(Checksum, u32)>>,
}

impl Unlisted {
    pub fn add_lost(&mut self, content: &Fingerprint) {
        for claim in content.claims.iter().filter(|it| it.is_guess || it.parts.is_some()) {
            self.lost.insert(claim.digest);
            if let Some(parts) = claim.parts {
                self.lost_etags.entry(content.len).or_default().insert((claim.algorithm, parts));
            }
        }
    }
}

impl<'a> Verifier<'a> {
    pub fn new(hasher: &'a FileHasher) -> Self {
        let (unlisted, guesses) = Default::default();
        Self { hasher, part_len: None, ignores_change: false, unlisted, guesses }
    }

    /// For files that are read before it is known what is expected of them.
    pub fn with_algorithms(hasher: &'a FileHasher, all: impl Iterator<Item = Checksum>) -> Self {
        let unlisted =
            Unlisted { algorithms: all.map(|it| (it, false)).collect(), ..Unlisted::default() };
        Self { unlisted, ..Self::new(hasher) }
    }

    fn guesses(&self) -> MutexGuard<'_, Guesses> {
        self.guesses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The algorithm that a file has shown the guess `first` to be.
    pub fn proved(&self, first: Checksum) -> Option<Checksum> {
        let mut guesses = self.guesses();
        let guess = guesses.of(first);
        guess.proof.map(|_| guess.favourite)
    }

    /// Reads the files of `tickets`, and hands them to `take` in their order.
    pub fn run(
        &self,
        tickets: impl Iterator<Item = Verify<'a>> + Send,
        mut take: impl FnMut(Verify<'a>) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        pipeline::run(&self.hasher.reading, tickets.map(Step::Start), |finished| {
            finished.into_iter().try_for_each(|(ticket, _)| take(ticket))
        })
    }
}

/// Settles the guesses among `files` by reading a few, for a job that must know before it starts.
/// Returns whether there was a file to read.
pub fn settle_guesses(
    hasher: &FileHasher,
    files: &mut [(PathBuf, Fingerprint)],
) -> io::Result<bool> {
    let has_guess = |content: &Fingerprint| content.claims.iter().any(|claim| claim.is_guess);
    let guessed: Vec<_> = files.iter().filter(|(_, content)| has_guess(content)).collect();
    let stride = guessed.len().div_ceil(FILES_LOOKED_UP).max(1);
    let sampled: Vec<_> = guessed.into_iter().step_by(stride).collect();
    let lens = hasher.look_up_all(&sampled, |(path, _)| regular_len(path).ok());
    let mut samples: Vec<_> = lens.into_iter().zip(sampled).filter(|it| it.0.is_some()).collect();
    // Small files are quick to try, but they may be small because they were cut short.
    samples.sort_by_key(|&(len, _)| len);
    let larger = samples.split_off(samples.len().min(FILES_TRIED));
    let stride = larger.len().div_ceil(FILES_TRIED).max(1);
    samples.extend(larger.into_iter().step_by(stride));

    let verifier = Arc::new(Verifier::new(hasher));
    for (number, (_, (path, content))) in (0..).zip(&samples) {
        if content.claims.iter().any(|it| it.is_guess && verifier.proved(it.algorithm).is_none()) {
            let ticket = Verify::new(&verifier, number, path.clone(), Some(content.clone()));
            verifier.run([ticket].into_iter(), |_| Ok(()))?;
        }
    }
    let has_samples = !samples.is_empty();
    for claim in files.iter_mut().flat_map(|(_, content)| &mut content.claims) {
        if let Some(proved) = claim.is_guess.then(|| verifier.proved(claim.algorithm)).flatten() {
            *claim = Claim::plain(proved, claim.digest);
        }
    }
    Ok(has_samples)
}

/// How a file is opened.
#[derive(Clone, Copy)]
pub enum Opening {
    /// It may be of any kind, such as a pipe.
    Named,
    /// It is a regular file, with this inode number.
    Regular(u64),
    Stdin,
}

#[derive(Default)]
enum Stage {
    #[default]
    Unread,
    /// It is being read whole, with these algorithms.
    Whole(Vec<Checksum>),
    /// Its size is being looked up, which an ETag's parts depend on.
    Measuring,
    /// The algorithms and part sizes that are left to try. The last is being read.
    Parts(Vec<(Checksum, u64)>),
    /// Its time is being looked up, which tells decay from an edit.
    Dating,
    Done,
}

pub struct Verify<'a> {
    verifier: Arc<Verifier<'a>>,
    /// Its place in its list or job.
    pub number: u64,
    pub path: PathBuf,
    pub opening: Opening,
    /// `None` for a file that is not listed.
    pub expected: Option<Fingerprint>,
    pub found: io::Result<Fingerprint>,
    stage: Stage,
    is_probe: bool,
    /// A pipe cannot be read again.
    is_pipe: bool,
}

impl<'a> Verify<'a> {
    pub fn new(
        verifier: &Arc<Verifier<'a>>,
        number: u64,
        path: PathBuf,
        expected: Option<Fingerprint>,
    ) -> Self {
        let (verifier, found) = (verifier.clone(), Ok(Fingerprint::default()));
        let (opening, stage, is_probe, is_pipe) = (Opening::Named, Stage::Unread, false, false);
        Self { verifier, number, path, opening, expected, found, stage, is_probe, is_pipe }
    }

    /// Starts anew with another file, or ends with the reason why there is none.
    pub fn restart(&mut self, path: io::Result<PathBuf>) {
        self.stage = Stage::Unread;
        self.found = path.map(|path| self.path = path).map(|()| Fingerprint::default());
    }

    /// For a regular file that a walk has found.
    pub fn of_walk(self, inode: u64) -> Self {
        Self { opening: Opening::Regular(inode), ..self }
    }

    /// The plain digests to compute: for each its algorithm, whether that is a guess, and the
    /// listed claim if there is one.
    fn wanted(&self) -> impl Iterator<Item = (Checksum, bool, Option<&Claim>)> {
        let listed = self.expected.iter().flat_map(|it| &it.claims).filter(|it| it.parts.is_none());
        let unlisted = self.verifier.unlisted.algorithms.iter().filter(|_| self.expected.is_none());
        let listed = listed.map(|claim| (claim.algorithm, claim.is_guess, Some(claim)));
        listed.chain(unlisted.map(|&(algorithm, is_guess)| (algorithm, is_guess, None)))
    }

    /// The digest that bears out `claim`, or without one, that of a listed file which is gone.
    fn proof<'b>(&self, claim: Option<&Claim>, found: &'b Fingerprint) -> Option<&'b Claim> {
        match claim {
            Some(claim) => claim.proof_in(found),
            None => found.claims.iter().find(|it| self.verifier.unlisted.lost.contains(&it.digest)),
        }
    }

    /// Whether another read could still show what the file is.
    fn is_worth_rereading(&self, found: &Fingerprint) -> bool {
        let is_open = match &self.expected {
            Some(expected) => {
                let is_other_size = expected.len.zip(found.len).is_some_and(|(a, b)| a != b);
                !is_other_size && !expected.describes(found)
            }
            None => !self.verifier.unlisted.lost.is_empty() && self.proof(None, found).is_none(),
        };
        is_open && !self.is_pipe
    }

    fn start(&mut self) -> Option<Next> {
        let is_open = |first| self.verifier.proved(first).is_none();
        if self.wanted().any(|(algorithm, is_guess, _)| is_guess && is_open(algorithm)) {
            self.is_probe = self.verifier.guesses().start_probe();
            if !self.is_probe {
                return Some(Next::Wait);
            }
        }
        self.read_whole()
    }

    /// Asks for the plain digests that are still wanted, if there are any.
    fn read_whole(&mut self) -> Option<Next> {
        let found = self.found.as_ref().ok()?;
        let is_first = found.len.is_none();
        let mut algorithms = Vec::new();
        for (algorithm, is_guess, claim) in self.wanted() {
            if !is_guess {
                algorithms.extend(is_first.then_some(algorithm));
            } else if let Some(proof) = self.proof(claim, found) {
                if proof.digest.len() == algorithm.digest_len() {
                    self.verifier.guesses().prove(proof.algorithm, self.number);
                }
            } else if is_first || self.is_worth_rereading(found) {
                let mut guesses = self.verifier.guesses();
                algorithms.extend(guesses.next_tries(algorithm, &found.claims, self.number));
            }
        }
        if algorithms.is_empty() {
            return None;
        }
        let content = match self.opening {
            Opening::Named => Content::Named(self.path.clone()),
            Opening::Regular(inode) => Content::Regular(self.path.clone(), inode),
            Opening::Stdin => Content::Stdin,
        };
        let methods = algorithms.iter().map(|&it| self.verifier.hasher.method(it)).collect();
        self.stage = Stage::Whole(algorithms);
        Some(Next::Hash(Tasks::One(Task { content, methods })))
    }

    /// The algorithms and part sizes that may give an ETag for `len` bytes, the likeliest last.
    fn part_lens(&self, len: u64) -> Vec<(Checksum, u64)> {
        let (given, mut tries) = (self.verifier.part_len, Vec::new());
        let mut add = |algorithm, count, is_sized: bool| {
            let part_lens = match count {
                UNCOUNTED => etag::part_lens_without_count(len, given),
                // Some part size gives a file any number of parts. So unless its entry or its size
                // points to this file, only the uploaders' defaults are worth a read.
                _ if !is_sized => etag::part_lens_without_count(len, given),
                _ => etag::likely_part_lens(len, count, given),
            };
            let fits =
                |it: &u64| count == UNCOUNTED || len.div_ceil(*it).max(1) == u64::from(count);
            for part_len in part_lens.into_iter().filter(fits) {
                if !tries.contains(&(algorithm, part_len)) {
                    tries.push((algorithm, part_len));
                }
            }
        };
        if let Some(expected) = &self.expected {
            for claim in expected.claims.iter().filter(|it| it.parts.is_some() || given.is_some()) {
                add(claim.algorithm, claim.parts.unwrap_or(UNCOUNTED), true);
            }
        } else {
            for size in [Some(len), None] {
                for &(algorithm, count) in
                    self.verifier.unlisted.lost_etags.get(&size).into_iter().flatten()
                {
                    add(algorithm, count, size.is_some());
                }
            }
        }
        tries.reverse();
        tries
    }

    /// Asks for the next ETag that is worth a try, if there is one.
    fn read_parts(&mut self, left: Option<Vec<(Checksum, u64)>>) -> Option<Next> {
        let found = self.found.as_ref().ok()?;
        let Some(len) = found.len else {
            self.stage = Stage::Measuring;
            return Some(Next::LookUp);
        };
        if !self.is_worth_rereading(found) {
            return None;
        }
        let left = left.unwrap_or_else(|| self.part_lens(len));
        let &(algorithm, part_len) = left.last()?;
        self.stage = Stage::Parts(left);
        let method = self.verifier.hasher.method(algorithm);
        Some(Next::Hash(etag::parts(&self.path, len, part_len, method)))
    }

    /// Adds what a read has shown. `claims` makes claims of its digests.
    fn take_in(
        &mut self,
        read: &mut io::Result<Digests>,
        claims: impl FnOnce(Vec<Digest>) -> Vec<Claim>,
    ) {
        let mut read = std::mem::replace(read, Ok(Digests::default()));
        if self.verifier.ignores_change {
            read = pipeline::despite_change(read).map(|(read, _)| read);
        }
        match (&mut self.found, read) {
            (Ok(found), Ok(read)) if found.len.is_none_or(|len| len == read.len) => {
                (found.len, self.is_pipe) = (Some(read.len), !read.is_repeatable);
                let mut claims = claims(read.digests);
                claims.splice(..0, found.claims.drain(..));
                found.claims = claims;
            }
            (found, read) => {
                *found = Err(read.err().unwrap_or_else(|| io::Error::other(Changed::default())))
            }
        }
    }

    /// Names the algorithm of each guess, and drops the digests that only the search has left.
    fn finish(&mut self) -> Next {
        self.stage = Stage::Done;
        let Ok(found) = &mut self.found else { return Next::Deliver };
        let mut wants_time = self.verifier.unlisted.wants_time;
        if let Some(expected) = &mut self.expected {
            wants_time = expected.modified.is_some() && !expected.describes(found);
            for claim in expected.claims.iter_mut().filter(|claim| claim.is_guess) {
                let proved = claim.proof_in(found).map(|proof| proof.algorithm);
                claim.algorithm = proved
                    .or_else(|| self.verifier.proved(claim.algorithm))
                    .unwrap_or(claim.algorithm);
            }
            if found.claims.len() > expected.claims.len() {
                let shown = |claim: &Claim| {
                    let is_alike = |it: &&Claim| {
                        (it.algorithm, it.parts.is_some())
                            == (claim.algorithm, claim.parts.is_some())
                    };
                    claim.proof_in(found).or(found.claims.iter().find(is_alike)).copied()
                };
                found.claims = expected.claims.iter().filter_map(shown).collect();
            }
        }
        if wants_time {
            self.stage = Stage::Dating;
            return Next::LookUp;
        }
        Next::Deliver
    }
}

impl Ticket for Verify<'_> {
    fn weight(&self) -> usize {
        self.path.as_os_str().len()
            + self.expected.as_ref().map_or(0, |it| size_of_val(&it.claims[..]))
    }

    fn next(&mut self, read: &mut io::Result<Digests>) -> Next {
        let (mut next, mut parts_left) = (None, None);
        match std::mem::take(&mut self.stage) {
            Stage::Unread if self.found.is_ok() => next = self.start(),
            Stage::Whole(algorithms) => {
                let plain = |(algorithm, digest)| Claim::plain(algorithm, digest);
                self.take_in(read, |digests| {
                    algorithms.into_iter().zip(digests).map(plain).collect()
                });
                next = self.read_whole();
            }
            Stage::Parts(mut left) => {
                if let Some((algorithm, _)) = left.pop() {
                    let method = self.verifier.hasher.method(algorithm);
                    self.take_in(read, |parts| {
                        let joined = Claim::plain(algorithm, etag::join(method, &parts));
                        vec![Claim { parts: Some(parts.len() as u32), ..joined }]
                    });
                }
                parts_left = Some(left);
            }
            Stage::Measuring => {}
            Stage::Unread | Stage::Dating | Stage::Done => return Next::Deliver,
        }
        if next.is_none() && std::mem::take(&mut self.is_probe) {
            self.verifier.guesses().end_probe(self.found.is_ok());
        }
        next.or_else(|| self.read_parts(parts_left)).unwrap_or_else(|| self.finish())
    }

    fn look_up(&mut self) {
        match (&self.stage, &mut self.found) {
            (Stage::Dating, Ok(found)) => {
                found.modified =
                    self.path.metadata().and_then(|it| it.modified()).ok().map(nanoseconds);
            }
            (_, found) => *found = regular_len(&self.path).map(|len| Fingerprint::new(len, [])),
        }
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.path)
    }
}
