//! How files are read and hashed, whatever the job.

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use abreast::{Algorithm, Backend, Engine};
use crc_fast::CrcAlgorithm;

use crate::Progress;
use crate::checksum::Checksum;
use crate::error::bad_argument;
use crate::read::filter::Filter;
use crate::read::look_ups::look_up_all;
use crate::read::method::Method;
use crate::read::progress::Watcher;
use crate::read::settings::Settings;

/// Hashes and verifies files, in SIMD lanes and on all cores.
///
/// Every job hands its results to a callback, in order, a batch whenever one is ready. The
/// callback may run on any of the job's threads, but on one at a time. An error from it ends the
/// job and is returned.
#[derive(Clone, Default)]
pub struct FileHasher {
    /// `None` for the best.
    backend: Option<Backend>,
    avoids_sha_instructions: bool,
    pub(crate) reading: Settings,
    pub(crate) multipart_threshold: Option<u64>,
    pub(crate) hides_ok: bool,
    pub(crate) list_encoding: Option<&'static encoding_rs::Encoding>,
    pub(crate) list_prefix: Vec<u8>,
    pub(crate) drops_leading_dot: bool,
    pub(crate) filter: Filter,
    watcher: Option<Watcher>,
}

impl FileHasher {
    /// Uses every core and the best backend.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads checksum lists in the encoding that has this label in the WHATWG Encoding Standard,
    /// such as `windows-1252` or `shift_jis`. A byte-order mark overrides it. Without an encoding,
    /// names keep their bytes.
    ///
    /// # Errors
    /// If no encoding has the label.
    pub fn with_list_encoding(self, label: &str) -> io::Result<Self> {
        let Some(encoding) = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        else {
            let why = format!("unknown encoding {label:?}; give one such as windows-1252 or gbk");
            return Err(bad_argument(why));
        };
        Ok(Self { list_encoding: Some(encoding), ..self })
    }

    /// Sets the size from which a file's [ETag](Self::etags) is that of an upload in parts. By
    /// default that is the part size.
    #[must_use]
    pub fn with_multipart_threshold(self, len: u64) -> Self {
        Self { multipart_threshold: Some(len), ..self }
    }

    /// Uses at most this many threads, the calling one included. One for each core hashes, and
    /// any others wait for the storage. Without this limit, a job on slow storage starts up to 192
    /// of those.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { reading: Settings { threads: Some(threads), ..self.reading }, ..self }
    }

    /// Lets at most this many threads hash, for a caller that runs several jobs at once. Unlike
    /// [`with_threads`](Self::with_threads), it leaves other threads to wait for the storage.
    #[must_use]
    pub fn with_hashing_threads(self, threads: NonZeroUsize) -> Self {
        Self { reading: Settings { hashers: Some(threads), ..self.reading }, ..self }
    }

    /// Reads one file at a time from start to end, for tape and the like. Spinning disks are
    /// recognised without this.
    #[must_use]
    pub fn sequential(self) -> Self {
        Self { reading: Settings { is_sequential: true, ..self.reading }, ..self }
    }

    /// Reads files from the medium and not from the page cache, as a check straight after a copy
    /// must. Where the cache cannot be bypassed, a file fails with [`io::ErrorKind::Unsupported`]:
    /// pipes, files that exist only in memory, ZFS, and systems other than Linux and Windows.
    #[must_use]
    pub fn direct(self) -> Self {
        Self { reading: Settings { is_direct: true, ..self.reading }, ..self }
    }

    /// Maps large files that are cached, which is faster than reading them. Only Linux does.
    ///
    /// This installs a handler for `SIGBUS` in the process, so that a file that shrinks or cannot be
    /// read fails by itself. Any other such signal goes to the handler that was there before. The
    /// program must not replace ours while a job runs.
    #[must_use]
    pub fn with_signal_handler(self) -> Self {
        Self { reading: Settings { may_map: true, ..self.reading }, ..self }
    }

    /// Leaves out of hashing and audits the files and folders that match `pattern`.
    ///
    /// The pattern may match a path from any of its parts on: `*.tmp`, `.git`, `raw/*.bak`. `*`
    /// stops at `/` and `**` does not; with a `/` at its end the pattern matches only folders.
    ///
    /// # Errors
    /// If the pattern is no valid glob.
    pub fn excluding(mut self, pattern: &str) -> io::Result<Self> {
        self.filter.add_pattern(pattern)?;
        Ok(self)
    }

    /// Leaves one file out of the trees that are walked, under whatever name it is found: the file
    /// that the results go to, say.
    #[must_use]
    pub fn excluding_file(mut self, path: &Path) -> Self {
        self.filter.add_file(path);
        self
    }

    /// Calls `watch` ten times a second during a job, on a thread of its own, and once at its end.
    /// Breaking stops the job, which then fails with [`io::ErrorKind::Interrupted`].
    #[must_use]
    pub fn with_progress(
        self,
        watch: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { watcher: Some(Arc::new(watch)), ..self }
    }

    /// Makes the jobs that verify leave out the report on each file that is [as
    /// listed](crate::Status::Ok). They still count those.
    #[must_use]
    pub fn reporting_only_findings(self) -> Self {
        Self { hides_ok: true, ..self }
    }

    /// Takes `prefix`, and any `/` or `\` after it, off the names in the lists that are verified or
    /// [read](Self::read_list). Names that do not start with it stay as they are.
    #[must_use]
    pub fn stripping_prefix(self, prefix: impl AsRef<OsStr>) -> Self {
        Self { list_prefix: prefix.as_ref().as_encoded_bytes().to_vec(), ..self }
    }

    /// Calls the files that are hashed `a` and not `./a`, which some programs reject in a list.
    #[must_use]
    pub fn without_leading_dot(self) -> Self {
        Self { drops_leading_dot: true, ..self }
    }

    /// Uses nothing above `backend`.
    ///
    /// # Errors
    /// If the CPU lacks the backend.
    pub fn with_backend(self, backend: Backend) -> Result<Self, abreast::Error> {
        Engine::new(Algorithm::Sha256).with_backend(backend)?;
        Ok(Self { backend: Some(backend), ..self })
    }

    /// Works as on a CPU without SHA instructions.
    #[must_use]
    pub fn without_sha_instructions(self) -> Self {
        Self { avoids_sha_instructions: true, ..self }
    }

    /// The engine that these settings give for `algorithm`.
    pub fn engine(&self, algorithm: Algorithm) -> Engine {
        let engine = Engine::new(algorithm);
        let engine = self.backend.and_then(|it| engine.with_backend(it).ok()).unwrap_or(engine);
        if self.avoids_sha_instructions { engine.without_sha_instructions() } else { engine }
    }

    pub(crate) fn method(&self, checksum: impl Into<Checksum>) -> Method {
        match checksum.into() {
            Checksum::Hash(algorithm) => Method::Lanes(self.engine(algorithm)),
            Checksum::Resized { algorithm, len } => {
                let engine = self.engine(algorithm);
                Method::Lanes(engine.with_digest_len(len.into()).unwrap_or(engine))
            }
            Checksum::Crc32 => Method::Crc(CrcAlgorithm::Crc32IsoHdlc, 4),
            Checksum::Crc32c => Method::Crc(CrcAlgorithm::Crc32Iscsi, 4),
            Checksum::Crc64Nvme => Method::Crc(CrcAlgorithm::Crc64Nvme, 8),
            Checksum::Xxh64 => Method::Xxh64,
            Checksum::Xxh3 => Method::Xxh3,
            Checksum::Xxh128 => Method::Xxh128,
        }
    }

    /// What `look_up` gives for each of `items`. On slow storage, many run at once.
    pub(crate) fn look_up_all<T: Sync, R: Send>(
        &self,
        items: &[T],
        look_up: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        look_up_all(&self.reading, items, look_up)
    }

    /// Runs a job under the watcher, if there is one. `total` is the job's bytes, if it knows them.
    pub(crate) fn watched<R>(&self, total: Option<u64>, job: impl FnOnce(&Self) -> R) -> R {
        let Some(watch) = &self.watcher else { return job(self) };
        let mut hasher = self.clone();
        (hasher.watcher, hasher.reading.meter) = (None, Arc::default());
        hasher.reading.meter.watch(watch, total, || job(&hasher))
    }
}

impl fmt::Debug for FileHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileHasher")
            .field("backend", &self.backend)
            .field("threads", &self.reading.threads)
            .finish_non_exhaustive()
    }
}
