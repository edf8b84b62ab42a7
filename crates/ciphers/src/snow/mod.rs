//! SNOW 2.0 (Ekdahl and Johansson, 2002).
//!
//! Sixteen steps make a *lap*, after which every word of the shift register has been replaced
//! once. So no word is ever moved: step `t` of a lap overwrites word `t`.

mod lanes;
mod portable;
mod serial;
mod substitution;
mod table;

use std::{fmt, ptr};

use abreast_lanes::field::Field;
use abreast_lanes::secret::wipe;

use crate::error::as_iv;
use crate::kernel::{Entry, Family, available, entries};
use crate::{Backend, Error, Kernel, xor_into};
#[allow(unused, reason = "only some architectures have byte shuffles")]
use substitution::{ByAes, ByNibbles};

static FAMILY: Family<KernelFn> = Family {
    name: "SNOW 2.0",
    entries: entries! {
        any: [table::ENTRY, portable::entry::<1>("portable"), portable::entry::<16>("portable-x16")],
        x86: [
            serial::entry::<ByNibbles<Ssse3>, Ssse3>("ssse3-serial", Backend::Sse2),
            serial::entry::<ByAes<Aes>, Aes>("aes-serial", Backend::Sse2),
            serial::entry::<ByAes<Aes>, Vaes256>("vaes256-serial", Backend::Avx2),
            serial::entry::<ByAes<Aes>, Vaes512>("vaes512-serial", Backend::Avx512),
            lanes::entry::<ByNibbles<Ssse3>>("ssse3", Backend::Sse2),
            lanes::entry::<ByAes<Aes>>("aes", Backend::Sse2),
            lanes::entry::<ByAes<Vaes256>>("vaes256", Backend::Avx2),
            lanes::entry::<ByAes<Vaes512>>("vaes512", Backend::Avx512),
        ],
        arm: [
            serial::entry::<ByNibbles<Neon>, Neon>("neon-serial", Backend::Neon),
            serial::entry::<ByAes<Aes>, Aes>("aes-serial", Backend::Neon),
            lanes::entry::<ByNibbles<Neon>>("neon", Backend::Neon),
            lanes::entry::<ByAes<Aes>>("aes", Backend::Neon),
        ],
    },
};

fn best_for_one(backend: Backend) -> &'static Entry<KernelFn> {
    FAMILY.usable(backend).rfind(|entry| entry.kernel.lanes() == 1).unwrap_or(&FAMILY.entries[0])
}

/// Modulo `x^8 + x^7 + x^5 + x^3 + 1`.
const FIELD: Field = Field { reduction: 0xa9 };

/// Multiplying a word by alpha shifts it up by a byte, and adds a multiple of the byte that is
/// shifted out to each byte of the result. These are the four factors, least significant first.
/// [`DOWN`] has those for dividing by alpha, which shifts down.
const UP: [u8; 4] =
    [FIELD.power(2, 239), FIELD.power(2, 48), FIELD.power(2, 245), FIELD.power(2, 23)];
const DOWN: [u8; 4] =
    [FIELD.power(2, 64), FIELD.power(2, 6), FIELD.power(2, 39), FIELD.power(2, 16)];

/// The products of `byte` with four factors, as a word.
const fn products([a, b, c, d]: [u8; 4], byte: u8) -> u32 {
    let f = FIELD;
    u32::from_le_bytes([
        f.multiply(byte, a),
        f.multiply(byte, b),
        f.multiply(byte, c),
        f.multiply(byte, d),
    ])
}

/// The keystream of a lap.
type Lap = [u8; 64];

/// `s0` to `s15`, then `R1` and `R2`.
type State = [u32; 18];

/// A stream, and the data for it to work on.
struct Job<'a> {
    state: &'a mut State,
    laps: &'a mut [Lap],
}

#[derive(Clone, Copy)]
enum Phase {
    /// The two laps of set-up, which touch no data.
    SetUp,
    /// Applies this many laps of keystream to the start of each job's data.
    Apply(usize),
}

/// A kernel's function, which takes at most one job for each lane.
type KernelFn = fn(&mut [Job<'_>], Phase);

/// A SNOW 2.0 keystream. Key, IV and keystream are big-endian words, the IV's highest word first.
///
/// It is constant-time on every CPU, unless you ask for the kernel `table`. Never use a key and IV twice.
///
/// ```
/// use abreast_ciphers::Snow2;
///
/// let (key, iv) = ([7; 16], [0; 16]);
/// let mut data = *b"any length";
/// Snow2::new(&key, &iv)?.apply(&mut data);
/// Snow2::new(&key, &iv)?.apply(&mut data);
/// assert_eq!(&data, b"any length");
/// # Ok::<(), abreast_ciphers::Error>(())
/// ```
pub struct Snow2 {
    /// On the heap, so that moves leave no copies.
    secret: Box<(State, Lap)>,
    /// Set-up waits for the first use, so that it too can run in lanes.
    is_set_up: bool,
    /// How much of the last lap's keystream is still unused, at its end.
    spare_len: usize,
    /// The highest backend whose kernels [`kernels`](Self::kernels) lists.
    ceiling: Backend,
    one: &'static Entry<KernelFn>,
    many: &'static Entry<KernelFn>,
}

impl Snow2 {
    /// The start of the keystream.
    ///
    /// # Errors
    /// Unless the key has 16 or 32 bytes and the IV 16.
    pub fn new(key: &[u8], iv: &[u8]) -> Result<Self, Error> {
        if !matches!(key.len(), 16 | 32) {
            return Err(Error::KeyLength {
                cipher: FAMILY.name,
                allowed: "16 or 32",
                len: key.len(),
            });
        }
        let (iv, (words, _)) = (as_iv(iv)?, key.as_chunks());
        let mut secret = Box::new(([0; 18], [0; 64]));
        // From s15 down: the key, then its complement, until the register is full.
        for (at, word) in secret.0[..16].iter_mut().rev().enumerate() {
            *word = u32::from_be_bytes(words[at % words.len()])
                ^ ((at / words.len() % 2) as u32).wrapping_neg();
        }
        for (at, bytes) in [9, 10, 12, 15].into_iter().zip(iv.as_chunks().0) {
            secret.0[at] ^= u32::from_be_bytes(*bytes);
        }
        Ok(Self {
            secret,
            is_set_up: false,
            spare_len: 0,
            ceiling: Backend::best(),
            one: best_for_one(Backend::best()),
            many: FAMILY.best(Backend::best()),
        })
    }

    /// Uses nothing above `backend`.
    ///
    /// # Errors
    /// If the CPU lacks the backend.
    pub fn with_backend(mut self, backend: Backend) -> Result<Self, Error> {
        (self.one, self.many) = (best_for_one(available(backend)?), FAMILY.best(backend));
        self.ceiling = backend;
        Ok(self)
    }

    /// Uses the kernel of this name for everything, whatever the backend.
    ///
    /// # Errors
    /// If this CPU can run no kernel of that name.
    pub fn with_kernel(mut self, name: &str) -> Result<Self, Error> {
        self.many = FAMILY.named(name)?;
        self.one = self.many;
        Ok(self)
    }

    /// The kernels that this CPU can run, up to any [backend](Self::with_backend) set.
    pub fn kernels(&self) -> impl Iterator<Item = &'static Kernel> + use<> {
        FAMILY.usable(self.ceiling).map(|entry| &entry.kernel)
    }

    /// The kernel that [`apply`](Self::apply) uses.
    pub fn kernel(&self) -> &'static Kernel {
        &self.one.kernel
    }

    /// The kernel that [`apply_many`](Self::apply_many) uses.
    pub fn kernel_for_many(&self) -> &'static Kernel {
        &self.many.kernel
    }

    /// Encrypts or decrypts the next bytes of the stream, in place.
    pub fn apply(&mut self, data: &mut [u8]) {
        apply_all(&mut [(self, data)]);
    }

    /// Encrypts or decrypts the next bytes of many streams, side by side. Their lengths may differ.
    ///
    /// ```
    /// use abreast_ciphers::Snow2;
    ///
    /// let mut streams = [Snow2::new(&[7; 16], &[1; 16])?, Snow2::new(&[7; 16], &[2; 16])?];
    /// let (mut first, mut second) = ([0; 100], [0; 3000]);
    /// Snow2::apply_many(streams.iter_mut().zip([&mut first[..], &mut second[..]]));
    /// # Ok::<(), abreast_ciphers::Error>(())
    /// ```
    pub fn apply_many<'a>(streams: impl IntoIterator<Item = (&'a mut Self, &'a mut [u8])>) {
        let mut streams: Vec<_> = streams.into_iter().collect();
        let kernels = |stream: &Self| [stream.one, stream.many].map(ptr::from_ref);
        streams.sort_by_key(|(stream, _)| kernels(stream));
        streams.chunk_by_mut(|(a, _), (b, _)| kernels(a) == kernels(b)).for_each(apply_all);
    }

    /// Applies the keystream that is left from the last lap to the front of `data`, and advances
    /// `data` past those bytes.
    fn use_spare(&mut self, data: &mut &mut [u8]) {
        let head;
        let len = self.spare_len.min(data.len());
        (head, *data) = std::mem::take(data).split_at_mut(len);
        xor_into(head, &self.secret.1[64 - self.spare_len..]);
        self.spare_len -= len;
    }
}

/// There is at least one stream, and all have the same kernels.
fn apply_all(streams: &mut [(&mut Snow2, &mut [u8])]) {
    let (one, many) = (streams[0].0.one, streams[0].0.many);
    let entry = if streams.len() == 1 { one } else { many };
    let mut fresh = Vec::new();
    for (stream, _) in streams.iter_mut() {
        if !stream.is_set_up {
            stream.is_set_up = true;
            fresh.push(Job { state: &mut stream.secret.0, laps: &mut [] });
        }
    }
    for jobs in fresh.chunks_mut(entry.kernel.lanes()) {
        (entry.functions)(jobs, Phase::SetUp);
    }

    // Each stream first uses up its spare keystream. Then come its whole laps.
    let bodies = streams.iter_mut().map(|(stream, data)| {
        stream.use_spare(data);
        let laps;
        (laps, *data) = std::mem::take(data).as_chunks_mut();
        Job { state: &mut stream.secret.0, laps }
    });
    run_all([one, entry], bodies);

    // A stream with data left gets one more lap of keystream, of which it keeps the unused part.
    let tails = streams.iter_mut().filter(|(_, data)| !data.is_empty()).map(|(stream, _)| {
        let (state, spare) = &mut *stream.secret;
        (*spare, stream.spare_len) = ([0; 64], 64);
        Job { state, laps: std::slice::from_mut(spare) }
    });
    run_all([one, entry], tails);
    for (stream, data) in streams {
        stream.use_spare(data);
    }
}

fn run_all<'a>([one, many]: [&Entry<KernelFn>; 2], jobs: impl Iterator<Item = Job<'a>>) {
    crate::kernel::refill(
        jobs,
        |job| job.laps.len(),
        many.kernel.lanes(),
        |live, laps| {
            let entry = if live.len() == 1 { one } else { many };
            (entry.functions)(live, Phase::Apply(laps));
            for job in live {
                job.laps = &mut std::mem::take(&mut job.laps)[laps..];
            }
        },
    );
}

impl Drop for Snow2 {
    fn drop(&mut self) {
        wipe(&mut self.secret.0);
        wipe(&mut self.secret.1);
    }
}

impl fmt::Debug for Snow2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snow2")
            .field("kernel", &self.kernel().name())
            .field("kernel_for_many", &self.kernel_for_many().name())
            .finish_non_exhaustive()
    }
}
