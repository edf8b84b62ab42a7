//! An algorithm, and the kernels that may compute it.
//!
//! An engine is the only way from an algorithm to its kernels. Every public function that takes
//! `impl Into<Engine>` is `#[inline(always)]`, so the engine is made in the caller, where the
//! algorithm is usually a constant. The other hashes are then never referred to, and the linker drops
//! them.

#![cfg_attr(not(feature = "std"), allow(unused_variables, reason = "nothing is timed"))]

use core::{fmt, ptr};

use abreast_lanes::Line;

use crate::choice::{Choices, Plan, Purpose, fastest_that_iterates};
use crate::framing::Framing;
use crate::hashes::Family;
use crate::kernel::{IterateFn, Kernel, Loops};
use crate::scheduler::Batch;
use crate::{Algorithm, Backend, Error};

/// An [`Algorithm`] with a choice of how to compute it.
///
/// Every function that takes an algorithm takes an engine too. A plain algorithm gets all that
/// the CPU offers, which is what most programs want. No choice changes a digest, except
/// that of its [length](Self::with_digest_len).
///
/// ```
/// use abreast::{Algorithm, Backend, Engine};
///
/// for backend in Backend::available() {
///     let engine = Engine::new(Algorithm::Sha256).with_backend(backend)?;
///     assert_eq!(abreast::hash(engine, "abc"), abreast::hash(Algorithm::Sha256, "abc"));
/// }
/// # Ok::<(), abreast::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Engine {
    algorithm: Algorithm,
    family: &'static Family,
    digest_len: u8,
    backend: Backend,
    sha_instructions: bool,
    timing: bool,
    threads: u16,
    kernel: Option<&'static Kernel>,
}

impl Engine {
    /// The algorithm on the best backend of this CPU.
    #[inline(always)]
    pub fn new(algorithm: Algorithm) -> Self {
        Self::of_family(algorithm, algorithm.family())
    }

    #[inline]
    pub(crate) fn of_family(algorithm: Algorithm, family: &'static Family) -> Self {
        Self {
            algorithm,
            family,
            digest_len: algorithm.digest_len() as u8,
            backend: Backend::best(),
            sha_instructions: true,
            timing: true,
            threads: 1,
            kernel: None,
        }
    }

    /// Makes digests of `len` bytes: 1 to 64 for BLAKE2b and SHAKE, and 1 to 32 for BLAKE2s. Every
    /// function that takes this engine then gives and expects digests of that length.
    ///
    /// BLAKE2 mixes the length into the hash, so a shorter digest is not the start of a longer one.
    /// For more than 64 bytes of SHAKE, see [`xof_into`](crate::xof_into).
    ///
    /// ```
    /// # #[cfg(feature = "blake2")] {
    /// use abreast::{Algorithm, Engine};
    ///
    /// let blake2b_256 = Engine::new(Algorithm::Blake2b).with_digest_len(32)?;
    /// assert!(abreast::hash(blake2b_256, "abc").to_string().starts_with("bddd813c63423972"));
    /// # }
    /// # Ok::<(), abreast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the algorithm has no digests of that length. Its usual length is always allowed.
    pub fn with_digest_len(self, len: usize) -> Result<Self, Error> {
        if !self.algorithm.digest_lens().contains(&len) {
            return Err(Error::UnavailableDigestLength { algorithm: self.algorithm, len });
        }
        Ok(Self { digest_len: len as u8, ..self })
    }

    /// Uses nothing above `backend`. This undoes [`with_kernel`](Self::with_kernel).
    ///
    /// # Errors
    /// If the CPU lacks the backend.
    pub fn with_backend(self, backend: Backend) -> Result<Self, Error> {
        if !backend.is_available() {
            return Err(Error::UnavailableBackend { backend });
        }
        Ok(Self { backend, kernel: None, ..self })
    }

    /// Works as on a CPU without SHA instructions. This undoes [`with_kernel`](Self::with_kernel).
    #[must_use]
    pub fn without_sha_instructions(self) -> Self {
        Self { sha_instructions: false, kernel: None, ..self }
    }

    /// Keeps to the fixed preference among kernels, which depends on the CPU's features alone. This
    /// engine then never reads a clock, and makes the same choices in every run.
    ///
    /// `ABREAST_TIMING=off` in the environment does the same for a whole process, and so does a build
    /// without the feature `std`.
    ///
    /// ```
    /// use abreast::{Algorithm, Engine};
    ///
    /// let engine = Engine::new(Algorithm::Sha1).without_timing();
    /// assert_eq!(abreast::hash(engine, "abc"), abreast::hash(Algorithm::Sha1, "abc"));
    /// ```
    #[must_use]
    pub fn without_timing(self) -> Self {
        Self { timing: false, ..self }
    }

    /// Lets a batch in memory use up to this many threads, the calling one included. By default it
    /// uses that one alone.
    ///
    /// Threads start with each call, and only for a batch large enough to repay them. One that
    /// cannot be created is done without.
    #[cfg(feature = "std")]
    #[must_use]
    pub fn with_threads(self, threads: core::num::NonZeroUsize) -> Self {
        crate::threads::link();
        Self { threads: threads.get().try_into().unwrap_or(u16::MAX), ..self }
    }

    /// Uses the kernel of this name for everything, however few of its lanes are filled. This is
    /// for tests and measurements.
    ///
    /// # Errors
    /// If the name is not among [`kernels`](Self::kernels). Those that are never chosen, such as
    /// `sse2+scalar`, need the Cargo feature `all-kernels`.
    pub fn with_kernel(self, name: &str) -> Result<Self, Error> {
        match self.kernels().find(|kernel| kernel.name() == name) {
            None => Err(Error::UnavailableKernel {
                algorithm: self.algorithm,
                name: crate::error::kept(name),
            }),
            kernel => Ok(Self { kernel, ..self }),
        }
    }

    /// The algorithm.
    #[inline]
    pub fn algorithm(self) -> Algorithm {
        self.algorithm
    }

    /// The length of a digest in bytes, which is the algorithm's unless another was chosen.
    #[inline]
    pub fn digest_len(self) -> usize {
        self.digest_len.into()
    }

    /// The highest backend in use.
    pub fn backend(self) -> Backend {
        self.backend
    }

    /// The kernels that the CPU, the backend and the choice about SHA instructions allow.
    #[inline]
    pub fn kernels(self) -> impl Iterator<Item = &'static Kernel> {
        self.family.kernels.iter().filter(move |kernel| {
            self.backend.includes(kernel.backend())
                && (self.sha_instructions || !kernel.uses_sha_instructions())
                && kernel.is_supported()
        })
    }

    /// The kernel that is used while `messages` messages are unfinished. With `usize::MAX`, its
    /// [`lanes`](Kernel::lanes) are the least number of messages that reach full speed.
    ///
    /// The choice starts as a fixed preference by the CPU's features. [Timing](Self::without_timing)
    /// may change it after 32 MiB, 256 MiB and 2 GiB of work.
    pub fn kernel_for(self, messages: usize) -> &'static Kernel {
        self.plan().kernel(messages)
    }

    /// How many messages reach full speed if they are too long for the CPU's caches. That may be
    /// fewer than the lanes of the widest kernel.
    pub fn lanes_from_memory(self) -> usize {
        self.plan().lanes_from_memory()
    }

    pub(crate) fn on_one_thread(self) -> Self {
        Self { threads: 1, ..self }
    }

    #[inline]
    pub(crate) fn threads(self) -> usize {
        self.threads.into()
    }

    /// A batch whose messages carry on from `starts`, which is one state for all or one for each.
    /// `done` is the number of bytes that have been compressed into those states.
    #[inline]
    pub(crate) fn batch(self, starts: &[Line], done: u64) -> Batch<'_> {
        Batch { plan: self.plan(), family: self.family, starts, done, head: &[] }
    }

    #[inline]
    pub(crate) fn family(self) -> &'static Family {
        self.family
    }

    #[inline]
    pub(crate) fn initial_state(self) -> &'static [Line] {
        self.algorithm.initial_state(self.digest_len(), self.family.state_lines)
    }

    #[inline]
    pub(crate) fn framing(self) -> Framing {
        self.family.framing
    }

    #[inline]
    fn choices(self) -> &'static Choices {
        self.family.choices.get(self.backend, self.sha_instructions)
    }

    /// The kernel for `len` more bytes of a lone message.
    #[inline]
    pub(crate) fn single_kernel(self, len: usize) -> &'static Kernel {
        if let Some(kernel) = self.kernel {
            return kernel;
        }
        #[cfg(feature = "std")]
        if self.timing {
            let (timing, all) = (&self.choices().alone, self.family.kernels);
            timing.expect_work(len, all, self.kernels());
            if let Some(table) = timing.table(Purpose::Messages) {
                return Plan::Fastest(table, all).kernel(1);
            }
        }
        self.fixed_plan().kernel(1)
    }

    #[inline]
    pub(crate) fn plan(self) -> Plan {
        self.plan_for(Purpose::Messages)
    }

    #[inline]
    pub(crate) fn plan_for(self, _purpose: Purpose) -> Plan {
        if let Some(kernel) = self.kernel {
            return Plan::Only(kernel);
        }
        #[cfg(feature = "std")]
        if let Some(table) = self.choices().together.table(_purpose).filter(|_| self.timing) {
            return Plan::Fastest(table, self.family.kernels);
        }
        self.fixed_plan()
    }

    #[inline]
    fn fixed_plan(self) -> Plan {
        let all = self.family.kernels;
        Plan::Fastest(self.choices().fixed(all, self.kernels()), all)
    }

    /// The kernel for `live` chains, with its loop if it has one. One that has is preferred.
    pub(crate) fn iterating_kernel(
        self,
        loops: Option<&Loops>,
        live: usize,
    ) -> (&'static Kernel, Option<IterateFn>) {
        let mut kernel = self.plan_for(Purpose::Loops).kernel(live);
        let Some(loops) = loops else { return (kernel, None) };
        if !kernel.can_iterate && self.kernel.is_none() {
            kernel = fastest_that_iterates(self.kernels(), live).unwrap_or(kernel);
        }
        let mut all = self.family.kernels.iter().zip(loops.0);
        (kernel, all.find(|(other, _)| ptr::eq(*other, kernel)).and_then(|(_, iterate)| *iterate))
    }

    /// Announces that a batch of about `len` bytes is to be hashed. Once there has been enough work
    /// to repay it, this times the kernels, and later [plans](Self::plan) use the result.
    #[inline]
    pub(crate) fn expect_work(self, len: usize) {
        #[cfg(feature = "std")]
        if self.timing && self.kernel.is_none() {
            self.choices().together.expect_work(len, self.family.kernels, self.kernels());
        }
    }

    /// Whether messages of both engines can sit in the lanes of one kernel.
    #[inline]
    pub(crate) fn shares_lanes_with(self, other: Self) -> bool {
        ptr::eq(self.family, other.family)
            && self.timing == other.timing
            && (self.backend, self.sha_instructions) == (other.backend, other.sha_instructions)
            && self.kernel.map(ptr::from_ref) == other.kernel.map(ptr::from_ref)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("algorithm", &self.algorithm)
            .field("digest_len", &self.digest_len)
            .field("backend", &self.backend)
            .field("sha_instructions", &self.sha_instructions)
            .field("timing", &self.timing)
            .field("threads", &self.threads)
            .field("kernel", &self.kernel)
            .finish()
    }
}

impl From<Algorithm> for Engine {
    #[inline(always)]
    fn from(algorithm: Algorithm) -> Self {
        Self::new(algorithm)
    }
}
