//! Many messages in memory.

use arrayvec::ArrayVec;

use crate::hasher::digest_as_streams;
use crate::kernel::MAX_LANES;
use crate::messages::Layout;
use crate::output::Output;
use crate::scheduler::{Batch, MIN_LEN_FOR_TURNS, digest_directly};
use crate::threads::split_among_threads;
use crate::{AtOffsets, Engine, Error, FixedLen, Hasher, Messages, hash};

/// The digests of many messages, in the same order.
///
/// The messages may have any lengths and alignments. The gain over a loop of
/// [`hash`](crate::hash) grows with their number, up to a few dozen.
///
/// ```
/// use abreast::Algorithm;
///
/// let digests = abreast::hash_many(Algorithm::Md5, &["a", "abc"]);
/// assert_eq!(digests[1].to_string(), "900150983cd24fb0d6963f7d28e17f72");
/// ```
#[cfg(feature = "alloc")]
#[inline(always)]
pub fn hash_many<M: ?Sized>(
    algorithm: impl Into<Engine>,
    messages: impl Messages<M>,
) -> alloc::vec::Vec<crate::Digest> {
    let (engine, messages) = (algorithm.into(), messages.layout());
    crate::Digest::collect(engine.digest_len(), messages.count(), |output| {
        digest_all(engine, None, &messages, output);
    })
}

/// Writes the digests of many messages back to back into `digests`.
///
/// Up to 64 messages of one length, under 3 KiB or for BLAKE3 up to 1 KiB, go straight to a kernel,
/// with no allocation.
///
/// ```
/// use abreast::Algorithm;
///
/// let mut digests = [0; 2 * 32];
/// abreast::hash_many_into(Algorithm::Sha256, &["a", "abc"], &mut digests)?;
/// assert_eq!(digests[32..], *abreast::hash(Algorithm::Sha256, "abc"));
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// Unless `digests` has exactly [`digest_len`](Engine::digest_len) bytes per message.
#[inline(always)]
pub fn hash_many_into<M: ?Sized>(
    algorithm: impl Into<Engine>,
    messages: impl Messages<M>,
    digests: &mut [u8],
) -> Result<(), Error> {
    let (engine, messages) = (algorithm.into(), messages.layout());
    let output = Output::packed(digests, messages.count(), engine.digest_len())?;
    digest_all(engine, None, &messages, output);
    Ok(())
}

/// [`hash_many_into`] of [`FixedLen`]: messages of `message_len` bytes each that lie back to back.
///
/// ```
/// use abreast::Algorithm;
///
/// let mut digests = [0; 3 * 20];
/// abreast::hash_fixed_into(Algorithm::Sha1, b"id01id02id03", 4, &mut digests)?;
/// assert_eq!(digests[40..], *abreast::hash(Algorithm::Sha1, "id03"));
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// If `message_len` is zero or does not divide the data, or `digests` has the wrong length.
#[inline(always)]
pub fn hash_fixed_into(
    algorithm: impl Into<Engine>,
    data: &[u8],
    message_len: usize,
    digests: &mut [u8],
) -> Result<(), Error> {
    hash_many_into(algorithm, FixedLen::new(data, message_len)?, digests)
}

/// [`hash_many_into`] of [`AtOffsets`]: the messages `data[offsets[i]..offsets[i + 1]]`.
///
/// ```
/// use abreast::Algorithm;
///
/// let mut digests = [0; 2 * 16];
/// abreast::hash_offsets_into(Algorithm::Md5, b"AdaGrace", &[0_i32, 3, 8], &mut digests)?;
/// assert_eq!(digests[16..], *abreast::hash(Algorithm::Md5, "Grace"));
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// If the offsets ever fall or leave the data, or `digests` has the wrong length.
#[inline(always)]
pub fn hash_offsets_into<O: Copy + TryInto<usize> + Sync>(
    algorithm: impl Into<Engine>,
    data: &[u8],
    offsets: &[O],
    digests: &mut [u8],
) -> Result<(), Error> {
    hash_many_into(algorithm, AtOffsets::new(data, offsets)?, digests)
}

/// Roughly the nanoseconds that it takes to get to a kernel: without sorting, and with it.
const TIME_IF_ALIKE: f32 = 400.0;
const TIME_IF_SORTED: f32 = 600.0;

/// Hashes `prefix ‖ message` for each message.
pub(crate) fn digest_all(
    engine: Engine,
    prefix: Option<&Hasher>,
    messages: &dyn Layout,
    mut output: Output<'_>,
) {
    let count = messages.count();
    if count == 1 && prefix.is_none() {
        output.put_bytes(0, &hash(engine, messages.get(0)));
    } else if count > 0
        && (prefix.is_some() || !digest_directly(engine, messages, count, &mut output))
    {
        schedule(engine, prefix, messages, output);
    }
}

#[inline(never)]
fn schedule(
    engine: Engine,
    prefix: Option<&Hasher>,
    messages: &dyn Layout,
    mut output: Output<'_>,
) {
    let batch = || prefix.map_or_else(|| engine.batch(engine.initial_state(), 0), Hasher::batch);
    let count = output.count();
    if count <= MAX_LANES && digest_few(engine, &batch(), messages, count, &mut output) {
        return;
    }
    split_among_threads(
        engine,
        output,
        &|index| messages.get(index).len(),
        &|first, mut output| {
            let start = |_| prefix.cloned().unwrap_or_else(|| Hasher::new(engine));
            let message = |place| messages.get(first + place);
            batch().digest(messages, first, &mut output, &|places, output| {
                digest_as_streams(engine, places, (&start, &message), output);
            });
        },
    );
}

/// Hashes a small batch if that needs no sorting, or gains too little from it. Returns whether it has.
#[inline(always)]
fn digest_few(
    engine: Engine,
    batch: &Batch<'_>,
    messages: &dyn Layout,
    count: usize,
    output: &mut Output<'_>,
) -> bool {
    let (packed, mut rows, mut window) =
        (messages.packed(), &[][..], ArrayVec::<_, MAX_LANES>::new());
    let (shortest, longest) = match packed {
        Some(FixedLen { len, .. }) => (len, len),
        None => {
            window.extend(core::iter::repeat_n([].as_slice(), count));
            let lens = messages.fill(0, &mut window);
            rows = &window;
            lens
        }
    };
    let is_alike =
        shortest == longest && longest < MIN_LEN_FOR_TURNS && batch.chain_lens().contains(&longest);

    let blocks =
        count as f32 * (engine.framing().whole_blocks(shortest.midpoint(longest)) + 1) as f32;
    let cost = if is_alike { TIME_IF_ALIKE } else { TIME_IF_SORTED };
    let is_small = is_alike || engine.threads() == 1 && count < MAX_LANES / 2;
    let is_unprefixed = || core::ptr::eq(batch.starts, engine.initial_state());
    if is_small && batch.plan.gain(count) * blocks < cost && is_unprefixed() {
        (0..count).for_each(|index| output.put_bytes(index, &hash(engine, messages.get(index))));
        return true;
    }
    match packed {
        _ if !is_alike => return false,
        Some(packed) => batch.digest_fixed(packed, output),
        None => batch.digest_equal(rows, output),
    }
    true
}
