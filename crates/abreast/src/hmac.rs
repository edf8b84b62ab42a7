//! HMAC (RFC 2104).
//!
//! A key fills one block for the inner hash and one for the outer. Each is compressed once, and
//! the messages start from the two states that result.

use core::{fmt, iter};

use abreast_lanes::Line;
use abreast_lanes::secret::{Wiped, wipe};
use ctutils::CtEq;

use crate::choice::Plan;
use crate::framing::MAX_BLOCK_LEN;
use crate::hasher::digest_as_streams;
use crate::kernel::{MAX_LANES, Run};
use crate::list::{List, States, most};
use crate::messages::{Layout, Slices};
use crate::output::Output;
use crate::threads::split_among_threads;
use crate::{Algorithm, Digest, Engine, Error, FixedLen, Hasher, Messages};

/// Messages go through both hashes this many at a time, so that the inner digests are still in the
/// cache when the outer hash reads them.
const WINDOW: usize = most(2048, MAX_LANES / 2);

const INNER_PAD: u8 = 0x36;
const OUTER_PAD: u8 = 0x5c;

/// Writes `key`, or its digest if it is too long, to the start of a `block` of zeros.
fn write_key(engine: Engine, block: &mut [u8], key: &[u8]) {
    if key.len() <= block.len() {
        block[..key.len()].copy_from_slice(key);
    } else {
        let mut hasher = Hasher::new(engine).into_secret();
        hasher.update(key);
        let mut digest = hasher.end();
        block[..digest.len()].copy_from_slice(&digest);
        digest.wipe();
    }
}

fn add_pad(block: &mut [u8], pad: u8) {
    for byte in block {
        *byte ^= pad;
    }
}

type Blocks = Wiped<u8, { most(0, MAX_LANES * MAX_BLOCK_LEN) }>;

/// Some keys as padded blocks, and the states after those blocks. In each field, the first half is
/// for the inner hashes and the second for the outer ones.
pub(crate) struct Keyed {
    blocks: Blocks,
    states: States,
}

impl Keyed {
    pub fn new<'k>(engine: Engine, keys: impl ExactSizeIterator<Item = &'k [u8]>) -> Self {
        let (count, block_len) = (keys.len(), engine.framing().block_len());
        let mut blocks = Blocks::new(2 * count * block_len);
        let (inner, outer) = blocks.split_at_mut(count * block_len);
        for (block, key) in inner.chunks_exact_mut(block_len).zip(keys) {
            write_key(engine, block, key);
        }
        for (inner, outer) in inner.iter_mut().zip(outer) {
            (*inner, *outer) = (*inner ^ INNER_PAD, *inner ^ OUTER_PAD);
        }

        let mut states = States::new(2 * count * engine.family().state_lines);
        let rows: List<_> = blocks.chunks_exact(block_len).collect();
        let plan = if count == 1 { Plan::Only(engine.single_kernel(0)) } else { engine.plan() };
        plan.run(&mut states, Some(engine.initial_state()), &[Run::new(&rows, block_len)]);
        drop(rows);
        Self { blocks, states }
    }

    pub fn inner(&self) -> &[Line] {
        &self.states[..self.states.len() / 2]
    }

    pub fn outer(&self) -> &[Line] {
        &self.states[self.states.len() / 2..]
    }

    /// The inner hash as a stream, under the one key or under key `index`.
    fn inner_hasher(&self, engine: Engine, index: usize) -> Hasher {
        let block_len = engine.framing().block_len();
        let start = (index * block_len).min(self.blocks.len() / 2 - block_len);
        let mut hasher = Hasher::new(engine).into_secret();
        hasher.update(&self.blocks[start..][..block_len]);
        hasher
    }

    /// The MACs of messages `first + i`, under the one key or under key `i`.
    pub fn authenticate(
        &self,
        engine: Engine,
        messages: &dyn Layout,
        first: usize,
        mut output: Output<'_>,
    ) {
        let (done, len) = (engine.framing().block_len() as u64, engine.digest_len());
        let mut inner =
            Wiped::<u8, { most(0, WINDOW * size_of::<Line>()) }>::new(output.count() * len);
        let mut between = Output { bytes: &mut inner, stride: len, digest_len: len };
        let start = |place| self.inner_hasher(engine, place);
        let message = |place| messages.get(first + place);
        engine.batch(self.inner(), done).digest(
            messages,
            first,
            &mut between,
            &|places, output| {
                digest_as_streams(engine, places, (&start, &message), output);
            },
        );
        engine.batch(self.outer(), done).digest_fixed(FixedLen { data: &inner, len }, &mut output);
    }
}

/// The HMAC of one message.
///
/// ```
/// let mac = abreast::hmac(abreast::Algorithm::Md5, "Jefe", "what do ya want for nothing?");
/// assert_eq!(mac.to_string(), "750c783e6ab0b503eaa86e310a5db738");
/// ```
#[inline(always)]
pub fn hmac(
    algorithm: impl Into<Engine>,
    key: impl AsRef<[u8]>,
    message: impl AsRef<[u8]>,
) -> Digest {
    let mut hmac = Hmac::new(algorithm, key);
    hmac.update(message);
    hmac.finalize()
}

/// Authenticates a message that arrives in pieces. With `std`, it is also an `io::Write` that never fails.
///
/// The keyed state is wiped on drop and stays out of `Debug`. Clone a new `Hmac` to use its key
/// again. Whirlpool's `table` kernel, which is its only one without AVX2, is not constant-time.
///
/// ```
/// use abreast::{Algorithm, Hmac};
///
/// let tag = abreast::hmac(Algorithm::Sha256, "key", "one message");
/// let mut hmac = Hmac::new(Algorithm::Sha256, "key");
/// hmac.update("one ");
/// hmac.update("message");
/// assert!(hmac.verify(tag));
/// ```
#[derive(Clone)]
pub struct Hmac {
    inner: Hasher,
    outer: Hasher,
}

impl Hmac {
    /// Takes a key of any length.
    #[inline(always)]
    pub fn new(algorithm: impl Into<Engine>, key: impl AsRef<[u8]>) -> Self {
        Self::keyed(algorithm.into(), key.as_ref())
    }

    fn keyed(engine: Engine, key: &[u8]) -> Self {
        let mut hmac = Self {
            inner: Hasher::new(engine).into_secret(),
            outer: Hasher::new(engine).into_secret(),
        };
        let block = &mut [0; MAX_BLOCK_LEN][..engine.framing().block_len()];
        write_key(engine, block, key);
        add_pad(block, INNER_PAD);
        hmac.inner.update(&*block);
        add_pad(block, INNER_PAD ^ OUTER_PAD);
        hmac.outer.update(&*block);
        wipe(block);
        hmac
    }

    /// The algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.inner.algorithm()
    }

    /// Appends `piece` to the message.
    pub fn update(&mut self, piece: impl AsRef<[u8]>) {
        self.inner.update(piece);
    }

    /// [`Hasher::update_many`] for MACs. This lets the Python package answer Ctrl-C, and is no part
    /// of the stable interface.
    #[doc(hidden)]
    pub fn update_many<'a>(pieces: impl IntoIterator<Item = (&'a mut Self, &'a [u8])>) {
        Hasher::update_many(pieces.into_iter().map(|(hmac, piece)| (&mut hmac.inner, piece)));
    }

    /// The MAC of the message.
    #[must_use]
    pub fn finalize(mut self) -> Digest {
        self.outer.update(self.inner.end());
        self.outer.end()
    }

    /// Whether `tag` is the message's MAC, compared in constant time. A shortened tag is not.
    #[must_use]
    pub fn verify(self, tag: impl AsRef<[u8]>) -> bool {
        is_tag(&self.finalize(), tag.as_ref())
    }
}

fn is_tag(mac: &[u8], tag: &[u8]) -> bool {
    mac.len() == tag.len() && mac.ct_eq(tag).to_bool()
}

#[cfg(feature = "std")]
impl std::io::Write for Hmac {
    fn write(&mut self, piece: &[u8]) -> std::io::Result<usize> {
        self.inner.write(piece)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Hmac {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hmac").field("algorithm", &self.algorithm()).finish_non_exhaustive()
    }
}

/// The HMACs of many messages, in order. `keys` has one key for all, or one for each.
///
/// ```
/// use abreast::Algorithm;
///
/// let macs = abreast::hmac_many(Algorithm::Sha256, &["key"], &["alice", "bob"])?;
/// assert_eq!(macs[1], abreast::hmac(Algorithm::Sha256, "key", "bob"));
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// For any other number of keys.
#[cfg(feature = "alloc")]
#[inline(always)]
pub fn hmac_many<K: AsRef<[u8]> + Sync, M: ?Sized>(
    algorithm: impl Into<Engine>,
    keys: &[K],
    messages: impl Messages<M>,
) -> Result<alloc::vec::Vec<Digest>, Error> {
    let (engine, messages) = (algorithm.into(), messages.layout());
    check_key_count(keys.len(), messages.count())?;
    let fill = |output: Output<'_>| authenticate_all(engine, &Slices(keys), &messages, output);
    Ok(Digest::collect(engine.digest_len(), messages.count(), fill))
}

/// Writes the HMACs of many messages back to back into `macs`. `keys` has one key for all, or one for each.
///
/// # Errors
/// For any other number of keys, and unless `macs` has exactly one digest's length per message.
#[inline(always)]
pub fn hmac_many_into<K: AsRef<[u8]> + Sync, M: ?Sized>(
    algorithm: impl Into<Engine>,
    keys: &[K],
    messages: impl Messages<M>,
    macs: &mut [u8],
) -> Result<(), Error> {
    let (engine, messages) = (algorithm.into(), messages.layout());
    check_key_count(keys.len(), messages.count())?;
    let output = Output::packed(macs, messages.count(), engine.digest_len())?;
    authenticate_all(engine, &Slices(keys), &messages, output);
    Ok(())
}

/// For each message, whether its tag is its HMAC, compared in constant time. A shortened tag is not.
///
/// ```
/// use abreast::Algorithm::Sha256;
///
/// let tags = [abreast::hmac(Sha256, "key", "alice"); 2];
/// assert_eq!(abreast::hmac_verify_many(Sha256, &["key"], &["alice", "mallory"], &tags)?, [true, false]);
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// As [`hmac_many`], and unless there is one tag per message.
#[cfg(feature = "alloc")]
#[inline(always)]
pub fn hmac_verify_many<K: AsRef<[u8]> + Sync, M: ?Sized, T: AsRef<[u8]>>(
    algorithm: impl Into<Engine>,
    keys: &[K],
    messages: impl Messages<M>,
    tags: &[T],
) -> Result<alloc::vec::Vec<bool>, Error> {
    let (engine, messages) = (algorithm.into(), messages.layout());
    let (count, len) = (messages.count(), engine.digest_len());
    if tags.len() != count {
        return Err(Error::TagCount { expected: count, actual: tags.len() });
    }
    check_key_count(keys.len(), count)?;
    // The MACs are wiped, because the right MAC of a forged message is just what a forger wants.
    let mut macs = Wiped::<u8>::new(count * len);
    authenticate_all(engine, &Slices(keys), &messages, Output::packed(&mut macs, count, len)?);
    Ok(macs.chunks_exact(len).zip(tags).map(|(mac, tag)| is_tag(mac, tag.as_ref())).collect())
}

fn check_key_count(keys: usize, messages: usize) -> Result<(), Error> {
    if keys != 1 && keys != messages {
        return Err(Error::KeyCount { expected: messages, actual: keys });
    }
    Ok(())
}

fn authenticate_all(engine: Engine, key: &dyn Layout, message: &dyn Layout, output: Output<'_>) {
    let common =
        if key.count() == 1 { Some(Keyed::new(engine, iter::once(key.get(0)))) } else { None };
    split_among_threads(
        engine,
        output,
        &|index| message.get(index).len(),
        &|mut first, mut output| {
            while output.count() > 0 {
                let window = output.split_off(WINDOW);
                let end = first + window.count();
                match &common {
                    Some(keyed) => keyed.authenticate(engine, message, first, window),
                    None => Keyed::new(engine, (first..end).map(|index| key.get(index)))
                        .authenticate(engine, message, first, window),
                }
                first = end;
            }
        },
    );
}
