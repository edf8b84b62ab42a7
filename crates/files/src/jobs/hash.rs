//! Hashing named files and trees.

use std::io;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use abreast::{Algorithm, Digest};

use crate::error::bad_argument;
use crate::read::etag;
use crate::read::inputs::{self, Source};
use crate::read::method::Method;
use crate::read::pipeline::{self, Content, Digests, Next, Step, Task, Tasks, Ticket};
use crate::read::walk::{self, Found};
use crate::{Checksum, FileHasher, Input, Skip};

/// What became of one file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hashed {
    /// The name, as it was given or found.
    pub path: PathBuf,
    /// The digests, or why there are none.
    pub outcome: Outcome,
}

/// The digests of a file, or why there are none.
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// The file was read to its end.
    #[non_exhaustive]
    Digests {
        /// One for each algorithm, in their order.
        digests: Vec<Digest>,
        /// The bytes that were read.
        len: u64,
        /// For an ETag of a multipart upload, the number of parts.
        parts: Option<u32>,
    },
    /// The file, or a folder, could not be read.
    Failed(io::Error),
    /// A walk passed over it.
    Skipped(Skip),
    /// It was written to while it was read. Inside are the digests of the bytes that were read,
    /// which the file may never have had all at once. [`Format`](crate::Format) writes no line for it.
    Changed(Box<Hashed>),
}

/// Which digests to compute.
pub(crate) enum Recipe {
    Plain(Vec<Method>),
    Etag { method: Method, part_len: u64, threshold: u64 },
}

impl Recipe {
    /// With a part size, it gives what S3 reports for an upload in such parts.
    pub fn new(
        hasher: &FileHasher,
        checksums: &[Checksum],
        part_len: Option<NonZeroU64>,
    ) -> io::Result<Self> {
        use Algorithm::{Md5, Sha1, Sha256, Sha512};
        match (checksums, part_len) {
            // S3 has this one only for the whole object, however that was uploaded.
            (checksums, None) | (checksums @ [Checksum::Crc64Nvme], _) => {
                Ok(Self::Plain(checksums.iter().map(|&it| hasher.method(it)).collect()))
            }
            (&[checksum], Some(part_len))
                if !checksum.is_hash()
                    || matches!(checksum, Checksum::Hash(Md5 | Sha1 | Sha256 | Sha512)) =>
            {
                let (method, part_len) = (hasher.method(checksum), part_len.get());
                let threshold = hasher.multipart_threshold.unwrap_or(part_len);
                Ok(Self::Etag { method, part_len, threshold })
            }
            _ => Err(bad_argument(
                "S3 takes one algorithm: md5, sha1, sha256, sha512, crc32, crc32c, crc64nvme, xxh64, xxh3 or xxh128",
            )),
        }
    }

    fn outcome(&self, Digests { digests, len, .. }: Digests) -> Outcome {
        match *self {
            Self::Etag { threshold, .. } if len < threshold && digests.len() > 1 => {
                let why = "it ended below the multipart threshold; save it to a file first";
                Outcome::Failed(io::Error::other(why))
            }
            Self::Etag { method, threshold, .. } if len >= threshold => Outcome::Digests {
                digests: vec![etag::join(method, &digests)],
                len,
                parts: Some(digests.len() as u32),
            },
            _ => Outcome::Digests { digests, len, parts: None },
        }
    }
}

/// What all the names of a job share.
struct Context<'a> {
    hasher: &'a FileHasher,
    recipe: &'a Recipe,
}

/// One name on its way to an outcome.
struct NameTicket<'a> {
    context: &'a Context<'a>,
    path: PathBuf,
    stage: Stage,
}

enum Stage {
    /// A walk found something that may be a link to a file.
    Unexamined,
    /// An ETag's parts depend on the size.
    Unmeasured,
    /// A regular file, with its size if that has been looked up.
    Ready(Option<u64>),
    /// Its ETag has to be made in one pass. The flag says that it is standard input.
    Stream(bool),
    /// The pipeline is reading it. Parts must add up to this size.
    Reading(Option<u64>),
    Streamed(io::Result<Digests>),
    Known(Outcome),
    LeftOut,
}

impl<'a> NameTicket<'a> {
    fn step(context: &'a Context<'a>, source: Source) -> Step<Self> {
        let ticket = |path, stage| Self { context, path, stage };
        let read = |path: PathBuf, content: &dyn Fn(PathBuf) -> Content, etag_stage| {
            let Recipe::Plain(methods) = context.recipe else {
                return Step::Start(ticket(path, etag_stage));
            };
            let task = Task { content: content(path.clone()), methods: methods.clone() };
            Step::Hash(Tasks::One(task), ticket(path, Stage::Reading(None)))
        };
        match source {
            Source::Named(path) => read(path, &Content::Named, Stage::Unmeasured),
            Source::Walked(path, Found::File(inode)) => {
                read(path, &|path| Content::Regular(path, inode), Stage::Unmeasured)
            }
            Source::Stdin => read("-".into(), &|_| Content::Stdin, Stage::Stream(true)),
            Source::Walked(path, Found::Other) => Step::Start(ticket(path, Stage::Unexamined)),
            Source::Walked(path, Found::Unreadable(error)) | Source::Failed(path, error) => {
                Step::Start(ticket(path, Stage::Known(Outcome::Failed(error))))
            }
            Source::Stall => Step::Stall,
        }
    }

    /// The tasks for a regular file, and the size that they must add up to if they are parts.
    fn tasks(&self, len: Option<u64>) -> (Tasks, Option<u64>) {
        let whole =
            |methods| Tasks::One(Task { content: Content::Regular(self.path.clone(), 0), methods });
        match (self.context.recipe, len) {
            (Recipe::Plain(methods), _) => (whole(methods.clone()), None),
            (&Recipe::Etag { method, part_len, threshold }, Some(len))
                if len > part_len.min(threshold) =>
            {
                let part_len =
                    if len < threshold { len } else { etag::adjusted_part_len(len, part_len) };
                (etag::parts(&self.path, len, part_len, method), Some(len))
            }
            (&Recipe::Etag { method, .. }, len) => (whole(vec![method]), len),
        }
    }

    fn examine(&self) -> Stage {
        if self.context.hasher.filter.is_link_to_excluded_file(&self.path) {
            return Stage::LeftOut;
        }
        match (walk::examine(&self.path), self.context.recipe) {
            (Ok(None), Recipe::Plain(_)) => Stage::Ready(None),
            (Ok(None), Recipe::Etag { .. }) => self.measure(),
            (Ok(Some(why)), _) => Stage::Known(Outcome::Skipped(why)),
            (Err(error), _) => Stage::Known(Outcome::Failed(error)),
        }
    }

    fn measure(&self) -> Stage {
        match self.path.metadata() {
            Ok(metadata) if metadata.is_file() && metadata.len() > 0 => {
                Stage::Ready(Some(metadata.len()))
            }
            // Files in `/proc` claim to be empty.
            Ok(_) => Stage::Stream(false),
            Err(error) => Stage::Known(Outcome::Failed(error)),
        }
    }

    fn finish(self, read: io::Result<Digests>) -> Option<Hashed> {
        let Self { context, path, stage } = self;
        let (read, planned_len) = match stage {
            Stage::LeftOut => return None,
            Stage::Known(outcome) => return Some(Hashed { path, outcome }),
            Stage::Streamed(read) => (read, None),
            Stage::Reading(planned_len) => (read, planned_len),
            _ => (Err(io::Error::other("it was not read")), None),
        };
        let outcome = match pipeline::despite_change(read) {
            Ok((found, false)) if planned_len.is_none_or(|len| len == found.len) => {
                context.recipe.outcome(found)
            }
            Ok((found, _)) => {
                let outcome = context.recipe.outcome(found);
                Outcome::Changed(Box::new(Hashed { path: path.clone(), outcome }))
            }
            Err(error) => Outcome::Failed(error),
        };
        Some(Hashed { path, outcome })
    }
}

impl Ticket for NameTicket<'_> {
    fn weight(&self) -> usize {
        self.path.as_os_str().len()
    }

    fn next(&mut self, _: &mut io::Result<Digests>) -> Next {
        match self.stage {
            Stage::Unexamined | Stage::Unmeasured => Next::LookUp,
            Stage::Stream(_) => Next::LookUpInTurn,
            Stage::Ready(len) => {
                let (tasks, planned_len) = self.tasks(len);
                self.stage = Stage::Reading(planned_len);
                Next::Hash(tasks)
            }
            _ => Next::Deliver,
        }
    }

    fn look_up(&mut self) {
        let stage = std::mem::replace(&mut self.stage, Stage::LeftOut);
        self.stage = match (stage, self.context.recipe) {
            (Stage::Unexamined, _) => self.examine(),
            (Stage::Stream(is_stdin), &Recipe::Etag { method, part_len, .. }) => {
                let content =
                    if is_stdin { Content::Stdin } else { Content::Named(self.path.clone()) };
                let settings = &self.context.hasher.reading;
                Stage::Streamed(etag::parts_of_stream(content, part_len, method, settings))
            }
            _ => self.measure(),
        };
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

fn drop_leading_dot(path: &mut PathBuf) {
    // In a list, a bare `-` would mean standard input.
    if let Ok(rest) = path.strip_prefix(".")
        && !matches!(rest.to_str(), Some("" | "-"))
    {
        *path = rest.to_owned();
    }
}

impl FileHasher {
    /// Hashes each input with all of `checksums`, which may be [`Algorithm`]s, reading it once.
    ///
    /// A file that cannot be read is reported, and the others are still hashed.
    ///
    /// # Errors
    /// Only those of `report`.
    pub fn hash<C: Into<Checksum> + Copy>(
        &self,
        checksums: &[C],
        inputs: &[Input],
        report: impl FnMut(Vec<Hashed>) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let recipe = Recipe::Plain(checksums.iter().map(|&it| self.method(it)).collect());
        self.hash_where(&recipe, inputs, |_| true, report)
    }

    /// Like [`hash`](Self::hash), but gives what S3 reports for an upload in parts of `part_len`
    /// bytes: with MD5 its ETag, and with another checksum its composite checksum.
    ///
    /// A file below the [threshold](Self::with_multipart_threshold) gets its plain digest. As in AWS's
    /// tools, the part size is doubled for a file that would have more than 10,000 parts.
    ///
    /// # Errors
    /// Those of `report`; or if S3 does not have the checksum.
    pub fn etags(
        &self,
        checksum: impl Into<Checksum>,
        part_len: NonZeroU64,
        inputs: &[Input],
        report: impl FnMut(Vec<Hashed>) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let recipe = Recipe::new(self, &[checksum.into()], Some(part_len))?;
        self.hash_where(&recipe, inputs, |_| true, report)
    }

    pub(crate) fn hash_where(
        &self,
        recipe: &Recipe,
        inputs: &[Input],
        is_wanted: impl Fn(&Path) -> bool + Sync,
        mut report: impl FnMut(Vec<Hashed>) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        self.watched(None, |hasher| {
            let context = Context { hasher, recipe };
            let sources = inputs::sources(inputs.iter().cloned(), &hasher.reading, &hasher.filter);
            let steps = sources.filter_map(|mut source| {
                let is_wanted = match &mut source {
                    Source::Named(path) | Source::Walked(path, _) => {
                        if hasher.drops_leading_dot {
                            drop_leading_dot(path);
                        }
                        is_wanted(path)
                    }
                    Source::Stdin => is_wanted(Path::new("-")),
                    Source::Failed(..) | Source::Stall => true,
                };
                is_wanted.then(|| NameTicket::step(&context, source))
            });
            pipeline::run(&hasher.reading, steps, |finished| {
                report(
                    finished.into_iter().filter_map(|(ticket, read)| ticket.finish(read)).collect(),
                )
            })
        })
    }
}
