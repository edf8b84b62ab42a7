//! PBKDF2 with HMAC (RFC 8018, 5.2).
//!
//! A derived key is made of blocks of one digest's length. Each is an independent chain of
//! iterations, so each block of each key takes a lane of its own.

use abreast_lanes::secret::Wiped;

use crate::hmac::Keyed;
use crate::kernel::{Chains, DigestFrame, IterateFn, Kernel, Line, Loops, MAX_LANES};
use crate::list::{List, most};
use crate::messages::{Layout, Slices};
use crate::output::Output;
use crate::threads::split_among_threads;
use crate::{Engine, Error, Hmac};

/// The iterations between two calls of `should_stop`. They take a few milliseconds at most.
const ITERATIONS_AT_ONCE: u32 = 1024;

/// Derives `key.len()` bytes from one password.
///
/// ```
/// let mut key = [0; 4];
/// abreast::pbkdf2_into(abreast::Algorithm::Sha1, "password", "salt", 4096, &mut key)?;
/// assert_eq!(key, [0x4b, 0x00, 0x79, 0x01]);
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// For zero iterations or an empty key.
#[inline(always)]
pub fn pbkdf2_into(
    algorithm: impl Into<Engine>,
    password: impl AsRef<[u8]>,
    salt: impl AsRef<[u8]>,
    iterations: u32,
    key: &mut [u8],
) -> Result<(), Error> {
    pbkdf2_many_into(algorithm, &[password.as_ref()], &[salt.as_ref()], iterations, key.len(), key)
}

/// Derives `key_len` bytes from each password, and writes the keys back to back. `salts` has one
/// salt for all, or one for each.
///
/// The working buffers are wiped; wiping `keys` is up to the caller.
///
/// ```
/// use abreast::Algorithm;
///
/// let mut keys = [0; 2 * 32];
/// abreast::pbkdf2_many_into(Algorithm::Sha256, &["pw1", "pw2"], &["salt1", "salt2"], 1000, 32, &mut keys)?;
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// For any other number of salts, zero iterations, a `key_len` of zero or past the standard's
/// limit, or `keys` of the wrong length.
#[inline(always)]
pub fn pbkdf2_many_into<P: AsRef<[u8]> + Sync, S: AsRef<[u8]> + Sync>(
    algorithm: impl Into<Engine>,
    passwords: &[P],
    salts: &[S],
    iterations: u32,
    key_len: usize,
    keys: &mut [u8],
) -> Result<(), Error> {
    pbkdf2_many_until(algorithm.into(), passwords, salts, iterations, key_len, keys, &|| false)
}

/// [`pbkdf2_many_into`] that gives up, leaving `keys` unfinished, once `should_stop` stays true.
/// This lets the Python package answer Ctrl-C, and is no part of the stable interface.
#[doc(hidden)]
#[inline(always)]
pub fn pbkdf2_many_until<P: AsRef<[u8]> + Sync, S: AsRef<[u8]> + Sync>(
    engine: Engine,
    passwords: &[P],
    salts: &[S],
    iterations: u32,
    key_len: usize,
    keys: &mut [u8],
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Result<(), Error> {
    let loops = engine.algorithm().loops();
    if salts.len() != 1 && salts.len() != passwords.len() {
        return Err(Error::SaltCount { expected: passwords.len(), actual: salts.len() });
    }
    let max = u64::from(u32::MAX) * engine.digest_len() as u64;
    if !(1..=max).contains(&(key_len as u64)) {
        return Err(Error::DerivedLength { len: key_len, max });
    }
    if iterations == 0 {
        return Err(Error::NoIterations);
    }
    let output = Output::packed(keys, passwords.len(), key_len)?;
    derive_all(engine, loops, &Slices(passwords), &Slices(salts), iterations, output, should_stop);
    Ok(())
}

type Lines = Wiped<Line, { most(0, MAX_LANES) }>;

/// One digest's length of a derived key: the block `T_i` of the RFC.
struct KeyBlock<'a> {
    /// The index of its password.
    owner: usize,
    /// The RFC's `i`, which counts from 1.
    number: u32,
    output: &'a mut [u8],
}

fn derive_all(
    engine: Engine,
    loops: Option<&Loops>,
    password: &dyn Layout,
    salt: &dyn Layout,
    iterations: u32,
    output: Output<'_>,
    should_stop: &(dyn Fn() -> bool + Sync),
) {
    let (key_len, digest_len) = (output.stride, engine.digest_len());
    let blocks_per_key = key_len.div_ceil(digest_len);
    let hashed_len =
        (2 * engine.algorithm().block_len() * blocks_per_key).saturating_mul(iterations as usize);
    split_among_threads(engine, output, &|_| hashed_len, &|first, output| {
        let mut left = output.count() * blocks_per_key;
        let mut blocks =
            output.bytes.chunks_exact_mut(key_len).zip(first..).flat_map(|(key, owner)| {
                key.chunks_mut(digest_len).zip(1..=u32::MAX).map(move |(output, number)| KeyBlock {
                    owner,
                    number,
                    output,
                })
            });
        while left > 0 && !should_stop() {
            let (kernel, iterate) = engine.iterating_kernel(loops, left);
            // Each block has two keyed states, which have to fit one list.
            let most_blocks = kernel.lanes().min(MAX_LANES / 2);
            let group: List<KeyBlock<'_>> = blocks.by_ref().take(most_blocks).collect();
            left -= group.len();
            derive_group(engine, (kernel, iterate), password, salt, iterations, group, should_stop);
        }
    });
}

fn derive_group(
    engine: Engine,
    (kernel, iterate): (&Kernel, Option<IterateFn>),
    password: &dyn Layout,
    salt: &dyn Layout,
    iterations: u32,
    mut group: List<KeyBlock<'_>>,
    should_stop: &dyn Fn() -> bool,
) {
    // Idle lanes repeat the last key block.
    let lane = |lane: usize| &group[lane.min(group.len() - 1)];
    let lanes = if iterate.is_some() { kernel.lanes() } else { group.len() };
    let keyed = Keyed::new(engine, (0..lanes).map(|at| password.get(lane(at).owner)));

    // The first iteration is one in thousands, so it goes without lanes and needs no copy of the salt.
    let (digest_len, mut sums) = (engine.digest_len(), Lines::new(lanes));
    for (sum, block) in sums.iter_mut().zip(&group) {
        let mut hmac = Hmac::new(engine, password.get(block.owner));
        hmac.update(salt.get(block.owner.min(salt.count() - 1)));
        hmac.update(block.number.to_be_bytes());
        sum[..digest_len].copy_from_slice(&hmac.finalize());
    }
    let mut last = sums.clone();
    if let Some(iterate) = iterate {
        let frame = DigestFrame::new(engine.framing(), engine.framing().block_len(), digest_len);
        for done in (1..iterations).step_by(ITERATIONS_AT_ONCE as usize) {
            if should_stop() {
                break;
            }
            let chains = Chains {
                start: keyed.inner(),
                latest: &mut last,
                pbkdf2: Some((keyed.outer(), &mut sums)),
            };
            iterate(chains, &frame, 2 * ITERATIONS_AT_ONCE.min(iterations - done));
        }
    } else {
        let mut next = Lines::new(lanes);
        for done in 1..iterations {
            if done % ITERATIONS_AT_ONCE == 0 && should_stop() {
                break;
            }
            let rows: List<_> = last.iter().map(|line| &line[..digest_len]).collect();
            keyed.authenticate(engine, &Slices(&rows), 0, Output::in_lines(&mut next, digest_len));
            drop(rows);
            for (sum, term) in sums.as_flattened_mut().iter_mut().zip(next.as_flattened()) {
                *sum ^= term;
            }
            last.copy_from_slice(&next);
        }
    }
    for (block, sum) in group.iter_mut().zip(sums.iter()) {
        block.output.copy_from_slice(&sum[..block.output.len()]);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Algorithm, Engine};

    /// If a row in the table of algorithms lacked its loops, the keys would be right but slow to
    /// derive, and no other test would notice.
    #[test]
    fn every_kernel_that_can_iterate_finds_its_loop() {
        for &algorithm in Algorithm::ALL {
            let engine = Engine::new(algorithm);
            for kernel in engine.kernels() {
                let pinned = engine.with_kernel(kernel.name()).unwrap();
                let (_, found) = pinned.iterating_kernel(algorithm.loops(), 1);
                assert_eq!(found.is_some(), kernel.can_iterate, "{algorithm} {kernel:?}");
            }
        }
    }
}
